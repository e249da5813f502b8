package render

import (
	"fmt"
	"strings"
	"testing"

	"github.com/poise/poise"
)

func solved(name string, kind poise.Kind, value, half float64) poise.SolvedEstimate {
	return poise.SolvedEstimate{
		Estimate:   poise.Estimate{Name: name, Kind: kind, Value: value, Low: value - half, High: value + half},
		Determined: true,
	}
}

func solutionOf(estimates ...poise.SolvedEstimate) *poise.Solution {
	return &poise.Solution{
		Status: poise.Solved, Route: "pooled", Level: 0.95, Seed: 1, OracleCalls: 4194304, Seconds: 0.0312, Starts: 64,
		Equilibrium: poise.Equilibrium{Estimates: estimates},
	}
}

func textOf(t *testing.T, doc Document, all bool) string {
	t.Helper()
	var text strings.Builder
	if err := Text(&text, doc, all); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func same(t *testing.T, got, want string) {
	t.Helper()
	if want = strings.TrimPrefix(want, "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from\n%.3000s", part, text)
		}
	}
}

func TestTableAlignsAndMarks(t *testing.T) {
	open := solved("q[東京]", poise.KindVariable, 112.3456, 0)
	open.Determined = false
	s := solutionOf(solved("q[Oslo]", poise.KindVariable, 38.3011, 0.0076), open,
		solved("cap", poise.KindMultiplier, 0.57441, 0.00042), solved("rare", poise.KindReport, 0.0021, 0.00055))
	s.Status, s.Warnings = poise.NotUnique, []string{"3 rows were dropped"}
	s.Violations = []poise.Violation{{Constraint: "cap", Frequency: 0.4812}}
	same(t, textOf(t, Solution(s), false), `
not_unique: 4,194,304 oracle calls in 0.031 s, seed 1, pooled route

  name      estimate   95% low   95% high
  q[Oslo]    38.301    38.293     38.309
  q[東京]   112.3                           ?
  cap         0.5744    0.5739     0.5749   multiplier
  rare        0.0021    0.0015     0.0027   ~ report

  constraint   draws that violate it
  cap                          48.1%

Each interval covers the true solution with 95% confidence.
~ marks 1 estimate known to worse than 10%.
? marks 1 estimate that the problem leaves open: the value is one of many.

Warning: 3 rows were dropped
`)
}

func TestSamplingErrorStandsApartFromTheInterval(t *testing.T) {
	e := solved("b", poise.KindVariable, 0.712345678, 1e-13)
	e.SamplingSE = new(0.02856)
	has(t, textOf(t, Solution(solutionOf(e)), false),
		"estimate   95% low   95% high   sampling s.e.\n  b       0.71235   0.71234    0.71235          0.0286\n",
		"only the error of computing", "use it for inference")
}

func TestLongArraysAreShortenedOneByOne(t *testing.T) {
	var estimates []poise.SolvedEstimate
	for i := range 5000 {
		estimates = append(estimates, solved(fmt.Sprintf("q[%d]", i+1), poise.KindVariable, float64(i), 10.5))
	}
	doc := Solution(solutionOf(append(estimates, solved("price", poise.KindReport, 20, 0.01))...))
	text := textOf(t, doc, false)
	has(t, text, "q[10] ", "... 4,985 more", "q[4996] ", "q[5000] ", "price", "~ marks 105 estimates")
	if lines := strings.Count(text, "\n"); lines > 30 {
		t.Errorf("the table has %d lines", lines)
	}
	if rows := strings.Count(textOf(t, doc, true), "q["); rows != 5000 {
		t.Errorf("asked for all rows, got %d", rows)
	}
}

func TestLabelsCannotCommandTheTerminal(t *testing.T) {
	s := solutionOf(solved("q[\x1b[2J\u009b\u202ea\nb\xff]", poise.KindVariable, 1, 0.01))
	s.Warnings = []string{"see \x1b]0;title\a"}
	has(t, textOf(t, Solution(s), false), `q[\u001b[2J\u009b\u202ea\u000ab`+"\ufffd]", `see \u001b]0;title\u0007`)
}

func curve() *poise.Curve {
	c := &poise.Curve{Status: poise.Failed, Parameter: "tax", Level: 0.95, Seed: 1, OracleCalls: 900, Seconds: 2}
	for i, q := range []float64{10.123, 9.456, 0, 7.89} {
		point := poise.SweepPoint{Value: float64(i) / 2, Solution: *solutionOf(solved("q", poise.KindVariable, q, 0.045))}
		if q == 0 {
			point.Solution = poise.Solution{Status: poise.Failed, Reason: "q runs away"}
		}
		c.Points = append(c.Points, point)
	}
	return c
}

func TestSweepShowsEveryValue(t *testing.T) {
	has(t, textOf(t, Curve(curve(), false), false), `
  tax             q
  0     10.12 ±0.05
  0.5    9.46 ±0.05
  1      -            failed
  1.5    7.89 ±0.05
`, "Warning: at tax = 1: q runs away")
}

func TestSweepCurveDoesNotCrossAFailure(t *testing.T) {
	series := Curve(curve(), false).Sections[0].Charts[0].Series
	if got := fmt.Sprint(series[0].X, series[1].X); len(series) != 2 || got != "[0 0.5] [1.5]" {
		t.Errorf("the curve has %d stretches, the first over %s", len(series), got)
	}
}

func TestOneStartIsNoSearch(t *testing.T) {
	s := solutionOf(solved("x", poise.KindVariable, 2, 0.001))
	has(t, textOf(t, Solution(s), false), "No other solution was found from 64 starts")
	s.Starts = 1
	has(t, textOf(t, Solution(s), false), "There was no search for other solutions")
}

func TestAnAssumptionFailsOnceAtPointsThatDiffer(t *testing.T) {
	far, pair := &poise.Counterexample{X: []float64{710}}, &poise.Counterexample{X: []float64{2559.1}, Y: []float64{2559.2}}
	for second, want := range map[*poise.Counterexample]string{
		far:  "Assumption 3 fails at (710).",
		pair: "Assumption 3 fails at (710), and between (2559.1) and (2559.2).",
	} {
		rows := []poise.Assumption{{Number: 3, Counterexample: far}, {Number: 3, Counterexample: second}, {Number: 4, Holds: true}}
		same(t, strings.Join(assumptions(&poise.Analysis{Findings: &poise.Findings{Assumptions: rows}}).Notes, "\n"), want)
	}
}
