package chain

import (
	"context"
	"errors"
	"math"

	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/vi"
)

// A Run records chains, in rounds. Between rounds all chains are at the same step, so that the
// State can be stored, or summarized, at short notice.
type Run struct {
	State
	config Config
	habits habits
	shown  []int
	// Each level is cut into blocks of lanes chains. A block of a level is a task.
	lanes, blocks int
	// resumable is set if streams can be stored. Each worker then has a walk; if not, each task has.
	resumable bool
	walks     walks
	// round is the number of steps in the next round.
	round int64
}

// Shown lists the rows of x, with the reports below it, that are not hidden.
func (c *Config) Shown() []int {
	var shown []int
	row := 0
	for _, v := range c.Problem.Variables {
		for range v.Len() {
			if v.Role != vi.Hidden {
				shown = append(shown, row)
			}
			row++
		}
	}
	for rows := c.Problem.Rows(c.outputs()); row < rows; row++ {
		shown = append(shown, row)
	}
	return shown
}

// StateBytes estimates the size of the State of so many chains.
func (c *Config) StateBytes(plan Plan, chains int) float64 {
	const streamWords = 12
	lanes := c.blockLanes(chains, plan.Levels)
	words := float64(c.carriedRows() + 2*c.Problem.Rows(c.outputs()) + streamWords)
	return plan.Bytes(chains) + 8*words*float64(plan.Levels)*float64(divideUp(chains, lanes)*lanes)
}

// Bytes estimates the memory that a Run of so many chains takes.
func (c *Config) Bytes(plan Plan, chains int) float64 {
	// A walk holds V, its batch's mean and its origin, and its sampler a few temporaries for each row.
	const copies = 7
	_, scratch := c.Method.Memory()
	lanes := c.blockLanes(chains, plan.Levels)
	workers := min(c.Threads, divideUp(chains, lanes)*plan.Levels)
	return c.StateBytes(plan, chains) + 8*float64(workers*lanes)*float64(c.Problem.Rows(c.outputs()))*float64(copies+scratch)
}

// NewRun prepares count chains, from number first on. The caller must Close the run.
func NewRun(c Config, plan Plan, first, count int) (*Run, error) {
	h, err := rehearse(c.Method, c.Problem.Dim())
	if err != nil {
		return nil, err
	}
	r := &Run{config: c, habits: h, shown: c.Shown(), round: 1}
	r.lanes = c.blockLanes(count, plan.Levels)
	r.blocks = divideUp(count, r.lanes)
	w, err := r.newWalk()
	if err != nil {
		return nil, err
	}
	r.walks = make(walks, r.blocks*plan.Levels)
	r.walks[0], r.resumable = w, w.resumer != nil
	if r.habits.resamples && (!Replays(c.Problem) || c.Batch > 1 && !r.resumable) {
		return nil, errors.Join(ErrNoReplay, r.walks.close())
	}
	r.Record = newRecord(plan, first, count)
	r.Blocks, r.Streams = make([]Block, len(r.walks)), make([][]uint64, plan.Levels*count)
	return r, nil
}

// Resumable reports whether the State holds all that the run depends on.
func (r *Run) Resumable() bool { return r.resumable }

// CallsPerStep counts the draws that one step of one chain evaluates.
func (r *Run) CallsPerStep() int64 { return int64(r.habits.calls) * int64(max(r.config.Batch, 1)) }

// Close releases the samplers and the blocks, and leaves in the Record every step taken.
func (r *Run) Close() error {
	if !r.Record.Finished() && r.Record.Averaged() > 0 {
		for task := range r.Blocks {
			r.recorder(task, r.Record.Done).flush()
		}
	}
	r.Blocks = nil
	return r.walks.close()
}

// advanceBlock takes one block of one level from step done to step end.
func (r *Run) advanceBlock(ctx context.Context, worker, task int, done, end int64) error {
	w, err := r.walkFor(worker, task)
	if err != nil {
		return err
	}
	w.stop = ctx.Err
	level, lanes := r.task(task)
	chains := span{r.Record.First + lanes.first, lanes.count}
	var streams [][]uint64
	if r.resumable {
		streams = r.Streams[level*r.Record.Count+lanes.first:][:lanes.count]
	}
	if done == 0 {
		r.Blocks[task] = newBlock(r.config.carriedRows(), w.out.Rows(), r.lanes)
		w.begin(chains, r.Blocks[task].Carried)
		w.store(streams)
	} else if carried := r.Blocks[task].Carried; w.t != done || !sameBlock(w.x, carried) {
		w.take(chains, carried)
		w.err = w.restore(streams)
	}
	return record(w, r.recorder(task, done), streams, done, end)
}

// task returns a task's level, and its chains' place in the record.
func (r *Run) task(task int) (level int, lanes span) {
	first := task % r.blocks * r.lanes
	return task / r.blocks, span{first, min(r.lanes, r.Record.Count-first)}
}

// recorder takes up a task after so many steps.
func (r *Run) recorder(task int, done int64) *recorder {
	rec := &recorder{Record: &r.Record, Block: r.Blocks[task], shown: r.shown, room: r.Record.batches()}
	rec.pair = simd.Moments{Mean: rec.Mean.Data, Squares: rec.Squares.Data}
	rec.level, rec.lanes = r.task(task)
	rec.enter(rec.place(max(done-rec.Burn, 1)))
	return rec
}

func (r *Run) walkFor(worker, task int) (w *walk, err error) {
	owner := task
	if r.resumable {
		owner = worker
	}
	if r.walks[owner] == nil {
		r.walks[owner], err = r.newWalk()
	}
	return r.walks[owner], err
}

func (r *Run) newWalk() (*walk, error) {
	w, err := newWalk(&r.config, r.habits, r.lanes)
	if err == nil {
		w.strict, w.gauge = true, newGauge(r.config.Problem.Start, r.lanes)
	}
	return w, err
}

// record is the hot loop. It leaves the streams as they are after step end.
func record(w *walk, rec *recorder, streams [][]uint64, done, end int64) error {
	w.hurry(streams)
	multiple, burn := math.Ldexp(1, rec.level), rec.Burn
	mark := 1
	for rec.markStep(mark) <= done {
		mark++
	}
	markStep := rec.markStep(mark)
	for t := done + 1; t <= end; t++ {
		if w.advance(t, multiple); w.err == errDoubt {
			w.retrace(streams, done, burn, multiple)
		}
		if t == end && w.err == nil {
			w.store(streams)
		}
		if t > burn {
			w.report()
			rec.add(t-burn, w, t < end)
		}
		if w.err != nil {
			if fault, ok := w.err.(*Fault); ok {
				fault.Step, fault.Level = t, rec.level
			}
			return w.err
		}
		if t == markStep {
			w.gauge.measure(rec.lanes.of(rec.Sums[rec.level].Sizes.Row((mark-1)/marksPerWindow)), w.x)
			mark++
			markStep = rec.markStep(mark)
		}
	}
	if end == burn+rec.Steps {
		rec.flush()
	}
	return nil
}
