package device

import (
	"fmt"
	"slices"
	"strings"

	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/report"
)

// page lays out the report.
func (r *Result) page() *report.Page {
	_, peak := r.layout.hottest(r.solutions[0].Solution)
	structure, maps := r.maps(peak)
	sections := []report.Section{
		r.verdict(), r.sourceTables(), r.responses(), structure, maps, r.profiles(peak), r.carrierPlots(), r.method(),
	}
	isEmpty := func(s report.Section) bool { return s.Figures == nil && s.Tables == nil }
	return &report.Page{
		Title: r.Title, Subtitle: r.discretisation() + " · umklapp " + r.Version,
		Sections: slices.DeleteFunc(sections, isEmpty),
	}
}

// headline gives the one number that the structure was most likely drawn for, and compares it with Fourier's law's.
func (r *Result) headline() string {
	m := r.solutions[0].measures
	var text string
	var ratio float64
	switch {
	case m.Kappa != 0:
		text = fmt.Sprintf("The effective conductivity is %.4g W/(m K).", m.Kappa)
		ratio = m.Kappa / r.Fourier.Kappa
	case m.SourceRise == 0:
		text = fmt.Sprintf("The heat flow is %.4g %s.", m.Heat, r.PowerUnit)
		ratio = m.Heat / r.Fourier.Heat
	default:
		const format = "The temperature peaks at %.6g K, at %s. The rise is %.4g K."
		text = fmt.Sprintf(format, m.PeakTemperature, formatPoint(m.PeakPosition), m.PeakRise)
		ratio = m.PeakRise / r.Fourier.PeakRise
	}
	if r.Directions > 0 {
		text += fmt.Sprintf(" That is %.3g times what Fourier's law gives.", ratio)
	}
	return text + " The estimated error is " + model.Percent(m.Accuracy) + "."
}

func (r *Result) verdict() report.Section {
	rows := r.table()
	section := report.Section{
		Title:    "Results",
		Messages: []report.Message{{Level: report.Note, Text: r.headline()}},
		Tables:   []report.Table{{Header: rows[0], Rows: rows[1:]}},
	}
	for _, warning := range r.Warnings {
		section.Messages = append(section.Messages, report.Message{Level: report.Warning, Text: warning})
	}
	return section
}

func (r *Result) method() report.Section {
	section := report.Section{Title: "Materials and method"}
	for _, m := range r.Materials {
		alongAxes := func(v [3]float64) string { return strings.Trim(fmt.Sprintf("%.4g", v[:r.Dimensions]), "[]") }
		rows := [][]string{{"κ along each axis", alongAxes(m.Kappa) + " W/(m K)"}}
		if m.Capacity > 0 {
			rows = append(rows, []string{"heat capacity", fmt.Sprintf("%.4g J/(m³ K)", m.Capacity)})
		}
		if m.Groups > 0 {
			rows = append(rows,
				[]string{"ballistic conductance", alongAxes(m.Ballistic) + " W/(m² K)"},
				[]string{"groups of phonons", fmt.Sprint(m.Groups)})
		}
		section.Tables = append(section.Tables, report.Table{Caption: m.Name, Rows: rows})
	}
	if r.Directions > 0 {
		const format = "The phonon Boltzmann equation was solved in the relaxation-time approximation, " +
			"by discrete ordinates, to %g of the temperature rise in %s. " +
			"Isothermal walls are black, and interfaces follow the diffuse-mismatch model " +
			"unless the file gives their resistance. A material without phonons obeys Fourier's law."
		section.Paragraphs = []string{fmt.Sprintf(format, r.Tolerance, model.Count(r.Boltzmann.Iterations, "sweep"))}
	}
	section.Paragraphs = append(section.Paragraphs, "Fourier's law was solved by finite volumes, "+
		"with each material's bulk κ and only those resistances at interfaces and walls that the file gives. "+
		"The error is estimated from coarser solutions. To lower it, run again with --tolerance.")
	return section
}
