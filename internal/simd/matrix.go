package simd

import (
	"slices"

	"github.com/poise/poise/vi"
)

// panelKernels[h-1] multiplies by panels of h rows, whose totals it keeps in registers.
var panelKernels = [...]func(dst, x, packed *float64, count, columns, lanes int, add bool){
	panels1Kernel, panels2Kernel, panels3Kernel, panels4Kernel, panels5Kernel, panels6Kernel,
}

// lookahead is how many entries ahead of their work the panel kernels prefetch: no more than a page.
const lookahead = 512

// A Matrix is a constant dense matrix, packed for products. It is safe for concurrent use.
type Matrix struct {
	rows, columns int
	// The rows are dealt into panels as evenly as possible, since a low panel runs slowly.
	bands [2]band
}

// A band is a run of panels of one height. Each is stored column by column.
type band struct {
	first, height, count int
	packed               []float64
}

// NewMatrix packs a copy of a row-major matrix.
func NewMatrix(rows, columns int, data []float64) *Matrix {
	mustFit(len(data) == rows*columns)
	m := &Matrix{rows: rows, columns: columns}
	if len(data) == 0 {
		return m
	}
	panels := (rows + len(panelKernels) - 1) / len(panelKernels)
	height, taller := rows/panels, rows%panels
	m.bands[0] = band{first: 0, height: height + 1, count: taller}
	m.bands[1] = band{first: taller * (height + 1), height: height, count: panels - taller}
	room := make([]float64, len(data)+lookahead)
	// A prefetch from a page that was never written walks the page tables every time.
	room[len(room)-1] = 1
	for i := range m.bands {
		b := &m.bands[i]
		b.packed = room[b.first*columns:][:0]
		for panel := range b.count {
			for j := range columns {
				for row := range b.height {
					b.packed = append(b.packed, data[(b.first+panel*b.height+row)*columns+j])
				}
			}
		}
	}
	return m
}

// Mul sets dst = m·x in each lane. The blocks must not overlap.
func (m *Matrix) Mul(dst, x vi.Block) { m.multiply(dst, x, false) }

// MulAdd adds m·x to dst.
func (m *Matrix) MulAdd(dst, x vi.Block) { m.multiply(dst, x, true) }

func (m *Matrix) multiply(dst, x vi.Block, add bool) {
	assembly := startProduct(dst, x, m.rows, m.columns, add)
	for i := range m.bands {
		if b := &m.bands[i]; assembly && b.count > 0 {
			panelKernels[b.height-1](&dst.Data[b.first*x.Lanes], &x.Data[0], &b.packed[0], b.count, m.columns, x.Lanes, add)
		} else {
			b.addInGo(dst, x, m.columns)
		}
	}
}

// addInGo takes four lanes at a time, whose totals fit in registers.
func (b *band) addInGo(dst, x vi.Block, columns int) {
	for row := range b.count * b.height {
		entries := b.packed[row/b.height*b.height*columns+row%b.height:]
		totals := dst.Row(b.first + row)
		lane := 0
		for ; lane+4 <= len(totals); lane += 4 {
			t := (*[4]float64)(totals[lane:])
			t0, t1, t2, t3 := t[0], t[1], t[2], t[3]
			for j := range columns {
				entry, v := entries[j*b.height], (*[4]float64)(x.Data[j*x.Lanes+lane:])
				t0, t1, t2, t3 = t0+entry*v[0], t1+entry*v[1], t2+entry*v[2], t3+entry*v[3]
			}
			*t = [4]float64{t0, t1, t2, t3}
		}
		for j := 0; lane < len(totals) && j < columns; j++ {
			Step(totals[lane:], totals[lane:], -entries[j*b.height], x.Row(j)[lane:])
		}
	}
}

// startProduct reports whether the assembly takes a product. If not, it readies dst to be added to.
func startProduct(dst, x vi.Block, rows, columns int, add bool) bool {
	mustFit(dst.Lanes == x.Lanes && len(dst.Data) == rows*x.Lanes && len(x.Data) >= columns*x.Lanes)
	if rows > 0 && columns > 0 && vectorizes(x) {
		return true
	}
	if !add {
		clear(dst.Data)
	}
	return false
}

// A Sparse is a constant sparse matrix. It is safe for concurrent use.
type Sparse struct {
	columns         int
	starts, indices []int
	values          []float64
}

// NewSparse takes a matrix in compressed rows: row i has values[starts[i]:starts[i+1]], in the
// columns that the same run of indices names. The slices must not change afterwards.
func NewSparse(columns int, starts, indices []int, values []float64) *Sparse {
	mustFit(starts[0] >= 0 && slices.IsSorted(starts) && starts[len(starts)-1] <= min(len(indices), len(values)))
	mustFit(!slices.ContainsFunc(indices, func(j int) bool { return j < 0 || j >= columns }))
	if len(indices) == 0 || len(values) == 0 {
		columns = 0
	}
	return &Sparse{columns, starts, indices, values}
}

// Mul sets dst = m·x in each lane. The blocks must not overlap.
func (m *Sparse) Mul(dst, x vi.Block) { m.multiply(dst, x, false) }

// MulAdd adds m·x to dst.
func (m *Sparse) MulAdd(dst, x vi.Block) { m.multiply(dst, x, true) }

func (m *Sparse) multiply(dst, x vi.Block, add bool) {
	rows := len(m.starts) - 1
	if startProduct(dst, x, rows, m.columns, add) {
		sparseKernel(&dst.Data[0], &x.Data[0], &m.values[0], &m.starts[0], &m.indices[0], rows, x.Lanes, add)
		return
	}
	for i := range rows {
		for k := m.starts[i]; k < m.starts[i+1]; k++ {
			Step(dst.Row(i), dst.Row(i), -m.values[k], x.Row(m.indices[k]))
		}
	}
}
