package theory

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/vi"
)

// An affineOracle adds M x + c to the V of another. It serves chains, which ask for nothing else.
type affineOracle struct {
	vi.Oracle
	matrix *simd.Sparse
	offset []float64
}

type affineSampler struct {
	vi.Sampler
	matrix       *simd.Sparse
	offset, term vi.Block
}

func (o affineOracle) Open(request vi.Request) (vi.Sampler, error) {
	inner, err := o.Oracle.Open(request)
	s := &affineSampler{Sampler: inner, matrix: o.matrix, offset: simd.NewBlock(len(o.offset), request.Lanes), term: simd.NewBlock(len(o.offset), request.Lanes)}
	s.offset.Fill(o.offset)
	return s, err
}

func (s *affineSampler) Eval(in, out vi.Block) error {
	err := s.Sampler.Eval(in, out)
	v := out.Data[:len(s.offset.Data)]
	simd.Accumulate(v, s.offset.Data)
	if s.matrix != nil {
		s.matrix.Mul(s.term, in)
		simd.Accumulate(v, s.term.Data)
	}
	return err
}

// Shifted returns a lab whose oracle has a constant bias.
func (l *Lab) Shifted(bias []float64) *Lab {
	p := *l.Problem
	p.Oracle = affineOracle{Oracle: p.Oracle, offset: bias}
	return l.on(&p)
}

// Rotated returns the site of V(x) + ωR(x − x*), where R turns pairs of free directions by a right
// angle. That keeps the solution, the noise and μ, and adds up to ω to the Lipschitz constant. The
// site serves for chains and their linearization. It is nil if fewer than two directions are free.
func (s *Site) Rotated(omega float64) *Site {
	basis := s.face.basis
	if len(basis) < 2 {
		return nil
	}
	turn := mat.NewDense(s.dim, s.dim, nil)
	for k := range len(basis) / 2 {
		a, b := basis[k], basis[len(basis)-1-k]
		// Turning the way that V already does never undoes its own rotation.
		speed := math.Copysign(omega, floats.Dot(a, times(s.jacobian, b))-floats.Dot(b, times(s.jacobian, a)))
		for i := range s.dim {
			if a[i] != 0 || b[i] != 0 {
				floats.AddScaled(turn.RawRowView(i), speed*a[i], b)
				floats.AddScaled(turn.RawRowView(i), -speed*b[i], a)
			}
		}
	}
	starts, indices, values := []int{0}, []int{}, []float64{}
	for _, row := range rows(turn) {
		for j, value := range row {
			if value != 0 {
				indices, values = append(indices, j), append(values, value)
			}
		}
		starts = append(starts, len(values))
	}
	p := *s.Problem
	p.Oracle = affineOracle{Oracle: p.Oracle, matrix: simd.NewSparse(s.dim, starts, indices, values), offset: opposite(times(turn, s.X))}
	if p.Traits.Work > 0 {
		p.Traits.Work += 8 * len(values)
	}
	rotated := *s
	rotated.Lab, rotated.field, rotated.jacobian = s.on(&p), &p, combine(1, s.jacobian, 1, turn)
	rotated.findSpectrum()
	return &rotated
}

// Slopes returns the least ⟨Ju, u⟩ and the greatest ‖Ju‖ over unit directions: μ and ℓ as they are
// at the solution. The first is 0 if it cannot be told from that, and the second is never 0.
func (s *Site) Slopes() (mu, lipschitz float64) {
	weakest, _ := s.extremeDirections()
	if mu = floats.Dot(weakest, times(s.jacobian, weakest)); math.Abs(mu) <= s.flat() || s.kink != "" {
		mu = 0
	}
	return mu, 1 / s.natural
}

// WorstBias returns the unit bias that moves the solution most, and how far. Where that is not
// known, it returns some bias along the set, and a guess.
func (s *Site) WorstBias() (direction []float64, move float64, known bool) {
	start := make([]float64, s.dim)
	for _, b := range s.hull.basis {
		floats.Add(start, b)
	}
	inverse := s.inverseJacobian()
	if inverse == nil {
		return unit(start), s.natural, false
	}
	_, direction = extremes(func(u []float64) []float64 { return times(inverse.T(), times(inverse, u)) }, start, s.hull.size())
	return direction, floats.Norm(times(inverse, direction), 2), s.bound == ""
}

// Noisy reports whether the oracle has any noise at the solution.
func (s *Site) Noisy() bool { return s.variance > 0 }

// A tally is a method that draws as another does, but always at one point, and adds up the draws
// that would have moved the chain.
type tally struct {
	at    []float64
	draws int
}

func (tally) Name() string                { return "tally" }
func (tally) Memory() (kept, scratch int) { return 0, 1 }

func (t tally) Step(w vi.Walk, x vi.Block, memory []vi.Block, _ float64) {
	simd.Broadcast(memory[0], t.at)
	for range t.draws - 1 {
		w.Sample(memory[0])
	}
	simd.Accumulate(x.Data, w.Sample(memory[0]).Data)
}

// Control returns, for each chain, J⁻¹ times the mean of the oracle at the solution over the chain's
// own draws after the burn-in. Added to the chain's average it cancels the first order of its noise,
// and of the error in the solution, and leaves the bias. It is nil if it cannot be had.
func (s *Site) Control(c Chains, burn, last int64) [][]float64 {
	k, inverse := schemeOf(c.Method), s.inverseJacobian()
	if k == nil || inverse == nil || !s.Problem.Traits.Replays {
		return nil
	}
	// The sums lie in no set.
	p := *s.Problem
	p.Variables = []vi.Variable{{Array: vi.Array{Name: "sum", Shape: []int{s.dim}}}}
	c.Method, c.From = tally{at: s.X, draws: k.draws}, make([]float64, s.dim)
	sums := s.on(&p).Record(c, []int64{burn, last})
	if sums == nil {
		return nil
	}
	controls := make([][]float64, c.Count)
	for chain := range controls {
		controls[chain] = times(inverse, minus(sums[1][chain], sums[0][chain]))
		floats.Scale(1/float64(last-burn), controls[chain])
	}
	return controls
}

// FreeCoordinates lists those that no bound holds, and after them the other ones that can move.
func (s *Site) FreeCoordinates() []int {
	var free, held []int
	for _, axis := range s.hull.axes {
		if slices.ContainsFunc(s.face.basis, func(b []float64) bool { return math.Abs(b[axis]) > 1e-3 }) {
			free = append(free, axis)
		} else {
			held = append(held, axis)
		}
	}
	return append(free, held...)
}
