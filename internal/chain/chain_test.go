package chain

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/internal/stats"
	"github.com/poise/poise/method"
	"github.com/poise/poise/set"
	"github.com/poise/poise/vi"
)

// A telegraph has V = x − s and the report x·s, where s = ±1 flips with a small chance at each draw.
type telegraph struct {
	*simd.Streams
	sign    []float64
	uniform vi.Block
}

const flip = 0.05

func telegraphProblem() *vi.Problem {
	return &vi.Problem{
		Oracle: &telegraph{}, Traits: vi.Traits{Noise: vi.MarkovNoise, Replays: true}, Start: []float64{0},
		Variables: []vi.Variable{{Array: vi.Array{Name: "x"}}}, Reports: []vi.Report{{Array: vi.Array{Name: "product"}}},
	}
}

func (*telegraph) Open(r vi.Request) (vi.Sampler, error) {
	return &telegraph{simd.NewStreams(r.Lanes), make([]float64, r.Lanes), vi.NewBlock(1, r.Lanes)}, nil
}

func (o *telegraph) OpenFactored(r vi.Request) (vi.Sampler, func() []simd.Product, error) {
	s, err := o.Open(r)
	return s, func() []simd.Product { return nil }, err
}

func (*telegraph) Pure() bool { return true }

func (s *telegraph) Seed(seeds []uint64) {
	s.Streams.Seed(seeds)
	for lane := range s.sign {
		s.sign[lane] = 1
	}
}

func (s *telegraph) Draw() {
	s.Uniform(s.uniform)
	for lane, u := range s.uniform.Data {
		if u < flip {
			s.sign[lane] *= -1
		}
	}
}

func (s *telegraph) Eval(in, out vi.Block) error {
	for lane, x := range in.Data {
		if out.Data[lane] = x - s.sign[lane]; out.Rows() > 1 {
			out.Row(1)[lane] = x * s.sign[lane]
		}
	}
	return nil
}

func (s *telegraph) State(lane int, to []uint64) []uint64 {
	return s.Streams.State(lane, append(to, math.Float64bits(s.sign[lane])))
}

func (s *telegraph) Restore(lane int, state []uint64) error {
	s.sign[lane] = math.Float64frombits(state[0])
	return s.Streams.Restore(lane, state[1:])
}

func (*telegraph) Close() error { return nil }

// finish runs in rounds of the given lengths.
func finish(t *testing.T, c Config, plan Plan, round func() int64) *Record {
	t.Helper()
	plan.Chains, plan.Quantities = c.Chains, len(c.Shown())
	run, err := NewRun(c, plan, 0, c.Chains)
	if err != nil {
		t.Fatal(err)
	}
	defer run.Close()
	for !run.Record.Finished() {
		run.round = round()
		if err := run.Advance(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	return &run.Record
}

func atOnce() int64 { return 1 << 40 }

// The report must see the Markov state that drives the chain, not a copy with a path of its own.
func TestReportsShareTheMarkovState(t *testing.T) {
	c := Config{Problem: telegraphProblem(), Method: method.SGDA{}, Step: 0.1, Chains: 64, Reports: true}
	r := finish(t, c, Plan{Burn: 200, Steps: 5000, Levels: 2}, atOnce)
	for level, step := range []float64{0.1, 0.2} {
		const rho = 1 - 2*flip
		var a stats.Analyst
		got, want := a.Summarize(r.Series(level, 1, r.Lengths())).Mean, step*rho/(1-(1-step)*rho)
		if math.Abs(got-want) > a.AcrossChains(0.9999) {
			t.Errorf("step %v: E xs = %v, want %v", step, got, want)
		}
	}
}

func TestRoundsAndThreadsChangeNoBit(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, m := range []vi.Method{method.SGDA{}, method.SEG{SameSample: true}, method.OGDA{}} {
		c := Config{Problem: telegraphProblem(), Method: m, Step: 0.1, Batch: 3, Chains: 300, Reports: true}
		plan := Plan{Burn: 17, Steps: 700, Thin: 9, Levels: 2}
		want := finish(t, c, plan, atOnce)
		c.Threads = 5
		if got := finish(t, c, plan, func() int64 { return 1 + rng.Int64N(20) }); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: the records differ", m.Name())
		}
	}
}

func TestLegsChangeNoBit(t *testing.T) {
	plan := Plan{Burn: 1100, Steps: 1000, Thin: 9, Levels: 3}
	if posts := cutRound(0, plan.Burn+plan.Steps, plan.Levels, 2); len(posts) < 5 {
		t.Fatalf("the round has few legs: %v", posts)
	}
	// At the larger step, the top level overflows after the first leg.
	for step, faults := range map[float64]bool{0.1: false, 0.63: true} {
		for _, reports := range []bool{false, true} {
			c := Config{Problem: telegraphProblem(), Method: method.SGDA{}, Step: step, Chains: 8, Reports: reports}
			want := finish(t, c, plan, atOnce)
			c.Threads = 2
			got := finish(t, c, plan, atOnce)
			if (want.Fault != nil) != faults || !reflect.DeepEqual(got.Fault, want.Fault) || !faults && !reflect.DeepEqual(got, want) {
				t.Errorf("step %v: the records differ, with faults %+v and %+v", step, got.Fault, want.Fault)
			}
		}
	}
}

// A forgetful oracle's streams cannot be stored, so each block keeps a walk that changes workers.
type forgetful struct{ vi.Oracle }

func (o forgetful) Open(r vi.Request) (vi.Sampler, error) {
	s, err := o.Oracle.Open(r)
	return struct{ vi.Sampler }{s}, err
}

func TestLegsChangeNoBitOfStreamsThatCannotBeStored(t *testing.T) {
	plan := Plan{Burn: 1100, Steps: 1000, Thin: 9, Levels: 3}
	for _, reports := range []bool{false, true} {
		c := Config{Problem: telegraphProblem(), Method: method.SGDA{}, Step: 0.1, Chains: 8, Reports: reports}
		want := finish(t, c, plan, atOnce)
		c.Threads, c.Problem.Oracle = 2, forgetful{c.Problem.Oracle}
		if got := finish(t, c, plan, atOnce); !reflect.DeepEqual(got, want) {
			t.Errorf("reports %v: the records differ", reports)
		}
	}
}

// A disguised method takes the same steps, but no walk is hasty with it or records its moves.
type disguised struct{ vi.Method }

func TestHasteChangesNoBit(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	box := set.Box{Low: []float64{-0.5}, High: []float64{2}}
	cases := []struct {
		step   float64
		set    vi.Set
		faults bool
	}{
		{0.1, nil, false}, {0.1, box, false}, {0.1, set.Ball{Radius: 0.5}, false}, {30, nil, true},
		// V is finite, but the move overflows before the box holds it.
		{1e308, box, false},
	}
	for _, m := range []vi.Method{method.SGDA{}, method.SEG{}, method.SEG{SameSample: true}} {
		for variant := range 4 * len(cases) {
			k := cases[variant/4]
			c := Config{Problem: telegraphProblem(), Method: m, Step: k.step, Chains: 40, Batch: 1 + variant&1, Reports: variant&2 != 0}
			c.Problem.Variables[0].Set = k.set
			plan := Plan{Burn: 17, Steps: 700, Thin: 9, Levels: 1}
			got := finish(t, c, plan, func() int64 { return 1 + rng.Int64N(20) })
			c.Method = disguised{m}
			want := finish(t, c, plan, atOnce)
			if (want.Fault != nil) != k.faults || !reflect.DeepEqual(got.Fault, want.Fault) || !k.faults && !reflect.DeepEqual(got, want) {
				t.Errorf("%+v, variant %d: the records differ, with faults %+v and %+v", m, variant, got.Fault, want.Fault)
			}
		}
	}
}

// Each level must be the very chain that the seed gives at that level's step.
func TestObserveSeesTheChainsOfEachLevel(t *testing.T) {
	const steps = 40
	c := Config{Problem: telegraphProblem(), Method: method.SEG{}, Step: 0.1, Chains: 11, Threads: 2, Reports: true}
	want := finish(t, c, Plan{Steps: steps, Thin: 1, Levels: 2}, atOnce).Draws
	for level := range 2 {
		got := make([]float64, len(want)/2)
		err := Observe(t.Context(), c, 2*steps, func(first, count int) Observer {
			return func(step int64, x, reports vi.Block) bool {
				for lane := 0; lane < count && step > 0; lane++ {
					copy(got[2*((first+lane)*steps+int(step)-1):], []float64{x.Data[lane], reports.Data[lane]})
				}
				return step < steps
			}
		})
		if err != nil || !slices.Equal(got, want[level*len(got):][:len(got)]) {
			t.Errorf("level %d: the paths differ, with error %v", level, err)
		}
		c.Step *= 2
	}
}

func TestBatchesTileTheSteps(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		plan := Plan{Steps: 1 + rng.Int64N(1<<rng.IntN(54)), Chains: 1 + rng.IntN(1<<rng.IntN(14)), Quantities: 1}
		r := Record{Plan: plan, Done: 1 + rng.Int64N(plan.Steps)>>rng.IntN(30)}
		lengths, sum := r.Lengths(), int64(0)
		for _, length := range lengths {
			sum += length
		}
		tooFew := 2*len(lengths) <= plan.batches() && lengths[0] > 2*firstBatch
		if sum != r.Done || slices.Min(lengths) < 1 || len(lengths) > plan.batches() || tooFew {
			t.Fatalf("%+v after %d steps has the batches %v", plan, r.Done, lengths)
		}
	}
}

func TestBlocksBalanceTheThreads(t *testing.T) {
	for _, c := range []struct{ chains, threads, levels, want int }{
		{1, 2, 1, 8}, {64, 1, 1, 64}, {64, 2, 1, 32}, {64, 2, 2, 64}, {64, 100, 1, 8}, {900, 2, 1, 232},
	} {
		config := Config{Problem: telegraphProblem(), Threads: c.threads}
		if got := config.blockLanes(c.chains, c.levels); got != c.want {
			t.Errorf("%+v: got %d lanes", c, got)
		}
	}
}

func TestWideIntermediatesNarrowTheBlocks(t *testing.T) {
	c := Config{Problem: telegraphProblem()}
	if c.Problem.Traits.Width = 1e6; c.blockLanes(1000, 1) != vi.LaneMultiple {
		t.Errorf("got %d lanes", c.blockLanes(1000, 1))
	}
}
