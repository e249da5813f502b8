package lower

import (
	"math"
	"slices"

	"github.com/poise/poise/model/internal/graph"
	"github.com/poise/poise/model/internal/syntax"
	"github.com/poise/poise/set"
	"github.com/poise/poise/vi"
)

// A variable is a decision, a multiplier or a hidden variable.
type variable struct {
	vi.Variable
	node *node
	// first is its first coordinate in x.
	first int
	// start has its shape, and may be random.
	start *node
	// given is set if the start may lie outside the set.
	given bool
	// terms add up to its part of V.
	terms []*node
	// owners has, for each entry, the line of the statement that owns it, or 0.
	owners []int32
}

func (l *lowerer) addVariable(name string, role vi.Role, input *node, axes []*axis) *variable {
	v := &variable{node: input, first: l.dim, start: l.g.Full(0, input.Shape...)}
	v.Name, v.Shape, v.Role = name, input.Shape, role
	for i, axis := range axes {
		if axis != nil {
			if v.Labels == nil {
				v.Labels = make([][]string, len(axes))
			}
			v.Labels[i] = l.labels.namesOf(axis.codes)
		}
	}
	l.variables, l.variableOf[input], l.dim = append(l.variables, v), v, l.dim+input.Size()
	return v
}

func (l *lowerer) decision(s *syntax.Var) {
	l.checkNew(s.Name)
	shape, axes := l.declaredShape(s.Declaration, nil, nil)
	name, input := s.Name.Name, l.g.Input(shape...)
	if l.dim+input.Size() > graph.MaxSize {
		l.exceed(s, "the model's variables have more than %d entries, which is the limit", graph.MaxSize)
	}
	var within vi.Set
	start, where := l.g.Full(0, shape...), "is free"
	switch {
	case s.Set != nil:
		within, start = l.namedSet(s.Set, shape, name)
		where = "is in " + s.Set.Where().Quote()
		if _, simplex := within.(set.Simplex); simplex && len(shape) > 1 {
			where += ", along its last axis"
		}
	case s.Low != nil || s.High != nil:
		within, start = l.box(s, shape)
		where = describeBounds(s)
	}
	if s.Start != nil {
		start = l.startOf(s, shape)
		where += ", and starts at " + s.Start.Where().Quote()
	}
	l.define(s.Name, array{node: input, axes: axes})
	v := l.addVariable(name, vi.Decision, input, axes)
	v.Set, v.start, v.given, v.owners = within, start, s.Start != nil, make([]int32, input.Size())
	l.later = append(l.later, task{s, func() { l.checkOwned(v, s.Name) }})
	l.description.add(variablePart, "%s %s", declared(name, shape), where)
}

// limit reads a bound as a single number if it can, and otherwise as one for each entry.
func (l *lowerer) limit(e syntax.Expr, absent float64, shape []int, name string) []float64 {
	if e == nil {
		return []float64{absent}
	}
	l.checkNames(l.top(), e)
	a := l.numbers(e, l.top())
	if !a.node.IsConstant() {
		fail(e, "a bound must be constant, but %s is not; state it as a constraint", a.at.Quote())
	}
	l.checkRange(a, "this bound", bound{func(x float64) bool { return x == absent || finite.holds(x) }, "finite or " + numberText(absent)})
	return l.compact(l.fitted(a, shape, name))
}

func (l *lowerer) compact(constant *node) []float64 {
	if x, ok := constant.Number(); ok {
		return []float64{x}
	}
	return l.g.Values(constant)
}

func (l *lowerer) box(s *syntax.Var, shape []int) (vi.Set, *node) {
	box := set.Box{Low: l.limit(s.Low, math.Inf(-1), shape, s.Name.Name), High: l.limit(s.High, math.Inf(1), shape, s.Name.Name)}
	start := make([]float64, max(len(box.Low), len(box.High)))
	for i := range start {
		switch low, high := box.Low[i%len(box.Low)], box.High[i%len(box.High)]; {
		case low > high:
			entry := vi.Array{Name: s.Name.Name, Shape: shape}.EntryName(i)
			fail(s.High, "no value is left for %s: its lower bound %s is above its upper bound %s", entry, numberText(low), numberText(high))
		case finite.holds(low) && finite.holds(high):
			start[i] = low/2 + high/2
		case finite.holds(low):
			start[i] = low + 1
		case finite.holds(high):
			start[i] = high - 1
		}
	}
	if len(start) == 1 {
		return box, l.g.Full(start[0], shape...)
	}
	return box, l.g.Const(start, shape...)
}

// namedSet reads a simplex or a ball, and returns its centre too.
func (l *lowerer) namedSet(e syntax.Expr, shape []int, name string) (vi.Set, *node) {
	call, _ := e.(*syntax.Call)
	if word, ok := e.(*syntax.Name); ok {
		call = &syntax.Call{Span: word.Span, Func: word}
	}
	sets := []string{"simplex", "ball", "l1ball"}
	if call == nil || !slices.Contains(sets, call.Func.Name) {
		advice := ""
		if call != nil {
			advice = syntax.Suggest(call.Func.Name, sets)
		}
		fail(e, "a set is [lo, hi], simplex, simplex(total), ball(radius) or l1ball(radius); variables are continuous%s", advice)
	}
	if call.Func.Name != "simplex" {
		radius := constant(l.numbers(matchArguments(call, []string{"radius"}, 1)[0], l.top()), "a radius")
		l.checkRange(radius, "a radius", notNegative)
		r, _ := l.fitted(radius, nil, "a radius").Number()
		if call.Func.Name == "ball" {
			return set.Ball{Radius: r}, l.g.Full(0, shape...)
		}
		return set.L1Ball{Radius: r}, l.g.Full(0, shape...)
	}
	if len(shape) == 0 {
		fail(e, "a simplex needs a vector; give %s a size, or write in [0, 1] for a single share", name)
	}
	last := len(shape) - 1
	total := array{node: l.g.Number(1), at: call.Span}
	if arg := matchArguments(call, []string{"total"}, 0)[0]; arg != nil {
		total = constant(l.numbers(arg, l.top()), "the total of a simplex")
		l.checkRange(total, "the total of a simplex", notNegative)
	}
	if total.rank() == len(shape) && total.shape()[last] == 1 {
		total = l.reshaped(total, total.shape()[:last]...)
	}
	totals := l.fitted(total, shape[:last], "the total for "+declared(name, shape))
	centre := l.g.Div(l.g.Reshape(totals, append(slices.Clone(shape[:last]), 1)...), l.g.Number(float64(shape[last])))
	return set.Simplex{Size: shape[last], Total: l.compact(totals)}, l.g.Broadcast(centre, shape)
}

func (l *lowerer) startOf(s *syntax.Var, shape []int) *node {
	var start array
	if l.isLaw(s.Start) {
		start = l.anyArray(l.law(s.Start).draw(shape, s.Name.Name), s.Start)
	} else {
		l.checkNames(l.top(), s.Start)
		start = l.array(s.Start, l.top())
	}
	l.checkRange(numeric(start), "a start", finite)
	if slices.ContainsFunc(graph.Walk(start.node), func(n *node) bool { return n.Op == graph.Input || n.Op == graph.State || n.Op == graph.External }) {
		fail(s.Start, "a start is a constant or a distribution, and cannot depend on a variable, a state or an external value")
	}
	return l.fitted(start, shape, s.Name.Name)
}

// A selection is some entries of a variable.
type selection struct {
	*variable
	entries []int
}

// selection recognizes an array that only picks from a variable.
func (l *lowerer) selection(a array) (selection, bool) {
	n := a.node
	if !n.OnInput() {
		return selection{}, false
	}
	entries := graph.Span(0, n.Size())
	for {
		switch n.Op {
		case graph.Gather:
			entries = graph.Pick(n.Index, entries)
		case graph.Broadcast:
			entries = graph.Pick(graph.Offsets(n.Shape, graph.Strides(n.Args[0].Shape, n.Shape)), entries)
		case graph.Reshape:
		default:
			return selection{l.variableOf[n], entries}, l.variableOf[n] != nil
		}
		n = n.Args[0]
	}
}

// claim makes a statement the owner of some entries.
func (l *lowerer) claim(chosen selection, at, statement syntax.Node) {
	if chosen.Role != vi.Decision {
		fail(at, "%s is a multiplier, which its constraint owns", chosen.Name)
	}
	line := statement.Where().Line
	for _, entry := range chosen.entries {
		switch owner := chosen.owners[entry]; owner {
		case 0:
			chosen.owners[entry] = line
		case line:
			fail(at, "%s has two owners in this statement; each entry needs exactly one, so make the target differ for each item of the loop", chosen.EntryName(entry))
		default:
			fail(at, "%s already has an owner, on line %d; each entry needs exactly one objective or operator", chosen.EntryName(entry), owner)
		}
	}
}

func (l *lowerer) checkOwned(v *variable, at syntax.Node) {
	first, unowned := slices.Index(v.owners, 0), 0
	if first < 0 || l.ownersUnknown {
		return
	}
	for _, owner := range v.owners {
		if owner == 0 {
			unowned++
		}
	}
	subject := v.Name
	if unowned < len(v.owners) {
		if subject = v.EntryName(first); unowned > 1 {
			subject += " or " + plural(unowned-1, "other entry", "other entries")
		}
	}
	fail(at, "nobody chooses %s; name it after over in an objective or after on in an operator, or make it a param", subject)
}

// addTerm adds values to some entries of a variable's part of V.
func (l *lowerer) addTerm(chosen selection, values *node) {
	chosen.terms = append(chosen.terms, l.g.Scatter(values, chosen.entries, chosen.Shape...))
}
