package solver

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/poise/poise/internal/stats"
	"github.com/poise/poise/vi"
)

// fit builds the intervals, and returns how many draws would make them narrow enough.
func (a *assessment) fit() (fit *Fit, needed float64) {
	t := a.track
	draws := float64(t.Sample.Draws)
	fit = &Fit{Value: slices.Clone(a.last.outputs), Low: make([]float64, a.rows), High: make([]float64, a.rows), Draws: t.Sample.Draws}
	if t.SlopeError != nil {
		doubt := 1 + max(*t.SlopeError-a.slopeTolerance(), 0)
		floats.Scale(doubt, a.below)
		floats.Scale(doubt, a.above)
	}
	low, high := a.limits()
	round := t.onEdges(a.last.point.X)
	fit.Unseen = a.widenUnseen()
	for i, centre := range a.scatter.centre {
		shared := a.leftover[i] + a.bend[i] + a.numeric[i]
		if i < a.n && math.Abs(round[i]-fit.Value[i]) <= a.numeric[i] {
			fit.Value[i] = round[i]
		}
		fit.Value[i] = clamp(fit.Value[i], low[i], high[i])
		fit.Low[i] = clamp(centre-a.below[i]-shared, low[i], fit.Value[i])
		fit.High[i] = clamp(centre+a.above[i]+shared, fit.Value[i], high[i])
	}

	fit.Shortfall, fit.Widest, needed = a.shortfall(fit)
	if fit.Shortfall > 1 && a.AbsTol == 0 && a.pairs() && !a.exact() && t.Plain == nil && a.surrogate == nil && needed > 2*draws && needed*a.work > 2e7 {
		t.Plain = a.plainWidths()
		fit.Shortfall, fit.Widest, needed = a.shortfall(fit)
	}
	fit.Stuck = fit.Shortfall > 1 && needed <= draws
	least := a.leastDraws()
	for i, flight := range a.flights() {
		fit.Low[i], fit.High[i] = max(fit.Low[i]-flight, low[i]), fit.High[i]+flight
		// Only many draws tell constraints with no slack from those with a little, or too little.
		least = max(least, min(4e6, 4e9/a.work, float64(a.MaxCalls)/32))
	}
	fit.Enough = draws >= least
	return fit, max(needed, least)
}

// limits are the values that each output cannot pass.
func (a *assessment) limits() (low, high []float64) {
	low, high = slices.Clone(a.region.Low), slices.Clone(a.region.High)
	for _, r := range a.p.Reports {
		least, most := math.Inf(-1), math.Inf(1)
		if r.Indicator {
			least, most = 0, 1
		}
		for range r.Len() {
			low, high = append(low, least), append(high, most)
		}
	}
	return low, high
}

// widenUnseen allows for an event that no draw has shown, by the rule of three. Its size is taken
// to be that of the report, or 1.
func (a *assessment) widenUnseen() (unseen []int) {
	if a.exact() || a.traits.SmoothNoise {
		return nil
	}
	chance := -math.Log((1-a.Level)/2) / float64(a.track.Sample.Draws)
	i := a.n
	for _, r := range a.p.Reports {
		for end := i + r.Len(); i < end; i++ {
			if !r.Random || !a.constant(i) {
				continue
			}
			size := a.track.Range[i] // if not zero, mirror images have cancelled all that was drawn
			if size == 0 {
				size = max(math.Abs(a.scatter.centre[i]), 1)
				if !r.Indicator && a.scatter.centre[i] == 0 {
					unseen = append(unseen, i)
				}
			}
			a.below[i], a.above[i] = a.below[i]+chance*size, a.above[i]+chance*size
		}
	}
	return unseen
}

// constant reports whether all groups measured the same for an output.
func (a *assessment) constant(i int) bool {
	values := a.track.Sample.Values
	return !slices.ContainsFunc(values, func(group []float64) bool { return group[i] != values[0][i] })
}

// shortfall compares each half-width with what the options allow.
func (a *assessment) shortfall(fit *Fit) (worst float64, widest int, needed float64) {
	draws := float64(a.track.Sample.Draws)
	for i, value := range fit.Value {
		if !a.track.Determined(i) || i < a.n && a.roles[i] == vi.Hidden || a.AbsTol > 0 && (i >= a.n || a.roles[i] != vi.Decision) {
			continue
		}
		half, sampled := (fit.High[i]-fit.Low[i])/2, (a.below[i]+a.above[i])/2
		allowed := a.AbsTol
		if allowed == 0 {
			allowed = a.Tol * math.Abs(value)
			if !a.exact() {
				// A pair is never noisier than one plain draw.
				allowed = max(allowed, (sampled+min(a.leftover[i]+a.bend[i], sampled)+a.numeric[i])*math.Sqrt(draws/a.plainCalls()))
			}
			if a.track.Plain != nil {
				allowed = max(allowed, a.track.Plain[i])
			}
			if sampled <= a.numeric[i]+1e-11*a.unit(i) {
				allowed = max(allowed, 1e-6*a.unit(i)) // as near to zero as arithmetic can tell
			}
		}
		short := ratio(half, allowed)
		if !(short <= worst) {
			worst, widest = short, i
		}
		if short > 1 && sampled > a.numeric[i] {
			needed = max(needed, 1.05*draws, draws*math.Pow(min(half, sampled+min(a.leftover[i], sampled/8)+min(a.bend[i]+a.numeric[i], sampled))/allowed, 2))
		}
	}
	return worst, widest, needed
}

// plainWidths measures how narrow plain averaging would make each output. Pairs can be far less
// noisy, so this needs unpaired draws.
func (a *assessment) plainWidths() []float64 {
	on := a.scenarios(a.key(forPlain), int(min(a.track.Sample.Draws, 1<<15)), len(a.values), a.track.Burn)
	on.Paired = false
	values := a.outputsNear(&a.track.Site, a.track.X, on, a.track.Jumps.widths(0))
	widths := make([]float64, a.rows)
	if sc, ok := a.last.scatterOf(values, math.Sqrt(float64(on.Size()/on.Groups)/a.plainCalls())); ok {
		se, _, _, _ := sc.bounds(a.Level)
		// The margin is for the noise of this estimate itself.
		floats.ScaleTo(widths, stats.NormalQuantile(a.Level)*(1-1.5/math.Sqrt(float64(on.Groups))), se)
	}
	return widths
}

// leastDraws gives rare events their chance to be drawn, however narrow the intervals seem.
func (a *assessment) leastDraws() float64 {
	if a.exact() || a.traits.SmoothNoise {
		return 0
	}
	least := min(a.plainCalls(), 1<<18, 4e9/a.work)
	if a.traits.SmoothOperator {
		least /= 16 // a report's interval allows for what it has not seen
	} else if slices.Max(a.track.Range[:a.n]) == 0 {
		least = min(a.plainCalls(), 4e9/a.work)
	}
	if rarest := a.traits.RarestEvent; rarest > 0 {
		least = max(least, min(20/rarest, 1e10/a.work))
	}
	return least
}

// slopeTolerance is the relative error of the Jacobian's inverse that costs no coverage to speak
// of. Over many coordinates its errors partly cancel in a standard error.
func (s *solver) slopeTolerance() float64 {
	return min(0.035*math.Pow(float64(s.n), 0.3), 0.1)
}

// slopeError measures how much the Jacobian's sampling error changes the groups' solutions.
func (a *assessment) slopeError() float64 {
	if a.lin.steady {
		return 0
	}
	var moves [][]float64
	for _, group := range a.scatter.groups[:max(a.lin.on.Groups/2, 1)] {
		moves = append(moves, difference(a.region.Project(group[:a.n]), a.last.point.X))
	}
	sum, count := 0.0, 0.0
	for k, groups := range a.derivatives(a.onWholeSample(a.track, a.lin), moves) {
		mean := groups.Mean()
		if a.lin.diagonal != nil {
			mean = a.lin.Apply(moves[k])
		}
		for _, group := range groups[:max(len(groups)/2, 1)] {
			for i, change := range a.last.respond(difference(group, mean)) {
				if a.track.Determined(i) && a.se[i] > 100*a.numeric[i] && (i >= a.n || a.last.point.X[i] == a.scatter.centre[i]) {
					sum, count = sum+min(math.Pow(change/a.se[i], 2)/float64(len(groups)-1), 4), count+1
				}
			}
		}
	}
	return math.Sqrt(ratio(sum, count))
}

// largerSlopeSize returns the sample that the Jacobian needs, as far as that can be afforded.
func (a *assessment) largerSlopeSize() int {
	t := a.track
	excess := *t.SlopeError / a.slopeTolerance()
	if !(excess > 1) {
		return t.SlopeSize
	}
	growth := 1.5 * excess * excess
	if a.traits.Jumps > 0 {
		growth *= excess // a kernel narrows as its sample grows
	}
	most := min(max(4e9/a.work, float64(t.Sample.Draws)), float64(a.meter.Left())/16) / float64(a.n)
	if !a.dense {
		if most *= float64(a.n) / (2 * rowProbes); a.traits.Jumps == 0 {
			most = min(most, 50*productWork/a.work) // every product then takes the whole sample
		}
	}
	if size := int(min(float64(t.SlopeSize)*clamp(growth, 2, 256), most, 1<<21)); size >= 2*t.SlopeSize {
		return size
	}
	return t.SlopeSize
}
