package publish

import (
	"fmt"
	"slices"

	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/report"
)

// settingsTable lists the crystal and the main settings.
func (o page) settingsTable(standard crystal.Standard) (table report.Table) {
	s, m := o.Plan, o.Material
	row := func(name, format string, values ...any) {
		table.Rows = append(table.Rows, []string{name, fmt.Sprintf(format, values...)})
	}
	row("space group", "%s, within %g nm", groupName(standard), s.Symprec)
	if shape := o.shape(); shape != "" {
		row("vacuum", "the cell holds a %s; its space group is that of the periodic stack", shape)
	}
	row("conventional cell", "a = %.5g, b = %.5g, c = %.5g nm",
		standard.Lattice[0].Norm(), standard.Lattice[1].Norm(), standard.Lattice[2].Norm())
	row("input cell", "%s in %.5g nm³", model.Count(len(m.Cell.Atoms), "atom"), m.Cell.Volume())
	names, atoms := m.Composition()
	for i, name := range names {
		atom := m.Cell.Atoms[atoms[i][0]]
		if s.MassDisorder() {
			row(name, "%.6g amu, mass variance %.4g", atom.Mass, atom.MassVariance)
		} else {
			row(name, "%.6g amu", atom.Mass)
		}
	}
	row("grid", "%s, with %s", model.GridName(s.Grid),
		model.Count(len(o.shown().Phonons.Representatives), "irreducible point"))
	if len(s.Temperatures) == 1 {
		row("temperature", "%g K", s.Temperatures[0])
	} else {
		row("temperatures", "%d, from %.6g to %.6g K",
			len(s.Temperatures), slices.Min(s.Temperatures), slices.Max(s.Temperatures))
	}
	row("integration", "%s", s.Integration)
	row("polar correction", "%s", s.Polar)
	if !s.Iterated() && !s.OnlyHarmonic {
		row("solver", "%s", s.Solver)
	} else if !s.OnlyHarmonic {
		row("solver", "%s, with a tolerance of %g", s.Solver, s.Eps)
	}
	if s.Conventions != "" {
		row("conventions", "%s", s.Conventions)
	}
	if solution := o.shown().Solution; solution != nil && solution.KappaError != nil {
		row("random seed", "%d", s.Seed)
	}
	row("the rest", "%s has every setting, and the checksums of the inputs", recordFile)
	return table
}
