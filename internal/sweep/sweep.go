// Package sweep solves Ω·∇ψ + σψ = S for discrete directions Ω, by diamond differences on a box of cells.
//
// A sweep visits the cells downwind, one octant of directions at a time. On the cores the rows of a strip fill the
// vector lanes, and the strips follow each other through the threads. A GPU takes one diagonal plane of cells
// at a time. Ranks own columns, and pass on blocks of planes. Neither threads nor ranks change a digit in any cell.
package sweep

import (
	"unsafe"

	"github.com/umklapp-bte/umklapp/internal/gpu"
	"github.com/umklapp-bte/umklapp/internal/memory"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

// Cell holds the cross section and the source of a cell.
type Cell = simd.Cell

// Tally holds a cell's sums over all directions.
type Tally = simd.Tally

// Ordinate is a direction of the first octant, and stands for its eight mirror images too.
type Ordinate struct {
	Cosines [3]float64 // |Ω_d|
	Weight  float64    // of each image
}

// Hardware says where an engine works.
type Hardware struct {
	Kernels *simd.Set
	Threads int       // at least 1
	Card    *gpu.Info // nil for the cores
}

// Engine sweeps one box. It serves one caller at a time.
type Engine struct {
	Box
	Cells      []Cell       // set by the caller, as is
	Scattering []Scattering // that of each cell
	Tallies    []Tally      // of the last sweep

	ordinates []Ordinate
	// fronts is the faces that the wave has reached in each line of cells: [axis][quadrant][line][ordinate], with the
	// lines in the order of their cells. The octant that goes up an axis starts where its mirror image has ended.
	fronts   []float64
	starts   [4]int // of each axis among the fronts, and their end
	together octant // how many octants make a pass, which goes through the rows once
	columns  Columns
	backend  backend
}

// backend is the cores or a card. A card works on copies of the engine's arrays.
type backend interface {
	// load and store take the engine's arrays, and give them back.
	load() error
	store() error
	// sweepPlanes takes the pass that starts with an octant through some planes, which are counted downwind along z.
	sweepPlanes(first octant, planes span, fixup bool)
	// finish ends a sweep, and renews the sources.
	finish() (Step, error)
	// fetch and put bring a part of the fronts up to date, in the engine and in the backend.
	fetch(part span) error
	put(part span)
	close()
}

type span struct{ from, to int }

// New prepares to sweep a box, which is this rank's if there is more than one column.
func New(box Box, ordinates []Ordinate, columns Columns, hardware Hardware) (*Engine, error) {
	e := &Engine{Box: box, ordinates: ordinates, columns: columns, together: 2}
	if columns.Counts[0] > 1 {
		e.together = 1
	}
	e.Cells = records[Cell](box.cells(), spareCells(box, hardware.Threads))
	e.Tallies = records[Tally](box.cells(), spareCells(box, hardware.Threads))
	e.Scattering = records[Scattering](box.cells(), 0)
	for axis := range 3 {
		e.starts[axis+1] = e.starts[axis] + quadrants*box.faces(axis)*len(ordinates)
	}
	e.fronts = memory.Floats(e.starts[3])
	if hardware.Card == nil {
		e.backend = newCores(e, hardware.Kernels.Widest, hardware.Threads)
		return e, nil
	}
	var err error
	e.backend, err = openCard(e, *hardware.Card)
	return e, err
}

// Bytes bounds the host memory of an engine.
func Bytes(box Box, ordinates, threads int) float64 {
	const perCell = unsafe.Sizeof(Cell{}) + unsafe.Sizeof(Tally{}) + unsafe.Sizeof(Scattering{})
	fronts := quadrants * ordinates * (box.faces(0) + box.faces(1) + box.faces(2))
	return float64(perCell)*float64(box.cells()+spareCells(box, threads)) +
		8*float64(fronts+threads*workerNumbers(box.Size[0], ordinates))
}

// Close frees the card, if there is one.
func (e *Engine) Close() { e.backend.close() }

// front is where an octant's front along an axis starts.
func (e *Engine) front(o octant, axis int) int {
	return e.starts[axis] + o.quadrant(axis)*(e.starts[axis+1]-e.starts[axis])/quadrants
}

// dark reports whether nothing enters the box along an axis. Otherwise the front holds the inflow.
func (e *Engine) dark(o octant, axis int) bool {
	mirrored := o.rises(axis) && e.Mirror[axis]
	return !mirrored && e.columns.Neighbour(o.entry(axis)) < 0
}

// Outflows returns Σ w Ω_d ψ of the last sweep for each face at the high end of an axis, where nothing enters.
func (e *Engine) Outflows(axis int) []float64 {
	currents, n := make([]float64, e.faces(axis)), len(e.ordinates)
	for i, psi := range e.fronts[e.starts[axis]:e.starts[axis+1]] {
		ordinate := &e.ordinates[i%n]
		currents[i/n%len(currents)] += ordinate.Weight * ordinate.Cosines[axis] * psi
	}
	return currents
}
