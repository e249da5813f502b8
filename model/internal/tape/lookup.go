package tape

import (
	"slices"

	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/model/internal/graph"
	"github.com/poise/poise/vi"
)

// widestGap is the most unused columns that cost less to fetch than to skip.
const widestGap = 3

// columnsInUse lists the columns worth fetching for each row of a constant table that is used only
// in part.
func (l *lowering) columnsInUse(nodes []*graph.Node) map[*graph.Node][]int {
	columns, gathers := map[*graph.Node][]int{}, map[*graph.Node]int{}
	for _, n := range nodes {
		if n.Op != graph.Gather {
			continue
		}
		if row := n.Args[0]; row.Op == graph.Lookup && row.Args[0].IsConstant() && row.Args[1].Size() == 1 {
			columns[row] = append(columns[row], n.Index...)
			gathers[row]++
		}
	}
	for row, used := range columns {
		if gathers[row] < l.uses[row] {
			delete(columns, row)
			continue
		}
		slices.Sort(used)
		fetched := []int{used[0]}
		for _, column := range used {
			next := fetched[len(fetched)-1] + 1
			if column > next+widestGap {
				next = column
			}
			for ; next <= column; next++ {
				fetched = append(fetched, next)
			}
		}
		columns[row] = fetched
	}
	return columns
}

// fetchColumns is a Lookup of only some columns, in increasing order.
func (l *lowering) fetchColumns(n *graph.Node, columns []int) array {
	table, stride := l.value(n.Args[0]).constants, n.Size()
	index, dst := l.indexOf(n.Args[1]), l.newBuffer(len(columns))
	for first, end := 0, 0; first < len(columns); first = end {
		for end++; end < len(columns) && columns[end] == columns[end-1]+1; {
			end++
		}
		from := table[columns[first]:]
		l.call(dst.from(first), end-first, func(_ *sampler, dst, index, _ vi.Block) simd.Call {
			return simd.BindGatherTable(dst, from, stride, index.Data)
		}, index)
	}
	return array{view: dst, size: len(columns)}
}

// indexOf is an index for the kernels, which would round a fraction down: it is made negative.
func (l *lowering) indexOf(n *graph.Node) array {
	if index, known := l.indices[n]; known {
		return index
	}
	defer l.enter(l.enter(l.stageOf(n)))
	index := l.rowsOf(n)
	if n.Op != graph.RowIndex {
		whole := l.apply(simd.Equal, n.Shape, l.apply(simd.Floor, n.Shape, index), index)
		index = l.apply(simd.Select, n.Shape, whole, index, number(-1))
	}
	l.indices[n] = index
	return index
}

func (l *lowering) lookup(n *graph.Node) array {
	table, index := l.value(n.Args[0]), l.indexOf(n.Args[1])
	count, width := index.size, graph.SizeOf(n.Args[0].Shape[1:])
	if table.buffer != nil {
		return l.compute(n.Size(), running(func(dst, table, index vi.Block) {
			for i := range count {
				simd.Gather(dst.Slice(i*width, (i+1)*width), table, width, index.Row(i))
			}
		}), table, index)
	}
	if width == 1 || count == 1 {
		return l.compute(n.Size(), func(_ *sampler, dst, index, _ vi.Block) simd.Call {
			return simd.BindGatherTable(widen(dst, count), table.constants, width, index.Data)
		}, index)
	}
	return l.compute(n.Size(), running(func(dst, index, _ vi.Block) {
		for i := range count {
			simd.GatherTable(dst.Slice(i*width, (i+1)*width), table.constants, width, index.Row(i))
		}
	}), index)
}

func (l *lowering) deposit(n *graph.Node) array {
	count, width := n.Args[1].Size(), graph.SizeOf(n.Shape[1:])
	return l.compute(n.Size(), running(func(dst, x, index vi.Block) {
		clear(dst.Data)
		for i := range count {
			simd.ScatterAdd(dst, x.Slice(i*width, (i+1)*width), width, index.Row(i))
		}
	}), l.rowsOf(n.Args[0]), l.indexOf(n.Args[1]))
}
