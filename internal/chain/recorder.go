package chain

import (
	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/vi"
)

// A recorder adds the steps of one block to a record. The block holds the sums that change at every
// step, and the record gets them at the end of a batch or of the run.
type recorder struct {
	*Record
	Block
	// shown has each quantity's row in x, with the reports below it.
	shown []int
	level int
	lanes span
	// room is the number of batches that the record holds.
	room int
	// The current batch has the averaged steps after begins, up to ends.
	cut          cut
	batch        int
	begins, ends int64
	// pair takes in an iterate that is waiting, along with the next.
	pair    simd.Moments
	waiting bool
}

// flush brings the record up to date.
func (r *recorder) flush() {
	r.store(r.Sums[r.level].Means, r.batch, r.Mean)
	r.store(r.Sums[r.level].Squares, 0, r.Squares)
}

// store copies the shown rows of own to one of each quantity's rows in the record.
func (r *recorder) store(all vi.Block, slot int, own vi.Block) {
	slots := all.Rows() / r.Quantities
	for q, rows := 0, 0; q < len(r.shown); q += rows {
		for rows = 1; q+rows < len(r.shown) && r.shown[q+rows] == r.shown[q]+rows; {
			rows++
		}
		copyView(viewOf(all, q*slots+slot, slots, r.lanes.first), viewOf(own, r.shown[q], 1, 0), rows, r.lanes.count)
	}
}

func (r *recorder) enter(c cut, batch int) {
	r.cut, r.batch, r.begins, r.ends = c, batch, c.end(batch), c.end(batch+1)
}

// add records an averaged step, counted from 1. If more follow, it may leave x to the next move.
func (r *recorder) add(step int64, w *walk, more bool) {
	if step > r.ends {
		r.nextBatch()
	}
	n := len(w.x.Data)
	switch {
	case r.waiting:
		r.waiting = false
	case more && step < r.ends && w.recordsMoves():
		r.pair.FromWeight, r.pair.ToWeight = r.weight(step), r.weight(step+1)
		r.waiting, w.owed = true, &r.pair
	default:
		simd.Welford(r.Mean.Data[:n], r.Squares.Data[:n], w.x.Data, r.weight(step))
	}
	if len(w.reports.Data) > 0 {
		simd.Welford(r.Mean.Data[n:], r.Squares.Data[n:], w.reports.Data, r.weight(step))
	}
	if r.Thin != 0 && step%r.Thin == 0 {
		r.keepDraw(int(step/r.Thin)-1, w.x, w.reports)
	}
}

// weight is that of a step in the mean of its batch so far.
func (r *recorder) weight(step int64) float64 { return 1 / float64(step-r.begins) }

func (r *recorder) nextBatch() {
	r.store(r.Sums[r.level].Means, r.batch, r.Mean)
	clear(r.Mean.Data)
	if r.batch+1 == r.room {
		r.mergePairs()
		r.enter(cut{r.Steps, r.cut.depth - 1}, r.room/2)
	} else {
		r.enter(r.cut, r.batch+1)
	}
}

// mergePairs frees half of the batches. The gap between a pair's means moves into the squares.
func (r *recorder) mergePairs() {
	all, room := r.Sums[r.level].Means, r.room
	for b := 0; b < room; b += 2 {
		early, late := float64(r.cut.end(b+1)-r.cut.end(b)), float64(r.cut.end(b+2)-r.cut.end(b+1))
		share := late / (early + late)
		for q, row := range r.shown {
			first, second := r.lanes.of(all.Row(q*room+b)), r.lanes.of(all.Row(q*room+b+1))
			merged, squares := r.lanes.of(all.Row(q*room+b/2)), r.Squares.Row(row)
			for lane := range merged {
				gap := second[lane] - first[lane]
				merged[lane] = first[lane] + share*gap
				squares[lane] += early * share * gap * gap
			}
		}
	}
}

func (r *recorder) keepDraw(draw int, x, reports vi.Block) {
	perChain, dim := r.DrawsKept()*r.Quantities, x.Rows()
	for lane := range r.lanes.count {
		to := r.Draws[(r.level*r.Count+r.lanes.first+lane)*perChain+draw*r.Quantities:]
		for q, row := range r.shown {
			if row < dim {
				to[q] = x.Data[row*x.Lanes+lane]
			} else {
				to[q] = reports.Data[(row-dim)*x.Lanes+lane]
			}
		}
	}
}
