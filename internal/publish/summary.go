package publish

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/umklapp-bte/umklapp/internal/bulk"
	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/diagnose"
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/memory"
	"github.com/umklapp-bte/umklapp/internal/model"
)

// The text that the commands print. It is for people: scripts read the JSON.

// DiagonalHeading stands above the columns of [Diagonal].
const DiagonalHeading = "         xx         yy         zz"

// Diagonal is three columns, with xx, yy and zz of a tensor.
func Diagonal(kappa linalg.Mat3) string {
	return fmt.Sprintf(" %10.5g %10.5g %10.5g", kappa[0][0], kappa[1][1], kappa[2][2])
}

func errorDiagonal(standard linalg.Mat3) string {
	return fmt.Sprintf(" %10.2g %10.2g %10.2g", standard[0][0], standard[1][1], standard[2][2])
}

// Summary is a table of κ, and of films and grains if there are any.
func Summary(o *bulk.Output) string {
	return renormalizationSummary(o) + conductivitySummary(o) + boundariesSummary(o) + compositionsSummary(o)
}

func conductivitySummary(o *bulk.Output) string {
	var text strings.Builder
	text.WriteString(FitSummary(qualityOf(o.Material)))
	if o.Plan.OnlyHarmonic {
		return text.String()
	}
	results := NewRecord(o).Results
	vacuum := o.Material.Cell.Vacuum()
	fmt.Fprintf(&text, "%8s%33s%33s%12s\n", "", "κ, W/(m K)", "κ in the RTA", "coherence")
	fmt.Fprintf(&text, "%8s%s%[2]s%12s\n", "T, K", DiagonalHeading, "mean")
	for _, r := range results {
		fmt.Fprintf(&text, "%8.6g%s%s %11.3g\n",
			r.Temperature, Diagonal(*r.Kappa), Diagonal(*r.RTA), vacuum.Mean(*r.Coherence))
		if r.KappaError != nil {
			fmt.Fprintf(&text, "%8s%s%s\n", "±", errorDiagonal(*r.KappaError), errorDiagonal(*r.RTAError))
		}
		if r.KappaFitError != nil {
			fmt.Fprintf(&text, "%8s%s\n", "fit ±", errorDiagonal(*r.KappaFitError))
		}
	}
	for _, r := range results {
		if r.Residual != nil {
			fmt.Fprintf(&text, "The direct solution at %g K has a relative residual of %.1e\n",
				r.Temperature, *r.Residual)
		}
	}
	for _, r := range results {
		if r.Sizes != nil {
			text.WriteString(sizesSummary(r.Temperature, r.Sizes, vacuum))
		}
	}
	return text.String()
}

func sizesSummary(temperature float64, sizes *model.SizeEffects, vacuum crystal.Vacuum) string {
	var text strings.Builder
	fmt.Fprintf(&text, "\n%-11s%11s", fmt.Sprintf("%g K", temperature), "grains")
	for _, film := range sizes.Films {
		fmt.Fprintf(&text, "%26s", fmt.Sprintf("film ⊥ %.2g", film.Normal))
	}
	fmt.Fprintf(&text, "\n%11s%11s%s\n", "size, nm", "mean κ",
		strings.Repeat("       in plane     across", len(sizes.Films)))
	for i, size := range sizes.Sizes {
		fmt.Fprintf(&text, "%11.6g %10.5g", size, vacuum.Mean(sizes.Grains[i]))
		for _, film := range sizes.Films {
			fmt.Fprintf(&text, " %14.5g %10.5g", vacuum.MeanInPlane(film.InPlane[i], film.Normal), film.Across[i])
		}
		text.WriteString("\n")
	}
	return text.String()
}

// DiagnosisSummary is the findings, and a verdict.
func DiagnosisSummary(d *bulk.Diagnosis) string {
	var text strings.Builder
	row := func(label, format string, values ...any) {
		fmt.Fprintf(&text, "%-16s%s\n", label, fmt.Sprintf(format, values...))
	}
	row("space group", "%s (%d), with %s in the cell", d.Symbol, d.SpaceGroup, model.Count(d.Atoms, "atom"))
	text.WriteString(FitSummary(d.Fit))
	if d.Measures != nil {
		measureRows(d, row)
	}
	for _, message := range d.Warnings {
		text.WriteString("warning: " + message + "\n")
	}
	for _, message := range d.Notes {
		text.WriteString("note: " + message + "\n")
	}
	row("verdict", "%s", verdict(d.Warnings))
	return text.String()
}

// measureRows gives the rows on the constants, the phonons and the cost.
func measureRows(d *bulk.Diagnosis, row func(label, format string, values ...any)) {
	broken := func(label string, v *diagnose.Violations) {
		if v != nil {
			row(label, "breaks the sum rule by %s, index permutation by %s, the symmetry by %s",
				model.Percent(v.SumRule), model.Percent(v.Permutation), model.Percent(v.Symmetry))
		}
	}
	row("grid", "%s, with %s", model.GridName(d.Settings.Grid), model.Count(d.Irreducible, "irreducible point"))
	broken("second order", d.Measures.Second)
	broken("third order", d.Measures.Third)
	broken("fourth order", d.Measures.Fourth)
	if sum := d.Measures.BornSum; sum != nil {
		row("Born charges", "sum to %.2g e", *sum)
	}
	row("imaginary modes", "%d", d.Imaginary)
	threads := model.Count(d.Cost.Threads, "thread")
	if d.Cost.Ranks > 1 {
		row("time", "projected at %s on %d ranks of %s, without GPUs", roughly(d.Cost.Seconds), d.Cost.Ranks, threads)
		row("traffic", "about %s from the busiest rank; the memory below is each rank's", memory.Format(d.Cost.Traffic))
	} else {
		row("time", "about %s on %s, without a GPU", roughly(d.Cost.Seconds), threads)
	}
	row("memory", "about %s, of a budget of %s", memory.Format(d.Cost.Memory), memory.Format(d.Settings.Memory))
	if d.Cost.Recomputed > 0 {
		row("", "%.0f%% of the collision operator does not fit, and is recomputed in each iteration",
			100*d.Cost.Recomputed)
	}
}

func verdict(warnings []string) string {
	if len(warnings) > 0 {
		return "mend what the warnings name before you trust κ"
	}
	return "nothing calls for a warning"
}

// roughly keeps about two digits of a time.
func roughly(seconds float64) time.Duration {
	seconds = min(max(seconds, 0.01), 1e9)
	return time.Duration(seconds * 1e9).Round(time.Duration(1e8 * math.Pow(10, math.Floor(math.Log10(seconds)))))
}
