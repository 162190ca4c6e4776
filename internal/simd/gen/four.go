package main

import (
	"math"
	"math/bits"
	"slices"

	b "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Offsets in a LeadingPair, a PairIndex and an AtomPair, and their sizes.
const (
	leadEnergy    = 0
	leadMode      = 8
	leadOne       = 16
	leadIndex     = 24
	leadSize      = 40
	indexFeatures = 0
	indexSlot     = 4
	indexFactor   = 8
	indexPartner  = 12
	indexSize     = 16
	linkFirst     = 0
	linkSecond    = 4
	linkSize      = 8
)

const (
	widestBytes = 64   // of MaxLanes values
	notEqual    = 0x0c // a predicate of VCMPPD
)

func (e *emitter) fourPhonon() {
	e.fourGaussians()
	e.prefetchRows()
	e.gather()
	e.pairProducts()
	e.fourAmplitudes()
	e.realFeatures()
	e.realAmplitudes()
	e.fourRates()
	e.fourRows()
}

func pointer(name string) reg.Register { return b.Load(b.Param(name), b.GP64()) }

// addTo adds a vector to the i-th from a pointer. It overwrites scratch.
func (e *emitter) addTo(pointer reg.Register, i int, value, scratch reg.Register) {
	b.VADDPD(e.slot(pointer, i), value, scratch)
	e.store(pointer, i, scratch)
}

// fourGaussians first lists the leading pairs, with 1 + Δ²/σ² in the lanes that allow them and 0 in the others.
// It then takes several exponentials at once, since each is a long chain.
func (e *emitter) fourGaussians() {
	const parameters = "pairs []PairIndex, deltas, totals []float64, leading []LeadingPair, " +
		"trailing *TrailingPairs, ordered bool) (n int"
	e.kernel("fourGaussians", parameters, func() {
		fields := e.vectors(5)
		centre := fields[0]
		reach := fields[1]
		inverse := fields[2]
		two := fields[3]
		three := fields[4]
		height := e.vector()
		one := e.vector()
		mask := e.vector()
		y := e.vector()
		delta := e.vector()
		x := e.vector()
		trailing := pointer("trailing")
		for i, r := range fields {
			b.VMOVUPD(at(trailing, i*widestBytes), r)
		}
		e.splat(1, one)
		e.splat(1/math.SqrtPi, height)
		b.VMULPD(inverse, height, height)
		// require narrows the mask to the lanes in which "left predicate right" is true.
		require := func(left reg.Register, predicate uint8, right reg.Register) {
			if e.lanes == 8 {
				b.VCMPPD(op.U8(predicate), right, left, reg.K1, reg.K1)
				return
			}
			b.VCMPPD(op.U8(predicate), right, left, delta)
			b.VANDPD(delta, mask, mask)
		}
		masked := func(from, to reg.Register) {
			if e.lanes == 8 {
				b.VMOVAPD_Z(from, reg.K1, to)
			} else {
				b.VANDPD(mask, from, to)
			}
		}
		pairs := base("pairs")
		deltas := base("deltas")
		totals := base("totals")
		n, sign := clone(op.U32(0)), e.vector()
		e.splat(math.Copysign(0, -1), sign)
		list := func(lead reg.Register, ordered bool) {
			b.VBROADCASTSD(at(lead, leadEnergy), y)
			b.VSUBPD(centre, y, y)
			b.VANDNPD(y, sign, x)
			if e.lanes == 8 {
				b.VCMPPD(op.U8(lessOrEqual), reach, x, reg.K1)
			} else {
				b.VCMPPD(op.U8(lessOrEqual), reach, x, mask)
			}
			b.VBROADCASTSD(at(lead, leadOne), x)
			if ordered {
				require(x, lessOrEqual, two)
			} else {
				require(x, notEqual, two)
				require(x, notEqual, three)
				b.VBROADCASTSD(at(lead, leadMode), x)
				require(x, notEqual, two)
				require(x, notEqual, three)
			}
			b.VMULPD(inverse, y, y)
			b.VFMADD213PD(one, y, y)
			masked(y, y)
			place := b.GP64() // n·indexSize
			b.IMUL3Q(op.U8(indexSize), n, place)
			b.VMOVUPD(y, op.Mem{Base: deltas, Index: place, Scale: uint8(e.bytes / indexSize)})
			b.VMOVUPD(at(lead, leadIndex), lowest(x))
			b.VMOVUPD(lowest(x), op.Mem{Base: pairs, Index: place, Scale: 1})
			set := b.GP32()
			if e.lanes == 8 {
				b.KMOVB(reg.K1, set)
			} else {
				b.VMOVMSKPD(mask, set)
			}
			b.NEGL(set) // carries unless no bit is set
			b.ADCQ(op.U8(0), n)
		}
		e.bothWays(b.Load(b.Param("ordered"), b.GP64()), func(ordered bool) {
			e.each("leading", leadSize, func(lead reg.Register) { list(lead, ordered) })
		})
		b.Store(n, b.ReturnIndex(0))

		chains := e.lanes + 1
		values := slices.Concat(fields, []reg.Register{sign, mask, delta})
		values = append(values, e.vectors(2*chains-len(values))...)
		for _, together := range []int{chains, 3, 2, 1} {
			next, done := e.label(), e.label()
			b.Label(string(next))
			b.CMPQ(n, op.U8(together))
			b.JL(done)
			bells, shifted := values[:together], values[chains:][:together]
			e.load(deltas, 0, shifted...)
			e.splat(1+expMiddle, x)
			for _, r := range shifted {
				b.VSUBPD(x, r, r)
			}
			e.negativeExps(bells, shifted, x)
			for i, bell := range bells {
				e.load(deltas, i, y)
				b.VMINPD(one, y, y) // the count
				b.VMULPD(height, y, x)
				b.VMULPD(x, bell, bell)
				e.store(deltas, i, bell)
				sums := element(totals, at(pairs, i*indexSize+indexSlot), 2*e.bytes)
				e.addTo(sums, 0, y, x)
				e.addTo(sums, 1, bell, x)
			}
			advance(deltas, together*e.bytes)
			advance(pairs, together*indexSize)
			b.SUBQ(op.U8(together), n)
			b.JMP(next)
			b.Label(string(done))
		}
	})
}

// negativeExps sets each of out to exp(−expMiddle − shifted), by expSeries. It overwrites scratch.
func (e *emitter) negativeExps(out, shifted []reg.Register, scratch reg.Register) {
	series := expSeries()
	e.splat(series[expOrder], scratch)
	for _, r := range out {
		b.VMOVAPD(scratch, r)
	}
	for order := expOrder - 1; order >= 0; order-- {
		e.splat(series[order], scratch)
		for i, r := range out {
			b.VFMADD213PD(scratch, shifted[i], r)
		}
	}
	for range expSquarings {
		for _, r := range out {
			b.VMULPD(r, r, r)
		}
	}
}

func (e *emitter) prefetchRows() {
	e.kernel("prefetchRows", "table []float64, rows []int32, stride, n int", func() {
		table, rowBytes, bytes := base("table"), times(integer("stride"), 8), times(integer("n"), 8)
		e.each("rows", 4, func(row reg.Register) {
			line, next := element(table, at(row, 0), rowBytes), e.label()
			end := offsetBy(line, 1, bytes)
			b.ANDQ(op.I8(-widestBytes), line)
			b.Label(string(next))
			b.PREFETCHT1(at(line, 0))
			advance(line, widestBytes)
			b.CMPQ(line, end)
			b.JCS(next)
		})
	})
}

func (e *emitter) gather() {
	e.kernel("gather", "out []float64, table []complex128, rows *[MaxLanes]int32, n int, sign float64", func() {
		halves, sign, x := e.vectors(2), e.vector(), e.vector() // the even lanes' numbers, and the odd ones'
		b.VBROADCASTSD(float("sign"), sign)
		rows := pointer("rows")
		table := base("table")
		rowBytes := times(integer("n"), 16)
		var sources []reg.Register
		for lane := range e.lanes {
			sources = append(sources, element(table, at(rows, 4*lane), rowBytes))
		}
		out, offset := base("out"), clone(op.U32(0))
		e.repeat(integer("n"), func() {
			for lane, source := range sources {
				number := op.Mem{Base: source, Index: offset, Scale: 1}
				half := halves[lane%2]
				switch {
				case e.lanes == 4 && lane < 2:
					b.VBROADCASTF128(number, half)
				case e.lanes == 4:
					b.VINSERTF128(op.U8(1), number, half, half)
				case lane < 2:
					b.VBROADCASTF64X2(number, half)
				default:
					b.VINSERTF64X2(op.U8(lane/2), number, half, half)
				}
			}
			b.VUNPCKLPD(halves[1], halves[0], x)
			e.store(out, 0, x)
			b.VUNPCKHPD(halves[1], halves[0], x)
			b.VMULPD(sign, x, x)
			e.store(out, 1, x)
			advance(offset, 16)
			advance(out, 2*e.bytes)
		})
	})
}

// complexProduct sets or adds to sum the product of z and the complex vector at slot first of pointer.
// It overwrites scratch.
func (e *emitter) complexProduct(
	sum, z []reg.Register, pointer reg.Register, first int, add bool, scratch reg.Register,
) {
	e.load(pointer, first, scratch)
	for i := range 2 {
		if add {
			b.VFMADD231PD(z[i], scratch, sum[i])
		} else {
			b.VMULPD(z[i], scratch, sum[i])
		}
	}
	e.load(pointer, first+1, scratch)
	b.VFNMADD231PD(z[1], scratch, sum[0])
	b.VFMADD231PD(z[0], scratch, sum[1])
}

func (e *emitter) pairProducts() {
	e.kernel("pairProducts", "out, two, three []float64, sites, links []AtomPair, bands int", func() {
		phases := e.vectors(4)
		firsts := e.vectors(4)
		sum := e.vectors(2)
		scratch := e.vector()
		out := base("out")
		partners := []reg.Register{base("two"), base("three")}
		features := func(link reg.Register, site bool) {
			var first, second [2]reg.Register
			for i, partner := range partners {
				first[i] = element(partner, at(link, linkFirst), 2*e.bytes)
				second[i] = element(partner, at(link, linkSecond), 2*e.bytes)
			}
			written := 0
			for gamma := range 3 {
				for i := range partners {
					if site {
						e.load(first[i], 2*gamma, firsts[2*i:][:2]...)
					} else {
						e.complexProduct(firsts[2*i:], phases[2*i:], first[i], 2*gamma, false, scratch)
					}
				}
				for delta := range 3 {
					if !site || gamma <= delta {
						e.complexProduct(sum, firsts, second[1], 2*delta, false, scratch)
						e.complexProduct(sum, firsts[2:], second[0], 2*delta, true, scratch)
						e.store(out, written, sum...)
						written += 2
					}
				}
			}
			advance(out, written*e.bytes)
		}
		e.each("sites", linkSize, func(site reg.Register) { features(site, true) })
		offset := times(integer("bands"), 2*e.bytes)
		e.each("links", linkSize, func(link reg.Register) {
			for i, r := range phases {
				b.VMOVUPD(op.Mem{Base: partners[i/2], Index: offset, Scale: 1, Disp: i % 2 * e.bytes}, r)
			}
			advance(offset, 2*e.bytes)
			features(link, false)
		})
	})
}

// fourAmplitudes takes three leading pairs at a time, which is as many as AVX2's registers hold.
func (e *emitter) fourAmplitudes() {
	const most = 3
	e.kernel("fourAmplitudes", "out, leading, trailing []float64, pairs []PairIndex, n, stride int", func() {
		sums := e.vectors(4 * most)
		trail := e.vectors(2)
		factor := e.vector()
		out, pairs, left, rowBytes := base("out"), base("pairs"), length("pairs"), times(integer("stride"), 8)
		for together := most; together > 0; together-- {
			next, features, summed, done := e.label(), e.label(), e.label(), e.label()
			b.Label(string(next))
			b.CMPQ(left, op.U8(together))
			b.JL(done)
			var leading []reg.Register
			for h := range together {
				leading = append(leading, element(base("leading"), at(pairs, h*indexSize+indexFeatures), rowBytes))
			}
			zero(sums[:4*together]...)
			trailing := base("trailing")
			n := integer("n")
			b.Label(string(features))
			for k := range e.lanes {
				e.load(trailing, 2*k, trail...)
				for h, lead := range leading {
					for part := range 2 {
						b.VBROADCASTSD(at(lead, part*e.bytes+8*k), factor)
						b.VFMADD231PD(factor, trail[0], sums[4*h+2*part])
						b.VFMADD231PD(factor, trail[1], sums[4*h+2*part+1])
					}
				}
				b.DECQ(n)
				b.JE(summed)
			}
			for _, lead := range leading {
				advance(lead, 2*e.bytes)
			}
			advance(trailing, 2*e.lanes*e.bytes)
			b.JMP(features)
			b.Label(string(summed))
			for h := range together {
				sum := sums[4*h:]
				b.VSUBPD(sum[3], sum[0], sum[0])
				b.VADDPD(sum[2], sum[1], sum[1])
				b.VMULPD(sum[0], sum[0], sum[0])
				b.VFMADD231PD(sum[1], sum[1], sum[0])
				e.store(out, h, sum[0])
			}
			advance(out, together*e.bytes)
			advance(pairs, together*indexSize)
			b.SUBQ(op.U8(together), left)
			b.JMP(next)
			b.Label(string(done))
		}
	})
}

func (e *emitter) fourRates() {
	const parameters = "rates, totals, deltas, squares []float64, pairs []PairIndex, factors [][2]float64, " +
		"trailing *[2][MaxLanes]float64"
	e.kernel("fourRates", parameters, func() {
		trailing := e.vectors(2)
		f := e.vector()
		x := e.vector()
		for i, r := range trailing {
			b.VMOVUPD(at(pointer("trailing"), i*widestBytes), r)
		}
		rates := base("rates")
		totals := base("totals")
		deltas := base("deltas")
		squares := base("squares")
		factors := base("factors")
		e.each("pairs", indexSize, func(pair reg.Register) {
			own := element(factors, at(pair, indexFactor), 16)
			sums := element(totals, at(pair, indexSlot), 2*e.bytes)
			b.VBROADCASTSD(at(own, 0), f)
			b.VBROADCASTSD(at(own, 8), x)
			b.VMULPD(trailing[0], f, f)
			b.VFNMADD231PD(trailing[1], x, f)
			for i, list := range []reg.Register{deltas, squares} {
				b.VMULPD(at(list, 0), f, f)
				e.addTo(sums, i, f, x)
				advance(list, e.bytes)
			}
			e.store(rates, 0, f)
			advance(rates, e.bytes)
		})
	})
}

// transpose turns the square of vectors in from, and returns it in from or in spare. Each round takes the even
// and then the odd elements of two neighbours: first single numbers, and then pairs of them.
func (e *emitter) transpose(from, spare []reg.Register) []reg.Register {
	for i := 0; i < e.lanes; i += 2 {
		b.VUNPCKLPD(from[i+1], from[i], spare[i])
		b.VUNPCKHPD(from[i+1], from[i], spare[i+1])
	}
	for size := 2; size < e.lanes; size *= 2 {
		from, spare = spare, from
		for i := range e.lanes {
			odd := i / (e.lanes / 2)
			first := i%(e.lanes/2)/2*4 + i%2
			if e.lanes == 8 {
				b.VSHUFF64X2(op.U8(0x88+0x55*odd), from[first+2], from[first], spare[i])
			} else {
				b.VPERM2F128(op.U8(0x20+0x11*odd), from[first+2], from[first], spare[i])
			}
		}
	}
	return spare
}

func (e *emitter) fourRows() {
	const parameters = "rows, pooled, rates []float64, pairs []PairIndex, members *[2][MaxLanes]int32, " +
		"signs *[2]float64, stride int"
	e.kernel("fourRows", parameters, func() {
		x, y, sign := e.vector(), e.vector(), e.vector()
		square, spare := e.vectors(e.lanes), e.vectors(e.lanes)
		narrowed := func(r reg.Register, size reg.Spec) reg.Register {
			return reg.Vector.Lookup(r.(reg.Physical).PhysicalIndex(), size)
		}
		rows := base("rows")
		pooled := base("pooled")
		rates := base("rates")
		rowBytes := times(integer("stride"), 8)
		b.VBROADCASTSD(at(pointer("signs"), 0), sign)
		e.each("pairs", indexSize, func(pair reg.Register) {
			e.load(rates, 0, x)
			advance(rates, e.bytes)
			e.addTo(element(pooled, at(pair, indexSlot), e.bytes), 0, x, y)
			if e.lanes == 8 {
				b.VEXTRACTF64X4(op.U8(1), x, narrowed(y, reg.S256))
				b.VADDPD(narrowed(y, reg.S256), narrowed(x, reg.S256), narrowed(x, reg.S256))
			}
			sum := narrowed(x, reg.S128)
			other := narrowed(y, reg.S128)
			b.VEXTRACTF128(op.U8(1), narrowed(x, reg.S256), other)
			b.VADDPD(other, sum, sum)
			b.VUNPCKHPD(sum, sum, other)
			b.VADDSD(other, sum, sum)
			entry := op.Mem{
				Base:  element(rows, at(pair, indexPartner), rowBytes),
				Index: loadInt32(at(pair, indexSlot)),
				Scale: 8,
			}
			b.VFMADD213SD(entry, narrowed(sign, reg.S128), sum)
			b.VMOVSD(sum, entry)
		})
		b.VBROADCASTSD(at(pointer("signs"), 8), sign)
		zero(y)
		members := pointer("members")
		squares := integer("stride")
		b.SHRQ(op.U8(bits.TrailingZeros(uint(e.lanes))), squares)
		e.repeat(squares, func() {
			e.load(pooled, 0, square...)
			b.VORPD(square[0], square[1], x)
			for _, r := range square[2:] {
				b.VORPD(r, x, x)
			}
			if e.lanes == 8 {
				b.VPTESTMQ(x, x, reg.K1)
				b.KORTESTB(reg.K1, reg.K1)
			} else {
				b.VPTEST(x, x)
			}
			empty := e.label() // as most squares are under narrow Gaussians
			b.JE(empty)
			e.store(pooled, 0, slices.Repeat([]reg.Register{y}, e.lanes)...)
			for lane, column := range e.transpose(square, spare) {
				two := element(rows, at(members, 4*lane), rowBytes)
				e.load(two, 0, x)
				b.VFMADD231PD(sign, column, x)
				e.store(two, 0, x)
				e.addTo(element(rows, at(members, widestBytes/2+4*lane), rowBytes), 0, column, x)
			}
			b.Label(string(empty))
			advance(pooled, e.lanes*e.bytes)
			advance(rows, e.bytes)
		})
	})
}
