package graph

import (
	"math"
	"slices"
)

func without(shape []int, axis int) []int { return slices.Delete(slices.Clone(shape), axis, axis+1) }

// spread undoes the dropping of an axis: it repeats x along that axis of shape.
func (g *Graph) spread(x *Node, axis int, shape []int) *Node {
	kept := slices.Clone(shape)
	kept[axis] = 1
	return g.Broadcast(g.Reshape(x, kept...), shape)
}

// Sum adds along an axis, which it drops.
func (g *Graph) Sum(x *Node, axis int) *Node {
	shape, length := without(x.Shape, axis), x.Shape[axis]
	switch {
	case length == 1:
		return g.Reshape(x, shape...)
	case x.Size() == 0:
		return g.Full(0, shape...)
	case x.Sparse != nil && axis == 0:
		return g.MatMul(g.Full(1, length), x)
	case x.Sparse != nil:
		return g.MatMul(x, g.Full(1, length))
	case x.Op == Broadcast:
		core := x.Args[0]
		padded := slices.Concat(slices.Repeat([]int{1}, len(x.Shape)-len(core.Shape)), core.Shape)
		repeats := float64(length / padded[axis])
		return g.Broadcast(g.Scale(repeats, g.Sum(g.Reshape(core, padded...), axis)), shape)
	}
	return g.linear(x, func(x *Node) *Node {
		return g.node(&Node{Op: Sum, Shape: shape, Args: []*Node{g.symmetrize(x)}, Axis: axis})
	})
}

// SumAll adds all entries.
func (g *Graph) SumAll(x *Node) *Node {
	if x.Sparse != nil || x.Op == Broadcast {
		return g.SumAll(g.Sum(x, 0))
	}
	return g.Sum(g.Reshape(x, x.Size()), 0)
}

// sumTo is the transpose of Broadcast: it adds the entries of x that a shape would be repeated to.
func (g *Graph) sumTo(x *Node, shape []int) *Node {
	if SizeOf(shape) == 1 {
		return g.Reshape(g.SumAll(x), shape...)
	}
	strides := Strides(shape, x.Shape)
	for axis := len(strides) - 1; axis >= 0; axis-- {
		if strides[axis] == 0 {
			x = g.Sum(x, axis)
		}
	}
	return g.Reshape(x, shape...)
}

// Largest is the maximum along an axis, which it drops.
func (g *Graph) Largest(x *Node, axis int) *Node {
	shape := without(x.Shape, axis)
	switch x.Shape[axis] {
	case 0:
		return g.Full(math.Inf(-1), shape...)
	case 1:
		return g.Reshape(x, shape...)
	}
	return g.node(&Node{Op: Largest, Shape: shape, Args: []*Node{x}, Axis: axis})
}

// Smallest is the minimum along an axis, which it drops.
func (g *Graph) Smallest(x *Node, axis int) *Node { return g.Neg(g.Largest(g.Neg(x), axis)) }

// Prod multiplies along an axis, which it drops. It is a tree of products, whose derivatives are
// right at zeros too.
func (g *Graph) Prod(x *Node, axis int) *Node {
	shape, length := without(x.Shape, axis), x.Shape[axis]
	switch length {
	case 0:
		return g.Full(1, shape...)
	case 1:
		return g.Reshape(x, shape...)
	}
	half := length / 2
	product := g.Prod(g.Mul(g.Take(x, axis, Span(0, half)), g.Take(x, axis, Span(half, half))), axis)
	return g.Mul(product, g.Prod(g.Take(x, axis, Span(2*half, length%2)), axis))
}

// Norm is the Euclidean length along an axis, which it drops. Its derivative at 0 is 0.
func (g *Graph) Norm(x *Node, axis int) *Node { return g.Apply(Root, g.Sum(g.Mul(x, x), axis)) }

// LogSumExp is log Σ exp along an axis, which it drops. It does not overflow.
func (g *Graph) LogSumExp(x *Node, axis int) *Node {
	top, weights := g.shiftedExp(x, axis)
	return g.Add(top, g.Apply(Log, g.Sum(weights, axis)))
}

// Softmax is exp(x), scaled to add up to 1 along an axis.
func (g *Graph) Softmax(x *Node, axis int) *Node {
	_, weights := g.shiftedExp(x, axis)
	return g.Div(weights, g.spread(g.Sum(weights, axis), axis, x.Shape))
}

func (g *Graph) shiftedExp(x *Node, axis int) (top, weights *Node) {
	top = g.Apply(Stop, g.Largest(x, axis))
	return top, g.Apply(Exp, g.Sub(x, g.spread(top, axis, x.Shape)))
}

// CumSum is the running sum along an axis.
func (g *Graph) CumSum(x *Node, axis int) *Node {
	if x.Shape[axis] <= 1 {
		return x
	}
	return g.node(&Node{Op: CumSum, Shape: x.Shape, Args: []*Node{x}, Axis: axis})
}

func (g *Graph) reversed(x *Node, axis int) *Node {
	backwards := Span(0, x.Shape[axis])
	slices.Reverse(backwards)
	return g.Take(x, axis, backwards)
}
