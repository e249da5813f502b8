package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

var randomKernels = []description{
	{"seed", "state, seeds *uint64, lanes int", "", seed},
	{"uniform", "dst *float64, state *uint64, rows, lanes int", "", func(k *kernel) { fill(k, func(u vec) vec { return u }) }},
	{"index", "dst *float64, state *uint64, rows, lanes int, n float64", "", func(k *kernel) {
		n := k.number("n")
		fill(k, func(u vec) vec { return u.mul(n).floor() })
	}},
	{"normal", "first, second *float64, state *uint64, n, lanes int", "", normal},
}

// A generator is the state of xoshiro256++.
type generator [4]vec

// stateWords gives the addresses of a state's four words.
func stateWords(k *kernel, offset, stride reg.Register) [4]address {
	first, second := k.pointer("state", offset), k.GP64()
	k.LEAQ(indexed(first, stride, 1), second)
	return [4]address{at(first), at(second), indexed(first, stride, 2), indexed(second, stride, 2)}
}

func (g generator) next() (word vec, after generator) {
	word = g[0].addBits(g[3]).rotateLeft(23).addBits(g[0])
	c, d := g[2].xor(g[0]), g[3].xor(g[1])
	after[2] = c.xor(g[1].shiftLeft(17))
	after[1], after[0], after[3] = g[1].xor(c), g[0].xor(d), d.rotateLeft(45)
	return word, after
}

// seed follows Streams.Seed.
func seed(k *kernel) {
	stride := k.bytesOf("lanes")
	k.flat("lanes", func(offset reg.Register) {
		counter := k.load(at(k.pointer("seeds", offset)))
		for _, word := range stateWords(k, offset, stride) {
			counter = counter.addBits(uint64(0x9e3779b97f4a7c15))
			z := counter.xor(counter.shiftRight(30)).mulBits(0xbf58476d1ce4e5b9)
			z = z.xor(z.shiftRight(27)).mulBits(0x94d049bb133111eb)
			z.xor(z.shiftRight(31)).store(word)
		}
	})
}

// unit makes a word's top 52 bits the midpoint of one of 2⁵² equal parts of (0, 1).
func unit(word vec) vec { return word.shiftRight(12).or(1).sub(1 - 0x1p-53) }

// fill draws down each strip, with the generators in registers.
func fill(k *kernel, transform func(u vec) vec) {
	k.widest = min(k.widest, 2)
	k.strips(func(offset, stride reg.Register) {
		var g generator
		words := stateWords(k, offset, stride)
		for i := range g {
			g[i] = k.variable(k.load(words[i]))
		}
		k.down("dst", offset, stride, func(row address) {
			word, after := g.next()
			for i := range g {
				g[i].set(after[i])
			}
			transform(unit(word)).store(row)
		})
		for i := range g {
			g[i].store(words[i])
		}
	})
}

// sin(πt)/t and cos(πt) in z = t², for |t| ≤ ½.
var (
	halfTurnSin = fit(7, 0, 0.25, func(z long) long { return times(longPi, sineTail(times(z, times(longPi, longPi)), 1)) })
	halfTurnCos = fit(8, 0, 0.25, func(z long) long { return sineTail(times(z, times(longPi, longPi)), 0) })
)

// −2·log(m)/s in s², where s = (m − 1)/(m + 1).
var radiusSlope = fit(7, 0, 0.02944, func(z long) long { return times(exact(-4), atanhTail(z, 1)) })

// beginRadius starts on √(−2·log u). What is emitted before finish hides the wait for its first half.
func beginRadius(u vec) (finish func() vec) {
	if u.k.lookupBits() > 0 {
		return logOfNormal(u).mul(-2).sqrtByNewton
	}
	m, e := decompose(u)
	s := m.sub(1).div(m.add(1))
	return func() vec { return s.mul(s).polynomial(radiusSlope).mulAdd(s, e.mul(-2*math.Ln2)).sqrt() }
}

// normal fills n numbers of every other row from first, and as many from second, following
// Streams.normals. It interleaves across rows, so narrow blocks are as fast as wide ones.
func normal(k *kernel) {
	stride, lane, row := k.bytesOf("lanes"), k.copyOf(operand.U32(0)), k.copyOf(operand.U32(0))
	k.across(k.slot("n"), func() {
		var forRadius, forAngle vec
		offsets := make([]reg.Register, k.width)
		for i := range offsets {
			k.singly(func() {
				words := stateWords(k, lane, stride)
				a, g := generator{k.load(words[0]), k.load(words[1]), k.load(words[2]), k.load(words[3])}.next()
				b, g := g.next()
				for i := range g {
					g[i].store(words[i])
				}
				forRadius, forAngle = forRadius.join(a), forAngle.join(b)

				offsets[i] = k.GP64()
				k.LEAQ(indexed(lane, row, 2), offsets[i])
				k.advance(lane)
				k.CMPQ(lane, stride)
				k.unless(k.JNE, func() {
					k.ADDQ(stride, row)
					k.XORQ(lane, lane)
				})
			})
		}
		radius := beginRadius(unit(forRadius))
		t := forAngle.shiftRight(12).or(1).sub(1.5)
		waves := t.mul(t).polynomials(halfTurnCos, halfTurnSin)
		cos, sin := waves[0], waves[1].mul(t)
		r := radius().xor(forAngle.shiftLeft(63))
		store := func(name string, v vec) {
			base := k.argument(name)
			for i, offset := range offsets {
				k.singly(func() { v.part(i).store(indexed(base, offset, 1)) })
			}
		}
		store("first", cos.mul(r))
		store("second", sin.mul(r))
	})
}
