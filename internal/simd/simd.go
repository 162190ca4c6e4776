// Package simd holds the vector kernels: generated assembly for AVX2, AVX-512 and NEON, and the plain Go
// twins that specify them, test them and run on other processors.
//
// A vector is Lanes float64s. A complex vector is a vector of real parts, then one of imaginary parts.
// A tile is 3 × 3 complex vectors, row by row. The assembly checks no bounds: each twin shows what it touches.
package simd

import (
	"fmt"
	"strings"

	"github.com/umklapp-bte/umklapp/internal/badinput"
)

//go:generate go run -C gen . -out kernels_amd64.s -stubs kernels_amd64.go -pkg simd

// Variable is the environment variable that names the instruction set.
const Variable = "UMKLAPP_SIMD"

// MaxLanes is the width of the widest vector.
const MaxLanes = 8

// Kernels is one implementation of every kernel. The method of the same name on twin states each contract.
type Kernels struct {
	BundleKernels
	FlightKernels
	SingleKernels
	LineKernels

	Lanes           int
	FourierSum      func(out, in []float64, counts []int32, terms []Term, phases []complex128)
	Contract        func(out, in []float64, counts []int32, terms []Term, blocks [][27]float64)
	Project         func(out, in []float64, scalars []complex128, rows []int32, n, strips int)
	SelectGaussians func(
		masks []uint32, variances, first, one, two []float64, bands, stride int, fixed float64, largest bool,
	)
	SquaredAmplitudes func(out, in []float64, scalars []complex128, list []Process, n, run int)
	Gaussians         func(out, totals, first []float64, list []Process, cut float64)
	AddRates          func(rows, totals, deltas, squares, occupation []float64, list []Process, stride int)
	FoldStars         func(
		out, rows []float64, groups []Group, members []Member, factors [][9]float64, bands, dimension, height int,
	)
	ModeGaussians func(deltas, first []float64, list []int32, table [][2]float64, cut float64)
	AddOverlaps   func(
		rows, total, deltas, own []float64, vectors []complex128, list []int32, atoms, stride int, paired bool,
	)
	MatVec           func(y, values, x []float64, columns []int32, height int)
	MatMul           func(y, values, x []float64, columns []int32, height, stride int)
	SelectTetrahedra func(masks []uint32, variances, first, one, two []float64, bands, stride int)
	Tetrahedra       func(
		out, totals, first []float64, list []Process, records []float64, second float64, room []float64,
	)
	SweepRows     func(r *Rows)
	Average       func(s *Stack)
	Relax         func(d *Diffusion)
	Update        func(c, a, b []float64, depth, stride int)
	Substitute    func(x, lower []float64)
	Eliminate     func(y, largest, x, factors []float64, stride int, scale float64)
	AddMonomials  func(out, factors []float64, terms []Monomial)
	PeakFlops     func(sums []float64, x float64, times int)
	FourGaussians func(
		pairs []PairIndex, deltas, totals []float64, leading []LeadingPair, trailing *TrailingPairs, ordered bool,
	) int
	PrefetchRows   func(table []float64, rows []int32, stride, n int)
	Gather         func(out []float64, table []complex128, rows *[MaxLanes]int32, n int, sign float64)
	PairProducts   func(out, two, three []float64, sites, links []AtomPair, bands int)
	FourAmplitudes func(out, leading, trailing []float64, pairs []PairIndex, n, stride int)
	SumBlocks      func(out *[2][PaddedBlock]float64, blocks []float64, phases []complex128)
	MirrorHeads    func(out, moments, in []float64, pairs []Mirror, singles []Turn)
	TurnHeads      func(out, in, phase []float64, n int)
	RealFeatures   func(out, in []float64, whole []int32, turns []Turn)
	RealAmplitudes func(out, leading, trailing []float64, pairs []PairIndex, n int, add bool)
	FourRates      func(
		rates, totals, deltas, squares []float64, pairs []PairIndex, factors [][2]float64,
		trailing *[2][MaxLanes]float64,
	)
	FourRows func(
		rows, pooled, rates []float64, pairs []PairIndex, members *[2][MaxLanes]int32, signs *[2]float64, stride int,
	)
}

// Set is what one instruction set offers.
type Set struct {
	Name      string
	Widest    *Kernels
	Narrowest *Kernels // four lanes
}

// For returns the narrowest kernels that hold the given number of lanes, or else the widest.
func (s *Set) For(lanes int) *Kernels {
	if lanes <= s.Narrowest.Lanes {
		return s.Narrowest
	}
	return s.Widest
}

// Available lists the sets that this processor runs, fastest first. The last is "none", the twins.
func Available() []*Set {
	plain := twin(4).kernels()
	return append(assembled(), &Set{Name: "none", Widest: plain, Narrowest: plain})
}

// Select returns the named set, or the fastest for an empty name, after checking it against the twins.
func Select(name string) (*Set, error) {
	var names []string
	for _, set := range Available() {
		if name == "" || strings.EqualFold(name, set.Name) {
			return set, set.check()
		}
		names = append(names, set.Name)
	}
	return nil, &badinput.Error{
		Problem: fmt.Sprintf("UMKLAPP_SIMD is %q, which this processor does not run", name),
		Remedy:  "unset it, or use one of " + strings.Join(names, ", "),
	}
}
