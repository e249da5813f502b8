package solver

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/poise/poise/internal/affine"
	"github.com/poise/poise/internal/measure"
	"github.com/poise/poise/vi"
)

// An easing is the least change that lets constraints be met. Those with no slack at all, as when
// supply equals mean demand, are infeasible on half of all samples and need one.
type easing struct {
	// shift is added to V. Without it, the multipliers go on by flight, held only by a ridge.
	shift, flight []float64
}

// flown is the move of a multiplier, in its units, that suggests that nothing holds it.
const flown = 30

// solveEased solves a task, after easing its constraints if it must. The easing is nil otherwise.
// It leaves in the task the damping that it took.
func (s *solver) solveEased(l *linearization, task *affine.Task) (affine.Point, *easing, bool) {
	point, ok := l.Solve(*task)
	if s.exact() || !slices.Contains(s.roles, vi.Multiplier) || ok && s.multipliersMove(l, point.X) < flown {
		return point, nil, ok
	}
	// With less damping or a looser tolerance, the shift's own error would make the multipliers fly.
	damped := *task
	damped.Damping, damped.Tolerance = max(task.Damping, openRidge), min(task.Tolerance, 1e-7)
	held, found := l.Solve(damped)
	if !found {
		return point, nil, ok
	}
	e := &easing{shift: make([]float64, len(task.Value)), flight: make([]float64, s.n)}
	for i, role := range s.roles {
		if role == vi.Multiplier {
			e.shift[i] = damped.Damping * l.Slope[i] * (held.X[i] - l.Origin[i])
		}
	}
	damped.Value = along(task.Value, 1, e.shift)
	eased, found := l.Solve(damped)
	if !found || s.multipliersMove(l, eased.X) > s.multipliersMove(l, held.X)/2 {
		return point, nil, ok
	}
	length := s.multipliersMove(l, held.X)
	for i, role := range s.roles {
		if flight := held.X[i] - eased.X[i]; role == vi.Multiplier && math.Abs(flight) > 1e-3*length*l.site.unit(i) {
			e.flight[i] = flight
		}
	}
	task.Damping = damped.Damping
	return eased, e, true
}

// multipliersMove is the largest move of a multiplier from the origin to x, in its units.
func (s *solver) multipliersMove(l *linearization, x []float64) float64 {
	largest := 0.0
	for i, role := range s.roles {
		if role == vi.Multiplier {
			largest = max(largest, math.Abs(x[i]-l.Origin[i])/l.site.unit(i))
		}
	}
	return largest
}

// easedDescent solves a field whose constraints the sample has made infeasible. It returns nil if
// that is not so. The stages judge whether noise explains the easing.
func (s *solver) easedDescent(f field, start Site) *descent {
	d := &descent{solver: s, field: f, Site: start}
	if s.exact() || !slices.Contains(s.roles, vi.Multiplier) || !d.moveTo(d.evaluate(f, &d.Site, d.X)) {
		return nil
	}
	d.relinearize()
	point, e, _ := s.solveEased(d.lin, &affine.Task{Value: d.value, Damping: openRidge, Tolerance: 1e-8})
	if e == nil || !s.withinNoise(e, s.measureAt(d.X, vi.Operator, s.scenarios(f.key, f.size, largeGroups, d.Burn), nil)) {
		return nil
	}
	// Equations must then agree to the last digit. Inequalities get some slack, as the true ones may have.
	x, groups := d.evaluate(f, &d.Site, point.X)
	d.X, d.lin, d.field.shift = x, nil, make([]float64, s.n)
	for i, value := range groups.Mean() {
		if e.flight[i] != 0 && s.region.Low[i] == 0 {
			d.field.shift[i] = 2 * math.Abs(value)
		} else if e.flight[i] != 0 {
			d.field.shift[i] = -value
		}
	}
	d.settle()
	if d.polish(); d.ending != converged {
		return nil
	}
	return d
}

// withinNoise reports whether the groups' scatter explains an easing.
func (s *solver) withinNoise(e *easing, groups measure.Groups) bool {
	forces := make(measure.Groups, len(groups))
	for k, group := range groups {
		forces[k] = []float64{floats.Dot(e.flight, group[:s.n])}
	}
	return floats.Dot(e.flight, e.shift[:s.n]) <= 4*standardErrors(forces, forces.Mean())[0]
}

// infeasible returns a multiplier whose constraint is missed by more than noise explains, or −1.
func (a *assessment) infeasible() int {
	if e := a.last.easing; e != nil && !a.withinNoise(e, a.corrected) {
		return slices.IndexFunc(e.flight, func(flight float64) bool { return flight != 0 })
	}
	return -1
}

// flights has the farthest that each multiplier flew, at the estimate or in a group. It is nil if
// none did, that is if the constraints have more slack than noise.
func (a *assessment) flights() (farthest []float64) {
	for _, e := range append(slices.Clip(a.scatter.easings), a.last.easing) {
		if e == nil {
			continue
		}
		if farthest == nil {
			farthest = make([]float64, a.n)
		}
		for i, flight := range e.flight {
			farthest[i] = max(farthest[i], math.Abs(flight))
		}
	}
	return farthest
}

// openFlown leaves undetermined the multipliers that nothing bounds.
func (a *assessment) openFlown() {
	flights := a.flights()
	if flights == nil {
		return
	}
	open := make([]bool, a.rows)
	copy(open, a.track.Open)
	for i, flight := range flights {
		open[i] = open[i] || flight > 0
	}
	a.track.Open = open
}
