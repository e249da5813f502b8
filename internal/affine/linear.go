package affine

import (
	"bytes"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// keptFactorEntries bounds the memory of the factors that a map keeps.
const keptFactorEntries = 1 << 22

// A factor is the LU decomposition of a face's matrix, transposed.
type factor struct {
	key     []byte
	damping float64
	lu      blas64.General
	pivots  []int
}

// solveOnFace solves (I − P + P(D⁻¹J + damping))·move = target for the free coordinates, in units
// of the scale. An iterative solution may leave a residual of the given length.
func (m *Map) solveOnFace(f *Face, damping float64, target []float64, residual float64) []float64 {
	move := make([]float64, len(target))
	if len(f.Free) == 0 {
		return move
	}
	solution := make([]float64, len(f.Free))
	m.pack(f, solution, target)
	if m.Columns != nil {
		lu := m.factorOf(f, damping)
		// The factors are of the transpose, so they are solved in reverse.
		n, vector := lu.lu.Rows, blas64.Vector{N: len(solution), Inc: 1, Data: solution}
		blas64.Trsv(blas.Trans, blas64.Triangular{Uplo: blas.Upper, Diag: blas.NonUnit, N: n, Stride: n, Data: lu.lu.Data}, vector)
		blas64.Trsv(blas.Trans, blas64.Triangular{Uplo: blas.Lower, Diag: blas.Unit, N: n, Stride: n, Data: lu.lu.Data}, vector)
		for i, pivot := range slices.Backward(lu.pivots) {
			solution[i], solution[pivot] = solution[pivot], solution[i]
		}
	} else {
		solution = gmres(func(to, v []float64) {
			m.unpack(f, move, v)
			m.faceProduct(f, damping, to, move, m.Product(move))
		}, solution, residual)
	}
	m.unpack(f, move, solution)
	return move
}

// faceProduct packs the face's matrix times v into to. It overwrites jv, which is J·v.
func (m *Map) faceProduct(f *Face, damping float64, to, v, jv []float64) {
	// P is applied to the two terms apart, so that a tiny J is not lost beside the identity.
	held := slices.Clone(v)
	f.Apply(held)
	for i, value := range v {
		jv[i] = jv[i]/m.Slope[i] + m.Region.damped(i, damping)*value
	}
	f.Apply(jv[:len(v)])
	for k, i := range f.Free {
		to[k] = (jv[i] + (v[i] - held[i])) / m.Scale[i]
	}
}

func (m *Map) pack(f *Face, packed, v []float64) {
	for k, i := range f.Free {
		packed[k] = v[i] / m.Scale[i]
	}
}

func (m *Map) unpack(f *Face, v, packed []float64) {
	for k, i := range f.Free {
		v[i] = packed[k] * m.Scale[i]
	}
}

func (m *Map) factorOf(f *Face, damping float64) *factor {
	m.mu.Lock()
	known := slices.IndexFunc(m.factors, func(c *factor) bool { return c.damping == damping && bytes.Equal(c.key, f.key) })
	if known >= 0 {
		defer m.mu.Unlock()
		return m.factors[known]
	}
	m.mu.Unlock()

	size := len(f.Free)
	c := &factor{key: f.key, damping: damping, pivots: make([]int, size)}
	c.lu = blas64.General{Rows: size, Cols: size, Stride: size, Data: make([]float64, size*size)}
	if m.Region.curved {
		m.fillByProducts(c.lu.Data, f, damping)
	} else {
		m.fillOnPolyhedron(c.lu.Data, f, damping)
	}
	lapack64.Getrf(c.lu, c.pivots) // a zero pivot shows as a solution that is not finite

	if !m.Region.curved {
		m.mu.Lock()
		defer m.mu.Unlock()
		if len(m.factors) >= min(64, 1+keptFactorEntries/(size*size)) {
			m.factors = m.factors[1:]
		}
		m.factors = append(m.factors, c)
	}
	return c
}

// fillByProducts writes the face's matrix, column after column.
func (m *Map) fillByProducts(matrix []float64, f *Face, damping float64) {
	size, unit, column := len(f.Free), make([]float64, len(m.Origin)), make([]float64, len(m.Origin))
	for k, j := range f.Free {
		unit[j] = m.Scale[j]
		floats.ScaleTo(column, m.Scale[j], m.Columns[j][:len(column)])
		m.faceProduct(f, damping, matrix[k*size:(k+1)*size], unit, column)
		unit[j] = 0
	}
}

// fillOnPolyhedron is like fillByProducts, but touches only the free coordinates. Among them P
// merely takes out each simplex's mean, so I − P is that mean.
func (m *Map) fillOnPolyhedron(matrix []float64, f *Face, damping float64) {
	size, weights := len(f.Free), make([]float64, len(f.Free))
	for k, i := range f.Free {
		weights[k] = 1 / m.Slope[i] / m.Scale[i]
	}
	runs := f.runs()
	for k, j := range f.Free {
		to, from, scale := matrix[k*size:][:size], m.Columns[j], m.Scale[j]
		for row, i := range f.Free {
			to[row] = from[i] * scale * weights[row]
		}
		to[k] += m.Region.damped(j, damping)
		for _, run := range runs {
			shares := to[run.First:run.End]
			count := float64(len(shares))
			for range 2 { // as in Face.Apply
				floats.AddConst(-floats.Sum(shares)/count, shares)
			}
			if run.First <= k && k < run.End {
				floats.AddConst(1/count, shares)
			}
		}
	}
}

const (
	// The Krylov basis has at most mostBasis vectors, and basisEntries numbers.
	mostBasis, basisEntries = 300, 1 << 24
	mostRestarts            = 4
)

// gmres solves A·x = b to within a residual (Saad and Schultz, 1986), or as nearly as it can.
func gmres(apply func(to, v []float64), b []float64, residual float64) []float64 {
	x, r := make([]float64, len(b)), slices.Clone(b)
	residual = max(residual, 1e-14*floats.Norm(b, 2))
	for range mostRestarts {
		if krylovCycle(apply, x, r, residual) {
			break
		}
		apply(r, x)
		floats.SubTo(r, b, r)
	}
	return x
}

// krylovCycle adds to x the best answer for the residual r that one basis holds, and reports
// whether there is no more to gain.
func krylovCycle(apply func(to, v []float64), x, r []float64, residual float64) (done bool) {
	length := floats.Norm(r, 2)
	basis := [][]float64{floats.ScaleTo(make([]float64, len(r)), 1/length, r)}
	left := []float64{length}
	var triangle [][]float64
	var cos, sin []float64
	done = !(length > residual)
	for k := 0; !done && k < min(mostBasis, max(basisEntries/len(r), 20)); k++ {
		next, column := make([]float64, len(r)), make([]float64, k+2)
		apply(next, basis[k])
		for i, v := range basis {
			column[i] = floats.Dot(next, v)
			floats.AddScaled(next, -column[i], v)
		}
		column[k+1] = math.Sqrt(floats.Dot(next, next))
		floats.Scale(1/column[k+1], next)
		for i := range k {
			column[i], column[i+1] = cos[i]*column[i]+sin[i]*column[i+1], cos[i]*column[i+1]-sin[i]*column[i]
		}
		pivot := math.Hypot(column[k], column[k+1])
		cos, sin = append(cos, column[k]/pivot), append(sin, column[k+1]/pivot)
		column[k] = pivot
		basis, triangle = append(basis, next), append(triangle, column)
		left = append(left[:k], cos[k]*left[k], -sin[k]*left[k])
		done = !(math.Abs(left[k+1]) > residual) || k+1 == len(r)
	}
	for k, column := range slices.Backward(triangle) {
		weight := left[k] / column[k]
		floats.AddScaled(left[:k], -weight, column[:k])
		floats.AddScaled(x, weight, basis[k])
	}
	return done
}
