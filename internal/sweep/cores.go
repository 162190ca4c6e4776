package sweep

import (
	"unsafe"

	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/memory"
	"github.com/umklapp-bte/umklapp/internal/parallel"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

// cores sweeps on the CPU. A thread takes a strip of rows through the planes, behind the strip upwind.
// The rows lie in the vector lanes, each one plane behind the row before. A lane that has no row works on a spare one.
type cores struct {
	*Engine
	kernels *simd.Kernels
	beams   []simd.Beam
	nothing []float64 // the inflows of a row in the dark
	workers []*worker
}

// worker is one thread's rows in the lanes.
type worker struct {
	*cores
	x         []float64
	y, z      [2][]float64 // of each octant of the pass
	discard   []float64    // takes the outflows of a spare row
	spareRow  int          // the first of its own among the engine's cells and tallies
	rows      [simd.MaxLanes]int
	step      Step
	arguments simd.Rows

	// The task in hand. Its rows and planes are counted downwind.
	first         octant
	strip, planes span
	fixup         bool
}

// spareCells gives each lane of each worker a row.
func spareCells(box Box, threads int) int { return threads * simd.MaxLanes * box.Size[0] }

// workerNumbers bounds the size of a worker's arrays.
func workerNumbers(length, ordinates int) int {
	return (length + 1) * 5 * ordinates * simd.MaxLanes
}

func newCores(e *Engine, kernels *simd.Kernels, threads int) *cores {
	nx, lanes := e.Size[0], kernels.Lanes
	faces := nx * len(e.ordinates)
	c := &cores{Engine: e, kernels: kernels, nothing: make([]float64, faces)}
	for _, ordinate := range e.ordinates {
		c.beams = append(c.beams, e.beam(ordinate))
	}
	spare := e.Cells[len(e.Cells):cap(e.Cells)]
	for i := range spare {
		spare[i].Total = 1
	}
	for thread := range min(threads, c.strips()) {
		w := &worker{
			cores: c, spareRow: e.faces(0) + thread*lanes, discard: make([]float64, faces),
			x: memory.Floats(len(e.ordinates) * lanes),
		}
		for n := range e.together {
			w.y[n], w.z[n] = memory.Floats(faces*lanes), memory.Floats(faces*lanes)
		}
		c.workers = append(c.workers, w)
	}
	return c
}

func (c *cores) strips() int { return linalg.CeilDiv(c.Size[1], c.kernels.Lanes) }

func (b Box) beam(ordinate Ordinate) simd.Beam {
	beam := simd.Beam{Weight: ordinate.Weight}
	for d, cosine := range ordinate.Cosines {
		beam.Couplings[d] = 2 * cosine / b.Widths[d]
		beam.Losses += beam.Couplings[d]
	}
	return beam
}

func (*cores) load() error      { return nil }
func (*cores) store() error     { return nil }
func (*cores) fetch(span) error { return nil }
func (*cores) put(span)         {}
func (*cores) close()           {}

func (c *cores) finish() (step Step, _ error) {
	for _, w := range c.workers {
		step.merge(w.step)
		w.step = Step{}
	}
	return step, nil
}

func (c *cores) sweepPlanes(first octant, planes span, fixup bool) {
	lanes := c.kernels.Lanes
	finished := make([]chan struct{}, c.strips()) // a token for each plane
	for strip := range finished {
		finished[strip] = make(chan struct{}, planes.to-planes.from)
	}
	// For hands out the strips in order, so the one that is waited for is always under way.
	parallel.For(len(c.workers), len(finished), func(thread, strip int) {
		w := c.workers[thread]
		w.first, w.planes, w.fixup = first, planes, fixup
		w.strip = span{strip * lanes, min((strip+1)*lanes, c.Size[1])}
		last := w.strip.to - w.strip.from - 1
		for lead := planes.from; lead < planes.to+last; lead++ {
			if strip > 0 && lead < planes.to {
				<-finished[strip-1]
			}
			w.advance(lead)
			if lead-last >= planes.from {
				finished[strip] <- struct{}{}
			}
		}
	})
}

// advance takes the pass through a row in each lane, of which the first lies in the plane lead.
// The last pass scatters, while the tallies are in the cache.
func (w *worker) advance(lead int) {
	nx, ny, o, lanes := w.Size[0], w.Size[1], w.first, w.kernels.Lanes
	live := span{max(0, lead-w.planes.to+1), min(w.strip.to-w.strip.from, lead-w.planes.from+1)}
	for l := range lanes {
		w.rows[l] = w.spareRow + l
		if l >= live.from && l < live.to {
			w.rows[l] = o.along(1, w.strip.from+l, ny) + ny*o.along(2, lead-l, w.Size[2])
		}
	}
	for n := range w.together {
		w.sweepOctant(n, lead, live)
	}
	for l := live.from; l < live.to && o+w.together == octants; l++ {
		first := w.rows[l] * nx
		w.step.merge(scatter(w.Cells[first:][:nx], w.Tallies[first:][:nx], w.Scattering[first:][:nx]))
	}
}

// sweepOctant takes the n-th octant of the pass through the live lanes' rows.
func (w *worker) sweepOctant(n octant, lead int, live span) {
	o, lanes, directions := w.first+n, w.kernels.Lanes, len(w.ordinates)
	length, last := w.Size[0]*directions, w.strip.to-w.strip.from-1
	alongX := w.fronts[w.front(o, 0):]
	alongY := func(l int) []float64 { return w.fronts[w.front(o, 1)+w.rows[l]/w.Size[1]*length:][:length] }
	alongZ := func(l int) []float64 { return w.fronts[w.front(o, 2)+w.rows[l]%w.Size[1]*length:][:length] }

	r := &w.arguments
	*r = simd.Rows{
		Cells: w.Cells[:cap(w.Cells)], Tallies: w.Tallies[:cap(w.Tallies)], Length: w.Size[0], Fresh: o == 0,
		Beams: w.beams, Signs: [3]int{o.sign(0), o.sign(1), o.sign(2)}, Widths: w.Widths,
		X: w.x, Y: w.y[n], Z: w.z[n], Entering: w.nothing, Leaving: w.discard, Last: last,
	}
	for l, row := range w.rows {
		r.Starts[l] = row * r.Length
	}
	if w.fixup {
		r.Fixups = 1<<live.to - 1<<live.from
	}
	clear(w.x)
	for l := live.from; l < live.to && !w.dark(o, 0); l++ {
		toLane(w.x[l:], alongX[w.rows[l]*directions:][:directions], lanes)
	}
	if live.from == 0 && (w.strip.from > 0 || !w.dark(o, 1)) {
		r.Entering = alongY(0)
	}
	if live.to > last {
		r.Leaving = alongY(last)
	}
	if l := lead - w.planes.from; l <= last && w.planes.from == 0 && w.dark(o, 2) {
		toLane(r.Z[l:], w.nothing, lanes)
	} else if l <= last {
		toLane(r.Z[l:], alongZ(l), lanes)
	}
	w.lookAhead(n, live.from)

	w.kernels.SweepRows(r)

	for l := live.from; l < live.to; l++ {
		fromLane(alongX[w.rows[l]*directions:][:directions], w.x[l:], lanes)
	}
	if l := lead - w.planes.to + 1; l >= 0 {
		fromLane(alongZ(l), r.Z[l:], lanes)
	}
}

// lookAhead has the pass's first octant fetch the tallies of the rows that come next, from a live lane on,
// and the second their cells.
func (w *worker) lookAhead(n octant, lane int) {
	r, nx, nextPlane := &w.arguments, w.Size[0], w.first.sign(2)*w.Size[1]
	next := min(max(w.rows[lane]+nextPlane, 0), w.faces(0)-1) * nx
	r.Ahead, r.AheadStep = unsafe.Pointer(&w.Tallies[next]), int(unsafe.Sizeof(Tally{}))
	if n > 0 {
		r.Ahead, r.AheadStep = unsafe.Pointer(&w.Cells[next]), int(unsafe.Sizeof(Cell{}))
	}
	r.AheadLane = (w.first.sign(1) - nextPlane) * nx * r.AheadStep
}

// toLane puts values in the lane at which vectors starts, and fromLane takes them from it.
func toLane(vectors, values []float64, lanes int) {
	for i, x := range values {
		vectors[i*lanes] = x
	}
}

func fromLane(values, vectors []float64, lanes int) {
	for i := range values {
		values[i] = vectors[i*lanes]
	}
}
