package lower

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/poise/poise/model/internal/graph"
	"github.com/poise/poise/model/internal/syntax"
)

// sumOfOthers is Σⱼ aᵢ·bⱼ over the j with key(j) != key(i), the rivals' total, without an entry for each
// pair. It reports false for any other sum.
//
// It adds the terms before i's own to those after. The total less one's own would lose small rivals to
// rounding, and let one's own term, with its NaNs and its jumps, into the sum and its derivative.
func (l *lowerer) sumOfOthers(e *syntax.Each, s *scope, outer *frame) (sum array, ok bool) {
	loop := e.Loops[0]
	filter, _ := loop.Filter.(*syntax.Binary)
	if outer == nil || len(e.Loops) > 1 || filter == nil || filter.Op != "!=" {
		return array{}, false
	}
	theirs, own := filter.X, filter.Y
	if uses(own, loop.Name) {
		theirs, own = own, theirs
	}
	inside, outside := splitFactors(e.Body, loop.Name)
	if inside == nil {
		inside, outside = outside, nil
	}
	loop.Filter = nil
	all := []syntax.Loop{loop}
	if uses(own, loop.Name) || frameOf(&syntax.Each{Body: &syntax.List{Items: append(slices.Clip(inside), theirs)}, Loops: all}, s) != nil {
		return array{}, false
	}
	catch[irregular](l, func() {
		rival, f := l.enter(all, s, nil)
		const fewest = 8 // for fewer, the pairs cost less
		if f.items() < fewest {
			return
		}
		theirKey, ownKey := l.array(theirs, rival), l.array(own, s)
		if theirKey.text || ownKey.text {
			l.checkComparable(theirKey, ownKey)
		}
		theirKeys, ownKeys := l.keys(theirKey, f), l.keys(ownKey, outer)
		if theirKeys == nil || ownKeys == nil {
			return
		}
		terms := l.numbers(productOf(inside, e.Body), rival)
		sum, ok = array{node: l.allBut(l.lift(terms, deeper(terms.frame, f)).node, theirKeys, ownKeys), frame: outer, axes: terms.axes}, true
	})
	if ok && outside != nil {
		sum = l.multiply(l.numbers(productOf(outside, e.Body), s), l.anyArray(sum, e))
	}
	return sum, ok
}

// keys is a constant's number for each item of a frame, or nil. They must not be all the same, or
// the condition could be there to keep some term from being evaluated.
func (l *lowerer) keys(key array, f *frame) []float64 {
	if key.rank() > 0 || !key.node.IsConstant() || !f.within(key.frame) {
		return nil
	}
	keys := l.g.Values(l.lift(key, f).node)
	if slices.ContainsFunc(keys, math.IsNaN) || slices.Min(keys) == slices.Max(keys) {
		return nil
	}
	return keys
}

// allBut has, for each excluded key, the sum of the rows of terms that have another.
func (l *lowerer) allBut(terms *node, keys, excluded []float64) *node {
	g, n := l.g, len(keys)
	order := graph.Span(0, n)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
	// A running sum starts with a row of zeros, so that its row k adds k terms.
	upwards, downwards := make([]int, n), make([]int, n)
	for rank, j := range order {
		upwards[j], downwards[j] = 1+rank, n-rank
	}
	sorted, smaller, larger := graph.Pick(keys, order), make([]int, len(excluded)), make([]int, len(excluded))
	for i, key := range excluded {
		smaller[i] = sort.SearchFloat64s(sorted, key)
		larger[i] = n - sort.Search(n, func(k int) bool { return sorted[k] > key })
	}
	leading := func(rows, counts []int) *node { return g.Take(g.CumSum(l.addRows(terms, rows, n+1), 0), 0, counts) }
	return g.Add(leading(upwards, smaller), leading(downwards, larger))
}
