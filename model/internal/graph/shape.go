package graph

import (
	"math"
	"slices"
)

// JointShape is the shape to which two shapes broadcast, if there is one.
func JointShape(a, b []int) (joint []int, ok bool) {
	if len(a) < len(b) {
		a, b = b, a
	}
	joint = slices.Clone(a)
	for i, size := range b {
		switch at := &joint[len(a)-len(b)+i]; {
		case *at == 1:
			*at = size
		case size != 1 && size != *at:
			return nil, false
		}
	}
	return joint, true
}

func (g *Graph) joint(a, b []int) []int {
	joint, ok := JointShape(a, b)
	if !ok {
		g.fail("the shapes %v and %v do not broadcast", a, b)
	}
	return joint
}

// Strides gives, for each axis of shape, the step between entries of an array of shape from that
// is broadcast to it.
func Strides(from, shape []int) []int {
	strides := make([]int, len(shape))
	step := 1
	for i := 1; i <= len(from); i++ {
		if size := from[len(from)-i]; size != 1 {
			strides[len(shape)-i] = step
			step *= size
		}
	}
	return strides
}

// Offsets lists, in row-major order, where the entries of an array with these strides lie.
func Offsets(shape, strides []int) []int {
	offsets := make([]int, SizeOf(shape))
	if len(offsets) == 0 {
		return offsets
	}
	filled := 1
	for axis := len(shape) - 1; axis >= 0; axis-- {
		for i := filled; i < filled*shape[axis]; i++ {
			offsets[i] = offsets[i-filled] + strides[axis]
		}
		filled *= shape[axis]
	}
	return offsets
}

// linear builds a linear function of x, with x's numeric factor outside it.
func (g *Graph) linear(x *Node, build func(*Node) *Node) *Node {
	factor, rest := g.split(x)
	return g.Scale(factor, build(rest))
}

// Reshape gives the entries of x another shape.
func (g *Graph) Reshape(x *Node, shape ...int) *Node {
	switch {
	case slices.Equal(x.Shape, shape):
		return x
	case g.sizeWithin(shape, MaxConstantSize) != x.Size():
		g.fail("an array of shape %v cannot take the shape %v", x.Shape, shape)
	case x.Op == Broadcast && x.Args[0].Size() == 1:
		return g.Broadcast(x.Args[0], shape)
	case x.IsConstant():
		return g.Const(g.Values(x), shape...)
	case x.Op == Reshape:
		return g.Reshape(x.Args[0], shape...)
	case x.Op == Gather, x.Op == Scatter, x.Op == Concat:
		return g.node(&Node{Op: x.Op, Shape: shape, Args: x.Args, Index: x.Index})
	}
	if factor, rest := g.split(x); factor != 1 {
		return g.Scale(factor, g.Reshape(rest, shape...))
	}
	return g.node(&Node{Op: Reshape, Shape: shape, Args: []*Node{x}})
}

// Broadcast repeats x to fill a shape, as NumPy does.
func (g *Graph) Broadcast(x *Node, shape []int) *Node {
	if slices.Equal(x.Shape, shape) {
		return x
	}
	if !slices.Equal(g.joint(x.Shape, shape), shape) {
		g.fail("the shape %v does not broadcast to %v", x.Shape, shape)
	}
	if SizeOf(shape) == 0 {
		return g.Const(nil, shape...)
	}
	x = x.Unbroadcast()
	trimmed := x.Shape
	for len(trimmed) > 0 && trimmed[0] == 1 {
		trimmed = trimmed[1:]
	}
	if x.Size() == SizeOf(shape) {
		return g.Reshape(x, shape...)
	}
	return g.node(&Node{Op: Broadcast, Shape: shape, Args: []*Node{g.Reshape(x, trimmed...)}})
}

// Gather has entry index[i] of x, counted in row-major order, as its entry i.
func (g *Graph) Gather(x *Node, index []int, shape ...int) *Node {
	size := x.Size()
	if len(index) != SizeOf(shape) || slices.ContainsFunc(index, func(i int) bool { return i < 0 || i >= size }) {
		g.fail("an index is out of range for the shape %v", x.Shape)
	}
	switch {
	case len(index) == 0:
		return g.Const(nil, shape...)
	case len(index) == size && Consecutive(index):
		return g.Reshape(x, shape...)
	case x.Unbroadcast().Size() == 1:
		return g.Broadcast(g.Reshape(x.Unbroadcast()), shape)
	case x.Sparse != nil:
		out := g.allocate(shape)
		for i, at := range index {
			out[i] = x.Sparse.at(at/x.Shape[1], at%x.Shape[1])
		}
		return g.Const(out, shape...)
	}
	switch x.Op {
	case Reshape:
		return g.Gather(x.Args[0], index, shape...)
	case Broadcast:
		return g.Gather(x.Args[0], beforeBroadcast(x, index), shape...)
	case Gather:
		return g.Gather(x.Args[0], Pick(x.Index, index), shape...)
	case Concat:
		first, lowest, highest := 0, slices.Min(index), slices.Max(index)
		for _, part := range x.Args {
			if lowest >= first && highest < first+part.Size() {
				return g.Gather(part, shifted(index, -first), shape...)
			}
			first += part.Size()
		}
	case Scatter:
		if result := g.gatherScattered(x, index, shape); result != nil {
			return result
		}
	}
	if factor, rest := g.split(x); factor != 1 {
		return g.Scale(factor, g.Gather(rest, index, shape...))
	}
	return g.node(&Node{Op: Gather, Shape: shape, Args: []*Node{x}, Index: index})
}

func beforeBroadcast(x *Node, index []int) []int {
	strides := Strides(x.Args[0].Shape, x.Shape)
	before := make([]int, len(index))
	for i, at := range index {
		for axis := len(strides) - 1; axis >= 0; axis-- {
			before[i] += at % x.Shape[axis] * strides[axis]
			at /= x.Shape[axis]
		}
	}
	return before
}

// gatherScattered scatters only what is gathered. It returns nil if that saves nothing.
func (g *Graph) gatherScattered(x *Node, index, shape []int) *Node {
	if slices.Equal(x.Index, index) && len(index) == 1 {
		return g.Reshape(x.Args[0], shape...)
	}
	if len(x.Index) > 8*len(index)+64 {
		return nil
	}
	place := make(map[int]int, len(index))
	for i, at := range index {
		place[at] = i
	}
	if len(place) < len(index) {
		return nil
	}
	var from, to []int
	for i, at := range x.Index {
		if j, wanted := place[at]; wanted {
			from, to = append(from, i), append(to, j)
		}
	}
	return g.Scatter(g.Gather(x.Args[0], from, len(from)), to, shape...)
}

// Scatter is an array of zeros in which entry i of x has been added to entry index[i].
func (g *Graph) Scatter(x *Node, index []int, shape ...int) *Node {
	size := g.sizeWithin(shape, MaxConstantSize)
	if len(index) != x.Size() || slices.ContainsFunc(index, func(i int) bool { return i < 0 || i >= size }) {
		g.fail("an index is out of range for the shape %v", shape)
	}
	if len(index) == 0 || x.Is(0) {
		return g.Full(0, shape...)
	}
	if len(index) == size {
		inverse := slices.Repeat([]int{-1}, size)
		for i, at := range index {
			inverse[at] = i
		}
		if !slices.Contains(inverse, -1) {
			return g.Gather(x, inverse, shape...)
		}
	}
	if x.Op == Scatter {
		return g.Scatter(x.Args[0], Pick(index, x.Index), shape...)
	}
	return g.linear(x, func(x *Node) *Node {
		return g.node(&Node{Op: Scatter, Shape: shape, Args: []*Node{x}, Index: index})
	})
}

// Concat is the vector of the entries of all parts, each in row-major order. Reshaped, it stacks
// arrays or joins them along their first axis.
func (g *Graph) Concat(parts ...*Node) *Node {
	var args []*Node
	size := 0
	for _, part := range parts {
		if part.Op == Reshape {
			part = part.Args[0]
		}
		if part.Size() > 0 {
			args, size = append(args, part), size+part.Size()
		}
	}
	if len(args) == 1 {
		return g.Reshape(args[0], size)
	}
	return g.node(&Node{Op: Concat, Shape: []int{size}, Args: args})
}

// Slice is the entries of x from first on, in row-major order, that fill a shape.
func (g *Graph) Slice(x *Node, first int, shape ...int) *Node {
	return g.Gather(x, Span(first, SizeOf(shape)), shape...)
}

// Take keeps the given indices along one axis.
func (g *Graph) Take(x *Node, axis int, indices []int) *Node {
	outer, length, inner := Around(x.Shape, axis)
	shape := slices.Clone(x.Shape)
	shape[axis] = len(indices)
	if slices.ContainsFunc(indices, func(i int) bool { return i < 0 || i >= length }) {
		g.fail("an index is out of range for the shape %v", x.Shape)
	}
	if x.Sparse != nil && len(indices) > 1 {
		if axis == 1 {
			return g.Transpose(g.Take(g.Transpose(x), 0, indices))
		}
		return g.SparseConst(x.Sparse.takeRows(indices), shape[0], shape[1])
	}
	index := make([]int, 0, g.sizeWithin(shape, MaxConstantSize))
	for o := range outer {
		for _, at := range indices {
			for i := range inner {
				index = append(index, (o*length+at)*inner+i)
			}
		}
	}
	return g.Gather(x, index, shape...)
}

// Transpose makes axis axes[i] of x its axis i. Without axes it reverses them.
func (g *Graph) Transpose(x *Node, axes ...int) *Node {
	if len(axes) == 0 {
		axes = Span(0, len(x.Shape))
		slices.Reverse(axes)
	}
	if Consecutive(axes) {
		return x
	}
	shape := Pick(x.Shape, axes)
	if x.IsConstant() && len(axes) == 2 {
		return g.transposeMatrix(x)
	}
	g.sizeWithin(shape, MaxConstantSize)
	return g.Gather(x, Offsets(shape, Pick(Strides(x.Shape, x.Shape), axes)), shape...)
}

// Lookup takes rows of table, that is, entries along its first axis, by an index that may vary.
// Its shape is index's followed by that of a row. An index that names no row gives NaN.
func (g *Graph) Lookup(table, index *Node) *Node {
	shape := slices.Concat(index.Shape, table.Shape[1:])
	if table.Shape[0] == 0 {
		return g.Full(math.NaN(), shape...)
	}
	if index.IsConstant() {
		var indices []int
		for _, at := range g.Values(index) {
			if row, ok := RowAt(at, table.Shape[0]); ok {
				indices = append(indices, row)
			}
		}
		if len(indices) == index.Size() {
			return g.Reshape(g.Take(table, 0, indices), shape...)
		}
	}
	return g.node(&Node{Op: Lookup, Shape: shape, Args: []*Node{table, index}})
}

// Deposit is the transpose of Lookup: that many rows of zeros, to which those of x are added.
// An index that names no row makes all of them NaN.
func (g *Graph) Deposit(x, index *Node, rows int) *Node {
	shape := slices.Concat([]int{rows}, x.Shape[len(index.Shape):])
	return g.node(&Node{Op: Deposit, Shape: shape, Args: []*Node{x, index}})
}

// RowAt converts an index, and reports whether it names one of so many rows.
func RowAt(index float64, rows int) (row int, ok bool) {
	row = int(index)
	return row, float64(row) == index && row >= 0 && row < rows
}

// Consecutive reports whether each index is one more than the one before.
func Consecutive(index []int) bool {
	for i, at := range index {
		if at != index[0]+i {
			return false
		}
	}
	return true
}

// Span lists so many indices, from first on.
func Span(first, count int) []int {
	index := make([]int, count)
	for i := range index {
		index[i] = first + i
	}
	return index
}

// Pick has from[index[i]] as its entry i.
func Pick[T any](from []T, index []int) []T {
	picked := make([]T, len(index))
	for i, at := range index {
		picked[i] = from[at]
	}
	return picked
}

func shifted(index []int, by int) []int {
	moved := make([]int, len(index))
	for i, at := range index {
		moved[i] = at + by
	}
	return moved
}
