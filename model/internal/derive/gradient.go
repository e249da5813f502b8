package derive

import (
	"maps"
	"slices"

	"github.com/poise/poise/model/internal/graph"
)

// A Gradient has the shape of a variable. In each chosen entry, the mean of the sum of its two parts
// is the derivative of the chooser's expected cost. Its other entries mean nothing.
type Gradient struct {
	// Direct holds the expectations inside the cost fixed.
	Direct *graph.Node
	// ThroughMeans is E[∂cost/∂m]·∂g/∂x, summed over the expectations m = E(g).
	ThroughMeans *graph.Node
}

// Gradients has one for the variable of each choice.
//
// It is the backward pass with a row for each player, kept sparse by dropping the entries that the
// player cannot move: a nudge of q[i] comes back through sum(q) to q[i] alone. Where no entry of a
// node is moved by two players, their rows add up to one, and the plain backward pass takes over.
func (d *Deriver) Gradients(game Game) map[*graph.Node]Gradient {
	s := &sweep{reach: d.newReach(game, graph.Carries), alone: game.Costs.Size() == 1,
		terms: map[*node][]adjoint{}, totals: map[*node][]*node{}}
	players := graph.Span(0, game.Costs.Size())
	s.run(game.Costs, adjoint{players, players, d.g.Full(1, len(players))})
	direct := s.totals
	s.totals = map[*node][]*node{}
	// An expectation is newer than those inside it, so its adjoint is complete when its turn comes.
	for _, m := range slices.Backward(d.Inputs(game.Costs)) {
		if d.averaged[m] != nil && s.terms[m] != nil {
			a := s.merge(s.terms[m])
			previous := d.g.Deriving(m)
			a.values = d.Expect(a.values)
			d.g.At(previous)
			s.run(d.averaged[m], a)
		}
	}
	gradients := map[*node]Gradient{}
	for _, choice := range game.Choices {
		x := choice.Input
		if _, known := gradients[x]; !known {
			gradients[x] = Gradient{d.g.Total(direct[x], x.Shape), d.g.Total(s.totals[x], x.Shape)}
		}
	}
	return gradients
}

type sweep struct {
	*reach
	alone  bool
	terms  map[*node][]adjoint // What has arrived at each node.
	totals map[*node][]*node   // The same for the chosen variables, in their own shapes.
}

// run takes an adjoint from root back to the chosen variables and the hidden ones.
func (s *sweep) run(root *node, seed adjoint) {
	nodes := graph.WalkWhere(graph.Carries, root)
	var plain, weights []*node
	if s.alone {
		plain, weights = []*node{root}, []*node{s.g.Scatter(seed.values, seed.entries, root.Shape...)}
	} else {
		s.send(root, seed)
	}
	for _, n := range slices.Backward(nodes) {
		if s.terms[n] == nil || s.averaged[n] != nil {
			continue
		}
		previous := s.g.Deriving(n)
		a := s.merge(s.terms[n])
		delete(s.terms, n)
		if slices.Contains(s.movers(n), several) {
			s.pull(n, a)
		} else {
			plain, weights = append(plain, n), append(weights, s.g.Scatter(a.values, a.entries, n.Shape...))
		}
		s.g.At(previous)
	}
	if plain == nil {
		return
	}
	leaves := s.leaves(nodes)
	for i, gradient := range s.g.Backward(plain, weights, leaves...) {
		switch x := leaves[i]; {
		case gradient.Is(0):
		case s.choices[x] != nil:
			s.totals[x] = append(s.totals[x], gradient)
		default:
			s.sendToMovers(x, gradient)
		}
	}
}

// leaves picks the variables that the players move.
func (s *sweep) leaves(nodes []*node) []*node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool {
		return s.choices[n] == nil && (s.averaged[n] == nil || s.movers(n) == nil)
	})
}

func (s *sweep) send(to *node, a adjoint) {
	movers := s.movers(to)
	if movers == nil {
		return
	}
	switch a = s.prune(a, movers); {
	case len(a.entries) == 0:
	case s.choices[to] != nil:
		s.totals[to] = append(s.totals[to], s.g.Scatter(a.values, a.entries, to.Shape...))
	default:
		s.terms[to] = append(s.terms[to], a)
	}
}

// sendToMovers splits the plain pass's adjoint back into the players' rows.
func (s *sweep) sendToMovers(to, total *node) {
	var a adjoint
	for entry, m := range s.movers(to) {
		if m > nobody {
			a.players, a.entries = append(a.players, int(m)), append(a.entries, entry)
		}
	}
	a.values = s.gather(total, a.entries)
	s.send(to, a)
}

// pull takes the adjoint of n to its arguments.
func (s *sweep) pull(n *node, a adjoint) {
	if n.Op == graph.Concat {
		starts, pairs := offsets(n), make([][]int, len(n.Args))
		for k, entry := range a.entries {
			part := partAt(starts, entry)
			pairs[part] = append(pairs[part], k)
		}
		for part, arg := range n.Args {
			b := s.subset(a, pairs[part])
			for k := range b.entries {
				b.entries[k] -= starts[part]
			}
			s.send(arg, b)
		}
		return
	}
	for i, arg := range n.Args {
		if !graph.Carries(n, i) || s.movers(arg) == nil {
			continue
		}
		switch l := s.link(n, i); {
		case l.fan != nil:
			s.pullFan(n, arg, a, sortFan(l.fan, s.movers(arg)))
		case l.index != nil:
			s.send(arg, adjoint{a.players, graph.Pick(l.index, a.entries), a.values})
		case n.Op == graph.Reshape:
			s.send(arg, a)
		default:
			s.send(arg, s.chain(n, i, s.prune(a, s.movers(arg))))
		}
	}
}

// chain applies the slope of an elementwise node.
func (s *sweep) chain(n *node, i int, a adjoint) adjoint {
	g := s.g
	if len(a.entries) == n.Size() && graph.Consecutive(a.entries) {
		a.values = g.Reshape(g.Chain(n, i, g.Reshape(a.values, n.Shape...)), n.Size())
		return a
	}
	slope := s.gather(g.Broadcast(g.Chain(n, i, g.Number(1)), n.Shape), a.entries)
	if n.Op == graph.If || n.Op == graph.Min || n.Op == graph.Max {
		a.values = g.Apply(graph.Gate, slope, a.values)
	} else {
		a.values = g.Apply(graph.Gate, a.values, slope)
	}
	return a
}

func (s *sweep) pullFan(n, arg *node, a adjoint, f sortedFan) {
	if s.pullShared(n, a, f) {
		return
	}
	b, from := s.expand(a, f)
	switch n.Op {
	case graph.Largest:
		b.values = s.g.Apply(graph.Gate, s.gather(s.g.Shares(n), b.entries), b.values)
	case graph.Lookup:
		b.values = s.g.Apply(graph.Gate, s.chosenRows(n.Args[1], from, arg, b.entries), b.values)
	case graph.Deposit:
		b.values = s.g.Apply(graph.Gate, s.chosenRows(n.Args[1], b.entries, n, from), b.values)
	}
	s.send(arg, b)
}

// chosenRows is 1 where the index behind each picked entry names the row of the table's entry.
func (s *sweep) chosenRows(index *node, picked []int, table *node, entries []int) *node {
	width := graph.SizeOf(table.Shape[1:])
	positions, rows := make([]int, len(picked)), make([]float64, len(picked))
	for k := range picked {
		positions[k], rows[k] = picked[k]/width, float64(entries[k]/width)
	}
	return s.g.Apply(graph.Equal, s.gather(index, positions), s.g.Const(rows, len(rows)))
}

// pullShared deals with a few totals of many entries that every player moves, as in a variance.
// Going back through one would pair every player with every entry; instead each total gets a plain
// backward pass, which its users share. It declines if that is no cheaper.
func (s *sweep) pullShared(n *node, a adjoint, f sortedFan) bool {
	const nodeOverhead = 16
	pairs := 0
	for _, entry := range a.entries {
		pairs += len(f.run(entry, several))
	}
	if pairs <= 4*len(f.sources) {
		return false
	}
	users := map[int][]int{}
	for k, entry := range a.entries {
		users[entry] = append(users[entry], k)
	}
	nodes, pass := graph.WalkWhere(graph.Carries, n), 0
	for _, behind := range nodes {
		pass += behind.Size() + nodeOverhead
	}
	if pairs <= len(users)*pass {
		return false
	}
	leaves := s.leaves(nodes)
	for _, entry := range slices.Sorted(maps.Keys(users)) {
		shared := s.subset(a, users[entry])
		for i, gradient := range s.g.EntryGradient(n, entry, leaves...) {
			x := leaves[i]
			if !gradient.Is(0) {
				b, _ := s.expand(shared, sortFan(axisFan(1, x.Size(), 1, n.Size()), s.movers(x)))
				b.values = s.g.Apply(graph.Gate, b.values, s.gather(gradient, b.entries))
				s.send(x, b)
			}
		}
	}
	return true
}
