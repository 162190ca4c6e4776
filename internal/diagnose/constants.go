package diagnose

import (
	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/model"
)

// negligible is the Σ Φ² of a block, relative to the strongest block's, below which only Measures take it in.
const negligible = 1e-4

// constants are the force constants of one file. The numbers are relative root-mean-square violations.
type constants interface {
	file() string
	sumRule() float64
	permutation() float64
	changeUnder(m crystal.Motion) float64
	// asymmetry is the greatest change under the generators of the group.
	asymmetry(c *crystal.Cell, operations []crystal.Operation) float64
	// bonds visits the couplings, each with its Σ Φ² and the vector from atom b to atom a, in nm.
	bonds(c *crystal.Cell, visit func(a, b int, weight float64, vector linalg.Vec3))
}

// The limits of a warning. docs/checking.md tabulates how far such violations move the conductivity.
func limitsByOrder() [3]Violations {
	return [3]Violations{
		{SumRule: 1e-3, Permutation: 0.01, Symmetry: 0.01},
		{SumRule: 0.015, Permutation: 0.05, Symmetry: 0.05},
		{SumRule: 0.2, Permutation: 0.05, Symmetry: 0.05},
	}
}

// The messages of examineConstants. Each takes a file's name and a percentage.
const (
	brokenSymmetry = "%s breaks the crystal's symmetry by %s; the forces are noisy, or come from " +
		"a slightly different cell: converge them more tightly, or use --symmetrize"
	brokenPermutation = "%s changes by %.3g%% when the atoms of its blocks are exchanged; a few percent is noise, " +
		"which --symmetrize removes; more means that blocks are missing or in another index order: write the file again"
	brokenSumRule = "%s breaks the acoustic sum rule by %.3g%%, which distorts the long waves; the forces are noisy, " +
		"or blocks were cut off: impose the rule when making the file, or use --symmetrize"
)

// examineConstants holds the constants against their own rules, and reports whether they contradict the geometry.
// Suspect types make unlike atoms look equivalent, so then no symmetry is held against them.
func (r *Report) examineConstants(in Input, nearest []float64, byOrder [3]constants, suspectTypes bool) bool {
	operations := in.Operations
	if suspectTypes {
		operations = operations[:1]
	}
	var found misfits
	for i, fc := range byOrder {
		limits := limitsByOrder()[i]
		grade := r.gradeBlemish
		if i == 2 {
			grade = r.grade // the trial of a repair has no fourth order
		}
		asymmetry := fc.asymmetry(in.Cell, operations)
		if symptom := contradiction(fc, in.Cell, nearest, asymmetry); symptom != "" {
			found.symptoms = append(found.symptoms, symptom)
			found.faulty = append(found.faulty, fc)
		} else {
			found.sound = append(found.sound, fc)
			grade(asymmetry, limits.Symmetry, brokenSymmetry, fc.file(), model.Percent(asymmetry))
		}
		permutation := fc.permutation()
		grade(permutation, limits.Permutation, brokenPermutation, fc.file(), 100*permutation)
		if i == 0 && in.espresso() {
			continue // every run imposes the sum rule on that file
		}
		sumRule := fc.sumRule()
		grade(sumRule, limits.SumRule, brokenSumRule, fc.file(), 100*sumRule)
	}
	if found.faulty != nil {
		r.warn("%s", found.explain(in, suspectTypes))
	}
	return found.faulty != nil
}
