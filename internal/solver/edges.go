package solver

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/poise/poise/internal/measure"
	"github.com/poise/poise/vi"
)

// sharpen follows the solution as the edges narrow. Near the end it moves in proportion to their
// width, which predicts each next solution.
func (d *descent) sharpen() {
	d.LeastRow, d.known = floats.MulTo(make([]float64, d.n), d.lin.Slope, d.Scale), nil
	drift, factor := make([]float64, d.n), 0.1 // drift is the move per unit of sharpness
	for d.Jumps.Sharpness > 1.01*sharpest {
		last := *d
		d.Jumps.Sharpness = max(factor*last.Jumps.Sharpness, sharpest)
		narrowing := d.Jumps.Sharpness - last.Jumps.Sharpness
		d.X, d.damping = d.region.Project(along(d.X, narrowing, drift)), 1e-2*d.Jumps.Sharpness
		if d.run(mostTries/4) != converged {
			if d.ending == ranAway {
				return
			}
			*d = last
			if factor = math.Sqrt(factor); factor > 0.7 || d.meter.Err() != nil {
				break
			}
			continue
		}
		floats.ScaleTo(drift, 1/narrowing, difference(d.X, last.X))
		if factor = max(factor*factor, 0.1); d.separation(&d.Site, d.X, last.X) < 1e-12 {
			factor = 1e-4
		}
	}
	if !d.Jumps.sharp() {
		d.ending = stalled
	}
}

// polish sharpens any edges at a settled solution, and tests it again.
func (d *descent) polish() {
	if d.ending != converged || !d.Jumps.hasEdges() {
		return
	}
	if d.sharpen(); d.ending == converged {
		d.classify()
	}
}

// crossEdges solves a field that differs a little from one that the descent's site solves. Newton's
// method cannot slide off a sharp edge, so then the edges are blunted and sharpened again.
func (d *descent) crossEdges() bool {
	from := d.Site
	if d.damping = 1e-10; d.run(12) == converged {
		return true
	}
	d.Site, d.damping, d.trail = from, 1e-2, trail{}
	d.Jumps.Sharpness, d.LeastRow = bluntest, nil
	if d.run(mostTries/4) == converged {
		d.sharpen()
	}
	return d.ending == converged && d.Jumps.sharp()
}

// A surrogate stands in for the linearization where the mean of V has edges, since none holds
// beyond their width. It is V on a fixed sample, shifted to agree with the stage.
type surrogate struct {
	field field
	// noise is the variance that it added to the stage, as a share of the stage's own.
	noise float64
}

// rebase solves the surrogate, and carries the track's sample to its solution. It returns nil if
// there is none.
func (s *solver) rebase(t *Track) *surrogate {
	values, from := measure.Groups(t.Sample.Values), t.X
	if t.Sample.Points != nil {
		from = s.region.Project(measure.Groups(t.Sample.Points).Mean())
	}
	// Where an edge is diffuse too, its draws must lie thick across one standard error.
	size := min(max(float64(t.PilotSize), 32*math.Sqrt(float64(t.Sample.Draws))), 2e8/(s.work*float64(s.n)), float64(s.meter.Left())/float64(400*s.n))
	f := field{key: s.stageKey(forPilot, t), size: max(int(size), 2*len(values)), groups: len(values)}
	d := &descent{solver: s, field: f, Site: t.Site, keepJumps: true}
	at := func(x []float64) measure.Groups {
		return s.outputsNear(&d.Site, x, s.scenariosOf(f, &d.Site), d.Jumps.widths(f.size))
	}
	before := at(from)
	if t.Sample.Points != nil {
		q := measure.Query{Outputs: vi.Operator | vi.Reports, Scenarios: s.scenariosOf(f, &d.Site), Widths: d.Jumps.widths(f.size), Apart: true}
		for _, point := range t.Sample.Points {
			q.Points = append(q.Points, s.region.Project(point))
		}
		// Each group is first carried from where it stood.
		values = slices.Clone(values)
		for k, own := range s.means(&d.Site, q) {
			values[k] = along(values[k], 1, difference(before[k], own[0]))
		}
	}
	d.X, d.field.shift = from, difference(values.Mean()[:s.n], before.Mean()[:s.n])
	if !d.crossEdges() {
		return nil
	}
	changes, moved := at(d.X), make([][]float64, len(values))
	for k, change := range changes {
		floats.Sub(change, before[k])
		moved[k] = along(values[k], 1, change)
	}
	sur := &surrogate{field: d.field}
	own := standardErrors(values, values.Mean())
	for i, se := range standardErrors(changes, changes.Mean())[:s.n] {
		sur.noise += min(ratio(se*se, own[i]*own[i]), 1) / float64(s.n)
	}
	t.Site, t.Anchor = d.Site, nil
	t.Sample = Sample{Draws: t.Sample.Draws, Values: moved, Gaps: t.Sample.Gaps}
	return sur
}

// followEdges solves the surrogate again for those pushes whose linear solution it does not bear out.
func (a *assessment) followEdges(pushes, ends [][]float64) {
	f, site := a.surrogate.field, a.track.Site
	site.X = a.last.point.X
	on, widths := a.scenariosOf(f, &site), site.Jumps.widths(f.size)
	here := a.outputsNear(&site, site.X, on, widths).Mean()
	value := along(a.last.mean, 1, a.lin.Apply(difference(site.X, a.lin.Origin)))
	a.each(len(pushes), func(s *solver, k int) {
		outputsAt := func(x []float64) []float64 {
			there := s.outputsNear(&site, x, on, widths).Mean()
			return along(along(value, 1, pushes[k]), 1, difference(there, here))
		}
		if end := ends[k]; end != nil {
			linear := along(along(value, 1, pushes[k]), 1, a.lin.from(s, site.X).Apply(difference(end[:a.n], site.X)))
			if a.borneOut(difference(outputsAt(end[:a.n]), linear), pushes[k]) {
				return
			}
		}
		d := &descent{solver: s, field: f, Site: site, keepJumps: true}
		d.field.shift = difference(along(value, 1, pushes[k])[:a.n], here[:a.n])
		if d.crossEdges() || d.ending == ranAway {
			ends[k] = outputsAt(d.X)
			copy(ends[k], d.X)
		}
	})
}

// borneOut reports whether the linearization's error is small beside the push, in every row of V.
func (a *assessment) borneOut(mistake, push []float64) bool {
	se := standardErrors(a.corrected, a.last.mean)
	for i := range a.n {
		if !(math.Abs(mistake[i]) <= 0.1*max(math.Abs(push[i]), se[i])+1e-6*a.track.LeastRow[i]) {
			return false
		}
	}
	return true
}

// means measures near a site. Smoothed edges would make a report echo V's balance, so reports take
// them as they are.
func (s *solver) means(site *Site, q measure.Query) []measure.Groups {
	if !site.Jumps.sharp() || q.Outputs&vi.Reports == 0 || s.rows == s.n {
		return s.meter.Means(q)
	}
	reports := q
	reports.Outputs, reports.Widths, reports.Points = vi.Reports, slices.Clone(q.Widths), slices.Clone(q.Points)
	for i, kernel := range site.Jumps.Kernel {
		if kernel == 0 {
			reports.Widths[i] = 0
		}
	}
	for k, x := range q.Points {
		reports.Points[k] = s.region.Project(site.onEdges(x))
	}
	results := s.meter.Means(reports)
	if q.Outputs &^= vi.Reports; q.Outputs != 0 {
		for k, groups := range s.meter.Means(q) {
			for g, operator := range groups {
				results[k][g] = slices.Concat(operator, results[k][g])
			}
		}
	}
	return results
}

// outputsNear measures V and the reports at one point near a site.
func (s *solver) outputsNear(site *Site, x []float64, on measure.Scenarios, widths []float64) measure.Groups {
	return s.means(site, measure.Query{Outputs: vi.Operator | vi.Reports, Scenarios: on, Points: [][]float64{x}, Widths: widths})[0]
}

// boundBlur allows for the edges' width. The solution moves in proportion to it, so its derivative
// in the width's logarithm is its distance from the limit.
func (a *assessment) boundBlur() {
	if !a.track.Jumps.sharp() {
		return
	}
	const widening = 0.02
	on, _ := a.slopeScenarios(a.track, a.track.SlopeSize)
	x, wider := a.last.point.X, a.track.Jumps
	wider.Sharpness *= 1 + widening
	change := difference(a.measureAt(x, vi.Operator, on, wider.widths(0)).Mean(), a.measureAt(x, vi.Operator, on, a.track.Jumps.widths(0)).Mean())
	for i, move := range a.last.respond(append(change, make([]float64, a.rows-a.n)...)) {
		a.numeric[i] += 2 * math.Abs(move) / widening
	}
}

// coverReportJumps widens the reports that jump within the solution's own interval.
func (a *assessment) coverReportJumps() {
	if !a.track.Jumps.sharp() || a.rows == a.n {
		return
	}
	x, size, rng := a.last.point.X, 1024, a.random(forProbes, 4)
	if a.exact() {
		size = 0
	}
	q := measure.Query{Outputs: vi.Reports, Scenarios: a.scenarios(a.key(forProbes), size, 1, a.track.Burn), Widths: a.track.Jumps.widths(0)}
	q.Points = [][]float64{x}
	for k := range clamp(len(a.scatter.groups), 2, 16) {
		move := randomSigns(rng, a.numeric[:a.n])
		floats.AddScaled(move, 2, difference(a.scatter.groups[k%len(a.scatter.groups)][:a.n], x))
		q.Points = append(q.Points, a.region.Project(along(x, 1, move)), a.region.Project(along(x, -1, move)))
	}
	values := a.means(&a.track.Site, q)
	surprises := make([][]float64, len(values)-1)
	for k := range surprises {
		surprises[k] = difference(difference(values[k+1].Mean(), values[0].Mean()), a.lin.Apply(difference(q.Points[k+1], x))[a.n:])
	}
	sorted := make([]float64, len(surprises))
	for r, typical := range a.track.ReportSize {
		for k := range sorted {
			sorted[k] = surprises[k][r]
		}
		slices.Sort(sorted)
		i, down, up := a.n+r, -sorted[len(sorted)/12], sorted[len(sorted)-1-len(sorted)/12]
		if a.exact() {
			a.numeric[i] += max(down, up)
			continue
		}
		// Single draws that cross a diffuse jump make small surprises too.
		least := 0.03 * max(typical, a.track.Range[i])
		if down > least {
			a.below[i] += down
		}
		if up > least {
			a.above[i] += up
		}
	}
}

// onEdges is x with each coordinate that is all but a round number set to it. A solution on an
// edge is found only to within the smoothing, and a report such as demand > stock tells 22 from
// 22.00000001.
func (site *Site) onEdges(x []float64) []float64 {
	round := slices.Clone(x)
	for i := 0; i < len(x) && site.Jumps.sharp(); i++ {
		value := x[i]
		window := 100 * site.Jumps.Sharpness * site.Scale[i]
		digits := math.Pow(10, -math.Ceil(math.Log10(100*window)))
		if near := math.Round(value*digits) / digits; math.Abs(near-value) <= window {
			round[i] = near
		}
	}
	return round
}
