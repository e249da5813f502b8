package lower

import (
	"slices"

	"github.com/poise/poise/model/internal/graph"
	"github.com/poise/poise/model/internal/syntax"
	"github.com/poise/poise/vi"
)

// A placement is values for the entries of a target.
type placement struct {
	target
	values *node
}

func (l *lowerer) operator(s *syntax.Operator) {
	l.checkLoopNames(s.Loops, append([]syntax.Expr{s.Value}, s.Targets...)...)
	placements := slices.Concat(repeat(l, s.Loops, l.top(), nil, func(inside *scope, f *frame) []placement {
		return l.place(numeric(l.operand(s.Value, inside)), l.targets(s.Targets, inside, f), f)
	})...)
	var owned []*variable
	for _, p := range placements {
		l.claim(p.selection, p.array.at, s)
		l.addTerm(p.selection, p.values)
		if !slices.Contains(owned, p.variable) {
			owned = append(owned, p.variable)
		}
	}
	l.description.operator(s, owned)
}

// place shares out the entries of an operator among its targets.
func (l *lowerer) place(v array, targets []target, f *frame) []placement {
	if len(targets) == 1 && v.ragged && targets[0].array.ragged {
		if both := []array{targets[0].array, v}; joinRagged(both) && slices.Equal(v.shape(), both[0].shape()) {
			return []placement{{targets[0], v.node}}
		}
	}
	v = l.lift(regular(v), f)
	placements, total := make([]placement, len(targets)), 0
	for _, t := range targets {
		total += regular(t.array).size()
	}
	first := 0
	for i, t := range targets {
		part := v
		switch {
		case len(targets) > 1 && v.rank() == 1 && v.size() == total:
			run := graph.Span(0, first+t.array.size())[first:]
			part = l.reshaped(l.take(v, []subscript{{static: run, shape: []int{len(run)}}}, v.at), t.array.shape()...)
			first += len(run)
		case v.size() == 1 && v.node.IsConstant():
		case len(targets) > 1:
			fail(v.at, "an operator on several targets is a vector of all their %d entries, but %s; join the parts with concat, or write an operator for each", total, v.described())
		case v.size() == 1 && total == 1:
			part = l.reshaped(v)
		case v.size() < total:
			l.fitted(v, t.array.shape(), t.array.at.Quote())
			fail(v.at, "an operator needs an entry for each of its target's, but %s and %s; to repeat it, multiply by ones(…)", v.described(), t.array.described())
		}
		placements[i] = placement{t, l.fitted(part, t.array.shape(), t.array.at.Quote())}
	}
	return placements
}

func (l *lowerer) noise(s *syntax.Noise) {
	law := l.law(s.Law)
	l.checkNames(l.top(), s.Targets...)
	targets := l.targets(s.Targets, l.top(), nil)
	if !law.centred {
		l.biased = true
		l.notes = append(l.notes, "the mean of the noise "+law.at.Quote()+" is not zero, so the solution is that of V + E[U], not of V")
	}
	l.description.noise(s)
	l.later = append(l.later, task{s.Law, func() {
		for _, v := range l.variables {
			if s.Targets == nil && v.Role == vi.Decision {
				targets = append(targets, target{selection{v, graph.Span(0, v.Len())}, array{node: v.node}})
			}
		}
		draw := func(shape []int, what string) *node {
			return l.fitted(numeric(l.anyArray(law.draw(shape, what), s.Law)), shape, what)
		}
		total := 0
		for _, t := range targets {
			total += len(t.entries)
		}
		if len(targets) < 2 || !slices.Equal(law.shape, []int{total}) {
			for _, t := range targets {
				l.addTerm(t.selection, draw(t.array.shape(), t.Name))
			}
			return
		}
		all, first := draw(law.shape, "V"), 0
		for _, t := range targets {
			l.addTerm(t.selection, l.g.Slice(all, first, len(t.entries)))
			first += len(t.entries)
		}
	}})
}
