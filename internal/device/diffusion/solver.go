package diffusion

import (
	"context"

	"github.com/umklapp-bte/umklapp/internal/simd"
	"github.com/umklapp-bte/umklapp/internal/stencil"
)

// BytesPerCell bounds the memory of a network with its solver.
const BytesPerCell = stencil.BytesPerCell + 100

// Cores says where a solver works.
type Cores struct {
	Kernels *simd.Set
	Threads int
}

// Solver finds the temperatures x at which a network, with each part's capacity times the complex frequency s, carries
// off the sources b. It takes conjugate gradients under the multigrid of the cells. It serves one caller at a time.
type Solver struct {
	*Network
	s         complex128
	sink      []float64 // [part]: to x = 0, without the capacity, W/K
	cell      []int32   // [part]: the cell that stands for it in the multigrid
	shared    bool      // some cell stands for more than one part
	diagonal  []float64 // [part], W/K; only if shared
	multigrid *stencil.Solver
	x, b      []float64 // [cell]
}

// NewSolver prepares the network, which must not change afterwards. If s is 0, a piece without a sink has a solution
// only if its sources cancel, and then only up to a constant: the solver puts its first part at 0.
func NewSolver(n *Network, s complex128, on Cores) *Solver {
	solver := &Solver{Network: n, s: s, sink: make([]float64, len(n.Parts))}
	for i := range n.Surfaces {
		if f := &n.Surfaces[i]; f.IsWall() {
			solver.sink[f.Parts[0]] += n.Surface[i] * f.Area
		}
	}
	if s == 0 {
		solver.groundFloatingPieces()
	}
	solver.chooseCells()
	solver.multigrid = stencil.NewSolver(solver.onCells(), on.Kernels, on.Threads)
	solver.x, solver.b = make([]float64, n.Cells()), make([]float64, n.Cells())
	return solver
}

// joints yields the two parts of each link and interface, and the conductance between them, in W/K.
func (n *Network) joints(yield func(parts [2]int32, conductance float64) bool) {
	for i := range n.Links {
		if !yield(n.Links[i].Parts, n.Link[i]*n.Links[i].Area) {
			return
		}
	}
	for i := range n.Surfaces {
		if f := &n.Surfaces[i]; !f.IsWall() && !yield(f.Parts, n.Surface[i]*f.Area) {
			return
		}
	}
}

// Floating lists the parts of each connected piece that touches no sink.
func (n *Network) Floating() (floating [][]int32) {
	pieceOf, count := n.Pieces()
	sunk := make([]bool, count)
	for i := range n.Surfaces {
		if f := &n.Surfaces[i]; f.IsWall() && n.Surface[i] > 0 {
			sunk[pieceOf[f.Parts[0]]] = true
		}
	}
	members := make([][]int32, count)
	for part, piece := range pieceOf {
		if !sunk[piece] {
			members[piece] = append(members[piece], int32(part))
		}
	}
	for _, parts := range members {
		if parts != nil {
			floating = append(floating, parts)
		}
	}
	return floating
}

// groundFloatingPieces ties the first part of each to 0, by about the conductance across its cell.
func (s *Solver) groundFloatingPieces() {
	for _, piece := range s.Floating() {
		first := piece[0]
		part := &s.Parts[first]
		for axis, kappa := range s.Kappa[part.Material] {
			width := 2 * s.HalfWidth(first, axis)
			s.sink[first] += kappa * s.Volume(part.Position()) / (width * width)
		}
	}
}

func (s *Solver) capacityOf(part int) float64 {
	return s.Capacity[s.Parts[part].Material] * s.Parts[part].Volume
}

// Solve sets x to the solution for the sources b, in W, and returns the number of steps. s must be real. It stops when
// the error's energy norm is within tolerance of the solution's. The thread count changes no digit.
func (s *Solver) Solve(ctx context.Context, x, b []float64, tolerance float64) (steps int, err error) {
	if s.shared {
		return conjugateGradients(ctx, s, x, b, real(s.s), s.Estimate, tolerance)
	}
	s.gather(b)
	steps, err = s.multigrid.Solve(ctx, s.x, s.b, tolerance)
	for part, cell := range s.cell {
		x[part] = s.x[cell]
	}
	return steps, err
}

// SolveComplex is Solve for any s with no negative real part. The multigrid has |s| in place of s.
func (s *Solver) SolveComplex(ctx context.Context, x, b []complex128, tolerance float64) error {
	var in, out [2][]float64 // the real and the imaginary parts
	for i := range in {
		in[i], out[i] = make([]float64, len(b)), make([]float64, len(b))
	}
	estimate := func(x, b []complex128) {
		for part, source := range b {
			in[0][part], in[1][part] = real(source), imag(source)
		}
		s.Estimate(out[0], in[0])
		s.Estimate(out[1], in[1])
		for part := range x {
			x[part] = complex(out[0][part], out[1][part])
		}
	}
	_, err := conjugateGradients(ctx, s, x, b, s.s, estimate, tolerance)
	return err
}

// lift returns x as a real or a complex number.
func lift[T stencil.Number](x float64) (y T) {
	switch y := any(&y).(type) {
	case *float64:
		*y = x
	case *complex128:
		*y = complex(x, 0)
	}
	return y
}

// conjugateGradients solves over the parts themselves, at a real or a complex frequency.
func conjugateGradients[T stencil.Number](
	ctx context.Context, s *Solver, x, b []T, frequency T, estimate func(x, b []T), tolerance float64,
) (steps int, err error) {
	field := func() []T { return make([]T, len(x)) }
	c := stencil.ConjugateGradients[T]{Residual: field(), Guess: field(), Direction: field(), Change: field()}
	c.Precondition = func() { estimate(c.Guess, c.Residual) }
	c.Multiply = func() {
		for part, d := range c.Direction {
			c.Change[part] = -(lift[T](s.sink[part]) + frequency*lift[T](s.capacityOf(part))) * d
		}
		for parts, conductance := range s.joints {
			heat := lift[T](conductance) * (c.Direction[parts[0]] - c.Direction[parts[1]])
			c.Change[parts[0]] -= heat
			c.Change[parts[1]] += heat
		}
	}
	return c.Solve(ctx, x, b, tolerance)
}
