package tape

import (
	"fmt"
	"unsafe"

	"github.com/poise/poise/internal/memory"
	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/vi"
)

// A sampler runs a tape on one block. Its methods that draw are in noise.go.
type sampler struct {
	tape   *tape
	noise  *noiseLayout
	lanes  int
	memory [spaceCount][]float64

	// The tape is bound at the first Eval, when the caller's blocks are known.
	unbound    *binder
	calls      [stageCount][]simd.Call
	references [spaceCount][]reference
	// current tells which stages need not run again.
	current [perEval]bool
	// counted is the number of Evals in the running sums.
	counted int
	// products is the latest answer of listProducts.
	products []simd.Product
	// failure is an external call's error, after which no other is made.
	failure error

	streams *simd.Streams
	draws   []func()
	// seeds and seeded serve the draws that are made in Eval.
	seeds  []uint64
	seeded *simd.Streams
}

func newSampler(t *tape, noise *noiseLayout, lanes int) (*sampler, error) {
	groups := t.schedule(lanes)
	places, rows := t.allocate(groups)
	if err := memory.Check(8 * float64(rows+noise.rows+2*t.sumRows) * float64(lanes)); err != nil {
		return nil, fmt.Errorf("the model's arrays are too large: %w", err)
	}
	s := &sampler{tape: t, noise: noise, lanes: lanes, streams: simd.NewStreams(lanes), seeds: make([]uint64, lanes)}
	s.unbound = &binder{s, groups, places}
	s.memory[scratchSpace], s.memory[noiseSpace] = simd.Alloc(rows*lanes), simd.Alloc(noise.rows*lanes)
	s.memory[sumSpace] = simd.Alloc(2 * t.sumRows * lanes)
	if s.restartStates(); t.noisy {
		s.draws = s.bindDraws()
	}
	return s, nil
}

func (s *sampler) Eval(in, out vi.Block) error {
	if in.Lanes != s.lanes || out.Lanes != s.lanes || len(in.Data) < s.tape.inRows*s.lanes || len(out.Data) < s.tape.outRows*s.lanes {
		return s.misfit(in, out)
	}
	s.point(in, out)
	s.failure = nil
	for stage := range perEval {
		if !s.current[stage] {
			s.run(stage)
			s.current[stage] = s.failure == nil
		}
	}
	s.run(perEval)
	return s.failure
}

// point aims the tape at the caller's blocks.
func (s *sampler) point(in, out vi.Block) {
	if unsafe.SliceData(in.Data) != unsafe.SliceData(s.memory[inSpace]) {
		s.follow(inSpace, in.Data)
	}
	if unsafe.SliceData(out.Data) != unsafe.SliceData(s.memory[outSpace]) {
		s.follow(outSpace, out.Data)
	}
	if s.unbound != nil {
		s.unbound.bind()
		s.unbound = nil
	}
}

func (s *sampler) run(stage stage) { simd.RunAll(s.calls[stage]) }

func (s *sampler) misfit(in, out vi.Block) error {
	return fmt.Errorf("a sampler of %d lanes, %d rows in and %d out was given blocks of %d and %d lanes with %d and %d entries",
		s.lanes, s.tape.inRows, s.tape.outRows, in.Lanes, out.Lanes, len(in.Data), len(out.Data))
}

func (s *sampler) Close() error { return nil }
