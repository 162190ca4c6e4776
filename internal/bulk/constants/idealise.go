// Package constants is what a plan does to force constants before their phonons are solved: it fits them to forces,
// imposes their symmetry, and makes them self-consistent at a temperature.
package constants

import (
	"fmt"

	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/plan"
	"github.com/umklapp-bte/umklapp/internal/simd"
	"github.com/umklapp-bte/umklapp/internal/symmetrize"
)

// Idealise does what --symprec and --symmetrize ask for, to a copy of the material. It notes how much that changes.
func Idealise(given *model.Material, p *plan.Plan, kernels *simd.Set, note func(string)) (*model.Material, error) {
	m := *given
	if !p.Symmetrize {
		if p.Symprec > crystal.Tolerance {
			m.Cell = symmetrize.Cell(m.Cell, p.Symprec)
		}
		return &m, nil
	}
	out, err := symmetrize.Apply(symmetrize.Input{
		Cell: m.Cell, Tolerance: p.Symprec, Second: m.Second, Third: m.Third, Fourth: m.Fourth,
		Dielectric: m.Dielectric,
	})
	if err != nil {
		return nil, err
	}
	m.Cell, m.Dielectric = out.Cell, out.Dielectric
	m.Second, m.Third, m.Fourth = out.Second, out.Third, out.Fourth
	note(fmt.Sprintf("--symmetrize changed the second-order constants by %s and the third-order ones by %s",
		model.Percent(out.SecondChange), model.Percent(out.ThirdChange)))
	if m.Fourth != nil {
		note("--symmetrize changed the fourth-order constants by " + model.Percent(out.FourthChange))
	}
	if layer := m.Cell.Layer(); layer != nil {
		var change float64
		m.Second, change, err = symmetrize.Rotations(p.Harmonic(&m), layer, kernels)
		if err != nil {
			return nil, err
		}
		note(fmt.Sprintf("the layer's invariance under rotations changed the second order by %s more",
			model.Percent(change)))
	}
	return &m, nil
}
