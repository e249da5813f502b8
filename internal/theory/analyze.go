package theory

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/poise/poise/method"
	"github.com/poise/poise/vi"
)

// A Question is what Analyze is asked. Its numbers are chosen there if they are zero.
type Question struct {
	Method           vi.Method
	Step, Radius, Mu float64
}

// An analysis is Findings in the making.
type analysis struct {
	*Site
	*Findings
	assumptions *Assumptions
	method      vi.Method
}

// Analyze tests the assumptions at a site, and evaluates every theorem that applies.
func Analyze(s *Site, q Question) (*Findings, error) {
	assumptions := s.Assess(q.Radius, q.Mu)
	a := analysis{Site: s, assumptions: assumptions, method: q.Method, Findings: &Findings{
		Region: assumptions.Region, Constants: assumptions.Constants, TradeOff: assumptions.TradeOff,
		Assumptions: assumptions.verdicts.list(), Withheld: append([]Omission{}, assumptions.unbounded...), Warnings: []string{},
	}}
	s.Phase("finding the stable steps")
	stable := a.findStableSteps()
	if a.Step = q.Step; a.Step == 0 {
		a.Step = a.defaultStep(stable)
	}
	if a.Step > stable {
		a.warn("%s is not stable at the step %.3g", strings.ToUpper(q.Method.Name()), a.Step)
	}
	s.Phase("expanding at the solution")
	a.expand()
	s.Phase("simulating")
	a.simulate()
	a.applyTheorem1()
	return a.Findings, s.Err()
}

// withhold records why results are missing. Those with one reason are listed together.
func (a analysis) withhold(reason string, what ...string) {
	if i := slices.IndexFunc(a.Withheld, func(o Omission) bool { return o.Reason == reason }); i >= 0 {
		a.Withheld[i].What = append(a.Withheld[i].What, what...)
		return
	}
	a.Withheld = append(a.Withheld, Omission{What: what, Reason: reason})
}

func (a analysis) warn(format string, args ...any) {
	a.Warnings = append(a.Warnings, fmt.Sprintf(format, args...))
}

var paperMethods = []vi.Method{method.SGDA{}, method.SEG{}}

func (b *ByMethod[T]) set(m vi.Method, value T) {
	if _, isSEG := m.(method.SEG); isSEG {
		b.SEG = &value
	} else {
		b.SGDA = &value
	}
}

// findStableSteps returns that of the method asked about.
func (a analysis) findStableSteps() float64 {
	asked := math.NaN()
	for _, m := range paperMethods {
		step := a.Site.StableStep(m)
		switch {
		case step == 0:
			a.withhold("the solution attracts "+strings.ToUpper(m.Name())+" at no step", "stable_step."+m.Name())
		case math.IsInf(step, 1):
			a.withhold("no step made the chains diverge, and there is no linearization to say when they stop converging", "stable_step."+m.Name())
		default:
			a.Findings.StableStep.set(m, step)
			if limit, _ := a.linearLimit(m); limit > 2*step {
				a.warn("%s diverges from the start above the step %.3g, though close to the solution it is stable up to %.3g", strings.ToUpper(m.Name()), step, limit)
			}
		}
		if schemeOf(a.method) != nil && a.method == m {
			asked = step
		}
	}
	if math.IsNaN(asked) {
		return a.Site.StableStep(a.method)
	}
	return asked
}

func (a analysis) defaultStep(stable float64) float64 {
	working := cmp.Or(a.WorkingStep(stable), a.natural)
	if t, _ := a.assumptions.Theorem1(a.method); t != nil && t.SafeStep > working/1000 {
		return Round(t.SafeStep)
	}
	return a.Tame(a.method, Round(working/10))
}

// expand fills in Theorem 6 and the covariances.
func (a analysis) expand() {
	if a.dense() {
		a.NoiseCovariance = rows(a.covariance)
		if a.kink == "" {
			a.Jacobian = rows(a.jacobian)
		}
	}
	whyNot := "Theorem 6 needs an oracle with no bias"
	if !a.biased() {
		a.Findings.BiasSlope, a.BiasSlopeSE, whyNot = a.Site.BiasSlope(a.method)
	}
	if whyNot != "" {
		a.withhold(whyNot, "bias_slope")
	}
	if why := a.irregular(); why != "" {
		a.withhold(why, "lyapunov", "stationary_covariance", "linearized_covariance", "asymptotic_covariance")
		return
	}
	if a.AsymptoticCovariance = rows(a.AverageCovariance(method.SGDA{})); a.AsymptoticCovariance == nil {
		a.withhold("the Jacobian is singular, as nearly as can be measured, so V does not fix the solution to first order", "asymptotic_covariance")
	}
	const undamped = "the Jacobian has an eigenvalue whose real part is not positive, so JS + SJᵀ = C gives no covariance"
	spread := a.spread(schemeOf(method.SGDA{}))
	if a.Lyapunov = rows(spread); spread == nil {
		a.withhold(undamped, "lyapunov")
	}
	k, exact := schemeOf(a.method), a.Covariance(a.method, a.Step)
	switch {
	case k == nil:
		a.withhold(unknownMethod, "stationary_covariance", "linearized_covariance")
		return
	case exact == nil:
		a.withhold("the linearized chain has no stationary law at this step", "stationary_covariance", "linearized_covariance")
		return
	case spread == nil:
		a.withhold(undamped, "stationary_covariance")
	default:
		if a.markov() {
			spread = cmp.Or(a.spread(k), spread)
		}
		leading := scaled(k.ratio*a.Step, spread)
		a.StationaryCovariance = rows(leading)
		if ratio := mat.Trace(leading) / mat.Trace(exact); math.Abs(math.Log(ratio)) > math.Log(1.25) {
			a.warn("this step is too large for γS, which is %.3g times the linearized chain's covariance; use linearized_covariance", ratio)
		}
	}
	a.LinearizedCovariance = rows(exact)
	if !a.biased() {
		a.SquaredError.Predicted, a.Gap.Predicted = number(mat.Trace(exact)), number(mat.Trace(product(a.jacobian, exact)))
	}
	a.qualifyExpansion()
}

func (a analysis) biased() bool { return a.Constants.Bias == nil || *a.Constants.Bias > 0 }

// qualifyExpansion warns of what the expansion at the solution cannot see.
func (a analysis) qualifyExpansion() {
	v, lambda := a.assumptions.verdicts, a.Constants.Lambda
	if !v.pull.Holds || !v.growth.Holds || lambda == nil || *lambda > 0 {
		a.warn("Theorem 6's assumptions do not hold over the whole region, so the expansions at the solution describe only chains that stay near it")
	}
	if _, greatest, _ := a.spectralRange(); a.markov() && a.Step*greatest*float64(a.memory)/16 > 0.2 {
		a.warn("the long-run covariance is right for a chain that is slower than its noise, and at this step it is not; expect a smaller spread than predicted")
	}
	for j, direction := range a.hull.directions {
		deviation := math.Sqrt(max(floats.Dot(direction, times(stack(a.LinearizedCovariance), direction)), 0))
		if min(a.reach(a.X, direction, 2*deviation), a.reach(a.X, opposite(direction), 2*deviation)) < 2*deviation && deviation > a.doubt(direction) {
			a.warn("at this step the chain often meets the edge of its set, at %s, which the expansions leave out; they hold at smaller steps", Names(a.Problem)[a.hull.axes[j]])
			return
		}
	}
}

// simulate measures the mixing rate and the stationary law.
func (a analysis) simulate() {
	if rate, _ := a.Rate(a.method, a.Step); rate > 0 && a.bound == "" {
		a.Mixing.Predicted = &rate
	} else {
		a.withhold(cmp.Or(a.irregular(), "the linearized chain has no stationary law at this step"), "mixing.predicted")
	}
	if a.SquaredError.Predicted == nil {
		why := cmp.Or(a.irregular(), "the linearized chain has no stationary law at this step")
		if a.LinearizedCovariance != nil {
			why = "the predictions need an oracle with no bias"
		}
		a.withhold(why, "squared_error.predicted", "gap.predicted")
	} else if !a.assumptions.verdicts.monotone.Holds {
		a.warn("V is not monotone, so the gap ⟨V(x), x − x*⟩ does not bound any error in value, as Theorem 5 has it")
	}

	const diverges, slow = "the chains diverge at this step", "the chains do not settle within the budget at this step; raise the step or the effort"
	merging := sync.OnceValue(func() *Merging { return a.Merge(a.method, a.Step, 0.5) })
	relaxation := a.Relaxation(a.method, a.Step, merging)
	sample := a.settleDown(a.method, a.Step, relaxation, 1)
	switch g := merging(); {
	case g == nil:
		a.withhold(diverges, "mixing.measured")
	case g.Rate > 0:
		a.Mixing.Measured = &g.Rate
	case sample != nil:
		a.withhold("chains from the start did not join those at the solution; they may have settled elsewhere", "mixing.measured")
	default:
		a.withhold(slow, "mixing.measured")
	}
	if sample == nil {
		why := slow
		if merging() == nil {
			why = diverges
		}
		a.withhold(why, "squared_error.measured", "gap.measured", "duality_gap")
		return
	}
	a.SquaredError.Measured, a.Gap.Measured = sample.mean(a.SquaredDistance), a.measureGap(sample)
	if e := a.SquaredError; e.Predicted != nil && e.Measured != nil && departs(*e.Measured, *e.Predicted) {
		a.warn("the measured error is %.3g times the predicted one, so this step is too large for the expansions at the solution", e.Measured.Value / *e.Predicted)
	}
	var whyNot string
	if a.DualityGap, whyNot = a.measureDualityGap(sample); whyNot != "" {
		a.withhold(whyNot, "duality_gap")
	}
}

// applyTheorem1 fills in Theorems 1 and 2, and the corollaries.
func (a analysis) applyTheorem1() {
	for _, m := range paperMethods {
		t, whyNot := a.theorem1(m)
		if t == nil {
			a.withhold(whyNot, "safe_step."+m.Name(), "guarantee."+m.Name())
			continue
		}
		a.SafeStep.set(m, t.SafeStep)
		a.Guarantee.set(m, t.At(min(a.Step, t.SafeStep)))
	}
	if distance := floats.Distance(a.Problem.Start, a.X, 2); a.Guarantee != (ByMethod[Guarantee]{}) && !a.Covers(a.assumptions, a.Problem.Start, 0) {
		a.warn("Theorem 1 is for chains that start inside the region, and the problem's start is %.3g from the solution", distance)
	}
	t, whyNot := a.theorem1(a.method)
	if t != nil && t.At(a.Step).C1 >= 1 {
		t, whyNot = nil, "the step is above 2/μ, where the drift condition has no meaning"
	}
	if t == nil {
		a.withhold(whyNot, "drift", "minorization", "bias_bound")
		return
	}
	if c2 := t.At(min(a.Step, t.SafeStep)).C2; a.assumptions.whole && math.Sqrt(c2) > a.assumptions.farthest {
		a.warn("Theorem 1 says nothing new here: no point of the set is as far as √c₂ from the solution")
	}
	a.Drift = a.checkDrift(a.assumptions, t, a.method, a.Step)
	if a.Drift.Guaranteed && a.Drift.Violations > 0 {
		a.warn("the drift condition fails at a safe step, so the sampled constants missed a worse point; raise the effort")
	}
	if a.Minorization, whyNot = a.minorize(a.assumptions, a.method, a.Step, a.Drift.SmallSetRadius); whyNot != "" {
		a.withhold(whyNot, "minorization")
	}
	if a.Drift.Guaranteed {
		a.BiasBound = number(math.Sqrt(t.At(a.Step).C2))
	} else {
		a.withhold("Theorem 2 needs a step no larger than the safe one", "bias_bound")
	}
}

// theorem1 also requires the noise to leave the chains inside the region.
func (a analysis) theorem1(m vi.Method) (*Theorem, string) {
	t, whyNot := a.assumptions.Theorem1(m)
	if t != nil && !a.Covers(a.assumptions, a.X, a.Scatter(t, min(a.Step, t.SafeStep))) {
		return nil, "the noise carries the chains out of the region, where the constants are unknown; widen the radius or lower the step"
	}
	return t, whyNot
}

// Scatter estimates E‖x − x*‖² from above, without the slack in Theorem 1's factors.
func (s *Site) Scatter(t *Theorem, step float64) float64 {
	return t.floor/4 + step*s.variance/t.mu
}
