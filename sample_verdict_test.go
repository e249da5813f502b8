package poise

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/poise/poise/internal/memory"
	"github.com/poise/poise/internal/parallel"
	"github.com/poise/poise/method"
	"github.com/poise/poise/vi"
)

func TestSampleJudgesGrowth(t *testing.T) {
	rotation := planarGame([4]float64{2e-4, 1, -1, 2e-4}, 1, 1)
	escape := fieldProblem([]float64{1e-9}, 1e-12, func(x, v vi.Block) {
		for i, z := range x.Data {
			v.Data[i] = z*z*z - z
		}
	})
	for _, c := range []struct {
		name    string
		problem *Problem
		options SampleOptions
		status  Status
		reason  string
	}{
		{"spiral", rotation, SampleOptions{Method: method.SGDA{}}, Diverged, "64 of 64 chains grew geometrically"},
		{"short spiral", rotation, SampleOptions{Method: method.SGDA{}, Chains: 1, Steps: 1500, Burn: NoBurn}, Diverged, "geometrically"},
		{"overflow", rotation, SampleOptions{Method: method.SGDA{}, Chains: 8, Steps: 1e12, Burn: NoBurn}, Diverged, "overflowed"},
		{"slow spiral", rotation, SampleOptions{Method: method.SGDA{}, Steps: 400, Burn: NoBurn}, Unmixed, "outwards"},
		{"extragradient", rotation, SampleOptions{Method: method.SEG{}}, OK, ""},
		{"optimistic", rotation, SampleOptions{Method: method.OGDA{}}, OK, ""},
		{"random walk", planarGame([4]float64{}, 0, 0), SampleOptions{Chains: 2000, Steps: 500, Burn: NoBurn}, Unmixed, "R-hat"},
		{"escape to a solution", escape, SampleOptions{Steps: 1000}, OK, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.options.Step = 0.1
			s := mustSample(t, c.problem, c.options)
			wantSampleStatus(t, s, c.status)
			if !strings.Contains(s.Reason, c.reason) || (len(s.Estimates) == 0) != (c.status == Diverged) {
				t.Errorf("reason %q, with %d estimates", s.Reason, len(s.Estimates))
			}
		})
	}
}

func TestSampleNoticesHeavyTails(t *testing.T) {
	cauchy := func(rng *rand.Rand) float64 { return rng.NormFloat64() / rng.NormFloat64() }
	lognormal := func(rng *rand.Rand) float64 { return math.Exp(rng.NormFloat64()) }
	for _, c := range []struct {
		name    string
		noise   func(*rand.Rand) float64
		chains  int
		status  Status
		noticed bool
	}{
		{"Cauchy", cauchy, 64, Unmixed, true},
		{"Cauchy in one chain", cauchy, 1, OK, true},
		{"lognormal", lognormal, 64, OK, false},
		{"lognormal in one chain", lognormal, 1, OK, false},
	} {
		p := FromFunc([]float64{0}, func(x, v []float64, rng *rand.Rand) { v[0] = x[0] - c.noise(rng) })
		s := mustSample(t, p, SampleOptions{Method: method.SGDA{}, Step: 0.2, Chains: c.chains, Burn: 100})
		said := s.Reason + strings.Join(s.Warnings, "")
		if s.Status != c.status || strings.Contains(said, "heavy tails") != c.noticed {
			t.Errorf("%s: %s, saying %q", c.name, s.Status, said)
		}
	}
}

func TestSampleNamesWhatIsNotFinite(t *testing.T) {
	for row, want := range []string{"the operator on x became -Inf in step 4 of chain 1", "the report r became -Inf in step 3 of chain 1"} {
		// The bounds would turn an infinite step into a finite point.
		p := FromDeterministic([]float64{0}, func(x, v []float64) {
			if v[0] = -1; x[0] == 3 {
				v[row] = math.Inf(-1)
			}
		}, Var{Name: "x", Set: Between(0, 5)}, Report{Name: "r"})
		s := mustSample(t, p, SampleOptions{Method: method.SGDA{}, Step: 1, Burn: NoBurn})
		if wantSampleStatus(t, s, Diverged); !strings.HasPrefix(s.Reason, want) {
			t.Errorf("reason %q, want %q", s.Reason, want)
		}
	}
}

func TestSampleFindsChainsAtDifferentSolutions(t *testing.T) {
	wavy := fieldProblem([]float64{0, 0}, 0.5, func(in, out vi.Block) {
		for i, x := range in.Row(0) {
			y := in.Row(1)[i]
			out.Row(0)[i], out.Row(1)[i] = 2*x+10*math.Cos(x)+y, 2*y+10*math.Sin(y)-x
		}
	})
	options := SampleOptions{Steps: 1000}
	wantSampleStatus(t, mustSample(t, wavy, options), OK)
	options.Spread = 5
	s := mustSample(t, wavy, options)
	if wantSampleStatus(t, s, Unmixed); len(s.Estimates) != 2 {
		t.Errorf("estimates %+v", s.Estimates)
	}
}

func TestSampleAdmitsWhereExtrapolationFails(t *testing.T) {
	// The solution is x = 0 unless push is negative. Only at push = 0 is the bias of order √step.
	atBound := func(push float64) *Problem {
		return FromFunc([]float64{0}, func(x, v []float64, rng *rand.Rand) { v[0] = x[0] + push + rng.NormFloat64() }, Var{Name: "x", Set: AtLeast(0)})
	}
	options := SampleOptions{Method: method.SGDA{}, Step: 0.01, Chains: 32, Levels: 2}
	s := mustSample(t, atBound(0), options)
	var means [2]float64
	for i, mean := range s.Means.Data {
		means[i/32] += mean
	}
	if order := math.Log2(means[1] / means[0]); math.Abs(order-0.5) > 0.1 {
		t.Errorf("the bias has order %v, want 0.5", order)
	}
	if len(s.Warnings) != 1 || !strings.Contains(s.Warnings[0], "a bound of x; of a bias of order √step about 59% remains") {
		t.Errorf("warnings %q", s.Warnings)
	}
	for _, push := range []float64{1, -1} {
		if s := mustSample(t, atBound(push), options); len(s.Warnings) > 0 {
			t.Errorf("push %v: warnings %q", push, s.Warnings)
		}
	}
}

func TestSampleTellsAKinkFromALargeStep(t *testing.T) {
	problem := func(field func(x float64) float64) *Problem {
		return fieldProblem([]float64{0}, 1, func(x, v vi.Block) {
			for i, z := range x.Data {
				v.Data[i] = field(z)
			}
		})
	}
	kink := problem(func(x float64) float64 { return min(x, 5*x) })
	smooth := problem(func(x float64) float64 { return math.Expm1(4*x) / 4 })
	for _, c := range []struct {
		problem *Problem
		levels  int
		want    string
	}{{kink, 2, "--levels 3"}, {kink, 3, "more slowly than the step"}, {smooth, 2, "--levels 3"}, {smooth, 3, ""}} {
		s := mustSample(t, c.problem, SampleOptions{Method: method.SGDA{}, Step: 0.015, Levels: c.levels})
		if got := strings.Join(s.Warnings, "\n"); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%d levels: warnings %q, want %q", c.levels, got, c.want)
		}
	}
}

func TestSampleGivesAnUnseenEventAnInterval(t *testing.T) {
	p := FromFunc([]float64{0}, func(x, v []float64, rng *rand.Rand) { v[0] = x[0] + rng.NormFloat64() }, Var{Name: "x"}, Report{Name: "never", Indicator: true})
	s := mustSample(t, p, SampleOptions{Step: 0.1, Steps: 1000})
	if e, want := s.Estimates[1], 3.689/s.Estimates[0].ESS; e.Low != 0 || math.Abs(e.High/want-1) > 0.01 {
		t.Errorf("got %+v, want an upper end of %v", e, want)
	}
}

func TestSampleSettlesWithoutNoise(t *testing.T) {
	for _, solution := range []float64{0, 0.3} {
		p := FromDeterministic([]float64{1}, func(x, v []float64) { v[0] = x[0] - solution })
		s := mustSample(t, p, SampleOptions{Step: 0.1, Chains: 8})
		wantSampleStatus(t, s, OK)
		if e := s.Estimates[0]; e.Low > solution*(1+1e-14) || e.High < solution*(1-1e-14) || e.High-e.Low > 1e-14 || len(s.Warnings) > 0 {
			t.Errorf("got %+v, with warnings %q", e, s.Warnings)
		}
	}
}

func wantBadSampleOption(t *testing.T, p *Problem, options SampleOptions, option string) {
	t.Helper()
	_, err := Sample(t.Context(), p, options)
	if bad, ok := errors.AsType[*OptionError](err); !ok || bad.Option != option {
		t.Errorf("got error %v, want one about %s", err, option)
	}
}

func TestSampleRefusesBadOptions(t *testing.T) {
	file := t.TempDir() + "/file"
	falling := &Schedule{Name: "1-t/100", At: func(t int64) float64 { return 1 - float64(t)/100 }}
	for option, cases := range map[string][]SampleOptions{
		"step":         {{Step: -1}, {Step: math.NaN()}, {Step: math.Inf(1)}, {Schedule: falling}, {Schedule: falling, Step: 1}, {Schedule: &Schedule{}}},
		"romberg":      {{Schedule: falling, Levels: 2}},
		"update-ratio": {{Method: method.SEG{UpdateRatio: -1}}},
		"chains":       {{Chains: -1}, {Chains: math.MaxInt}},
		"steps":        {{Steps: -1}, {Steps: math.MaxInt64}},
		"burn":         {{Burn: -2}},
		"batch":        {{Batch: -1}},
		"levels":       {{Levels: -1}, {Levels: 100}},
		"spread":       {{Spread: -1}},
		"thin":         {{Thin: -1}, {Thin: 11, Steps: 10}},
		"interval":     {{Interval: "bootstrap"}, {Interval: AcrossChains, Chains: 1}},
		"shard":        {{Run: Run{Shard: Shard{1, 2}}}, {Run: Run{Shard: Shard{1, 65}, Save: file}}},
		"save":         {{Run: Run{Save: file, Checkpoint: file}}},
		"start":        {{Run: Run{Start: map[string]float64{"z": 1}}}, {Run: Run{Start: map[string]float64{"x[1]": math.NaN()}}}},
	} {
		for _, options := range cases {
			wantBadSampleOption(t, autoregression(0), options, option)
		}
	}
}

func TestSampleRefusesWhatCannotFit(t *testing.T) {
	_, err := Sample(t.Context(), autoregression(0), SampleOptions{Chains: 1e9, Steps: 1e15, Thin: 1})
	if _, ok := errors.AsType[*memory.Error](err); !ok || !strings.Contains(err.Error(), "larger --thin") {
		t.Errorf("got error %v", err)
	}
}

type panickyMethod struct{ method.SGDA }

func (panickyMethod) Step(vi.Walk, Block, []Block, float64) { panic("boom") }

type partialMethod struct{ method.SGDA }

func (partialMethod) Step(w vi.Walk, x Block, _ []Block, step float64) {
	w.Move(x.Slice(1, 2), x.Slice(1, 2), step, w.Sample(x).Slice(1, 2))
}

func TestSampleRefusesAMoveOfSomeRows(t *testing.T) {
	_, err := Sample(t.Context(), softplusField(), SampleOptions{Method: partialMethod{}})
	if err == nil || !strings.Contains(err.Error(), "not shaped like x") {
		t.Errorf("got error %v", err)
	}
}

func TestSampleNoticesAFailureThatDoesNotRepeat(t *testing.T) {
	calls := 0
	p := FromFunc([]float64{0}, func(x, v []float64, rng *rand.Rand) {
		if calls++; calls == 3000 {
			v[0] = math.Inf(1)
			return
		}
		v[0] = x[0] + rng.NormFloat64()
	})
	p.Variables[0].Set = Between(-100, 100)
	options := SampleOptions{Run: Run{Threads: 1}, Method: method.SGDA{}, Step: 0.1, Chains: 8, Burn: 10}
	wantSampleStatus(t, mustSample(t, p, options), Diverged)
}

func TestSampleReturnsTheFailuresOfUsersCode(t *testing.T) {
	_, err := Sample(t.Context(), autoregression(0), SampleOptions{Method: panickyMethod{}})
	if failure, ok := errors.AsType[*parallel.PanicError](err); !ok || failure.Value != "boom" {
		t.Errorf("got error %v", err)
	}
	broken := errors.New("broken")
	_, err = Sample(t.Context(), FromBlackBox([]float64{0}, func(_, _ []float64) error { return broken }), SampleOptions{})
	if !errors.Is(err, broken) {
		t.Errorf("got error %v", err)
	}
}
