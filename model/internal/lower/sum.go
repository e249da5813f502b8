package lower

import (
	"slices"

	"github.com/poise/poise/model/internal/graph"
	"github.com/poise/poise/model/internal/syntax"
)

// Sums are how players feel each other. Inside a loop, the forms that modellers write are arranged
// here so that they need no entry for each pair of players.

func sum(c *call) value {
	if c.option("axis") != nil {
		return c.reduce(c.numbers(0), (*graph.Graph).Sum)
	}
	if each, ok := c.args[0].(*syntax.Each); ok {
		return c.sumEach(each, c.scope)
	}
	var all, rows, vectors, scalars []array
	for _, e := range factorsOf(c.args[0]) {
		a := numeric(c.operand(e, c.scope))
		switch all = append(all, a); {
		case a.ragged || a.rank() > 1:
		case a.rank() == 0:
			scalars = append(scalars, a)
		case a.frame == nil:
			vectors = append(vectors, a)
		case a.node.IsConstant():
			rows = append(rows, a)
		}
	}
	// sum(A[i] * x) is A[i] @ x.
	if rows != nil && vectors != nil && len(rows)+len(vectors)+len(scalars) == len(all) {
		if row, vector := c.multiply(rows...), c.multiply(vectors...); row.size() == vector.size() {
			return c.multiply(append(scalars, c.lowerer.anyArray(c.matMul(row, vector), c.args[0]))...)
		}
	}
	return c.sumAll(c.multiply(all...))
}

// factorsOf splits a * b * c.
func factorsOf(e syntax.Expr) (factors []syntax.Expr) {
	for {
		product, ok := e.(*syntax.Binary)
		if !ok || product.Op != "*" {
			factors = append(factors, e)
			slices.Reverse(factors)
			return factors
		}
		factors, e = append(factors, product.Y), product.X
	}
}

// productOf undoes factorsOf. The product stands in the place of another expression.
func productOf(factors []syntax.Expr, in syntax.Node) syntax.Expr {
	product := factors[0]
	for _, factor := range factors[1:] {
		product = &syntax.Binary{Span: in.Where(), Op: "*", X: product, Y: factor}
	}
	return product
}

func (l *lowerer) multiply(factors ...array) array {
	result := factors[0]
	for _, factor := range factors[1:] {
		result = l.entrywise(l.apply(graph.Mul), result, factor)
		result.at = spanning(factors[0].at, factor.at)
	}
	return result
}

func (l *lowerer) sumAll(a array) array {
	if a.frame == nil {
		return a.with(l.g.SumAll(a.node))
	}
	each := a.with(l.g.Sum(l.reshaped(a, a.size()).node, 1))
	if a.ragged {
		return l.total(each, a.frame.parent)
	}
	return each
}

func uses(e syntax.Expr, name *syntax.Name) (used bool) {
	syntax.Names(e, func(n *syntax.Name) { used = used || n.Name == name.Name })
	return used
}

// sumEach adds up the values that a loop gives, however many there are for each item around it.
func (l *lowerer) sumEach(e *syntax.Each, s *scope) array {
	outer := frameOf(e, s)
	if outer != nil && len(e.Loops) == 1 {
		if factor, rest := pulledOut(e, s, outer); rest != nil {
			return l.multiply(l.numbers(factor, s), l.anyArray(l.sumEach(rest, s), e))
		}
		if sum, ok := l.sumOfOthers(e, s, outer); ok {
			return sum
		}
		e, s = l.overSupport(e, s, outer)
	}
	parts := repeat(l, e.Loops, s, outer, func(s *scope, f *frame) array {
		item := l.lift(l.numbers(e.Body, s), f)
		if f == outer {
			return item
		}
		if product := l.asMatrixProduct(item, outer); product != nil {
			return array{node: product, frame: outer}
		}
		return l.total(item, outer)
	})
	if len(parts) == 0 {
		return array{node: l.g.Number(0)}
	}
	sum := parts[0]
	for _, part := range parts[1:] {
		sum = l.entrywise(l.apply(graph.Add), l.anyArray(sum, e.Body), l.anyArray(part, e.Body))
	}
	return sum
}

// splitFactors parts the factors of a product into those that use a name and the rest.
func splitFactors(e syntax.Expr, name *syntax.Name) (inside, outside []syntax.Expr) {
	for _, factor := range factorsOf(e) {
		if uses(factor, name) {
			inside = append(inside, factor)
		} else {
			outside = append(outside, factor)
		}
	}
	return inside, outside
}

// pulledOut turns Σⱼ aᵢ·bⱼ into aᵢ and Σⱼ bⱼ, if it can.
func pulledOut(e *syntax.Each, s *scope, outer *frame) (factor syntax.Expr, rest *syntax.Each) {
	inside, outside := splitFactors(e.Body, e.Loops[0].Name)
	if inside == nil || outside == nil {
		return nil, nil
	}
	rest = &syntax.Each{Span: e.Span, Body: productOf(inside, e.Body), Loops: e.Loops}
	if frameOf(rest, s) == outer {
		return nil, nil
	}
	return productOf(outside, e.Body), rest
}

// overSupport narrows Σⱼ A[i, j]·f(i, j) to the j at which a sparse A is not zero.
func (l *lowerer) overSupport(e *syntax.Each, s *scope, outer *frame) (*syntax.Each, *scope) {
	loop := e.Loops[0]
	for _, factor := range factorsOf(e.Body) {
		entry, ok := factor.(*syntax.Index)
		if !ok || len(entry.Indices) != 2 || uses(entry.X, loop.Name) || frameOf(entry.X, s) != nil || frameOf(loop.List, s) != nil {
			continue
		}
		axis := slices.IndexFunc(entry.Indices, func(index syntax.Expr) bool {
			name, ok := index.(*syntax.Name)
			return ok && name.Name == loop.Name.Name
		})
		if axis < 0 || uses(entry.Indices[1-axis], loop.Name) || frameOf(entry.Indices[1-axis], s) == nil {
			continue
		}
		matrix, _ := l.eval(entry.X, s).(array)
		list, _ := l.eval(loop.List, s).(array)
		other := l.array(entry.Indices[1-axis], s)
		if matrix.node == nil || matrix.node.Sparse == nil || list.node == nil || list.rank() != 1 || list.mask ||
			!list.node.IsConstant() || other.rank() != 0 || !other.node.IsConstant() {
			continue
		}
		matrix.at, list.at, other = entry.X.Where(), loop.List.Where(), l.lift(other, outer)
		indices := []*array{&other, &other}
		indices[axis] = &list
		var support array
		// The loop's condition may yet rule out an index that is out of range.
		if _, failed := catch[outOfRange](l, func() { support = l.where(l.subarray(matrix, indices, entry)) }); failed {
			continue
		}
		const unspellable = " support"
		loop.List = &syntax.Name{Span: list.at, Name: unspellable}
		return &syntax.Each{Span: e.Span, Body: e.Body, Loops: []syntax.Loop{loop}}, s.bind(unspellable, l.subarray(list, []*array{&support}, entry))
	}
	return e, s
}

// asMatrixProduct is the total of items that are each a constant times an entry of one array, as in
// Σⱼ A[i, j]·x[j]. It is nil for any other items.
func (l *lowerer) asMatrixProduct(item array, outer *frame) *node {
	factor, n := item.node.Scaled()
	if outer == nil || item.rank() > 0 || n.Op != graph.Mul || n.Args[0].Op != graph.Const || n.Args[1].Op != graph.Gather {
		return nil
	}
	x, rows := n.Args[1].Args[0], outer.items()
	matrix := &graph.Sparse{Starts: make([]int, rows+1), Columns: n.Args[1].Index, Values: n.Args[0].Data}
	owners := item.frame.owners(outer)
	for k, row := range owners {
		if k > 0 && row == owners[k-1] && matrix.Columns[k] <= matrix.Columns[k-1] {
			return nil
		}
		matrix.Starts[row+1]++
	}
	for row := range rows {
		matrix.Starts[row+1] += matrix.Starts[row]
	}
	var constant *node
	if len(owners) == rows*x.Size() {
		constant = l.g.Const(matrix.Values, rows, x.Size())
	} else {
		constant = l.g.SparseConst(matrix, rows, x.Size())
	}
	return l.g.Scale(factor, l.g.MatMul(constant, l.g.Reshape(x, x.Size())))
}
