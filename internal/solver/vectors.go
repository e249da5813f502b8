package solver

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/poise/poise/internal/measure"
)

func difference(a, b []float64) []float64 { return floats.SubTo(make([]float64, len(a)), a, b) }

// along returns x + t·v.
func along(x []float64, t float64, v []float64) []float64 {
	return floats.AddScaledTo(make([]float64, len(x)), x, t, v)
}

func midpoint(a, b []float64) []float64 { return along(a, 0.5, difference(b, a)) }

func clamp[T int | int64 | float64](value, low, high T) T { return min(max(value, low), high) }

// randomSigns returns ± each entry of sizes.
func randomSigns(rng *rand.Rand, sizes []float64) []float64 {
	v := make([]float64, len(sizes))
	for i, size := range sizes {
		v[i] = size * float64(2*rng.IntN(2)-1)
	}
	return v
}

// standardErrors are those of the groups' mean. With one group they are zero.
func standardErrors(groups measure.Groups, mean []float64) []float64 {
	se := make([]float64, len(mean))
	if len(groups) < 2 {
		return se
	}
	for _, group := range groups {
		for i, value := range group {
			se[i] += (value - mean[i]) * (value - mean[i])
		}
	}
	for i := range se {
		se[i] = math.Sqrt(se[i] / float64(len(groups)*(len(groups)-1)))
	}
	return se
}

// ratio is a/b, where nothing over nothing is nothing.
func ratio(a, b float64) float64 {
	if a == 0 {
		return 0
	}
	return a / b
}
