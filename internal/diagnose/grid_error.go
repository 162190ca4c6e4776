package diagnose

import (
	"fmt"
	"math"

	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/plan"
)

// leastGridError is the estimated error of a grid from which a run mentions it.
const leastGridError = 0.03

// narrowScale is the scalebroad up to which the sum over the partners, which the estimate does not see, can err more.
const narrowScale = 0.5

// NoteGridError tells the user how far the grid is from the limit, at the temperature where that is farthest.
// convergeSeconds is about how long one core takes to find the limit, or 0 if that is not known.
func (r *Report) NoteGridError(p *plan.Plan, results []model.AtTemperature, convergeSeconds float64) {
	worst, where := 0.0, ""
	for _, at := range results {
		if s := at.Solution; s != nil && s.GridError != nil && math.Abs(*s.GridError) > math.Abs(worst) {
			worst = *s.GridError
			if len(results) > 1 {
				where = fmt.Sprintf(" at %.6g K", at.Temperature)
			}
		}
	}
	if math.Abs(worst) < leastGridError {
		return
	}
	side := "low"
	if worst < 0 {
		side = "high"
	}
	if worst > 0 && p.Integration == plan.Adaptive && p.ScaleBroad <= narrowScale {
		where += fmt.Sprintf(", unless the narrow Gaussians (scalebroad = %g) miss processes and raise κ",
			p.ScaleBroad)
	}
	cost := "several times as long as this run"
	if convergeSeconds > 0 {
		cost = "about " + oneDigit(convergeSeconds) + " on one core"
	}
	r.note("this grid is probably %.0f%% %s%s; `umklapp converge` takes %s", 100*math.Abs(worst), side, where, cost)
}

// oneDigit words a time.
func oneDigit(seconds float64) string {
	value, unit := max(seconds, 1), "s"
	switch {
	case seconds >= 5400:
		value, unit = seconds/3600, "h"
	case seconds >= 90:
		value, unit = seconds/60, "min"
	}
	step := math.Pow(10, math.Floor(math.Log10(value)))
	return fmt.Sprintf("%.0f %s", step*math.Round(value/step), unit)
}
