package chain

import (
	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/vi"
)

// Replays reports whether a problem's draws can be had again, as they can if there are none.
func Replays(p *vi.Problem) bool { return p.Traits.Replays || p.Traits.Noise == vi.NoNoise }

// noise is a sampler, and the streams of the chains in its lanes.
type noise struct {
	sampler vi.Sampler
	// resumer is nil if the streams cannot be stored.
	resumer vi.Resumer
	// products lists the parts of V that the sampler leaves to the move.
	products func() []simd.Product
	lanes    int
	words    []uint64
}

// A compiled oracle is a model's own. This is no capability in package vi, so that an oracle which
// wraps one does not pass it on unawares.
type compiled interface {
	// OpenFactored is Open for a sampler that may leave some rows of V as two factors, such as a
	// regression's residual and row. After an Eval, products lists them in order. Their memory stays
	// where it is for as long as the output's does.
	OpenFactored(vi.Request) (_ vi.Sampler, products func() []simd.Product, _ error)
	// Pure reports whether it calls no outside code, which might not fail twice in the same way.
	Pure() bool
}

func openNoise(p *vi.Problem, request vi.Request, factored bool) (n noise, err error) {
	n = noise{lanes: request.Lanes, products: func() []simd.Product { return nil }}
	if oracle, ok := p.Oracle.(compiled); ok && factored {
		n.sampler, n.products, err = oracle.OpenFactored(request)
	} else {
		n.sampler, err = p.Oracle.Open(request)
	}
	n.resumer, _ = n.sampler.(vi.Resumer)
	return n, err
}

func (n *noise) seed(seed uint64, chains span) {
	n.words = n.words[:0]
	for lane := range n.lanes {
		n.words = append(n.words, simd.Hash(seed, noiseStream, uint64(chains.chain(lane))))
	}
	n.sampler.Seed(n.words)
}

// store keeps the streams of the leading lanes.
func (n *noise) store(streams [][]uint64) {
	for lane := range streams {
		// A detour through words allocates each stream once, at its exact size.
		n.words = n.resumer.State(lane, n.words[:0])
		streams[lane] = append(streams[lane][:0], n.words...)
	}
}

// restore undoes store. The lanes left over repeat the last stream.
func (n *noise) restore(streams [][]uint64) error {
	for lane := range n.lanes {
		if err := n.resumer.Restore(lane, streams[min(lane, len(streams)-1)]); err != nil {
			return err
		}
	}
	return nil
}
