package chain

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/poise/poise/internal/parallel"
)

// A runner is a block's place in a round.
type runner struct {
	sync.Mutex
	// leg counts the legs behind it.
	leg int
	err error
}

// Advance runs a round, which takes a fraction of a second unless a single step takes longer.
// A round is seen through even if ctx ends, except the first, before which there is nothing to
// lose. After an error the State is of no use.
func (r *Run) Advance(ctx context.Context) error {
	record := &r.Record
	if record.Done > 0 {
		ctx = context.WithoutCancel(ctx)
	}
	end := min(record.Done+r.round, record.Burn+record.Steps)
	runners := make([]runner, len(r.Blocks))
	posts := cutRound(record.Done, end, len(runners), r.config.Threads)
	began := time.Now()
	err := parallel.For(ctx, r.config.Threads, (len(posts)-1)*len(runners), func(worker, turn int) error {
		task := turn % len(runners)
		block := &runners[task]
		block.Lock()
		defer block.Unlock()
		if block.err != nil {
			return nil
		}
		block.err = errPanicked
		block.err = r.advanceBlock(ctx, worker, task, posts[block.leg], posts[block.leg+1])
		block.leg++
		if _, ok := errors.AsType[*Fault](block.err); ok {
			return nil
		}
		return block.err
	})
	if err != nil {
		return err
	}
	r.round = nextRound(end-record.Done, time.Since(began))
	record.Done = end
	for i := range runners {
		if fault, ok := errors.AsType[*Fault](runners[i].err); ok {
			record.Fault = earlier(record.Fault, fault)
		}
	}
	return nil
}

// errPanicked keeps a worker that waits for a block from repeating a leg that never returned.
var errPanicked = errors.New("a leg panicked")

// cutRound lists the steps at which a round's legs begin, and its end. Blocks change workers between
// legs, which shrink, so that all workers finish together even on cores of unequal speed.
func cutRound(done, end int64, blocks, threads int) []int64 {
	// A worker's last turn should be this small a part of its round, if it repays the change of block.
	const parts, fewestSteps = 64, 128
	posts := []int64{done}
	if threads > 1 && blocks > threads {
		shortest := max((end-done)/parts*int64(blocks/threads), fewestSteps)
		for left := (end - done) / 2; left >= shortest; left /= 2 {
			posts = append(posts, end-left)
		}
	}
	return append(posts, end)
}

// nextRound sizes a round from the last one. Slow steps get a longer round, since a walk that turns
// to another block loses its cache, and the evaluation that it made for the reports.
func nextRound(steps int64, took time.Duration) int64 {
	const (
		usual, longest = 50 * time.Millisecond, 400 * time.Millisecond
		enoughSteps    = 32
		fastestGrowth  = 512
	)
	rate := float64(steps) / max(took.Seconds(), 1e-9)
	next := max(rate*usual.Seconds(), min(rate*longest.Seconds(), enoughSteps), 1)
	return int64(min(next, fastestGrowth*float64(steps)))
}
