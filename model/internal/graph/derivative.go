package graph

import (
	"math"
	"slices"
)

// Carries reports whether derivatives flow between n and its argument i. They do not through Stop,
// a comparison, a condition, an index, a draw's parameter or an external call.
func Carries(n *Node, i int) bool {
	switch n.Op {
	case Gamma, Poisson, Categorical, External:
		return false
	case Lookup, Deposit:
		return i == 0
	case If:
		return i > 0
	}
	return n.Args[i].OnInput() && (!n.Op.Elementwise() || n.Op == Gate || n.Op.row().slope != nil)
}

// Chain is d·∂n/∂Args[i], entry by entry, for an elementwise n that Carries along i. It is both the
// forward and the backward rule. The shape of d need only broadcast with n's.
func (g *Graph) Chain(n *Node, i int, d *Node) *Node { return g.chain(n, i, d, d.has(gated)) }

// chain is Chain. With keepZeros, the result is 0 where d is, even if the slope is not finite.
func (g *Graph) chain(n *Node, i int, d *Node, keepZeros bool) *Node {
	switch n.Op {
	case If:
		branches := []*Node{n.Args[0], g.Number(0), g.Number(0)}
		branches[i] = d
		return g.Apply(If, branches...)
	case Gate:
		if i == 0 {
			return g.Apply(Gate, d, n.Args[1])
		}
		return g.Apply(Gate, n.Args[0], d)
	}
	slope := n.Op.row().slope(g, n, i)
	switch {
	case n.Op == Min || n.Op == Max:
		return g.Apply(Gate, slope, d)
	case keepZeros:
		// What belongs to a branch not taken stays zero, whatever the slopes inside the branch.
		return g.Apply(Gate, d, slope)
	}
	return g.Mul(d, slope)
}

// Shares is ∂n/∂Args[0] for a Largest n, in the shape of Args[0]: 1 at the maximum, split equally
// at a tie. It jumps where an entry crosses the midpoint of the two largest.
func (g *Graph) Shares(n *Node) *Node {
	x := n.Args[0]
	leads, count := g.leaders(n)
	others := g.Largest(g.Apply(If, leads, g.Number(-math.MaxFloat64), x), n.Axis)
	second := g.Apply(If, g.Apply(Equal, count, g.Number(1)), others, n)
	midpoint := g.Add(g.Scale(0.5, n), g.Scale(0.5, second))
	above := g.Apply(Step, x, g.spread(midpoint, n.Axis, x.Shape))
	return g.Div(above, g.spread(g.Sum(above, n.Axis), n.Axis, x.Shape))
}

// leaders marks the entries that attain a Largest, and counts them.
func (g *Graph) leaders(n *Node) (leads, count *Node) {
	x := n.Args[0]
	leads = g.Apply(Equal, x, g.spread(n, n.Axis, x.Shape))
	return leads, g.Sum(leads, n.Axis)
}

// Deriving makes the nodes made from now on part of n's derivative. Like At, it returns the
// previous origin.
func (g *Graph) Deriving(n *Node) Origin {
	origin := n.Origin
	origin.Derivative = true
	return g.At(origin)
}

// Gradient is the derivative of the sum of y's entries with respect to each of the Input nodes wrt.
// It honours Stop.
func (g *Graph) Gradient(y *Node, wrt ...*Node) []*Node {
	return g.Backward([]*Node{y}, []*Node{g.Full(1, y.Shape...)}, wrt...)
}

// EntryGradient is the Gradient of one entry of y. A slope that is not finite does not spoil it from
// behind the other entries.
func (g *Graph) EntryGradient(y *Node, entry int, wrt ...*Node) []*Node {
	return g.backward([]*Node{g.Gather(y, []int{entry})}, []*Node{g.Number(1)}, wrt, true)
}

// Backward is the gradient of Σ weights[i]·roots[i], with the weights held fixed. Where nothing
// depends on an input, its gradient Is(0).
func (g *Graph) Backward(roots, weights []*Node, wrt ...*Node) []*Node {
	return g.backward(roots, weights, wrt, false)
}

func (g *Graph) backward(roots, weights, wrt []*Node, keepZeros bool) []*Node {
	origin := g.origin
	defer g.At(origin)
	nodes := WalkWhere(Carries, roots...)
	needed := map[*Node]bool{}
	for _, n := range wrt {
		needed[n] = true
	}
	for _, n := range nodes {
		for i, arg := range n.Args {
			needed[n] = needed[n] || needed[arg] && Carries(n, i)
		}
	}
	terms := map[*Node][]*Node{}
	for i, root := range roots {
		terms[root] = append(terms[root], weights[i])
	}
	for _, n := range slices.Backward(nodes) {
		if !needed[n] || len(terms[n]) == 0 || len(n.Args) == 0 {
			continue
		}
		g.Deriving(n)
		adjoint := g.Total(terms[n], n.Shape)
		first := 0
		for i, arg := range n.Args {
			switch {
			case !needed[arg] || !Carries(n, i):
			case n.Op == Concat:
				terms[arg] = append(terms[arg], g.Slice(adjoint, first, arg.Shape...))
			case keepZeros && n.Op.Elementwise():
				terms[arg] = append(terms[arg], g.chain(n, i, adjoint, true))
			default:
				terms[arg] = append(terms[arg], g.pull(n, i, adjoint))
			}
			first += arg.Size()
		}
	}
	origin.Derivative = true
	g.At(origin)
	gradients := make([]*Node, len(wrt))
	for i, n := range wrt {
		gradients[i] = g.Total(terms[n], n.Shape)
	}
	return gradients
}

// pull is the backward rule: what the adjoint of n adds to that of argument i, along which n
// Carries. It does not cover Concat, whose rule is a Slice.
func (g *Graph) pull(n *Node, i int, adjoint *Node) *Node {
	x := n.Args[i]
	switch n.Op {
	case Reshape:
		return g.Reshape(adjoint, x.Shape...)
	case Broadcast:
		return g.sumTo(adjoint, x.Shape)
	case Gather:
		return g.Scatter(adjoint, n.Index, x.Shape...)
	case Scatter:
		return g.Gather(adjoint, n.Index, x.Shape...)
	case Lookup:
		return g.Deposit(adjoint, n.Args[1], x.Shape[0])
	case Deposit:
		return g.Lookup(adjoint, n.Args[1])
	case Sum:
		return g.spread(adjoint, n.Axis, x.Shape)
	case Largest:
		return g.Apply(Gate, g.Shares(n), g.spread(adjoint, n.Axis, x.Shape))
	case CumSum:
		return g.reversed(g.CumSum(g.reversed(adjoint, n.Axis), n.Axis), n.Axis)
	case Product:
		return g.Product(g.Transpose(n.Args[0]), adjoint, n.Axis)
	}
	return g.Chain(n, i, adjoint)
}

// Forward is the derivative of each root when the Input nodes move along their tangents. With
// throughStop it ignores Stop, and so is the derivative of the values themselves.
func (g *Graph) Forward(roots []*Node, tangents map[*Node]*Node, throughStop bool) []*Node {
	defer g.At(g.origin)
	follow := func(n *Node, i int) bool { return Carries(n, i) || throughStop && n.Op == Stop }
	moved := map[*Node]*Node{}
	for _, n := range WalkWhere(follow, roots...) {
		g.Deriving(n)
		args := make([]*Node, len(n.Args))
		for i, arg := range n.Args {
			if follow(n, i) {
				args[i] = moved[arg]
			}
		}
		switch {
		case n.Op == Input:
			moved[n] = tangents[n]
		case slices.ContainsFunc(args, func(d *Node) bool { return d != nil }):
			moved[n] = g.push(n, args)
		}
	}
	results := imagesOf(roots, moved)
	for i, result := range results {
		if result == nil {
			results[i] = g.Full(0, roots[i].Shape...)
		}
	}
	return results
}

// push is the forward rule. A nil tangent is zero.
func (g *Graph) push(n *Node, tangents []*Node) *Node {
	switch {
	case n.Op == Stop:
		return tangents[0]
	case n.Op == Largest:
		leads, count := g.leaders(n)
		return g.Div(g.Sum(g.Apply(Gate, leads, tangents[0]), n.Axis), count)
	case n.Op.Elementwise():
		var terms []*Node
		for i, d := range tangents {
			switch {
			case d == nil:
			case n.Op == Sqrt || n.Op == Pow:
				// An infinite slope at the edge of the domain matters only if the argument moves.
				terms = append(terms, g.Apply(Gate, d, n.Op.row().slope(g, n, i)))
			default:
				terms = append(terms, g.Chain(n, i, d))
			}
		}
		return g.Total(terms, n.Shape)
	}
	// The rest are linear in the arguments that carry derivatives.
	for i, arg := range n.Args {
		switch {
		case tangents[i] != nil:
		case n.Op == Concat:
			tangents[i] = g.Full(0, arg.Shape...)
		default:
			tangents[i] = arg
		}
	}
	return g.rebuild(n, tangents...)
}
