package solver

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/vi"
)

const mostTries = 400

// pilotFields lists ever larger samples. The search runs on the first that has a solution, and the
// second is the least that may confirm one.
func (s *solver) pilotFields(least int) []field {
	if s.traits.Noise == vi.NoNoise {
		return []field{{}}
	}
	coarse := 64
	switch {
	case !s.replays():
		coarse = 4096
	case !s.traits.SmoothOperator || s.traits.Noise == vi.TableNoise:
		coarse = 512
	}
	if s.dense {
		coarse = max(coarse, 8*s.n)
	} else if s.traits.Jumps == 0 {
		coarse = clamp(int(1e6/s.work), 8, coarse)
	}
	if rarest := s.traits.RarestEvent; rarest > 0 && !s.exact() {
		coarse = max(coarse, int(min(4/rarest, 2e7/(s.work*float64(s.n)))))
	}
	coarse = s.pilotDraws(max(coarse, least))
	sample := func(size int) field { return field{key: s.key(forPilot), size: size} }
	if s.exact() {
		if s.traits.TableRows <= 4*coarse {
			return []field{{}}
		}
		return []field{sample(coarse), {}}
	}
	fields := []field{sample(coarse)}
	for size := 16 * coarse; size <= 1<<20 && float64(size)*s.work*float64(min(s.n, 50)) <= 2e9 && int64(size)*int64(200*min(s.n, denseLimit)) <= s.MaxCalls; size *= 16 {
		fields = append(fields, sample(size))
	}
	return fields
}

// productDraws is the sample on which products with the Jacobian are roughly right. Where all
// coordinates share each draw, as in a regression, that is several draws for each of them.
func (s *solver) productDraws(site *Site, size int) int {
	l := &linearization{site: *site, outputs: vi.Operator, on: s.scenarios(s.key(forSlope), size, 8, site.Burn), widths: site.Jumps.widths(size), reach: 1.0 / 16}
	groups := s.derivatives(l, [][]float64{randomSigns(s.random(forProbes), site.Scale)})[0]
	mean := groups.Mean()
	var noise, total float64
	for i, se := range standardErrors(groups, mean) {
		if own := site.Size[i]; own > 0 {
			noise, total = noise+math.Pow(se/own, 2), total+math.Pow(mean[i]/own, 2)
		}
	}
	if !(noise > 0.1*total) || s.traits.Jumps > 0 {
		return size
	}
	return int(max(min(float64(size)*10*noise/max(total-noise, total/30), 8*float64(s.n), 5e7/s.work), float64(size)))
}

// pilotDraws cuts a sample that the pilot measures over and over down to what the budget allows.
func (s *solver) pilotDraws(wanted int) int {
	return min(wanted, int(max(s.MaxCalls/int64(400*min(s.n, denseLimit)), 8)))
}

// pilot finds the solutions that the stages will refine.
func (s *solver) pilot() State {
	var state State
	var first *descent
	fields := s.pilotFields(0)
	start, failure := s.firstSite(fields[0])
	if failure != "" {
		return State{Failure: failure}
	}
	if f := fields[0]; !s.dense && f.size > 0 {
		fields = s.pilotFields(s.productDraws(&start, f.size))
	}
	from, repeated := start, false
	for level, f := range fields {
		first = &descent{solver: s, field: f, Site: from}
		first.settle()
		if first.ending == stalled || first.ending == notFinite {
			if calm, ok := s.calmStart(f, start); ok {
				first = &descent{solver: s, field: f, Site: calm}
				first.settle()
			}
		}
		from = start
		if level > 0 && first.ending != converged {
			continue // a larger sample is tried for its rare events, not for more starts
		}
		search := search{solver: s, first: first, start: start, repeated: repeated}
		found := search.run()
		state.Starts, state.Crowded = max(state.Starts, search.starts), search.crowded
		if level+1 < len(fields) && len(found) > 0 && !slices.ContainsFunc(found, (*descent).restsOnManyDraws) {
			from, repeated = found[0].Site, true
			continue
		}
		final := f
		if s.exact() {
			final = field{}
		} else if level == 0 && len(fields) > 1 && (len(found) > 1 || !s.traits.SmoothOperator && float64(fields[1].size*s.n)*s.work < 5*cheapWork) {
			final = fields[1] // a small sample is rough, and may have solutions of its own
		}
		found, refused := s.confirm(found, final)
		for _, larger := range fields[level:] {
			// Flat stretches and rival solutions may be the work of events that the sample lacks.
			doubtful := len(found) > 1 || len(found) == 1 && found[0].open != nil
			if doubtful && !s.exact() && !s.traits.SmoothOperator && larger.size > final.size && float64(len(found)*larger.size*s.n)*s.work < 3e8 {
				found, refused = s.confirm(found, larger)
			}
		}
		if len(found) > 0 || s.meter.Err() != nil {
			for i, d := range found {
				state.Tracks = append(state.Tracks, s.vettedTrack(i, d, fields))
			}
			return state
		}
		if refused != nil {
			first = refused
		}
	}
	if d := s.easedDescent(fields[min(1, len(fields)-1)], start); d != nil {
		state.Tracks = []Track{s.newTrack(0, d)}
		return state
	}
	if state.Failure = first.explain(); first.field.size > 0 && s.pilotDraws(512) < 512 {
		state.Failure += fmt.Sprintf(" (but the budget allowed a pilot of only %d draws, so first raise --max-calls)", first.field.size)
	}
	return state
}

// vettedTrack lets larger samples, if they are cheap, decide a refusal for heavy tails. The length of
// a tail may depend on x, as that of e^(−xr) does, and a small sample's solution errs toward the longer.
func (s *solver) vettedTrack(index int, d *descent, fields []field) Track {
	t := s.newTrack(index, d)
	larger := slices.DeleteFunc(slices.Clone(fields), func(f field) bool {
		return f.size <= d.field.size || float64(f.size*s.n)*s.work > 50*cheapWork
	})
	if t.Failure == "" || t.Heavy == nil || len(larger) == 0 {
		return t
	}
	for _, f := range larger {
		if _, refused := s.confirm([]*descent{d}, f); refused != nil {
			return t
		}
	}
	return s.newTrack(index, d)
}

// restsOnManyDraws is false if a binding constraint owes its value to a handful of the field's
// draws. Then the field is a staircase, whose solutions and multipliers are its own.
func (d *descent) restsOnManyDraws() bool {
	var binding []int
	for i, role := range d.roles {
		if role == vi.Multiplier && d.X[i] != 0 {
			binding = append(binding, i)
		}
	}
	if d.exact() || d.traits.SmoothOperator || binding == nil {
		return true
	}
	p := d.profileOn(d.X, d.scenariosOf(d.field, &d.Site))
	return !slices.ContainsFunc(binding, func(i int) bool { return p.outlier(i) > 0.2 })
}

// firstSite surveys the start, or a point near it if V is not finite there.
func (s *solver) firstSite(f field) (site Site, failure string) {
	site = Site{X: s.region.Project(s.Start)}
	if site.Burn, failure = s.mixingTime(site.X); failure != "" {
		return site, failure
	}
	x, groups := s.evaluate(f, &site, site.X)
	if site.X = x; !simd.Finite(groups.Mean()) {
		calm, ok := s.calmStart(f, site)
		if !ok {
			return site, s.notFiniteAt(&site, f, "at the start, or anywhere near it")
		}
		return calm, ""
	}
	s.rescale(&site)
	s.surveyJumps(&site, s.kernelSize(f))
	return site, ""
}

// calmStart looks for where V is smallest, over many orders of magnitude from the set's corner.
// A start that suits one choice of units may overflow in another.
func (s *solver) calmStart(f field, start Site) (Site, bool) {
	corner := s.region.Project(make([]float64, s.n))
	inward := difference(start.X, corner)
	offset := slices.Clone(inward)
	for i := range offset {
		if offset[i] == 0 && s.roles[i] == vi.Decision {
			offset[i] = 1 + float64(i%7)/7
		}
	}
	best, least := Site{Burn: start.Burn}, math.Inf(1)
	plain := Site{Burn: start.Burn}
	for _, direction := range [][]float64{inward, offset, floats.ScaleTo(make([]float64, s.n), -1, offset)} {
		for _, power := range []float64{0, -1, 1, -2, 2, -3, 3, -4, 4, -6, 6, -8, 8, -10, -12} {
			x, groups := s.evaluate(f, &plain, s.region.Project(along(corner, math.Pow(10, power), direction)))
			size := math.Abs(power) // among equals, the nearest
			for _, value := range groups.Mean() {
				if value != 0 {
					size += math.Log(math.Abs(value))
				}
			}
			if size < least && !slices.Equal(x, start.X) {
				best.X, least = x, size
			}
		}
		if best.X != nil {
			s.rescale(&best)
			s.surveyJumps(&best, s.kernelSize(f))
			return best, true
		}
	}
	return best, false
}

// settle descends until the scales and widths measured at the solution are those that found it.
// From a point where a player can gain, it makes that move and goes on.
func (d *descent) settle() {
	for escapes := 0; ; escapes++ {
		for range 4 {
			if d.run(mostTries) != converged {
				return
			}
			before := d.Site
			d.survey()
			if alike(before.Scale, d.Scale, 16) && alike(before.Jumps.widths(d.field.size), d.Jumps.widths(d.field.size), 2) {
				break
			}
		}
		if d.traits.Jumps > 0 && d.run(mostTries) != converged {
			return
		}
		if d.classify(); d.ending != unstable || escapes == 3 {
			return
		}
		trapped := *d
		move := d.escape.direction
		stretch := 0.5 / floats.Norm(floats.DivTo(make([]float64, d.n), move, d.Scale), math.Inf(1))
		if d.escape.curvature == 0 {
			stretch = 1 // the move itself was seen to gain
		}
		ahead, behind := d.region.Project(along(d.X, stretch, move)), d.region.Project(along(d.X, -stretch, move))
		if d.separation(&d.Site, behind, d.X) > 2*d.separation(&d.Site, ahead, d.X) {
			ahead = behind
		}
		if d.X, d.damping, d.trail = ahead, 1, (trail{}); d.run(mostTries) != converged {
			*d = trapped
			return
		}
	}
}

// alike reports whether all entries agree to within a factor.
func alike(a, b []float64, factor float64) bool {
	return slices.EqualFunc(a, b, func(a, b float64) bool { return a <= factor*b && b <= factor*a })
}

// confirm solves a better field from each solution, and merges those that then agree. It also
// returns one that did not survive.
func (s *solver) confirm(found []*descent, f field) (confirmed []*descent, refused *descent) {
	for _, d := range found {
		d.solver = s
		if d.field.size != f.size {
			d.field, d.damping, d.known, d.keepJumps = f, 1e-4, nil, len(found) > 1
			d.settle()
		}
		d.polish()
		if d.ending != converged {
			refused = d
		} else if !slices.ContainsFunc(confirmed, func(c *descent) bool { return c.absorb(d) }) {
			confirmed = append(confirmed, d)
		}
	}
	return confirmed, refused
}
