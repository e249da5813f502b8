package lower

import (
	"slices"

	"github.com/poise/poise/model/internal/datafile"
	"github.com/poise/poise/model/internal/syntax"
	"github.com/poise/poise/vi"
)

// The lines 1,5 and 2,25 are two columns of whole numbers, or one with decimal commas, and a first
// line 0,1 is data, or pandas' names for the columns. The file cannot tell, but the model often can: it
// is compiled again with the other reading, and the first stands only if the other does not fit.

// A doubt is such a reading of a file.
type doubt struct {
	datafile.Doubt
	matrix *datafile.Matrix
	file   string
	at     syntax.Span
}

// reading is a file's matrix as this compilation takes it.
func (l *lowerer) reading(m *datafile.Matrix, file string, at syntax.Node) *datafile.Matrix {
	for _, d := range l.tried {
		if d.matrix == m {
			return m.Reread(d.Reading)
		}
	}
	for _, d := range m.Doubts {
		l.doubts = append(l.doubts, doubt{d, m, file, at.Where()})
	}
	return m
}

// unsettled returns the doubts that the model does not settle in favour of the first reading.
func (l *lowerer) unsettled(source *syntax.Source, statements []syntax.Statement) (open []doubt) {
	for _, try := range tries(l.doubts) {
		fresh := slices.DeleteFunc(slices.Clone(try), func(d doubt) bool { return slices.Contains(open, d) })
		if len(fresh) == 0 {
			continue
		}
		other := newLowerer(l.Options)
		other.parsed, other.tried = l.parsed, try
		other.model(source, statements)
		if len(other.errors) == 0 || mayMend(l.errors, other.errors) {
			open = append(open, fresh...)
		}
	}
	return open
}

// tries lists the sets of doubts to try. Files that are used together fit only together, so each is
// tried alone, with its kind in the files that are as long, and with all its kind.
func tries(doubts []doubt) (sets [][]doubt) {
	const mostTriedAlone = 8 // each try compiles the model
	for i, d := range doubts {
		kind := slices.DeleteFunc(slices.Clone(doubts), func(e doubt) bool { return e.Reading != d.Reading })
		asLong := slices.DeleteFunc(slices.Clone(kind), func(e doubt) bool { return e.matrix.Shape[0] != d.matrix.Shape[0] })
		own := [][]doubt{kind}
		if i < mostTriedAlone {
			own = [][]doubt{{d}, asLong, kind}
		}
		for _, set := range own {
			if !slices.ContainsFunc(sets, func(known []doubt) bool { return slices.Equal(known, set) }) {
				sets = append(sets, set)
			}
		}
	}
	return sets
}

// raise asks about each doubt, or notes a remote one in a problem that has compiled.
func (l *lowerer) raise(doubts []doubt, p *vi.Problem) {
	for _, d := range doubts {
		if d.Note != "" && p != nil {
			p.Notes = append(p.Notes, d.file+": "+d.Note)
		} else {
			l.errors = append(l.errors, syntax.Errorf(d.at, "%s: %s", d.file, d.Question))
		}
	}
}

// mayMend reports whether a change has altered some of the errors, and added none.
func mayMend(before, after []syntax.Error) bool {
	return len(after) <= len(before) && !slices.Equal(before, after)
}

// checkNotWidened fails a try in which one column is broadcast to two: the model has room for both.
func (l *lowerer) checkNotWidened(a array, shape []int) {
	columnOrItsRow := a.tall && a.rank() > 0 || a.rank() == 1
	if l.tried != nil && l.tried[0].Reading == datafile.OneColumn && columnOrItsRow && len(shape) > 0 && a.shape()[a.rank()-1] == 1 && shape[len(shape)-1] == 2 {
		fail(a.at, "%s, where two columns fit", a.described())
	}
}
