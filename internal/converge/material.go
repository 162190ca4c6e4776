// Package converge finds κ of the infinite grid, with an uncertainty: by refining the sum over the modes on a few
// grids, or from a sequence of uniform ones.
package converge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/umklapp-bte/umklapp/internal/badinput"
	"github.com/umklapp-bte/umklapp/internal/bulk"
	"github.com/umklapp-bte/umklapp/internal/compute"
	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/load"
	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/mpi"
	"github.com/umklapp-bte/umklapp/internal/plan"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

// format is the version of a Convergence's JSON.
const format = 1

// The methods.
const (
	Refine  = "refine"
	Uniform = "uniform"
)

// Goal says how to converge, and how far.
type Goal struct {
	Method    string     // Refine if it is empty
	Tolerance float64    // on the relative uncertainty of κ
	Largest   int        // the most points along an axis of a uniform grid; 0 for no limit
	Each      func(Step) // is told of each grid as it ends; may be nil
	Kernels   *simd.Set  // nil for the usual choice
}

// Convergence is what `converge` finds. Its JSON names are released, and keep their meaning.
type Convergence struct {
	Format       int       `json:"format"`
	Method       string    `json:"method"`
	Temperatures []float64 `json:"temperatures"`
	*Result
	Grids      []Partners        `json:"grids,omitempty"`      // by refinement
	Boundaries [][]BoundaryLimit `json:"boundaries,omitempty"` // by refinement: [temperature][length]
	// Compositions has the limits of an alloy that is solved at several fractions, [temperature][x].
	Compositions [][]CompositionLimit `json:"compositions,omitempty"`

	// Finest is the run on the last grid that solved every temperature. Its solutions have their Limit.
	Finest *bulk.Output `json:"-"`

	reasons   []string  // of each temperature: why it will never settle, or ""
	stalledAt []float64 // of each temperature, on its last grid: see model.Refined
}

// BoundaryLimit is the limit with one length of the boundary, in nm.
type BoundaryLimit struct {
	Length float64 `json:"length_nm"`
	model.Limit
}

// runner solves one material on several grids.
type runner struct {
	Goal
	input    *load.Input
	material *model.Material
	options  plan.Options
	found    *Convergence
	outputs  []*bulk.Output // of every grid, without their results
}

// Material finds the limit of κ, through the grid of the options or of the folder.
func Material(ctx context.Context, in *load.Input, options plan.Options, goal Goal) (*Convergence, error) {
	goal.Method = cmp.Or(goal.Method, Refine)
	if goal.Method == Refine && options.Integration == "" && options.Sigma == 0 {
		options.Integration = plan.Tetrahedron // an adaptive Gaussian is wider than a long wave's frequency
	}
	first, err := in.Plan(ctx, options)
	if err != nil {
		return nil, err
	}
	if first.OnlyHarmonic {
		return nil, in.Defaults.NeedsThird("a harmonic run has no κ to converge")
	}
	if len(first.Fractions) > 1 {
		return compositions(ctx, in, options, goal, first)
	}
	sequence := Plan{
		Start: first.Grid, Operations: crystal.FindSymmetry(in.Material.Cell, first.Symprec),
		Tolerance: goal.Tolerance, Largest: goal.Largest,
	}
	if err := cmp.Or(goal.check(), sequence.check()); err != nil {
		return nil, err
	}
	if goal.Method == Refine {
		sequence.Start = offSticking(sequence)
	}
	c := &Convergence{
		Format: format, Method: goal.Method, Temperatures: first.Temperatures,
		Result: &Result{Tolerance: goal.Tolerance, Steps: []Step{}}, reasons: make([]string, len(first.Temperatures)),
	}
	r := &runner{Goal: goal, input: in, options: options, found: c}
	r.options.FitError = false
	r.options.Warn, r.options.Note = once(options.Warn), once(options.Note)
	r.material, err = bulk.Fitted(ctx, in.Material, first)
	if err != nil {
		return nil, err
	}
	if goal.Method == Uniform {
		err = r.uniform(ctx, sequence)
	} else {
		err = r.refine(ctx, sequence)
	}
	if err != nil {
		return c, err
	}
	r.conclude()
	if first.FitError {
		err = c.Finest.EstimateFitError(ctx)
	}
	return c, cmp.Or(err, r.removeCheckpoints(ctx))
}

func (g Goal) check() error {
	if g.Method != Refine && g.Method != Uniform {
		return &badinput.Error{Problem: fmt.Sprintf("there is no method %q", g.Method), Remedy: "use refine or uniform"}
	}
	if !(g.Tolerance > 0 && g.Tolerance < 1) || g.Largest < 0 {
		return &badinput.Error{
			Problem: fmt.Sprintf("a tolerance of %g on grids of up to %d cannot be met", g.Tolerance, g.Largest),
			Remedy:  "give a fraction such as 0.05, and a positive size",
		}
	}
	return nil
}

func (r *runner) tell(step Step) {
	if r.Each != nil {
		r.Each(step)
	}
}

// uniform fills in the result from a sequence of uniform grids.
func (r *runner) uniform(ctx context.Context, p Plan) (err error) {
	r.found.Result, err = Run(ctx, p, func(grid [3]int) (kappas []linalg.Mat3, err error) {
		output, err := r.solve(ctx, grid, nil)
		if err != nil {
			return nil, err
		}
		r.found.Finest = output
		for _, at := range output.Temperatures {
			kappas = append(kappas, *at.Solution.Kappa)
		}
		return kappas, nil
	}, r.tell)
	return err
}

// solve runs on a grid. It refines at the wanted temperatures, or with nil makes a plain run at all.
// Each grid has a folder of its own in the checkpoint.
func (r *runner) solve(ctx context.Context, grid [3]int, wanted []bool) (*bulk.Output, error) {
	options := r.options
	options.Grid = grid
	if options.Checkpoint != "" {
		options.Checkpoint = filepath.Join(options.Checkpoint, fmt.Sprintf("%d-%d-%d", grid[0], grid[1], grid[2]))
	}
	if report := options.Progress; report != nil {
		options.Progress = func(stage string, done, total int) {
			report(stage+" ("+model.GridName(grid)+")", done, total)
		}
	}
	p, err := r.input.Plan(ctx, options)
	if err != nil {
		return nil, err
	}
	if wanted != nil {
		p = p.Refining(r.Tolerance, wanted)
	}
	if r.Kernels != nil {
		p = p.WithKernels(r.Kernels)
	}
	p.Converging = true
	p.Trial = len(r.outputs) > 0 // the first has examined the input
	output, err := bulk.Run(ctx, r.material, p)
	if _, limit := errors.AsType[compute.TooLargeError](err); limit {
		return nil, fmt.Errorf("%w: %w", ErrLimit, err)
	} else if err != nil {
		return nil, err
	}
	kept := *output
	kept.Result = model.Result{}
	r.outputs = append(r.outputs, &kept)
	return output, nil
}

// conclude says why κ has not settled, and hands the limits to the finest run, for its files and its page.
func (r *runner) conclude() {
	c := r.found
	if reason := cmp.Or(c.reasons...); reason != "" {
		c.Stopped = reason
	}
	if c.Converged {
		c.Stopped = ""
	}
	for t := range c.Estimates {
		c.Finest.Temperatures[t].Solution.Limit = &c.Estimates[t]
	}
	log, first := &c.Finest.Log, r.outputs[0]
	log.Warnings, log.Notes = union(first.Warnings, log.Warnings), union(first.Notes, log.Notes)
	for _, warning := range c.longWaveWarnings() {
		r.options.Warn(warning)
		log.Warnings = append(log.Warnings, warning)
	}
	if !c.Converged {
		log.Warnings = append(log.Warnings, c.Verdict())
	}
}

// longWaveWarnings says which waves the refinement has left out.
func (c *Convergence) longWaveWarnings() (warnings []string) {
	if slices.ContainsFunc(c.Finest.Temperatures, isUnstable) {
		warnings = append(warnings, "some waves that are longer than the grid's are imaginary, and are left out of κ; "+
			"--symmetrize imposes the sum rules that keep them real")
	}
	if t := slices.IndexFunc(c.stalledAt, func(omega float64) bool { return omega > 0 }); t >= 0 {
		warnings = append(warnings, fmt.Sprintf("at %g K the heat of ever longer waves stops falling below about "+
			"%.2g rad/ps, so κ continues the fall above that; either the grid lacks their partners, or κ diverges "+
			"slowly in this model, and --boundary would bound it", c.Temperatures[t], c.stalledAt[t]))
	}
	return warnings
}

func isUnstable(at model.AtTemperature) bool {
	return at.Solution.Refined != nil && at.Solution.Refined[0].Unstable
}

func union(first, second []string) []string {
	others := slices.DeleteFunc(slices.Clone(second), func(s string) bool { return slices.Contains(first, s) })
	return append(slices.Clone(first), others...)
}

// Verdict says whether κ has settled, and if not why.
func (c *Convergence) Verdict() string {
	if c.Converged {
		return fmt.Sprintf("κ has settled within %.6g%%", 100*c.Tolerance)
	}
	return fmt.Sprintf("κ has not settled within %.6g%%: %s", 100*c.Tolerance, c.Stopped)
}

func (r *runner) removeCheckpoints(ctx context.Context) error {
	if r.options.Checkpoint == "" || mpi.From(ctx).Rank() != 0 {
		return nil
	}
	for _, output := range r.outputs {
		if err := output.RemoveCheckpoint(); err != nil {
			return err
		}
	}
	_ = os.Remove(r.options.Checkpoint) // it stays if it holds other runs' work, and usually it is not there
	return nil
}

// once keeps a listener from hearing a message twice.
func once(listener func(string)) func(string) {
	heard := map[string]bool{}
	return func(message string) {
		if listener != nil && !heard[message] {
			heard[message] = true
			listener(message)
		}
	}
}
