package simd

import "math"

// fourPhonon runs the four-phonon kernels on a random problem of so many atoms and leading pairs.
func (s *sample) fourPhonon(k *Kernels, atoms, count int) {
	const slots, modes = 3, 6
	lanes, bands := k.Lanes, 3*atoms
	number := func() float64 { return float64(s.below(modes)) }
	pairs := fill(count, func() PairIndex {
		return PairIndex{s.below(modes), s.below(slots), s.below(modes), s.below(modes)}
	})
	var leading []LeadingPair
	for _, pair := range pairs {
		leading = append(leading, LeadingPair{3 * s.Float64(), number(), number(), pair})
	}
	var trailing TrailingPairs
	for l := range MaxLanes {
		trailing.Centre[l] = s.Float64()
		trailing.Reach[l] = s.Float64()
		trailing.Inverse[l] = MaxCut * s.Float64()
		trailing.Two[l] = number()
		trailing.Three[l] = number()
	}
	trailing.Centre[1] = math.NaN()
	for _, ordered := range []bool{false, true} {
		found := make([]PairIndex, count)
		numbers := s.output("FourGaussians", count)
		for p, pair := range found[:k.FourGaussians(found, s.output("FourGaussians", count*lanes),
			s.output("FourGaussians", 2*slots*lanes),
			leading, &trailing, ordered)] {
			numbers[p] = float64(pair.Features + modes*(pair.Slot+modes*(pair.Factor+modes*pair.Partner)))
		}
	}

	table := fill(modes*count, func() complex128 { return complex(s.Float64(), s.Float64()) })
	rows := fill(MaxLanes, func() int32 { return s.below(modes) })
	k.PrefetchRows(s.floats(modes*bands), rows, bands, bands)
	k.Gather(s.output("Gather", 2*count*lanes), table, (*[MaxLanes]int32)(rows), count, -1)

	link := func() AtomPair { return AtomPair{3 * s.below(atoms), 3 * s.below(atoms)} }
	partner := 2 * lanes * (bands + count)
	k.PairProducts(s.output("PairProducts", 2*lanes*(6*atoms+9*count)), s.floats(partner), s.floats(partner),
		fill(atoms, link),
		fill(count, link), bands)

	features := bands + count
	stride := 2 * (features + lanes)
	k.FourAmplitudes(s.output("FourAmplitudes", count*lanes), s.floats(modes*stride), s.floats(2*features*lanes), pairs,
		features, stride)

	turns := fill(2*atoms, func() Turn { return Turn{int64(s.below(modes)), s.Float64(), s.Float64()} })
	whole, width := fill(count, func() int32 { return s.below(modes) }), 2*(count+atoms)
	k.RealFeatures(s.output("RealFeatures", width*lanes), s.floats(2*modes*lanes), whole, turns)
	k.RealAmplitudes(s.output("RealAmplitudes", count*lanes), s.floats(modes*width), s.floats(width*lanes),
		pairs, width, false)
	k.RealAmplitudes(s.output("RealAmplitudes", slots*lanes), s.floats(modes*width), s.floats(width*lanes),
		pairs, width, true)

	var block [2][PaddedBlock]float64
	k.SumBlocks(&block, s.floats(count*BlockSize+lanes), table[:count])
	copy(s.output("SumBlocks", 2*PaddedBlock), append(block[0][:], block[1][:]...))
	mirrors := fill(count, func() Mirror { return Mirror{int64(s.below(modes)), turns[s.below(2)]} })
	k.MirrorHeads(s.output("MirrorHeads", 2*width*lanes), s.output("MirrorHeads", 3*lanes),
		s.floats((modes+lanes)*lanes), mirrors, turns)
	k.TurnHeads(s.output("TurnHeads", width*lanes), s.floats(2*width*lanes), s.floats(2*lanes), width)

	factors := fill(modes, func() [2]float64 { return [2]float64(s.floats(2)) })
	occupied := [2][MaxLanes]float64{trailing.Reach, trailing.Inverse}
	k.FourRates(s.output("FourRates", count*lanes), s.output("FourRates", 2*slots*lanes), s.floats(count*lanes),
		s.floats(count*lanes), pairs, factors, &occupied)

	members := [2][MaxLanes]int32{[MaxLanes]int32(rows), {1, 1, 4, 0, 2, 5, 3, 1}}
	pooled := s.output("FourRows", atoms*lanes*lanes)
	for i := range pairs {
		pairs[i].Slot = s.below(atoms * lanes)
	}
	clear(pooled)
	k.FourRows(s.output("FourRows", modes*atoms*lanes), pooled, s.floats(count*lanes), pairs, &members,
		&[2]float64{-1, 0.5},
		atoms*lanes)
}

// fourPhononLines runs the LineKernels on a random problem of so many atoms and hits.
func (s *sample) fourPhononLines(k *Kernels, atoms, count int) {
	const slots, modes = 3, 6
	lanes, bands := k.Lanes, 3*atoms
	sums := fill(2*atoms*atoms, func() TileSum { return TileSum{s.below(modes), s.below(3), s.below(3)} })
	counts, share := []int32{int32(count / 3), 0, int32(count - count/3)}, 4*len(sums)
	terms := fill(len(counts)*share, func() TileTerm {
		return TileTerm{int64(s.below(modes)), [2]float64(s.floats(2))}
	})
	tiles := s.floats(9 * lanes * (modes + 1))
	k.SumTiles(s.output("SumTiles", 9*lanes*len(sums)), tiles, sums, terms)

	hits := fill(count, func() PairIndex {
		return PairIndex{s.below(2), s.below(slots), s.below(modes), s.below(modes)}
	})
	vectors := fill(modes*bands, func() complex128 { return complex(s.Float64(), s.Float64()-0.5) })
	k.LineAmplitudes(s.output("LineAmplitudes", count*lanes), make([]float64, 2*bands*(1+bands)*lanes), tiles, nil,
		sums, terms, vectors, counts, hits, atoms, share)

	number := func() float64 { return float64(s.below(modes)) }
	var leading LeadingPairs
	for l := range MaxLanes {
		leading.Energy[l], leading.Mode[l], leading.One[l] = s.Float64(), number(), number()
	}
	trailing := fill(modes, func() TrailingPair {
		two, three := number(), number()
		return TrailingPair{s.Float64(), s.Float64(), MaxCut * s.Float64(), 2 * number(), two + three, two * three}
	})
	trailing[0].Centre, trailing[0].Reach = leading.Energy[0], 0
	k.LineGaussians(s.output("LineGaussians", count*lanes), s.output("LineGaussians", 2*slots*lanes), &leading,
		trailing, hits)
}
