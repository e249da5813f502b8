package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// panelHeight rows of totals fill the registers: 24 of AVX-512's 32, and 12 of AVX2's 16.
const panelHeight = 6

// lookahead is how many bytes of a matrix are asked for early, in case it is too large for the cache.
// simd.NewMatrix leaves as much room after it.
const lookahead = 4096

func matrixKernels() []description {
	kernels := []description{
		{"sparse", "dst, x, values *float64, starts, indices *int, rows, lanes int, add bool", "", sparse},
	}
	for height := 1; height <= panelHeight; height++ {
		kernels = append(kernels, description{
			fmt.Sprint("panels", height), "dst, x, packed *float64, count, columns, lanes int, add bool", "",
			func(k *kernel) { panels(k, height) },
		})
	}
	return kernels
}

// startTotals makes a variable for each of some rows of dst: the row if the product is added to
// it, and otherwise zero.
func startTotals(k *kernel, dst, stride reg.Register, rows int) []vec {
	totals := make([]vec, rows)
	for i := range totals {
		totals[i] = k.variable(0)
	}
	k.CMPB(k.slot("add"), operand.U8(0))
	k.unless(k.JEQ, func() {
		row := k.copyOf(dst)
		for _, total := range totals {
			for i, r := range total.registers {
				k.write("VMOVUPD", at(row).Offset(i*k.bytes()), r)
			}
			k.ADDQ(stride, row)
		}
	})
	return totals
}

// panels multiplies x by panels of rows, each packed column by column. A strip of x stays in the
// cache while the matrix streams past, and a panel's totals stay in registers.
func panels(k *kernel, height int) {
	k.strips(func(offset, stride reg.Register) {
		dst, packed := k.pointer("dst", offset), k.argument("packed")
		k.times(k.slot("count"), func() {
			totals := startTotals(k, dst, stride, height)
			x := k.pointer("x", offset)
			k.times(k.slot("columns"), func() {
				k.PREFETCHT0(at(packed).Offset(lookahead))
				row := k.load(at(x))
				for i, total := range totals {
					total.addProduct(row, k.broadcast(at(packed).Offset(8*i)))
				}
				k.ADDQ(stride, x)
				k.ADDQ(immediate(8*height), packed)
			})
			for _, total := range totals {
				total.store(at(dst))
				k.ADDQ(stride, dst)
			}
		})
	})
}

func sparse(k *kernel) {
	values, indices := k.argument("values"), k.argument("indices")
	k.strips(func(offset, stride reg.Register) {
		x, starts := k.pointer("x", offset), k.argument("starts")
		entry := k.copyOf(at(starts))
		k.down("dst", offset, stride, func(dst address) {
			total := startTotals(k, dst.Base, stride, 1)[0]
			k.ADDQ(immediate(8), starts)
			k.CMPQ(entry, at(starts))
			k.unless(k.JGE, func() {
				loop := k.here("entry")
				row := k.copyOf(indexed(indices, entry, 8))
				k.IMULQ(stride, row)
				total.addProduct(k.load(indexed(x, row, 1)), k.broadcast(indexed(values, entry, 8)))
				k.INCQ(entry)
				k.CMPQ(entry, at(starts))
				k.JLT(loop)
			})
			total.store(dst)
		})
	})
}
