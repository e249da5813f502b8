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
random common ~ bernoulli(1 - 1e-5)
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
		"(1 - common) / u":                      1,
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
		if got := p.Tails(p.Start, []float64{7000})[0]; !(math.Abs(1/got-1/want) < 0.03) {
			t.Errorf("%s has index %v, want %v", noise, got, want)
		}
	}
}

func TestWhatCannotHappenMakesNoTail(t *testing.T) {
	for _, source := range []string{
		// The stock settles above 10.
		"state stock\nrandom u ~ uniform(0, 2)\nadvance stock to stock / 2 + 5 + u\noperator x - 1 / (stock + u)",
		// The events grow rare as fast as their weights grow large.
		"random p ~ beta(1.25, 2)\nrandom treated ~ bernoulli(p)\noperator x - treated / p",
		"random rate ~ exponential(1)\nrandom n ~ poisson(rate^3)\noperator x - n / rate",
		// All twenty are down with a chance of 1e-26.
		"random up[20] ~ bernoulli(0.95)\nrandom wind ~ exponential(1)\noperator x - 1 / (sum(up) + wind)",
		"random g ~ gamma(1e5, 1e-5)\noperator x - 1 / g",
	} {
		p := mustParse(t, "var x\n"+source+" on x")
		if got := p.Tails(p.Start, []float64{0}); got != nil && got[0] < 2 {
			t.Errorf("%q has index %v, though it has a variance", source, got[0])
		}
	}
}
