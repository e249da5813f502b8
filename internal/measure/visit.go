package measure

import (
	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/vi"
)

// Visit shows the single draws at the query's only point, a block at a time, in a fixed order.
// The first filled lanes of a block hold draws.
func (m Meter) Visit(q Query, visit func(out vi.Block, filled int)) {
	m.threads = 1
	calls := q.Calls(m.problem)
	if !m.charge(calls) {
		return
	}
	request := q.request()
	request.Held = true
	if q.WholeTable {
		cut := m.cutTable(request, 1)
		request.Lanes = cut.lanes
		m.run(calls, 1, request, func(b *bench, _ int) error {
			q.eachPart(0, b.in, simd.Broadcast)
			return m.eachBlock(b, cut, 0, func(filled int) error {
				err := b.Eval(b.in, b.out)
				visit(b.out, filled)
				return err
			})
		})
		return
	}
	streams := q.Groups * q.Width
	request.Lanes = m.lanesFor(request, streams)
	m.run(calls, ceilDiv(streams, request.Lanes), request, func(b *bench, task int) error {
		first := task * request.Lanes
		q.eachPart(0, b.in, simd.Broadcast)
		for lane := range b.seeds {
			b.seeds[lane] = q.seed((first+lane)/q.Width, (first+lane)%q.Width)
		}
		return m.draw(b, q.Scenarios, func() { visit(b.out, min(request.Lanes, streams-first)) })
	})
}

// Follow is like Visit for one block of streams, which have the given seeds in place of the query's.
func (m Meter) Follow(q Query, seeds []uint64, visit func(out vi.Block)) {
	q.Groups, q.Width = len(seeds), 1
	request := q.request()
	request.Lanes, request.Held = len(seeds), true
	if calls := q.Calls(m.problem); m.charge(calls) {
		m.run(calls, 1, request, func(b *bench, _ int) error {
			q.eachPart(0, b.in, simd.Broadcast)
			copy(b.seeds, seeds)
			return m.draw(b, q.Scenarios, func() { visit(b.out) })
		})
	}
}

// Explain names the expression that is first not finite at x on these scenarios, if the oracle
// can tell.
func (m Meter) Explain(x []float64, outputs vi.Outputs, s Scenarios) (origin string) {
	request := vi.Request{Lanes: vi.LaneMultiple, Outputs: outputs}
	m.run(0, 1, request, func(b *bench, _ int) error {
		explainer, ok := b.Sampler.(vi.Explainer)
		if !ok {
			return nil
		}
		simd.Broadcast(b.in, x)
		look := func() {
			for lane := 0; origin == "" && lane < request.Lanes && !simd.Finite(b.out.Data); lane++ {
				origin = explainer.Explain(b.in, lane)
			}
		}
		if s.WholeTable {
			cut := tableCut{rows: m.problem.Traits.TableRows, lanes: request.Lanes}
			cut.blocksEach = ceilDiv(cut.rows, cut.lanes)
			return m.eachBlock(b, cut, 0, func(int) error {
				defer look()
				return b.Eval(b.in, b.out)
			})
		}
		for first := 0; origin == "" && first < s.Groups*s.Width; first += request.Lanes {
			for lane := range b.seeds {
				b.seeds[lane] = s.seed((first+lane)/s.Width, (first+lane)%s.Width)
			}
			if err := m.draw(b, s, look); err != nil {
				return err
			}
		}
		return nil
	})
	return origin
}
