package solver

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/poise/poise/internal/measure"
	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/vi"
)

// mostTempted bounds the players whose large moves are tried.
const mostTempted = 32

// temptation tries each player's choice at other points, the rest staying put, and returns the
// largest clear gain, or nil. Constraints would have to be kept and expectations followed, so
// problems with either are not tried.
func (d *descent) temptation(others [][]float64) *Gain {
	if !d.traits.HasCosts || len(d.p.Players) > mostTempted || !d.dense || slices.ContainsFunc(d.roles, func(r vi.Role) bool { return r != vi.Decision }) {
		return nil
	}
	size := max(d.field.size, 256)
	if d.traits.Noise == vi.TableNoise && d.traits.TableRows <= 1<<16 {
		size = 0
	}
	on := d.scenarios(d.key(forStarts), size, 16, d.Burn)
	if on.Calls(d.p)*int64(len(others)*len(d.p.Players)) > d.meter.Left()/16 {
		return nil
	}
	offBy := 1e-7
	if d.field.size > 0 && !d.lin.steady {
		offBy = 0.5 / math.Sqrt(float64(d.field.size))
	}
	var best *Gain
	for k, player := range d.p.Players {
		points := [][]float64{d.X}
		for _, other := range others {
			x := slices.Clone(d.X)
			for _, i := range player.Coordinates {
				x[i] = other[i]
			}
			if simd.Finite(x) && slices.Equal(x, d.region.Project(x)) || len(d.region.Bundles) > 0 && floats.EqualApprox(x, d.region.Project(x), 1e-12) {
				points = append(points, x)
			}
		}
		costs := d.meter.Means(measure.Query{Outputs: vi.Costs, Scenarios: on, Points: points})
		for j, there := range costs[1:] {
			gains := make(measure.Groups, len(there))
			for g := range there {
				gains[g] = []float64{costs[0][g][k] - there[g][k]}
			}
			gain := gains.Mean()
			// A sample's solution is off by its own error, which leaves a little to gain anywhere.
			doubt := 6*standardErrors(gains, gain)[0] + 1e-7*math.Abs(costs[0].Mean()[k])
			for _, i := range player.Coordinates {
				doubt += offBy * (d.Size[i] + d.lin.rowSize[i]) * math.Abs(points[j+1][i]-d.X[i])
			}
			if gain[0] > doubt && gain[0] < math.Inf(1) && (best == nil || gain[0] > best.Amount) {
				best = &Gain{k, gain[0]}
			}
		}
	}
	return best
}

// weigh looks for large moves that pay. A continuum that has one is a plateau, where V has faded to
// nothing, and is dropped if there are other solutions.
func (s *search) weigh() {
	others := [][]float64{s.region.Low, s.region.High, s.region.Project(make([]float64, s.n)), s.start.X}
	for _, d := range s.found {
		others = append(others, d.X)
	}
	others = append(others, s.tried[:min(len(s.tried), 12)]...)
	for _, d := range s.found {
		d.tempted = d.temptation(others)
	}
	plateau := func(d *descent) bool { return d.open != nil && (s.faded || d.tempted != nil) }
	if s.faded || slices.ContainsFunc(s.found, func(d *descent) bool { return !plateau(d) }) {
		s.found = slices.DeleteFunc(s.found, plateau)
	}
}
