package tape

import (
	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/vi"
)

// A tape is the instructions for one kind of request, whatever the number of lanes.
// Memory is counted in rows, each of which has an entry for every lane.
type tape struct {
	computation
	instructions    []instruction
	buffers         int
	inRows, outRows int
	// sumRows is the size of an Averager's running sums.
	sumRows int
	// noisy is set if the tape reads any draw or state.
	noisy bool
}

// A space is a region of memory.
type space uint8

const (
	scratchSpace space = iota
	noiseSpace
	// sumSpace has an Averager's running sums, and then their means.
	sumSpace
	inSpace
	outSpace
	spaceCount
)

// A stage is a part of the tape that runs as a whole.
type stage uint8

const (
	// perSeed depends on nothing but a held input.
	perSeed stage = iota
	// perDraw depends on the noise alone.
	perDraw
	perEval
	perCount
	perAverage
	// perListing lists the products that are left of V, whose factors therefore outlast an Eval.
	perListing
	stageCount
)

// A buffer is a run of rows. Outside the scratch space, it is the whole of its space.
type buffer struct {
	id, rows int
	space    space
	stage    stage
	// home, if it has a buffer, is a larger array of which this one is computed as a part.
	home view
}

// A view is a row of a buffer, and those after it.
type view struct {
	*buffer
	offset int
}

func (v view) from(offset int) view { return view{v.buffer, v.offset + offset} }

// resolved is the same place in the outermost buffer that holds it.
func (v view) resolved() view {
	for v.home.buffer != nil {
		v = v.home.from(v.offset)
	}
	return v
}

// A source is what an instruction reads: constants if it has no buffer, and otherwise so many rows,
// a step apart. With a step of 0, one row or one constant serves all the result's rows.
type source struct {
	view
	constants  []float64
	rows, step int
}

// A kernel binds an instruction that is not elementwise. Its result never overlaps its arguments.
type kernel func(s *sampler, dst, a, b vi.Block) simd.Call

// running is the kernel that runs a function.
func running(f func(dst, a, b vi.Block)) kernel {
	return func(_ *sampler, dst, a, b vi.Block) simd.Call { return simd.BindFunc(f, dst, a, b) }
}

// An instruction fills rows of dst by its kernel, or by op if it has none.
type instruction struct {
	op      simd.Op
	kernel  kernel
	dst     view
	rows    int
	sources []source
}

// costly reports whether it pays to keep the instruction's result rather than compute it again.
func (in *instruction) costly() bool {
	return in.kernel != nil || in.op == simd.Pow || in.op >= simd.Exp && in.op <= simd.NormalCDF
}

// dropUnused removes the instructions whose results nothing reads.
func (t *tape) dropUnused() {
	read := make([]bool, t.buffers)
	kept := len(t.instructions)
	for i := len(t.instructions) - 1; i >= 0; i-- {
		in, used := t.instructions[i], false
		for v := in.dst; v.buffer != nil; v = v.home {
			used = used || read[v.id] || v.space != scratchSpace
		}
		if !used {
			continue
		}
		for _, s := range in.sources {
			if s.buffer != nil {
				read[s.id] = true
			}
		}
		kept--
		t.instructions[kept] = in
	}
	t.instructions = t.instructions[kept:]
}

// limitPerDraw leaves in that stage only what is costly and what that needs. The rest is better
// done where it is used, while it is in the cache.
func (t *tape) limitPerDraw() {
	early := make([]bool, t.buffers)
	for changed := true; changed; {
		changed = false
		mark := func(v view) {
			if b := v.resolved().buffer; !early[b.id] {
				early[b.id], changed = true, true
			}
		}
		for i := len(t.instructions) - 1; i >= 0; i-- {
			in := &t.instructions[i]
			if b := in.dst.resolved().buffer; b.stage != perDraw || !early[b.id] && !in.costly() {
				continue
			}
			mark(in.dst)
			for _, s := range in.sources {
				if s.buffer != nil {
					mark(s.view)
				}
			}
		}
	}
	for _, in := range t.instructions {
		if b := in.dst.resolved().buffer; b.stage == perDraw && !early[b.id] {
			b.stage = perEval
		}
	}
}

func (in *instruction) stage() stage { return in.dst.resolved().stage }
