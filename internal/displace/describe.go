package displace

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/umklapp-bte/umklapp/internal/load/structure"
	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/model/forces"
)

// nextSteps says how to get the forces from a calculator, and κ from those.
func (j *job) nextSteps(format structure.Format, perfect *forces.Frame) (steps []string) {
	dir := shellWord(j.summary.Folder)
	charges := "a BORN file"
	switch format {
	case structure.POSCAR:
		order := strings.Join(slices.Compact(slices.Clone(perfect.Labels)), " ")
		steps = append(steps, "Put an INCAR (NSW = 0, EDIFF = 1e-8, LREAL = .FALSE.), KPOINTS and a POTCAR for "+
			order+" in "+dir+", and run VASP there on each supercell:\n"+
			"for f in SPOSCAR POSCAR-*; do mkdir -p run-$f && cp INCAR KPOINTS POTCAR run-$f && "+
			"cp $f run-$f/POSCAR && (cd run-$f && vasp_std); done")
		charges = "the vasprun.xml of a run with LEPSILON = .TRUE. on the unit cell, or " + charges
	case structure.Espresso:
		steps = append(steps, "Run pw.x in "+dir+" on each supercell, with conv_thr at 1e-9 or less:\n"+
			`for f in supercell*.in; do pw.x -in $f > ${f%.in}.out; done`)
		charges = "the output of ph.x at Γ with epsil = .true., or " + charges
	default:
		steps = append(steps, "Compute the forces on each supercell*.xyz, and save them in "+dir+
			" as extended XYZ, under any name, with a column of forces in eV/Å.")
	}
	if len(slices.Compact(slices.Sorted(slices.Values(forces.Elements(j.structure.Labels))))) > 1 {
		steps = append(steps, "If the crystal is polar, put its Born charges there too: "+charges+".")
	}
	last := "Compute κ:\numklapp run " + dir
	if j.Order == 4 {
		last = "Fit the constants, and compute κ:\numklapp fit " + dir + " --order 4 --out fitted && umklapp run fitted"
	}
	return append(steps, "See which supercells are still missing:\numklapp check "+dir, last)
}

// shellWord quotes a path for a shell, if it needs that.
func shellWord(path string) string {
	if regexp.MustCompile(`^[\w./+:][-\w./+:]*$`).MatchString(path) {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}

// String is the summary for a terminal, without its notes and warnings.
func (s *Summary) String() string {
	var out strings.Builder
	line := func(format string, values ...any) { fmt.Fprintf(&out, format+"\n", values...) }
	line("crystal        %s, in a primitive cell of %s", s.SpaceGroup, model.Count(s.PrimitiveAtoms, "atom"))
	line("supercell      %d atoms, %.2f nm between an atom and its image", s.Atoms, s.Width)
	if s.Temperature > 0 {
		line("displacements  the thermal motion at %g K, %.3g Å in the root mean square", s.Temperature, s.Amplitude)
	} else {
		line("displacements  random, %.3g Å", s.Amplitude)
	}
	line("written        %s, %s to %s, and phono3py_disp.yaml, in %s",
		s.Perfect, s.Displaced[0], s.Displaced[len(s.Displaced)-1], s.Folder)
	line("\nNext:")
	for i, step := range s.Next {
		line("%d. %s", i+1, strings.ReplaceAll(step, "\n", "\n     "))
	}
	return out.String()
}
