package scatter

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/umklapp-bte/umklapp/internal/compute"
	"github.com/umklapp-bte/umklapp/internal/model"
)

// probe is what one task gives: its totals, and its rows of the operator times a fixed vector.
type probe struct {
	task     int
	totals   *totals
	operands []Operand // none without a folding
}

// newProbe takes the first task of the largest star, whose rows have the least symmetry and the lowest frequencies.
func (p *sumPass) newProbe() *probe {
	star := LargestStar(p.Modes)
	task := slices.IndexFunc(p.spans, func(s span) bool { return s.star == star })
	pr := &probe{task: task, totals: newTotals(p.integrands, len(p.Thermals), p.spans[task].count)}
	if p.Folding != nil {
		operand := p.Folding.NewOperand(1)
		for i := range operand.X {
			operand.X[i] = 2 + math.Sin(float64(i))
		}
		pr.operands = []Operand{operand}
	}
	return pr
}

// probeOnCore starts the CPU's answer, and returns a function that waits for it.
func (p *sumPass) probeOnCore() func() *probe {
	answer := sync.OnceValue(func() *probe {
		pr, c := p.newProbe(), p.newCore(p.Thermals)
		c.slots[0].task.Double = true
		c.compute(context.Background(), pr.task)
		c.record(pr.totals, 0)
		for _, operand := range pr.operands {
			p.Multiply(pr.task, c.fold(len(p.Thermals)-1), operand)
		}
		return pr
	})
	go answer()
	return answer
}

// negligible is the size below which a task's totals are only rounding errors.
const negligible = 1e-15

// check runs the card's first batch, and compares it with the CPU's answer.
func (s *cardSession) check(want *probe) error {
	got := s.pass.newProbe()
	b := s.newBatch(got.task, got.task+1)
	s.enqueue(b)
	s.download(b)
	if err := b.ready.Wait(); err != nil {
		return err
	}
	s.record(b, got.totals, 0)
	if got.operands != nil {
		s.uploadOperands(got.operands)
		s.multiply(s.tables.Stream, b, b.Temperatures-1, got.operands)
		if err := s.fetchProducts([]*Batch{b}, got.operands); err != nil {
			return err
		}
	}
	return compute.CheckAgainstCPU(got.series(b.Temperatures), want.series(b.Temperatures), negligible)
}

// series lists the probe's arrays.
func (pr *probe) series(temperatures int) (all [][]float64) {
	for t := range temperatures {
		all = append(all, seriesOf(pr.totals.scattering(t))...)
	}
	for _, operand := range pr.operands {
		all = append(all, operand.Y)
	}
	return all
}

// seriesOf lists each mechanism's quantities. A channel that is all but empty is judged beside the others.
func seriesOf(mechanisms []model.Scattering) (all [][]float64) {
	for _, s := range mechanisms {
		rates := slices.Concat(s.Rate, s.Normal)
		var phaseSpace, weighted []float64
		for _, channel := range s.Channels {
			rates = append(rates, channel.Rate...)
			phaseSpace = append(phaseSpace, channel.PhaseSpace...)
			weighted = append(weighted, channel.Weighted...)
		}
		all = append(all, rates, phaseSpace, weighted)
	}
	return all
}
