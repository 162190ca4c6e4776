package diagnose

import (
	"fmt"
	"math"
	"slices"

	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/plan"
)

// The limits on a solution. docs/checking.md gives the measurements behind them.
const (
	// fewModes irreducible modes may carry up to mostShare of κ.
	fewModes, mostShare = 3, 0.6
	// From driftRatio times the RTA, a full solution is mostly a drift that normal processes conserve.
	// From absurdRatio on, nothing on the grid relaxes that drift.
	driftRatio, absurdRatio = 4, 100
)

// ExamineResults finds the temperatures at which a solved κ is meaningless. Each kind of fault gets one warning.
func ExamineResults(p *plan.Plan, results []model.AtTemperature) Report {
	var r Report
	if p.OnlyHarmonic || p.Trial || p.Converging {
		return r
	}
	r.examineFullSolution(p, results)
	r.examineCarriers(p, results)
	r.examineSizes(results)
	return r
}

// exceeding names the temperatures at which a measure is above a limit, as in "at 10 K", and returns its largest value.
// The name is empty if there are none.
func exceeding(
	results []model.AtTemperature, limit float64, measure func(at *model.AtTemperature) float64,
) (where string, worst float64) {
	var temperatures []float64
	for i := range results {
		if value := measure(&results[i]); value > limit {
			temperatures = append(temperatures, results[i].Temperature)
			worst = max(worst, value)
		}
	}
	switch len(temperatures) {
	case 0:
		return "", 0
	case 1:
		return fmt.Sprintf("at %.6g K", temperatures[0]), worst
	}
	const several = "at %d temperatures from %.6g to %.6g K"
	return fmt.Sprintf(several, len(temperatures), slices.Min(temperatures), slices.Max(temperatures)), worst
}

// wherever names the temperatures at which a condition holds.
func wherever(results []model.AtTemperature, holds func(s *model.Solution) bool) string {
	where, _ := exceeding(results, 0, func(at *model.AtTemperature) float64 {
		if holds(at.Solution) {
			return 1
		}
		return 0
	})
	return where
}

// overRTA is the largest ratio of the full solution to the RTA along an axis that conducts.
func overRTA(at *model.AtTemperature) (largest float64) {
	rta, kappa := at.Solution.RTA, at.Solution.Kappa
	for axis := range 3 {
		if rta[axis][axis] > 1e-3*rta.Trace() {
			largest = max(largest, kappa[axis][axis]/rta[axis][axis])
		}
	}
	return largest
}

func (r *Report) examineFullSolution(p *plan.Plan, results []model.AtTemperature) {
	remedy := "give the sample's size with --boundary"
	if !p.MassDisorder() {
		remedy += ", or turn on --isotopes"
	}
	if where := wherever(results, func(s *model.Solution) bool { return s.OnlyRTA }); where != "" {
		r.warn("%s the full equation has no positive solution on this grid, so κ is that of the RTA, a lower bound; "+
			"umklapp processes are frozen out, and κ of a perfect crystal is all but infinite: %s", where, remedy)
	}
	if where, worst := exceeding(results, absurdRatio, overRTA); where != "" {
		r.warn("%s the full solution is up to %.2g times the RTA, which is meaningless: normal processes keep "+
			"a drift of the phonons that next to nothing on this grid relaxes; %s", where, worst, remedy)
	}
	drifting := func(at *model.AtTemperature) float64 {
		if ratio := overRTA(at); ratio <= absurdRatio {
			return ratio
		}
		return 0
	}
	if where, worst := exceeding(results, driftRatio, drifting); where != "" {
		r.warn("%s the full solution is up to %.2g times the RTA, so normal processes dominate; κ then follows "+
			"the grid's error in conserving energy, and can be off by tens of percent or more: "+
			"compare a grid twice as fine, and another --integration", where, worst)
	}
}

// topShare is the share of κ that the fewModes irreducible modes with the most carry.
func topShare(at *model.AtTemperature) float64 {
	var shares []float64
	total := 0.0
	for _, share := range at.Solution.Shares.Final {
		kappa := math.Abs(model.TensorOf(share).Trace())
		shares = append(shares, kappa)
		total += kappa
	}
	slices.Sort(shares)
	top := 0.0
	for _, kappa := range shares[max(0, len(shares)-fewModes):] {
		top += kappa
	}
	return ratio(top, total)
}

func (r *Report) examineCarriers(p *plan.Plan, results []model.AtTemperature) {
	if slices.Max(results[0].Phonons.Grid[:]) <= 2 {
		return // the grid has its own warning
	}
	if where, worst := exceeding(results, mostShare, topShare); where != "" {
		r.warn("%s only %d irreducible modes carry up to %.0f%% of κ, so it is this grid's value and not the "+
			"crystal's; use a finer --grid, or `umklapp converge`", where, fewModes, 100*worst)
	}

	unscattered := func(at *model.AtTemperature) float64 {
		return transportShare(at.Phonons, at.Temperature, func(i int) bool {
			return at.Solution.Rate[i] <= 0 && at.Phonons.Omega[i] <= p.HighestOmega()
		})
	}
	if where, worst := exceeding(results, matters, unscattered); where != "" {
		r.warn("%s nothing scatters modes that hold up to %.3g%% of the heat capacity times v², so they are left out "+
			"of κ; refine the grid or widen the Gaussians, or give the sample's size with --boundary", where, 100*worst)
	}

	// Modes above omega_max can carry far more heat than their velocities suggest, if little else scatters them.
	aboveOmegaMax := func(at *model.AtTemperature) float64 {
		if shareAboveOmegaMax(p, at.Phonons, slices.Max(p.Temperatures)) > matters {
			return 0 // ExamineSampling has warned
		}
		above := 0.0
		for i, share := range at.Solution.Shares.Final {
			if at.Phonons.Omega[i] > p.HighestOmega() {
				above += model.TensorOf(share).Trace()
			}
		}
		return ratio(above, at.Solution.Kappa.Trace())
	}
	if where, worst := exceeding(results, matters, aboveOmegaMax); where != "" {
		r.warnOfOmegaMax(p, fmt.Sprintf("carry up to %s of κ %s", model.Percent(worst), where))
	}
}

func (r *Report) examineSizes(results []model.AtTemperature) {
	if where := wherever(results, func(s *model.Solution) bool {
		return s.Sizes != nil && s.Sizes.OnlyRTA
	}); where != "" {
		r.warn("%s the full equation gives no κ of films and grains that is positive and grows with the size, "+
			"so theirs is that of the RTA, a lower bound; leave out the largest sizes, or refine the grid", where)
	}
	overBulk := func(at *model.AtTemperature) (largest float64) {
		if s := at.Solution; s.Sizes != nil && !s.OnlyRTA {
			for _, grains := range s.Sizes.Grains {
				largest = max(largest, ratio(grains.Trace(), s.Kappa.Trace()))
			}
		}
		return largest
	}
	if where, worst := exceeding(results, 1+matters, overBulk); where != "" {
		r.warn("%s large grains have up to %.3g times the bulk's κ, since only their boundaries scatter some modes, "+
			"which the bulk leaves out; refine the grid or widen the Gaussians", where, worst)
	}
}
