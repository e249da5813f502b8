package theory

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/poise/poise/internal/measure"
	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/vi"
)

// lanes is how many independent streams of noise a point is read on. Every standard error here is
// the scatter between them, which holds for Markov noise and for shared draws alike.
const lanes = 32

// A plan names some draws. Points that are read by one plan share them, if the oracle replays.
type plan struct {
	problem *vi.Problem
	seed    uint64
	// Each lane makes burn draws for nothing, and then rounds that count.
	burn, rounds int
	// direction, if not nil, asks for the derivative along it.
	direction []float64
}

// draw shows each round of a plan's values at a point.
func (l *Lab) draw(p plan, point []float64, see func(round int, v vi.Block)) {
	if l.Err() != nil {
		return
	}
	q := measure.Query{Outputs: vi.Operator, Scenarios: measure.Scenarios{Burn: p.burn, Draws: p.rounds}, Points: [][]float64{point}}
	if p.direction != nil {
		q.Directions = [][]float64{p.direction}
	}
	seeds := make([]uint64, lanes)
	for lane := range seeds {
		seeds[lane] = simd.Hash(p.seed, uint64(lane))
	}
	meter, round := l.meter(p.problem), 0
	meter.Follow(q, seeds, func(v vi.Block) {
		see(round, v)
		round++
	})
	l.Fail(meter.Err())
}

// A reading is what a plan's draws say about the oracle at a point.
type reading struct {
	// means has each lane's mean of each coordinate.
	means vi.Block
	// variances has each coordinate's variance, and spreads each lane's estimate of their sum.
	variances, spreads []float64
}

func (l *Lab) read(p plan, point []float64) reading {
	moments, shift := vi.NewBlock(2*l.dim, lanes), vi.NewBlock(l.dim, lanes)
	sums, squares := moments.Slice(0, l.dim), moments.Slice(l.dim, 2*l.dim)
	l.draw(p, point, func(round int, v vi.Block) {
		if round == 0 {
			copy(shift.Data, v.Data)
			return
		}
		simd.AccumulateMoments(sums.Data, squares.Data, v.Data, shift.Data)
	})
	r := reading{means: shift, variances: make([]float64, l.dim), spreads: make([]float64, lanes)}
	rounds := float64(p.rounds)
	floats.AddScaled(r.means.Data, 1/rounds, sums.Data)
	unbias := 1 / (1 - 1/(rounds*lanes))
	for i := range l.dim {
		means, sum, square := r.means.Row(i), sums.Row(i), squares.Row(i)
		grand := centre(means)
		for lane, mean := range means {
			within := max(square[lane]-sum[lane]*sum[lane]/rounds, 0) / rounds
			variance := unbias * (within + (mean-grand)*(mean-grand))
			r.spreads[lane] += variance
			r.variances[i] += variance / lanes
		}
	}
	return r
}

// centre is a mean that is exact for equal values, so that no noise is seen where there is none.
func centre(values []float64) float64 {
	sum := 0.0
	for _, value := range values {
		sum += value - values[0]
	}
	return values[0] + sum/float64(len(values))
}

// Measure is the mean of independent values, with its standard error.
func Measure(values []float64) Measurement {
	mean := centre(values)
	squares, n := 0.0, float64(len(values))
	for _, value := range values {
		squares += (value - mean) * (value - mean) // stat.MomentAbout calls Pow, which a survey would feel
	}
	return Measurement{Value: mean, SE: math.Sqrt(squares / n / (n - 1))}
}

// above reports whether the true value surely exceeds a threshold.
func (m Measurement) above(threshold float64) bool { return m.Value-sure*m.SE > threshold }

func (m Measurement) times(factor float64) Measurement {
	return Measurement{Value: m.Value * factor, SE: m.SE * math.Abs(factor)}
}

// sure is the number of standard errors past which chance is no explanation.
const sure = 4.5

// A vector is measured entry by entry.
type vector struct{ value, se []float64 }

// measureRows takes a block's lanes for independent measurements.
func measureRows(b vi.Block) vector {
	v := vector{make([]float64, b.Rows()), make([]float64, b.Rows())}
	for i := range v.value {
		m := Measure(b.Row(i))
		v.value[i], v.se[i] = m.Value, m.SE
	}
	return v
}

// norm measures the length of the true vector, which noise would otherwise inflate.
func (v vector) norm() Measurement {
	length, noise := floats.Norm(v.value, 2), floats.Norm(v.se, 2)
	return Measurement{Value: math.Sqrt(max(length-noise, 0)) * math.Sqrt(length+noise), SE: noise}
}

// significant returns the values, with zero for those that chance could explain.
func (v vector) significant() []float64 {
	values := slices.Clone(v.value)
	for i, value := range values {
		if math.Abs(value) <= sure*v.se[i] {
			values[i] = 0
		}
	}
	return values
}

// along measures the inner product of a block's mean with a direction.
func along(b vi.Block, direction []float64) Measurement {
	products := make([]float64, b.Lanes)
	for i, weight := range direction {
		floats.AddScaled(products, weight, b.Row(i))
	}
	return Measure(products)
}

// mix returns s·a + t·b.
func mix(s float64, a vi.Block, t float64, b vi.Block) vi.Block {
	c := vi.NewBlock(a.Rows(), a.Lanes)
	floats.AddScaled(floats.ScaleTo(c.Data, s, a.Data), t, b.Data)
	return c
}

func minus(a, b []float64) []float64 { return floats.SubTo(make([]float64, len(a)), a, b) }

// moved returns x + t·direction.
func moved(x []float64, t float64, direction []float64) []float64 {
	return floats.AddScaledTo(make([]float64, len(x)), x, t, direction)
}

// clamp rounds a budget to a count between two limits.
func clamp(budget float64, low, high int) int {
	return int(max(min(budget, float64(high)), float64(low)))
}
