package simd

import "math"

// The functions of this file take slices of any length, and finish in Go what the assembly leaves.

// Step sets to = from − step·v. The slice to may be either of the others.
func Step(to, from []float64, step float64, v []float64) {
	from, v = from[:len(to)], v[:len(to)]
	n := vectorPart(len(to))
	if n > 0 {
		stepKernel(&to[0], &from[0], &v[0], n, step)
	}
	for i := n; i < len(to); i++ {
		to[i] = from[i] - step*v[i]
	}
}

// Accumulate adds x to sum.
func Accumulate(sum, x []float64) {
	x = x[:len(sum)]
	n := vectorPart(len(sum))
	if n > 0 {
		accumulateKernel(&sum[0], &x[0], n)
	}
	for i := n; i < len(sum); i++ {
		sum[i] += x[i]
	}
}

// AccumulateMoments adds x − shift to sum and its square to squares.
func AccumulateMoments(sum, squares, x, shift []float64) {
	squares, x, shift = squares[:len(sum)], x[:len(sum)], shift[:len(sum)]
	n := vectorPart(len(sum))
	if n > 0 {
		momentsKernel(&sum[0], &squares[0], &x[0], &shift[0], n)
	}
	for i := n; i < len(sum); i++ {
		d := x[i] - shift[i]
		sum[i] += d
		squares[i] += d * d
	}
}

// Welford takes x into a running mean and sum of squared deviations. The weight is one over the
// count, x included.
func Welford(mean, squares, x []float64, weight float64) {
	squares, x = squares[:len(mean)], x[:len(mean)]
	n := vectorPart(len(mean))
	if n > 0 {
		welfordKernel(&mean[0], &squares[0], &x[0], n, weight)
	}
	for i := n; i < len(mean); i++ {
		d := x[i] - mean[i]
		mean[i] += weight * d
		squares[i] += d * (x[i] - mean[i])
	}
}

// Within reports whether every |x| ≤ limit, which NaN is not. The limit is positive.
func Within(x []float64, limit float64) bool {
	n := vectorPart(len(x))
	if n > 0 && !withinKernel(&x[0], n, limit) {
		return false
	}
	for _, value := range x[n:] {
		if !(math.Abs(value) <= limit) {
			return false
		}
	}
	return true
}

// Finite reports whether x is free of NaN and infinities.
func Finite(x []float64) bool { return Within(x, math.MaxFloat64) }
