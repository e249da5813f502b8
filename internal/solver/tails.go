package solver

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/poise/poise/internal/measure"
	"github.com/poise/poise/vi"
)

// Under a tail index of 2 the variance is infinite, and under 1 the mean is.
const (
	// Below longIndex the intervals allow for what was not drawn.
	longIndex = 3
	// No interval is given below heavyIndex, if Hill's estimate is below hillIndex too. A lognormal
	// with log-sd 2.5 must be solved: it measures 1.57 ± 0.12 on the first, and 1.44 ± 0.04 on the second.
	heavyIndex, hillIndex = 1.5, 1.32
)

// A profile describes single draws of each output.
type profile struct {
	draws               float64
	centre, sum, square []float64 // sums are about the centre, which is the first draw
	low, high           []float64
	negative, zero      []float64
}

func (p *profile) variance(i int) float64 {
	return max(p.square[i]/p.draws-math.Pow(p.sum[i]/p.draws, 2), 0)
}

// outlier is the share of an output's squared scatter that its wildest draw makes up.
func (p *profile) outlier(i int) float64 {
	mean := p.centre[i] + p.sum[i]/p.draws
	return ratio(math.Pow(max(p.high[i]-mean, mean-p.low[i]), 2), p.variance(i)*p.draws)
}

// unpaired lays out draws without mirror images, which would hide a symmetric tail.
func (s *solver) unpaired(key uint64, size, burn int) measure.Scenarios {
	if s.traits.Noise == vi.TableNoise {
		return measure.Scenarios{WholeTable: true}
	}
	on := s.scenarios(key, size, clamp(1<<15/s.rows/8*8, 8, 128), burn)
	on.Paired = false
	return on
}

func (s *solver) profileAt(site *Site, size int) *profile {
	size = int(min(int64(size), max(s.meter.Left()/16, 16)))
	return s.profileOn(site.X, s.unpaired(s.key(forTails), size, site.Burn))
}

func (s *solver) profileOn(x []float64, on measure.Scenarios) *profile {
	p := &profile{}
	for _, v := range []*[]float64{&p.centre, &p.sum, &p.square, &p.low, &p.high, &p.negative, &p.zero} {
		*v = make([]float64, s.rows)
	}
	q := measure.Query{Outputs: vi.Operator | vi.Reports, Scenarios: on, Points: [][]float64{x}}
	s.meter.Visit(q, func(out vi.Block, filled int) {
		if p.draws == 0 {
			out.Lane(0, p.centre)
			out.Lane(0, p.low)
			out.Lane(0, p.high)
		}
		p.draws += float64(filled)
		for i, centre := range p.centre {
			sum, square, low, high := p.sum[i], p.square[i], p.low[i], p.high[i]
			for _, value := range out.Row(i)[:filled] {
				sum, square = sum+(value-centre), square+(value-centre)*(value-centre)
				if value < low {
					low = value
				} else if value > high {
					high = value
				}
			}
			p.sum[i], p.square[i], p.low[i], p.high[i] = sum, square, low, high
			if i < s.n && s.roles[i] == vi.Multiplier {
				for _, value := range out.Row(i)[:filled] {
					if value < 0 {
						p.negative[i]++
					} else if value == 0 {
						p.zero[i]++
					}
				}
			}
		}
	})
	return p
}

// Tails has the range of a few thousand single draws of each output, and marks the reports that
// have no interval. Heavy is nil if no tail is even long.
type Tails struct {
	Range []float64
	Heavy []bool
}

// checkTails fails if V's draws are too wild for the central limit theorem.
func (s *solver) checkTails(site *Site) (tails Tails, failure string) {
	tails = Tails{Range: make([]float64, s.rows)}
	if s.exact() {
		return tails, ""
	}
	p := s.profileAt(site, clamp(1<<23/s.rows, 256, 4096))
	var suspects []int
	for i := range s.rows {
		tails.Range[i] = p.high[i] - p.low[i]
		if p.outlier(i) > max(0.04, 30/p.draws) {
			suspects = append(suspects, i)
		}
	}
	// The wildest few stand for the rest, among V's rows and among the reports.
	slices.SortStableFunc(suspects, func(a, b int) int { return cmp.Compare(p.outlier(b), p.outlier(a)) })
	operators := slices.DeleteFunc(slices.Clone(suspects), func(i int) bool { return i >= s.n })
	reports := slices.DeleteFunc(suspects, func(i int) bool { return i < s.n })
	suspects = slices.Concat(operators[:min(len(operators), 4)], reports[:min(len(reports), 8)])

	// A small sample clears most of them.
	var doubtful []int
	for k, draws := range s.drawsOf(site, suspects, 1<<15) {
		index := tailIndex(draws)
		if index < longIndex && tails.Heavy == nil {
			tails.Heavy = make([]bool, s.rows)
		}
		if index < 1.5*heavyIndex {
			doubtful = append(doubtful, suspects[k])
		}
	}
	for k, draws := range s.drawsOf(site, doubtful, int(clamp(2e9/s.work, 1<<15, 1<<20))) {
		if len(draws) < headSize {
			break
		}
		i, index, hill := doubtful[k], tailIndex(draws), hillEstimate(draws)
		if hill < 1 {
			tails.Range[i] = slices.Max(draws) - slices.Min(draws) // the size of a rare event
		}
		if tails.Heavy[i] = index < heavyIndex && hill < hillIndex; tails.Heavy[i] && i < s.n {
			return tails, fmt.Sprintf("the operator for %s has tails so heavy (index %.1f) that it seems to have no variance, and its averages cannot be trusted; "+
				"use a lighter-tailed distribution, or a loss with bounded slope such as huber", s.name(i), index)
		}
	}
	return tails, ""
}

// drawsOf returns single draws of each of the outputs.
func (s *solver) drawsOf(site *Site, outputs []int, size int) [][]float64 {
	if len(outputs) == 0 {
		return nil
	}
	on := s.unpaired(s.key(forTails, uint64(size)), int(min(int64(size), max(s.meter.Left()/4, 1))), site.Burn)
	draws := make([][]float64, len(outputs))
	for k := range draws {
		draws[k] = make([]float64, 0, on.Size())
	}
	s.meter.Visit(measure.Query{Outputs: vi.Operator | vi.Reports, Scenarios: on, Points: [][]float64{site.X}}, func(out vi.Block, filled int) {
		for k, i := range outputs {
			draws[k] = append(draws[k], out.Row(i)[:filled]...)
		}
	})
	return draws
}

// hillEstimate is the index of the farthest thousandth of the draws. It is less noisy than
// tailIndex, but takes a rare event for a heavy tail.
func hillEstimate(draws []float64) float64 {
	t := tail{depth: max(len(draws)>>10, 32)}
	t.add(draws, medianOfHead(draws))
	return 1 / t.power()
}

const headSize = 1 << 10

func medianOfHead(draws []float64) float64 {
	return slices.Sorted(slices.Values(draws[:headSize]))[headSize/2]
}

// tailIndex is the largest exponent of a power law over three depths of the tail. A power law is
// alike at all depths; a rare event of a fixed size looks heavy at one of them only.
func tailIndex(draws []float64) float64 {
	if len(draws) < 1<<12 {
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
