package datafile

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
	"io"
	"slices"
)

// A Matrix is an array of finite numbers, dense or sparse.
type Matrix struct {
	// Shape is rows and columns, also for a file of one row or one column.
	// Only a .npy file can have another rank.
	Shape []int

	// Values holds every entry in row-major order or, if the matrix is sparse,
	// the stored ones.
	Values []float64

	// A sparse matrix has the entries Values[k] of row i in the columns
	// Column[k], ascending, for RowStart[i] <= k < RowStart[i+1].
	// Both are nil if it is dense.
	RowStart, Column []int32

	Doubts []Doubt
}

// ReadMatrix reads delimited text, .npy or Matrix Market, which it tells apart
// by their first bytes. Messages call the file name.
func ReadMatrix(r io.Reader, name string) (*Matrix, error) {
	f, err := open(r, name)
	if err != nil {
		return nil, err
	}
	format, err := f.format()
	if err != nil {
		return nil, err
	}
	switch format {
	case npyFormat:
		return readNpy(f)
	case marketFormat:
		return readMarket(f)
	}
	return readTextMatrix(f)
}

func readTextMatrix(f *file) (*Matrix, error) {
	var l *layout
	t, err := readDelimited(f, func(f *file, s *sample) (_ *layout, err error) {
		l, err = matrixLayout(f, s)
		return l, err
	})
	if err != nil {
		return nil, err
	}
	for j := range t.columns {
		if err := t.CheckNumbers(j); err != nil {
			return nil, err
		}
	}
	m := &Matrix{Shape: []int{t.Rows, len(t.columns)}, Values: t.Values}
	if l.mayBeOneColumn {
		m.Doubts = append(m.Doubts, Doubt{Reading: OneColumn, Question: commaQuestion})
	}
	if l.headerDoubt != nil && t.Rows > 1 {
		m.Doubts = append(m.Doubts, *l.headerDoubt)
	}
	if l.headingDoubt != nil {
		m.Doubts = append(m.Doubts, *l.headingDoubt)
	}
	return m, nil
}

// Sparse reports whether only some entries are stored.
func (m *Matrix) Sparse() bool { return m.RowStart != nil }

// Digest identifies the contents, however the file spelled them.
func (m *Matrix) Digest() [32]byte {
	h := sha256.New()
	fmt.Fprintln(h, "matrix", m.Shape, m.Sparse())
	hashNumbers(h, m.RowStart)
	hashNumbers(h, m.Column)
	hashNumbers(h, m.Values)
	return [32]byte(h.Sum(nil))
}

func hashNumbers[T int32 | float64](h hash.Hash, numbers []T) {
	var buffer []byte
	for part := range slices.Chunk(numbers, 4096) {
		buffer, _ = binary.Append(buffer[:0], binary.LittleEndian, part) // fails only on types of no fixed size
		h.Write(buffer)
	}
}
