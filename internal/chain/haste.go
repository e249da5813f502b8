package chain

import "errors"

// A hasty walk does not look at V. The move, which is in place, notices that something is not
// finite, but by then the point that would explain it is gone. So the walk goes back to where its
// leg began, and takes the same steps again with care.

// errDoubt stops a hasty walk.
var errDoubt = errors.New("a move was not finite")

// hurry makes the walk hasty for a leg, if it will be able to go back.
func (w *walk) hurry(streams [][]uint64) {
	oracle, ok := w.Problem.Oracle.(compiled)
	if w.hasty = ok && oracle.Pure() && w.plain && streams != nil; w.hasty {
		w.origin = append(w.origin[:0], w.x.Data...)
	}
	w.brisk = w.hasty && w.Batch <= 1 && len(w.reports.Data) == 0
}

// retrace repeats the steps after done, up to the one that raised a doubt. If nothing is at fault
// after all, that step is then complete.
func (w *walk) retrace(streams [][]uint64, done, burn int64, multiple float64) {
	last, owed := w.t, w.owed
	copy(w.x.Data, w.origin)
	w.hasty, w.brisk, w.ahead, w.owed, w.err = false, false, false, nil, w.restore(streams)
	for t := done + 1; t < last; t++ {
		if w.advance(t, multiple); t > burn {
			w.report()
		}
	}
	w.owed = owed
	w.advance(last, multiple)
}
