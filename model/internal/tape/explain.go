package tape

import (
	"fmt"
	"math"
	"slices"

	"github.com/poise/poise/model/internal/graph"
	"github.com/poise/poise/vi"
)

// Explain follows a value that is not finite from the outputs back to where it began. What does
// not reach the outputs, such as a branch not taken, is passed over.
func (s *sampler) Explain(in vi.Block, lane int) string {
	values := s.evaluateLane(in, lane)
	outputs := slices.Concat(s.tape.outputs, s.tape.next)
	for _, n := range outputs {
		if entry := firstNotFinite(values[n]); entry >= 0 {
			n, entry = origin(values, n, entry)
			return describe(n, values[n][entry])
		}
	}
	return ""
}

// evaluateLane computes every node for one lane, on the current draw.
func (s *sampler) evaluateLane(in vi.Block, lane int) map[*graph.Node][]float64 {
	values := map[*graph.Node][]float64{}
	read := func(n *graph.Node, from vi.Block) {
		values[n] = make([]float64, n.Size())
		from.Lane(lane, values[n])
	}
	for _, n := range s.tape.inputs {
		read(n, in)
		in = in.Slice(n.Size(), in.Rows())
	}
	for n, offset := range s.noise.offsets {
		read(n, s.noiseRows(span{offset, offset + n.Size()}))
	}
	roots := slices.Concat(s.tape.outputs, s.tape.next)
	for _, n := range graph.Walk(roots...) {
		if len(n.Args) == 2 && n.Args[1].Op == graph.Seed {
			graph.Evaluate(values, n.Args[0])
			argument, seed, result := vi.NewBlock(n.Args[0].Size(), s.lanes), vi.NewBlock(1, s.lanes), vi.NewBlock(n.Size(), s.lanes)
			argument.Fill(values[n.Args[0]])
			seed.Fill(values[n.Args[1]])
			s.failure = nil
			s.computeSeeded(n, result, argument, seed)
			read(n, result)
		}
	}
	graph.Evaluate(values, roots...)
	return values
}

func notFinite(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }

func firstNotFinite(values []float64) int { return slices.IndexFunc(values, notFinite) }

// origin descends from an entry that is not finite to one whose causes all are.
func origin(values map[*graph.Node][]float64, n *graph.Node, entry int) (*graph.Node, int) {
	for {
		cause, at := causeOf(values, n, entry)
		if cause == nil {
			return n, entry
		}
		n, entry = cause, at
	}
}

func causeOf(values map[*graph.Node][]float64, n *graph.Node, entry int) (*graph.Node, int) {
	for i, arg := range n.Args {
		at := entry
		switch {
		case n.Op == graph.If && i == 1 && values[n.Args[0]][entry] == 0:
			continue
		case n.Op == graph.Gather:
			at = n.Index[entry]
		case !n.Op.Elementwise() && n.Op != graph.Reshape:
			at = firstNotFinite(values[arg])
		}
		// A table may have blanks that are never read.
		if at >= 0 && notFinite(values[arg][at]) && !(n.Op == graph.Lookup && arg.IsConstant()) {
			return arg, at
		}
	}
	return nil, 0
}

func describe(n *graph.Node, value float64) string {
	what := "NaN"
	if math.IsInf(value, 0) {
		what = "infinite"
	}
	if n.Op == graph.Lookup || n.Op == graph.Deposit {
		what += " (is the index a whole number in range?)"
	}
	subject := "`" + n.Origin.Text + "`"
	switch {
	case n.Origin.Text == "":
		subject = "the " + n.Op.String()
	case n.Origin.Derivative:
		subject = "the derivative of " + subject
	}
	return (&graph.Error{Origin: n.Origin, Message: fmt.Sprintf("%s is %s", subject, what)}).Error()
}
