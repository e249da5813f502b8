package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A vec is a value in every lane of the vectors being interleaved, so an operation on it emits an
// instruction for each. A value that all lanes share has one register.
type vec struct {
	k         *kernel
	registers []reg.Register
}

// A value is a vec, a number (int or float64) or a pattern of bits (uint64).
type value any

const signBit = uint64(1) << 63

func (a vec) at(i int) reg.Register { return a.registers[i%len(a.registers)] }

func (k *kernel) register() reg.Register {
	var r reg.Register = k.YMM()
	if k.target == avx512 {
		r = k.ZMM()
	}
	k.scope[r] = k.labels
	return r
}

// vectors makes a value of n registers, which define fills.
func (k *kernel) vectors(n int, define func(i int, dst reg.Register)) vec {
	v := vec{k, make([]reg.Register, n)}
	for i := range v.registers {
		v.registers[i] = k.register()
		define(i, v.registers[i])
	}
	return v
}

func (k *kernel) vec(v value) vec {
	switch v := v.(type) {
	case int:
		return k.vec(float64(v))
	case float64:
		return k.vec(math.Float64bits(v))
	case uint64:
		return k.broadcast(k.pool.address(v))
	}
	return v.(vec)
}

func (k *kernel) broadcast(from operand.Mem) vec {
	return k.vectors(1, func(_ int, dst reg.Register) { k.write("VBROADCASTSD", from, dst) })
}

func (k *kernel) load(from operand.Mem) vec {
	return k.vectors(k.width, func(i int, dst reg.Register) { k.write("VMOVUPD", from.Offset(i*k.bytes()), dst) })
}

func (a vec) store(to operand.Mem) {
	for i := range a.k.width {
		a.k.write("VMOVUPD", a.at(i), to.Offset(i*a.k.bytes()))
	}
}

// bytes is the size of one vector.
func (k *kernel) bytes() int { return 8 * k.lanes }

// variable makes a vec that may be changed, in a loop or a branch.
func (k *kernel) variable(initial value) vec {
	v := k.vec(initial)
	return k.variableOf(k.width, v)
}

func (k *kernel) variableOf(n int, initial vec) vec {
	return k.vectors(n, func(i int, dst reg.Register) {
		delete(k.scope, dst)
		k.write("VMOVAPD", initial.at(i), dst)
	})
}

func (a vec) set(to value) {
	b := a.k.vec(to)
	for i, r := range a.registers {
		a.k.write("VMOVAPD", b.at(i), r)
	}
}

// addProduct adds b·c to a variable.
func (a vec) addProduct(b, c vec) {
	for i, r := range a.registers {
		a.k.update("VFMADD231PD", b.at(i), c.at(i), r)
	}
}

func (a vec) unary(opcode string, immediate ...operand.Op) vec {
	return a.k.vectors(len(a.registers), func(i int, dst reg.Register) {
		a.k.write(opcode, append(immediate[:len(immediate):len(immediate)], a.at(i), dst)...)
	})
}

func (a vec) binary(opcode string, other value) vec {
	b := a.k.vec(other)
	return a.k.vectors(max(len(a.registers), len(b.registers)), func(i int, dst reg.Register) {
		a.k.write(opcode, b.at(i), a.at(i), dst)
	})
}

func (a vec) fused(opcode string, factor, term value) vec {
	k := a.k
	b, c := k.vec(factor), k.vec(term)
	return k.vectors(max(len(a.registers), len(b.registers), len(c.registers)), func(i int, dst reg.Register) {
		k.products = append(k.products, product{
			k.write("VMOVAPD", c.at(i), dst), k.update(opcode+"231PD", a.at(i), b.at(i), dst),
			opcode, a.at(i), b.at(i), c.at(i),
		})
	})
}

func (a vec) add(b value) vec { return a.binary("VADDPD", b) }
func (a vec) sub(b value) vec { return a.binary("VSUBPD", b) }
func (a vec) mul(b value) vec { return a.binary("VMULPD", b) }
func (a vec) div(b value) vec { return a.binary("VDIVPD", b) }
func (a vec) sqrt() vec       { return a.unary("VSQRTPD") }
func (a vec) neg() vec        { return a.xor(signBit) }
func (a vec) abs() vec        { return a.and(^signBit) }

// mulAdd is a·b + c, mulSub a·b − c and negMulAdd c − a·b, each rounded once.
func (a vec) mulAdd(b, c value) vec    { return a.fused("VFMADD", b, c) }
func (a vec) mulSub(b, c value) vec    { return a.fused("VFMSUB", b, c) }
func (a vec) negMulAdd(b, c value) vec { return a.fused("VFNMADD", b, c) }

// atLeast and atMost give a if either is NaN.
func (a vec) atLeast(bound value) vec { return a.k.vec(bound).binary("VMAXPD", a) }
func (a vec) atMost(bound value) vec  { return a.k.vec(bound).binary("VMINPD", a) }

// min and max are Go's: NaN wins, and −0 is less than +0.
func (a vec) min(b vec) vec { return a.atMost(b).or(b.atMost(a)) }
func (a vec) max(b vec) vec { return a.unordered(b).choose(math.NaN(), a.atLeast(b).and(b.atLeast(a))) }

func (a vec) floor() vec {
	const downQuietly = operand.U8(9)
	if a.k.target == avx512 {
		return a.unary("VRNDSCALEPD", downQuietly)
	}
	return a.unary("VROUNDPD", downQuietly)
}

// sqrtByNewton is good to a unit in the last place, for a positive normal number. It needs AVX-512,
// whose own root takes Intel's processors as long as forty products.
func (a vec) sqrtByNewton() vec {
	inverse := a.unary("VRSQRT14PD")
	root, halfInverse := a.mul(inverse), inverse.mul(0.5)
	miss := root.negMulAdd(halfInverse, 0.5)
	root, halfInverse = root.mulAdd(miss, root), halfInverse.mulAdd(miss, halfInverse)
	return root.negMulAdd(root, a).mulAdd(halfInverse, root)
}

// The operations from here to rotateLeft treat a lane as 64 bits.

func (a vec) and(b value) vec        { return a.binary("VANDPD", b) }
func (a vec) or(b value) vec         { return a.binary("VORPD", b) }
func (a vec) xor(b value) vec        { return a.binary("VXORPD", b) }
func (a vec) addBits(b value) vec    { return a.binary("VPADDQ", b) }
func (a vec) subBits(b value) vec    { return a.binary("VPSUBQ", b) }
func (a vec) shiftLeft(n uint8) vec  { return a.unary("VPSLLQ", operand.U8(n)) }
func (a vec) shiftRight(n uint8) vec { return a.unary("VPSRLQ", operand.U8(n)) }

func (a vec) mulBits(b uint64) vec {
	if a.k.target == avx512 {
		return a.binary("VPMULLQ", b)
	}
	cross := a.shiftRight(32).binary("VPMULUDQ", b).addBits(a.binary("VPMULUDQ", b>>32))
	return cross.shiftLeft(32).addBits(a.binary("VPMULUDQ", b))
}

func (a vec) rotateLeft(n uint8) vec {
	if a.k.target == avx512 {
		return a.unary("VPROLQ", operand.U8(n))
	}
	return a.k.each(a, func(a vec) vec { return a.shiftLeft(n).or(a.shiftRight(64 - n)) })
}

// each applies f to one vector after another, which needs fewer registers than interleaving.
func (k *kernel) each(a vec, f func(vec) vec) vec {
	result := vec{k: k}
	for i := range a.registers {
		result = result.join(f(a.part(i)))
	}
	return result
}

func (a vec) part(i int) vec { return vec{a.k, []reg.Register{a.at(i)}} }
func (a vec) join(b vec) vec { return vec{b.k, append(a.registers, b.registers...)} }

// roundingShift, added to a number below 2⁵¹, rounds it and leaves the integer in the low bits.
const roundingShift = 0x1.8p52

// scale is a·2^⌊n⌋, for |n| < 2000. AVX2 needs n whole.
func (a vec) scale(n vec) vec {
	if a.k.target == avx512 {
		return a.binary("VSCALEFPD", n)
	}
	// Two factors reach the subnormals and infinity.
	both := n.add(roundingShift + 2*1023)
	result := vec{k: a.k}
	for i := range a.registers {
		half := both.part(i).shiftRight(1)
		rest := both.part(i).subBits(half)
		result = result.join(a.part(i).mul(half.shiftLeft(52)).mul(rest.shiftLeft(52)))
	}
	return result
}

// lookupBits is the length of an index into a table that the target can keep in registers.
func (k *kernel) lookupBits() int {
	if k.target == avx512 {
		return 4
	}
	return 0
}

// lookup reads a table at the low lookupBits bits of a.
func (a vec) lookup(table []float64) vec {
	k := a.k
	var words []uint64
	for _, entry := range table {
		words = append(words, math.Float64bits(entry))
	}
	address := k.pool.address(words...)
	high := k.register()
	k.write("VMOVUPD", address.Offset(k.bytes()), high)
	return k.vectors(len(a.registers), func(i int, dst reg.Register) {
		k.write("VMOVUPD", address, dst)
		k.update("VPERMT2PD", high, a.at(i), dst)
	})
}

// polynomial evaluates coefficients, the constant first, by Horner's rule.
func (a vec) polynomial(coefficients []float64) vec { return a.polynomials(coefficients)[0] }

// polynomials evaluates several side by side, the longest first, since each step waits for the one before.
func (a vec) polynomials(all ...[]float64) []vec {
	a.k.spills = a.k.cramped
	sums := make([]vec, len(all))
	for i := len(all[0]) - 1; i >= 0; i-- {
		for j, coefficients := range all {
			if last := len(coefficients) - 1; i == last {
				sums[j] = a.k.vec(coefficients[i])
			} else if i < last {
				sums[j] = sums[j].mulAdd(a, coefficients[i])
			}
		}
	}
	return sums
}
