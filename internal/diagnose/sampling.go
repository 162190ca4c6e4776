package diagnose

import (
	"fmt"
	"math"

	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/phonon"
	"github.com/umklapp-bte/umklapp/internal/plan"
)

// The limits on how a run samples the zone. docs/checking.md gives the measurements behind them.
const (
	// matters is the share of κ from which a fault earns a warning.
	matters = 0.02
	// A Gaussian is too narrow below leastScale times the adaptive width, unless the grid is so fine, or the bands so
	// many, that the scale times the divisions times the atoms is at least leastProcesses.
	leastScale, leastProcesses = 0.1, 4
	// leastFixedScale is leastScale for a fixed Gaussian, which is usually chosen narrower.
	leastFixedScale = 0.03
)

// ExamineSampling finds the settings that make κ meaningless for a set of modes: the grid, the width of the Gaussians
// and omega_max. It needs no scattering rates. The temperature, in K, is the highest that the modes serve.
func ExamineSampling(p *plan.Plan, cell *crystal.Cell, phonons *model.Phonons, temperature float64) Report {
	var r Report
	if p.OnlyHarmonic || p.Trial {
		return r
	}
	vacuum := cell.Vacuum()
	r.examineVacuum(p, vacuum, phonons.Grid)
	if !p.Converging && !r.examineCoarseness(p, vacuum, phonons.Grid) {
		r.examineWidth(p, vacuum, phonons)
	}
	if share := shareAboveOmegaMax(p, phonons, temperature); share > matters {
		const held = "hold %s of the heat capacity times v² at %g K"
		r.warnOfOmegaMax(p, fmt.Sprintf(held, model.Percent(share), temperature))
	}
	return r
}

func (r *Report) examineVacuum(p *plan.Plan, vacuum crystal.Vacuum, grid [3]int) {
	shape := map[int]string{2: "layer", 1: "chain"}[vacuum.Dimensions()]
	if flat := vacuum.Flatten(grid); flat != grid {
		const sampled = "the cell holds a %s, and the %s grid samples the vacuum beside it, which only repeats its " +
			"phonons, or couples the %[1]s to its periodic images; use --grid %[3]d,%[4]d,%[5]d"
		r.warn(sampled, shape, model.GridName(grid), flat[0], flat[1], flat[2])
	}
	switch {
	case shape == "layer" && p.Thickness == 0:
		r.note("the cell holds a layer, and κ refers to the whole cell, with its vacuum; " +
			"--thickness gives κ of the layer alone")
	case shape == "chain":
		r.note("the cell holds a chain, and κ refers to the whole cell, with its vacuum; " +
			"multiply it by the cell's cross-section over the chain's")
	}
}

// examineCoarseness warns of a grid that has only Γ and the centres of the zone's faces, and reports whether it did.
func (r *Report) examineCoarseness(p *plan.Plan, vacuum crystal.Vacuum, grid [3]int) bool {
	finest := 0
	for axis, n := range grid {
		if !vacuum.Axes[axis] {
			finest = max(finest, n)
		}
	}
	if finest <= 2 {
		const coarse = "the %s grid has no point between Γ and the zone's boundary, where the phonons stand still, " +
			"so κ is meaningless; use a finer --grid, or let `umklapp converge` find one"
		r.warn(coarse, model.GridName(grid))
		return true
	}
	for axis, n := range grid {
		if n <= 2 && !vacuum.Axes[axis] && p.Thickness == 0 {
			const coarse = "along axis %d the %s grid has no point between Γ and the zone's boundary, " +
				"so κ in that direction is meaningless; give it at least 3 if you need that direction"
			r.note(coarse, axis+1, model.GridName(grid))
		}
	}
	return false
}

// examineWidth warns of Gaussians that are much narrower than the step in frequency between neighbouring points.
func (r *Report) examineWidth(p *plan.Plan, vacuum crystal.Vacuum, phonons *model.Phonons) {
	points := float64(len(phonons.StarOf))
	processes := math.Pow(points, 1/float64(vacuum.Dimensions())) * float64(phonons.Bands/3)
	const effect = "so each mode finds few processes that conserve energy, and κ comes out too high"
	switch p.Integration {
	case plan.Adaptive:
		if p.ScaleBroad < leastScale && p.ScaleBroad*processes < leastProcesses {
			r.warn("scalebroad = %g makes the Gaussians far narrower than the grid's steps in frequency, %s; "+
				"raise it towards 1, or use --integration tetrahedron", p.ScaleBroad, effect)
		}
	case plan.Gaussian:
		scale := p.FixedWidth() / adaptiveWidth(phonons)
		if scale < leastFixedScale && scale*processes < leastProcesses {
			r.warn("--sigma %g is %s of the grid's steps in frequency, %s; "+
				"raise it, refine the grid, or use --integration tetrahedron", p.Sigma, model.Percent(scale), effect)
		}
	}
}

// adaptiveWidth is the root mean square of the modes' own adaptive widths, in rad/ps.
func adaptiveWidth(phonons *model.Phonons) float64 {
	sum := 0.0
	for axis, b := range phonons.Reciprocal {
		step := b.Scale(1 / float64(phonons.Grid[axis]))
		for _, products := range phonons.VelocityProducts {
			sum += step.Dot(model.TensorOf(products).Apply(step))
		}
	}
	return math.Sqrt(sum / (6 * float64(len(phonons.VelocityFull))))
}

// shareAboveOmegaMax is the share of Σ C v², at a temperature in K, that the modes above omega_max hold.
func shareAboveOmegaMax(p *plan.Plan, phonons *model.Phonons, temperature float64) float64 {
	return transportShare(phonons, temperature, func(i int) bool { return phonons.Omega[i] > p.HighestOmega() })
}

// transportShare is the share of Σ C v², at a temperature in K, that the chosen irreducible modes hold. It would be
// their share of κ if all modes had the same lifetime.
func transportShare(phonons *model.Phonons, temperature float64, chosen func(i int) bool) float64 {
	var part, all float64
	for i, omega := range phonons.Omega {
		weight := phonon.Capacity(omega, temperature) * model.TensorOf(phonons.VelocityProducts[i]).Trace()
		all += weight
		if chosen(i) {
			part += weight
		}
	}
	return ratio(part, all)
}

// warnOfOmegaMax takes what the modes above the limit do.
func (r *Report) warnOfOmegaMax(p *plan.Plan, symptom string) {
	effect := "they are left out of κ"
	if p.MassDisorder() {
		effect = "only isotopes scatter them and they carry too much heat"
	}
	r.warn("the modes above omega_max = %g rad/ps %s, and get no anharmonic rate, so %s; "+
		"remove omega_max, or raise it above the highest frequency", p.HighestOmega(), symptom, effect)
}
