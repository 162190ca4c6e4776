package diagnose

import (
	"math"

	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/model"
)

// maxRepairChange is the share of κ that a blemish may move without a warning.
const maxRepairChange = 0.02

// Doubtful reports whether the worst blemish of the constants and charges earned only a note. It may still move κ:
// [Report.JudgeRepair] settles that.
func (r *Report) Doubtful() bool { return r.blemish > 0.1 && r.blemish <= 1 }

// JudgeRepair settles a doubt by κ on a coarse grid, before and after --symmetrize.
func (r *Report) JudgeRepair(before, after model.Conductivity, grid [3]int) {
	change := max(diagonalChange(*before.RTA, *after.RTA), diagonalChange(*before.Kappa, *after.Kappa))
	const found = "repairing the broken sum rule or symmetry that the notes name moves κ by %s on a %s grid"
	if change > maxRepairChange {
		const remedy = ", and often by more on a finer one; use --symmetrize, or compute the forces more tightly"
		r.warn(found+remedy, model.Percent(change), model.GridName(grid))
	} else {
		r.note(found, model.Percent(change), model.GridName(grid))
	}
}

// diagonalChange is the greatest relative change along an axis. One that carries next to no heat does not count.
func diagonalChange(before, after linalg.Mat3) (change float64) {
	for axis := range 3 {
		if after[axis][axis] > 1e-3*after.Trace() {
			change = max(change, math.Abs(before[axis][axis]/after[axis][axis]-1))
		}
	}
	return change
}

// NoteUnjudged says that a doubt has not been settled.
func (r *Report) NoteUnjudged() {
	r.note("`umklapp check` measures how far the constants' broken sum rule or symmetry moves κ")
}
