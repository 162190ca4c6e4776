package main

// Offsets in a LineSeries.
const (
	seriesTerms     = 0
	seriesBasis     = 24
	seriesLines     = 48
	seriesCounts    = 72
	seriesFunctions = 96
	seriesStride    = 120
	seriesPitch     = 128
	seriesSum       = 136
	seriesProjected = 160
)

// amplitudeMaker emits the parts of bundleAmplitudes.
type amplitudeMaker struct {
	portable
	sums   []vector // for the Fourier sum, and then for the sum over β
	x, e   []vector // each a complex vector; x has two more for the parts of an amplitude
	mirror vector
	coming word
}

// bundleAmplitudes keeps the sum over β in registers if those can hold it, and else in the series' Projected.
func (p portable) bundleAmplitudes() {
	const parameters = "out []float64, list []BundleProcess, series *LineSeries, one, two, marks []float64, " +
		"atoms int, coming []float64"
	p.procedure("bundleAmplitudes", parameters, func() {
		room := 8
		if p.width() == 8 {
			room = 24
		}
		a := &amplitudeMaker{p, p.take(room), p.take(4), p.take(2), p.one(), p.pointer("coming")}
		p.scope(func() { p.set(a.mirror, p.at(p.pointer("marks"), markMirror)) })
		var variant func(atoms int)
		variant = func(atoms int) {
			if 6*atoms > room {
				a.eachProcess(a.projectToMemory, a.sumFromMemory)
				return
			}
			other := p.integer("atoms")
			p.increase(other, -atoms)
			p.when(other, func() { variant(atoms + 1) }, func() {
				a.eachProcess(func(band word) { a.project(band, 3*atoms) }, func(band word) { a.sum(band, 3*atoms) })
			})
		}
		variant(1)
	})
}

// eachProcess emits the loop. project sums over β for a band of the first partner, and sum leaves the four parts of the
// amplitude in x, for a band of the second.
func (a *amplitudeMaker) eachProcess(project, sum func(band word)) {
	out, mode, key := a.pointer("out"), a.number(-1), a.number(-1)
	process, left := a.pointer("list"), a.length("list")
	a.loop(left, func() {
		keyOf := func() word { return a.loadWord(address{process, bundleMode}, 2) } // Mode and One
		a.scope(func() { a.decrease(key, keyOf()) })
		a.when(key, func() {
			a.scope(func() { a.decrease(mode, a.field(process, bundleMode)) })
			a.when(mode, func() {
				a.saving([]word{out, process, left, a.coming}, func() { a.sumLines(a.field(process, bundleMode)) })
			}, nil)
			a.assign(mode, a.field(process, bundleMode))
			project(a.field(process, bundleOne))
		}, nil)
		a.assign(key, keyOf())

		parts := a.x
		a.clear(parts...)
		sum(a.field(process, bundleTwo))
		a.compute(plusProduct, parts[0], parts[2], a.mirror)
		a.compute(minusProduct, parts[1], parts[3], a.mirror)
		a.compute(product, parts[0], parts[0], parts[0])
		a.compute(plusProduct, parts[0], parts[1], parts[1])
		a.put(a.at(out, 0), parts[0])
		a.increase(out, a.bytes())
		a.increase(process, bundleSize)
	})
}

// series loads a word of the LineSeries.
func (a *amplitudeMaker) series(offset int) word {
	w := a.integer("series")
	a.scope(func() { a.assign(w, a.loadWord(address{w, offset}, 8)) })
	return w
}

// saving frees the registers of some words during body. They wait in Projected, which is idle then.
func (a *amplitudeMaker) saving(words []word, body func()) {
	a.scope(func() {
		room := a.series(seriesProjected)
		for i, w := range words {
			a.storeWord(address{room, 8 * i}, w)
		}
	})
	a.scope(body)
	a.scope(func() {
		room := a.series(seriesProjected)
		for i, w := range words {
			a.assign(w, a.loadWord(address{room, 8 * i}, 8))
		}
	})
}

// sumLines keeps a whole tile in AVX-512's registers, and half of one in the others'.
func (a *amplitudeMaker) sumLines(mode word) {
	const tile = 18
	sums, function := append(a.sums[:len(a.sums):len(a.sums)], a.x...)[:tile*a.width()/8], a.e[0]
	terms := a.offset(a.series(seriesTerms), mode, 8*tile)
	out, functions, count := a.series(seriesSum), a.series(seriesFunctions), a.series(seriesCounts)
	part := func(first int) {
		a.clear(sums...)
		basis, line := a.series(seriesBasis), a.series(seriesLines)
		a.loop(a.series(seriesLines+8), func() {
			term, index := a.offset(terms, a.loadWord(address{line, 0}, 8), 8), a.duplicate(functions)
			a.loop(a.loadWord(address{count, 0}, 4), func() {
				a.set(function, indexed{basis, a.scale(a.loadWord(address{index, 0}, 4), a.bytes())})
				for x, sum := range sums {
					a.compute(plusProduct, sum, function, single{term, 8 * (first + x)})
				}
				a.increase(term, a.scale(a.series(seriesPitch), 8))
				a.increase(index, 4)
			})
			a.increase(basis, a.scale(a.series(seriesStride), a.bytes()))
			a.increase(line, 8)
		})
		for x, sum := range sums {
			a.put(a.at(out, first+x), sum)
		}
	}
	a.loop(a.series(seriesCounts+8), func() {
		for first := 0; first < tile; first += len(sums) {
			a.scope(func() { part(first) })
		}
		a.increase(terms, a.scale(a.scale(a.loadWord(address{count, 0}, 4), 8), a.series(seriesPitch)))
		a.increase(functions, a.scale(a.loadWord(address{count, 0}, 4), 4))
		a.increase(out, tile*a.bytes())
		a.increase(count, 4)
	})
}

// addProjection adds Φ conj(e) to some complex sums, for the elements of Φ that start at phi.
func (a *amplitudeMaker) addProjection(sums []vector, phi word, first int) {
	for i := 0; i < len(sums); i += 2 {
		x := a.x[i%4:]
		a.set(x[0], a.at(phi, first+i))
		a.set(x[1], a.at(phi, first+i+1))
		a.compute(plusProduct, sums[i], x[0], a.e[0])
		a.compute(plusProduct, sums[i+1], x[1], a.e[0])
		a.compute(plusProduct, sums[i], x[1], a.e[1])
		a.compute(minusProduct, sums[i+1], x[0], a.e[1])
	}
}

// loadComponent puts the i-th complex vector of an eigenvector in e.
func (a *amplitudeMaker) loadComponent(row word, i int) {
	a.set(a.e[0], a.at(row, 2*i))
	a.set(a.e[1], a.at(row, 2*i+1))
}

// project leaves the sum over β in the registers.
func (a *amplitudeMaker) project(band word, bands int) {
	row, phi := a.offset(a.pointer("one"), band, 2*bands*a.bytes()), a.series(seriesSum)
	a.clear(a.sums[:2*bands]...)
	for beta := range bands {
		a.loadComponent(row, beta)
		for atom := range bands / 3 {
			a.addProjection(a.sums[6*atom:][:6], phi, 6*(atom*bands+beta))
		}
		if beta%2 == 0 {
			a.fetch(a.coming)
		}
	}
}

func (a *amplitudeMaker) sum(band word, bands int) {
	row := a.offset(a.pointer("two"), band, 2*bands*a.bytes())
	for gamma := range bands {
		a.loadComponent(row, gamma)
		a.addConjugate(a.x, a.sums[2*gamma:], a.e)
	}
}

// rowOf turns a band into the address of its eigenvector, for any number of atoms.
func (a *amplitudeMaker) rowOf(name string, band word) word {
	a.scope(func() { a.offset(a.pointer(name), a.scale(band, a.integer("atoms")), 6*a.bytes()) })
	return band
}

func (a *amplitudeMaker) projectToMemory(band word) {
	row, phi, to := a.rowOf("one", band), a.series(seriesSum), a.series(seriesProjected)
	sums := a.sums[:6]
	a.loop(a.integer("atoms"), func() {
		a.clear(sums...)
		from := a.duplicate(row)
		a.loop(a.integer("atoms"), func() {
			for beta := range 3 {
				a.loadComponent(from, beta)
				a.addProjection(sums, phi, 6*beta)
			}
			a.increase(from, 6*a.bytes())
			a.increase(phi, 18*a.bytes())
			a.fetch(a.coming)
		})
		for i, sum := range sums {
			a.put(a.at(to, i), sum)
		}
		a.increase(to, 6*a.bytes())
	})
}

func (a *amplitudeMaker) sumFromMemory(band word) {
	row, from := a.rowOf("two", band), a.series(seriesProjected)
	a.loop(a.integer("atoms"), func() {
		for gamma := range 3 {
			a.loadComponent(row, gamma)
			a.set(a.sums[0], a.at(from, 2*gamma))
			a.set(a.sums[1], a.at(from, 2*gamma+1))
			a.addConjugate(a.x, a.sums, a.e)
		}
		a.increase(from, 6*a.bytes())
		a.increase(row, 6*a.bytes())
	})
}
