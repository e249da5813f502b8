package theory

import (
	"cmp"
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/mat"

	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/method"
	"github.com/poise/poise/vi"
)

// A scheme is what a method does to a linear operator. With z standing for γJ, one step is
// state⁺ = A(z)·state + noise.
type scheme struct {
	// ratio is α: to first order, a step moves by −αγV̂.
	ratio float64
	// draws is how many a step makes.
	draws int
	// radius is the spectral radius of A on an eigenvector of γJ.
	radius func(z complex128) float64
	// system returns A, and the covariance that a step adds if γU has the covariance c.
	// The iterate comes first in the state.
	system func(z, c *mat.Dense) (a, q *mat.Dense)
}

// schemeOf returns nil for a user's own method, of which nothing is known.
func schemeOf(m vi.Method) *scheme {
	switch m := m.(type) {
	case method.SGDA:
		return &scheme{
			ratio: 1, draws: 1,
			radius: func(z complex128) float64 { return cmplx.Abs(1 - z) },
			system: func(z, c *mat.Dense) (a, q *mat.Dense) { return oneMinus(z), c },
		}
	case method.SEG:
		return extragradient(cmp.Or(m.UpdateRatio, 1), m.SameSample)
	case method.OGDA:
		return &scheme{
			ratio: 1, draws: 1,
			radius: func(z complex128) float64 {
				root := cmplx.Sqrt(1 + 4*z*z)
				return max(cmplx.Abs(1-2*z+root), cmplx.Abs(1-2*z-root)) / 2
			},
			// The state is x above γg.
			system: func(z, c *mat.Dense) (a, q *mat.Dense) {
				return blocks(oneMinus(z), z, z, scaled(-1, z)), blocks(c, scaled(-1, c), scaled(-1, c), c)
			},
		}
	}
	return nil
}

func extragradient(alpha float64, sameSample bool) *scheme {
	s := &scheme{
		ratio: alpha, draws: 2,
		radius: func(z complex128) float64 { return cmplx.Abs(1 - complex(alpha, 0)*z*(1-z)) },
		system: func(z, c *mat.Dense) (a, q *mat.Dense) {
			q = combine(1, c, 1, sandwich(z, c))
			if sameSample {
				q = sandwich(oneMinus(z), c)
			}
			return oneMinus(scaled(alpha, product(z, oneMinus(z)))), scaled(alpha*alpha, q)
		},
	}
	if sameSample {
		s.draws = 1
	}
	return s
}

func oneMinus(z *mat.Dense) *mat.Dense {
	n, _ := z.Dims()
	return combine(-1, z, 1, identity(n))
}

func blocks(a, b, c, d *mat.Dense) *mat.Dense {
	var top, bottom, all mat.Dense
	top.Augment(a, b)
	bottom.Augment(c, d)
	all.Stack(&top, &bottom)
	return &all
}

// spectralRange returns the least and the greatest modulus of an eigenvalue, and the least real part.
func (s *Site) spectralRange() (least, greatest, damping float64) {
	least, damping = math.Inf(1), math.Inf(1)
	for _, value := range s.spectrum {
		least, greatest, damping = min(least, cmplx.Abs(value)), max(greatest, cmplx.Abs(value)), min(damping, real(value))
	}
	return least, greatest, damping
}

// flat is the size below which an eigenvalue cannot be told from zero.
func (s *Site) flat() float64 {
	_, greatest, _ := s.spectralRange()
	return 1e-11*greatest + 2*s.jacobianError/math.Sqrt(float64(s.dim))
}

// radius is the linearized chain's spectral radius, without the directions in which V is flat.
func (s *Site) radius(k *scheme, step float64) float64 {
	radius, flat := 0.0, s.flat()
	for _, value := range s.spectrum {
		if cmplx.Abs(value) > flat {
			radius = max(radius, k.radius(complex(step, 0)*value))
		}
	}
	return radius
}

// invertible reports whether the Jacobian is known, and is invertible on the face.
func (s *Site) invertible() bool {
	least, _, _ := s.spectralRange()
	return s.spectrum != nil && least > s.flat()
}

// Rate is the r by which the linearized chain forgets its start, as (1 − r)^t. It is negative if
// that chain is unstable.
func (s *Site) Rate(m vi.Method, step float64) (rate float64, known bool) {
	k := schemeOf(m)
	if k == nil || !s.invertible() {
		return 0, false
	}
	return 1 - s.radius(k, step), true
}

// Period is the time, in units of γt, of the quickest turn that is hardly damped, or infinity.
func (s *Site) Period() float64 {
	frequency := 0.0
	for _, value := range s.spectrum {
		if imag(value) > 10*real(value) {
			frequency = max(frequency, imag(value))
		}
	}
	return 2 * math.Pi / frequency
}

// linearLimit is the largest step at which the linearized chain is stable, or 0 if it never is.
func (s *Site) linearLimit(m vi.Method) (limit float64, known bool) {
	k := schemeOf(m)
	_, greatest, _ := s.spectralRange()
	if k == nil || greatest <= s.flat() {
		return 0, false
	}
	stable := func(step float64) bool { return s.radius(k, step) < 1-1e-15 }
	for step := 64 / greatest; step*greatest > 1e-12; step /= 2 {
		if stable(step) {
			return bisect(step, 2*step, 30, stable), true
		}
	}
	return 0, true
}

// bisect narrows a bracket whose lower end is good, and returns the last good value.
func bisect(good, bad float64, halvings int, isGood func(float64) bool) float64 {
	for range halvings {
		if middle := math.Sqrt(good) * math.Sqrt(bad); isGood(middle) {
			good = middle
		} else {
			bad = middle
		}
	}
	return good
}

// stepNoise is the covariance of the draws that move a method, along the hull. Under Markov noise,
// SEG's come at every second call, and so are less correlated than SGDA's.
func (s *Site) stepNoise(k *scheme) *mat.Dense {
	if !s.markov() || k.draws == 1 {
		return s.hull.restrict(s.covariance)
	}
	if s.alternateCovariance == nil {
		s.alternateCovariance = s.measureCovariance(2)
	}
	return s.hull.restrict(s.alternateCovariance)
}

// Covariance is that of the linearized chain's stationary law, or nil if there is none.
func (s *Site) Covariance(m vi.Method, step float64) *mat.Dense {
	if rate, _ := s.Rate(m, step); rate <= 0 || s.irregular() != "" {
		return nil
	}
	k, n := schemeOf(m), s.hull.size()
	state := stein(k.system(scaled(step, s.hull.restrict(s.jacobian)), scaled(step*step, s.stepNoise(k))))
	if state == nil {
		return nil
	}
	return s.hull.extend(mat.DenseCopyOf(state.Slice(0, n, 0, n)))
}

// inverseJacobian is J⁻¹ on the face, or nil if there is none. It turns an error in V into one in x.
func (s *Site) inverseJacobian() *mat.Dense {
	if !s.invertible() {
		return nil
	}
	if m := s.face.extend(inverse(s.face.restrict(s.jacobian))); finite(m) {
		return m
	}
	return nil
}

// AverageCovariance is that of a method's average times its number of steps, as the step goes to
// 0. For SGDA it is J⁻¹CJ⁻ᵀ. It is nil where that does not apply.
func (s *Site) AverageCovariance(m vi.Method) *mat.Dense {
	k, inverse := schemeOf(m), s.inverseJacobian()
	if k == nil || inverse == nil || s.irregular() != "" {
		return nil
	}
	return sandwich(inverse, s.hull.extend(s.stepNoise(k)))
}

// spread solves JS + SJᵀ = C for the noise of a scheme's steps. It returns nil unless every
// eigenvalue of J has a positive real part.
func (s *Site) spread(k *scheme) *mat.Dense {
	least, greatest, damping := s.spectralRange()
	if s.irregular() != "" || s.spectrum == nil || damping <= s.flat() {
		return nil
	}
	if solution := lyapunov(s.hull.restrict(s.jacobian), s.stepNoise(k), math.Sqrt(least)*math.Sqrt(greatest)); solution != nil {
		return s.hull.extend(solution)
	}
	return nil
}

// BiasSlope is Theorem 6's Δ = −½ J⁻¹ ∇²V[S], times α for SEG, with its standard errors. Where
// there is none, it says why.
func (s *Site) BiasSlope(m vi.Method) (slope, se []float64, whyNot string) {
	k := schemeOf(m)
	seg, _ := m.(method.SEG)
	switch {
	case s.irregular() != "":
		return nil, nil, s.irregular()
	case k == nil:
		return nil, nil, unknownMethod
	case s.markov():
		return nil, nil, "Theorem 6 needs independent noise, and Markov noise adds a bias of its own; study measures it"
	case seg.SameSample && !s.additive:
		return nil, nil, "Theorem 6 needs independent draws, and reusing one adds a bias of its own; study measures it"
	}
	spread, inverse := s.spread(schemeOf(method.SGDA{})), s.inverseJacobian()
	if mu, _ := s.Slopes(); spread == nil || inverse == nil || mu <= 0 {
		return nil, nil, "Theorem 6 needs Assumption 2 with λ = 0, which fails however close to the solution; study measures the bias"
	}
	toBias := func(curvature vi.Block) vector {
		bias := product(scaled(-k.ratio/2, inverse), mat.NewDense(s.dim, lanes, curvature.Data))
		return measureRows(vi.Block{Lanes: lanes, Data: bias.RawMatrix().Data})
	}
	wide, narrow := s.curvature(spread)
	best := sharper(toBias(wide), toBias(narrow))
	// The narrow differences miss the curvature by a fifteenth of their gap to the wide ones.
	gaps := toBias(mix(1.0/15, wide, -1.0/15, narrow)).value
	for i, gap := range gaps {
		best.se[i] = math.Hypot(best.se[i], math.Hypot(gap, s.covarianceError*best.value[i]))
	}
	if !simd.Finite(best.value) || !simd.Finite(best.se) {
		return nil, nil, "V's curvature at the solution is not finite"
	}
	return best.value, best.se, ""
}

const unknownMethod = "the theory knows SGDA, SEG and OGDA, and not this method"
