package graph

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/poise/poise/vi"
)

// Reach is Walk, continued through the transitions of the states that it meets.
func (p *Program) Reach(roots ...*Node) []*Node {
	roots = slices.Clone(roots)
	waiting := map[*Node]*Node{}
	for _, transition := range p.States {
		waiting[transition.State] = transition.Next
	}
	for {
		nodes, known := Walk(roots...), len(roots)
		for _, n := range nodes {
			if next := waiting[n]; next != nil {
				roots = append(roots, next)
				delete(waiting, n)
			}
		}
		if len(roots) == known {
			return nodes
		}
	}
}

// Jumps lists the discontinuities of V and the reports.
func (p *Program) Jumps() []Jump { return Jumps(slices.Concat(p.Operator, p.Reports)...) }

// LiveStates lists the Markov states that V or a report depends on.
func (p *Program) LiveStates() []*Node {
	return slices.DeleteFunc(p.Reach(slices.Concat(p.Operator, p.Reports)...), func(n *Node) bool { return n.Op != State })
}

// coinciding is how many discrete draws may have to be unlucky together for an event to matter.
const coinciding = 3

// Traits works out what an oracle of the program can promise.
func (p *Program) Traits() vi.Traits {
	traits := vi.Traits{Replays: true, Differentiable: true, SmoothNoise: true, HasCosts: len(p.Costs) > 0}
	for _, jump := range p.Jumps() {
		traits.Jumps += jump.A.Size()
	}
	var draws []*Node
	var chances []float64
	met := map[Op]bool{}
	for _, n := range p.Reach(slices.Concat(p.Operator, p.Reports)...) {
		met[n.Op] = true
		if n.IsDraw() {
			draws = append(draws, n)
		}
		if chance := rarestOutcome(n); chance > 0 {
			chances = append(chances, slices.Repeat([]float64{chance}, min(n.Size(), coinciding))...)
		}
		traits.Differentiable = traits.Differentiable && !p.hidesSlope(n)
		traits.SmoothNoise = traits.SmoothNoise && !branchesOnNoise(n)
		traits.Work += Work(n)
		if !n.IsConstant() && n.Op != Broadcast {
			traits.Width = max(traits.Width, n.Size())
		}
	}
	if slices.Sort(chances); len(chances) > 0 {
		traits.RarestEvent = max(floats.Prod(chances[:min(len(chances), coinciding)]), math.SmallestNonzeroFloat64)
	}
	switch {
	case met[State]:
		traits.Noise = vi.MarkovNoise
	case len(draws) == 0:
		traits.Noise = vi.NoNoise
	case len(draws) == 1 && draws[0].Op == RowIndex:
		traits.Noise, traits.TableRows = vi.TableNoise, draws[0].Axis
	default:
		traits.Mirrors = (met[Normal] || met[Uniform]) && !met[External]
	}
	for _, n := range p.Operator {
		traits.Work += n.Size()
	}
	for _, state := range p.LiveStates() {
		traits.States += state.Size()
	}
	traits.SmoothOperator = !slices.ContainsFunc(p.Reach(p.Operator...), branchesOnNoise)
	traits.BoundedBranches = !traits.SmoothOperator && branchesAreBounded(p.Reach(p.Operator...))
	traits.AveragedWork = p.averagedWork(draws)
	return traits
}

func (p *Program) averagedWork(draws []*Node) int {
	parts, work := p.Graph.Average(slices.Concat(p.Operator, p.Reports)).Parts, 1
	for _, part := range parts {
		work += sumWork * part.Size()
	}
	for _, n := range p.Reach(slices.Concat(parts, draws)...) {
		if n.OnNoise() {
			work += Work(n)
		}
	}
	return work
}

// hidesSlope reports whether the input moves the mean of n in a way that no tangent shows.
func (p *Program) hidesSlope(n *Node) bool {
	switch n.Op {
	case External:
		return true
	case State:
		return slices.ContainsFunc(p.States, func(t Transition) bool { return t.State == n && t.Next.OnInput() })
	case Equal:
		return n.has(onJump)
	}
	for i, arg := range n.Args {
		if !smoothable(n, i) && arg.OnInput() {
			return true
		}
	}
	return false
}

// branchesOnNoise reports whether n may single out an event whose chance is not known.
func branchesOnNoise(n *Node) bool {
	switch n.Op {
	case External, Bernoulli, Categorical, Poisson, RowIndex:
		return true
	case Min, Max, Abs, Huber, Largest, Equal, Sigmoid, Softplus, Tanh, NormalCDF: // smooth stand-ins count too
		return n.OnNoise()
	}
	return n.Op.Jumps() && n.OnNoise()
}

// branchesAreBounded reports whether no endless tail reaches a branch, or a function of the input
// that can fade as a smoothed branch does. Each node must come after its arguments.
func branchesAreBounded(nodes []*Node) bool {
	endless := map[*Node]bool{}
	for _, n := range nodes {
		inherited := slices.ContainsFunc(n.Args, func(arg *Node) bool { return endless[arg] })
		if inherited && (branchesOnNoise(n) || n.Op.row().partial && n.OnInput()) {
			return false
		}
		endless[n] = (inherited || startsTail(n)) && !isShare(n)
	}
	return true
}

// startsTail reports whether the noise can take n beyond any bound, though not its arguments.
func startsTail(n *Node) bool {
	switch n.Op {
	case Normal, Gamma, Poisson, State, External:
		return true
	case Log, Log1p, SignOver:
		return n.OnNoise()
	case Div:
		return n.Args[1].OnNoise()
	case Pow:
		power, fixed := n.Args[1].Number()
		return n.Args[0].OnNoise() && (!fixed || power < 0)
	}
	return false
}

// isShare reports whether n is G₁/(G₁ + G₂), as a beta draw is.
func isShare(n *Node) bool {
	if n.Op != Div || n.Args[1].Op != Add {
		return false
	}
	terms := n.Args[1].Args
	return terms[0].Op == Gamma && terms[1].Op == Gamma && slices.Contains(terms, n.Args[0])
}

// rarestOutcome is the least positive chance in a discrete draw with constant parameters, or 0.
func rarestOutcome(n *Node) float64 {
	if n.Op == RowIndex {
		return 1 / float64(n.Axis)
	}
	if n.Op != Bernoulli && n.Op != Poisson && n.Op != Categorical || varies(n.Args[0]) {
		return 0
	}
	values := map[*Node][]float64{}
	Evaluate(values, n.Args[0])
	parameters, rarest := values[n.Args[0]], 1.0
	consider := func(chance float64) {
		if chance > 0 {
			rarest = min(rarest, chance)
		}
	}
	for outcomes := range slices.Chunk(parameters, max(1, len(parameters)/max(1, n.Size()))) {
		switch n.Op {
		case Bernoulli:
			consider(min(outcomes[0], 1-outcomes[0]))
		case Poisson:
			consider(-math.Expm1(-outcomes[0]))
		default:
			total := 0.0
			for _, weight := range outcomes {
				total += weight
			}
			for _, weight := range outcomes {
				consider(weight / total)
			}
		}
	}
	return rarest
}

// Work is roughly the arithmetic operations that computing n from its arguments takes.
func Work(n *Node) int {
	switch n.Op {
	case Const, Input, State, Reshape, Broadcast, Concat, Stop:
		return 0
	case Product:
		outer, _, inner := Around(n.Shape, n.Axis)
		if matrix := n.Args[0]; matrix.Sparse != nil {
			return outer * inner * len(matrix.Sparse.Values)
		}
		return outer * inner * n.Args[0].Size()
	case Sum, Largest, Scatter, Categorical:
		return n.Args[0].Size()
	case Uniform, RowIndex, Seed, Div, Sqrt, Root:
		return 4 * n.Size()
	case Normal, Exp, Log, Log1p, Sin, Cos, Tanh, Sigmoid:
		return 16 * n.Size()
	case Pow, Softplus, NormalCDF:
		return 32 * n.Size()
	case Gamma, Poisson:
		return 64 * n.Size()
	case External:
		return 10_000 + 100*(n.Size()+n.Args[0].Size())
	}
	return n.Size()
}
