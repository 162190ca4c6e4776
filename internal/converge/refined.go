package converge

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/umklapp-bte/umklapp/internal/bulk"
	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/model"
)

// The method by refinement solves on a few grids, and refines the sum over the modes on each. What still changes from
// grid to grid is the sum over the partners, and that over the modes far from Γ.

// leastGrids is how many must agree, since two may do so by chance.
const leastGrids = 3

// Partners is the refined κ on one grid of partners, with the remainder of its levels.
type Partners struct {
	Grid [3]int `json:"grid"`
	// Kappa has one for each temperature. It is null for those that had settled before.
	Kappa []*linalg.Mat3 `json:"kappa"`
}

// series is the results at one temperature and boundary, from grid to grid.
type series struct {
	spacings []float64 // see spacingOf
	found    []model.Refined
	sampling linalg.Mat3 // the standard error of the last, if rates were sampled
	onlyRTA  bool        // the last had no full solution
}

// coarser returns the grids before one, ascending: as many as leastGrids needs, and no coarser than is of any use.
func coarser(grid [3]int) (grids [][3]int) {
	const shrink, leastDivisions = 0.8, 6
	finest := slices.Max(grid[:])
	for divisions := finest; len(grids) < leastGrids-1; {
		divisions = withParity(min(shrink*float64(divisions), float64(divisions-2)), divisions)
		if divisions < leastDivisions {
			break
		}
		next := grid
		for axis, n := range grid {
			if n > 1 {
				next[axis] = max(2+n%2, withParity(float64(n*divisions)/float64(finest), n))
			}
		}
		grids = slices.Insert(grids, 0, next)
	}
	return grids
}

// withParity returns the integer nearest to x that is odd or even as n is.
func withParity(x float64, n int) int { return n + 2*int(math.Round((x-float64(n))/2)) }

// offSticking makes a grid odd along each screw axis, so that it has no points on the face of the zone where the bands
// stick together. The modes of that face neither feed the others nor are fed, so the full solution would err in the
// first order of the spacing, and the RTA would rest on an estimate of their velocities.
// The axis gains a point, or loses one if it would pass the plan's Largest.
func offSticking(p Plan) [3]int {
	grid := p.Start
	for _, op := range p.Operations {
		for axis, n := range grid {
			// A half turn about this cell vector, which the other two are at right angles to.
			var halfTurn [3][3]int
			for i := range halfTurn {
				halfTurn[i][i] = -1
			}
			halfTurn[axis][axis] = 1
			if op.Rotation != halfTurn || n%2 == 1 || math.Abs(math.Remainder(op.Translation[axis], 1)) < 0.25 {
				continue
			}
			grid[axis]++
			if n == p.Largest && n > 2 {
				grid[axis] = n - 1
			}
		}
	}
	return grid
}

// gridsThrough yields an endless sequence that passes through the plan's start.
func gridsThrough(p Plan) iter.Seq[[3]int] {
	return func(yield func([3]int) bool) {
		first := true
		for grid := range crystal.Grids(p.Start, p.Operations) {
			grids := [][3]int{grid}
			if first {
				grids = append(coarser(grid), grid)
			}
			first = false
			for _, grid := range grids {
				if !yield(grid) {
					return
				}
			}
		}
	}
}

// refine fills in the result by refinement.
func (r *runner) refine(ctx context.Context, p Plan) error {
	c := r.found
	all := make([][]series, len(c.Temperatures)) // [temperature][boundary]
	c.stalledAt = make([]float64, len(all))
	wanted := slices.Repeat([]bool{true}, len(all))
	if err := p.checkLimit(p.Start, c.Result); err != nil {
		return err
	}
	for grid := range gridsThrough(p) {
		if err := p.checkLimit(grid, c.Result); err != nil || c.Stopped != "" {
			return err
		}
		output, err := r.solve(ctx, grid, wanted)
		if err != nil {
			c.Stopped = fmt.Sprintf("on %s: %v", model.GridName(grid), err)
			if errors.Is(err, ErrLimit) && c.Finest != nil {
				return nil
			}
			return fmt.Errorf("on %s: %w", model.GridName(grid), err)
		}
		if err := c.addGrid(grid, output, wanted, all); err != nil {
			return err
		}
		if !slices.Contains(wanted, false) {
			c.Finest = output
			c.Steps = levelsOf(output)
		}
		r.tell(c.gridStep())
		c.drop(wanted, all)
		if !slices.Contains(wanted, true) {
			break
		}
	}
	return nil
}

// addGrid records the results on a grid at the wanted temperatures, and renews the estimates.
func (c *Convergence) addGrid(grid [3]int, output *bulk.Output, wanted []bool, all [][]series) error {
	step := Partners{Grid: grid, Kappa: make([]*linalg.Mat3, len(all))}
	results := output.Temperatures
	for t := range all {
		if !wanted[t] {
			continue
		}
		solution := results[0].Solution
		results = results[1:]
		if all[t] == nil {
			all[t] = make([]series, len(solution.Refined))
		}
		for variant, refined := range solution.Refined {
			if !(refined.Kappa.Frobenius() <= math.MaxFloat64) {
				return fmt.Errorf("on %s the conductivity is not finite", model.GridName(grid))
			}
			if variant == 0 {
				c.stalledAt[t] = refined.StalledAt
			}
			all[t][variant].add(spacingOf(grid, output.Material.Cell), refined, solution)
		}
		step.Kappa[t] = &solution.Refined[0].Kappa
	}
	c.Grids = append(c.Grids, step)
	if len(c.Grids) < leastGrids {
		return nil
	}
	c.Estimates, c.Boundaries, c.Converged = nil, nil, true
	for _, variants := range all {
		var boundaries []BoundaryLimit
		for variant := range variants {
			limit := variants[variant].limit()
			c.Converged = c.Converged && limit.Relative() <= c.Tolerance
			if variant == 0 {
				c.Estimates = append(c.Estimates, limit)
			}
			if lengths := output.Plan.Boundary; len(lengths) > 0 {
				boundaries = append(boundaries, BoundaryLimit{lengths[variant], limit})
			}
		}
		if boundaries != nil {
			c.Boundaries = append(c.Boundaries, boundaries)
		}
	}
	return nil
}

// drop stops at the temperatures that have settled, or that never will.
func (c *Convergence) drop(wanted []bool, all [][]series) {
	for t := 0; c.Estimates != nil && t < len(all); t++ {
		wanted[t] = slices.ContainsFunc(all[t], func(s series) bool {
			limit := s.limit()
			reason := s.hopeless(c.Temperatures[t], c.Tolerance)
			if reason != "" && c.reasons[t] == "" {
				c.reasons[t] = reason
			}
			return reason == "" && limit.Relative() > c.Tolerance
		})
	}
}

// spacingOf returns 1/divisions of the even grid that has as many modes, for a cell of two atoms.
// If the steps differ from axis to axis, their root mean square counts, since the longest errs most.
func spacingOf(grid [3]int, cell *crystal.Cell) float64 {
	points, volume, squares, dimensions := float64(len(cell.Atoms))/2, 1.0, 0.0, 0.0
	for axis, n := range grid {
		if n > 1 {
			step := 1 / (float64(n) * cell.Lattice[axis].Norm())
			points *= float64(n)
			volume *= step
			squares += step * step
			dimensions++
		}
	}
	return math.Sqrt(squares/dimensions) * math.Pow(points*volume, -1/dimensions)
}

func (s *series) add(spacing float64, refined model.Refined, solution *model.Solution) {
	refined.Carriers = nil
	s.spacings = append(s.spacings, spacing)
	s.found = append(s.found, refined)
	s.onlyRTA = solution.OnlyRTA
	s.sampling = linalg.Mat3{}
	if solution.KappaError != nil {
		s.sampling = *solution.KappaError
	}
}

// unscattered, in W/(m K), is a κ that only rates of the size of rounding errors give.
const unscattered = 1e12

// hopeless says why finer grids will not help, or is "".
func (s *series) hopeless(temperature, tolerance float64) string {
	last := len(s.found) - 1
	switch {
	case s.found[last].Diverges && s.found[last-1].Diverges:
		return fmt.Sprintf("κ diverges at %g K, since the long waves scatter too little in this model; "+
			"a boundary (--boundary) or four-phonon scattering (--four-phonon) would bound it", temperature)
	case s.onlyRTA:
		return fmt.Sprintf("at %g K umklapp processes are frozen out, and κ of a perfect crystal is all but "+
			"infinite; give the sample's size with --boundary", temperature)
	case min(s.found[last].Kappa.Trace(), s.found[last-1].Kappa.Trace()) > unscattered:
		return fmt.Sprintf("at %g K some long waves find no partners, so κ means nothing; "+
			"give the sample's size with --boundary", temperature)
	case samplingWeight*model.Relative(s.sampling, s.found[last].Kappa) > tolerance:
		return fmt.Sprintf("at %g K the sampled rates alone leave more than the tolerance; lower --target-error",
			temperature)
	}
	return ""
}

// The weights in a limit and its uncertainty, which were calibrated: see docs/converge.md.
const (
	followedShare  = 0.75 // of a clear trend, since the partners' error often falls faster than as the square
	trendToScatter = 6    // a trend that is so many times the scatter about it counts half
	trendWeight    = 0.4
	scatterFactor  = 2
	longWaveWeight = 0.45
	samplingWeight = 2
)

// leastUncertainty is the fraction of κ that stays unknown at a spacing, however well the grids agree.
// It follows the square of the spacing from 8 to 20 divisions. Coarser grids often agree by chance, and what finer
// ones leave is of the first order.
func leastUncertainty(spacing float64) float64 {
	const coarse, fine, atFine = 8, 20, 0.008
	return atFine * fine * spacing * max(1, fine*spacing) * math.Pow(max(1, coarse*spacing), 2)
}

// limit fits a line to the last grids against the square of the spacing, which is how tetrahedra err.
// It follows that line to zero spacing as far as the grids bear it out.
func (s *series) limit() (limit model.Limit) {
	found, spacings := s.found[len(s.found)-leastGrids:], s.spacings[len(s.found)-leastGrids:]
	last := found[leastGrids-1]
	if last.Diverges || s.onlyRTA {
		return model.Limit{Kappa: last.Kappa, Uncertainty: last.Kappa, Diverges: last.Diverges}
	}
	var squares, values [leastGrids]float64
	for element := range 9 {
		row, column := element/3, element%3
		for i := range found {
			squares[i] = spacings[i] * spacings[i]
			values[i] = found[i].Kappa[row][column]
		}
		slope, scatter := fitLine(squares[:], values[:])
		kappa, trend := values[leastGrids-1], -slope*squares[leastGrids-1]
		most := math.Abs(kappa) / 2 // so that wild grids give no negative κ
		limit.Kappa[row][column] = kappa + min(max(borneOut(trend, scatter), -most), most)
		limit.Uncertainty[row][column] = floats.Norm([]float64{
			trendWeight * trend, scatterFactor * scatter, leastUncertainty(spacings[leastGrids-1]) * kappa,
			longWaveWeight * last.LongWaves[row][column],
			last.Uncertainty[row][column], samplingWeight * s.sampling[row][column],
		}, 2)
	}
	return limit
}

// borneOut returns the part of a trend that stands out from the scatter about it.
func borneOut(trend, scatter float64) float64 {
	if trend == 0 {
		return 0
	}
	noise := trendToScatter * scatter / trend
	return followedShare * trend / (1 + noise*noise)
}

// levelsOf lists the levels of a refined run. A temperature that needed fewer keeps its last value.
func levelsOf(output *bulk.Output) (steps []Step) {
	for level, more := 0, true; more; level++ {
		step := Step{Grid: output.Plan.Grid, Level: new(level)}
		more = false
		for _, at := range output.Temperatures {
			levels := at.Solution.Refined[0].Levels
			step.Kappa = append(step.Kappa, levels[min(level, len(levels)-1)])
			more = more || level+1 < len(levels)
		}
		if level > 0 {
			step.Change = new(largestChange(steps[level-1].Kappa, step.Kappa))
		}
		steps = append(steps, step)
	}
	return steps
}

// gridStep describes the latest grid, for the listener.
func (c *Convergence) gridStep() Step {
	last := len(c.Grids) - 1
	step := Step{Grid: c.Grids[last].Grid}
	var before []linalg.Mat3
	for t, kappa := range c.Grids[last].Kappa {
		if kappa != nil {
			step.Kappa = append(step.Kappa, *kappa)
			before = append(before, *c.Grids[max(0, last-1)].Kappa[t])
		}
	}
	if last > 0 {
		step.Change = new(largestChange(before, step.Kappa))
	}
	step.Uncertainty = largestUncertainty(c.Estimates)
	return step
}
