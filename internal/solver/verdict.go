package solver

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/poise/poise/internal/measure"
	"github.com/poise/poise/internal/stats"
	"github.com/poise/poise/vi"
)

// shownGains bounds the players whose gains are listed.
const shownGains = 8

// objection says why the estimate is no solution, or is empty.
func (a *assessment) objection() string {
	if i := a.infeasible(); i >= 0 {
		return a.cannotBeMet(i)
	}
	if i := a.contradiction(); i >= 0 {
		return a.contradicted(i)
	}
	return ""
}

// contradiction returns a coordinate where V, on fresh noise, is not what a solution needs, or −1.
func (a *assessment) contradiction() int {
	x := a.last.point.X
	needed := floats.MulTo(make([]float64, a.n), difference(x, a.last.point.Z), a.lin.Slope)
	fresh := a.freshValue()
	freshError, stageError := standardErrors(a.fresh, a.fresh.Mean()), standardErrors(a.corrected, a.last.mean)
	var gaps []float64
	if a.track.Sample.Gaps != nil {
		gaps = measure.Groups(a.track.Sample.Gaps).Mean()
	}
	t, smaller, unsolved := 0.0, 0.0, make([]float64, a.n)
	if !a.exact() {
		unsolved = a.last.unsolved(needed)
		t = 1.3 * stats.StudentQuantile(1-1e-3/float64(a.n), float64(len(a.fresh)-1))
		smaller = math.Sqrt(float64(a.track.Sample.Draws) / float64(a.freshDraws))
	}
	for i := range a.n {
		// The smaller sample may have missed rare events, which the stage's scatter has seen.
		chance := t * math.Hypot(max(freshError[i], smaller*stageError[i]), stageError[i])
		if gaps != nil {
			chance += math.Abs(gaps[i])
		}
		rounding := 1e-7 * a.lin.Slope[i] * a.unit(i)
		if !a.track.Jumps.sharp() {
			rounding = min(rounding, 1e-4*(a.track.Size[i]+rounding)) // however steep V is there
		}
		if !(math.Abs(fresh[i]-needed[i]) <= chance+rounding+2*math.Abs(unsolved[i])+1e-9*math.Abs(needed[i])) {
			return i
		}
	}
	return -1
}

// reopen adds to a continuum's undetermined coordinates those that slide at the estimate. Its
// active bounds need not be the pilot's.
func (a *assessment) reopen() {
	if a.track.Open == nil || a.exact() {
		return
	}
	a.track.Open = slices.Clone(a.track.Open)
	for i, slid := range a.slidingMove() {
		a.track.Open[i] = a.track.Open[i] || math.Abs(slid) > 1e-3*a.track.Scale[i]
	}
}

// slidingMove is the part of a random move, one scale long, that nothing resists at the estimate.
func (a *assessment) slidingMove() []float64 {
	move := randomSigns(a.random(forProbes, 5), a.track.Scale)
	for range 2 {
		floats.Mul(move, a.lin.Slope)
		floats.Scale(openRidge, move)
		move = a.lin.Respond(a.last.point, openRidge, move)
	}
	return move
}

// freshValue is the check's V, carried to the estimate.
func (a *assessment) freshValue() []float64 {
	value := a.lin.Apply(difference(a.last.point.X, a.first.point.X))
	floats.Add(value, a.fresh.Mean())
	if e := a.last.easing; e != nil {
		floats.Add(value, e.shift)
	}
	return value[:a.n]
}

// gains moves each player down its own fresh gradient, by up to one scale, as far as that pays.
func (a *assessment) gains() []Gain {
	x, force := a.last.point.X, a.freshValue()
	downhill := difference(a.region.Project(difference(x, floats.DivTo(make([]float64, a.n), force, a.lin.Slope))), x)
	gains := make([]Gain, len(a.p.Players))
	for k, player := range a.p.Players {
		gains[k].Player = k
		for _, i := range player.Coordinates {
			gains[k].Amount += a.lin.Slope[i] * downhill[i] * downhill[i]
		}
	}
	largestFirst := func(a, b Gain) int { return cmp.Compare(b.Amount, a.Amount) }
	slices.SortStableFunc(gains, largestFirst)
	gains = gains[:min(len(gains), shownGains)]
	land := &landscape{solver: a.solver, lin: a.lin}
	for k, gain := range gains {
		move, farthest := make([]float64, a.n), math.Inf(1)
		for _, i := range a.p.Players[gain.Player].Coordinates {
			if move[i] = downhill[i]; move[i] != 0 {
				room := max((a.region.High[i]-x[i])/move[i], (a.region.Low[i]-x[i])/move[i])
				farthest = min(farthest, room, a.lin.Scale[i]/math.Abs(move[i]))
			}
		}
		if gains[k].Amount = 0; gain.Amount == 0 {
			continue
		}
		if a.region.Curved() {
			farthest = min(farthest, 1)
		}
		slope, curvature := max(-floats.Dot(force, move), gain.Amount), floats.Dot(move, land.respond(move))
		if curvature > 0 {
			farthest = min(farthest, slope/curvature)
		}
		gains[k].Amount = farthest * (slope - farthest*curvature/2)
	}
	slices.SortStableFunc(gains, largestFirst)
	return gains
}

// violations counts how often single draws break each random constraint.
func (a *assessment) violations() []Violation {
	if a.traits.Noise == vi.NoNoise || !slices.Contains(a.roles, vi.Multiplier) {
		return nil
	}
	site := a.track.Site
	site.X = a.last.point.X
	p := a.profileAt(&site, clamp(1<<21/a.rows, 256, 1<<16))
	var violations []Violation
	for i, role := range a.roles {
		if role != vi.Multiplier || p.draws == 0 || p.low[i] == p.high[i] {
			continue
		}
		broken := p.negative[i]
		if math.IsInf(a.region.Low[i], -1) {
			broken = p.draws - p.zero[i]
		}
		violations = append(violations, Violation{i, broken / p.draws})
	}
	return violations
}
