package scatter

import (
	"context"

	"github.com/umklapp-bte/umklapp/internal/memory"
	"github.com/umklapp-bte/umklapp/internal/phonon"
)

// core is one thread's workspace for the tasks of a Sum.
type core struct {
	*sweep
	*slot         // of the task in hand
	slots []*slot // for the tasks that are computed together
	tasks []*Task // of the slots in use
	add   []Adder // of each term

	folded  []float64
	columns []int32
}

// slot holds one task.
type slot struct {
	span span
	task Task
	sums [][]float64 // of each term: Task.Totals
	// firstRowsClear says that folding has left the rows of the first temperature at 0.
	firstRowsClear bool
}

// newSlot has no rows yet.
func (s *sweep) newSlot(temperatures int) *slot {
	own := &slot{task: Task{Rows: make([][]float64, temperatures)}}
	for _, integrand := range s.integrands {
		own.sums = append(own.sums, memory.Floats(countTotals(integrand, temperatures)*s.lanes()))
	}
	return own
}

func (s *sweep) newCore(thermals []*phonon.Thermal) *core {
	c := &core{sweep: s}
	for _, adder := range s.adders {
		c.add = append(c.add, adder())
	}
	partners := 1
	if s.Folding != nil {
		partners = s.layout.points * s.Modes.Bands
		c.folded = memory.Floats(s.Folding.blockSize(s.lanes()) + blockPadding)
	}
	for range s.joined {
		own := s.newSlot(len(thermals))
		for t, thermal := range thermals {
			own.task.Rows[t] = memory.Floats(partners * s.lanes())
			own.task.Occupations = append(own.task.Occupations, thermal.Occupation)
		}
		own.task.Odd, own.task.Halves = true, s.layout.halves
		c.slots = append(c.slots, own)
	}
	return c
}

// compute fills the totals and the rows of some tasks of one point, unless ctx ends first. The first is then in hand.
func (c *core) compute(ctx context.Context, tasks ...int) {
	c.aim(tasks)
	c.addElastic(ctx)
	c.addInelastic(ctx)
}

// aim puts the modes of each task in the lanes of a slot.
func (c *core) aim(tasks []int) {
	c.tasks = c.tasks[:0]
	for i, task := range tasks {
		c.slot = c.slots[i]
		c.span = c.spans[task]
		bands, first := c.Modes.Bands, c.Modes.Representative(c.firstMode(task))
		c.task.Kernels = c.Kernels.For(c.span.count)
		c.task.Point = first / bands
		c.task.Symmetric = c.Folding == nil || c.Folding.Half == nil
		c.task.Energy = c.partners.Energy[first:][:c.span.count]
		c.task.Vectors = c.Modes.Vectors[first*bands:][:c.span.count*bands]
		if c.Folding != nil {
			c.task.RowStride = c.task.Kernels.Lanes
		}
		c.tasks = append(c.tasks, &c.task)
	}
	c.slot = c.slots[0]
}

// inTurn takes each of the tasks that were computed together in hand.
func (c *core) inTurn(tasks []int, use func(c *core, task int)) {
	for i, task := range tasks {
		c.slot = c.slots[i]
		use(c, task)
	}
}

// addElastic starts the rows of every temperature with the terms that do not depend on it.
func (c *core) addElastic(ctx context.Context) {
	for _, own := range c.slots[:len(c.tasks)] {
		if !own.firstRowsClear {
			clear(own.task.Rows[0])
		}
		own.firstRowsClear = false
	}
	c.addTerms(ctx, true)
	for _, task := range c.tasks {
		for _, rows := range task.Rows[1:] {
			copy(rows, task.Rows[0])
		}
	}
}

// addInelastic adds the other terms, and returns the share of them that it did before ctx ended.
func (c *core) addInelastic(ctx context.Context) (share float64) { return c.addTerms(ctx, false) }

func (c *core) addTerms(ctx context.Context, elastic bool) (share float64) {
	share = 1
	for term, integrand := range c.integrands {
		if _, thermal := integrand.Totals(); (thermal == 0) != elastic {
			continue
		}
		for i, task := range c.tasks {
			task.Totals = c.slots[i].sums[term]
			clear(task.Totals)
		}
		share = min(share, c.add[term](ctx, c.tasks))
	}
	return share
}

// record hands in the totals of the task in hand, for the modes from the given one on.
func (c *core) record(into *totals, first int) {
	for lane, omega := range c.task.Energy {
		for term, sums := range c.sums {
			into.record(term, first+lane, inverse(omega), sums[lane:], c.task.Kernels.Lanes)
		}
	}
}

// inverse is 1/ω, and 0 for a mode that takes part in no process.
func inverse(omega float64) float64 {
	if omega > 0 {
		return 1 / omega
	}
	return 0
}
