package graph

import (
	"math"
	"math/rand/v2"
	"slices"
)

// chances are the rungs to which a draw is pushed. The near ones lead from what a small sample shows
// to what a large one lacks, and the last two tell whether the growth ever ends.
var chances = [...]float64{0x1p-12, 0x1p-16, 0x1p-20, 0x1p-24, 0x1p-28, 0x1p-44, 0x1p-48}

const (
	rungs, nearRungs, rungRatio = len(chances), 5, 16
	// backgrounds is how many values the other draws take meanwhile, for they may switch a tail off.
	backgrounds = 8
	// leastChance is the least joint chance of the rare events that are made to occur meanwhile.
	leastChance = 1e-12
	// probeWork bounds the arithmetic of all the pushes.
	probeWork = 2e7
)

// Tails serves as vi.Problem.Tails. It pushes one draw at a time toward each end of its law, while
// the others stand still and so hide nothing. It returns nil if there is nothing to push, or if that
// cannot be done, as when only a run can tell the values of a Markov state. It only reads the graph.
func (p *Program) Tails(x, ranges []float64) []float64 {
	outputs := slices.Concat(p.Operator, p.Reports)
	nodes := WalkWhere(func(n *Node, i int) bool { return n.Op != Product || i > 0 || n.Args[0].Sparse == nil }, outputs...)
	draws := amplifiedDraws(nodes)
	if len(draws) == 0 || (2*rungs+1)*plainWork(nodes) > probeWork || slices.ContainsFunc(nodes, func(n *Node) bool { return n.Op == External || n.Op == State }) {
		return nil
	}
	probe := tailProbe{scenario: p.newScenario(nodes, x), outputs: outputs, ranges: ranges, left: probeWork}
	for _, n := range outputs {
		probe.tails = append(probe.tails, slices.Repeat([]float64{math.Inf(1)}, n.Size())...)
	}
	computeAll, rng := probe.plan(nodes), rand.New(rand.NewPCG(1, 2))
	var pushes []push
	for round := 0; round < backgrounds && probe.left > 0; round++ {
		probe.shuffle(nodes, rng, round)
		if computeAll(); round%2 == 0 {
			probe.forceRareEvents(nodes, round == 0)
			computeAll()
		}
		probe.left -= 2 * plainWork(nodes)
		for k := 0; k < len(draws) && probe.left > 0; k++ {
			if round == 0 {
				moved := downstream(nodes, draws[k])
				pushes = append(pushes, push{draws[k], probe.plan(moved), plainWork(moved)})
				probe.left -= len(nodes)
			}
			probe.explore(pushes[k], 0, draws[k].Size(), false)
			probe.explore(pushes[k], 0, draws[k].Size(), true)
			pushes[k].compute()
		}
	}
	return probe.tails
}

// amplifiedDraws lists the continuous draws that reach a divisor, a negative power or an exponent.
// Nothing else makes a long tail of a draw, whose own tails are all light.
func amplifiedDraws(nodes []*Node) []*Node {
	var amplified []*Node
	for _, n := range nodes {
		switch n.Op {
		case Exp:
			amplified = append(amplified, n.Args[0])
		case Div:
			amplified = append(amplified, n.Args[1])
		case Pow:
			if power, fixed := n.Args[1].Number(); !fixed || power < 0 {
				amplified = append(amplified, n.Args...)
			}
		}
	}
	return slices.DeleteFunc(Walk(amplified...), func(n *Node) bool { return n.Op != Normal && n.Op != Uniform && n.Op != Gamma })
}

// downstream lists a draw, and those of the nodes that depend on it.
func downstream(nodes []*Node, draw *Node) (moved []*Node) {
	moves := map[*Node]bool{}
	for _, n := range nodes {
		if n == draw || slices.ContainsFunc(n.Args, func(arg *Node) bool { return moves[arg] }) {
			moves[n], moved = true, append(moved, n)
		}
	}
	return moved
}

// plainWork is roughly what a scenario spends on the nodes.
func plainWork(nodes []*Node) (work int) {
	const call, gammaSearch = 10, 2000
	for _, n := range nodes {
		if n.Op == Gamma {
			work += gammaSearch * n.Size()
		} else if n.Data == nil {
			work += call + Work(n) + n.Size()
		}
	}
	return work
}

type tailProbe struct {
	scenario
	outputs []*Node
	ranges  []float64
	tails   []float64
	// left is the arithmetic that may still be spent.
	left int
}

// A push moves one array of draws, and computes what depends on it.
type push struct {
	draw    *Node
	compute func()
	work    int
}

// shuffle gives every draw an ordinary level, which the next round mirrors.
func (t *tailProbe) shuffle(nodes []*Node, rng *rand.Rand, round int) {
	for _, n := range nodes {
		for i, level := range t.levels[n] {
			if t.levels[n][i] = 1 - level; round%2 == 0 {
				t.levels[n][i] = 0.01 + 0.98*rng.Float64()
			}
		}
	}
}

// forceRareEvents gives all Bernoulli draws, or half, their rarer outcome. It leaves those whose
// chance depends on other draws, for a push may take that chance to nothing.
func (t *tailProbe) forceRareEvents(nodes []*Node, all bool) {
	joint := 1.0
	for _, n := range nodes {
		if n.Op != Bernoulli || n.Args[0].OnNoise() {
			continue
		}
		levels := t.levels[n.Args[1]]
		for i, chance := range t.values[n.Args[0]] {
			rarer := min(chance, 1-chance)
			if !(joint*rarer >= leastChance) || !all && levels[i] > 0.5 {
				continue
			}
			if joint, levels[i] = joint*rarer, rarer/2; chance > 0.5 {
				levels[i] = 1 - rarer/2
			}
		}
	}
}

// explore pushes a run of entries together. Together they may make a longer tail than any does
// alone, so a run that shows one is halved, down to single entries.
func (t *tailProbe) explore(p push, first, end int, upper bool) {
	if t.left -= rungs * (p.work + len(t.tails)); t.left < 0 {
		return
	}
	ladder, suspect := t.climb(p, first, end, upper), false
	for row := range t.tails {
		var values [rungs]float64
		for rung := range values {
			values[rung] = ladder[rung][row]
		}
		if math.Abs(values[nearRungs-1]-values[0]) <= t.ranges[row] || stepTo(values, rungs-1) < stepTo(values, nearRungs-1) {
			continue // the foot of a sigmoid grows as fast, but stays small or levels off
		}
		// A power law is alike at all depths, while a kink can pass for one at a single depth.
		if deep := max(localIndex(values, nearRungs-2), localIndex(values, nearRungs-1)); end-first == 1 && deep < t.tails[row] {
			t.tails[row] = deep
		} else if deep < min(2, 0.99*t.tails[row]) {
			suspect = true
		}
	}
	if middle := (first + end) / 2; suspect {
		t.explore(p, first, middle, upper)
		t.explore(p, middle, end, upper)
	}
}

// climb returns the outputs at each rung, and puts the levels back.
func (t *tailProbe) climb(p push, first, end int, upper bool) (ladder [rungs][]float64) {
	levels := t.levels[p.draw][first:end]
	ordinary := slices.Clone(levels)
	for rung, chance := range chances {
		for i, level := range ordinary {
			// Equal chances could cancel, as in the difference of two entries.
			if levels[i] = chance * (0.5 + level); upper {
				levels[i] = 1 - levels[i]
			}
		}
		p.compute()
		ladder[rung] = slices.Concat(imagesOf(t.outputs, t.values)...)
	}
	copy(levels, ordinary)
	return ladder
}

// localIndex fits a power law to the two steps of a ladder that lead to a rung. Under one of index α
// a step is rungRatio^(1/α) times the one before, whatever constant is added.
func localIndex(values [rungs]float64, rung int) float64 {
	before, after := stepTo(values, rung-1), stepTo(values, rung)
	if after > before && after > 1e-9*math.Abs(values[rung]) {
		return math.Log(rungRatio) / math.Log(after/before)
	}
	return math.Inf(1)
}

func stepTo(values [rungs]float64, rung int) float64 { return math.Abs(values[rung] - values[rung-1]) }
