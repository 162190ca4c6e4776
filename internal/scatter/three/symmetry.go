package three

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/scatter"
)

// symmetry lets one pair of partners stand for its images under the rotations that fix q, the little group of q.
// The images have the same |V|² and the same δ, and they add the same to the rows once those are folded by stars.
type symmetry struct {
	grid      *crystal.Grid
	rotations []int     // that the constants and the integration both have
	regular   []bool    // of each star: see scatter.Partners.RegularStars
	images    [][]int32 // [rotation][point], for those rotations
}

// leastSaving is the share of the tasks that must have a little group, for the tests of the symmetry to pay.
const leastSaving = 0.2

// newSymmetry returns nil if there is little to gain, or if the constants are not symmetric enough.
func (in *integrand) newSymmetry(partners *scatter.Partners) *symmetry {
	if in.Folding != nil && in.Folding.Half != nil {
		return nil // such rows need every partner
	}
	s := &symmetry{grid: partners.Grid, rotations: partners.KeptRotations(in.Integration)}
	if !s.pays() {
		return nil
	}
	s.regular = partners.RegularStars()
	if !s.pays() || !(s.asymmetry(partners.Cell, in.triplets) <= scatter.SymmetryTolerance) {
		return nil
	}
	s.images = make([][]int32, len(s.grid.Rotations))
	for _, r := range s.rotations {
		s.images[r] = make([]int32, s.grid.Points())
		for point := range s.images[r] {
			s.images[r][point] = int32(s.grid.Image(r, point))
		}
	}
	return s
}

func (s *symmetry) pays() bool {
	helped := 0
	for _, star := range s.grid.Stars {
		if len(s.littleGroup(int(star.Points[0]))) > 1 {
			helped++
		}
	}
	return float64(helped) >= leastSaving*float64(len(s.grid.Stars))
}

func (s *symmetry) isRegular(point int) bool {
	return s.regular == nil || s.regular[s.grid.StarOf[point]]
}

// littleGroup lists the rotations that fix a point, the identity first. It is empty if the point is not regular.
func (s *symmetry) littleGroup(point int) (group []int) {
	for _, r := range s.rotations {
		if s.isRegular(point) && s.grid.Image(r, point) == point {
			group = append(group, r)
		}
	}
	return group
}

// imagesUnder returns the image of every point under each rotation of a point's little group.
func (s *symmetry) imagesUnder(point int) (images [][]int32) {
	for _, r := range s.littleGroup(point) {
		images = append(images, s.images[r])
	}
	return images
}

// multiplicity is how many pairs a pair stands for. Of the images of a pair, the one with the lowest point stands for
// all, and the others for none. Unless ordered, a pair is the same in either order, and one is its lower point.
func (s *symmetry) multiplicity(group [][]int32, one, two int, ordered bool) float64 {
	if !s.isRegular(one) || !s.isRegular(two) {
		return 1
	}
	fixing := 1
	for _, images := range group[1:] {
		image := int(images[one])
		if !ordered && image >= one {
			image = min(image, int(images[two]))
		}
		switch {
		case image < one:
			return 0
		case image == one:
			fixing++
		}
	}
	return float64(len(group) / fixing)
}

// asymmetry estimates the largest relative root-mean-square change of the constants under the group's generators.
// It is infinite if a rotation is none of the cell's, with or without time reversal.
func (s *symmetry) asymmetry(cell *crystal.Cell, triplets []crystal.Triplet) (worst float64) {
	var operations []crystal.Operation
	matched := make([]bool, len(s.rotations))
	for _, operation := range crystal.FindSymmetry(cell, crystal.Tolerance) {
		wanted := false
		for i, r := range s.rotations {
			rotation := s.grid.Rotations[r]
			if min(operation.Cartesian.Sub(rotation).Frobenius(),
				operation.Cartesian.Add(rotation).Frobenius()) < 1e-3 {
				wanted, matched[i] = true, true
			}
		}
		if wanted {
			operations = append(operations, operation)
		}
	}
	if slices.Contains(matched, false) {
		return math.Inf(1)
	}
	for _, operation := range crystal.Generators(operations) {
		worst = max(worst, changeUnder(crystal.NewMotion(cell, operation), triplets))
	}
	return worst
}

// changeUnder compares a random projection of the constants with the same of their images. Each block takes a random
// tensor, times a random factor that belongs to its atoms. The difference is then about the norm of the change, and no
// block has to be looked up or turned.
func changeUnder(motion crystal.Motion, triplets []crystal.Triplet) float64 {
	var probe, turned, image crystal.Triplet
	random := rand.New(rand.NewPCG(1, 2))
	for x := range probe.Phi {
		probe.Phi[x] = random.NormFloat64()
	}
	motion.Apply(turned.Parts(), probe.Parts())
	var change, size float64
	for i := range triplets {
		block := &triplets[i]
		motion.Move(image.Parts(), block.Parts())
		// The turned probe has the same product with the block's image as the probe has with the block.
		own, moved := floats.Dot(turned.Phi[:], block.Phi[:]), floats.Dot(probe.Phi[:], block.Phi[:])
		change += own*factorOf(block) - moved*factorOf(&image)
		size += own * own
	}
	if size == 0 {
		return 0
	}
	return math.Abs(change) / math.Sqrt(size)
}

// factorOf is a number between −√3 and √3 that seems random, and depends only on the atoms that a block couples.
func factorOf(t *crystal.Triplet) float64 {
	var random rand.PCG
	code := uint64(0)
	for i, atom := range t.Atoms {
		random.Seed(code+uint64(atom), uint64(t.Cells[0][i])<<32+uint64(t.Cells[1][i]))
		code = random.Uint64()
	}
	return math.Sqrt(3) * float64(int64(code)) / math.MaxInt64
}
