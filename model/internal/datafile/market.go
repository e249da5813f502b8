package datafile

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/poise/poise/internal/simd"
)

// A marketReader reads NIST's Matrix Market format.
type marketReader struct {
	fieldReader

	pattern bool
	// mirror is the factor that turns an entry into its transpose's: 0 if the
	// matrix is general, 1 if symmetric and -1 if skew-symmetric.
	mirror        float64
	rows, columns int
}

func readMarket(f *file) (*Matrix, error) {
	text, err := f.text()
	if err != nil {
		return nil, err
	}
	r := &marketReader{fieldReader: fieldReader{file: f, window: window{r: text}}}
	m, err := r.read()
	if r.err != nil { // A failed read looks like the file's end, so it is the real cause.
		return nil, r.err
	}
	return m, err
}

// nextData moves to the next line that is not blank or a comment.
func (r *marketReader) nextData() bool {
	for r.nextLine() {
		if r.lines[r.at] != '%' {
			return true
		}
	}
	return false
}

func (r *marketReader) expected(what string) error {
	if len(r.lines) == 0 {
		return r.errorAt(r.line, "the file ends before %s; save it again", what)
	}
	return r.errorAt(r.line, "expected %s, but found %s", what, show(bytes.TrimSpace(r.wholeLine())))
}

func (r *marketReader) read() (*Matrix, error) {
	r.nextLine()
	banner := strings.Fields(strings.ToLower(string(r.wholeLine())))
	if len(banner) != 5 || !strings.HasSuffix(banner[0], "%matrixmarket") || banner[1] != "matrix" {
		return nil, r.expected("a banner such as %%MatrixMarket matrix coordinate real general")
	}
	storage, field, symmetry := banner[2], banner[3], banner[4]
	sparse := storage == "coordinate"
	r.pattern = field == "pattern"
	switch {
	case field == "complex":
		return nil, r.errorAt(r.line, "the matrix is complex; save its real part")
	case !sparse && storage != "array":
		return nil, r.expected("the format coordinate or array")
	case !slices.Contains([]string{"real", "double", "integer", "unsigned-integer"}, field) && !(r.pattern && sparse):
		return nil, r.expected("the field real or integer or, with coordinates, pattern")
	case symmetry == "symmetric" || symmetry == "hermitian":
		r.mirror = 1
	case symmetry == "skew-symmetric":
		r.mirror = -1
	case symmetry != "general":
		return nil, r.expected("the symmetry general, symmetric or skew-symmetric")
	}

	sizes, what := make([]int, 2), "the numbers of rows and columns"
	if sparse {
		sizes, what = make([]int, 3), "the numbers of rows, columns and entries"
	}
	if !r.nextData() || !r.wholeNumbers(sizes) || !r.endsLine() {
		return nil, r.expected(what)
	}
	r.rows, r.columns = sizes[0], sizes[1]
	switch {
	case r.rows == 0 || r.columns == 0:
		return nil, r.errorAt(r.line, "the matrix is empty; save the data again")
	case max(r.rows, r.columns) > maxSparseSide:
		return nil, r.errorAt(r.line, "there are more rows or columns than the limit of %d; use fewer", maxSparseSide)
	case r.mirror != 0 && r.rows != r.columns:
		return nil, r.errorAt(r.line, "a %s matrix cannot be %d by %d; correct the size, or call it general", symmetry, r.rows, r.columns)
	case sparse && sizes[2] > maxNumbers, !sparse && r.rows > maxNumbers/r.columns:
		return nil, r.tooManyNumbers()
	case sparse:
		return r.readCoordinates(sizes[2])
	}
	return r.readArray()
}

// eachEntry calls read on the data lines, and checks that they are as many as promised.
func (r *marketReader) eachEntry(promised int, read func() error) error {
	sizeLine, n := r.line, 0
	for ; r.nextData(); n++ {
		if n == promised {
			return r.errorAt(r.line, "this entry is beyond the %d that line %d promises; correct the size or the symmetry", promised, sizeLine)
		}
		if err := read(); err != nil {
			return err
		}
	}
	if n < promised {
		return r.errorAt(r.line, "the file ends after %d of the %d entries that line %d promises; save it again", n, promised, sizeLine)
	}
	return nil
}

// readArray reads values column by column, of a mirrored matrix only its lower triangle.
func (r *marketReader) readArray() (*Matrix, error) {
	promised, belowDiagonal := r.rows*r.columns, 0
	if r.mirror < 0 {
		belowDiagonal = 1
	}
	if r.mirror != 0 {
		promised = r.rows*(r.rows+1)/2 - belowDiagonal*r.rows
	}
	listed := make([]float64, 0, min(int64(promised), r.size/2))
	err := r.eachEntry(promised, func() error {
		v, ok := r.number()
		if !ok || !r.endsLine() {
			return r.expected("one finite number")
		}
		listed = append(listed, v)
		return nil
	})
	if err != nil {
		return nil, err
	}
	shape := []int{r.rows, r.columns}
	if r.mirror == 0 {
		return &Matrix{Shape: shape, Values: rowMajor(listed, shape)}, nil
	}
	values := make([]float64, r.rows*r.columns)
	for j := range r.columns {
		for i := j + belowDiagonal; i < r.rows; i++ {
			values[j*r.columns+i], values[i*r.columns+j] = r.mirror*listed[0], listed[0]
			listed = listed[1:]
		}
	}
	return &Matrix{Shape: shape, Values: values}, nil
}

func (r *marketReader) readCoordinates(promised int) (*Matrix, error) {
	what := "a row, a column and a finite number"
	if r.pattern {
		what = "a row and a column"
	}
	room := int(min(int64(promised), r.size/4))
	if r.mirror != 0 {
		room *= 2
	}
	list := newEntries(room)
	triangle := 0
	err := r.eachEntry(promised, func() error {
		var at [2]int
		v, ok := 1.0, r.wholeNumbers(at[:])
		if ok && !r.pattern {
			v, ok = r.number()
		}
		if !ok || !r.endsLine() {
			return r.expected(what)
		}
		i, j := at[0], at[1]
		side := cmp.Compare(i, j)
		switch {
		case i < 1 || i > r.rows || j < 1 || j > r.columns:
			return r.errorAt(r.line, "entry (%d, %d) is outside the %d by %d matrix; count rows and columns from 1", i, j, r.rows, r.columns)
		case r.mirror < 0 && side == 0 && v != 0:
			return r.errorAt(r.line, "a skew-symmetric matrix has only zeros on its diagonal; delete the entry, or call the matrix general")
		case r.mirror != 0 && side*triangle < 0:
			return r.errorAt(r.line, "there are entries on both sides of the diagonal, which mirroring would count twice; list one triangle, or call the matrix general")
		}
		list.add(i-1, j-1, v)
		if r.mirror != 0 && side != 0 {
			triangle = side
			list.add(j-1, i-1, r.mirror*v)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	m := list.compress(r.rows, r.columns)
	if !simd.Finite(m.Values) {
		return nil, r.errorf("entries listed more than once add up to infinity; list each once")
	}
	return m, nil
}
