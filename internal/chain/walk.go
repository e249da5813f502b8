package chain

import (
	"errors"
	"math"

	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/vi"
)

// A walk steps one block of chains. It is the vi.Walk that their method sees.
type walk struct {
	*Config
	habits
	noise
	mover
	// x and the kept part of memory belong to the chains, and the scratch to the walk.
	x      vi.Block
	memory []vi.Block
	// out is v above reports.
	out, v, reports vi.Block
	// mean is the average of v over a batch, and batchStart the streams before its first draw.
	mean       vi.Block
	batchStart [][]uint64
	gauge      gauge

	chains span
	// t is the latest step taken.
	t int64
	// ahead is set once the next draw has been made, and evaluated at x, for the reports' sake.
	ahead bool
	// call counts the evaluations of the current step.
	call int
	// stop, if not nil, is asked between the draws of a batch for a reason to give up.
	stop func() error
	// strict makes a value that is not finite end the walk, with a *Fault as its error.
	strict bool
	// plain is as isPlain has it.
	plain bool
	// hasty is described in haste.go. Then origin is x as the leg began.
	hasty  bool
	origin []float64
	// brisk is set if a sample is a draw and an evaluation, and no more.
	brisk bool
	// err ends the walk: the oracle is not called again.
	err error
}

func newWalk(c *Config, h habits, lanes int) (*walk, error) {
	p := c.Problem
	plain := isPlain(c.Method)
	n, err := openNoise(p, vi.Request{Lanes: lanes, Outputs: c.outputs()}, plain && c.Batch <= 1)
	if err != nil {
		return nil, err
	}
	dim := p.Dim()
	kept, scratch := c.Method.Memory()
	w := &walk{Config: c, habits: h, noise: n, plain: plain, memory: make([]vi.Block, kept+scratch)}
	for i := range scratch {
		w.memory[kept+i] = simd.NewBlock(dim, lanes)
	}
	w.out = simd.NewBlock(p.Rows(c.outputs()), lanes)
	w.v, w.reports = w.out.Slice(0, dim), w.out.Slice(dim, w.out.Rows())
	if c.Batch > 1 {
		w.mean = simd.NewBlock(dim, lanes)
		if h.resamples && w.resumer != nil {
			w.batchStart = make([][]uint64, lanes)
		}
	}
	return w, nil
}

// take turns the walk to some chains. The block has their x above the method's kept memory.
func (w *walk) take(chains span, carried vi.Block) {
	dim := w.v.Rows()
	w.chains, w.x, w.ahead, w.owed, w.err = chains, carried.Slice(0, dim), false, nil, nil
	for i := 1; i < carried.Rows()/dim; i++ {
		w.memory[i-1] = carried.Slice(i*dim, (i+1)*dim)
	}
}

// begin puts the walk at step 0 of some chains, in a block of zeros.
func (w *walk) begin(chains span, carried vi.Block) {
	w.take(chains, carried)
	w.start(w.x, chains)
	w.seed(w.Seed, chains)
}

// advance takes step t, at a multiple of the configured size.
func (w *walk) advance(t int64, multiple float64) {
	step := w.Step
	if w.Schedule != nil {
		var err error
		if step, err = w.scheduled(t); err != nil {
			w.err = err
			return
		}
	}
	w.t, w.call = t, 0
	w.Method.Step(w, w.x, w.memory, multiple*step)
}

// report evaluates the reports at x, on the draw that the next step will begin with. That draw is
// independent of x or, under Markov noise, has the right joint law with it. The chain's own noise
// stays as it is, and most methods get their first call for free.
func (w *walk) report() {
	if w.err == nil && len(w.reports.Data) > 0 {
		w.lookAhead()
	}
}

func (w *walk) lookAhead() {
	w.beginBatch()
	w.ahead = true
	if w.err = w.sampler.Eval(w.x, w.out); w.err == nil && w.strict && !simd.Finite(w.reports.Data) {
		w.blame(w.x, w.reports, w.v.Rows())
	}
}

func (w *walk) beginBatch() {
	if w.batchStart != nil {
		w.store(w.batchStart)
	}
	w.sampler.Draw()
}

// Sample implements vi.Walk.
func (w *walk) Sample(at vi.Block) vi.Block {
	if w.err != nil {
		return w.v
	}
	if w.brisk {
		w.sampler.Draw()
		w.err = w.sampler.Eval(at, w.out)
		return w.v
	}
	evaluated := w.ahead && w.beginsAtIterate && sameBlock(at, w.x)
	if !evaluated && !(w.ahead && Replays(w.Problem)) {
		w.beginBatch()
	}
	w.ahead = false
	if !evaluated {
		w.err = w.sampler.Eval(at, w.out)
	}
	return w.finishBatch(at)
}

// Resample implements vi.Walk.
func (w *walk) Resample(at vi.Block) vi.Block {
	switch {
	case w.err != nil:
	case !Replays(w.Problem), w.Batch > 1 && w.batchStart == nil:
		w.err = ErrNoReplay
	case w.Batch > 1:
		w.err = w.restore(w.batchStart)
		w.sampler.Draw()
	}
	if w.err == nil {
		w.err = w.sampler.Eval(at, w.out)
	}
	return w.finishBatch(at)
}

// finishBatch checks the evaluation just made, and averages it with the rest of its batch.
func (w *walk) finishBatch(at vi.Block) vi.Block {
	w.check(at)
	if w.Batch <= 1 {
		return w.v
	}
	weight := 1 / float64(w.Batch)
	clear(w.mean.Data)
	for draws := 1; w.err == nil; draws++ {
		simd.Step(w.mean.Data, w.mean.Data, -weight, w.v.Data)
		if draws == w.Batch {
			break
		}
		if w.stop != nil {
			if w.err = w.stop(); w.err != nil {
				break
			}
		}
		w.sampler.Draw()
		w.err = w.sampler.Eval(at, w.out)
		w.check(at)
	}
	return w.mean
}

// check looks at V rather than at x, where a projection could hide an infinity.
func (w *walk) check(at vi.Block) {
	if w.strict && !w.hasty && w.err == nil {
		if w.multiplyOut(); !simd.Finite(w.v.Data) {
			w.blame(at, w.v, 0)
		}
	}
	w.call++
}

// blame ends the walk at the first chain with a value that is not finite.
func (w *walk) blame(at, values vi.Block, firstRow int) {
	for lane := range w.chains.count {
		for row := range values.Rows() {
			value := values.Row(row)[lane]
			if math.Abs(value) <= math.MaxFloat64 {
				continue
			}
			fault := &Fault{Call: w.call, Chain: w.chains.first + lane, Row: firstRow + row, Value: value}
			for i := range at.Rows() {
				fault.Size = max(fault.Size, math.Abs(at.Row(i)[lane]))
			}
			if explainer, ok := w.sampler.(vi.Explainer); ok {
				fault.Origin = explainer.Explain(at, lane)
			}
			w.err = fault
			return
		}
	}
}

// walks are those that a run has opened, with nil for the rest.
type walks []*walk

func (ws walks) close() error {
	var errs []error
	for i, w := range ws {
		if w != nil {
			errs = append(errs, w.sampler.Close())
			ws[i] = nil
		}
	}
	return errors.Join(errs...)
}
