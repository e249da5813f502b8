package datafile

import (
	"bytes"
	"fmt"
	"slices"
)

// A layout says where a file's data lie.
type layout struct {
	sep          byte
	offset, line int // of the first row of data
	// places has, for each of the file's columns, its index among those kept,
	// or rowName or vacant. Further columns are vacant.
	places     []int
	names      []string // of a table's columns
	headerLine int      // of a table
	// mayBeOneColumn is set for two columns of a matrix that decimal commas would explain as well.
	mayBeOneColumn bool
	headerDoubt    *Doubt // of a matrix whose first row may be names
	headingDoubt   *Doubt // of a single column whose name may be a value
}

const (
	rowName = -1 // a column that is ignored
	vacant  = -2 // a column that must be blank
)

// used reports for each of width columns whether any of the rows fills it.
func used(rows []row, width int) []bool {
	filled := make([]bool, width)
	for _, r := range rows {
		if r.comment {
			continue
		}
		for k, c := range r.cells[:min(width, len(r.cells))] {
			filled[k] = filled[k] || c.isFilled()
		}
	}
	return filled
}

// tableLayout finds a table's header below any titles.
func tableLayout(f *file, s *sample) (*layout, error) {
	at := 0
	if first := s.rows[0]; len(first.cells) == 1 && first.cells[0].isWord() && s.splitsDecimals(s.rows[1:]) {
		s.sep = ';'
		for i := range s.rows {
			s.rows[i].cells = s.rows[i].cells[:1]
		}
	} else {
		at = s.findHeader()
	}
	header, data := s.rows[at], s.rows[at+1:]
	if header.comment && s.sep == blanks && len(header.cells) > 1 {
		header.cells = header.cells[1:] // the # of numpy.savetxt
	}
	if k := slices.IndexFunc(header.cells, func(c cell) bool { return c.quoting == misquoted }); k >= 0 {
		return nil, f.misquoted(header.line, k, header.cells[k].text)
	}
	if !header.has(cell.isWord) && header.at(0).isFilled() && !countsUp(header.cells) {
		return nil, f.errorAt(header.line, "%s is data, where a table needs a header; add a line of column names, or read the file with matrix(…)", show(header.cells[0].text))
	}
	if len(data) == 0 {
		return nil, f.errorAt(header.line, "there are no rows below the header; save the data again")
	}
	if s.omitsRowName(header, data[0]) {
		header.cells = append([]cell{{}}, header.cells...)
	}

	l := &layout{sep: s.sep, offset: data[0].offset, line: data[0].line, headerLine: header.line}
	for k, hasData := range used(data, len(header.cells)) {
		name := cleanLabel(header.cells[k].text)
		switch {
		case name == "" && !hasData:
			l.places = append(l.places, vacant)
		case (name == "" || name == "Unnamed: 0") && len(l.names) == 0:
			l.places = append(l.places, rowName)
		default:
			if name == "" {
				name = fmt.Sprint("column ", k+1)
			}
			l.places = append(l.places, len(l.names))
			l.names = append(l.names, name)
		}
	}
	if len(l.names) == 0 {
		return nil, f.errorAt(header.line, "the header names no column; add the names")
	}
	return l, nil
}

// findHeader returns the first row that names every column, unless that is
// already data. Titles and rows of group names leave gaps.
func (s *sample) findHeader() int {
	width := s.width()
	columns := used(slices.DeleteFunc(slices.Clone(s.rows), func(r row) bool { return len(r.cells) != width }), width)
	corner := slices.Index(columns, true)
	isTitle := func(r row) bool {
		return r.comment || bytes.HasSuffix(r.cells[0].text, []byte(":")) && !r.has(cell.isNumber) && r.count(cell.isFilled) <= 2
	}
	full := slices.IndexFunc(s.rows, func(r row) bool {
		for k, isUsed := range columns {
			if isUsed && k != corner && !r.at(k).isFilled() {
				return false
			}
		}
		return !isTitle(r) && !slices.ContainsFunc(r.cells[min(width, len(r.cells)):], cell.isFilled)
	})
	if full > 0 && s.omitsRowName(s.rows[full-1], s.rows[full]) {
		return full - 1
	}
	if full >= 0 && s.rows[full].count(cell.isWord) == s.rows[full].count(cell.isFilled) {
		return full
	}
	// Either the header has gaps, or some of its names are numbers.
	first := slices.IndexFunc(s.rows, func(r row) bool { return !isTitle(r) && (width == 1 || r.count(cell.isFilled) > 1) })
	if first < 0 || full >= 0 && full < first {
		first = max(full, 0)
	}
	if first > 0 && s.rows[first].has(cell.isNumber) {
		above := s.rows[first-1]
		if n := len(above.cells); n == width && isTitle(above) || n == width+1 && above.comment && s.sep == blanks {
			return first - 1
		}
	}
	return first
}

// omitsRowName reports whether a header is one cell short, as R's write.table
// leaves it. Unquoted decimal commas would look the same.
func (s *sample) omitsRowName(header, data row) bool {
	if header.comment || len(header.cells) != len(data.cells)-1 || !data.cells[len(header.cells)].isFilled() || len(data.cells) != s.width() {
		return false
	}
	if header.cells[0].quoting == quoted && data.cells[0].quoting == quoted {
		return len(header.cells) > 1 || data.has(cell.isNumber)
	}
	return s.sep != ',' && len(header.cells) > 1 && data.has(cell.isNumber)
}

// countsUp reports whether cells are consecutive whole numbers, as years and pandas' default names are.
func countsUp(cells []cell) bool {
	first, _ := readCell(cells[0].text)
	for k, c := range cells {
		if v, _ := readCell(c.text); c.kind != 0 || v != first+float64(k) {
			return false
		}
	}
	return true
}

// matrixLayout finds the numbers below any titles and header, and beside any row labels.
func matrixLayout(f *file, s *sample) (*layout, error) {
	width := s.width()
	top := slices.IndexFunc(s.rows, func(r row) bool {
		onlyWords := r.has(cell.isName) && r.count(cell.isFilled) == r.count(cell.isWord) && !r.has(cell.isWideNumber)
		sentence := s.sep == blanks && len(r.cells) != width && r.count(cell.isName) > r.count(cell.isNumber)
		return !r.comment && !onlyWords && !sentence
	})
	if top < 0 {
		last := s.rows[len(s.rows)-1]
		return nil, f.errorAt(last.line, "%s is not a number, and no row above has one; for columns of text use table(…)", show(last.cells[0].text))
	}
	data := s.rows[top:]
	// No whole number is written as the 05 of 1,05 or the -0 of -0,5, and no row of two has one cell.
	halves := func(r row) bool {
		return len(r.cells) == 1 || r.cells[1].kind == spelled || string(r.cells[0].text) == "-0"
	}
	splits := s.splitsDecimals(data)
	if splits && (top == 1 && len(s.rows[0].cells) == 1 || slices.ContainsFunc(data, halves)) {
		return nil, f.errorAt(data[0].line, "%s", commaQuestion)
	}

	if err := checkFirstValue(f, s.sep, data); err != nil {
		return nil, err
	}

	width = len(data[0].cells)
	var header row
	if top > 0 && !s.rows[top-1].comment {
		header = s.rows[top-1]
	}
	columns := used(data, width)
	only := slices.Index(columns, true)
	namesTheOnly := only >= 0 && !slices.Contains(columns[only+1:], true) && header.at(only).isFilled()
	named := len(header.cells) == width && (header.count(cell.isFilled) > 1 || width == 2 && header.at(1).isFilled() || namesTheOnly)
	if named {
		columns = used(s.rows[top-1:], width)
	}
	left, right := max(slices.Index(columns, true), 0), width
	for right > left+1 && !columns[right-1] {
		right--
	}

	labelled := false
	if right-left > 1 {
		if !named && len(data) > 1 && hasNumberedHeader(data, left, right) {
			header, data, named = data[0], data[1:], true
		}
		labelled = named && !header.cells[left].isFilled() || s.omitsRowName(header, data[0]) && (s.sep != blanks || header.cells[0].quoting == quoted) ||
			allRows(data, func(r row) bool { return r.at(left).isName() })
	}
	if n := header.count(cell.isFilled); s.sep == ',' && !labelled && n > 1 && len(header.cells) < right && header.line+1 == data[0].line {
		return nil, f.errorAt(data[0].line, "the row has %d cells under %d names; if commas are decimal marks, save the file with semicolons, and otherwise delete line %d", width, n, header.line)
	}

	l := &layout{sep: s.sep, offset: data[0].offset, line: data[0].line, places: slices.Repeat([]int{vacant}, right)}
	l.mayBeOneColumn = splits && !named && !labelled && right-left == 2 && !lacksLeadingZeros(data)
	if labelled {
		l.places[left] = rowName
		left++
	}
	for k := left; k < right; k++ {
		l.places[k] = k - left
	}
	if !named && (top == 0 || !s.rows[top-1].commentsOut(data[0])) {
		l.headerDoubt = headerDoubt(data, left, right, labelled)
	}
	if right-left == 1 && !labelled && header.count(cell.isFilled) == 1 && header.at(left).isFilled() {
		l.headingDoubt = headingDoubt(header.line, string(header.cells[left].text))
	}
	return l, nil
}

func allRows(rows []row, is func(row) bool) bool {
	return !slices.ContainsFunc(rows, func(r row) bool { return !r.comment && !is(r) })
}

// hasNumberedHeader recognizes a header of numbers by its blank corner, above
// names or an index that counts as the header does.
func hasNumberedHeader(rows []row, left, right int) bool {
	header, data := rows[0], rows[1:]
	if header.cells[left].isFilled() {
		return false
	}
	index := make([]cell, len(data))
	for i, r := range data {
		index[i] = r.at(left)
	}
	start := string(header.cells[left+1].text)
	return allRows(data, func(r row) bool { return r.at(left).isName() }) ||
		countsUp(header.cells[left+1:right]) && (start == "0" || start == "1") && countsUp(index) && string(index[0].text) == start
}
