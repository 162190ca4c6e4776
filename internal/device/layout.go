package device

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/umklapp-bte/umklapp/internal/device/carve"
	"github.com/umklapp-bte/umklapp/internal/device/domain"
	"github.com/umklapp-bte/umklapp/internal/format/devicefile"
	"github.com/umklapp-bte/umklapp/internal/stencil"
)

const nanometre = carve.Nanometre

// layout is a file's structure on its grid.
type layout struct {
	stencil.Grid         // the one that the results show
	Dimensions   int     // the first so many axes are used
	Material     []int16 // [cell]: the file's material that fills most of it, or Void
	part         []int32 // [cell]: the part that it shows, or Outside

	// solid is what the solvers see. Its grid has a single cell along each axis on which nothing can depend.
	solid   domain.Structure
	sources []source
	base    float64 // K; the solvers count temperatures from it
}

func newLayout(f *devicefile.File, m *mesh, c *catalogue) (*layout, error) {
	l := &layout{Dimensions: f.Dimensions, base: baseTemperature(f)}
	for axis := range m {
		edges := m[axis].edges()
		if distinct := slices.Compact(slices.Clone(edges)); len(distinct) < len(edges) {
			const remedy = "use larger cells, or move the structure to the origin"
			return nil, f.Grid.Fault("finest", remedy, "the cells along %c are lost in rounding", devicefile.Axes[axis])
		}
		l.Edges[axis] = edges
		l.Periodic[axis] = m[axis].periodic
	}
	flat, err := l.flatAxes(f, c)
	if err != nil {
		return nil, err
	}
	if err := l.carve(f, c, flat, flat); err != nil {
		return nil, err
	}
	if err := l.addSources(f); err != nil {
		return nil, err
	}
	l.chooseShownParts(f, c)
	return l, l.checkSinks(f)
}

// carve cuts the structure into parts, with a single cell along some axes, of which some are flat.
func (l *layout) carve(f *devicefile.File, c *catalogue, single, flat [3]bool) error {
	s := &l.solid
	*s = domain.Structure{Grid: l.Grid, Flat: flat, Materials: c.materials, Resistances: c.resistances}
	for axis, edges := range l.Edges {
		if single[axis] {
			s.Edges[axis] = []float64{edges[0], edges[len(edges)-1]}
		}
	}
	for _, w := range f.Walls {
		if w.Type == devicefile.Periodic {
			s.Drop[w.Sides[0]/2] += w.Drop
		}
	}
	boxes := slices.Clone(f.Boxes)
	for i := range boxes {
		boxes[i].Material = c.standsFor(boxes[i].Material)
	}
	carve.Fill(s, boxes)
	if len(s.Parts) == 0 {
		const remedy = "put the void boxes after the solid ones, and make them smaller"
		return boxes[len(boxes)-1].Fault("material", remedy, "nothing solid is left")
	}
	return l.addWalls(f)
}

// flatAxes finds those along which nothing changes, and whose ends are periodic or perfect mirrors. Phonons that fly
// along such an axis for ever would take many sweeps to settle.
func (l *layout) flatAxes(f *devicefile.File, c *catalogue) (flat [3]bool, err error) {
	var uniform, periodic [3]bool
	for axis := range uniform {
		uniform[axis] = axis >= f.Dimensions || l.isUniform(f, axis)
		periodic[axis] = uniform[axis] && l.Periodic[axis]
	}
	if uniform == periodic {
		return uniform, nil
	}
	if err := l.carve(f, c, uniform, periodic); err != nil {
		return flat, err
	}
	for _, surface := range l.solid.Surfaces {
		if surface.IsWall() && surface.Side != domain.Oblique && !l.solid.Walls[surface.Wall].IsMirror() {
			uniform[surface.Side.Axis()] = false
		}
	}
	return uniform, nil
}

// isUniform reports whether no box, source or wall starts or ends within the structure along an axis.
func (l *layout) isUniform(f *devicefile.File, axis int) bool {
	start, end := l.Edges[axis][0], l.Edges[axis][len(l.Edges[axis])-1]
	inside := func(x float64) bool { return x*nanometre > start && x*nanometre < end }
	ends := func(r devicefile.Region) bool { return inside(r.From[axis]) || inside(r.To[axis]) }
	return !slices.ContainsFunc(f.Boxes, func(b devicefile.Box) bool {
		return ends(b.Region) || axis < 2 && b.Shape != devicefile.Rectangle
	}) && !slices.ContainsFunc(f.Sources, func(s devicefile.Source) bool {
		return ends(s.Region) || axis == 0 && s.Period != 0
	}) && !slices.ContainsFunc(f.Walls, func(w devicefile.Wall) bool { return ends(w.Region) })
}

// chooseShownParts gives each cell its largest part. A cell that is mostly empty is shown as empty.
func (l *layout) chooseShownParts(f *devicefile.File, c *catalogue) {
	s := &l.solid
	largest, filled := slices.Repeat([]int32{domain.Outside}, s.Cells()), make([]float64, s.Cells())
	for part, p := range slices.Backward(s.Parts) {
		cell := s.Index(p.Position())
		largest[cell] = int32(part)
		filled[cell] += p.Volume / s.Volume(p.Position())
	}
	least, size := min(0.5, slices.Max(filled)), s.Size()
	l.part = slices.Repeat([]int32{domain.Outside}, l.Cells())
	l.Material = slices.Repeat([]int16{domain.Void}, l.Cells())
	for cell, at := range l.All {
		if own := s.Index([3]int{at[0] % size[0], at[1] % size[1], at[2] % size[2]}); filled[own] >= least {
			l.part[cell] = largest[own]
			l.Material[cell] = s.Parts[largest[own]].Material
		}
	}
	for _, box := range f.Boxes {
		if c.hasTwin(box.Material) {
			l.showTwin(box, c.standsFor(box.Material))
		}
	}
}

// showTwin gives a box's own material to its cells, where the solvers see another that stands for it.
func (l *layout) showTwin(box devicefile.Box, standIn int) {
	for first, end := range carve.RowsIn(&l.Grid, box.Region) {
		for cell := first; cell < end; cell++ {
			if l.IsSolid(cell) && int(l.solid.Parts[l.part[cell]].Material) == standIn {
				l.Material[cell] = int16(box.Material)
			}
		}
	}
}

// IsSolid reports whether a cell shows a material.
func (l *layout) IsSolid(cell int) bool { return l.part[cell] != domain.Outside }

// SolidCells yields the index and the position of each cell that shows a material, in order.
func (l *layout) SolidCells(yield func(cell int, at [3]int) bool) {
	for cell, at := range l.All {
		if l.IsSolid(cell) && !yield(cell, at) {
			return
		}
	}
}

// riseIn is a solid cell's temperature over the base, in K, from those of the parts. Along a flat axis it adds the
// fall that a drop makes.
func (l *layout) riseIn(temperature []float64, at [3]int) float64 {
	rise := temperature[l.part[l.Index(at)]]
	for axis, flat := range l.solid.Flat {
		if flat && l.solid.Drop[axis] != 0 {
			rise -= l.solid.Drop[axis] * (l.Centre(axis, at[axis]) - l.solid.Centre(axis, 0)) / l.Length(axis)
		}
	}
	return rise
}

// hottest returns the highest rise of a solid cell, and its position: the middle one, if several are as hot.
func (l *layout) hottest(s *domain.Solution) (highest float64, peak [3]int) {
	const tie = 1e-6
	highest = math.Inf(-1)
	for _, at := range l.SolidCells {
		highest = max(highest, l.riseIn(s.Temperature, at))
	}
	var peaks [][3]int
	for _, at := range l.SolidCells {
		if !(highest-l.riseIn(s.Temperature, at) > tie*math.Abs(highest)) {
			peaks = append(peaks, at)
		}
	}
	return highest, peaks[len(peaks)/2]
}

// position is a cell's centre along the axes in use, in nm.
func (l *layout) position(at [3]int) []float64 { return centreOf(&l.Grid, at, l.Dimensions) }

func centreOf(g *stencil.Grid, at [3]int, dimensions int) (point []float64) {
	for axis := range dimensions {
		point = append(point, g.Centre(axis, at[axis])/nanometre)
	}
	return point
}

// formatPoint words a position in nm.
func formatPoint(point []float64) string {
	var coordinates []string
	for axis, x := range point {
		coordinates = append(coordinates, fmt.Sprintf("%c = %.6g", devicefile.Axes[axis], x))
	}
	return strings.Join(coordinates, ", ") + " nm"
}
