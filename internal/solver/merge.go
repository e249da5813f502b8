package solver

import (
	"context"
	"errors"
	"math"

	"github.com/poise/poise/vi"
)

// Merge pools the last stages of the shards of one run, group by group, and finishes them as one.
// Each shard has corrected its own linearization, so no bias builds up however many there are.
// The shards are read one at a time.
func Merge(ctx context.Context, p *vi.Problem, o Options, count int, read func(shard int) (State, error)) (merged State, err error) {
	var samples []Sample
	for k := range count {
		state, err := read(k)
		if err != nil {
			return merged, err
		}
		if k == 0 {
			merged, samples = state, make([]Sample, len(state.Tracks))
		} else {
			merged.Calls += state.Calls
		}
		if len(state.Tracks) != len(samples) {
			return merged, errors.New("the shards' pilots found different solutions; run them all on one kind of CPU")
		}
		for i, t := range state.Tracks {
			switch {
			case t.Failure != "":
				merged.Tracks[i].fail(t.Failure)
			case t.Fit != nil && t.Fit.Corrected.Draws > 0:
				samples[i] = pool(samples[i], t.Fit.Corrected)
			}
		}
	}
	o.MaxCalls, o.Shard = math.MaxInt64, 0
	s := newSolver(ctx, p, o)
	defer func() { err = errors.Join(err, s.meter.Close()) }()
	for i, sample := range samples {
		// Without a sample of its own, every shard has the same result.
		if t := &merged.Tracks[i]; sample.Draws > 0 && t.Failure == "" {
			t.Sample, t.Anchor, t.Pinned = sample, nil, true
			s.concludeMerged(t, merged.Calls)
		}
	}
	return merged, s.meter.Err()
}

func (s *solver) concludeMerged(t *Track, calls int64) {
	t.X = s.region.Project(t.Sample.Points[0])
	a := s.assess(t)
	if a == nil {
		t.fail("the pooled shards have no solution near their own; run them again with a smaller tolerance")
		return
	}
	if i := a.infeasible(); i >= 0 {
		t.fail(s.cannotBeMet(i))
		return
	}
	t.Fit, _ = a.fit()
	t.History = append(t.History, Milestone{calls, t.Fit.Shortfall})
	a.close()
}
