package solver

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/poise/poise/internal/affine"
	"github.com/poise/poise/internal/measure"
	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/vi"
)

// A linearization is the Jacobian of V, and perhaps of the reports, at a site.
type linearization struct {
	*affine.Map
	site    Site
	outputs vi.Outputs
	on      measure.Scenarios
	widths  []float64
	// rowSize is how much each output changes when every coordinate moves by its scale.
	rowSize []float64
	// steady is set if the Jacobian was the same on every scenario tried.
	steady bool
	// reach is half the width of a central difference, as a share of the scale.
	reach float64
	// diagonal, if not nil, is added to J.
	diagonal []float64
}

const (
	// cheapWork is arithmetic that is not worth saving.
	cheapWork = 2e6
	// rowProbes random directions estimate the rows' sizes when J is not dense.
	rowProbes = 8
)

// linearize measures the Jacobian on the given scenarios. The value is V at the site.
func (s *solver) linearize(site *Site, outputs vi.Outputs, on measure.Scenarios, widths, value []float64) *linearization {
	l := &linearization{site: *site, outputs: outputs, on: on, widths: widths}
	l.Map = &affine.Map{Region: s.region, Origin: site.X, Scale: site.Scale}
	rng := s.random(forProbes)
	if !s.traits.Differentiable {
		s.chooseReach(l, randomSigns(rng, site.Scale))
	}
	if on.Groups > 1 && s.replays() && s.dear(on) {
		s.dropIdleDraws(l, randomSigns(rng, site.Scale))
	}
	var directions [][]float64
	if s.dense {
		for j, scale := range site.Scale {
			directions = append(directions, make([]float64, s.n))
			directions[j][j] = scale
		}
	} else {
		directions = unevenProbes(rng, site.Scale)
	}
	responses := s.meanDerivatives(l, directions)
	if !allFinite(responses) && s.traits.Differentiable {
		// V may be infinitely steep on a bound, as √x is, and still have its solution there.
		ahead, behind := s.region.Straddle(s.region.Inward(site.X, 1e-7), floats.ScaleTo(make([]float64, s.n), 1e-9, site.Scale))
		for _, x := range [][]float64{midpoint(ahead, behind), ahead} {
			if l.site.X = x; !allFinite(responses) {
				responses = s.meanDerivatives(l, directions)
			}
		}
	}
	l.rowSize = make([]float64, len(responses[0]))
	for j, response := range responses {
		// A coordinate on its bound may have a scale that rare draws belie, and does not move anyway.
		pinned := s.dense && (site.X[j] == s.region.Low[j] || site.X[j] == s.region.High[j])
		for i, change := range response {
			if pinned && i != j && i < s.n && site.Size[i] > 0 {
				change = min(math.Abs(change), 1e4*site.Size[i])
			}
			l.rowSize[i] += change * change
		}
	}
	for i, sum := range l.rowSize {
		if !s.dense {
			sum /= rowProbes
		}
		l.rowSize[i] = math.Sqrt(sum)
	}
	if s.dense {
		for j, response := range responses {
			floats.Scale(1/site.Scale[j], response)
		}
		l.Columns = responses
	}
	l.Slope = s.slopes(site, l.rowSize, value)
	return l.from(s, site.X)
}

// dropIdleDraws leaves a Jacobian one draw, if that gives the same derivative as every group. The
// groups alone may agree by having equally many rare events.
func (s *solver) dropIdleDraws(l *linearization, trial []float64) {
	groups := s.derivatives(l, [][]float64{trial})[0]
	if !allAlike(groups) {
		return
	}
	single := *l
	single.on.Groups, single.on.Width, single.on.Draws = 1, 1, 1
	if allAlike(append(s.derivatives(&single, [][]float64{trial})[0], groups[0])) {
		l.on, l.steady = single.on, true
	}
}

// unevenProbes are random directions whose root mean square is the scale. Mere signs would now and
// then all cancel in a row such as x − y, and make it seem flat.
func unevenProbes(rng *rand.Rand, scale []float64) [][]float64 {
	probes := zeros(rowProbes, len(scale))
	for i := range scale {
		squares := 0.0
		for _, probe := range probes {
			probe[i] = rng.Float64() - 0.5
			squares += probe[i] * probe[i]
		}
		factor := scale[i] / math.Sqrt(squares/rowProbes)
		for _, probe := range probes {
			probe[i] *= factor
		}
	}
	return probes
}

// dear reports whether a Jacobian on these scenarios costs enough to be worth some saving.
func (s *solver) dear(on measure.Scenarios) bool {
	return (float64(on.Calls(s.p))*s.work+float64(on.Groups*on.Width)*s.pointWork)*float64(s.n) > cheapWork
}

// from returns the same Jacobian about another origin, measured with the solver's threads.
func (l *linearization) from(s *solver, origin []float64) *linearization {
	moved := *l
	moved.Map = &affine.Map{Region: l.Region, Origin: origin, Scale: l.Scale, Slope: l.Slope, Columns: l.Columns}
	moved.Product = func(direction []float64) []float64 {
		if !slices.ContainsFunc(direction, func(d float64) bool { return d != 0 }) {
			return make([]float64, len(l.rowSize))
		}
		product := s.derivatives(l, [][]float64{direction})[0].Mean()
		for i, entry := range l.diagonal {
			product[i] += entry * direction[i]
		}
		return product
	}
	return &moved
}

// correctDiagonal brings a Jacobian's diagonal to that of a larger sample, on which every product
// would be too dear (Bekas, Kokiopoulou and Saad, 2007). Where each coordinate has a jump of its
// own, the diagonal is what is noisy.
func (s *solver) correctDiagonal(l, larger *linearization, value []float64) {
	rng, diagonal := s.random(forProbes, 3), make([]float64, s.n)
	squares := make([]float64, s.n)
	for range rowProbes {
		probe := [][]float64{randomSigns(rng, l.Scale)}
		response := s.meanDerivatives(larger, probe)[0]
		for i, gap := range difference(response, s.meanDerivatives(l, probe)[0])[:s.n] {
			diagonal[i] += gap / probe[0][i] / rowProbes
			squares[i] += response[i] * response[i] / rowProbes
		}
	}
	// The rows' sizes precondition every solve, so they follow.
	for i, square := range squares {
		if diagonal[i] != 0 {
			l.rowSize[i] = math.Sqrt(square)
		}
	}
	l.diagonal, l.Slope = diagonal, s.slopes(&l.site, l.rowSize, value)
}

// slopes sizes each row by its Jacobian or, where that is flat, by the force that moves it.
func (s *solver) slopes(site *Site, rowSize, value []float64) []float64 {
	force := slices.Clone(value[:s.n])
	for _, b := range s.region.Bundles {
		if b.Set == nil {
			level := ratio(floats.Dot(force[b.First:b.End], site.X[b.First:b.End]), s.region.High[b.First])
			floats.AddConst(-level, force[b.First:b.End])
		}
	}
	slope := make([]float64, s.n)
	for i, x := range site.X {
		if x <= s.region.Low[i] && force[i] > 0 || x >= s.region.High[i] && force[i] < 0 {
			force[i] *= 1e-3
		}
		size := max(rowSize[i], math.Abs(force[i]), 1e-6*site.Size[i])
		if site.LeastRow != nil {
			size = max(size, site.LeastRow[i])
		}
		slope[i] = size / site.Scale[i]
	}
	s.region.Share(slope)
	for i := range slope {
		if !(slope[i] > 1e-290) {
			slope[i] = 1 / site.Scale[i]
		}
	}
	return slope
}

// chooseReach makes differences wide where there is noise, for a black box may hide jumps, and
// wider still if that noise shows in them along a trial direction.
func (s *solver) chooseReach(l *linearization, trial []float64) {
	const narrow, wide, widest = 1e-5, 1.0 / 16, 1.0 / 3
	switch l.reach = wide; {
	case l.site.Jumps.sharp():
		l.reach = min(narrow, l.site.Jumps.Sharpness)
	case s.exact():
		l.reach = narrow
	case !s.replays():
		l.reach = widest
	default:
		groups := s.derivatives(l, [][]float64{trial})[0]
		mean := groups.Mean()
		var noise, signal float64
		for i, se := range standardErrors(groups, mean)[:s.n] {
			if size := l.site.Size[i]; size > 0 {
				noise, signal = noise+math.Pow(se/size, 2), signal+math.Pow(mean[i]/size, 2)
			}
		}
		if !(noise < 0.01*signal) {
			l.reach = clamp(3/math.Cbrt(float64(l.on.Size())), wide, widest)
		}
	}
}

// meanDerivatives works in batches, so that the groups' own results take little memory.
func (s *solver) meanDerivatives(l *linearization, directions [][]float64) [][]float64 {
	var means [][]float64
	for batch := range slices.Chunk(directions, max(1<<21/(s.rows*max(l.on.Groups, 1)), 1)) {
		for _, groups := range s.derivatives(l, batch) {
			means = append(means, groups.Mean())
		}
	}
	return means
}

// derivatives are exact if the oracle offers that, and otherwise central differences on shared
// draws between points of the set.
func (s *solver) derivatives(l *linearization, directions [][]float64) []measure.Groups {
	q := measure.Query{Outputs: l.outputs, Scenarios: l.on, Widths: l.widths}
	if s.traits.Differentiable {
		q.Points, q.Directions = [][]float64{l.site.X}, directions
		return s.means(&l.site, q)
	}
	steps := make([]float64, len(directions))
	for k, direction := range directions {
		steps[k] = math.Inf(1)
		for i, d := range direction {
			if d != 0 {
				steps[k] = min(steps[k], max(l.reach*l.site.Scale[i], 1e-11*math.Abs(l.site.X[i]))/math.Abs(d))
			}
		}
		if math.IsInf(steps[k], 1) {
			steps[k] = 1
		}
		ahead, behind := s.region.Straddle(l.site.X, floats.ScaleTo(make([]float64, s.n), steps[k], direction))
		q.Points = append(q.Points, ahead, behind)
	}
	ends := s.means(&l.site, q)
	results := make([]measure.Groups, len(directions))
	for k := range results {
		results[k] = ends[2*k]
		for group, ahead := range results[k] {
			floats.Sub(ahead, ends[2*k+1][group])
			floats.Scale(0.5/steps[k], ahead)
		}
	}
	return results
}

func allAlike(groups measure.Groups) bool {
	for _, group := range groups[1:] {
		for i, value := range group {
			if !(math.Abs(value-groups[0][i]) <= 1e-10*math.Abs(value)) {
				return false
			}
		}
	}
	return true
}

func allFinite(vectors [][]float64) bool {
	return !slices.ContainsFunc(vectors, func(v []float64) bool { return !simd.Finite(v) })
}
