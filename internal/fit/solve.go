package fit

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/umklapp-bte/umklapp/internal/fit/basis"
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/linalg/dense"
	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/model/forces"
)

const (
	// leastPivot is the share of a column's squared length that must be independent of the earlier columns.
	leastPivot = 1e-9
	// shortColumn is the squared length, relative to the mean of its order, below which a column is measured against
	// that mean. Its own length may be rounding error.
	shortColumn = 1e-3
	// ampleForces is the number of forces for each unknown from which a fourth-order fit needs no penalty.
	ampleForces = 4
	// leastForLasso is the number of supercells below which cross-validation means nothing.
	leastForLasso = 3
)

// solution is what the normal equations give.
type solution struct {
	method   string
	unknowns []float64
	harmonic []float64 // the unknowns of a fit of the second order alone
	// undetermined lists the unknowns that the forces leave open, once all earlier ones are fixed.
	undetermined []int
	gains        []float64 // by how much each unknown lowers the misfit of least squares, given the earlier ones

	// validated reports whether a supercell was left out of some fit, and validationMisfit sums |F − F_fitted|² of
	// those. It is nil if there are none.
	validated        func(sample int) bool
	validationMisfit float64

	// resolve repeats the fit after a change to Aᵀf.
	resolve func(ctx context.Context, change []float64) ([]float64, error)
}

// solve accumulates and solves the normal equations. A fifth of the supercells comes last, so that least squares can be
// validated on them at the cost of one more factorisation.
func (p *problem) solve(ctx context.Context) (*solution, error) {
	s := &solution{method: p.Method}
	if p.Method == "" && p.Order == basis.MaxOrder && p.equations() < ampleForces*p.unknowns &&
		p.samples >= leastForLasso {
		s.method = forces.Lasso
	}
	all, room := p.newNormal(), p.newMatrix(0)
	last := func(sample int) bool { return sample%p.folds() == p.folds()-1 }
	var trained []float64
	if p.samples > 1 && s.method != forces.Lasso {
		if err := p.accumulate(ctx, "forces", all, 1, func(sample int) bool { return !last(sample) }); err != nil {
			return nil, err
		}
		factors, err := p.factor(ctx, "solving for the validation", all, room)
		if err != nil {
			return nil, err
		}
		trained = slices.Clone(all.right)
		factors.Solve(trained, nil)
		s.validated, s.validationMisfit = last, -all.misfit(trained)
	}
	rest := func(sample int) bool { return trained == nil || last(sample) }
	if err := p.accumulate(ctx, "remaining forces", all, 1, rest); err != nil {
		return nil, err
	}
	if trained != nil {
		s.validationMisfit += all.misfit(trained)
	}

	factors, err := p.factor(ctx, "solving", all, room)
	if err != nil {
		return nil, err
	}
	s.undetermined = factors.Dependent
	s.unknowns, s.gains = slices.Clone(all.right), make([]float64, p.unknowns)
	factors.Solve(s.unknowns, s.gains)
	s.harmonic = make([]float64, p.unknowns)
	copy(s.harmonic, all.right[:p.harmonicUnknowns()])
	factors.Solve(s.harmonic[:p.harmonicUnknowns()], nil)

	if len(s.undetermined) > 0 {
		if err := p.tooFewForces(s); err != nil {
			return nil, err
		}
		s.method = forces.Lasso
	}
	if s.method == forces.Lasso {
		return s, p.solveByLasso(ctx, s, all, room)
	}
	s.method = forces.LeastSquares
	s.resolve = func(_ context.Context, change []float64) ([]float64, error) {
		factors.Solve(change, nil)
		linalg.AddScaled(change, 1, s.unknowns)
		return change, nil
	}
	return s, nil
}

// factor factors a copy of the normal equations in the room.
func (p *problem) factor(ctx context.Context, stage string, n *normal, room *dense.Symmetric) (*dense.Cholesky, error) {
	const steps = 100
	room.Set(n.gram)
	defer p.Progress(stage, steps, steps)
	return room.Factor(ctx, p.leastPivots(n), func(share float64) { p.Progress(stage, int(steps*share), steps) })
}

// leastPivots returns the pivot of each unknown up to which the forces leave it open.
func (p *problem) leastPivots(n *normal) []float64 {
	least := make([]float64, p.unknowns)
	for _, o := range p.fittedOrders() {
		own, mean := least[o.first:][:len(o.Free)], 0.0
		for i := range own {
			own[i] = n.gram.Row(o.first + i)[0]
			mean += own[i] / float64(len(own))
		}
		for i := range own {
			own[i] = leastPivot * max(own[i], shortColumn*mean, math.SmallestNonzeroFloat64)
		}
	}
	return least
}

// tooFewForces says what would determine the unknowns. It refuses the fit if LASSO cannot stand in, and else warns.
func (p *problem) tooFewForces(s *solution) error {
	open, first := len(s.undetermined), s.undetermined[0]
	problem := fmt.Sprintf("the forces on %s leave %d of the %d free parameters undetermined%s",
		model.Count(p.samples, "supercell"), open, p.unknowns, p.missing())
	// The forces on a supercell add up to zero, and the last few parameters are determined badly without some to spare.
	each := 3 * (len(p.set.Supercell.Sites) - 1)
	more := linalg.CeilDiv(open+open/4, each)
	remedy := fmt.Sprintf("add at least %s with every atom displaced at random", model.Count(more, "supercell"))
	if flag := p.cutoffBefore(first); flag != "" {
		remedy += ", or use " + flag
	}
	if first < p.harmonicUnknowns() || p.Method == forces.LeastSquares || p.samples < leastForLasso {
		return p.refuse(problem, remedy)
	}
	p.warn("%s, so LASSO has chosen among the solutions; to determine them, %s", problem, remedy)
	return nil
}

// missing is a clause that names the planned supercells without forces, or "".
func (p *problem) missing() string {
	if len(p.data.Missing) == 0 {
		return ""
	}
	return " (there are none for " + some(p.data.Missing) + ")"
}

// some lists the first few names.
func some(names []string) string {
	const most = 5
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}
