package main

// machine is the instructions that AVX-512, AVX2 and NEON have in common. A kernel that is written against it is
// written once for all three. It may take 15 vectors, or 31 with 8 lanes,
// and keep 13 words alive at a time.
type machine interface {
	singles

	// width is the number of lanes.
	width() int
	// function emits a kernel around body. If the parameters end in " -> int", body returns that result.
	function(name, parameters string, body func() word)

	// The parameters: a slice's first element and its length, an int, a bool, and a float64 for every lane.
	pointer(name string) word
	length(name string) word
	integer(name string) word
	flag(name string) word
	float(name string) operand

	// Words.
	number(value int) word
	duplicate(w word) word
	loadWord(from address, bytes int) word // unsigned
	storeWord(to address, w word)
	assign(to, from word)
	increase(w word, by any) // by an int or a word
	decrease(w, by word)
	scale(w word, by any) word // in place, by an int or a word
	halve(w word, times int) word
	increaseIf(w word, by int, condition word) // without a branch

	// Control. A loop uses its counter or its bits up. The words that a body takes are free again after it.
	loop(counter word, body func())
	eachBit(bits word, body func(bit word))
	when(condition word, body, otherwise func()) // otherwise may be nil
	scope(body func())

	// Vectors.
	take(n int) []vector
	set(to vector, from operand)
	clear(vectors ...vector)
	put(to place, from vector)
	putSum(to address, from vector) // the sum of the lanes; it overwrites from
	compute(operation operation, to, x vector, y operand)
	horner(sum, x vector, y operand)            // sum = sum·x + y
	inverseRoot(to, x, scratch, spare vector)   // it may overwrite x
	transposed(square, spare []vector) []vector // it overwrites both, and returns one of them
	prefetch(at place)

	// A mask is good until the next one is made.
	less(mask, x vector, y operand) // false for a NaN
	keep(v, mask vector)            // zeroes the other lanes
	choose(to, from, mask vector)
	bits(mask vector) word // it overwrites mask
}

// word is a general register, and vector a vector register.
type (
	word   any
	vector int
)

// operand is a vector, a place that holds one, a single that is put in every lane, or a float64.
type operand any

// place is an address or an indexed.
type place any

// address is a place in memory.
type address struct {
	base   word
	offset int
}

// indexed is an address with a word added.
type indexed struct{ base, index word }

// single is the address of one float64.
type single address

type operation int

// These set to = x ∘ y, or add the product to it, or subtract that.
const (
	plus operation = iota
	minus
	product
	quotient
	least
	most
	plusProduct
	minusProduct
)

// portable adds the idioms that need no more than a machine.
type portable struct{ machine }

// bytes is the size of a vector.
func (p portable) bytes() int { return 8 * p.width() }

// at addresses the i-th vector from a pointer.
func (p portable) at(pointer word, i int) address { return address{pointer, i * p.bytes()} }

func (p portable) one() vector { return p.take(1)[0] }

// procedure emits a kernel that has no result.
func (p portable) procedure(name, parameters string, body func()) {
	p.function(name, parameters, func() word {
		body()
		return nil
	})
}

// over runs body on the elements of a slice parameter, which are size bytes long.
func (p portable) over(name string, size int, body func(element word)) {
	element := p.pointer(name)
	p.loop(p.length(name), func() {
		body(element)
		p.increase(element, size)
	})
}

// offset turns an index into origin + size × index, in place.
func (p portable) offset(origin, index word, size any) word {
	p.increase(p.scale(index, size), origin)
	return index
}

// addTo adds a vector to one in memory. It overwrites scratch.
func (p portable) addTo(sum place, value, scratch vector) {
	p.compute(plus, scratch, value, sum)
	p.put(sum, scratch)
}

// fetch brings the next two lines of a stream into the cache.
func (p portable) fetch(stream word) {
	p.prefetch(address{stream, 0})
	p.prefetch(address{stream, 64})
	p.increase(stream, 128)
}

// emit writes every kernel that is written against a machine.
func (p portable) emit() {
	p.prefetchLines()
	p.toLanes()
	p.fromLanes()
	p.gaussianWindows()
	p.tetrahedronWindows()
	p.selectInWindows()
	p.bundleGaussians()
	p.bundleTetrahedra()
	p.axisSums()
	p.bundleAmplitudes()
	p.bundleRates()
	p.tetrahedra()
	p.projectSingle()
	p.squaredSingle()
	p.foldStars()
	p.modeGaussians()
	p.addOverlaps()
	p.fourPhononHeads()
	p.fourPhononLines()
	p.flights()
}
