package three

import (
	"math"
	"slices"

	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/fourier"
	"github.com/umklapp-bte/umklapp/internal/phonon"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

// coupling is the third-order constants, arranged for e^(−iq₁·R′) e^(−iq₂·R″) = e^(−iq·R″) e^(−iq₁·(R′ − R″)).
// Contracting them with e(q) e^(−iq·R″) gives the tiles of a Fourier series in q₁. Its slot c·atoms + b
// holds the tile [β][γ] of the second atom b and the third atom c.
type coupling struct {
	series  *fourier.Series
	real    *fourier.RealSeries // the same, for bundles; nil in a large cell
	sources []source
	blocks  [][27]float64 // Φ_αβγ (m m′ m″)^(−½)
	counts  []int32       // terms for each tile
	terms   []simd.Term   // a source and a block
	// ordered says that the constants change when their last two atoms are exchanged.
	// Each pair of points then needs its amplitudes in both orders, at twice the cost.
	ordered bool
	// Unless they do, the tile of R″ − R′ with b and c exchanged is that of R′ − R″, transposed and times
	// e^(−iq·(R′ − R″)). The cores contract only the others, which have ownCounts of ownTerms.
	mirrored  []mirroredTile
	ownCounts []int32
	ownTerms  []simd.Term
}

// mirroredTile is a tile that follows from another, which has the given R′ − R″.
type mirroredTile struct {
	tile, from int32
	cell       [3]int
}

// source is a first atom and an R″.
type source struct {
	atom int
	cell [3]int
}

// exchangeTolerance is the relative change under exchange that is averaged away. It moves κ by about as much.
const exchangeTolerance = 1e-5

// newCoupling plans the series for the grid of the modes, or if free is set for any mesh.
func newCoupling(modes *phonon.Modes, triplets []crystal.Triplet, free bool) *coupling {
	type identity struct {
		atoms [3]int32
		cells [2][3]int32
	}
	narrow := func(k [3]int) [3]int32 { return [3]int32{int32(k[0]), int32(k[1]), int32(k[2])} }
	c := &coupling{blocks: make([][27]float64, 0, len(triplets))}
	atoms := modes.Cell.Atoms
	blockOf, sourceOf := make(map[identity]int, len(triplets)), map[source]int{}
	keys, terms := make([]fourier.Key, 0, len(triplets)), make([]simd.Term, 0, len(triplets))
	twinOf := make([]int32, 0, len(triplets))
	exchanged := make([][27]float64, 0, len(triplets))
	block := func(a [3]int, second, third [3]int) int {
		id := identity{narrow(a), [2][3]int32{narrow(second), narrow(third)}}
		number, seen := blockOf[id]
		if !seen {
			number = len(c.blocks)
			c.blocks = append(c.blocks, [27]float64{})
			exchanged = append(exchanged, [27]float64{})
			twinOf = append(twinOf, 0)
			blockOf[id] = number
			from := source{a[0], third}
			if _, seen := sourceOf[from]; !seen {
				sourceOf[from] = len(c.sources)
				c.sources = append(c.sources, from)
			}
			apart := [3]int{second[0] - third[0], second[1] - third[1], second[2] - third[2]}
			keys = append(keys, fourier.Key{Cell: apart, Slot: a[2]*len(atoms) + a[1]})
			terms = append(terms, simd.Term{Source: int32(sourceOf[from]), Factor: int32(number)})
		}
		return number
	}
	for i := range triplets {
		t := &triplets[i]
		if t.Phi == [27]float64{} {
			continue
		}
		scale := 1 / math.Sqrt(atoms[t.Atoms[0]].Mass*atoms[t.Atoms[1]].Mass*atoms[t.Atoms[2]].Mass)
		own := block(t.Atoms, t.Cells[0], t.Cells[1])
		twin := block([3]int{t.Atoms[0], t.Atoms[2], t.Atoms[1]}, t.Cells[1], t.Cells[0])
		twinOf[own], twinOf[twin] = int32(twin), int32(own)
		for index, phi := range &t.Phi {
			c.blocks[own][index] += scale * phi
			exchanged[twin][index/9*9+index%3*3+index/3%3] += scale * phi
		}
	}
	c.ordered = !average(c.blocks, exchanged)
	var tileOf []int32
	if free {
		c.series, tileOf = fourier.NewFree(len(atoms)*len(atoms), keys)
	} else {
		c.series, tileOf = fourier.New(modes.Grid.Size, len(atoms)*len(atoms), keys)
	}
	if modes.Bands <= maxBundledBands {
		c.real = c.series.Real()
	}
	c.counts, c.terms = fourier.Gather(c.series.Tiles, tileOf, terms)
	c.findMirrored(keys, tileOf, twinOf)
	// Constants that fill a supercell outgrow the caches, so the blocks are put in the order in which they are read.
	starts, next := fourier.Starts(c.counts), int32(0)
	for _, own := range []bool{true, false} {
		for tile, count := range c.counts {
			for i := starts[tile]; i < starts[tile+1] && own == (c.ownCounts[tile] == count); i++ {
				exchanged[next] = c.blocks[c.terms[i].Factor]
				c.terms[i].Factor = next
				next++
			}
			if own {
				c.ownTerms = append(c.ownTerms, c.terms[starts[tile]:][:c.ownCounts[tile]]...)
			}
		}
	}
	c.blocks = exchanged
	return c
}

// findMirrored takes the key, the tile and the exchanged block of each block.
func (c *coupling) findMirrored(keys []fourier.Key, tileOf, twinOf []int32) {
	c.ownCounts = slices.Clone(c.counts)
	for block := 0; block < len(keys) && !c.ordered; block++ {
		if from, tile := tileOf[block], tileOf[twinOf[block]]; from < tile && c.ownCounts[tile] > 0 {
			c.ownCounts[tile] = 0
			c.mirrored = append(c.mirrored, mirroredTile{tile, from, keys[block].Cell})
		}
	}
}

// fillMirrored completes the tiles that have been contracted. spare is room for one.
func (c *coupling) fillMirrored(kernels *simd.Kernels, tiles, spare []float64, phases *fourier.Phases) {
	size := 2 * kernels.Lanes
	one, term, factor := []int32{1}, []simd.Term{{}}, []complex128{0}
	for _, m := range c.mirrored {
		term[0].Source, factor[0] = m.from, phases.Of(m.cell)
		kernels.FourierSum(spare, tiles, one, term, factor)
		for element := range 9 {
			copy(tiles[(9*int(m.tile)+element)*size:][:size], spare[(element%3*3+element/3)*size:])
		}
	}
}

// average replaces the blocks by their mean with the exchanged ones, if the two nearly agree.
// It reports whether it did.
func average(blocks, exchanged [][27]float64) bool {
	var change, size float64
	for b := range blocks {
		for i, phi := range &blocks[b] {
			change += (phi - exchanged[b][i]) * (phi - exchanged[b][i])
			size += phi * phi
		}
	}
	if change > exchangeTolerance*exchangeTolerance*size {
		return false
	}
	for b := range blocks {
		for i, phi := range &exchanged[b] {
			blocks[b][i] = (blocks[b][i] + phi) / 2
		}
	}
	return true
}
