package main

import "math"

// Offsets in a TileSum, a TileTerm, a TrailingPair and LeadingPairs, and the sizes of the first three.
const (
	sumFirst      = 0
	sumStraight   = 4
	sumTransposed = 8
	tileSumSize   = 12

	tileSource   = 0
	tileWeights  = 8
	tileTermSize = 24

	trailCentre  = 0
	trailReach   = 8
	trailInverse = 16
	trailLimit   = 24
	trailSum     = 32
	trailProduct = 40
	trailSize    = 48

	leadingEnergy = 0
	leadingMode   = widestBytes
	leadingOne    = 2 * widestBytes
)

const lineAhead = 12 // as in package simd

func (p portable) fourPhononLines() {
	p.sumRealTiles()
	p.lineAmplitudes()
	p.lineGaussians()
}

func (p portable) sumRealTiles() {
	p.procedure("sumTiles", "out, in []float64, sums []TileSum, terms []TileTerm", func() {
		p.tileSums(p.pointer("out"), p.pointer("in"), p.pointer("terms"), p.take(10))
	})
}

// tileSums emits SumTiles for the parameter sums. It moves out and term on, and overwrites ten vectors.
func (p portable) tileSums(out, in, term word, vectors []vector) {
	tile, weight := vectors[:9], vectors[9]
	p.over("sums", tileSumSize, func(sum word) {
		p.scope(func() {
			first := p.offset(in, p.loadWord(address{sum, sumFirst}, 4), 9*p.bytes())
			for element, v := range tile {
				p.set(v, p.at(first, element))
			}
		})
		addTerm := func(transposed bool) {
			source := p.offset(in, p.loadWord(address{term, tileSource}, 8), 9*p.bytes())
			for part := range 2 {
				p.set(weight, single{term, tileWeights + 8*part})
				for element, v := range tile {
					if transposed {
						element = element%3*3 + element/3
					}
					p.compute(plusProduct, v, weight, p.at(source, 9*part+element))
				}
			}
			p.increase(term, tileTermSize)
		}
		for _, count := range []int{sumStraight, sumTransposed} {
			p.scope(func() { p.loop(p.loadWord(address{sum, count}, 4), func() { addTerm(count == sumTransposed) }) })
		}
		for element, v := range tile {
			p.put(p.at(out, element), v)
		}
		p.increase(out, 9*p.bytes())
	})
}

// splitSum is a running Σ z·m in four vectors, so that no addition waits for another.
type splitSum []vector

// add adds z times the complex vector with these parts. It overwrites scratch.
func (s splitSum) add(p portable, z []vector, re, im address, scratch vector) {
	for part, from := range []address{re, im} {
		p.set(scratch, from)
		p.compute(plusProduct, s[part], z[0], scratch)
		p.compute(plusProduct, s[2+part], z[1], scratch)
	}
}

// finish leaves the real part in s[0] and the imaginary part in s[1].
func (s splitSum) finish(p portable) {
	p.compute(minus, s[0], s[0], s[3])
	p.compute(plus, s[1], s[1], s[2])
}

// amplituder holds the vectors of lineAmplitudes.
type amplituder struct {
	portable
	sums, z []vector
	scratch vector
}

func (p portable) lineAmplitudes() {
	const parameters = "out, room, coefficients, ahead []float64, sums []TileSum, terms []TileTerm, " +
		"vectors []complex128, counts []int32, hits []PairIndex, atoms, share int"
	p.procedure("lineAmplitudes", parameters, func() {
		a := amplituder{p, p.take(12), p.take(2), p.one()}
		done, terms := p.number(0), p.pointer("terms") // done counts the hits
		p.over("counts", 4, func(count word) {
			left := p.loadWord(address{count, 0}, 4)
			p.when(left, func() {
				p.scope(func() { p.tileSums(a.matrix(), p.pointer("coefficients"), p.duplicate(terms), a.sums) })
				row := p.number(-1)
				p.loop(left, func() {
					a.amplitude(done, row)
					p.increase(done, 1)
				})
			}, nil)
			p.increase(terms, p.scale(p.integer("share"), tileTermSize))
		})
	})
}

// element returns the address of an element of a slice parameter, whose index it overwrites.
func (a amplituder) element(name string, index word, size int) word {
	a.scope(func() { a.offset(a.pointer(name), index, size) })
	return index
}

func (a amplituder) matrix() word { return a.element("room", a.integer("atoms"), 6*a.bytes()) }

// ofHit returns a field of the hit with a number.
func (a amplituder) ofHit(number word, field int) word {
	hit := a.element("hits", a.duplicate(number), indexSize)
	a.scope(func() { a.assign(hit, a.loadWord(address{hit, field}, 4)) })
	return hit
}

// overAtoms puts each component of a row of the eigenvectors in z, and runs body. After each atom it moves an array on
// by so many vectors. It overwrites row.
func (a amplituder) overAtoms(row, array word, vectors int, body func(axis int)) {
	atoms := a.integer("atoms")
	component := a.element("vectors", a.scale(row, atoms), 48)
	a.loop(atoms, func() {
		for axis := range 3 {
			a.set(a.z[0], single{component, 16 * axis})
			a.set(a.z[1], single{component, 16*axis + 8})
			body(axis)
		}
		a.increase(component, 48)
		a.increase(array, vectors*a.bytes())
	})
}

// project sums the matrix with a row of the eigenvectors.
func (a amplituder) project(row word) {
	tile, half := a.matrix(), a.pointer("room")
	a.loop(a.integer("atoms"), func() {
		a.clear(a.sums...)
		a.overAtoms(a.duplicate(row), tile, 18, func(i int) {
			for j := range 3 {
				splitSum(a.sums[4*j:]).add(a.portable, a.z, a.at(tile, 3*i+j), a.at(tile, 9+3*i+j), a.scratch)
			}
		})
		for j := range 3 {
			splitSum(a.sums[4*j:]).finish(a.portable)
			a.put(a.at(half, 2*j), a.sums[4*j])
			a.put(a.at(half, 2*j+1), a.sums[4*j+1])
		}
		a.increase(half, 6*a.bytes())
	})
}

// amplitude does the hit with a number. row is the one that was last projected.
func (a amplituder) amplitude(number, row word) {
	a.scope(func() {
		ahead := a.element("ahead", a.duplicate(number), lineAhead*a.bytes())
		for line := 0; line < lineAhead*a.bytes(); line += widestBytes {
			a.prefetch(address{ahead, line})
		}
	})
	a.scope(func() {
		change := a.ofHit(number, indexFeatures)
		a.decrease(change, row)
		a.increase(row, change)
		a.when(change, func() { a.project(row) }, nil)
	})
	sum, half := splitSum(a.sums[:4]), a.pointer("room")
	a.clear(sum...)
	a.overAtoms(a.ofHit(number, indexPartner), half, 6, func(j int) {
		sum.add(a.portable, a.z, a.at(half, 2*j), a.at(half, 2*j+1), a.scratch)
	})
	sum.finish(a.portable)
	a.compute(product, sum[0], sum[0], sum[0])
	a.compute(plusProduct, sum[0], sum[1], sum[1])
	a.put(address{a.element("out", a.duplicate(number), a.bytes()), 0}, sum[0])
}

// lineGaussians takes several hits at once, since an exponential is a long chain. Its conditions on integers are
// arithmetic: the least of 1, Limit − One and the square of what must not be 0 is 1 if they hold, and else at most 0.
func (p portable) lineGaussians() {
	const parameters = "deltas, totals []float64, leading *LeadingPairs, trailing []TrailingPair, hits []PairIndex"
	const together = 4
	p.procedure("lineGaussians", parameters, func() {
		allowed, shifted, bells := p.take(together), p.take(together), p.take(together)
		nothing, x, y := p.one(), p.one(), p.one()
		deltas, totals, leading := p.pointer("deltas"), p.pointer("totals"), p.integer("leading")
		trailing, hits := p.pointer("trailing"), p.pointer("hits")
		p.clear(nothing)
		pairOf := func(i int) word {
			return p.offset(trailing, p.loadWord(address{hits, i*indexSize + indexFactor}, 4), trailSize)
		}
		test := func(pair word, count, mismatch vector) {
			p.set(y, single{pair, trailSum})
			p.set(mismatch, single{pair, trailProduct})
			p.set(count, mismatch)
			for i, quadratic := range []vector{count, mismatch} {
				number := address{leading, leadingMode + i*widestBytes}
				p.compute(minus, x, y, number)
				p.compute(minusProduct, quadratic, x, number)
			}
			p.compute(product, count, count, mismatch)
			p.compute(product, count, count, count)
			p.set(x, single{pair, trailLimit})
			p.compute(minus, x, x, address{leading, leadingOne})
			p.compute(least, count, count, 1.0)
			p.compute(most, x, x, nothing)
			p.compute(least, count, count, x)

			p.set(x, single{pair, trailCentre})
			p.compute(minus, mismatch, x, address{leading, leadingEnergy})
			p.compute(minus, x, nothing, mismatch)
			p.compute(most, x, x, mismatch)
			p.set(y, single{pair, trailReach})
			p.less(y, y, x)
			p.choose(count, nothing, y)
			p.compute(product, mismatch, mismatch, single{pair, trailInverse})
			p.compute(product, mismatch, mismatch, count)
			p.horner(mismatch, mismatch, -expMiddle)
		}
		group := func(n int) {
			for i := range n {
				p.scope(func() { test(pairOf(i), allowed[i], shifted[i]) })
			}
			p.negativeExp(bells[:n], shifted, x)
			p.set(y, 1/math.SqrtPi)
			for i, bell := range bells[:n] {
				p.scope(func() {
					p.compute(product, x, y, single{pairOf(i), trailInverse})
					p.compute(product, x, x, allowed[i])
					p.compute(product, bell, bell, x)
					p.put(p.at(deltas, i), bell)
					sums := p.offset(totals, p.loadWord(address{hits, i*indexSize + indexSlot}, 4), 2*p.bytes())
					p.addTo(p.at(sums, 0), allowed[i], x)
					p.addTo(p.at(sums, 1), bell, x)
				})
			}
			p.increase(deltas, n*p.bytes())
			p.increase(hits, n*indexSize)
		}
		left := p.length("hits")
		p.loop(p.halve(p.length("hits"), 2), func() {
			group(together)
			p.increase(left, -together)
		})
		p.loop(left, func() { group(1) })
	})
}
