package datafile

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"unicode"
)

// A kind says how a cell is written, or is the union of a column's kinds.
// A plain whole number has none of the bits.
type kind uint8

const (
	decimalPoint kind = 1 << iota // 1.5 or 1,234.5
	decimalComma                  // 1,5 or 1.234,5
	unsurePoint                   // 1.234, whose point may separate thousands
	unsureComma                   // 1,234
	spelled                       // 007 or TRUE, whose value does not give its text back
	missing
	word // anything else
)

func (k kind) isNumber() bool { return k&(missing|word) == 0 }

// readCell returns a trimmed cell's value, or NaN. It takes an unsure mark for
// the decimal one.
func readCell(cell []byte) (float64, kind) {
	if len(cell) == 0 {
		return math.NaN(), missing
	}
	if v, k, n := scanNumber(cell, ','); n == len(cell) {
		return v, k
	}
	switch string(cell) {
	case "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "null", ".":
		return math.NaN(), missing
	case "TRUE", "True", "true":
		return 1, spelled
	case "FALSE", "False", "false":
		return 0, spelled
	}
	if magnitude, ok := bytes.CutPrefix(cell, []byte("−")); ok {
		return readCell(append([]byte("-"), magnitude...))
	}
	if v, k, ok := readGrouped(cell); ok {
		return v, k
	}
	return math.NaN(), word
}

var groupMarks = []string{",", ".", " ", "\u00a0", "\u202f", "\u2009", "'", "’"}

// readGrouped reads a number with thousands separators.
func readGrouped(cell []byte) (v float64, k kind, ok bool) {
	rest := bytes.TrimLeft(cell, "+-")
	lead := countDigits(rest)
	if lead == 0 || lead > 3 || rest[0] == '0' {
		return 0, 0, false
	}
	rest = rest[lead:]
	for _, mark := range groupMarks {
		if !bytes.HasPrefix(rest, []byte(mark)) {
			continue
		}
		plain := append(make([]byte, 0, 32), cell[:len(cell)-len(rest)]...)
		for bytes.HasPrefix(rest, []byte(mark)) {
			if rest = rest[len(mark):]; countDigits(rest) != 3 {
				return 0, 0, false
			}
			plain, rest = append(plain, rest[:3]...), rest[3:]
		}
		plain = append(plain, rest...)
		v, k, n := scanNumber(plain, ',')
		switch mark {
		case ",":
			k |= decimalPoint
		case ".":
			k |= decimalComma
		}
		return v, k, n == len(plain)
	}
	return 0, 0, false
}

func countDigits(text []byte) int {
	n := 0
	for n < len(text) && text[n]-'0' < 10 {
		n++
	}
	return n
}

// isDecorated reports whether a word is a number with a unit or symbols around it.
func isDecorated(cell string) bool {
	cell = strings.TrimLeftFunc(cell, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	cell = strings.TrimRightFunc(cell, func(r rune) bool { return !unicode.IsDigit(r) })
	_, k := readCell([]byte(cell))
	return k.isNumber()
}

func isInfinity(cell string) bool {
	cell = strings.ToLower(strings.TrimLeft(cell, "+-"))
	_, err := strconv.ParseFloat(cell, 64)
	return cell == "inf" || cell == "infinity" || err != nil && err.(*strconv.NumError).Err == strconv.ErrRange
}

// scanNumber reads the finite number that text starts with, correctly rounded,
// and returns its length, or 0. The decimal mark is a point or otherMark.
func scanNumber(text []byte, otherMark byte) (v float64, k kind, n int) {
	if len(text) == 0 {
		return 0, 0, 0
	}
	// Signs come in no order, so the minus is handled without a jump.
	var sign uint64
	if text[0] == '-' {
		sign = 1
	}
	first := int(sign)
	if text[0] == '+' {
		first = 1
	}

	var mantissa uint64
	for n = first; n < len(text) && text[n]-'0' < 10; n++ {
		mantissa = mantissa*10 + uint64(text[n]-'0')
	}
	whole, decimals, mark := n-first, 0, n
	if n < len(text) && (text[n] == '.' || text[n] == otherMark) {
		n++
		for ; n+8 <= len(text); n += 8 {
			word := binary.LittleEndian.Uint64(text[n:])
			if !allDigits(word) {
				break
			}
			mantissa = mantissa*1e8 + eightDigits(word)
		}
		for ; n < len(text) && text[n]-'0' < 10; n++ {
			mantissa = mantissa*10 + uint64(text[n]-'0')
		}
		decimals = n - mark - 1
		k = decimalPoint
		if text[mark] == ',' {
			k = decimalComma
		}
	} else if whole > 15 || whole > 1 && text[first] == '0' {
		k = spelled
	}
	if whole+decimals == 0 {
		return 0, 0, 0
	}

	exponent := -decimals
	if n < len(text) && text[n]|0x20 == 'e' {
		power, length := scanExponent(text[n+1:])
		if length == 0 {
			return 0, 0, 0
		}
		exponent += power
		n += 1 + length
	} else if decimals == 3 && 0 < whole && whole <= 3 {
		// Leading zeros come in no order either, and this form has no jump.
		factor := uint32(unsurePoint / decimalPoint)
		if text[first] == '0' {
			factor = 1
		}
		k *= kind(factor)
	}

	fits := whole+decimals <= 19 || significantDigits(text[first:mark+decimals+min(decimals, 1)]) <= 19
	switch {
	case fits && mantissa < 1<<53 && -22 <= exponent && exponent <= 0:
		v = float64(int64(mantissa)) / powersOfTen[-exponent] // both are exact, so this rounds once
	case fits && mantissa != 0 && -len(powersOfFive) < exponent && exponent <= 0:
		v = divideByPowerOfTen(mantissa, -exponent)
	default:
		var err error
		if v, err = strconv.ParseFloat(strings.Replace(string(text[first:n]), ",", ".", 1), 64); err != nil {
			return 0, 0, 0
		}
	}
	return math.Float64frombits(math.Float64bits(v) | sign<<63), k, n
}

// significantDigits is an upper bound, as it may count a decimal mark.
func significantDigits(digits []byte) int {
	for len(digits) > 0 && digits[0] <= '0' {
		digits = digits[1:]
	}
	return len(digits)
}

// allDigits tests eight bytes at once: one below '0' borrows, and one above '9' carries.
func allDigits(w uint64) bool {
	return ((w-0x3030303030303030)|(w+0x4646464646464646))&0x8080808080808080 == 0
}

// eightDigits converts eight digits at once, by joining neighbours into pairs, then fours, then one number.
func eightDigits(w uint64) uint64 {
	d := w - 0x3030303030303030
	d = (d*10 + d>>8) & 0x00ff00ff00ff00ff
	d = (d*100 + d>>16) & 0x0000ffff0000ffff
	return (d*10000 + d>>32) & 0xffffffff
}

func scanExponent(text []byte) (power, n int) {
	first := 0
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		first = 1
	}
	for n = first; n < len(text) && text[n]-'0' < 10; n++ {
		power = min(power*10+int(text[n]-'0'), 2*maxLineBytes)
	}
	if n == first {
		return 0, 0
	}
	if text[0] == '-' {
		power = -power
	}
	return power, n
}

// divideByPowerOfTen rounds m/10ᵖ = m/5ᵖ/2ᵖ correctly: integer division gives
// at least 63 bits of the quotient, and the last one records a remainder.
func divideByPowerOfTen(m uint64, p int) float64 {
	d := powersOfFive[p]
	mShift, dShift := bits.LeadingZeros64(m), bits.LeadingZeros64(d)
	m, d = m<<mShift, d<<dShift
	quotient, remainder := bits.Div64(m>>1, m<<63, d)
	quotient = quotient>>1 | quotient&1 | min(remainder, 1)
	scale := dShift - mShift - 62 - p
	return float64(int64(quotient)) * math.Float64frombits(uint64(1023+scale)<<52)
}

var powersOfTen = [...]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
	1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

// powersOfFive are those that fit 63 bits.
var powersOfFive = func() (powers [28]uint64) {
	powers[0] = 1
	for p := 1; p < len(powers); p++ {
		powers[p] = 5 * powers[p-1]
	}
	return powers
}()
