package phono3py

import (
	"fmt"
	"io"
	"math"
	"path/filepath"

	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/format/text"
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/model"
)

const (
	maxFactor = 1e6 // on the polar term
	// maxDifference is the relative difference above which two files have different ε or charges. It leaves room for
	// phono3py's symmetrizing them.
	maxDifference = 0.03
)

// polarData is what one file says of the polar term.
type polarData struct {
	file       string
	dielectric *crystal.Dielectric
	factor     float64 // e²/4πε₀ in eV Å; 0 if the file gives none
	wang       bool
	tuned      bool // the file sets the cutoff of phonopy's dipole sum
}

// readDielectric takes the charges of the structure file, or else of BORN, as phono3py does, or else of another YAML
// file. It warns of any that differ from those.
func (l *loader) readDielectric() error {
	var found []*polarData
	if s := l.structure; s.dielectric != nil {
		found = append(found, &polarData{file: l.name, dielectric: s.dielectric, factor: s.factor, wang: s.wang})
	}
	if exists(l.dir, BornFile) {
		data, err := l.readBornFile()
		if err == nil {
			found = append(found, data)
		} else if found == nil {
			return err
		} else {
			l.warn("%s is passed over, because %s has Born charges, and it cannot be read: %v", BornFile, l.name, err)
		}
	}
	found = append(found, l.examineOthers()...)
	if found == nil {
		return nil
	}
	used := found[0]
	l.Dielectric = used.dielectric
	l.Wang = used.wang
	if used.factor != 0 && math.Abs(used.factor/coulomb-1) > 1e-6 {
		l.Coulomb = used.factor / coulomb
	}
	if used.tuned {
		l.warn("G_cutoff and Lambda, after the factor on the first line of %s, are ignored: the dipole sum is always "+
			"the default one; remove them", BornFile)
	}
	for _, other := range found[1:] {
		l.compareCharges(used, other)
	}
	if used.file == l.name {
		return nil
	}
	return l.read(used.file, func(*io.SectionReader, string) error { return nil }) // for its hash
}

func (l *loader) readBornFile() (*polarData, error) {
	path := filepath.Join(l.dir, BornFile)
	file, err := openPlain(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	return readBorn(file, path, &l.Cell, l.structure.tolerance)
}

func (l *loader) compareCharges(used, other *polarData) {
	charges, _ := used.dielectric.ChargeDistance(other.dielectric)
	if difference := max(charges, used.dielectric.EpsilonDistance(other.dielectric)); difference > maxDifference {
		l.warn("the Born charges or ε of %s are ignored: they differ by %s from those of %s, which are used; "+
			"keep only the right ones", other.file, model.Percent(difference), used.file)
	}
}

// source says that an atom is the image of the first of its equivalents under a Cartesian rotation.
type source struct {
	atom     int
	rotation linalg.Mat3
}

// sources sorts the atoms into sets of equivalent ones. The first of a set is its own source.
func sources(cell *crystal.Cell, tolerance float64) []source {
	found := make([]source, len(cell.Atoms))
	done := make([]bool, len(cell.Atoms))
	operations := crystal.FindSymmetry(cell, tolerance)
	translations := crystal.FindTranslations(cell, tolerance)
	for a := range cell.Atoms {
		if done[a] {
			continue
		}
		for _, op := range operations {
			for _, translation := range translations {
				if b := translation.Atoms[op.Atoms[a]]; !done[b] {
					found[b] = source{a, op.Cartesian}
					done[b] = true
				}
			}
		}
	}
	return found
}

// readBorn reads a first line that may start with a factor, then ε and the charge of each inequivalent atom.
func readBorn(r io.Reader, name string, cell *crystal.Cell, tolerance float64) (*polarData, error) {
	in := text.NewReader(r, name, "after the first line, give nine numbers a line: ε, "+
		"then the charge of each inequivalent atom of the primitive cell")
	tensor := func(what string, limit float64) (m linalg.Mat3) {
		for i := range 9 {
			m[i/3][i%3] = in.Float(what, limit)
		}
		in.EndLine(what)
		return m
	}
	d := &crystal.Dielectric{}
	data := &polarData{file: BornFile, dielectric: d}
	in.Next("a comment or a unit factor")
	if in.More() {
		factor, isNumber := text.ParseFloat(string(in.Field("a unit factor")))
		if isNumber && (factor <= 0 || factor > maxFactor) {
			in.Fail(fmt.Sprintf("the unit factor %g is out of range", factor), "write `default` in its place")
		}
		data.factor = factor
		if isNumber && in.More() {
			_, data.tuned = text.ParseFloat(string(in.Field("G_cutoff")))
		}
	}
	in.Next("the dielectric tensor")
	d.Epsilon = tensor("an element of the dielectric tensor", crystal.MaxEpsilon)
	if !crystal.PositiveDefinite(d.Epsilon) {
		in.Fail("the dielectric tensor is not positive definite", "")
	}
	for a, from := range sources(cell, tolerance) {
		if from.atom != a {
			d.Born = append(d.Born, from.rotation.Mul(d.Born[from.atom]).Mul(from.rotation.Transpose()))
			continue
		}
		if !in.Scan() {
			in.Fail(fmt.Sprintf("the file ends before the charge of atom %d", a+1), "")
		}
		d.Born = append(d.Born, tensor("an element of a Born charge", crystal.MaxCharge))
	}
	in.EndFile("give one charge for each inequivalent atom of the primitive cell, and no more")
	return data, in.Err()
}
