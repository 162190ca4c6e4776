package main

import (
	"math"

	b "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// As in package simd.
const (
	neighbours      = 14
	tetrahedra      = 24
	flatTetrahedron = 1e-5
)

func (e *emitter) selectTetrahedra() {
	e.kernel("selectTetrahedra", "masks []uint32, variances, first, one, two []float64, bands, stride int", func() {
		reach, centre, nearest := e.vectors(2), e.vectors(3), e.vectors(3)
		omega, x, y, far := e.vector(), e.vector(), e.vector(), e.vector()
		variance := []reg.Register{reach[0], reach[1], reach[1]}
		e.splat(math.MaxFloat64, far)
		masks, variances, one := base("masks"), base("variances"), base("one")
		stride := times(integer("stride"), 8)
		half := times(clone(stride), neighbours/2)
		perBand := e.vectorsOfBands()
		e.repeat(spill(integer("bands")), func() {
			two := base("two")
			e.repeat(clone(perBand), func() {
				zero(reach...)
				rowOne, rowTwo := clone(one), clone(two)
				for range neighbours / 2 {
					b.ADDQ(stride, rowOne)
					b.ADDQ(stride, rowTwo)
					for _, rises := range [][2]op.Mem{
						{at(rowOne, 0), {Base: rowTwo, Index: half, Scale: 1}},
						{{Base: rowOne, Index: half, Scale: 1}, at(rowTwo, 0)},
					} {
						b.VBROADCASTSD(rises[0], omega)
						b.VMOVUPD(rises[1], y)
						b.VADDPD(y, omega, x)
						b.VSUBPD(y, omega, y)
						for i, r := range []reg.Register{x, y} {
							b.VMULPD(r, r, r)
							b.VMAXPD(reach[i], r, reach[i])
						}
					}
				}
				e.store(variances, 0, variance...)
				e.nearestMismatch(nearest, centre, one, two, far, omega, x)
				word := e.holds(nearest[0], less, variance[0], x)
				for channel := 1; channel < 3; channel++ {
					bits := e.holds(nearest[channel], less, variance[channel], x)
					b.SHLL(op.U8(channel*e.lanes), bits)
					b.ORL(bits, word)
				}
				b.MOVL(word, at(masks, 0))
				advance(masks, 4)
				advance(variances, 3*e.bytes)
				advance(two, e.bytes)
			})
			advance(one, 8)
		})
	})
}
