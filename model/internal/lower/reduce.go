package lower

import (
	"slices"

	"github.com/poise/poise/model/internal/graph"
	"github.com/poise/poise/model/internal/syntax"
)

type reduction func(g *graph.Graph, x *node, axis int) *node

// axisOf returns the axis, from 0, that a call names, or −1.
func (c *call) axisOf(a array) int {
	e := c.option("axis")
	if e == nil {
		return -1
	}
	axis := c.whole(c.lowerer.array(e, c.scope), "an axis")
	if axis < 1 || axis > a.rank() {
		fail(e, "there is no axis %d: %s, and axes count from 1", axis, a.described())
	}
	return axis - 1
}

// reduce applies an operation along the named axis, along a loop, or else to all entries.
func (c *call) reduce(a array, op reduction) array {
	along := c.axisOf(a)
	if _, loop := c.args[0].(*syntax.Each); loop && along < 0 {
		along = 0
	}
	if along < 0 {
		a, along = c.reshaped(a, a.size()), 0
	}
	result := a.with(op(c.g, a.node, a.lead()+along))
	if a.axes != nil {
		result.axes = slices.Delete(slices.Clone(a.axes), along, along+1)
	}
	return result
}

func reducing(op reduction) builtin {
	return builtin{params: []string{"x"}, option: "axis", apply: func(c *call) value { return c.reduce(c.numbers(0), op) }}
}

func (c *call) checkNotEmpty(a array) {
	if a.size() == 0 {
		fail(a.at, "%s is empty, so it has no %s", a.at.Quote(), c.Func.Name)
	}
}

// extreme is min or max: of one array's entries, or entry by entry of several.
func extreme(pairwise graph.Op, along reduction) builtin {
	return builtin{option: "axis", apply: func(c *call) value {
		switch axis := c.option("axis"); {
		case len(c.args) == 0:
			fail(c.Call, "%s takes an array, or several to compare entry by entry", c.Func.Name)
		case len(c.args) == 1:
			a := c.numbers(0)
			c.checkNotEmpty(a)
			return c.reduce(a, along)
		case axis != nil:
			fail(axis, "%s of several arguments acts entry by entry, so it has no axis", c.Func.Name)
		}
		operands := c.operands()
		result := operands[0]
		for _, operand := range operands[1:] {
			result = c.entrywise(c.apply(pairwise), result, operand)
			result.at = spanning(operands[0].at, operand.at)
		}
		return result
	}}
}

func mean(c *call) value {
	if each, ok := c.args[0].(*syntax.Each); ok && c.option("axis") == nil {
		outer := frameOf(each, c.scope)
		if sum, ok := c.sumOfOthers(each, c.scope, outer); ok {
			ones := &syntax.Each{Span: each.Span, Body: &syntax.Number{Span: each.Span, Value: 1}, Loops: each.Loops}
			return c.entrywise(c.apply(graph.Div), sum, c.sumEach(ones, c.scope))
		}
	}
	a := numeric(c.anyArray(0))
	if a.ragged && c.option("axis") == nil {
		counts := c.sumAll(array{node: c.g.Full(1, a.node.Shape...), frame: a.frame, ragged: true})
		if !slices.Contains(c.g.Values(counts.node), 0) {
			return counts.with(c.g.Div(c.sumAll(a).node, counts.node))
		}
	}
	if regular(a).rank() == 0 {
		fail(c.Call, "mean averages the entries of an array, but %s; for its expectation, write E(%s)", a.described(), a.at.Quote())
	}
	c.checkNotEmpty(a)
	return c.reduce(a, func(g *graph.Graph, x *node, axis int) *node {
		return g.Div(g.Sum(x, axis), g.Number(float64(x.Shape[axis])))
	})
}
