package stencil

import (
	"context"
	"fmt"
	"math"
)

// Number is a real or a complex number.
type Number interface{ float64 | complex128 }

// maxSteps is far more than any sound network needs.
const maxSteps = 5000

// ConjugateGradients solves a network, A x = b, whose matrix is symmetric and positive definite. It serves a
// complex symmetric matrix too, since its products conjugate nothing. All its vectors have the length of x.
type ConjugateGradients[T Number] struct {
	Residual, Guess, Direction, Change []T

	Precondition func() // sets Guess to a rough A⁻¹ Residual
	Multiply     func() // sets Change to −A Direction
}

// Solve sets x to the solution, and returns the number of steps. It stops when the error's energy norm, as the
// preconditioner estimates it, is within tolerance of the solution's.
func (c *ConjugateGradients[T]) Solve(ctx context.Context, x, b []T, tolerance float64) (steps int, err error) {
	residual, guess, direction, change := c.Residual, c.Guess, c.Direction, c.Change
	copy(residual, b)
	clear(x)
	clear(direction)
	first, previous := 0.0, T(1)
	for ; ctx.Err() == nil; steps++ {
		c.Precondition()
		energy := bilinear(residual, guess)
		size := energyNorm(energy, residual, guess)
		if steps == 0 {
			first = size
		}
		if steps == maxSteps || math.IsNaN(size-first) {
			return steps, fmt.Errorf("the diffusion equation did not converge in %d steps; "+
				"lessen the contrast in conductivity or in cell size", steps)
		}
		if size <= tolerance*tolerance*first {
			return steps, nil
		}
		kept := energy / previous
		for i, z := range guess {
			direction[i] = z + kept*direction[i]
		}
		c.Multiply()
		length := -energy / bilinear(direction, change)
		for i, d := range direction {
			x[i] += length * d
			residual[i] += length * change[i]
		}
		previous = energy
	}
	return steps, context.Cause(ctx)
}

// energyNorm is |Re Σ conj(residual) × guess|, given that sum without the conjugate.
func energyNorm[T Number](energy T, residual, guess []T) float64 {
	r, isComplex := any(residual).([]complex128)
	if !isComplex {
		return math.Abs(any(energy).(float64))
	}
	sum := 0.0
	for i, z := range any(guess).([]complex128) {
		sum += real(r[i])*real(z) + imag(r[i])*imag(z)
	}
	return math.Abs(sum)
}

func bilinear[T Number](x, y []T) (sum T) {
	for i, yi := range y[:len(x)] {
		sum += x[i] * yi
	}
	return sum
}
