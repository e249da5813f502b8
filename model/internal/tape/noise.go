package tape

import (
	"errors"
	"math"
	"slices"

	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/model/internal/graph"
	"github.com/poise/poise/vi"
)

// A span is a run of rows.
type span struct{ first, end int }

// A noiseLayout places a program's draws and states in the noise space. A sampler that needs any
// draw makes them all, so that the stream does not depend on the request.
type noiseLayout struct {
	rows    int
	offsets map[*graph.Node]int
	// seeds follows uniforms, and is drawn with them.
	normals, uniforms, seeds span
	others                   []otherDraw
	// table is the draw that SelectRows replaces.
	table otherDraw

	states      []graph.Transition
	state, next span
	start       []float64
}

// An otherDraw is a row index, or a gamma or Poisson draw with constant parameters.
type otherDraw struct {
	op graph.Op
	span
	// tableRows is of a row index, and parameters of the rest.
	tableRows  int
	parameters []float64
}

func layOutNoise(program *graph.Program, nodes []*graph.Node) *noiseLayout {
	layout := &noiseLayout{offsets: map[*graph.Node]int{}}
	place := func(n *graph.Node) span {
		layout.offsets[n] = layout.rows
		layout.rows += n.Size()
		return span{layout.offsets[n], layout.rows}
	}
	placeAll := func(op graph.Op) span {
		first := layout.rows
		for _, n := range nodes {
			if n.Op == op {
				place(n)
			}
		}
		return span{first, layout.rows}
	}
	layout.normals, layout.uniforms, layout.seeds = placeAll(graph.Normal), placeAll(graph.Uniform), placeAll(graph.Seed)
	for _, n := range nodes {
		if _, placed := layout.offsets[n]; n.IsDraw() && !placed {
			draw := otherDraw{op: n.Op, span: place(n), tableRows: n.Axis}
			if n.Op != graph.RowIndex {
				draw.parameters = program.Graph.Values(n.Args[0].Unbroadcast())
				if len(draw.parameters) > 1 {
					draw.parameters = program.Graph.Values(n.Args[0])
				}
			}
			layout.others = append(layout.others, draw)
		}
	}
	for _, n := range graph.Walk(slices.Concat(program.Operator, program.Reports)...) {
		if n.Op == graph.RowIndex {
			layout.table = otherDraw{span: span{layout.offsets[n], layout.offsets[n] + 1}, tableRows: n.Axis}
		}
	}
	layout.state.first = layout.rows
	for _, transition := range program.States {
		if slices.Contains(nodes, transition.State) {
			place(transition.State)
			layout.states = append(layout.states, transition)
			layout.start = append(layout.start, program.Graph.Values(transition.Start)...)
		}
	}
	layout.state.end = layout.rows
	layout.next = span{layout.rows, layout.rows + len(layout.start)}
	layout.rows = layout.next.end
	return layout
}

func (s *sampler) noiseRows(rows span) vi.Block {
	return vi.Block{Lanes: s.lanes, Data: s.memory[noiseSpace][rows.first*s.lanes : rows.end*s.lanes]}
}

func (s *sampler) Seed(seeds []uint64) {
	s.streams.Seed(seeds)
	s.restartStates()
	s.current, s.counted = [perEval]bool{}, 0
	sums, _ := s.sums()
	clear(sums.Data)
}

func (s *sampler) restartStates() {
	s.noiseRows(s.noise.state).Fill(s.noise.start)
	s.noiseRows(s.noise.next).Fill(s.noise.start)
}

func (s *sampler) Draw() {
	s.current[perDraw] = false
	for _, draw := range s.draws {
		draw()
	}
}

// bindDraws lists what Draw has to do.
func (s *sampler) bindDraws() (draws []func()) {
	noise, streams := s.noise, s.streams
	if normals := s.noiseRows(noise.normals); len(normals.Data) > 0 {
		draws = append(draws, func() { streams.Normal(normals) })
	}
	if uniforms := s.noiseRows(span{noise.uniforms.first, noise.seeds.end}); len(uniforms.Data) > 0 {
		draws = append(draws, func() { streams.Uniform(uniforms) })
	}
	for _, other := range noise.others {
		dst := s.noiseRows(other.span)
		if other.op == graph.RowIndex {
			draws = append(draws, func() { streams.Index(dst, other.tableRows) })
			continue
		}
		parameters := simd.Bind(simd.Copy, dst, simd.PerRow(other.parameters))
		draws = append(draws, parameters.Run, func() { drawWith(streams, other.op, dst, dst) })
	}
	if state, next := s.noiseRows(noise.state).Data, s.noiseRows(noise.next).Data; len(state) > 0 {
		draws = append(draws, func() { copy(state, next) })
	}
	return draws
}

func drawWith(streams *simd.Streams, op graph.Op, dst, parameters vi.Block) {
	if op == graph.Gamma {
		streams.Gamma(dst, parameters)
	} else {
		streams.Poisson(dst, parameters)
	}
}

// seededKernel computes a node that is a function of its argument and of a seed.
func seededKernel(n *graph.Node) kernel {
	return func(s *sampler, dst, argument, seed vi.Block) simd.Call {
		return simd.BindFunc(func(dst, argument, seed vi.Block) { s.computeSeeded(n, dst, argument, seed) }, dst, argument, seed)
	}
}

func (s *sampler) computeSeeded(n *graph.Node, dst, argument, seed vi.Block) {
	if s.failure != nil {
		return
	}
	for lane, u := range seed.Data {
		s.seeds[lane] = uint64(u * (1 << 52))
	}
	if n.Op == graph.External {
		s.failure = n.Call(argument, s.seeds, dst)
		return
	}
	if s.seeded == nil {
		s.seeded = simd.NewStreams(s.lanes)
	}
	s.seeded.Seed(s.seeds)
	drawWith(s.seeded, n.Op, dst, argument)
}

// Mirror reflects the normal and uniform draws. The others keep their values, and so their law.
func (s *sampler) Mirror() {
	if !s.tape.noisy {
		return
	}
	s.current[perDraw] = false
	if normals := s.noiseRows(s.noise.normals); len(normals.Data) > 0 {
		simd.Apply(simd.Neg, normals, simd.Full(normals))
	}
	if uniforms := s.noiseRows(s.noise.uniforms); len(uniforms.Data) > 0 {
		simd.Apply(simd.Sub, uniforms, simd.Scalar(1), simd.Full(uniforms))
	}
}

func (s *sampler) SelectRows(first int) {
	s.current[perDraw] = false
	if s.noise.rows > 1 {
		// The costs may have noise that V and the reports do not.
		s.Draw()
	}
	index, last := s.noiseRows(s.noise.table.span).Data, s.noise.table.tableRows-1
	for lane := range index {
		index[lane] = float64(min(first+lane, last))
	}
}

func (s *sampler) State(lane int, to []uint64) []uint64 {
	to = s.streams.State(lane, to)
	next := s.noiseRows(s.noise.next)
	for i := range s.noise.start {
		to = append(to, math.Float64bits(next.Row(i)[lane]))
	}
	return to
}

func (s *sampler) Restore(lane int, state []uint64) error {
	if len(state) != simd.StateWords+len(s.noise.start) {
		return errors.New("the stored state of a sampler is of another model")
	}
	next := s.noiseRows(s.noise.next)
	for i, word := range state[simd.StateWords:] {
		next.Row(i)[lane] = math.Float64frombits(word)
	}
	return s.streams.Restore(lane, state[:simd.StateWords])
}
