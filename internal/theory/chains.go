package theory

import (
	"math"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/poise/poise/internal/chain"
	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/method"
	"github.com/poise/poise/vi"
)

// Chains are runs of one method from one start.
type Chains struct {
	Method vi.Method
	Step   float64
	Count  int
	From   []float64
	// Noise names the streams. Chains with the same Noise share their draws, if the oracle replays.
	Noise uint64
	// Reports appends the problem's reports to each point.
	Reports bool
	// Summed asks for the sum of the points of steps 1 to t, in place of the point at step t.
	Summed bool
}

// callsPerStep is what a step of a method costs.
func callsPerStep(m vi.Method) float64 {
	switch m := m.(type) {
	case method.SGDA, method.OGDA:
		return 1
	case tally:
		return float64(m.draws)
	}
	return 2
}

// Watch runs chains, and shows each one's point at each of some increasing times. It calls see from
// any thread, with a point that is valid only during the call. If a chain diverges, Watch stops and
// returns false.
func (l *Lab) Watch(c Chains, times []int64, see func(time, chain int, point []float64)) (finite bool) {
	if l.Err() != nil {
		return false
	}
	config := chain.Config{
		Problem: l.Problem, Method: c.Method, Step: c.Step, Seed: simd.Hash(l.Seed, chainStream, c.Noise),
		Chains: c.Count, Threads: l.Threads, Reports: c.Reports, Start: func(_ int, x []float64) { copy(x, c.From) },
	}
	last := times[len(times)-1]
	var diverged atomic.Bool
	l.Fail(chain.Observe(l.ctx, config, last, func(first, count int) chain.Observer {
		var sums vi.Block
		var point []float64
		next := 0
		return func(t int64, x, reports vi.Block) bool {
			if t == 0 {
				point = make([]float64, (len(x.Data)+len(reports.Data))/x.Lanes)
				sums = simd.NewBlock(len(point), x.Lanes)
			}
			// A point that has overflowed is in no set, so the oracle must not see it.
			if !simd.Within(x.Data, 1e100) {
				diverged.Store(true)
			}
			if c.Summed {
				if t > 0 {
					simd.Accumulate(sums.Data[:len(x.Data)], x.Data)
					simd.Accumulate(sums.Data[len(x.Data):], reports.Data)
				}
			} else if t == times[next] {
				copy(sums.Data[copy(sums.Data, x.Data):], reports.Data)
			}
			if t == times[next] {
				for lane := range count {
					sums.Lane(lane, point)
					see(next, first+lane, point)
				}
				next++
			}
			return !diverged.Load()
		}
	}))
	if diverged.Load() {
		return false
	}
	l.chainCalls.Add(int64(callsPerStep(c.Method)) * last * int64(c.Count))
	return l.Err() == nil
}

// Record runs chains and returns their points, by time and then by chain, or nil if one diverges.
func (l *Lab) Record(c Chains, times []int64) [][][]float64 {
	points := make([][][]float64, len(times))
	for k := range points {
		points[k] = make([][]float64, c.Count)
	}
	if !l.Watch(c, times, func(k, chain int, point []float64) { points[k][chain] = slices.Clone(point) }) {
		return nil
	}
	return points
}

// LogTimes returns 0, and about count times from 1 to last that are evenly spaced on a log axis.
func LogTimes(last int64, count int) []int64 {
	times := []int64{0}
	for k := range count {
		times = append(times, int64(math.Round(math.Pow(float64(last), float64(k)/float64(count-1)))))
	}
	return slices.Compact(times)
}

// EvenTimes returns about count evenly spaced times, from first to last.
func EvenTimes(first, last int64, count int) []int64 {
	times := make([]int64, count)
	for k := range times {
		times[k] = first + (last-first)*int64(k)/int64(count-1)
	}
	return slices.Compact(times)
}

// Steps is how many steps of so many chains fit in some seconds.
func (l *Lab) Steps(m vi.Method, chains int, seconds float64) int64 {
	return int64(max(l.afford(seconds, 0)/callsPerStep(m)/float64(chains), 16))
}

// Longest bounds the length of a chain, however cheap.
func (l *Lab) Longest() int64 { return int64(2e6 * max(l.Effort, 1)) }

// Departure is where chains start that are to show convergence: the problem's start, or if that is
// as good as solved, a point a few times the noise's reach away.
func (s *Site) Departure() []float64 {
	offset := make([]float64, s.dim)
	for j, direction := range s.hull.directions {
		floats.AddScaled(offset, s.spreads[j]*float64(2-4*(j%2)), direction)
	}
	if floats.Distance(s.Problem.Start, s.X, 2) > 0.01*max(floats.Norm(offset, 2), floats.Norm(s.X, 2)) {
		return s.Problem.Start
	}
	// Halfway back keeps off the edge of the set, where V may be infinite.
	return s.Project(moved(s.X, 0.5, minus(s.Project(moved(s.X, 2, offset)), s.X)))
}

// naturalStep is one over the steepest slope at the solution or, with no slope to go by, the step
// that crosses the problem in a few moves.
func (s *Site) naturalStep() float64 {
	_, steepest := s.extremeDirections()
	force := math.Hypot(math.Sqrt(s.variance), floats.Norm(s.value, 2))
	if slope := floats.Norm(times(s.jacobian, steepest), 2); slope*s.scale() > 1e-8*force && slope > s.jacobianError && s.kink == "" {
		return 1 / slope
	}
	if force > 0 {
		return s.scale() / force / 4
	}
	return 1
}

// StableStep is the largest step at which the solution attracts and chains from the start do not
// diverge. It is 0 if there is none, and infinite if no step was seen to fail.
func (s *Site) StableStep(m vi.Method) float64 {
	const chains = 16
	steps := min(s.Steps(m, chains, 0.04), 5000)
	limit := 1e6 * s.scale()
	stable := func(step float64) bool {
		var escaped atomic.Bool
		finite := s.Watch(Chains{Method: m, Step: step, Count: chains, From: s.Problem.Start}, EvenTimes(0, steps, 16), func(_, _ int, x []float64) {
			if floats.Distance(x, s.X, 2) > limit*max(1, step/s.natural) {
				escaped.Store(true)
			}
		})
		return finite && !escaped.Load()
	}
	step, known := s.linearLimit(m)
	switch {
	case known && (step == 0 || stable(0.9*step)):
		return step
	case !known:
		for step = s.natural; stable(step); step *= 4 {
			if step > 1000*s.natural {
				return math.Inf(1)
			}
		}
	}
	for range 20 {
		if step /= 4; stable(step) {
			return bisect(step, 4*step, 5, stable)
		}
	}
	return 0
}

// WorkingStep is a stable step or, where none fails, one on the problem's own scale.
func (s *Site) WorkingStep(stable float64) float64 {
	if _, known := s.linearLimit(method.SEG{}); known && !math.IsInf(stable, 1) {
		return stable
	}
	return min(stable, s.natural)
}

// Tame lowers a step until the chains' spread is close to the linearized chain's, where that can be
// checked cheaply. Noise that depends on x can spoil the expansions long before it spoils stability.
func (s *Site) Tame(m vi.Method, step float64) float64 {
	for range 6 {
		predicted := s.Covariance(m, step)
		if predicted == nil {
			break
		}
		rate, _ := s.Rate(m, step)
		sample := s.settleDown(m, step, max(1/rate, float64(s.memory)/8), 0.05)
		if sample == nil {
			break
		}
		if measured := sample.mean(s.SquaredDistance); measured != nil && !departs(*measured, mat.Trace(predicted)) {
			break
		}
		step = Round(0.9 * step)
	}
	return step
}

// departs reports whether a measurement is surely far from its prediction.
func departs(m Measurement, predicted float64) bool {
	const factor = 1.3
	return predicted > 0 && (m.above(factor*predicted) || m.times(-1).above(-predicted/factor))
}

// A Merging follows the gap between the mean paths from two starts.
type Merging struct {
	Times []int64
	Gaps  []Measurement
	// Rate is the r of its decay as (1 − r)^t, or 0 if it was not seen to decay.
	Rate float64
}

// Merge runs chains from the departure and from the solution, on shared noise. It returns nil if
// one diverges.
func (s *Site) Merge(m vi.Method, step, seconds float64) *Merging {
	chains := 16
	if !s.Problem.Traits.Replays {
		chains = 256
	}
	last := min(s.Steps(m, 2*chains, seconds), s.Longest())
	if rate, _ := s.Rate(m, step); rate > 0 && s.bound == "" {
		last = min(last, int64(min(16/rate, 1e18))+8)
		chains = clamp(float64(s.Steps(m, 2, seconds)/last), chains, max(chains, min(4*chains, 20_000/s.dim)))
	}
	g := &Merging{Times: LogTimes(last, 100)}
	c := Chains{Method: m, Step: step, Count: chains, From: s.Departure()}
	away := s.Record(c, g.Times)
	c.From = s.X
	home := s.Record(c, g.Times)
	if away == nil || home == nil {
		return nil
	}
	gaps := vi.NewBlock(s.dim, chains)
	for k := range g.Times {
		for chain := range chains {
			gaps.SetLane(chain, minus(away[k][chain], home[k][chain]))
		}
		gap := measureRows(gaps).norm()
		if !gap.above(1e-12 * s.scale()) {
			break
		}
		g.Gaps = append(g.Gaps, gap)
	}
	g.fit()
	return g
}

// fit takes the rate from the later half of the time in which the gap could be seen.
func (g *Merging) fit() {
	vanished := len(g.Gaps) < len(g.Times)
	g.Times = g.Times[:len(g.Gaps)]
	end := len(g.Gaps) - 1
	if end < 1 {
		g.Rate = float64(end + 1)
		return
	}
	middle, _ := slices.BinarySearch(g.Times[:end-1], g.Times[end]/2)
	if fall := g.Gaps[end].Value / g.Gaps[middle].Value; fall < 0.5 || vanished && fall < 1 {
		g.Rate = 1 - math.Pow(fall, 1/float64(g.Times[end]-g.Times[middle]))
	}
}

// Relaxation is the number of steps in which chains come closer to their stationary law by a factor
// of e. It is infinite if they were not seen to.
func (s *Site) Relaxation(m vi.Method, step float64, merging func() *Merging) float64 {
	forgetting := float64(s.memory) / 8
	if rate, _ := s.Rate(m, step); rate > 0 {
		return max(1/rate, forgetting)
	}
	g := merging()
	if g == nil {
		return math.Inf(1)
	}
	// The start may lack the slowest direction, in which the noise still spreads the chains.
	relaxation := max(1/g.Rate, forgetting)
	for try := 0; ; try++ {
		switch sample := s.settleDown(m, step, relaxation, 0.05); {
		case try > 0 && (sample == nil || len(sample[0]) < 32):
			return math.Inf(1)
		case sample == nil || !sample.spreading(s.SquaredDistance):
			return relaxation
		}
		relaxation *= 4
	}
}

// A stationary sample has points by time and then by chain.
type stationary [][][]float64

// settleDown samples the stationary law, if the budget allows. Chains start at the solution, and
// the variance that they lack at first fades at twice the mixing rate.
func (s *Site) settleDown(m vi.Method, step, relaxation, seconds float64) stationary {
	budget := float64(s.Steps(m, 1, seconds))
	if budget < 8*10*relaxation {
		return nil
	}
	chains := clamp(budget/(40*relaxation), 8, max(32, min(1024, 20_000/s.dim)))
	burn := int64(4*relaxation) + 1
	last := max(min(int64(budget)/int64(chains), 12*burn), burn+1)
	return s.Record(Chains{Method: m, Step: step, Count: chains, From: s.X}, EvenTimes(burn, last, 32))
}

// spreading reports whether a function of the points is still growing.
func (points stationary) spreading(f func(x []float64) float64) bool {
	half := len(points) / 2
	early, late := points[:half].mean(f), points[half:].mean(f)
	return early != nil && late != nil && late.Value > 1.2*early.Value+late.SE
}

// mean measures a function of the points, taking whole chains as the independent units.
func (points stationary) mean(f func(x []float64) float64) *Measurement {
	means := make([]float64, len(points[0]))
	for _, now := range points {
		for chain, x := range now {
			means[chain] += f(x) / float64(len(points))
		}
	}
	return measured(means)
}

// measured is nil if the mean or its error is not finite.
func measured(values []float64) *Measurement {
	if m := Measure(values); number(m.Value) != nil && number(m.SE) != nil {
		return &m
	}
	return nil
}

// some returns at most count points that are as good as independent.
func (points stationary) some(count int) [][]float64 {
	var chosen [][]float64
	for k := len(points) - 1; k >= 0; k -= 8 {
		chosen = append(chosen, points[k]...)
	}
	return chosen[:min(count, len(chosen))]
}
