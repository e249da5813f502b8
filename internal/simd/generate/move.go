package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The parts that a simd.Move may have. There is a kernel for each set of them.
const (
	scaled = 1 << iota
	bounded
	recorded
	moveKinds
)

func moveKernels() (kernels []description) {
	for parts := range moveKinds {
		kernels = append(kernels, description{fmt.Sprint("move", parts), "move *Move", "", func(k *kernel) { move(k, parts) }})
	}
	return kernels
}

func move(k *kernel, parts int) {
	field := structPointer{k.argument("move")}.field
	to, from, v, step := k.copyOf(field("Move_to")), k.copyOf(field("Move_from")), k.copyOf(field("Move_v")), k.broadcast(field("Move_step"))
	record := func(func(reg.Register) address, vec, vec) {}
	if parts&recorded != 0 {
		record = recorder(k, structPointer{k.copyOf(field("Move_moments"))}, k.copyOf(field("Move_first")))
	}
	// The adders are idle, so a total is the cheapest way to notice what is not finite.
	totals := k.variableOf(2, k.vec(0))
	// Going along the rows, not down them, keeps loads from being mistaken for recent stores.
	offset, bounds, scales := k.copyOf(operand.U32(0)), k.copyOf(field("Move_bounds")), k.copyOf(field("Move_scale"))
	entry := func(block reg.Register) address { return indexed(block, offset, 1) }
	k.times(field("Move_rows"), func() {
		var low, high vec
		if parts&bounded != 0 {
			low, high = k.broadcast(at(bounds)), k.broadcast(at(bounds).Offset(8))
			k.ADDQ(operand.U8(16), bounds)
		}
		scale := k.copyOf(scales)
		k.across(field("Move_lanes"), func() {
			direction := k.load(entry(v))
			if parts&scaled != 0 {
				direction = direction.mul(k.load(at(scale)))
				k.advance(scale)
			}
			old := k.load(entry(from))
			moved := direction.negMulAdd(step, old)
			for i, r := range moved.registers {
				k.write("VADDPD", r, totals.at(i), totals.at(i))
			}
			if parts&bounded != 0 {
				moved = moved.atLeast(low).atMost(high)
			}
			moved.store(entry(to))
			record(entry, old, moved)
			k.advance(offset)
		})
	})
	total := totals.part(0).add(totals.part(1))
	total.sub(total).unordered(0).test()
	k.SETEQ(field("Move_ordinary"))
}

// recorder loads a simd.Moments, and returns what takes both ends of a move into an entry of it.
func recorder(k *kernel, m structPointer, first reg.Register) func(entry func(reg.Register) address, from, to vec) {
	means, sums := k.copyOf(m.field("Moments_Mean")), k.copyOf(m.field("Moments_Squares"))
	k.LEAQ(indexed(means, first, 8), means)
	k.LEAQ(indexed(sums, first, 8), sums)
	fromWeight, toWeight := k.broadcast(m.field("Moments_FromWeight")), k.broadcast(m.field("Moments_ToWeight"))
	return func(entry func(reg.Register) address, from, to vec) {
		moments{k.load(entry(means)), k.load(entry(sums))}.with(from, fromWeight).with(to, toWeight).store(entry(means), entry(sums))
	}
}
