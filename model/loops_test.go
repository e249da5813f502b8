package model

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/poise/poise/vi"
)

// anyExpression writes an expression with no regard for shapes. In its forms # is the item of the
// loop around it, $ an expression, and ? an index.
func anyExpression(r *rand.Rand, depth int, item string) string {
	oneOf := func(forms ...string) string { return forms[r.IntN(len(forms))] }
	text := oneOf("#", "#", "v", "M", "k", "S", "v[?]", "M[?]", "S[?, ?]", "S[?]", "L[?, ?]", "g.cost[?]", "g[?].cost", "(1..#)", "1.5", "(# * v)")
	if depth > 0 {
		text = oneOf("($ + $)", "($ * $)", "($ > $)", "($ == $)", "($ @ $)", "($ * $ @ $)", "$[?]", "$[?, ?]", "[$, $]", "sum($)", "sum($ * $)",
			"sum($, axis = 1)", "mean($)", "max($)", "min($, $)", "prod($, axis = 2)", "len($)", "cumsum($)", "softmax($)", "transpose($)",
			"flatten($)", "concat($, $)", "concat($, $, axis = 2)", "outer($, $)", "diag($)", "ones(#)", "eye(#)", "reshape($, -1, 1)",
			"where($)", "onehot(?, 3)", "if(# > 1, sum($), sum($))", "if(# > 1, v[# - 1], 0)", "grad(sum($), v[?])", "grad(sum($), M)", "E($)", "unique($)",
			"sum(% for j in 1..3)", "sum(% * $ for j in ?)", "sum(S[#, j] * % for j in 1..3)", "sum($ * % for j in 1..# if j != 2)",
			"sum(% for j in many if j != #)", "sum($ * % for j in min(many, 2) if # != j)", "mean(% for j in many if min(j, 2) != #)",
			"[% for j in ?]", "max(% for j in 1..2)", "twice($)", "overlap(?, $)")
	}
	var out strings.Builder
	for _, c := range text {
		switch c {
		case '#':
			out.WriteString(item)
		case '$':
			out.WriteString(anyExpression(r, r.IntN(depth), item))
		case '%':
			out.WriteString(anyExpression(r, r.IntN(depth), oneOf("j", "j", "min(j, "+item+")")))
		case '?':
			out.WriteString(strings.ReplaceAll(oneOf("#", "#", "1", "min(#, 2)", "1..#", "1..2", "[#, 1]", "[2, 1]", "abs(k)", "min(#, k)", "where([1, 2, 2] == #)"), "#", item))
		default:
			out.WriteRune(c)
		}
	}
	return out.String()
}

// A loop is evaluated for all its items at once. That must give what they give one by one.
func TestLoopsAgreeWithTheirItems(t *testing.T) {
	const preamble = asVariables + common + `
let many = [2, 1, 3, 3, 1, 2, 2, 1]
let twice(z) = z + z
let overlap(list, z) = sum(sum(M[1, list] * j) * sum(M[1..2, list][1]) * z for j in list)
let weigh(z) = cos(1..len(flatten(z))) @ flatten(z)
`
	compared := 0
	for seed := range uint64(1500) {
		expr := anyExpression(rand.New(rand.NewPCG(seed, 2)), 3, "ITEM")
		body := func(item string) string { return "weigh(" + strings.ReplaceAll(expr, "ITEM", item) + ")" }
		looped, loopErr := Parse(inTestdata, []byte(preamble+"report r = ["+body("i")+" for i in [1, 3, 2]]"), Options{})
		written, err := Parse(inTestdata, fmt.Appendf(nil, "%sreport r = [%s, %s, %s]", preamble, body("1"), body("3"), body("2")), Options{})
		if err != nil {
			continue
		}
		if compared++; loopErr != nil {
			t.Errorf("seed %d: %v", seed, loopErr)
			continue
		}
		got, want := evaluate(t, looped.Problem, vi.Reports, looped.Problem.Start), evaluate(t, written.Problem, vi.Reports, written.Problem.Start)
		if near(want, want, 0) && !near(got, want, 1e-10) {
			t.Errorf("seed %d: %s is %v in a loop, and %v written out", seed, expr, got, want)
		}
	}
	if compared < 300 {
		t.Errorf("only %d expressions were valid", compared)
	}
}

func TestTheRivalsTotalNeedsNoPairs(t *testing.T) {
	const n = 30_000 // whose pairs are over every limit
	q := make([]float64, n)
	total := 0.0
	for i := range q {
		q[i] = float64(i % 7)
		total += q[i]
	}
	for rivals, want := range map[string]func(i int) float64{
		"q[i] * sum(q[j] for j in 1..n if j != i)":                 func(i int) float64 { return total - q[i] },
		"sum(q[i] * q[j] for j in 1..n if i != j)":                 func(i int) float64 { return total - q[i] },
		"q[i] * mean(q[j] for j in 1..n if j != i)":                func(i int) float64 { return (total - q[i]) / (n - 1) },
		"q[i] * sum(q[j] for j in 1..n if max(j, 2) != max(i, 2))": func(i int) float64 { return total - q[max(i, 1)] },
		"q[i] * sum(q[j] for j in 1..n if firm[j] != firm[i])":     func(i int) float64 { return total - q[i] - q[i^1] },
	} {
		m, err := Parse("m.poise", fmt.Appendf(nil, "let n = %d\nlet firm = flatten(outer(1..n/2, [1, 1]))\nvar q[n]\nminimize %s over q[i] for i in 1..n", n, rivals), Options{})
		if err != nil {
			t.Fatal(err)
		}
		for i, got := range evaluate(t, m.Problem, vi.Operator, q) {
			if math.Abs(got-want(i)) > 1e-9 {
				t.Fatalf("%s: entry %d of V is %v, want %v", rivals, i, got, want(i))
			}
		}
	}
}

func TestTheRivalsTotalIgnoresOnesOwnTerm(t *testing.T) {
	for _, c := range []struct {
		term string
		// The first of nine players chooses odd, and the rest usual, which adds each to the first's V.
		odd, usual, each float64
	}{
		{"q[j]", 1e30, 2, 2},
		{"sqrt(q[j])", 0, 4, 2},
		{"log(q[j])", -1, 1, 0},
		{"(q[j] > 1)", 3, 4, 1},
	} {
		m, err := Parse("m.poise", []byte("var q[9]\nminimize q[i] * sum("+c.term+" for j in 1..9 if j != i) over q[i] for i in 1..9"), Options{})
		if err != nil {
			t.Fatal(err)
		}
		q := slices.Repeat([]float64{c.usual}, 9)
		q[0] = c.odd
		if got := evaluate(t, m.Problem, vi.Operator, q)[0]; got != 8*c.each {
			t.Errorf("%s: the first entry of V is %v, want %v", c.term, got, 8*c.each)
		}
	}
}

// Two firms have m players each, who all move every term through the total Q. The first player
// chooses 0, which the rest of its firm must not feel in their rivals' terms.
func TestTheRivalsTotalIgnoresTheSlopeOfOnesOwnTerm(t *testing.T) {
	const (
		m     = 50
		rival = 4.0
		total = m - 1 + m*rival
	)
	q := slices.Concat([]float64{0}, slices.Repeat([]float64{1}, m-1), slices.Repeat([]float64{rival}, m))
	// These are the derivatives of one rival's term in Q.
	for term, slope := range map[string]float64{
		"sqrt(q[j] * sum(q))": math.Sqrt(rival/total) / 2,
		"log(q[j] / sum(q))":  -1 / total,
	} {
		p := mustParse(t, fmt.Sprintf("let m = %d\nvar q[2*m]\nminimize sum(%s for j in 1..2*m if (j > m) != (i > m)) over q[i] for i in 1..2*m", m, term))
		if got := evaluate(t, p, vi.Operator, q)[:m]; !near(got, slices.Repeat([]float64{m * slope}, m), 1e-12) {
			t.Errorf("%s: the first firm's V is %v, want %v throughout", term, got, m*slope)
		}
	}
}
