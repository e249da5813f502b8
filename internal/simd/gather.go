package simd

import (
	"math"

	"github.com/poise/poise/vi"
)

// GatherTable gives each lane a row of a row-major table: dst[j] = table[index·stride + j].
// An index counts from 0 and is rounded down. A lane whose index is out of range gets NaN.
// To start at a later column, pass the table from that column on.
func GatherTable(dst vi.Block, table []float64, stride int, index []float64) {
	width, index := dst.Rows(), index[:dst.Lanes]
	count := runsThatFit(len(table), width, stride)
	if vectorizes(dst) && gatherTableKernel(&dst.Data[0], &table[0], &index[0], width, dst.Lanes, float64(stride), count) {
		return
	}
	for lane, i := range index {
		if i >= 0 && i < count {
			dst.SetLane(lane, table[int(i)*stride:][:width])
		} else {
			spoil(dst, lane)
		}
	}
}

// BindGatherTable prepares GatherTable, with the index as its operand.
func BindGatherTable(dst vi.Block, table []float64, stride int, index []float64) Call {
	width, lanes, assembly := dst.Rows(), dst.Lanes, vectorizes(dst)
	count := runsThatFit(len(table), width, stride)
	return bindKernel(func(c *Call) {
		if !assembly || !gatherTableKernel(c.start(0), &table[0], c.start(1), width, lanes, float64(stride), count) {
			GatherTable(c.block(0, lanes), table, stride, c.cursors[1].data)
		}
	}, dst.Data, index[:lanes], nil)
}

// Gather is like GatherTable, each lane reading its own rows of src.
func Gather(dst, src vi.Block, stride int, index []float64) {
	mustFit(dst.Lanes == src.Lanes)
	width, lanes, index := dst.Rows(), dst.Lanes, index[:dst.Lanes]
	count := runsThatFit(src.Rows(), width, stride)
	if vectorizes(dst) && gatherKernel(&dst.Data[0], &src.Data[0], &index[0], width, lanes, float64(stride*lanes), count) {
		return
	}
	for lane, i := range index {
		if !(i >= 0 && i < count) {
			spoil(dst, lane)
			continue
		}
		from := src.Data[int(i)*stride*lanes:]
		for k := lane; k < len(dst.Data); k += lanes {
			dst.Data[k] = from[k]
		}
	}
}

// ScatterAdd is the adjoint of Gather: dst[index·stride + j] += src[j] in each lane. A lane whose
// index is out of range becomes NaN. It has no assembly, which would store a number at a time too.
func ScatterAdd(dst, src vi.Block, stride int, index []float64) {
	mustFit(dst.Lanes == src.Lanes)
	count, lanes := runsThatFit(dst.Rows(), src.Rows(), stride), dst.Lanes
	for lane, i := range index[:lanes] {
		if !(i >= 0 && i < count) {
			spoil(dst, lane)
			continue
		}
		to := dst.Data[int(i)*stride*lanes:][:len(src.Data)]
		for k := lane; k < len(to); k += lanes {
			to[k] += src.Data[k]
		}
	}
}

func spoil(b vi.Block, lane int) {
	for k := lane; k < len(b.Data); k += b.Lanes {
		b.Data[k] = math.NaN()
	}
}

// runsThatFit counts the runs of width entries, one every stride, in length entries.
func runsThatFit(length, width, stride int) float64 {
	mustFit(stride > 0 && length >= width)
	return float64((length-width)/stride + 1)
}
