package datafile

import (
	"bytes"
	"fmt"
	"math"
	"slices"
)

// A Doubt is a second reading of a matrix, which its file does not rule out. Only its use can.
type Doubt struct {
	Reading Reading
	// Question asks the file's owner to say which reading is meant.
	Question string
	// Note is set if the second reading is too remote to stop for. It says what was assumed.
	Note string
}

// A Reading is another way to understand a text file.
type Reading int

const (
	// OneColumn takes the commas of 1,5 and 2,25 for decimal marks.
	OneColumn Reading = iota
	// Headed takes the first row for the names of the columns.
	Headed
	// Headless takes the heading of a single column for its first value.
	Headless
)

// Reread is the matrix under a reading that one of its doubts names, up to rounding. The next
// value stands in for a mistyped one.
func (m *Matrix) Reread(reading Reading) *Matrix {
	rows, columns := m.Shape[0], m.Shape[1]
	switch reading {
	case Headed:
		return &Matrix{Shape: []int{rows - 1, columns}, Values: m.Values[columns:]}
	case Headless:
		return &Matrix{Shape: []int{rows + 1, 1}, Values: slices.Concat(m.Values[:1], m.Values)}
	}
	column := make([]float64, rows)
	for i := range column {
		whole, fraction := m.Values[2*i], m.Values[2*i+1]
		for fraction >= 1 {
			fraction /= 10
		}
		column[i] = whole + math.Copysign(fraction, whole)
	}
	return &Matrix{Shape: []int{rows, 1}, Values: column}
}

const commaQuestion = "the commas may be decimal marks or separate two columns; make the first line sep=; for one column, or sep=, for two"

// lacksLeadingZeros reports whether so many second cells have several digits that, were they
// decimals, some would have begun with 0: a tenth of them do.
func lacksLeadingZeros(rows []row) bool {
	const plenty = 100
	long := 0
	for _, r := range rows {
		if len(r.at(1).text) > 1 {
			long++
		}
	}
	return long >= plenty
}

// headerDoubt is nil unless the first row is years beside labels, or the 0,1,2 that pandas writes.
func headerDoubt(data []row, left, right int, labelled bool) *Doubt {
	first := data[0].cells[left:right]
	if !countsUp(first) {
		return nil
	}
	start, _ := readCell(first[0].text)
	years := labelled && len(first) > 1 && isYear(start)
	if !years && (start != 0 || holdsDistances(data, left, right)) {
		return nil
	}
	place := fmt.Sprintf("line %d: a row that counts up from %s", data[0].line, first[0].text)
	remedy := fmt.Sprintf("if data, write its first number as %s.0, and if names, start its line with # and a space (in pandas, save with header=False)", first[0].text)
	d := &Doubt{Reading: Headed, Question: place + " may be data or the names of the columns; " + remedy}
	// Counts and outcomes are full of 0 and 0,1, which also begin many a pair and 2 by 2 matrix.
	const common = 3
	if !years && len(first) <= 2 && (len(data) == 2 && len(first) == 2 || repeats(data, left, right) >= common) {
		d.Note = place + " was read as data, but may be the names of the columns; " + remedy
	}
	return d
}

// repeats counts the later rows that are written as the first is.
func repeats(rows []row, left, right int) (n int) {
	for _, r := range rows[1:] {
		if len(r.cells) >= right && slices.EqualFunc(r.cells[left:right], rows[0].cells[left:right], cell.equals) {
			n++
		}
	}
	return n
}

// commentsOut reports whether a row is the next one behind a comment mark, as the remedy above leaves a header.
func (r row) commentsOut(next row) bool {
	text := func(r row) (joined []byte) {
		for _, c := range r.cells {
			joined = append(joined, c.text...)
		}
		return joined
	}
	return r.comment && bytes.Equal(bytes.TrimLeft(text(r), "#% "), text(next))
}

// holdsDistances reports whether rows begin a symmetric matrix with zeros on its
// diagonal. The distances along a line start with 0,1,2, and no header fits so well.
func holdsDistances(rows []row, left, right int) bool {
	if len(rows) < min(3, right-left) || len(rows) > right-left {
		return false
	}
	for i, r := range rows {
		if string(r.at(left+i).text) != "0" {
			return false
		}
		for j := range i {
			if !r.at(left + j).equals(rows[j].at(left + i)) {
				return false
			}
		}
	}
	return true
}

func (c cell) equals(other cell) bool { return bytes.Equal(c.text, other.text) }
