package solver

import (
	"fmt"
	"math"
	"slices"

	"github.com/poise/poise/internal/measure"
	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/vi"
)

const (
	// mostGrowth bounds how much larger a stage is than the one that chose its site.
	mostGrowth = 64
	// longWork is the arithmetic past which a stage doubles in place, so that an interruption loses
	// at most half of it.
	longWork                                  = 4e9
	mostRelocations, mostStrikes, mostRepeats = 8, 3, 8
	mostExactStages                           = 30
)

// refine advances the tracks in turn. A move counts only if the meter saw it through, so the state
// is always one that a run without interruption passes too.
func (s *solver) refine(state *State) error {
	for i := range state.Tracks {
		if t := &state.Tracks[i]; t.Anchor != nil && !t.Done && s.lins[i] == nil {
			s.meter.SetCalls(0)
			s.lins[i] = s.slopeAtAnchor(t)
			s.meter.SetCalls(state.Calls)
		}
	}
	for {
		open := slices.DeleteFunc(slices.Clone(state.Tracks), func(t Track) bool { return t.Done })
		if len(open) == 0 {
			return nil
		}
		t := slices.MinFunc(open, func(a, b Track) int { return a.Turns - b.Turns })
		if t.Turns++; t.Sample.Draws < t.Target {
			t.Sample = pool(t.Sample, s.wave(&t))
			t.Wave++
			s.report(fmt.Sprintf("stage %d", t.Stage+1), t.Sample.Draws, t.Target)
		} else {
			s.conclude(&t)
		}
		if s.meter.Err() != nil {
			return nil
		}
		state.Tracks[t.Index], state.Calls = t, s.meter.Calls()
		if s.Checkpoint.Due() {
			if err := s.Checkpoint.Save(*state); err != nil {
				return err
			}
		}
	}
}

// assess measures the Jacobian again until it is accurate enough for the intervals.
func (s *solver) assess(t *Track) *assessment {
	var sur *surrogate
	if t.Jumps.sharp() && !s.exact() {
		if sur = s.rebase(t); sur == nil {
			return nil
		}
		t.SlopeSize = max(t.SlopeSize, sur.field.size)
	}
	for {
		a := s.newAssessment(t, sur)
		if a == nil || s.exact() || t.SlopeError != nil || a.astray() {
			return a
		}
		t.SlopeError = new(a.slopeError())
		size := a.largerSlopeSize()
		if size == t.SlopeSize {
			return a
		}
		t.SlopeSize, t.Anchor = size, nil
	}
}

// renewKernels measures the diffuse jumps again, and leaves the edges as the stages need them.
func (s *solver) renewKernels(t *Track) {
	if s.traits.Jumps == 0 || s.exact() {
		return
	}
	old := t.Jumps
	s.surveyJumps(&t.Site, t.SlopeSize)
	t.Jumps.keep(old, func(int) bool { return false })
}

// conclude ends a stage, and plans the next if one is needed.
func (s *solver) conclude(t *Track) {
	if !allFinite(t.Sample.Values) {
		f := field{key: s.stageKey(forStage, t), size: int(min(t.Sample.Draws, 1<<20))}
		if s.exact() {
			f.size = 0
		}
		t.fail(s.notFiniteAt(&t.Site, f, "on some draws at the solution"))
		return
	}
	a := s.assess(t)
	if a == nil || a.astray() {
		s.relocate(t, a)
		return
	}
	fit, needed := a.fit()
	step := a.length(a.step())
	if !simd.Finite(fit.Low) || !simd.Finite(fit.High) {
		s.relocate(t, a)
		return
	}
	if s.exact() && !a.settled() && t.Stage < mostExactStages && (t.Stage < 2 || step < 0.9*t.LastStep) {
		t.LastStep = step
		a.restart(1)
		return
	}
	if objection := a.objection(); objection != "" {
		if t.Strikes++; t.Strikes == mostStrikes || s.exact() {
			t.fail(objection)
		} else {
			a.restart(2 * t.Sample.Draws)
		}
		return
	}
	if i := a.doubtfulSlack(); i >= 0 {
		a.seekSlack(i)
		return
	}
	t.Fit, t.History = fit, append(slices.Clip(t.History), Milestone{s.meter.Calls(), fit.Shortfall})
	if t.Pinned {
		fit.Corrected = a.moved()
	}
	if s.exact() || !a.plan(needed) {
		a.close()
	}
}

// plan sets up more sampling, and reports false if none is needed or can be afforded.
func (a *assessment) plan(needed float64) bool {
	t := a.track
	draws, room := float64(t.Sample.Draws), float64(a.affordable(t))
	move := !a.settled() && t.Repeats < mostRepeats
	pin := a.Shard > 0 && !t.Pinned
	if needed <= draws && t.Repeats < mostRepeats && draws < a.patience() && (a.bent() || move && a.length(a.step()) < 4*a.length(a.se)) {
		// Only a narrower interval brings the estimate within V's linear range.
		needed, t.Repeats = 3*draws, t.Repeats+2
	}
	if needed <= draws && !move && !pin {
		return false
	}
	target := max(1.15*needed, draws)
	if move && needed <= draws {
		t.Repeats++
	}
	long := draws*a.work > longWork
	switch {
	case pin && (!move && target <= 8*draws || room < 16*draws):
		t.Pinned = true
	case pin:
		target = min(max(target/8, draws), mostGrowth*draws, room/16)
	case move && room >= draws:
		target = min(target, mostGrowth*draws)
	case t.Pinned || long || target <= 3*draws || room < 3*draws:
		if target = max(1.05*needed, 1.1*draws); long {
			target = min(target, 2*draws)
		}
		t.Target = int64(min(target, draws+room))
		return room >= draws/10 && needed > draws
	case target > mostGrowth*draws:
		target = min(math.Sqrt(target*draws), mostGrowth*draws, target/16)
	}
	a.restart(int64(max(min(target, room), float64(2*a.groups()))))
	return true
}

// restart begins a new stage at the estimate.
func (a *assessment) restart(target int64) {
	t := a.track
	t.X = a.last.point.X
	if a.separation(&t.Site, t.X, t.Anchor) > 0.01*t.Jumps.width() || a.contraction > 0.1 && a.length(a.step()) > 1e-13 && !a.settled() {
		if t.Anchor = nil; a.length(a.step()) > 0.1 {
			a.renewKernels(t)
		}
	}
	t.begin(target)
}

func (t *Track) begin(target int64) {
	t.Stage, t.Wave, t.Target, t.Sample = t.Stage+1, 0, target, Sample{}
}

func (t *Track) fail(reason string) { t.Fit, t.Failure, t.Done = nil, reason, true }

// close gives the verdict, and adds to the fit what only the last one needs.
func (a *assessment) close() {
	t := a.track
	t.Done = true
	at := a.lin.from(a.solver, a.last.point.X)
	// Curvature changes by about its own unit over one scale, and the solution is only known so well.
	doubt := a.flatness() + 8*a.length(a.se)
	if t.SlopeError != nil {
		doubt += 2 * *t.SlopeError
	}
	if b := a.worstBend(at, a.freshValue(), closeLook); b.curvature < -doubt {
		t.fail(a.wrongCurvature(b.player))
		return
	}
	if a.recedes() {
		t.fail(a.receding(slices.Index(t.Open, true)))
		return
	}
	a.openFlown()
	t.Fit.Gains, t.Fit.Violations, t.Fit.SamplingSE = a.gains(), a.violations(), a.samplingErrors()
	t.Sample = Sample{}
}

// moved is the corrected sample, as if it had been drawn where the correction was measured.
func (a *assessment) moved() Sample {
	x := a.first.point.X
	change := a.lin.Apply(difference(x, a.track.X))
	sample := Sample{Draws: a.track.Sample.Draws, Gaps: a.track.Sample.Gaps}
	for _, group := range a.corrected {
		sample.Values, sample.Points = append(sample.Values, along(group, 1, change)), append(sample.Points, x)
	}
	return sample
}

// relocate solves a larger sample, shifted to agree with the stage, when one linear step is not
// enough. The pilot may have missed rare events, or put the solution on the wrong edge.
func (s *solver) relocate(t *Track, a *assessment) {
	d := &descent{solver: s, Site: t.Site}
	if !s.exact() {
		t.PilotSize = int(max(min(4*float64(t.PilotSize), float64(t.Sample.Draws), 2e9/(s.work*float64(min(s.n, 20)))), float64(t.PilotSize)))
		d.field = field{key: s.key(forPilot, uint64(t.Relocations)), size: t.PilotSize}
		if t.Sample.Points != nil {
			d.X = s.region.Project(measure.Groups(t.Sample.Points).Mean())
		}
		if t.Open == nil { // a shift would tilt a continuum
			own := s.measureAt(d.X, vi.Operator, s.scenariosOf(d.field, &d.Site), t.Jumps.widths(d.field.size)).Mean()
			d.field.shift = difference(measure.Groups(t.Sample.Values).Mean()[:s.n], own)
		}
	}
	if t.Relocations++; t.Relocations > mostRelocations || s.exact() && t.Relocations > 1 || float64(t.Sample.Draws) > s.patience() {
		name := s.name(0)
		if a != nil {
			name = s.name(a.leastLinear())
		}
		t.fail(fmt.Sprintf("the operator is too flat or too far from linear in %s for an interval to be trusted; "+
			"add a little curvature, such as a small quadratic cost, or smooth its jumps", name))
		return
	}
	if d.Jumps.sharp() {
		d.Jumps.Sharpness, d.Jumps.Sticky, d.LeastRow = bluntest, true, nil
	}
	d.survey()
	d.settle()
	d.polish()
	switch {
	case d.ending == converged:
		t.Site, t.Open = d.Site, d.open
	case t.Relocations >= 4 || s.exact() || s.affordable(t) < 4*t.Sample.Draws:
		t.fail(d.explain())
		return
	}
	t.Anchor, t.Fit, t.SlopeSize = nil, nil, max(t.SlopeSize, t.PilotSize)
	t.begin(max(min(4*t.Sample.Draws, s.affordable(t)), int64(s.groups())))
}

// leastLinear is the coordinate that the linearization predicted worst.
func (a *assessment) leastLinear() int {
	worst := 0
	for i := range a.n {
		if a.leftover[i]/a.unit(i) > a.leftover[worst]/a.unit(worst) {
			worst = i
		}
	}
	return worst
}
