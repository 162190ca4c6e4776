package scatter

import (
	"math"
	"slices"

	"github.com/umklapp-bte/umklapp/internal/linalg"
)

const (
	// SymmetryTolerance is the relative asymmetry up to which a sum takes one partner for its images.
	// It moves a rate by about as much, which is far below the digits that are written.
	SymmetryTolerance = 1e-9
	// leastGap, in rad/ps, is how far apart a point's frequencies must lie for its eigenvectors to be well defined.
	leastGap = 1e-3
)

// KeptRotations lists the grid's rotations that also leave the integration of δ as it is. Those must map the
// tetrahedra onto each other, or keep the adaptive width of every velocity, which follows the cell vectors.
func (p *Partners) KeptRotations(integration Integration) (kept []int) {
	edges := p.Edges(1)
	var directions []linalg.Vec3 // that a rotation may only permute and reverse
	switch {
	case p.Tetrahedra:
		for _, step := range neighbourSteps(p.Modes) {
			directions = append(directions, edges.Combine(linalg.Floats(step)))
		}
	case integration.Width == 0:
		directions = edges[:]
	}
	for r, rotation := range p.Grid.Rotations {
		strays := func(direction linalg.Vec3) bool {
			image, slack := rotation.Apply(direction), SymmetryTolerance*direction.Norm()
			return !slices.ContainsFunc(directions, func(other linalg.Vec3) bool {
				return min(image.Sub(other).Norm(), image.Add(other).Norm()) <= slack
			})
		}
		if !slices.ContainsFunc(directions, strays) {
			kept = append(kept, r)
		}
	}
	return kept
}

// RegularStars tells of each star whether its points are exact images of each other, as far as a sum can see.
// That fails where modes are degenerate, since their basis is arbitrary, and where the constants or the polar term
// lack the symmetry.
func (p *Partners) RegularStars() []bool {
	regular := slices.Repeat([]bool{true}, len(p.Grid.Stars))
	steps, highest := neighbourSteps(p.Modes), slices.Max(p.Omega)
	var fastest float64
	for _, velocity := range p.Velocity {
		fastest = max(fastest, velocity.Dot(velocity))
	}
	fastest = math.Sqrt(fastest)
	for point, star := range p.Grid.StarOf {
		own, first := point*p.Bands, int(p.Grid.Stars[star].Points[0])*p.Bands
		rotation := &p.Grid.Rotations[p.Grid.RotationOf[point]]
		for band, omega := range p.Omega[own:][:p.Bands] {
			alike := math.Abs(omega-p.Omega[first+band]) <= SymmetryTolerance*highest
			if !p.Tetrahedra {
				stray := p.Velocity[own+band].Sub(rotation.Apply(p.Velocity[first+band]))
				alike = alike && stray.Norm() <= SymmetryTolerance*fastest
			}
			if !alike || band > 0 && omega-p.Omega[own+band-1] < leastGap {
				regular[star] = false
			}
		}
		// A tetrahedron's weight jumps where corners are level, so their rounded frequencies must be the very same.
		if p.Tetrahedra && !slices.Equal(p.Energy[own:][:p.Bands], p.Energy[first:][:p.Bands]) {
			regular[star] = false
			for _, step := range steps {
				regular[p.Grid.StarOf[p.Grid.Neighbour(point, step)]] = false
			}
		}
	}
	return regular
}
