package main

import (
	"slices"

	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The numbers of a Cell, a Tally and a Beam.
const (
	cellTotal     = 0
	cellFixed     = 1
	cellIsotropic = 2
	cellLinear    = 3
	cellNumbers   = 6

	tallyCurrent = 1
	tallyFace    = 4
	tallyFixups  = 7
	tallyNumbers = 8

	beamCoupling = 0
	beamLosses   = 3
	beamWeight   = 4
	beamNumbers  = 5
)

// sweeper holds what the parts of sweepRows share. With AVX2 the operands that are no registers lie on the stack.
//
// To save loads, the kernel works with the couplings c alone: 2ψ = (isotropic + Σ c (linear + in)) × 2/losses,
// where linear is the cell's times ±Δ/2. The sums lack such factors, and get them when they are added to the tally.
// Those of the faces are over the inflows; on the way down an axis, the outflows' follows as 2ψ − in.
type sweeper struct {
	*emitter
	rows              gotypes.Component
	beam              reg.Register
	faces             [3]reg.Register
	entering, leaving reg.Register
	direction         int // the one in hand, counted from where those pointers stand

	shift, two       op.Op
	halfWidths       [3]op.Op
	falling          [3]op.Op // 1 or 0
	scales           []op.Op  // the factors of a tally's numbers
	total, isotropic op.Op    // with the fixed source
	linear           [3]op.Op
	fixups           op.Op
	frame            op.Mem // its free part
	saved            op.Mem // the sums, during a fixup

	sums, work       []reg.Register // work is the rest:
	couplings, in, t []reg.Register
	twice            reg.Register // 2ψ
}

func (m *sweeper) place(field gotypes.Component) op.Mem {
	resolved, err := field.Resolve()
	if err != nil {
		panic(err)
	}
	return resolved.Addr
}

func (m *sweeper) start(field string) op.Mem      { return m.place(m.rows.Field(field).Base()) }
func (m *sweeper) field(name string) op.Mem       { return m.place(m.rows.Field(name)) }
func (m *sweeper) item(name string, i int) op.Mem { return m.place(m.rows.Field(name).Index(i)) }

func (m *sweeper) ofBeam(number int, r reg.Register) {
	b.VBROADCASTSD(at(m.beam, 8*(beamNumbers*m.direction+number)), r)
}

func (e *emitter) sweepRows() {
	e.kernel("sweepRows", "r *Rows", func() {
		b.Attributes(0) // its frame is too large to go without a check of the stack
		m := &sweeper{emitter: e, rows: b.Dereference(b.Param("r"))}
		m.sums, m.work = e.vectors(tallyFixups), e.vectors(9)
		m.couplings, m.in, m.t, m.twice = m.work[:3], m.work[3:6], m.work[6:8], m.work[8]
		m.openFrame()
		m.prepare()

		step := clone(m.item("Signs", 0))
		first := clone(step) // the index of the first cell: 0, or Length − 1 on the way down
		b.SARQ(op.U8(63), first)
		b.ANDQ(offsetBy(clone(m.field("Length")), -1, op.U8(1)), first)
		cells, tallies := m.walk("Cells", cellNumbers, first, step), m.walk("Tallies", tallyNumbers, first, step)
		directions := m.place(m.rows.Field("Beams").Len())
		b.IMULQ(directions, first)
		b.IMULQ(directions, step)
		atFirst := func(field string, bytes int) reg.Register {
			return offsetBy(times(clone(first), bytes), 1, m.start(field))
		}
		m.beam = clone(m.start("Beams"))
		m.faces = [3]reg.Register{clone(m.start("X")), atFirst("Y", e.bytes), atFirst("Z", e.bytes)}
		m.entering, m.leaving = atFirst("Entering", 8), atFirst("Leaving", 8)
		seamsAhead := times(clone(step), e.bytes)
		seamsStep, facesStep := spill(times(clone(step), 8)), spill(times(step, e.bytes))
		ahead := spill(clone(m.field("Ahead")))

		left := spill(clone(m.field("Length")))
		m.takeCell(cells)
		e.repeat(left, func() {
			m.fetchAhead(ahead)
			m.solveCell()
			for i, seam := range []reg.Register{m.entering, m.leaving} {
				b.ADDQ(seamsStep, seam)
				b.ADDQ(facesStep, m.faces[1+i])
				b.PREFETCHT0(op.Mem{Base: seam, Index: seamsAhead, Scale: 1})
			}
			// The next cell comes first, since nothing waits for the tallies.
			last := e.label()
			b.CMPQ(left, op.U8(1))
			b.JE(last)
			m.takeCell(cells)
			b.Label(string(last))
			m.addToTallies(tallies)
		})
	})
}

// walker goes along the records of the lanes' rows.
type walker struct {
	starts, step op.Mem // the address of each row, and the bytes from one cell to the next
	offset       reg.Register
}

func (m *sweeper) walk(field string, numbers int, first, step reg.Register) walker {
	w := walker{b.AllocLocal(m.bytes), spill(times(clone(step), 8*numbers)), times(clone(first), 8*numbers)}
	for lane := range m.lanes {
		start := times(clone(m.item("Starts", lane)), 8*numbers)
		b.ADDQ(m.start(field), start)
		b.MOVQ(start, w.starts.Offset(8*lane))
	}
	return w
}

// number addresses one in a lane's present record.
func (w walker) number(lane, number int) op.Mem {
	return op.Mem{Base: clone(w.starts.Offset(8 * lane)), Index: w.offset, Scale: 1, Disp: 8 * number}
}

// frameVectors is the room for vectors on the stack.
const frameVectors = 32

// openFrame finds a place there that starts on a cache line, as the stack itself does not.
func (m *sweeper) openFrame() {
	m.frame = op.Mem{Base: b.GP64()}
	b.LEAQ(b.AllocLocal(frameVectors*m.bytes+widestBytes).Offset(widestBytes-1), m.frame.Base)
	b.ANDQ(op.I8(-widestBytes), m.frame.Base)
}

// local takes some whole vectors from the frame.
func (m *sweeper) local(bytes int) op.Mem {
	taken := m.frame
	m.frame.Disp += bytes
	if m.frame.Disp > frameVectors*m.bytes {
		panic("the frame is full")
	}
	return taken
}

// room is a vector register, if there are enough, or else a place on the stack.
func (m *sweeper) room() op.Op {
	if m.lanes == 4 {
		return m.local(m.bytes)
	}
	return m.vector()
}

// hold gives a vector a room.
func (m *sweeper) hold(value op.Op) op.Op {
	held := m.room()
	b.VMOVUPD(inRegister(value, m.twice), held)
	return held
}

// inRegister returns a held vector's register, or loads it into scratch.
func inRegister(value op.Op, scratch reg.Register) reg.Register {
	if held, is := value.(reg.Register); is {
		return held
	}
	b.VMOVUPD(value, scratch)
	return scratch
}

// prepare sets up what is constant along the rows. With AVX-512, K2 is the first lane, and K3 those with fixups.
func (m *sweeper) prepare() {
	// The halves of the lanes Last, 0, 1…, as VPERMPS counts them.
	indices, index := m.local(m.bytes), times(clone(m.field("Last")), 2)
	for half := range 2 * m.lanes {
		if half == 2 {
			b.XORQ(index, index)
		}
		b.MOVL(gp(index).As32(), indices.Offset(4*half))
		b.INCQ(index)
	}
	m.shift = m.hold(indices)

	scales, half, x, y := m.local(8*tallyNumbers), m.work[0], m.work[1], m.work[2]
	scale := func(number int, by reg.Register) { b.VMOVSD(lowest(by), scales.Offset(8*number)) }
	m.splat(0.5, half)
	m.splat(2, x)
	m.two = m.hold(x)
	scale(0, half)
	for d := range m.halfWidths {
		b.VCVTSI2SDQ(m.item("Signs", d), lowest(half), lowest(x))
		b.VBROADCASTSD(lowest(x), x)
		b.VFNMADD213PD(half, half, x)
		m.falling[d] = m.hold(x)
		b.VBROADCASTSD(m.item("Widths", d), y)
		b.VMULPD(half, y, y)
		scale(tallyFace+d, y)
		b.VADDPD(x, x, x)
		b.VFNMADD231PD(x, y, y)
		m.halfWidths[d] = m.hold(y)
		b.VMULPD(half, y, y)
		scale(tallyCurrent+d, y)
		m.linear[d] = m.room()
	}
	m.splat(1, x)
	scale(tallyFixups, x)
	for first := 0; first < tallyNumbers; first += m.lanes {
		m.scales = append(m.scales, m.hold(scales.Offset(8*first)))
	}
	m.total, m.isotropic, m.fixups = m.room(), m.room(), m.room()
	m.saved = m.local(len(m.sums) * m.bytes)
	if m.lanes == 8 {
		b.KMOVB(gp(clone(op.U32(1))).As32(), reg.K2)
		b.KMOVB(m.field("Fixups"), reg.K3)
	}
}

// lowest is the first two lanes of a vector.
func lowest(r reg.Register) reg.Register { return r.(reg.VecPhysical).AsX() }

func (m *sweeper) fetchAhead(ahead op.Mem) {
	line, lane := clone(ahead), clone(m.field("AheadLane"))
	for range m.lanes / 2 {
		b.PREFETCHT1(at(line, 0))
		b.PREFETCHT1(op.Mem{Base: line, Index: lane, Scale: 1})
		b.LEAQ(op.Mem{Base: line, Index: lane, Scale: 2}, line)
	}
	b.ADDQ(clone(m.field("AheadStep")), ahead)
}

// takeCell puts each row's next cell in its lane. It reads two numbers at a time, into the even lanes or the odd ones.
func (m *sweeper) takeCell(cells walker) {
	halves, numbers := m.work[:cellNumbers], make([]reg.Register, cellNumbers)
	soon := offsetBy(times(clone(cells.step), 2), 1, cells.offset)
	for lane := range m.lanes {
		cell := cells.number(lane, 0)
		b.PREFETCHT0(op.Mem{Base: cell.Base, Index: soon, Scale: 1})
		for first := 0; first < cellNumbers; first += 2 {
			switch two, half := cell.Offset(8*first), halves[first+lane%2]; {
			case lane < 2:
				b.VMOVUPD(two, lowest(half))
			case m.lanes == 4:
				b.VINSERTF128(op.U8(1), two, half, half)
			default:
				b.VINSERTF64X2(op.U8(lane/2), two, half, half)
			}
		}
	}
	for first := 0; first < cellNumbers; first += 2 {
		numbers[first], numbers[first+1] = m.work[cellNumbers+first/2], halves[first+1]
		b.VUNPCKLPD(halves[first+1], halves[first], numbers[first])
		b.VUNPCKHPD(halves[first+1], halves[first], numbers[first+1])
	}
	b.ADDQ(cells.step, cells.offset)
	set := func(to op.Op, instruction func(...op.Op), factor op.Op, number int) {
		if m.lanes == 8 {
			instruction(factor, numbers[number], to)
			return
		}
		instruction(factor, numbers[number], numbers[number])
		b.VMOVUPD(numbers[number], to)
	}
	b.VMOVUPD(numbers[cellTotal], m.total)
	set(m.isotropic, b.VADDPD, numbers[cellFixed], cellIsotropic)
	for d, linear := range m.linear {
		set(linear, b.VMULPD, m.halfWidths[d], cellLinear+d)
	}
}

// addToTallies takes the sums from the lanes to the rows.
func (m *sweeper) addToTallies(tallies walker) {
	for d, falling := range m.falling {
		b.VFNMADD231PD(falling, m.sums[tallyCurrent+d], m.sums[tallyFace+d])
	}
	sums := append(slices.Clone(m.sums), inRegister(m.fixups, m.twice))
	var rows []reg.Register // [square][lane]; with four lanes they end up in the registers of the sums
	for first := 0; first < tallyNumbers; first += m.lanes {
		rows = append(rows, m.transpose(sums[first:][:m.lanes], m.work[:m.lanes])...)
	}
	m.bothWays(b.Load(m.rows.Field("Fresh"), b.GP64()), func(fresh bool) {
		var scales []reg.Register
		for square, scale := range m.scales {
			scales = append(scales, inRegister(scale, m.work[square]))
		}
		for lane := range m.lanes {
			tally := tallies.number(lane, 0)
			for square, scale := range scales {
				row, part := rows[square*m.lanes+lane], tally.Offset(square*m.bytes)
				if fresh {
					b.VMULPD(scale, row, row)
				} else {
					b.VFMADD213PD(part, scale, row)
				}
				b.VMOVUPD(row, part)
			}
		}
	})
	b.ADDQ(tallies.step, tallies.offset)
}

// solveCell takes all directions through the cell. Their loop is unrolled for the counts of S4 and S6.
func (m *sweeper) solveCell() {
	zero(m.sums...)
	b.VMOVUPD(m.sums[0], m.fixups)
	count, done := m.place(m.rows.Field("Beams").Len()), m.label()
	var asides []func()
	for _, directions := range []int{6, 3} {
		other := m.label()
		b.CMPQ(count, op.U8(directions))
		b.JNE(other)
		m.bothWays(clone(m.field("Fixups")), func(fixups bool) {
			for m.direction = range directions {
				asides = append(asides, m.solveDirection(fixups))
			}
		})
		b.JMP(done)
		b.Label(string(other))
	}
	move := func(directions op.Op) {
		for _, face := range m.faces {
			b.ADDQ(times(clone(directions), m.bytes), face)
		}
		for _, seam := range []reg.Register{m.entering, m.leaving} {
			b.ADDQ(times(clone(directions), 8), seam)
		}
		b.ADDQ(times(clone(directions), 8*beamNumbers), m.beam)
	}
	m.direction = 0
	m.repeat(clone(count), func() {
		asides = append(asides, m.solveDirection(true))
		move(op.U32(1))
	})
	move(offsetBy(clone(op.U32(0)), -1, count))
	b.JMP(done)
	for _, aside := range asides {
		aside()
	}
	b.Label(string(done))
}

// solveDirection returns what emits its fixups, which belong out of the way.
func (m *sweeper) solveDirection(fixups bool) (aside func()) {
	m.inflows()
	m.diamond()
	weight := m.t[1]
	m.ofBeam(beamWeight, weight)
	for d, coupling := range m.couplings {
		b.VMULPD(weight, coupling, coupling)
		b.VFMADD231PD(coupling, m.in[d], m.sums[tallyFace+d])
	}
	aside = func() {}
	if fixups {
		negative, solved, direction := m.label(), m.label(), m.direction
		m.testOutflows()
		b.JNE(negative)
		b.Label(string(solved))
		aside = func() {
			m.direction = direction
			b.Label(string(negative))
			m.clamp()
			b.JMP(solved)
		}
	}
	b.VFMADD231PD(weight, m.twice, m.sums[0])
	for d, coupling := range m.couplings {
		b.VSUBPD(m.in[d], m.twice, m.in[d])
		b.VFMADD231PD(coupling, m.twice, m.sums[tallyCurrent+d])
	}
	m.passOn(m.in)
	return aside
}

func (m *sweeper) inflows() {
	for d, face := range m.faces {
		m.load(face, m.direction, m.in[d])
	}
	if m.lanes == 8 {
		b.VBROADCASTSD(at(m.entering, 8*m.direction), reg.K2, m.in[1])
	} else {
		b.VBROADCASTSD(at(m.entering, 8*m.direction), m.t[0])
		b.VBLENDPD(op.U8(1), m.t[0], m.in[1], m.in[1])
	}
}

// passOn stores the outflows, with those along y a lane further up.
func (m *sweeper) passOn(out []reg.Register) {
	b.VPERMPS(out[1], inRegister(m.shift, m.t[0]), out[1])
	b.VMOVSD(lowest(out[1]), at(m.leaving, 8*m.direction))
	for d, face := range m.faces {
		m.store(face, m.direction, out[d])
	}
}

// diamond solves the cell. The division waits for no inflow.
func (m *sweeper) diamond() {
	m.ofBeam(beamLosses, m.t[1])
	b.VADDPD(m.total, m.t[1], m.t[1])
	b.VDIVPD(m.t[1], inRegister(m.two, m.t[0]), m.t[1])
	b.VMOVUPD(m.isotropic, m.twice)
	for d := 2; d >= 0; d-- {
		m.ofBeam(beamCoupling+d, m.couplings[d])
		b.VADDPD(m.linear[d], m.in[d], m.t[0])
		b.VFMADD231PD(m.couplings[d], m.t[0], m.twice)
	}
	b.VMULPD(m.t[1], m.twice, m.twice)
}

// testOutflows sets the zero flag unless one would be negative, in a lane that gets fixups.
func (m *sweeper) testOutflows() {
	b.VMAXPD(m.in[0], m.in[1], m.t[0])
	b.VMAXPD(m.in[2], m.t[0], m.t[0])
	if m.lanes == 8 {
		b.VCMPPD(op.U8(less), m.t[0], m.twice, reg.K3, reg.K1)
		b.KORTESTB(reg.K1, reg.K1)
		return
	}
	bits := b.GP64()
	b.VCMPPD(op.U8(less), m.t[0], m.twice, m.t[0])
	b.VMOVMSKPD(m.t[0], bits.As32())
	b.TESTQ(bits, m.field("Fixups"))
}

// clamp is the twin's, with a mask of lanes for each axis. The other lanes keep their bits. At the end a clamped
// axis has the inflow 2ψ, which leaves no outflow, and on the way down its face's sum follows that.
// It borrows the registers of the sums.
func (m *sweeper) clamp() {
	clamped, gains, losses, x, y, mask := m.sums[:3], m.sums[3], m.sums[4], m.sums[5], m.sums[6], m.t[0]
	again, done := m.label(), m.label()
	changed := func() {
		b.VORPD(clamped[0], clamped[1], mask)
		b.VORPD(clamped[2], mask, mask)
	}
	choose := func(to, from, mask reg.Register) { // it overwrites x
		b.VANDPD(from, mask, x)
		b.VANDNPD(to, mask, to)
		b.VORPD(x, to, to)
	}
	for i, sum := range m.sums {
		b.VMOVUPD(sum, m.saved.Offset(i*m.bytes))
	}
	zero(clamped...)
	b.Label(string(again))
	zero(mask) // the lanes in which an earlier axis is negative
	for d := range 3 {
		if m.lanes == 8 {
			b.VCMPPD(op.U8(less), m.in[d], m.twice, reg.K1)
			b.VPMOVM2Q(reg.K1, x)
		} else {
			b.VCMPPD(op.U8(less), m.in[d], m.twice, x)
		}
		b.VANDNPD(x, clamped[d], x)
		b.VANDNPD(x, mask, y)
		b.VORPD(y, clamped[d], clamped[d])
		b.VORPD(x, mask, mask)
	}
	if m.lanes == 8 {
		b.VPTESTMQ(mask, mask, reg.K1)
		b.KORTESTB(reg.K1, reg.K1)
	} else {
		b.VTESTPD(mask, mask)
	}
	b.JE(done)
	b.VMOVUPD(m.isotropic, gains)
	b.VMOVUPD(m.total, losses)
	for d := range 3 {
		m.ofBeam(beamCoupling+d, y)
		b.VANDNPD(y, clamped[d], x)
		b.VADDPD(x, losses, losses)
		m.splat(0.5, x)
		b.VANDPD(x, clamped[d], x)
		b.VFNMADD213PD(m.in[d], m.in[d], x)
		b.VADDPD(m.linear[d], x, x)
		b.VFMADD231PD(y, x, gains)
	}
	b.VADDPD(gains, gains, gains)
	b.VDIVPD(losses, gains, gains)
	changed()
	choose(m.twice, gains, mask)
	b.JMP(again)
	b.Label(string(done))
	for d, in := range m.in {
		b.VSUBPD(in, m.twice, y)
		b.VANDPD(clamped[d], y, y)
		b.VMULPD(m.falling[d], y, y)
		sum := m.saved.Offset((tallyFace + d) * m.bytes)
		b.VFMADD213PD(sum, m.couplings[d], y)
		b.VMOVUPD(y, sum)
		choose(in, m.twice, clamped[d])
	}
	changed()
	m.splat(1, x)
	b.VANDPD(mask, x, x)
	b.VADDPD(m.fixups, x, x)
	b.VMOVUPD(x, m.fixups)
	for i, sum := range m.sums {
		b.VMOVUPD(m.saved.Offset(i*m.bytes), sum)
	}
}
