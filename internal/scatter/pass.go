package scatter

import (
	"context"
	"runtime"
	"slices"

	"github.com/umklapp-bte/umklapp/internal/checkpoint"
	"github.com/umklapp-bte/umklapp/internal/compute"
	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/mpi"
)

// totalsRecord is the kind of record that holds a task's totals at one temperature.
// It is part of the checkpoint's format, as are the numbers of sumRecords.
const totalsRecord = 1

func sumRecords() Records {
	return Records{Block: 2, Product: 6, Part: 7, Release: ReleaseRecords{Product: 3, Part: 4}}
}

// sumPass is one sweep over all the processes of a Sum. A task is a piece of its store.
type sumPass struct {
	*sweep
	Request
	totals   *totals
	store    *Store  // nil if there is no operator
	cores    []*core // of each thread, made when first needed
	sessions []*cardSession
}

func (s *sweep) Scatter(ctx context.Context, request Request) (Pass, error) {
	p := s.newPass(ctx, request)
	if err := p.run(ctx); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (s *sweep) newPass(ctx context.Context, request Request) *sumPass {
	p := &sumPass{
		sweep: s, Request: request, cores: make([]*core, request.Threads),
		totals: newTotals(s.integrands, len(request.Thermals), s.Modes.Irreducible()),
	}
	for _, card := range request.Runtime.Cards(sumProgram) {
		p.sessions = append(p.sessions, p.newSession(card))
	}
	if s.Folding != nil {
		p.store = NewStore(ctx, request, s.Folding, s.pieces(), p, sumRecords())
		p.store.sessions = slices.Clone(p.sessions)
	}
	return p
}

func (p *sumPass) run(ctx context.Context) error {
	ledger := p.Runtime.NewLedger(ctx, len(p.spans), p.entries)
	left, err := ledger.Resume()
	if err == nil && p.store != nil {
		err = p.store.Resume(left)
	}
	if err != nil {
		return err
	}
	onCore := func(c *core, task int) {
		c.record(p.totals, p.firstMode(task))
		for t := 0; p.store != nil && t < len(p.Thermals); t++ {
			p.store.Keep(t, task, c.fold(t))
		}
		ledger.Finish(task)
	}
	err = p.share(ctx, "scattering"+p.Label, left, work{onCore, (*cardSession).compute, ledger.Finish})
	if err != nil {
		return err
	}
	if p.Folding != nil && p.Folding.Bytes() > LargeOperator {
		clear(p.cores)
		runtime.GC() // so that the solver takes the pages of those, and of what the set-up has left
	}
	return ledger.Gather(p.totals.all()...)
}

// LargeOperator is the size, in bytes, from which a collection of garbage costs nothing beside a pass.
const LargeOperator = 32 << 20

// entries lists the records of a task's totals.
func (p *sumPass) entries(task int) (entries []checkpoint.Entry) {
	first, count := p.firstMode(task), p.spans[task].count
	for t, thermal := range p.Thermals {
		key := checkpoint.Key{
			Kind: totalsRecord, Temperature: thermal.Temperature, First: int32(first), Count: int32(count),
		}
		entries = append(entries, checkpoint.Entry{Key: key, Arrays: p.totals.part(t, first, count)})
	}
	return entries
}

func (p *sumPass) Scattering(t int) []model.Scattering {
	all := p.totals.scattering(t)
	for _, integrand := range p.integrands {
		if adjuster, adjusts := integrand.(GridAdjuster); adjusts {
			adjuster.AdjustOnGrid(p.partners, all)
		}
	}
	return all
}

func (p *sumPass) Rows() *Store { return p.store }

func (p *sumPass) Stage() string { return "scattering" }

func (p *sumPass) Close() {
	for _, session := range p.sessions {
		session.close()
	}
}

// Recompute is Source.Recompute.
func (p *sumPass) Recompute(ctx context.Context, tasks []int, demand *Demand) error {
	return p.share(ctx, "", tasks, work{
		onCore:    func(c *core, task int) { demand.Meet(task, c.fold(demand.T)) },
		onCard:    func(s *cardSession, tasks []int) error { return s.meet(tasks, demand) },
		afterCard: demand.finished,
	})
}

// RecomputeHere is Source.RecomputeHere.
func (p *sumPass) RecomputeHere(ctx context.Context, t, task int) Block {
	c := p.newCore(p.Thermals[t : t+1])
	c.compute(ctx, task)
	return c.fold(0)
}

// work is what to do with each task of a queue.
type work struct {
	onCore    func(c *core, task int) // once the core has computed it
	onCard    func(s *cardSession, tasks []int) error
	afterCard func(task int) // once the card has succeeded
}

// A card takes a queue in steps of at most 1/32 of it, so that progress shows and is saved, unless those would be tiny.
const (
	cardSteps      = 32
	leastCardBatch = 8
)

// share has the cores and the cards of all ranks draw some ascending tasks from one queue.
func (p *sumPass) share(ctx context.Context, stage string, tasks []int, w work) error {
	p.sessions = liveSessions(p.sessions)
	world := mpi.From(ctx)
	starts, err := p.loads(world, tasks, p.Threads)
	if err != nil {
		return err
	}
	job := compute.Job{Stage: stage, Tasks: len(starts) - 1, Threads: p.Threads}
	job.OnCore = func(thread, i int) error {
		if p.cores[thread] == nil {
			p.cores[thread] = p.newCore(p.Thermals)
		}
		load := tasks[starts[i]:starts[i+1]]
		p.cores[thread].compute(ctx, load...)
		if err := ctx.Err(); err != nil {
			return err
		}
		p.cores[thread].inTurn(load, w.onCore)
		return nil
	}
	for _, session := range p.sessions {
		job.OnCards = append(job.OnCards, compute.CardWorker{
			Card: session.card, MaxBatch: max(leastCardBatch, job.Tasks/world.Size()/cardSteps), Start: session.start,
			Do: func(from, to int) error {
				batch := tasks[starts[from]:starts[to]]
				err := w.onCard(session, batch)
				for i := 0; i < len(batch) && err == nil; i++ {
					w.afterCard(batch[i])
				}
				return err
			},
		})
	}
	return p.Runtime.Run(ctx, job)
}
