package main

import (
	"math"
	"math/bits"
)

// Offsets in a BundleProcess, and its size.
const (
	bundleLanes   = 0
	bundleMode    = 1
	bundleOne     = 2
	bundleTwo     = 3
	bundleChannel = 4
	bundleWindow  = 6
	bundleSize    = 8
)

// As in package simd.
const (
	channels = 3

	windowMiddle  = 0
	windowReach   = 1
	windowCentre  = 2
	windowVectors = 3

	channelReach   = 0
	channelWeight  = 1
	channelSignOne = 2
	channelSignTwo = 3
	channelEmits   = 4
	channelAbsorbs = 5
	channelVectors = 6

	gaussianRecord    = 8
	tetrahedronRecord = 16
)

// field loads a byte of a BundleProcess.
func (p portable) field(process word, offset int) word {
	return p.loadWord(address{process, offset}, 1)
}

// window returns the address of the window of the i-th BundleProcess from a pointer.
func (p portable) window(process word, i int) word {
	index := p.loadWord(address{process, i*bundleSize + bundleWindow}, 2)
	p.scope(func() { p.offset(p.pointer("windows"), index, windowVectors*p.bytes()) })
	return index
}

// lookUp returns the address of the element of a slice parameter that a byte names.
func (p portable) lookUp(name string, index address, size int) word {
	element := p.loadWord(index, 1)
	p.scope(func() { p.offset(p.pointer(name), element, size) })
	return element
}

// transposing emits the loop of ToLanes and FromLanes over squares, of which the last may overlap the one before.
// square gets the address of its vectors, and the place of each lane's numbers in the table.
func (p portable) transposing(name string, square func(vectors word, runs []place)) {
	table, stride := p.pointer("table"), p.scale(p.integer("stride"), 8)
	points := p.pointer("points")
	starts := make([]word, p.width())
	for lane := range starts {
		starts[lane] = p.offset(table, p.loadWord(address{points, 8 * lane}, 8), stride)
	}
	vectors, along, ahead := p.pointer(name), p.number(0), p.scale(p.integer("ahead"), 8)
	step := func() {
		var runs []place
		for _, start := range starts {
			p.prefetch(indexed{start, ahead})
			runs = append(runs, indexed{start, along})
		}
		square(vectors, runs)
		p.increase(vectors, p.width()*p.bytes())
		p.increase(along, p.bytes())
		p.increase(ahead, p.bytes())
	}
	p.loop(p.halve(p.integer("n"), bits.TrailingZeros(uint(p.width()))), step)
	left := p.scale(p.integer("n"), 8)
	p.decrease(left, along)
	p.when(left, func() {
		p.increase(left, -p.bytes())
		p.increase(along, left)
		p.increase(vectors, p.scale(left, p.width()))
		step()
	}, nil)
}

func (p portable) prefetchLines() {
	p.procedure("prefetchLines", "bytes []byte", func() {
		line, lines := p.pointer("bytes"), p.length("bytes")
		p.increase(lines, 127)
		p.loop(p.halve(lines, 6), func() {
			p.prefetch(address{line, 0})
			p.increase(line, 64)
		})
	})
}

func (p portable) toLanes() {
	p.procedure("toLanes", "out, table []float64, points []int, stride, n, ahead int", func() {
		square, spare := p.take(p.width()), p.take(p.width())
		p.transposing("out", func(out word, runs []place) {
			for lane, v := range square {
				p.set(v, runs[lane])
			}
			for x, v := range p.transposed(square, spare) {
				p.put(p.at(out, x), v)
			}
		})
	})
}

func (p portable) fromLanes() {
	p.procedure("fromLanes", "table, in []float64, points []int, stride, n, ahead int, add bool", func() {
		square, spare, nothing := p.take(p.width()), p.take(p.width()), p.one()
		p.clear(nothing)
		variant := func(add bool) {
			p.transposing("in", func(in word, runs []place) {
				for x, v := range square {
					p.set(v, p.at(in, x))
					if add {
						p.put(p.at(in, x), nothing)
					}
				}
				for lane, v := range p.transposed(square, spare) {
					if add {
						p.addTo(runs[lane], v, v)
					} else {
						p.put(runs[lane], v)
					}
				}
			})
		}
		p.either("add", variant)
	})
}

// windowLister emits what both kinds of window share.
type windowLister struct {
	portable
	low, high, x            vector
	list, windows, channels word
	process                 word // a BundleProcess with the bands in hand
}

func (p portable) newWindowLister() *windowLister {
	w := &windowLister{
		portable: p, low: p.one(), high: p.one(), x: p.one(),
		list: p.pointer("list"), windows: p.pointer("windows"), channels: p.pointer("channels"), process: p.number(0),
	}
	p.set(w.low, p.float("low"))
	p.set(w.high, p.float("high"))
	return w
}

// eachPair goes through the records of the first partner, and for each through those of the second.
func (w *windowLister) eachPair(record int, first func(one word), second func(one, two word)) {
	one, coming := w.pointer("one"), w.pointer("coming")
	w.loop(w.integer("bands"), func() {
		first(one)
		two := w.pointer("two")
		w.loop(w.integer("bands"), func() {
			second(one, two)
			for range record / gaussianRecord {
				w.fetch(coming)
			}
			w.increase(two, record*w.bytes())
			w.increase(w.process, 1<<(8*bundleTwo))
		})
		w.decrease(w.process, w.scale(w.integer("bands"), 1<<(8*bundleTwo)))
		w.increase(w.process, 1<<(8*bundleOne))
		w.increase(one, record*w.bytes())
	})
}

// either emits body for both values of a bool parameter.
func (p portable) either(name string, body func(value bool)) {
	p.when(p.flag(name), func() { body(true) }, func() { body(false) })
}

// centre sets s₁ω₁ + s₂ω₂.
func (w *windowLister) centre(to, omegaOne vector, two word, channel int) {
	switch channel {
	case 0:
		w.compute(plus, to, omegaOne, w.at(two, 0))
	case 1:
		w.set(to, w.at(two, 0))
		w.compute(minus, to, to, omegaOne)
	default:
		w.compute(minus, to, omegaOne, w.at(two, 0))
	}
}

// offer writes a window and its process, and moves on if it meets [low, high]. It overwrites reach.
func (w *windowLister) offer(middle, reach vector, channel int) {
	w.compute(product, reach, reach, w.at(w.channels, channel*channelVectors+channelReach))
	w.put(w.at(w.windows, windowMiddle), middle)
	w.put(w.at(w.windows, windowReach), reach)
	w.compute(most, w.x, middle, w.low)
	w.compute(least, w.x, w.x, w.high)
	w.compute(minus, w.x, w.x, middle)
	w.compute(product, w.x, w.x, w.x)
	w.less(w.x, w.x, reach)
	w.scope(func() {
		process := w.number(channel << (8 * bundleChannel))
		w.increase(process, w.process)
		w.storeWord(address{w.list, 0}, process)
		found := w.bits(w.x)
		w.increaseIf(w.list, bundleSize, found)
		w.increaseIf(w.windows, windowVectors*w.bytes(), found)
	})
}

// listed numbers the windows of the BundleProcesses that lie before a pointer into the list, and returns how many.
func (w *windowLister) listed() word {
	count := w.count(w.list)
	process, number, next := w.pointer("list"), w.number(0), w.number(1<<(8*bundleWindow))
	w.loop(w.duplicate(count), func() {
		numbered := w.loadWord(address{process, 0}, 8)
		w.increase(numbered, number)
		w.storeWord(address{process, 0}, numbered)
		w.increase(number, next)
		w.increase(process, bundleSize)
	})
	return count
}

// count returns how many BundleProcesses lie before a pointer into the list.
func (p portable) count(end word) word {
	p.decrease(end, p.pointer("list"))
	return p.halve(end, bits.TrailingZeros(bundleSize))
}

const windowParameters = "list []BundleProcess, windows, one, two, channels []float64, bands int, mirrored bool, " +
	"low, high"

func (p portable) gaussianWindows() {
	const parameters = windowParameters + ", fixed float64, largest bool, coming []float64 -> int"
	p.function("gaussianWindows", parameters, func() word {
		const forth, back = 1, 1 + gaussianRecord/2
		w := p.newWindowLister()
		own, variances, middle := p.take(gaussianRecord-1), p.take(channels), p.one()
		loadOwn := func(one word) {
			for i, place := range []int{0, forth, forth + 1, forth + 2, back, back + 1, back + 2} {
				p.set(own[i], p.at(one, place))
			}
		}
		variant := func(largest, mirrored bool) {
			include := func(variance, one vector, two operand) {
				p.compute(minus, w.x, one, two)
				if largest {
					p.compute(product, w.x, w.x, w.x)
					p.compute(most, variance, variance, w.x)
				} else {
					p.compute(plusProduct, variance, w.x, w.x)
				}
			}
			same, opposite := forth, back
			if mirrored {
				same, opposite = back, forth
			}
			w.eachPair(gaussianRecord, loadOwn, func(_, two word) {
				for _, v := range variances {
					p.set(v, p.float("fixed"))
				}
				for axis := range 3 {
					p.set(middle, p.at(two, same+axis))
					include(variances[0], own[1+axis], middle)
					include(variances[1], own[4+axis], middle)
					include(variances[2], own[1+axis], p.at(two, opposite+axis))
				}
				for channel, variance := range variances {
					w.centre(middle, own[0], two, channel)
					w.offer(middle, variance, channel)
				}
			})
		}
		p.either("largest", func(largest bool) {
			p.either("mirrored", func(mirrored bool) { variant(largest, mirrored) })
		})
		return w.listed()
	})
}

func (p portable) tetrahedronWindows() {
	p.function("tetrahedronWindows", windowParameters+" float64, coming []float64 -> int", func() word {
		w := p.newWindowLister()
		lowest, highest := p.take(2), p.take(2) // of the rises' sum, and of their difference
		omega, forth, back, middle, reach := p.one(), p.one(), p.one(), p.one(), p.one()
		pair := func(one, two word, mirrored bool) {
			p.clear(lowest[0], lowest[1], highest[0], highest[1])
			for n := range neighbours {
				other := (n + neighbours/2) % neighbours
				if mirrored {
					other = n
				}
				p.set(forth, p.at(one, risePlace(n)))
				p.set(back, p.at(two, risePlace(other)))
				for i, combine := range []operation{plus, minus} {
					p.compute(combine, w.x, forth, back)
					p.compute(least, lowest[i], lowest[i], w.x)
					p.compute(most, highest[i], highest[i], w.x)
				}
			}
			for channel := range channels {
				i := min(channel, 1)
				w.centre(middle, omega, two, channel)
				p.put(p.at(w.windows, windowCentre), middle)
				p.compute(plus, w.x, highest[i], lowest[i])
				p.compute(plusProduct, middle, w.x, [channels]float64{0.5, -0.5, 0.5}[channel])
				p.compute(minus, reach, highest[i], lowest[i])
				p.compute(product, reach, reach, 0.5)
				p.compute(product, reach, reach, reach)
				w.offer(middle, reach, channel)
			}
		}
		p.either("mirrored", func(mirrored bool) {
			loadOwn := func(one word) { p.set(omega, p.at(one, 0)) }
			w.eachPair(tetrahedronRecord, loadOwn, func(one, two word) { pair(one, two, mirrored) })
		})
		return w.listed()
	})
}

func (p portable) selectInWindows() {
	p.function("selectInWindows", "list, candidates []BundleProcess, windows, omegas []float64 -> int", func() word {
		omega, x := p.one(), p.one()
		list, label := p.pointer("list"), p.number(0)
		p.over("omegas", 8, func(frequency word) {
			p.set(omega, single{frequency, 0})
			window := p.pointer("windows")
			p.over("candidates", bundleSize, func(candidate word) {
				p.compute(minus, x, omega, p.at(window, windowMiddle))
				p.compute(product, x, x, x)
				p.less(x, x, p.at(window, windowReach))
				lanes, process := p.bits(x), p.loadWord(address{candidate, 0}, 8)
				p.increase(process, label)
				p.increase(process, lanes)
				p.storeWord(address{list, 0}, process)
				p.increaseIf(list, bundleSize, lanes)
				p.increase(window, windowVectors*p.bytes())
			})
			p.increase(label, 1<<(8*bundleMode))
		})
		return p.count(list)
	})
}

// bundleGaussians takes several processes at a time, since one is a long chain of steps that wait for each other.
func (p portable) bundleGaussians() {
	p.procedure("bundleGaussians", "deltas, windows, omegas []float64, list []BundleProcess, cut float64", func() {
		together := p.width() / 2
		squared, inverse, y, delta := p.take(together), p.take(together), p.take(together), p.take(together)
		cut, constant, spare := p.one(), p.one(), p.one()
		p.set(cut, p.float("cut"))
		out, list := p.pointer("deltas"), p.pointer("list")
		group := func(count int) {
			windows := make([]word, count)
			for i := range count {
				windows[i] = p.window(list, i)
				p.set(squared[i], single{p.lookUp("omegas", address{list, i*bundleSize + bundleMode}, 8), 0})
				p.compute(minus, squared[i], squared[i], p.at(windows[i], windowMiddle))
				p.compute(product, squared[i], squared[i], squared[i])
				p.set(y[i], p.at(windows[i], windowReach))
				p.inverseRoot(inverse[i], y[i], delta[i], spare)
				p.compute(product, inverse[i], inverse[i], cut)
				p.compute(product, y[i], inverse[i], inverse[i])
				p.horner(y[i], squared[i], -expMiddle)
				p.compute(product, inverse[i], inverse[i], 1/math.SqrtPi)
			}
			p.negativeExp(delta[:count], y, constant)
			for i := range count {
				p.compute(product, delta[i], delta[i], inverse[i])
				p.less(spare, squared[i], p.at(windows[i], windowReach))
				p.keep(delta[i], spare)
				p.put(p.at(out, i), delta[i])
			}
			p.increase(out, count*p.bytes())
			p.increase(list, count*bundleSize)
		}
		left := p.length("list")
		p.loop(p.halve(p.length("list"), bits.TrailingZeros(uint(together))), func() {
			group(together)
			p.increase(left, -together)
		})
		p.loop(left, func() { group(1) })
	})
}

// negativeExp sets each of out to exp(−expMiddle − shifted), by expSeries. It overwrites scratch.
func (p portable) negativeExp(out, shifted []vector, scratch vector) {
	series := expSeries()
	for _, v := range out {
		p.set(v, series[expOrder])
	}
	for order := expOrder - 1; order >= 0; order-- {
		p.set(scratch, series[order])
		for i, v := range out {
			p.horner(v, shifted[i], scratch)
		}
	}
	for range expSquarings {
		for _, v := range out {
			p.compute(product, v, v, v)
		}
	}
}
