package tape

import (
	"slices"

	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/model/internal/graph"
	"github.com/poise/poise/vi"
)

// A linearMap is a constant matrix, applied along the middle axis of outer × columns × inner entries.
type linearMap struct {
	outer, rows, columns, inner int
	dense                       []float64
	sparse                      *graph.Sparse
	// node, if not nil, identifies the matrix, so that all tapes share its packed form.
	node *graph.Node
}

type multiplier interface {
	Mul(dst, x vi.Block)
	MulAdd(dst, x vi.Block)
}

type matrixKey struct {
	node   *graph.Node
	factor float64
}

// along is a constant matrix, or a vector as a matrix of one row, applied along an axis of shape.
func (l *lowering) along(matrix *graph.Node, shape []int, axis int) *linearMap {
	m := &linearMap{sparse: matrix.Sparse, node: matrix}
	m.outer, m.columns, m.inner = graph.Around(shape, axis)
	m.rows = matrix.Size() / m.columns
	if m.sparse == nil {
		m.dense = l.value(matrix).constants
		m.sparse = compressed(m.dense, m.columns)
	}
	return m
}

// compressed is the sparse form of a matrix that is mostly zeros, or nil. It must have no empty
// column, in which a NaN could hide.
func compressed(dense []float64, columns int) *graph.Sparse {
	const denseIsFasterBy = 6
	sparse, used := &graph.Sparse{Starts: []int{0}}, make([]bool, columns)
	for row := range slices.Chunk(dense, columns) {
		for j, value := range row {
			if value != 0 {
				sparse.Columns, sparse.Values, used[j] = append(sparse.Columns, j), append(sparse.Values, value), true
			}
		}
		if len(sparse.Values)*denseIsFasterBy > len(dense) {
			return nil
		}
		sparse.Starts = append(sparse.Starts, len(sparse.Values))
	}
	if slices.Contains(used, false) {
		return nil
	}
	return sparse
}

// product lowers a Product. Constant weights on the entries of a vector move into a sparse matrix.
func (l *lowering) product(n *graph.Node) term {
	x := n.Args[1]
	m, t := l.along(n.Args[0], x.Shape, n.Axis), l.terms[x]
	if m.sparse == nil || x.Size() != m.columns || !t.isPair() || t.a.buffer != nil || t.a.size != m.columns || t.b.size != m.columns {
		return term{factor: 1, a: l.value(x), linear: m}
	}
	weighted := *m.sparse
	weighted.Values = slices.Clone(weighted.Values)
	for k, column := range weighted.Columns {
		weighted.Values[k] *= t.a.constants[column]
	}
	m.sparse, m.node = &weighted, nil
	return term{factor: t.factor, a: t.b, linear: m}
}

// selection picks the given entries out of so many.
func selection(index []int, columns int) *linearMap {
	starts := make([]int, len(index)+1)
	for i := range starts {
		starts[i] = i
	}
	matrix := &graph.Sparse{Starts: starts, Columns: index, Values: slices.Repeat([]float64{1}, len(index))}
	return &linearMap{outer: 1, rows: len(index), columns: columns, inner: 1, sparse: matrix}
}

func (m *linearMap) transposed() *linearMap {
	return &linearMap{outer: 1, rows: m.columns, columns: m.rows, inner: 1, sparse: m.sparse.Transposed(m.columns)}
}

func (l *lowering) pack(m *linearMap, factor float64) multiplier {
	key := matrixKey{m.node, factor}
	packed := l.matrices[key]
	switch {
	case packed != nil:
	case m.sparse != nil:
		packed = simd.NewSparse(m.columns, m.sparse.Starts, m.sparse.Columns, scaled(factor, m.sparse.Values))
	default:
		packed = simd.NewMatrix(m.rows, m.columns, scaled(factor, m.dense))
	}
	if m.node != nil {
		l.matrices[key] = packed
	}
	return packed
}

// applyLinear sets dst to a linear term, or adds the term to it.
func (l *lowering) applyLinear(dst view, t term, add bool) {
	m := t.linear
	packed := l.pack(m, t.factor)
	multiply, args := packed.Mul, []array{t.a}
	outer, rows, columns, inner := m.outer, m.rows, m.columns, m.inner
	if add {
		multiply = packed.MulAdd
		args = append(args, array{view: dst, size: outer * rows * inner})
	}
	l.call(dst, outer*rows*inner, running(func(dst, x, _ vi.Block) {
		dst, x = widen(dst, inner), widen(x, inner)
		for o := range outer {
			multiply(dst.Slice(o*rows, (o+1)*rows), x.Slice(o*columns, (o+1)*columns))
		}
	}), args...)
}

// widen counts the entries along an array's last axes as lanes.
func widen(b vi.Block, inner int) vi.Block { return vi.Block{Lanes: b.Lanes * inner, Data: b.Data} }
