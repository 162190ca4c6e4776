// Package three is three-phonon scattering.
//
// A pair of points with q₁ + q₂ = q gives one block of amplitudes V(λ, λ₁, λ₂). Since e(−q) = conj e(q),
// it serves the emission and both absorptions, and since F(−q) = −F(q), each process adds its rate Γ to the
// operator at both partners: (W F)_λ = ΣΓ (F₁ + F₂).
package three

import (
	"math"
	"sync"

	"github.com/umklapp-bte/umklapp/internal/compute"
	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/phonon"
	"github.com/umklapp-bte/umklapp/internal/scatter"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

const (
	// rateUnit gives Γ = rateUnit · f δ |V|²/(N ω ω₁ ω₂) in ps⁻¹, for Φ in eV/Å³.
	rateUnit = 1.05457172647 * math.Pi / 4 * 5.60626442e8
	// adaptiveCut is how many widths an adaptive Gaussian reaches, as in ShengBTE. That drops 0.5% of its weight.
	adaptiveCut = 2
	// fixedCut is the same for a fixed Gaussian, which drops 0.04%.
	fixedCut = simd.MaxCut
	// tripletBytes covers a third-order block, its copies and its tile.
	tripletBytes = 1500
)

// Term is the three-phonon term of a scatter.Sum.
type Term struct {
	Triplets []crystal.Triplet // nil for the phase space alone
	OmegaMax float64           // rad/ps; modes above it get no rate
	Single   bool              // the cores take the amplitudes of a large cell in single precision
}

// Outlook is scatter.Term.Outlook.
func (t Term) Outlook(size scatter.Size) (scatter.Outlook, compute.Module) {
	bytes := tripletBytes * int64(len(t.Triplets))
	if t.Single {
		bytes += 8 * int64(size.Points) * int64(size.Bands*size.Bands)
	}
	return scatter.Outlook{Bytes: bytes, CoreSeconds: size.PairSeconds()}, module()
}

// integrand is what all temperatures and all workers share. Nothing changes it.
type integrand struct {
	*scatter.Problem
	triplets []crystal.Triplet
	symmetry *symmetry // of the grid's partners; nil if every pair is taken
	omegaMax float64
	single   bool
	variance float64          // σ² of a fixed width
	cut      float64          // how many widths a Gaussian reaches
	coupling *coupling        // nil for the phase space alone
	zone     *zone            // likewise, and nil on a mesh, where normal processes are not told apart
	free     func() *coupling // for partners on a mesh
}

// Prepare is scatter.Term.Prepare.
func (t Term) Prepare(problem *scatter.Problem) scatter.Integrand {
	width := problem.Integration.Width
	in := &integrand{Problem: problem, omegaMax: t.OmegaMax, variance: width * width, cut: adaptiveCut}
	if width != 0 {
		in.cut = fixedCut
	}
	if t.Triplets != nil {
		in.coupling = newCoupling(problem.Modes, t.Triplets, false)
		in.free = sync.OnceValue(func() *coupling { return newCoupling(problem.Modes, t.Triplets, true) })
		in.triplets, in.single = t.Triplets, t.Single && problem.Modes.Bands > maxBundledBands
		in.zone = newZone(problem.Modes.Cell, problem.Modes.Grid)
	}
	return in
}

// The totals of a mode, in which every pair of partners is counted once. The thermal ones are simd's AddRates'.
const (
	deltasOfAbsorption = iota
	deltasOfEmission
	weightedAbsorption
	weightedEmission
	rateOfAbsorption
	rateOfEmission
	normalRate

	fixedTotals   = weightedAbsorption
	thermalTotals = normalRate + 1 - fixedTotals
)

func (in *integrand) Totals() (fixed, thermal int) { return fixedTotals, thermalTotals }

// Scale gives the phase space as Σδ/(N² bands³), with each emission in both orders of its partners,
// and the weighted one as Σ f δ/(N ω ω₁ ω₂).
func (in *integrand) Scale(total int, inverse float64) float64 {
	points, bands := float64(in.Modes.Grid.Points()), float64(in.Modes.Bands)
	perProcess := 1 / (points * points * bands * bands * bands)
	switch total {
	case deltasOfAbsorption:
		return perProcess
	case deltasOfEmission:
		return 2 * perProcess
	case weightedAbsorption, weightedEmission:
		return inverse / points
	}
	return 1
}

func (in *integrand) Scattering(totals [][]float64) []model.Scattering {
	rates := make([]float64, len(totals[rateOfAbsorption]))
	for mode := range rates {
		rates[mode] = totals[rateOfAbsorption][mode] + totals[rateOfEmission][mode]
	}
	channels := []model.Channel{{Name: "absorption"}, {Name: "emission"}}
	for i := range channels {
		channels[i].Rate = totals[rateOfAbsorption+i]
		channels[i].PhaseSpace = totals[deltasOfAbsorption+i]
		channels[i].Weighted = totals[weightedAbsorption+i]
	}
	return []model.Scattering{{Name: model.ThreePhonon, Rate: rates, Normal: totals[normalRate], Channels: channels}}
}

func (in *integrand) ThreadBytes() int64 {
	bands := in.Modes.Bands
	lanes := in.Kernels.For(bands).Lanes
	floats := bands * bands * (3*lanes + simd.Channels*(6*lanes+10))
	if in.coupling != nil {
		series := in.coupling.series
		tiles := series.Tiles + series.Ahead()*len(series.Axes[0].Counts)
		tiles += len(series.Axes[1].Counts) + len(series.Axes[2].Counts)
		floats += 18*lanes*tiles + 6*lanes*len(in.coupling.sources)
	}
	if in.bundled() {
		return 8*int64(floats) + in.bundleBytes()
	}
	return 8 * int64(floats)
}

// onMesh returns the integrand for the partners on a mesh.
func (in *integrand) onMesh(mesh *phonon.Mesh) *integrand {
	if in.coupling == nil {
		return in
	}
	moved, coupling := *in, *in.free()
	coupling.series = coupling.series.On(mesh.Origin, mesh.Divisions, mesh.Size)
	if coupling.real != nil {
		coupling.real = coupling.real.On(mesh.Origin, mesh.Divisions, mesh.Size)
	}
	moved.coupling, moved.zone = &coupling, nil
	return &moved
}

// ordered reports whether each pair of points is taken in both orders.
func (in *integrand) ordered() bool { return in.coupling != nil && in.coupling.ordered }

// amplitudeScale is the factor on a mode's eigenvector that makes Γ = f δ |V|²/(ω₁ ω₂).
func (in *integrand) amplitudeScale(omega float64) float64 {
	if omega <= 0 {
		return 0
	}
	return math.Sqrt(rateUnit / (float64(in.Modes.Grid.Points()) * omega))
}
