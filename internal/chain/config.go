// Package chain is the one driver of Markov chains. It steps them in blocks, a chain in each lane,
// and spreads the blocks over threads.
//
// A chain's path depends on the seed and on its number alone. Blocks, threads, shards and
// interruptions therefore change no bit.
package chain

import (
	"errors"
	"fmt"
	"math"

	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/vi"
)

// A Config defines a family of chains.
type Config struct {
	Problem *vi.Problem
	Method  vi.Method
	Step    float64
	// Schedule, if not nil, gives step t, counting from 1, in place of Step.
	Schedule func(t int64) float64
	// Batch is how many draws a call averages. Zero means one.
	Batch   int
	Seed    uint64
	Chains  int
	Threads int
	// Start, if not nil, may change the problem's start for a chain. The result is projected.
	Start func(chain int, x []float64)
	// Reports asks for the problem's reports at each iterate.
	Reports bool
}

// Each use of the seed hashes it with one of these, so that no two share a stream.
const (
	noiseStream uint64 = iota + 0xc4a1
	startStream
	spreadStream
	pilotStream
)

// ErrNoReplay is the error of a method that resamples a problem whose draws cannot be replayed.
var ErrNoReplay = errors.New("the method evaluates one draw at two points, but this oracle cannot replay its draws; use independent draws")

// A StepError reports a step of a schedule that is not a positive number.
type StepError struct {
	T    int64
	Step float64
}

func (e *StepError) Error() string {
	return fmt.Sprintf("the schedule gives %v at t = %d; every step must be positive and finite", e.Step, e.T)
}

func (c *Config) scheduled(t int64) (float64, error) {
	step := c.Schedule(t)
	if !(step > 0 && step <= math.MaxFloat64) {
		return 0, &StepError{T: t, Step: step}
	}
	return step, nil
}

func (c *Config) outputs() vi.Outputs {
	if c.Reports && len(c.Problem.Reports) > 0 {
		return vi.Operator | vi.Reports
	}
	return vi.Operator
}

// carriedRows counts what a chain carries from step to step: x, and the method's kept memory.
func (c *Config) carriedRows() int {
	kept, _ := c.Method.Memory()
	return (1 + kept) * c.Problem.Dim()
}

// A span is a run of chains that share a block. The lanes past its end repeat its last chain.
type span struct{ first, count int }

func (s span) chain(lane int) int { return s.first + min(lane, s.count-1) }

// start puts the chains of a span at their starts.
func (c *Config) start(x vi.Block, chains span) {
	p := c.Problem
	if p.DrawStart == nil && c.Start == nil {
		simd.Broadcast(x, p.Start)
		return
	}
	point := make([]float64, len(p.Start))
	for lane := range x.Lanes {
		if lane < chains.count {
			copy(point, p.Start)
			if p.DrawStart != nil {
				p.DrawStart(simd.Hash(c.Seed, startStream, uint64(chains.first+lane)), point)
			}
			if c.Start != nil {
				c.Start(chains.first+lane, point)
			}
		}
		x.SetLane(lane, point)
	}
	if c.Start != nil {
		p.Project(x)
	}
}

// blockLanes is the width of the blocks for so many chains, each run in so many copies. Blocks are
// as wide as the cache allows, and then narrowed so that every thread gets as many.
func (c *Config) blockLanes(chains, copies int) int {
	widest := widestBlock(max(c.Problem.Rows(c.outputs()), c.Problem.Traits.Width))
	threads := max(c.Threads, 1)
	blocks := divideUp(divideUp(chains, widest)*copies, threads) * threads
	lanes := divideUp(chains, divideUp(blocks, copies))
	return divideUp(lanes, vi.LaneMultiple) * vi.LaneMultiple
}

// widestBlock keeps a small problem in the first cache, and gives a larger one the lanes that a
// matrix product needs for as long as those fit in the second.
func widestBlock(rows int) int {
	switch {
	case rows <= 4:
		return 384
	case rows <= 8:
		return 256
	case rows <= 16:
		return 128
	case rows <= 64:
		return 64
	case rows <= 1024:
		return 32
	case rows <= 4096:
		return 16
	}
	return vi.LaneMultiple
}

func divideUp(a, b int) int { return (a + b - 1) / b }
