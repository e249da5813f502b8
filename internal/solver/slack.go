package solver

import (
	"math"
	"slices"

	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/vi"
)

// leastSlack is the room, in standard errors, that a curved constraint must show.
const leastSlack = 5

// doubtfulSlack returns the multiplier of a curved constraint whose slack may be the sample's
// doing, or −1. The solution moves with the square root of that slack, and without any there is no
// multiplier, so no linearization spans the interval.
//
// For a parabola with z standard errors of slack, the multiplier's standard error is 1/2z of its
// value, and the parabola's bend moves it by 1/4z of that error. A constraint that barely binds
// shows only the first sign.
func (a *assessment) doubtfulSlack() int {
	for i := 0; i < a.n && a.curving != nil; i++ {
		if a.roles[i] == vi.Multiplier && a.track.Determined(i) && a.scatters(i) &&
			2*leastSlack*(a.se[i]+a.leftover[i]) > math.Abs(a.last.outputs[i]) && 4*leastSlack*math.Abs(a.curving[i]) > a.se[i] {
			return i
		}
	}
	return -1
}

// constraintsShare is the response to the part of a bias of V that is in the constraints, or in the
// expectations that they may hold. It is nil if there are none.
func (a *assessment) constraintsShare(bias []float64) []float64 {
	if !slices.Contains(a.roles, vi.Multiplier) || !simd.Finite(bias[:a.n]) {
		return nil
	}
	part := make([]float64, a.rows)
	for i, role := range a.roles {
		if role != vi.Decision {
			part[i] = bias[i]
		}
	}
	return a.last.respond(part)
}

// seekSlack begins a stage that may show a constraint's slack, or fails if none is left to try.
func (a *assessment) seekSlack(multiplier int) {
	t := a.track
	t.Fit = nil
	if draws := t.Sample.Draws; float64(draws) >= a.patience() || a.affordable(t) < 2*draws {
		t.fail(a.noSlackShown(multiplier, draws))
	} else {
		a.restart(min(4*draws, a.affordable(t)))
	}
}
