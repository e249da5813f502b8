package datafile

import (
	"strings"

	"golang.org/x/text/unicode/norm"
)

// cleanLabel removes the differences that nobody can see: in how accents are
// stored, and in kinds and runs of space.
func cleanLabel(text []byte) string {
	return strings.Join(strings.FieldsFunc(norm.NFC.String(string(text)), isSpace), " ")
}

// foldName also removes differences of case and of letters' width, and the
// comment mark that numpy.savetxt puts before a header.
func foldName(name string) string {
	return strings.TrimPrefix(strings.ToLower(cleanLabel(norm.NFKC.Bytes([]byte(name)))), "# ")
}

// isWideNumber reports whether a word is a number in full-width digits, and so no name.
func (c cell) isWideNumber() bool {
	_, k := readCell(norm.NFKC.Bytes(c.text))
	return k.isNumber()
}
