package chain

import (
	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/vi"
)

// A State is all that a Run needs to carry on.
type State struct {
	Record Record
	// Blocks has those of the first level, then those of the next. All are equally wide.
	Blocks []Block
	// Streams has the noise of each chain of each level.
	Streams [][]uint64
}

// A Block is what changes at every step of some chains.
type Block struct {
	// Carried is x above the method's kept memory.
	Carried vi.Block
	// Mean, of the current batch, and Squares have a row for each coordinate and each report.
	Mean, Squares vi.Block
}

// newBlock lays the parts end to end, so that they fill the cache evenly.
func newBlock(carried, recorded, lanes int) Block {
	all := simd.NewBlock(carried+2*recorded, lanes)
	return Block{all.Slice(0, carried), all.Slice(carried, carried+recorded), all.Slice(carried+recorded, all.Rows())}
}

func (b *Block) parts() [3]*vi.Block { return [3]*vi.Block{&b.Carried, &b.Mean, &b.Squares} }

// Resume replaces the state of a new run by one that the same run left, on any number of threads.
// A finished state needs only its Record.
func (r *Run) Resume(s State) error {
	have, want := &s.Record, &r.Record
	if have.Check() != nil || have.Plan != want.Plan || have.First != want.First || have.Count != want.Count {
		return ErrInconsistent
	}
	if have.Finished() {
		r.Record = s.Record
		return nil
	}
	if len(s.Streams) != len(r.Streams) || len(s.Blocks) == 0 {
		return ErrInconsistent
	}
	lanes, rows := s.Blocks[0].Carried.Lanes, r.config.Problem.Rows(r.config.outputs())
	if lanes < 1 || len(s.Blocks) != have.Levels*divideUp(have.Count, lanes) {
		return ErrInconsistent
	}
	for _, b := range s.Blocks {
		if !fits(b.Carried, r.config.carriedRows(), lanes) || !fits(b.Mean, rows, lanes) || !fits(b.Squares, rows, lanes) {
			return ErrInconsistent
		}
	}
	if r.State = s; lanes != r.lanes {
		r.regroup(s.Blocks, lanes)
	}
	return nil
}

// regroup deals the chains of blocks of another width into the run's own.
func (r *Run) regroup(old []Block, oldLanes int) {
	r.Blocks = make([]Block, len(r.walks))
	for task := range r.Blocks {
		level, chains := r.task(task)
		for i, to := range r.Blocks[task].parts() {
			*to = simd.NewBlock(old[0].parts()[i].Rows(), r.lanes)
			for lane := range r.lanes {
				chain := chains.chain(lane)
				from := old[level*len(old)/r.Record.Levels+chain/oldLanes].parts()[i]
				copyView(viewOf(*to, 0, 1, lane), viewOf(*from, 0, 1, chain%oldLanes), to.Rows(), 1)
			}
		}
	}
}

func fits(b vi.Block, rows, lanes int) bool { return b.Lanes == lanes && len(b.Data) == rows*lanes }
