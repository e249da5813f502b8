// Package affine solves variational inequalities whose operator is affine.
package affine

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/poise/poise/set"
	"github.com/poise/poise/vi"
)

// A Region is a problem's set, seen one point at a time.
type Region struct {
	// Low and High bound each coordinate. Outside the bundles they are all that holds it.
	Low, High []float64
	Bundles   []Bundle
	simplices [][]Bundle // those of each variable, which have one size
	curved    bool
	// follows marks the hidden coordinates, which keep up with the rest at once. Damping them would
	// hide from a step their part of the slope (Coffey, Kelley and Keyes, 2003).
	follows []bool
}

// A Bundle is a run of coordinates that a set ties together, so that they share their units.
type Bundle struct {
	First, End int
	// Set is nil for a simplex.
	Set vi.Set
}

// NewRegion describes the set of a problem.
func NewRegion(p *vi.Problem) *Region {
	r := &Region{Low: make([]float64, p.Dim()), High: make([]float64, p.Dim())}
	first := 0
	for _, v := range p.Variables {
		end := first + v.Len()
		low, high, stride := []float64{math.Inf(-1)}, []float64{math.Inf(1)}, 1
		switch s := v.Set.(type) {
		case nil:
		case set.Box:
			low, high = s.Low, s.High
		case set.Simplex:
			low, high, stride = []float64{0}, s.Total, s.Size
			var runs []Bundle
			for run := first; run < end; run += s.Size {
				runs = append(runs, Bundle{First: run, End: run + s.Size})
			}
			r.Bundles, r.simplices = append(r.Bundles, runs...), append(r.simplices, runs)
		default:
			switch s := s.(type) {
			case set.Ball:
				low, high = []float64{-s.Radius}, []float64{s.Radius}
			case set.L1Ball:
				low, high = []float64{-s.Radius}, []float64{s.Radius}
			}
			r.Bundles, r.curved = append(r.Bundles, Bundle{first, end, s}), true
		}
		for i := range end - first {
			r.Low[first+i], r.High[first+i] = low[i%len(low)], high[i/stride%len(high)]
		}
		r.follows = append(r.follows, slices.Repeat([]bool{v.Role == vi.Hidden}, v.Len())...)
		first = end
	}
	return r
}

// damped is the damping that a coordinate feels.
func (r *Region) damped(i int, damping float64) float64 {
	if r.follows[i] {
		return 0
	}
	return damping
}

// Curved reports whether some set is known only through its projection.
func (r *Region) Curved() bool { return r.curved }

// Project returns the point of the region nearest to z.
func (r *Region) Project(z []float64) []float64 {
	x := make([]float64, len(z))
	for i, value := range z {
		x[i] = min(max(value, r.Low[i]), r.High[i])
	}
	for _, runs := range r.simplices {
		r.projectSimplices(x, z, runs)
	}
	if r.curved {
		for _, b := range r.Bundles {
			if b.Set != nil {
				block := vi.NewBlock(b.End-b.First, vi.LaneMultiple)
				block.Fill(z[b.First:b.End])
				b.Set.Project(block)
				block.Lane(0, x[b.First:b.End])
			}
		}
	}
	return x
}

// projectSimplices gives each run a lane, scaled to a total of one.
func (r *Region) projectSimplices(x, z []float64, runs []Bundle) {
	size := runs[0].End - runs[0].First
	block := vi.NewBlock(size, (len(runs)+vi.LaneMultiple-1)/vi.LaneMultiple*vi.LaneMultiple)
	for lane, run := range runs {
		// A common shift changes nothing, and taking it out keeps the digits.
		top, total := slices.Max(z[run.First:run.End]), r.High[run.First]
		for i := 0; i < size && total > 0; i++ {
			block.Data[i*block.Lanes+lane] = (z[run.First+i] - top) / total
		}
	}
	set.Simplex{Size: size, Total: []float64{1}}.Project(block)
	for lane, run := range runs {
		block.Lane(lane, x[run.First:run.End])
		floats.Scale(r.High[run.First], x[run.First:run.End])
	}
}

// Overshoot is how far each coordinate of z lies beyond the bound that holds x = Π(z). It is zero
// where the coordinate is free, and in sets that have no bounds to speak of.
func (r *Region) Overshoot(z, x []float64) []float64 {
	over := floats.SubTo(make([]float64, len(z)), z, x)
	for _, b := range r.Bundles {
		shift := over[b.First+floats.MaxIdx(x[b.First:b.End])]
		for i := b.First; i < b.End; i++ {
			if over[i] -= shift; b.Set != nil || x[i] > 0 {
				over[i] = 0
			}
		}
	}
	return over
}

// Share gives the coordinates of each bundle one value, their root mean square.
func (r *Region) Share(values []float64) {
	for _, b := range r.Bundles {
		run := values[b.First:b.End]
		common := floats.Norm(run, 2) / math.Sqrt(float64(len(run)))
		for i := range run {
			run[i] = common
		}
	}
}

// Inward moves the simplices' coordinates a share of the way to their centres.
func (r *Region) Inward(x []float64, share float64) []float64 {
	x = slices.Clone(x)
	for _, b := range r.Bundles {
		for i := b.First; i < b.End && b.Set == nil; i++ {
			x[i] += share * (r.High[i]/float64(b.End-b.First) - x[i])
		}
	}
	return x
}

// Straddle returns two points of the region, as near to x as can be, that differ by twice v, or by
// the part of it that the region has room for.
func (r *Region) Straddle(x, v []float64) (ahead, behind []float64) {
	centre := slices.Clone(x)
	forward, backward := make([]float64, len(x)), make([]float64, len(x))
	for range 60 {
		ahead = r.Project(floats.AddTo(forward, centre, v))
		behind = r.Project(floats.SubTo(backward, centre, v))
		settled := true
		for i := range centre {
			push := (ahead[i] - forward[i]) + (behind[i] - backward[i])
			centre[i] += push
			settled = settled && math.Abs(push) <= 1e-9*math.Abs(ahead[i]-behind[i])+1e-15*math.Abs(centre[i])
		}
		if settled {
			break
		}
	}
	return ahead, behind
}
