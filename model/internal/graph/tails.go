package graph

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/poise/poise/vi"
)

// chances are the rungs to which a draw is pushed. The near ones lead from what a small sample shows
// to what a large one lacks, and the last two tell whether the growth ever ends.
var chances = [...]float64{0x1p-12, 0x1p-16, 0x1p-20, 0x1p-24, 0x1p-28, 0x1p-44, 0x1p-48}

const (
	rungs, nearRungs, millionth, rungRatio = len(chances), 5, 2, 16
	// backgrounds is how many values the other draws take meanwhile, for they may switch a tail off.
	backgrounds = 8
	// probeWork bounds the arithmetic of all the pushes.
	probeWork = 2e7
)

// Tails serves as vi.Problem.Tails. It pushes one draw at a time toward each end of its law, while
// the others stand still and so hide nothing. It returns nil if there is nothing to push, or if that
// cannot be done. It only reads the graph.
func (p *Program) Tails(x, ranges []float64) []vi.Tail {
	outputs := slices.Concat(p.Operator, p.Reports)
	nodes := WalkWhere(func(n *Node, i int) bool { return n.Op != Product || i > 0 || n.Args[0].Sparse == nil }, outputs...)
	draws := amplifiedDraws(nodes)
	if len(draws) == 0 || (2*rungs+1)*plainWork(nodes) > probeWork || slices.ContainsFunc(nodes, func(n *Node) bool { return n.Op == External }) {
		return nil
	}
	probe := tailProbe{scenario: p.newScenario(nodes, x), outputs: outputs, ranges: ranges, left: probeWork}
	for _, n := range outputs {
		probe.tails = append(probe.tails, slices.Repeat([]vi.Tail{{Index: math.Inf(1)}}, n.Size())...)
	}
	computeAll, rng := probe.plan(nodes), rand.New(rand.NewPCG(1, 2))
	var pushes []push
	for round := 0; round < backgrounds && probe.left > 0; round++ {
		probe.shuffle(nodes, rng, round)
		computeAll()
		probe.left -= plainWork(nodes)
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
	tails   []vi.Tail
	// left is the arithmetic that may still be spent.
	left int
}

// A push moves one array of draws, and computes what depends on it.
type push struct {
	draw    *Node
	compute func()
	work    int
}

// shuffle gives every draw an ordinary level, which the next round mirrors. However rare an event
// is, it occurs in the first round, and in half of them all.
func (t *tailProbe) shuffle(nodes []*Node, rng *rand.Rand, round int) {
	for _, n := range nodes {
		for i, level := range t.levels[n] {
			if t.levels[n][i] = 1 - level; round%2 == 0 {
				t.levels[n][i] = 0.01 + 0.98*rng.Float64()
			}
		}
		if n.Op == Bernoulli && round%2 == 0 {
			const sure = 1e-15
			for i, level := range t.levels[n.Args[1]] {
				if t.levels[n.Args[1]][i] = sure; round > 0 && level > 0.5 {
					t.levels[n.Args[1]][i] = 1 - sure
				}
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
		tail, index := &t.tails[row], localIndices(values)
		if end-first == p.draw.Size() && slices.Min(index[:]) >= 2 {
			tail.Reach = max(tail.Reach, math.Abs(values[millionth]-values[0]))
		}
		if math.Abs(values[nearRungs-1]-values[0]) <= t.ranges[row] || stepTo(values, rungs-1) < stepTo(values, nearRungs-1) {
			continue // the foot of a sigmoid grows as fast, but stays small or levels off
		}
		// A power law is alike at all depths, while a kink can pass for one at a single depth.
		if deep := slices.Max(index[1:]); end-first == 1 && deep < tail.Index {
			tail.Index = deep
		} else if deep < min(2, 0.99*tail.Index) {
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

// localIndices fits a power law to each two near steps of a ladder. Under one of index α a step is
// rungRatio^(1/α) times the one before, whatever constant is added.
func localIndices(values [rungs]float64) (index [nearRungs - 2]float64) {
	for k := range index {
		before, after := stepTo(values, k+1), stepTo(values, k+2)
		if index[k] = math.Inf(1); after > before && after > 1e-9*math.Abs(values[k+2]) {
			index[k] = math.Log(rungRatio) / math.Log(after/before)
		}
	}
	return index
}

func stepTo(values [rungs]float64, rung int) float64 { return math.Abs(values[rung] - values[rung-1]) }
