package main

import "math/bits"

// A cut is one lane of a process that conserves energy. Few lanes do, so the kernels list their cuts, and then sum the
// tetrahedra with a cut in each lane. These are the offsets of its four addresses, and its size.
const (
	cutOne   = 0  // the first partner's record,
	cutTwo   = 8  // the second's,
	cutOwn   = 16 // f at the point, which the sum replaces,
	cutSigns = 24 // and whatever gives the factors on the two records
	cutSize  = 32
)

// The room starts with these vectors: the rises of f, in the places of a record, and f at the point.
// A table of the corners follows, and then the cuts.
const (
	roomOwn     = tetrahedronRecord
	roomVectors = roomOwn + 2
	tableBytes  = 128
	recordBytes = 8 * tetrahedronRecord
)

// risePlace and corners are RisePlace and Corners of package simd.
func risePlace(neighbour int) int { return 1 + neighbour + neighbour/(neighbours/2) }

func corners(n int) [3]int {
	const back = neighbours / 2
	i, step := n%4, n/8
	j := (i + 1 + step) % 4
	l := (i + 1 + (step+1+n/4%2)%3) % 4
	if i == 0 || j == 0 {
		return [3]int{i, 3 + i + j, back + l}
	}
	return [3]int{i, back + 3 + (6 - i - j), back + l}
}

// tetrahedronSum emits the twin's sumTetrahedra.
// The signs make the own corner negative: it lies at −depth, and each other one at its signed rise minus depth.
type tetrahedronSum struct {
	portable
	sum, depth       vector
	signOne, signTwo vector
	pool             []vector
	groups           [][]vector // the pool again: the registers of each tetrahedron that is in work
	end              word       // of the cuts so far
}

// A tetrahedron is a long chain of steps that wait for each other, so AVX-512 interleaves three.
func (p portable) newTetrahedronSum() *tetrahedronSum {
	t := &tetrahedronSum{portable: p, sum: p.one(), depth: p.one(), signOne: p.one(), signTwo: p.one()}
	t.pool = p.take(9 * (p.width()/2 - 1))
	for first := 0; first < len(t.pool); first += 9 {
		t.groups = append(t.groups, t.pool[first:][:9])
	}
	t.end = t.firstCut()
	return t
}

func (t *tetrahedronSum) firstCut() word {
	cut := t.pointer("room")
	t.increase(cut, roomVectors*t.bytes()+tableBytes)
	return cut
}

// list adds a cut.
func (t *tetrahedronSum) list(one, two, own, signs word) {
	for i, w := range []word{one, two, own, signs} {
		t.storeWord(address{t.end, 8 * i}, w)
	}
	t.increase(t.end, cutSize)
}

// sumCuts replaces the own value of each cut by its sum times a factor. setSigns sets signOne and signTwo from a cut's
// last address. turn is the offset of the second record's half that goes with the first half of the first.
func (t *tetrahedronSum) sumCuts(factor float64, turn word, setSigns func(from word)) {
	room, cut := t.pointer("room"), t.firstCut()
	t.writeCorners(room)
	t.scope(func() { // the lanes past the last cut repeat it
		for i := range (t.width() - 1) * cutSize / 8 {
			t.scope(func() { t.storeWord(address{t.end, 8 * i}, t.loadWord(address{t.end, 8*i - cutSize}, 8)) })
		}
	})
	t.increase(t.end, (t.width()-1)*cutSize)
	t.decrease(t.end, cut)
	t.loop(t.halve(t.end, bits.TrailingZeros(uint(t.width()*cutSize))), func() {
		t.gatherRises(room, cut, turn, setSigns)
		t.clear(t.sum)
		table := t.duplicate(room)
		t.increase(table, roomVectors*t.bytes())
		t.loop(t.number(tetrahedra/len(t.groups)), func() {
			for g, group := range t.groups {
				for i, corner := range group[:3] {
					t.scope(func() {
						place := t.loadWord(address{table, 4*g + i}, 1)
						t.set(corner, indexed{room, t.scale(place, t.bytes())})
					})
				}
			}
			t.addCornerWeights()
			t.increase(table, 4*len(t.groups))
		})
		t.compute(product, t.sum, t.sum, factor)
		t.put(t.at(room, roomOwn+1), t.sum)
		for lane := range t.width() {
			t.scope(func() {
				sum := t.loadWord(address{room, (roomOwn+1)*t.bytes() + 8*lane}, 8)
				t.storeWord(address{t.loadWord(address{cut, lane*cutSize + cutOwn}, 8), 0}, sum)
			})
		}
		t.increase(cut, t.width()*cutSize)
	})
}

// writeCorners writes the table: four bytes for each tetrahedron, of which three are the places of its corners.
func (t *tetrahedronSum) writeCorners(room word) {
	for n := 0; n < tetrahedra; n += 2 {
		packed := 0
		for i := range 6 {
			packed |= risePlace(corners(n + i/3)[i%3]) << (8 * (i + i/3))
		}
		t.scope(func() { t.storeWord(address{room, roomVectors*t.bytes() + 4*n}, t.number(packed)) })
	}
}

// gatherRises sets depth, and the signed rises in the room, for a cut in each lane.
func (t *tetrahedronSum) gatherRises(room, cuts, turn word, setSigns func(from word)) {
	field := func(lane, offset int) word { return t.loadWord(address{cuts, lane*cutSize + offset}, 8) }
	for lane := range t.width() {
		t.scope(func() {
			own := t.loadWord(address{field(lane, cutOwn), 0}, 8)
			t.storeWord(address{room, roomOwn*t.bytes() + 8*lane}, own)
		})
	}
	square, spare := t.pool[:t.width()], t.pool[t.width():][:t.width()]
	for first := 0; first < tetrahedronRecord; first += t.width() {
		t.scope(func() {
			other := t.duplicate(turn)
			if first >= tetrahedronRecord/2 {
				t.scale(other, -1)
			}
			t.increase(other, 8*first)
			for lane, v := range square {
				t.scope(func() {
					setSigns(field(lane, cutSigns))
					t.compute(product, v, t.signOne, address{field(lane, cutOne), 8 * first})
					t.compute(plusProduct, v, t.signTwo, indexed{field(lane, cutTwo), other})
				})
			}
		})
		rises, sign := t.transposed(square, spare), t.signOne
		if first == 0 {
			t.set(t.depth, t.at(room, roomOwn))
		}
		t.clear(t.sum)
		t.less(t.sum, t.depth, t.sum)
		t.set(sign, -1.0)
		t.set(t.signTwo, 1.0)
		t.choose(sign, t.signTwo, t.sum)
		for i, rise := range rises {
			t.compute(product, rise, rise, sign)
			t.put(t.at(room, first+i), rise)
		}
	}
	t.clear(t.sum)
	t.compute(minus, t.sum, t.sum, t.depth)
	t.compute(most, t.depth, t.depth, t.sum)
}

// addCornerWeights adds the twin's CornerWeight to sum, given its ap, bp and cp in any order as the first three
// registers of each group. One division serves all cases.
func (t *tetrahedronSum) addCornerWeights() {
	// These number the registers of a group, and p stands for the depth.
	const ap, bp, cp, c, x, y, z, top, bottom, p = 0, 1, 2, 3, 4, 5, 6, 7, 8, 9
	each := func(step func(r []vector)) {
		for _, group := range t.groups {
			step(append(group[:p:p], t.depth))
		}
	}
	do := func(o operation, to, left, right int) {
		each(func(r []vector) { t.compute(o, r[to], r[left], r[right]) })
	}
	// unlessAbove takes the fraction x/y in the lanes where the corner is not above 0. It overwrites ap.
	unlessAbove := func(corner int) {
		each(func(r []vector) {
			t.less(r[ap], r[p], r[corner])
			t.choose(r[x], r[top], r[ap])
			t.choose(r[y], r[bottom], r[ap])
			t.set(r[top], r[x])
			t.set(r[bottom], r[y])
		})
	}

	do(least, x, ap, bp)
	do(most, y, ap, bp)
	do(least, ap, x, cp)
	do(most, x, x, cp)
	do(least, bp, x, y)
	do(most, cp, x, y)

	// All three corners are above 0.
	do(minus, c, cp, p)
	do(minus, z, bp, p)
	do(product, z, z, cp) // b·cp
	do(product, x, c, bp)
	do(plus, x, x, z) // b·cp + c·bp
	do(product, bottom, bp, cp)
	do(minus, y, ap, p) // a
	do(product, top, y, bottom)
	do(plusProduct, top, ap, x)
	do(product, top, top, p)
	do(product, top, top, p)

	// Only b and c are.
	do(product, z, z, z)
	do(product, z, z, y)
	do(minus, y, bp, ap)
	do(product, x, x, c)
	do(product, x, x, p)
	do(product, x, x, y)
	do(minus, x, x, z)
	do(minus, z, cp, ap) // c − a from here on
	do(product, bottom, bottom, bottom)
	do(product, y, y, z)
	do(product, y, y, bottom)
	do(product, bottom, bottom, ap)
	do(product, bottom, bottom, ap)
	unlessAbove(ap)

	// Only c is.
	do(product, x, c, c)
	do(product, x, x, c)
	do(minus, y, cp, bp)
	do(product, ap, cp, cp)
	do(product, y, y, z)
	do(product, y, y, ap)
	unlessAbove(bp)

	do(quotient, top, top, bottom)
	do(most, z, z, cp)
	each(func(r []vector) {
		t.less(r[x], r[p], r[cp])
		t.keep(r[top], r[x])
		t.set(r[x], float64(flatTetrahedron))
		t.less(r[x], r[x], r[z])
		t.keep(r[top], r[x])
		t.compute(plus, t.sum, t.sum, r[top])
	})
}

func (p portable) tetrahedra() {
	const parameters = "out, totals, first []float64, list []Process, records []float64, second float64, room []float64"
	p.procedure("tetrahedra", parameters, func() {
		t := p.newTetrahedronSum()
		x, y := t.pool[2], t.pool[3]
		out, first, records := p.pointer("out"), p.pointer("first"), p.pointer("records")
		p.over("list", processSize, func(process word) {
			one := p.offset(records, p.loadWord(address{process, processFirst}, 4), recordBytes)
			two := p.offset(records, p.loadWord(address{process, processSecond}, 4), recordBytes)
			for line := 0; line < recordBytes; line += 64 {
				p.prefetch(address{one, line})
				p.prefetch(address{two, line})
			}
			p.set(x, single{process, processCentre})
			p.compute(minus, x, x, p.at(first, 0))
			p.compute(product, y, x, single{process, processInverse})
			p.compute(product, y, y, y)
			p.less(y, y, 1.0)
			p.keep(x, y)
			p.put(p.at(out, 0), x)
			p.eachBit(p.bits(y), func(lane word) { t.list(one, two, p.offset(out, lane, 8), process) })
			p.increase(out, p.bytes())
		})
		p.scope(func() {
			t.sumCuts(1, p.number(recordBytes/2), func(process word) {
				p.set(t.signOne, single{process, processEmit})
				p.compute(minus, t.signOne, t.signOne, single{process, processAbsorb})
				p.set(t.signTwo, p.float("second"))
			})
		})
		sums, totals := t.groups[0][:2], p.pointer("totals")
		for i, sum := range sums {
			p.set(sum, p.at(totals, i))
		}
		out = p.pointer("out")
		p.over("list", processSize, func(process word) {
			p.set(x, single{process, processHeight})
			p.compute(quotient, x, x, single{process, processInverse})
			p.compute(product, y, x, p.at(out, 0))
			p.compute(plusProduct, sums[0], y, single{process, processAbsorb})
			p.compute(plusProduct, sums[1], y, single{process, processEmit})
			p.compute(product, y, y, single{process, processScale})
			p.put(p.at(out, 0), y)
			p.increase(out, p.bytes())
		})
		for i, sum := range sums {
			p.put(p.at(totals, i), sum)
		}
	})
}

func (p portable) bundleTetrahedra() {
	const parameters = "deltas, windows, omegas, channels []float64, list []BundleProcess, records []float64, " +
		"starts []int, mirrored bool, room []float64"
	p.procedure("bundleTetrahedra", parameters, func() {
		t := p.newTetrahedronSum()
		p.clear(t.sum)
		out, starts := p.pointer("deltas"), p.pointer("starts")
		p.over("list", bundleSize, func(process word) {
			p.put(p.at(out, 0), t.sum)
			// The vector of f lies in the room's first place until its lanes have been copied.
			own := p.pointer("room")
			p.scope(func() {
				p.set(t.depth, p.at(p.window(process, 0), windowCentre))
				p.compute(minus, t.depth, t.depth, single{p.lookUp("omegas", address{process, bundleMode}, 8), 0})
				p.put(p.at(own, 0), t.depth)
			})
			channel := p.lookUp("channels", address{process, bundleChannel}, channelVectors*p.bytes())
			p.eachBit(p.field(process, bundleLanes), func(lane word) {
				p.scale(lane, 8)
				inLane := func(vectors word, i int) word {
					at := p.duplicate(vectors)
					p.increase(at, lane)
					return p.loadWord(p.at(at, i), 8)
				}
				for partner, offset := range []int{cutOne, cutTwo} {
					p.scope(func() {
						mode := inLane(starts, partner)
						p.increase(mode, p.field(process, bundleOne+partner))
						p.storeWord(address{t.end, offset}, p.offset(p.pointer("records"), mode, recordBytes))
					})
				}
				value := inLane(own, 0)
				p.increase(lane, out)
				p.storeWord(address{lane, 0}, value)
				p.storeWord(address{t.end, cutOwn}, lane)
				p.storeWord(address{t.end, cutSigns}, channel)
				p.increase(t.end, cutSize)
			})
			p.increase(out, p.bytes())
		})
		turn := p.number(recordBytes / 2)
		p.decrease(turn, p.scale(p.flag("mirrored"), recordBytes/2))
		t.sumCuts(1.0/6, turn, func(channel word) {
			p.set(t.signOne, single(p.at(channel, channelSignOne)))
			p.set(t.signTwo, single(p.at(channel, channelSignTwo)))
		})
	})
}
