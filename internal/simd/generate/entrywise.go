package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// An operation is a simd.Op. Its formula is a function of one to four vecs.
type operation struct {
	name    string
	formula any
}

var operations = []operation{
	{"Copy", func(a vec) vec { return a }},
	{"Neg", vec.neg},
	{"Abs", vec.abs},
	{"Sqrt", vec.sqrt},
	{"Floor", vec.floor},
	{"Exp", exp},
	{"Log", log},
	{"Log1p", log1p},
	{"Sigmoid", sigmoid},
	{"Softplus", softplus},
	{"Tanh", tanh},
	{"Sin", func(a vec) vec { return sine(a, 0) }},
	{"Cos", func(a vec) vec { return sine(a, 1) }},
	{"NormalCDF", normalCDF},
	{"Add", func(a, b vec) vec { return a.add(b) }},
	{"Sub", func(a, b vec) vec { return a.sub(b) }},
	{"Mul", func(a, b vec) vec { return a.mul(b) }},
	{"Div", func(a, b vec) vec { return a.div(b) }},
	{"Min", vec.min},
	{"Max", vec.max},
	{"Pow", pow},
	{"Equal", func(a, b vec) vec { return a.equal(b).choose(1, 0) }},
	{"Gate", func(a, b vec) vec { return a.equal(0).choose(0, a.mul(b)) }},
	{"Compare", func(a, b, c vec) vec {
		return a.unordered(b).choose(math.NaN(), a.equal(b).choose(c, a.greater(b).choose(1, 0)))
	}},
	{"MulAdd", func(a, b, c vec) vec { return a.mulAdd(b, c) }},
	{"MulSub", func(a, b, c vec) vec { return a.mulSub(b, c) }},
	{"NegMulAdd", func(a, b, c vec) vec { return a.negMulAdd(b, c) }},
	{"Select", func(a, b, c vec) vec { return a.unordered(a).choose(a, a.equal(0).choose(c, b)) }},
	{"Clamp", func(a, b, c vec) vec { return b.unordered(c).choose(math.NaN(), a.atLeast(b).atMost(c)) }},
	{"MulAddMul", func(a, b, c, d vec) vec { return a.mulAdd(b, c.mul(d)) }},
	{"gammaTrial", gammaTrial},
	{"poissonTrial", poissonTrial},
}

func (o operation) description() description {
	arity, formula := o.general()
	name := strings.ToLower(o.name[:1]) + o.name[1:]
	return description{name, "call *Call", "", func(k *kernel) { entrywise(k, arity, formula) }}
}

// scalarFirst lists the operations that also have a kernel for one run of entries, of which the
// first operand is a scalar and no other is.
var scalarFirst = []string{"Mul", "MulAdd", "MulSub"}

func (o operation) scalarDescription() description {
	arity, formula := o.general()
	return description{"scalar" + o.name, "call *Call", "", func(k *kernel) { withScalar(k, arity, formula) }}
}

func (o operation) general() (arity int, formula func([]vec) vec) {
	switch f := o.formula.(type) {
	case func(a vec) vec:
		return 1, func(v []vec) vec { return f(v[0]) }
	case func(a, b vec) vec:
		return 2, func(v []vec) vec { return f(v[0], v[1]) }
	case func(a, b, c vec) vec:
		return 3, func(v []vec) vec { return f(v[0], v[1], v[2]) }
	}
	return 4, func(v []vec) vec { return o.formula.(func(a, b, c, d vec) vec)(v[0], v[1], v[2], v[3]) }
}

// A structPointer reaches the fields of a struct of package simd, by their names in go_asm.h.
type structPointer struct{ reg.Register }

func (c structPointer) field(name string) address {
	return address{Symbol: operand.Symbol{Name: name}, Base: c.Register}
}

// cursorField is of a simd.Call, whose result is cursor 0.
func (c structPointer) cursorField(i int, name string) address {
	return c.field(fmt.Sprintf("Call_cursors+%d*cursor__size+cursor_%s", i, name))
}

// withScalar keeps the scalar in a register, and needs no branches and one offset.
func withScalar(k *kernel, arity int, formula func([]vec) vec) {
	call := structPointer{k.argument("call")}
	pointers := make([]reg.Register, 1+arity)
	for i := range pointers {
		pointers[i] = k.copyOf(call.cursorField(i, "data"))
	}
	scalar := k.broadcast(at(pointers[1]))
	k.along(call.field("Call_sweepLength"), func(offset reg.Register) {
		operands := []vec{scalar}
		for _, p := range pointers[2:] {
			operands = append(operands, k.load(indexed(p, offset, 1)))
		}
		formula(operands).store(indexed(pointers[0], offset, 1))
	})
}

// entrywise runs a formula as a simd.Call's plan says. An operand that all lanes share is
// broadcast instead of loaded, which costs a branch that is always predicted.
func entrywise(k *kernel, arity int, formula func([]vec) vec) {
	k.narrowest = 1
	call := structPointer{k.argument("call")}
	field, cursorField := call.field, call.cursorField
	shared := k.copyOf(field("Call_shared"))
	pointers, steps := make([]reg.Register, 1+arity), make([]reg.Register, 1+arity)
	for i := range pointers {
		pointers[i], steps[i] = k.copyOf(cursorField(i, "data")), k.copyOf(cursorField(i, "step"))
	}
	visit := func(i int, access func(j int, where address)) {
		for j := 0; j < k.width; j += 2 {
			if access(j, at(pointers[i])); j+1 == k.width {
				k.ADDQ(steps[i], pointers[i])
				return
			}
			access(j+1, indexed(pointers[i], steps[i], 1))
			k.LEAQ(indexed(pointers[i], steps[i], 2), pointers[i])
		}
	}
	read := func(i int) vec {
		v := k.vectors(k.width, func(int, reg.Register) {})
		loadWith := func(opcode string) func() {
			return func() { visit(i, func(j int, from address) { k.write(opcode, from, v.at(j)) }) }
		}
		k.TESTQ(immediate(1<<(i-1)), shared)
		k.either(k.JNZ, loadWith("VMOVUPD"), loadWith("VBROADCASTSD"))
		return v
	}
	k.times(field("Call_sweeps"), func() {
		k.across(field("Call_sweepLength"), func() {
			operands := make([]vec, arity)
			for i := range operands {
				operands[i] = read(1 + i)
			}
			for _, v := range operands {
				for _, r := range v.registers {
					k.scope[r] = k.labels
				}
			}
			result := formula(operands)
			visit(0, func(j int, to address) { k.write("VMOVUPD", result.at(j), to) })
		})
		for i, p := range pointers {
			k.ADDQ(cursorField(i, "turn"), p)
		}
	})
}
