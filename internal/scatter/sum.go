package scatter

import (
	"context"
	"sync"
	"time"

	"github.com/umklapp-bte/umklapp/internal/compute"
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/mpi"
	"github.com/umklapp-bte/umklapp/internal/parallel"
)

// Sum is the mechanism that makes one sweep for several terms. They add into the same rows of each task, so together
// they take the memory and the products of one. On a card the first term sets the rows, and the others add to them.
func Sum(terms ...Term) Mechanism { return sum(terms) }

type sum []Term

// sumProgram names a Sum's kernels. They may take nearly all of a card's memory, for the rows.
const (
	sumProgram     = "three-phonon"
	sumMemoryShare = 0.9
)

func (s sum) Outlook(size Size) Outlook {
	program := &compute.Program{Name: sumProgram, MemoryShare: sumMemoryShare}
	program.Modules = []compute.Module{CardModule(kernelFiles, "transpose", "reduce", "fold", "multiply")}
	all := Outlook{Program: program}
	if size.Tetrahedra {
		all.Bytes = tetrahedronBytes * int64(size.Points*size.Bands)
	}
	for _, term := range s {
		outlook, module := term.Outlook(size)
		all.Bytes += outlook.Bytes
		all.CoreSeconds += outlook.CoreSeconds
		program.Modules = append(program.Modules, module)
	}
	return all
}

// sweep is a Sum at work: what all temperatures and all workers share.
type sweep struct {
	*Problem
	integrands  []Integrand
	partners    *Partners
	adders      []func() Adder // of each integrand, over those partners
	layout      rowLayout      // if there is a folding
	spans       []span         // of each task
	joined      int            // the most tasks that a core takes together
	cards       map[*compute.Card]*CardTables
	probeChecks sync.Map // the outcomes of the cards' checks off the grid
}

// span is the modes of a task: some bands of one irreducible point.
type span struct{ star, first, count int }

func (s sum) Prepare(problem *Problem) (Scatterer, error) {
	modes, lanes := problem.Modes, problem.Kernels.Widest.Lanes
	w := &sweep{
		Problem: problem, cards: map[*compute.Card]*CardTables{},
		partners:   newPartners(modes, problem.Integration, problem.Widths, problem.Kernels, problem.Threads, nil),
		integrands: make([]Integrand, len(s)), adders: make([]func() Adder, len(s)),
	}
	parallel.For(problem.Threads, len(s), func(_, term int) {
		w.integrands[term] = s[term].Prepare(problem)
		w.adders[term] = w.integrands[term].Over(w.partners)
	})
	w.joined = 1
	for _, integrand := range w.integrands {
		if joiner, is := integrand.(Joiner); is && joiner.Joins() {
			w.joined = linalg.CeilDiv(modes.Bands, lanes)
		}
	}
	if problem.Folding != nil {
		w.layout = w.newRowLayout()
	}
	for star := range modes.Grid.Stars {
		for first := 0; first < modes.Bands; first += lanes {
			w.spans = append(w.spans, span{star, first, min(lanes, modes.Bands-first)})
		}
	}
	return w, nil
}

func (s *sweep) Close() {
	for _, tables := range s.cards {
		tables.Free()
	}
	clear(s.cards)
}

// firstMode returns the first irreducible mode of a task.
func (s *sweep) firstMode(task int) int {
	return s.spans[task].star*s.Modes.Bands + s.spans[task].first
}

// lanes is the width of the widest task.
func (s *sweep) lanes() int { return s.Kernels.For(s.Modes.Bands).Lanes }

// jointLoads is how many points each worker must have, for the tasks of a point to be taken together.
// With fewer, the wait for the last would cost more than is saved.
const jointLoads = 4

// loads cuts some ascending tasks into those that a core takes together: the i-th load is tasks[starts[i]:starts[i+1]].
// All ranks make the same call, and get the same loads, whatever threads each has.
func (s *sweep) loads(world *mpi.World, tasks []int, threads int) (starts []int, err error) {
	apart, err := world.Any(s.joined == 1 || len(tasks) < jointLoads*s.joined*threads*world.Size())
	for i, task := range tasks {
		if apart || i == 0 || s.spans[task].star != s.spans[tasks[i-1]].star {
			starts = append(starts, i)
		}
	}
	return append(starts, len(tasks)), err
}

func (s *sweep) pieces() []Piece {
	pieces := make([]Piece, len(s.spans))
	for task := range pieces {
		pieces[task] = s.piece(task)
	}
	return pieces
}

func (s *sweep) piece(task int) Piece {
	span := s.spans[task]
	shape := s.Folding.stars[span.star]
	return Piece{
		Row: shape.row(span.first), Rows: shape.dimension * span.count,
		First: int32(s.firstMode(task)), Count: int32(span.count),
	}
}

func (s *sweep) Needs(temperatures, _, ranks int) Needs {
	needs := Needs{Threads: len(s.spans), Phonons: 3}
	for _, integrand := range s.integrands {
		needs.PerThread += integrand.ThreadBytes()
	}
	if f := s.Folding; f != nil {
		rows := s.joined * temperatures * s.layout.points * s.Modes.Bands * s.lanes()
		needs.PerThread += 8 * int64(f.blockSize(s.lanes())+f.Columns+rows)
		needs.Operator = int64(temperatures) * (f.Bytes() / int64(ranks))
		needs.Useful = needs.Operator
	}
	return needs
}

// A prediction times a few tasks from all over the queue, each cut off if it is long.
const (
	timedTasks = 11
	taskTime   = 150 * time.Millisecond
)

func (s *sweep) Predict(ctx context.Context, request Request, cores, ranks int) Prediction {
	seconds, filled := s.timeTasks(ctx, request)
	// The busiest rank has whole tasks, and so has its busiest thread.
	tasks := len(s.spans)
	p := Prediction{
		PassSeconds: seconds * float64(linalg.CeilDiv(tasks, ranks*cores)), Pieces: tasks,
		Arrays: len(newTotals(s.integrands, 1, 0).all()),
	}
	if s.Folding != nil {
		rows := int64(filled * float64(s.Folding.Bytes()) * float64(linalg.CeilDiv(tasks, ranks)) / float64(tasks))
		p.Stored = min(rows, request.Memory/int64(len(request.Thermals)))
		if rows > 0 {
			p.Recomputed = 1 - float64(p.Stored)/float64(rows)
		}
	}
	return p
}

// timeTasks returns the seconds that a core takes for the mean task, and the share of the operator that is stored.
func (s *sweep) timeTasks(ctx context.Context, request Request) (seconds, filled float64) {
	c := s.newCore(request.Thermals)
	count, stars := min(timedTasks, len(s.spans)/s.joined), len(s.Modes.Grid.Stars)
	perStar := len(s.spans) / stars
	stored, dense := 1.0, 1.0
	for i := 0; i < count && ctx.Err() == nil; i++ {
		// The stars are evenly spaced, and the bands come in turn unless they are taken together.
		first := (2*i+1)*stars/(2*count)*perStar + i*max(1, perStar/count)%(perStar/s.joined)
		var tasks []int
		for task := range s.joined {
			tasks = append(tasks, first+task)
		}
		began := time.Now()
		c.aim(tasks)
		c.addElastic(ctx) // this is never cut off, so it is not scaled up
		seconds += time.Since(began).Seconds()

		limited, cancel := context.WithTimeout(ctx, taskTime)
		began = time.Now()
		share := c.addInelastic(limited)
		seconds += time.Since(began).Seconds() / share
		cancel()

		began = time.Now()
		c.inTurn(tasks, func(c *core, task int) {
			for t := 0; s.Folding != nil && t < len(request.Thermals); t++ {
				whole := float64(s.piece(task).Rows * s.Folding.Columns)
				stored += min(whole, float64(len(c.fold(t).Values))/share)
				dense += whole
			}
		})
		seconds += time.Since(began).Seconds()
	}
	return seconds / float64(count*s.joined), stored / dense
}
