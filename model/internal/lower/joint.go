package lower

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/poise/poise/model/internal/graph"
)

// This file has the distributions whose entries are not independent.

const (
	maxCovariance        = 4096
	maxVaryingCovariance = 64
)

// copies returns the leading axes of a shape that must end in that of one draw.
func (c *call) copies(shape, one []int, what string) []int {
	extra := len(shape) - len(one)
	if extra < 0 || !slices.Equal(shape[extra:], one) {
		fail(c.Call, "each draw of %s has shape %s, but %s has shape %s", c.Func.Name, shapeText(one), what, shapeText(shape))
	}
	return shape[:extra]
}

func mvnormal(c *call) law {
	mean, covariance := c.numbers(0), c.numbers(1)
	c.checkRange(mean, "mean of mvnormal", finite)
	c.checkRange(covariance, "the covariance", finite)
	if covariance.rank() != 2 || covariance.shape()[0] != covariance.shape()[1] || covariance.size() == 0 {
		fail(covariance.at, "a covariance must be a square matrix, but %s; for independent entries, write normal(mean, sd)", covariance.described())
	}
	n := covariance.shape()[0]
	shape, ok := graph.JointShape(mean.shape(), []int{n})
	if !ok || shape[len(shape)-1] != n || mean.tall && mean.size() > 1 {
		c.fitted(mean, []int{n}, "a row of the covariance")
	}
	var factor *node
	switch {
	case covariance.node.IsConstant() && n <= maxCovariance:
		factor = c.constantFactor(covariance)
	case n <= maxVaryingCovariance:
		factor = c.varyingFactor(covariance.node)
	default:
		fail(covariance.at, "a covariance has at most %d rows, or %d if it varies; write the draw as mean + loadings @ z, with z normal", maxCovariance, maxVaryingCovariance)
	}
	return law{shape: shape, axes: jointAxes(shape, []array{mean}), centred: mean.node.Is(0), draw: func(shape []int, what string) value {
		c.copies(shape, []int{n}, what)
		centre := c.fitted(mean, shape, what)
		if factor.Is(0) {
			return array{node: centre}
		}
		return array{node: c.g.Add(centre, c.g.MatMul(c.g.Normal(shape...), c.g.Transpose(factor)))}
	}}
}

// constantFactor is L with L·Lᵀ equal to a covariance, which may be singular. It is Cholesky's method
// with the largest remaining share of a variance as each pivot, so that units do not matter.
func (c *call) constantFactor(covariance array) *node {
	const rounding, tolerance = 1e-13, 1e-6
	n, a := covariance.shape()[0], c.g.Values(covariance.node)
	scale := func(i, j int) float64 { return math.Sqrt(math.Abs(a[i*n+i])) * math.Sqrt(math.Abs(a[j*n+j])) }
	left := make([]float64, n)
	for i := range n {
		left[i] = a[i*n+i]
		for j := range i {
			if math.Abs(a[i*n+j]-a[j*n+i]) > tolerance*scale(i, j) {
				fail(covariance.at, "a covariance must be symmetric, but its entries [%d, %d] and [%[2]d, %[1]d] differ", i+1, j+1)
			}
		}
	}
	factor, waiting := make([]float64, n*n), graph.Span(0, n)
	residual := func(i, j, columns int) float64 {
		return a[i*n+j] - floats.Dot(factor[i*n:][:columns], factor[j*n:][:columns])
	}
	for k := range n {
		best, share := -1, rounding*float64(n)
		for place, i := range waiting {
			if a[i*n+i] > 0 && left[i] > share*a[i*n+i] {
				best, share = place, left[i]/a[i*n+i]
			}
		}
		if best < 0 {
			break
		}
		pivot := waiting[best]
		waiting = slices.Delete(waiting, best, best+1)
		factor[pivot*n+k] = math.Sqrt(left[pivot])
		for _, i := range waiting {
			factor[i*n+k] = residual(i, pivot, k) / factor[pivot*n+k]
			left[i] -= factor[i*n+k] * factor[i*n+k]
		}
	}
	for _, i := range waiting {
		for _, j := range waiting {
			if !(math.Abs(residual(i, j, n-len(waiting))) <= tolerance*scale(i, j)) {
				fail(covariance.at, "%s is no covariance: it gives some combination of the entries a negative variance; check its correlations", covariance.at.Quote())
			}
		}
	}
	return c.g.Const(factor, n, n)
}

// varyingFactor is Cholesky's method in the graph, a column at a time.
func (c *call) varyingFactor(rest *node) *node {
	g, n := c.g, rest.Shape[0]
	columns := make([]*node, n)
	for k := range columns {
		below := g.Apply(graph.AtLeast, c.wholes(graph.Span(0, n), 0, n), g.Number(float64(k)))
		pivot := g.Apply(graph.Sqrt, g.Slice(rest, k*n+k))
		columns[k] = g.Div(g.Mul(below, g.Slice(rest, k*n, n)), pivot)
		rest = g.Sub(rest, g.Mul(g.Reshape(columns[k], n, 1), columns[k]))
	}
	return g.Transpose(g.Reshape(g.Concat(columns...), n, n))
}

func categorical(c *call) law {
	weights := c.numbers(0)
	if weights.rank() == 0 || weights.size() == 0 {
		fail(weights.at, "categorical needs a vector of weights, but %s", weights.described())
	}
	last := weights.rank() - 1
	outcomes := weights.shape()[last]
	if weights.tall && outcomes == 1 {
		fail(weights.at, "%s, from a matrix file of one column; write flatten(matrix(…)) to read the file as a vector", weights.described())
	}
	c.checkRange(weights, "a weight", notNegative)
	totals := weights.with(c.g.Sum(weights.node, last))
	c.checkRange(totals, "the sum of the weights", positive)
	return law{shape: weights.shape()[:last], draw: func(shape []int, what string) value {
		c.fitted(totals, shape, what)
		c.spend(c.Call, graph.SizeOf(shape), outcomes)
		index := c.g.Categorical(c.fitted(weights, append(slices.Clone(shape), outcomes), what))
		return array{node: c.g.Add(c.g.Number(1), index), categories: outcomes}
	}}
}

// rowIndices draws a row of each group, so many times over. Group k has sizes[k] rows, after those
// of the groups before it.
func (c *call) rowIndices(sizes []int, shape []int) *node {
	c.spend(c.Call, shape...)
	indices, firsts := make([]*node, graph.SizeOf(shape)), make([]int, len(sizes))
	for k := range indices {
		indices[k] = c.g.RowIndex(sizes[k%len(sizes)])
	}
	for k := 1; k < len(sizes); k++ {
		firsts[k] = firsts[k-1] + sizes[k-1]
	}
	drawn := c.g.Reshape(c.g.Concat(indices...), shape...)
	if len(sizes) == 1 {
		return drawn
	}
	return c.g.Add(drawn, c.wholes(firsts, 0, len(sizes)))
}

func row(c *call) law {
	v := c.eval(c.args[0], c.scope)
	if r, ok := v.(records); ok {
		return c.tableRow(r)
	}
	if by := c.option("by"); by != nil {
		fail(by, "by names a column of a table, but %s is not a table", c.args[0].Where().Quote())
	}
	matrix := c.lowerer.anyArray(v, c.args[0])
	if matrix.text && matrix.rank() == 0 {
		fail(matrix.at, "row needs a table or a matrix; write row(table(%s))", matrix.at.Quote())
	}
	if matrix.rank() == 0 || matrix.size() == 0 {
		fail(matrix.at, "row needs a table or a matrix with some rows, but %s", matrix.described())
	}
	result := law{shape: matrix.shape()[1:], centred: matrix.node.IsConstant() && c.g.Sum(matrix.node, 0).Is(0)}
	if matrix.axes != nil {
		result.axes = matrix.axes[1:]
	}
	result.draw = func(shape []int, what string) value {
		rows := c.rowIndices(matrix.shape()[:1], c.copies(shape, result.shape, what))
		return matrix.holding(c.g.Lookup(matrix.node, rows), nil)
	}
	return result
}

func (c *call) tableRow(r records) law {
	if r.rows != nil && (r.rows.rank() != 1 || r.rows.size() == 0 || !r.rows.node.IsConstant()) {
		fail(c.args[0], "row needs a table, or a constant choice of some of its rows")
	}
	var result law
	sizes, members := []int{r.table.Rows}, r.rows
	if r.rows != nil {
		sizes = r.rows.shape()
	}
	if by := c.option("by"); by != nil {
		keys := c.field(r, c.oneName(c.lowerer.array(by, c.scope), "by"), by)
		groups := &axis{codes: c.g.Values(c.distinct(c.g.Values(keys.node), keys.text).node)}
		grouped := make([][]int, len(groups.codes))
		for i, key := range c.g.Values(keys.node) {
			k, _ := groups.position(key)
			grouped[k] = append(grouped[k], i)
		}
		sizes = make([]int, len(grouped))
		for k, group := range grouped {
			sizes[k] = len(group)
		}
		members = &array{node: c.g.Gather(c.rowsOf(r).node, slices.Concat(grouped...), keys.size())}
		if result.shape = []int{len(sizes)}; keys.text {
			result.axes = []*axis{groups}
		}
	}
	result.draw = func(shape []int, what string) value {
		c.copies(shape, result.shape, what)
		rows := c.rowIndices(sizes, shape)
		if members != nil {
			rows = c.g.Lookup(members.node, rows)
		}
		return records{r.table, &array{node: rows}}
	}
	return result
}
