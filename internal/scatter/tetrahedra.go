package scatter

import (
	"iter"
	"math"
	"slices"

	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/phonon"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

// In the linear tetrahedron method each cell of the grid is cut into six around its shortest diagonal.

const (
	// tetrahedronShare is a tetrahedron's volume, in cells of the grid.
	tetrahedronShare = 1.0 / 6
	// tetrahedronBytes is what the method's tables add for each mode.
	tetrahedronBytes = 8 * 2 * simd.TetrahedronRecord
	// quantum, in rad/ps, is what the frequencies are rounded to. A weight jumps where three corners are level. With
	// frequencies whose sums are exact, those that symmetry makes equal fall on the same side on every machine.
	quantum = 1.0 / (1 << 24)
)

// tabulateTetrahedra rounds the frequencies, and fills the records with their rises.
func (p *Partners) tabulateTetrahedra() {
	grid, bands := p.Grid, p.Bands
	p.Energy = slices.Clone(p.Energy)
	for mode, omega := range p.Energy {
		p.Energy[mode] = rounded(omega)
	}
	p.newRecords(simd.TetrahedronRecord)
	steps := neighbourSteps(p.Modes)
	p.eachPoint(func(point int) {
		own, records := p.Energy[point*bands:][:bands], p.Records[point*bands*simd.TetrahedronRecord:]
		for n, step := range steps {
			place := simd.RisePlace(n)
			for band, omega := range p.Energy[grid.Neighbour(point, step)*bands:][:bands] {
				records[band*simd.TetrahedronRecord+place] = omega - own[band]
			}
		}
	})
}

func rounded(omega float64) float64 { return quantum * math.Round(max(omega, 0)/quantum) }

// neighbourSteps returns e₀…e₃, then e₀ + e₁, e₀ + e₂ and e₀ + e₃, then their opposites. The first three are the
// edges of a cell that lead along its shortest diagonal, and e₃ is the way back.
func neighbourSteps(modes *phonon.Modes) (steps [simd.Neighbours][3]int) {
	edges := modes.Edges(1)
	diagonal := [3]int{1, 1, 1}
	for _, other := range [][3]int{{-1, 1, 1}, {1, -1, 1}, {1, 1, -1}} {
		// Of two that are equal but for rounding, the first stays.
		if edges.Combine(linalg.Floats(other)).Norm() < (1-1e-6)*edges.Combine(linalg.Floats(diagonal)).Norm() {
			diagonal = other
		}
	}
	for axis, sign := range diagonal {
		steps[axis][axis], steps[3][axis] = sign, -sign
		for n := range simd.Neighbours / 2 {
			if n > 3 {
				steps[n][axis] = steps[0][axis] + steps[n-3][axis]
			}
			steps[n+simd.Neighbours/2][axis] = -steps[n][axis]
		}
	}
	return steps
}

// Reaches returns how far each mode's frequency is from the farthest of its neighbours'. It is for tetrahedra.
func (p *Partners) Reaches() []float64 {
	reaches := make([]float64, len(p.Energy))
	for mode := range reaches {
		record := p.record(mode)
		for n := range simd.Neighbours {
			if rise := math.Abs(record[simd.RisePlace(n)]); rise > reaches[mode] {
				reaches[mode] = rise
			}
		}
	}
	return reaches
}

// AroundMode yields each corner of the 24 tetrahedra that meet at a mode of the grid, as a mode of the same band, with
// that tetrahedron's part of its δ(ω − ω′) in ps/rad. It leaves out the tetrahedra that have the mode except as a
// corner too, and the corners that take part in no process.
func (p *Partners) AroundMode(mode, except int) iter.Seq2[int, float64] {
	steps := neighbourSteps(p.Modes)
	return func(yield func(int, float64) bool) {
		for n := range simd.TetrahedraAtPoint {
			corners := [4]int{mode}
			for c, neighbour := range simd.Corners(n) {
				corners[1+c] = p.Grid.Neighbour(mode/p.Bands, steps[neighbour])*p.Bands + mode%p.Bands
			}
			if slices.Contains(corners[:], except) {
				continue
			}
			for c, corner := range corners {
				rise := func(i int) float64 { return p.Energy[corners[(c+i)%4]] - p.Energy[mode] }
				delta := tetrahedronShare * simd.CornerWeight(rise(0), [3]float64{rise(1), rise(2), rise(3)})
				if p.Energy[corner] > 0 && delta > 0 && !yield(corner, delta) {
					return
				}
			}
		}
	}
}
