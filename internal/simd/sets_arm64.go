package simd

// assembled has NEON, which every arm64 processor does, for the three-phonon run and the dense product.
// The other kernels stay twins.
func assembled() []*Set {
	k := twin(4).kernels()
	k.FourierSum = fourierSumNEON
	k.Contract = contractNEON
	k.Project = projectNEON
	k.SelectGaussians = selectGaussiansNEON
	k.SquaredAmplitudes = squaredAmplitudesNEON
	k.Gaussians = gaussiansNEON
	k.Tetrahedra = tetrahedraNEON
	k.AddRates = addRatesNEON
	k.FoldStars = foldStarsNEON
	k.ModeGaussians = modeGaussiansNEON
	k.AddOverlaps = addOverlapsNEON
	k.FlightKernels = FlightKernels{flyNEON, flyWithFluxesNEON, flyComplexNEON, spreadSetsNEON, weighSetsNEON}
	k.SingleKernels = SingleKernels{ProjectSingle: projectSingleNEON, SquaredSingle: squaredSingleNEON}
	k.SumBlocks = sumBlocksNEON
	k.MirrorHeads = mirrorHeadsNEON
	k.TurnHeads = turnHeadsNEON
	k.LineKernels = LineKernels{sumTilesNEON, lineAmplitudesNEON, lineGaussiansNEON}
	k.MatVec = matVecNEON
	k.MatMul = matMulNEON
	k.Update = updateNEON
	k.PeakFlops = peakFlopsNEON
	k.BundleKernels = BundleKernels{
		PrefetchLines:      prefetchLinesNEON,
		ToLanes:            toLanesNEON,
		FromLanes:          fromLanesNEON,
		GaussianWindows:    gaussianWindowsNEON,
		TetrahedronWindows: tetrahedronWindowsNEON,
		SelectInWindows:    selectInWindowsNEON,
		BundleGaussians:    bundleGaussiansNEON,
		BundleTetrahedra:   bundleTetrahedraNEON,
		AxisSums:           axisSumsNEON,
		BundleAmplitudes:   bundleAmplitudesNEON,
		BundleRates:        bundleRatesNEON,
	}
	return []*Set{{Name: "neon", Widest: k, Narrowest: k}}
}
