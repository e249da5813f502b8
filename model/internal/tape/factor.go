package tape

import (
	"slices"

	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/model/internal/graph"
	"github.com/poise/poise/vi"
)

// leaveProduct reports whether an output is a number times an array, and if so computes only those.
func (l *lowering) leaveProduct(row int, t term, shape []int) bool {
	// A product takes a pass of its own, which a few rows do not repay.
	const fewestRows = 4
	size := graph.SizeOf(shape)
	if t.a.size > t.b.size {
		t.a, t.b = t.b, t.a
	}
	// The input is ruled out because it moves.
	stays := func(a array) bool { return a.buffer != nil && a.space != inSpace }
	if size < fewestRows || t.a.size != 1 || t.b.size != size || t.b.strides != nil || !stays(t.a) || !stays(t.b) {
		return false
	}
	if t = l.reduceToSign(t, shape); t.factor < 0 {
		t = l.absorbSign(t, shape)
	}
	l.call(l.wholeSpace(outSpace, perListing).from(row), size, func(s *sampler, dst, scale, array vi.Block) simd.Call {
		return simd.BindFunc(func(_, scale, array vi.Block) {
			s.products = append(s.products, simd.Product{First: row, Scale: scale.Data, Array: array})
		}, dst, scale, array)
	}, t.a, t.b)
	return true
}

// OpenFactored is Open for the driver of chains, whose move multiplies out the products.
func (o *oracle) OpenFactored(r vi.Request) (vi.Sampler, func() []simd.Product, error) {
	s, err := o.open(request{Request: r, factored: true})
	if err != nil {
		return nil, nil, err
	}
	return s, s.listProducts, nil
}

func (s *sampler) listProducts() []simd.Product {
	s.products = s.products[:0]
	s.run(perListing)
	slices.SortFunc(s.products, func(a, b simd.Product) int { return a.First - b.First })
	return s.products
}
