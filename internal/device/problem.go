package device

import (
	"context"
	"math"
	"runtime"

	"github.com/umklapp-bte/umklapp/internal/device/boltzmann"
	"github.com/umklapp-bte/umklapp/internal/device/diffusion"
	"github.com/umklapp-bte/umklapp/internal/memory"
	"github.com/umklapp-bte/umklapp/internal/mpi"
)

const (
	// bytesPerCell bounds what the layout, the solutions and the output files take.
	bytesPerCell = 700
	// maxCells keeps every part and face within the solvers' indices.
	maxCells = 1 << 28
	// cellsToMeasure is the size up to which a grid is laid out only to learn how much memory it needs.
	cellsToMeasure = 500_000
)

// problem is a device at one resolution, ready to be solved.
type problem struct {
	resolution
	*catalogue
	layout    *layout
	tolerance float64
	sweeps    *boltzmann.Solver // nil for Fourier's law alone, and once it is released
	most      int               // the most directions that any group has; 0 if no phonons are followed
	onCard    bool              // its sweeps run on a card
}

func (r *run) cores() diffusion.Cores {
	return diffusion.Cores{Kernels: r.machine.Kernels, Threads: r.machine.Threads}
}

// pose lays the device out, and checks all that can be checked before solving. If it needs more memory than the
// budget, the refusal states the whole need, or a lower bound where that would take long to find.
func (r *run) pose(ctx context.Context, at resolution, tolerance float64) (*problem, error) {
	if r.catalogues[at.grouping] == nil {
		r.catalogues[at.grouping] = r.catalogueAt(at.grouping)
	}
	p := &problem{resolution: at, catalogue: r.catalogues[at.grouping], tolerance: tolerance}
	depth := r.penetrationDepth(p.catalogue)
	grid := newMesh(r.file, at.grid, depth)
	cells := grid.cells()
	if cells > maxCells {
		const problem = "the grid is too large for memory: it has %.3g cells, and %.3g is the most"
		return nil, r.file.Fault("grid", coarsenGrid, problem, cells, float64(maxCells))
	}
	// A grid that cannot fit is not laid out. Its need is bounded by that of a coarser one, in proportion to the cells.
	least := cells * (bytesPerCell + diffusion.BytesPerCell)
	tooLarge := least > float64(r.machine.Memory)
	if tooLarge && cells > cellsToMeasure {
		grid = grid.scaled(math.Pow(cellsToMeasure/cells, 1/float64(r.file.Dimensions)))
	}
	// Every face is a plane even of the coarser grid, so that of many boxes may still be too large to lay out.
	need, bound := least, "at least "
	if !tooLarge || grid.cells() <= 2*cellsToMeasure {
		if err := r.layOut(ctx, p, &grid); err != nil {
			return nil, err
		}
		need, bound = max(least, r.bytesOf(p)*cells/grid.cells()), ""
	}
	largest := []float64{need, need - float64(r.machine.Memory)}
	if err := mpi.From(ctx).Max(largest); err != nil || largest[1] <= 0 {
		return p, err
	}
	remedy := coarsenGrid
	if p.most > 0 {
		remedy += ", or use fewer directions or groups"
	}
	const problem = "the grid is too large for memory: its %.0f cells need %s%s, and the budget (--memory) is %s"
	const roundedUp = 1.01 // so that the figure, as it is printed, is enough
	return nil, r.file.Fault("grid", remedy, problem, cells, bound, memory.Format(int64(roundedUp*largest[0])+1<<20),
		memory.Format(r.machine.Memory))
}

const coarsenGrid = "raise finest, coarsest or growth in [grid], lower refine, or use fewer boxes"

func (m *mesh) cells() float64 { return m[0].cells() * m[1].cells() * m[2].cells() }

// layOut gives a problem its layout, and plans its sweeps.
func (r *run) layOut(ctx context.Context, p *problem, grid *mesh) (err error) {
	p.layout, err = newLayout(r.file, grid, p.catalogue)
	if err != nil {
		return err
	}
	if err := r.checkTime(p.layout); err != nil || !r.wantsBoltzmann() {
		return err
	}
	solver := r.file.Solver
	directions := boltzmann.Directions{Count: solver.Directions, Dimensions: r.file.Dimensions, Fineness: p.directions}
	p.sweeps, err = boltzmann.New(ctx, &p.layout.solid, boltzmann.Options{
		Cores:      r.cores(),
		Card:       r.card,
		Directions: directions,
		Tolerance:  p.tolerance,
		MaxSweeps:  solver.MaxSweeps,
		Progress:   r.options.Progress,
	})
	if err != nil {
		return err
	}
	p.most, p.onCard = p.sweeps.MostDirections(), p.sweeps.UsesCard()
	return nil
}

// bytesOf bounds the memory that this rank takes for a problem.
func (r *run) bytesOf(p *problem) float64 {
	solver := float64(diffusion.BytesPerCell * p.layout.solid.Cells())
	if p.sweeps != nil {
		solver = p.sweeps.Bytes(r.variesInTime())
	}
	return solver + float64(bytesPerCell*p.layout.Cells())
}

// solveProblem solves the equation that was asked for, which comes first, and if all is set Fourier's law too.
// It lets go of the memory of the sweeps.
func (r *run) solveProblem(ctx context.Context, p *problem, trial, all bool) (solutions []solution, err error) {
	if p.sweeps != nil {
		s, err := r.solve(ctx, p, "Boltzmann", p.sweeps, trial)
		p.sweeps = nil
		if !trial {
			runtime.GC() // so that the trials and the files take the memory of GMRES, and do not add to it
		}
		r.card.Release()
		if err != nil || !all {
			return []solution{s}, err
		}
		solutions = append(solutions, s)
	}
	s, err := r.solve(ctx, p, "Fourier", fourierEquation{&p.layout.solid, r.cores()}, trial)
	return append(solutions, s), err
}
