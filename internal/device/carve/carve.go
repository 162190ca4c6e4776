// Package carve cuts a device's boxes into the parts and faces of a grid. A cell through which an ellipse or a polygon
// runs gets a part for each material in it, with the true areas of its faces, and the true normal of its surface.
package carve

import (
	"iter"
	"math"
	"slices"

	"github.com/umklapp-bte/umklapp/internal/device/domain"
	"github.com/umklapp-bte/umklapp/internal/format/devicefile"
	"github.com/umklapp-bte/umklapp/internal/stencil"
)

// Nanometre is the unit of a device file's lengths, in m.
const Nanometre = 1e-9

// carver fills a structure.
type carver struct {
	*domain.Structure
	fill   []int16                   // [cell]: the material of the last plain box that holds it
	shapes map[int][]*devicefile.Box // [cell]: the later shapes that may reach into it, in order
	first  []int32                   // [cell]: its first part; one more entry ends the last cell's
	open   map[int32]*[4]float64     // [part of a cut cell][side along x or y]: the area of its faces there, m²
}

// Fill gives a structure its parts, links and surfaces. Its grid, flat axes and drops must be set, and the faces of the
// boxes must be planes of the grid. All walls are left as wall 0.
func Fill(s *domain.Structure, boxes []devicefile.Box) {
	c := &carver{Structure: s, shapes: map[int][]*devicefile.Box{}, open: map[int32]*[4]float64{}}
	c.fill = slices.Repeat([]int16{domain.Void}, s.Cells())
	for i := range boxes {
		c.lay(&boxes[i])
	}
	for cell, at := range s.All {
		c.addParts(cell, at)
	}
	c.first = append(c.first, int32(len(s.Parts)))
	s.Links = make([]domain.Link, 0, 3*len(s.Parts))
	for cell, at := range s.All {
		c.addFaces(cell, at)
	}
	for cell, at := range s.All {
		if c.shapes[cell] != nil {
			c.addObliques(cell, at)
		}
	}
}

// lay puts a box over the earlier ones.
func (c *carver) lay(box *devicefile.Box) {
	for first, end := range RowsIn(&c.Grid, box.Region) {
		if box.Shape == devicefile.Ellipse || box.Shape == devicefile.Polygon {
			for cell := first; cell < end; cell++ {
				c.shapes[cell] = append(c.shapes[cell], box)
			}
			continue
		}
		row, material := c.fill[first:end], int16(box.Material)
		for i := range row {
			row[i] = material
		}
		for cell := first; cell < end && len(c.shapes) > 0; cell++ {
			delete(c.shapes, cell)
		}
	}
}

// RowsIn yields the cells whose centres lie in a region, as rows along x, each by its first index and its end.
func RowsIn(g *stencil.Grid, r devicefile.Region) iter.Seq2[int, int] {
	var from, to [3]int
	for axis, cells := range g.Size() {
		for from[axis] < cells && g.Centre(axis, from[axis]) < r.From[axis]*Nanometre {
			from[axis]++
		}
		for to[axis] < cells && g.Centre(axis, to[axis]) < r.To[axis]*Nanometre {
			to[axis]++
		}
	}
	return func(yield func(int, int) bool) {
		for k := from[2]; k < to[2]; k++ {
			for j := from[1]; j < to[1]; j++ {
				if start := g.Index([3]int{0, j, k}); !yield(start+from[0], start+to[0]) {
					return
				}
			}
		}
	}
}

// addParts gives a cell a part for each solid in it, the largest first.
func (c *carver) addParts(cell int, at [3]int) {
	c.first = append(c.first, int32(len(c.Parts)))
	shares := []overlap{{[2]int16{c.fill[cell]}, 1}}
	if c.shapes[cell] != nil {
		shares = c.sharesOf(cell, at)
	}
	if len(shares) == 1 { // no shape runs through it
		c.fill[cell] = shares[0].materials[0]
		delete(c.shapes, cell)
	}
	position := [3]int32{int32(at[0]), int32(at[1]), int32(at[2])}
	for _, o := range shares {
		if o.materials[0] == domain.Void {
			continue
		}
		part := domain.Part{At: position, Material: o.materials[0], Cut: len(shares) > 1}
		part.Volume = o.share * c.Volume(at)
		if part.Cut {
			c.open[int32(len(c.Parts))] = new([4]float64)
		}
		c.Parts = append(c.Parts, part)
	}
}

// partOf returns a material's part in a cell, or Outside.
func (c *carver) partOf(cell int, material int16) int32 {
	for part := c.first[cell]; part < c.first[cell+1]; part++ {
		if c.Parts[part].Material == material {
			return part
		}
	}
	return domain.Outside
}

// addFaces adds the faces on a cell's upper sides, and on those lower ones that end the grid.
func (c *carver) addFaces(cell int, at [3]int) {
	for side := range stencil.Sides {
		next, inside := c.Across(at, side)
		if c.Flat[side.Axis()] || inside && side.Sign() < 0 {
			continue
		}
		beyond, plain := -1, [1]overlap{{[2]int16{c.fill[cell], domain.Void}, 1}}
		if inside {
			beyond = c.Index(next)
			plain[0].materials[1] = c.fill[beyond]
		}
		pieces := plain[:]
		if c.shapes[cell] != nil || c.shapes[beyond] != nil {
			pieces = c.piecesOf([2]int{cell, beyond}, [2][3]int{at, next}, side)
		}
		wraps := inside && next[side.Axis()] <= at[side.Axis()]
		for _, piece := range pieces {
			parts := [2]int32{c.partOf(cell, piece.materials[0]), domain.Outside}
			if inside {
				parts[1] = c.partOf(beyond, piece.materials[1])
			}
			c.addFace(parts, side, wraps, piece.share*c.Area(at, side.Axis()))
		}
	}
}

// addFace adds a link or a surface between two parts, of which one may be Outside. side is the first one's.
func (c *carver) addFace(parts [2]int32, side stencil.Side, wraps bool, area float64) {
	axis := side.Axis()
	if parts[0] == domain.Outside {
		parts, side = [2]int32{parts[1], parts[0]}, side^1
	}
	if parts[0] == domain.Outside {
		return
	}
	f := domain.Surface{Parts: parts, Side: side, Area: area}
	f.Normal[axis] = float64(side.Sign())
	for end, part := range parts {
		if part == domain.Outside {
			continue
		}
		f.Depth[end] = c.HalfWidth(part, axis)
		if c.Parts[part].Cut && axis < 2 {
			c.open[part][side^stencil.Side(end)] += area
		}
	}
	switch {
	case f.IsWall():
	case c.Parts[parts[0]].Material == c.Parts[parts[1]].Material:
		c.Links = append(c.Links, domain.Link{Parts: parts, Axis: uint8(axis), Wraps: wraps, Area: area})
		return
	case wraps:
		f.Drop = c.Drop[axis]
	}
	c.Surfaces = append(c.Surfaces, f)
}

// addObliques closes the parts of a cut cell. A part's faces, as vectors, add up to 0, which gives the area and the
// normal of its surface. The smaller parts end at the largest, and what that then still lacks is a wall.
func (c *carver) addObliques(cell int, at [3]int) {
	largest := c.first[cell]
	rest := c.closure(largest)
	for part := largest + 1; part < c.first[cell+1]; part++ {
		vector := c.closure(part)
		rest[0] += vector[0]
		rest[1] += vector[1]
		if f, has := c.oblique(part, vector, at); has {
			f.Parts[1] = largest
			f.Depth[1] = c.leastDepth(at, -f.Depth[0])
			f.Depth[0] = c.leastDepth(at, f.Depth[0])
			c.Surfaces = append(c.Surfaces, f)
		}
	}
	if f, has := c.oblique(largest, rest, at); has && largest < c.first[cell+1] {
		f.Depth[0] = c.leastDepth(at, f.Depth[0])
		c.Surfaces = append(c.Surfaces, f)
	}
}

// closure is the area, as an outward vector in the plane, that a part of a cut cell lacks to be closed.
func (c *carver) closure(part int32) [2]float64 {
	open := c.open[part]
	if open == nil {
		return [2]float64{}
	}
	return [2]float64{open[0] - open[1], open[2] - open[3]}
}

// oblique returns the wall with an area vector, and whether it has any area. Its depth may be negative: by Gauss's
// theorem, twice the volume is the sum over the faces of area × the distance from the cell's centre.
func (c *carver) oblique(part int32, vector [2]float64, at [3]int) (f domain.Surface, has bool) {
	area := math.Hypot(vector[0], vector[1])
	if area <= 1e-10*min(c.Area(at, 0), c.Area(at, 1)) {
		return f, false
	}
	open := c.open[part]
	ofSides := (open[0]+open[1])*c.Width(0, at[0])/2 + (open[2]+open[3])*c.Width(1, at[1])/2
	f = domain.Surface{Parts: [2]int32{part, domain.Outside}, Side: domain.Oblique, Area: area}
	f.Normal = [3]float64{vector[0] / area, vector[1] / area, 0}
	f.Depth[0] = (2*c.Parts[part].Volume - ofSides) / area
	return f, true
}

// leastDepth keeps a surface a little beyond the cell's centre, where a part's temperature lies, and within the cell.
func (c *carver) leastDepth(at [3]int, depth float64) float64 {
	x, y := c.Width(0, at[0]), c.Width(1, at[1])
	return min(max(depth, min(x, y)/20), math.Hypot(x, y)/2)
}
