package poise

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/method"
	"github.com/poise/poise/model"
	"github.com/poise/poise/vi"
)

func softplusField() *Problem {
	return fieldProblem([]float64{0, 0}, 0.5, func(in, out vi.Block) {
		simd.Apply(simd.Exp, out, simd.Full(in))
		x, y := in.Row(0), in.Row(1)
		for i, e := range out.Data {
			out.Data[i] = e/(1+e) - 2/(1+e*e) + 0.2*in.Data[i]
		}
		simd.Step(out.Row(0), out.Row(0), -0.1, y)
		simd.Step(out.Row(1), out.Row(1), 0.1, x)
	})
}

// The exact moments come from iterating the transition kernel on a grid.
func TestSampleMatchesExactStationaryMoments(t *testing.T) {
	solution := [2]float64{0.32680691, 0.38007645}
	exact := []struct{ step, x, y, squaredError float64 }{
		{0.05, 0.3277947, 0.3814241, 0.0097838},
		{0.1, 0.3288518, 0.3828651, 0.0203391},
		{0.2, 0.3311975, 0.3860585, 0.0441093},
		{0.4, 0.3370160, 0.3939620, 0.1054739},
	}
	options := SampleOptions{Method: method.SGDA{}, Chains: 256, Steps: 20_000}
	for _, want := range exact {
		options.Step = want.step
		s := mustSample(t, softplusField(), options)
		wantSampleStatus(t, s, OK)
		wantMean(t, s.Estimates[0], want.x)
		wantMean(t, s.Estimates[1], want.y)
		squaredError := 0.0
		for i, e := range s.Estimates {
			squaredError += e.SD*e.SD + math.Pow(e.Value-solution[i], 2)
		}
		if math.Abs(squaredError/want.squaredError-1) > 0.01 || len(s.Warnings) > 0 {
			t.Errorf("step %v: squared error %v, want %v; warnings %q", want.step, squaredError, want.squaredError, s.Warnings)
		}
	}

	options.Step, options.Levels = 0.1, 3
	s := mustSample(t, softplusField(), options)
	wantMean(t, s.Estimates[0], 8./3*exact[1].x-2*exact[2].x+exact[3].x/3)
	// Independent levels would make the interval more than three times as wide as a plain one.
	if plain := 2 * 1.97 * math.Sqrt(0.1377/(256*20_000)); s.Estimates[0].High-s.Estimates[0].Low > 1.3*plain || len(s.Warnings) > 0 {
		t.Errorf("extrapolated %+v with warnings %q, want a width near %v", s.Estimates[0], s.Warnings, plain)
	}
}

// A linearStep maps the state (x, g) and two noises to the next state.
type linearStep func(x, g, u1, u2 [2]float64) (nextX, nextG [2]float64)

// stationaryCovariance iterates Σ = AΣAᵀ + σ²BBᵀ, reading A and B off the step's columns.
func stationaryCovariance(step linearStep, sigma float64) *mat.Dense {
	columns := mat.NewDense(4, 8, nil)
	for i := range 8 {
		var in [4][2]float64
		in[i/2][i%2] = 1
		x, g := step(in[0], in[1], in[2], in[3])
		columns.SetCol(i, append(x[:], g[:]...))
	}
	a, b := columns.Slice(0, 4, 0, 4), columns.Slice(0, 4, 4, 8)
	var fresh, carried mat.Dense
	fresh.Mul(b, b.T())
	fresh.Scale(sigma*sigma, &fresh)
	covariance := mat.NewDense(4, 4, nil)
	for range 2000 {
		carried.Product(a, covariance, a.T())
		covariance.Add(&carried, &fresh)
	}
	return covariance
}

func TestSampleMatchesLinearCovariances(t *testing.T) {
	const gamma = 0.2
	j := [4]float64{0.6, 1.5, -0.5, 0.9}
	type pair = [2]float64
	v := func(x, u pair) pair { return pair{j[0]*x[0] + j[1]*x[1] + u[0], j[2]*x[0] + j[3]*x[1] + u[1]} }
	move := func(x pair, step float64, g pair) pair { return pair{x[0] - step*g[0], x[1] - step*g[1]} }
	seg := func(alpha float64, same bool, shrink float64) linearStep {
		return func(x, _, u1, u2 pair) (pair, pair) {
			if same {
				u2 = u1
			}
			u1, u2 = move(pair{}, -shrink, u1), move(pair{}, -shrink, u2)
			return move(x, alpha*gamma, v(move(x, gamma, v(x, u1)), u2)), pair{}
		}
	}
	cases := []struct {
		method Method
		batch  int
		step   linearStep
	}{
		{method.SGDA{}, 1, func(x, _, u, _ pair) (pair, pair) { return move(x, gamma, v(x, u)), pair{} }},
		{method.SEG{}, 1, seg(1, false, 1)},
		{method.SEG{}, 4, seg(1, false, 0.5)},
		{method.SEG{UpdateRatio: 0.5}, 1, seg(0.5, false, 1)},
		{method.SEG{SameSample: true}, 1, seg(1, true, 1)},
		{method.SEG{SameSample: true}, 4, seg(1, true, 0.5)},
		{method.OGDA{}, 1, func(x, g, u, _ pair) (pair, pair) {
			g = v(move(x, gamma, g), u)
			return move(x, gamma, g), g
		}},
	}
	p := planarGame(j, 3, -2)
	oracle := p.Oracle.(fieldOracle)
	game := oracle.field
	oracle.field = func(in, out vi.Block) {
		game(in, out)
		if out.Rows() > 2 {
			simd.Apply(simd.Mul, out.Slice(2, 3), simd.Row(in.Row(0)), simd.Row(in.Row(1)))
		}
	}
	p.Oracle, p.Reports = oracle, []vi.Report{{Array: vi.Array{Name: "product"}}}
	for _, c := range cases {
		t.Run(fmt.Sprintf("%s%v/batch %d", c.method.Name(), c.method, c.batch), func(t *testing.T) {
			s := mustSample(t, p, SampleOptions{Method: c.method, Step: gamma, Batch: c.batch, Steps: 8000})
			wantSampleStatus(t, s, OK)
			want := stationaryCovariance(c.step, 0.5)
			for i := range 2 {
				wantMean(t, s.Estimates[i], 0)
				if got := math.Pow(s.Estimates[i].SD, 2); math.Abs(got/want.At(i, i)-1) > 0.03 {
					t.Errorf("variance %d is %v, want %v", i, got, want.At(i, i))
				}
			}
			wantMean(t, s.Estimates[2], want.At(0, 1))
		})
	}
}

func TestSampleIntervalsCover(t *testing.T) {
	const games = 500
	// Side by side, independent copies of a game serve as so many seeds.
	p := fieldProblem(slices.Repeat([]float64{1}, 2*games), 0.5, func(in, out vi.Block) {
		half := len(in.Data) / 2
		simd.Step(out.Data[:half], in.Data[:half], -1, in.Data[half:])
		simd.Step(out.Data[half:], in.Data[half:], 1, in.Data[:half])
	})
	for _, options := range []SampleOptions{
		{Method: method.SGDA{}, Chains: 1, Steps: 2000},
		{Method: method.OGDA{}, Chains: 1, Steps: 2000, Interval: RandomScaling},
		{Method: method.SEG{}, Chains: 3, Steps: 700},
		{Method: method.SGDA{}, Chains: 16, Steps: 300, Levels: 2},
	} {
		options.Step = 0.2
		s := mustSample(t, p, options)
		covered := 0
		for _, e := range s.Estimates {
			if e.Low <= 0 && 0 <= e.High {
				covered++
			}
		}
		if share := float64(covered) / (2 * games); share < 0.93 || share > 0.97 {
			t.Errorf("%s from %d chains of %s covers %v", s.Interval, s.Chains, s.Method, share)
		}
	}
}

func TestSampleEffectiveSize(t *testing.T) {
	for _, step := range []float64{0.02, 0.2, 1, 1.5} {
		for _, chains := range []int{1, 64} {
			options := SampleOptions{Method: method.SGDA{}, Step: step, Chains: chains, Steps: int64(640_000 / chains)}
			s := mustSample(t, autoregression(0), options)
			want := 640_000 * step / (2 - step)
			if e := s.Estimates[0]; math.Abs(e.ESS/want-1) > 0.15 || e.RHat > 1.02 {
				t.Errorf("step %v, %d chains: ESS %v, want %v; R-hat %v", step, chains, e.ESS, want, e.RHat)
			}
		}
	}
}

func TestSampleBurnsInForAsLongAsTheStartShows(t *testing.T) {
	for _, start := range []float64{0, 1, 1e9} {
		for _, step := range []float64{0.01, 0.3} {
			s := mustSample(t, autoregression(start), SampleOptions{Method: method.SGDA{}, Step: step})
			// What is left of the start must be far below the mean's standard error, of about 1e-3.
			needed := math.Log(max(start, 0.01)/1e-4) / -math.Log1p(-step)
			if burn := float64(s.Burn); burn < needed || burn > 20*needed+64 || len(s.Warnings) > 0 {
				t.Errorf("start %v, step %v: burn-in %v, need %.0f; warnings %q", start, step, burn, needed, s.Warnings)
			}
			wantMean(t, s.Estimates[0], 0)
		}
	}
}

func TestSampleWarnsOfAShortBurnIn(t *testing.T) {
	s := mustSample(t, autoregression(3), SampleOptions{Method: method.SGDA{}, Step: 0.1, Chains: 512, Steps: 2000, Burn: NoBurn})
	if len(s.Warnings) != 1 || !strings.Contains(s.Warnings[0], "raise --burn") {
		t.Errorf("warnings %q", s.Warnings)
	}
}

func TestSampleFollowsASchedule(t *testing.T) {
	// With steps 1/(t + 1), x is 1/(t + 1) after step t.
	p := FromDeterministic([]float64{1}, func(x, v []float64) { v[0] = x[0] })
	schedule := &Schedule{Name: "1/(t+1)", At: func(t int64) float64 { return 1 / float64(t+1) }}
	s := mustSample(t, p, SampleOptions{Method: method.SGDA{}, Schedule: schedule, Chains: 1, Burn: 3, Steps: 6, Thin: 2})
	for i, want := range []float64{1. / 6, 1. / 8, 1. / 10} {
		if got := s.Draws.Data[i]; math.Abs(got-want) > 1e-15 {
			t.Errorf("draw %d is %v, want %v", i, got, want)
		}
	}
	if s.Step != 0.5 || s.Schedule != "1/(t+1)" || s.OracleCalls != 9 || !slices.Equal(s.Draws.Shape, []int{1, 3, 1}) {
		t.Errorf("got %+v", s)
	}
}

func TestSampleSummarizesItsOwnDraws(t *testing.T) {
	for _, steps := range []int64{1, 2, 3, 7, 100, 4099} {
		s := mustSample(t, boundedGame(), SampleOptions{Step: 0.1, Chains: 3, Steps: steps, Burn: 5, Thin: 1, Levels: 2})
		if !slices.Equal(s.Means.Shape, []int{2, 3, 4}) || !slices.Equal(s.Draws.Shape, []int{2, 3, int(steps), 4}) {
			t.Fatalf("shapes %v and %v", s.Means.Shape, s.Draws.Shape)
		}
		for q, e := range s.Estimates {
			var means [2]float64
			var squares float64
			for chain := range 6 {
				mean := 0.0
				for draw := range int(steps) {
					x := s.Draws.Data[(chain*int(steps)+draw)*4+q]
					if mean += x / float64(steps); chain < 3 {
						squares += x * x
					}
				}
				if means[chain/3] += mean / 3; math.Abs(s.Means.Data[chain*4+q]-mean) > 1e-12 {
					t.Errorf("%d steps: chain %d has mean %v of %s, want %v", steps, chain, s.Means.Data[chain*4+q], e.Name, mean)
				}
			}
			n := 3 * float64(steps)
			variance := (squares - n*means[0]*means[0]) / (n - 1)
			if math.Abs(e.Value-(2*means[0]-means[1])) > 1e-12 || math.Abs(e.SD*e.SD-variance) > 1e-12 {
				t.Errorf("%d steps: %+v, want means %v and variance %v", steps, e, means, variance)
			}
		}
	}
}

func TestSampleKeepsItsDigitsFarFromZero(t *testing.T) {
	p := FromFunc([]float64{1e9}, func(x, v []float64, rng *rand.Rand) { v[0] = x[0] - 1e9 + 0.01*rng.NormFloat64() })
	e := mustSample(t, p, SampleOptions{Method: method.SGDA{}, Step: 1, Steps: 1000}).Estimates[0]
	if wantMean(t, e, 1e9); math.Abs(e.SD/0.01-1) > 0.02 {
		t.Errorf("sd %v, want 0.01", e.SD)
	}
}

func TestSampleReportsLeaveTheChainsAlone(t *testing.T) {
	f := func(x, v []float64, rng *rand.Rand) {
		if v[0] = x[0] + rng.NormFloat64(); len(v) > 1 {
			v[1] = x[0] * x[0]
		}
	}
	for _, m := range []Method{method.SGDA{}, method.SEG{}, method.SEG{SameSample: true}, method.OGDA{}} {
		options := SampleOptions{Method: m, Step: 0.1, Chains: 2, Steps: 200, Batch: 2, Thin: 1}
		plain := mustSample(t, FromFunc([]float64{1}, f), options)
		tracked := mustSample(t, FromFunc([]float64{1}, f, Var{Name: "x"}, Report{Name: "square"}), options)
		for i, x := range plain.Draws.Data {
			if got := tracked.Draws.Data[2*i:]; got[0] != x || got[1] != x*x {
				t.Fatalf("%s, draw %d: got %v, want %v and its square", m.Name(), i, got[:2], x)
			}
		}
	}
}

// opaqueMethod gets none of the shortcuts that the driver takes with a method that it knows.
type opaqueMethod struct{ Method }

// A wrappingOracle passes requests on, and hides what else its samplers can do.
type wrappingOracle struct{ vi.Oracle }

func (o wrappingOracle) Open(r vi.Request) (vi.Sampler, error) {
	s, err := o.Oracle.Open(r)
	return struct{ vi.Sampler }{s}, err
}

func TestSampleOfARegressionTakesShortcutsThatChangeNoBit(t *testing.T) {
	const source = `
var b in [-0.1, 1]
var w[5] in [-1, 0.3]
var free[2]
var u[4]
random f[5] ~ normal(0, 1)
random g[4] ~ normal(0, 1)
minimize softplus(b + w @ f) - (f[1] > 0) * (b + w @ f) + (u @ g - 1)^2 + sum(free - b)^2 over b, w, free, u
`
	m, err := model.Parse("regression", []byte(source), model.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, plain := range []Method{method.SGDA{}, method.SEG{}} {
		for _, step := range []float64{0.02, 5} {
			options := SampleOptions{Method: plain, Step: step, Chains: 20, Steps: 1000, Burn: 11}
			got := mustSample(t, m.Problem, options)
			wrapped := *m.Problem
			wrapped.Oracle = wrappingOracle{wrapped.Oracle}
			if other := mustSample(t, &wrapped, options); step < 1 {
				wantSameSamples(t, got, other)
			}
			options.Method = opaqueMethod{plain}
			if wantSameSamples(t, got, mustSample(t, m.Problem, options)); (got.Status == Diverged) != (step > 1) {
				t.Errorf("%s at step %v ends %s", plain.Name(), step, got.Status)
			}
		}
	}
}

func TestSampleStepsHiddenVariablesUnseen(t *testing.T) {
	p := FromFunc([]float64{0, 0}, func(x, v []float64, rng *rand.Rand) {
		v[0], v[1] = x[0]-3+rng.NormFloat64(), x[1]-2*x[0]
	}, Var{Name: "m"}, Var{Name: "x"})
	p.Variables[0].Role = vi.Hidden
	s := mustSample(t, p, SampleOptions{Step: 0.2, Steps: 1000})
	if len(s.Estimates) != 1 || s.Estimates[0].Name != "x" {
		t.Fatalf("estimates %+v", s.Estimates)
	}
	wantMean(t, s.Estimates[0], 6)
}

func TestSampleStarts(t *testing.T) {
	still := FromDeterministic([]float64{1, 2, 3}, func(_, _ []float64) {}, Var{Name: "a", Set: AtLeast(0)}, Var{Name: "b"}, Var{Name: "c"})
	still.DrawStart = func(seed uint64, start []float64) { start[2] = float64(seed % 1000) }
	options := SampleOptions{Run: Run{Start: map[string]float64{"a": -5, "d": 1}}, Chains: 2000, Steps: 4, Burn: NoBurn}
	s := mustSample(t, still, options)
	if a, b, c := s.Estimates[0], s.Estimates[1], s.Estimates[2]; a.Value != 0 || b.Value != 2 || b.RHat != 1 || b.Low != 2 || !math.IsInf(c.RHat, 1) {
		t.Errorf("estimates %+v", s.Estimates)
	}
	wantMean(t, s.Estimates[2], 499.5)
	wantSampleStatus(t, s, Unmixed)
	if len(s.Warnings) != 1 || !strings.Contains(s.Warnings[0], "the start has d,") {
		t.Errorf("warnings %q", s.Warnings)
	}

	options.Spread = 7
	if b := mustSample(t, still, options).Estimates[1]; math.Abs(b.SD-7) > 0.4 {
		t.Errorf("spread starts have sd %v, want 7", b.SD)
	}
}

func TestSampleRunsABlackBox(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	p := FromBlackBox([]float64{0}, func(x, v []float64) error {
		v[0], v[1] = x[0]-1+rng.NormFloat64(), 2*x[0]
		return nil
	}, Var{Name: "x"}, Report{Name: "double"})
	for _, m := range []Method{method.SEG{}, method.OGDA{}} {
		s := mustSample(t, p, SampleOptions{Run: Run{Threads: 1}, Method: m, Step: 0.2, Chains: 300, Steps: 200, Levels: 2})
		wantMean(t, s.Estimates[0], 1)
		wantMean(t, s.Estimates[1], 2)
		if len(s.Warnings) != 1 || !strings.Contains(s.Warnings[0], "independent noise") {
			t.Errorf("warnings %q", s.Warnings)
		}
	}
	file := t.TempDir() + "/file"
	wantBadSampleOption(t, p, SampleOptions{Method: method.SEG{SameSample: true}}, "same-sample")
	wantBadSampleOption(t, p, SampleOptions{Run: Run{Checkpoint: file}}, "checkpoint")
	wantBadSampleOption(t, p, SampleOptions{Run: Run{Shard: Shard{1, 2}, Save: file}}, "shard")
}

// With an oracle that does nothing, all the time is the driver's and the statistics'.
func BenchmarkSampleDriver(b *testing.B) {
	for _, size := range []struct{ dim, chains, steps int }{{2, 1, 1_000_000}, {2, 2000, 10_000}, {100, 2000, 500}, {100_000, 64, 500}} {
		b.Run(fmt.Sprintf("%d coordinates, %d chains", size.dim, size.chains), func(b *testing.B) {
			p := fieldProblem(make([]float64, size.dim), 0, nil)
			p.Oracle = idleOracle{}
			for b.Loop() {
				Sample(b.Context(), p, SampleOptions{Run: Run{Threads: 1}, Method: method.SGDA{}, Chains: size.chains, Steps: int64(size.steps), Burn: NoBurn})
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*size.chains*size.steps), "ns/chain-step")
		})
	}
}

type idleOracle struct{}

func (idleOracle) Open(vi.Request) (vi.Sampler, error) { return idleOracle{}, nil }
func (idleOracle) Seed([]uint64)                       {}
func (idleOracle) Draw()                               {}
func (idleOracle) Eval(_, _ Block) error               { return nil }
func (idleOracle) State(_ int, to []uint64) []uint64   { return to }
func (idleOracle) Restore(int, []uint64) error         { return nil }
func (idleOracle) Close() error                        { return nil }
