package simd

import (
	"math"

	"github.com/poise/poise/vi"
)

// SumRows splits x into as many runs of rows as dst has rows, and sums each. To reduce an axis
// that is not the last, count the later axes as lanes. No reduction may overlap its operands.
func SumRows(dst, x vi.Block) {
	rows, size := runsOf(dst, x)
	if vectorizes(x) {
		sumRowsKernel(&dst.Data[0], &x.Data[0], rows, size, x.Lanes)
		return
	}
	clear(dst.Data)
	for i := range rows * size {
		Accumulate(dst.Row(i/size), x.Row(i))
	}
}

// DotRows is SumRows of the product of x and y.
func DotRows(dst, x, y vi.Block) {
	rows, size := runsOf(dst, x)
	mustFit(len(y.Data) == len(x.Data))
	if vectorizes(x) {
		dotRowsKernel(&dst.Data[0], &x.Data[0], &y.Data[0], rows, size, x.Lanes)
		return
	}
	clear(dst.Data)
	for i := range rows * size {
		sum, a, b := dst.Row(i/size), x.Row(i), y.Row(i)
		tabulate(sum, func(l int) float64 { return sum[l] + a[l]*b[l] })
	}
}

// BindDotRows prepares DotRows.
func BindDotRows(dst, x, y vi.Block) Call {
	if !vectorizes(x) || len(y.Data) != len(x.Data) {
		return BindFunc(DotRows, dst, x, y)
	}
	rows, size := runsOf(dst, x)
	lanes := x.Lanes
	return bindKernel(func(c *Call) { dotRowsKernel(c.start(0), c.start(1), c.start(2), rows, size, lanes) }, dst.Data, x.Data, y.Data)
}

// MaxRows is like SumRows, for the greatest entry. NaN wins.
func MaxRows(dst, x vi.Block) {
	rows, size := runsOf(dst, x)
	if vectorizes(x) {
		maxRowsKernel(&dst.Data[0], &x.Data[0], rows, size, x.Lanes)
		return
	}
	tabulate(dst.Data, func(int) float64 { return math.Inf(-1) })
	for i := range rows * size {
		top, a := dst.Row(i/size), x.Row(i)
		tabulate(top, func(l int) float64 { return max(top[l], a[l]) })
	}
}

func runsOf(dst, x vi.Block) (rows, size int) {
	size = len(x.Data) / max(len(dst.Data), 1)
	mustFit(dst.Lanes == x.Lanes && size*len(dst.Data) == len(x.Data))
	return dst.Rows(), size
}
