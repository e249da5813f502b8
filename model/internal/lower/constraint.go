package lower

import (
	"math"
	"slices"

	"github.com/poise/poise/model/internal/derive"
	"github.com/poise/poise/model/internal/graph"
	"github.com/poise/poise/model/internal/syntax"
	"github.com/poise/poise/set"
	"github.com/poise/poise/vi"
)

func (l *lowerer) constraint(s *syntax.Constraint) {
	l.checkNew(s.Name)
	l.checkLoopNames(s.Loops, s.Relation)
	// The excess is g in g ≤ 0 or g = 0.
	excess := &syntax.Binary{Span: s.Relation.Span, Op: "-", X: s.Relation.X, Y: s.Relation.Y}
	if s.Relation.Op == ">=" {
		excess.X, excess.Y = excess.Y, excess.X
	}
	all, loopAxes := overLoops(excess, s.Loops)
	g := l.array(all, l.top())
	if g.size() == 0 {
		l.define(s.Name, g)
		return
	}
	l.spend(s, g.shape()...)
	multiplier := l.g.Input(g.shape()...)
	l.define(s.Name, array{node: multiplier, axes: g.axes})
	// As in a declaration, only labels that the statement itself lists name the results.
	named := make([]*axis, g.rank())
	for i := range loopAxes {
		named[i] = g.axis(i)
	}
	v := l.addVariable(s.Name.Name, vi.Multiplier, multiplier, named)
	if v.terms = []*node{l.g.Neg(g.node)}; s.Relation.Op != "==" {
		v.Set = set.Box{Low: []float64{0}, High: []float64{math.Inf(1)}}
	}
	l.description.constraint(s, g)
	l.later = append(l.later, task{s, func() {
		game := derive.Game{Costs: l.g.SumAll(l.g.Mul(multiplier, g.node))}
		for _, input := range l.deriver.Inputs(g.node) {
			if x := l.variableOf[input]; x != nil && x.Role == vi.Decision {
				game.Choices = append(game.Choices, derive.Choice{Input: input, Entries: graph.Span(0, x.Len()), Players: make([]int, x.Len())})
			}
		}
		if game.Choices == nil {
			fail(s.Relation, "this constraint involves no variable, so nobody can meet it")
		}
		gradients := l.gradients(game, s, "constraint")
		for _, choice := range game.Choices {
			x := l.variableOf[choice.Input]
			x.terms = append(x.terms, gradients[choice.Input])
		}
	}})
}

// overLoops lists an expression for the items of some loops: along an axis for each if they make a
// full grid, and otherwise along one.
func overLoops(e syntax.Expr, loops []syntax.Loop) (_ syntax.Expr, axes int) {
	for i, loop := range loops {
		if loop.Filter != nil || slices.ContainsFunc(loops[:i], func(outer syntax.Loop) bool { return uses(loop.List, outer.Name) }) {
			return &syntax.Each{Span: e.Where(), Body: e, Loops: loops}, 1
		}
	}
	for _, loop := range slices.Backward(loops) {
		e = &syntax.Each{Span: e.Where(), Body: e, Loops: []syntax.Loop{loop}}
	}
	return e, len(loops)
}
