package device

import (
	"context"
	"errors"
	"math"
	"math/cmplx"
	"slices"

	"github.com/umklapp-bte/umklapp/internal/badinput"
	"github.com/umklapp-bte/umklapp/internal/device/domain"
	"github.com/umklapp-bte/umklapp/internal/model"
)

// Errors are the estimated relative errors of a result, by their cause.
type Errors struct {
	Grid       float64 `json:"grid"`
	Directions float64 `json:"directions"`
	Groups     float64 `json:"groups"`
}

// resolution multiplies the file's or the default numbers of cells along each axis, of angles, and of groups.
type resolution struct {
	grid, directions float64
	grouping
}

// grouping is a resolution's part in the materials. smoothing multiplies the spread of each mode's frequency.
type grouping struct{ groups, smoothing float64 }

const (
	// A trial has so large a share of the cells along each axis, of the angles, or of the groups.
	fewerCells, fewerAngles, fewerGroups = 0.5, 0.7, 0.5
	// The trial of the groups also spreads the frequencies so much wider, to show the error of their interpolation.
	smoother = 1.5
	// The directions' error is taken as so many times the change that fewer make.
	errorPerAngles = 2
	// errorOfCuts is a margin on the grid's error where cells are cut, since it then really is of the first order.
	errorOfCuts = 1.25
	// errorOfMeeting is one on the groups' error where crystals meet, since it falls slowly there.
	errorOfMeeting = 1.5
	// trialTolerance is that of a trial's iteration, unless the accuracy asks for less.
	trialTolerance = 0.05
	// warnedError is the stated error from which a run warns.
	warnedError = 0.1

	mostRefinements                = 12
	finestDirections, finestGroups = 8, 16
)

// difference is the largest relative one between two results of an equation, in the numbers that a device is solved
// for. A transient's rises count as shares of its largest.
func difference(a, b *Measures, heated bool) float64 {
	relative := func(x, y complex128) float64 { return cmplx.Abs(x-y) / max(cmplx.Abs(x), math.SmallestNonzeroFloat64) }
	largest := math.Abs(b.Heat/a.Heat - 1)
	if heated {
		largest = max(largest, math.Abs(b.PeakRise/a.PeakRise-1), math.Abs(b.SourceRise/a.SourceRise-1))
	}
	if a.Periodic != nil {
		at := func(p *Periodic, i int) complex128 { return cmplx.Rect(p.Amplitude[i], p.Phase[i]*math.Pi/180) }
		for i := range a.Periodic.Frequencies {
			largest = max(largest, relative(at(a.Periodic, i), at(b.Periodic, i)))
		}
	}
	if a.Transient != nil {
		var gap, top float64
		for i, rise := range a.Transient.Rise {
			gap, top = max(gap, math.Abs(rise-b.Transient.Rise[i])), max(top, math.Abs(rise))
		}
		largest = max(largest, gap/top)
	}
	return largest
}

// poseTrial lays the device out at another resolution, to be solved less exactly.
func (r *run) poseTrial(ctx context.Context, at resolution) (*problem, error) {
	tolerance := trialTolerance
	if accuracy := r.file.Solver.Accuracy; accuracy > 0 {
		tolerance = min(tolerance, accuracy/3)
	}
	if r.variesInTime() {
		tolerance = min(tolerance, 1e-4) // a transient is found from differences between solutions
	}
	return r.pose(ctx, at, max(tolerance, r.file.Solver.Tolerance))
}

// isRefusal reports whether a problem could not be posed, as for want of memory.
func isRefusal(err error) bool {
	_, refused := errors.AsType[*badinput.Error](err)
	return refused
}

// otherGrid returns the trial with which the grid is compared, and the factor from the change to the error.
// That is a coarser one, unless the grid is too coarse to be halved. The error is taken to be of the first order.
func (r *run) otherGrid(ctx context.Context, p *problem) (other *problem, factor float64, err error) {
	other, err = r.poseTrial(ctx, resolution{p.grid * fewerCells, p.directions, p.grouping})
	if err != nil && !isRefusal(err) {
		return nil, 0, err
	}
	halved := err == nil
	for axis := 0; axis < 3 && halved; axis++ {
		cells := p.layout.solid.Size()[axis]
		halved = p.layout.solid.Flat[axis] || 4*other.layout.solid.Size()[axis] <= 3*cells
	}
	factor = 1
	if slices.ContainsFunc(p.layout.solid.Parts, func(part domain.Part) bool { return part.Cut }) {
		factor = errorOfCuts
	}
	if halved {
		return other, factor, nil
	}
	other, err = r.poseTrial(ctx, resolution{p.grid / fewerCells, p.directions, p.grouping})
	return other, 2 * factor, err
}

// estimateErrors gives the solutions of a problem their accuracy. The directions and the groups are tried on the other
// grid, where that costs less.
func (r *run) estimateErrors(ctx context.Context, p *problem, solutions []solution) error {
	heated := p.layout.sources != nil
	other, factor, err := r.otherGrid(ctx, p)
	if err != nil {
		return err
	}
	at := other.resolution
	onOtherGrid, err := r.solveProblem(ctx, other, true, true)
	if err != nil {
		return err
	}
	for i, s := range solutions {
		s.measures.Errors.Grid = factor * difference(s.measures, onOtherGrid[i].measures, heated)
	}
	base, first := onOtherGrid[0].measures, solutions[0].measures
	// Two coarse grids may agree by chance, but seldom in both equations.
	first.Errors.Grid = max(first.Errors.Grid, solutions[len(solutions)-1].measures.Errors.Grid/3)
	if at.grid > p.grid {
		at, base = p.resolution, first
	}
	change := func(at resolution) (float64, error) {
		trial, err := r.poseTrial(ctx, at)
		if err != nil {
			return 0, err
		}
		tried, err := r.solveProblem(ctx, trial, true, false)
		if err != nil {
			return 0, err
		}
		return difference(base, tried[0].measures, heated), nil
	}
	if p.most > 0 {
		angles := fewerAngles
		if p.most < 8*9 { // a rule has two angles of each kind at least
			angles = 1 / fewerAngles
		}
		first.Errors.Directions, err = change(resolution{at.grid, at.directions * angles, at.grouping})
		first.Errors.Directions *= errorPerAngles
	}
	if p.most > 0 && len(r.distinctSpectra()) > 0 && err == nil {
		groups, factor := fewerGroups, 1.0
		if r.groupsAt(at.groups) < 4 {
			groups, factor = 4, 2
		}
		if len(r.distinctSpectra()) > 1 {
			factor *= errorOfMeeting
		}
		first.Errors.Groups, err = change(resolution{at.grid, at.directions, grouping{at.groups * groups, smoother}})
		first.Errors.Groups *= factor
	}
	for _, s := range solutions {
		m := s.measures
		m.Accuracy = m.Errors.Grid + m.Errors.Directions + m.Errors.Groups + p.tolerance
		if m.Transient != nil {
			m.Accuracy += m.Transient.uncertainty
		}
	}
	return err
}

// refined returns the resolution with more of whatever causes the largest error, and whether there can be more.
func (at resolution) refined(e Errors) (resolution, bool) {
	switch max(e.Grid, e.Directions, e.Groups) {
	case e.Grid:
		at.grid *= 1.5
	case e.Directions:
		at.directions *= 1.5
	default:
		at.groups *= 2
	}
	return at, at.directions <= finestDirections && at.groups <= finestGroups
}

// solveToAccuracy solves a problem, and finer ones until the first equation's error is within the file's accuracy, if
// it has one. It keeps the last that fits in memory.
func (r *run) solveToAccuracy(ctx context.Context, p *problem) error {
	for refinements := 0; ; refinements++ {
		solutions, err := r.solveProblem(ctx, p, false, true)
		if err != nil {
			return err
		}
		r.keep(p, solutions)
		err = r.estimateErrors(ctx, p, solutions)
		if isRefusal(err) {
			r.warn("the error is unknown, and is stated as 100%%: its estimate needs a finer grid, and more --memory")
			for _, s := range solutions {
				s.measures.Accuracy = 1
			}
			return nil
		}
		if err != nil {
			return err
		}
		m, wanted := solutions[0].measures, r.file.Solver.Accuracy
		if wanted == 0 && m.Accuracy > warnedError {
			const text = "the result may be %s off, mostly from the %s; --tolerance 0.02 refines it"
			r.warn(text, model.Percent(m.Accuracy), m.Errors.largest())
		}
		if wanted == 0 || m.Accuracy <= wanted {
			return nil
		}
		finer, possible := p.refined(m.Errors)
		limit := "that cannot be refined further"
		if possible && refinements < mostRefinements {
			p, err = r.pose(ctx, finer, p.tolerance)
			if err == nil {
				continue
			}
			if !isRefusal(err) {
				return err
			}
			limit = "a finer solution needs more --memory"
		}
		const text = "the result may be %s off, not the %s that was asked for, mostly from the %s; %s"
		r.warn(text, model.Percent(m.Accuracy), model.Percent(wanted), m.Errors.largest(), limit)
		return nil
	}
}

// largest names the cause of the largest error.
func (e Errors) largest() string {
	switch max(e.Grid, e.Directions, e.Groups) {
	case e.Grid:
		return "grid"
	case e.Directions:
		return "directions"
	}
	return "groups"
}
