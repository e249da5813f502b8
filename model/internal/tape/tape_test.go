package tape

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/model/internal/graph"
	"github.com/poise/poise/model/internal/graph/graphtest"
	"github.com/poise/poise/vi"
)

const cases = 50

func compile(t testing.TB, program *graph.Program) (vi.Oracle, vi.Traits) {
	t.Helper()
	o, traits, err := Compile(program)
	if err != nil {
		t.Fatal(err)
	}
	return o, traits
}

// A trial is a sampler, seeded with the lanes' numbers, and its blocks.
type trial struct {
	*sampler
	t       testing.TB
	in, out vi.Block
}

func open(t testing.TB, o vi.Oracle, request vi.Request) *trial {
	t.Helper()
	opened, err := o.Open(request)
	if err != nil {
		t.Fatal(err)
	}
	s := opened.(*sampler)
	seeds := make([]uint64, request.Lanes)
	for lane := range seeds {
		seeds[lane] = uint64(lane)
	}
	s.Seed(seeds)
	return &trial{s, t, vi.NewBlock(s.tape.inRows, request.Lanes), vi.NewBlock(s.tape.outRows, request.Lanes)}
}

// eval returns the outputs, in new memory.
func (r *trial) eval() vi.Block {
	r.t.Helper()
	r.in.Data = slices.Clone(r.in.Data)
	r.out.Data = slices.Repeat([]float64{12345}, len(r.out.Data))
	if err := r.Eval(r.in, r.out); err != nil {
		r.t.Fatal(err)
	}
	return r.out
}

func (r *trial) next() vi.Block {
	r.t.Helper()
	r.Draw()
	return r.eval()
}

func laneOf(b vi.Block, lane int) []float64 {
	values := make([]float64, b.Rows())
	b.Lane(lane, values)
	return values
}

func randomProgram(r *rand.Rand) *graph.Program {
	g := graph.New()
	p := &graph.Program{Graph: g}
	var leaves []*graph.Node
	for _, shape := range graphtest.Shapes {
		switch r.IntN(8) {
		case 0:
			leaves = append(leaves, g.Normal(shape...))
		case 1:
			leaves = append(leaves, g.Uniform(shape...))
		case 2:
			table := g.Const(graphtest.Numbers(r, 5*graph.SizeOf(shape)), slices.Concat([]int{5}, shape)...)
			leaves = append(leaves, g.Lookup(table, g.RowIndex(5)))
		default:
			p.Inputs = append(p.Inputs, g.Input(shape...))
			leaves = append(leaves, p.Inputs[len(p.Inputs)-1])
		}
	}
	grower := graphtest.Grower{Graph: g, Rand: r, Jumps: true, Stops: true}
	nodes := grower.Grow(leaves, 24)
	cost := g.Add(g.SumAll(nodes[22]), g.SumAll(nodes[23]))
	p.Costs, p.Operator = []*graph.Node{cost}, g.Gradient(cost, p.Inputs...)
	for range 4 {
		p.Reports = append(p.Reports, nodes[r.IntN(len(nodes))])
	}
	return p
}

func TestTapeMatchesPlainEvaluation(t *testing.T) {
	for _, path := range simd.Paths() {
		t.Run(path, func(t *testing.T) {
			defer simd.UsePath(path)()
			for seed := range uint64(cases) {
				r := rand.New(rand.NewPCG(seed, 1))
				o, traits := compile(t, randomProgram(r))
				for kind := range 8 {
					request := vi.Request{
						Lanes: []int{8, 24, 128}[r.IntN(3)], Outputs: vi.Outputs(1 + r.IntN(15)),
						Held: kind&1 != 0, Smoothed: kind&2 != 0, Tangent: kind&4 != 0 && traits.Differentiable,
					}
					checkRequest(t, seed, open(t, o, request), request, r)
				}
			}
		})
	}
}

func checkRequest(t *testing.T, seed uint64, s *trial, request vi.Request, r *rand.Rand) {
	for round := range 3 {
		if round == 0 || !request.Held {
			s.in.Data = graphtest.Numbers(r, len(s.in.Data))
		}
		if round != 1 {
			s.Draw()
		}
		lane := r.IntN(s.lanes)
		got := laneOf(s.eval(), lane)
		values := s.evaluateLane(s.in, lane)
		var want []float64
		for _, n := range s.tape.outputs {
			want = append(want, values[n]...)
		}
		for i := range want {
			if !graphtest.Close(got[i], want[i], 1e-7) {
				t.Fatalf("seed %d, %+v, round %d: row %d is %v, want %v", seed, request, round, i, got[i], want[i])
			}
		}
	}
}

type factoring struct{ *oracle }

func (o factoring) Open(r vi.Request) (vi.Sampler, error) {
	s, _, err := o.OpenFactored(r)
	return s, err
}

func TestProductsMultiplyOutToV(t *testing.T) {
	products := 0
	for seed := range uint64(4 * cases) {
		r := rand.New(rand.NewPCG(seed, 2))
		p := randomProgram(r)
		for i, v := range p.Operator {
			g := p.Graph
			scale := g.Mul(g.Number([]float64{1, -1, 2.5}[r.IntN(3)]), g.Apply(graph.Tanh, g.SumAll(p.Reports[r.IntN(4)])))
			p.Operator[i] = g.Mul(scale, []*graph.Node{v, p.Inputs[i], g.Normal(v.Shape...)}[r.IntN(3)])
		}
		o, _ := compile(t, p)
		request := vi.Request{Lanes: []int{8, 128}[r.IntN(2)], Outputs: vi.Operator | vi.Outputs(r.IntN(4))}
		whole, factored := open(t, o, request), open(t, factoring{o.(*oracle)}, request)
		whole.in.Data = graphtest.Numbers(r, len(whole.in.Data))
		factored.in = whole.in
		want, got := whole.next(), factored.next()
		for _, p := range factored.listProducts() {
			simd.Apply(simd.Mul, got.Slice(p.First, p.First+p.Array.Rows()), simd.Row(p.Scale), simd.Full(p.Array))
			products++
		}
		if !slices.EqualFunc(got.Data, want.Data, func(a, b float64) bool { return a == b || a != a && b != b }) {
			t.Fatalf("seed %d: the outputs differ", seed)
		}
	}
	if products < cases {
		t.Errorf("only %d products were left", products)
	}
}

func TestAveragerMatchesTheMeanOfEvals(t *testing.T) {
	for seed := range uint64(2 * cases) {
		r := rand.New(rand.NewPCG(seed, 3))
		program := randomProgram(r)
		if seed == 0 {
			program = noisyProgram()
		}
		o, traits := compile(t, program)
		request := vi.Request{
			Lanes: []int{8, 128}[r.IntN(2)], Outputs: vi.Operator | vi.Outputs(r.IntN(16)), Held: true,
			Smoothed: r.IntN(2) == 0, Tangent: r.IntN(2) == 0 && traits.Differentiable,
		}
		plain := open(t, o, request)
		request.Averaged = true
		averager := open(t, o, request)
		for range 2 {
			plain.in.Data = graphtest.Numbers(r, len(plain.in.Data))
			averager.in = plain.in
			want := make([]float64, len(plain.out.Data))
			for _, s := range []*trial{plain, averager} {
				s.Seed(slices.Repeat([]uint64{seed}, request.Lanes))
				s.next()
				for _, move := range []func(){s.Draw, s.Mirror, s.Draw} {
					move()
					if out := s.eval(); s == plain {
						simd.Step(want, want, -1.0/3, out.Data)
					} else {
						s.Count()
					}
				}
			}
			got := vi.NewBlock(plain.out.Rows(), request.Lanes)
			averager.Average(averager.in, got)
			for i := range want {
				if !graphtest.Close(got.Data[i], want[i], 1e-7) {
					t.Fatalf("seed %d, %+v: entry %d is %v, want %v", seed, request, i, got.Data[i], want[i])
				}
			}
		}
	}
}
