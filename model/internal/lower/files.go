package lower

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/poise/poise/model/internal/datafile"
	"github.com/poise/poise/model/internal/graph"
	"github.com/poise/poise/model/internal/syntax"
)

// records are a table, or some of its rows.
type records struct {
	table *datafile.Table
	// rows, if not nil, has their positions from 0, in any shape.
	rows *array
}

type column struct {
	table *datafile.Table
	index int
}

// files remembers what has been read, so that nothing is read or converted twice.
type files struct {
	read    map[fileKey]value
	columns map[column]array
	cells   map[*datafile.Table]*node
	// paths holds the text that has served as a path.
	paths   map[string]bool
	names   []string
	digests []func() [32]byte
}

type fileKey struct {
	function, path, dropping string
	typed                    bool
}

// A parsedFile outlives one compilation, since a pipe cannot be read again.
type parsedFile struct {
	name     string
	contents any
}

// readOnce parses the file that a call's first argument names, and makes a value of it.
func readOnce[T any](c *call, dropping string, parse func(r io.Reader, name string) (T, error), convert func(contents T, name string) value) value {
	if c.files.read == nil {
		c.files = files{read: map[fileKey]value{}, columns: map[column]array{}, cells: map[*datafile.Table]*node{}, paths: map[string]bool{}}
	}
	path := c.array(0)
	key := fileKey{c.Func.Name, c.oneName(path, "a path"), dropping, path.typed}
	if v := c.files.read[key]; v != nil {
		return v
	}
	if c.Open == nil {
		fail(c.Call, "no file can be read here")
	}
	if _, known := c.parsed[key]; !known {
		file, name, err := c.Open(key.path, key.typed)
		if err != nil {
			fail(path.at, "%v", err)
		}
		defer file.Close()
		contents, err := parse(file, name)
		if err != nil {
			fail(path.at, "%v", err)
		}
		c.parsed[key] = parsedFile{name, contents}
	}
	file := c.parsed[key]
	v := convert(file.contents.(T), file.name)
	c.files.read[key], c.files.paths[key.path], c.files.names = v, true, append(c.files.names, file.name)
	return v
}

func readMatrix(c *call) value {
	return readOnce(c, "", datafile.ReadMatrix, func(m *datafile.Matrix, name string) value {
		m = c.reading(m, name, c.args[0])
		c.files.digests = append(c.files.digests, m.Digest)
		c.description.add(dataPart, "%s: a matrix of shape %s", name, shapeText(m.Shape))
		a := array{tall: len(m.Shape) == 2 && m.Shape[1] == 1}
		if m.Sparse() {
			a.node = c.g.SparseConst(&graph.Sparse{Starts: widened(m.RowStart), Columns: widened(m.Column), Values: m.Values}, m.Shape[0], m.Shape[1])
		} else {
			a.node = c.g.Const(m.Values, m.Shape...)
		}
		return a
	})
}

func widened(narrow []int32) []int {
	wide := make([]int, len(narrow))
	for i, n := range narrow {
		wide[i] = int(n)
	}
	return wide
}

func readTable(c *call) value {
	var needed []string
	if e := c.option("drop_missing"); e != nil {
		needed = c.names(c.lowerer.array(e, c.scope), "drop_missing")
	}
	parse := func(r io.Reader, name string) (*datafile.Table, error) {
		t, err := datafile.ReadTable(r, name)
		if err != nil || len(needed) == 0 {
			return t, err
		}
		return t.DropMissing(findColumns(t, needed, c.option("drop_missing")))
	}
	return readOnce(c, fmt.Sprintf("%q", needed), parse, func(t *datafile.Table, name string) value {
		if len(needed) > 0 {
			c.notes = append(c.notes, fmt.Sprintf("%s: dropped %s lacking %s, and kept %d",
				name, plural(t.Dropped, "row", "rows"), strings.Join(needed, " or "), t.Rows))
		}
		c.files.digests = append(c.files.digests, t.Digest)
		c.description.add(dataPart, "%s: a table of %s and %s", name, plural(t.Rows, "row", "rows"), plural(len(t.Columns), "column", "columns"))
		return records{table: t}
	})
}

func findColumns(t *datafile.Table, names []string, at syntax.Node) []int {
	columns := make([]int, len(names))
	for i, name := range names {
		var err error
		if columns[i], err = t.Find(name); err != nil {
			advice := syntax.Suggest(name, t.Columns)
			if strings.Contains(err.Error(), "did you mean") {
				advice = ""
			}
			fail(at, "%v%s", err, advice)
		}
	}
	return columns
}

// rowsOf is the positions of the records' rows.
func (l *lowerer) rowsOf(r records) array {
	if r.rows != nil {
		return *r.rows
	}
	return array{node: l.wholes(graph.Span(0, r.table.Rows), 0, r.table.Rows)}
}

// field is a column of the records: numbers or labels.
func (l *lowerer) field(r records, name string, at syntax.Node) array {
	key := column{r.table, findColumns(r.table, []string{name}, at)[0]}
	var a array
	if !r.table.IsText(key.index) && r.rows != nil && !r.rows.node.IsConstant() {
		a = l.columns(r, []int{key.index}, at)
		a = l.reshaped(a, r.rows.shape()...)
	} else if a = l.wholeColumn(key, at); r.rows != nil {
		a = a.holding(l.g.Lookup(a.node, r.rows.node), r.rows.frame)
	}
	if a.column = &key; r.rows != nil {
		a.axes, a.ragged = r.rows.axes, r.rows.ragged
	}
	return a
}

func (l *lowerer) wholeColumn(c column, at syntax.Node) array {
	a, known := l.files.columns[c]
	switch {
	case known:
		return a
	case c.table.IsText(c.index):
		names, err := c.table.Labels(c.index)
		if err != nil {
			fail(at, "%v", err)
		}
		a = l.texts(names, len(names))
	default:
		a = l.reshaped(l.columns(records{table: c.table}, []int{c.index}, at), c.table.Rows)
	}
	a.at = at.Where()
	l.files.columns[c] = a
	return a
}

// columns is the numbers in some columns of the records, along a last axis.
func (l *lowerer) columns(r records, chosen []int, at syntax.Node) array {
	t, width := r.table, len(r.table.Columns)
	for _, j := range chosen {
		if err := t.CheckNumbers(j); err != nil {
			fail(at, "%v", err)
		}
	}
	names := &axis{codes: l.g.Values(l.texts(graph.Pick(t.Columns, chosen), len(chosen)).node)}
	if r.rows == nil {
		l.spend(at, t.Rows)
		values := make([]float64, 0, t.Rows*len(chosen))
		for row := range slices.Chunk(t.Values, width) {
			for _, j := range chosen {
				values = append(values, row[j])
			}
		}
		return array{node: l.g.Const(values, t.Rows, len(chosen)), axes: []*axis{nil, names}}
	}
	// Rows are read where they lie, so a large table is held only once.
	if l.files.cells[t] == nil {
		l.files.cells[t] = l.g.Const(t.Values, t.Rows, width)
	}
	rows := l.g.Lookup(l.files.cells[t], r.rows.node)
	a := r.rows.with(l.g.Take(rows, len(rows.Shape)-1, chosen))
	a.axes, a.ragged = make([]*axis, a.rank()), r.rows.ragged
	a.axes[a.rank()-1] = names
	return a
}

func except(c *call) value {
	if len(c.args) < 2 {
		fail(c.Call, `except takes a table or a row, and the columns to leave out: except(t, "y")`)
	}
	r, ok := c.eval(c.args[0], c.scope).(records)
	if !ok {
		fail(c.args[0], "%s is not a table or one of its rows", c.args[0].Where().Quote())
	}
	chosen := graph.Span(0, len(r.table.Columns))
	for i := 1; i < len(c.args); i++ {
		left := findColumns(r.table, c.names(c.array(i), "the name of a column"), c.args[i])
		chosen = slices.DeleteFunc(chosen, func(j int) bool { return slices.Contains(left, j) })
	}
	return c.columns(r, chosen, c.Call)
}

// indexRecords takes columns by their names, and rows by their positions.
func (l *lowerer) indexRecords(r records, indices []*array, e *syntax.Index) value {
	first := indices[0]
	switch {
	case len(indices) == 1 && first != nil && first.text && first.rank() == 0:
		return l.field(r, l.oneName(regular(*first), "the name of a column"), first.at)
	case len(indices) == 1 && first != nil && first.text:
		return l.columns(r, findColumns(r.table, l.names(*first, "the name of a column"), first.at), first.at)
	case r.rows != nil && r.rows.rank() == 0 && !r.rows.ragged, len(indices) > 2, len(indices) == 2 && (indices[1] == nil || !indices[1].text):
		return l.subarray(regular(l.anyArray(r, e.X)), indices, e)
	}
	if first != nil {
		all := regular(l.rowsOf(r))
		all.at = e.X.Where()
		rows := l.subarray(all, indices[:1], e)
		r.rows = &rows
	}
	if len(indices) == 2 {
		return l.indexRecords(r, indices[1:], e)
	}
	return r
}
