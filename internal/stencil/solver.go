package stencil

import (
	"context"
	"slices"

	"github.com/umklapp-bte/umklapp/internal/simd"
)

// BytesPerCell bounds the memory of a network with its solver.
const BytesPerCell = 600

// Solver solves a network by conjugate gradients, preconditioned by multigrid. It serves one caller at a time.
type Solver struct {
	top                     *level
	direction, change, zero []float64 // padded
}

// NewSolver prepares the network, which must not change afterwards. A piece without a sink has a solution only if
// its sources cancel, and then only up to a constant: the solver puts its first cell at 0.
func NewSolver(n *Network, set *simd.Set, threads int) *Solver {
	grounded := &Network{n.Grid, n.Link, slices.Clone(n.Sink)}
	piece, count := n.Pieces()
	hasSink := make([]bool, count)
	for cell, p := range piece {
		if n.Sink[cell] > 0 {
			hasSink[p] = true
		}
	}
	for cell, at := range n.Grid.All {
		if p := piece[cell]; p >= 0 && !hasSink[p] {
			hasSink[p] = true
			for side := range Sides {
				if next, link := n.Across(at, side); next != at {
					grounded.Sink[cell] += link
				}
			}
		}
	}
	stretch, narrowest := n.scales()
	top := newLevel(grounded, stretch, 2.01*narrowest, set, threads)
	return &Solver{top, top.field(), top.field(), top.field()}
}

// Cycle sets x to the rough solution for the sources b that one cycle of multigrid gives.
func (s *Solver) Cycle(x, b []float64) {
	copy(s.top.inner(s.top.b), b)
	s.top.cycle()
	copy(x, s.top.inner(s.top.x))
}

// Solve sets x to the solution for the sources b, and returns the number of steps. It stops when the error's energy
// norm, as multigrid estimates it, is within tolerance of the solution's. The thread count changes no digit.
func (s *Solver) Solve(ctx context.Context, x, b []float64, tolerance float64) (steps int, err error) {
	top := s.top
	iteration := ConjugateGradients[float64]{
		Residual:     top.inner(top.b),
		Guess:        top.inner(top.x), // a cycle swaps x an even number of times
		Direction:    top.inner(s.direction),
		Change:       top.inner(s.change),
		Precondition: top.cycle,
		Multiply:     func() { top.relax(s.change, s.direction, s.zero, nil) },
	}
	return iteration.Solve(ctx, x, b, tolerance)
}
