package plan

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/umklapp-bte/umklapp/internal/badinput"
	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/model"
)

// Limits on the options.
const (
	maxThreads              = 4096    // well above any one machine's cores
	maxRanks                = 1 << 20 // well above any cluster's nodes
	leastTarget, mostTarget = 1e-6, 0.5
)

// validate returns the first fault: of the options alone, then by the rules of the folder, then with the material.
func (p *Plan) validate(material *model.Material, defaults Defaults) error {
	if err := p.checkChoices(); err != nil {
		return err
	}
	if err := p.checkRanges(); err != nil {
		return err
	}
	if err := p.checkPolar(material, defaults.ChargesRemedy); err != nil {
		return err
	}
	if defaults.Review != nil {
		if err := defaults.Review(p); err != nil {
			return err
		}
	}
	if p.TargetError != 0 && !p.HasFourPhonons() {
		return refuse("add --four-phonon, or drop the option",
			"--target-error samples four-phonon processes, and this run has none")
	}
	if err := p.checkFit(material); err != nil {
		return err
	}
	if err := p.checkFourth(material); err != nil {
		return err
	}
	if fault := model.CheckGrid(p.Grid, len(material.Cell.Atoms)); fault != nil {
		return fault
	}
	if fault := model.CheckTemperatures(p.Temperatures); fault != nil {
		return fault
	}
	if err := p.checkSample(); err != nil {
		return err
	}
	return p.Geometry().Check()
}

// checkSample refuses boundaries and extra rates that make no sense.
func (p *Plan) checkSample() error {
	const least, most, mostLengths = 1e-3, 1e12, 1000
	for _, length := range p.Boundary {
		if !(length >= least && length <= most) {
			remedy := fmt.Sprintf("give lengths from %g to %g nm", least, most)
			return refuse(remedy, "a boundary of %g nm is out of range", length)
		}
	}
	if len(p.Boundary) > mostLengths {
		return refuse(fmt.Sprint("give at most ", mostLengths), "%d boundaries are too many", len(p.Boundary))
	}
	if table := p.ExtraTable; table != nil && len(table.Rates) != 1 && len(table.Rates) != len(p.Temperatures) {
		const problem = "it has %d columns of rates, and the run's temperatures are %g K"
		return &badinput.Error{
			File: table.File, Problem: fmt.Sprintf(problem, len(table.Rates), p.Temperatures),
			Remedy: "give one column of rates, or one for each temperature",
		}
	}
	return nil
}

func refuse(remedy, problem string, values ...any) error {
	return &badinput.Error{Problem: fmt.Sprintf(problem, values...), Remedy: remedy}
}

// checkChoices refuses a word that is not among its option's choices.
func (p *Plan) checkChoices() error {
	for _, option := range Describe() {
		value := option.Value(&p.Options)
		if option.Choices == nil || value.Kind() != reflect.String || !isSet(value) {
			continue
		}
		if !slices.Contains(option.Choices, value.String()) {
			last := len(option.Choices) - 1
			remedy := "use " + strings.Join(option.Choices[:last], ", ") + " or " + option.Choices[last]
			verb := "is"
			if strings.HasSuffix(option.Flag, "s") {
				verb = "are"
			}
			noun := strings.TrimSpace(option.Flag + " " + option.Argument)
			return refuse(remedy, "there %s no %s %q", verb, noun, value.String())
		}
	}
	return nil
}

func (p *Plan) checkRanges() error {
	within := func(x, least, most float64) bool { return x == 0 || x >= least && x <= most }
	switch {
	case p.Integration == Gaussian && p.Sigma == 0:
		return refuse("give its standard deviation in THz, as in --sigma 0.1", "a fixed Gaussian needs a width")
	case p.Integration != Gaussian && p.Sigma != 0:
		const unused = "--sigma is the width of a fixed Gaussian, which --integration %s does not use"
		return refuse("drop one of the two", unused, p.Integration)
	case p.Threads < 1 || p.Threads > maxThreads:
		return refuse(fmt.Sprint("ask for 1 to ", maxThreads), "%d threads cannot be used", p.Threads)
	case p.Memory < 0:
		return refuse("give a size such as 4GiB", "the memory budget is negative")
	case !within(p.Sigma, 1e-6, 100):
		return refuse("give a standard deviation from 1e-6 to 100 THz, such as 0.1", "sigma is %g", p.Sigma)
	case !within(p.Symprec, 1e-9, 0.02):
		return refuse("give a distance from 1e-9 to 0.02 nm (not Å), such as 1e-3", "symprec is %g", p.Symprec)
	case !within(p.Thickness, 0.01, 1000):
		return refuse("give the layer's thickness in nm, from 0.01 to 1000", "the thickness is %g", p.Thickness)
	case !within(p.TargetError, leastTarget, mostTarget):
		return refuse("give one from 0.0001% to 50%, as in 1% or 0.01", "the target error is %g%%", 100*p.TargetError)
	}
	return nil
}

// CheckRanks refuses a number of ranks for which no cost can be predicted. A run ignores that option.
func (p *Plan) CheckRanks() error {
	if p.Ranks < 0 || p.Ranks > maxRanks {
		return refuse(fmt.Sprint("ask for 1 to ", maxRanks), "%d ranks cannot be used", p.Ranks)
	}
	return nil
}

func (p *Plan) checkFourth(material *model.Material) error {
	if p.NeedsFourth() && len(material.Fourth) == 0 && material.Forces == nil {
		flag := "--four-phonon"
		if p.Renormalize {
			flag = "--renormalize"
		}
		const remedy = "supply them, as FourPhonon's FORCE_CONSTANTS_4TH or in ALAMODE's XML, or start from forces"
		return refuse(remedy, "%s needs fourth-order constants, and the input has none", flag)
	}
	if p.RenormalizeGrid == [3]int{} {
		return nil
	}
	fault := model.CheckGrid(p.RenormalizeGrid, len(material.Cell.Atoms))
	if fault == nil {
		return nil
	}
	return refuse(fault.Remedy, "--renormalize-grid: %s", fault.Problem)
}

func (p *Plan) checkPolar(material *model.Material, chargesRemedy string) error {
	switch {
	case p.Polar != NoPolar && !material.Charged():
		const missing = "--polar %s needs Born charges, and the input has none"
		return refuse(chargesRemedy+", or go without --polar", missing, p.Polar)
	case p.Polar == Wang && material.Split != model.EwaldSplit{}:
		return refuse("use --polar gonze",
			"Wang's correction needs constants that hold the dipole forces, and q2r.x and TDEP take those out")
	case p.Polar == Layer && material.Cell.Layer() == nil:
		const noLayer = "--polar layer needs a cell with two vectors in the layer, " +
			"and a third across a vacuum of %g nm or more"
		return refuse("for a bulk crystal, go without --polar", noLayer, crystal.LeastVacuum)
	case p.Polar == Layer && material.Split.Lambda != 0:
		return refuse("make the constants without TDEP's polar correction",
			"--polar layer cannot put back the dipole forces that TDEP took out, which are those of a bulk crystal")
	case (p.Polar == Gonze || p.Polar == Wang) && material.Cell.Layer() != nil:
		p.Warnings = append(p.Warnings,
			"the cell is a polar layer in a vacuum, but the polar correction is that of a bulk "+
				"crystal, so the optical branches are wrong near Γ; use --polar layer")
	}
	return nil
}

// CheckOptions returns a fault that the options have with any material, as a *badinput.Error.
func CheckOptions(options Options) error {
	p := &Plan{Options: options}
	if p.Sigma != 0 {
		p.fill(Options{Integration: Gaussian})
	}
	p.fill(Options{Threads: 1})
	if fault := model.CheckTemperatures(p.Temperatures); fault != nil {
		return fault
	}
	return cmp.Or(p.checkChoices(), p.checkRanges(), p.Geometry().Check())
}
