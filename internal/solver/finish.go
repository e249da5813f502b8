package solver

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/poise/poise/internal/affine"
	"github.com/poise/poise/internal/measure"
	"github.com/poise/poise/internal/stats"
)

// A finish solves the linearized inequality at a sample's mean, and at each group's departure
// from it.
type finish struct {
	*solver
	lin   *linearization
	ridge float64
	// mean has V and the reports at the origin; point solves it, and gives the outputs.
	mean    []float64
	point   affine.Point
	outputs []float64
	// easing, if not nil, is what it took to meet the constraints.
	easing *easing
}

// newFinish returns nil if the linearized inequality has no solution.
func (s *solver) newFinish(l *linearization, ridge float64, mean, warm []float64) *finish {
	task := affine.Task{Value: mean, Damping: ridge, Warm: warm, Tolerance: 1e-4}
	point, eased, ok := s.solveEased(l, &task)
	if !ok {
		return nil
	}
	f := &finish{solver: s, lin: l, ridge: task.Damping, mean: mean, point: point, easing: eased}
	f.outputs = f.outputsAt(l, f.point.X, mean)
	return f
}

// outputsAt lists the coordinates of x, then the reports there.
func (f *finish) outputsAt(l *linearization, x, value []float64) []float64 {
	if f.rows == f.n {
		return x
	}
	outputs := l.Apply(difference(x, l.Origin))
	floats.Add(outputs, value)
	copy(outputs, x)
	return outputs
}

// resolve solves for a value near the mean.
func (f *finish) resolve(l *linearization, value []float64) (affine.Point, *easing, bool) {
	return f.solveEased(l, &affine.Task{Value: value, Damping: f.ridge, Warm: f.point.Z, Tolerance: 3e-3})
}

// unsolved is what an iterative solve, or an easing's ridge, left between the linearized V and the
// value that a solution needs.
func (f *finish) unsolved(needed []float64) []float64 {
	if f.easing == nil && (f.dense || f.ridge > openRidge) {
		return make([]float64, f.n)
	}
	value := along(f.mean, 1, f.lin.Apply(difference(f.point.X, f.lin.Origin)))
	if f.easing != nil {
		floats.Add(value, f.easing.shift)
	}
	return difference(value[:f.n], needed)
}

// respond is the outputs' linear response to a change of the mean.
func (f *finish) respond(change []float64) []float64 {
	move := f.lin.Respond(f.point, f.ridge, change)
	if f.rows == f.n {
		return move
	}
	response := f.lin.Apply(move)
	floats.Add(response, change)
	copy(response, move)
	return response
}

// eachSolve runs linearized solves, in parallel if they are large enough to gain by it.
func (s *solver) eachSolve(l *linearization, count int, do func(l *linearization, k int)) {
	switch {
	case !s.dense:
		s.each(count, func(inner *solver, k int) { do(l.from(inner, l.Origin), k) })
	case s.n > 32:
		s.each(count, func(_ *solver, k int) { do(l, k) })
	default:
		for k := range count {
			do(l, k)
		}
	}
}

// A scatter is how the groups' solutions vary.
type scatter struct {
	// centre is the outputs before they are clipped to their bounds. Each group's outputs, unclipped
	// too, vary as the centre does from one run to the next.
	centre []float64
	groups measure.Groups
	// easings has each group's, or nil.
	easings []*easing
}

// solveGroups solves at the mean plus shrink times each group's departure from its own mean.
func (f *finish) solveGroups(values measure.Groups, shrink float64) (outputs, overshoots measure.Groups, easings []*easing, ok bool) {
	centre := values.Mean()
	outputs, overshoots = make(measure.Groups, len(values)), make(measure.Groups, len(values))
	easings = make([]*easing, len(values))
	f.eachSolve(f.lin, len(values), func(l *linearization, k int) {
		value := along(f.mean, shrink, difference(values[k], centre))
		if point, eased, ok := f.resolve(l, value); ok {
			outputs[k], overshoots[k], easings[k] = f.outputsAt(l, point.X, value), f.region.Overshoot(point.Z, point.X), eased
		}
	})
	return outputs, overshoots, easings, !slices.ContainsFunc(outputs, func(v []float64) bool { return v == nil })
}

// scatterOf reports false if some group has no solution.
//
// A coordinate near a bound is continued past it by how hard the bound pushes. Clipped values would
// scatter too little, and trusting one set of active bounds covers only 80% there.
func (f *finish) scatterOf(values measure.Groups, shrink float64) (scatter, bool) {
	sc := scatter{centre: slices.Clone(f.outputs), groups: measure.Groups{f.outputs}}
	if len(values) == 1 {
		return sc, true
	}
	outputs, overshoots, easings, ok := f.solveGroups(values, shrink)
	if !ok {
		return sc, false
	}
	sc.groups, sc.easings = outputs, easings
	over, typical := f.region.Overshoot(f.point.Z, f.point.X), overshoots.Mean()
	spread := standardErrors(overshoots, typical)
	floats.Scale(math.Sqrt(float64(len(values))), spread)
	var near []int
	for i, sd := range spread {
		if sd > 1e-14*f.lin.Scale[i] && math.Abs(over[i]) < 6*sd {
			near = append(near, i)
		}
	}
	// Each is pushed just off its bound, to learn how it moves once free. If they are many, several
	// go at a time.
	batches := min(len(near), 64)
	if !f.dense {
		batches = min(batches, 4)
	}
	f.eachSolve(f.lin, batches, func(l *linearization, batch int) {
		value := slices.Clone(f.mean)
		for k := batch; k < len(near); k += batches {
			i := near[k]
			value[i] += l.Slope[i] * (over[i] + math.Copysign(2*spread[i], typical[i]))
		}
		pushed, _, ok := f.resolve(l, value)
		for k := batch; k < len(near); k += batches {
			i, freedom := near[k], 1.0
			if ok && pushed.X[i] != f.point.X[i] {
				freedom = math.Abs(pushed.X[i]-f.point.X[i]) / (2 * spread[i])
			}
			sc.centre[i] += freedom * over[i]
			for group := range outputs {
				outputs[group][i] += freedom * overshoots[group][i]
			}
		}
	})
	return sc, true
}

// bounds are Student's, leaning the way of the groups' skew as Wilson's interval does. That keeps
// the coverage when an output rests on a few rare events. The skews are those of the mean.
func (sc scatter) bounds(level float64) (se, skews, below, above []float64) {
	rows, count := len(sc.centre), float64(len(sc.groups))
	se, skews, below, above = make([]float64, rows), make([]float64, rows), make([]float64, rows), make([]float64, rows)
	if count == 1 {
		return se, skews, below, above
	}
	mean, cubes := sc.groups.Mean(), make([]float64, rows)
	for _, group := range sc.groups {
		for i, value := range group {
			d := value - mean[i]
			se[i], cubes[i] = se[i]+d*d, cubes[i]+d*d*d
		}
	}
	t := stats.StudentQuantile(level, count-1)
	for i, squares := range se {
		tilt := ratio(cubes[i], squares) / math.Sqrt(count)
		se[i] = math.Sqrt(squares / (count - 1))
		skews[i] = ratio(tilt, se[i])
		lean := t * t / 2 * tilt
		half := math.Hypot(t*se[i], lean)
		below[i], above[i] = half-lean, half+lean
	}
	return se, skews, below, above
}
