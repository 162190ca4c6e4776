package main

import (
	b "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Offsets in a Turn, and its size.
const (
	turnFeature = 0
	turnCos     = 8
	turnSin     = 16
	turnSize    = 24
)

func (e *emitter) realFeatures() {
	e.kernel("realFeatures", "out, in []float64, whole []int32, turns []Turn", func() {
		two, x := e.vectors(2), e.vector()
		out, in := base("out"), base("in")
		zip := func() {
			b.VUNPCKLPD(two[1], two[0], x)
			e.store(out, 0, x)
			b.VUNPCKHPD(two[1], two[0], x)
			e.store(out, 1, x)
			advance(out, 2*e.bytes)
		}
		e.each("whole", 4, func(feature reg.Register) {
			e.load(element(in, at(feature, 0), 2*e.bytes), 0, two...)
			zip()
		})
		turns, count := base("turns"), length("turns")
		b.SHRQ(op.U8(1), count)
		e.repeat(count, func() {
			for _, r := range two {
				z := element(in, at(turns, turnFeature), 2*e.bytes)
				b.VBROADCASTSD(at(turns, turnCos), r)
				b.VBROADCASTSD(at(turns, turnSin), x)
				b.VMULPD(e.slot(z, 0), r, r)
				b.VFMADD231PD(e.slot(z, 1), x, r)
				advance(turns, turnSize)
			}
			zip()
		})
	})
}

// realAmplitudes spreads two numbers of a leading pair with one load, which then serves two products.
// It takes six leading pairs at a time, which is as many as AVX2's registers hold, and then the rest at once.
func (e *emitter) realAmplitudes() {
	const most = 6
	e.kernel("realAmplitudes", "out, leading, trailing []float64, pairs []PairIndex, n int, add bool", func() {
		sums := e.vectors(2 * most)
		trail := e.vectors(2)
		factor := e.vector()
		out, pairs, left, rowBytes := base("out"), base("pairs"), length("pairs"), times(integer("n"), 8)
		for together := most; together > 0; together-- {
			next, features, done := e.label(), e.label(), e.label()
			b.Label(string(next))
			b.CMPQ(left, op.U8(together))
			b.JL(done)
			var leading []reg.Register
			for h := range together {
				leading = append(leading, element(base("leading"), at(pairs, h*indexSize+indexFeatures), rowBytes))
			}
			zero(sums[:2*together]...)
			trailing, offset := base("trailing"), clone(op.U32(0))
			b.Label(string(features))
			e.load(trailing, 0, trail...)
			for h, lead := range leading {
				if two := (op.Mem{Base: lead, Index: offset, Scale: 1}); e.lanes == 8 {
					b.VBROADCASTF64X2(two, factor)
				} else {
					b.VBROADCASTF128(two, factor)
				}
				b.VFMADD231PD(factor, trail[0], sums[2*h])
				b.VFMADD231PD(factor, trail[1], sums[2*h+1])
			}
			advance(trailing, 2*e.bytes)
			advance(offset, 16)
			b.CMPQ(offset, rowBytes)
			b.JL(features)
			for h := range together {
				even, odd := sums[2*h], sums[2*h+1]
				b.VUNPCKLPD(odd, even, factor)
				b.VUNPCKHPD(odd, even, even)
				b.VADDPD(factor, even, even)
				b.VMULPD(even, even, even)
			}
			e.bothWays(b.Load(b.Param("add"), b.GP64()), func(add bool) {
				for h := range together {
					if add {
						e.addTo(element(out, at(pairs, h*indexSize+indexSlot), e.bytes), 0, sums[2*h], factor)
					} else {
						e.store(out, h, sums[2*h])
					}
				}
				if !add {
					advance(out, together*e.bytes)
				}
			})
			advance(pairs, together*indexSize)
			b.SUBQ(op.U8(together), left)
			b.JMP(next)
			b.Label(string(done))
		}
	})
}
