package tape

import (
	"github.com/poise/poise/internal/simd"
	"github.com/poise/poise/vi"
)

// A reference is a pointer into the caller's input or output, which must follow it when it moves.
type reference struct {
	stage stage
	call  int
	// slot is 0 for the result, and counts the arguments from 1.
	slot, offset int
}

// A binder ties instructions to a sampler's memory.
type binder struct {
	*sampler
	groups []group
	places []placement
}

func (b binder) bind() {
	for _, group := range b.groups {
		lead := group.instructions[0]
		switch {
		case lead.kernel != nil:
			b.bindKernel(lead)
		case group.strip == 0:
			b.bindCall(lead, 0, lead.rows)
		default:
			for first := 0; first < lead.rows; first += group.strip {
				for _, in := range group.instructions {
					b.bindCall(in, first, min(group.strip, lead.rows-first))
				}
			}
		}
	}
}

// next refers to the result of the call that an instruction is about to become.
func (b binder) next(in *instruction) reference {
	return reference{stage: in.stage(), call: len(b.calls[in.stage()])}
}

// locate returns the memory from skip rows into a view on, and notes a reference to the caller's.
func (b binder) locate(v view, skip int, at reference) []float64 {
	v = v.resolved()
	row := v.offset + skip
	if p := b.places[v.id]; p.stripped {
		row = p.offset
	} else if v.space == scratchSpace {
		row += p.offset
	}
	at.offset = row * b.lanes
	if v.space == inSpace || v.space == outSpace {
		b.references[v.space] = append(b.references[v.space], at)
	}
	return b.memory[v.space][at.offset:]
}

func (b binder) block(data []float64, rows int) vi.Block {
	return vi.Block{Lanes: b.lanes, Data: data[:rows*b.lanes]}
}

func (b binder) bindKernel(in *instruction) {
	at := b.next(in)
	blocks := [3]vi.Block{b.block(b.locate(in.dst, 0, at), in.rows)}
	for i, from := range in.sources {
		at.slot = i + 1
		blocks[at.slot] = b.block(b.locate(from.view, 0, at), from.rows)
	}
	b.calls[at.stage] = append(b.calls[at.stage], in.kernel(b.sampler, blocks[0], blocks[1], blocks[2]))
}

// bindCall binds so many rows of an elementwise instruction, from first on.
func (b binder) bindCall(in *instruction, first, rows int) {
	at := b.next(in)
	dst := b.block(b.locate(in.dst, first, at), rows)
	operands := make([]simd.Operand, len(in.sources))
	for i, from := range in.sources {
		at.slot = i + 1
		switch {
		case from.buffer == nil && from.step == 0:
			operands[i] = simd.PerRow(from.constants)
		case from.buffer == nil:
			operands[i] = simd.PerRow(from.constants[first : first+rows])
		case from.step == 0:
			operands[i] = simd.Row(b.locate(from.view, 0, at)[:b.lanes])
		case from.step == 1:
			operands[i] = simd.Full(b.block(b.locate(from.view, first, at), rows))
		default:
			operands[i] = simd.Strided(b.locate(from.view, first*from.step, at), from.step*b.lanes)
		}
	}
	b.calls[at.stage] = append(b.calls[at.stage], simd.Bind(in.op, dst, operands...))
}

// follow points every reference to a space at its new memory.
func (s *sampler) follow(moved space, data []float64) {
	s.memory[moved] = data
	for _, r := range s.references[moved] {
		if call := &s.calls[r.stage][r.call]; r.slot == 0 {
			call.SetDst(data[r.offset:])
		} else {
			call.SetOperand(r.slot-1, data[r.offset:])
		}
	}
}
