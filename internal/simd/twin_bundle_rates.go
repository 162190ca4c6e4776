package simd

// The kernels of this file find the amplitudes and the rates of a bundle's processes.

// AxisSums takes so many points, and so many vectors of each, at a time.
const (
	AxisPoints  = 3
	AxisVectors = 3
)

// AxisSums sums a real Fourier series over one axis, at AxisPoints points. For the k-th point it sets run
// k·len(counts) + g of out to Σ basis[k·stride + functions[n]] × (run n of terms), over the next counts[g] terms.
// A run is pitch numbers, which is a multiple of AxisVectors vectors.
func (twin) AxisSums(out, terms, basis []float64, counts, functions []int32, stride, pitch int) {
	for k := range AxisPoints {
		n := 0
		for g, count := range counts {
			sum := out[(k*len(counts)+g)*pitch:][:pitch]
			clear(sum)
			for range count {
				for x, term := range terms[n*pitch:][:pitch] {
					sum[x] += basis[k*stride+int(functions[n])] * term
				}
				n++
			}
		}
	}
}

// sumLines sets the series' Sum for one mode.
func (t twin) sumLines(s *LineSeries, mode int) {
	lanes, first := int(t), 0
	for g, count := range s.Counts {
		tile := s.Sum[g*18*lanes:][:18*lanes]
		clear(tile)
		for line, start := range s.Lines {
			for n := first; n < first+int(count); n++ {
				function := s.Basis[(line*s.Stride+int(s.Functions[n]))*lanes:][:lanes]
				for x, term := range s.Terms[start+n*s.Pitch+18*mode:][:18] {
					for l, factor := range function {
						tile[x*lanes+l] += term * factor
					}
				}
			}
		}
		first += int(count)
	}
}

// BundleAmplitudes sets vector p of out to |V|² = |Σ_βγ conj(one[One][β]) Φ[β][γ] conj(two[Two][γ])|² for process p.
// Φ is the series' sum for its Mode, as [γ/3][β][γ%3]. All its elements and those of one and two are complex vectors.
// The imaginary parts of two are taken times the vector MarkMirror of marks.
// Successive processes with one Mode share Φ, and those that also have one One share the sum over β.
func (t twin) BundleAmplitudes(
	out []float64, list []BundleProcess, series *LineSeries, one, two, marks []float64, atoms int, _ []float64,
) {
	lanes, bands := int(t), 3*atoms
	size, phi, projected := 2*lanes, series.Sum, series.Projected
	ones := [MaxLanes]float64{1, 1, 1, 1, 1, 1, 1, 1}
	for p, process := range list {
		newMode := p == 0 || process.Mode != list[p-1].Mode
		if newMode {
			t.sumLines(series, int(process.Mode))
		}
		if newMode || process.One != list[p-1].One {
			clear(projected[:bands*size])
			for gamma := range bands {
				for beta := range bands {
					element, e := (gamma/3*bands+beta)*3+gamma%3, int(process.One)*bands+beta
					t.addConjugate(projected[gamma*size:], phi[element*size:], one[e*size:], ones[:])
				}
			}
		}
		var amplitude [2 * MaxLanes]float64
		for gamma := range bands {
			e := int(process.Two)*bands + gamma
			t.addConjugate(amplitude[:], projected[gamma*size:], two[e*size:], marks[MarkMirror*lanes:])
		}
		for l := range lanes {
			out[p*lanes+l] = amplitude[l]*amplitude[l] + amplitude[lanes+l]*amplitude[lanes+l]
		}
	}
}

// addConjugate adds x conj(y) to sum, or x y in the lanes whose sign is −1. All three are complex vectors.
func (t twin) addConjugate(sum, x, y, signs []float64) {
	lanes := int(t)
	sum, x, y = sum[:2*lanes], x[:2*lanes], y[:2*lanes]
	for l, sign := range signs[:lanes] {
		imaginary := sign * y[lanes+l]
		sum[l] += x[l]*y[l] + x[lanes+l]*imaginary
		sum[lanes+l] += x[lanes+l]*y[l] - x[l]*imaginary
	}
}

// BundleRates adds Γ = f δ |V|²/(ω₁ω₂) to the vectors [One][Mode] and [bands + Two][Mode] of rows, which has stride
// vectors for each partner. δ is the process's vector of deltas times the channel's weight, |V|² its vector of squares,
// and f = s₂n₁ + s₁n₂ + emits. occupations holds n: a vector for each band of the first partner, then of the second.
// inverses holds 1/ω in the same order, record vectors apart. totals is [Mode][BundleTotals].
// A row takes Γ times its partner's sign in marks.
func (t twin) BundleRates(
	rows, totals, deltas, squares, inverses, occupations, channels, marks []float64, list []BundleProcess,
	bands, stride, record int, _ []float64,
) {
	lanes := int(t)
	for p, process := range list {
		mode, one, two := int(process.Mode), int(process.One), bands+int(process.Two)
		for l := range lanes {
			channel := channels[int(process.Channel)*ChannelVectors*lanes+l:]
			emits := channel[ChannelEmits*lanes]
			f := emits + channel[ChannelSignTwo*lanes]*occupations[one*lanes+l]
			f += channel[ChannelSignOne*lanes] * occupations[two*lanes+l]
			delta := deltas[p*lanes+l] * channel[ChannelWeight*lanes]
			weighted := delta * inverses[one*record*lanes+l] * inverses[two*record*lanes+l] * f
			rate := weighted * squares[p*lanes+l]

			sums := totals[mode*BundleTotals*lanes+l:]
			sums[(TotalDelta+int(emits))*lanes] += delta
			sums[(TotalWeighted+int(emits))*lanes] += weighted
			sums[(TotalRate+int(emits))*lanes] += rate
			sums[TotalNormal*lanes] += rate * marks[MarkNormal*lanes+l]
			rows[(one*stride+mode)*lanes+l] += rate * marks[MarkSignOne*lanes+l]
			rows[(two*stride+mode)*lanes+l] += rate * marks[MarkSignTwo*lanes+l]
		}
	}
}
