package datafile

import (
	"cmp"
	"slices"

	"github.com/poise/poise/internal/memory"
)

// entries are those of a sparse matrix, as a file lists them. Their columns and values lie apart, so
// that a file in the order of rows needs no copy.
type entries struct {
	rows, columns []int32
	values        []float64
}

func newEntries(room int) *entries {
	return &entries{make([]int32, 0, room), make([]int32, 0, room), memory.Floats(room)[:0]}
}

func (e *entries) add(row, column int, value float64) {
	e.rows, e.columns, e.values = append(e.rows, int32(row)), append(e.columns, int32(column)), append(e.values, value)
}

// compress sorts the entries into rows, adding up those that are listed more than once.
func (e *entries) compress(rows, columns int) *Matrix {
	starts := e.groupByRow(rows)
	type entry struct {
		column int32
		value  float64
	}
	var row []entry
	kept := int32(0)
	for i := range rows {
		first, end := starts[i], starts[i+1]
		if !slices.IsSorted(e.columns[first:end]) {
			row = row[:0]
			for k := first; k < end; k++ {
				row = append(row, entry{e.columns[k], e.values[k]})
			}
			slices.SortFunc(row, func(a, b entry) int { return cmp.Compare(a.column, b.column) })
			for k, sorted := range row {
				e.columns[int(first)+k], e.values[int(first)+k] = sorted.column, sorted.value
			}
		}
		starts[i] = kept
		for k := first; k < end; k++ {
			if k > first && e.columns[k] == e.columns[kept-1] {
				e.values[kept-1] += e.values[k]
			} else {
				e.columns[kept], e.values[kept] = e.columns[k], e.values[k]
				kept++
			}
		}
	}
	starts[rows] = kept
	return &Matrix{Shape: []int{rows, columns}, RowStart: starts, Column: e.columns[:kept], Values: e.values[:kept]}
}

// groupByRow puts the columns and values in the order of their rows, and returns where each row starts.
func (e *entries) groupByRow(rows int) []int32 {
	starts := make([]int32, rows+1)
	for _, row := range e.rows {
		starts[row+1]++
	}
	for i := range rows {
		starts[i+1] += starts[i]
	}
	if slices.IsSorted(e.rows) {
		return starts
	}
	next, columns, values := slices.Clone(starts), make([]int32, len(e.rows)), memory.Floats(len(e.rows))
	for k, row := range e.rows {
		columns[next[row]], values[next[row]] = e.columns[k], e.values[k]
		next[row]++
	}
	e.columns, e.values = columns, values
	return starts
}
