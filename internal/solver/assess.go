package solver

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/poise/poise/internal/measure"
	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/vi"
)

// An assessment turns a stage's sample into a fit.
//
// Errors that all groups share are invisible to their scatter, so they are measured apart. The
// linearization's error along the correction is sampled at both of its ends, on shared fresh noise,
// and added to the groups. Rounding, and the smoothing of edges, are bounded.
type assessment struct {
	*solver
	track *Track
	lin   *linearization
	// surrogate is set if V has edges and noise.
	surrogate *surrogate
	// values has each group's V and reports, carried to the site along the Jacobian.
	values measure.Groups
	// from is the groups' mean position. The first finish leads from there; the last includes the
	// error measured on the way.
	from        []float64
	first, last *finish
	// fresh is the check's sample at the first finish's solution.
	fresh      measure.Groups
	freshDraws int
	corrected  measure.Groups
	// contraction is the share of the correction that the linearization got wrong.
	contraction float64
	// checkNoise is the variance that measuring that error added, as a share of the stage's own.
	// If it is large, the check is made again with leastCheck draws.
	checkNoise float64
	leastCheck int64

	scatter          scatter
	se, below, above []float64
	// The shared errors are what is left of the linearization's, the bias from V's curvature, and
	// those of rounding and smoothing.
	leftover, bend, numeric []float64
	// curving is the part of the bend that the constraints' own curvature makes, or nil.
	curving []float64
}

const mostCheckNoise = 0.25

// newAssessment returns nil if the linearized inequality has no solution.
func (s *solver) newAssessment(t *Track, sur *surrogate) *assessment {
	a := &assessment{solver: s, track: t, lin: s.slopeOf(t), surrogate: sur, values: t.Sample.Values, from: t.X}
	if points := t.Sample.Points; points != nil {
		a.from, a.values = s.region.Project(measure.Groups(points).Mean()), slices.Clone(a.values)
		for k, point := range points {
			a.values[k] = difference(a.values[k], a.lin.Apply(difference(point, t.X)))
		}
	}
	if a.first = s.newFinish(a.lin, s.ridgeFor(t), a.values.Mean(), nil); a.first != nil && a.leavesBounds() {
		s.anchor(t, a.first.point.X)
		a.lin = s.slopeOf(t)
		a.first = s.newFinish(a.lin, s.ridgeFor(t), a.values.Mean(), a.first.point.Z)
	}
	if a.first == nil {
		return nil
	}
	significance := a.check()
	if wanted := min(float64(a.freshDraws)*a.checkNoise/(mostCheckNoise/2), float64(t.Sample.Draws), float64(s.meter.Left()/8)); a.checkNoise > mostCheckNoise && wanted > 2*float64(a.freshDraws) {
		a.leastCheck = int64(wanted)
		significance = a.check()
	}
	if a.last = s.newFinish(a.lin, s.ridgeFor(t), a.corrected.Mean(), a.first.point.Z); a.last == nil {
		return nil
	}
	var ok bool
	if a.scatter, ok = a.last.scatterOf(a.corrected, 1/math.Sqrt(float64(len(a.corrected)))); !ok {
		return nil
	}
	var skews []float64
	a.se, skews, a.below, a.above = a.scatter.bounds(s.Level)
	a.coverUndrawnTails(skews)
	a.coverExtremes()
	a.coverContests()
	a.reopen()
	a.boundNumeric()
	a.boundLeftover(significance)
	a.boundBend()
	a.coverReportJumps()
	return a
}

// leavesBounds reports whether the correction takes one of many coordinates away from a bound at
// which its Jacobian was taken. The noise often ends there too, and a kernel then sees half of its
// density. Among a few coordinates the check shows that; among many it is lost in the others' noise.
func (a *assessment) leavesBounds() bool {
	t := a.track
	if a.n <= 32 || a.exact() || a.traits.Jumps == 0 || t.Jumps.sharp() || t.Sample.Points != nil {
		return false
	}
	for i, x := range a.first.point.X {
		if x-a.region.Low[i] > 2*(t.Anchor[i]-a.region.Low[i]) || a.region.High[i]-x > 2*(a.region.High[i]-t.Anchor[i]) {
			return true
		}
	}
	return false
}

// check samples afresh, and corrects the groups. It returns the share of that correction which is
// not its own noise.
func (a *assessment) check() (significance float64) {
	q := a.checkQuery(1)
	q.Points = [][]float64{a.first.point.X}
	if a.replays() {
		q.Points = append(q.Points, a.from)
	}
	ends := a.means(&a.track.Site, q)
	a.fresh, a.freshDraws, a.corrected = ends[0], q.Size(), a.values
	if !a.replays() {
		return 0
	}
	errors, predicted := ends[1], a.lin.Apply(difference(a.first.point.X, a.from))
	for k, at := range errors {
		floats.SubTo(at, a.fresh[k], at)
		floats.Sub(at, predicted)
	}
	mean := slices.Clone(errors.Mean())
	noise := a.energy(standardErrors(errors, mean))
	a.checkNoise = noise / (a.energy(standardErrors(a.values, a.first.mean)) + 1e-20)
	for k := range errors {
		floats.Add(errors[k], a.values[k])
	}
	a.corrected = errors
	return a.significance(mean, noise)
}

// checkQuery asks for fresh noise: a share of the stage's or, while that is cheap, as much again.
func (a *assessment) checkQuery(part int64) measure.Query {
	size := 0
	if t := a.track; !a.exact() {
		draws := min(t.Sample.Draws, 64*t.Target) // a merge need not grow with its shards for ever
		size = int(max(max(draws/checkShare, a.leastCheck, min(draws, int64(cheapCheck/a.work), a.meter.Left()/32))/part, int64(2*len(a.values))))
	}
	on := a.scenarios(a.stageKey(forCheck, a.track), size, len(a.values), a.track.Burn)
	return measure.Query{Outputs: vi.Operator | vi.Reports, Scenarios: on, Widths: a.track.Jumps.widths(0)}
}

// energy is the sum of squares of a change of V, each row in its own units.
func (a *assessment) energy(change []float64) float64 {
	sum := 0.0
	for i, slope := range a.lin.Slope {
		share := change[i] / (slope * a.lin.Scale[i])
		sum += share * share
	}
	return sum
}

// significance is the share of a measured change of V that noise of this energy does not explain.
func (a *assessment) significance(change []float64, noise float64) float64 {
	return math.Sqrt(max(1-4*ratio(noise, a.energy(change)), 0))
}

// boundBend measures the bias that V's curvature gives when the estimate itself is uncertain, by
// second differences across each group's own error, doubled to reach the interval's ends.
func (a *assessment) boundBend() {
	a.bend = make([]float64, a.rows)
	if gaps := a.track.Sample.Gaps; gaps != nil && !a.exact() {
		a.addBend(significantMean(gaps, 0.3)) // in theory extrapolation leaves a quarter of the gap between these steps
	}
	x, groups := a.last.point.X, a.scatter.groups
	if !a.replays() || a.surrogate != nil || a.length(a.se) < 0.002 {
		return
	}
	q := a.checkQuery(2)
	q.Apart, q.Points = true, make([][]float64, 3*len(groups))
	for k, group := range groups {
		move := difference(a.region.Project(group[:a.n]), x)
		ahead, behind := a.region.Project(along(x, 2, move)), a.region.Project(along(x, -2, move))
		q.Points[k], q.Points[k+len(groups)], q.Points[k+2*len(groups)] = ahead, behind, midpoint(ahead, behind)
	}
	ends := a.means(&a.track.Site, q)
	bends := make(measure.Groups, len(groups))
	for k := range bends {
		bends[k] = difference(midpoint(ends[k][0], ends[k+len(groups)][0]), ends[k+2*len(groups)][0])
	}
	bend := significantMean(bends, 0.25)
	a.addBend(bend)
	a.curving = a.constraintsShare(bend)
}

// significantMean is a share of the groups' mean, as far as that is not noise.
func significantMean(groups measure.Groups, share float64) []float64 {
	mean := slices.Clone(groups.Mean())
	for i, se := range standardErrors(groups, mean) {
		mean[i] = share * math.Copysign(math.Sqrt(max(mean[i]*mean[i]-4*se*se, 0)), mean[i])
	}
	return mean
}

// addBend allows for a bias of V.
func (a *assessment) addBend(bias []float64) {
	if simd.Finite(bias) {
		for i, change := range a.last.respond(bias) {
			a.bend[i] += math.Abs(change)
		}
	}
}

// bent reports whether the intervals are too wide for V to be linear across them.
func (a *assessment) bent() bool {
	for i := range a.n {
		if a.track.Determined(i) && a.bend[i] > 0.25*a.se[i]+a.numeric[i] && a.scatters(i) {
			return true
		}
	}
	return false
}

// scatters reports whether a coordinate's standard error counts beside the others'.
func (a *assessment) scatters(i int) bool { return a.se[i] > 0.01*a.length(a.se)*a.unit(i) }

// length is that of a move, in the site's units.
func (a *assessment) length(move []float64) float64 {
	return a.separation(&a.track.Site, move, make([]float64, a.n))
}

// step is the correction that the first finish made.
func (a *assessment) step() []float64 { return difference(a.first.point.X, a.from) }

func (a *assessment) boundLeftover(significance float64) {
	step := a.step()
	if a.rows > a.n {
		step = append(step, a.lin.Apply(step)[a.n:]...)
	}
	a.leftover = difference(a.last.outputs, a.first.outputs)
	a.contraction = significance * ratio(a.length(a.leftover), a.length(step))
	// A step within the noise crosses too few draws' jumps for its contraction to mean much.
	slow := a.contraction > 0.2 && a.length(step) > 2*a.length(a.se)
	for i, shift := range a.leftover {
		switch shift = math.Abs(shift); {
		case !a.replays():
			// Without shared noise the error cannot be measured, only kept small by short steps.
			a.leftover[i] = 0.05 * max(math.Abs(step[i])-3*a.se[i], 0)
		case slow && shift > a.numeric[i]/4:
			// As at a multiple root, where the corrections shrink ever more slowly.
			a.leftover[i] = 10 * shift / (1 - min(a.contraction, 0.9))
		default:
			own := significance * ratio(shift, math.Abs(step[i])+a.se[i])
			a.leftover[i] = shift * min(2*max(a.contraction, own), 1)
		}
	}
}

// unit is the length against which an output's numerical error is judged.
func (a *assessment) unit(i int) float64 {
	if i < a.n {
		return a.track.unit(i)
	}
	return a.track.ReportSize[i-a.n] + a.lin.rowSize[i] + math.Abs(a.last.outputs[i])
}

// boundNumeric samples V's rounding errors, as its second differences over a tiny distance.
func (a *assessment) boundNumeric() {
	a.numeric = make([]float64, a.rows)
	samples, size := 3, 0
	if !a.dense || float64(a.traits.TableRows)*a.work > 10*cheapWork {
		samples = 1
	}
	if !a.exact() {
		size = 8
	}
	q := measure.Query{Outputs: vi.Operator | vi.Reports, Widths: a.track.Jumps.widths(0)}
	q.Scenarios = a.scenarios(a.key(forProbes), size, 1, 0)
	rng := a.random(forProbes, 2)
	for k := 0; k < samples && a.replays(); k++ {
		jitter := make([]float64, a.n)
		for i := range jitter {
			jitter[i] = 1e-12 * (a.track.Scale[i] + math.Abs(a.last.point.X[i])) * rng.NormFloat64()
		}
		ahead, behind := a.region.Straddle(a.last.point.X, jitter)
		q.Points = append(q.Points, ahead, behind, midpoint(ahead, behind))
	}
	if q.Points != nil {
		for three := range slices.Chunk(a.means(&a.track.Site, q), 3) {
			second := difference(difference(three[0].Mean(), three[2].Mean()), difference(three[2].Mean(), three[1].Mean()))
			for i, change := range a.last.respond(second) {
				if bound := 9 / float64(samples) * math.Abs(change); bound > a.numeric[i] && bound < math.Inf(1) {
					a.numeric[i] = bound
				}
			}
		}
	}
	a.boundBlur()
	// The ridge holds the solution back a little.
	drag := floats.MulTo(make([]float64, a.n), difference(a.last.point.X, a.lin.Origin), a.lin.Slope)
	floats.Scale(2*a.last.ridge, drag)
	for i, change := range a.last.respond(append(drag, make([]float64, a.rows-a.n)...)) {
		if change = math.Abs(change); a.track.Determined(i) && change < math.Inf(1) {
			a.numeric[i] += change
		}
	}
	floor := 1e-13
	if !a.dense {
		floor = 1e-11
	}
	pressed := a.region.Overshoot(a.last.point.Z, a.last.point.X)
	for i := range a.numeric {
		if i >= a.n || math.Abs(pressed[i]) <= 1e-12*a.unit(i) {
			a.numeric[i] += floor*a.unit(i) + 1e-15*math.Abs(a.last.outputs[i])
			if i < a.n {
				// A share has only the digits of the cost that its simplex has in common.
				a.numeric[i] += 4e-15 * math.Abs(a.last.point.Z[i]-a.last.point.X[i])
			}
		}
		if i >= a.n && a.track.Jumps.sharp() {
			a.numeric[i] += 100 * a.track.Jumps.Sharpness * a.lin.rowSize[i] // for onEdges
		}
	}
}

// settled reports whether the linearization's error is small beside the rest of every interval.
func (a *assessment) settled() bool {
	for i, leftover := range a.leftover {
		if a.track.Determined(i) && !(leftover <= 0.3*a.se[i]+a.numeric[i]+1e-11*a.unit(i)) {
			return false
		}
	}
	return a.checkNoise <= mostCheckNoise && (a.surrogate == nil || a.surrogate.noise <= mostCheckNoise)
}

// astray reports whether the correction left the range in which V is nearly linear.
func (a *assessment) astray() bool {
	if a.track.Open != nil && !a.exact() && a.track.Relocations < 2 && a.length(a.step()) > 100*a.length(a.lin.Respond(a.last.point, 0.01, a.lin.Apply(a.step())))+1 {
		return true // the step is nearly all along the continuum
	}
	if a.track.Open != nil && a.length(a.step()) > 100 {
		return true
	}
	if !a.replays() {
		return a.length(a.step()) > 1 && !a.settled()
	}
	return a.contraction > 0.5 && a.length(a.step()) > 1e-3*min(a.track.Jumps.width(), 1e-2) && !a.settled()
}
