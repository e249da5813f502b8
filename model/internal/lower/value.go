package lower

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/poise/poise/model/internal/graph"
	"github.com/poise/poise/model/internal/syntax"
)

// A value is an array, records or a *function.
type value any

// An array is numbers or labels. Inside a loop it is one array for each item of its frame, stacked
// along a leading axis of its node that the model does not see.
type array struct {
	node  *node
	frame *frame
	// axes, if not nil, has the labels of each axis that has any.
	axes []*axis
	// at is the expression that gave it, for messages.
	at syntax.Span

	// text is set if the numbers are the codes of labels.
	text bool
	// ragged is set if its first axis has another length for each item of a loop. That axis is then
	// the frame, whose parent is the loop's.
	ragged bool
	mask   bool // It is a comparison, which as an index keeps the entries that are true.
	run    bool // It is a..b, which as an index is a slice.
	tall   bool // It comes from a matrix file of one column.
	typed  bool // It is text from the command line.
	sorted bool // It comes from unique, so the modeller did not choose its order.
	// among is the list of labels that a loop takes it from, in the modeller's order, or nil.
	among *axis
	// column is the column of a table that its entries come from, if there is one.
	column *column
	// categories is the number of outcomes of the categorical draw that it is, or 0.
	categories int
}

// lead is the number of the node's axes that the model does not see.
func (a array) lead() int {
	if a.frame == nil {
		return 0
	}
	return 1
}

func (a array) shape() []int { return a.node.Shape[a.lead():] }
func (a array) rank() int    { return len(a.shape()) }
func (a array) size() int    { return graph.SizeOf(a.shape()) }

// with is plain numbers in the same frame.
func (a array) with(n *node) array { return array{node: n, frame: a.frame, at: a.at} }

// holding is some of a's entries, or all in another arrangement.
func (a array) holding(n *node, f *frame) array {
	return array{node: n, frame: f, at: a.at, text: a.text, mask: a.mask, typed: a.typed, sorted: a.sorted, column: a.column, categories: a.categories}
}

func (a array) axis(i int) *axis {
	if a.axes == nil {
		return nil
	}
	return a.axes[i]
}

// described is the expression and its shape, as in "x has shape [3]".
func (a array) described() string {
	if a.rank() == 0 {
		return a.at.Quote() + " is a scalar"
	}
	return a.at.Quote() + " has shape " + shapeText(a.shape())
}

func shapeText(shape []int) string { return strings.ReplaceAll(fmt.Sprint(shape), " ", ", ") }

func numberText(x float64) string {
	if x == math.Trunc(x) && math.Abs(x) < 1e15 {
		return strconv.FormatInt(int64(x), 10)
	}
	return strconv.FormatFloat(x, 'g', -1, 64)
}

func plural(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return strconv.Itoa(n) + " " + many
}

// anyArray converts a value, which may stay ragged.
func (l *lowerer) anyArray(v value, at syntax.Node) array {
	var a array
	switch v := v.(type) {
	case array:
		a = v
	case records:
		a = l.columns(v, graph.Span(0, len(v.table.Columns)), at)
	case *function:
		fail(at, "%s is a function; call it, as in %[1]s(…)", v.Name.Name)
	}
	a.at = at.Where()
	return a
}

// regular leaves it to the loop around a ragged array to take one item at a time.
func regular(a array) array {
	if a.ragged {
		panic(irregular{})
	}
	return a
}

func numeric(a array) array {
	if a.text && a.column != nil {
		if err := a.column.table.CheckNumbers(a.column.index); err != nil {
			fail(a.at, "%v", err)
		}
	}
	if a.text {
		fail(a.at, "%s is text, but a number is needed here", a.at.Quote())
	}
	return a
}

func (l *lowerer) operand(e syntax.Expr, s *scope) array { return l.anyArray(l.eval(e, s), e) }
func (l *lowerer) array(e syntax.Expr, s *scope) array   { return regular(l.operand(e, s)) }
func (l *lowerer) numbers(e syntax.Expr, s *scope) array { return numeric(l.array(e, s)) }

// constant insists that a is known when the model is read. What says what it is for.
func constant(a array, what string) array {
	switch {
	case a.node.OnNoise():
		fail(a.at, "%s must be constant, but %s is random", what, a.at.Quote())
	case a.node.OnInput():
		fail(a.at, "%s must be constant, but %s depends on a variable or an expectation", what, a.at.Quote())
	}
	return a
}

// fixed returns the entries of a constant that is the same for every item of the loops around it.
func (l *lowerer) fixed(a array, what string) []float64 {
	values := l.g.Values(constant(a, what).node)
	if a.frame != nil {
		panic(irregular{})
	}
	return values
}

// whole returns a constant whole number.
func (l *lowerer) whole(a array, what string) int {
	values := l.fixed(numeric(a), what)
	if len(values) != 1 {
		fail(a.at, "%s must be one number, but %s", what, a.described())
	}
	return wholeNumber(values[0], a, what)
}

func wholeNumber(x float64, from array, what string) int {
	if x != math.Trunc(x) || math.Abs(x) > 1<<53 {
		fail(from.at, "%s must be a whole number, not %s", what, numberText(x))
	}
	return int(x)
}

// reshaped gives each item of a another shape.
func (l *lowerer) reshaped(a array, shape ...int) array {
	return a.holding(l.g.Reshape(a.node, a.frame.before(shape)...), a.frame)
}

// aligned is a's node, ready to broadcast against arrays of this frame and rank.
func (l *lowerer) aligned(a array, f *frame, rank int) *node {
	if a.frame == nil {
		return a.node
	}
	return l.reshaped(l.lift(a, f), padded(a.shape(), rank)...).node
}

func padded(shape []int, rank int) []int {
	return slices.Concat(slices.Repeat([]int{1}, rank-len(shape)), shape)
}

// jointShape is the shape to which the arrays broadcast.
func jointShape(args ...array) []int {
	var shape []int
	for i, b := range args {
		for _, a := range args[:i] {
			if _, ok := graph.JointShape(a.shape(), b.shape()); !ok {
				fail(spanning(a.at, b.at), "the shapes do not fit: %s and %s%s", a.described(), b.described(), broadcastAdvice(a, b))
			}
			checkColumn(a, b)
			checkColumn(b, a)
		}
		shape, _ = graph.JointShape(shape, b.shape())
	}
	return shape
}

func spanning(first, last syntax.Span) syntax.Span {
	if first.Source != last.Source || last.End < first.End {
		return last
	}
	return first.Through(last)
}

func broadcastAdvice(a, b array) string {
	if a.rank() < b.rank() {
		a, b = b, a
	}
	if a.rank() == 2 && b.rank() == 1 && a.shape()[0] == b.size() {
		return fmt.Sprintf("; for a value in each row, write reshape(%s, %d, 1)", b.at.Quote(), b.size())
	}
	return ""
}

func checkColumn(column, vector array) {
	if column.tall && vector.rank() == 1 && vector.size() > 1 && slices.Equal(column.shape(), []int{vector.size(), 1}) {
		fail(column.at, "%s, from a matrix file of one column, and %s, so together they would make a %d by %[3]d matrix; write flatten(matrix(…)) to read the file as a vector",
			column.described(), vector.described(), vector.size())
	}
}

// fitted broadcasts a to a shape. What names the owner of the shape.
func (l *lowerer) fitted(a array, shape []int, what string) *node {
	from := a.shape()
	for len(from) > len(shape) && from[0] == 1 {
		from = from[1:]
	}
	if joint, ok := graph.JointShape(from, shape); !ok || !slices.Equal(joint, shape) {
		target := what + " is a scalar"
		if len(shape) > 0 {
			target = what + " has shape " + shapeText(shape)
		}
		advice := ""
		switch {
		case len(shape) == 1 && a.size() == shape[0]:
			advice = "; write flatten(" + a.at.Quote() + ")"
		case len(shape) == 2 && len(from) == 1 && from[0] == shape[0]:
			advice = fmt.Sprintf("; for a value in each row, write reshape(%s, %d, 1)", a.at.Quote(), shape[0])
		}
		fail(a.at, "%s, but %s%s", a.described(), target, advice)
	}
	l.checkNotWidened(a, shape)
	return l.g.Broadcast(l.aligned(l.reshaped(a, from...), a.frame, len(shape)), a.frame.before(shape))
}

// entrywise applies an operation to arrays that broadcast.
func (l *lowerer) entrywise(op func(...*node) *node, args ...array) array {
	ragged := joinRagged(args)
	f, shape := deepest(args...), jointShape(args...)
	result := array{frame: f, ragged: ragged}
	nodes := make([]*node, len(args))
	for i, a := range args {
		l.checkNotWidened(a, shape)
		nodes[i] = l.aligned(a, f, len(shape))
		result.tall = result.tall || a.tall && slices.Equal(a.shape(), shape)
	}
	result.node, result.axes = op(nodes...), jointAxes(shape, args)
	return result
}

// jointAxes keeps the labels of each axis on which the arrays agree.
func jointAxes(shape []int, args []array) []*axis {
	var axes []*axis
	for i, size := range shape {
		var found *axis
		for _, a := range args {
			own := i - len(shape) + a.rank()
			if own < 0 || a.axis(own) == nil || a.shape()[own] != size {
				continue
			}
			if found != nil && found != a.axes[own] && !slices.Equal(found.codes, a.axes[own].codes) {
				found = nil
				break
			}
			found = a.axes[own]
		}
		if found != nil {
			if axes == nil {
				axes = make([]*axis, len(shape))
			}
			axes[i] = found
		}
	}
	return axes
}

// wholes is the constant with these entries, each plus shift.
func (l *lowerer) wholes(entries []int, shift int, shape ...int) *node {
	values := make([]float64, len(entries))
	for i, entry := range entries {
		values[i] = float64(entry + shift)
	}
	return l.g.Const(values, shape...)
}
