// Package tape runs a graph as a flat list of calls to vector kernels.
//
// Each kind of request is compiled once: request.go derives its graph, and lower.go picks the
// instructions. Each sampler then orders them and places their arrays for its number of lanes
// (schedule.go, allocate.go), and binds them to its memory (bind.go).
package tape

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/poise/poise/model/internal/graph"
	"github.com/poise/poise/vi"
)

type oracle struct {
	traits vi.Traits
	noise  *noiseLayout
	pure   bool

	// mutex guards the graph, which grows with each new kind of request, and all that follows.
	mutex     sync.Mutex
	program   *graph.Program
	jumps     []graph.Jump
	direction []*graph.Node
	widths    []*graph.Node
	tapes     map[request]*tape
	matrices  map[matrixKey]multiplier
}

// Compile returns the oracle of a program. The caller must not use the program's Graph again.
func Compile(program *graph.Program) (_ vi.Oracle, _ vi.Traits, err error) {
	defer graph.Catch(&err)
	g := program.Graph
	g.MakeRoom()
	nodes := program.Reach(slices.Concat(program.Operator, program.Reports, program.Costs)...)
	if err := checkLeaves(program, nodes); err != nil {
		return nil, vi.Traits{}, err
	}
	o := &oracle{
		traits:   program.Traits(),
		noise:    layOutNoise(program, nodes),
		pure:     !slices.ContainsFunc(nodes, func(n *graph.Node) bool { return n.Op == graph.External }),
		program:  program,
		jumps:    program.Jumps(),
		tapes:    map[request]*tape{},
		matrices: map[matrixKey]multiplier{},
	}
	for _, input := range program.Inputs {
		o.direction = append(o.direction, g.Input(input.Shape...))
	}
	for _, jump := range o.jumps {
		o.widths = append(o.widths, g.Input(jump.A.Shape...))
	}
	return o, o.traits, nil
}

func checkLeaves(program *graph.Program, nodes []*graph.Node) error {
	declared := map[*graph.Node]bool{}
	for _, input := range program.Inputs {
		declared[input] = true
	}
	for _, transition := range program.States {
		declared[transition.State] = true
	}
	for _, n := range nodes {
		if (n.Op == graph.Input || n.Op == graph.State) && !declared[n] {
			return &graph.Error{Origin: n.Origin, Message: fmt.Sprintf("this %v is no part of the program", n.Op)}
		}
	}
	return nil
}

// Pure reports whether no code but ours computes the outputs.
func (o *oracle) Pure() bool { return o.pure }

func (o *oracle) Open(r vi.Request) (vi.Sampler, error) {
	s, err := o.open(request{Request: r})
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (o *oracle) open(request request) (*sampler, error) {
	switch {
	case request.Lanes <= 0 || request.Lanes%vi.LaneMultiple != 0:
		return nil, fmt.Errorf("a sampler's lanes must be a positive multiple of %d, not %d", vi.LaneMultiple, request.Lanes)
	case request.Averaged && !request.Held:
		return nil, errors.New("a sampler can average only while its input is held")
	case request.Tangent && !o.traits.Differentiable:
		return nil, errors.New("this model has no exact derivative")
	}
	t, err := o.tapeFor(request)
	if err != nil {
		return nil, err
	}
	return newSampler(t, o.noise, request.Lanes)
}

func (o *oracle) tapeFor(request request) (_ *tape, err error) {
	request.Lanes = 0
	request.Smoothed = request.Smoothed && len(o.jumps) > 0
	o.mutex.Lock()
	defer o.mutex.Unlock()
	defer graph.Catch(&err)
	if o.tapes[request] == nil {
		o.tapes[request] = o.lower(o.derive(request), request.Held)
	}
	return o.tapes[request], nil
}
