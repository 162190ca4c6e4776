package simd

import "math"

// LineKernels sum four-phonon processes the other way round: a leading pair lies in each lane, and they go through
// the trailing pairs. A real tile is 3 × 3 vectors, row by row. A hit is a PairIndex that names a trailing pair: its
// Features and Partner are the rows of its two eigenvectors, its Factor is its number, and its Slot is its channel.
type LineKernels struct {
	SumTiles       func(out, in []float64, sums []TileSum, terms []TileTerm)
	LineAmplitudes func(
		out, room, coefficients, ahead []float64, sums []TileSum, terms []TileTerm, vectors []complex128,
		counts []int32, hits []PairIndex, atoms, share int,
	)
	LineGaussians func(deltas, totals []float64, leading *LeadingPairs, trailing []TrailingPair, hits []PairIndex)
}

func (t twin) lineKernels() LineKernels {
	return LineKernels{t.SumTiles, t.LineAmplitudes, t.LineGaussians}
}

// TileSum is the real tile First, plus so many terms as they are, and then so many transposed.
type TileSum struct{ First, Straight, Transposed int32 }

// TileTerm is the real tile Source and the next one, each times its weight.
type TileTerm struct {
	Source  int64
	Weights [2]float64
}

// SumTiles sets the real tile g of out to sums[g] of the tiles of in. Each sum takes the next of the terms.
func (t twin) SumTiles(out, in []float64, sums []TileSum, terms []TileTerm) {
	lanes := int(t)
	for g, sum := range sums {
		tile := out[9*g*lanes:][:9*lanes]
		copy(tile, in[9*int(sum.First)*lanes:])
		for i, term := range terms[:sum.Straight+sum.Transposed] {
			for element := range 18 {
				to := element % 9
				if i >= int(sum.Straight) {
					to = to%3*3 + to/3
				}
				for l, x := range in[(9*int(term.Source)+element)*lanes:][:lanes] {
					tile[to*lanes+l] += term.Weights[element/9] * x
				}
			}
		}
		terms = terms[sum.Straight+sum.Transposed:]
	}
}

// LineAhead is how many vectors LineAmplitudes fetches for each hit.
const LineAhead = 12

// LineAmplitudes goes along a line of points, of which each has counts[point] of the hits, and the next share of the
// terms. A point's matrix M is SumTiles of the coefficients, as [atom of j][atom of i][real, imaginary]. Vector p of
// out gets |Σ_ij x_i M_ij y_j|², where x and y are hit p's rows Features and Partner of vectors, of 3·atoms numbers.
//
// room takes 3·atoms complex vectors Σ_i x_i M_ij, which serve successive hits with the same x, and then M.
// At each hit the next LineAhead vectors of ahead are fetched into the cache. They need not exist.
func (t twin) LineAmplitudes(
	out, room, coefficients, _ []float64, sums []TileSum, terms []TileTerm, vectors []complex128,
	counts []int32, hits []PairIndex, atoms, share int,
) {
	lanes, n := int(t), 3*atoms
	for point, count := range counts {
		t.SumTiles(room, coefficients, sums, terms[point*share:])
		for p, hit := range hits[:count] {
			var amplitudes [MaxLanes]complex128
			for j, y := range vectors[int(hit.Partner)*n:][:n] {
				for i, x := range vectors[int(hit.Features)*n:][:n] {
					m, xy := room[(18*(j/3*atoms+i/3)+i%3*3+j%3)*lanes:], x*y
					for l := range lanes {
						amplitudes[l] += xy * complex(m[l], m[9*lanes+l])
					}
				}
			}
			for l, v := range amplitudes[:lanes] {
				out[p*lanes+l] = real(v)*real(v) + imag(v)*imag(v)
			}
		}
		out, hits = out[int(count)*lanes:], hits[count:]
	}
}

// LeadingPairs is a LeadingPair in each lane. Its numbers are finite.
type LeadingPairs struct{ Energy, Mode, One [MaxLanes]float64 }

// TrailingPair is what decides whether a leading pair may meet two partners. The last three numbers are integers.
type TrailingPair struct {
	Centre, Reach, Inverse float64 // as in TrailingPairs
	Limit                  float64 // One must be below it
	Sum, Product           float64 // of two numbers, which neither Mode nor One may be
}

// LineGaussians sets vector p of deltas to δ = exp(−Δ²/σ²)/(σ√π) in the lanes that hit p allows, and to 0 in the
// others. The two vectors of its Slot gain the count and δ. It allows |Δ| ≤ Reach ≤ MaxCut·σ, with Δ = Energy − Centre.
func (t twin) LineGaussians(
	deltas, totals []float64, leading *LeadingPairs, trailing []TrailingPair, hits []PairIndex,
) {
	lanes := int(t)
	for p, hit := range hits {
		pair := &trailing[hit.Factor]
		differs := func(number float64) bool { return number*(number-pair.Sum)+pair.Product != 0 }
		for l := range lanes {
			mismatch, delta := leading.Energy[l]-pair.Centre, 0.0
			if math.Abs(mismatch) <= pair.Reach && leading.One[l] < pair.Limit &&
				differs(leading.Mode[l]) && differs(leading.One[l]) {
				x := mismatch * pair.Inverse
				delta = math.Exp(-x*x) * pair.Inverse / math.SqrtPi
				totals[2*int(hit.Slot)*lanes+l]++
				totals[(2*int(hit.Slot)+1)*lanes+l] += delta
			}
			deltas[p*lanes+l] = delta
		}
	}
}
