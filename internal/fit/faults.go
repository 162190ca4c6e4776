package fit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/model/forces"
)

const (
	// standingOut is how many times the usual residual makes a supercell or an atom stand out.
	standingOut = 5.0
	// A supercell stands out only if its residual is also this share of its forces, in the whole fit or in a harmonic
	// one. The latter cannot bend to suit a wrong supercell, but leaves the anharmonic forces over.
	leastOutlier         = 0.005
	leastHarmonicOutlier = 0.3
	// Residuals from which a fit gets a warning, and from which it is no fit at all.
	poorResidual    = 0.2
	uselessResidual = 0.7
	// Within smallDisplacement, in Å, the third order makes a few percent of the forces, and the orders beyond it a few
	// tenths of a percent. A residual over roughResidual is then a fault of the forces, as large as the third order.
	smallDisplacement = 0.05
	roughResidual     = 0.02
	// overfitted is the ratio of the validation residual to the residual from which there are too many parameters.
	overfitted = 2.0
	// leastOverfit is the validation residual up to which that does not matter.
	leastOverfit = 0.01
)

// diagnose warns of what is wrong with the forces, and refuses those that no constants describe.
func (p *problem) diagnose(s *solution, r *residuals) error {
	before := len(p.result.Warnings)
	outliers := p.warnOfOutliers(r)
	if len(outliers) == 0 {
		p.warnOfAtoms(r)
	}
	if len(p.result.Warnings) == before {
		p.warnOfOffsets(r)
	}
	q := &p.quality
	worst := q.Residual
	if q.ValidationResidual != nil {
		worst = max(worst, *q.ValidationResidual)
	}
	if harmonic := relative(r.total.harmonicMisfit, r.total.given); min(harmonic, worst) > uselessResidual {
		problem := fmt.Sprintf("the forces do not follow the displacements: a harmonic fit misses %.0f%% of them",
			100*harmonic)
		if len(outliers) > 0 {
			return p.refuse(problem+", most of all in "+some(outliers), "check the unit and the origin of those forces")
		}
		return p.refuse(problem, "check that the forces are those of these supercells, in their order, "+
			"and that the atoms are in the order of the structure")
	}
	if p.stiffness(s.harmonic) <= 0 {
		return p.refuse("the forces push the atoms away from their sites",
			"check their sign: they must be forces, not gradients of the energy")
	}
	if len(p.result.Warnings) > before {
		return nil // one cause is enough
	}
	switch {
	case q.Residual > poorResidual:
		p.warn("the fit to %s misses %.0f%% of the forces; check that every calculation has converged and belongs "+
			"to this structure, or try a higher --order, a longer --cutoff or smaller displacements",
			p.set.Source, 100*q.Residual)
	case s.method == forces.LeastSquares && p.sparse == 0 && worst > max(overfitted*q.Residual, leastOverfit):
		p.warnOfOverfit(s, r)
	case p.Order > 2 && r.farthest <= smallDisplacement && q.Residual > roughResidual:
		p.warn("the fit to %s misses %s of the forces, though displacements of up to %.2g Å should leave under 1%%, "+
			"so the third order is unreliable; the forces are noisy, the potential is not smooth, or the --cutoff is "+
			"too short: see whether κ changes with the displacements' amplitude",
			p.set.Source, model.Percent(q.Residual), r.farthest)
	}
	return nil
}

// stiffness is the mean of the diagonal of the atoms' own second-order blocks, in eV/Å².
func (p *problem) stiffness(unknowns []float64) float64 {
	b, values := p.basis(2), p.values(2, unknowns)
	sum := 0.0
	for _, orbit := range b.Orbits {
		if orbit.Bodies > 1 {
			continue
		}
		for parameter := range orbit.Parameters() {
			for _, entry := range b.Tensor(nil, &orbit.Members[0], parameter) {
				if entry.Index/3 == entry.Index%3 {
					sum += float64(len(orbit.Members)) * entry.Value * values[orbit.First+parameter]
				}
			}
		}
	}
	return sum / float64(3*len(p.data.Cell.Atoms))
}

// compareSets warns if the two sets do not describe the same crystal.
func (r *Result) compareSets() {
	const mostRatio = 1.3
	ratio := r.main.stiffness(r.main.solution) / r.harmonic.stiffness(r.harmonic.solution)
	if ratio > mostRatio || ratio < 1/mostRatio {
		r.main.warn("for the same displacement, the forces of %s are %.3g times those of %s; "+
			"check that both are in the same unit, and from the same crystal",
			r.main.set.Source, ratio, r.harmonic.set.Source)
	}
}

func median[T any](items []T, value func(T) float64) float64 {
	values := make([]float64, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	slices.Sort(values)
	return values[(len(values)-1)/2]
}

// outliers returns the supercells whose misfit stands out in a fit up to an order, the worst first.
// Their excess, which is a part of the misfit, must be more than the least share of their forces.
func (r *residuals) outliers(order int, least float64, misfit, excess func(sampleSums) float64) (found []int) {
	usual := median(r.samples, misfit)
	displacement := median(r.samples, func(s sampleSums) float64 { return s.displacement })
	given := median(r.samples, func(s sampleSums) float64 { return s.given })
	for number, s := range r.samples {
		// What the fit leaves out grows with the displacements to the power of the order.
		expected := usual * max(1, math.Pow(s.displacement/displacement, float64(order)))
		if relative(excess(s), max(s.harmonic, given)) > least && misfit(s) > standingOut*standingOut*expected {
			found = append(found, number)
		}
	}
	slices.SortStableFunc(found, func(i, j int) int { return cmp.Compare(misfit(r.samples[j]), misfit(r.samples[i])) })
	return found
}

// warnOfOutliers names the supercells whose forces stand out, each with its likely cause, and returns their names.
func (p *problem) warnOfOutliers(r *residuals) (names []string) {
	if p.samples < 3 {
		return nil
	}
	harmonic := func(s sampleSums) float64 { return s.harmonicMisfit }
	whole := func(s sampleSums) float64 { return s.misfit }
	unexplained := func(s sampleSums) float64 { return s.unexplained }
	found := r.outliers(2, leastHarmonicOutlier, harmonic, harmonic)
	if len(found) == 0 {
		found = r.outliers(p.Order, leastOutlier, whole, unexplained)
		// The fit bends towards a wrong supercell, and so misses those that share its constants, though by less.
		if len(found) > 0 {
			worst := r.samples[found[0]].misfit
			found = slices.DeleteFunc(found, func(i int) bool { return r.samples[i].misfit < worst/4 })
		}
	}
	const mostWarnings = 3
	for i, number := range found {
		p.quality.Supercells[number].StandsOut = true
		names = append(names, r.samples[number].name)
		if i < mostWarnings {
			p.warn("the forces of %s stand out: %s", names[i], p.cause(r, number))
		}
	}
	if len(names) > mostWarnings {
		p.warn("the forces of %s stand out as well", some(names[mostWarnings:]))
	}
	return names
}

// cause tells from a harmonic fit whether a supercell's forces have the wrong size, the wrong pattern, or only noise.
func (p *problem) cause(r *residuals, number int) string {
	overlap := func(s sampleSums) float64 { return (s.given + s.harmonic - s.harmonicMisfit) / 2 } // Σ g h
	slope := func(s sampleSums) float64 { return overlap(s) / max(s.harmonic, math.SmallestNonzeroFloat64) }
	s := r.samples[number]
	cosine := overlap(s) / math.Sqrt(s.given*s.harmonic)
	factor := slope(s) / median(r.samples, slope)
	switch {
	case s.given == 0:
		return "they are all zero; run that calculation again"
	case s.displacement == 0:
		return "no atom is displaced, so they should be zero; relax the structure"
	case math.Abs(cosine) > 0.95 && math.Abs(factor-1) > 0.25:
		return fmt.Sprintf("they are %.3g times what the other supercells predict; check their unit", factor)
	case cosine < 0.9:
		return "they do not follow its displacements; check that they belong to this supercell, " +
			"and that its atoms are in the same order"
	}
	usual := median(p.quality.Supercells, func(s forces.SampleFit) float64 { return s.Residual })
	return fmt.Sprintf("the fit misses %s of them, against %s in the others; check that the calculation has "+
		"converged, with the same cell and settings", model.Percent(p.quality.Supercells[number].Residual),
		model.Percent(usual))
}

// warnOfAtoms names the atoms whose forces stand out in all supercells together, as when two are exchanged.
func (p *problem) warnOfAtoms(r *residuals) {
	const leastResidual = 0.5
	usual := median(r.atoms, func(s sums) float64 { return s.misfit })
	var numbers []string
	for atom, s := range r.atoms {
		if s.misfit > standingOut*standingOut*usual && relative(s.misfit, s.given) > leastResidual {
			numbers = append(numbers, strconv.Itoa(atom+1))
		}
	}
	if len(numbers) > 1 && p.quality.Residual > leastOutlier {
		p.warn("in %s, the forces on atoms %s do not follow the displacements; "+
			"check that the atoms are in the order of the structure", p.set.Source, some(numbers))
	}
}

// warnOfOffsets warns if most of the residual is the same in every supercell, and so belongs to the perfect one.
func (p *problem) warnOfOffsets(r *residuals) {
	const leastSamples, leastResidual = 4, 0.02
	constant, largest := 0.0, 0.0
	for _, sum := range r.offsets {
		constant += sum.Dot(sum) / float64(p.samples)
		largest = max(largest, sum.Norm()/float64(p.samples))
	}
	if p.samples >= leastSamples && constant > 0.7*r.total.misfit && p.quality.Residual > leastResidual {
		p.warn("in %s, forces of up to %.2g eV/Å are the same in every supercell, so the atoms do not rest at their "+
			"sites; check that the forces are from this structure, and relax it or add the perfect supercell's forces",
			p.set.Source, largest)
	}
}

// warnOfOverfit says that there are too few forces to spare. It suggests the cutoff of the highest order at which
// generalised cross-validation, misfit/(1 − parameters/forces)², is least.
func (p *problem) warnOfOverfit(s *solution, r *residuals) {
	remedy := "add supercells"
	if p.Order > 2 {
		remedy += ", or use --fit-method " + forces.Lasso
	}
	top := p.orders[len(p.orders)-1]
	score := func(misfit float64, unknowns int) float64 {
		return misfit / math.Pow(1-float64(unknowns)/float64(p.equations()), 2)
	}
	misfit, least := r.total.misfit, score(r.total.misfit, p.unknowns)
	best := p.unknowns
	for unknown := p.unknowns - 1; unknown > top.first; unknown-- {
		misfit += s.gains[unknown]
		if value := score(misfit, unknown); value < least {
			least, best = value, unknown
		}
	}
	if flag := p.cutoffBefore(best); flag != "" {
		remedy += " or " + flag
	}
	p.warn("the fit to %s misses %s of the forces, but %s in supercells that were left out, so its %d "+
		"parameters follow the noise; %s",
		p.set.Source, model.Percent(p.quality.Residual), model.Percent(*p.quality.ValidationResidual),
		p.unknowns, remedy)
}
