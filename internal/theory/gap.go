package theory

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"

	"github.com/poise/poise/vi"
)

// measureGap averages Theorem 5's ⟨V(x), x − x*⟩ over a stationary sample.
func (s *Site) measureGap(sample stationary) *Measurement {
	points := sample.some(clamp(s.afford(0.2, 0)/float64(lanes*2*max(s.memory, 2)), 16, 4096))
	p := s.planDifferences(gapStream, 0.2, len(points))
	p.rounds = min(p.rounds, max(s.memory, 256))
	a := s.anchorAt(p)
	// Every point shares the anchor's draws, so their error does not average out.
	shared := make([]float64, len(points))
	gap := measured(collect(s.Lab, len(points), func(i int) float64 {
		pull := s.observe(p, a, probe{x: points[i]}).pull
		shared[i] = pull.SE
		return pull.Value
	}))
	if gap != nil && s.Problem.Traits.Replays {
		gap.SE = math.Hypot(gap.SE, centre(shared))
	}
	return gap
}

// mostResponseSteps bounds the search for one best response.
const mostResponseSteps = 200

// measureDualityGap averages, over a stationary sample, what all players together would gain by
// best responses. In a zero-sum game of two players that is the duality gap.
func (s *Site) measureDualityGap(sample stationary) (gap *Measurement, whyNot string) {
	players := s.field.Players
	switch {
	case len(players) == 0:
		return nil, "the problem states V directly, so it has no players to respond"
	case slices.ContainsFunc(s.field.Variables, func(v vi.Variable) bool { return v.Role != vi.Decision }):
		return nil, "a shared constraint or an expectation inside an objective leaves a single player's best response undefined"
	case !s.field.Traits.Replays || s.markov():
		return nil, "best responses need draws that can be replayed, and independent ones"
	}
	const seconds, typicalSteps = 0.8, 30
	least := s.planDifferences(gapStream, 0, 1)
	if !s.cancels {
		least.rounds *= 16
	}
	affordable := s.afford(seconds, 2*float64(s.dim)) / float64(len(players)*typicalSteps*lanes*least.rounds)
	if affordable < 4 {
		return nil, "the players' best responses would take too long; raise the effort"
	}
	points := sample.some(clamp(affordable, 4, 512))
	p := s.planDifferences(gapStream, seconds, len(points)*len(players)*typicalSteps)
	p.rounds = min(p.rounds, 256)
	// V on fixed draws, shifted to be right at the solution.
	shift := opposite(measureRows(s.read(p, s.X).means).value)
	if s.bound != "" || s.kink != "" {
		floats.Add(shift, s.value)
	}
	field := func(x []float64) []float64 { return moved(measureRows(s.read(p, x).means).value, 1, shift) }
	gap = measured(collect(s.Lab, len(points), func(i int) (total float64) {
		for _, player := range players {
			total += s.gain(field, points[i], player.Coordinates)
		}
		return total
	}))
	if gap == nil {
		return nil, "some player has no best response: its gain has no bound, or leads to where V is not finite"
	}
	return gap, ""
}

// gain is what a player wins by descending on its own coordinates from x, or NaN if that never
// ends. The step adapts to the slopes seen (Malitsky and Mishchenko, 2020), and the gain is the
// integral of V along the way, so no cost is ever evaluated.
func (s *Site) gain(field func([]float64) []float64, x []float64, own []int) float64 {
	gradient := func(y []float64) []float64 {
		v, g := field(y), make([]float64, s.dim)
		for _, i := range own {
			g[i] = v[i]
		}
		return g
	}
	y, g := x, gradient(x)
	step, growth := s.natural/10, 4.0
	rough := 0.0
	for range mostResponseSteps {
		next := s.Project(moved(y, -step, g))
		move := minus(next, y)
		gain := -floats.Dot(g, move)
		if !(gain > 1e-6*rough) {
			if math.IsNaN(gain) {
				return gain
			}
			return s.lineGain(gradient, x, y)
		}
		rough += gain
		nextGradient := gradient(next)
		nextStep := min(step*math.Sqrt(1+growth), floats.Norm(move, 2)/(2*floats.Distance(nextGradient, g, 2)))
		y, g, step, growth = next, nextGradient, nextStep, nextStep/step
	}
	if floats.Distance(y, x, 2) > 1e9*s.scale() {
		return math.NaN()
	}
	return s.lineGain(gradient, x, y)
}

func (s *Site) lineGain(gradient func([]float64) []float64, from, to []float64) float64 {
	way := minus(to, from)
	return -quad.Fixed(func(t float64) float64 { return floats.Dot(gradient(s.Project(moved(from, t, way))), way) }, 0, 1, 6, quad.Legendre{}, 0)
}
