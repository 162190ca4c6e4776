package fourier

import (
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/memory"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

// LineCursor evaluates a real series line by line. It takes the tiles' lanes apart, so that none of its work is idle.
// A long series outgrows the caches, so the cursor sums a group of neighbouring planes, or lines, in one pass.
type LineCursor struct {
	*RealSeries
	Pitch int       // from one term to the next; a term is the 18 numbers of a tile for each lane in use
	Lines []float64 // the terms of the last HeldGroups groups of lines

	kernels *simd.Kernels // for the terms, in which there are no lanes
	tile    []float64
	terms   []float64 // of the whole series
	planes  []float64 // the terms of one group of planes,
	plane   int       // and its number
	group   Group     // the last of Lines,
	place   int       // and its place there
}

// HeldGroups is how many groups of lines a LineCursor holds.
const HeldGroups = 2

// Group names some lines that are summed together.
type Group [2]int

// GroupOf returns that of the line through the point k.
func GroupOf(k [3]int) Group { return Group{k[1] / simd.AxisPoints, k[2]} }

// pitch is that of a LineCursor with so many lanes in use.
func pitch(used int, kernels *simd.Kernels) int {
	return linalg.RoundUp(18*used, simd.AxisVectors*kernels.Lanes)
}

// CursorBytes is about what a LineCursor holds.
func (p *RealSeries) CursorBytes(used int, kernels *simd.Kernels) int64 {
	terms := len(p.Axes[2].Functions) + simd.AxisPoints*(len(p.Axes[1].Functions)+HeldGroups*len(p.Axes[0].Functions))
	return 8 * int64(terms*pitch(used, kernels))
}

// NewLineCursor makes room for so many lanes in use.
func (p *RealSeries) NewLineCursor(used int, kernels *simd.Kernels) *LineCursor {
	const tile = 18 * simd.MaxLanes
	room := func(axis, points int) []float64 {
		return memory.Floats(points*len(p.Axes[axis].Functions)*pitch(used, kernels) + tile)
	}
	return &LineCursor{
		RealSeries: p, kernels: kernels, tile: memory.Floats(tile),
		terms: room(2, 1), planes: room(1, simd.AxisPoints), Lines: room(0, HeldGroups*simd.AxisPoints),
	}
}

// Start gives the series its tiles. They are vectors of the given kernels, whose first so many lanes are in use.
func (c *LineCursor) Start(kernels *simd.Kernels, tiles []float64, used int) {
	c.Pitch, c.plane, c.group = pitch(used, c.kernels), -1, Group{-1, -1}
	lanes, parts := []int{0, 1, 2, 3, 4, 5, 6, 7}, c.convert.Terms
	for term, count := range c.convert.Counts {
		kernels.FourierSum(c.tile, tiles, c.convert.Counts[term:term+1], parts, c.convert.Phases)
		// The next term overwrites the idle lanes.
		kernels.FromLanes(c.terms[term*c.Pitch:], c.tile, lanes, 18, 18, 0, false)
		parts = parts[count:]
	}
}

// Line returns where Lines has the terms of the line through the point k.
func (c *LineCursor) Line(k [3]int) int {
	const points = simd.AxisPoints
	size := len(c.Axes[0].Functions) * c.Pitch
	if group := GroupOf(k); group != c.group {
		c.group, c.place = group, (c.place+1)%HeldGroups
		c.sum(1, c.Lines[c.place*points*size:], c.planeAt(k[2]), group[0]*points)
	}
	return (c.place*points + k[1]%points) * size
}

// planeAt returns the terms of a plane.
func (c *LineCursor) planeAt(k int) []float64 {
	const points = simd.AxisPoints
	if k/points != c.plane {
		c.plane = k / points
		c.sum(2, c.planes, c.terms, c.plane*points)
	}
	return c.planes[k%points*len(c.Axes[1].Functions)*c.Pitch:]
}

// sum sums over an axis, at the points from first on.
func (c *LineCursor) sum(axis int, out, terms []float64, first int) {
	a := &c.Axes[axis]
	c.kernels.AxisSums(out, terms, a.Basis[first*a.Stride:], a.Counts, a.Functions, a.Stride, c.Pitch)
}
