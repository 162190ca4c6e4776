package main

import "math/bits"

// Offsets in a Group and a Member, and their sizes.
const (
	groupMembers   = 0
	groupDimension = 4
	groupSize      = 8

	memberPoint    = 0
	memberOpposite = 4
	memberFactor   = 8
	memberSize     = 12
)

// As in package simd.
const (
	foldAhead = 24
	listAhead = 20
)

// foldStars takes three bands at a time where the registers allow it.
func (p portable) foldStars() {
	const parameters = "out, rows []float64, groups []Group, members []Member, factors [][9]float64, " +
		"bands, dimension, height int"
	p.procedure("foldStars", parameters, func() {
		together := 1
		if p.width() == 8 {
			together = 3
		}
		sums, values, factor := p.take(9*together), p.take(together), p.one()
		out, members, pointBytes := p.pointer("out"), p.pointer("members"), p.scale(p.integer("bands"), p.bytes())
		// add adds a member to the first so many sums of each band.
		add := func(rows, member word, count int) {
			row := func(offset int) word { return p.offset(rows, p.loadWord(address{member, offset}, 4), pointBytes) }
			for _, offset := range []int{memberPoint, memberOpposite} {
				ahead := row(foldAhead*memberSize + offset)
				for j := range together {
					p.prefetch(p.at(ahead, j))
				}
			}
			point, opposite := row(memberPoint), row(memberOpposite)
			p.clear(factor)
			for j, value := range values {
				p.set(value, p.at(point, j))
				p.compute(minus, value, value, p.at(opposite, j))
				p.put(p.at(point, j), factor)
				p.put(p.at(opposite, j), factor)
			}
			nine := p.offset(p.pointer("factors"), p.loadWord(address{member, memberFactor}, 4), 72)
			for c := range count {
				p.set(factor, single{nine, 8 * c})
				for j, value := range values {
					p.compute(plusProduct, sums[9*j+c], value, factor)
				}
			}
		}
		// store writes the wanted sums of one band.
		var store func(sums []vector, wanted, height word)
		store = func(sums []vector, wanted, height word) {
			if len(sums) > 0 {
				p.when(wanted, func() {
					p.put(p.at(out, 0), sums[0])
					p.increase(out, height)
					p.increase(wanted, -1)
					store(sums[1:], wanted, height)
				}, nil)
			}
		}
		p.over("groups", groupSize, func(group word) {
			wanted := p.scale(p.loadWord(address{group, groupDimension}, 4), p.integer("dimension"))
			rows, bands := p.pointer("rows"), p.integer("bands")
			sum := func(count int) func() {
				return func() {
					member := p.duplicate(members)
					p.loop(p.loadWord(address{group, groupMembers}, 4), func() {
						add(rows, member, count)
						p.increase(member, memberSize)
					})
				}
			}
			p.loop(bands, func() {
				p.clear(sums...)
				p.when(p.halve(p.duplicate(wanted), 1), sum(9), sum(1))
				height := p.scale(p.integer("height"), 8)
				for j := range together {
					store(sums[9*j:][:9], p.duplicate(wanted), height)
				}
				p.increase(rows, together*p.bytes())
				p.increase(bands, 1-together)
			})
			p.increase(members, p.scale(p.loadWord(address{group, groupMembers}, 4), memberSize))
		})
	})
}

func (p portable) modeGaussians() {
	p.procedure("modeGaussians", "deltas, first []float64, list []int32, table [][2]float64, cut float64", func() {
		const together = 4
		squared, y, delta := p.take(together), p.take(together), p.take(together)
		first, limit, x := p.one(), p.one(), p.one()
		p.set(first, p.at(p.pointer("first"), 0))
		p.set(limit, p.float("cut"))
		p.compute(product, limit, limit, limit)
		out, list, table := p.pointer("deltas"), p.pointer("list"), p.pointer("table")
		entry := func(i int) word { return p.offset(table, p.loadWord(address{list, 4 * i}, 4), 16) }
		left := p.length("list")
		group := func(count int) {
			entries := make([]word, count)
			for i := range count {
				entries[i] = entry(i)
				p.prefetch(address{entry(i + listAhead), 0})
				p.compute(minus, squared[i], first, single{entries[i], 0})
				p.compute(product, squared[i], squared[i], single{entries[i], 8})
				p.compute(product, squared[i], squared[i], squared[i])
				p.compute(minus, y[i], squared[i], float64(expMiddle))
			}
			p.negativeExp(delta[:count], y, x)
			for i := range count {
				p.compute(product, delta[i], delta[i], single{entries[i], 8})
				p.less(x, squared[i], limit)
				p.keep(delta[i], x)
				p.put(p.at(out, i), delta[i])
			}
			p.increase(out, count*p.bytes())
			p.increase(list, 4*count)
		}
		p.loop(p.halve(p.length("list"), bits.TrailingZeros(together)), func() {
			group(together)
			p.increase(left, -together)
		})
		p.loop(left, func() { group(1) })
	})
}

func (p portable) addOverlaps() {
	const parameters = "rows, total, deltas, own []float64, vectors []complex128, list []int32, " +
		"atoms, stride int, paired bool"
	p.procedure("addOverlaps", parameters, func() {
		parts, x, e := p.take(4), p.take(2), p.take(2)
		total, rate, opposite := p.one(), p.one(), p.one()
		p.set(total, p.at(p.pointer("total"), 0))
		rows, deltas, vectors := p.pointer("rows"), p.pointer("deltas"), p.pointer("vectors")
		rowBytes, vectorBytes := p.scale(p.integer("stride"), 8), p.scale(p.integer("atoms"), 48)
		add := func(mode word, paired bool) {
			locate := func(origin word, ahead int, size word) word {
				return p.offset(origin, p.loadWord(address{mode, 4 * ahead}, 4), size)
			}
			p.prefetch(address{locate(rows, listAhead, rowBytes), 0})
			other := locate(vectors, 0, vectorBytes)
			next := locate(vectors, listAhead, vectorBytes)
			own := p.pointer("own")
			p.clear(rate, opposite)
			p.loop(p.integer("atoms"), func() {
				p.prefetch(address{next, 0})
				p.prefetch(address{next, 40})
				p.clear(parts...)
				for alpha := range 3 {
					for part := range 2 {
						p.set(x[part], p.at(own, 2*alpha+part))
						p.set(e[part], single{other, 16*alpha + 8*part})
					}
					p.addConjugate(parts, x, e)
				}
				if paired {
					p.compute(minus, x[0], parts[0], parts[2])
					p.compute(plus, x[1], parts[1], parts[3])
					p.compute(plusProduct, opposite, x[0], x[0])
					p.compute(plusProduct, opposite, x[1], x[1])
				}
				p.finishConjugate(parts)
				p.compute(plusProduct, rate, parts[0], parts[0])
				p.compute(plusProduct, rate, parts[1], parts[1])
				p.increase(own, 6*p.bytes())
				p.increase(other, 48)
				p.increase(next, 48)
			})
			p.compute(product, rate, rate, p.at(deltas, 0))
			if paired {
				p.compute(product, opposite, opposite, p.at(deltas, 0))
				p.compute(plus, x[0], rate, opposite)
				p.compute(plus, total, total, x[0])
				p.compute(minus, rate, rate, opposite)
			} else {
				p.compute(plus, total, total, rate)
			}
			p.addTo(address{locate(rows, 0, rowBytes), 0}, rate, rate)
			p.increase(deltas, p.bytes())
		}
		p.either("paired", func(paired bool) { p.over("list", 4, func(mode word) { add(mode, paired) }) })
		p.put(p.at(p.pointer("total"), 0), total)
	})
}

// addConjugate adds x conj(e) to a complex sum that is held in four parts, so that no addition waits for another.
func (p portable) addConjugate(parts, x, e []vector) {
	p.compute(plusProduct, parts[0], x[0], e[0])
	p.compute(plusProduct, parts[1], x[1], e[0])
	p.compute(plusProduct, parts[2], x[1], e[1])
	p.compute(plusProduct, parts[3], x[0], e[1])
}

// finishConjugate leaves the real part of that sum in parts[0], and the imaginary part in parts[1].
func (p portable) finishConjugate(parts []vector) {
	p.compute(plus, parts[0], parts[0], parts[2])
	p.compute(minus, parts[1], parts[1], parts[3])
}
