package solver

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/poise/poise/internal/affine"
)

// leavesBound reports whether a step, however short, takes a coordinate much farther from a bound
// that it was almost on. Where V is infinite on that bound, such steps go on for long.
func (d *descent) leavesBound(to []float64) bool {
	for i, x := range d.X {
		below, above := x-d.region.Low[i], d.region.High[i]-x
		if below > 0 && to[i]-x > 0.2*below || above > 0 && x-to[i] > 0.2*above {
			if d.steepAt(i) {
				return true
			}
		}
	}
	return false
}

// steepAt reports whether a row of V is far from zero, and yet small beside its slope.
func (d *descent) steepAt(i int) bool {
	force := math.Abs(d.value[i])
	return force > 1e-3*d.Size[i] && d.lin.rowSize[i] > 1e3*force && !d.Jumps.sharp()
}

// underflows reports whether a share is too small for a projection to register its steps.
func (d *descent) underflows() bool {
	for _, b := range d.region.Bundles {
		for i := b.First; i < b.End && b.Set == nil; i++ {
			if x := d.X[i]; x > 0 && x < 1e-13*d.region.High[i] && d.steepAt(i) {
				return true
			}
		}
	}
	return false
}

// precision is the length of a step that is not worth taking.
func (d *descent) precision() float64 {
	precision := 1e-9
	if d.Jumps.sharp() {
		precision = clamp(1e-3*d.Jumps.Sharpness, 1e-13, precision)
	}
	if !d.replays() {
		return max(precision, 3*d.noise)
	}
	return max(precision, d.noise/4)
}

// arrived reports whether a step this short means a solution, rather than heavy damping.
func (d *descent) arrived(length float64) bool {
	if d.dithered >= 3 || length <= d.precision() && (d.damping <= d.leastDamping || d.noise > 0 && d.damping <= 1e-6) {
		return true
	}
	// Where J is singular, less damping would only let rounding wander along the solutions.
	rounding := 1e-14
	if !d.dense {
		rounding = 1e-12
	}
	return !d.Jumps.sharp() && d.damping <= 1e-4 && d.residual() <= rounding
}

// residual is how far a gradient step of about the right length would move the point.
func (d *descent) residual() float64 { return d.residualAt(d.lin.Slope) }

func (d *descent) residualAt(slope []float64) float64 {
	return d.separation(&d.Site, d.X, d.region.Project(difference(d.X, floats.DivTo(make([]float64, d.n), d.value, slope))))
}

// onlyRounding reports whether a step that failed its test was made of rounding errors.
func (d *descent) onlyRounding(length float64) bool {
	if d.Jumps.sharp() {
		// Beside an edge's steep slope any force makes a short step, so the force itself must be small.
		return d.damping <= 1e-10 && d.residualAt(floats.DivTo(make([]float64, d.n), d.LeastRow, d.Scale)) <= 1e-6
	}
	return d.damping <= 1e-6 && (length <= 1e-6 || d.residual() <= 1e-11)
}

// drifts reports whether nothing but rounding drives a step along the flat stretch between edges.
// Such steps repeat each other, but do not run away.
func (d *descent) drifts(step []float64) bool {
	if !d.Jumps.sharp() {
		return false
	}
	var work, usual float64
	for i, move := range step {
		work, usual = work+math.Abs(d.value[i]*move), usual+math.Abs(d.LeastRow[i]*move)
	}
	return work <= 1e-14*usual
}

// noiseOf measures how far the groups' scatter moves a step. With exact derivatives the field is
// smooth and can be solved as it stands.
func (d *descent) noiseOf(task affine.Task, step affine.Point) float64 {
	if d.traits.Differentiable || len(d.groups) < 2 {
		return 0
	}
	sum, shrink := 0.0, 1/math.Sqrt(float64(len(d.groups)-1))
	for _, group := range d.groups {
		task.Value = along(d.value, shrink, difference(group, d.value))
		if moved, ok := d.lin.Try(task); ok {
			sum += math.Pow(d.separation(&d.Site, moved.X, step.X), 2)
		}
	}
	return math.Sqrt(sum / float64(len(d.groups)))
}
