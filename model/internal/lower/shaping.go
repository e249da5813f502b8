package lower

import (
	"slices"

	"github.com/poise/poise/model/internal/graph"
	"github.com/poise/poise/model/internal/syntax"
)

func softmax(c *call) value {
	a := c.numbers(0)
	if a.rank() == 0 {
		fail(a.at, "softmax needs a vector, but %s; for a single chance, write sigmoid(%s)", a.described(), a.at.Quote())
	}
	along := c.axisOf(a)
	if along < 0 {
		along = a.rank() - 1
	}
	result := a.with(c.g.Softmax(a.node, a.lead()+along))
	result.axes = a.axes
	return result
}

func cumsum(c *call) value {
	a := c.numbers(0)
	along := c.axisOf(a)
	if along < 0 && a.rank() != 1 {
		a = c.reshaped(a, a.size())
	}
	result := a.with(c.g.CumSum(a.node, a.lead()+max(along, 0)))
	result.axes = a.axes
	return result
}

func transpose(c *call) value {
	a := c.array(0)
	order := graph.Span(0, len(a.node.Shape))
	slices.Reverse(order[a.lead():])
	result := a.holding(c.g.Transpose(a.node, order...), a.frame)
	result.axes = slices.Clone(a.axes)
	slices.Reverse(result.axes)
	return result
}

func flatten(c *call) value {
	a := c.array(0)
	return c.reshaped(a, a.size())
}

// dimensions reads sizes and lists of labels.
func (l *lowerer) dimensions(dims []syntax.Expr, s *scope, least int) (shape []int, axes []*axis) {
	if len(dims) > maxRank {
		fail(dims[maxRank], "an array has at most %d axes", maxRank)
	}
	for i, e := range dims {
		a := constant(l.array(e, s), "a dimension")
		var labels *axis
		length := a.size()
		switch {
		case a.rank() == 0 && !a.text:
			length = l.whole(a, "a size")
		case a.rank() == 1:
			labels = l.dimensionLabels(a)
		default:
			fail(e, "a dimension is a size or a list of labels, but %s", a.described())
		}
		if length < least {
			fail(e, "a size must be at least %d, but %s gives %d", max(least, 0), a.at.Quote(), length)
		}
		if shape = append(shape, length); extent(shape) > graph.MaxConstantSize {
			l.exceed(e, "an array has at most %d entries, and one that varies at most %d; use a smaller size", graph.MaxConstantSize, graph.MaxSize)
		}
		if labels != nil {
			if axes == nil {
				axes = make([]*axis, len(dims))
			}
			axes[i] = labels
		}
	}
	return shape, axes
}

// dimensionLabels returns nil for 1..n. Other numbers, such as years, become labels unless they could
// be mistaken for positions.
func (l *lowerer) dimensionLabels(a array) *axis {
	l.spend(a.at, a.size())
	labels := &axis{codes: l.fixed(a, "a dimension")}
	if !a.text {
		names, positions := make([]string, a.size()), true
		for i, x := range labels.codes {
			if position, ok := graph.RowAt(x-1, a.size()); ok && position != i {
				fail(a.at, "%s holds numbers that could be taken for positions, which count from 1; give a size, such as len(%[1]s), or labels in quotes", a.at.Quote())
			}
			if positions = positions && x == float64(i+1); !positions {
				names[i] = numberText(x)
			}
		}
		if positions {
			return nil
		}
		for i := 0; names[i] == ""; i++ {
			names[i] = numberText(labels.codes[i])
		}
		labels.codes = l.g.Values(l.texts(names, len(names)).node)
	}
	if i := labels.repeated(); i >= 0 {
		fail(a.at, "the label %q comes twice in %s; for each label once, write unique(%[2]s)", l.labels.names[int(labels.codes[i])], a.at.Quote())
	}
	return labels
}

// sizes lets a shape be written as one list, as in zeros([2, 3]).
func sizes(args []syntax.Expr) []syntax.Expr {
	if len(args) == 1 {
		if list, ok := args[0].(*syntax.List); ok && len(list.Items) > 0 {
			if _, text := list.Items[0].(*syntax.Text); !text {
				return list.Items
			}
		}
	}
	return args
}

func reshape(c *call) value {
	if len(c.args) < 2 {
		fail(c.Call, "reshape takes an array and its new sizes: reshape(a, rows, columns, …)")
	}
	a := c.array(0)
	shape, axes := c.dimensions(sizes(c.args[1:]), c.scope, -1)
	if free := slices.Index(shape, -1); free >= 0 && graph.SizeOf(shape) != 0 && a.size()%graph.SizeOf(shape) == 0 {
		shape[free] = -a.size() / graph.SizeOf(shape)
	}
	if graph.SizeOf(shape) != a.size() || slices.Min(shape) < 0 {
		fail(c.Call, "%s, and its %s cannot fill the shape %s", a.described(), plural(a.size(), "entry", "entries"), shapeText(shape))
	}
	result := c.reshaped(a, shape...)
	result.axes = axes
	return result
}

func filled(x float64) builtin {
	return builtin{apply: func(c *call) value {
		if len(c.args) == 0 {
			fail(c.Call, "%s takes the size of each axis, as in %[1]s(3)", c.Func.Name)
		}
		shape, axes := c.dimensions(sizes(c.args), c.scope, 0)
		return array{node: c.g.Full(x, shape...), axes: axes}
	}}
}

func concat(c *call) value {
	if len(c.args) == 0 {
		fail(c.Call, "concat takes the arrays to join")
	}
	parts := make([]array, len(c.args))
	for i := range parts {
		if parts[i] = c.array(i); parts[i].rank() == 0 {
			parts[i] = c.reshaped(parts[i], 1)
		}
	}
	first := parts[0]
	along := max(c.axisOf(first), 0)
	for _, part := range parts {
		if part.rank() != first.rank() || !slices.Equal(part.shape()[:along], first.shape()[:along]) ||
			!slices.Equal(part.shape()[along+1:], first.shape()[along+1:]) {
			fail(part.at, "concat joins along axis %d, so the other axes must agree, but %s and %s", along+1, first.described(), part.described())
		}
	}
	result := c.join(parts, along)
	if result.rank() == 1 {
		result.axes = []*axis{joinAxes(parts)}
	}
	return result
}

func outer(c *call) value {
	a, b := c.numbers(0), c.numbers(1)
	return c.entrywise(c.apply(graph.Mul), c.reshaped(a, a.size(), 1), c.reshaped(b, b.size()))
}

func eye(c *call) value {
	shape, axes := c.dimensions(c.args, c.scope, 0)
	result := c.diagonalMatrix(array{node: c.g.Full(1, shape...), at: c.Span})
	result.axes = slices.Repeat(axes, 2)
	if axes == nil {
		result.axes = nil
	}
	return result
}

func diag(c *call) value {
	a := c.numbers(0)
	switch a.rank() {
	case 1:
		return c.diagonalMatrix(a)
	case 2:
		both := subscript{static: graph.Span(0, slices.Min(a.shape())), shape: []int{slices.Min(a.shape())}, paired: true}
		return c.take(a, []subscript{both, both}, c.Call)
	}
	panic(syntax.Errorf(a.at, "diag needs a vector or a matrix, but %s", a.described()))
}

func (l *lowerer) diagonalMatrix(a array) array {
	n := a.size()
	l.spend(a.at, a.node.Shape...)
	if a.frame == nil && a.node.IsConstant() && n*n >= leastSparse {
		return a.with(l.g.SparseConst(&graph.Sparse{Starts: graph.Span(0, n+1), Columns: graph.Span(0, n), Values: l.g.Values(a.node)}, n, n))
	}
	return a.with(l.g.Scatter(a.node, graph.Offsets([]int{a.frame.items(), n}, []int{n * n, n + 1}), a.frame.before([]int{n, n})...))
}

func length(c *call) value {
	v := c.eval(c.args[0], c.scope)
	if r, ok := v.(records); ok && r.rows == nil {
		return array{node: c.g.Number(float64(r.table.Rows))}
	} else if ok && (r.rows.rank() > 0 || r.rows.ragged) {
		v = *r.rows
	}
	a := c.lowerer.anyArray(v, c.args[0])
	if a.ragged {
		return c.total(array{node: c.g.Full(1, a.frame.items()), frame: a.frame}, a.frame.parent)
	}
	if a.rank() == 0 {
		fail(a.at, "%s, so it has no length", a.described())
	}
	return array{node: c.g.Number(float64(a.shape()[0]))}
}
