package solver

import (
	"cmp"
	"math"
	"slices"

	"github.com/poise/poise/internal/stats"
	"github.com/poise/poise/vi"
)

// mostUndrawn bounds the allowance for a tail, in standard errors. Many rows' tails are not all
// missed at once, as their sum assumes.
const mostUndrawn = 8

// coverUndrawnTails allows for the part of a long, one-sided tail that the stage may not have
// reached. Such a stage has both too low a mean and too little scatter.
func (a *assessment) coverUndrawnTails(skews []float64) {
	if a.exact() {
		return
	}
	below, above := a.boundsForSkew(skews)
	if a.track.Heavy != nil {
		a.coverPowerLaws()
	}
	for i := range a.se {
		a.below[i], a.above[i] = max(a.below[i], below[i]), max(a.above[i], above[i])
	}
}

// boundsForSkew serves rare events whose sizes vary widely. A strong skew then means that larger
// ones are still to come, or that one has come too soon, so neither side may be short.
func (a *assessment) boundsForSkew(skews []float64) (below, above []float64) {
	// These were fitted to sums of a few lognormal losses.
	const mild, reach = 0.1, 3
	groups := float64(len(a.scatter.groups))
	t := stats.StudentQuantile(a.Level, groups-1)
	// The mean of normal groups shows a skew with this standard deviation.
	noise := math.Sqrt(6) / groups
	below, above = slices.Clone(a.below), slices.Clone(a.above)
	for i, se := range a.se {
		skew, near, far := skews[i], &below[i], &above[i]
		if skew < 0 {
			near, far = far, near
		}
		if strong := math.Abs(skew) - max(mild, 3*noise); strong > 0 {
			*near, *far = max(*near, t*se*min(strong/mild, 1)), *far+reach*strong*t*se
		}
	}
	return below, above
}

// coverPowerLaws extends the tails of a sample of single draws, for a stage with no skew to show them.
func (a *assessment) coverPowerLaws() {
	// As in the rule of three, draws with this chance may all be missing.
	chance := -math.Log((1-a.Level)/2) / float64(a.track.Sample.Draws)
	missing := make([]float64, a.rows)
	for i, tail := range a.farthestDraws() {
		missing[i] = tail.meanBeyond(chance)
	}
	for i, shift := range a.last.respond(missing) {
		far, near := &a.above[i], &a.below[i]
		if shift < 0 {
			far, near = near, far
		}
		if size := min(math.Abs(shift), mostUndrawn*a.se[i]); size > 0 {
			// The lean also shortens one side, which is wrong if one huge draw made the skew.
			upright := math.Sqrt(*far * *near)
			*far, *near = math.Hypot(*far, size), max(*near, upright)
		}
		if i >= a.n {
			// A smoothed event is not exactly zero when undrawn, so widenUnseen would pass it by.
			event := chance * a.track.Range[i] / float64(a.callsPerDraw())
			a.below[i], a.above[i] = max(a.below[i], event), max(a.above[i], event)
		}
	}
}

// farthestDraws samples the tail of each output, as the stage averages it. It returns nil if that
// cannot be afforded.
func (a *assessment) farthestDraws() []tail {
	size := int(min(clamp(a.track.Sample.Draws, 1<<16, 1<<20), int64(max(1e9/a.work, 1<<10)), a.meter.Left()/4))
	depth := min(size/64, 256, max(1<<21/a.rows, 16))
	if depth < 16 {
		return nil
	}
	on := a.asStages(a.stageKey(forTails, a.track), size/a.callsPerDraw(), a.track.Burn)
	tails := make([]tail, a.rows)
	for i := range tails {
		tails[i].depth = depth
	}
	a.visitDraws(a.track.X, on, func(draw, mirror vi.Block, filled int) {
		out := pairMeans(draw, mirror)
		for i := range tails {
			tails[i].add(out.Row(i)[:filled], a.first.mean[i])
		}
	})
	return tails
}

// A tail keeps the draws that lie farthest from their mean, as departures from it.
type tail struct {
	depth, draws int
	kept         []float64
	// least is the size that a departure must pass to be kept.
	least float64
}

func (t *tail) add(values []float64, mean float64) {
	t.draws += len(values)
	for _, value := range values {
		if math.Abs(value-mean) > t.least {
			if t.kept = append(t.kept, value-mean); len(t.kept) == 2*t.depth {
				t.trim()
			}
		}
	}
}

func (t *tail) trim() {
	if len(t.kept) > t.depth {
		slices.SortFunc(t.kept, func(a, b float64) int { return cmp.Compare(math.Abs(b), math.Abs(a)) })
		t.kept, t.least = t.kept[:t.depth], math.Abs(t.kept[t.depth])
	}
}

// power is the reciprocal of the index of a power law fitted to the tail (Hill, 1975).
func (t *tail) power() float64 {
	t.trim()
	sum := 0.0
	for _, departure := range t.kept {
		sum += math.Log(math.Abs(departure) / t.least)
	}
	return ratio(sum, float64(len(t.kept)))
}

// crediblePower exceeds the limit for refusals only if the farthest quarter of the tail agrees. A rare
// event's does not, but that of a tail which hid from the refusal under lighter noise does.
func (t *tail) crediblePower() float64 {
	const steepest = 0.9
	power, quarter := t.power(), tail{depth: t.depth / 4}
	quarter.add(t.kept, 0)
	if sameIndex(quarter.power(), power) {
		return min(power, steepest)
	}
	return min(power, 1/hillIndex)
}

// meanBeyond is what the farthest draws, of the given chance in all, add to the mean if that law
// goes on (Weissman, 1978). It is zero if the two sides cancel.
func (t *tail) meanBeyond(chance float64) float64 {
	power := t.crediblePower()
	count, side := float64(len(t.kept)), 0.0
	for _, departure := range t.kept {
		side += math.Copysign(1, departure) / count
	}
	if side*side*count < 9 {
		return 0
	}
	return side * chance * t.least * math.Pow(count/float64(t.draws)/chance, power) / (1 - power)
}
