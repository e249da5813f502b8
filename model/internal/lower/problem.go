package lower

import (
	"fmt"
	"io"
	"slices"

	"github.com/poise/poise/model/internal/graph"
	"github.com/poise/poise/model/internal/syntax"
	"github.com/poise/poise/model/internal/tape"
	"github.com/poise/poise/vi"
)

// finish puts the problem together once every statement is lowered.
func (l *lowerer) finish(source *syntax.Source) Result {
	if len(l.variables) == 0 {
		fail(source.SpanAt(1, 1, 0), "the model has no variable; declare one with var, and give it an objective or an operator")
	}
	program := l.program()
	p := &vi.Problem{Players: l.players, Notes: l.notes}
	for _, v := range l.variables {
		p.Variables = append(p.Variables, v.Variable)
	}
	for _, r := range l.reports {
		p.Reports = append(p.Reports, r.Report)
	}
	l.setStart(p)
	result := Result{Problem: p, Files: l.files.names, Biased: l.biased, Digest: l.digest()}
	rounds := l.hiddenRounds()
	p.Oracle, p.Traits = compile(program)
	p.Tails = program.Tails
	startHidden(p, rounds)
	return result
}

// program adds the hidden variables that are in use, and lists the outputs.
func (l *lowerer) program() *graph.Program {
	program := &graph.Program{Graph: l.g, Costs: l.costs}
	for _, v := range l.variables {
		program.Operator = append(program.Operator, l.g.Total(v.terms, v.Shape))
	}
	for _, r := range l.reports {
		program.Reports = append(program.Reports, r.node)
	}
	for _, s := range l.states {
		program.States = append(program.States, s.Transition)
	}
	for _, input := range l.deriver.Inputs(slices.Concat(program.Operator, program.Reports, program.Costs)...) {
		averaged := l.deriver.Averaged(input)
		if averaged == nil {
			continue
		}
		name := input.Origin.Text
		if input.Origin.Derivative {
			name = "adjoint of " + name
		}
		l.addVariable(name, vi.Hidden, input, nil)
		l.g.At(input.Origin)
		program.Operator = append(program.Operator, l.g.Sub(input, averaged))
	}
	for _, v := range l.variables {
		program.Inputs = append(program.Inputs, v.node)
	}
	return program
}

func compile(program *graph.Program) (vi.Oracle, vi.Traits) {
	oracle, traits, err := tape.Compile(program)
	if err != nil {
		panic(err)
	}
	return oracle, traits
}

// digest keeps only what the digest needs, so that the rest can be freed.
func (l *lowerer) digest() func(io.Writer) {
	var values []any
	for _, p := range l.params {
		core := p.value.node.Unbroadcast()
		values = append(values, p.name, p.value.shape(), core.Shape, core.Sparse)
		if p.value.text {
			values = append(values, slices.DeleteFunc(l.labels.namesOf(core.Data), func(text string) bool { return l.files.paths[text] }))
		} else {
			values = append(values, core.Data)
		}
	}
	files, predefined := l.files.digests, l.Predefined
	return func(w io.Writer) {
		for _, value := range values {
			if sparse, ok := value.(*graph.Sparse); ok && sparse != nil {
				value = *sparse
			}
			fmt.Fprintf(w, "%#v\n", value)
		}
		fmt.Fprintf(w, "%#v\n", predefined)
		for _, digest := range files {
			fmt.Fprintf(w, "%x\n", digest())
		}
	}
}
