package simd

import (
	"unsafe"

	"github.com/poise/poise/vi"
)

const maxOperands = 4

// An Operand is data and the way in which it spreads over the rows and lanes of a result. The
// data is read at each run, not copied.
type Operand struct {
	// Entry (row, lane) is data[row*rowStep+lane*laneStep], and laneStep is 0 or 1.
	data              []float64
	rowStep, laneStep int
}

// Full is an operand with the result's shape.
func Full(b vi.Block) Operand { return Operand{b.Data, b.Lanes, 1} }

// Row is one row of lanes, repeated down the rows.
func Row(lanes []float64) Operand { return Operand{lanes, 0, 1} }

// Strided is a row of lanes every step entries, such as a column of a matrix held in a block.
func Strided(data []float64, step int) Operand { return Operand{data, step, 1} }

// PerRow is a constant for each row, or a single one for them all.
func PerRow(values []float64) Operand {
	if len(values) == 1 {
		return Operand{values, 0, 0}
	}
	return Operand{values, 1, 0}
}

// Scalar is one constant for every entry.
func Scalar(value float64) Operand { return PerRow([]float64{value}) }

// A Call is an operation bound to its memory, so that running it costs no checks.
// The assembly reads its fields by name.
type Call struct {
	kernel func(*Call)
	// The kernel makes some sweeps, along the rows or down them, each over so many entries.
	sweeps, sweepLength int
	// Bit i of shared is set if all lanes share operand i.
	shared int
	op     Op
	path   path
	// The result's cursor comes first.
	cursors [1 + maxOperands]cursor
}

// A cursor moves step bytes after each vector, and turn more after each sweep. In plain Go a
// vector is one number.
type cursor struct {
	data       []float64
	step, turn int
}

// Bind prepares dst = op(operands). The result may be the very memory of a Full operand, but must
// not otherwise overlap one.
func Bind(op Op, dst vi.Block, operands ...Operand) (c Call) {
	c.bind(op, dst, operands)
	return c
}

func (c *Call) bind(op Op, dst vi.Block, operands []Operand) {
	mustFit(len(operands) == op.arity())
	c.op, c.kernel = op, runInGo
	rows, lanes := dst.Rows(), dst.Lanes
	if rows == 0 {
		return
	}
	if vectorizes(dst) {
		c.path, c.kernel = active, opKernels[active][op]
		if op == Sin || op == Cos {
			c.kernel = runPeriodic
		}
	}
	oneRun := true
	for i := range operands {
		o := &operands[i]
		last := (rows-1)*o.rowStep + (lanes-1)*o.laneStep
		mustFit(o.rowStep >= 0 && last < len(o.data))
		c.cursors[1+i].data = o.data[:last+1]
		c.shared |= (1 - o.laneStep) << i
		oneRun = oneRun && (rows == 1 || o.rowStep == o.laneStep*lanes)
	}
	if oneRun {
		rows, lanes = 1, rows*lanes
		if kernel := scalarKernels[c.path][op]; kernel != nil && c.shared == 1 {
			c.kernel = kernel
		}
	}

	// Rows too short to keep the processor busy are swept downwards. So is a block that fits the
	// cache, if that takes fewer sweeps.
	const busyVectors, cachedEntries = 4, 2048
	shift := vectorShifts[c.path]
	vectors := lanes >> shift
	down := (vectors < busyVectors || rows*lanes <= cachedEntries) && vectors < rows && c.path != plainGo
	c.sweeps, c.sweepLength = rows, lanes
	if down {
		c.sweeps, c.sweepLength = vectors, rows<<shift
	}
	plan := func(to *cursor, rowStep, laneStep int) {
		step, next := laneStep<<shift, rowStep
		if down {
			step, next = next, step
		}
		to.step, to.turn = 8*step, 8*(next-step*(c.sweepLength>>shift))
	}
	c.cursors[0].data = dst.Data
	plan(&c.cursors[0], lanes, 1)
	for i := range operands {
		plan(&c.cursors[1+i], operands[i].rowStep, operands[i].laneStep)
	}
}

// BindFunc makes a call of any function of three blocks, the last two of which are its operands.
func BindFunc(f func(dst, a, b vi.Block), dst, a, b vi.Block) Call {
	dstLanes, aLanes, bLanes := dst.Lanes, a.Lanes, b.Lanes
	return bindKernel(func(c *Call) { f(c.block(0, dstLanes), c.block(1, aLanes), c.block(2, bLanes)) }, dst.Data, a.Data, b.Data)
}

func bindKernel(kernel func(*Call), dst, a, b []float64) Call {
	return Call{kernel: kernel, cursors: [1 + maxOperands]cursor{{data: dst}, {data: a}, {data: b}}}
}

func (c *Call) block(i, lanes int) vi.Block { return vi.Block{Lanes: lanes, Data: c.cursors[i].data} }

func (c *Call) start(i int) *float64 { return unsafe.SliceData(c.cursors[i].data) }

// Apply binds an operation and runs it once.
func Apply(op Op, dst vi.Block, operands ...Operand) {
	// The call ends before Apply does, and no kernel keeps it. The compiler cannot see that, and
	// would move the call and its operands to the heap.
	var c Call
	hidden(&c).bind(op, *hidden(&dst), *hidden(&operands))
	hidden(&c).Run()
}

// hidden returns p, out of sight of escape analysis.
//
//go:nosplit
//go:nocheckptr
func hidden[T any](p *T) *T {
	address := uintptr(unsafe.Pointer(p))
	return *(**T)(unsafe.Pointer(&address))
}

// SetDst points the result at other memory, of the same length or longer.
func (c *Call) SetDst(data []float64) { c.cursors[0].move(data) }

// SetOperand points operand i at other memory, which is read in the same way.
func (c *Call) SetOperand(i int, data []float64) { c.cursors[1+i].move(data) }

func (c *cursor) move(to []float64) { c.data = to[:len(c.data)] }

// Run computes the result.
func (c *Call) Run() { c.kernel(c) }

// RunAll runs calls in order.
func RunAll(calls []Call) {
	for i := range calls {
		calls[i].Run()
	}
}

// Broadcast copies a point into the leading rows of every lane.
func Broadcast(dst vi.Block, point []float64) {
	Apply(Copy, dst.Slice(0, len(point)), PerRow(point))
}

// runPeriodic finishes the huge angles that the kernels of Sin and Cos leave as they are.
func runPeriodic(c *Call) {
	opKernels[c.path][c.op](c)
	const anySine = 2
	dst := c.cursors[0].data
	if Within(dst, anySine) {
		return
	}
	for i, angle := range dst {
		if angle < -anySine || angle > anySine {
			dst[i] = c.op.at(angle, 0, 0, 0)
		}
	}
}

// A run is a row of an operand.
type run struct {
	data []float64
	step int
}

func (r run) at(lane int) float64 { return r.data[lane*r.step] }

// runInGo has loops of their own for the operations that cost less than choosing them would.
func runInGo(call *Call) {
	for row := range call.sweeps {
		var runs [maxOperands]run
		for i := range runs {
			o := &call.cursors[min(1+i, call.op.arity())]
			runs[i] = run{o.data[row*(o.step*call.sweepLength+o.turn)/8:], o.step / 8}
		}
		a, b, c, d := runs[0], runs[1], runs[2], runs[3]
		dst := call.cursors[0].data[row*call.sweepLength:][:call.sweepLength]
		switch call.op {
		case Copy:
			tabulate(dst, func(l int) float64 { return a.at(l) })
		case Add:
			tabulate(dst, func(l int) float64 { return a.at(l) + b.at(l) })
		case Sub:
			tabulate(dst, func(l int) float64 { return a.at(l) - b.at(l) })
		case Mul:
			tabulate(dst, func(l int) float64 { return a.at(l) * b.at(l) })
		case MulAdd:
			tabulate(dst, func(l int) float64 { return a.at(l)*b.at(l) + c.at(l) })
		case MulSub:
			tabulate(dst, func(l int) float64 { return a.at(l)*b.at(l) - c.at(l) })
		case NegMulAdd:
			tabulate(dst, func(l int) float64 { return c.at(l) - a.at(l)*b.at(l) })
		case MulAddMul:
			tabulate(dst, func(l int) float64 { return a.at(l)*b.at(l) + c.at(l)*d.at(l) })
		default:
			tabulate(dst, func(l int) float64 { return call.op.at(a.at(l), b.at(l), c.at(l), d.at(l)) })
		}
	}
}

func tabulate(dst []float64, f func(int) float64) {
	for i := range dst {
		dst[i] = f(i)
	}
}
