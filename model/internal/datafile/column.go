package datafile

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// A column is what a table knows of a column besides its numbers.
type column struct {
	position int // in the file, from 1
	kinds    kind
	texts    *texts // nil unless numbers alone do not tell what the cells say
	doubt    error  // about its decimal mark
}

// texts is a list of strings that the garbage collector need not walk.
type texts struct {
	bytes []byte
	ends  []int
}

func (t *texts) add(text []byte) {
	t.bytes = append(t.bytes, text...)
	t.ends = append(t.ends, len(t.bytes))
}

func (t *texts) at(i int) []byte {
	if i == 0 {
		return t.bytes[:t.ends[0]]
	}
	return t.bytes[t.ends[i-1]:t.ends[i]]
}

// readDelimited reads text as a table, which has no names if it is laid out as a matrix.
func readDelimited(f *file, lay func(*file, *sample) (*layout, error)) (*Table, error) {
	s, err := takeSample(f)
	if err != nil {
		return nil, err
	}
	l, err := lay(f, s)
	if err != nil {
		return nil, err
	}
	g := newGrid(f, l)
	t := &Table{Name: f.name, Columns: l.names, headerLine: l.headerLine, columns: make([]column, g.width)}
	kinds, err := g.readNumbers(t)
	if err != nil {
		return nil, err
	}
	if t.Rows == 0 {
		return nil, f.errorAt(l.line, "there are no rows of data; save the data again")
	}
	var inFile kind
	for k, j := range l.places {
		if j >= 0 {
			t.columns[j] = column{position: k + 1, kinds: kinds[j]}
			if kinds[j]&word == 0 {
				inFile |= kinds[j]
			}
		}
	}

	var needText []int
	for j, k := range kinds {
		if thousands, sure := thousandsIn(k, inFile, l.sep); k&(word|spelled|thousands) != 0 || !sure {
			needText = append(needText, j)
		}
	}
	if needText != nil {
		all, err := g.readTexts(needText, t.lines)
		if err != nil {
			return nil, err
		}
		for slot, j := range needText {
			t.columns[j].texts = &all[slot]
			t.settleMarks(j, inFile, l.sep)
		}
	}
	return t, g.refuseTotals(t)
}

// thousandsIn decides which of a column's unsure marks separates thousands: by
// the column's other numbers, or else the file's, or else its separator.
func thousandsIn(inColumn, inFile kind, sep byte) (thousands kind, sure bool) {
	const either = decimalPoint | decimalComma
	evidence, unsure := inColumn&either, inColumn&(unsurePoint|unsureComma)
	if evidence == 0 && unsure == 0 {
		return 0, true
	}
	commasSeparate := sep == ',' || sep == blanks
	if evidence == 0 {
		switch evidence = inFile & either; {
		case evidence == decimalComma && commasSeparate && unsure&unsurePoint != 0:
			return 0, false // the "1,2" elsewhere may well be a list
		case evidence == decimalPoint && sep == ';' && unsure&unsureComma != 0:
			return 0, false
		case evidence == decimalPoint || evidence == decimalComma:
		case unsure == unsurePoint && commasSeparate:
			evidence = decimalPoint
		case unsure == unsureComma && sep == ';':
			evidence = decimalComma
		}
	}
	switch evidence {
	case decimalPoint:
		return unsureComma, true
	case decimalComma:
		return unsurePoint, true
	}
	return 0, false
}

// settleMarks corrects the cells of column j whose mark separates thousands, or
// notes why the column cannot be read as numbers.
func (t *Table) settleMarks(j int, inFile kind, sep byte) {
	c := &t.columns[j]
	thousands, sure := thousandsIn(c.kinds, inFile, sep)
	if sure && c.kinds&thousands == 0 {
		return
	}
	mixed := c.kinds&decimalPoint != 0 && c.kinds&decimalComma != 0
	first, firstKind := 0, kind(0)
	for i := range t.Rows {
		text := c.texts.at(i)
		v, k := readCell(text)
		switch decimal := k & (decimalPoint | decimalComma); {
		case k&thousands != 0:
			t.Values[i*len(t.columns)+j] = math.Round(1000 * v)
		case sure:
		case !mixed && k&(unsurePoint|unsureComma) != 0:
			c.doubt = t.cellError(i, j, "%s may mean %g or %.0f; save the file without thousands separators or, if these are decimals, write this one as %s0",
				show(text), v, 1000*v, text)
			return
		case decimal != 0 && firstKind == 0:
			first, firstKind = i, decimal
		case decimal != 0 && decimal != firstKind:
			c.doubt = t.cellError(i, j, "%s and the %s on line %d have different decimal marks; use one throughout",
				show(text), show(c.texts.at(first)), t.lines[first])
			return
		}
	}
}

// refuseTotals refuses a last row that adds up the others and is either called
// a total or has a blank first cell.
func (g *grid) refuseTotals(t *Table) error {
	last, width := t.Rows-1, len(t.columns)
	if last < 2 {
		return nil
	}
	label := strings.ToLower(g.lastLabel)
	called := slices.ContainsFunc([]string{"total", "sum", "gesamt", "somme"}, func(w string) bool { return strings.Contains(label, w) })
	if !called && label != "" {
		return nil
	}
	adding, others := 0, 0
	for j, total := range t.Values[last*width:] {
		if math.IsNaN(total) || total == 0 {
			continue
		}
		sum, terms := 0.0, 0
		for i := range last {
			if v := t.Values[i*width+j]; !math.IsNaN(v) && v != 0 {
				sum += v
				terms++
			}
		}
		const rounding = 1e-3 // of cells saved as they were displayed
		if terms > 1 && math.Abs(sum-total) <= rounding*math.Abs(total) {
			adding++
		} else {
			others++
		}
	}
	if adding == 0 || !called && others > 0 {
		return nil
	}
	return g.errorAt(int(t.lines[last]), "this row holds the totals of those above, and would count as data; delete it or, if it is data, move it up")
}

func (t *Table) cellError(i, j int, format string, args ...any) error {
	name := ""
	if t.Columns != nil {
		name = " (" + show(t.Columns[j]) + ")"
	}
	return fmt.Errorf("%s: line %d, column %d%s: %s", t.Name, t.lines[i], t.columns[j].position, name, fmt.Sprintf(format, args...))
}
