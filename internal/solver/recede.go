package solver

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/poise/poise/vi"
)

// recedes reports whether a continuum's end moves on as the sample grows. The stretch is then flat
// only past the sample's last draw, and the noise's own tail tilts all of it.
//
// With 16 times the draws, the end moves again by at least 3/4 as much in a normal tail, and by at
// most 1/4 as much where the noise is bounded like a uniform or a triangular draw. Noise that
// thins out more slowly toward its bound can only be told from a tail by the model.
func (a *assessment) recedes() bool {
	if a.track.Open == nil || a.exact() || a.traits.SmoothOperator || a.traits.BoundedBranches || !a.replays() {
		return false
	}
	const calls = endGroups * 2 * (endSearches + 1)
	largest := int(min(1<<15, 4e9/a.work/calls, float64(a.meter.Left())/4/calls))
	slid := a.slidingMove()
	length := a.length(slid)
	if largest < 1<<10 || !(length > 1e-3) {
		return false
	}
	for _, sign := range []float64{1, -1} {
		move := floats.ScaleTo(make([]float64, a.n), sign*farthestEnd/length, slid)
		first := a.endOfStretch(move, 1, largest/256)
		if first < 1e-4 || first == 1 {
			continue
		}
		second := a.endOfStretch(move, first, largest/16)
		if gap := first - second; gap > 0.02*first && second-a.endOfStretch(move, second, largest) > gap/2 {
			return true
		}
	}
	return false
}

// The end of a stretch is sought up to farthestEnd scales away, on endGroups samples.
const farthestEnd, endGroups, endSearches = 64, 128, 12

// endOfStretch returns the share of a move, up to most, past which V pushes along it in half of all
// samples of the given size.
func (a *assessment) endOfStretch(move []float64, most float64, size int) float64 {
	on, x := a.scenarios(a.key(forTails, uint64(size), 1), size*endGroups, endGroups, a.track.Burn), a.last.point.X
	here := a.measureAt(x, vi.Operator, on, nil)
	rounding := 0.0
	for i, step := range move {
		rounding += 1e-11 * math.Abs(step) * a.lin.Slope[i] * a.track.Scale[i]
	}
	tilted := func(share float64) bool {
		count := 0
		for k, there := range a.measureAt(a.region.Project(along(x, share, move)), vi.Operator, on, nil) {
			if math.Abs(floats.Dot(difference(there, here[k]), move)) > rounding {
				count++
			}
		}
		return 2*count > len(here)
	}
	if !tilted(most) {
		return most
	}
	low, high := 0.0, most
	for range endSearches {
		if middle := (low + high) / 2; tilted(middle) {
			high = middle
		} else {
			low = middle
		}
	}
	return low
}
