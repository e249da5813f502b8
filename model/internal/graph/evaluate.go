package graph

import "math"

// Evaluate computes the roots and all that they depend on, in the plainest way. The map must hold
// the values of the inputs, states, draws and external calls among them, and gains the rest.
func Evaluate(values map[*Node][]float64, roots ...*Node) {
	pending := func(n *Node, i int) bool {
		return values[n] == nil && !(n.Op == Product && i == 0 && n.Args[0].Sparse != nil)
	}
	for _, n := range WalkWhere(pending, roots...) {
		switch {
		case values[n] != nil:
		case n.Data != nil:
			values[n] = n.Data
		default:
			values[n] = make([]float64, n.Size())
			compute(n, imagesOf(n.Args, values), values[n])
		}
	}
}

// compute fills out, which is zero, from the values of n's arguments. An argument of an elementwise
// node may be given as a single number.
func compute(n *Node, args [][]float64, out []float64) {
	switch n.Op {
	case Const:
		for i := 0; n.Sparse != nil && i < n.Shape[0]; i++ {
			columns, values := n.Sparse.Row(i)
			for k, j := range columns {
				out[i*n.Shape[1]+j] = values[k]
			}
		}
	case Reshape, Concat:
		for _, arg := range args {
			out = out[copy(out, arg):]
		}
	case Broadcast:
		for i, at := range Offsets(n.Shape, Strides(n.Args[0].Shape, n.Shape)) {
			out[i] = args[0][at]
		}
	case Gather:
		for i, at := range n.Index {
			out[i] = args[0][at]
		}
	case Scatter:
		for i, at := range n.Index {
			out[at] += args[0][i]
		}
	case Lookup:
		computeLookup(n, args[0], args[1], out)
	case Deposit:
		computeDeposit(n, args[0], args[1], out)
	case Sum, Largest, CumSum:
		computeAlongAxis(n, args[0], out)
	case Product:
		computeProduct(n, args[0], args[1], out)
	case Categorical:
		length := len(args[0]) / len(out)
		for i := range out {
			out[i] = categoryAt(args[0][i*length:(i+1)*length], args[1][i])
		}
	default:
		value := n.Op.row().value
		var at [3]float64
		for i := range out {
			for k, arg := range args {
				at[k] = arg[min(i, len(arg)-1)]
			}
			out[i] = value(at[0], at[1], at[2])
		}
	}
}

func computeLookup(n *Node, table, index, out []float64) {
	rows, width := n.Args[0].Shape[0], SizeOf(n.Args[0].Shape[1:])
	for i, at := range index {
		row, ok := RowAt(at, rows)
		for j := range width {
			if out[i*width+j] = math.NaN(); ok {
				out[i*width+j] = table[row*width+j]
			}
		}
	}
}

func computeDeposit(n *Node, x, index, out []float64) {
	width := SizeOf(n.Shape[1:])
	for i, at := range index {
		row, ok := RowAt(at, n.Shape[0])
		if !ok {
			for j := range out {
				out[j] = math.NaN()
			}
			return
		}
		for j := range width {
			out[row*width+j] += x[i*width+j]
		}
	}
}

func computeAlongAxis(n *Node, x, out []float64) {
	outer, length, inner := Around(n.Args[0].Shape, n.Axis)
	for o := range outer {
		for i := range inner {
			running := x[o*length*inner+i]
			for k := range length {
				at := (o*length+k)*inner + i
				switch {
				case k == 0:
				case n.Op == Largest:
					running = max(running, x[at])
				default:
					running += x[at]
				}
				if n.Op == CumSum {
					out[at] = running
				}
			}
			if n.Op != CumSum {
				out[o*inner+i] = running
			}
		}
	}
}

func computeProduct(n *Node, dense, x, out []float64) {
	outer, length, inner := Around(n.Args[1].Shape, n.Axis)
	rows, sparse := n.Shape[n.Axis], n.Args[0].Sparse
	var columns []int
	if sparse == nil {
		columns = Span(0, length)
	}
	for o := range outer {
		for row := range rows {
			var factors []float64
			if sparse != nil {
				columns, factors = sparse.Row(row)
			} else {
				factors = dense[row*length : (row+1)*length]
			}
			to := out[(o*rows+row)*inner:][:inner]
			for k, column := range columns {
				for i, value := range x[(o*length+column)*inner:][:inner] {
					to[i] += factors[k] * value
				}
			}
		}
	}
}

// categoryAt is the index at which the running sum of the weights passes a share u of their total.
// It is NaN unless the weights are finite, not negative and not all zero.
func categoryAt(weights []float64, u float64) float64 {
	total := 0.0
	for _, weight := range weights {
		if total += weight; weight < 0 {
			return math.NaN()
		}
	}
	running := 0.0
	for i, weight := range weights {
		if running += weight; running > u*total {
			return float64(i)
		}
	}
	return math.NaN()
}
