package publish

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/umklapp-bte/umklapp/internal/bulk"
	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/model/forces"
	"github.com/umklapp-bte/umklapp/internal/report"
)

// The files that `fit` writes beside the constants.
const (
	fitRecordFile   = "fit.json"
	fitRecordFormat = 1
	fitPageFile     = "fit.html"
)

// FitRecord is what `fit --json` prints. A released field keeps its name and meaning.
type FitRecord struct {
	Format  int               `json:"format"`
	Version string            `json:"version"`
	Inputs  map[string]string `json:"input_sha256"`
	*forces.Quality
	Warnings []string `json:"warnings"`
	Notes    []string `json:"notes"`
}

// NewFitRecord gathers the quality and the findings of a fit.
func NewFitRecord(o *bulk.Output) *FitRecord {
	m := o.Material
	return &FitRecord{fitRecordFormat, Version(), m.Source.Hashes, m.Fit.Quality, o.Warnings, o.Notes}
}

// FitFiles returns the record and the page of a fit, by their names.
func FitFiles(o *bulk.Output) (map[string][]byte, error) {
	record, err := json.MarshalIndent(NewFitRecord(o), "", "  ")
	if err != nil {
		return nil, err
	}
	p := page{o}
	section := p.fitSection()
	section.Messages = p.findings()
	m := &methods{page: p}
	m.fit()
	section.Paragraphs = []string{strings.Join(m.sentences, " ")}
	whole := report.Page{
		Title:    "Force constants of " + p.subject(),
		Subtitle: "umklapp " + Version(),
		Sections: []report.Section{section},
	}
	var html bytes.Buffer
	if err := whole.Write(&html); err != nil {
		return nil, err
	}
	return map[string][]byte{fitRecordFile: append(record, '\n'), fitPageFile: html.Bytes()}, nil
}

func qualityOf(m *model.Material) *forces.Quality {
	if m.Fit == nil {
		return nil
	}
	return m.Fit.Quality
}

// FitSummary is a few lines on a fit, or "" for none.
func FitSummary(q *forces.Quality) string {
	var text strings.Builder
	for _, row := range fitRows(q) {
		fmt.Fprintf(&text, "%-16s%s\n", row[0], row[1])
	}
	return text.String()
}

func fitRows(q *forces.Quality) (rows [][]string) {
	if q == nil {
		return nil
	}
	parameters := orderSum(q.FreeParameters) + " free"
	if q.Nonzero != nil {
		parameters += ", of which " + orderSum(q.Nonzero) + " are not zero"
	}
	rows = [][]string{
		{"fit", methodName(&q.SetQuality) + ", to " + supercellsOf(&q.SetQuality)},
		{"parameters", parameters},
		{"cutoffs", cutoffsOf(&q.SetQuality)},
		{"residual", residualsOf(&q.SetQuality)},
	}
	if h := q.Harmonic; h != nil {
		rows = append(rows, []string{"harmonic fit", fmt.Sprintf("%s: %d parameters, and a residual of %s",
			supercellsOf(h), h.FreeParameters[0], residualsOf(h))})
	}
	return rows
}

func orderName(index int) string { return []string{"second", "third", "fourth"}[index] }

// orderSum words a count for each order, as in "25 + 777".
func orderSum(counts []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(counts), "[]"), " ", " + ")
}

func methodName(q *forces.SetQuality) string {
	if q.Method == forces.Lasso {
		return "LASSO"
	}
	return "least squares"
}

func supercellsOf(q *forces.SetQuality) string {
	return fmt.Sprintf("%s of %d atoms", model.Count(len(q.Supercells), "supercell"), q.Atoms)
}

func cutoffsOf(q *forces.SetQuality) string {
	var parts []string
	for i, cutoff := range q.Cutoffs {
		if cutoff != 0 {
			parts = append(parts, fmt.Sprintf("%.4g nm at the %s order", cutoff, orderName(i)))
		}
	}
	if q.Bodies != 0 && q.Bodies < 4 {
		parts = append(parts, fmt.Sprintf("at most %d atoms in a fourth-order cluster", q.Bodies))
	}
	if parts == nil {
		return "none"
	}
	return joined(parts)
}

func residualsOf(q *forces.SetQuality) string {
	text := fmt.Sprintf("%.3g%%", 100*q.Residual)
	if q.ValidationResidual != nil {
		text += fmt.Sprintf(", or %.3g%% in supercells that were left out", 100**q.ValidationResidual)
	}
	return text
}

// fit states how the constants were found, if they were fitted.
func (m *methods) fit() {
	if q := qualityOf(m.Material); q != nil {
		how := "by least squares"
		if q.Method == forces.Lasso {
			how = "by LASSO, with its penalty chosen by cross-validation over whole supercells,"
		}
		m.say("Force constants up to the %s order were fitted %s to the forces on %s, in a basis of %s parameters "+
			"that has the space group and the acoustic sum rules.",
			orderName(len(q.FreeParameters)-1), how, supercellsOf(&q.SetQuality), orderSum(q.FreeParameters))
		if cutoffs := cutoffsOf(&q.SetQuality); cutoffs != "none" {
			m.say("The cutoffs were %s.", cutoffs)
		}
		m.say("The relative residual was %s.", residualsOf(&q.SetQuality))
		if q.Harmonic != nil {
			m.say("The second order was taken from a fit of its own, to %s.", supercellsOf(q.Harmonic))
		}
		if q.Rotational {
			m.say("The Born-Huang and Huang conditions were imposed on the second order.")
		}
	}
	if m.Plan.FitError {
		m.say("The error of κ due to the noise of the forces is the scatter of refits in a wild bootstrap.")
	}
}
