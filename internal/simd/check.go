package simd

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// check runs each kernel of the set beside its twin on a small problem.
func (s *Set) check() error {
	for _, kernels := range slices.Compact([]*Kernels{s.Narrowest, s.Widest}) {
		if err := compare(kernels, 1, 2, 1); err != nil {
			return fmt.Errorf("the %s kernels are wrong on this processor (%w); set UMKLAPP_SIMD=none and report it",
				s.Name, err)
		}
	}
	return nil
}

// compare runs the kernels and their twins on the same random problem, of 3·atoms bands and count terms.
func compare(kernels *Kernels, atoms, count int, seed uint64) error {
	got := exercise(kernels, atoms, count, seed)
	want := exercise(twin(kernels.Lanes).kernels(), atoms, count, seed)
	for o, output := range want {
		for i, y := range output.values {
			if x := got[o].values[i]; !(math.Abs(x-y) <= 1e-12*(1+math.Abs(y))) {
				return fmt.Errorf("%s with %d lanes gives %g for %g at %d",
					output.kernel, kernels.Lanes, x, y, i-MaxLanes)
			}
		}
	}
	return nil
}

// output is a buffer that a kernel writes, with MaxLanes guard values on either side.
type output struct {
	kernel string
	values []float64
}

// sample makes random arguments, and remembers the buffers that are written.
type sample struct {
	*rand.Rand
	outputs []output
}

func (s *sample) floats(n int) []float64 { return fill(n, s.Float64) }

func (s *sample) output(kernel string, n int) []float64 {
	values := s.floats(n + 2*MaxLanes)
	s.outputs = append(s.outputs, output{kernel, values})
	return values[MaxLanes:][:n:n]
}

func (s *sample) words(kernel string, masks []uint32) {
	words := s.output(kernel, len(masks))
	for i, mask := range masks {
		words[i] = float64(mask)
	}
}

func (s *sample) below(n int) int32 { return s.Int32N(int32(n)) }

func fill[T any](n int, next func() T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = next()
	}
	return values
}

func exercise(k *Kernels, atoms, count int, seed uint64) []output {
	s := &sample{Rand: rand.New(rand.NewPCG(seed, 0))}
	lanes, bands := k.Lanes, 3*atoms
	matrix := s.floats(2 * lanes * bands * bands)
	scalars := fill(bands*bands, func() complex128 { return complex(s.Float64(), s.Float64()-0.5) })
	indices := fill(count, func() int32 { return s.below(bands) })
	terms := fill(count+1, func() Term { return Term{s.below(atoms), s.below(2)} })
	counts := []int32{int32(count), 0, 1}

	k.FourierSum(s.output("FourierSum", 3*18*lanes), matrix, counts, terms, scalars)
	k.Contract(s.output("Contract", 3*18*lanes), matrix, counts, terms, fill(2, func() [27]float64 {
		return [27]float64(s.floats(27))
	}))
	k.Project(s.output("Project", len(matrix)), matrix, scalars, indices, bands, atoms)

	stride := (bands + lanes - 1) / lanes * lanes
	one, two := s.floats(PartnerRows*stride), s.floats(PartnerRows*stride)
	for j := range stride {
		one[j], two[j] = 8*one[j], 8*two[j]
	}
	two[1] = math.NaN()
	for row := 1; row <= 3; row++ {
		two[row*stride] = one[row*stride] // σ = 0
	}
	masks := make([]uint32, bands*stride/lanes)
	for _, largest := range []bool{false, true} {
		k.SelectGaussians(masks, s.output("SelectGaussians", Channels*bands*stride),
			append(s.floats(count), one[0]+two[0]), one, two,
			bands, stride, float64(count%2)/8, largest)
		s.words("SelectGaussians", masks)
	}
	one = append(one[:stride], s.rises(Neighbours*stride)...)
	two = append(two[:stride], s.rises(Neighbours*stride)...)
	k.SelectTetrahedra(masks, s.output("SelectTetrahedra", Channels*bands*stride),
		append(s.floats(count), one[0]+two[0]), one, two,
		bands, stride)
	s.words("SelectTetrahedra", masks)

	list := fill(count, func() Process {
		emit := float64(s.below(2))
		return Process{
			s.Float64(), 6 * s.Float64(), s.Float64(), s.Float64(), emit, 1 - emit, float64(s.below(2)), s.below(bands),
			s.below(bands), s.below(bands), s.below(bands),
		}
	})
	for _, run := range []int{3, bands} {
		k.SquaredAmplitudes(s.output("SquaredAmplitudes", count*lanes), matrix, scalars, list, bands, run)
	}
	s.singles(k, atoms, list)
	first := s.floats(lanes)
	first[2] = math.NaN()
	k.Gaussians(s.output("Gaussians", count*lanes), s.output("Gaussians", 2*lanes), first, list, MaxCut)
	k.Tetrahedra(s.output("Tetrahedra", count*lanes), s.output("Tetrahedra", 2*lanes), first, list,
		s.rises(bands*TetrahedronRecord), s.Float64(), make([]float64, TetrahedronRoom(count, lanes)))
	k.AddRates(s.output("AddRates", bands*lanes), s.output("AddRates", 5*lanes), s.floats(count*lanes),
		s.floats(count*lanes), s.floats(bands), list, lanes)

	partners := append(indices, make([]int32, ListAhead)...)[:count]
	widths := fill(bands, func() [2]float64 { return [2]float64{s.Float64(), 6 * s.Float64()} })
	k.ModeGaussians(s.output("ModeGaussians", count*lanes), first, partners, widths, MaxCut)
	for _, paired := range []bool{false, true} {
		k.AddOverlaps(s.output("AddOverlaps", bands*lanes), s.output("AddOverlaps", lanes), s.floats(count*lanes),
			matrix, scalars, partners, atoms, lanes, paired)
	}

	height := 1 + s.IntN(lanes)
	dimension := 1 + s.IntN(3)
	groups := []Group{{int32(count), 3}, {1, 1 + s.below(2)}}
	if count == 0 {
		groups = groups[1:]
	}
	factors := fill(2, func() [9]float64 { return [9]float64(s.floats(9)) })
	members := fill(count+2+FoldAhead, func() Member { return Member{s.below(3), s.below(3), s.below(2)} })
	folded, rows := s.output("FoldStars", 5*bands*dimension*height+lanes), s.output("FoldStars", 3*bands*lanes)
	k.FoldStars(folded, rows, append(groups, Group{1, 0}), members, factors, bands, dimension, height)
	values := s.floats((count*height + lanes) * MatVecHeight)
	k.MatVec(s.output("MatVec", MatVecHeight*lanes), values, matrix, indices, dimension*height)
	for rows := 1; rows <= lanes; rows++ {
		y := s.output("MatMul", MatMulColumns*lanes)
		k.MatMul(y, s.floats((count+1)*lanes), matrix, indices, rows, dimension)
		for c := range MatMulColumns {
			clear(y[c*lanes:][rows:lanes])
		}
	}
	s.sweep(k, 1+count, 2+atoms)
	s.stencils(k, 1+count, atoms)
	s.dense(k, count)
	s.fourPhonon(k, atoms, count)
	s.fourPhononLines(k, atoms, count)
	s.bundles(k, min(atoms, 4), count)
	s.flights(k, count+1, atoms)
	s.flights(k, 1, 7) // vectors go in fours, in pairs and alone
	return s.outputs
}
