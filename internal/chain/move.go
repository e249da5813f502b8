package chain

import (
	"errors"
	"math"
	"slices"

	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/method"
	"github.com/poise/poise/set"
	"github.com/poise/poise/vi"
)

// A cheap step is bound by its passes over memory, so one pass does all that it can: V's last
// product, the move, the bounds and, at every other step, the moments of the old x and the new.
// No bit changes for it.
type mover struct {
	// moves cover the rows of x. They are planned at the first move, when V's products are known.
	moves []simd.Move
	// sets are those that are no box.
	sets []constrained
	// owed, if not nil, are moments that the next move to x must see to.
	owed *simd.Moments
}

// constrained is the rows of a variable that has a set.
type constrained struct {
	set        vi.Set
	first, end int
}

// isPlain reports whether each evaluation goes straight into one move, and the last of those, from
// x to x, is all that changes x. That is known only of our own methods.
func isPlain(m vi.Method) bool {
	switch m.(type) {
	case method.SGDA, method.SEG:
		return true
	}
	return false
}

// plan cuts the rows where a product begins or ends.
func (m *mover) plan(p *vi.Problem, lanes int, products []simd.Product) {
	bounds := m.sortSets(p)
	row := 0
	upTo := func(end int, scale, v []float64) {
		if end == row {
			return
		}
		var own []float64
		if bounds != nil {
			own = bounds[2*row:]
		}
		m.moves, row = append(m.moves, simd.NewMove(row, end, lanes, own, scale, v)), end
	}
	for _, product := range products {
		upTo(product.First, nil, nil)
		upTo(product.First+product.Array.Rows(), product.Scale, product.Array.Data)
	}
	upTo(p.Dim(), nil, nil)
}

// sortSets returns the bounds of all rows, or nil if there is no box, and keeps the other sets.
func (m *mover) sortSets(p *vi.Problem) (bounds []float64) {
	first := 0
	for _, v := range p.Variables {
		if box, ok := v.Set.(set.Box); ok {
			if bounds == nil {
				bounds = slices.Repeat([]float64{math.Inf(-1), math.Inf(1)}, p.Dim())
			}
			for i := range v.Len() {
				bounds[2*(first+i)], bounds[2*(first+i)+1] = box.Low[min(i, len(box.Low)-1)], box.High[min(i, len(box.High)-1)]
			}
		} else if v.Set != nil {
			m.sets = append(m.sets, constrained{v.Set, first, first + v.Len()})
		}
		first += v.Len()
	}
	return bounds
}

var errPartialMove = errors.New("the method gave Move a block that is not shaped like x; to move only some rows, give it a direction that is zero in the rest")

// Move implements vi.Walk.
func (w *walk) Move(to, from vi.Block, step float64, direction vi.Block) {
	if n := len(w.x.Data); len(to.Data) != n || len(from.Data) != n || len(direction.Data) != n {
		w.err = errPartialMove
	}
	if w.err != nil {
		return
	}
	if w.moves == nil {
		w.plan(w.Problem, w.lanes, w.products())
	}
	var moments *simd.Moments
	if sameBlock(to, w.x) {
		moments, w.owed = w.owed, nil
	}
	for i := range w.moves {
		if !w.moves[i].Run(to.Data, from.Data, direction.Data, step, moments) && w.hasty {
			w.err = errDoubt
		}
	}
	for _, c := range w.sets {
		c.set.Project(to.Slice(c.first, c.end))
	}
}

// recordsMoves reports whether the next step could see to moments.
func (w *walk) recordsMoves() bool { return w.plain && w.sets == nil }

// multiplyOut completes V.
func (w *walk) multiplyOut() {
	for _, p := range w.products() {
		simd.Apply(simd.Mul, w.v.Slice(p.First, p.First+p.Array.Rows()), simd.Row(p.Scale), simd.Full(p.Array))
	}
}
