package solver

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/poise/poise/internal/measure"
	"github.com/poise/poise/vi"
)

// A span is a run of coordinates, or of rows, that share their units.
type span struct{ first, end int }

// spans are single coordinates and bundles, or whole variables when there are too many.
func (s *solver) spans() []span {
	var spans []span
	if !s.dense {
		first := 0
		for _, v := range s.p.Variables {
			spans = append(spans, span{first, first + v.Len()})
			first += v.Len()
		}
		return spans
	}
	bundles := s.region.Bundles
	for i := 0; i < s.n; i = spans[len(spans)-1].end {
		if len(bundles) > 0 && bundles[0].First == i {
			spans, bundles = append(spans, span{i, bundles[0].End}), bundles[1:]
		} else {
			spans = append(spans, span{i, i + 1})
		}
	}
	return spans
}

// faint is the response below which a bend does not matter.
const faint = 1.0 / 16

// A bracket is the search for one span's scale.
type bracket struct {
	span
	length, initial, least, most float64
	small, large                 float64 // lengths known to be too small and too large, or 0
}

// judge moves on to the next length to try, and reports whether the search is over.
func (b *bracket) judge(r response) (done bool) {
	if r.all < 1e-9*r.edge {
		r.all = r.edge
	}
	switch {
	case r.bent || r.noisy > 2 || r.all > 2 && b.length > b.least:
		b.large = b.length
	case r.all < 0.25 && b.length < b.most:
		b.small = b.length
	default:
		return true
	}
	switch {
	case b.small > 0 && b.large > 0 && b.large <= 3*b.small:
		b.length = b.small
		return true
	case b.small > 0 && b.large > 0:
		b.length = math.Sqrt(b.small * b.large)
	case b.small > 0:
		b.length = min(b.length*clamp(0.7/r.all, 2, 1e3), b.most)
	case r.bent:
		b.length *= clamp(0.7/r.all, 1e-2, 0.25)
	default:
		b.length = max(b.length*max(0.7/r.all, 1e-6), min(b.least, b.length*0.7/r.noisy))
	}
	return false
}

// rescale measures the site's scales. They follow the problem's units wherever V responds at all.
func (s *solver) rescale(site *Site) {
	g, size := s.newGauge(site)
	var open []*bracket
	for _, sp := range s.spans() {
		b := &bracket{span: sp}
		typical := floats.Norm(site.X[sp.first:sp.end], 2) / math.Sqrt(float64(sp.end-sp.first))
		for i := sp.first; i < sp.end; i++ {
			b.most = max(b.most, s.region.High[i]-s.region.Low[i])
		}
		if b.length, b.least = 1, typical/16; site.Scale != nil {
			b.length, b.least = site.Scale[sp.first], max(b.least, site.LeastScale[sp.first])
		} else if typical > 0 {
			b.length = typical
		}
		if b.length = max(b.length, 1e-9*typical); b.most > 0 {
			b.length = min(b.length, b.most)
		}
		b.initial = b.length
		open = append(open, b)
	}
	all := slices.Clone(open)
	for round := 0; round < 14 && len(open) > 0; round++ {
		spans, lengths := make([]span, len(open)), make([]float64, len(open))
		for k, b := range open {
			spans[k], lengths[k] = b.span, b.length
		}
		var still []*bracket
		for k, r := range s.probe(g, site.X, spans, lengths) {
			if b := open[k]; !b.judge(r) {
				if b.large == 0 && b.length > 1e16*b.initial {
					b.length = b.initial // V ignores this span, so any scale will do
					continue
				}
				still = append(still, b)
			}
		}
		open = still
	}
	scale := make([]float64, s.n)
	for _, b := range all {
		for i := b.first; i < b.end; i++ {
			scale[i] = b.length
		}
	}
	if site.Scale, site.Size = scale, size; site.LeastScale == nil {
		site.LeastScale = floats.ScaleTo(make([]float64, s.n), 1e-4, scale)
	}
}

// shrinkMultipliers corrects the scales that the field belies. A constraint on a rare event seems
// flat on a few draws, and its multiplier then to have no effect at any size.
func (d *descent) shrinkMultipliers() {
	spans := slices.DeleteFunc(d.spans(), func(sp span) bool { return d.roles[sp.first] != vi.Multiplier })
	if d.exact() || d.traits.SmoothOperator || !d.replays() || len(spans) == 0 {
		return
	}
	q := measure.Query{Outputs: vi.Operator, Scenarios: d.scenariosOf(d.field, &d.Site), Widths: d.Jumps.widths(d.field.size), Points: [][]float64{d.X}}
	for _, sp := range spans {
		moved := slices.Clone(d.X)
		floats.Add(moved[sp.first:sp.end], d.Scale[sp.first:sp.end])
		q.Points = append(q.Points, d.region.Project(moved))
	}
	values := d.meter.Means(q)
	d.Scale, d.LeastScale = slices.Clone(d.Scale), slices.Clone(d.LeastScale)
	for k, sp := range spans {
		response := 0.0
		for i, change := range difference(values[k+1].Mean(), values[0].Mean()) {
			if d.roles[i] == vi.Decision && d.Size[i] > 0 {
				response = max(response, math.Abs(change)/d.Size[i])
			}
		}
		for i := sp.first; i < sp.end && response > 100 && response < math.Inf(1); i++ {
			d.Scale[i] = min(d.Scale[i], max(d.Scale[i]/response, math.Abs(d.X[i])/16))
			d.LeastScale[i] = min(d.LeastScale[i], 1e-4*d.Scale[i])
		}
	}
}

// reach is how far each coordinate can move before V bends, which is where other solutions may
// lie. It is the scale where V stays straight.
func (s *solver) reach(site *Site) []float64 {
	g, _ := s.newGauge(site)
	reach, spans := slices.Clone(site.Scale), s.spans()
	for factor := 2.0; factor < 1e4 && len(spans) > 0; factor *= 4 {
		lengths := make([]float64, len(spans))
		for k, sp := range spans {
			lengths[k] = factor * site.Scale[sp.first]
		}
		var straight []span
		for k, r := range s.probe(g, site.X, spans, lengths) {
			if !r.bent {
				straight = append(straight, spans[k])
				continue
			}
			for i := spans[k].first; i < spans[k].end; i++ {
				reach[i] = lengths[k]
			}
		}
		spans = straight
	}
	return reach
}
