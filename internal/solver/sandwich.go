package solver

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/poise/poise/internal/measure"
	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/vi"
)

var wholeTable = measure.Scenarios{WholeTable: true}

// samplingErrors returns the standard errors from having only the table's rows.
//
// Where rows make V jump, the Jacobian is a kernel estimate (Powell, 1991). The fit passes through
// some rows exactly, and in a narrow kernel those outweigh all others, which makes an error grow in
// proportion to the width. So each output takes the first width at which that growth has ended.
func (a *assessment) samplingErrors() []float64 {
	if a.traits.Noise != vi.TableNoise || !a.dense {
		return nil
	}
	x := a.region.Project(a.track.onEdges(a.last.point.X))
	if a.traits.Jumps == 0 {
		return a.sandwich(a.last, x, nil)
	}
	f, site := *a.last, a.track.Site
	a.surveyJumps(&site, a.traits.TableRows)
	site.Jumps.Reach, site.Jumps.Sharpness = a.track.Jumps.Reach, a.track.Jumps.Sharpness
	widths := site.Jumps.widths(a.traits.TableRows)
	var chosen, last []float64
	settled := make([]bool, a.rows)
	for widened := true; widened && slices.Contains(settled, false); {
		f.lin = a.linearize(&site, vi.Operator|vi.Reports, wholeTable, slices.Clone(widths), f.mean)
		se := a.sandwich(&f, x, nil)
		if chosen == nil {
			chosen = slices.Clone(se)
		}
		for i := 0; last != nil && i < a.rows; i++ {
			if settled[i] = settled[i] || !(se[i] > 1.3*last[i]); !settled[i] {
				chosen[i] = se[i]
			}
		}
		last, widened = se, false
		for j, kernel := range site.Jumps.Kernel {
			if kernel > 0 && widths[j] < site.Jumps.Widest[j] {
				widths[j], widened = 2*widths[j], true
			}
		}
	}
	for i, se := range chosen {
		if se < 1e3*site.Jumps.Sharpness*a.unit(i) {
			chosen[i] = 0 // held by an edge that many rows share
		}
	}
	a.mendSparse(chosen, &f, &site)
	return chosen
}

const (
	// fewRows is the effective number of rows under which an output needs a kernel of its own.
	fewRows = 32
	// sparseWidening trades some of that kernel's noise for bias. In simulated quantile regressions,
	// two standard errors then cover 88% to 99%.
	sparseWidening = 1.4
)

// mendSparse raises the errors of the outputs that rest on a handful of rows, such as a rare dummy's
// coefficient. A kernel that suits the whole table holds none of those rows but the one that the fit
// passes through, so theirs is as wide as so small a table's would be. That row counts half on each
// side of its jump.
func (a *assessment) mendSparse(se []float64, f *finish, site *Site) {
	if slices.Max(site.Jumps.Kernel) == 0 {
		return
	}
	aside := randomSigns(a.random(forProbes, 7), site.Scale)
	bothSides := func() (errors, rows []float64) {
		errors, rows = make([]float64, a.rows), make([]float64, a.rows)
		for _, side := range []float64{1e-5, -1e-5} {
			for i, own := range a.sandwich(f, a.region.Project(along(f.point.X, side, aside)), rows) {
				errors[i] = math.Hypot(errors[i], own/math.Sqrt2)
			}
		}
		for i, fourths := range rows {
			rows[i] = ratio(2*math.Pow(errors[i]*float64(a.traits.TableRows), 4), fourths) // Satterthwaite (1946)
		}
		return errors, rows
	}
	_, rows := bothSides()
	for size := 1.0; size < fewRows; size *= 2 {
		var outputs []int
		for i, count := range rows {
			if se[i] > 0 && count < 2*size && (count >= size || size == 1) {
				outputs = append(outputs, i)
			}
		}
		if outputs == nil {
			continue
		}
		widths := site.Jumps.widths(0)
		if widths == nil {
			widths = make([]float64, a.traits.Jumps)
		}
		floats.AddScaled(widths, sparseWidening/math.Cbrt(size), site.Jumps.Kernel)
		f.lin = a.linearize(site, vi.Operator|vi.Reports, wholeTable, widths, f.mean)
		errors, _ := bothSides()
		for _, i := range outputs {
			if errors[i] > se[i] && errors[i] < math.Inf(1) {
				se[i] = errors[i]
			}
		}
	}
}

// sandwich is each row's influence on the outputs, squared and summed (Huber, 1967; White, 1980).
// It adds their fourth powers to fourths, unless that is nil.
func (a *assessment) sandwich(f *finish, x, fourths []float64) []float64 {
	entries := make([]float64, a.rows*a.n)
	for j := range a.n {
		unit := make([]float64, a.rows)
		unit[j] = 1
		for i, response := range f.respond(unit) {
			entries[i*a.n+j] = response
		}
	}
	matrix := simd.NewMatrix(a.rows, a.n, entries)
	var centre, influence, sums, squares vi.Block
	q := measure.Query{Outputs: vi.Operator | vi.Reports, Scenarios: wholeTable, Points: [][]float64{x}}
	a.meter.Visit(q, func(out vi.Block, filled int) {
		if centre.Data == nil {
			for _, b := range []*vi.Block{&centre, &influence, &sums, &squares} {
				*b = simd.NewBlock(a.rows, out.Lanes)
			}
			simd.Broadcast(centre.Slice(a.n, a.rows), f.outputs[a.n:])
		}
		matrix.Mul(influence, out.Slice(0, a.n))
		simd.Accumulate(influence.Slice(a.n, a.rows).Data, out.Slice(a.n, a.rows).Data)
		for i := 0; filled < out.Lanes && i < a.rows; i++ {
			copy(influence.Row(i)[filled:], centre.Row(i)[filled:])
		}
		simd.AccumulateMoments(sums.Data, squares.Data, influence.Data, centre.Data)
		for i := range fourths {
			mean := centre.Row(i)[0]
			for _, value := range influence.Row(i) {
				square := (value - mean) * (value - mean)
				fourths[i] += square * square
			}
		}
	})
	se, count := make([]float64, a.rows), float64(a.traits.TableRows)
	for i := 0; centre.Data != nil && i < a.rows; i++ {
		se[i] = math.Sqrt(max(floats.Sum(squares.Row(i))-math.Pow(floats.Sum(sums.Row(i)), 2)/count, 0)) / count
	}
	return se
}
