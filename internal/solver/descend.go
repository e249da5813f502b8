package solver

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/poise/poise/internal/affine"
	"github.com/poise/poise/internal/measure"
	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/vi"
)

// An ending is why a descent stopped.
type ending int

const (
	going ending = iota
	converged
	// joined means that it came close to a solution that was already known.
	joined
	ranAway
	stalled
	notFinite
	// unstable means that it converged where a player can gain by moving.
	unstable
)

// A descent is Newton's method on a field, damped as in pseudo-transient continuation (Kelley and
// Keyes, 1998). A step is taken if the correction that it would need next is at most half of it
// (Deuflhard, 2004), a test that no choice of units affects.
type descent struct {
	*solver
	field field
	Site
	// keepJumps leaves the jumps' widths as they are, so that descents can be compared.
	keepJumps bool
	known     []*descent
	damping   float64

	ending ending
	origin Site
	value  []float64
	groups measure.Groups
	lin    *linearization
	// leastDamping keeps every player's step downhill.
	leastDamping float64
	// noise is how far sampling alone moves a step, if V is a black box.
	// dithered counts the steps that were no longer than that.
	noise    float64
	dithered int
	// stale counts the steps since the scales were measured.
	stale int
	trail trail
	// turned is set once V has not been monotone along a step.
	turned bool
	// lifted is set once the descent has been moved off a simplex's face.
	lifted bool
	// missed is set once a sample of a table's rows has proved a poor guide to its Jacobian.
	missed bool

	// open marks the outputs that a continuum of solutions leaves undetermined. It is nil if the
	// solution is isolated.
	open []bool
	// tempted is the most that a player was seen to gain by a large move.
	tempted *Gain
	// escape is the move by which a player can gain, if the ending is unstable.
	escape bend
}

const (
	// leastRidge is the damping that stands in for none, so that no matrix is singular.
	leastRidge = 1e-14
	runaway    = 1e12
)

// run iterates from the descent's site.
func (d *descent) run(tries int) ending {
	d.ending, d.lin, d.dithered = going, nil, 0
	if d.origin.X == nil {
		// V may cancel at the start by some symmetry, and so give scales that are far too small.
		d.origin = d.Site
		d.origin.Scale = make([]float64, d.n)
		for i, scale := range d.Scale {
			d.origin.Scale[i] = max(scale, 1e-4)
		}
	}
	if d.damping == 0 {
		d.damping = 1
	}
	if !d.moveTo(d.evaluate(d.field, &d.Site, d.X)) {
		d.ending = notFinite
	}
	for try := 0; d.ending == going; try++ {
		if try == tries || d.meter.Err() != nil {
			d.ending = stalled
		} else {
			d.ending = d.try()
		}
	}
	if d.ending == converged && !d.lifted && d.underflows() {
		d.lifted, d.X, d.damping = true, d.region.Inward(d.X, 1e-6), 1
		d.survey()
		return d.run(tries)
	}
	if d.ending != joined && d.trail.marched >= longMarch || d.ending != converged && d.ending != joined && d.travelled() > runaway {
		d.ending = ranAway // even if V faded until it rounded to zero
	}
	return d.ending
}

func (d *descent) moveTo(x []float64, groups measure.Groups) (ok bool) {
	d.X, d.groups, d.value = x, groups, groups.Mean()
	return simd.Finite(d.value)
}

// survey measures the scales and the jumps afresh, unless they are held.
func (d *descent) survey() {
	if d.stale = 0; d.Jumps.sharp() {
		return
	}
	if !d.traits.SmoothOperator && d.field.size > max(8192, 128*d.n) {
		d.Rare = d.field.size
	}
	d.rescale(&d.Site)
	d.shrinkMultipliers()
	if old := d.Jumps; d.traits.Jumps > 0 && (!d.keepJumps || old.anyUnseen()) {
		if d.surveyJumps(&d.Site, d.kernelSize(d.field)); d.keepJumps {
			d.Jumps.keep(old, func(i int) bool { return !old.unseen(i) })
		}
		d.moveTo(d.evaluate(d.field, &d.Site, d.X))
	}
	d.lin = nil
}

func (d *descent) relinearize() {
	on := d.scenariosOf(d.field, &d.Site)
	if size := 2000 * d.n; on.WholeTable && d.traits.TableRows > 4*size && d.traits.Jumps == 0 && !d.missed {
		on = d.scenarios(d.key(forSlope), size, 2, 0) // this gains nearly two digits a step
	}
	d.lin = d.linearize(&d.Site, vi.Operator, on, d.Jumps.widths(d.field.size), d.value)
	d.leastDamping = d.ridge()
	if d.dense && len(d.p.Players) > 0 && simd.Finite(d.lin.rowSize) {
		if bend := d.worstBend(d.lin, d.value, quickLook); bend.curvature < -d.flatness() {
			d.leastDamping = -2 * bend.curvature
		}
	}
}

// ridge is the least damping that the accuracy of the linear algebra allows.
func (s *solver) ridge() float64 {
	if s.dense {
		return leastRidge
	}
	return 1e-10
}

// try attempts one step.
func (d *descent) try() ending {
	if d.lin == nil {
		if d.relinearize(); !simd.Finite(d.lin.rowSize) {
			return notFinite
		}
	}
	d.damping = max(d.damping, d.leastDamping)
	task := affine.Task{Value: d.value, Damping: d.damping, Tolerance: 1e-3}
	step, ok := d.lin.Try(task)
	if !ok {
		return d.reject()
	}
	length := d.separation(&d.Site, step.X, d.X)
	task.Warm = step.Z
	d.noise = d.noiseOf(task, step)
	if length <= 3*d.noise && d.damping <= 1e-3 {
		d.dithered++
	}
	leaving := d.leavesBound(step.X)
	if d.arrived(length) && !leaving {
		d.X = step.X
		return converged
	}
	if length <= d.precision() && !leaving {
		d.damping /= 1e4
		return going
	}

	x, groups := d.evaluate(d.field, &d.Site, step.X)
	value := groups.Mean()
	if !simd.Finite(value) {
		// V may be infinite on the set's edge, where the step is apt to land.
		x, groups = d.evaluate(d.field, &d.Site, along(d.X, 0.9, difference(step.X, d.X)))
		if value = groups.Mean(); !simd.Finite(value) {
			return d.reject()
		}
	}
	task.Value, task.Tolerance = difference(value, d.lin.Apply(difference(x, d.X))), 0.05
	corrected, ok := d.lin.Try(task)
	if !ok {
		return d.reject()
	}
	contraction := max(d.separation(&d.Site, corrected.X, step.X)-2*d.noise, 0) / length
	if !(contraction <= 0.2) && d.sampledSlope() && length > 1e-7 && (length < 0.1 || d.damping > 1) {
		d.missed, d.lin = true, nil
		return going
	}
	if !(contraction <= 0.5 || leaving && contraction <= 0.6) {
		if d.onlyRounding(length) && !leaving {
			return converged
		}
		return d.reject()
	}
	return d.accept(x, groups, length, contraction)
}

func (d *descent) reject() ending {
	if d.damping = max(4*d.damping, 1e-3*math.Sqrt(d.damping)); d.damping > 1e14 {
		return stalled
	}
	if d.damping > 16 && d.stale > 0 {
		d.survey()
	}
	return going
}

func (d *descent) accept(x []float64, groups measure.Groups, length, contraction float64) ending {
	if step := difference(x, d.X); !d.drifts(step) {
		d.trail.extend(step, d.origin.Scale)
	}
	d.turned = d.turned || floats.Dot(difference(groups.Mean(), d.value), difference(x, d.X)) < 0
	d.moveTo(x, groups)
	if d.travelled() > runaway*runaway {
		return ranAway
	}
	heading := func(other *descent) bool {
		return d.isNear(other) || contraction < 0.1 && d.separation(&other.Site, x, other.X) < min(2*contraction*length, 0.1)
	}
	if slices.ContainsFunc(d.known, heading) {
		return joined
	}
	d.damping *= clamp(2*contraction, 1.0/64, 0.7)
	d.stale++
	switch {
	case length > 30 || d.stale >= 4 && (contraction > 0.1 || length > 2):
		d.survey()
		d.lin = nil
	case contraction < 0.1 && length < 0.1 && d.dense && d.sampledSlope(), (contraction < 0.01 && length < 1 || contraction < 1e-9) && d.dense && d.leastDamping == d.ridge() && d.dear(d.lin.on):
		d.lin = d.lin.from(d.solver, x)
	default:
		d.lin = nil
	}
	return going
}

// sampledSlope reports whether the Jacobian saw only some of the rows that the field has.
func (d *descent) sampledSlope() bool {
	return d.traits.Noise == vi.TableNoise && d.field.size == 0 && !d.lin.on.WholeTable
}

// travelled is the distance from the start, in the units there.
func (d *descent) travelled() float64 { return d.separation(&d.origin, d.X, d.origin.X) }

// isNear reports whether the descent stands at another's solution, as far as either can tell.
func (d *descent) isNear(other *descent) bool {
	return d.separation(&other.Site, d.X, other.X) <= max(1e-4, 8*other.noise)
}
