package solver

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
)

// A search looks for other solutions from scattered starts.
type search struct {
	*solver
	first *descent
	start Site
	// repeated is set if a smaller sample has been searched with success.
	repeated bool

	starts int
	// ends has every distinct point that a descent converged to, and found the solutions among them.
	ends, found []*descent
	crowded     bool
	tried       [][]float64
	// rugged is set on any sign that V is not monotone, which is when there can be other solutions.
	rugged bool
	// turned is set if V was not monotone along some step.
	turned bool
	// faded is set if some descent followed V as it faded away.
	faded bool
}

const (
	scoutStarts, roundStarts, mostRounds = 12, 32, 8
	// MostSolutions bounds the solutions that are followed.
	MostSolutions = 32
	// searchWork is the arithmetic that a round may take.
	searchWork = 1e9
)

// run goes on, a round at a time, while new solutions turn up.
func (s *search) run() []*descent {
	s.starts, s.faded = 1, s.first.ending == ranAway && s.first.trail.faded
	centre := &s.start
	if s.first.ending == converged {
		s.ends, s.found, centre = []*descent{s.first}, []*descent{s.first}, &s.first.Site
	}
	s.rugged = s.first.ending == converged && s.dense && !s.monotone(s.first.lin)
	count := s.affordable(centre)
	if count == 0 {
		return s.found
	}
	if s.first.ending != converged || s.first.open != nil {
		s.tryMagnitudes()
	}
	spread := s.reach(centre)
	for i := range spread {
		spread[i] = max(spread[i], math.Abs(centre.X[i]), math.Abs(centre.X[i]-s.start.X[i]))
	}
	if count > scoutStarts && !s.rugged && len(s.found) == 1 {
		// If V was monotone along every step from these, more starts would hardly find anything.
		if s.round(centre, spread, scoutStarts, mostRounds); !s.turned && !s.rugged && len(s.ends) == 1 {
			count = 0
		}
	}
	for round, quiet := 0, 0; round < mostRounds && count > 0 && !s.crowded; round++ {
		before := len(s.found)
		s.round(centre, spread, count, round)
		if quiet++; len(s.found) > before {
			quiet = 0
		}
		// One solution and no sign of another is the common case, which should be quick.
		patience := 3
		if !s.rugged && len(s.found) == 1 && (len(s.ends) == 1 || s.found[0].open != nil) || len(s.found) == 0 && s.first.ending == ranAway {
			patience = 1
		}
		if quiet >= patience || s.meter.Err() != nil {
			break
		}
	}
	s.weigh()
	slices.SortStableFunc(s.found, func(a, b *descent) int { return slices.Compare(a.X, b.X) })
	return s.found
}

// monotone reports whether the symmetric part of a dense Jacobian has no clearly negative curvature.
func (s *solver) monotone(l *linearization) bool {
	symmetric := mat.NewSymDense(s.n, nil)
	for i := range s.n {
		for j := i; j < s.n; j++ {
			symmetric.SetSym(i, j, (l.Columns[i][j]+l.Columns[j][i])/math.Sqrt(l.Slope[i]*l.Slope[j]))
		}
		symmetric.SetSym(i, i, symmetric.At(i, i)+2*s.flatness())
	}
	_, ok := lapack64.Potrf(symmetric.RawSymmetric())
	return ok
}

// affordable is how many starts a round can have.
func (s *search) affordable(centre *Site) int {
	calls := float64(s.scenariosOf(s.first.field, centre).Calls(s.p))
	n := float64(s.n)
	step, algebra := calls*(2+2*n), 4*n*n*n
	if s.first.lin != nil && s.first.lin.steady {
		step = 3*calls + 2*n
	}
	if !s.dense {
		step, algebra = 200*calls, 2e4*n
	}
	const steps = 15
	budget := searchWork
	if (s.rugged || s.first.ending != converged) && !s.repeated {
		budget *= 8
	}
	algebra += step / calls * min(calls, 16) * s.pointWork
	return int(min(roundStarts, budget/(steps*(step*s.work+algebra)), float64(s.meter.Left())/(40*steps*step)))
}

func (s *search) round(centre *Site, spread []float64, count, round int) {
	descents, starts := make([]*descent, count), make([][]float64, count)
	s.each(count, func(inner *solver, k int) {
		rng := s.random(forStarts, uint64(round), uint64(k))
		d := &descent{solver: inner, field: s.first.field, Site: *centre, keepJumps: true, known: s.ends}
		from := centre.X
		if len(s.found) > 0 {
			from = s.found[k%len(s.found)].X
		}
		d.X, d.stale = s.scatter(rng, from, spread), 2
		if k%2 == 1 {
			d.damping = 1e-3 // Newton's method also reaches the equilibria that play moves away from
		}
		descents[k], starts[k] = d, d.X
		d.run(mostTries / 5)
	})
	s.tried = append(s.tried, starts...)
	s.collect(descents)
}

// tryMagnitudes starts from ever nearer to the set's corner. The start may be out where V has faded.
func (s *search) tryMagnitudes() {
	corner := s.region.Project(make([]float64, s.n))
	if s.separation(&s.start, corner, s.start.X) == 0 {
		return
	}
	descents := make([]*descent, 8)
	s.each(len(descents), func(inner *solver, k int) {
		x := s.region.Project(along(corner, math.Pow(0.1, float64(k+1)), difference(s.start.X, corner)))
		d := &descent{solver: inner, field: s.first.field, Site: Site{X: x, Burn: s.start.Burn, Jumps: s.first.Jumps}, keepJumps: true, known: s.ends}
		d.survey()
		d.run(mostTries / 5)
		descents[k] = d
	})
	s.collect(descents)
}

func (s *search) collect(descents []*descent) {
	s.starts += len(descents)
	for _, d := range descents {
		if d == nil {
			break
		}
		s.rugged, s.turned = s.rugged || d.ending == stalled, s.turned || d.turned
		if d.ending == converged && !slices.ContainsFunc(s.ends, d.isNear) {
			s.admit(d)
		}
	}
}

func (s *search) admit(d *descent) {
	d.solver, d.known = s.solver, nil
	d.survey()
	if d.run(mostTries/5) != converged || slices.ContainsFunc(s.ends, d.isNear) {
		return
	}
	d.classify()
	s.ends = append(s.ends, d)
	if d.ending != converged || slices.ContainsFunc(s.found, func(f *descent) bool { return f.absorb(d) }) {
		return
	}
	if len(s.found) == MostSolutions {
		s.crowded = true
		return
	}
	s.found = append(s.found, d)
}

// scatter draws a start up to ten spreads away, and evenly over any set that is smaller than that.
func (s *search) scatter(rng *rand.Rand, from, spread []float64) []float64 {
	x := slices.Clone(from)
	if s.p.DrawStart != nil && rng.IntN(4) == 0 {
		copy(x, s.p.Start)
		s.p.DrawStart(rng.Uint64(), x)
		return x
	}
	radius, filled := math.Pow(10, rng.Float64()), 1.3*rng.Float64()
	for i := range x {
		low, high := max(x[i]-radius*spread[i], s.region.Low[i]), min(x[i]+radius*spread[i], s.region.High[i])
		x[i] = low + (high-low)*rng.Float64()
	}
	for _, b := range s.region.Bundles {
		if b.Set != nil {
			continue
		}
		// Equilibria tend to lie on the simplex's faces, so starts do too.
		sum, kept := 0.0, b.First+rng.IntN(b.End-b.First)
		for i := b.First; i < b.End; i++ {
			if x[i] = 0; i == kept || rng.Float64() < filled {
				x[i] = rng.ExpFloat64()
			}
			sum += x[i]
		}
		for i := b.First; i < b.End; i++ {
			x[i] *= s.region.High[i] / sum
		}
	}
	return s.region.Project(x)
}
