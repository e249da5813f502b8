package lower

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/poise/poise/model/internal/graph"
	"github.com/poise/poise/model/internal/syntax"
)

// labels gives each piece of text a number, its code, so that arrays of text are arrays of numbers.
type labels struct {
	names []string
	codes map[string]float64
}

func (t *labels) code(name string) float64 {
	code, known := t.codes[name]
	if !known {
		if t.codes == nil {
			t.codes = map[string]float64{}
		}
		code = float64(len(t.names))
		t.codes[name], t.names = code, append(t.names, name)
	}
	return code
}

func (t *labels) namesOf(codes []float64) []string {
	names := make([]string, len(codes))
	for i, code := range codes {
		names[i] = t.names[int(code)]
	}
	return names
}

// An axis has the code of a label for each position.
type axis struct {
	codes     []float64
	positions map[float64]int
}

func (a *axis) position(code float64) (position int, ok bool) {
	if a.positions == nil {
		a.positions = make(map[float64]int, len(a.codes))
		for i, code := range slices.Backward(a.codes) {
			a.positions[code] = i
		}
	}
	position, ok = a.positions[code]
	return position, ok
}

// repeated returns a position whose label came before, or −1.
func (a *axis) repeated() int {
	for i, code := range a.codes {
		if first, _ := a.position(code); first != i {
			return i
		}
	}
	return -1
}

func (l *lowerer) texts(names []string, shape ...int) array {
	codes := make([]float64, len(names))
	for i, name := range names {
		codes[i] = l.labels.code(name)
	}
	return array{node: l.g.Const(codes, shape...), text: true}
}

// names returns constant text. What says what it is for.
func (l *lowerer) names(a array, what string) []string {
	if !a.text && a.node.Size() > 0 {
		fail(a.at, "%s must be text in quotes, but %s is not", what, a.at.Quote())
	}
	return l.labels.namesOf(l.fixed(a, what))
}

func (l *lowerer) oneName(a array, what string) string {
	names := l.names(a, what)
	if len(names) != 1 {
		fail(a.at, "%s must be one piece of text, but %s", what, a.described())
	}
	return names[0]
}

// positions finds labels along an axis of x.
func (l *lowerer) positions(codes []float64, along *axis, index, x array) []int {
	positions := make([]int, len(codes))
	for i, code := range codes {
		var ok bool
		if positions[i], ok = along.position(code); !ok {
			name := l.labels.names[int(code)]
			fail(index.at, "%s has no label %q%s", x.at.Quote(), name, l.labelAdvice(name, along.codes))
		}
	}
	return positions
}

func (l *lowerer) labelAdvice(name string, among []float64) string {
	names := l.labels.namesOf(among[:min(len(among), 10_000)])
	for i, name := range names {
		names[i] = strconv.Quote(name)
	}
	if advice := syntax.Suggest(strconv.Quote(name), names); advice != "" {
		return advice
	}
	if len(names) > 8 {
		names = append(names[:8], "…")
	}
	return "; it has " + strings.Join(names, ", ")
}

func (l *lowerer) checkComparable(x, y array) {
	if x.text != y.text {
		if x.text {
			x, y = y, x
		}
		fail(spanning(x.at, y.at), "%s is text and %s is not, so they are never equal", y.at.Quote(), x.at.Quote())
	}
}

// outcomes lists the values that an array is known to take, or nil if they are not known.
func (l *lowerer) outcomes(a array) []float64 {
	switch {
	case a.node.IsConstant():
		return l.g.Values(a.node)
	case a.column != nil:
		return l.g.Values(l.field(records{table: a.column.table}, a.column.table.Columns[a.column.index], a.at).node)
	case a.categories > 0:
		return l.g.Values(l.wholes(graph.Span(0, a.categories), 1, a.categories))
	}
	return nil
}

// distinct has each of some numbers or labels once, sorted.
func (l *lowerer) distinct(values []float64, text bool) array {
	seen := map[float64]bool{}
	for _, value := range values {
		seen[value] = true
	}
	sorted := slices.Sorted(maps.Keys(seen))
	if text {
		slices.SortFunc(sorted, func(a, b float64) int { return strings.Compare(l.labels.names[int(a)], l.labels.names[int(b)]) })
	}
	return array{node: l.g.Const(sorted, len(sorted)), text: text, sorted: true}
}

func unique(c *call) value {
	a := c.array(0)
	return c.distinct(c.fixed(a, "the argument of unique"), a.text)
}

func where(c *call) value {
	if len(c.args) == 3 {
		fail(c.Call, "where gives positions; to choose between two values, write if(condition, a, b)")
	}
	c.args = matchArguments(c.Call, []string{"condition"}, 1)
	a := constant(c.numbers(0), "the condition of where")
	if a.rank() != 1 {
		fail(a.at, "where needs a vector, but %s", a.described())
	}
	return c.where(a)
}

// where is the positions, from 1, at which a constant vector is not 0.
func (l *lowerer) where(a array) array {
	var positions []int
	lengths := make([]int, a.frame.items())
	var dense []float64
	if a.node.Sparse == nil {
		dense = l.g.Values(a.node)
	}
	for item := range lengths {
		var columns []int
		var values []float64
		if a.node.Sparse != nil {
			columns, values = a.node.Sparse.Row(item)
		} else {
			values = dense[item*a.size():][:a.size()]
		}
		for k, value := range values {
			if value == 0 {
				continue
			}
			if lengths[item]++; columns != nil {
				k = columns[k]
			}
			positions = append(positions, k)
		}
	}
	result := l.vectors(l.wholes(positions, 1, len(positions)), a.frame, lengths)
	result.at = a.at
	return result
}

// sparseMatches compares a long constant vector with the item of a loop in linear time.
func (l *lowerer) sparseMatches(x, y array) (array, bool) {
	if x.frame != nil {
		x, y = y, x
	}
	if x.frame != nil || x.rank() != 1 || y.frame == nil || y.rank() != 0 || y.ragged ||
		!x.node.IsConstant() || !y.node.IsConstant() || x.size()*y.frame.items() < leastSparse {
		return array{}, false
	}
	positions := map[float64][]int{}
	for position, value := range l.g.Values(x.node) {
		positions[value] = append(positions[value], position)
	}
	matches := &graph.Sparse{Starts: []int{0}}
	for _, value := range l.g.Values(y.node) {
		l.spend(x.at, len(positions[value]))
		matches.Columns = append(matches.Columns, positions[value]...)
		matches.Starts = append(matches.Starts, len(matches.Columns))
	}
	matches.Values = slices.Repeat([]float64{1}, len(matches.Columns))
	return array{node: l.g.SparseConst(matches, y.frame.items(), x.size()), frame: y.frame, axes: x.axes, mask: true}, true
}

// leastSparse is the size from which a matrix that is mostly zeros is stored as a sparse one.
const leastSparse = 1024

func onehot(c *call) value {
	a := c.array(0)
	var among array
	switch {
	case c.args[1] != nil:
		if among = c.array(1); among.rank() == 0 && !among.text {
			one := array{node: c.g.Number(1), at: among.at}
			among = regular(c.run(one, among))
		}
		if among.at = c.args[1].Where(); among.rank() != 1 {
			fail(among.at, "the categories must be a size or a list, but %s", among.described())
		}
		c.checkComparable(a, among)
		known := &axis{codes: c.fixed(among, "the list of categories")}
		for _, outcome := range c.outcomes(a) {
			if _, ok := known.position(outcome); !ok && !a.text && among.run {
				fail(a.at, "%s takes the value %s, which is not from 1 to %d", a.at.Quote(), numberText(outcome), among.size())
			}
		}
	case a.rank() == 0 && a.column == nil && a.categories == 0 || c.outcomes(a) == nil:
		fail(c.Call, "onehot needs to know the categories; write onehot(%s, SIZE) or onehot(%[1]s, LABELS)", a.at.Quote())
	case a.rank() == 0 && a.column != nil:
		whole := c.field(records{table: a.column.table}, a.column.table.Columns[a.column.index], a.at)
		among = c.distinct(c.g.Values(whole.node), a.text)
	case a.frame != nil && a.node.IsConstant():
		panic(irregular{})
	default:
		among = c.distinct(c.outcomes(a), a.text)
	}
	among.at = a.at
	result := c.entrywise(c.apply(graph.Equal), c.reshaped(a, append(slices.Clone(a.shape()), 1)...), among)
	if among.text {
		result.axes = make([]*axis, result.rank())
		result.axes[a.rank()] = &axis{codes: c.g.Values(among.node)}
	}
	return result
}
