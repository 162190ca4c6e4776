// Package mechanisms lists the kinds of scattering. A new one is a package under scatter, and a line here.
package mechanisms

import (
	"slices"

	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/plan"
	"github.com/umklapp-bte/umklapp/internal/scatter"
	"github.com/umklapp-bte/umklapp/internal/scatter/boundary"
	"github.com/umklapp-bte/umklapp/internal/scatter/extra"
	"github.com/umklapp-bte/umklapp/internal/scatter/four"
	"github.com/umklapp-bte/umklapp/internal/scatter/isotope"
	"github.com/umklapp-bte/umklapp/internal/scatter/three"
)

// Of returns the mechanisms that a plan asks for in a material, in the order in which their rates are added.
func Of(m *model.Material, p *plan.Plan) scatter.Mechanisms {
	list := scatter.Mechanisms{
		scatter.Sum(
			three.Term{Triplets: m.Third, OmegaMax: p.HighestOmega(), Single: p.Precision == plan.Single},
			massDisorder(m, p),
		),
		only(p.HasFourPhonons(), fourPhonons(m, p)),
		only(len(p.Boundary) > 0, boundary.New(p.Boundary)),
		only(p.ExtraTable != nil, extra.New(p.ExtraTable, p.Temperatures)),
	}
	return slices.DeleteFunc(list, func(mechanism scatter.Mechanism) bool { return mechanism == nil })
}

func only(wanted bool, mechanism scatter.Mechanism) scatter.Mechanism {
	if !wanted {
		return nil
	}
	return mechanism
}

func massDisorder(m *model.Material, p *plan.Plan) isotope.Term {
	term := isotope.Term{On: p.MassDisorder(), RateOnly: p.Conventions == plan.FourPhononConventions}
	if p.Phono3pyIsotopes(m) {
		term.RateOnly, term.Skip = true, isotope.SkipOwn
		if p.Polar == plan.NoPolar {
			term.Skip = isotope.SkipEqual
		}
	}
	return term
}

func fourPhonons(m *model.Material, p *plan.Plan) four.Mechanism {
	return four.Mechanism{
		Quartets: m.Fourth, OmegaMax: p.HighestOmega(), InOperator: p.FourPhononIteration,
		Sampling: four.Sampling{
			Rates: p.Samples4, PhaseSpace: p.Samples4PhaseSpace, TargetError: p.TargetError, Seed: p.Seed,
		},
	}
}

// Notes returns what the user should know of how the plan's settings bear on all the mechanisms.
func Notes(p *plan.Plan) (notes []string) {
	if p.Samples3 > 0 || p.Samples3PhaseSpace > 0 {
		notes = append(notes, "three-phonon processes are summed in full, which takes little time and has less "+
			"error than the sample that CONTROL asks for")
	}
	switch p.Conventions {
	case plan.ConsistentConventions:
		notes = append(notes, "the conventions are consistent with a three-phonon run: ShengBTE's widths, "+
			"and isotopes in the full solution")
	case plan.FourPhononConventions:
		notes = append(notes, "the conventions are FourPhonon's: its widths, and isotopes in the lifetimes only; "+
			"they move the three-phonon κ too, which --conventions consistent does not")
	}
	return notes
}
