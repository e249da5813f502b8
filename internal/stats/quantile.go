// Package stats turns the running sums of chains into intervals and diagnostics.
package stats

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// StudentQuantile is the t within ±t of which Student's law has the mass level. It is NaN without
// degrees of freedom.
func StudentQuantile(level, freedom float64) float64 {
	if !(freedom > 0) {
		return math.NaN()
	}
	// The share t²/(freedom + t²) has a beta law. Invert whichever end keeps its digits.
	if rest := mathext.InvRegIncBeta(freedom/2, 0.5, 1-level); rest < 0.5 {
		return math.Sqrt(freedom * (1 - rest) / rest)
	}
	share := mathext.InvRegIncBeta(0.5, freedom/2, level)
	return math.Sqrt(freedom * share / (1 - share))
}

// NormalQuantile is StudentQuantile with endless degrees of freedom.
func NormalQuantile(level float64) float64 { return math.Sqrt2 * math.Erfinv(level) }

// scalingQuantile is StudentQuantile's counterpart for Z/√Q, where Q is the mean square of a
// Brownian bridge seen at the ends of n equal stretches.
func scalingQuantile(level float64, n int) float64 {
	if n < 2 {
		return math.NaN()
	}
	low, high := 1e-9, 1e18
	for range 48 {
		if middle := math.Sqrt(low * high); scalingTail(middle, float64(n)) > 1-level {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}

// scalingTail is P(|Z| > c√Q). By Craig's formula for the normal tail, this is the mean over θ in
// (0, π/2) of E exp(−aQ/2), with a = c²/sin²θ. Q is a weighted sum of squared normals, and the
// product of their transforms is √(n sinh φ / sinh nφ), with sinh(φ/2) = √a/2n.
func scalingTail(c, n float64) float64 {
	const nodes = 32
	sum := 0.0
	for i := range nodes {
		theta := (float64(i) + 0.5) * math.Pi / (2 * nodes)
		phi := 2 * math.Asinh(c/(2*n*math.Sin(theta)))
		sum += math.Sqrt(n * math.Sinh(phi) / math.Sinh(n*phi))
	}
	return sum / nodes
}
