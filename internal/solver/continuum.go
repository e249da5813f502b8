package solver

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/poise/poise/internal/affine"
	"github.com/poise/poise/vi"
)

const (
	// nudge is the move, in scales, by which a solution is tested for company.
	nudge = 0.01
	// openRidge is the damping that keeps rounding from wandering along a continuum.
	openRidge = 1e-7
)

// singularity is the least singular value of J, in units of the slopes, that is told from zero.
func (d *descent) singularity() float64 {
	switch {
	case !d.dense || !d.traits.Differentiable:
		return 1e-7
	case d.region.Curved():
		return 1e-9
	case d.Jumps.sharp():
		return 1e-12
	}
	return 1e-13
}

// slide returns the part of a move that the linearized inequality does not resist, or nil if that
// is nothing. Bounds that merely touch start out holding if held is set, and free otherwise.
func (d *descent) slide(l *linearization, pressure, move []float64, held bool) []float64 {
	at := along(d.X, 1, move)
	warm := difference(at, floats.DivTo(make([]float64, d.n), pressure, l.Slope))
	for i := 0; held && i < d.n; i++ {
		warm[i] += d.touches(i) * d.Scale[i]
	}
	// At the least damping the forces are too faint to change which bounds are active.
	least := d.singularity()
	for _, damping := range []float64{max(least, 1e-6), least, least, least} {
		point, ok := l.Solve(affine.Task{Value: pressure, Damping: damping, Centre: at, Warm: warm, Tolerance: 1e-3})
		at, warm = point.X, point.Z
		if !ok {
			return nil
		}
		if length := d.separation(&d.Site, at, d.X); length < 1e-3*nudge || length > 30*nudge {
			return nil
		}
	}
	return difference(at, d.X)
}

// touches is −1 if a coordinate is on its lower bound, 1 on its upper, and else 0.
func (d *descent) touches(i int) float64 {
	switch near := 1e-9 * d.Scale[i]; {
	case d.X[i]-d.region.Low[i] <= near:
		return -1
	case d.region.High[i]-d.X[i] <= near:
		return 1
	}
	return 0
}

// slides tries random moves. A continuum that ends at the solution lies to one side only.
func (d *descent) slides(l *linearization) (slides [][]float64) {
	pressure, rng, tries := d.pressure(l), d.random(forProbes, 1), 1
	for i := range d.X {
		if pressure[i] == 0 && d.touches(i) != 0 && d.n <= denseLimit {
			tries = 8
		}
	}
	for try := 0; try < tries || try < 3 && len(slides) > 0; try++ {
		move := make([]float64, d.n)
		for i, scale := range d.Scale {
			move[i] = nudge * scale * rng.NormFloat64()
		}
		for range 2 {
			if slid := d.slide(l, pressure, move, try%2 == 1); slid != nil {
				slides = append(slides, slid)
			}
			floats.Scale(-1, move)
		}
	}
	return slides
}

// pressure is V at the solution with its rounding taken out: zero, but where the set pushes back,
// and there hard enough to outlast a nudge.
func (d *descent) pressure(l *linearization) []float64 {
	z := difference(d.X, floats.DivTo(make([]float64, d.n), d.value, l.Slope))
	x := d.region.Project(z)
	over := d.region.Overshoot(z, x)
	for _, b := range d.region.Bundles {
		if b.Set != nil {
			floats.SubTo(over[b.First:b.End], z[b.First:b.End], x[b.First:b.End])
		}
	}
	for i := range over {
		if math.Abs(over[i]) < max(1e-11, d.singularity())*d.Scale[i] {
			over[i] = 0
		} else if !d.region.Curved() {
			over[i] = math.Copysign(max(math.Abs(over[i]), d.Scale[i]), over[i])
		}
		over[i] *= -l.Slope[i]
	}
	return over
}

// classify tests a solution of the field: for a player who can gain, then for a continuum.
func (d *descent) classify() {
	if !d.moveTo(d.evaluate(d.field, &d.Site, d.X)) {
		d.ending = notFinite
		return
	}
	l := d.linearize(&d.Site, vi.Operator|vi.Reports, d.scenariosOf(d.field, &d.Site), d.Jumps.widths(d.field.size), d.value)
	d.lin, d.open = l, nil
	if b := d.worstBend(l, d.value, closeLook); b.curvature < -d.flatness()-d.samplingDoubt(l) {
		d.ending, d.escape = unstable, b
		return
	}
	if d.trail.crept >= longCreep && d.fallsAlong(d.trail.last, 1000) {
		return
	}
	if d.trail.faded && d.lostInRounding(l) {
		d.ending = ranAway
		return
	}
	slides := d.slides(l)
	if slides == nil && d.dense && !d.region.Curved() {
		slides = d.nullMoves(l)
	}
	if slides == nil && d.dense && d.Jumps.sharp() {
		slides = d.slidesBetweenEdges(l)
	}
	if len(slides) == 0 {
		return
	}
	if d.trail.faded || d.origin.X != nil && d.travelled() > 1e-4*runaway {
		d.ending = ranAway // until what drove it was lost in rounding
		return
	}
	falls := func(slid []float64) bool { return d.fallsAlong(slid, 1) }
	// The flat stretch between two edges may be far shorter than a nudge.
	if slices.ContainsFunc(slides, falls) || !d.Jumps.sharp() && !slices.ContainsFunc(slides, d.staysAlong) {
		return
	}
	d.open = make([]bool, d.rows)
	for _, slid := range slides {
		d.markOpen(slid, l.Apply(slid)[d.n:])
	}
}

// slidesBetweenEdges finds a flat stretch so short that the smoothing of its two ends gives it a
// slope. That slope goes with the square of their width, so extrapolation takes it out.
func (d *descent) slidesBetweenEdges(l *linearization) [][]float64 {
	blunter := d.Jumps
	blunter.Sharpness *= 2
	flat := d.linearize(&d.Site, l.outputs, l.on, blunter.widths(d.field.size), d.value)
	for j, column := range flat.Columns {
		flat.Columns[j] = along(l.Columns[j], 1.0/3, difference(l.Columns[j], column))
	}
	flat.Slope = l.Slope
	// An edge that holds with little force fades too, but it was steep before.
	return slices.DeleteFunc(d.slides(flat), func(slid []float64) bool {
		blunt := floats.MulTo(make([]float64, d.n), slid, d.LeastRow)
		floats.Div(blunt, d.Scale)
		return floats.Dot(slid, l.Apply(slid)[:d.n]) > 1e-3*floats.Dot(slid, blunt)
	})
}

// lostInRounding reports whether V fails to change, along the way that the descent came, as its
// Jacobian says that it should.
func (d *descent) lostInRounding(l *linearization) bool {
	move := difference(d.X, d.origin.X)
	floats.Scale(nudge/d.separation(&d.Site, d.X, d.origin.X), move)
	x, groups := d.evaluate(d.field, &d.Site, d.region.Project(along(d.X, 1, move)))
	predicted, seen := l.Apply(difference(x, d.X))[:d.n], difference(groups.Mean(), d.value)
	sizes := floats.MulTo(make([]float64, d.n), l.Slope, d.Scale)
	floats.Div(predicted, sizes)
	floats.Div(seen, sizes)
	return d.traits.Differentiable && !d.Jumps.sharp() && floats.Distance(seen, predicted, 2) > 0.7*floats.Norm(predicted, 2)
}

// samplingDoubt is the curvature that a sample can give where there is none, as in a game whose
// payoff is linear at its equilibrium. The stages judge what is within it.
func (d *descent) samplingDoubt(l *linearization) float64 {
	if d.exact() || l.steady {
		return 0
	}
	return min(3/math.Sqrt(float64(d.field.size)), 0.3)
}

// fallsAlong ends the descent as unstable if the cost of the player who makes most of a move falls
// along it, as x³ does from zero. Curvature cannot show that, for it vanishes there.
func (d *descent) fallsAlong(move []float64, stretch float64) bool {
	player := d.ownerOfMost(move)
	if player < 0 {
		return false
	}
	own := make([]float64, d.n)
	for _, i := range d.p.Players[player].Coordinates {
		own[i] = stretch * move[i]
	}
	x, groups := d.evaluate(d.field, &d.Site, d.region.Project(along(d.X, 1, own)))
	var before, after, doubt float64
	value := groups.Mean()
	for _, i := range d.p.Players[player].Coordinates {
		step := x[i] - d.X[i]
		before, after = before+d.value[i]*step, after+value[i]*step
		doubt += math.Abs(step) * (1e-12*math.Abs(d.value[i]) + (1e-13+3*d.noise)*d.lin.Slope[i]*d.Scale[i])
	}
	if after < -100*math.Abs(before)-doubt {
		d.ending, d.escape = unstable, bend{player: player, direction: own}
	}
	return d.ending == unstable
}

// staysAlong checks on V itself what its linearization suggests, for x⁴ is flat at zero too.
func (d *descent) staysAlong(slid []float64) bool {
	other := d.branch(d.region.Project(along(d.X, 1, slid)))
	length := d.separation(&d.Site, other.X, d.X)
	other.damping = 1e-3
	ending := other.run(100)
	away := d.separation(&d.Site, other.X, d.X)
	return ending == converged && away > 0.1*length && away < 30*length
}

// nullMoves returns both ways along a null vector of the solution's face, if it has one. Slides miss
// those of a nilpotent block, as in a game whose players' indifferences form a chain.
func (d *descent) nullMoves(l *linearization) [][]float64 {
	z := difference(d.X, floats.DivTo(make([]float64, d.n), d.pressure(l), l.Slope))
	for i := range z {
		z[i] += d.touches(i) * d.Scale[i]
	}
	at, move, length := affine.Point{X: d.region.Project(z), Z: z}, randomSigns(d.random(forProbes, 1), d.Scale), 0.0
	for range 2 {
		move = l.Respond(at, d.singularity(), floats.MulTo(make([]float64, d.n), move, l.Slope))
		if length = d.separation(&d.Site, move, make([]float64, d.n)); !(length*d.singularity() > 0.1) {
			return nil
		}
		floats.Scale(1/length, move)
	}
	return [][]float64{floats.ScaleTo(make([]float64, d.n), nudge, move), floats.ScaleTo(make([]float64, d.n), -nudge, move)}
}

// ownerOfMost is the player who makes the largest part of a move, or −1.
func (d *descent) ownerOfMost(move []float64) int {
	farthest := 0
	for i := range move {
		if math.Abs(move[i])/d.Scale[i] > math.Abs(move[farthest])/d.Scale[farthest] {
			farthest = i
		}
	}
	return slices.IndexFunc(d.p.Players, func(p vi.Player) bool { return slices.Contains(p.Coordinates, farthest) })
}

// markOpen marks the outputs that a move along the continuum changes.
func (d *descent) markOpen(move, reports []float64) {
	length := d.separation(&d.Site, along(d.X, 1, move), d.X)
	share := max(1e-6, 1e3*d.singularity())
	for i, change := range move {
		d.open[i] = d.open[i] || math.Abs(change) > share*length*d.unit(i)
	}
	for k, change := range reports {
		i := d.n + k
		d.open[i] = d.open[i] || math.Abs(change) > share*length*d.lin.rowSize[i]+1e-14*math.Abs(change)
	}
}

// branch starts another descent on the same field.
func (d *descent) branch(x []float64) *descent {
	other := &descent{solver: d.solver, field: d.field, Site: d.Site, keepJumps: true}
	other.X = x
	return other
}

// joins reports whether a path of solutions leads from a to b, by solving halfway between them.
func (d *descent) joins(a, b []float64, depth int) bool {
	length, half := d.separation(&d.Site, a, b), midpoint(a, b)
	if length <= nudge {
		return true
	}
	middle := d.branch(half)
	if middle.run(60) != converged {
		return false
	}
	if d.separation(&d.Site, middle.X, half) <= 1e-6*length {
		return true
	}
	if max(d.separation(&d.Site, middle.X, a), d.separation(&d.Site, middle.X, b)) > 0.95*length {
		return false
	}
	return depth == 0 || d.joins(a, middle.X, depth-1) && d.joins(middle.X, b, depth-1)
}

// solvesBetween reports whether V is all but zero at a point, of no special kind, on the way to x.
func (d *descent) solvesBetween(x []float64) bool {
	between := *d
	between.moveTo(d.evaluate(d.field, &d.Site, along(d.X, 1/math.E, difference(x, d.X))))
	return between.residual() <= 1e-10*max(d.separation(&d.Site, x, d.X), 1)
}

// borders reports whether a solution that seems isolated is the end of a flat stretch that leads to
// a continuum, and owes its slope to the smoothing of jumps.
func (d *descent) borders(continuum *descent) bool {
	if d.traits.Jumps == 0 || d.Jumps.hasEdges() {
		return false
	}
	beside := *d
	x := along(d.X, min(0.3/d.separation(&d.Site, continuum.X, d.X), 0.5), difference(continuum.X, d.X))
	beside.moveTo(x, d.measureAt(x, vi.Operator, d.scenariosOf(d.field, &d.Site), nil))
	return beside.residual() <= 1e-9
}

// absorb reports whether another solution of the same field is this one or on its continuum, and
// in that case marks what differs between them.
func (d *descent) absorb(other *descent) bool {
	if other.isNear(d) {
		return true
	}
	if d.open == nil && other.open == nil && d.solvesBetween(other.X) && other.solvesBetween(d.X) {
		return true // they differ by what rounding makes of a nearly singular Jacobian
	}
	if d.open == nil && other.open != nil && d.borders(other) {
		*d, *other = *other, *d
	} else if d.open == nil || other.open == nil && !other.borders(d) || !d.joins(d.X, other.X, 3) {
		return false
	}
	on, widths := d.scenariosOf(d.field, &d.Site), d.Jumps.widths(d.field.size)
	reports := func(x []float64) []float64 { return d.measureAt(x, vi.Operator|vi.Reports, on, widths).Mean()[d.n:] }
	d.markOpen(difference(other.X, d.X), difference(reports(other.X), reports(d.X)))
	for i, open := range other.open {
		d.open[i] = d.open[i] || open
	}
	return true
}
