// Package theory measures the constants of the paper's assumptions and evaluates its theorems.
//
// The paper is Vlatakis-Gkaragkounis, Giannou, Chen and Xie, "Stochastic Methods in Variational
// Inequalities: Ergodicity, Bias and Refinements", AISTATS 2024.
package theory

import (
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"

	"github.com/poise/poise/internal/measure"
	"github.com/poise/poise/internal/parallel"
	"github.com/poise/poise/vi"
)

const (
	// MaxDim is the most coordinates that a Site takes: it holds a dense Jacobian.
	MaxDim = 1000
	// maxDense is the most for which matrices are factored, at a cost of dim³.
	maxDense = 300
)

// A Config says what a Lab works on, and how hard.
type Config struct {
	Problem *vi.Problem
	Seed    uint64
	Threads int
	// Effort scales every budget.
	Effort float64
	// Progress, if not nil, is told of each phase.
	Progress func(phase string)
}

// A Lab calls a problem's oracle, at fixed points and along chains.
//
// Its first error sticks: later calls do nothing and measure zeros. So the mathematics is written
// without error checks, and whoever uses a result asks Err first.
type Lab struct {
	Config
	ctx context.Context
	dim int
	*ledger
}

// A ledger is shared by a lab and those made from it.
type ledger struct {
	chainCalls atomic.Int64

	mu     sync.Mutex
	err    error
	meters map[*vi.Problem]measure.Meter
}

// NewLab returns a lab, which must be closed.
func NewLab(ctx context.Context, c Config) *Lab {
	return &Lab{Config: c, ctx: ctx, dim: c.Problem.Dim(), ledger: &ledger{meters: map[*vi.Problem]measure.Meter{}}}
}

// on returns a lab for another problem, with the same errors, count of calls and Close.
func (l *Lab) on(p *vi.Problem) *Lab {
	other := *l
	other.Problem, other.dim = p, p.Dim()
	return &other
}

// Err is the first error, if there was one.
func (l *Lab) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}

// Fail records an error, unless it is nil or not the first.
func (l *Lab) Fail(err error) {
	if err == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err == nil {
		l.err = err
	}
}

// meter reads a problem at fixed points.
func (l *Lab) meter(p *vi.Problem) measure.Meter {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, known := l.meters[p]; !known {
		l.meters[p] = measure.New(l.ctx, p, 1, math.MaxInt64)
	}
	return l.meters[p]
}

// Close releases the samplers.
func (l *Lab) Close() (err error) {
	for _, meter := range l.meters {
		err = errors.Join(err, meter.Close())
	}
	return err
}

// Calls counts the oracle calls so far.
func (l *Lab) Calls() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	calls := l.chainCalls.Load()
	for _, meter := range l.meters {
		calls += meter.Calls()
	}
	return calls
}

// afford is how many calls fit in so many seconds of a typical core, if each brings extra nanoseconds
// of other work. It goes by the problem's size and not by the clock, so that a seed fixes the result.
func (l *Lab) afford(seconds, extra float64) float64 {
	nanoseconds := 6 + float64(l.dim) + float64(l.Problem.Traits.Work)/40
	if l.Problem.Traits.Work == 0 {
		nanoseconds = 50 + 10*float64(l.dim)
	}
	return l.Effort * seconds * 1e9 / (nanoseconds + extra)
}

// Phase reports progress.
func (l *Lab) Phase(name string) {
	if l.Progress != nil {
		l.Progress(name)
	}
}

// collect runs tasks side by side. It runs them even after an error, when they cost nothing, so
// that every result has its shape.
func collect[T any](l *Lab, tasks int, do func(task int) T) []T {
	results := make([]T, tasks)
	done := make([]bool, tasks)
	l.Fail(parallel.For(l.ctx, l.Threads, tasks, func(_, task int) error {
		results[task], done[task] = do(task), true
		return nil
	}))
	for task := range tasks {
		if !done[task] {
			results[task] = do(task)
		}
	}
	return results
}

// Each use of the seed hashes it with one of these, so that no two share a stream.
const (
	centreStream uint64 = iota + 0x7e01
	memoryStream
	covarianceStream
	shapeStream
	slopeStream
	surveyStream
	finalStream
	gapStream
	chainStream
)
