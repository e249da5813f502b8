package tape

import (
	"slices"

	"github.com/poise/poise/model/internal/graph"
	"github.com/poise/poise/vi"
)

type request struct {
	vi.Request
	// factored is set for OpenFactored.
	factored bool
}

// A computation is the graph that answers one kind of request.
type computation struct {
	inputs, outputs []*graph.Node
	// next has the next value of each state in the noise layout.
	next []*graph.Node
	// means, if not nil, replaces the outputs by their means.
	means *graph.Means
	// factored counts the leading outputs that may be left as products.
	factored int
}

func (o *oracle) derive(request request) computation {
	g, c := o.program.Graph, computation{inputs: o.program.Inputs}
	if request.Outputs&vi.Operator != 0 {
		c.outputs = append(c.outputs, o.program.Operator...)
		if request.factored {
			c.factored = len(c.outputs)
		}
	}
	if request.Outputs&vi.Reports != 0 {
		c.outputs = append(c.outputs, o.program.Reports...)
	}
	if request.Outputs&vi.Costs != 0 {
		c.outputs = append(c.outputs, o.program.Costs...)
	}
	if request.Outputs&vi.JumpArguments != 0 {
		for _, jump := range o.jumps {
			c.outputs = append(c.outputs, g.Sub(jump.A, jump.B))
		}
	}
	if request.Outputs&vi.States != 0 {
		c.outputs = append(c.outputs, o.program.LiveStates()...)
	}
	if request.Smoothed {
		c.outputs = g.Smooth(c.outputs, pair(o.jumps, o.widths))
	}
	if request.Tangent {
		c.outputs = g.Forward(c.outputs, pair(o.program.Inputs, o.direction), true)
		c.inputs = slices.Concat(c.inputs, o.direction)
	}
	if request.Smoothed {
		c.inputs = slices.Concat(c.inputs, o.widths)
	}
	for _, transition := range o.noise.states {
		c.next = append(c.next, transition.Next)
	}
	expanded := g.Expand(slices.Concat(c.outputs, c.next))
	c.outputs, c.next = expanded[:len(c.outputs)], expanded[len(c.outputs):]
	if request.Averaged {
		means := g.Average(c.outputs)
		c.means = &means
	}
	return c
}

func pair[K comparable](keys []K, nodes []*graph.Node) map[K]*graph.Node {
	pairs := make(map[K]*graph.Node, len(keys))
	for i, key := range keys {
		pairs[key] = nodes[i]
	}
	return pairs
}
