package solver

import (
	"math"

	"github.com/poise/poise/internal/measure"
	"github.com/poise/poise/vi"
)

// A profile describes single draws of each output.
type profile struct {
	roles               []vi.Role
	draws               float64
	centre, sum, square []float64 // sums are about the centre, which is the first draw
	low, high           []float64
	negative, zero      []float64
}

func (s *solver) newProfile() *profile {
	p := &profile{roles: s.roles}
	for _, v := range []*[]float64{&p.centre, &p.sum, &p.square, &p.low, &p.high, &p.negative, &p.zero} {
		*v = make([]float64, s.rows)
	}
	return p
}

func (p *profile) add(out vi.Block, filled int) {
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
		if i < len(p.roles) && p.roles[i] == vi.Multiplier {
			for _, value := range out.Row(i)[:filled] {
				if value < 0 {
					p.negative[i]++
				} else if value == 0 {
					p.zero[i]++
				}
			}
		}
	}
}

func (p *profile) variance(i int) float64 {
	return max(p.square[i]/p.draws-math.Pow(p.sum[i]/p.draws, 2), 0)
}

// outlier is the share of an output's squared scatter that its wildest draw makes up.
func (p *profile) outlier(i int) float64 {
	mean := p.centre[i] + p.sum[i]/p.draws
	return ratio(math.Pow(max(p.high[i]-mean, mean-p.low[i]), 2), p.variance(i)*p.draws)
}

func (s *solver) profileAt(site *Site, size int) *profile {
	on := s.asStages(s.key(forTails), int(min(int64(size), max(s.meter.Left()/16, 16))), site.Burn)
	on.Paired = false
	return s.profileOn(site.X, on)
}

func (s *solver) profileOn(x []float64, on measure.Scenarios) *profile {
	p := s.newProfile()
	s.meter.Visit(measure.Query{Outputs: vi.Operator | vi.Reports, Scenarios: on, Points: [][]float64{x}}, p.add)
	return p
}

// asStages lays out draws to be visited, with mirror images if the stages have them.
func (s *solver) asStages(key uint64, size, burn int) measure.Scenarios {
	if s.traits.Noise == vi.TableNoise {
		return measure.Scenarios{WholeTable: true}
	}
	return s.scenarios(key, size, clamp(1<<15/s.rows/8*8, 8, 128), burn)
}

// callsPerDraw is 2 if the draws of asStages have mirror images.
func (s *solver) callsPerDraw() int {
	if s.asStages(0, 1, 0).Paired {
		return 2
	}
	return 1
}

// visitDraws shows V and the reports on each block of draws, beside their mirror images. Without
// pairs, the mirror is empty. The visitor may overwrite the draws if it is not.
func (s *solver) visitDraws(x []float64, on measure.Scenarios, visit func(draw, mirror vi.Block, filled int)) {
	var held vi.Block
	holding := false
	s.meter.Visit(measure.Query{Outputs: vi.Operator | vi.Reports, Scenarios: on, Points: [][]float64{x}}, func(out vi.Block, filled int) {
		switch {
		case !on.Paired:
			visit(out, vi.Block{}, filled)
		case holding:
			visit(held, out, filled)
		default:
			data := append(held.Data[:0], out.Data...)
			held = out
			held.Data = data
		}
		holding = !holding
	})
}

// pairMeans overwrites draws with the means of their pairs, if they have any.
func pairMeans(draw, mirror vi.Block) vi.Block {
	for k, image := range mirror.Data {
		draw.Data[k] = (draw.Data[k] + image) / 2
	}
	return draw
}
