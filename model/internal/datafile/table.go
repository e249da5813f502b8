package datafile

import (
	"crypto/sha256"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Table is a text file with a header. It is not changed once read.
type Table struct {
	Name    string   // the file, as messages call it
	Columns []string // the header, without a column of R's or pandas' row names
	Rows    int
	Dropped int // rows that DropMissing removed

	// Values holds the cell of row i and column j, both from 0, at
	// i*len(Columns)+j. It is NaN where the cell is not a number, so ask
	// CheckNumbers before using a column.
	Values []float64

	columns    []column
	lines      []int32 // where each row starts in the file
	headerLine int
}

// ReadTable reads a table. Messages call the file name. Unless r can seek, as
// open files can, all its text is held in memory.
func ReadTable(r io.Reader, name string) (*Table, error) {
	f, err := open(r, name)
	if err != nil {
		return nil, err
	}
	format, err := f.format()
	if err != nil {
		return nil, err
	}
	if format != delimitedFormat {
		return nil, f.errorf("this format has no named columns; read it with matrix(…)")
	}
	t, err := readDelimited(f, tableLayout)
	if err != nil {
		return nil, err
	}
	return t, nil
}

// Find returns the index of the named column. It forgives case and stray
// spaces unless that leaves a choice. Its error lists the columns.
func (t *Table) Find(name string) (int, error) {
	for _, key := range []func(string) string{func(s string) string { return s }, foldName} {
		var found []int
		want := key(name)
		for j, column := range t.Columns {
			if key(column) == want {
				found = append(found, j)
			}
		}
		if len(found) == 1 {
			return found[0], nil
		}
		if len(found) > 1 {
			a, b := found[0], found[1]
			return 0, fmt.Errorf("%s: line %d: %s may mean column %d (%s) or column %d (%s); rename one", t.Name, t.headerLine,
				show(name), t.columns[a].position, show(t.Columns[a]), t.columns[b].position, show(t.Columns[b]))
		}
	}
	const mostListed = 40
	var list []string
	for _, column := range t.Columns[:min(len(t.Columns), mostListed)] {
		list = append(list, show(column))
	}
	if len(t.Columns) > mostListed {
		list = append(list, fmt.Sprint("and ", len(t.Columns)-mostListed, " more"))
	}
	advice := ""
	if !utf8.ValidString(strings.Join(t.Columns, "")) {
		advice = "; that is not UTF-8, so save the file as CSV UTF-8"
	}
	return 0, fmt.Errorf("%s has no column %s; its header, on line %d, has %s%s", t.Name, show(name), t.headerLine, strings.Join(list, ", "), advice)
}

func (t *Table) value(i, j int) float64 { return t.Values[i*len(t.columns)+j] }

func (t *Table) isMissing(i, j int) bool {
	if !math.IsNaN(t.value(i, j)) {
		return false
	}
	if texts := t.columns[j].texts; texts != nil {
		_, k := readCell(texts.at(i))
		return k == missing
	}
	return true
}

// CheckNumbers returns nil if column j is all numbers, and otherwise an error
// that gives the line, column and remedy for the first cell that is not.
func (t *Table) CheckNumbers(j int) error {
	c := &t.columns[j]
	if c.kinds.isNumber() {
		return c.doubt
	}
	for i := range t.Rows {
		if !math.IsNaN(t.value(i, j)) {
			continue
		}
		if t.isMissing(i, j) || t.isUnits(i) {
			return t.missingError(i, j)
		}
		text := string(c.texts.at(i))
		switch {
		case isInfinity(text):
			return t.cellError(i, j, "%s is not a finite number; write a finite one", show(text))
		case isDecorated(text):
			return t.cellError(i, j, "%s is not a number; write it without units or symbols, as in -1234.5", show(text))
		case strings.ContainsFunc(text, func(r rune) bool { return r > '9' && unicode.IsDigit(r) }):
			return t.cellError(i, j, "%s is not a number; write it with the plain digits 0 to 9", show(text))
		case t.IsText(j):
			return t.cellError(i, j, "%s is not a number, and the column is text; use it as labels, or leave it out", show(text))
		}
		return t.cellError(i, j, "%s is not a number; correct it, or delete the row if it is not data", show(text))
	}
	return c.doubt
}

// isUnits reports whether row i comes first and, unlike the next, has words but no number.
func (t *Table) isUnits(i int) bool {
	if i > 0 || t.Rows < 2 {
		return false
	}
	wordOverNumber := false
	for j := range t.columns {
		if !math.IsNaN(t.value(0, j)) {
			return false
		}
		wordOverNumber = wordOverNumber || !t.isMissing(0, j) && !math.IsNaN(t.value(1, j))
	}
	return wordOverNumber && len(t.columns) > 1
}

func (t *Table) missingError(i, j int) error {
	if t.isUnits(i) {
		return t.cellError(i, j, "the row has no numbers; delete it if it holds units or is a second header")
	}
	if t.Columns == nil {
		return t.cellError(i, j, "the cell is blank or NA; a matrix needs a number in every cell")
	}
	return t.cellError(i, j, "the cell is blank or NA; fill it in, or drop such rows with table(…, drop_missing = [%s])", show(t.Columns[j]))
}

// IsText reports whether column j reads as a list of labels rather than as
// numbers, of which some may be missing or mistyped.
func (t *Table) IsText(j int) bool {
	if t.columns[j].kinds&word == 0 {
		return false
	}
	words, numbers := 0, 0
	for i := range t.Rows {
		if !math.IsNaN(t.value(i, j)) {
			numbers++
		} else if !t.isMissing(i, j) {
			words++
		}
	}
	return words > 0 && words >= numbers
}

// needsText reports whether a column's labels are its text rather than its values.
func (c *column) needsText() bool { return c.kinds&(word|spelled) != 0 || c.doubt != nil }

// Labels returns column j as text, a label a row. A column of numeric ids
// serves too. A blank cell is an error.
func (t *Table) Labels(j int) ([]string, error) {
	c := &t.columns[j]
	labels := make([]string, t.Rows)
	known := map[string]string{} // from a cell to its label
	firstRow := map[string]int{} // of each folded label
	var text []byte
	for i := range labels {
		if c.needsText() {
			text = c.texts.at(i)
		} else {
			text = strconv.AppendFloat(text[:0], t.value(i, j), 'f', -1, 64)
		}
		label, ok := known[string(text)]
		if labels[i] = label; ok {
			continue
		}
		// Among words, NA is as likely to be North America.
		if len(text) == 0 || c.kinds&word == 0 && t.isMissing(i, j) {
			return nil, t.missingError(i, j)
		}
		if !utf8.Valid(text) {
			return nil, t.cellError(i, j, "%s is not UTF-8; save the file as CSV UTF-8", show(text))
		}
		label = cleanLabel(text)
		labels[i], known[string(text)] = label, label
		if utf8.RuneCountInString(label) < 3 || strings.ContainsFunc(label, unicode.IsDigit) {
			continue // in codes, case may well matter
		}
		key := strings.TrimSuffix(foldName(label), ".")
		if first, ok := firstRow[key]; !ok {
			firstRow[key] = i
		} else if labels[first] != label {
			return nil, t.cellError(i, j, "%s is nearly the %s of line %d; spell them alike if they are one label, and further apart if they are two",
				show(label), show(labels[first]), t.lines[first])
		}
	}
	return labels, nil
}

// DropMissing returns the table without the rows that are blank or NA in any
// of the given columns. It is an error if none is left.
func (t *Table) DropMissing(columns []int) (*Table, error) {
	var kept []int
	for i := range t.Rows {
		if !slices.ContainsFunc(columns, func(j int) bool { return t.isMissing(i, j) }) {
			kept = append(kept, i)
		}
	}
	if len(kept) == t.Rows {
		return t, nil
	}
	if len(kept) == 0 {
		return nil, fmt.Errorf("%s: drop_missing leaves none of its %s; name fewer columns", t.Name, plural(t.Rows, "row"))
	}
	u, width := *t, len(t.columns)
	u.Rows, u.Dropped = len(kept), t.Dropped+t.Rows-len(kept)
	u.Values, u.lines = make([]float64, 0, u.Rows*width), make([]int32, 0, u.Rows)
	for _, i := range kept {
		u.Values = append(u.Values, t.Values[i*width:(i+1)*width]...)
		u.lines = append(u.lines, t.lines[i])
	}
	u.columns = slices.Clone(t.columns)
	for j, c := range t.columns {
		if c.texts != nil {
			u.columns[j].texts = new(texts)
			for _, i := range kept {
				u.columns[j].texts.add(c.texts.at(i))
			}
		}
	}
	return &u, nil
}

// Digest identifies the contents, however the file spelled them.
func (t *Table) Digest() [32]byte {
	h := sha256.New()
	fmt.Fprintf(h, "table %d %q\n", t.Rows, t.Columns)
	hashNumbers(h, t.Values)
	var line []byte
	for j := range t.columns {
		if c := &t.columns[j]; c.needsText() {
			fmt.Fprintln(h, j)
			for i := range t.Rows {
				line = append(append(line[:0], cleanLabel(c.texts.at(i))...), '\n')
				h.Write(line)
			}
		}
	}
	return [32]byte(h.Sum(nil))
}
