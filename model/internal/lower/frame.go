package lower

import (
	"slices"

	"github.com/poise/poise/model/internal/graph"
)

// A frame is the items of a loop, all evaluated at once. The frame of a loop inside another has an
// item for each pair. The nil frame, outside all loops, has one item.
type frame struct {
	parent *frame
	// up has, for each item, the parent's item that it belongs to. It never decreases.
	up []int
}

// newFrame has lengths[k] items for item k of parent.
func newFrame(parent *frame, lengths []int) *frame {
	f := &frame{parent: parent}
	for item, length := range lengths {
		f.up = append(f.up, slices.Repeat([]int{item}, length)...)
	}
	return f
}

func (f *frame) items() int {
	if f == nil {
		return 1
	}
	return len(f.up)
}

// before puts the frame's axis before a shape.
func (f *frame) before(shape []int) []int {
	if f == nil {
		return shape
	}
	return slices.Concat([]int{len(f.up)}, shape)
}

// within reports whether f is outer or lies inside it.
func (f *frame) within(outer *frame) bool {
	for f != outer && f != nil {
		f = f.parent
	}
	return f == outer
}

// owners has, for each item, the item of an outer frame that it belongs to.
func (f *frame) owners(outer *frame) []int {
	if f == outer {
		return graph.Span(0, f.items())
	}
	owners := f.up
	for f = f.parent; f != outer; f = f.parent {
		owners = graph.Pick(f.up, owners)
	}
	return owners
}

// evenly returns how many items belong to each of an outer frame, if that is one number.
func (f *frame) evenly(outer *frame) (each int, ok bool) {
	each = f.items() / outer.items()
	if each == 0 {
		return 0, f.items() == 0
	}
	for item, owner := range f.owners(outer) {
		if owner != item/each {
			return 0, false
		}
	}
	return each, true
}

// deepest is the frame in which the arrays meet.
func deepest(arrays ...array) *frame {
	var f *frame
	for _, a := range arrays {
		f = deeper(f, a.frame)
	}
	return f
}

func deeper(a, b *frame) *frame {
	switch {
	case a.within(b):
		return a
	case b.within(a):
		return b
	}
	panic(irregular{})
}

// lift repeats a for the items of a frame inside its own.
func (l *lowerer) lift(a array, f *frame) array {
	if a.frame == f {
		return a
	}
	shape := f.before(a.shape())
	if each, ok := f.evenly(a.frame); a.frame == nil {
		a.node = l.g.Broadcast(a.node, shape)
	} else if ok {
		column := l.reshaped(a, padded(a.shape(), a.rank()+1)...).node
		a.node = l.g.Reshape(l.g.Broadcast(column, a.frame.before(slices.Concat([]int{each}, a.shape()))), shape...)
	} else {
		a.node = l.g.Take(a.node, 0, f.owners(a.frame))
	}
	a.frame = f
	return a
}

// vectors cuts a vector into one for each item of a frame, of the given lengths.
func (l *lowerer) vectors(all *node, f *frame, lengths []int) array {
	if slices.Min(lengths) == slices.Max(lengths) {
		return array{node: l.g.Reshape(all, f.before(lengths[:1])...), frame: f}
	}
	return array{node: all, frame: newFrame(f, lengths), ragged: true}
}

// joinRagged reports whether any of the arrays is ragged, and then puts those in one frame.
func joinRagged(args []array) bool {
	first := slices.IndexFunc(args, func(a array) bool { return a.ragged })
	if first < 0 {
		return false
	}
	f, rank := args[first].frame, args[first].rank()
	for i, a := range args {
		switch {
		case a.ragged && a.rank() == rank && a.frame.parent == f.parent && slices.Equal(a.frame.up, f.up):
			args[i].frame = f
		case a.ragged || a.rank() > rank || !f.parent.within(a.frame):
			panic(irregular{})
		}
	}
	return true
}

// total adds up a's items for each item of an outer frame.
func (l *lowerer) total(a array, outer *frame) array {
	result := array{frame: outer, axes: a.axes}
	if each, ok := a.frame.evenly(outer); ok {
		stacked := l.g.Reshape(a.node, outer.before(slices.Concat([]int{each}, a.shape()))...)
		result.node = l.g.Sum(stacked, result.lead())
		return result
	}
	result.node = l.g.Reshape(l.addRows(a.node, a.frame.owners(outer), outer.items()), outer.before(a.shape())...)
	return result
}

// addRows is so many rows of zeros, with row k of x added to row to[k].
func (l *lowerer) addRows(x *node, to []int, rows int) *node {
	width := graph.SizeOf(x.Shape[1:])
	index := graph.Offsets([]int{len(to), width}, []int{0, 1})
	for k := range index {
		index[k] += to[k/width] * width
	}
	return l.g.Scatter(x, index, slices.Concat([]int{rows}, x.Shape[1:])...)
}
