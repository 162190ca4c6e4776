package load

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/format/espresso"
	"github.com/umklapp-bte/umklapp/internal/format/shengbte"
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/model"
)

// The files of Quantum ESPRESSO and TDEP say again some of what CONTROL says. Where the two differ, the file is right
// about its own constants: the dipole forces that a run adds must be those that were taken out.

const (
	// maxDifference is the relative difference of ε, a charge or a lattice vector that rounding explains.
	maxDifference = 0.005
	// leastCharge is the size of a Born charge, in e, below which it is an element's noise.
	leastCharge = 0.1
	// maxMassDifference is the relative difference of two masses that are the same element's.
	maxMassDifference = 0.02
)

// correct records that the rates differ from those of release 4563f30.
func (f *shengBTEFolder) correct(name string) {
	f.material.Corrections = append(f.material.Corrections, name)
}

// nearest returns the lattice that is most like the cell's, or nil if there is none.
func nearest(lattices []linalg.Mat3, cell *crystal.Cell) *linalg.Mat3 {
	if len(lattices) == 0 {
		return nil
	}
	return new(slices.MinFunc(lattices, func(a, b linalg.Mat3) int {
		return cmp.Compare(a.Sub(cell.Lattice).Frobenius(), b.Sub(cell.Lattice).Frobenius())
	}))
}

// adoptDielectric replaces CONTROL's ε and charges by those of the second order's file, if they differ.
// The file's may be nil.
func (f *shengBTEFolder) adoptDielectric(own *crystal.Dielectric) {
	given, file := f.material.Dielectric, f.material.Source.SecondFile
	if own == nil || max(own.LargestCharge(), given.LargestCharge()) < leastCharge {
		return
	}
	adopted := *given
	tell := func(key, givenValue, ownValue string) {
		f.correct(key)
		if !f.control.Given(key) {
			f.polarNotes = append(f.polarNotes, fmt.Sprintf("CONTROL has no %s, so that of %s is used", key, file))
			return
		}
		const ignored = "CONTROL's %s, %s, is ignored, because the dipole forces were taken out of %s with %s, " +
			"and must be put back with the same; copy it from there, or remove it from CONTROL"
		f.polarWarnings = append(f.polarWarnings, fmt.Sprintf(ignored, key, givenValue, file, ownValue))
	}
	if own.EpsilonDistance(given) > maxDifference {
		adopted.Epsilon = own.Epsilon
		tell("epsilon", describe(given.Epsilon), describe(own.Epsilon))
	}
	distance, atom := own.ChargeDistance(given)
	if distance > maxDifference {
		adopted.Born = own.Born
		tell("born", fmt.Sprintf("%s for atom %d", describe(given.Born[atom]), atom+1), describe(own.Born[atom]))
	}
	f.material.Dielectric = &adopted
	f.hasEpsilon = true
}

// describe writes a tensor as one number, as its diagonal, or in full, whichever says all of it.
func describe(m linalg.Mat3) string {
	const slack = 1e-4
	diagonal := linalg.Mat3{{m[0][0], 0, 0}, {0, m[1][1], 0}, {0, 0, m[2][2]}}
	switch {
	case m.Sub(linalg.Identity().Scale(m[0][0])).Frobenius() < slack:
		return fmt.Sprintf("%.5g", m[0][0])
	case m.Sub(diagonal).Frobenius() < slack:
		return fmt.Sprintf("diag(%.5g, %.5g, %.5g)", m[0][0], m[1][1], m[2][2])
	}
	return fmt.Sprintf("%.4g", m.Transpose())
}

// elementOf returns the symbol in one of pw.x's labels, such as Fe for Fe1 or Fe_up, or "" if it is no element's.
func elementOf(label string) string {
	symbol := label[:len(label)-len(strings.TrimLeftFunc(label, unicode.IsLetter))]
	if _, _, known := crystal.NaturalElement(symbol); !known {
		return ""
	}
	return symbol
}

// adoptElements compares each atom with the one that espresso.ifc2 has in its place. If CONTROL has the same elements
// in another order, it takes the file's order. Other elements may be a substitution that the user means.
func (f *shengBTEFolder) adoptElements(species []espresso.Species) {
	m := f.material
	first := -1                             // atom that differs
	types := make([]int, len(m.Cell.Atoms)) // that would fit the file, from 0; −1 if CONTROL has no such element
	for a, atom := range m.Cell.Atoms {
		types[a] = atom.Species
		element := elementOf(species[a].Label)
		isElement := func(name string) bool { return strings.EqualFold(elementOf(name), element) }
		own := m.Elements[atom.Species]
		sameMass := math.Abs(species[a].Mass/atom.Mass-1) < maxMassDifference
		// A label such as CA may be carbon's, which its mass shows.
		misread := sameMass && !slices.ContainsFunc(m.Elements, isElement)
		if element == "" || elementOf(own) == "" || isElement(own) || misread {
			continue
		}
		types[a] = slices.IndexFunc(m.Elements, isElement)
		if first < 0 {
			first = a
		}
	}
	if first < 0 {
		f.compareMasses(species)
		return
	}
	found := fmt.Sprintf("atom %d is %s in CONTROL, but %s in %s",
		first+1, m.Elements[m.Cell.Atoms[first].Species], species[first].Label, espressoFile)
	cell := withTypes(m.Cell, types)
	if cell == nil {
		f.warnings = append(f.warnings, found+"; the run takes CONTROL's masses, so correct elements and types, "+
			"unless one element is meant to stand in for the other")
		return
	}
	m.Cell = cell
	f.correct("elements")
	for a := range types {
		types[a]++
	}
	f.warnings = append(f.warnings, fmt.Sprintf("%s, whose order of the elements is used; set types=%s",
		found, strings.Trim(fmt.Sprint(types), "[]")))
}

// withTypes returns the cell with other species for its atoms, or nil if it has no atom of one of them.
func withTypes(cell *crystal.Cell, types []int) *crystal.Cell {
	changed := cell.Clone()
	for a, species := range types {
		like := slices.IndexFunc(cell.Atoms, func(atom crystal.Atom) bool { return atom.Species == species })
		if like < 0 {
			return nil
		}
		changed.Atoms[a] = cell.Atoms[like]
		changed.Atoms[a].Position = cell.Atoms[a].Position
	}
	return changed
}

// compareMasses reports the first mass that differs from the file's. The constants do not depend on the masses, and
// CONTROL may well choose an isotope, so that is a note, unless the mass is that of another of the file's elements.
func (f *shengBTEFolder) compareMasses(species []espresso.Species) {
	for a, atom := range f.material.Cell.Atoms {
		fits := func(s espresso.Species) bool { return math.Abs(s.Mass/atom.Mass-1) < maxMassDifference }
		if species[a].Mass == 0 || fits(species[a]) {
			continue
		}
		found := fmt.Sprintf("atom %d has the mass %.5g amu in CONTROL, which is used, but %.5g in %s",
			a+1, atom.Mass, species[a].Mass, espressoFile)
		if !f.control.AutoIsotopes && slices.ContainsFunc(species, fits) {
			f.warnings = append(f.warnings, found+"; give masses in the order of elements")
		} else {
			f.notes = append(f.notes, found)
		}
		return
	}
}

// compareLattice warns if the third order's vectors are of a slightly different lattice than CONTROL's. Where
// espresso.ifc2 has another lattice too, the examination of that file gives the remedy.
func (f *shengBTEFolder) compareLattice(strain shengbte.Strain) {
	restated, lattice := f.material.Source.Restated, f.material.Cell.Lattice
	if strain.Largest <= maxDifference || restated != nil && restated.Lattice != nil &&
		restated.Lattice.Sub(lattice).Frobenius() > maxDifference*lattice.Frobenius() {
		return
	}
	remedy := "set lattvec to the cell for which they were computed"
	if strain.Uniform {
		remedy = fmt.Sprintf("lfactor=%.6g would fit them", f.control.LFactor*strain.Scale)
	}
	const message = "the vectors in %s are up to %s from the lattice of CONTROL; %s"
	f.warnings = append(f.warnings, fmt.Sprintf(message, thirdFile, model.Percent(strain.Largest), remedy))
}
