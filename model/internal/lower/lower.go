// Package lower gives a model's statements their meaning. It resolves names, checks shapes, builds
// the graph of V and the reports, and returns the problem.
package lower

import (
	"cmp"
	"io"
	"slices"

	"github.com/poise/poise/model/internal/derive"
	"github.com/poise/poise/model/internal/graph"
	"github.com/poise/poise/model/internal/syntax"
	"github.com/poise/poise/vi"
)

// Limits on a model once its functions and loops are expanded. Package graph has the others.
const (
	maxSteps   = 2_000_000 // expressions evaluated, literals aside
	maxDepth   = 100_000   // expressions under evaluation at once
	maxIndexed = 1 << 29   // entries picked by indices and loops
	maxRank    = 32
)

type node = graph.Node

// Options are what a model needs beyond its statements.
type Options struct {
	// Set overrides parameters.
	Set map[string]string
	// Predefined names come before the first statement.
	Predefined map[string]Constant
	// Externals may lack a program that the model calls; the oracle must then not be opened.
	Externals map[string]graph.Call
	// Open opens a data file, and returns the name for messages. A typed path came from Set.
	Open func(path string, typed bool) (file io.ReadCloser, name string, err error)
}

// A Constant is an array of numbers or, if Labels is not nil, a list of labels.
type Constant struct {
	Shape  []int
	Values []float64
	Labels []string
}

// A Result is a compiled model.
type Result struct {
	// Problem lacks its Source.
	Problem *vi.Problem
	// Files names the data files that were read.
	Files []string
	// Biased is set if the mean of a noise statement may not be zero.
	Biased bool
	// Description says in words what the model states.
	Description string
	// Digest writes the values of the parameters and the data, but no path.
	Digest func(io.Writer)
}

type lowerer struct {
	Options
	g       *graph.Graph
	deriver *derive.Deriver
	sources map[string]*syntax.Source
	errors  []syntax.Error
	// exhausted is set once a limit is passed, when nothing more can be learnt.
	exhausted             bool
	steps, depth, indexed int

	globals map[string]*global
	// definedAt has every name that the model defines, read yet or not.
	definedAt map[string]*syntax.Name
	labels    labels
	files     files
	parsed    map[fileKey]parsedFile
	// doubts are the other readings of the files, and tried those that this compilation takes.
	doubts, tried []doubt

	params     []param
	variables  []*variable
	variableOf map[*node]*variable
	dim        int
	states     []*state
	reports    []report
	players    []vi.Player
	costs      []*node
	// later holds the work that needs every statement read.
	later []task
	// ownersUnknown is set if a statement that may own a variable has failed.
	ownersUnknown bool
	biased        bool
	notes         []string
	description   description
}

type task struct {
	at  syntax.Node
	run func()
}

func newLowerer(options Options) *lowerer {
	g := graph.New()
	l := &lowerer{Options: options, g: g, deriver: derive.New(g), sources: map[string]*syntax.Source{},
		globals: map[string]*global{}, definedAt: map[string]*syntax.Name{}, variableOf: map[*node]*variable{},
		parsed: map[fileKey]parsedFile{}}
	for name, constant := range options.Predefined {
		value := l.texts(constant.Labels, len(constant.Labels))
		if constant.Labels == nil {
			value = array{node: g.Const(constant.Values, constant.Shape...)}
		}
		l.globals[name] = &global{value: value, order: len(l.globals)}
	}
	return l
}

// Lower compiles the statements of a source. It returns all the errors that it can find, in order,
// after those that reading the statements gave.
func Lower(source *syntax.Source, statements []syntax.Statement, earlier []syntax.Error, options Options) (Result, []syntax.Error) {
	l := newLowerer(options)
	l.errors = earlier
	l.exhausted = len(earlier) >= syntax.MaxErrors
	result := l.model(source, statements)
	if len(earlier) == 0 && !l.exhausted {
		l.raise(l.unsettled(source, statements), result.Problem)
	}
	if len(l.errors) == 0 {
		result.Description = l.description.text(source.Name, result.Problem)
	}
	sortName := func(e syntax.Error) string {
		if e.Source == source {
			return ""
		}
		return e.Source.Name
	}
	slices.SortStableFunc(l.errors, func(a, b syntax.Error) int {
		return cmp.Or(cmp.Compare(sortName(a), sortName(b)), a.Start-b.Start)
	})
	return result, slices.Compact(l.errors)
}

func (l *lowerer) model(source *syntax.Source, statements []syntax.Statement) (result Result) {
	for _, s := range slices.Backward(statements) {
		if name := syntax.Defines(s); name != nil {
			l.definedAt[name.Name] = name
		}
	}
	for _, s := range statements {
		if !l.attempt(s, func() { l.statement(s) }) {
			l.abandon(s)
		}
	}
	for _, t := range l.later {
		l.attempt(t.at, t.run)
	}
	if len(l.errors) == 0 {
		l.attempt(source.SpanAt(1, 1, 0), func() { result = l.finish(source) })
	}
	return result
}

// The ways in which lowering leaves an expression, by panic, besides a syntax.Error.
type (
	// followOn is the use of a name whose definition has failed.
	followOn struct{}
	// outOfRange is an index that a constant condition may yet make harmless.
	outOfRange struct{ syntax.Error }
	// irregular is an expression that has no vector form, so that its loop must be unrolled.
	irregular struct{}
)

// attempt runs the work of one statement, records its error if any, and reports whether it succeeded.
func (l *lowerer) attempt(at syntax.Node, work func()) (ok bool) {
	if l.exhausted || len(l.errors) >= syntax.MaxErrors {
		return false
	}
	defer func() {
		switch cause := recover().(type) {
		case nil, followOn:
		case syntax.Error:
			l.errors = append(l.errors, cause)
		case outOfRange:
			l.errors = append(l.errors, cause.Error)
		case *graph.Error:
			l.errors = append(l.errors, syntax.Errorf(l.spanOf(cause.Origin, at), "%s", cause.Message))
			l.exhausted = true
		default:
			panic(cause)
		}
	}()
	l.depth = 0
	l.sources[at.Where().Source.Name] = at.Where().Source
	l.g.At(originOf(at))
	work()
	return true
}

// catch runs work, and returns the cause if it panics with a T.
func catch[T any](l *lowerer, work func()) (cause T, caught bool) {
	depth, origin := l.depth, l.g.At(graph.Origin{})
	l.g.At(origin)
	defer func() {
		raised := recover()
		if cause, caught = raised.(T); raised != nil && !caught {
			panic(raised)
		}
		l.depth = depth
		l.g.At(origin)
	}()
	work()
	return cause, false
}

func fail(at syntax.Node, format string, args ...any) { panic(syntax.Errorf(at, format, args...)) }

func (l *lowerer) exceed(at syntax.Node, format string, args ...any) {
	l.exhausted = true
	fail(at, format, args...)
}

// extent is the size of a shape, free of overflow. An empty axis counts as 1, since the others may
// still be walked.
func extent(shape []int) float64 {
	size := 1.0
	for _, n := range shape {
		size *= float64(max(n, 1))
	}
	return size
}

// spend counts entries that are about to be picked out of arrays.
func (l *lowerer) spend(at syntax.Node, shape ...int) {
	size := extent(shape)
	if size > graph.MaxSize {
		l.exceed(at, "this has %.0f entries, and the limit is %d; use a smaller size or, in place of loops inside loops, use sum, mean or @", size, graph.MaxSize)
	}
	if l.indexed += int(size); l.indexed > maxIndexed {
		l.exceed(at, "the model's indices and loops pick more than %d entries, which is the limit; work on whole arrays", maxIndexed)
	}
}

func originOf(at syntax.Node) graph.Origin {
	span := at.Where()
	return graph.Origin{File: span.Source.Name, Line: int(span.Line), Column: int(span.Column), Text: span.Quote()}
}

func (l *lowerer) spanOf(origin graph.Origin, otherwise syntax.Node) syntax.Span {
	if source := l.sources[origin.File]; source != nil {
		return source.SpanAt(origin.Line, origin.Column, len(origin.Text))
	}
	return otherwise.Where()
}

func (l *lowerer) statement(s syntax.Statement) {
	switch s := s.(type) {
	case *syntax.Param:
		l.param(s)
	case *syntax.Let:
		l.let(s)
	case *syntax.Var:
		l.decision(s)
	case *syntax.Random:
		l.random(s)
	case *syntax.State:
		l.state(s)
	case *syntax.Advance:
		l.advance(s)
	case *syntax.External:
		l.external(s)
	case *syntax.Objective:
		l.objective(s)
	case *syntax.Operator:
		l.operator(s)
	case *syntax.Constraint:
		l.constraint(s)
	case *syntax.Noise:
		l.noise(s)
	case *syntax.Report:
		l.report(s)
	default:
		panic(followOn{})
	}
}

// abandon keeps a failed statement from causing more errors.
func (l *lowerer) abandon(s syntax.Statement) {
	switch s.(type) {
	case *syntax.Broken, *syntax.Objective, *syntax.Operator, *syntax.Advance:
		l.ownersUnknown = true
	}
	if name := syntax.Defines(s); name != nil && l.globals[name.Name] == nil {
		l.globals[name.Name] = &global{name: name, order: len(l.globals)}
	}
}
