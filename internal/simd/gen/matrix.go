package main

import (
	b "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// multiply emits the product of a matrix that is some vectors high with some right-hand sides.
// stride is the distance between the rows of x, in bytes.
func (e *emitter) multiply(vectors, sides int, stride any) {
	sums := e.vectors(vectors * sides)
	column := e.vectors(vectors)
	factor := e.vector()
	zero(sums...)
	values := base("values")
	x := base("x")
	height := times(integer("height"), 8)
	e.each("columns", 4, func(index reg.Register) {
		e.load(values, 0, column...)
		b.PREFETCHT0(at(values, 2048)) // the operator comes from memory
		row := element(x, at(index, 0), stride)
		for c := range sides {
			if e.lanes == 8 && vectors == 1 {
				b.VFMADD231PD_BCST(at(row, 8*c), column[0], sums[c])
				continue
			}
			b.VBROADCASTSD(at(row, 8*c), factor)
			for v := range vectors {
				b.VFMADD231PD(factor, column[v], sums[c*vectors+v])
			}
		}
		b.ADDQ(height, values)
	})
	e.store(base("y"), 0, sums...)
}

func (e *emitter) matVec() {
	e.kernel("matVec", "y, values, x []float64, columns []int32, height int", func() { e.multiply(3, 1, 8) })
}

func (e *emitter) matMul() {
	e.kernel("matMul", "y, values, x []float64, columns []int32, height, stride int", func() {
		if e.lanes == 8 {
			e.multiply(1, matMulColumns, times(integer("stride"), 8))
			return
		}
		e.multiplyBySides()
	})
}

const matMulColumns = 12

// multiplyBySides is matMul with the sides in the lanes, which three vectors fill whatever the height.
func (e *emitter) multiplyBySides() {
	vectors := matMulColumns / e.lanes
	sums, spare := e.vectors(matMulColumns), e.vectors(e.lanes) // the former are [vector of sides][row]
	sides, factor := spare[:vectors], spare[vectors]
	zero(sums...)
	values, x, stride := base("values"), base("x"), times(integer("stride"), 8)
	height, done := integer("height"), e.label()
	for rows := 1; rows <= e.lanes; rows++ {
		other := e.label()
		b.CMPQ(height, op.U8(rows))
		b.JNE(other)
		e.each("columns", 4, func(index reg.Register) {
			e.load(element(x, at(index, 0), stride), 0, sides...)
			b.PREFETCHT0(at(values, 2048)) // the operator comes from memory
			for r := range rows {
				b.VBROADCASTSD(at(values, 8*r), factor)
				for v, side := range sides {
					b.VFMADD231PD(factor, side, sums[v*e.lanes+r])
				}
			}
			advance(values, 8*rows)
		})
		b.JMP(done)
		b.Label(string(other))
	}
	b.Label(string(done))
	y := base("y")
	for first := 0; first < matMulColumns; first += e.lanes {
		e.store(y, first, e.transpose(sums[first:][:e.lanes], spare)...)
	}
}
