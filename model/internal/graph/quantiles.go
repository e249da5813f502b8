package graph

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// A scenario holds the value of every node when each draw stands at a quantile of its own.
type scenario struct {
	values map[*Node][]float64
	// levels has, for each entry of each draw, the chance of a lesser value.
	levels map[*Node][]float64
}

// isRandom reports whether n has randomness of its own, even if its parameter varies.
func (n *Node) isRandom() bool { return n.Op >= Normal && n.Op <= Poisson }

// newScenario makes room for the nodes at x. None may be a Markov state.
func (p *Program) newScenario(nodes []*Node, x []float64) scenario {
	s := scenario{map[*Node][]float64{}, map[*Node][]float64{}}
	for _, input := range p.Inputs {
		s.values[input], x = x[:input.Size()], x[input.Size():]
	}
	for _, n := range nodes {
		if n.isRandom() {
			s.levels[n] = make([]float64, n.Size())
		}
		if n.Data != nil {
			s.values[n] = n.Data
		} else if s.values[n] == nil {
			s.values[n] = make([]float64, n.Size())
		}
	}
	return s
}

// plan returns a function that computes the nodes afresh, in their order.
func (s scenario) plan(nodes []*Node) func() {
	var steps []func()
	for _, n := range nodes {
		args, out, levels := imagesOf(n.Args, s.values), s.values[n], s.levels[n]
		switch {
		case n.isRandom():
			steps = append(steps, func() {
				for i, level := range levels {
					out[i] = quantile(n, args, i, level)
				}
			})
		case n.Data == nil && n.Op != Input:
			steps = append(steps, func() {
				clear(out)
				compute(n, args, out)
			})
		}
	}
	return func() {
		for _, step := range steps {
			step()
		}
	}
}

// quantile is that of entry i of a draw. A count's is rough.
func quantile(n *Node, args [][]float64, i int, level float64) float64 {
	switch n.Op {
	case Normal:
		return mathext.NormalQuantile(level)
	case RowIndex:
		return math.Floor(level * float64(n.Axis))
	case Gamma:
		return gammaQuantile(args[0][i], level)
	case Poisson:
		count := max(args[0][i]+math.Sqrt(args[0][i])*mathext.NormalQuantile(level), 0)
		if n.Args[0].OnNoise() {
			return math.Round(count)
		}
		return math.Ceil(count) // so that a rare one occurs, as in forceRareEvents
	}
	return level
}

func gammaQuantile(shape, level float64) float64 {
	if !(shape > 0 && isFinite(shape)) {
		return math.NaN()
	}
	// For a large shape the search is slow, and the cube root nearly normal (Wilson and Hilferty, 1931).
	if shape > 100 {
		return shape * math.Pow(1-1/(9*shape)+mathext.NormalQuantile(level)/(3*math.Sqrt(shape)), 3)
	}
	// Near zero, where a search would lose its digits, the level is xᵃ/Γ(a + 1).
	logGamma, _ := math.Lgamma(shape + 1)
	if x := math.Exp((math.Log(level) + logGamma) / shape); x < 1e-6 {
		return x
	}
	return mathext.GammaIncRegInv(shape, level)
}
