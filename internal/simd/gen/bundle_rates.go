package main

// As in package simd.
const (
	totalDelta    = 0
	totalWeighted = 2
	totalRate     = 4
	totalNormal   = 6
	bundleTotals  = 7

	markNormal  = 0
	markSignOne = 1
	markMirror  = 3

	axisPoints  = 3
	axisVectors = 3
)

// axisSums fetches its terms and its sums early, since a long series outgrows the caches.
func (p portable) axisSums() {
	const termsAhead, sumsAhead = 12288, 24 // in bytes, and in vectors
	p.procedure("axisSums", "out, terms, basis []float64, counts, functions []int32, stride, pitch int", func() {
		sums, values, factor := p.take(axisPoints*axisVectors), p.take(axisVectors), p.one()
		out, terms, functions := p.pointer("out"), p.pointer("terms"), p.pointer("functions")
		pitch, stride := p.scale(p.integer("pitch"), 8), p.scale(p.integer("stride"), 8)
		addTerm := func(term, index word) {
			for x, value := range values {
				p.set(value, p.at(term, x))
			}
			for line := 0; line < axisVectors*p.bytes(); line += 64 {
				p.prefetch(address{term, termsAhead + line})
			}
			basis := p.offset(p.pointer("basis"), p.loadWord(address{index, 0}, 4), 8)
			for k := range axisPoints {
				if k > 0 {
					p.increase(basis, stride)
				}
				p.set(factor, single{basis, 0})
				for x, value := range values {
					p.compute(plusProduct, sums[k*axisVectors+x], factor, value)
				}
			}
		}
		store := func() {
			to, apart := p.duplicate(out), p.scale(p.length("counts"), pitch)
			for i, sum := range sums {
				if i > 0 && i%axisVectors == 0 {
					p.increase(to, apart)
				}
				p.put(p.at(to, i%axisVectors), sum)
				p.prefetch(p.at(to, i%axisVectors+sumsAhead))
			}
		}
		p.over("counts", 4, func(count word) {
			left := p.duplicate(pitch)
			p.loop(left, func() {
				p.clear(sums...)
				p.scope(func() {
					term, index := p.duplicate(terms), p.duplicate(functions)
					p.loop(p.loadWord(address{count, 0}, 4), func() {
						addTerm(term, index)
						p.increase(term, pitch)
						p.increase(index, 4)
					})
				})
				store()
				p.increase(out, axisVectors*p.bytes())
				p.increase(terms, axisVectors*p.bytes())
				p.increase(left, 1-axisVectors*p.bytes())
			})
			p.decrease(terms, pitch)
			p.increase(terms, p.scale(p.loadWord(address{count, 0}, 4), pitch))
			p.increase(functions, p.scale(p.loadWord(address{count, 0}, 4), 4))
		})
	})
}

// bundleRates keeps the totals of a mode in registers, for as long as its processes follow each other.
func (p portable) bundleRates() {
	const parameters = "rows, totals, deltas, squares, inverses, occupations, channels, marks []float64, " +
		"list []BundleProcess, bands, stride, record int, coming []float64"
	p.procedure("bundleRates", parameters, func() {
		sums, marks, f, rate, x := p.take(bundleTotals), p.take(3), p.one(), p.one(), p.one()
		p.scope(func() {
			from := p.pointer("marks")
			for i, mark := range marks {
				p.set(mark, p.at(from, i))
			}
		})
		deltas, squares, coming := p.pointer("deltas"), p.pointer("squares"), p.pointer("coming")
		inverses, occupations := p.pointer("inverses"), p.pointer("occupations")
		mode, row := p.number(0), p.pointer("rows")
		eachTotal := func(visit func(sum vector, at address)) {
			p.scope(func() {
				totals := p.offset(p.pointer("totals"), p.duplicate(mode), bundleTotals*p.bytes())
				for i, sum := range sums {
					visit(sum, p.at(totals, i))
				}
			})
		}
		load := func(sum vector, at address) { p.set(sum, at) }
		store := func(sum vector, at address) { p.put(at, sum) }
		eachTotal(load)
		p.over("list", bundleSize, func(process word) {
			p.scope(func() {
				change := p.field(process, bundleMode)
				p.decrease(change, mode)
				p.when(change, func() {
					eachTotal(store)
					p.increase(mode, change)
					p.increase(row, p.scale(change, p.bytes()))
					eachTotal(load)
				}, nil)
			})
			// partner returns the offset of a partner's band, in a table with one vector for each.
			partner := func(i int) word {
				band := p.field(process, bundleOne+i)
				if i == 1 {
					p.increase(band, p.integer("bands"))
				}
				return p.scale(band, p.bytes())
			}
			channel := p.lookUp("channels", address{process, bundleChannel}, channelVectors*p.bytes())
			addToPair := func(total int) {
				p.compute(plusProduct, sums[total], rate, p.at(channel, channelAbsorbs))
				p.compute(plusProduct, sums[total+1], rate, p.at(channel, channelEmits))
			}
			p.set(rate, p.at(deltas, 0))
			p.compute(product, rate, rate, p.at(channel, channelWeight))
			addToPair(totalDelta)
			p.set(f, p.at(channel, channelEmits))
			for i := range 2 {
				p.scope(func() {
					band := partner(i)
					p.set(x, p.at(channel, channelSignTwo-i))
					p.compute(plusProduct, f, x, indexed{occupations, band})
					p.compute(product, rate, rate, indexed{inverses, p.scale(band, p.integer("record"))})
				})
			}
			p.compute(product, rate, rate, f)
			addToPair(totalWeighted)
			p.compute(product, rate, rate, p.at(squares, 0))
			addToPair(totalRate)
			p.compute(plusProduct, sums[totalNormal], rate, marks[markNormal])
			for i := range 2 {
				p.scope(func() {
					sum := indexed{row, p.scale(partner(i), p.integer("stride"))}
					p.set(x, sum)
					p.compute(plusProduct, x, rate, marks[markSignOne+i])
					p.put(sum, x)
				})
			}
			p.fetch(coming)
			p.increase(deltas, p.bytes())
			p.increase(squares, p.bytes())
		})
		eachTotal(store)
	})
}
