package poise_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/poise/poise"
)

// checkMisses fails if more than a share of a solution's intervals miss.
func checkMisses(t *testing.T, s *poise.Solution, truth answers, most float64) {
	t.Helper()
	if s.Status != poise.Solved {
		t.Fatalf("%s: %s", s.Status, s.Reason)
	}
	var c tally
	if c.add(t, s.Estimates, truth); !(1-c.coverage() <= most) {
		t.Errorf("%.1f%% of the intervals miss, want at most %.1f%%", 100*(1-c.coverage()), 100*most)
	}
}

func TestManyPricesNearAJumpAreCovered(t *testing.T) {
	// Each market's demand is just over its cheap unit's capacity, so the dear unit sets the price.
	const n = 110
	truth := answers{}
	for i := 1; i <= n; i++ {
		truth[fmt.Sprintf("price[%d]", i)] = 2
	}
	p := compile(t, fmt.Sprintf(`
var cheap[%d] >= 0
var dear[%[1]d] >= 0
random demand[%[1]d] ~ exponential(1)
minimize sum(cheap + 2 * dear) over cheap, dear
constraint capacity: cheap <= 0.9999
constraint price: cheap + dear >= demand`, n))
	var c tally
	for seed := range uint64(4) {
		c.add(t, solveProblem(t, p, poise.SolveOptions{Run: poise.Run{Seed: seed}, Tol: 0.03}).Estimates, truth)
	}
	if c.coverage() < 0.93 {
		t.Errorf("%.1f%% of the intervals cover", 100*c.coverage())
	}
}

func TestManySharesNearATieAreCovered(t *testing.T) {
	// By symmetry the shares are equal, but on any sample a few take all.
	const n = 60
	truth := answers{}
	for i := 1; i <= n; i++ {
		truth[fmt.Sprintf("w[%d]", i)] = 1.0 / n
	}
	p := compile(t, fmt.Sprintf("var w[%d] in simplex\nrandom c[%[1]d] ~ exponential(1)\nminimize sum(c * w + 0.01 * w^2) over w", n))
	var c tally
	for seed := range uint64(5) {
		c.add(t, solveProblem(t, p, poise.SolveOptions{Run: poise.Run{Seed: seed}, Tol: 0.02}).Estimates, truth)
	}
	if c.coverage() < 0.93 {
		t.Errorf("%.1f%% of the intervals cover", 100*c.coverage())
	}
}

func TestManyCoefficientsNearAKinkAreCovered(t *testing.T) {
	const n = 401
	truth := answers{}
	for i := 1; i <= 60; i++ {
		truth[fmt.Sprintf("x[%d]", i)] = 0.001
	}
	checkMisses(t, solve(t, fmt.Sprintf(`
var x[%d]
random z[%[1]d] ~ exponential(0.501 + 0.5 * (1..%[1]d <= 60))
minimize sum((x - z)^2 / 2 + abs(x)) over x`, n), poise.SolveOptions{Tol: 0.05, MaxCalls: 1e7}), truth, 0.12)
}

func TestALargeTransportProblemIsSolved(t *testing.T) {
	// Every source is the cheapest for its own sink, and has enough for it.
	const n = 32
	var costs []string
	rng, truth := rand.New(rand.NewPCG(1, 2)), answers{}
	for i := range n {
		row := make([]float64, n)
		for j := range row {
			row[j] = 2 + rng.Float64()
		}
		row[i], truth[fmt.Sprintf("need[%d]", i+1)] = 1, 1
		costs = append(costs, list(row))
	}
	checkMisses(t, solve(t, fmt.Sprintf(`
var x[%d, %[1]d] >= 0
random demand[%[1]d] ~ exponential(1)
minimize sum([%s] * x) over x
constraint stock: sum(x, axis = 2) <= 2
constraint need: sum(x, axis = 1) >= demand`, n, strings.Join(costs, ", ")), poise.SolveOptions{Tol: 0.03}), truth, 0)
}

func TestLongTailsAreCovered(t *testing.T) {
	var total tally
	for _, k := range []known{
		{name: "a lognormal", truth: answers{"x": math.Exp(2.5 * 2.5 / 2)}, source: "var x\nrandom z ~ lognormal(0, 2.5)\noperator x - z on x"},
		{name: "a Pareto loss", truth: answers{"x": -1.6 / 0.6}, source: "var x\nrandom u ~ uniform(0, 1)\noperator x + u^(-1 / 1.6) on x"},
	} {
		cover(t, k, 1, 1, poise.SolveOptions{Tol: 0.02}, 30, &total)
	}
	total.check(t)
}

func TestALongTailUnderWiderNoiseIsSeen(t *testing.T) {
	const pareto = "var x\nrandom u ~ uniform(0, 1)\nrandom z ~ normal(0, %g)\noperator x - z - u^(-1 / %g) %s on x"
	// Pairs cancel the normal noise, and leave the tail. A comparison rules pairs out.
	for _, source := range []string{fmt.Sprintf(pareto, 1000.0, 1.2, ""), fmt.Sprintf(pareto, 300.0, 1.2, "- (z > 0)"),
		// The model cannot point to a pole inside a draw's range, so the sample must show it.
		"var x\nrandom u ~ uniform(-1, 1)\nrandom z ~ normal(0, 10)\noperator x - z - abs(u)^(-1 / 1.2) - (z > 0) on x"} {
		if s := solve(t, source, poise.SolveOptions{Tol: 0.02}); s.Status != poise.Failed || !strings.Contains(s.Reason, "tails so heavy") {
			t.Errorf("got %s (%s), want a refusal", s.Status, s.Reason)
		}
	}
	p := compile(t, fmt.Sprintf(pareto, 10.0, 1.4, "- (z > 0)"))
	var c tally
	for seed := range uint64(40) {
		c.add(t, solveProblem(t, p, poise.SolveOptions{Run: poise.Run{Seed: seed}, Tol: 0.02}).Estimates, answers{"x": 1.4/0.4 + 0.5})
	}
	if c.coverage() < 0.9 {
		t.Errorf("%.1f%% of the intervals cover", 100*c.coverage())
	}
}

func TestARareLargeLossIsNoHeavyTail(t *testing.T) {
	const loss = "var x\nrandom b ~ bernoulli(%g)\nrandom u ~ lognormal(%g, 1.5)\nrandom z ~ normal(0, 1)\noperator x - b * u - z on x"
	for chance, size := range map[float64]float64{0.001: 5, 0.003: 2} {
		p := compile(t, fmt.Sprintf(loss, chance, size))
		for seed := range uint64(5) {
			s := solveProblem(t, p, poise.SolveOptions{Run: poise.Run{Seed: seed, Level: 0.999}, Tol: 0.05})
			checkMisses(t, s, answers{"x": chance * math.Exp(size+1.5*1.5/2)}, 0)
		}
	}
}

func TestARareLossDoesNotExcuseAHeavyTail(t *testing.T) {
	const source = "var x\nrandom u ~ uniform(-1, 1)\nrandom b ~ bernoulli(1e-9)\nrandom l ~ lognormal(8, 1)\noperator x - b * l - 3 * abs(u)^-0.9 on x"
	if s := solve(t, source, poise.SolveOptions{Tol: 0.02}); s.Status != poise.Failed || !strings.Contains(s.Reason, "tails so heavy") {
		t.Errorf("got %s (%s), want a refusal", s.Status, s.Reason)
	}
}

func TestTailsAreJudgedNearTheTrueSolution(t *testing.T) {
	p := compile(t, "var x\nrandom r ~ normal(0.3, 0.2)\nminimize exp(-x * r) over x")
	for _, seed := range []uint64{2, 14} { // their smallest samples put x past 12, where the tail is far longer
		s := solveProblem(t, p, poise.SolveOptions{Run: poise.Run{Seed: seed, Level: 0.999}, Tol: 0.02})
		checkMisses(t, s, answers{"x": 0.3 / (0.2 * 0.2)}, 0)
	}
}

// A stage draws a few dozen such losses, too few for their mean to be nearly normal.
func TestRareLossesOfVaryingSizeAreCovered(t *testing.T) {
	p := compile(t, "var x\nrandom b ~ bernoulli(0.0001)\nrandom u ~ lognormal(7, 1.5)\noperator x - b * u on x")
	var c tally
	for seed := range uint64(60) {
		c.add(t, solveProblem(t, p, poise.SolveOptions{Run: poise.Run{Seed: seed}, Tol: 0.004}).Estimates, answers{"x": 0.0001 * math.Exp(7+1.5*1.5/2)})
	}
	if c.coverage() < 0.92 {
		t.Errorf("%.1f%% of the intervals cover", 100*c.coverage())
	}
}

func TestACurvedConstraintMustShowItsSlack(t *testing.T) {
	// The left side's mean is (x − 1)² + 1.
	const limit = "var x\nrandom z ~ normal(1, 1)\nminimize x over x\nconstraint c: (x - z)^2 <= %g"
	for _, seed := range []uint64{5, 14} { // their samples have some slack
		options := poise.SolveOptions{Run: poise.Run{Seed: seed}, Tol: 0.03, MaxCalls: 2e7}
		if s := solve(t, fmt.Sprintf(limit, 1.0), options); s.Status != poise.Failed {
			t.Errorf("seed %d: got %s (%s), want a refusal", seed, s.Status, s.Reason)
		}
		options.Level = 0.999
		checkMisses(t, solve(t, fmt.Sprintf(limit, 1.04), options), answers{"x": 0.8, "c": 2.5}, 0)
	}
}

func TestASmoothedRareEventIsCovered(t *testing.T) {
	p := compile(t, "var x\nrandom z ~ normal(0, 1)\noperator x - z on x\nreport p = sigmoid((z - 4) / 0.02)")
	var c tally
	for seed := range uint64(20) {
		s := solveProblem(t, p, poise.SolveOptions{Run: poise.Run{Seed: seed}, Tol: 0.02})
		c.add(t, s.Estimates, answers{"p": 3.2026e-5}) // by quadrature
	}
	c.check(t)
}

func TestAConstraintOnARareEventIsSolved(t *testing.T) {
	p := compile(t, "var x\nrandom z ~ normal(0, 1)\nminimize x over x\nconstraint c: sigmoid((z - x) / 0.05) <= 0.0001")
	for _, seed := range []uint64{23, 25, 26} {
		s := solveProblem(t, p, poise.SolveOptions{Run: poise.Run{Seed: seed, Level: 0.999}})
		checkMisses(t, s, answers{"x": 3.734414881}, 0) // by quadrature
	}
}

func TestEquallyManyRareEventsAreNoConstantSlope(t *testing.T) {
	p := compile(t, "var x >= 0\nrandom b ~ bernoulli(0.0002)\nminimize (x - 10)^2 over x\nconstraint c: b * x <= 0.001")
	// With this seed, both halves of the pilot's sample draw the event equally often.
	s := solveProblem(t, p, poise.SolveOptions{Run: poise.Run{Seed: 3, Level: 0.999}, Tol: 0.01})
	checkMisses(t, s, answers{"x": 5, "c": 10 / 0.0002}, 0)
}

func TestANoisesTailIsNoContinuum(t *testing.T) {
	for demand, want := range map[string]poise.Status{"normal(100, 10)": poise.Failed, "uniform(0, 10)": poise.NotUnique, "beta(2, 5)": poise.NotUnique,
		"beta(0.9, 0.9)": poise.NotUnique} { // the last is not known to be bounded, so the sample must show it
		s := solve(t, "var q >= 0\nrandom d ~ "+demand+"\nmaximize 3 * min(q, d) over q", poise.SolveOptions{Tol: 0.01})
		if s.Status != want || want == poise.Failed && !strings.Contains(s.Reason, "rarer draws decide q") {
			t.Errorf("%s: got %s (%s), want %s", demand, s.Status, s.Reason, want)
		}
	}
}

func TestBalancedSupplyAndDemandLeaveOnlyPricesOpen(t *testing.T) {
	transport := func(stock float64, relation string, seed uint64) *poise.Solution {
		return solve(t, fmt.Sprintf(`
var x[2, 2] >= 0
random d[2] ~ gamma(3, [30, 70] / 3)
minimize sum([[4, 6], [5, 3]] * x) over x
constraint supply: sum(x, axis = 2) %s [%g, 50]
constraint demand: d %[1]s sum(x, axis = 1)`, relation, stock), poise.SolveOptions{Run: poise.Run{Seed: seed, Level: 0.9999}, Tol: 0.01})
	}
	truth := answers{"x[1,1]": 30, "x[1,2]": 20, "x[2,1]": 0, "x[2,2]": 50}
	for seed := range uint64(3) {
		for _, relation := range []string{"<=", "=="} {
			s := transport(50, relation, seed)
			if s.Status != poise.NotUnique {
				t.Fatalf("%s, seed %d: got %s (%s), want not_unique", relation, seed, s.Status, s.Reason)
			}
			for _, e := range s.Estimates {
				if exact, want := truth[e.Name]; e.Determined != want || want && !(e.Low <= exact && exact <= e.High && e.High-e.Low < 1) {
					t.Errorf("%s, seed %d: got %+v, want determined: %v, at %v", relation, seed, e, want, exact)
				}
			}
			if s := transport(49.5, relation, seed); s.Status != poise.Failed || !strings.Contains(s.Reason, "cannot be met") {
				t.Errorf("%s, seed %d: got %s (%s) with too little supply", relation, seed, s.Status, s.Reason)
			}
		}
		checkMisses(t, transport(50.5, "<=", seed), truth, 0)
	}
}

func TestARareDummysStandardErrorIsItsScatter(t *testing.T) {
	const tables, rows, rare = 30, 206, 5
	rng := rand.New(rand.NewPCG(3, 4))
	for _, level := range []float64{0.5, 0.9} {
		var squares, claimed float64
		for range tables {
			var table []string
			for i := range rows {
				dummy := 0.0
				if i < rare {
					dummy = 1
				}
				table = append(table, list([]float64{rng.NormFloat64(), dummy}))
			}
			e := solve(t, fmt.Sprintf(`
var b[2]
random r ~ row([%s])
let e = r[1] - b[1] - b[2] * r[2]
minimize max(%g * e, (%[2]g - 1) * e) over b`, strings.Join(table, ", "), level), poise.SolveOptions{}).Estimates[1]
			squares, claimed = squares+e.Value*e.Value/tables, claimed+*e.SamplingSE/tables
		}
		if share := claimed / math.Sqrt(squares); !(share > 0.8 && share < 1.5) {
			t.Errorf("at the %g-quantile the standard error is %.2f times the scatter", level, share)
		}
	}
}

// The intercept is the median of the common rows, and any value between the two rare ones fits them.
func TestADummyOfTwoRowsLeavesItsMedianOpen(t *testing.T) {
	for _, c := range []struct {
		seed uint64
		gap  float64
	}{{48, 0.3}, {84, 0.3}, {29, 2}, {1, 0.001}} {
		rng, common := rand.New(rand.NewPCG(c.seed, 5)), make([]float64, 101)
		table := []string{list([]float64{3, 1}), list([]float64{3 + c.gap, 1})}
		for i := range common {
			common[i] = rng.NormFloat64()
			table = append(table, list([]float64{common[i], 0}))
		}
		s := solve(t, fmt.Sprintf("var b[2]\nrandom r ~ row([%s])\nminimize abs(r[1] - b[1] - b[2] * r[2]) over b", strings.Join(table, ", ")), poise.SolveOptions{})
		if s.Status != poise.NotUnique {
			t.Errorf("%+v: got %s (%s), want not_unique", c, s.Status, s.Reason)
			continue
		}
		median, intercept, dummy := slices.Sorted(slices.Values(common))[50], s.Estimates[0], s.Estimates[1]
		if !(intercept.Low <= median && median <= intercept.High) || dummy.Determined || math.Abs(median+dummy.Value-3-c.gap/2) > c.gap/2 {
			t.Errorf("%+v: got %+v, want the intercept at %v", c, s.Estimates, median)
		}
	}
}

func TestManySharesWithACommonCostAreSolved(t *testing.T) {
	// The cost that all shares have in common changes nothing but the rounding.
	for n, common := range map[int]float64{50: 1e7, 60: 1e3, 2100: 1e3} {
		truth, total := answers{}, 0.0
		for i := 1; i <= n; i++ {
			total += 1 / float64(n+i)
		}
		for i := 1; i <= n; i++ {
			truth[fmt.Sprintf("w[%d]", i)] = 1 / float64(n+i) / total
		}
		source := fmt.Sprintf("var w[%d] in simplex\nminimize sum((1 + (1..%[1]d) / %[1]d) * w^2 + %g * w) over w", n, common)
		checkMisses(t, solve(t, source, poise.SolveOptions{}), truth, 0)
	}
}

// All the curvature of such a cost comes by way of its expectations.
func TestMomentsAreMatchedByLeastSquares(t *testing.T) {
	p := compile(t, "var a >= 0.01\nvar b >= 0.01\nrandom y ~ gamma(3, 2)\nminimize E(y - a * b)^2 + E(y^2 - a * (a + 1) * b^2)^2 over a, b")
	for _, seed := range []uint64{4, 8} {
		s := solveProblem(t, p, poise.SolveOptions{Run: poise.Run{Seed: seed, Level: 0.999}, Tol: 0.01})
		checkMisses(t, s, answers{"a": 3, "b": 2}, 0)
	}
}
