package solve

import (
	"context"

	"github.com/umklapp-bte/umklapp/internal/mechanisms"
	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/refine"
	"github.com/umklapp-bte/umklapp/internal/scatter"
	"github.com/umklapp-bte/umklapp/internal/transport"
)

// ConvergeSeconds is a quick guess at how long one core takes to find the limit, to the usual tolerance.
// It follows from the problem's size alone, so that the same run gives the same note on any machine.
// It is 0 if there is no such guess, as for sampled rates.
func (s *Stages) ConvergeSeconds() float64 {
	// The levels have some 400 irreducible points in a cubic crystal. The factor for the coarser grids, the shifted
	// copies and the solver was measured on silicon.
	if s.Plan.HasFourPhonons() {
		return 0
	}
	const grids, cubicPoints, cubicGroup, lanes = 4, 400, 48, 8
	size := sizeOf(s.Material, s.Plan)
	size.Lanes, size.Tetrahedra = lanes, true
	size.Stars = len(s.Grid.Stars) + cubicPoints*cubicGroup/len(s.Grid.Rotations)
	_, seconds, _ := mechanisms.Of(s.Material, s.Plan).Outlook(size)
	return grids * seconds
}

// crossings returns what a solution misses where bands cross. The variant counts the boundary's lengths.
func (s *system) crossings(variant int, bulk *transport.Bulk) refine.Crossings {
	c := &s.crossed
	if c.Hidden == nil {
		c.Hidden = s.modes.HiddenVelocities(s.Plan.Kernels, s.Plan.Threads)
	}
	c.Rate = bulk.Rate
	c.RTA, c.Kappa = transport.Kappa(bulk.History[0]), transport.Kappa(bulk.History[len(bulk.History)-1])
	if len(s.Plan.Boundary) > 0 {
		c.Boundary = s.Plan.Boundary[variant]
	}
	return *c
}

// keep notes a solution at the t-th temperature, if the plan asks for its refinement.
func (p *pass) keep(t, variant int, bulk *transport.Bulk) {
	if p.Plan.RefineTo == 0 {
		return
	}
	solution := refine.Solution{
		T: t, Variant: variant, Kappa: transport.Kappa(bulk.History[len(bulk.History)-1]), Carriers: bulk.Carriers(),
		Crossings: p.crossings(variant, bulk),
	}
	if p.Plan.Iterated() && !bulk.OnlyRTA {
		solution.Field = bulk.Field()
	}
	p.kept = append(p.kept, solution)
}

// refine adds the refinements to the results, and takes their distributions from the refined modes.
func (p *pass) refine(ctx context.Context, results []model.AtTemperature) error {
	defer p.Finished("refinement")
	refined, err := refine.Refine(ctx, p.collisions, p.kept, refine.Settings{
		Tolerance: p.Plan.RefineTo,
		Probe: scatter.Probe{
			Thermals: p.thermals, Runtime: p.Runtime, Threads: p.Plan.Threads, Memory: p.budget() / 2,
		},
	})
	if err != nil {
		return err
	}
	for i, coarse := range p.kept {
		at := &results[coarse.T]
		s, carriers := at.Solution, refined[i].Carriers
		if coarse.Variant > 0 {
			refined[i].Carriers = nil
		}
		s.Refined = append(s.Refined, refined[i])
		if coarse.Variant > 0 {
			continue
		}
		s.ByPath, s.ByFrequency = transport.CumulativeOf(carriers, s.PathTicks, at.Phonons.FrequencyTicks)
		if s.Sizes != nil {
			transport.NewMedium(p.thermals[coarse.T], s.Rate, nil, nil).RefineSizes(s.Sizes, coarse.Carriers, carriers)
		}
	}
	return nil
}
