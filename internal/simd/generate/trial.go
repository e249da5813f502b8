package main

import "math"

// The trials of the rejection samplers follow tryGamma and tryPoisson.

func gammaTrial(shape, u, v, w vec) vec {
	k := shape.k
	radius, angle := beginRadius(u), v.sub(0.5)
	z := angle.mul(angle).polynomial(halfTurnSin).mul(angle).mul(radius())
	d := shape.less(1).choose(shape.add(1), shape).sub(1.0 / 3)
	t := z.div(d.sqrt()).mulAdd(1.0/3, 1)
	cube := t.mul(t).mul(t)
	bound := logOfNormal(cube).sub(cube.sub(1)).mulAdd(d, z.mul(z).mul(0.5))
	slack := logOfNormal(w).sub(bound)
	draw := k.variable(d.mul(cube))
	shape.less(1).ifAny(func() {
		boosted := draw.mul(exp(slack.div(shape)))
		draw.set(shape.less(1).choose(boosted, draw))
	})
	zero := k.vec(0)
	result := slack.less(zero).and(cube.greater(zero)).choose(draw, shape.neg())
	return shape.greater(0).and(shape.less(math.Inf(1))).choose(result, math.NaN())
}

const (
	largeMean  = 10
	countLimit = 100
)

func poissonTrial(mean, u, v vec) vec {
	k := mean.k
	result := k.variable(0)
	mean.less(largeMean).ifAny(func() {
		p, left := k.variable(decay(mean)), k.variable(mean.less(largeMean).choose(u, 0))
		count := k.variableOf(1, k.vec(0))
		k.repeat(func() mask {
			one := k.vec(1)
			left.set(left.sub(p))
			left.greater(0).add(addition{result, one})
			count.set(count.add(one))
			p.set(p.mul(mean.mul(one.div(count))))
			return left.greater(0).and(count.less(countLimit))
		})
	})
	mean.notLess(largeMean).ifAny(func() {
		draw := transformedRejection(mean, u, v)
		result.set(mean.less(largeMean).choose(result, draw))
	})
	return mean.notAtLeast(0).or(mean.equal(math.Inf(1))).choose(math.NaN(), result)
}

func transformedRejection(mean, u, v vec) vec {
	k := mean.k
	b := mean.sqrt().mulAdd(2.53, 0.931)
	a := b.mulSub(0.02483, 0.059)
	u = u.sub(0.5)
	steep := k.vec(1).div(k.vec(0.5).sub(u.abs()))
	a = a.mul(steep)
	count := a.add(a).add(b).mulAdd(u, mean.add(0.43)).floor()
	height := k.vec(1.1328).div(b.sub(3.4)).add(1.1239).mul(v)
	hat := a.mulAdd(steep, b)

	inverse := k.vec(1).div(mean)
	for j := 1; j <= 4; j++ {
		hat = hat.mul(count.add(j).mul(inverse))
	}
	m := count.add(4)
	left := logOfNormal(height.mul(m.sqrt()).mul(math.Sqrt2 * math.SqrtPi).div(hat))
	excess := m.sub(mean)
	right := log1p(excess.mul(inverse)).negMulAdd(m, excess)
	reciprocal := k.vec(1).div(m)
	stirling := []float64{1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188}
	right = reciprocal.mul(reciprocal).polynomial(stirling).negMulAdd(reciprocal, right)
	return left.lessEqual(right).and(count.notLess(0)).choose(count, mean.neg())
}
