package convert

import (
	"fmt"
	"io"
	"slices"

	"github.com/umklapp-bte/umklapp/internal/badinput"
	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/format/bte"
	"github.com/umklapp-bte/umklapp/internal/format/espresso"
	"github.com/umklapp-bte/umklapp/internal/format/shengbte"
	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/phonon"
)

// shengBTEFolder is ShengBTE's inputs while they are made.
type shengBTEFolder struct {
	source
	Output
	control shengbte.Control
}

// toShengBTE makes ShengBTE's inputs, or FourPhonon's if there is a fourth order.
func toShengBTE(in source) (*Output, error) {
	f := &shengBTEFolder{source: in, Output: Output{Files: map[string][]byte{}}}
	f.control = shengbte.Control{
		Dielectric:   *in.Material.Dielectric,
		Grid:         in.Defaults.Grid,
		Temperatures: in.Defaults.Temperatures,
		ScaleBroad:   in.Defaults.ScaleBroad,
		Convergence:  true,
		Nonanalytic:  in.harmonic.Dielectric != nil,
		Espresso:     in.harmonic.Dielectric != nil && in.harmonic.Gonze,
		FourPhonon:   in.Material.Fourth != nil,
	}
	f.control.Cell, f.control.Elements = typedByMoment(in.Material)
	addSecond := f.addPhonopy
	if f.control.Espresso {
		addSecond = f.addEspresso
	}
	if err := addSecond(); err != nil {
		return nil, err
	}
	f.addAnharmonic()
	if err := shengbte.CheckSupercell(f.control.Supercell, len(f.control.Cell.Atoms)); err != nil {
		return nil, err
	}
	f.Files["CONTROL"] = f.control.Encode()
	const advice = "CONTROL asks for a grid of %s at %g K, with no isotopes; " +
		"for phono3py's way to integrate, run with --integration tetrahedron"
	f.note(advice, model.GridName(f.control.Grid), f.control.Temperatures[0])
	return &f.Output, nil
}

func (f *shengBTEFolder) note(format string, values ...any) {
	f.Notes = append(f.Notes, fmt.Sprintf(format, values...))
}

// typedByMoment gives atoms with different magnetic moments different species, since CONTROL has no moments.
func typedByMoment(m *model.Material) (cell crystal.Cell, elements []string) {
	cell = *m.Cell.Clone()
	if !cell.Magnetic() {
		return cell, m.Elements
	}
	for a, atom := range m.Cell.Atoms {
		first := slices.IndexFunc(m.Cell.Atoms, func(other crystal.Atom) bool {
			return other.Species == atom.Species && other.Moment.Near(atom.Moment)
		})
		cell.Atoms[a].Species = cell.Atoms[first].Species
		if first == a {
			cell.Atoms[a].Species = len(elements)
			elements = append(elements, m.Elements[atom.Species])
		}
	}
	return cell, elements
}

// addEspresso writes the second order for Gonze's correction, which ShengBTE has only for Quantum ESPRESSO's file.
func (f *shengBTEFolder) addEspresso() error {
	c := &f.control
	short, alat := phonon.WithoutDipoles(f.harmonic, f.kernels)
	for axis, n := range short.Supercell {
		c.Supercell[axis] = max(n, 2) // ShengBTE's dipole sum leaves out an axis with one cell
	}
	c.Dielectric = *f.harmonic.Dielectric.Transposed() // with that file, the field's index is the second
	short = inSupercell(&c.Cell, short, c.Supercell)
	f.Files["espresso.ifc2"] = espresso.Encode(&c.Cell, c.Elements, &c.Dielectric, short, alat)
	f.note("the second order is in espresso.ifc2, the only file for which ShengBTE has Gonze's polar correction")
	return nil
}

// addPhonopy writes the second order on the supercell of its forces, if that is diagonal, and otherwise as it is
// stored.
func (f *shengBTEFolder) addPhonopy() error {
	fc := f.harmonic.Constants
	size, isDiagonal := diagonalOf(fc.ComputedOn())
	if isDiagonal {
		fc = inSupercell(&f.control.Cell, fc, size)
	} else if f.control.Nonanalytic {
		return &badinput.Error{
			Problem: "ShengBTE has Wang's correction only for a supercell along the primitive cell's axes",
			Remedy:  "use --polar gonze",
		}
	}
	f.control.Supercell = fc.Supercell
	f.stream("FORCE_CONSTANTS_2ND", func(w io.Writer) error { return shengbte.WriteSecondOrder(w, fc) })
	return nil
}

func (f *shengBTEFolder) addAnharmonic() {
	cell, third, fourth := &f.control.Cell, f.Material.Third, f.Material.Fourth
	f.stream("FORCE_CONSTANTS_3RD", func(w io.Writer) error { return shengbte.WriteThirdOrder(w, cell, third) })
	f.note("FORCE_CONSTANTS_3RD has %d blocks", len(third))
	if fourth == nil {
		return
	}
	f.stream("FORCE_CONSTANTS_4TH", func(w io.Writer) error { return shengbte.WriteFourthOrder(w, cell, fourth) })
	const slow = "FORCE_CONSTANTS_4TH has %d blocks; on this grid, four-phonon rates take long unless they are " +
		"sampled, as with --target-error 1%%"
	f.note(slow, len(fourth))
}

func (f *shengBTEFolder) stream(name string, write func(io.Writer) error) {
	f.Large = append(f.Large, bte.Stream{Path: name, Write: write})
}

func diagonalOf(m [3][3]int) (size [3]int, ok bool) {
	size = [3]int{m[0][0], m[1][1], m[2][2]}
	return size, slices.Min(size[:]) > 0 && m == [3][3]int{{size[0], 0, 0}, {0, size[1], 0}, {0, 0, size[2]}}
}

// inSupercell sums the shortest images of constants into another diagonal supercell.
func inSupercell(cell *crystal.Cell, fc *crystal.SecondOrder, size [3]int) *crystal.SecondOrder {
	out := crystal.NewSecondOrder(size, fc.Atoms)
	fc.EachImage(cell, func(index int, image crystal.Bond, share float64) {
		sum := &out.Blocks[out.Locate(image.Cell, image.A, image.B)]
		*sum = sum.Add(fc.Blocks[index].Scale(share))
	})
	return out
}
