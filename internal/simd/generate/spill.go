package main

import (
	"cmp"
	"errors"
	"slices"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/reg"
)

// A long formula waits on its instructions' latency unless several vectors are interleaved, and
// sixteen registers cannot hold them. So the values that wait longest do so on the stack.

// A life is all that happens to one virtual register.
type life struct {
	register reg.Register
	touches  []*touch
	// idle lists the moments at which it is alive, but of no use to the instruction at hand.
	// Moment 2i is just before instruction i, and 2i + 1 just after.
	idle []int
}

// A touch is an instruction's use of a register.
type touch struct {
	// block numbers the runs of instructions that have no jump in or out.
	at, block           int
	reads, writes, dies bool
	// kept is set if a spilled value stays in its register since the last touch.
	kept bool
}

// spill rewrites f to keep no more than limit vectors in registers.
func (k *kernel) spill(f *ir.Function, limit int) error {
	lives, pressure, err := k.trace(f)
	if err != nil {
		return err
	}
	var spilled []*life
	for slices.Max(pressure) > limit {
		worth := func(l *life) float64 {
			relief := 0
			for _, moment := range l.idle {
				relief += min(max(pressure[moment]-limit, 0), 1)
			}
			return float64(relief) / float64(len(l.touches))
		}
		victim := slices.MaxFunc(lives, func(a, b *life) int { return cmp.Compare(worth(a), worth(b)) })
		if worth(victim) == 0 {
			return errTooFewRegisters
		}
		for _, moment := range victim.idle {
			pressure[moment]--
		}
		victim.idle, spilled = nil, append(spilled, victim)
	}
	if spilled != nil {
		keepShortGaps(spilled, pressure, limit)
		k.rewrite(f, spilled)
	}
	return nil
}

var errTooFewRegisters = errors.New("too few registers")

// trace finds the lives of f's vectors, and how many are alive at each moment.
func (k *kernel) trace(f *ir.Function) (lives []*life, pressure []int, err error) {
	if err := errors.Join(pass.LabelTarget(f), pass.CFG(f), pass.Liveness(f)); err != nil {
		return nil, nil, err
	}
	instructions := f.Instructions()
	for _, in := range instructions {
		for _, r := range in.Registers() {
			if r.Kind() == reg.KindVector && !slices.ContainsFunc(lives, func(l *life) bool { return l.register == r }) {
				lives = append(lives, &life{register: r})
			}
		}
	}
	pressure = make([]int, 2*len(instructions))
	block := 0
	for i, in := range instructions {
		if i > 0 && (instructions[i-1].IsBranch || !slices.Equal(in.Pred, instructions[i-1:i])) {
			block++
		}
		inputs, outputs := in.InputRegisters(), in.OutputRegisters()
		for _, l := range lives {
			before, after := in.LiveIn[l.register.ID()] != 0, in.LiveOut[l.register.ID()] != 0
			reads, writes := slices.Contains(inputs, l.register), slices.Contains(outputs, l.register)
			if reads || writes {
				l.touches = append(l.touches, &touch{at: i, block: block, reads: reads, writes: writes, dies: !after})
			}
			for half, state := range [2]struct{ alive, used bool }{{before, reads}, {after, writes}} {
				if state.alive || state.used {
					pressure[2*i+half]++
				}
				if state.alive && !state.used {
					l.idle = append(l.idle, 2*i+half)
				}
			}
		}
		// The allocator traces the rewritten function anew.
		in.Pred, in.Succ = nil, nil
	}
	return lives, pressure, nil
}

// keepShortGaps spends the registers left over on spilled values that are soon used again.
func keepShortGaps(spilled []*life, pressure []int, limit int) {
	type gap struct {
		before  *touch
		moments []int
	}
	var gaps []gap
	for _, l := range spilled {
		for i, next := range l.touches[1:] {
			if last := l.touches[i]; next.reads && last.block == next.block {
				first := 2*last.at + 1
				if last.writes {
					first++
				}
				gaps = append(gaps, gap{next, pressure[first : 2*next.at]})
			}
		}
	}
	slices.SortStableFunc(gaps, func(a, b gap) int { return len(a.moments) - len(b.moments) })
	for _, g := range gaps {
		if g.before.kept = len(g.moments) == 0 || slices.Max(g.moments) < limit; g.before.kept {
			for i := range g.moments {
				g.moments[i]++
			}
		}
	}
}

// reloaded reports whether the value that touch i leaves may be read back from the stack.
func (l *life) reloaded(i int) bool {
	for ; !l.touches[i].dies; i++ {
		if i+1 == len(l.touches) || !l.touches[i+1].kept {
			return true
		}
		if l.touches[i+1].writes {
			break
		}
	}
	return false
}

// rewrite gives each spilled value a slot, and a fresh register for each stay outside of it.
func (k *kernel) rewrite(f *ir.Function, spilled []*life) {
	instructions := f.Instructions()
	before, after := map[ir.Node][]ir.Node{}, map[ir.Node][]ir.Node{}
	slots, frame := k.GP64(), f.AllocLocal((len(spilled)+1)*k.bytes())
	// Go aligns its stack to 8 bytes only.
	before[instructions[0]] = []ir.Node{
		overwriting("LEAQ", frame.Offset(k.bytes()-1), slots),
		updating("ANDQ", immediate(-k.bytes()), slots),
	}
	for n, l := range spilled {
		slot, current := at(slots).Offset(n*k.bytes()), l.register
		for i, t := range l.touches {
			in := instructions[t.at]
			if !t.kept {
				if current = k.register(); t.reads {
					before[in] = append(before[in], overwriting("VMOVAPD", slot, current))
				}
			}
			replaceOperands(in, func(op operand.Op) operand.Op {
				if op == l.register {
					return current
				}
				return op
			})
			if t.writes && l.reloaded(i) {
				after[in] = append(after[in], overwriting("VMOVAPD", current, slot))
			}
		}
	}
	var nodes []ir.Node
	for _, n := range f.Nodes {
		nodes = append(append(append(nodes, before[n]...), n), after[n]...)
	}
	f.Nodes = nodes
}
