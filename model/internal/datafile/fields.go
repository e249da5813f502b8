package datafile

import "bytes"

// A fieldReader reads numbers between blanks, line by line. It looks at each byte once: a line's
// end is found by reading its fields.
type fieldReader struct {
	*file
	window window
	// lines is the whole lines in the window, and is empty at the file's end.
	lines     []byte
	start, at int // of the line, and of its next field
	line      int
	err       error
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }
func isPadding(c byte) bool { return c == ' ' || c == '\t' || c == '\v' || c == '\f' }

// nextLine leaves the rest of a line for the first field of the next that is not blank.
func (r *fieldReader) nextLine() bool {
	for {
		for !r.endsLine() {
			r.at++
		}
		if r.at+1 < len(r.lines) && r.lines[r.at] == '\r' && r.lines[r.at+1] == '\n' {
			r.at++
		}
		if r.at++; r.at >= len(r.lines) && !r.refill() {
			return false
		}
		r.line++
		r.start = r.at
		if r.endField(r.at); !r.endsLine() {
			return true
		}
	}
}

// refill replaces the lines with those that follow, and reports whether there are any.
func (r *fieldReader) refill() bool {
	w := &r.window
	w.text = append(w.text[:0], w.text[len(r.lines):]...)
	r.lines, r.start, r.at = nil, 0, 0
	for n := int(min(r.size+1, chunkBytes)); len(r.lines) == 0; n = min(2*n, maxLineBytes) {
		if err := w.fill(n); err != nil {
			r.err = r.errorf("%w", err)
			return false
		}
		if w.last {
			r.lines = w.text
			break
		}
		// A last CR may be half a line end.
		r.lines = w.text[:bytes.LastIndexAny(bytes.TrimSuffix(w.text, []byte("\r")), "\r\n")+1]
		if len(r.lines) == 0 && n == maxLineBytes {
			r.err = r.errorAt(r.line+1, "the line is over the limit of %d MiB; write an entry a line", maxLineBytes>>20)
			return false
		}
	}
	return len(r.lines) > 0
}

func (r *fieldReader) endsLine() bool { return r.at >= len(r.lines) || isLineEnd(r.lines[r.at]) }

func (r *fieldReader) wholeLine() []byte {
	line := r.lines[r.start:]
	if end := bytes.IndexAny(line, "\r\n"); end >= 0 {
		return line[:end]
	}
	return line
}

// endField moves past the padding at an offset, and reports whether a field can end there.
func (r *fieldReader) endField(end int) bool {
	at := end
	for at < len(r.lines) && isPadding(r.lines[at]) {
		at++
	}
	r.at = at
	return at > end || r.endsLine()
}

// wholeNumbers reads some fields.
func (r *fieldReader) wholeNumbers(into []int) bool {
	const mostDigits = 18 // that cannot overflow
	for i := range into {
		text, first := r.lines, r.at
		if first < len(text) && text[first] == '+' {
			first++
		}
		n, end := 0, first
		for ; end < len(text) && text[end]-'0' < 10; end++ {
			n = 10*n + int(text[end]-'0')
		}
		if into[i] = n; end == first || end-first > mostDigits || !r.endField(end) {
			return false
		}
	}
	return true
}

// number reads a field that is a finite number.
func (r *fieldReader) number() (float64, bool) {
	v, _, n := scanNumber(r.lines[r.at:], '.')
	return v, n > 0 && r.endField(r.at+n)
}
