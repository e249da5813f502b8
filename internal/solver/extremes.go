package solver

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/poise/poise/internal/measure"
	"github.com/poise/poise/internal/stats"
)

const (
	// Up to mostAimed directions, fewer if solves are iterative, each get a push of their own.
	mostAimed, mostAimedIterative = 64, 16
	// Beyond that, randomPushes serve for all, if trialPushes of twice the length show a need.
	randomPushes, trialPushes = 64, 4
)

// coverExtremes mends the intervals where the solution is only piecewise linear in the mean of V,
// and another piece is within the noise: a price that jumps when a unit reaches its capacity, a
// lasso coefficient about to leave zero. The groups' scatter cannot show that. So the mean is pushed
// to the ends of its own interval, in the directions that bring such changes about, and solved there.
func (a *assessment) coverExtremes() {
	if len(a.corrected) == 1 {
		return
	}
	t := stats.StudentQuantile(a.Level, float64(len(a.corrected)-1))
	aims, all := a.aims(t)
	if !all {
		a.coverAtRandom(t)
		return
	}
	ends := slices.DeleteFunc(a.solvePushed(aims, t), func(end []float64) bool { return end == nil })
	for i := 0; i < a.rows && len(aims) > 0; i++ {
		low, high := rangeOf(ends, i, 0)
		a.stretch(i, low, high)
	}
}

// aims returns, as weights of the groups, the directions that move each coordinate near a change of
// piece the farthest. It reports false if they are too many.
func (a *assessment) aims(t float64) (aims [][]float64, all bool) {
	most := mostAimed
	if !a.dense {
		most = mostAimedIterative
	} else if a.surrogate != nil {
		most = a.n
	}
	mean := a.scatter.groups.Mean()
	for i, centre := range a.scatter.centre[:a.n] {
		room := min(math.Abs(centre-a.region.Low[i]), math.Abs(centre-a.region.High[i]))
		if a.se[i] == 0 || room > 1.5*t*a.se[i] && a.surrogate == nil && !a.region.Curved() {
			continue
		}
		weights := make([]float64, len(a.corrected))
		for k, group := range a.scatter.groups {
			weights[k] = group[i] - mean[i]
		}
		floats.Scale(1/floats.Norm(weights, 2), weights)
		if slices.ContainsFunc(aims, func(w []float64) bool { return math.Abs(floats.Dot(w, weights)) > 0.999 }) {
			continue
		}
		if aims = append(aims, weights); len(aims) > most {
			return nil, false
		}
	}
	return aims, true
}

// coverAtRandom pushes the mean as its own noise would, and stretches each output that is not linear
// over the quantiles of its solutions. The cost does not grow with the changes of piece in reach.
func (a *assessment) coverAtRandom(t float64) {
	rng, aims := a.random(forProbes, 6, uint64(a.track.Stage)), zeros(randomPushes, len(a.corrected))
	for _, weights := range aims {
		for k := range weights {
			weights[k] = rng.NormFloat64()
		}
	}
	bent := make([]bool, a.rows)
	if a.markBent(bent, aims[:trialPushes], 2); !slices.Contains(bent, true) {
		return
	}
	if a.surrogate != nil {
		aims = aims[:len(aims)/2] // each push is then a descent
	}
	ends := a.markBent(bent, aims, t/stats.NormalQuantile(a.Level))
	for i := range a.rows {
		if bent[i] {
			low, high := rangeOf(ends, i, (1-a.Level)/2)
			a.stretch(i, low, high)
		}
	}
}

// markBent returns the pushes' solutions, and marks the outputs in which some is far from what the
// groups' own solutions predict. A smooth bend may grow as the square of the length.
func (a *assessment) markBent(bent []bool, aims [][]float64, length float64) (solved [][]float64) {
	mean, reach := a.scatter.groups.Mean(), length/math.Sqrt(float64(len(a.corrected)-1))
	low, high := a.limits()
	for k, end := range a.solvePushed(aims, length) {
		if end == nil {
			continue
		}
		for i, linear := range along(a.scatter.centre, reach*float64(1-2*(k%2)), combine(a.scatter.groups, mean, aims[k/2])) {
			surprise := math.Abs(end[i] - clamp(linear, low[i], high[i]))
			bent[i] = bent[i] || a.track.Determined(i) && surprise > length*length*a.se[i]+1e-6*a.unit(i)
		}
		solved = append(solved, end)
	}
	return solved
}

// solvePushed returns the outputs after a push along each aim, forth and then back, or nil where
// there is no solution. An aim of unit length pushes by so many standard errors.
func (a *assessment) solvePushed(aims [][]float64, length float64) (ends [][]float64) {
	count := float64(len(a.corrected))
	var pushes [][]float64
	for _, weights := range aims {
		push := combine(a.corrected, a.last.mean, weights)
		floats.Scale(length/math.Sqrt(count*(count-1)), push)
		pushes = append(pushes, push, floats.ScaleTo(make([]float64, len(push)), -1, push))
	}
	ends = make([][]float64, len(pushes))
	a.eachSolve(a.lin, len(pushes), func(l *linearization, k int) {
		value := along(a.last.mean, 1, pushes[k])
		if point, _, ok := a.last.resolve(l, value); ok {
			ends[k] = a.last.outputsAt(l, point.X, value)
		}
	})
	if a.surrogate != nil && len(pushes) > 0 {
		a.followEdges(pushes, ends)
	}
	return ends
}

// rangeOf is that of an output over the ends, but for a share of them on each side.
func rangeOf(ends [][]float64, i int, share float64) (low, high float64) {
	if len(ends) == 0 {
		return math.Inf(1), math.Inf(-1)
	}
	values := make([]float64, len(ends))
	for k, end := range ends {
		values[k] = end[i]
	}
	slices.Sort(values)
	skipped := max(int(share*float64(len(ends)))-1, 0)
	return values[skipped], values[len(values)-1-skipped]
}

// stretch makes an output's interval reach over a range.
func (a *assessment) stretch(i int, low, high float64) {
	centre, value := a.scatter.centre[i], a.last.outputs[i]
	low, high = min(low, value), max(high, value)
	if a.jumpy(i, low, high) {
		a.scatter.centre[i], a.below[i], a.above[i] = value, value-low, high-value
		return
	}
	// A linear output's own extreme is its interval's end, but for the lean.
	if low < min(centre-a.below[i], value)-0.1*(value-low) {
		a.below[i] = centre - low
	}
	if high > max(centre+a.above[i], value)+0.1*(high-value) {
		a.above[i] = high - centre
	}
}

// jumpy reports whether an output's groups sit at the two ends of its range, so that their
// standard error means nothing.
func (a *assessment) jumpy(i int, low, high float64) bool {
	near := 0.02 * (high - low)
	return high > low && a.se[i] > near && !slices.ContainsFunc(a.scatter.groups, func(group []float64) bool {
		return math.Abs(group[i]-low) > near && math.Abs(group[i]-high) > near
	})
}

// combine is a weighted sum of the groups' departures from their mean.
func combine(groups measure.Groups, mean, weights []float64) []float64 {
	sum := make([]float64, len(mean))
	for k, group := range groups {
		floats.AddScaled(sum, weights[k], difference(group, mean))
	}
	return sum
}
