// Package bulk takes a material through the stages of a calculation, in order: symmetry, phonons, scattering and
// transport. It reads no file and prints nothing; its only writing is the checkpoint.
package bulk

import (
	"context"
	"fmt"

	"github.com/umklapp-bte/umklapp/internal/compute"
	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/diagnose"
	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/mpi"
	"github.com/umklapp-bte/umklapp/internal/plan"
	"github.com/umklapp-bte/umklapp/internal/primitive"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

// Output is a finished run: what was asked for, what was found, and how it went.
type Output struct {
	Plan *plan.Plan
	model.Result
	Log

	removeCheckpoint func() error
}

// RemoveCheckpoint deletes the run's saved work. Call it once the results are safe.
func (o *Output) RemoveCheckpoint() error { return o.removeCheckpoint() }

// calculation is what all stages of one run share.
type calculation struct {
	*journal
	plan        *plan.Plan
	material    *model.Material // the caller's, or an idealised copy
	world       *mpi.World      // nil for a process on its own
	kernels     *simd.Set
	grid        *crystal.Grid
	reduction   *primitive.Reduction // nil unless the plan, the material and the grid are those of a smaller cell
	onlyPhonons bool                 // the caller wants no κ, and takes the phonons of the cell as it is given
	runtime     *compute.Runtime

	fewestThreads int // of any rank; 0 unless the ranks have agreed on it
}

func newCalculation(ctx context.Context, material *model.Material, p *plan.Plan) (*calculation, error) {
	material, err := p.Complete(material)
	if err != nil {
		return nil, err
	}
	c := &calculation{journal: newJournal(p), plan: p, material: material, world: mpi.From(ctx), kernels: p.Kernels}
	c.runtime = &compute.Runtime{Progress: c.progress, Warn: c.warn}
	c.addTime("read", material.Source.Seconds)
	if c.kernels == nil {
		c.kernels, err = compute.CommonKernels(c.world)
		if err != nil {
			return nil, err
		}
	}
	c.SIMD = c.kernels.Name
	return c, nil
}

// Run computes everything that the plan asks for. Under MPI, every rank of the context's world calls it.
func Run(ctx context.Context, material *model.Material, p *plan.Plan) (*Output, error) {
	var err error
	if len(p.Fractions) > 1 { // one fit serves every composition
		material, err = Fitted(ctx, material, p)
		if err != nil {
			return nil, err
		}
	}
	output, err := runOnce(ctx, material, p)
	if err == nil && p.FitError {
		err = output.EstimateFitError(ctx)
	}
	if err == nil && !p.Trial {
		err = output.SolveCompositions(ctx, material)
	}
	if err != nil {
		return nil, err
	}
	return output, nil
}

// runOnce goes through the stages with one set of constants.
func runOnce(ctx context.Context, material *model.Material, p *plan.Plan) (*Output, error) {
	c, err := newCalculation(ctx, material, p)
	if err != nil {
		return nil, err
	}
	if err := c.checkSameInput(); err != nil {
		return nil, err
	}
	if err := c.agreeOnThreads(); err != nil {
		return nil, err
	}
	if _, err := c.prepare(ctx, false); err != nil {
		return nil, err
	}

	// Drivers take a second to start, so the cards are opened beside the harmonic stage.
	running, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if err := c.stages().FindCards(running, cancel); err != nil {
		return nil, err
	}
	defer c.runtime.Close()

	results, err := c.calculate(running)
	remove := c.runtime.CloseCheckpoint(ctx.Err() != nil)
	if err == nil {
		err = c.hearRanks()
	}
	switch {
	case err == nil:
		return &Output{p, c.result(results), c.Log, remove}, nil
	case ctx.Err() != nil && c.runtime.Checkpoint != nil:
		return nil, fmt.Errorf("%w; the same command will go on from here", context.Cause(ctx))
	case running.Err() != nil:
		return nil, context.Cause(running)
	}
	return nil, err
}

// calculate solves each set of modes at its temperatures.
func (c *calculation) calculate(ctx context.Context) ([]model.AtTemperature, error) {
	var results []model.AtTemperature
	for set, err := range c.modeSets(ctx) {
		if err != nil {
			return nil, err
		}
		solved, err := c.stages().Solve(ctx, set.forSolving())
		if err != nil {
			return nil, err
		}
		results = append(results, solved...)
	}
	c.Backend = c.runtime.Backend()
	for _, tally := range c.runtime.Tallies {
		c.Workers = append(c.Workers, Worker{Name: tally.Name, Tasks: tally.Items})
	}
	report := diagnose.ExamineResults(c.plan, results)
	if !c.plan.Trial && !c.plan.Converging {
		report.NoteGridError(c.plan, results, c.stages().ConvergeSeconds())
	}
	return results, c.tell(report)
}
