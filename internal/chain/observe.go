package chain

import (
	"context"
	"errors"

	"github.com/poise/poise/internal/parallel"
	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/vi"
)

// An Observer sees a block of chains at step 0 and after each step, until it returns false. The
// blocks are valid only during the call, and reports has no rows unless Config.Reports is set.
type Observer func(t int64, x, reports vi.Block) (more bool)

// Observe runs the chains for so many steps, and keeps nothing. For each block it calls watch,
// from any thread: the block's leading count lanes are the chains from first on. A chain that
// diverges is no error, and does not disturb the others.
func Observe(ctx context.Context, c Config, steps int64, watch func(first, count int) Observer) error {
	h, err := rehearse(c.Method, c.Problem.Dim())
	if err != nil {
		return err
	}
	lanes := c.blockLanes(c.Chains, 1)
	blocks := divideUp(c.Chains, lanes)
	open := make(walks, min(max(c.Threads, 1), blocks))
	err = parallel.For(ctx, c.Threads, blocks, func(worker, block int) (err error) {
		if open[worker] == nil {
			if open[worker], err = newWalk(&c, h, lanes); err != nil {
				return err
			}
		}
		w := open[worker]
		w.stop = ctx.Err
		w.begin(span{block * lanes, min(lanes, c.Chains-block*lanes)}, simd.NewBlock(c.carriedRows(), lanes))
		see := watch(w.chains.first, w.chains.count)
		for t := int64(0); ; t++ {
			if w.report(); w.err != nil || !see(t, w.x, w.reports) || t == steps {
				return w.err
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			w.advance(t+1, 1)
		}
	})
	return errors.Join(err, open.close())
}
