package main

import "math"

// With s = f/(2 + f), log(1 + f) = 2·atanh s = 2s + s³·tail(s²).
var (
	logTail      = fit(6, 0, 0.02944, func(z long) long { return times(exact(2), atanhTail(z, 3)) })
	logTailToTwo = fit(9, 0, 0.11112, func(z long) long { return times(exact(2), atanhTail(z, 3)) })
	// What follows ⅔s³, over s⁵.
	logFarTail = fit(7, 0, 0.02944, func(z long) long { return times(exact(2), atanhTail(z, 5)) })
	twoThirds  = split(over(exact(2), exact(3)), 2)
)

const smallestNormal = 0x1p-1022

// logNearOne is log(1 + f). Since 2s = f − s·f, the leading term is exact.
func logNearOne(f vec, tail []float64) vec {
	s := f.div(f.add(2))
	z := s.mul(s)
	return s.negMulAdd(z.polynomial(tail).negMulAdd(z, f), f)
}

// decompose writes a positive normal number as m·2ᵉ, with m between √½ and √2.
func decompose(x vec) (m, e vec) {
	rootHalf := math.Float64bits(math.Sqrt2 / 2)
	carried := x.addBits(math.Float64bits(1) - rootHalf)
	e = carried.shiftRight(52).or(0x1p52).sub(0x1p52 + 1023)
	return carried.and(uint64(1<<52 - 1)).addBits(rootHalf), e
}

// decomposeAny also takes subnormal numbers.
func decomposeAny(x vec) (m, e vec) {
	k := x.k
	m, e = decompose(x)
	m, e = k.variable(m), k.variable(e)
	x.less(smallestNormal).ifAny(func() {
		scaledM, scaledE := decompose(x.mul(0x1p54))
		m.set(x.less(smallestNormal).choose(scaledM, m))
		scaledE = scaledE.sub(54)
		e.set(x.less(smallestNormal).choose(scaledE, e))
	})
	return m, e
}

// logOfParts has no division where tables are cheap, since one can take as long as thirty products.
func logOfParts(m, e vec) vec {
	if m.k.lookupBits() == 0 {
		return e.mulAdd(ln2[0], logNearOne(m.sub(1), logTail))
	}
	cell := m.mulAdd(cellsPerUnit, roundingShift)
	r := m.mulSub(cell.lookup(cellInverses), 1)
	return r.polynomial(log1pSlope).mulAdd(r, e.mulAdd(ln2[0], cell.lookup(cellLogs)))
}

// Sixteen multiples of 1/21 span √½ to √2, and one of them is 1, so nothing cancels there.
const cellsPerUnit, firstCell = 21, 15

// At i mod 16, cellInverses has 21/i and cellLogs the logarithm of one over that, as it is rounded.
var cellInverses, cellLogs = func() (inverses, logs []float64) {
	inverses, logs = make([]float64, 16), make([]float64, 16)
	for i := firstCell; i < firstCell+16; i++ {
		inverses[i%16] = cellsPerUnit / float64(i)
		f := minus(over(exact(1), exact(inverses[i%16])), exact(1))
		logs[i%16] = rounded(times(f, longLog1pSlope(f)))
	}
	return inverses, logs
}()

var log1pSlope = fit(8, -1.0/32, 1.0/30, longLog1pSlope)

// longLog1pSlope is log(1 + f)/f.
func longLog1pSlope(f long) long {
	return series(exact(1), f, func(n float64) (float64, float64) { return -n, n + 1 })
}

// logOfNormal is log x for a positive normal number.
func logOfNormal(x vec) vec { return logOfParts(decompose(x)) }

// withLogEdges corrects y = log x where x is not positive and finite.
func withLogEdges(x, y vec) vec {
	y = x.k.variable(y)
	x.notGreater(0).or(x.equal(math.Inf(1))).ifAny(func() {
		y.set(x.notLess(math.Inf(1)).choose(x, y))
		y.set(x.less(0).choose(math.NaN(), y))
		y.set(x.equal(0).choose(math.Inf(-1), y))
	})
	return y
}

func log(x vec) vec { return withLogEdges(x, logOfParts(decomposeAny(x))) }

// log1p adds to log u, where u is 1 + x rounded, the first-order effect of the rounding.
func log1p(x vec) vec {
	u := x.add(1)
	lost := x.sub(u.sub(1)).div(u)
	y := logOfNormal(u).add(lost).or(x.and(signBit))
	return withLogEdges(x.add(1), y)
}

// orderedSum is a + b and its rounding error, if a is zero or no smaller than b.
func orderedSum(a, b vec) (sum, lost vec) {
	sum = a.add(b)
	return sum, a.sub(sum).add(b)
}

// exactProduct is a·b and its rounding error.
func exactProduct(a vec, b value) (product, lost vec) {
	product = a.mul(b)
	return product, a.mulSub(b, product)
}

// longLog is log x as an unevaluated sum, good to 63 bits, for x positive and finite.
func longLog(x vec) (high, low vec) {
	k := x.k
	m, e := decomposeAny(x)
	f := m.sub(1)
	denominator, denominatorLow := orderedSum(k.vec(2), f)
	inverse := k.vec(1).div(denominator)
	s := f.mul(inverse)
	sLow := s.negMulAdd(denominatorLow, s.negMulAdd(denominator, f)).mul(inverse)

	z, zLow := exactProduct(s, s)
	// The slope of 2·atanh s is 2/(1 − z).
	low = sLow.mul(z.polynomial([]float64{2, 2, 2}))
	cube, cubeLow := exactProduct(z, s)
	low = zLow.mulAdd(s, cubeLow).mulAdd(twoThirds[0], low)
	low = z.polynomial(logFarTail).mulAdd(z, twoThirds[1]).mulAdd(cube, low)
	third, lost := exactProduct(cube, twoThirds[0])
	low = low.add(lost)
	high, lost = orderedSum(s.add(s), third)
	low = e.mulAdd(ln2[1], low.add(lost))
	whole, lost := exactProduct(e, ln2[0])
	low = low.add(lost)
	high, lost = orderedSum(whole, high)
	return orderedSum(high, low.add(lost))
}

// pow is e^(y·log|x|), with the special cases of math.Pow.
func pow(x, y vec) vec {
	k := x.k
	high, low := longLog(x.abs())
	exponent, lost := exactProduct(withLogEdges(x.abs(), high), y)
	// The correction is tiny unless the exponent is out of range, when it may even be NaN.
	correction := low.mulAdd(y, lost)
	correction = exponent.abs().less(-expLow).choose(correction, 0)
	result := k.variable(expInRange(exponent.atLeast(expLow).atMost(expHigh), correction))
	x.notGreater(0).or(result.unordered(result)).ifAny(func() {
		result.set(x.abs().equal(1).and(y.equal(y)).choose(1, result))
		result.set(x.equal(1).choose(1, result))
		result.set(y.equal(0).choose(1, result))
		half := y.mul(0.5)
		result.set(half.sub(half.floor()).equal(0.5).and(y.floor().equal(y)).choose(result.or(x.and(signBit)), result))
		result.set(x.less(0).and(x.greater(math.Inf(-1))).and(y.floor().less(y)).choose(math.NaN(), result))
	})
	return result
}
