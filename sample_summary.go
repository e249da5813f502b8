package poise

import (
	"context"
	"math"

	"github.com/poise/poise/internal/chain"
	"github.com/poise/poise/internal/parallel"
	"github.com/poise/poise/internal/stats"
)

// A sampleSummary turns an outcome into a result.
type sampleSummary struct {
	*sampleOutcome
	result  *Samples
	lengths []int64
	weights []float64
	// signs has, for each quantity, what the verdict needs beyond its estimate.
	signs []signs
}

type signs struct {
	// drift is Student's statistic for a change between the halves of the run.
	drift float64
	doubt doubt
	// heavy is set if a quantity that could be arbitrarily large seems to have no variance.
	heavy bool
}

func (o *sampleOutcome) summarize(threads int) (*Samples, error) {
	s := &sampleSummary{sampleOutcome: o, result: o.header()}
	if s.diverged() || s.empty() {
		return s.result, nil
	}
	if err := s.estimate(threads); err != nil {
		return nil, err
	}
	if s.overflowed() {
		return s.result, nil
	}
	s.widenUnseenEvents()
	s.result.Draws = s.draws()
	s.judgeMixing()
	s.judgeTails()
	s.warn()
	return s.result, nil
}

func (s *sampleSummary) estimate(threads int) error {
	// A task has about so many batch means, and no more quantities than leave the threads many tasks.
	const meansPerTask, mostPerTask = 8192, 32
	r, n := &s.Record, len(s.Quantities)
	s.lengths, s.weights, s.signs = r.Lengths(), stats.RombergWeights(r.Levels), make([]signs, n)
	s.result.Estimates = make([]SampledEstimate, n)
	s.result.Means = Tensor{Shape: s.shape(r.Count, n), Data: make([]float64, r.Levels*r.Count*n)}
	perTask := min(meansPerTask/(r.Count*len(s.lengths))+1, mostPerTask)
	tasks := (n + perTask - 1) / perTask
	workers := make([]estimator, min(threads, tasks))
	return parallel.For(context.Background(), threads, tasks, func(worker, task int) error {
		workers[worker].sampleSummary = s
		for q := task * perTask; q < min(n, (task+1)*perTask); q++ {
			workers[worker].estimateOne(q)
		}
		return nil
	})
}

// shape puts the axis of levels, if there are several, before the others.
func (s *sampleSummary) shape(axes ...int) []int {
	if s.Record.Levels > 1 {
		return append([]int{s.Record.Levels}, axes...)
	}
	return axes
}

// An estimator is one worker of a summary.
type estimator struct {
	*sampleSummary
	analyst  stats.Analyst
	levels   []stats.Summary
	combined []float64
}

func (e *estimator) estimateOne(q int) {
	r, n := &e.Record, len(e.Quantities)
	e.levels = e.levels[:0]
	rhat := 0.0
	for level := range r.Levels {
		series := r.Series(level, q, e.lengths)
		summary := e.analyst.Summarize(series)
		e.signs[q].heavy = e.signs[q].heavy || !e.Quantities[q].bounded() && e.analyst.HeavyTailed(series)
		e.levels, rhat = append(e.levels, summary), max(rhat, summary.RHat)
		for c := range r.Count {
			e.result.Means.Data[(level*r.Count+c)*n+q] = e.analyst.ChainMean(c)
		}
	}
	finest, target := e.levels[0], e.levels[0]
	if r.Levels > 1 {
		e.signs[q].doubt = e.doubt(q)
		target = e.combine(q, e.weights...)
	}
	if !target.Identical {
		e.signs[q].drift = target.Drift
	}
	half := e.halfWidth()
	e.result.Estimates[q] = SampledEstimate{
		Estimate: Estimate{Name: e.Quantities[q].Name, Kind: e.Quantities[q].Kind, Value: target.Mean, Low: target.Mean - half, High: target.Mean + half},
		SD:       finest.SD, RHat: rhat, ESS: finest.ESS,
	}
}

func (e *estimator) halfWidth() float64 {
	switch e.result.Interval {
	case BatchMeans:
		return e.analyst.BatchMeans(e.Level)
	case RandomScaling:
		return e.analyst.RandomScaling(e.Level)
	}
	return e.analyst.AcrossChains(e.Level)
}

// widenUnseenEvents gives an event that never happened, or always did, the exact binomial interval
// for as many independent draws as the slowest quantity had.
func (s *sampleSummary) widenUnseenEvents() {
	draws := float64(s.Record.Count) * float64(s.Record.Averaged())
	for _, e := range s.result.Estimates {
		if e.ESS < draws {
			draws = e.ESS
		}
	}
	reach := -math.Expm1(math.Log((1-s.Level)/2) / draws)
	for q, e := range s.result.Estimates {
		if s.Quantities[q].Indicator && e.Low == e.High {
			s.result.Estimates[q].Low, s.result.Estimates[q].High = max(e.Value-reach, 0), min(e.Value+reach, 1)
		}
	}
}

// draws closes the gaps that an interruption leaves in the record's draws, in place.
func (s *sampleSummary) draws() Tensor {
	r, n := &s.Record, len(s.Quantities)
	if r.Thin == 0 {
		return Tensor{}
	}
	planned, kept := r.DrawsKept(), chain.Plan{Steps: r.Averaged(), Thin: r.Thin}.DrawsKept()
	for c := 1; kept < planned && c < r.Levels*r.Count; c++ {
		copy(r.Draws[c*kept*n:], r.Draws[c*planned*n:][:kept*n])
	}
	return Tensor{Shape: s.shape(r.Count, kept, n), Data: r.Draws[:r.Levels*r.Count*kept*n]}
}
