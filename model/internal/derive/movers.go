package derive

import (
	"slices"

	"github.com/poise/poise/model/internal/graph"
)

// A mover is the player whose choice can change an entry, or one of the constants below. Naming too
// many players costs time but is never wrong.
type mover int32

const (
	several mover = -2
	nobody  mover = -1
)

func (m mover) includes(player int) bool { return m == several || int(m) == player }

func (m mover) join(other mover) mover {
	switch {
	case m == nobody || m == other:
		return other
	case other == nobody:
		return m
	}
	return several
}

// A reach traces the players' choices forwards, along the arguments that follow accepts.
type reach struct {
	*Deriver
	follow  func(n *node, i int) bool
	choices map[*node][]Choice
	known   map[*node][]mover
	links   map[edge]link
}

type edge struct {
	node *node
	arg  int
}

func (d *Deriver) newReach(game Game, follow func(*node, int) bool) *reach {
	r := &reach{Deriver: d, follow: follow, choices: map[*node][]Choice{}, known: map[*node][]mover{}, links: map[edge]link{}}
	for _, choice := range game.Choices {
		r.choices[choice.Input] = append(r.choices[choice.Input], choice)
	}
	return r
}

func (r *reach) link(n *node, i int) link {
	l, known := r.links[edge{n, i}]
	if !known {
		l = linkOf(n, i, r.arguments(n)[i])
		r.links[edge{n, i}] = l
	}
	return l
}

// movers has one for each entry of n, or is nil if nobody moves any. Nodes may share the slice.
func (r *reach) movers(n *node) []mover {
	if n.IsConstant() {
		return nil
	}
	movers, known := r.known[n]
	if !known {
		movers = r.trace(n)
		if !slices.ContainsFunc(movers, func(m mover) bool { return m != nobody }) {
			movers = nil
		}
		r.known[n] = movers
	}
	return movers
}

func (r *reach) trace(n *node) []mover {
	switch {
	case r.averaged[n] != nil:
		return r.movers(r.averaged[n])
	case r.choices[n] != nil:
		movers := slices.Repeat([]mover{nobody}, n.Size())
		for _, choice := range r.choices[n] {
			for k, entry := range choice.Entries {
				movers[entry] = mover(choice.Players[k])
			}
		}
		return movers
	case n.Op == graph.State:
		// A state may lead back to itself, so it is judged as a whole.
		if r.follow(n, 0) && slices.ContainsFunc(r.Inputs(n), func(x *node) bool { return r.choices[x] != nil }) {
			return slices.Repeat([]mover{several}, n.Size())
		}
	case n.Op == graph.Concat:
		movers := slices.Repeat([]mover{nobody}, n.Size())
		for i, first := range offsets(n)[:len(n.Args)] {
			copy(movers[first:], r.movers(n.Args[i]))
		}
		return movers
	}
	var movers []mover
	for i, arg := range n.Args {
		if !r.follow(n, i) || r.movers(arg) == nil {
			continue
		}
		moved := spread(n, r.link(n, i), r.movers(arg))
		if movers != nil && !slices.Equal(movers, moved) {
			moved = slices.Clone(moved)
			for entry, m := range movers {
				moved[entry] = moved[entry].join(m)
			}
		}
		movers = moved
	}
	return movers
}

// spread carries the movers of an argument along its link to n.
func spread(n *node, l link, from []mover) []mover {
	if l.fan == nil && l.index == nil {
		return from
	}
	if l.fan == nil {
		return graph.Pick(from, l.index)
	}
	f := l.fan
	groups := slices.Repeat([]mover{nobody}, len(f.starts)-1)
	for k := range groups {
		for _, source := range f.sources[f.starts[k]:f.starts[k+1]] {
			groups[k] = groups[k].join(from[source])
		}
	}
	movers := make([]mover, n.Size())
	for entry := range movers {
		k := f.group(entry)
		if movers[entry] = groups[k]; groups[k] != several || n.Op != graph.Product {
			continue
		}
		// The zeros of a matrix may keep players apart.
		m := nobody
		for edge := f.starts[k]; edge < f.starts[k+1] && m != several; edge++ {
			if f.weight(entry, edge) != 0 {
				m = m.join(from[f.sources[edge]])
			}
		}
		movers[entry] = m
	}
	return movers
}
