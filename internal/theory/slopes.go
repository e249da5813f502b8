package theory

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/vi"
)

// slopes are the derivatives of the mean operator at the solution.
type slopes struct {
	// jacobian is zero across the hull. At a kink it holds slopes over a short distance.
	jacobian *mat.Dense
	// jacobianError is the norm of the errors in its entries.
	jacobianError float64
	// spreads has, for each direction of the hull, the move that changes V as much as noise does.
	// widths has one over which V is close to a parabola.
	spreads, widths []float64
	// kink names a coordinate along which V is not smooth, or is empty.
	kink string
}

// A difference is V's shape along a direction, lane by lane.
type difference struct {
	// slope is (V₊ − V₋)/2h, and bend is (V₊ + V₋ − 2V)/h, or zero if there is only one side.
	slope, bend vi.Block
	width       float64
}

// differ reads V on both sides of the solution, as far as the set allows.
func (s *Site) differ(p plan, middle reading, direction []float64, width float64) difference {
	// Half the reach keeps off the edge, where V may be infinite.
	ahead, behind := s.reach(s.X, direction, 2*width)/2, s.reach(s.X, opposite(direction), 2*width)/2
	if s.bound == "" || min(ahead, behind) >= max(ahead, behind)/4 {
		ahead = min(ahead, behind)
		behind = ahead
	}
	plus, minus := s.read(p, s.Project(moved(s.X, ahead, direction))), s.read(p, s.Project(moved(s.X, -behind, direction)))
	d := difference{slope: vi.NewBlock(s.dim, lanes), bend: vi.NewBlock(s.dim, lanes), width: max(ahead, behind)}
	if d.width > 0 {
		d.slope = mix(1/(ahead+behind), plus.means, -1/(ahead+behind), minus.means)
	}
	if d.width > 0 && ahead == behind {
		d.bend = mix(1/ahead, mix(1, plus.means, 1, minus.means), -2/ahead, middle.means)
	}
	return d
}

// findSpread returns the move along a direction that changes some row of V by its own noise, and
// the slopes. Differences scaled by it do not depend on the problem's units.
func (s *Site) findSpread(p plan, middle reading, direction []float64) (spread float64, slope []float64) {
	size := weighted(s.sizes, direction)
	width, spread := size/32, math.Inf(1)
	slope = make([]float64, s.dim)
	for range 12 {
		d := s.differ(p, middle, direction, width)
		if !simd.Finite(d.slope.Data) {
			if !math.IsInf(spread, 1) {
				break
			}
			width /= 8
			continue
		}
		seen, least := measureRows(d.slope).significant(), math.Inf(1)
		for i, value := range seen {
			if value != 0 && s.variances[i] > 0 {
				least = min(least, max(math.Sqrt(s.variances[i])/math.Abs(value), 1e-5*size))
			}
		}
		if least <= spread {
			spread, slope = least, seen
		}
		noiseless := math.IsInf(spread, 1) && (s.cancels || floats.Norm(slope, 2) > 0)
		if noiseless || spread > width/2 && (spread <= 4*width || d.width < width) {
			break
		}
		width = min(spread, 4*width)
	}
	if math.IsInf(spread, 1) {
		return size, slope
	}
	return spread, slope
}

func (s *Site) measureSlopes() error {
	m := s.hull.size()
	pilot := s.planDifferences(slopeStream, 0.1, 6*m)
	middle := s.read(pilot, s.X)
	s.spreads = make([]float64, m)
	// changes has how much each row moves over a spread: the scale on which a kink is judged.
	changes := make([]float64, s.dim)
	gentlest := math.Inf(1)
	for j, slope := range collect(s.Lab, m, func(j int) (slope []float64) {
		s.spreads[j], slope = s.findSpread(pilot, middle, s.hull.directions[j])
		return slope
	}) {
		gentlest = min(gentlest, floats.Norm(slope, 2))
		for i := range changes {
			changes[i] = max(changes[i], math.Abs(slope[i])*s.spreads[j])
		}
	}

	// Beside the slopes that the chains meet, this much is no slope at all, as for x³ at 0.
	s.jacobianError = 1e-6 * gentlest

	p := s.planDifferences(slopeStream, 0.8, 5*m)
	middle = s.read(p, s.X)
	s.widths = make([]float64, m)
	kinks := make([]bool, m)
	columns := collect(s.Lab, m, func(j int) (column vector) {
		column, s.widths[j], kinks[j] = s.settle(p, middle, j, changes)
		return column
	})
	if j := slices.Index(kinks, true); j >= 0 {
		s.kink = Names(s.Problem)[s.hull.axes[j]]
	}
	if traits := s.field.Traits; traits.Differentiable && traits.Jumps == 0 && s.kink == "" {
		exact := s.planDifferences(slopeStream, 0.2, m)
		columns = collect(s.Lab, m, func(j int) vector {
			derivative := exact
			derivative.direction = s.hull.directions[j]
			column := measureRows(s.read(derivative, s.X).means)
			if !simd.Finite(column.value) {
				return columns[j]
			}
			return vector{value: column.value}
		})
	}
	return s.assemble(columns)
}

// settle narrows the differences along a direction until two widths agree with a parabola. At a
// kink they never do: its bend stays as the width shrinks, and at a jump the slope grows.
func (s *Site) settle(p plan, middle reading, j int, changes []float64) (slope vector, width float64, kink bool) {
	direction, doubt := s.hull.directions[j], s.doubt(s.hull.directions[j])
	width = s.spreads[j] / 4
	if !s.Problem.Traits.Replays {
		width *= 3
	}
	wide := s.differ(p, middle, direction, max(width, 32*doubt))
	previous := 0.0
	for level := 0; ; level++ {
		narrow := s.differ(p, middle, direction, wide.width/4)
		defect, blur := disagreement(wide, narrow, changes, s.spreads[j])
		slope = sharper(measureRows(wide.slope), measureRows(narrow.slope))
		switch {
		case defect == 0:
			// Agreement that is owed to noise alone does not undo a large defect.
			return slope, wide.width, previous > 0.25 && blur > previous/2
		case level == 7 || previous > 0 && narrow.width < 4*doubt:
			// Any narrower, and a kink at the true solution could lie outside.
			return slope, wide.width, defect > max(previous/2, 0.02)
		}
		if wide, previous = narrow, defect; math.IsInf(defect, 1) {
			previous = 0
		}
	}
}

// disagreement is the largest departure from a parabola that neither chance nor 1% explains, and
// the largest that chance could hide. Both are relative to each row's own slope.
func disagreement(wide, narrow difference, changes []float64, spread float64) (defect, blur float64) {
	if !simd.Finite(wide.slope.Data) || !simd.Finite(narrow.slope.Data) {
		return math.Inf(1), 0
	}
	slope := measureRows(wide.slope).value
	for _, gap := range []vector{measureRows(mix(1, narrow.slope, -1, wide.slope)), measureRows(mix(1, narrow.bend, -0.25, wide.bend))} {
		for i, value := range gap.value {
			scale := max(changes[i]/spread, math.Abs(slope[i]))
			if scale == 0 {
				continue
			}
			if math.Abs(value) > 0.01*scale+6*gap.se[i] {
				defect = max(defect, math.Abs(value)/scale)
			}
			blur = max(blur, 3*gap.se[i]/scale)
		}
	}
	return defect, blur
}

// sharper chooses between a wide difference, with less noise, and a narrow one, with less bias.
func sharper(wide, narrow vector) vector {
	noise := floats.Norm(narrow.se, 2)
	if floats.Distance(wide.value, narrow.value, 2) < 2*noise && floats.Norm(wide.se, 2) < noise/1.5 {
		return wide
	}
	return narrow
}

// assemble finds the Jacobian from its products with the hull's directions.
func (s *Site) assemble(columns []vector) error {
	products := make([][]float64, len(columns))
	for j, column := range columns {
		if !simd.Finite(column.value) {
			return Obstacle("V is not finite right beside the solution, along " + Names(s.Problem)[s.hull.axes[j]] + "; bound the variables away from where it is infinite")
		}
		products[j] = s.hull.within(column.value)
		s.jacobianError = math.Hypot(s.jacobianError, floats.Norm(column.se, 2))
	}
	// With the directions as the rows of U, U Jᵀ is known, and J is zero across the hull.
	transposed := stack(products)
	if !s.alongAxes() {
		u := stack(s.hull.directions)
		transposed = product(u.T(), inverse(product(u, u.T())), transposed)
	}
	s.jacobian = mat.DenseCopyOf(transposed.T())
	return nil
}

func (s *Site) alongAxes() bool {
	for j, direction := range s.hull.directions {
		if direction[j] != 1 {
			return false
		}
	}
	return s.hull.whole()
}

// curvature measures ∇²V[S], lane by lane, on wide and on narrow differences.
func (s *Site) curvature(spread *mat.Dense) (wide, narrow vi.Block) {
	weights, axes := symmetricEigen(spread)
	p := s.planDifferences(slopeStream, 0.8, 4*s.hull.size())
	middle := s.read(p, s.X)
	wide, narrow = vi.NewBlock(s.dim, lanes), vi.NewBlock(s.dim, lanes)
	for k, pair := range collect(s.Lab, len(axes), func(k int) []difference {
		if weights[k] <= 1e-14*weights[len(weights)-1] {
			return nil
		}
		axis, squares := unit(s.hull.within(axes[k])), 0.0
		for j, direction := range s.hull.directions {
			squares += math.Pow(floats.Dot(axis, direction)/s.widths[j], 2)
		}
		d := s.differ(p, middle, axis, 1/math.Sqrt(squares))
		return []difference{d, s.differ(p, middle, axis, d.width/4)}
	}) {
		if pair != nil {
			floats.AddScaled(wide.Data, weights[k]/pair[0].width, pair[0].bend.Data)
			floats.AddScaled(narrow.Data, weights[k]/pair[1].width, pair[1].bend.Data)
		}
	}
	return wide, narrow
}
