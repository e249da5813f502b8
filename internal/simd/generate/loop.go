package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type address = operand.Mem

// argument loads a pointer or an integer.
func (k *kernel) argument(name string) reg.Register { return k.Load(k.Param(name), k.GP64()) }

// bytesOf loads a count of numbers, as bytes.
func (k *kernel) bytesOf(name string) reg.Register {
	r := k.argument(name)
	k.SHLQ(operand.U8(3), r)
	return r
}

// slot is where an argument lies.
func (k *kernel) slot(name string) operand.Mem {
	resolved, err := k.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return resolved.Addr
}

// number broadcasts a float64 argument.
func (k *kernel) number(name string) vec {
	// go vet takes a broadcast straight from the argument for a read past its end.
	x := k.XMM()
	k.VMOVSD(k.slot(name), x)
	return k.vectors(1, func(_ int, dst reg.Register) { k.write("VBROADCASTSD", x, dst) })
}

// answer sets a bool result.
func (k *kernel) answer(yes bool) {
	r := k.GP8()
	if k.MOVB(operand.U8(0), r); yes {
		k.INCB(r)
	}
	k.Store(r, k.ReturnIndex(0))
}

// refuse returns false if a mask holds anywhere.
func (k *kernel) refuse(m mask) {
	m.ifAny(func() {
		k.answer(false)
		k.leave()
	})
}

func (k *kernel) copyOf(from operand.Op) reg.Register {
	r := k.GP64()
	k.MOVQ(from, r)
	return r
}

// pointer is a pointer argument plus an offset.
func (k *kernel) pointer(name string, offset reg.Register) reg.Register {
	r := k.argument(name)
	k.ADDQ(offset, r)
	return r
}

func at(pointer reg.Register) operand.Mem { return operand.Mem{Base: pointer} }

func indexed(pointer, index reg.Register, scale uint8) operand.Mem {
	return operand.Mem{Base: pointer, Index: index, Scale: scale}
}

func immediate(n int) operand.Op { return operand.I32(n) }

func (k *kernel) label(name string) operand.LabelRef {
	k.labels++
	return operand.LabelRef(fmt.Sprint(name, k.labels))
}

func (k *kernel) place(label operand.LabelRef) {
	k.labels++
	k.Label(string(label))
}

func (k *kernel) here(name string) operand.LabelRef {
	label := k.label(name)
	k.place(label)
	return label
}

// unless emits a jump over body.
func (k *kernel) unless(jump func(operand.Op), body func()) {
	skip := k.label("skip")
	jump(skip)
	body()
	k.place(skip)
}

// either runs usual, or detour if the jump is taken.
func (k *kernel) either(jump func(operand.Op), usual, detour func()) {
	away, width := k.label("detour"), k.width
	jump(away)
	usual()
	back := k.here("back")
	k.detours = append(k.detours, func() {
		k.width = width
		k.place(away)
		detour()
		k.JMP(back)
	})
}

// times runs body count times, which is at least once.
func (k *kernel) times(count operand.Op, body func()) {
	left := k.copyOf(count)
	loop := k.here("loop")
	body()
	k.DECQ(left)
	k.JNZ(loop)
}

// consume runs body as often as step can be taken from left.
func (k *kernel) consume(left reg.Register, step int, body func()) {
	k.SUBQ(immediate(step), left)
	k.unless(k.JLT, func() {
		loop := k.here("loop")
		body()
		k.SUBQ(immediate(step), left)
		k.JGE(loop)
	})
	k.ADDQ(immediate(step), left)
}

// across covers a number of lanes with runs of body, at the widest width while it fits.
func (k *kernel) across(lanes operand.Op, body func()) {
	left := k.copyOf(lanes)
	narrowest := k.narrowest
	if k.widest%narrowest != 0 {
		narrowest = 1
	}
	for width := k.widest; width >= narrowest; width-- {
		if width == k.widest || width == narrowest || k.everyWidth && width%narrowest == 0 {
			k.width = width
			k.consume(left, width*k.lanes, body)
		}
	}
	k.width = 1
}

// advance moves pointers past the vectors being interleaved.
func (k *kernel) advance(pointers ...reg.Register) {
	for _, p := range pointers {
		k.ADDQ(immediate(k.width*k.bytes()), p)
	}
}

// flat runs body along n numbers, giving it their offset in bytes.
func (k *kernel) flat(n string, body func(offset reg.Register)) { k.along(k.slot(n), body) }

func (k *kernel) along(n address, body func(offset reg.Register)) {
	offset := k.copyOf(operand.U32(0))
	k.across(n, func() {
		body(offset)
		k.advance(offset)
	})
}

// strips runs body on each strip of a block's lanes, giving it the strip's offset and the
// distance between rows, in bytes. A narrow strip costs as much as a wide one, so there is a
// loop for every width.
func (k *kernel) strips(body func(offset, stride reg.Register)) {
	k.everyWidth = true
	stride := k.bytesOf("lanes")
	k.flat("lanes", func(offset reg.Register) { body(offset, stride) })
}

// down runs body on each row of a strip of a block.
func (k *kernel) down(block string, offset, stride reg.Register, body func(row operand.Mem)) {
	p := k.pointer(block, offset)
	k.times(k.slot("rows"), func() {
		body(at(p))
		k.ADDQ(stride, p)
	})
}

// singly emits body for one vector.
func (k *kernel) singly(body func()) {
	width := k.width
	k.width = 1
	body()
	k.width = width
}
