package fourier

import (
	"math"

	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

// RealSeries is a Series in real functions, which take half the multiplications of complex ones:
//
//	Σ_m L_m e^(−imθ) = L₀ + Σ_{m>0} (L_m + L_−m) cos mθ − i(L_m − L_−m) sin mθ,   θ = 2πk/N.
//
// Axes[2] sums its terms into those of a plane, Axes[1] those into a line's, and Axes[0] those into the slots.
type RealSeries struct {
	Axes    [3]RealAxis
	convert Axis // from the tiles to the terms
}

// RealAxis is one stage of a RealSeries, in the form that simd's LineSeries and AxisSums take.
type RealAxis struct {
	Counts    []int32 // the terms of each sum
	Functions []int32 // of each term
	// Basis is [k][Stride], the value of each function. A few more rows, past the last k, hold zeros.
	Basis  []float64
	Stride int

	orders []int // of each function: m for cos mθ, and −m for sin mθ
}

// Real plans a series in real functions, on its own grid.
func (s *Series) Real() *RealSeries {
	p := &RealSeries{convert: Axis{Phases: []complex128{1, -1i, -1, 1i}}}
	// Each sum is a list of tiles, whose Factor counts the powers of −i.
	sums := make([][]simd.Term, len(s.Axes[0].Counts))
	for slot := range sums {
		sums[slot] = []simd.Term{{Source: int32(slot)}}
	}
	for axis := range p.Axes {
		sums = p.Axes[axis].expand(sums, &s.Axes[axis], s.Size[axis])
	}
	for _, sum := range sums {
		p.convert.Counts = append(p.convert.Counts, int32(len(sum)))
		p.convert.Terms = append(p.convert.Terms, sum...)
	}
	return p.On([3]float64{}, s.Size, s.Size)
}

// expand splits some sums of a stage's results by their real functions, and returns each term as a sum of its inputs.
func (a *RealAxis) expand(sums [][]simd.Term, stage *Axis, points int) (terms [][]simd.Term) {
	var functions numbering
	starts := Starts(stage.Counts)
	for _, sum := range sums {
		var own numbering
		first := len(terms)
		add := func(order int, tile, quarters int32) {
			at := first + int(own.of(order))
			if at == len(terms) {
				terms = append(terms, nil)
				a.Functions = append(a.Functions, functions.of(order))
			}
			terms[at] = append(terms[at], simd.Term{Source: tile, Factor: quarters % 4})
		}
		for _, part := range sum {
			for _, term := range stage.Terms[starts[part.Source]:starts[part.Source+1]] {
				cell := stage.Cells[term.Factor]
				m := min(cell, points-cell)
				add(m, term.Source, part.Factor)
				switch {
				case m == 0 || 2*m == points: // the sine vanishes on the grid
				case m == cell:
					add(-m, term.Source, part.Factor+1)
				default:
					add(-m, term.Source, part.Factor+3)
				}
			}
		}
		a.Counts = append(a.Counts, int32(len(own.values)))
	}
	a.orders, a.Stride = functions.values, linalg.RoundUp(len(functions.values), simd.MaxLanes)
	return terms
}

// On returns a free series on the wave vectors of Series.On.
func (p *RealSeries) On(origin [3]float64, divisions, size [3]int) *RealSeries {
	moved := *p
	for axis := range moved.Axes {
		a := &moved.Axes[axis]
		a.Basis = make([]float64, (size[axis]+simd.AxisPoints)*a.Stride)
		for k := range size[axis] {
			for f, order := range a.orders {
				m := max(order, -order)
				turns := float64(m)*origin[axis] + float64(k*m%divisions[axis])/float64(divisions[axis])
				sin, cos := math.Sincos(2 * math.Pi * turns)
				a.Basis[k*a.Stride+f] = cos
				if order < 0 {
					a.Basis[k*a.Stride+f] = sin
				}
			}
		}
	}
	return &moved
}
