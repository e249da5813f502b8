package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/reg"
)

// The parts that a simd.Move may have. There is a kernel for each combination.
const (
	scaled = 1 << iota
	bounded
	recorded
	moveKinds
)

func moveKernels() (kernels []description) {
	const parameters = "to, from, v, scale, bounds, mean, squares *float64, rows, lanes int, step, fromWeight, toWeight float64"
	for parts := range moveKinds {
		kernels = append(kernels, description{fmt.Sprint("move", parts), parameters, "bool", func(k *kernel) { move(k, parts) }})
	}
	return kernels
}

func move(k *kernel, parts int) {
	to, from, v, step := k.argument("to"), k.argument("from"), k.argument("v"), k.number("step")
	var means, sums reg.Register
	var fromWeight, toWeight vec
	if parts&recorded != 0 {
		means, sums, fromWeight, toWeight = k.argument("mean"), k.argument("squares"), k.number("fromWeight"), k.number("toWeight")
	}
	// The adders are idle, so a total is the cheapest way to notice what is not finite.
	totals := k.variableOf(2, k.vec(0))
	run := func(offset reg.Register, scale, low, high vec) {
		entry := func(block reg.Register) address { return indexed(block, offset, 1) }
		direction, old := k.load(entry(v)), k.load(entry(from))
		if parts&scaled != 0 {
			direction = direction.mul(scale)
		}
		moved := direction.negMulAdd(step, old)
		for i, r := range moved.registers {
			k.write("VADDPD", r, totals.at(i), totals.at(i))
		}
		if parts&bounded != 0 {
			moved = moved.atLeast(low).atMost(high)
		}
		if moved.store(entry(to)); parts&recorded != 0 {
			moments{k.load(entry(means)), k.load(entry(sums))}.with(old, fromWeight).with(moved, toWeight).store(entry(means), entry(sums))
		}
	}
	k.strips(func(first, stride reg.Register) {
		var scale, low, high vec
		if parts&scaled != 0 {
			scale = k.load(at(k.pointer("scale", first)))
		}
		offset, bounds := k.copyOf(first), k.argument("bounds")
		k.times(k.slot("rows"), func() {
			if parts&bounded != 0 {
				low, high = k.broadcast(at(bounds)), k.broadcast(at(bounds).Offset(8))
				k.ADDQ(immediate(16), bounds)
			}
			run(offset, scale, low, high)
			k.ADDQ(stride, offset)
		})
	})
	total := totals.part(0).add(totals.part(1))
	k.refuse(total.sub(total).unordered(0))
}
