package lower

import (
	"slices"

	"github.com/poise/poise/model/internal/graph"
	"github.com/poise/poise/model/internal/syntax"
)

func (l *lowerer) eval(e syntax.Expr, s *scope) value {
	if l.steps++; l.steps > maxSteps {
		l.exceed(e, "the model expands to more than %d expressions, which is the limit; work on whole arrays, and name a repeated call with let", maxSteps)
	}
	switch e := e.(type) {
	case *syntax.Number:
		return array{node: l.g.Number(e.Value)}
	case *syntax.Text:
		return l.texts([]string{e.Value})
	case *syntax.Name:
		return l.name(e, s)
	}
	if l.depth++; l.depth > maxDepth {
		l.exceed(e, "this expression is more than %d operations deep, which is the limit; use sum(…) for a long sum", maxDepth)
	}
	previous := l.g.At(originOf(e))
	v := l.compound(e, s)
	if a, ok := v.(array); ok {
		l.checkSize(a, e)
	}
	l.g.At(previous)
	l.depth--
	return v
}

// checkSize also catches a constant that only repeats a few numbers, and so has cost nothing yet.
func (l *lowerer) checkSize(a array, at syntax.Node) {
	if a.rank() > maxRank {
		fail(at, "this array has more than %d axes, which is the limit", maxRank)
	}
	if a.node.Sparse == nil && extent(a.node.Shape) > graph.MaxConstantSize {
		l.exceed(at, "an array of shape %s has more than %d entries, which is the limit; use a smaller size or a sparse matrix", shapeText(a.node.Shape), graph.MaxConstantSize)
	}
}

func (l *lowerer) compound(e syntax.Expr, s *scope) value {
	switch e := e.(type) {
	case *syntax.Unary:
		return l.unary(e, l.operand(e.X, s))
	case *syntax.Binary:
		if product, ok := e.X.(*syntax.Binary); ok && e.Op == "@" && product.Op == "*" {
			return l.scaledMatMul(e, product, s)
		}
		return l.binary(e, l.operand(e.X, s), l.operand(e.Y, s))
	case *syntax.Call:
		return l.call(e, s)
	case *syntax.Index:
		return l.index(e, s)
	case *syntax.Field:
		r, ok := l.eval(e.X, s).(records)
		if !ok {
			fail(e.X, "%s is not a table or one of its rows, so it has no column %s", e.X.Where().Quote(), e.Name.Name)
		}
		return l.field(r, e.Name.Name, e.Name)
	case *syntax.List:
		return l.list(e, s)
	case *syntax.Each:
		return l.collect(e, s)
	}
	panic(syntax.Errorf(e, "expected a value"))
}

func (l *lowerer) apply(op graph.Op) func(...*node) *node {
	return func(args ...*node) *node { return l.g.Apply(op, args...) }
}

func (l *lowerer) unary(e *syntax.Unary, x array) array {
	switch numeric(x); e.Op {
	case "-":
		return l.entrywise(func(x ...*node) *node { return l.g.Neg(x[0]) }, x)
	case "not":
		result := l.entrywise(l.apply(graph.Not), x)
		result.mask = true
		return result
	}
	return x
}

// operators are the binary operators that act entrywise.
var operators = map[string]struct {
	op                     graph.Op
	swapped, negated, mask bool
}{
	"+": {op: graph.Add}, "-": {op: graph.Add}, "*": {op: graph.Mul}, "/": {op: graph.Div}, "^": {op: graph.Pow},
	">": {op: graph.Greater, mask: true}, "<": {op: graph.Greater, swapped: true, mask: true},
	">=": {op: graph.AtLeast, mask: true}, "<=": {op: graph.AtLeast, swapped: true, mask: true},
	"==": {op: graph.Equal, mask: true}, "!=": {op: graph.Equal, negated: true, mask: true},
	"and": {op: graph.And, mask: true}, "or": {op: graph.Or, mask: true},
}

func (l *lowerer) binary(e *syntax.Binary, x, y array) array {
	row := operators[e.Op]
	if row.op == graph.Equal && (x.text || y.text) {
		l.checkComparable(x, y)
	} else {
		x, y = numeric(x), numeric(y)
	}
	switch e.Op {
	case "@":
		return l.matMul(regular(x), regular(y))
	case "..":
		return l.run(regular(x), regular(y))
	case "==":
		if matches, ok := l.sparseMatches(x, y); ok {
			return matches
		}
	}
	result := l.entrywise(func(n ...*node) *node {
		a, b := n[0], n[1]
		switch {
		case e.Op == "-":
			b = l.g.Neg(b)
		case row.swapped:
			a, b = b, a
		case row.negated:
			return l.g.Apply(graph.Not, l.g.Apply(row.op, a, b))
		}
		return l.g.Apply(row.op, a, b)
	}, x, y)
	result.mask = row.mask || e.Op == "*" && x.mask && y.mask
	return result
}

// scaledMatMul reads a * A @ x as a * (A @ x) where a is a scalar that varies, so that A stays constant.
func (l *lowerer) scaledMatMul(e, product *syntax.Binary, s *scope) array {
	scale, matrix, x := l.operand(product.X, s), l.operand(product.Y, s), l.operand(e.Y, s)
	if scale.rank() == 0 && !scale.ragged && !scale.node.IsConstant() && matrix.rank() > 0 && matrix.node.IsConstant() {
		return l.binary(product, scale, l.anyArray(l.binary(e, matrix, x), e))
	}
	return l.binary(e, l.anyArray(l.binary(product, scale, matrix), product), x)
}

// run is first..last.
func (l *lowerer) run(first, last array) array {
	const what = "the end of a range"
	f := deepest(first, last)
	var ends [2][]float64
	for i, end := range []array{first, last} {
		if end.size() != 1 {
			fail(end.at, "%s must be one number, but %s", what, end.described())
		}
		ends[i] = l.g.Values(l.lift(constant(end, what), f).node)
	}
	lengths, total := make([]int, len(ends[0])), 0
	for item := range lengths {
		lengths[item] = max(0, wholeNumber(ends[1][item], last, what)-wholeNumber(ends[0][item], first, what)+1)
		if total += lengths[item]; total > graph.MaxSize {
			break
		}
	}
	l.spend(spanning(first.at, last.at), total)
	values := make([]float64, 0, total)
	for item, length := range lengths {
		for k := range length {
			values = append(values, ends[0][item]+float64(k))
		}
	}
	result := l.vectors(l.g.Const(values, total), f, lengths)
	result.run = true
	return result
}

func (l *lowerer) matMul(a, b array) array {
	inner := max(b.rank()-2, 0)
	_, stacksFit := graph.JointShape(a.shape()[:max(a.rank()-2, 0)], b.shape()[:inner])
	switch at := spanning(a.at, b.at); {
	case a.rank() == 0 || b.rank() == 0:
		fail(at, "@ multiplies vectors and matrices, but %s and %s; scale with *", a.described(), b.described())
	case a.shape()[a.rank()-1] != b.shape()[inner] || !stacksFit:
		advice := ""
		if a.tall || b.tall {
			advice = "; write flatten(matrix(…)) to read a file of one column as a vector"
		}
		fail(at, "the shapes do not fit a matrix product: %s and %s%s", a.described(), b.described(), advice)
	}
	f := deepest(a, b)
	result := array{frame: f, tall: b.tall && a.rank() == 2}
	switch {
	case a.rank() == 2 && b.rank() == 1 && a.axes != nil:
		result.axes = a.axes[:1]
	case a.rank() == 1 && b.rank() == 2 && b.axes != nil:
		result.axes = b.axes[1:]
	}
	switch {
	case b.frame == nil && (a.frame == nil || b.rank() <= 2):
		result.node = l.g.MatMul(a.node, b.node)
	case a.frame == nil && a.rank() <= 2 && b.rank() == 1:
		result.node = l.g.MatMul(b.node, l.g.Transpose(a.node))
	case a.rank() == 1 && b.rank() == 1:
		result.node = l.g.Sum(l.entrywise(l.apply(graph.Mul), a, b).node, 1)
	default:
		// Vectors become matrices, so that the frame is one more axis of a stack.
		rank, left, right := max(a.rank(), b.rank(), 2), a, b
		if b.rank() == 1 {
			right = l.reshaped(b, b.size(), 1)
		}
		left = l.reshaped(left, padded(left.shape(), max(left.rank(), 2))...)
		product := l.g.MatMul(l.aligned(left, f, rank), l.aligned(right, f, rank))
		shape := slices.Clone(product.Shape)
		if a.rank() == 1 {
			shape = slices.Delete(shape, rank-1, rank)
		}
		if b.rank() == 1 {
			shape = shape[:len(shape)-1]
		}
		result.node = l.g.Reshape(product, shape...)
	}
	return result
}

func (l *lowerer) list(e *syntax.List, s *scope) array {
	if values, shape, ok := literal(e, nil); ok {
		return array{node: l.g.Const(values, shape...)}
	}
	items := make([]array, len(e.Items))
	for i, item := range e.Items {
		if each, ok := item.(*syntax.Each); ok {
			if len(items) > 1 {
				fail(each, "a list with for holds nothing else; join lists with concat")
			}
			return l.collect(each, s)
		}
		items[i] = l.array(item, s)
	}
	return l.stack(items)
}

// literal reads a list of plain numbers, or of such lists, without making a node for each.
func literal(e syntax.Expr, values []float64) (_ []float64, shape []int, ok bool) {
	switch e := e.(type) {
	case *syntax.Number:
		return append(values, e.Value), nil, true
	case *syntax.Unary:
		if number, ok := e.X.(*syntax.Number); ok && e.Op == "-" {
			return append(values, -number.Value), nil, true
		}
	case *syntax.List:
		for i, item := range e.Items {
			first := shape
			if values, shape, ok = literal(item, values); !ok || i > 0 && !slices.Equal(first, shape) {
				return nil, nil, false
			}
		}
		return values, append([]int{len(e.Items)}, shape...), true
	}
	return nil, nil, false
}

// stack makes arrays of one shape the items of a new first axis.
func (l *lowerer) stack(items []array) array {
	if len(items) == 0 {
		return array{node: l.g.Const(nil, 0)}
	}
	first := items[0]
	rows := make([]array, len(items))
	for i, item := range items {
		if !slices.Equal(item.shape(), first.shape()) {
			advice := ""
			if item.rank()+first.rank() == 1 {
				advice = "; join numbers and vectors with concat(…)"
			}
			fail(item.at, "the items of a list must have one shape, but %s and %s%s", first.described(), item.described(), advice)
		}
		rows[i] = l.reshaped(item, padded(item.shape(), item.rank()+1)...)
	}
	return l.join(rows, 0)
}

// join lays arrays end to end along an axis. Their other axes agree.
func (l *lowerer) join(parts []array, along int) array {
	first, f := parts[0], deepest(parts...)
	along += len(f.before(nil))
	var order []int
	var nodes []*node
	length := 0
	for _, part := range parts {
		if part.text != first.text {
			fail(part.at, "a list holds numbers or text, not both: %s and %s differ", first.at.Quote(), part.at.Quote())
		}
		n := l.lift(part, f).node
		order = toFront(len(n.Shape), along)
		nodes, length = append(nodes, l.g.Transpose(n, order...)), length+n.Shape[along]
	}
	joined := l.g.Reshape(l.g.Concat(nodes...), append([]int{length}, nodes[0].Shape[1:]...)...)
	back := make([]int, len(order))
	for i, axis := range order {
		back[axis] = i
	}
	return array{node: l.g.Transpose(joined, back...), frame: f, text: first.text, at: first.at}
}

// toFront is the order of axes that puts one first.
func toFront(rank, axis int) []int {
	return slices.Insert(slices.Delete(graph.Span(0, rank), axis, axis+1), 0, axis)
}
