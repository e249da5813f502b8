package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These kernels use plain loads, which are several times as fast as the gather instruction.
var gatherKernels = []description{
	{"gatherTable", "dst, table, index *float64, rows, lanes int, stride, count float64", "bool", gatherTable},
	{"gather", "dst, src, index *float64, rows, lanes int, stride, count float64", "bool", gather},
}

// locate refuses an index that is out of range. Then it runs body on each vector of lanes, giving
// it how many numbers into the source each lane starts, and after those the next vector's.
func locate(k *kernel, body func(offset reg.Register, starts address)) {
	// The starts wait in the first row of dst.
	count, stride := k.number("count"), k.number("stride")
	k.flat("lanes", func(offset reg.Register) {
		index := k.load(at(k.pointer("index", offset)))
		k.refuse(index.less(0).or(index.notLess(count)))
		starts := index.floor().mulAdd(stride, roundingShift).subBits(math.Float64bits(roundingShift))
		starts.store(at(k.pointer("dst", offset)))
	})
	k.widest = 1
	k.flat("lanes", func(offset reg.Register) { body(offset, at(k.pointer("dst", offset))) })
}

// gatherTable loads rows of a table and transposes them.
func gatherTable(k *kernel) {
	locate(k, func(offset reg.Register, starts address) {
		dst, column, stride := starts.Base, k.argument("table"), k.bytesOf("lanes")
		next := k.copyOf(offset)
		k.advance(next)
		k.CMPQ(next, stride)
		k.unless(k.JEQ, func() { prefetchRows(k, column, starts.Offset(k.bytes())) })
		var rows []address
		for lane := range k.lanes {
			rows = append(rows, indexed(column, k.copyOf(starts.Offset(8*lane)), 8))
		}
		put := func(columns ...vec) {
			for _, v := range columns {
				v.store(at(dst))
				k.ADDQ(stride, dst)
			}
			k.ADDQ(immediate(8*len(columns)), column)
		}
		left := k.argument("rows")
		k.CMPQ(left, immediate(4))
		k.either(k.JLT, func() {
			k.consume(left, 4, func() { put(k.loadFourColumns(rows)...) })
			// The last four columns, some for the second time, cost less than one alone.
			k.TESTQ(left, left)
			k.unless(k.JEQ, func() {
				k.SUBQ(immediate(4), left)
				k.LEAQ(indexed(column, left, 8), column)
				k.IMULQ(stride, left)
				k.ADDQ(left, dst)
				put(k.loadFourColumns(rows)...)
			})
		}, func() { k.consume(left, 1, func() { put(k.loadColumn(rows)) }) })
	})
}

// prefetchRows asks for the first lines of a vector's rows, unless they are too short to gain.
func prefetchRows(k *kernel, table reg.Register, starts address) {
	const fewestColumns, line = 8, 8
	last := k.argument("rows")
	k.CMPQ(last, immediate(fewestColumns))
	k.unless(k.JLT, func() {
		k.DECQ(last)
		atMost := func(columns int) reg.Register {
			r := k.copyOf(immediate(columns))
			k.CMPQ(last, r)
			k.CMOVQLT(last, r)
			k.LEAQ(indexed(table, r, 8), r)
			return r
		}
		points := []reg.Register{table, atMost(line), atMost(2 * line), atMost(3 * line)}
		for lane := range k.lanes {
			start := k.copyOf(starts.Offset(8 * lane))
			for _, point := range points {
				k.PREFETCHT0(indexed(point, start, 8))
			}
		}
	})
}

func gather(k *kernel) {
	locate(k, func(offset reg.Register, starts address) {
		src, stride := k.pointer("src", offset), k.bytesOf("lanes")
		var entries []address
		for lane := range k.lanes {
			entries = append(entries, indexed(src, k.copyOf(starts.Offset(8*lane)), 8).Offset(8*lane))
		}
		k.down("dst", offset, stride, func(row address) {
			k.loadColumn(entries).store(row)
			k.ADDQ(stride, src)
		})
	})
}

// loadFourColumns transposes four numbers from each row.
func (k *kernel) loadFourColumns(rows []address) []vec {
	// AVX-512 takes two rows to a vector.
	load := func(row int) vec {
		return k.vectors(1, func(_ int, dst reg.Register) {
			if k.target == avx512 {
				k.write("VMOVUPD", rows[row], dst.(reg.Vec).AsY())
				k.write("VINSERTF64X4", operand.U8(1), rows[row+2], dst, dst)
			} else {
				k.write("VMOVUPD", rows[row], dst)
			}
		})
	}
	a, b, c, d := load(0), load(1), load(k.lanes/2), load(k.lanes/2+1)
	shuffle, selectors := "VPERM2F128", [2]operand.U8{0x20, 0x31}
	if k.target == avx512 {
		shuffle, selectors = "VSHUFF64X2", [2]operand.U8{0x88, 0xdd}
	}
	columns := make([]vec, 4)
	for parity, unpack := range []string{"VUNPCKLPD", "VUNPCKHPD"} {
		low, high := a.binary(unpack, b), c.binary(unpack, d)
		for half, selector := range selectors {
			columns[2*half+parity] = k.vectors(1, func(_ int, dst reg.Register) { k.write(shuffle, selector, high.at(0), low.at(0), dst) })
		}
	}
	return columns
}

// loadColumn fills a vector with one number from each row.
func (k *kernel) loadColumn(rows []address) vec {
	insert := "VINSERTF128"
	if k.target == avx512 {
		insert = "VINSERTF64X2"
	}
	return k.vectors(1, func(_ int, dst reg.Register) {
		k.write("VBROADCASTSD", rows[0], dst)
		for pair := range k.lanes / 2 {
			x := k.XMM()
			k.write("VMOVSD", rows[2*pair], x)
			k.write("VMOVHPD", rows[2*pair+1], x, x)
			k.write(insert, operand.U8(pair), x, dst, dst)
		}
	})
}
