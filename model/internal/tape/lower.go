package tape

import (
	"slices"

	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/model/internal/graph"
)

// A lowering turns nodes into instructions, arguments first. A node becomes a term, whose last
// multiplication is put off in case its user can fuse it.
type lowering struct {
	*oracle
	*tape
	held bool
	// stage is that of the node at hand, and so of the buffers made for it.
	stage stage
	// onMeans has the nodes that depend on an Averager's means.
	onMeans map[*graph.Node]bool
	uses    map[*graph.Node]int
	terms   map[*graph.Node]term
	// stored has the nodes that have been computed in full.
	stored map[*graph.Node]array
	// indices has those that have been checked as indices.
	indices map[*graph.Node]array
	// columns tells which entries are stored of the table rows that are not needed in full.
	columns map[*graph.Node][]int
}

func (o *oracle) lower(c computation, held bool) *tape {
	l := &lowering{
		oracle: o, tape: &tape{computation: c}, held: held, onMeans: map[*graph.Node]bool{},
		uses: map[*graph.Node]int{}, terms: map[*graph.Node]term{},
		stored: map[*graph.Node]array{}, indices: map[*graph.Node]array{},
	}
	means, outStage := graph.Means{Results: c.outputs}, perEval
	if c.means != nil {
		means, outStage = *c.means, perAverage
	}
	nodes := l.survey(slices.Concat(means.Results, means.Parts, c.next), means.Slots)
	noise, sums := l.wholeSpace(noiseSpace, perEval), l.wholeSpace(sumSpace, perCount)
	l.inRows = l.lay(l.wholeSpace(inSpace, perEval), c.inputs)
	for _, slot := range means.Slots {
		l.sumRows += slot.Size()
	}
	l.lay(sums.from(l.sumRows), means.Slots)
	for _, n := range nodes {
		_, laid := l.terms[n]
		switch offset, isNoise := o.noise.offsets[n]; {
		case isNoise:
			l.terms[n], l.noisy = plain(array{view: noise.from(offset), size: n.Size()}), true
		case !laid && n.Op != graph.Broadcast && n.Op != graph.Const:
			l.enter(l.stageOf(n))
			l.terms[n] = l.lowerNode(n)
		}
	}
	l.join(noise.from(o.noise.next.first), c.next, 0)
	l.count(sums, means.Parts)
	l.outRows = l.join(l.wholeSpace(outSpace, outStage), means.Results, c.factored)
	l.dropUnused()
	l.limitPerDraw()
	return l.tape
}

// survey lists the nodes to be lowered, and notes how they are used.
func (l *lowering) survey(roots, slots []*graph.Node) []*graph.Node {
	for _, root := range roots {
		l.uses[root]++
	}
	for _, slot := range slots {
		l.onMeans[slot] = true
	}
	nodes := graph.Walk(roots...)
	for _, n := range nodes {
		for _, arg := range n.Args {
			l.uses[arg]++
			if l.onMeans[arg] {
				l.onMeans[n] = true
			}
		}
	}
	l.columns = l.columnsInUse(nodes)
	return nodes
}

// lay finds leaves end to end from a place on, and returns their rows.
func (l *lowering) lay(at view, leaves []*graph.Node) (rows int) {
	for _, n := range leaves {
		l.terms[n] = plain(array{view: at.from(rows), size: n.Size()})
		rows += n.Size()
	}
	return rows
}

// enter sets the stage at hand, and returns the previous one.
func (l *lowering) enter(next stage) (previous stage) {
	previous, l.stage = l.stage, next
	return previous
}

func (l *lowering) stageOf(n *graph.Node) stage {
	switch {
	case l.onMeans[n]:
		return perAverage
	case n.IsConstant(), l.held && !n.OnNoise():
		return perSeed
	case n.OnNoise() && !n.OnInput():
		return perDraw
	}
	return perEval
}

func (l *lowering) wholeSpace(s space, writtenIn stage) view {
	v := l.newBuffer(0)
	v.space, v.stage = s, writtenIn
	return v
}

func (l *lowering) newBuffer(rows int) view {
	l.buffers++
	return view{buffer: &buffer{id: l.buffers - 1, rows: rows, stage: l.stage}}
}

var kernelOps = map[graph.Op]simd.Op{
	graph.Div: simd.Div, graph.Pow: simd.Pow, graph.Min: simd.Min, graph.Max: simd.Max,
	graph.Exp: simd.Exp, graph.Log: simd.Log, graph.Log1p: simd.Log1p, graph.Sqrt: simd.Sqrt,
	graph.Abs: simd.Abs, graph.Sin: simd.Sin, graph.Cos: simd.Cos, graph.Tanh: simd.Tanh,
	graph.Sigmoid: simd.Sigmoid, graph.Softplus: simd.Softplus, graph.NormalCDF: simd.NormalCDF,
	graph.If: simd.Select, graph.Gate: simd.Gate,
}

// ties has the value of each comparison where its arguments are equal.
var ties = map[graph.Op]float64{graph.Greater: 0, graph.Step: 0.5, graph.AtLeast: 1}

func (l *lowering) lowerNode(n *graph.Node) term {
	switch n.Op {
	case graph.Add:
		return l.add(n)
	case graph.Mul:
		return l.multiply(n)
	}
	if !n.Op.Elementwise() {
		return l.lowerStructure(n)
	}
	args := make([]array, len(n.Args))
	for i, arg := range n.Args {
		args[i] = l.operand(arg)
	}
	apply := func(op simd.Op, args ...array) array { return l.apply(op, n.Shape, args...) }
	compare := func(tie float64) array { return apply(simd.Compare, args[0], args[1], number(tie)) }
	switch n.Op {
	case graph.Greater, graph.Step, graph.AtLeast:
		return fresh(compare(ties[n.Op]))
	case graph.Equal:
		atLeast, greater := compare(1), compare(0)
		return fresh(apply(simd.Sub, atLeast, greater))
	case graph.Finite:
		return fresh(apply(simd.Equal, apply(simd.Sub, args[0], args[0]), number(0)))
	}
	op, known := kernelOps[n.Op]
	if !known {
		panic("tape: no kernel for " + n.Op.String())
	}
	return fresh(apply(op, args...))
}

// operand is n's value, left unrepeated if n is a Broadcast.
func (l *lowering) operand(n *graph.Node) array {
	a := l.value(n.Unbroadcast())
	a.strides = repeating(n)
	return a
}

// repeating gives the strides of a Broadcast of more than one entry, and nil for any other node.
func repeating(n *graph.Node) []int {
	if core := n.Unbroadcast(); core != n && core.Size() > 1 {
		return graph.Strides(core.Shape, n.Shape)
	}
	return nil
}

// value is n's entries, one after the other.
func (l *lowering) value(n *graph.Node) array {
	if a, ok := l.stored[n]; ok {
		return a
	}
	defer l.enter(l.enter(l.stageOf(n)))
	var a array
	switch {
	case n.IsConstant():
		a = constants(l.program.Graph.Values(n))
	case n.Op == graph.Broadcast:
		a = l.apply(simd.Copy, n.Shape, l.operand(n))
	default:
		a = l.settle(l.terms[n], n.Shape)
	}
	l.stored[n] = a
	return a
}

// rowsOf is value, with constants too spread over the lanes.
func (l *lowering) rowsOf(n *graph.Node) array {
	if n.IsConstant() {
		return l.apply(simd.Copy, n.Shape, l.operand(n))
	}
	return l.value(n)
}

// termOf is n as its user at hand may fuse it. Nothing is computed twice, but for a numeric factor.
func (l *lowering) termOf(n *graph.Node) term {
	t, lowered := l.terms[n]
	factor, rest := n.Unbroadcast().Scaled()
	switch {
	case !lowered && factor == -1:
		t = term{factor: -1, a: l.value(rest)}
		t.a.strides = repeating(n)
		return t
	case !lowered:
		return plain(l.operand(n))
	case l.uses[n] == 1 && (t.linear == nil || l.stageOf(n) == l.stage):
		return t
	case t.linear == nil && !t.isPair():
		t.owned = false
		return t
	}
	return plain(l.value(n))
}

// join lays the values of nodes end to end from dst on, and returns their rows. Where it can, it
// has them computed there in the first place. So many leading ones may be left as products.
func (l *lowering) join(dst view, nodes []*graph.Node, factored int) (rows int) {
	l.enter(dst.stage)
	for i, n := range nodes {
		t := l.termOf(n)
		if !t.isPlain() && l.uses[n] > 1 {
			t = plain(l.value(n))
		}
		if a := t.a; t.isPlain() && a.size == n.Size() && a.isWholeBuffer() && a.stage == dst.stage {
			a.home = dst.from(rows)
		} else if i >= factored || !l.leaveProduct(rows, t, n.Shape) {
			l.store(dst.from(rows), t, n.Shape)
		}
		rows += n.Size()
	}
	return rows
}
