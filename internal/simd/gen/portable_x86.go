package main

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	b "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// x86 is the machine of AVX2 or AVX-512. Under AVX-512 every mask is K1.
type x86 struct {
	e         *emitter
	registers []reg.Register // of each vector; the first is kept for broadcasts
	constants map[float64]op.Mem
}

func (m *x86) width() int { return m.e.lanes }

func (m *x86) wide() bool { return m.e.lanes == 8 }

func (m *x86) function(name, parameters string, body func() word) {
	m.e.labels, m.e.used = 0, 0
	m.registers = m.e.vectors(1)
	parameters, results, _ := strings.Cut(parameters, " -> ")
	b.TEXT(fmt.Sprint(name, m.e.lanes), attr.NOSPLIT, "func("+parameters+") "+results)
	b.Pragma("noescape")
	if result := body(); result != nil {
		b.Store(gp(result), b.ReturnIndex(0))
	}
	b.VZEROUPPER()
	b.RET()
}

func gp(w word) reg.GPVirtual { return w.(reg.GPVirtual) }

func memory(p place) op.Mem {
	if sum, is := p.(indexed); is {
		return op.Mem{Base: gp(sum.base), Index: gp(sum.index), Scale: 1}
	}
	return at(gp(p.(address).base), p.(address).offset)
}

func (*x86) pointer(name string) word  { return base(name) }
func (*x86) length(name string) word   { return length(name) }
func (*x86) integer(name string) word  { return integer(name) }
func (*x86) flag(name string) word     { return b.Load(b.Param(name), b.GP64()) }
func (*x86) float(name string) operand { return float(name) }
func (*x86) number(value int) word     { return clone(op.I64(value)) }
func (*x86) duplicate(w word) word     { return clone(gp(w)) }

func (*x86) loadWord(from address, bytes int) word {
	r := b.GP64()
	map[int]func(from, to op.Op){1: b.MOVBQZX, 2: b.MOVWQZX, 4: b.MOVLQZX, 8: b.MOVQ}[bytes](memory(from), r)
	return r
}

func (*x86) storeWord(to address, w word) { b.MOVQ(gp(w), memory(to)) }
func (*x86) assign(to, from word)         { b.MOVQ(gp(from), gp(to)) }
func (*x86) decrease(w, by word)          { b.SUBQ(gp(by), gp(w)) }

func (*x86) increase(w word, by any) {
	if constant, is := by.(int); is {
		b.ADDQ(op.I32(constant), gp(w))
		return
	}
	b.ADDQ(gp(by), gp(w))
}

func (*x86) scale(w word, by any) word {
	switch constant, is := by.(int); {
	case !is:
		b.IMULQ(gp(by), gp(w))
	case constant == -1:
		b.NEGQ(gp(w))
	case constant&(constant-1) == 0:
		b.SHLQ(op.U8(bits.TrailingZeros(uint(constant))), gp(w))
	default:
		times(gp(w), constant)
	}
	return w
}

func (*x86) halve(w word, times int) word {
	b.SHRQ(op.U8(times), gp(w))
	return w
}

func (*x86) increaseIf(w word, by int, condition word) {
	increased := b.GP64()
	b.LEAQ(at(gp(w), by), increased)
	b.TESTQ(gp(condition), gp(condition))
	b.CMOVQNE(increased, gp(w))
}

func (m *x86) loop(counter word, body func()) { m.e.repeat(gp(counter), body) }

func (m *x86) eachBit(bits word, body func(bit word)) {
	m.when(bits, func() {
		next, bit := m.e.label(), b.GP64()
		b.Label(string(next))
		b.BSFQ(gp(bits), bit)
		b.BTRQ(bit, gp(bits))
		body(bit)
		b.TESTQ(gp(bits), gp(bits))
		b.JNE(next)
	}, nil)
}

func (m *x86) when(condition word, body, otherwise func()) {
	not := m.e.label()
	b.TESTQ(gp(condition), gp(condition))
	b.JE(not)
	body()
	if otherwise == nil {
		b.Label(string(not))
		return
	}
	end := m.e.label()
	b.JMP(end)
	b.Label(string(not))
	otherwise()
	b.Label(string(end))
}

func (*x86) scope(body func()) { body() }

func (m *x86) take(n int) (vectors []vector) {
	for _, r := range m.e.vectors(n) {
		vectors = append(vectors, vector(len(m.registers)))
		m.registers = append(m.registers, r)
	}
	return vectors
}

// resolve returns an operand's register or place, and whether that holds one number for all lanes.
func (m *x86) resolve(o operand) (where op.Op, broadcast bool) {
	switch o := o.(type) {
	case vector:
		return m.registers[o], false
	case address, indexed:
		return memory(o), false
	case single:
		return memory(address(o)), true
	case float64:
		if _, known := m.constants[o]; !known {
			m.constants[o] = b.ConstData(fmt.Sprintf("number%d_%d", m.e.lanes, len(m.constants)), op.F64(o))
		}
		return m.constants[o], true
	}
	return o.(op.Mem), true
}

func (m *x86) set(to vector, from operand) {
	if where, broadcast := m.resolve(from); broadcast {
		b.VBROADCASTSD(where, m.registers[to])
	} else {
		b.VMOVUPD(where, m.registers[to])
	}
}

// whole returns an operand as a register or a vector in memory.
func (m *x86) whole(o operand) op.Op {
	where, broadcast := m.resolve(o)
	if broadcast {
		m.set(0, o)
		return m.registers[0]
	}
	return where
}

func (m *x86) clear(vectors ...vector) {
	for _, v := range vectors {
		zero(m.registers[v])
	}
}

func (m *x86) put(to place, from vector) { b.VMOVUPD(m.registers[from], memory(to)) }

func (m *x86) putSum(to address, from vector) {
	whole, part := m.registers[from].(reg.VecPhysical), m.registers[0].(reg.VecPhysical)
	if m.wide() {
		b.VEXTRACTF64X4(op.U8(1), whole, part.AsY())
		b.VADDPD(part.AsY(), whole.AsY(), whole.AsY())
	}
	b.VEXTRACTF128(op.U8(1), whole.AsY(), part.AsX())
	b.VADDPD(part.AsX(), whole.AsX(), whole.AsX())
	b.VHADDPD(whole.AsX(), whole.AsX(), whole.AsX())
	b.VMOVSD(whole.AsX(), memory(to))
}

func (m *x86) compute(o operation, to, x vector, y operand) {
	if where, broadcast := m.resolve(y); broadcast && m.wide() && o == plusProduct {
		b.VFMADD231PD_BCST(where, m.registers[x], m.registers[to])
		return
	}
	instructions := [...]func(...op.Op){
		plus: b.VADDPD, minus: b.VSUBPD, product: b.VMULPD, quotient: b.VDIVPD, least: b.VMINPD, most: b.VMAXPD,
		plusProduct: b.VFMADD231PD, minusProduct: b.VFNMADD231PD,
	}
	instructions[o](m.whole(y), m.registers[x], m.registers[to])
}

func (m *x86) horner(sum, x vector, y operand) {
	b.VFMADD213PD(m.whole(y), m.registers[x], m.registers[sum])
}

// inverseRoot corrects AVX-512's estimate r by the series of 1/√(1 − e), with e = 1 − x r² < 2⁻¹³.
func (m *x86) inverseRoot(to, x, e, series vector) {
	if !m.wide() {
		b.VSQRTPD(m.registers[x], m.registers[x])
		m.set(to, 1.0)
		m.compute(quotient, to, to, x)
		return
	}
	b.VRSQRT14PD(m.registers[x], m.registers[to])
	m.compute(product, x, x, to)
	m.set(e, 1.0)
	m.compute(minusProduct, e, x, to)
	m.set(series, 5.0/16)
	m.horner(series, e, 3.0/8)
	m.horner(series, e, 1.0/2)
	m.compute(product, e, e, to)
	m.compute(plusProduct, to, e, series)
}

func (m *x86) transposed(square, spare []vector) []vector {
	registers := func(vectors []vector) []reg.Register { return m.registers[vectors[0]:][:len(vectors)] }
	if m.e.transpose(registers(square), registers(spare))[0] == m.registers[square[0]] {
		return square
	}
	return spare
}

func (*x86) prefetch(at place) { b.PREFETCHT1(memory(at)) }

func (m *x86) less(mask, x vector, y operand) {
	if m.wide() {
		b.VCMPPD(op.U8(less), m.whole(y), m.registers[x], reg.K1)
	} else {
		b.VCMPPD(op.U8(less), m.whole(y), m.registers[x], m.registers[mask])
	}
}

func (m *x86) keep(v, mask vector) {
	if m.wide() {
		b.VMOVAPD_Z(m.registers[v], reg.K1, m.registers[v])
	} else {
		b.VANDPD(m.registers[mask], m.registers[v], m.registers[v])
	}
}

func (m *x86) choose(to, from, mask vector) {
	if m.wide() {
		b.VMOVAPD(m.registers[from], reg.K1, m.registers[to])
	} else {
		b.VBLENDVPD(m.registers[mask], m.registers[from], m.registers[to], m.registers[to])
	}
}

func (m *x86) bits(mask vector) word {
	r := b.GP64()
	if m.wide() {
		b.KMOVB(reg.K1, r.As32())
	} else {
		b.VMOVMSKPD(m.registers[mask], r.As32())
	}
	return r
}

// half is the lower half of a vector.
func (m *x86) half(v vector) reg.Register {
	if m.wide() {
		return m.registers[v].(reg.VecPhysical).AsY()
	}
	return m.registers[v].(reg.VecPhysical).AsX()
}

func (m *x86) narrow(to, re, im vector) {
	for _, v := range []vector{re, im} {
		if m.wide() {
			b.VCVTPD2PS(m.registers[v], m.half(v))
		} else {
			b.VCVTPD2PSY(m.registers[v], m.half(v))
		}
		b.VPMOVZXDQ(m.half(v), m.registers[v])
	}
	b.VPSLLQ(op.U8(32), m.registers[im], m.registers[im])
	b.VORPD(m.registers[re], m.registers[im], m.registers[to])
}

func (m *x86) widenReal(to, from vector) {
	if r := m.registers[from]; m.wide() {
		b.VPMOVQD(r, m.half(from))
	} else {
		b.VSHUFPS(op.U8(0b1000), r, r, r)
		b.VPERMPD(op.U8(0b1000), r, r)
	}
	b.VCVTPS2PD(m.half(from), m.registers[to])
}

func (m *x86) swapParts(to, from vector) {
	b.VSHUFPS(op.U8(0b10110001), m.registers[from], m.registers[from], m.registers[to])
}

func (m *x86) splatSingle(to vector, from address) { b.VBROADCASTSS(memory(from), m.registers[to]) }

func (m *x86) computeSingle(o operation, to, x, y vector) {
	instructions := [...]func(...op.Op){plus: b.VADDPS, minus: b.VSUBPS, plusProduct: b.VFMADD231PS}
	instructions[o](m.registers[y], m.registers[x], m.registers[to])
}
