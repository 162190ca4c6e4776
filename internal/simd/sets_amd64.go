package simd

import "golang.org/x/sys/cpu"

// assembled lists the sets of generated kernels that this processor runs, fastest first.
func assembled() []*Set {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	narrow := avx2Kernels()
	avx2 := &Set{Name: "avx2", Widest: narrow, Narrowest: narrow}
	if !cpu.X86.HasAVX512F || !cpu.X86.HasAVX512DQ {
		return []*Set{avx2}
	}
	return []*Set{{Name: "avx512", Widest: avx512Kernels(), Narrowest: narrow}, avx2}
}

func avx2Kernels() *Kernels {
	return &Kernels{
		Lanes:             4,
		SingleKernels:     SingleKernels{ProjectSingle: projectSingle4, SquaredSingle: squaredSingle4},
		FourierSum:        fourierSum4,
		Contract:          contract4,
		Project:           project4,
		SelectGaussians:   selectGaussians4,
		SelectTetrahedra:  selectTetrahedra4,
		SquaredAmplitudes: squaredAmplitudes4,
		Gaussians:         gaussians4,
		Tetrahedra:        tetrahedra4,
		AddRates:          addRates4,
		FoldStars:         foldStars4,
		ModeGaussians:     modeGaussians4,
		AddOverlaps:       addOverlaps4,
		FlightKernels:     FlightKernels{fly4, flyWithFluxes4, flyComplex4, spreadSets4, weighSets4},
		MatVec:            matVec4,
		MatMul:            matMul4,
		FourGaussians:     fourGaussians4,
		PrefetchRows:      prefetchRows4,
		Gather:            gather4,
		PairProducts:      pairProducts4,
		FourAmplitudes:    fourAmplitudes4,
		SumBlocks:         sumBlocks4,
		MirrorHeads:       mirrorHeads4,
		TurnHeads:         turnHeads4,
		LineKernels:       LineKernels{sumTiles4, lineAmplitudes4, lineGaussians4},
		RealFeatures:      realFeatures4,
		RealAmplitudes:    realAmplitudes4,
		FourRates:         fourRates4,
		FourRows:          fourRows4,
		SweepRows:         sweepRows4,
		Average:           average4,
		Relax:             relax4,
		Update:            update4,
		Substitute:        substitute4,
		Eliminate:         eliminate4,
		AddMonomials:      addMonomials4,
		PeakFlops:         peakFlops4,

		BundleKernels: BundleKernels{
			PrefetchLines:      prefetchLines4,
			ToLanes:            toLanes4,
			FromLanes:          fromLanes4,
			GaussianWindows:    gaussianWindows4,
			TetrahedronWindows: tetrahedronWindows4,
			SelectInWindows:    selectInWindows4,
			BundleGaussians:    bundleGaussians4,
			BundleTetrahedra:   bundleTetrahedra4,
			AxisSums:           axisSums4,
			BundleAmplitudes:   bundleAmplitudes4,
			BundleRates:        bundleRates4,
		},
	}
}

func avx512Kernels() *Kernels {
	return &Kernels{
		Lanes:             8,
		SingleKernels:     SingleKernels{ProjectSingle: projectSingle8, SquaredSingle: squaredSingle8},
		FourierSum:        fourierSum8,
		Contract:          contract8,
		Project:           project8,
		SelectGaussians:   selectGaussians8,
		SelectTetrahedra:  selectTetrahedra8,
		SquaredAmplitudes: squaredAmplitudes8,
		Gaussians:         gaussians8,
		Tetrahedra:        tetrahedra8,
		AddRates:          addRates8,
		FoldStars:         foldStars8,
		ModeGaussians:     modeGaussians8,
		AddOverlaps:       addOverlaps8,
		FlightKernels:     FlightKernels{fly8, flyWithFluxes8, flyComplex8, spreadSets8, weighSets8},
		MatVec:            matVec8,
		MatMul:            matMul8,
		FourGaussians:     fourGaussians8,
		PrefetchRows:      prefetchRows8,
		Gather:            gather8,
		PairProducts:      pairProducts8,
		FourAmplitudes:    fourAmplitudes8,
		SumBlocks:         sumBlocks8,
		MirrorHeads:       mirrorHeads8,
		TurnHeads:         turnHeads8,
		LineKernels:       LineKernels{sumTiles8, lineAmplitudes8, lineGaussians8},
		RealFeatures:      realFeatures8,
		RealAmplitudes:    realAmplitudes8,
		FourRates:         fourRates8,
		FourRows:          fourRows8,
		SweepRows:         sweepRows8,
		Average:           average8,
		Relax:             relax8,
		Update:            update8,
		Substitute:        substitute8,
		Eliminate:         eliminate8,
		AddMonomials:      addMonomials8,
		PeakFlops:         peakFlops8,

		BundleKernels: BundleKernels{
			PrefetchLines:      prefetchLines8,
			ToLanes:            toLanes8,
			FromLanes:          fromLanes8,
			GaussianWindows:    gaussianWindows8,
			TetrahedronWindows: tetrahedronWindows8,
			SelectInWindows:    selectInWindows8,
			BundleGaussians:    bundleGaussians8,
			BundleTetrahedra:   bundleTetrahedra8,
			AxisSums:           axisSums8,
			BundleAmplitudes:   bundleAmplitudes8,
			BundleRates:        bundleRates8,
		},
	}
}
