package theory

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/vi"
)

// A Solution is the point that the theory is about.
type Solution struct {
	X []float64
	// Margin bounds the error in each coordinate.
	Margin []float64
	// Unbiased, if not nil, is the problem that X solves. The lab's own oracle is then a biased
	// one for its V.
	Unbiased *vi.Problem
}

// A Site is a problem as it looks close to one solution.
type Site struct {
	*Lab
	Solution
	// field is the problem whose oracle has the mean V.
	field *vi.Problem
	// sizes has the order of magnitude of each coordinate.
	sizes []float64
	// hull spans the set, and face those directions in which no bound presses back.
	hull, face frame
	// bound names a coordinate that lies on the set's edge, or is empty.
	bound string
	noise
	// value is V(x*), less what chance could explain.
	value []float64
	slopes
	// spectrum has the Jacobian's eigenvalues on the face. It is nil at a kink, or past maxDense.
	spectrum []complex128
	// natural is a step on the problem's own scale.
	natural float64
}

// Visit measures the noise and the derivatives at a solution.
func Visit(l *Lab, solution Solution) (*Site, error) {
	l.Phase("linearizing")
	s := &Site{Lab: l, Solution: solution, field: cmp.Or(solution.Unbiased, l.Problem)}
	s.X = l.Project(s.X)
	s.sizes = s.magnitudes()
	s.hull = l.span(s.X, floats.ScaleTo(make([]float64, l.dim), 1e-4, s.sizes))
	if s.hull.size() == 0 {
		return nil, Obstacle("the set is a single point, so no chain can move; widen the bounds of a variable")
	}
	s.findBound()
	if err := s.measureNoise(); err != nil {
		return nil, err
	}
	if err := s.measureSlopes(); err != nil {
		return nil, cmp.Or(l.Err(), err)
	}
	s.findFace()
	s.findSpectrum()
	return s, l.Err()
}

func (s *Site) findSpectrum() {
	s.natural, s.spectrum = s.naturalStep(), nil
	if s.kink == "" && s.dense() && s.face.size() > 0 {
		var eigen mat.Eigen
		if eigen.Factorize(s.face.restrict(s.jacobian), mat.EigenNone) {
			s.spectrum = eigen.Values(nil)
		}
	}
	flat := s.flat()
	for i, value := range s.spectrum {
		if math.Abs(real(value)) <= flat {
			s.spectrum[i] = complex(0, imag(value))
		}
	}
}

// An Obstacle says why a solution cannot be examined. It is a verdict, not a fault.
type Obstacle string

func (o Obstacle) Error() string { return string(o) }

func (s *Site) dense() bool { return s.dim <= maxDense }

func (s *Site) markov() bool { return s.Problem.Traits.Noise == vi.MarkovNoise }

// magnitudes takes each variable's entries to have the same units.
func (s *Site) magnitudes() []float64 {
	var sizes []float64
	for _, v := range s.Problem.Variables {
		size := 0.0
		for i := len(sizes); i < len(sizes)+v.Len(); i++ {
			size = max(size, math.Abs(s.X[i]), math.Abs(s.Problem.Start[i]), 1000*s.Margin[i])
		}
		sizes = append(sizes, slices.Repeat([]float64{cmp.Or(size, 1)}, v.Len())...)
	}
	return sizes
}

// doubt is how far the true solution may be along a direction.
func (s *Site) doubt(direction []float64) float64 {
	return 2*weighted(s.Margin, direction) + 1e-9*weighted(s.sizes, direction)
}

func (s *Site) findBound() {
	for _, direction := range s.hull.directions {
		doubt := s.doubt(direction)
		for _, way := range [][]float64{direction, opposite(direction)} {
			if s.reach(s.X, way, doubt) < doubt {
				outside := moved(s.X, doubt, way)
				overshoot := minus(outside, s.Project(outside))
				s.bound = Names(s.Problem)[floats.MaxIdx(floats.MulTo(overshoot, overshoot, overshoot))]
				return
			}
		}
	}
}

// findFace pushes the solution along −V, out of the set. The face is where that point can still move.
func (s *Site) findFace() {
	s.face = s.hull
	pressure := floats.Norm(s.value, 2)
	if s.bound == "" || pressure == 0 {
		return
	}
	push := floats.Min(s.sizes) / 100
	s.face = s.span(moved(s.X, -push/pressure, s.value), slices.Repeat([]float64{push * 1e-5}, s.dim))
}

// plan shares some seconds between so many readings of the mean.
func (s *Site) plan(stream uint64, seconds float64, readings int) plan {
	p := plan{problem: s.field, seed: simd.Hash(s.Seed, stream), burn: s.memory, rounds: 1}
	if s.Problem.Traits.Noise != vi.NoNoise {
		most := 1 << 17 * max(s.Effort, 1) * max(float64(s.memory)/16, 1)
		p.rounds = clamp(s.afford(seconds, 0)/float64(readings*lanes), max(s.memory, 2), int(most))
	}
	return p
}

// planDifferences is like plan, for readings that are only ever subtracted. Noise that is the same
// at every point then cancels in a single round.
func (s *Site) planDifferences(stream uint64, seconds float64, readings int) plan {
	p := s.plan(stream, seconds, readings)
	if s.cancels {
		p.rounds = min(p.rounds, 2)
	}
	return p
}

// Names lists the names of a problem's coordinates, and after them those of its reports.
func Names(p *vi.Problem) []string {
	var arrays []vi.Array
	for _, v := range p.Variables {
		arrays = append(arrays, v.Array)
	}
	for _, r := range p.Reports {
		arrays = append(arrays, r.Array)
	}
	var names []string
	for _, a := range arrays {
		for i := range a.Len() {
			names = append(names, a.EntryName(i))
		}
	}
	return names
}

// Regular reports whether the expansions at the solution apply.
func (s *Site) Regular() bool { return s.irregular() == "" }

// irregular says why the solution is not the interior, smooth one that an expansion needs.
func (s *Site) irregular() string {
	switch {
	case s.bound != "":
		return fmt.Sprintf("the solution lies on the edge of its set, at %s, where the projection bends the chain and the bias can be of order √γ; study measures it", s.bound)
	case s.kink != "":
		return fmt.Sprintf("V has a kink or a jump at the solution, along %s, so it has no Jacobian there; study measures the bias", s.kink)
	case !s.dense():
		return fmt.Sprintf("matrices are factored for at most %d coordinates, and this problem has %d", maxDense, s.dim)
	}
	return ""
}
