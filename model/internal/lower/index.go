package lower

import (
	"fmt"
	"math"
	"slices"

	"github.com/poise/poise/model/internal/graph"
	"github.com/poise/poise/model/internal/syntax"
)

// A subscript picks positions, counted from 0, along one axis. The zero value takes the whole axis.
type subscript struct {
	// The positions are in static if they are constant, and otherwise in varying.
	static  []int
	varying *node
	frame   *frame
	shape   []int
	// paired is set for a list that runs in step with the other lists, as in NumPy, rather than
	// across them like a slice.
	paired bool
	at     syntax.Span
}

func (sub subscript) whole() bool { return sub.static == nil && sub.varying == nil }

func (l *lowerer) index(e *syntax.Index, s *scope) value {
	x := l.eval(e.X, s)
	indices := make([]*array, len(e.Indices))
	for i, index := range e.Indices {
		if _, colon := index.(*syntax.Colon); !colon {
			a := l.operand(index, s)
			indices[i] = &a
		}
	}
	if r, ok := x.(records); ok {
		return l.indexRecords(r, indices, e)
	}
	return l.subarray(regular(l.anyArray(x, e.X)), indices, e)
}

// subarray indexes an array. A nil index takes its whole axis.
func (l *lowerer) subarray(x array, indices []*array, at syntax.Node) array {
	if len(indices) > x.rank() {
		fail(at, "%s, so it cannot take %s", x.described(), plural(len(indices), "index", "indices"))
	}
	subs := make([]subscript, len(indices))
	var ragged *frame
	for i, index := range indices {
		if index == nil {
			continue
		}
		a := l.unmasked(*index, x, i)
		if a.ragged {
			// Its frame stands for the result's first axis.
			if ragged != nil || a.rank() > 0 || slices.ContainsFunc(subs[:i], func(s subscript) bool { return s.whole() || len(s.shape) > 0 }) {
				panic(irregular{})
			}
			ragged = a.frame
		}
		if subs[i] = l.subscript(a, x, i); ragged != nil && subs[i].paired {
			panic(irregular{})
		}
	}
	apart := func(f *frame) bool { return ragged != nil && !ragged.parent.within(f) }
	if apart(x.frame) || slices.ContainsFunc(indices, func(a *array) bool { return a != nil && !a.ragged && apart(a.frame) }) {
		panic(irregular{})
	}
	result := l.take(x, subs, at)
	result.ragged = ragged != nil
	return result
}

// unmasked turns a comparison into the positions at which it holds.
func (l *lowerer) unmasked(index, x array, axis int) array {
	if !index.mask {
		return index
	}
	if regular(index).rank() != 1 || !index.node.IsConstant() {
		fail(index.at, "a comparison can be an index only if it is a constant vector; multiply by it, or choose with if(…)")
	}
	if index.size() != x.shape()[axis] {
		fail(index.at, "%s, but axis %d of %s has length %d", index.described(), axis+1, x.at.Quote(), x.shape()[axis])
	}
	return l.where(index)
}

func (l *lowerer) subscript(index, x array, axis int) subscript {
	sub := subscript{frame: index.frame, shape: index.shape(), at: index.at, paired: index.rank() > 0 && !index.run && !index.text}
	length := x.shape()[axis]
	switch {
	case index.text && x.axis(axis) == nil && index.among != nil && len(index.among.codes) == length && index.among.repeated() < 0:
		// A plain list lines up with the loop's labels, as it does with a variable that has them.
		sub.static = l.positions(l.g.Values(index.node), index.among, index, x)
	case index.text && x.axis(axis) == nil:
		fail(index.at, "%s is text, but axis %d of %s, of length %d, has no labels; index it by position, or give it labels with reshape(%[3]s, LABELS)",
			index.at.Quote(), axis+1, x.at.Quote(), length)
	case index.text && index.node.IsConstant():
		sub.static = l.positions(l.g.Values(index.node), x.axes[axis], index, x)
	case index.text:
		l.positions(l.outcomes(index), x.axes[axis], index, x)
		table := slices.Repeat([]float64{math.NaN()}, len(l.labels.names))
		for position, code := range slices.Backward(x.axes[axis].codes) {
			table[int(code)] = float64(position)
		}
		sub.varying, sub.paired = l.g.Lookup(l.g.Const(table, len(table)), index.node), index.rank() > 0
	case index.node.IsConstant():
		sub.static = checkPositions(l.g.Values(index.node), length, index, x, axis)
	case length == 0:
		fail(index.at, "%s is empty", x.at.Quote())
	case l.variableOf[index.node] != nil:
		fail(index.at, "%s is a continuous variable, so it cannot be an index; choose weights in a simplex instead", index.at.Quote())
	default:
		checkPositions(l.outcomes(index), length, index, x, axis)
		sub.varying = l.fromZero(index.node)
	}
	return sub
}

// fromZero is index − 1.
func (l *lowerer) fromZero(index *node) *node {
	if index.Op == graph.Add && index.Args[0].Is(1) {
		return index.Args[1]
	}
	return l.g.Sub(index, l.g.Number(1))
}

func checkPositions(values []float64, length int, index, x array, axis int) []int {
	positions := make([]int, len(values))
	for i, value := range values {
		if positions[i] = wholeNumber(value, index, "an index") - 1; positions[i] >= 0 && positions[i] < length {
			continue
		}
		message := fmt.Sprintf("index %s is out of range: %s", numberText(value), x.described())
		switch {
		case value == 0:
			message += "; indices count from 1"
		case value < 0:
			message += fmt.Sprintf("; the last index is %d", length)
		case x.axis(axis) != nil:
			message += "; a number is a position, and a label goes in quotes"
		}
		panic(outOfRange{syntax.Errorf(index.at, "%s", message)})
	}
	return positions
}

// take applies subscripts to the first axes of x.
func (l *lowerer) take(x array, subs []subscript, at syntax.Node) array {
	// A random scalar picks whole slabs, which is cheaper than picking each entry.
	for i, sub := range subs {
		if sub.varying != nil && len(sub.varying.Shape) == 0 {
			moved := l.g.Transpose(x.node, toFront(len(x.node.Shape), x.lead()+i)...)
			slab := x.holding(l.g.Lookup(moved, sub.varying), x.frame)
			if x.axes != nil {
				slab.axes = slices.Delete(slices.Clone(x.axes), i, i+1)
			}
			return l.take(slab, slices.Delete(slices.Clone(subs), i, i+1), at)
		}
	}
	for len(subs) > 0 && subs[len(subs)-1].whole() {
		subs = subs[:len(subs)-1]
	}
	if len(subs) == 0 {
		return x
	}
	p := planTake(x, subs)
	result := x.holding(nil, p.frame)
	result.axes, result.tall = p.axes, x.tall && len(p.shape) == 2
	switch {
	case x.frame == nil && len(subs) == 1 && subs[0].varying != nil:
		result.node = l.g.Lookup(x.node, subs[0].varying)
	case x.frame == nil && x.rank() == 2 && x.node.IsConstant():
		result.node = l.submatrix(x.node, subs)
	}
	if result.node == nil {
		l.spend(at, p.frame.before(p.shape)...)
		result.node = l.takeEntries(x, subs, p)
	}
	return result
}

// A takePlan lays out the result of indexing.
type takePlan struct {
	frame *frame
	shape []int
	axes  []*axis
	// ends has, for each axis of the source, where the axes that it gives end in shape.
	ends []int
}

func planTake(x array, subs []subscript) takePlan {
	p := takePlan{frame: x.frame}
	var paired []int
	for _, sub := range subs {
		p.frame = deeper(p.frame, sub.frame)
		if !sub.paired {
			continue
		}
		joint, ok := graph.JointShape(paired, sub.shape)
		if !ok {
			fail(sub.at, "lists in one index are taken in step, but their shapes %s and %s differ; for a block, write A[rows][:, columns]", shapeText(paired), shapeText(sub.shape))
		}
		paired = joint
	}
	pairedEnd := -1
	for i, length := range x.shape() {
		switch {
		case i >= len(subs) || subs[i].whole():
			p.shape, p.axes = append(p.shape, length), append(p.axes, x.axis(i))
		case subs[i].paired && pairedEnd >= 0:
			p.ends = append(p.ends, pairedEnd)
			clear(p.axes[pairedEnd-len(paired) : pairedEnd])
			continue
		default:
			sub, shape := subs[i], subs[i].shape
			if sub.paired {
				shape, pairedEnd = paired, len(p.shape)+len(paired)
			}
			p.shape, p.axes = append(p.shape, shape...), append(p.axes, make([]*axis, len(shape))...)
			if x.axis(i) != nil && len(shape) == 1 && sub.frame == nil && len(sub.static) == shape[0] {
				p.axes[len(p.axes)-1] = &axis{codes: graph.Pick(x.axes[i].codes, sub.static)}
			}
		}
		p.ends = append(p.ends, len(p.shape))
	}
	return p
}

// submatrix keeps some rows and columns of a constant without listing their entries, so that a
// sparse one stays sparse. It returns nil if the subscripts do anything else.
func (l *lowerer) submatrix(matrix *node, subs []subscript) *node {
	if len(subs) == 2 && (subs[0].paired && subs[1].paired || subs[0].frame != nil && subs[1].frame != nil) {
		return nil
	}
	for _, sub := range subs {
		if !sub.whole() && (sub.varying != nil || len(sub.frame.before(sub.shape)) != 1) {
			return nil
		}
	}
	for axis, sub := range subs {
		if !sub.whole() && !(len(sub.static) == matrix.Shape[axis] && graph.Consecutive(sub.static)) {
			matrix = l.g.Take(matrix, axis, sub.static)
		}
	}
	if len(subs) == 2 && subs[1].frame != nil {
		return l.g.Transpose(matrix)
	}
	return matrix
}

// takeEntries works out where in x each entry of the result lies.
func (l *lowerer) takeEntries(x array, subs []subscript, p takePlan) *node {
	shape, steps := p.frame.before(p.shape), graph.Strides(x.shape(), x.shape())
	lead := len(shape) - len(p.shape)
	strides := make([]int, len(shape))
	for i := range x.shape() {
		if i >= len(subs) || subs[i].whole() {
			strides[lead+p.ends[i]-1] = steps[i]
		}
	}
	flat := graph.Offsets(shape, strides)
	add := func(positions []int, own []int, step int) {
		for entry, at := range graph.Offsets(shape, graph.Strides(own, shape)) {
			flat[entry] += positions[at] * step
		}
	}
	if x.frame != nil {
		add(p.frame.owners(x.frame), p.frame.before(padded(nil, len(p.shape))), x.size())
	}
	var moving []*node
	for i, sub := range subs {
		if sub.whole() {
			continue
		}
		own := slices.Concat(padded(sub.shape, p.ends[i]), padded(nil, len(p.shape)-p.ends[i]))
		index := array{node: sub.varying, frame: sub.frame}
		switch {
		case sub.varying != nil:
			// A lookup, unlike a product, makes a position out of range NaN.
			length := x.shape()[i]
			index.node = l.g.Lookup(l.wholes(graph.Offsets([]int{length}, steps[i:i+1]), 0, length), sub.varying)
			moving = append(moving, l.aligned(l.reshaped(index, own...), p.frame, len(own)))
		case sub.frame == nil:
			add(sub.static, own, steps[i])
		case sub.frame == p.frame:
			add(sub.static, p.frame.before(own), steps[i])
		default:
			var lifted []int
			size := graph.SizeOf(own)
			for _, owner := range p.frame.owners(sub.frame) {
				lifted = append(lifted, sub.static[owner*size:][:size]...)
			}
			add(lifted, p.frame.before(own), steps[i])
		}
	}
	if moving == nil {
		return l.g.Gather(x.node, flat, shape...)
	}
	position := l.wholes(flat, 0, shape...)
	for _, offset := range moving {
		position = l.g.Add(position, offset)
	}
	return l.g.Lookup(l.g.Reshape(x.node, x.node.Size()), position)
}
