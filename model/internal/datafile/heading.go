package datafile

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// In a wide file, the numbers beside a mistyped one show that its row is data. In a single column
// only the spelling tells a first value from a heading, which is skipped.

const headingRemedy = "if a value, write it as a plain number, and if a name, start its line with # and a space"

// headingDoubt is nil unless the word above a single column may be its first value.
func headingDoubt(line int, text string) *Doubt {
	possible, likely := mayBeValue(text)
	if !possible {
		return nil
	}
	place := fmt.Sprintf("line %d: %s", line, show(text))
	d := &Doubt{Reading: Headless, Question: place + " may be a mistyped value or the name of the column; " + headingRemedy}
	if !likely {
		d.Note = place + " was read as the name of the column, but may be a mistyped value; " + headingRemedy
	}
	return d
}

var lookAlikes = strings.NewReplacer("O", "0", "o", "0", "l", "1", "I", "1")

// mayBeValue judges a word by its spelling. A name starts with a letter, and a number that stands
// apart in it is a year or, as in Week 3, counts from 1.
func mayBeValue(text string) (possible, likely bool) {
	start := strings.TrimLeftFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if digits := countDigits([]byte(start)); digits > 0 || start == "" {
		v, _ := readCell([]byte(start[:digits]))
		return true, !isYear(v)
	}
	// O.5 is a slip, but O2 is oxygen.
	if _, k := readCell([]byte(lookAlikes.Replace(text))); k.isNumber() && strings.ContainsAny(text, ".,") {
		return true, true
	}
	words := strings.FieldsFunc(text, isSpace)
	for _, w := range words {
		v, k := readCell([]byte(w))
		if whole := k&^spelled == 0; k.isNumber() && countDigits([]byte(strings.TrimLeft(w, "+-−.,"))) > 0 && !(whole && isYear(v)) {
			// More words make a title, which may hold any number.
			return true, len(words) == 2 && !(whole && v >= 1)
		}
	}
	return false, false
}

func isYear(v float64) bool { return 1800 <= v && v <= 2200 }

// checkFirstValue refuses a first row such as 12 kg or 3,5x above a single column. Read as data, the
// first would get no word about names, and the second would have the next row blamed for its width.
func checkFirstValue(f *file, sep byte, data []row) error {
	first := data[0]
	slip := first.has(cell.isWord) && (len(first.cells) > 1 || isDecorated(string(first.cells[0].text)))
	if !slip || len(data) == 1 || slices.ContainsFunc(data[1:], func(r row) bool { return !r.comment && len(r.cells) > 1 }) {
		return nil
	}
	var cells [][]byte
	for _, c := range first.cells {
		cells = append(cells, c.text)
	}
	return f.errorAt(first.line, "%s is not a number; %s", show(bytes.Join(cells, []byte{sep})), headingRemedy)
}
