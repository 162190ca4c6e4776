package main

import "fmt"

// arm is the machine of NEON. Vector v is the registers 2v and 2v + 1, and vector 0 is kept for operands in memory.
type arm struct{ n *neon }

func (v vector) pair() pair { return pair{2 * int(v), 2*int(v) + 1} }

// memory returns a place as the assembler writes it. It may use R27.
func (m arm) memory(p place) string {
	if sum, is := p.(indexed); is {
		m.n.emit("ADD %s, %s, R27", sum.base, sum.index)
		return "(R27)"
	}
	return p.(address).base.(general).at(p.(address).offset)
}

func (arm) width() int { return 4 }

func (m arm) function(name, parameters string, body func() word) {
	m.n.kernel(name, parameters, func() {
		m.n.pair()
		if result := body(); result != nil {
			m.n.emit("MOVD %s, %s", result, m.n.argument("ret", "", 0))
		}
	})
}

func (m arm) pointer(name string) word { return m.n.base(name) }
func (m arm) length(name string) word  { return m.n.copy(m.n.argument(name, "_len", 8)) }
func (m arm) integer(name string) word { return m.n.integer(name) }
func (m arm) number(value int) word    { return m.n.number(value) }
func (m arm) duplicate(w word) word    { return m.n.copy(w) }

func (m arm) float(name string) operand { return m.n.argument(name, "", 0) }

func (m arm) flag(name string) word {
	r := m.n.take()
	m.n.emit("MOVBU %s, %s", m.n.argument(name, "", 0), r)
	return r
}

func (m arm) loadWord(from address, bytes int) word {
	r := m.n.take()
	m.n.emit("%s %s, %s", map[int]string{1: "MOVBU", 2: "MOVHU", 4: "MOVWU", 8: "MOVD"}[bytes], m.memory(from), r)
	return r
}

func (m arm) storeWord(to address, w word) { m.n.emit("MOVD %s, %s", w, m.memory(to)) }
func (m arm) assign(to, from word)         { m.n.emit("MOVD %s, %s", from, to) }
func (m arm) decrease(w, by word)          { m.n.emit("SUB %s, %s", by, w) }

func (m arm) increase(w word, by any) {
	if constant, is := by.(int); is {
		by = fmt.Sprint("$", constant)
	}
	m.n.emit("ADD %s, %s", by, w)
}

func (m arm) scale(w word, by any) word {
	if constant, is := by.(int); is {
		m.n.emit("MOVD $%d, R27", constant)
		by = "R27"
	}
	m.n.emit("MUL %s, %s", by, w)
	return w
}

func (m arm) halve(w word, times int) word {
	m.n.emit("LSR $%d, %s", times, w)
	return w
}

func (m arm) increaseIf(w word, by int, condition word) {
	m.n.emit("ADD $%d, %s, R27", by, w)
	m.n.emit("CMP $0, %s", condition)
	m.n.emit("CSEL NE, R27, %s, %[1]s", w)
}

func (m arm) loop(counter word, body func()) { m.n.repeat(counter.(general), body) }

func (m arm) eachBit(bits word, body func(bit word)) {
	m.when(bits, func() {
		next, bit := m.n.label(), m.n.take()
		m.n.mark(next)
		m.n.emit("RBIT %s, %s", bits, bit)
		m.n.emit("CLZ %s, %[1]s", bit)
		m.n.emit("SUB $1, %s, R27", bits)
		m.n.emit("AND R27, %s", bits)
		body(bit)
		m.n.emit("CBNZ %s, %s", bits, next)
	}, nil)
}

func (m arm) when(condition word, body, otherwise func()) {
	not := m.n.label()
	m.n.emit("CBZ %s, %s", condition, not)
	m.scope(body)
	if otherwise == nil {
		m.n.mark(not)
		return
	}
	end := m.n.label()
	m.n.emit("B %s", end)
	m.n.mark(not)
	m.scope(otherwise)
	m.n.mark(end)
}

func (m arm) scope(body func()) {
	taken := m.n.integers
	body()
	m.n.integers = taken
}

func (m arm) take(n int) (vectors []vector) {
	for _, p := range m.n.pairs(n) {
		vectors = append(vectors, vector(p[0]/2))
	}
	return vectors
}

// fetch returns the registers of an operand, which it loads into those of the given vector if need be.
func (m arm) fetch(o operand, into vector) pair {
	registers := into.pair()
	switch o := o.(type) {
	case vector:
		return o.pair()
	case address, indexed:
		m.n.emit("FLDPQ %s, (F%d, F%d)", m.memory(o), registers[0], registers[1])
		return registers
	case single:
		return m.n.splat(m.memory(address(o)), registers[0])
	case float64:
		return m.n.splat(fmt.Sprintf("$(%#.17g)", o), registers[0])
	}
	return m.n.splat(o.(string), registers[0])
}

func (m arm) set(to vector, from operand) {
	for half, register := range m.fetch(from, to) {
		if own := to.pair()[half]; register != own {
			m.n.emit("VMOV V%d.B16, V%d.B16", register, own)
		}
	}
}

func (m arm) clear(vectors ...vector) {
	for _, v := range vectors {
		m.n.zero(v.pair())
	}
}

func (m arm) put(to place, from vector) {
	m.n.emit("FSTPQ (F%d, F%d), %s", from.pair()[0], from.pair()[1], m.memory(to))
}

func (m arm) putSum(to address, from vector) {
	low, high := from.pair()[0], from.pair()[1]
	// Two rounds of pairwise sums.
	m.n.op(faddp, pair{low, low}, pair{low, low}, pair{high, low})
	m.n.emit("FMOVD F%d, %s", low, m.memory(to))
}

func (m arm) compute(o operation, to, x vector, y operand) {
	e := [...]encoding{
		plus: fadd, minus: fsub, product: fmul, quotient: fdiv, least: fmin, most: fmax,
		plusProduct: fmla, minusProduct: fmls,
	}[o]
	if number, is := y.(single); is && o == plusProduct {
		m.n.by(e, to.pair(), x.pair(), m.n.one(m.memory(address(number)), 0))
		return
	}
	m.n.op(e, to.pair(), x.pair(), m.fetch(y, 0))
}

func (m arm) horner(sum, x vector, y operand) {
	m.set(0, y)
	m.compute(plusProduct, 0, sum, x)
	m.set(sum, vector(0))
}

func (m arm) inverseRoot(to, x, _, _ vector) {
	for _, register := range x.pair() {
		m.n.emit("WORD $%#x // fsqrt v%d, v%[2]d", 0x6ee1f800|register<<5|register, register)
	}
	m.set(to, 1.0)
	m.compute(quotient, to, to, x)
}

func (m arm) transposed(square, spare []vector) []vector {
	for column, to := range spare {
		for half, register := range to.pair() {
			upper, lower := square[2*half].pair()[column/2], square[2*half+1].pair()[column/2]
			m.n.emit("VZIP%d V%d.D2, V%d.D2, V%d.D2", 1+column%2, lower, upper, register)
		}
	}
	return spare
}

func (m arm) prefetch(at place) { m.n.emit("PRFM %s, PLDL2KEEP", m.memory(at)) }

func (m arm) less(mask, x vector, y operand) { m.n.op(fcmgt, mask.pair(), m.fetch(y, 0), x.pair()) }
func (m arm) keep(v, mask vector)            { m.n.bitwise("VAND", v.pair(), v.pair(), mask.pair()) }
func (m arm) choose(to, from, mask vector)   { m.n.bitwise("VBIT", to.pair(), from.pair(), mask.pair()) }

// bits narrows the lanes to 32 bits, gives each its own bit, and adds them up.
func (m arm) bits(mask vector) word {
	low, r := mask.pair()[0], m.n.take()
	m.n.emit("VUZP1 V%d.S4, V%d.S4, V%[2]d.S4", mask.pair()[1], low)
	m.n.emit("VMOVQ $%#x, $%#x, V0", 2<<32|1, 8<<32|4)
	m.n.emit("VAND V0.B16, V%d.B16, V%[1]d.B16", low)
	m.n.emit("VADDV V%d.S4, V%[1]d", low)
	m.n.emit("VMOV V%d.S[0], %s", low, r)
	return r
}

func (m arm) narrow(to, re, im vector) {
	for half, register := range to.pair() {
		for _, v := range []vector{re, im} {
			m.n.emit("WORD $%#x // fcvtn v%d, v%[2]d", 0x0e616800|v.pair()[half]*(1<<5+1), v.pair()[half])
		}
		m.n.emit("VZIP1 V%d.S4, V%d.S4, V%d.S4", im.pair()[half], re.pair()[half], register)
	}
}

func (m arm) widenReal(to, from vector) {
	for half, register := range from.pair() {
		m.n.emit("VUZP1 V%d.S4, V%[1]d.S4, V%[1]d.S4", register)
		m.n.emit("WORD $%#x // fcvtl v%d, v%d", 0x0e617800|register<<5|to.pair()[half], to.pair()[half], register)
	}
}

func (m arm) swapParts(to, from vector) {
	for half, register := range from.pair() {
		m.n.emit("VREV64 V%d.S4, V%d.S4", register, to.pair()[half])
	}
}

func (m arm) splatSingle(to vector, from address) {
	m.n.emit("FMOVS %s, F%d", m.memory(from), to.pair()[1])
	for _, register := range to.pair() {
		m.n.emit("VDUP V%d.S[0], V%d.S4", to.pair()[1], register)
	}
}

// computeSingle clears the bit of an encoding that asks for doubles.
func (m arm) computeSingle(o operation, to, x, y vector) {
	const doubles = 1 << 22
	e := [...]encoding{plus: fadd, minus: fsub, plusProduct: fmla}[o]
	for half, register := range to.pair() {
		left, right := x.pair()[half], y.pair()[half]
		m.n.emit("WORD $%#x // %s v%d.4s, v%d.4s, v%d.4s",
			int(e)&^doubles|right<<16|left<<5|register, e, register, left, right)
	}
}
