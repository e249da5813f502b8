package simd

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"unsafe"

	"github.com/poise/poise/vi"
)

func TestAllocIsAligned(t *testing.T) {
	for n := 1; n < 100; n++ {
		if data := Alloc(n); len(data) != n || uintptr(unsafe.Pointer(&data[0]))%cacheLine != 0 {
			t.Fatalf("Alloc(%d) has %d entries at %p", n, len(data), data)
		}
	}
}

func TestChoosePath(t *testing.T) {
	for _, name := range Paths() {
		if got := pathNames[choosePath(name)]; got != name {
			t.Errorf("asked for %s, got %s", name, got)
		}
	}
	for _, name := range []string{"", "neon", "avx512"} {
		if got := pathNames[choosePath(name)]; got != Paths()[0] {
			t.Errorf("asked for %q, got %s", name, got)
		}
	}
}

func TestChainKernels(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		random := newRandom()
		for n := 1; n < 80; n++ {
			x, v, a, b := fenced(t, random, 1, n), fenced(t, random, 1, n), fenced(t, random, 1, n), fenced(t, random, 1, n)
			a0, b0 := slices.Clone(a.Data), slices.Clone(b.Data)
			reset := func() { copy(a.Data, a0); copy(b.Data, b0) }

			Step(a.Data, x.Data, 0.3, v.Data)
			expect(t, "Step", a, func(_, i int) float64 { return x.Data[i] - 0.3*v.Data[i] })
			reset()
			Accumulate(a.Data, x.Data)
			expect(t, "Accumulate", a, func(_, i int) float64 { return a0[i] + x.Data[i] })
			reset()
			AccumulateMoments(a.Data, b.Data, x.Data, v.Data)
			expect(t, "sum", a, func(_, i int) float64 { return a0[i] + x.Data[i] - v.Data[i] })
			expect(t, "squares", b, func(_, i int) float64 { return b0[i] + math.Pow(x.Data[i]-v.Data[i], 2) })

			clear(b.Data)
			Welford(a.Data, b.Data, x.Data, 1)
			Welford(a.Data, b.Data, v.Data, 0.5)
			expect(t, "mean", a, func(_, i int) float64 { return (x.Data[i] + v.Data[i]) / 2 })
			expect(t, "deviations", b, func(_, i int) float64 { return math.Pow(x.Data[i]-v.Data[i], 2) / 2 })

			for i := range n {
				for _, value := range []float64{math.NaN(), math.Inf(-1), -11, 10} {
					x.Data[i] = value
					finite := value == 10 || value == -11
					if Within(x.Data, 10) != (value == 10) || Finite(x.Data) != finite {
						t.Fatalf("%v at %d of %d was misjudged", value, i, n)
					}
				}
			}
		}
	})
}

func TestMoveGivesTheBitsOfItsParts(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		random := newRandom()
		for lanes := vi.LaneMultiple; lanes < 80; lanes += vi.LaneMultiple {
			for parts := range moveKinds {
				checkMove(t, random, parts, 1+random.IntN(5), lanes)
			}
		}
	})
}

// checkMove moves all rows but the first and the last, in place.
func checkMove(t *testing.T, random *rand.Rand, parts, rows, lanes int) {
	var got, want [4]vi.Block
	for i := range got {
		got[i] = fenced(t, random, rows+2, lanes)
		want[i] = cloneBlock(got[i])
	}
	x, v, mean, squares := want[0].Slice(1, 1+rows), cloneBlock(want[1].Slice(1, 1+rows)), want[2].Slice(1, 1+rows), want[3].Slice(1, 1+rows)
	var bounds, scale []float64
	old, direction := cloneBlock(x), got[1].Slice(1, 1+rows)
	if parts&scaled != 0 {
		direction = fenced(t, random, rows, lanes)
		scale = fenced(t, random, 1, lanes).Data
		Apply(Mul, v, Row(scale), Full(direction))
	}
	Step(x.Data, x.Data, 0.3, v.Data)
	for row := 0; parts&bounded != 0 && row < rows; row++ {
		low, high := -random.Float64(), []float64{random.Float64(), math.Inf(1)}[row%2]
		bounds = append(bounds, low, high)
		Apply(Clamp, x.Slice(row, row+1), Row(x.Row(row)), Scalar(low), Scalar(high))
	}
	var moments *Moments
	if parts&recorded != 0 {
		moments = &Moments{Mean: got[2].Data, Squares: got[3].Data, FromWeight: 1.0 / 3, ToWeight: 0.25}
		Welford(mean.Data, squares.Data, old.Data, 1.0/3)
		Welford(mean.Data, squares.Data, x.Data, 0.25)
	}
	m := NewMove(1, 1+rows, lanes, bounds, scale, direction.Data)
	if !m.Run(got[0].Data, got[0].Data, got[1].Data, 0.3, moments) || !reflect.DeepEqual(got, want) {
		t.Fatalf("parts %03b of %d × %d differ from their kernels", parts, rows, lanes)
	}
	for i, value := range direction.Data {
		direction.Data[i] = []float64{math.NaN(), math.Inf(1), math.Inf(-1)}[i%3]
		if m.Run(want[0].Data, got[0].Data, got[1].Data, 0.3, moments) {
			t.Fatalf("parts %03b of %d × %d overlook %v at %d", parts, rows, lanes, direction.Data[i], i)
		}
		direction.Data[i] = value
	}
}

func TestReductions(t *testing.T) {
	reductions := []struct {
		name   string
		reduce func(dst, x, y vi.Block)
		start  float64
		fold   func(total, x, y float64) float64
	}{
		{"sum", func(dst, x, _ vi.Block) { SumRows(dst, x) }, 0, func(total, x, _ float64) float64 { return total + x }},
		{"dot", DotRows, 0, func(total, x, y float64) float64 { return total + x*y }},
		{"max", func(dst, x, _ vi.Block) { MaxRows(dst, x) }, math.Inf(-1), func(total, x, _ float64) float64 { return max(total, x) }},
	}
	onEveryPath(t, func(t *testing.T) {
		random := newRandom()
		for _, r := range reductions {
			for _, lanes := range laneCounts {
				for size := range 10 {
					dst, x, y := fenced(t, random, 3, lanes), fenced(t, random, 3*size, lanes), fenced(t, random, 3*size, lanes)
					if size > 0 {
						x.Data[random.IntN(len(x.Data))] = math.NaN()
					}
					r.reduce(dst, x, y)
					expect(t, r.name, dst, func(row, lane int) float64 {
						total := r.start
						for i := row * size; i < (row+1)*size; i++ {
							total = r.fold(total, x.Row(i)[lane], y.Row(i)[lane])
						}
						return total
					})
				}
			}
			expectIndependentLanes(t, r.name, fenced(t, random, 37, 56), func(in vi.Block) vi.Block {
				out := NewBlock(1, in.Lanes)
				r.reduce(out, in, in)
				return out
			})
		}
	})
}

func TestProducts(t *testing.T) {
	type matrix interface {
		Mul(dst, x vi.Block)
		MulAdd(dst, x vi.Block)
	}
	onEveryPath(t, func(t *testing.T) {
		random := newRandom()
		for _, rows := range []int{0, 1, 2, 3, 4, 5, 6, 7, 11, 13, 37} {
			for _, columns := range []int{0, 1, 2, 19} {
				entries, starts := make([]float64, rows*columns), []int{0}
				var indices []int
				var values []float64
				for i := range rows {
					for j := range columns {
						if random.IntN(3) > 0 {
							entries[i*columns+j] = random.NormFloat64()
							indices, values = append(indices, j), append(values, entries[i*columns+j])
						}
					}
					starts = append(starts, len(values))
				}
				for name, m := range map[string]matrix{"dense": NewMatrix(rows, columns, entries), "sparse": NewSparse(columns, starts, indices, values)} {
					for _, lanes := range laneCounts {
						dst, x := fenced(t, random, rows, lanes), fenced(t, random, columns, lanes)
						want := func(row, lane int) (total float64) {
							for j := range columns {
								total += entries[row*columns+j] * x.Row(j)[lane]
							}
							return total
						}
						before := cloneBlock(dst)
						m.MulAdd(dst, x)
						expect(t, name, dst, func(row, lane int) float64 { return before.Row(row)[lane] + want(row, lane) })
						m.Mul(dst, x)
						expect(t, name, dst, want)
					}
					expectIndependentLanes(t, name, fenced(t, random, columns, 56), func(in vi.Block) vi.Block {
						out := NewBlock(rows, in.Lanes)
						m.Mul(out, in)
						return out
					})
				}
			}
		}
	})
}

func TestGatherAndScatter(t *testing.T) {
	const count = 7
	onEveryPath(t, func(t *testing.T) {
		random := newRandom()
		for _, lanes := range laneCounts {
			for width := 1; width <= 11; width++ {
				for _, odd := range []float64{count - 0.5, count, -0.5, math.NaN(), math.Inf(1)} {
					stride := width + random.IntN(3)
					index := fenced(t, random, 1, lanes).Data
					for lane := range index {
						index[lane] = float64(random.IntN(count))
					}
					index[random.IntN(lanes)] = odd
					source := func(row, lane int, read func(i int) float64) float64 {
						if i := index[lane]; i >= 0 && i < count {
							return read(int(i)*stride + row)
						}
						return math.NaN()
					}
					dst, length := fenced(t, random, width, lanes), (count-1)*stride+width

					table := fenced(t, random, length, 1).Data
					GatherTable(dst, table, stride, index)
					expect(t, "GatherTable", dst, func(row, lane int) float64 {
						return source(row, lane, func(i int) float64 { return table[i] })
					})

					if vectorizes(dst) && gatherTableKernel(&dst.Data[0], &table[0], &index[0], width, lanes, float64(stride), count) != (odd > 0 && odd < count) {
						t.Fatalf("the assembly misjudged the index %v", odd)
					}

					src := fenced(t, random, length, lanes)
					Gather(dst, src, stride, index)
					expect(t, "Gather", dst, func(row, lane int) float64 {
						return source(row, lane, func(i int) float64 { return src.Row(i)[lane] })
					})

					// Adding what was gathered back doubles it, and nothing else.
					before := cloneBlock(src)
					ScatterAdd(src, dst, stride, index)
					expect(t, "ScatterAdd", src, func(row, lane int) float64 {
						return before.Row(row)[lane] * source(0, lane, func(first int) float64 {
							return 1 + indicator(row >= first && row < first+width)
						})
					})
				}
			}
		}
	})
}

func TestBroadcastLeavesLaterRows(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		dst := NewBlock(3, 16)
		Broadcast(dst, []float64{4, 5})
		expect(t, "Broadcast", dst, func(row, _ int) float64 { return []float64{4, 5, 0}[row] })
	})
}

// Package set tests that the projections are right.
func TestProjectionsKeepToTheirLanes(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		random := newRandom()
		for name, project := range map[string]func(vi.Block, float64){"simplex": ProjectSimplex, "l1": ProjectL1Ball, "ball": ProjectBall} {
			for _, lanes := range laneCounts[2:] {
				x := fenced(t, random, 23, lanes)
				for i := range x.Data {
					x.Data[i] *= math.Pow(10, float64(i%lanes%5-3))
				}
				x.Data[random.IntN(len(x.Data))] = math.NaN()
				expectIndependentLanes(t, name, x, func(in vi.Block) vi.Block {
					project(in, 1)
					return in
				})
				project(x, 1)
			}
		}
	})
}
