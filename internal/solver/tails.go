package solver

import (
	"cmp"
	"math"
	"slices"

	"github.com/poise/poise/vi"
)

// Under a tail index of 2 the variance is infinite, and under 1 the mean is.
const (
	// Below longIndex the intervals allow for what was not drawn.
	longIndex = 3
	// Below doubtfulIndex on a small sample, a large one is drawn.
	doubtfulIndex = 2.25
	// No interval is given below heavyIndex, if Hill's estimate is below hillIndex too. A lognormal
	// with log-sd 2.5 must be solved: it measures 1.57 ± 0.12 on the first, and 1.44 ± 0.04 on the second.
	heavyIndex, hillIndex = 1.5, 1.32
)

// Tails has the range of a few thousand single draws of each output, and marks the reports that
// have no interval. Heavy is nil if no tail is even long.
type Tails struct {
	Range []float64
	Heavy []bool
}

// checkTails fails if V's draws are too wild for the central limit theorem.
//
// A model file knows the tails that each of its draws makes. Samples show the rest, unless wider
// noise buries them. Both single draws and the means of pairs are judged: a pair hides a symmetric
// tail, and uncovers a one-sided tail that lay under symmetric noise.
func (s *solver) checkTails(site *Site) (tails Tails, failure string) {
	tails = Tails{Range: make([]float64, s.rows)}
	if s.exact() {
		return tails, ""
	}
	var doubtful, buried []int
	var known []float64
	suspects := s.suspectTails(site, tails.Range)
	if s.p.Tails != nil && s.meter.Err() == nil {
		known = s.p.Tails(site.X, tails.Range)
	}
	long := slices.ContainsFunc(known, func(index float64) bool { return index < 2 })
	// A small sample clears most of them.
	for k, views := range s.drawsOf(site, suspects, 1<<15) {
		index := math.Inf(1)
		for _, draws := range views {
			index = min(index, tailIndex(draws))
		}
		if long = long || index < longIndex; index < doubtfulIndex {
			doubtful = append(doubtful, suspects[k])
		} else if slices.ContainsFunc(views, endsInPowerLaw) {
			buried = append(buried, suspects[k])
		}
	}
	// A larger sample shows the end of most rare events.
	for k, views := range s.drawsOf(site, buried, int(clamp(5e8/s.work, 1<<15, 1<<18))) {
		long = long || slices.ContainsFunc(views, endsInPowerLaw)
		if slices.ContainsFunc(views, isSteadyPowerLaw) {
			doubtful = append(doubtful, buried[k])
		}
	}
	if long {
		tails.Heavy = make([]bool, s.rows)
	}
	for i, index := range known {
		if index < hillIndex {
			if tails.Heavy[i] = true; i < s.n {
				return tails, s.tooHeavy(i, index)
			}
		}
	}
	for k, views := range s.drawsOf(site, doubtful, int(clamp(2e9/s.work, 1<<15, 1<<20))) {
		for _, draws := range views {
			if len(draws) < headSize {
				break
			}
			i, index, hill := doubtful[k], tailIndex(draws), hillEstimate(draws, len(draws)>>10)
			if hill < 1 {
				tails.Range[i] = max(tails.Range[i], spreadOf(draws)) // the size of a rare event
			}
			// Where rare losses meet the lighter noise, a few depths can agree by chance.
			if slices.Contains(buried, i) && !(isSteadyPowerLaw(draws) && sameIndex(hillEstimate(draws, len(draws)>>14), hill)) {
				continue
			}
			if tails.Heavy[i] = tails.Heavy[i] || index < heavyIndex && hill < hillIndex; tails.Heavy[i] && i < s.n {
				return tails, s.tooHeavy(i, index)
			}
		}
	}
	return tails, ""
}

// suspectTails returns the outputs in which one draw of a few thousand stands out, and fills in
// the ranges of all.
func (s *solver) suspectTails(site *Site, ranges []float64) (suspects []int) {
	singles, pairs := s.newProfile(), s.newProfile()
	calls := int(min(int64(clamp(1<<23/s.rows, 256, 4096)), max(s.meter.Left()/16, 16)))
	s.visitDraws(site.X, s.asStages(s.key(forTails), calls/s.callsPerDraw(), site.Burn), func(draw, mirror vi.Block, filled int) {
		if singles.add(draw, filled); mirror.Data != nil {
			singles.add(mirror, filled)
			pairs.add(pairMeans(draw, mirror), filled)
		}
	})
	wildness := make([]float64, s.rows)
	for i := range s.rows {
		ranges[i] = singles.high[i] - singles.low[i]
		wildness[i] = singles.outlier(i) / max(0.04, 30/singles.draws)
		if pairs.high[i]-pairs.low[i] > cancelled*ranges[i] {
			// What pairs leave of normal noise is its square, which has outliers of its own.
			wildness[i] = max(wildness[i], pairs.outlier(i)/max(0.07, 100/pairs.draws))
		}
		if wildness[i] > 1 {
			suspects = append(suspects, i)
		}
	}
	// The wildest few stand for the rest, among V's rows and among the reports.
	slices.SortStableFunc(suspects, func(a, b int) int { return cmp.Compare(wildness[b], wildness[a]) })
	operators := slices.DeleteFunc(slices.Clone(suspects), func(i int) bool { return i >= s.n })
	reports := slices.DeleteFunc(suspects, func(i int) bool { return i < s.n })
	return slices.Concat(operators[:min(len(operators), 4)], reports[:min(len(reports), 8)])
}

// cancelled is the share of the draws' range under which pairs have left only rounding.
const cancelled = 1e-9

// drawsOf returns single draws of each of the outputs and, unless they cancel, the means of pairs.
func (s *solver) drawsOf(site *Site, outputs []int, size int) [][][]float64 {
	if len(outputs) == 0 {
		return nil
	}
	room := max(s.meter.Left()/4, 1)
	paired := s.callsPerDraw() == 2 && room >= 2*leastForIndex // a tight budget is better spent on more draws
	if paired {
		room /= 2
	}
	on := s.asStages(s.key(forTails, uint64(size)), int(min(int64(size), room)), site.Burn)
	on.Paired = paired
	views := make([][][]float64, len(outputs))
	for k := range views {
		if views[k] = [][]float64{make([]float64, 0, on.Size())}; on.Paired {
			views[k] = append(views[k], make([]float64, 0, on.Size()))
		}
	}
	keep := func(view int, out vi.Block, filled int) {
		for k, i := range outputs {
			views[k][view] = append(views[k][view], out.Row(i)[:filled]...)
		}
	}
	s.visitDraws(site.X, on, func(draw, mirror vi.Block, filled int) {
		if keep(0, draw, filled); on.Paired {
			keep(1, pairMeans(draw, mirror), filled)
		}
	})
	for k, both := range views {
		if on.Paired && (len(both[1]) == 0 || spreadOf(both[1]) <= cancelled*spreadOf(both[0])) {
			views[k] = both[:1]
		}
	}
	return views
}

func spreadOf(draws []float64) float64 { return slices.Max(draws) - slices.Min(draws) }

// endsInPowerLaw judges only the very farthest draws, as tailIndex misses a long tail that is buried
// under wider, lighter noise. A rare event can look the same, so this is no ground for a refusal.
func endsInPowerLaw(draws []float64) bool {
	return tailIndex(draws) < math.Inf(1) && hillEstimate(draws, len(draws)>>12) < doubtfulIndex
}

// isSteadyPowerLaw also asks for one index at three depths, which a small sample does not have.
func isSteadyPowerLaw(draws []float64) bool {
	n := len(draws)
	return n >= 1<<17 && endsInPowerLaw(draws) && sameIndex(hillEstimate(draws, n>>12), hillEstimate(draws, n>>10), hillEstimate(draws, n>>8))
}

// sameIndex allows for the noise of Hill's estimate from 64 draws.
func sameIndex(estimates ...float64) bool { return slices.Max(estimates) < 1.4*slices.Min(estimates) }

// hillEstimate is the index of so many of the farthest draws, and of at least 32. It is less noisy
// than tailIndex, but takes a rare event for a heavy tail.
func hillEstimate(draws []float64, depth int) float64 {
	t := tail{depth: max(depth, 32)}
	t.add(draws, medianOfHead(draws))
	return 1 / t.power()
}

const headSize, leastForIndex = 1 << 10, 1 << 12

func medianOfHead(draws []float64) float64 {
	return slices.Sorted(slices.Values(draws[:headSize]))[headSize/2]
}

// tailIndex is the largest exponent of a power law over three depths of the tail. A power law is
// alike at all depths; a rare event of a fixed size looks heavy at one of them only.
func tailIndex(draws []float64) float64 {
	if len(draws) < leastForIndex {
		return math.Inf(1)
	}
	head, median := slices.Clone(draws[:headSize]), medianOfHead(draws)
	depth := clamp(len(draws)>>10, 8, 64)
	// Only the deep tail need be sorted, and the head of the draws tells where it begins.
	for i, value := range head {
		head[i] = math.Abs(value - median)
	}
	slices.Sort(head)
	threshold := head[max(len(head)-24-2*min(64*depth, len(draws)/4)*len(head)/len(draws), 0)]
	var tail []float64
	for _, value := range draws {
		if size := math.Abs(value - median); size >= threshold && size > 0 {
			tail = append(tail, size)
		}
	}
	slices.Sort(tail)
	slices.Reverse(tail)
	if len(tail) > depth && (tail[0] < math.Cbrt(float64(depth))*tail[depth] || tail[0] < 1.2*tail[7]) {
		return math.Inf(1) // the largest draws crowd against a bound
	}
	index := 0.0
	for ; depth < len(draws)>>4 && depth <= 1<<10; depth *= 4 {
		if 4*depth >= len(tail) {
			return math.Inf(1)
		}
		index = max(index, math.Log(4)/math.Log(tail[depth]/tail[4*depth]))
	}
	return index
}
