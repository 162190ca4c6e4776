package convert

import (
	"fmt"
	"strings"

	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/format/phono3py"
	"github.com/umklapp-bte/umklapp/internal/load"
	"github.com/umklapp-bte/umklapp/internal/phonon"
)

// toPhono3py makes phono3py's inputs.
func toPhono3py(in source) (*Output, error) {
	h := in.harmonic
	folder := phono3py.Folder{
		Cell:       *crystal.Ideal(h.Cell, crystal.Tolerance), // phono3py seeks the symmetry within a tenth of that
		Elements:   in.Material.Elements,
		Second:     phonon.WithDipoles(h, in.kernels),
		Third:      in.Material.Third,
		Dielectric: h.Dielectric,
		Wang:       !h.Gonze,
		Coulomb:    1,
	}
	if h.Dielectric != nil && h.Alat != 0 {
		// With Quantum ESPRESSO's constants, ShengBTE takes a charge's second index for the field's.
		folder.Dielectric = h.Dielectric.Transposed()
	}
	files, atoms, err := folder.Files()
	if err != nil {
		return nil, err
	}
	size := fmt.Sprintf("%s is on a supercell of %d atoms", phono3py.ThirdFile, atoms)
	return &Output{Files: files, Notes: append([]string{size}, phono3pyAdvice(in.Input)...)}, nil
}

// phono3pyAdvice gives the settings of CONTROL, for which phono3py's files have no place.
func phono3pyAdvice(in *load.Input) []string {
	d := &in.Defaults
	words := func(list any) string { return strings.Trim(fmt.Sprint(list), "[]") }
	command := "phono3py --mesh " + words(d.Grid)
	if d.Solver == "rta" {
		command += " --br"
	} else {
		command += " --lbte"
	}
	if len(d.Temperatures) > 0 {
		command += " --ts " + words(d.Temperatures)
	}
	if *d.Isotopes {
		command += " --mass-variances"
		for _, atom := range in.Material.Cell.Atoms {
			command += fmt.Sprintf(" %.6g", atom.MassVariance)
		}
	}
	notes := []string{"phono3py's files hold no settings; the nearest to CONTROL's are `" + command + "`"}
	if d.FourPhonon != nil {
		notes = append(notes, "the fourth order is left out, since phono3py has none")
	}
	return notes
}
