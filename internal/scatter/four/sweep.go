package four

import (
	"cmp"
	"context"
	"slices"

	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/phonon"
	"github.com/umklapp-bte/umklapp/internal/scatter"
)

// sum says what a pass adds up.
type sum struct {
	thermals  []*phonon.Thermal
	design    design
	countOnly bool             // leave out the amplitudes, so that every rate is 0
	folding   *scatter.Folding // nil for no operator; otherwise the design is exact
}

// sweep is what the workers of one pass share. Nothing changes it once they start.
type sweep struct {
	*problem
	sum
	coupled  bool           // amplitudes are wanted
	byLines  bool           // the cores find them in the matrix form
	factors  [][][2]float64 // of each temperature; see occupationFactors
	chunks   [][]int32      // sets of Q with sums of their own: the strata, or one if a task must finish its rows
	together int            // the most stars in a task
}

func (p *problem) newSweep(what sum) *sweep {
	s := &sweep{problem: p, sum: what, coupled: p.coupling != nil && !what.countOnly, chunks: p.strata}
	s.byLines = s.coupled && p.matrixForm != nil && what.design.exact()
	if !s.coupled {
		s.folding = nil
	} else if s.folding != nil {
		s.chunks = [][]int32{slices.Concat(p.strata...)}
	}
	for _, thermal := range what.thermals {
		s.factors = append(s.factors, occupationFactors(thermal))
	}
	return s
}

// task is the unit of work: one chunk, for the stars in [from, to). How the stars are grouped changes no digit.
type task struct{ chunk, from, to int }

func (t task) stars() int { return t.to - t.from }

// The sums of a chunk, for each temperature, irreducible mode and channel.
const (
	sumProcesses = iota
	sumDeltas
	sumWeighted
	sumRate
	sumDeviation // half the difference of the rate's two estimates
	sumsPerChannel
)

func (s *sweep) sumsPerStar() int { return s.modes.Bands * channels * sumsPerChannel }

// sumsFor counts the sums of so many stars at all temperatures.
func (s *sweep) sumsFor(stars int) int { return len(s.factors) * stars * s.sumsPerStar() }

// worker does tasks on an engine.
type worker struct {
	*sweep
	engine  engine
	lists   lists
	onLines bool // its engine is a lineSum, which lists the tails itself

	task   task
	local  design    // the design of its chunk
	sums   []float64 // of the task: [temperature][slot][channel][sumsPerChannel]
	rows   []float64 // its engine's
	folded []float64
}

func (s *sweep) newWorker(e engine) *worker {
	w := &worker{sweep: s, local: s.design, engine: e, lists: lists{problem: s.problem, lanes: e.lanes()}}
	c, onCore := e.(*core)
	w.onLines = onCore && s.byLines
	if onCore && c.reals != nil {
		w.lists.isReal = c.reals.isReal
	}
	return w
}

// do finds a task's sums and rows.
func (w *worker) do(ctx context.Context, t task) error {
	n, momenta := w.modes.Bands, w.chunks[t.chunk]
	size := len(momenta)
	w.local = w.within(momenta, w.design)
	w.task = t
	w.sums = scatter.Resized(w.sums, w.sumsFor(t.stars()))
	clear(w.sums)
	if w.local.exact() {
		w.engine.begin(t.stars() * n)
		for i := 0; i < size && ctx.Err() == nil; i++ {
			w.visit(ctx, int(momenta[i]), 0, 0)
		}
		return cmp.Or(w.include(func(int) float64 { return 1 }, 0), ctx.Err())
	}
	visits := w.design.visits[t.from*n : t.to*n]
	weight := func(slot int) float64 {
		return float64(size) / float64(2*visits[slot]) * float64(w.combinations()) / float64(w.design.draws)
	}
	for estimate, side := range [2]float64{1, -1} {
		w.engine.begin(t.stars() * n)
		order := w.design.random(t.chunk, estimate, -1).Perm(size)
		for i, most := 0, int(slices.Max(visits)); i < most && ctx.Err() == nil; i++ {
			w.visit(ctx, int(momenta[order[i%size]]), estimate, i)
		}
		if err := w.include(weight, side); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// visit adds the processes of one Q.
func (w *worker) visit(ctx context.Context, momentum, estimate, number int) {
	l, d := &w.lists, w.local
	l.momentum = momentum
	l.listHeads(w.task.from, w.task.to, func(mode int) bool { return d.exact() || int(d.visits[mode]) > number })
	if len(l.families) == 0 {
		return
	}
	if !d.exact() {
		l.listTails(d.random(w.task.chunk, estimate, number), d.draws)
	} else if !w.onLines {
		l.listTails(nil, 0)
	}
	w.engine.add(ctx, l)
}

// include adds the engine's totals to the sums. side is their sign in the deviation.
func (w *worker) include(weight func(slot int) float64, side float64) error {
	totals, rows, err := w.engine.end()
	if err != nil {
		return err
	}
	w.rows = rows
	entries := w.task.stars() * w.modes.Bands * channels
	for t := range w.factors {
		for i := range entries {
			out := w.sums[(t*entries+i)*sumsPerChannel:]
			in := totals[i*totalsFor(len(w.factors)):]
			scale := weight(i / channels)
			out[sumProcesses] += scale * in[0]
			out[sumDeltas] += scale * in[1]
			out[sumWeighted] += scale * in[totalsFor(t)]
			out[sumRate] += scale * in[totalsFor(t)+1]
			out[sumDeviation] += side * scale * in[totalsFor(t)+1]
		}
	}
	return nil
}

// tasks cuts some ascending pieces, chunk·stars + star, into runs of nearly equal length.
func (s *sweep) tasks(pieces []int) (tasks []task) {
	for len(pieces) > 0 {
		chunk, from, n := pieces[0]/s.stars(), pieces[0]%s.stars(), 1
		for n < len(pieces) && pieces[n] == pieces[0]+n && from+n < s.stars() {
			n++
		}
		for i, runs := 0, linalg.CeilDiv(n, s.together); i < runs; i++ {
			tasks = append(tasks, task{chunk, from + i*n/runs, from + (i+1)*n/runs})
		}
		pieces = pieces[n:]
	}
	return tasks
}
