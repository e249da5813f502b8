package graph_test

import (
	"math"
	"testing"

	. "github.com/poise/poise/model/internal/graph"
	"github.com/poise/poise/vi"
)

func TestTraits(t *testing.T) {
	g := New()
	x, steady, steered := g.Input(2), g.State(), g.State()
	states := []Transition{{steady, g.Number(0), g.Normal()}, {steered, g.Number(0), g.Add(steered, g.SumAll(x))}}
	row := g.Lookup(g.Const([]float64{1, 2, 3, 4}, 4), g.RowIndex(4))
	for name, c := range map[string]struct {
		noise *Node
		want  vi.Traits
	}{
		"zero spread":    {g.Apply(Exp, g.Scale(0, g.Normal())), vi.Traits{Noise: vi.NoNoise, Differentiable: true, SmoothNoise: true}},
		"normal":         {g.Normal(), vi.Traits{Mirrors: true, Differentiable: true, SmoothNoise: true}},
		"gamma":          {g.Gamma(g.Number(2)), vi.Traits{Differentiable: true, SmoothNoise: true}},
		"gamma of x":     {g.Gamma(x), vi.Traits{SmoothNoise: true}},
		"jump":           {g.Apply(Greater, x, g.Uniform()), vi.Traits{Mirrors: true, Differentiable: true, Jumps: 2, BoundedBranches: true}},
		"jump in noise":  {g.Sign(g.Normal()), vi.Traits{Mirrors: true, Differentiable: true}},
		"table":          {row, vi.Traits{Noise: vi.TableNoise, TableRows: 4, Differentiable: true, RarestEvent: 0.25, BoundedBranches: true}},
		"table and more": {g.Add(row, g.Normal()), vi.Traits{Mirrors: true, Differentiable: true, RarestEvent: 0.25, BoundedBranches: true}},
		"index of x":     {g.Lookup(x, g.Sign(x)), vi.Traits{Noise: vi.NoNoise, SmoothNoise: true}},
		"bernoulli":      {g.Bernoulli(g.Const([]float64{0, 0.875}, 2)), vi.Traits{Mirrors: true, Differentiable: true, RarestEvent: 0.125 * 0.125, BoundedBranches: true}},
		"bernoulli of x": {g.Bernoulli(x), vi.Traits{Mirrors: true, BoundedBranches: true}},
		"categorical":    {g.Categorical(g.Const([]float64{0, 1, 7}, 3)), vi.Traits{Mirrors: true, Differentiable: true, RarestEvent: 0.125, BoundedBranches: true}},
		"poisson":        {g.Poisson(g.Number(0.01)), vi.Traits{Differentiable: true, RarestEvent: -math.Expm1(-0.01), BoundedBranches: true}},
		"state":          {steady, vi.Traits{Noise: vi.MarkovNoise, States: 1, Differentiable: true, SmoothNoise: true}},
		"steered state":  {steered, vi.Traits{Noise: vi.MarkovNoise, States: 1, SmoothNoise: true}},
		"external":       {g.External(nil, g.Add(x, g.Normal()), 2), vi.Traits{}},
	} {
		got := (&Program{Graph: g, Inputs: []*Node{x}, Operator: []*Node{g.Add(x, c.noise)}, States: states}).Traits()
		c.want.Width = max(got.Width, 1)
		c.want.Replays, c.want.Work, c.want.AveragedWork = true, max(got.Work, 1), max(got.AveragedWork, 1)
		c.want.SmoothOperator = c.want.SmoothNoise // V is the only output here.
		if got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestOnlyBoundedNoiseMakesBoundedBranches(t *testing.T) {
	g := New()
	x, first, second := g.Input(), g.Gamma(g.Number(2)), g.Gamma(g.Number(5))
	share := g.Div(first, g.Add(first, second))
	for name, c := range map[string]struct {
		threshold, beside *Node
		want              bool
	}{
		"beta":               {g.Scale(100, share), g.Normal(), true},
		"ratio of gammas":    {g.Div(first, second), x, false},
		"exponential":        {g.Exponential(), x, false},
		"Pareto":             {g.Apply(Pow, g.Uniform(), g.Number(-0.5)), x, false},
		"count":              {g.Poisson(g.Number(3)), x, false},
		"a fading term, too": {share, g.Apply(Exp, g.Sub(g.Normal(), x)), false},
	} {
		operator := g.Add(g.Apply(Greater, x, c.threshold), c.beside)
		if got := (&Program{Graph: g, Inputs: []*Node{x}, Operator: []*Node{operator}}).Traits().BoundedBranches; got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
