package four

import (
	"context"
	"math"
	"slices"

	"github.com/umklapp-bte/umklapp/internal/fourier"
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/phonon"
	"github.com/umklapp-bte/umklapp/internal/scatter"
)

// Off the grid, Q and the tails stay on it, and the first partner lies on a shifted copy. The problem's points are then
// those of the grid, those of the copy, the targets, and the copy's again, reversed in time.

// Prober is scatter.Scatterer.Prober. It takes the design of the latest pass, with the most visits of any mode.
func (s *scatterer) Prober(probe *scatter.Probe) scatter.Prober {
	what := sum{design: s.latest}
	if s.inOperator && probe.Fields != nil {
		what.folding = &scatter.Folding{} // asks for the rows, which are never folded
	}
	prober := scatter.Prober{Outputs: []scatter.Output{{Name: model.FourPhonon}}}
	if !what.design.exact() {
		prober.Outputs = append(prober.Outputs, scatter.Output{Name: model.FourPhonon, Error: true})
	}
	const copies, targets = 3, 8
	needs := s.inGroups().needs(what, 2*len(probe.Thermals), 1, 1)
	prober.ThreadBytes = copies * (needs.Shared + targets*needs.PerThread + 16*int64(len(s.modes.Vectors)))
	prober.NewWorker = func() func(context.Context, []scatter.Target) error {
		return func(ctx context.Context, targets []scatter.Target) error {
			p, copied, err := s.at(ctx, probe, targets)
			if err != nil {
				return err
			}
			return p.probe(ctx, what, probe, targets, copied)
		}
	}
	return prober
}

// inGroups returns a copy of the problem without the matrix form, for which some targets have too few heads.
func (p problem) inGroups() *problem {
	p.matrixForm = nil
	return &p
}

// at returns the problem whose stars are some targets with one shift, and the modes of the copy if there is one.
func (s *scatterer) at(
	ctx context.Context, probe *scatter.Probe, targets []scatter.Target,
) (_ *problem, copied *phonon.Modes, err error) {
	p := s.inGroups()
	p.firstBand, p.endBand = probe.FirstBand, probe.FirstBand+probe.Bands
	p.nearest = nil
	for _, target := range targets {
		p.nearest = append(p.nearest, target.Point)
	}
	p.points = p.nearest
	if targets[0].Star >= 0 {
		return p, nil, nil
	}
	size := p.modes.Grid.Size
	mesh := phonon.Mesh{Divisions: size, Size: size}
	for axis, n := range size {
		mesh.Origin[axis] = -targets[0].Shift[axis] / float64(n)
	}
	copied, err = s.meshes().Solve(ctx, mesh)
	if err != nil {
		return nil, nil, err
	}
	p.extend(copied, targets)
	return p, copied, nil
}

// extend adds the points of a copy, and of the targets.
func (p *problem) extend(copied *phonon.Modes, targets []scatter.Target) {
	modes, points := *p.modes, p.modes.Grid.Points()
	modes.Omega = slices.Concat(modes.Omega, copied.Omega)
	modes.Vectors = slices.Concat(modes.Vectors, copied.Vectors)
	p.points = nil
	for i, target := range targets {
		modes.Omega = append(modes.Omega, target.Omega...)
		modes.Vectors = append(modes.Vectors, target.Vectors...)
		p.points = append(p.points, 2*points+i)
	}
	modes.Omega = append(modes.Omega, copied.Omega...)
	p.modes = &modes
	p.shifted = true
	p.partners, p.lowest = slices.Clip(p.partners), slices.Clip(p.lowest)
	for bands := range slices.Chunk(modes.Omega[len(p.partners):], modes.Bands) {
		lowest := math.Inf(1)
		for _, omega := range bands {
			p.partners = append(p.partners, partner{omega: omega})
			p.highest = max(p.highest, omega)
			if omega > 0 {
				lowest = min(lowest, omega)
			}
		}
		p.lowest = append(p.lowest, lowest)
	}
	if p.coupling == nil {
		return
	}
	c := *p.coupling
	c.phases = slices.Concat(c.phases, c.phases)
	for column, cell := range c.phaseCells {
		phase := fourier.Phase(copied.Offset.Scale(-1), cell)
		for point := points; point < 2*points; point++ {
			c.phases[point*c.columns+column] *= phase
		}
	}
	p.coupling = &c
}

// balancedFactors is occupationFactors for f = Π √(n(n + 1)) over the partners, to be divided by the same of the mode.
// That is f where energy is conserved. A Gaussian that is wider than the mode's frequency drowns the usual difference
// in noise, and leaves this form alone.
func balancedFactors(thermal *phonon.Thermal) [][2]float64 {
	factors := occupationFactors(thermal)
	for i, pair := range factors {
		factors[i] = [2]float64{math.Sqrt(pair[0] * pair[1])}
	}
	return factors
}

// probe sums the processes of the targets, on one core.
func (p *problem) probe(
	ctx context.Context, what sum, probe *scatter.Probe, targets []scatter.Target, copied *phonon.Modes,
) error {
	for _, thermal := range probe.Thermals {
		what.thermals = append(what.thermals, p.modes.At(thermal.Temperature))
	}
	if !what.design.exact() {
		what.design.visits = slices.Repeat([]int32{slices.Max(what.design.visits)}, p.stars()*p.modes.Bands)
	}
	s := p.newSweep(what)
	s.together = p.stars()
	for t := 0; p.shifted && t < len(what.thermals); t++ {
		s.factors = append(s.factors, balancedFactors(what.thermals[t]))
	}
	w := s.newWorker(newCore(s))
	sums, size := make([]float64, s.sumsFor(len(s.chunks)*p.stars())), p.stars()*s.sumsPerStar()
	for chunk := range s.chunks {
		if err := w.do(ctx, task{chunk, 0, p.stars()}); err != nil {
			return err
		}
		for t := range s.factors {
			copy(sums[(t*len(s.chunks)+chunk)*size:], w.sums[t*size:][:size])
		}
	}
	rates := s.addUp(sums)
	for t := range what.thermals {
		var fields []float64
		if s.folding != nil {
			fields = p.fieldsOf(probe, t, copied)
		}
		for i := range len(targets) * probe.Bands {
			target, band := &targets[i/probe.Bands], i%probe.Bands
			slot := i/probe.Bands*p.modes.Bands + probe.FirstBand + band
			form, scale := s.formFor(t, slot)
			target.Rates(0, t)[band] = scale * rates.thermal[form].total[slot]
			if errors := rates.thermal[form].totalError; errors != nil {
				target.Rates(1, t)[band] = scale * errors[slot]
			}
			if fields != nil {
				w.apply(target.Products(t, band), form, slot, scale*p.rateScale(slot), fields)
			}
		}
	}
	return nil
}

// formFor returns which of the factors serve a mode at the t-th temperature, and a further factor on its sums.
// The balanced ones serve the modes off the grid that have ħω < kT.
func (s *sweep) formFor(t, slot int) (form int, scale float64) {
	n := s.thermals[t].Occupation[s.modeOf(slot)]
	if s.shifted && n > 1/(math.E-1) {
		return len(s.thermals) + t, 1 / math.Sqrt(n*(n+1))
	}
	return t, 1
}

// fieldsOf returns the probe's fields at all the problem's modes, as [mode][side].
func (p *problem) fieldsOf(probe *scatter.Probe, t int, copied *phonon.Modes) []float64 {
	onGrid := probe.Thermals[t].Modes
	size := len(onGrid.Omega) * probe.Sides()
	fields := probe.FieldsAt(t, onGrid, nil)[:size]
	if copied == nil {
		return fields
	}
	onCopy := probe.FieldsAt(t, copied, nil)[:size]
	fields = slices.Concat(fields, onCopy, make([]float64, p.stars()*onGrid.Bands*probe.Sides()))
	for _, f := range onCopy {
		fields = append(fields, -f)
	}
	return fields
}

// apply adds a slot's row, from the task in hand and the given factors, times the fields.
func (w *worker) apply(products []float64, form, slot int, scale float64, fields []float64) {
	row, stride := w.row(form, slot)
	for partner := range w.partners {
		for side, f := range fields[partner*len(products):][:len(products)] {
			products[side] += scale * row[partner*stride] * f
		}
	}
}

// shiftedShares are the weights of the channels off the grid, where the first partner is in no order with the others.
// Each process of ++ then comes twice, and each of −− three times.
func shiftedShares() linalg.Vec3 { return linalg.Vec3{1.0 / 2, 1, 1.0 / 3} }
