package isotope

import (
	"math/cmplx"

	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/scatter"
)

// Skip says which tetrahedra a sum leaves out, to follow phono3py. That program gives no weight to a tetrahedron with a
// corner whose frequency has the same bits as the scattered mode's. Their share falls with the grid's step.
type Skip int

// The choices.
const (
	SkipNone Skip = iota
	// SkipOwn leaves out those at the mode itself. With a polar term, phono3py seldom finds the same bits elsewhere.
	SkipOwn
	// SkipEqual also leaves out those at −q, and the share sameBits of those at the other equivalent points.
	SkipEqual
)

// sameBits is the share of the equivalent points, besides ±q, at which rounding leaves phono3py 4.4 the same bits of a
// frequency. It was 0.09 to 0.11 in silicon on three grids, in graphene, and in AlN without its charges. Which points
// those are is chance, so each loses that share.
const sameBits = 0.1

// AdjustOnGrid is scatter.GridAdjuster.AdjustOnGrid. It takes the skipped tetrahedra out of each rate.
func (in *integrand) AdjustOnGrid(partners *scatter.Partners, all []model.Scattering) {
	if !in.mixed || in.Skip == SkipNone || !partners.Tetrahedra {
		return
	}
	in.skipping.Do(func() {
		for i := range in.Modes.Irreducible() {
			in.skipped = append(in.skipped, in.skippedRate(partners, i))
		}
	})
	const rounding = 1e-7
	for s := range all {
		if all[s].Name != model.Isotope {
			continue
		}
		rates := make([]float64, len(all[s].Rate))
		for i, whole := range all[s].Rate {
			if rest := whole - in.skipped[i]; rest > rounding*whole {
				rates[i] = rest
			}
		}
		all[s].Rate = rates
	}
}

// skippedRate is the rate, in ps⁻¹, that the skipped tetrahedra give to irreducible mode i.
func (in *integrand) skippedRate(partners *scatter.Partners, i int) (rate float64) {
	bands, grid := in.Modes.Bands, in.Modes.Grid
	mode := in.Modes.Representative(i)
	omega := partners.Energy[mode]
	if omega <= 0 {
		return 0
	}
	deltas := 0.0
	for partner, delta := range partners.AroundMode(mode, -1) {
		rate += delta * in.strength(omega, mode, partner)
		deltas += delta
	}
	if in.Skip == SkipOwn {
		return rate
	}
	reversed := grid.Negative(mode/bands)*bands + i%bands
	for partner, delta := range partners.AroundMode(reversed, mode) {
		rate += delta * in.strength(omega, mode, partner)
	}
	// The tetrahedra at an equivalent point have about the same δ, and the eigenvector at that point stands for theirs.
	for _, point := range grid.Stars[i/bands].Points {
		if partner := int(point)*bands + i%bands; partner != mode && partner != reversed {
			rate += sameBits * deltas * in.strength(omega, mode, partner)
		}
	}
	return rate
}

// strength is Γ/δ = (πω²/2N) Σ_a g_a |⟨e_a|e′_a⟩|² for two modes of the grid, in (rad/ps)².
func (in *integrand) strength(omega float64, mode, partner int) (sum float64) {
	own, other := in.Modes.Vector(mode), in.Modes.Vector(partner)
	for first := 0; first < len(own); first += 3 {
		var overlap complex128
		for i := first; i < first+3; i++ {
			overlap += cmplx.Conj(own[i]) * other[i]
		}
		amplitude := in.vectorScale(omega, first) * cmplx.Abs(overlap)
		sum += amplitude * amplitude
	}
	return sum
}
