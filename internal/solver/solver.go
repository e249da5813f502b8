// Package solver finds equilibria with intervals that cover.
//
// A pilot solves the problem on a fixed sample, from many starts. Each solution found is then
// refined in stages: independent groups measure V on fresh noise, the linearized inequality turns
// their means into an estimate and their scatter into an interval, and one more fresh sample
// corrects the linearization and gives the verdict. Routes differ only in how a stage measures.
//
// To read it, follow pilot.go into descend.go and search.go, then refine.go into stage.go,
// assess.go and finish.go. The other files each settle one question on that way.
package solver

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/poise/poise/internal/affine"
	"github.com/poise/poise/internal/measure"
	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/internal/store"
	"github.com/poise/poise/set"
	"github.com/poise/poise/vi"
)

// Options are checked, and complete but for MaxCalls.
type Options struct {
	Seed               uint64
	Threads            int
	Level, Tol, AbsTol float64
	MaxCalls           int64
	// Method, if not nil, runs the stages as chains.
	Method vi.Method
	Start  []float64
	// Shard, if not zero, names the noise of the last stage.
	Shard      int
	Checkpoint *store.Checkpoint
	Progress   func(phase string, done, total int64)
}

// State is all that a run has found. Checkpoints and shards store it.
type State struct {
	Calls  int64
	Starts int
	// Piloted is set once there are tracks, or a failure.
	Piloted bool
	// Crowded is set if more solutions were found than are followed.
	Crowded bool
	Failure string
	// UndefinedAt is the point, if some failure was a value that is not finite.
	UndefinedAt []float64
	Tracks      []Track
}

// Check reports a stored state whose shape does not fit the problem.
func (state State) Check(p *vi.Problem) error {
	n, rows := p.Dim(), p.Rows(vi.Operator|vi.Reports)
	for _, t := range state.Tracks {
		if len(t.X) != n || len(t.Scale) != n || t.Fit != nil && len(t.Fit.Value) != rows {
			return errors.New("its solutions are not of this problem's size")
		}
	}
	return nil
}

// Jacobians are dense up to denseLimit coordinates, or further where products with them are dear.
const denseLimit, dearDenseLimit = 400, 2000

type solver struct {
	Options
	p      *vi.Problem
	traits vi.Traits
	meter  measure.Meter
	region *affine.Region
	// n counts the coordinates, and rows the coordinates and the reports.
	n, rows int
	// work is the arithmetic of one more draw at a point, and pointWork that of a first.
	work, pointWork float64
	dense           bool
	roles           []vi.Role
	hidden          []int
	// lins has each track's Jacobian, which a resumed run can measure again.
	lins map[int]*linearization
	// undefinedAt is where a value that is not finite last ended a search.
	undefinedAt []float64
}

func newSolver(ctx context.Context, p *vi.Problem, o Options) *solver {
	s := &solver{Options: o, p: p, traits: p.Traits, region: affine.NewRegion(p), n: p.Dim()}
	s.pointWork = float64(measure.Work(p))
	if s.work = s.pointWork; s.traits.AveragedWork > 0 && !s.exact() {
		s.work = float64(s.traits.AveragedWork)
	}
	s.rows = p.Rows(vi.Operator | vi.Reports)
	s.dense, s.lins = isDense(p), map[int]*linearization{}
	if s.MaxCalls == 0 {
		s.MaxCalls = int64(max(4e7, 1e12/s.work, 2000*float64(s.n*s.traits.TableRows)))
	}
	s.meter = measure.New(ctx, p, o.Threads, s.MaxCalls)
	for _, v := range p.Variables {
		for range v.Len() {
			if v.Role == vi.Hidden {
				s.hidden = append(s.hidden, len(s.roles))
			}
			s.roles = append(s.roles, v.Role)
		}
	}
	return s
}

func isDense(p *vi.Problem) bool {
	t := p.Traits
	dear := t.Noise == vi.TableNoise || t.Noise != vi.NoNoise && !t.Replays
	// Games over simplices are mostly rotation, on which Krylov methods gain nothing.
	if t.Noise == vi.NoNoise && slices.ContainsFunc(p.Variables, func(v vi.Variable) bool { s, ok := v.Set.(set.Simplex); return ok && s.Size > 32 }) {
		dear = true
	}
	return p.Dim() <= denseLimit || dear && p.Dim() <= dearDenseLimit
}

// Memory estimates the bytes that solving a problem needs.
func Memory(p *vi.Problem, threads int) float64 {
	rows := float64(p.Rows(vi.Operator | vi.Reports | vi.JumpArguments))
	if isDense(p) {
		return 8 * rows * (4*float64(p.Dim()) + 2000)
	}
	return 8 * rows * float64(400+200*min(threads, largeGroups))
}

// Solve runs until every solution found is settled, the budget is spent or ctx ends. The state
// holds the honest result so far. An error is the oracle's, or a file's.
func Solve(ctx context.Context, p *vi.Problem, o Options) (state State, err error) {
	s := newSolver(ctx, p, o)
	defer func() { err = errors.Join(err, s.meter.Close()) }()
	if _, err := o.Checkpoint.Load(&state); err != nil {
		return state, err
	}
	if err := state.Check(p); err != nil {
		return state, o.Checkpoint.Refuse(err)
	}
	s.meter.SetCalls(state.Calls)
	o.Checkpoint.Expect(float64(8 * s.groups() * s.rows))
	if !state.Piloted {
		s.report("pilot", 0, 0)
		if found := s.pilot(); s.meter.Err() == nil {
			state = found
			state.Piloted, state.Calls = true, s.meter.Calls()
		}
	}
	if err := s.refine(&state); err != nil {
		return state, err
	}
	if s.undefinedAt != nil && s.meter.Err() == nil {
		state.UndefinedAt = s.undefinedAt
	}
	if err := s.oracleError(); err != nil {
		return state, errors.Join(err, o.Checkpoint.Save(state))
	}
	err = o.Checkpoint.Save(state)
	if !state.Piloted {
		// The checkpoint leaves these out, since a resumed run makes them again.
		state.Calls = s.meter.Calls()
	}
	return state, err
}

// oracleError is the meter's error, unless that merely ends the run early.
func (s *solver) oracleError() error {
	err := s.meter.Err()
	if errors.Is(err, measure.ErrBudget) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return nil
	}
	return err
}

// Route names the way in which the stages measure.
func Route(p *vi.Problem, method vi.Method) string {
	switch {
	case method != nil:
		return method.Name()
	case p.Traits.Noise == vi.NoNoise:
		return "deterministic"
	case p.Traits.Noise == vi.TableNoise:
		return "whole_table"
	}
	return "pooled"
}

// exact reports whether the mean of V can be had without sampling.
func (s *solver) exact() bool {
	return s.traits.Noise == vi.NoNoise || s.traits.Noise == vi.TableNoise
}

// replays reports whether a measurement repeats itself.
func (s *solver) replays() bool { return s.traits.Replays || s.exact() }

// pairs reports whether draws come with their mirror images. If V branches, a pair may cancel on
// all but a few draws, too few for their scatter to tell the error.
func (s *solver) pairs() bool { return s.traits.Mirrors && s.traits.SmoothOperator }

// plainCalls is how many calls plain averaging may take in place of the relative tolerance.
func (s *solver) plainCalls() float64 { return math.Pow(1.96/s.Tol, 2) }

// patience is the size past which a stage no longer grows in the hope that V turns linear across it.
func (s *solver) patience() float64 { return 4 * max(s.plainCalls(), 4e6) }

// each runs tasks in parallel, each on a solver that keeps to its own thread.
func (s *solver) each(tasks int, do func(s *solver, task int)) {
	s.meter.Each(tasks, func(m measure.Meter, task int) {
		inner := *s
		inner.meter = m
		do(&inner, task)
	})
}

func (s *solver) report(phase string, done, total int64) {
	if s.Progress != nil {
		s.Progress(phase, done, total)
	}
}

// A purpose keeps apart the noise of the solver's parts.
type purpose uint64

const (
	forPilot purpose = iota
	forSurvey
	forStarts
	forProbes
	forSlope
	forStage
	forCheck
	forPlain
	forTails
	forMixing
)

func (s *solver) key(p purpose, words ...uint64) uint64 {
	return simd.Hash(append([]uint64{s.Seed, uint64(p)}, words...)...)
}

func (s *solver) random(p purpose, words ...uint64) *rand.Rand {
	return rand.New(rand.NewPCG(s.key(p, words...), 0))
}

func (s *solver) name(row int) string { return Name(s.p, row) }

// Name names a coordinate or, past them, a report's entry.
func Name(p *vi.Problem, row int) string {
	for _, v := range p.Variables {
		if row < v.Len() {
			if v.Role == vi.Hidden {
				return "an expectation inside E(…)"
			}
			return v.EntryName(row)
		}
		row -= v.Len()
	}
	for _, r := range p.Reports {
		if row < r.Len() {
			return r.EntryName(row)
		}
		row -= r.Len()
	}
	return ""
}
