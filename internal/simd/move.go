package simd

import "github.com/poise/poise/vi"

// A Move is all that a step does to some rows of x, in one pass over memory:
//
//	to = from − step·(scale·v), held to bounds
//
// It gives the very bits of Mul, Step, Clamp and Welford in turn. The assembly reads its fields by name.
type Move struct {
	// kernels has one without moments and one with.
	kernels [2]func(*Move)
	// The move covers the entries from first up to end, as so many rows of so many lanes.
	first, end, rows, lanes int
	scale, bounds           []float64

	// The rest is of the run at hand.
	to, from, v []float64
	step        float64
	moments     *Moments
	ordinary    bool
}

// Moments are running ones, as Welford keeps them, that take in both ends of a move.
type Moments struct {
	Mean, Squares        []float64
	FromWeight, ToWeight float64
}

// A Product stands for the rows of v from First on: Array times one number of Scale a lane.
type Product struct {
	First int
	Scale []float64
	Array vi.Block
}

// There is a kernel for each set of these parts, which the generator numbers alike.
const (
	scaled = 1 << iota
	bounded
	recorded
	moveKinds
)

// NewMove prepares to move the rows from first up to end. The bounds are nil, or have the least and
// the greatest value of each of those rows. If scale is not nil, it has a factor for each lane, and
// array then stands for the move's rows of v.
func NewMove(first, end, lanes int, bounds, scale, array []float64) Move {
	mustFit(first < end && lanes%vi.LaneMultiple == 0)
	m, parts := Move{first: first * lanes, end: end * lanes, rows: end - first, lanes: lanes}, 0
	if scale != nil {
		parts, m.scale, m.v = parts|scaled, scale[:lanes], array[:m.end-m.first]
	}
	if bounds != nil {
		parts, m.bounds = parts|bounded, bounds[:2*m.rows]
	}
	if parts == 0 {
		m.rows, m.lanes = 1, m.end-m.first
	}
	if m.kernels = [2]func(*Move){moveKernels[active][parts], moveKernels[active][parts|recorded]}; active == plainGo {
		m.kernels = [2]func(*Move){moveInGo, moveInGo}
	}
	return m
}

// Run takes whole blocks, of which to may be either of the others. The moments may be nil. It
// returns false if a result was not finite before the bounds held it, and may for huge ones.
func (m *Move) Run(to, from, v []float64, step float64, moments *Moments) (ordinary bool) {
	m.to, m.from, m.step, m.moments = to[m.first:m.end], from[m.first:m.end], step, moments
	if m.scale == nil {
		m.v = v[m.first:m.end]
	}
	if moments == nil {
		m.kernels[0](m)
	} else {
		mustFit(min(len(moments.Mean), len(moments.Squares)) >= m.end)
		m.kernels[1](m)
	}
	return m.ordinary
}

func moveInGo(m *Move) {
	to, from, v := m.to, m.from, m.v
	if m.moments != nil {
		Welford(m.moments.Mean[m.first:m.end], m.moments.Squares[m.first:], from, m.moments.FromWeight)
	}
	if m.scale == nil {
		Step(to, from, m.step, v)
	}
	for row := 0; m.scale != nil && row < len(to); row += m.lanes {
		for lane, scale := range m.scale {
			to[row+lane] = from[row+lane] - m.step*float64(scale*v[row+lane])
		}
	}
	m.ordinary = Finite(to)
	for row := range len(m.bounds) / 2 {
		x, low, high := to[row*m.lanes:][:m.lanes], m.bounds[2*row], m.bounds[2*row+1]
		tabulate(x, func(lane int) float64 { return clamp(x[lane], low, high) })
	}
	if m.moments != nil {
		Welford(m.moments.Mean[m.first:m.end], m.moments.Squares[m.first:], to, m.moments.ToWeight)
	}
}
