// Package device finds the temperature and the heat flux in a structure, by the phonon Boltzmann equation and by
// Fourier's law. It turns a device file into a grid, materials and walls, and the solutions into results with errors.
package device

import (
	"cmp"
	"context"
	"fmt"

	"github.com/umklapp-bte/umklapp/internal/badinput"
	"github.com/umklapp-bte/umklapp/internal/compute"
	"github.com/umklapp-bte/umklapp/internal/device/boltzmann"
	"github.com/umklapp-bte/umklapp/internal/format/devicefile"
	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/progress"
)

// Options override the file. A zero field leaves the file's setting.
type Options struct {
	Equation   string // devicefile.Boltzmann or devicefile.Fourier
	Refine     int    // cut each cell into so many along each axis
	Directions int    // over the whole sphere
	Groups     int    // of phonons in each crystal
	MaxSweeps  int
	Accuracy   float64 // the relative error to which the solution is refined

	// Crystals gives phonons to materials, by name, in place of whatever the file gives them but their axes.
	Crystals map[string]*model.Result

	Progress progress.Func
	Warn     func(message string)
}

// run is one calculation in progress.
type run struct {
	*Result
	options Options
	machine compute.Machine
	card    *boltzmann.Card // nil for the cores

	crystals   []*crystal // [material]; nil for one that is none, or is not used
	catalogues map[grouping]*catalogue
}

// Run solves a device. It writes nothing, and leaves the file's description as it is. Whatever it refuses, it refuses
// before any solving, with a *badinput.Error.
func Run(ctx context.Context, file *devicefile.File, machine compute.Machine, options Options) (*Result, error) {
	settled, err := withOptions(*file, options)
	if err != nil {
		return nil, err
	}
	r := &run{Result: &Result{file: settled}, options: options, machine: machine, card: boltzmann.NewCard(machine.Card)}
	defer func() { r.traffic = r.card.Close() }()
	r.catalogues = map[grouping]*catalogue{}
	r.Warnings = []string{}
	if err := r.loadCrystals(cacheOf(ctx)); err != nil {
		return nil, err
	}
	p, err := r.pose(ctx, resolution{1, 1, grouping{1, 1}}, settled.Solver.Tolerance)
	if err != nil {
		return nil, err
	}
	r.warnOfUnit(p.layout)
	if err := r.solveToAccuracy(ctx, p); err != nil {
		return nil, err
	}
	r.warnOfTemperature()
	r.warnOfIdleCard()
	return r.Result, nil
}

// withOptions returns the file with the options merged into it.
func withOptions(file devicefile.File, options Options) (*devicefile.File, error) {
	solver := &file.Solver
	solver.Equation = cmp.Or(options.Equation, solver.Equation)
	solver.Directions = cmp.Or(options.Directions, solver.Directions)
	solver.Groups = cmp.Or(options.Groups, solver.Groups)
	solver.Accuracy = cmp.Or(options.Accuracy, solver.Accuracy)
	solver.MaxSweeps = cmp.Or(options.MaxSweeps, solver.MaxSweeps)
	file.Grid.Refine = cmp.Or(options.Refine, file.Grid.Refine)
	if solver.Equation != devicefile.Boltzmann && solver.Equation != devicefile.Fourier {
		return nil, &badinput.Error{
			Problem: fmt.Sprintf("there is no equation %q", solver.Equation),
			Remedy:  "use boltzmann or fourier",
		}
	}
	if file.Grid.Refine < 1 || file.Grid.Refine > devicefile.MaxRefine {
		return nil, &badinput.Error{
			Problem: fmt.Sprintf("cells cannot be cut into %d", file.Grid.Refine),
			Remedy:  fmt.Sprint("refine by 1 to ", devicefile.MaxRefine),
		}
	}
	if a := solver.Accuracy; a != 0 && !(a >= devicefile.MinAccuracy && a <= devicefile.MaxAccuracy) {
		return nil, &badinput.Error{
			Problem: fmt.Sprintf("an error of %g cannot be aimed at", a),
			Remedy:  fmt.Sprintf("give a share from %g to %g", devicefile.MinAccuracy, devicefile.MaxAccuracy),
		}
	}
	if solver.Accuracy != 0 {
		solver.Tolerance = min(solver.Tolerance, solver.Accuracy/10)
	}
	return &file, nil
}

func (r *run) wantsBoltzmann() bool { return r.file.Solver.Equation == devicefile.Boltzmann }

func (r *run) warn(format string, values ...any) {
	message := fmt.Sprintf(format, values...)
	r.Warnings = append(r.Warnings, message)
	if r.options.Warn != nil {
		r.options.Warn(message)
	}
}

// warnOfIdleCard says why the result was swept on the cores, though there is a card.
func (r *run) warnOfIdleCard() {
	if r.card != nil && r.wantsBoltzmann() && r.Backend == compute.CPU {
		r.warn("the sweeps ran on the cores, not on %s, which cannot take cells that a surface cuts", r.machine.Card)
	}
}

// warnOfUnit warns of lengths that were typed in another unit. A ballistic limit may be meant, so it does not refuse.
func (r *run) warnOfUnit(l *layout) {
	const atom = 0.1 // nm
	longest := 0.0
	for axis := range r.file.Dimensions {
		longest = max(longest, l.Length(axis)/nanometre)
	}
	if longest < atom {
		const text = "the whole structure is %.3g nm long, which is less than an atom; give lengths in nm, not m or µm"
		r.warn(text, longest)
	}
}
