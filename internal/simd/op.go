package simd

import "math"

// An Op is a function applied entry by entry to operands a, b, c and d.
type Op uint8

// Every operation passes NaN on, except that Equal finds it unequal to everything, Select and Gate
// ignore what they leave out, and Pow has the special cases of math.Pow.
const (
	Copy Op = iota
	Neg
	Abs
	Sqrt
	Floor
	Exp
	Log
	Log1p
	Sigmoid
	Softplus
	Tanh
	Sin
	Cos
	NormalCDF

	Add
	Sub
	Mul
	Div
	Min
	Max
	Pow
	Equal // 1 or 0
	Gate  // 0 if a = 0, else a·b

	MulAdd    // a·b + c
	MulSub    // a·b − c
	NegMulAdd // c − a·b
	Select    // b if a ≠ 0, else c
	Clamp     // a held to [b, c]
	Compare   // 0 if a < b, c if a = b, 1 if a > b, and NaN if a or b is
	poissonTrial

	MulAddMul // a·b + c·d
	gammaTrial

	opCount
)

// arity is the number of operands.
func (op Op) arity() int {
	switch {
	case op < Add:
		return 1
	case op < MulAdd:
		return 2
	case op < MulAddMul:
		return 3
	}
	return 4
}

// at specifies the operation, on numbers.
func (op Op) at(a, b, c, d float64) float64 {
	switch op {
	case Copy:
		return a
	case Neg:
		return -a
	case Abs:
		return math.Abs(a)
	case Sqrt:
		return math.Sqrt(a)
	case Floor:
		return math.Floor(a)
	case Exp:
		return exp(a)
	case Log:
		return log(a)
	case Log1p:
		return math.Log1p(a)
	case Sigmoid:
		e := math.Exp(-math.Abs(a))
		if a < 0 {
			return e / (1 + e)
		}
		return 1 / (1 + e)
	case Softplus:
		return max(a, 0) + math.Log1p(math.Exp(-math.Abs(a)))
	case Tanh:
		return math.Tanh(a)
	case Sin:
		return math.Sin(a)
	case Cos:
		return math.Cos(a)
	case NormalCDF:
		return normalCDF(a)
	case Add:
		return a + b
	case Sub:
		return a - b
	case Mul:
		return a * b
	case Div:
		return a / b
	case Min:
		return min(a, b)
	case Max:
		return max(a, b)
	case Pow:
		return pow(a, b)
	case Equal:
		return indicator(a == b)
	case Gate:
		if a == 0 {
			return 0
		}
		return a * b
	case Compare:
		if a == b {
			return c
		} else if a != a || b != b {
			return math.NaN()
		}
		return indicator(a > b)
	case MulAdd:
		return a*b + c
	case MulSub:
		return a*b - c
	case NegMulAdd:
		return c - a*b
	case Select:
		if a != a {
			return a
		} else if a != 0 {
			return b
		}
		return c
	case poissonTrial:
		return tryPoisson(a, b, c)
	case gammaTrial:
		return tryGamma(a, b, c, d)
	case Clamp:
		if b != b || c != c {
			return math.NaN()
		}
		return clamp(a, b, c)
	}
	return a*b + c*d
}

func clamp(x, low, high float64) float64 {
	if x < low {
		x = low
	}
	if x > high {
		return high
	}
	return x
}

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
