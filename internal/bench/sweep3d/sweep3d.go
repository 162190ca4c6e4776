// Package sweep3d solves the Sweep3D benchmark: one group of particles in a box of uniform cells, by source iteration.
package sweep3d

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/umklapp-bte/umklapp/internal/badinput"
	"github.com/umklapp-bte/umklapp/internal/compute"
	"github.com/umklapp-bte/umklapp/internal/memory"
	"github.com/umklapp-bte/umklapp/internal/mpi"
	"github.com/umklapp-bte/umklapp/internal/sweep"
)

// The cross sections, which are the same everywhere.
const (
	sigmaTotal  = 1
	sigmaZeroth = 0.5
	sigmaFirst  = 0.2
)

// ordinates returns the benchmark's S4 or S6 set. Its z cosines are computed, and its weights are not renormalised.
func ordinates(count int) []sweep.Ordinate {
	a, b := 0.30163878, 0.90444905
	rows := [][3]float64{{a, b, 1.0 / 3}, {b, a, 1.0 / 3}, {a, a, 1.0 / 3}}
	if count == 6 {
		const a, b, c, corner, side = 0.23009194, 0.68813432, 0.94557676, 0.16944656, 0.16388677
		rows = [][3]float64{{a, c, corner}, {b, b, side}, {a, b, side}, {c, a, corner}, {b, a, side}, {a, a, corner}}
	}
	var set []sweep.Ordinate
	for _, row := range rows {
		mu, eta := row[0], row[1]
		set = append(set, sweep.Ordinate{
			Cosines: [3]float64{mu, eta, math.Sqrt(1 - mu*mu - eta*eta)},
			Weight:  row[2] / 8,
		})
	}
	return set
}

// column is one rank's part of the problem.
type column struct {
	*Deck
	engine       *sweep.Engine
	columns      sweep.Columns
	origin, size [3]int
}

// Solve runs a deck. Under MPI every rank calls it, and gets the whole result; the budget of memory is a node's.
func Solve(ctx context.Context, deck Deck, machine compute.Machine) (*Result, error) {
	world := mpi.From(ctx)
	c, err := newColumn(&deck, world, machine)
	if err != nil {
		return nil, err
	}
	defer c.engine.Close()
	for cell, at := range c.positions {
		c.engine.Scattering[cell] = sweep.Scattering{Zeroth: sigmaZeroth, First: 3 * sigmaFirst * float64(deck.Order)}
		c.engine.Cells[cell].Total = sigmaTotal
		if deck.inSource(0, at[0]) && deck.inSource(1, at[1]) && deck.inSource(2, at[2]) {
			c.engine.Cells[cell].Fixed = 1
		}
	}
	clear(c.engine.Tallies) // its pages are mapped before the clock starts
	if err := world.Barrier(); err != nil {
		return nil, err
	}

	r := &Result{
		Format: 1, Cells: deck.Cells, Directions: 8 * deck.Directions, Ranks: world.Size(),
		Columns: c.columns.Counts, Threads: machine.Threads, Backend: machine.Backend(), Hardware: machine.Hardware(),
	}
	began, finished := time.Now(), false
	err = c.engine.Iterate(ctx, deck.fixes, func(n int, step sweep.Step) bool {
		r.Errors = append(r.Errors, step.Change)
		r.Fixups = append(r.Fixups, step.Fixups)
		r.Seconds = time.Since(began).Seconds()
		finished = deck.finished(n, step.Change)
		return finished || n == maxIterations
	})
	if err != nil {
		return nil, err
	}
	if !finished {
		return nil, fmt.Errorf("the error is still %.3g after %d iterations; raise the stopping control in %s",
			slices.Min(r.Errors), maxIterations, deck.Name)
	}
	r.Grind = 1e9 * r.Seconds / float64(len(r.Errors)*r.Directions) / float64(deck.Cells[0]*deck.Cells[1]*deck.Cells[2])
	return r, c.balance(world, r)
}

func newColumn(deck *Deck, world *mpi.World, machine compute.Machine) (*column, error) {
	columns, err := sweep.Divide(world, deck.Cells, deck.Processes)
	if err != nil {
		return nil, err
	}
	c := &column{Deck: deck, columns: columns}
	for axis, n := range deck.Cells {
		from, to := columns.Range(axis, n)
		c.origin[axis], c.size[axis] = from, to-from
	}
	box := sweep.Box{Size: c.size, Widths: deck.Widths, Mirror: deck.Mirror}
	need := float64(world.NodeSize()) * sweep.Bytes(box, deck.Directions, machine.Threads)
	if need > float64(machine.Memory) {
		return nil, &badinput.Error{
			File: deck.Name,
			Problem: fmt.Sprintf("%d × %d × %d cells need %s, and the budget is %s",
				deck.Cells[0], deck.Cells[1], deck.Cells[2], memory.Format(int64(need)), memory.Format(machine.Memory)),
			Remedy: "use fewer cells or more nodes, or raise --memory",
		}
	}
	c.engine, err = sweep.New(box, ordinates(deck.Directions), columns,
		sweep.Hardware{Kernels: machine.Kernels, Threads: machine.Threads, Card: machine.Card})
	return c, err
}

// positions yields each of the column's cells, with its place in the whole box.
func (c *column) positions(yield func(cell int, at [3]int) bool) {
	nx, ny := c.size[0], c.size[1]
	for row := range ny * c.size[2] {
		at := [3]int{c.origin[0], c.origin[1] + row%ny, row / ny}
		for i := range nx {
			if !yield(i+nx*row, [3]int{at[0] + i, at[1], at[2]}) {
				return
			}
		}
	}
}
