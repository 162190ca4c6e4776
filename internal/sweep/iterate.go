package sweep

import (
	"context"
	"math"

	"github.com/umklapp-bte/umklapp/internal/mpi"
)

// Scattering makes a cell's next source from its tally: Isotropic = Zeroth × Flux, and Linear = First × Current.
type Scattering struct {
	Zeroth, First float64
	flux          float64 // of the iteration before
}

// Step is the outcome of one source iteration, over all ranks.
type Step struct {
	Change float64 // the largest |new − old| / |new| of a flux that is not 0
	Fixups int
}

func (s *Step) merge(other Step) {
	s.Change = max(s.Change, other.Change)
	s.Fixups += other.Fixups
}

// Iterate sweeps and scatters in turn, until done says so. It counts the iterations from 1.
// The arrays stay on a card until the end.
func (e *Engine) Iterate(ctx context.Context, fixup func(n int) bool, done func(n int, step Step) bool) error {
	if err := e.backend.load(); err != nil {
		return err
	}
	for n := 1; ; n++ {
		own, err := e.sweep(ctx, fixup(n))
		if err != nil {
			return err
		}
		all, err := mpi.Gather(e.columns.world, own)
		if err != nil {
			return err
		}
		var step Step
		for _, part := range all {
			step.merge(part)
		}
		if done(n, step) {
			return e.backend.store()
		}
	}
}

// scatter renews the sources of some cells.
func scatter(cells []Cell, tallies []Tally, scattering []Scattering) Step {
	var change, fixups float64
	tallies, scattering = tallies[:len(cells)], scattering[:len(cells)]
	for i := range cells {
		cell := &cells[i]
		tally := &tallies[i]
		s := &scattering[i]
		// Few cells pass the first test, which spares the others a division.
		if moved, bound := tally.Flux-s.flux, change*tally.Flux; (moved > bound || moved+bound < 0) && tally.Flux != 0 {
			change = max(change, math.Abs(moved/tally.Flux))
		}
		s.flux = tally.Flux
		fixups += tally.Fixups
		cell.Isotropic = s.Zeroth * tally.Flux
		cell.Linear[0] = s.First * tally.Current[0]
		cell.Linear[1] = s.First * tally.Current[1]
		cell.Linear[2] = s.First * tally.Current[2]
	}
	return Step{change, int(fixups)}
}
