package simd

import "math"

// A four-phonon process joins a leading pair, which is a mode and its first partner, to a trailing pair, which is the
// other two partners. The kernels take a trailing pair in each lane, and go through the leading pairs.
// A pair's features are the complex numbers whose inner product with the other pair's is the amplitude.
// Frequencies are in rad/ps, so δ is in ps.

// LeadingPair is a mode and its first partner.
type LeadingPair struct {
	Energy    float64 // ω ± ω₁
	Mode, One float64 // their numbers
	PairIndex
}

// PairIndex is what the kernels need of a leading pair once a trailing pair has allowed it.
type PairIndex struct {
	Features int32 // its row of the features
	Slot     int32 // its pair of vectors among the totals
	Factor   int32 // the first partner's occupation factors
	Partner  int32 // the first partner
}

// TrailingPairs is a trailing pair in each lane. A NaN centre allows nothing.
type TrailingPairs struct {
	Centre, Reach, Inverse [MaxLanes]float64 // the energy that is conserved, the largest mismatch, and 1/σ
	Two, Three             [MaxLanes]float64 // the partners' numbers
}

// AtomPair is the first components, 3·atom, of a trailing pair's two atoms.
type AtomPair struct{ First, Second int32 }

// FourGaussians lists the leading pairs that some lane allows, and returns how many. Vector p of deltas gets pair p's
// δ = exp(−Δ²/σ²)/(σ√π), or 0 in the other lanes, and the two vectors of its Slot gain the count and δ.
// A lane allows |Δ| ≤ Reach ≤ MaxCut·σ, with Δ = Energy − Centre. If ordered it also needs One ≤ Two, and otherwise
// that neither Mode nor One is Two or Three.
// pairs and deltas need room for every leading pair. What follows the listed ones in them means nothing.
func (t twin) FourGaussians(
	pairs []PairIndex, deltas, totals []float64, leading []LeadingPair, trailing *TrailingPairs, ordered bool,
) (n int) {
	lanes := int(t)
	for i := range leading {
		h, found := &leading[i], 0
		for l := range lanes {
			mismatch := h.Energy - trailing.Centre[l]
			delta := 0.0
			two := trailing.Two[l]
			three := trailing.Three[l]
			if math.Abs(mismatch) <= trailing.Reach[l] && (ordered && h.One <= two ||
				!ordered && h.Mode != two && h.Mode != three && h.One != two && h.One != three) {
				x := mismatch * trailing.Inverse[l]
				delta = math.Exp(-x*x) * trailing.Inverse[l] / math.SqrtPi
				found = 1
				totals[2*int(h.Slot)*lanes+l]++
				totals[(2*int(h.Slot)+1)*lanes+l] += delta
			}
			deltas[n*lanes+l] = delta
		}
		pairs[n] = h.PairIndex
		n += found
	}
	return n
}

// PrefetchRows is a hint, which changes no result: the first n numbers of some rows of a table will soon be wanted.
func (twin) PrefetchRows(_ []float64, _ []int32, _, _ int) {}

// Gather sets lane l of the complex vector i < n of out to table[rows[l]·n + i], with its imaginary part times sign.
func (t twin) Gather(out []float64, table []complex128, rows *[MaxLanes]int32, n int, sign float64) {
	lanes := int(t)
	for l, row := range rows[:lanes] {
		for i, z := range table[int(row)*n:][:n] {
			out[2*i*lanes+l] = real(z)
			out[(2*i+1)*lanes+l] = sign * imag(z)
		}
	}
}

// PairProducts makes a trailing pair's features from its partners: two and three hold the complex vectors e of so many
// bands, and then a phase p for each link. Each site gives the six e₂[γ] e₃[δ] + e₃[γ] e₂[δ] with γ ≤ δ, and then each
// link the nine p₂ e₂[γ] e₃[δ] + p₃ e₃[γ] e₂[δ], where γ counts from First and δ from Second.
func (t twin) PairProducts(out, two, three []float64, sites, links []AtomPair, bands int) {
	lanes := int(t)
	for l := range lanes {
		get := func(from []float64, i int) complex128 { return complex(from[2*i*lanes+l], from[(2*i+1)*lanes+l]) }
		feature := 0
		put := func(link AtomPair, p2, p3 complex128, triangle int) {
			for gamma := range 3 {
				x := p2 * get(two, int(link.First)+gamma)
				y := p3 * get(three, int(link.First)+gamma)
				for delta := triangle * gamma; delta < 3; delta++ {
					z := x*get(three, int(link.Second)+delta) + y*get(two, int(link.Second)+delta)
					out[2*feature*lanes+l] = real(z)
					out[(2*feature+1)*lanes+l] = imag(z)
					feature++
				}
			}
		}
		for _, site := range sites {
			put(site, 1, 1, 1)
		}
		for i, link := range links {
			put(link, get(two, bands+i), get(three, bands+i), 0)
		}
	}
}

// FourAmplitudes sets vector p of out to |Σ_k leading[k] trailing[k]|² over 0 ≤ k < n, for n > 0. trailing holds
// complex vectors. Pair p's row starts at leading[Features·stride], and its numbers fill the lanes of complex vectors
// in turn.
func (t twin) FourAmplitudes(out, leading, trailing []float64, pairs []PairIndex, n, stride int) {
	lanes := int(t)
	for p, pair := range pairs {
		var re, im [MaxLanes]float64
		lead := leading[int(pair.Features)*stride:]
		for first := 0; first < n; first += lanes {
			for k := range min(lanes, n-first) {
				c := lead[2*first+k]
				s := lead[2*first+lanes+k]
				trail := trailing[2*(first+k)*lanes:][:2*lanes]
				for l, y := range trail[lanes:] {
					re[l] += c*trail[l] - s*y
					im[l] += c*y + s*trail[l]
				}
			}
		}
		for l := range lanes {
			out[p*lanes+l] = re[l]*re[l] + im[l]*im[l]
		}
	}
}

// Turn takes a real number from a complex feature z: Cos·Re z + Sin·Im z.
type Turn struct {
	Feature  int64
	Cos, Sin float64
}

// zipped is where lane l of the real feature k lies. Features come in twos, whose numbers alternate: the first vector
// has the even lanes of both, and the second the odd ones.
func zipped(k, l, lanes int) int { return (k&^1+l&1)*lanes + l&^1 + k&1 }

// RealFeatures takes real features from the complex vectors of in: both parts of each one that is listed in whole,
// and then one number for each of turns, whose count is even. See zipped for their places in out.
func (t twin) RealFeatures(out, in []float64, whole []int32, turns []Turn) {
	lanes := int(t)
	for l := range lanes {
		for i, feature := range whole {
			out[zipped(2*i, l, lanes)] = in[2*int(feature)*lanes+l]
			out[zipped(2*i+1, l, lanes)] = in[(2*int(feature)+1)*lanes+l]
		}
		for i, turn := range turns {
			z := in[2*int(turn.Feature)*lanes+l:]
			out[zipped(2*len(whole)+i, l, lanes)] = turn.Cos*z[0] + turn.Sin*z[lanes]
		}
	}
}

// RealAmplitudes sets vector p of out to (Σ_k leading[Features·n + k] trailing[k])² over 0 ≤ k < n, for an even n > 0.
// trailing is as RealFeatures leaves it. With add, the vector Slot gains the square instead.
func (t twin) RealAmplitudes(out, leading, trailing []float64, pairs []PairIndex, n int, add bool) {
	lanes := int(t)
	for p, pair := range pairs {
		lead := leading[int(pair.Features)*n:][:n]
		for l := 0; l < lanes; l += 2 {
			var even, odd float64
			for k := 0; k < n; k += 2 {
				trail := trailing[k*lanes+l:]
				even += lead[k]*trail[0] + lead[k+1]*trail[1]
				odd += lead[k]*trail[lanes] + lead[k+1]*trail[lanes+1]
			}
			if add {
				out[int(pair.Slot)*lanes+l] += even * even
				out[int(pair.Slot)*lanes+l+1] += odd * odd
			} else {
				out[p*lanes+l], out[p*lanes+l+1] = even*even, odd*odd
			}
		}
	}
}

// FourRates sets vector p of rates to Γ = f·delta·square, with the occupation factor
// f = factors[Factor][0] trailing[0] − factors[Factor][1] trailing[1].
// The two vectors of pair p's Slot gain f·delta and Γ.
func (t twin) FourRates(
	rates, totals, deltas, squares []float64, pairs []PairIndex, factors [][2]float64, trailing *[2][MaxLanes]float64,
) {
	lanes := int(t)
	for p, pair := range pairs {
		for l := range lanes {
			weighted := (factors[pair.Factor][0]*trailing[0][l] - factors[pair.Factor][1]*trailing[1][l]) *
				deltas[p*lanes+l]
			rates[p*lanes+l] = weighted * squares[p*lanes+l]
			totals[2*int(pair.Slot)*lanes+l] += weighted
			totals[(2*int(pair.Slot)+1)*lanes+l] += rates[p*lanes+l]
		}
	}
}

// FourRows adds the pairs' rates to rows, [partner][stride]. Column Slot gains a pair's rates in the row of its Partner
// times signs[0], and each lane's in the rows of that lane's two members, the first times signs[1]. pooled is room for
// stride vectors, which are 0 before and after. stride is a positive multiple of the lanes.
func (t twin) FourRows(
	rows, pooled, rates []float64, pairs []PairIndex, members *[2][MaxLanes]int32, signs *[2]float64, stride int,
) {
	lanes := int(t)
	for p, pair := range pairs {
		sum := 0.0
		for l, rate := range rates[p*lanes:][:lanes] {
			pooled[int(pair.Slot)*lanes+l] += rate
			sum += rate
		}
		rows[int(pair.Partner)*stride+int(pair.Slot)] += signs[0] * sum
	}
	for _, pair := range pairs {
		column := rows[pair.Slot:]
		sums := pooled[int(pair.Slot)*lanes:][:lanes]
		for l, sum := range sums {
			column[int(members[0][l])*stride] += signs[1] * sum
			column[int(members[1][l])*stride] += sum
		}
		clear(sums)
	}
}
