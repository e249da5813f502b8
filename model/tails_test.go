package model

import (
	"math"
	"testing"
)

func TestAModelKnowsItsTails(t *testing.T) {
	const declared = `
var x
random u ~ uniform(0, 1)
random v[40] ~ uniform(0, 1)
random z ~ normal(0, 1)
random s ~ student_t(1.25)
random g ~ gamma(3 + x, 1)
random e ~ exponential(1)
random rare ~ bernoulli(1e-6)
random count ~ poisson(1e-4)
operator x + 1000 * z + `
	light := math.Inf(1)
	for noise, want := range map[string]float64{
		"u^(-1 / 1.2)":                          1.2,
		"(1 - u)^(-1 / 1.5)":                    1.5,
		"s":                                     1.25,
		"exp(e / 1.1)":                          1.1,
		"1 / g^3":                               1,
		"max(z + 1 / u, 5000)":                  1,
		"rare / u":                              1,
		"count / u":                             1,
		"(z > 0) / u":                           1,
		"sum((-1)^(1..40) / v)":                 1,
		"sum(v^(-1 / (1 + abs((1..40) - 17))))": 1,
		"exp(-sum(log(v)) / 1.5)":               1.5,
		"min(1 / u, 1000)":                      light,
		"1 / (1 + u)":                           light,
		"sigmoid(exp(z / 2) - 50)":              light,
		"1e12 * sigmoid(exp(z / 2) - 25)":       light,
	} {
		p := mustParse(t, declared+noise+" on x")
		if got := p.Tails(p.Start, []float64{7000})[0].Index; !(math.Abs(1/got-1/want) < 0.03) {
			t.Errorf("%s has index %v, want %v", noise, got, want)
		}
	}
}

func TestOnlyADrawWithAVarianceHasAReach(t *testing.T) {
	p := mustParse(t, "var x[2]\nrandom y ~ lognormal(0, 2)\nrandom u ~ uniform(0, 1)\noperator x - [y, 1 / u] on x")
	// Once in a million, a normal draw passes 4.75.
	tails, want := p.Tails(p.Start, []float64{1, 1}), math.Exp(2*4.75)
	if !(tails[0].Index > 2 && math.Abs(tails[0].Reach/want-1) < 0.3 && tails[1].Reach < 1) {
		t.Errorf("got %+v, want reaches near %.0f and 0", tails, want)
	}
}
