package main

import "math"

var (
	ln2 = split(longLn2, 2)

	// (eʳ − 1)/r, for what is left of x after taking out whole or sixteenth multiples of log 2.
	expSlope          = fit(10, -0.3466, 0.3466, longExpSlope)
	expSlopeSixteenth = fit(5, -0.0217, 0.0217, longExpSlope)
	// r·coth(r/2), in r².
	halfCoth = fit(5, 0, 0.1202, func(z long) long {
		z = over(z, exact(-4))
		return times(exact(2), over(sineTail(z, 0), sineTail(z, 1)))
	})
)

func longExpSlope(r long) long {
	return series(exact(1), r, func(n float64) (float64, float64) { return 1, n + 1 })
}

// Past these, eˣ is 0 or infinite.
const (
	expLow  = -746
	expHigh = 710
)

// A power of two that is moved by lift binary places stays normal as eˣ goes through the subnormals.
const lift = 65

// reduceByLn2 writes x as n·log 2 + r. Adding offset rounds n, and shifted is that sum.
func reduceByLn2(x vec, offset float64) (shifted, n, r vec) {
	shift := x.k.vec(offset)
	shifted = x.mulAdd(math.Log2E, shift)
	n = shifted.sub(shift)
	return shifted, n, n.negMulAdd(ln2[1], n.negMulAdd(ln2[0], x))
}

// expInRange is the exponential of the sum of x, between expLow and expHigh, and small corrections.
func expInRange(x vec, corrections ...vec) vec {
	bits := x.k.lookupBits()
	shifted, n, r := reduceByLn2(x, math.Ldexp(roundingShift, -bits))
	for _, correction := range corrections {
		r = r.add(correction)
	}
	if bits == 0 {
		return r.polynomial(expSlope).mulAdd(r, 1).scale(n)
	}
	power := shifted.lookup(sixteenthPowers)
	return r.polynomial(expSlopeSixteenth).mulAdd(r.mul(power), power).scale(n)
}

// sixteenthPowers[j] is 2^(j/16).
var sixteenthPowers = func() (powers []float64) {
	for j := range 16 {
		powers = append(powers, rounded(longExp(times(longLn2, exact(float64(j)/16)))))
	}
	return powers
}()

func exp(x vec) vec { return expInRange(x.atLeast(expLow).atMost(expHigh)) }

// decay is e^−|x|.
func decay(x vec) vec {
	x = x.or(signBit).atLeast(expLow)
	if x.k.lookupBits() > 0 {
		return expInRange(x)
	}
	// It cannot overflow, so one power of two reaches the subnormals if the polynomial is small.
	shifted, _, r := reduceByLn2(x, roundingShift+1023+lift)
	lowered := []float64{math.Ldexp(1, -lift)}
	for _, c := range expSlope {
		lowered = append(lowered, math.Ldexp(c, -lift))
	}
	return r.polynomial(lowered).mul(shifted.shiftLeft(52))
}

// sigmoid writes e^−x as 2ⁿ·(c − r)/(c + r), with c = r·coth(r/2). That has half the terms of eʳ,
// and its division is the sigmoid's own.
func sigmoid(x vec) vec {
	const saturated = 40
	x = x.atLeast(expLow).atMost(saturated)
	// A negative offset leaves −n in the low bits.
	shifted, _, r := reduceByLn2(x, -(roundingShift + 1023 - lift))
	c := r.mul(r).polynomial(halfCoth)
	above := c.add(r).mul(math.Ldexp(1, -lift))
	return above.div(c.sub(r).mulAdd(shifted.shiftLeft(52), above))
}

func softplus(x vec) vec { return logNearOne(decay(x), logTailToTwo).add(x.atLeast(0)) }

// tanh is (e − 1)/(e + 1), with e = e^(2|x|) written as in sigmoid. Nothing cancels near 0.
func tanh(x vec) vec {
	size := x.abs().atMost(20)
	shifted, _, r := reduceByLn2(size.add(size), roundingShift+1023)
	c, power := r.mul(r).polynomial(halfCoth), shifted.shiftLeft(52)
	less, more := power.sub(1), power.add(1)
	return c.mulAdd(less, r.mul(more)).div(c.mulAdd(more, r.mul(less))).or(x.and(signBit))
}

// The normal tail Φ(−a) is e^(−a²/2)·g(t)/(a + tailCentre), where t = a/(a + tailCentre) − ½ and g
// varies slowly. Past tailEnd it is 0.
const (
	tailCentre = 4
	tailEnd    = 38.6
)

var normalTail = fit(23, -0.5, 0.407, func(t long) long {
	a := over(times(exact(tailCentre), plus(exact(0.5), t)), minus(exact(0.5), t))
	square := times(a, a)
	// Φ(a) − ½ is the density times a + a³/3 + a⁵/(3·5) + …
	odd := series(a, square, func(n float64) (float64, float64) { return 1, 2*n + 1 })
	scaled := minus(over(longExp(over(square, exact(2))), exact(2)), over(odd, exact(0).Sqrt(times(exact(2), longPi))))
	return times(scaled, plus(a, exact(tailCentre)))
})

func normalCDF(x vec) vec {
	a := x.abs().atMost(tailEnd)
	sum := a.add(tailCentre)
	ratio := a.div(sum).sub(0.5).polynomial(normalTail).div(sum)
	half := a.mul(-0.5)
	exponent := a.mul(half)
	tail := expInRange(exponent, a.mulSub(half, exponent)).mul(ratio)
	return x.greater(0).choose(x.k.vec(1).sub(tail), tail)
}
