package derive

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/poise/poise/model/internal/graph"
)

// An adjoint is a sparse matrix of players by entries of some node: values[k] is the derivative of
// the cost of players[k] in entries[k].
type adjoint struct {
	players, entries []int
	values           *node
}

func (a adjoint) key(k int) int64 { return int64(a.players[k])<<32 | int64(a.entries[k]) }

func (s *sweep) gather(x *node, index []int) *node { return s.g.Gather(x, index, len(index)) }

func (s *sweep) subset(a adjoint, kept []int) adjoint {
	return adjoint{graph.Pick(a.players, kept), graph.Pick(a.entries, kept), s.gather(a.values, kept)}
}

// prune drops the pairs in which the player does not move the entry.
func (s *sweep) prune(a adjoint, movers []mover) adjoint {
	moves := func(k int) bool { return movers[a.entries[k]].includes(a.players[k]) }
	first := 0
	for first < len(a.entries) && moves(first) {
		first++
	}
	if first == len(a.entries) {
		return a
	}
	kept := graph.Span(0, first)
	for k := first; k < len(a.entries); k++ {
		if moves(k) {
			kept = append(kept, k)
		}
	}
	return s.subset(a, kept)
}

// merge adds adjoints. Its result has each pair once, in order.
func (s *sweep) merge(terms []adjoint) adjoint {
	a := terms[0]
	var values []*node
	for _, term := range terms {
		values = append(values, term.values)
	}
	differs := func(b adjoint) bool {
		return !slices.Equal(a.entries, b.entries) || !slices.Equal(a.players, b.players)
	}
	if slices.ContainsFunc(terms[1:], differs) {
		a = adjoint{values: s.g.Concat(values...)}
		for _, term := range terms {
			a.players, a.entries = append(a.players, term.players...), append(a.entries, term.entries...)
		}
	} else {
		a.values = s.g.Total(values, a.values.Shape)
	}
	ordered := true
	for k := 1; k < len(a.entries) && ordered; k++ {
		ordered = a.key(k-1) < a.key(k)
	}
	if ordered {
		return a
	}
	order := graph.Span(0, len(a.entries))
	slices.SortFunc(order, func(j, k int) int { return cmp.Compare(a.key(j), a.key(k)) })
	var distinct []int
	place := make([]int, len(order))
	for i, k := range order {
		if i == 0 || a.key(k) != a.key(order[i-1]) {
			distinct = append(distinct, k)
		}
		place[k] = len(distinct) - 1
	}
	return adjoint{graph.Pick(a.players, distinct), graph.Pick(a.entries, distinct), s.g.Scatter(a.values, place, len(distinct))}
}

// A sortedFan has the edges of each group in the order of their sources' movers, so that those
// which concern one player are found without reading the rest.
type sortedFan struct {
	*fan
	edges  []int
	movers []mover
}

func sortFan(f *fan, movers []mover) sortedFan {
	byEdge, edges := graph.Pick(movers, f.sources), graph.Span(0, len(f.sources))
	for k, first := range f.starts[:len(f.starts)-1] {
		if end := f.starts[k+1]; !slices.IsSorted(byEdge[first:end]) {
			slices.SortFunc(edges[first:end], func(a, b int) int { return cmp.Or(int(byEdge[a]-byEdge[b]), a-b) })
		}
	}
	return sortedFan{fan: f, edges: edges, movers: graph.Pick(byEdge, edges)}
}

// run returns the edges into an entry whose sources have exactly this mover.
func (f sortedFan) run(entry int, m mover) []int {
	k := f.group(entry)
	movers := f.movers[f.starts[k]:f.starts[k+1]]
	if len(movers) == 0 || movers[0] > m {
		return nil
	}
	first, _ := slices.BinarySearch(movers, m)
	end := first
	if end < len(movers) && movers[end] == m {
		if end++; end < len(movers) && movers[end] == m {
			end, _ = slices.BinarySearch(movers, m+1)
		}
	}
	return f.edges[f.starts[k]+first : f.starts[k]+end]
}

// expand takes an adjoint back along the edges that concern each player. It also returns the entry
// that each new pair came from.
func (s *sweep) expand(a adjoint, f sortedFan) (_ adjoint, from []int) {
	pairs, sources := make([]int, 0, len(a.entries)), make([]int, 0, len(a.entries))
	weights := make([]float64, 0, len(a.entries))
	for k, entry := range a.entries {
		for _, m := range [2]mover{several, mover(a.players[k])} {
			for _, edge := range f.run(entry, m) {
				if weight := f.weight(entry, edge); weight != 0 {
					pairs, sources, weights = append(pairs, k), append(sources, f.sources[edge]), append(weights, weight)
				}
			}
		}
		if len(pairs) > graph.MaxSize {
			panic(&graph.Error{Message: fmt.Sprintf("the players' derivatives have more than %d terms, which is the limit: couple them through sums, means or a sparse matrix", graph.MaxSize)})
		}
	}
	values := s.g.Mul(s.gather(a.values, pairs), s.g.Const(weights, len(weights)))
	return adjoint{graph.Pick(a.players, pairs), sources, values}, graph.Pick(a.entries, pairs)
}
