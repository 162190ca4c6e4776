package simd

import "unsafe"

// Cell holds the terms of Ω·∇ψ + Total ψ = Fixed + Isotropic + Ω·Linear in one cell of a sweep.
type Cell struct {
	Total, Fixed, Isotropic float64
	Linear                  [3]float64
}

// Tally holds a cell's sums over directions.
type Tally struct {
	Flux    float64    // Σ w ψ
	Current [3]float64 // Σ w Ω ψ
	Face    [3]float64 // Σ w Ω_d ψ on the lower face of each axis d
	Fixups  float64    // how many directions had an outflow clamped
}

// Beam is a direction Ω of any octant.
type Beam struct {
	Couplings [3]float64 // 2|Ω_d|/Δ_d
	Losses    float64    // their sum
	Weight    float64
}

// Rows is a row of cells along x in each lane, for SweepRows. They are not empty. Each lane's row lies one further
// downwind along y than that of the lane before, and one plane behind it, so that none needs another's outflow.
type Rows struct {
	Cells   []Cell
	Tallies []Tally
	Starts  [MaxLanes]int // of each lane's row among those; no two overlap
	Length  int
	Fresh   bool // the tallies count as 0

	Beams  []Beam
	Signs  [3]int     // of the octant's cosines: +1 or −1
	Widths [3]float64 // Δ_d

	// The values on the faces, which go in as inflows and come out as outflows.
	X    []float64 // [direction][lane]
	Y, Z []float64 // [cell][direction][lane]; an outflow along y is put in the next lane
	// The first lane's inflow along y, and a copy of the outflow of the lane Last. They may be the same.
	Entering, Leaving []float64 // [cell][direction]
	Last              int

	Fixups int // the bits of the lanes that get fixups; the others may get them too

	// A hint, which changes no result. At the n-th cell, what lies n·AheadStep + l·AheadLane bytes from Ahead is
	// fetched into the cache for each lane l. It need not exist.
	Ahead                unsafe.Pointer
	AheadStep, AheadLane int
}

// SweepRows carries every direction through the rows by diamond differences, and adds to the tallies.
func (t twin) SweepRows(r *Rows) {
	lanes := int(t)
	for n := range r.Length {
		i := n
		if r.Signs[0] < 0 {
			i = r.Length - 1 - n
		}
		for l := 0; r.Fresh && l < lanes; l++ {
			r.Tallies[r.Starts[l]+i] = Tally{}
		}
		for direction := range r.Beams {
			at := i*len(r.Beams) + direction
			y := r.Y[at*lanes:][:lanes]
			y[0] = r.Entering[at]
			for l, start := range r.Starts[:lanes] {
				faces := [3]*float64{&r.X[direction*lanes+l], &y[l], &r.Z[at*lanes+l]}
				r.sweepCell(&r.Cells[start+i], &r.Tallies[start+i], &r.Beams[direction], &faces, r.Fixups>>l&1 == 1)
			}
			r.Leaving[at] = y[r.Last]
			copy(y[1:], y)
			y[0] = r.Leaving[at]
		}
	}
}

// sweepCell solves one direction in one cell.
func (r *Rows) sweepCell(cell *Cell, tally *Tally, beam *Beam, faces *[3]*float64, fixup bool) {
	var cosines, in, out [3]float64
	c, source := &beam.Couplings, cell.Fixed+cell.Isotropic
	for d := range 3 {
		cosines[d] = float64(r.Signs[d]) * c[d] * r.Widths[d] / 2
		source += cosines[d] * cell.Linear[d]
		in[d] = *faces[d]
	}
	psi := (source + c[2]*in[2] + c[1]*in[1] + c[0]*in[0]) / (cell.Total + beam.Losses)
	for d := range 3 {
		out[d] = 2*psi - in[d]
	}
	if fixup && min(out[0], out[1], out[2]) < 0 {
		psi, out = clamp(source, cell.Total, *c, in, out)
		tally.Fixups++
	}
	tally.Flux += beam.Weight * psi
	for d := range 3 {
		lower := in[d]
		if r.Signs[d] < 0 {
			lower = out[d]
		}
		*faces[d] = out[d]
		tally.Current[d] += beam.Weight * cosines[d] * psi
		tally.Face[d] += beam.Weight * cosines[d] * lower
	}
}

// clamp sets the first negative outflow to 0 and solves the cell's balance again, until none is negative.
func clamp(source, total float64, c, in, out [3]float64) (psi float64, _ [3]float64) {
	var clamped [3]bool
	for d := 0; d < 3; d++ {
		if !(out[d] < 0) {
			continue
		}
		clamped[d], out[d] = true, 0
		gains, losses := source, total
		for e := range 3 {
			if clamped[e] {
				gains += c[e] / 2 * in[e]
			} else {
				gains += c[e] * in[e]
				losses += c[e]
			}
		}
		psi = gains / losses
		for e := range 3 {
			if !clamped[e] {
				out[e] = 2*psi - in[e]
			}
		}
		d = -1 // look again from x
	}
	return psi, out
}
