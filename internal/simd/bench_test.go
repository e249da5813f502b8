package simd

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/poise/poise/vi"
)

// shapes are a single chain, a wide block of a small model, and narrow blocks of a larger one.
var shapes = [][2]int{{2, 8}, {2, 200}, {100, 8}, {50, 32}}

// benchmark times a kernel on every path and shape. Its blocks hold numbers between 0 and 1.
func benchmark(b *testing.B, name string, prepare func(dst, x, y vi.Block) func()) {
	for _, path := range Paths() {
		for _, shape := range shapes {
			b.Run(fmt.Sprintf("%s/%s/%dx%d", name, path, shape[0], shape[1]), func(b *testing.B) {
				defer UsePath(path)()
				all := NewBlock(3*shape[0], shape[1])
				seeded(shape[1], 0).Uniform(all)
				dst, x, y := all.Slice(0, shape[0]), all.Slice(shape[0], 2*shape[0]), all.Slice(2*shape[0], 3*shape[0])
				run := prepare(dst, x, y)
				for b.Loop() {
					run()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(dst.Data)), "ns/entry")
			})
		}
	}
}

func BenchmarkOp(b *testing.B) {
	for _, op := range slices.Sorted(maps.Keys(opNames)) {
		benchmark(b, opNames[op], func(dst, x, y vi.Block) func() {
			call := Bind(op, dst, []Operand{Full(x), Full(y), Scalar(2), Scalar(3)}[:op.arity()]...)
			return call.Run
		})
	}
	benchmark(b, "MulAddPerRow", func(dst, x, y vi.Block) func() {
		call := Bind(MulAdd, dst, Full(x), Row(x.Data), PerRow(y.Data))
		return call.Run
	})
	benchmark(b, "Apply", func(dst, x, _ vi.Block) func() { return func() { Apply(Clamp, dst, Full(x), Scalar(0), Scalar(1)) } })
}

func BenchmarkBlock(b *testing.B) {
	add := func(name string, run func(dst, x, y vi.Block)) {
		benchmark(b, name, func(dst, x, y vi.Block) func() { return func() { run(dst, x, y) } })
	}
	add("Step", func(dst, x, y vi.Block) { Step(dst.Data, x.Data, 0.1, y.Data) })
	add("Accumulate", func(dst, x, _ vi.Block) { Accumulate(dst.Data, x.Data) })
	add("Welford", func(dst, x, y vi.Block) { Welford(dst.Data, y.Data, x.Data, 0) })
	add("Finite", func(_, x, _ vi.Block) { Finite(x.Data) })
	add("SumRows", func(dst, x, _ vi.Block) { SumRows(dst.Slice(0, 1), x) })
	add("DotRows", func(dst, x, y vi.Block) { DotRows(dst.Slice(0, 1), x, y) })
	add("MaxRows", func(dst, x, _ vi.Block) { MaxRows(dst.Slice(0, 1), x) })
	add("Simplex", func(dst, x, _ vi.Block) { copy(dst.Data, x.Data); ProjectSimplex(dst, 1) })
	add("L1Ball", func(dst, x, _ vi.Block) { copy(dst.Data, x.Data); ProjectL1Ball(dst, 1) })
	add("Ball", func(dst, x, _ vi.Block) { copy(dst.Data, x.Data); ProjectBall(dst, 1) })
}

// Rows whose length is a power of two are the hardest on the cache.
func BenchmarkMove(b *testing.B) {
	const rows = 20
	for _, lanes := range []int{8, 48, 64, 128} {
		b.Run(fmt.Sprintf("%dx%d", rows, lanes), func(b *testing.B) {
			n := rows * lanes
			x, moments := Alloc(n), Moments{Alloc(n), Alloc(n), 0.5, 0.5}
			move := NewMove(0, rows, lanes, nil, Alloc(lanes), Alloc(n))
			for b.Loop() {
				move.Run(x, x, nil, 0.1, &moments)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/entry")
		})
	}
}

func BenchmarkProduct(b *testing.B) {
	benchmark(b, "Dense", func(dst, x, _ vi.Block) func() {
		n := x.Rows()
		m := NewMatrix(n, n, slices.Repeat([]float64{0.5}, n*n))
		return func() { m.Mul(dst, x) }
	})
	benchmark(b, "Sparse", func(dst, x, _ vi.Block) func() {
		const perRow = 5
		random, n := newRandom(), x.Rows()
		starts, indices := make([]int, n+1), make([]int, perRow*n)
		for k := range indices {
			indices[k], starts[k/perRow+1] = random.IntN(n), k+1
		}
		m := NewSparse(n, starts, indices, slices.Repeat([]float64{0.5}, perRow*n))
		return func() { m.Mul(dst, x) }
	})
}

func BenchmarkGather(b *testing.B) {
	add := func(name string, count int, run func(dst, x vi.Block, table, index []float64)) {
		benchmark(b, name, func(dst, x, y vi.Block) func() {
			s, index, table := seeded(x.Lanes, 0), y.Slice(0, 1), slices.Repeat([]float64{1}, count*x.Rows())
			return func() {
				s.Index(index, count)
				run(dst, x, table, index.Data)
			}
		})
	}
	add("GatherTable", 1000, func(dst, _ vi.Block, table, index []float64) { GatherTable(dst, table, dst.Rows(), index) })
	add("Gather", 2, func(dst, x vi.Block, _, index []float64) { Gather(dst.Slice(1, dst.Rows()), x, 1, index) })
	add("ScatterAdd", 2, func(dst, x vi.Block, _, index []float64) { ScatterAdd(dst, x.Slice(1, x.Rows()), 1, index) })
}

func BenchmarkDraw(b *testing.B) {
	add := func(name string, draw func(*Streams, vi.Block)) {
		benchmark(b, name, func(dst, _, _ vi.Block) func() {
			s := seeded(dst.Lanes, 0)
			return func() { draw(s, dst) }
		})
	}
	seeds := make([]uint64, 200)
	add("Seed", func(s *Streams, _ vi.Block) { s.Seed(seeds) })
	add("Uniform", (*Streams).Uniform)
	add("Index", func(s *Streams, dst vi.Block) { s.Index(dst, 5000) })
	add("Normal", (*Streams).Normal)
	for _, parameter := range []float64{0.5, 4, 30} {
		add(fmt.Sprint("Gamma", parameter), withParameter((*Streams).Gamma, parameter))
		add(fmt.Sprint("Poisson", parameter), withParameter((*Streams).Poisson, parameter))
	}
}
