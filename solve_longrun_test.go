package poise_test

import (
	"context"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/poise/poise"
	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/method"
	"github.com/poise/poise/vi"
)

// everyRoute has a problem for each way in which the solver keeps state.
var everyRoute = []string{
	capped,
	"var t\nrandom loss ~ exponential(1)\nminimize t + max(loss - t, 0) / 0.05 over t",
	"var x\nstate s start 3\nrandom z ~ exponential(1)\nadvance s to 0.5 * s + z\noperator x - s on x",
	"var x\nrandom z ~ exponential(1)\nminimize (x^2 - z)^2 over x",
	"var b\nrandom r ~ row(reshape(1..6000, 3000, 2))\nminimize softplus(b * r[1] / 1000) - b * r[2] / 4000 over b",
	"var q[500] >= 0\nrandom z[500] ~ exponential(1)\noperator q * z + mean(q) - 2 on q",
}

func sameBits(t *testing.T, what string, got, want *poise.Solution) {
	t.Helper()
	got.Seconds, want.Seconds = 0, 0
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func TestSolveGivesTheSameBitsOnAnyThreads(t *testing.T) {
	for _, source := range everyRoute {
		p := compile(t, source)
		on := func(threads int) *poise.Solution {
			return solveProblem(t, p, poise.SolveOptions{Run: poise.Run{Threads: threads}, Tol: 0.02})
		}
		sameBits(t, source, on(5), on(1))
	}
}

// interrupted runs until progress has been reported so many times.
func interrupted(t *testing.T, p *poise.Problem, options poise.SolveOptions, reports int) (s *poise.Solution, early bool) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	options.Progress = func(poise.Progress) {
		if reports--; reports == 0 {
			cancel()
		}
	}
	s, err := poise.Solve(ctx, p, options)
	if err != nil {
		t.Fatal(err)
	}
	return s, ctx.Err() != nil
}

func TestAResumedSolveGivesTheSameBits(t *testing.T) {
	for i, source := range append(everyRoute, capped) {
		p, options := compile(t, source), poise.SolveOptions{Tol: 0.01}
		if i == len(everyRoute) {
			options.Method = method.SEG{}
		}
		want := solveProblem(t, p, options)
		options.Checkpoint = filepath.Join(t.TempDir(), "checkpoint")
		for early := true; early; {
			var got *poise.Solution
			if got, early = interrupted(t, p, options, 2); !early {
				sameBits(t, source, got, want)
			}
		}
	}
}

func TestACheckpointOfAnotherMethodIsRefused(t *testing.T) {
	p := compile(t, capped)
	options := poise.SolveOptions{Run: poise.Run{Checkpoint: filepath.Join(t.TempDir(), "checkpoint")}, Tol: 0.02, Method: method.SEG{}}
	solveProblem(t, p, options)
	options.Method = method.SEG{UpdateRatio: 0.5}
	if _, err := poise.Solve(t.Context(), p, options); err == nil || !strings.Contains(err.Error(), "update-ratio") {
		t.Errorf("got %v, want a refusal that names the update ratio", err)
	}
}

func TestAnInterruptedSolveIsHonest(t *testing.T) {
	s, _ := interrupted(t, compile(t, capped), poise.SolveOptions{Run: poise.Run{Level: 0.9999}, Tol: 1e-6}, 4)
	if s.Status != poise.Imprecise || !(s.Estimates[0].Low < 1 && 1 < s.Estimates[0].High) {
		t.Errorf("got %+v, want an imprecise interval around 1", s)
	}
}

func TestAnUnfinishedPilotCountsItsCalls(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var calls atomic.Int64
	p := poise.FromFunc([]float64{0}, func(x, v []float64, rng *rand.Rand) {
		if v[0] = math.Exp(x[0]) - 5 + rng.NormFloat64(); calls.Add(1) == 2000 {
			cancel()
		}
	})
	s, err := poise.Solve(ctx, p, poise.SolveOptions{})
	if err != nil || len(s.Estimates) > 0 || math.Abs(float64(s.OracleCalls-calls.Load())) > 200 {
		t.Errorf("got %+v and error %v after %d calls", s, err, calls.Load())
	}
}

func saveShards(t *testing.T, p *poise.Problem, options poise.SolveOptions, dir string, count int) (paths []string, last *poise.Solution) {
	for i := 1; i <= count; i++ {
		options.Shard, options.Save = poise.Shard{Index: i, Count: count}, filepath.Join(dir, fmt.Sprintf("solve-%d.shard", i))
		paths, last = append(paths, options.Save), solveProblem(t, p, options)
	}
	return paths, last
}

func mergeShards(t *testing.T, p *poise.Problem, paths []string) *poise.Solution {
	t.Helper()
	merged, err := poise.Merge(t.Context(), paths, poise.MergeOptions{Load: func(vi.Source) (*poise.Problem, error) { return p, nil }})
	if err != nil {
		t.Fatal(err)
	}
	return merged.Solution
}

func TestMergedShardsCoverAndNarrow(t *testing.T) {
	const shards = 9
	var total tally
	var narrowing []float64
	for _, k := range noisy[:3] {
		source, truth := k.inUnits(1, 1)
		p := compile(t, source)
		for seed := range uint64(*coverageSeeds / 3) {
			paths, one := saveShards(t, p, poise.SolveOptions{Run: poise.Run{Seed: seed}, Tol: 0.02}, t.TempDir(), shards)
			all := mergeShards(t, p, paths)
			if all.Status != poise.Solved || one.Status != poise.Solved {
				t.Fatalf("%s: a shard is %s (%s), and the merge %s (%s)", k.name, one.Status, one.Reason, all.Status, all.Reason)
			}
			total.add(t, all.Estimates, truth)
			narrowing = append(narrowing, (one.Estimates[1].High-one.Estimates[1].Low)/(all.Estimates[1].High-all.Estimates[1].Low))
		}
	}
	total.check(t)
	if typical := slices.Sorted(slices.Values(narrowing))[len(narrowing)/2]; math.Abs(typical/math.Sqrt(shards)-1) > 0.15 {
		t.Errorf("%d shards narrow the interval %.2f times", shards, typical)
	}
}

func TestSolveOpensStoredFiles(t *testing.T) {
	const dir = "testdata/formats"
	p, options := compile(t, capped), poise.SolveOptions{Run: poise.Run{Level: 0.999}, Tol: 0.004}
	stored := filepath.Join(dir, "solve.checkpoint")
	if flag.Lookup("store-samples").Value.String() == "true" {
		saveShards(t, p, options, dir, 2)
		os.Remove(stored)
		partial := options
		partial.Checkpoint = stored
		interrupted(t, p, partial, 3)
	}
	data, err := os.ReadFile(stored)
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range simd.Paths() {
		t.Run(path, func(t *testing.T) {
			defer simd.UsePath(path)()
			resuming := options
			resuming.Checkpoint = filepath.Join(t.TempDir(), "checkpoint")
			if err := os.WriteFile(resuming.Checkpoint, data, 0o666); err != nil {
				t.Fatal(err)
			}
			merged := mergeShards(t, p, []string{dir + "/solve-2.shard", dir + "/solve-1.shard"})
			for _, s := range []*poise.Solution{merged, solveProblem(t, p, resuming)} {
				if s.Status != poise.Solved || !(s.Estimates[1].Low < 3 && 3 < s.Estimates[1].High) {
					t.Errorf("got %+v, want a multiplier of 3", s)
				}
			}
		})
	}
}
