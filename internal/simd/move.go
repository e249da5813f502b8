package simd

import "github.com/poise/poise/vi"

// A Move is all that a step does to some rows of x, in one pass over memory:
//
//	to = from − step·(Scale·v), held to Bounds
//
// On whole vectors of lanes it gives the very bits of Mul, Step, Clamp and Welford in turn.
type Move struct {
	First, Rows, Lanes int
	// Scale, if not nil, has a factor for each lane. V then stands for the move's rows of v.
	Scale, V []float64
	// Bounds, if not nil, has the least and the greatest value of each of the move's rows.
	Bounds []float64
}

// Moments are running ones, as Welford keeps them, that take in both ends of a move.
type Moments struct {
	Mean, Squares        []float64
	FromWeight, ToWeight float64
}

// moveKernels has the kernel for each set of these parts.
const (
	scaled = 1 << iota
	bounded
	recorded
)

var moveKernels = [...]func(to, from, v, scale, bounds, mean, squares *float64, rows, lanes int, step, fromWeight, toWeight float64) bool{
	move0Kernel, move1Kernel, move2Kernel, move3Kernel, move4Kernel, move5Kernel, move6Kernel, move7Kernel,
}

// Run takes the data of whole blocks, of which to may be either of the others. The moments may be
// nil. It returns false if a result was not finite before the bounds held it, and may for huge ones.
func (m *Move) Run(to, from, v []float64, step float64, moments *Moments) (ordinary bool) {
	rows, lanes := m.Rows, m.Lanes
	first, end := m.First*lanes, (m.First+rows)*lanes
	to, from, v = to[first:end], from[first:end], v[first:end]
	if m.Scale != nil {
		v = m.V[:len(to)]
	}
	if !vectorizes(vi.Block{Lanes: lanes, Data: to}) {
		return m.runInGo(to, from, v, step, moments)
	}
	var (
		parts                        int
		scale, bounds, mean, squares *float64
		fromWeight, toWeight         float64
	)
	if m.Scale != nil {
		parts, scale = parts|scaled, &m.Scale[:lanes][0]
	}
	if m.Bounds != nil {
		parts, bounds = parts|bounded, &m.Bounds[:2*rows][0]
	}
	if parts == 0 {
		rows, lanes = 1, len(to)
	}
	if moments != nil {
		parts, mean, squares = parts|recorded, &moments.Mean[first:end][0], &moments.Squares[first:end][0]
		fromWeight, toWeight = moments.FromWeight, moments.ToWeight
	}
	return moveKernels[parts](&to[0], &from[0], &v[0], scale, bounds, mean, squares, rows, lanes, step, fromWeight, toWeight)
}

func (m *Move) runInGo(to, from, v []float64, step float64, moments *Moments) (finite bool) {
	first := m.First * m.Lanes
	if moments != nil {
		Welford(moments.Mean[first:][:len(to)], moments.Squares[first:], from, moments.FromWeight)
	}
	if m.Scale == nil {
		Step(to, from, step, v)
	}
	for row := 0; m.Scale != nil && row < len(to); row += m.Lanes {
		for lane, scale := range m.Scale[:m.Lanes] {
			to[row+lane] = from[row+lane] - step*float64(scale*v[row+lane])
		}
	}
	finite = Finite(to)
	for row := 0; m.Bounds != nil && row < m.Rows; row++ {
		x, low, high := to[row*m.Lanes:][:m.Lanes], m.Bounds[2*row], m.Bounds[2*row+1]
		tabulate(x, func(lane int) float64 { return clamp(x[lane], low, high) })
	}
	if moments != nil {
		Welford(moments.Mean[first:][:len(to)], moments.Squares[first:], to, moments.ToWeight)
	}
	return finite
}
