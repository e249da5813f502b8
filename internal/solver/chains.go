package solver

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/poise/poise/internal/affine"
	"github.com/poise/poise/internal/measure"
	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/internal/stats"
	"github.com/poise/poise/vi"
)

// The chains are preconditioned, so that one step and one burn-in suit every problem. What bias
// extrapolation leaves goes with step ÷ batch, so longer stages have larger batches, not more steps.
const (
	chainStep               = 0.25
	chainLevels             = 2
	chainBurn, chainAverage = 16, 48
	leastBatch              = 128
	chainOverhead           = chainLevels * float64(chainBurn+chainAverage) / chainAverage
)

// runChains is the paper's estimator: a constant-step chain for each group, averaged, at two steps
// on shared noise, and extrapolated to step zero.
func (s *solver) runChains(t *Track, wanted int64) Sample {
	groups := s.groups()
	w := &walk{solver: s, track: t, lin: s.slopeOf(t), groups: groups}
	if !s.exact() {
		steps := int64(groups * chainAverage * samplesPerStep(s.Method))
		w.batch = int(max((wanted+steps-1)/steps, min(leastBatch, s.affordable(t)/(2*steps))))
	}
	sample := Sample{Values: zeros(groups, s.rows), Points: zeros(groups, s.n), Gaps: zeros(groups, s.rows)}
	for level, weight := range stats.RombergWeights(chainLevels) {
		w.run(chainStep * float64(int(1)<<level))
		for k := range groups {
			floats.AddScaled(sample.Values[k], weight/w.averaged, w.values[k])
			floats.AddScaled(sample.Points[k], weight/w.averaged, w.moves[k])
			floats.AddScaled(sample.Gaps[k], math.Copysign(1/w.averaged, weight), difference(w.values[k], w.lin.Apply(w.moves[k])))
		}
	}
	for _, point := range sample.Points {
		floats.Add(point, t.X)
	}
	if sample.Draws = max(w.draws, 1); !s.replays() {
		sample.Draws = max(w.draws/5, 1) // independent levels have five times the variance
	}
	return sample
}

// A walk gives a method the Newton direction of the sampled operator in place of the operator.
type walk struct {
	*solver
	track         *Track
	lin           *linearization
	groups, batch int

	noise     uint64
	direction vi.Block
	// Once averaging, values and moves sum each chain's outputs and its distance from the site.
	averaging     bool
	values, moves [][]float64
	averaged      float64
	draws         int64
}

func (w *walk) run(step float64) {
	lanes := max(w.groups, vi.LaneMultiple)
	x := vi.NewBlock(w.n, lanes)
	x.Fill(w.track.X)
	w.noise, w.averaged, w.draws, w.direction = 0, 0, 0, vi.NewBlock(w.n, lanes)
	w.values, w.moves = zeros(w.groups, w.rows), zeros(w.groups, w.n)
	memory := newMemory(w.Method, w.n, lanes)
	for i := 0; i < chainBurn+chainAverage && w.meter.Err() == nil; i++ {
		w.averaging = i >= chainBurn
		w.Method.Step(w, x, memory, step)
	}
}

func (w *walk) Sample(at vi.Block) vi.Block {
	if w.noise++; w.averaging {
		w.draws += int64(w.scenarios().Size())
	}
	return w.Resample(at)
}

func (w *walk) scenarios() measure.Scenarios {
	return w.solver.scenarios(simd.Hash(w.stageKey(forStage, w.track), w.noise), w.batch*w.groups, w.groups, w.track.Burn)
}

func (w *walk) Resample(at vi.Block) vi.Block {
	points := zeros(w.groups, w.n)
	for k, point := range points {
		at.Lane(k, point)
	}
	q := measure.Query{Outputs: vi.Operator | vi.Reports, Scenarios: w.scenarios(), Points: points, Widths: w.track.Jumps.widths(0), Apart: true}
	results := w.means(&w.track.Site, q)
	for retreats := 0; retreats < 4 && slices.ContainsFunc(results, func(g measure.Groups) bool { return !simd.Finite(g[0]) }); retreats++ {
		// V may be infinite on the set's edge, where a projected step is apt to land.
		for k := range points {
			if !simd.Finite(results[k][0]) {
				points[k] = midpoint(points[k], w.track.X)
			}
		}
		results = w.means(&w.track.Site, q)
	}
	direct := func(l *linearization, k int) {
		value, move := results[k][0], difference(points[k], w.track.X)
		if w.averaging {
			floats.Add(w.values[k], value)
			floats.Add(w.moves[k], move)
		}
		task := affine.Task{Value: difference(value, l.Apply(move)), Damping: w.ridgeFor(w.track), Centre: points[k], Tolerance: 0.05}
		target, ok := l.Solve(task)
		if !ok {
			target.X = w.track.X
		}
		w.direction.SetLane(k, difference(points[k], target.X))
	}
	w.eachSolve(w.lin, w.groups, direct)
	if w.averaging {
		w.averaged++
	}
	return w.direction
}

func (w *walk) Move(to, from vi.Block, step float64, direction vi.Block) {
	simd.Step(to.Data, from.Data, step, direction.Data)
	w.p.Project(to)
}

// A counter is a walk that only counts its samples.
type counter struct{ samples int }

func (c *counter) Sample(at vi.Block) vi.Block             { c.samples++; return at }
func (c *counter) Resample(at vi.Block) vi.Block           { return at }
func (*counter) Move(_, _ vi.Block, _ float64, _ vi.Block) {}

func samplesPerStep(m vi.Method) int {
	var c counter
	m.Step(&c, vi.NewBlock(1, vi.LaneMultiple), newMemory(m, 1, vi.LaneMultiple), chainStep)
	return max(c.samples, 1)
}

func newMemory(m vi.Method, rows, lanes int) []vi.Block {
	kept, scratch := m.Memory()
	memory := make([]vi.Block, kept+scratch)
	for i := range memory {
		memory[i] = vi.NewBlock(rows, lanes)
	}
	return memory
}

func zeros(count, length int) [][]float64 {
	return slices.Collect(slices.Chunk(make([]float64, count*length), length))
}
