package diagnose

import (
	"fmt"
	"math"
	"slices"

	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/model"
)

const (
	angstrom = 0.1 // nm
	bohr     = model.Bohr
	amuPerNm = 1.66053907e-3 // amu/nm³ in g/cm³

	// The shortest distance in a solid lies between those of hydrogen and of caesium, in nm.
	shortestBond, longestBond = 0.07, 0.56
	// Atoms farther apart than softBond (nm) are held more weakly than softStiffness (eV/Å²).
	softBond, softStiffness = 0.37, 3.0
	maxDensity              = 40 // g/cm³
	// Stiffness falls as the cube of the bond length (Badger's rule): k d³ is 15 to 500 eV Å in most solids.
	leastBadger, mostBadger = 8.0, 1500.0
	// The strongest third-order block is some ten times k/d.
	leastAnharmonicity, mostAnharmonicity = 0.5, 150.0
	// The strongest fourth-order block is some ten times the strongest third-order one over d.
	leastQuartic, mostQuartic = 0.5, 100.0
)

// examineUnits warns of the first of the lengths and the three orders that is implausible,
// since each is judged by those before it.
func (r *Report) examineUnits(in Input, nearest []float64, third, fourth *blocks) {
	var stiffness, badger float64 // the greatest k of an atom in eV/Å², and k d³ in eV Å
	for a, drift := range in.Second.Drift() {
		k := math.Abs(in.Second.Blocks[in.Second.Index(0, a, a)].Sub(drift).Trace()) / 3
		d := nearest[a] / angstrom
		stiffness = max(stiffness, k)
		badger = max(badger, k*d*d*d)
	}
	bond := slices.Min(nearest)
	tooSparse := bond > softBond && stiffness > softStiffness && badger < 10*mostBadger
	anharmonicity := ratio(third.strongest*bond/angstrom, stiffness)
	quartic := ratio(fourth.strongest*bond/angstrom, third.strongest)

	lengths := implausibleLengths(in, bond, tooSparse)
	switch {
	case lengths != "":
		r.warn("%s", lengths)
	case badger < leastBadger || badger > mostBadger:
		remedy := "it must be in eV/Å²: multiply by 48.587 from Ry/bohr², 97.174 from hartree/bohr², " +
			"0.048587 from mRy/bohr², or 0.01 from eV/nm²"
		if in.espresso() {
			remedy = "it must be in Ry/bohr², as q2r.x writes it"
		}
		const message = "%s holds the stiffest atom with %.3g eV/Å², which is implausible for bonds of %.3g nm, " +
			"so it is probably in another unit; %s"
		r.warn(message, secondName(in.Material), stiffness, bond, unitRemedy(in.Material, remedy))
	case in.Third != nil && (anharmonicity < leastAnharmonicity || anharmonicity > mostAnharmonicity):
		const message = "the strongest block of %s is %.3g eV/Å³, which is implausible beside a stiffness of " +
			"%.3g eV/Å², so one of the files is probably in another unit; %s"
		r.warn(message, third.name, third.strongest, stiffness, unitRemedy(in.Material, thirdUnitRemedy))
	case in.Third != nil && in.Fourth != nil && (quartic < leastQuartic || quartic > mostQuartic):
		const message = "the strongest block of %s is %.3g eV/Å⁴, which is implausible beside %.3g eV/Å³ in the " +
			"third order, so it is probably in another unit; %s"
		const remedy = "it must be in eV/Å⁴: multiply by 173.51 from Ry/bohr⁴, or 0.0001 from eV/nm⁴"
		r.warn(message, fourth.name, fourth.strongest, third.strongest, unitRemedy(in.Material, remedy))
	}
}

const thirdUnitRemedy = "the third order must be in eV/Å³: multiply by 91.816 from Ry/bohr³, 13.606 from Ry/Å³, " +
	"0.1 from eV/(Å² nm), or 0.001 from eV/nm³"

// unitRemedy is the given one for constants from a file. Fitted ones have no unit that the user could convert.
func unitRemedy(m *model.Material, remedy string) string {
	if m.Fit != nil {
		return "the constants were fitted, so check the residual, and the units of the forces and displacements"
	}
	return remedy
}

// implausibleLengths returns the warning for a cell whose nearest atoms, bond nm apart, fit no solid, or else "".
func implausibleLengths(in Input, bond float64, tooSparse bool) string {
	var mass float64
	for _, atom := range in.Cell.Atoms {
		mass += atom.Mass
	}
	density := amuPerNm * mass / in.Cell.Volume()
	bondRatio, _ := in.Cell.BondRatio(in.Elements)

	rule, scaled := "check the unit of the lattice", "it"
	if in.hasControl() {
		rule, scaled = "lfactor × lattvec must be in nm", "lfactor"
	}
	found := fmt.Sprintf("the nearest atoms are %.3g nm apart and the density is %.3g g/cm³, which", bond, density)
	switch {
	case bond > longestBond:
		const message = "%s fits no solid; %s: multiply %s by 0.1 if they are in Å, or by %.6f if in bohr"
		return fmt.Sprintf(message, found, rule, scaled, bohr)
	case tooSparse:
		const message = "%s is too sparse for such stiff bonds; %s: multiply %s by %.6f if bohr were taken for Å"
		return fmt.Sprintf(message, found, rule, scaled, bohr/angstrom)
	case bond < shortestBond || density > maxDensity:
		return fmt.Sprintf("%s fits no solid; %s, positions in lattice vectors, and masses in amu", found, rule)
	case bondRatio < crystal.LeastBondRatio:
		const message = "%s is too dense for these elements; %s: multiply %s by %.6f if Å were taken for bohr"
		return fmt.Sprintf(message, found, rule, scaled, angstrom/bohr)
	}
	return ""
}
