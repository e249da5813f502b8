package main

import "github.com/mmcloughlin/avo/reg"

var chainKernels = []description{
	{"step", "to, from, v *float64, n int, step float64", "", func(k *kernel) {
		to, from, v, step := k.argument("to"), k.argument("from"), k.argument("v"), k.number("step")
		k.flat("n", func(i reg.Register) {
			k.load(indexed(v, i, 1)).negMulAdd(step, k.load(indexed(from, i, 1))).store(indexed(to, i, 1))
		})
	}},
	{"accumulate", "sum, x *float64, n int", "", func(k *kernel) {
		sum, x := k.argument("sum"), k.argument("x")
		k.flat("n", func(i reg.Register) {
			k.load(indexed(sum, i, 1)).add(k.load(indexed(x, i, 1))).store(indexed(sum, i, 1))
		})
	}},
	{"moments", "sum, squares, x, shift *float64, n int", "", func(k *kernel) {
		sum, squares, x, shift := k.argument("sum"), k.argument("squares"), k.argument("x"), k.argument("shift")
		k.flat("n", func(i reg.Register) {
			d := k.load(indexed(x, i, 1)).sub(k.load(indexed(shift, i, 1)))
			k.load(indexed(sum, i, 1)).add(d).store(indexed(sum, i, 1))
			d.mulAdd(d, k.load(indexed(squares, i, 1))).store(indexed(squares, i, 1))
		})
	}},
	{"welford", "mean, squares, x *float64, n int, weight float64", "", func(k *kernel) {
		means, sums, x, weight := k.argument("mean"), k.argument("squares"), k.argument("x"), k.number("weight")
		k.flat("n", func(i reg.Register) {
			mean, squares := indexed(means, i, 1), indexed(sums, i, 1)
			moments{k.load(mean), k.load(squares)}.with(k.load(indexed(x, i, 1)), weight).store(mean, squares)
		})
	}},
	{"within", "x *float64, n int, limit float64", "bool", func(k *kernel) {
		x, limit := k.argument("x"), k.number("limit")
		// Sizes are ordered as their bits are, with NaN last. So a size past the limit borrows.
		borrows := k.variable(0)
		k.flat("n", func(i reg.Register) {
			room := limit.subBits(k.load(indexed(x, i, 1)).abs())
			union := room.part(0)
			for j := 1; j < k.width; j++ {
				union = union.or(room.part(j))
			}
			borrows.set(borrows.or(union))
		})
		k.refuse(borrows.and(signBit).or(1).less(0))
	}},
}

// moments are a running mean and sum of squared deviations.
type moments struct{ mean, squares vec }

// with is Welford's update.
func (m moments) with(x, weight vec) moments {
	d := x.sub(m.mean)
	mean := d.mulAdd(weight, m.mean)
	return moments{mean, x.sub(mean).mulAdd(d, m.squares)}
}

func (m moments) store(mean, squares address) {
	m.mean.store(mean)
	m.squares.store(squares)
}
