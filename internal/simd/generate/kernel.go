package main

import (
	"fmt"
	"slices"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/reg"
)

// A target is an instruction set.
type target struct {
	name      string
	lanes     int
	registers int
	// cramped is set if long formulas need the stack as well as the registers.
	cramped bool
}

var (
	avx512  = target{"AVX512", 8, 32, false}
	avx2    = target{"AVX2", 4, 16, true}
	targets = []target{avx512, avx2}
)

// laneMultiple divides every length that a kernel is given.
const laneMultiple = 8

// A description is a kernel, for any target.
type description struct {
	name string
	// parameters and result are in Go's syntax. A result is a bool, true unless the body refuses.
	parameters, result string
	body               func(*kernel)
}

// A kernel is a function being assembled for one target.
type kernel struct {
	*build.Context
	target
	pool *pool
	// widest is how many vectors the main loop interleaves, and width how many the code being
	// emitted does.
	widest, width int
	// narrowest is how many the last loop takes.
	narrowest  int
	everyWidth bool
	// spills is set if the body is better off using the stack than interleaving fewer vectors.
	spills bool
	labels int
	// detours are emitted after the return, so that the usual way takes no jump.
	detours  []func()
	products []product
	// scope gives the label after which a register was first written. Variables have none.
	scope map[reg.Register]int
}

// assemble interleaves as many vectors as the registers allow, which hides instructions' latency.
func assemble(d description, t target, constants *pool) (f *ir.Function, err error) {
	for widest := 4; widest > 0; widest-- {
		// avo's allocator may need a few more registers than there are values.
		for limit := t.registers; limit > t.registers-4; limit-- {
			k := &kernel{Context: build.NewContext(), target: t, pool: constants, widest: widest, width: 1, narrowest: laneMultiple / t.lanes, scope: map[reg.Register]int{}}
			if f, err = k.compile(d, limit); err == nil {
				return f, nil
			}
			if !k.spills {
				break
			}
		}
	}
	return nil, fmt.Errorf("%s%s: %w", d.name, t.name, err)
}

func (k *kernel) compile(d description, limit int) (*ir.Function, error) {
	k.Function(d.name + k.name)
	k.Attributes(attr.NOSPLIT)
	k.SignatureExpr("func(" + opaque.Replace(d.parameters) + ") " + d.result)
	d.body(k)
	if d.result != "" {
		k.answer(true)
	}
	k.leave()
	for _, emit := range k.detours {
		emit()
	}
	file, err := k.Result()
	if err != nil {
		return nil, err
	}
	f := file.Functions()[0]
	k.reuseDeadOperands(f)
	if k.spills {
		if err := k.spill(f, limit); err != nil {
			return nil, err
		}
		// The linker allows only small frames without a check of the stack.
		if f.LocalSize > 512 {
			f.Attributes = 0
		}
	}
	if err := pass.Compile.Execute(file); err != nil {
		return nil, err
	}
	for _, instruction := range f.Instructions() {
		for _, r := range instruction.Registers() {
			// avo would hand AVX2 the upper sixteen, which only AVX-512 has.
			if r.Kind() == reg.KindVector && int(reg.ToPhysical(r).PhysicalIndex()) >= k.registers {
				return nil, errTooFewRegisters
			}
		}
	}
	return f, nil
}

func (k *kernel) leave() {
	k.VZEROUPPER()
	k.RET()
}

// overwriting is an instruction that overwrites its last operand.
func overwriting(opcode string, operands ...operand.Op) *ir.Instruction {
	last := len(operands) - 1
	return &ir.Instruction{Opcode: opcode, Operands: operands, Inputs: slices.Clone(operands[:last]), Outputs: []operand.Op{operands[last]}}
}

// updating is an instruction that reads its last operand too.
func updating(opcode string, operands ...operand.Op) *ir.Instruction {
	instruction := overwriting(opcode, operands...)
	instruction.Inputs = slices.Clone(operands)
	return instruction
}

func (k *kernel) emit(instruction *ir.Instruction) *ir.Instruction {
	k.Instruction(instruction)
	return instruction
}

func (k *kernel) write(opcode string, operands ...operand.Op) *ir.Instruction {
	return k.emit(overwriting(opcode, operands...))
}

func (k *kernel) update(opcode string, operands ...operand.Op) *ir.Instruction {
	return k.emit(updating(opcode, operands...))
}

func replaceOperands(instruction *ir.Instruction, replace func(operand.Op) operand.Op) {
	for _, list := range [][]operand.Op{instruction.Operands, instruction.Inputs, instruction.Outputs} {
		for i := range list {
			list[i] = replace(list[i])
		}
	}
}

// A product is a fused multiply-add. The instruction overwrites an operand, so it follows a copy.
type product struct {
	copy, fused *ir.Instruction
	opcode      string
	a, b, c     reg.Register
}

// reuseDeadOperands drops the copy before each product that is the last use of an operand.
func (k *kernel) reuseDeadOperands(f *ir.Function) {
	lastUse := map[reg.Register]*ir.Instruction{}
	for _, instruction := range f.Instructions() {
		for _, r := range instruction.InputRegisters() {
			lastUse[r] = instruction
		}
	}
	renamed := map[operand.Op]operand.Op{}
	rename := func(op operand.Op) operand.Op {
		for renamed[op] != nil {
			op = renamed[op]
		}
		return op
	}
	dropped := map[ir.Node]bool{}
	for _, p := range k.products {
		dst := p.fused.Outputs[0].(reg.Register)
		dead := func(r reg.Register) bool {
			scope, isValue := k.scope[r]
			return isValue && scope == k.scope[dst] && (lastUse[r] == p.fused || lastUse[r] == p.copy)
		}
		switch {
		case dead(p.c):
			renamed[dst] = p.c
		case dead(p.a):
			renamed[dst], p.fused.Opcode, p.fused.Operands = p.a, p.opcode+"213PD", []operand.Op{p.c, p.b, dst}
		case dead(p.b):
			renamed[dst], p.fused.Opcode, p.fused.Operands = p.b, p.opcode+"213PD", []operand.Op{p.c, p.a, dst}
		default:
			continue
		}
		p.fused.Inputs = slices.Clone(p.fused.Operands)
		dropped[p.copy] = true
	}
	f.Nodes = slices.DeleteFunc(f.Nodes, func(n ir.Node) bool {
		instruction, ok := n.(*ir.Instruction)
		return ok && dropped[instruction]
	})
	for _, instruction := range f.Instructions() {
		replaceOperands(instruction, rename)
	}
}

// A pool holds the constants of all kernels.
type pool struct{ words []uint64 }

// address finds or adds a run of constants.
func (p *pool) address(words ...uint64) operand.Mem {
	at := 0
	for at < len(p.words) && !slices.Equal(p.words[at:min(at+len(words), len(p.words))], words) {
		at++
	}
	if at == len(p.words) {
		p.words = append(p.words, words...)
	}
	return operand.NewDataAddr(operand.Symbol{Name: "·constants"}, 8*at)
}
