package simd

// twin is the plain Go form of the kernels, for its number of lanes.
type twin int

func (t twin) kernels() *Kernels {
	return &Kernels{
		Lanes:             int(t),
		SingleKernels:     SingleKernels{ProjectSingle: t.ProjectSingle, SquaredSingle: t.SquaredSingle},
		FourierSum:        t.FourierSum,
		Contract:          t.Contract,
		Project:           t.Project,
		SelectGaussians:   t.SelectGaussians,
		SelectTetrahedra:  t.SelectTetrahedra,
		SquaredAmplitudes: t.SquaredAmplitudes,
		Gaussians:         t.Gaussians,
		Tetrahedra:        t.Tetrahedra,
		AddRates:          t.AddRates,
		FoldStars:         t.FoldStars,
		ModeGaussians:     t.ModeGaussians,
		AddOverlaps:       t.AddOverlaps,
		FlightKernels:     t.flightKernels(),
		MatVec:            t.MatVec,
		MatMul:            t.MatMul,
		FourGaussians:     t.FourGaussians,
		PrefetchRows:      t.PrefetchRows,
		Gather:            t.Gather,
		PairProducts:      t.PairProducts,
		FourAmplitudes:    t.FourAmplitudes,
		SumBlocks:         t.SumBlocks,
		MirrorHeads:       t.MirrorHeads,
		TurnHeads:         t.TurnHeads,
		LineKernels:       t.lineKernels(),
		RealFeatures:      t.RealFeatures,
		RealAmplitudes:    t.RealAmplitudes,
		FourRates:         t.FourRates,
		FourRows:          t.FourRows,
		SweepRows:         t.SweepRows,
		Average:           t.Average,
		Relax:             t.Relax,
		Update:            t.Update,
		Substitute:        t.Substitute,
		Eliminate:         t.Eliminate,
		AddMonomials:      t.AddMonomials,
		PeakFlops:         t.PeakFlops,

		BundleKernels: BundleKernels{
			PrefetchLines:      t.PrefetchLines,
			ToLanes:            t.ToLanes,
			FromLanes:          t.FromLanes,
			GaussianWindows:    t.GaussianWindows,
			TetrahedronWindows: t.TetrahedronWindows,
			SelectInWindows:    t.SelectInWindows,
			BundleGaussians:    t.BundleGaussians,
			BundleTetrahedra:   t.BundleTetrahedra,
			AxisSums:           t.AxisSums,
			BundleAmplitudes:   t.BundleAmplitudes,
			BundleRates:        t.BundleRates,
		},
	}
}

// Term is one term of a sum: an element of the input times a factor from a table.
type Term struct{ Source, Factor int32 }

// addScaled adds factor × in to out, which are runs of complex vectors.
func (t twin) addScaled(out, in []float64, factor complex128) {
	lanes := int(t)
	c := real(factor)
	s := imag(factor)
	for at := 0; at < len(out); at += 2 * lanes {
		re := in[at:][:lanes]
		im := in[at+lanes:][:lanes]
		outRe := out[at:][:lanes]
		outIm := out[at+lanes:][:lanes]
		for l := range re {
			outRe[l] += c*re[l] - s*im[l]
			outIm[l] += c*im[l] + s*re[l]
		}
	}
}

// FourierSum sets tile g of out to Σ phases[Factor] × (tile Source of in), over the next counts[g] terms.
func (t twin) FourierSum(out, in []float64, counts []int32, terms []Term, phases []complex128) {
	tile := 18 * int(t)
	for g, count := range counts {
		sum := out[g*tile:][:tile]
		clear(sum)
		for _, term := range terms[:count] {
			t.addScaled(sum, in[int(term.Source)*tile:], phases[term.Factor])
		}
		terms = terms[count:]
	}
}

// Contract sets element βγ of tile g to Σ Σ_α blocks[Factor][αβγ] × (complex vector 3·Source + α of in),
// over the next counts[g] terms.
func (t twin) Contract(out, in []float64, counts []int32, terms []Term, blocks [][27]float64) {
	size := 2 * int(t)
	for g, count := range counts {
		sum := out[9*g*size:][:9*size]
		clear(sum)
		for _, term := range terms[:count] {
			for index, phi := range &blocks[term.Factor] {
				to := sum[index%9*size:][:size]
				for l, x := range in[(3*int(term.Source)+index/9)*size:][:size] {
					to[l] += phi * x
				}
			}
		}
		terms = terms[count:]
	}
}

// Project sets out[j][s][γ] = Σ_β conj(scalars[j][β]) in[s][β][γ] for each j in rows,
// with β < n, s < strips and γ < 3. The elements of in and out are complex vectors.
func (t twin) Project(out, in []float64, scalars []complex128, rows []int32, n, strips int) {
	size := 6 * int(t)
	for s := range strips {
		for _, j := range rows {
			sum := out[(int(j)*strips+s)*size:][:size]
			clear(sum)
			for beta, z := range scalars[int(j)*n:][:n] {
				t.addScaled(sum, in[(s*n+beta)*size:], complex(real(z), -imag(z)))
			}
		}
	}
}
