package main

// singles is the part of a machine that takes a vector as a complex64 in each lane.
type singles interface {
	narrow(to, re, im vector)  // it overwrites re and im
	widenReal(to, from vector) // it overwrites from
	swapParts(to, from vector)
	splatSingle(to vector, from address)                // one float32, for both parts of every lane
	computeSingle(operation operation, to, x, y vector) // plus, minus or plusProduct, part by part
}

// scratchVector is the one that a machine keeps for its broadcasts.
const scratchVector vector = 0

// projectSingle takes two rows at a time. For z = c + is, it sums x·c and x·s apart, and joins them at the end.
func (p portable) projectSingle() {
	const parameters = "out, room []complex64, in []float64, scalars []complex64, rows [][2]int32, n, strips int"
	p.procedure("projectSingle", parameters, func() {
		sums, phi := p.take(12), p.take(3) // the former are [row][c or s][γ]
		out, in := p.pointer("out"), p.pointer("in")
		sum := func(rows word) {
			p.clear(sums...)
			var scalars [2]word
			for i := range scalars {
				scalars[i] = p.scale(p.loadWord(address{rows, 4 * i}, 4), p.integer("n"))
				p.offset(p.pointer("scalars"), scalars[i], 8)
			}
			strip := p.pointer("room")
			p.loop(p.integer("n"), func() {
				for gamma, v := range phi {
					p.set(v, p.at(strip, gamma))
				}
				for part := range 4 {
					p.splatSingle(scratchVector, address{scalars[part/2], 4 * (part % 2)})
					for gamma, v := range phi {
						p.computeSingle(plusProduct, sums[3*part+gamma], v, scratchVector)
					}
				}
				p.increase(strip, 3*p.bytes())
				p.increase(scalars[0], 8)
				p.increase(scalars[1], 8)
			})
		}
		p.loop(p.integer("strips"), func() {
			p.scope(func() { p.narrowStrip(in, phi) })
			p.over("rows", 8, func(rows word) {
				p.scope(func() { sum(rows) })
				signs, swapped := phi[0], phi[1]
				p.set(phi[1], 1.0)
				p.set(phi[2], -1.0)
				p.narrow(signs, phi[1], phi[2])
				for i := range 2 {
					row := p.scale(p.loadWord(address{rows, 4 * i}, 4), p.integer("strips"))
					p.offset(out, row, 3*p.bytes())
					for gamma, v := range sums[6*i:][:3] {
						p.swapParts(swapped, sums[6*i+3+gamma])
						p.computeSingle(plusProduct, v, swapped, signs)
						p.put(p.at(row, gamma), v)
					}
				}
			})
			p.increase(out, 3*p.bytes())
		})
	})
}

// narrowStrip rounds the strip at in into the room, and moves in on to the next.
func (p portable) narrowStrip(in word, v []vector) {
	room := p.pointer("room")
	p.loop(p.scale(p.integer("n"), 3), func() {
		p.set(v[1], p.at(in, 0))
		p.set(v[2], p.at(in, 1))
		p.narrow(v[0], v[1], v[2])
		p.put(p.at(room, 0), v[0])
		p.increase(in, 2*p.bytes())
		p.increase(room, p.bytes())
	})
}

// squaredSingle sums x·(c, s) and x·(s, c), whose parts add up to the real part and differ by the imaginary one.
func (p portable) squaredSingle() {
	p.procedure("squaredSingle", "out []float64, in, scalars []complex64, list []Process, n int", func() {
		same, crossed, x, z := p.take(3), p.take(3), p.one(), p.one()
		out := p.pointer("out")
		p.over("list", processSize, func(process word) {
			start := func(name string, field, size int) word {
				index := p.scale(p.loadWord(address{process, field}, 4), p.integer("n"))
				return p.offset(p.pointer(name), index, size)
			}
			row, column := start("in", processRow, p.bytes()), start("scalars", processColumn, 8)
			p.clear(same...)
			p.clear(crossed...)
			left := p.integer("n")
			p.loop(left, func() {
				for gamma := range 3 {
					p.set(x, p.at(row, gamma))
					p.set(z, single{column, 8 * gamma})
					p.computeSingle(plusProduct, same[gamma], x, z)
					p.swapParts(z, z)
					p.computeSingle(plusProduct, crossed[gamma], x, z)
				}
				p.increase(row, 3*p.bytes())
				p.increase(column, 3*8)
				p.increase(left, -2)
			})
			for i, sums := range [][]vector{same, crossed} {
				p.computeSingle(plus, sums[0], sums[0], sums[1])
				p.computeSingle(plus, sums[0], sums[0], sums[2])
				p.swapParts(sums[1], sums[0])
				p.computeSingle([]operation{plus, minus}[i], sums[0], sums[0], sums[1])
				p.widenReal(sums[1], sums[0])
			}
			p.compute(product, x, same[1], same[1])
			p.compute(plusProduct, x, crossed[1], crossed[1])
			p.put(p.at(out, 0), x)
			p.increase(out, p.bytes())
		})
	})
}
