package tape

import (
	"slices"

	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/model/internal/graph"
	"github.com/poise/poise/vi"
)

// lowerStructure lowers a node that is not elementwise.
func (l *lowering) lowerStructure(n *graph.Node) term {
	x := n.Args[0]
	switch n.Op {
	case graph.Reshape:
		t := l.termOf(x)
		if t.a.buffer == nil && t.a.strides != nil {
			t.a = l.writeOut(t.a, x.Shape)
		}
		if t.a.strides == nil && t.b.strides == nil {
			return t
		}
		return plain(l.value(x))
	case graph.Gather:
		return l.gather(n)
	case graph.Scatter:
		return term{factor: 1, a: l.value(x), linear: selection(n.Index, n.Size()).transposed()}
	case graph.Concat:
		dst := l.newBuffer(n.Size())
		return plain(array{view: dst, size: l.join(dst, n.Args, 0)})
	case graph.Product:
		return l.product(n)
	case graph.Lookup:
		if columns := l.columns[n]; columns != nil {
			l.stored[n] = l.fetchColumns(n, columns)
			return plain(l.stored[n])
		}
		return fresh(l.lookup(n))
	case graph.Deposit:
		return fresh(l.deposit(n))
	case graph.Sum:
		return l.sum(n)
	case graph.Largest:
		return fresh(l.reduce(n, simd.MaxRows))
	case graph.CumSum:
		return fresh(l.cumSum(n))
	}
	return fresh(l.compute(n.Size(), seededKernel(n), l.rowsOf(x), l.value(n.Args[1])))
}

func (l *lowering) gather(n *graph.Node) term {
	x := n.Args[0]
	from, index := l.value(x), n.Index
	if fetched := l.columns[x]; fetched != nil {
		index = make([]int, len(index))
		for i, column := range n.Index {
			index[i], _ = slices.BinarySearch(fetched, column)
		}
	}
	if graph.Consecutive(index) {
		return plain(from.part(index[0], n.Size()))
	}
	return term{factor: 1, a: from, linear: selection(index, from.size)}
}

func (l *lowering) reduce(n *graph.Node, fold func(dst, x vi.Block)) array {
	_, _, inner := graph.Around(n.Args[0].Shape, n.Axis)
	return l.compute(n.Size(), running(func(dst, x, _ vi.Block) {
		fold(widen(dst, inner), widen(x, inner))
	}), l.value(n.Args[0]))
}

// sum adds up products, where it can, without storing them.
func (l *lowering) sum(n *graph.Node) term {
	x := n.Args[0]
	t := l.terms[x]
	outer, length, inner := graph.Around(x.Shape, n.Axis)
	if x.Op != graph.Mul || l.uses[x] > 1 || !t.isPair() || t.factor != 1 {
		return fresh(l.reduce(n, simd.SumRows))
	}
	a, b := t.a, t.b
	dot := func(_ *sampler, dst, a, b vi.Block) simd.Call {
		return simd.BindDotRows(widen(dst, inner), widen(a, inner), widen(b, inner))
	}
	stridesA, stridesB := a.stridesIn(x.Shape), b.stridesIn(x.Shape)
	switch {
	case a.buffer == nil && a.size == length && stridesA[n.Axis] == 1 && b.size == x.Size():
		return term{factor: 1, a: b, linear: l.along(x.Args[0].Unbroadcast(), x.Shape, n.Axis)}
	case a.buffer == nil:
	case a.size == x.Size() && b.size == x.Size():
		return fresh(l.compute(n.Size(), dot, a, b))
	case inner == 1 && stridesA[n.Axis] == 1 && stridesB[n.Axis] == 1:
		firstsA, firstsB := graph.Offsets(x.Shape[:n.Axis], stridesA), graph.Offsets(x.Shape[:n.Axis], stridesB)
		return fresh(l.compute(outer, running(func(dst, a, b vi.Block) {
			for o, first := range firstsA {
				simd.DotRows(dst.Slice(o, o+1), a.Slice(first, first+length), b.Slice(firstsB[o], firstsB[o]+length))
			}
		}), a, b))
	case inner >= shortRun && outer*length <= maxUnrolled:
		return fresh(l.sumOfSlices(n, a, b))
	}
	return fresh(l.reduce(n, simd.SumRows))
}

// maxUnrolled bounds the instructions that one matrix product may become.
const maxUnrolled = 1 << 16

// sumOfSlices is a product of matrices that both vary: one multiply-add for each inner index.
func (l *lowering) sumOfSlices(n *graph.Node, a, b array) array {
	shape := n.Args[0].Shape
	slice := func(a array, k int) array {
		strides := a.stridesIn(shape)
		part := a.part(k*strides[n.Axis], a.size-k*strides[n.Axis])
		part.strides = slices.Delete(slices.Clone(strides), n.Axis, n.Axis+1)
		return part
	}
	total := l.apply(simd.Mul, n.Shape, slice(a, 0), slice(b, 0))
	for k := 1; k < shape[n.Axis]; k++ {
		total = l.apply(simd.MulAdd, n.Shape, slice(a, k), slice(b, k), total)
	}
	return total
}

func (l *lowering) cumSum(n *graph.Node) array {
	outer, length, inner := graph.Around(n.Shape, n.Axis)
	return l.compute(n.Size(), running(func(dst, x, _ vi.Block) {
		dst, x = widen(dst, inner), widen(x, inner)
		for first := 0; first < outer*length; first += length {
			copy(dst.Row(first), x.Row(first))
			for row := first + 1; row < first+length; row++ {
				simd.Step(dst.Row(row), dst.Row(row-1), -1, x.Row(row))
			}
		}
	}), l.value(n.Args[0]))
}
