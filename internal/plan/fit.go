package plan

import (
	"math"
	"slices"

	"github.com/umklapp-bte/umklapp/internal/model"
)

// settleOrder chooses the highest order of a fit, if the material needs one.
func (p *Plan) settleOrder(material *model.Material) {
	if material.Forces == nil {
		return
	}
	if p.NeedsFourth() {
		p.fill(Options{Order: 4})
	}
	p.fill(Options{Order: 3})
	p.OnlyHarmonic = p.OnlyHarmonic || p.Order == 2
}

// checkFit refuses options of the fit that are out of range, or that have no forces to act on.
func (p *Plan) checkFit(material *model.Material) error {
	if material.Forces == nil {
		return p.checkNoFit(material)
	}
	switch {
	case p.Order < 2 || p.Order > 4:
		return refuse("use 2, 3 or 4", "there is no fit of order %d", p.Order)
	case p.Order < 4 && (p.Renormalize || p.HasFourPhonons()):
		return refuse("use --order 4", "--renormalize and --four-phonon need the fourth order, and --order is %d",
			p.Order)
	case len(p.Cutoff) > p.Order-2:
		return refuse("give one for each order from the third, or raise --order",
			"--cutoff has more values than a fit of order %d can use", p.Order)
	case slices.ContainsFunc(p.Cutoff, func(x float64) bool { return !(x >= 0) || math.IsInf(x, 1) }):
		return refuse("give distances in nm, or 0 for none", "--cutoff is %g", p.Cutoff)
	case p.Bodies != 0 && p.Order < 4:
		return refuse("add --order 4, or drop the option", "--bodies limits the fourth order, which is not fitted")
	case p.Bodies != 0 && (p.Bodies < 2 || p.Bodies > 4):
		return refuse("use 2, 3 or 4", "a fourth-order cluster cannot be limited to %d atoms", p.Bodies)
	case p.FitError && p.OnlyHarmonic:
		return refuse("drop one of the two", "a fit of --order 2 has no κ for --fit-error")
	}
	return nil
}

// FitFlag returns the flag of an option that is set and that is about the fit, or "".
func (o *Options) FitFlag() string {
	switch {
	case o.Order != 0:
		return "--order"
	case len(o.Cutoff) > 0:
		return "--cutoff"
	case o.Bodies != 0:
		return "--bodies"
	case o.FitMethod != "":
		return "--fit-method"
	case o.FitError:
		return "--fit-error"
	}
	return ""
}

func (p *Plan) checkNoFit(material *model.Material) error {
	flag := p.FitFlag()
	if flag == "" || flag == "--fit-error" && material.Fit != nil && material.Fit.Refits > 0 {
		return nil
	}
	return refuse("drop the option, or put the forces in the folder; `umklapp fit` says what they lack",
		"%s is for a fit to forces, and the input has force constants", flag)
}

// ForRefit returns the plan of a run that repeats this one with other constants, for κ alone.
// It keeps no checkpoint, and tells nobody anything.
func (p Plan) ForRefit() *Plan {
	p.Trial, p.FitError, p.Strict, p.Nanowires = true, false, false, false
	p.Sizes, p.Specularity, p.FilmNormal = nil, 0, [3]float64{}
	p.Checkpoint = ""
	p.Progress, p.Warn, p.Note = nil, nil, nil
	return &p
}
