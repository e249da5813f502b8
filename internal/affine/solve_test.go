package affine

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/poise/poise/set"
	"github.com/poise/poise/vi"
)

func mixedRegion() *Region {
	variable := func(size int, s vi.Set) vi.Variable { return vi.Variable{Array: vi.Array{Shape: []int{size}}, Set: s} }
	return NewRegion(&vi.Problem{Variables: []vi.Variable{
		variable(2, nil),
		variable(4, set.Box{Low: []float64{0}, High: []float64{1, 2, math.Inf(1), 0}}),
		variable(6, set.Simplex{Size: 3, Total: []float64{1, 5}}),
	}})
}

func curvedRegion() *Region {
	return NewRegion(&vi.Problem{Variables: []vi.Variable{
		{Array: vi.Array{Shape: []int{3}}, Set: set.Ball{Radius: 1}},
		{Array: vi.Array{Shape: []int{4}}, Set: set.L1Ball{Radius: 2}},
	}})
}

func minus(a, b []float64) []float64 { return floats.SubTo(make([]float64, len(a)), a, b) }

func normals(rng *rand.Rand, n int) []float64 {
	v := make([]float64, n)
	for i := range v {
		v[i] = rng.NormFloat64()
	}
	return v
}

// rotatingMap is barely monotone, which is where active sets cycle.
func rotatingMap(rng *rand.Rand, r *Region) *Map {
	n := len(r.Low)
	m := &Map{Region: r, Origin: r.Project(normals(rng, n)), Scale: make([]float64, n), Slope: make([]float64, n)}
	for i := range n {
		m.Columns, m.Scale[i], m.Slope[i] = append(m.Columns, normals(rng, n)), 1, 3
		for j := range i {
			m.Columns[i][j] = -m.Columns[j][i]
		}
		m.Columns[i][i] = 0.01
	}
	return m
}

func TestSolveFindsAPlantedSolution(t *testing.T) {
	for seed := range uint64(200) {
		rng, r := rand.New(rand.NewPCG(seed, 0)), mixedRegion()
		if seed%4 == 3 {
			r = curvedRegion()
		}
		dense := rotatingMap(rng, r)
		// At x = Π(z), the operator x − z is one that the set balances.
		z := normals(rng, len(r.Low))
		want := r.Project(z)
		value := minus(minus(want, z), dense.Apply(minus(want, dense.Origin)))
		products := &Map{Region: r, Origin: dense.Origin, Scale: dense.Scale, Slope: dense.Slope, Product: dense.Apply}
		for _, m := range []*Map{dense, products} {
			got, ok := m.Solve(Task{Value: value, Damping: 1e-14, Tolerance: 1e-11})
			if !ok || floats.Distance(got.X, want, 2) > 1e-6 {
				t.Fatalf("seed %d, dense %v: got %v (%v), want %v", seed, m == dense, got.X, ok, want)
			}
		}
	}
}

// Where few of many shares are left, projecting them again changes their last digits.
func TestSolveEndsOnASmallFaceOfALongSimplex(t *testing.T) {
	const n, curvature = 300, 0.02
	r := NewRegion(&vi.Problem{Variables: []vi.Variable{{Array: vi.Array{Shape: []int{n}}, Set: set.Simplex{Size: n, Total: []float64{1}}}}})
	m := &Map{Region: r, Origin: r.Project(make([]float64, n)), Scale: slices.Repeat([]float64{1}, n), Slope: slices.Repeat([]float64{curvature}, n)}
	for i := range n {
		m.Columns = append(m.Columns, make([]float64, n))
		m.Columns[i][i] = curvature
	}
	for seed := range uint64(20) {
		// With J a multiple of the identity, the solution is a projection.
		z := normals(rand.New(rand.NewPCG(seed, 2)), n)
		value := floats.ScaleTo(make([]float64, n), curvature, minus(m.Origin, z))
		got, ok := m.Try(Task{Value: value, Damping: 1e-14, Warm: z})
		if !ok || floats.Distance(got.X, r.Project(z), 2) > 1e-10 {
			t.Errorf("seed %d: got %v (%v), want %v", seed, got.X, ok, r.Project(z))
		}
	}
}

func TestRespondIsTheSolutionsDerivative(t *testing.T) {
	for seed := range uint64(30) {
		rng := rand.New(rand.NewPCG(seed, 1))
		m := rotatingMap(rng, mixedRegion())
		value, change := normals(rng, len(m.Origin)), normals(rng, len(m.Origin))
		at, _ := m.Solve(Task{Value: value, Damping: 1e-14})
		moved, _ := m.Solve(Task{Value: floats.AddScaledTo(make([]float64, len(value)), value, 1e-7, change), Damping: 1e-14})
		want := minus(moved.X, at.X)
		floats.Scale(1e7, want)
		if got := m.Respond(at, 1e-14, change); floats.Distance(got, want, 2) > 1e-4*floats.Norm(want, 2) {
			t.Errorf("seed %d: got %v, want %v", seed, got, want)
		}
	}
}

func TestStraddleStaysInsideAndKeepsItsSpan(t *testing.T) {
	r := mixedRegion()
	x := []float64{0, 0, 0, 2, 0, 0, 1, 0, 0, 0, 2, 3}
	v := []float64{.1, 0, .1, .1, -.1, 0, .1, -.1, 0, .1, 0, -.1}
	ahead, behind := r.Straddle(x, v)
	for _, end := range [][]float64{ahead, behind} {
		if !floats.EqualApprox(r.Project(end), end, 1e-15) {
			t.Errorf("%v is outside the region", end)
		}
	}
	floats.Scale(2, v)
	if span := minus(ahead, behind); !floats.EqualApprox(span, v, 1e-8) {
		t.Errorf("the ends differ by %v, want %v", span, v)
	}
}
