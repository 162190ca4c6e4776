package umklapp

import (
	"context"
	"encoding/json"
	"maps"
	"math"
	"slices"

	"github.com/umklapp-bte/umklapp/internal/bulk"
	"github.com/umklapp-bte/umklapp/internal/convert"
	"github.com/umklapp-bte/umklapp/internal/load"
	"github.com/umklapp-bte/umklapp/internal/publish"
)

// Fit is force constants that were fitted to the forces on displaced supercells.
type Fit struct {
	// Material has the constants. Solve it without the options of the fit, except for FitError.
	Material *Material

	FreeParameters []int   // of each order, from the second up
	Residual       float64 // |fitted − given| / |given| of all forces
	// ValidationResidual is the same for supercells that were left out of a fit. It is NaN if there is only one.
	ValidationResidual float64
	Warnings           []string // of what moves κ
	Notes              []string // of choices that were made

	output *bulk.Output
}

// FitForces fits force constants to the forces in a folder, even if that has constants too. It uses the options Order,
// Cutoff, Bodies, FitMethod, FitError and Symprec, and those of the machine.
//
// [Load] reads forces too, and each [Material.Solve] then fits them on the way.
func FitForces(ctx context.Context, dir string, options Options) (*Fit, error) {
	input, err := load.Forces(dir)
	if err != nil {
		return nil, err
	}
	// No κ is computed, so the plan need not say which grid and temperatures it has assumed.
	options.Grid, options.Temperatures = input.Defaults.Grid, input.Defaults.Temperatures
	p, err := input.Plan(ctx, options)
	if err != nil {
		return nil, err
	}
	output, err := bulk.Fit(ctx, input.Material, p)
	if err != nil {
		return nil, err
	}
	fitted, quality := *input, output.Material.Fit.Quality
	fitted.Material = output.Material
	fitted.Defaults.OnlyHarmonic = p.OnlyHarmonic
	f := &Fit{
		Material:           &Material{&fitted},
		FreeParameters:     slices.Clone(quality.FreeParameters),
		Residual:           quality.Residual,
		ValidationResidual: math.NaN(),
		Warnings:           slices.Clone(output.Warnings),
		Notes:              slices.Clone(output.Notes),
		output:             output,
	}
	if quality.ValidationResidual != nil {
		f.ValidationResidual = *quality.ValidationResidual
	}
	return f, nil
}

// Write puts the constants in a folder that [Load] and the other program can read, with fit.json and fit.html.
// The layout is "phono3py" or "shengbte", which is FourPhonon's too. With "" it is the first that can hold every order.
// Write replaces no file. It returns the names of the files, and notes on how to use them.
func (f *Fit) Write(dir, layout string) (files, notes []string, err error) {
	out, err := convert.Fitted(f.Material.input, f.output.Plan, layout)
	if err != nil {
		return nil, nil, err
	}
	records, err := publish.FitFiles(f.output)
	if err != nil {
		return nil, nil, err
	}
	maps.Copy(out.Files, records)
	files, err = out.Write(dir, "the fit")
	return files, out.Notes, err
}

// MarshalJSON returns what `umklapp fit --json` prints.
func (f *Fit) MarshalJSON() ([]byte, error) { return json.Marshal(publish.NewFitRecord(f.output)) }

// String returns what `umklapp fit` prints.
func (f *Fit) String() string { return publish.FitSummary(f.output.Material.Fit.Quality) }
