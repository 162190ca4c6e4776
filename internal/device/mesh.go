package device

import (
	"cmp"
	"math"
	"slices"

	"github.com/umklapp-bte/umklapp/internal/format/devicefile"
)

// mesh is the plan of a grid: its size is known before any of it is made. Lengths are in nm.
type mesh [3]gradedAxis

// gradedAxis is the cells along one axis. They are finest at the planes, and grow geometrically from there, so that at
// the distance x from a plane their size is min(finest + slope·x, coarsest).
type gradedAxis struct {
	planes   []plane // rising; none if the axis is not used
	spans    []span
	periodic bool
	hasDrop  bool
	slope    float64 // ln(growth)
	refine   int
	fineness float64
}

// meshDefaults size the cells where the file does not. The fewer axes vary, the finer they can afford to be.
type meshDefaults struct {
	perGap, perLength, perShape, perPeriod float64 // numbers of cells
	growth                                 float64
	budget                                 float64 // cells in all

	coarseness float64 // 1, or more where the grid would exceed the budget
	depth      float64 // of thermal penetration, nm, or 0
	alone      bool    // the sizes that regions ask for are ignored
}

const (
	// cellsToShowADrop lie along a uniform axis with a drop, for the sake of the maps.
	cellsToShowADrop = 16
	// cellsPerDepth resolve a thermal penetration depth.
	cellsPerDepth = 8
	// cellsPerHeatedGap keep the first cell at a flux wall close to the wall's temperature, which is the peak.
	cellsPerHeatedGap = 100
	// mostCoarseness leaves about one cell between two faces.
	mostCoarseness = 256
)

// newMesh plans a file's grid. The fineness, normally 1, multiplies the number of cells between any two planes. The
// depth is the shortest to which heat penetrates in time, in nm, or 0 in a steady state.
func newMesh(f *devicefile.File, fineness, depth float64) (m mesh) {
	varying := 0
	for axis := range m {
		a := &m[axis]
		if axis >= f.Dimensions {
			a.periodic = true
			continue
		}
		for _, wall := range f.Walls {
			if wall.Type == devicefile.Periodic && slices.Contains(wall.Sides, 2*axis) {
				a.periodic = true
				a.hasDrop = a.hasDrop || wall.Drop != 0
			}
		}
		a.findPlanes(f, axis)
		if !a.isUniform() {
			varying++
		}
	}
	defaults := [...]meshDefaults{
		{perGap: 1e4, perLength: 100, perShape: 48, perPeriod: 128, growth: 1.1, budget: 40000},
		{perGap: 60, perLength: 30, perShape: 48, perPeriod: 48, growth: 1.2, budget: 40000},
		{perGap: 10, perLength: 10, perShape: 16, perPeriod: 24, growth: 1.3, budget: 150000},
	}[max(varying, 1)-1]
	defaults.coarseness = m.coarsenessFor(defaults)
	defaults.depth = depth
	for axis := range f.Dimensions {
		m[axis].chooseSizes(&f.Grid, axis, defaults)
		m[axis].fineness = fineness
	}
	return m
}

// scaled returns the plan with so many times the cells between any two planes.
func (m *mesh) scaled(factor float64) mesh {
	other := *m
	for axis := range other {
		other[axis].fineness *= factor
	}
	return other
}

// coarsenessFor finds the least at which the defaults alone keep to their budget. What a file asks for comes on top, so
// that fine cells in one place never cost those in another.
func (m *mesh) coarsenessFor(d meshDefaults) float64 {
	d.alone = true
	fits := func(coarseness float64) bool {
		d.coarseness = coarseness
		cells := 1.0
		for axis := range m {
			if a := &m[axis]; !a.isUniform() {
				a.chooseSizes(&devicefile.Grid{Refine: 1}, axis, d)
				a.fineness = 1
				cells *= a.cells()
			}
		}
		return cells <= d.budget
	}
	if fits(1) {
		return 1
	}
	low, high := 1.0, float64(mostCoarseness)
	for range 12 {
		if middle := math.Sqrt(low * high); fits(middle) {
			high = middle
		} else {
			low = middle
		}
	}
	return high
}

// isUniform reports whether nothing varies along the axis, so that one cell is exact.
func (a *gradedAxis) isUniform() bool { return a.periodic && len(a.planes) <= 2 && a.spans == nil }

// chooseSizes gives each plane its finest and coarsest cells, from the file or else from the defaults.
func (a *gradedAxis) chooseSizes(g *devicefile.Grid, axis int, d meshDefaults) {
	finest := g.Finest[axis]
	growth := min(math.Pow(d.growth, math.Pow(d.coarseness, 0.25)), 2)
	if finest > 0 {
		growth = d.growth
	}
	a.refine = g.Refine
	a.slope = max(math.Log(cmp.Or(g.Growth, growth)), 1e-12)
	length := a.planes[len(a.planes)-1].at - a.planes[0].at
	coarsest := cmp.Or(g.Coarsest[axis], max(finest, length/d.perLength))
	for i := range a.planes {
		a.planes[i].coarsest = coarsest
	}
	for _, s := range a.spans {
		size := d.sizeWithin(s, finest)
		for i := a.search(s.from); i < len(a.planes) && a.planes[i].at < s.to; i++ {
			a.planes[i].coarsest = min(a.planes[i].coarsest, size)
		}
	}
	for i := range a.planes {
		p := &a.planes[i]
		largest := min(a.planes[max(i-1, 0)].coarsest, a.planes[min(i, max(len(a.planes)-2, 0))].coarsest)
		p.finest = min(d.sizeAt(p, finest, largest), largest)
	}
	a.smooth()
}

// sizeWithin is that of the largest cells in a span. finest is the grid's, or 0.
func (d meshDefaults) sizeWithin(s span, finest float64) float64 {
	switch {
	case s.period > 0:
		return max(s.period/d.perPeriod, finest)
	case s.asked > 0 && !d.alone:
		return s.asked
	}
	cells := d.perShape * s.slenderness / min(math.Sqrt(d.coarseness), 4)
	return max((s.to-s.from)/cells, finest)
}

// sizeAt is that of the cells beside a plane. finest is the grid's, or 0, and largest is what the spans allow there.
func (d meshDefaults) sizeAt(p *plane, finest, largest float64) float64 {
	switch {
	case p.asked > 0 && !d.alone:
		return p.asked
	case finest > 0 && p.role != tangent:
		return finest
	case p.role == idle:
		return largest
	}
	// A crowded grid first forgets the planes that are near only by chance, and then spares the drives.
	gap := p.gap * math.Pow(p.localGap/p.gap, 1-math.Pow(d.coarseness, -4))
	size := gap / d.perGap * d.coarseness
	switch {
	case p.role == tangent:
		return max(gap/4*d.coarseness, largest/4, finest) // for the neck between two shapes
	case p.driven:
		size = min(size/math.Sqrt(d.coarseness), gap/5)
	}
	if p.heated {
		size = min(size, gap/cellsPerHeatedGap)
	}
	if p.driven && d.depth > 0 {
		return min(size, d.depth/cellsPerDepth)
	}
	return size
}

// smooth makes no plane's cells larger than those that grow from another plane, also across a periodic end.
func (a *gradedAxis) smooth() {
	planes, last := a.planes, len(a.planes)-1
	for range 2 {
		for i := range last {
			grown := planes[i].finest + a.slope*(planes[i+1].at-planes[i].at)
			planes[i+1].finest = min(planes[i+1].finest, grown)
		}
		for i := last; i > 0; i-- {
			grown := planes[i].finest + a.slope*(planes[i].at-planes[i-1].at)
			planes[i-1].finest = min(planes[i-1].finest, grown)
		}
		if !a.periodic || planes[0].asked > 0 || planes[last].asked > 0 {
			return
		}
		planes[0].finest = min(planes[0].finest, planes[last].finest)
		planes[last].finest = planes[0].finest
	}
}

// cellsWithin is ∫dx/size from a plane to a distance.
func (a *gradedAxis) cellsWithin(p *plane, coarsest, distance float64) float64 {
	growing := min(distance, (coarsest-p.finest)/a.slope)
	return math.Log1p(a.slope*growing/p.finest)/a.slope + (distance-growing)/coarsest
}

// distanceOf is the inverse of cellsWithin.
func (a *gradedAxis) distanceOf(p *plane, coarsest, cells float64) float64 {
	growing := min(cells, math.Log(coarsest/p.finest)/a.slope)
	return p.finest*math.Expm1(a.slope*growing)/a.slope + (cells-growing)*coarsest
}

// interval is the stretch between two neighbouring planes, measured as ∫dx/size.
type interval struct {
	low, high *plane
	fromLow   float64 // the part whose cells grow from the lower plane
	whole     float64
	cells     float64 // how many it gets: whole, rounded up and refined
}

// intervalAfter returns the one that starts at the i-th plane.
func (a *gradedAxis) intervalAfter(i int) interval {
	in := interval{low: &a.planes[i], high: &a.planes[i+1]}
	length := in.high.at - in.low.at
	sizesMeet := (length + (in.high.finest-in.low.finest)/a.slope) / 2
	sizesMeet = min(max(sizesMeet, 0), length)
	in.fromLow = a.cellsWithin(in.low, in.low.coarsest, sizesMeet)
	in.whole = in.fromLow + a.cellsWithin(in.high, in.low.coarsest, length-sizesMeet)
	in.cells = max(math.Ceil(in.whole-1e-6), 1) * float64(a.refine)
	in.cells = max(math.Round(in.cells*a.fineness), 1)
	return in
}

// cells is their number, which may be too large for an int.
func (a *gradedAxis) cells() (count float64) {
	switch {
	case a.isUniform() && a.hasDrop:
		return cellsToShowADrop
	case a.isUniform():
		return 1
	}
	for i := range len(a.planes) - 1 {
		count += a.intervalAfter(i).cells
	}
	return count
}

// edges are in m. An axis that is not used is 1 m long, so that results come per unit length.
func (a *gradedAxis) edges() (edges []float64) {
	if a.planes == nil {
		return []float64{0, 1}
	}
	for i := range len(a.planes) - 1 {
		in := a.intervalAfter(i)
		if a.isUniform() {
			in.cells = a.cells()
		}
		edges = append(edges, in.low.at*nanometre)
		for k := 1.0; k < in.cells; k++ {
			edges = append(edges, a.edgeWithin(in, k)*nanometre)
		}
	}
	return append(edges, a.planes[len(a.planes)-1].at*nanometre)
}

// edgeWithin is the coordinate, in nm, at which the k-th cell of an interval starts.
func (a *gradedAxis) edgeWithin(in interval, k float64) float64 {
	if a.isUniform() {
		return in.low.at + (in.high.at-in.low.at)*k/in.cells
	}
	before := in.whole * k / in.cells
	if before <= in.fromLow {
		return in.low.at + a.distanceOf(in.low, in.low.coarsest, before)
	}
	return in.high.at - a.distanceOf(in.high, in.low.coarsest, in.whole-before)
}
