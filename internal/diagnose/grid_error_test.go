package diagnose

import (
	"strings"
	"testing"

	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/plan"
)

// NaCl with scalebroad = 0.2 is 20% high on 8³ points, where the modes near Γ make it seem 10% low.
func TestNarrowGaussiansQualifyTheGridsError(t *testing.T) {
	results := []model.AtTemperature{{Solution: &model.Solution{}}}
	results[0].Solution.GridError = new(0.1)
	for scale, want := range map[float64]string{1: "probably 10% low; ", 0.2: "probably 10% low, unless the narrow"} {
		var p plan.Plan
		p.Integration, p.ScaleBroad = plan.Adaptive, scale
		var r Report
		r.NoteGridError(&p, results, 1)
		if len(r.Notes) != 1 || !strings.Contains(r.Notes[0], want) {
			t.Errorf("with scalebroad = %g the notes are %q", scale, r.Notes)
		}
	}
}
