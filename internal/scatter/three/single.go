package three

import (
	"math"

	"github.com/umklapp-bte/umklapp/internal/memory"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

// In a large cell, most of the time goes to the products of Φ with the partners' eigenvectors. Those may be taken in
// single precision. The product with the first eigenvector and the Fourier sums, in which the acoustic sum rule cancels
// digits, stay in double precision, and so do δ and all sums of rates.

// singleVectors rounds eigenvectors. Components that are only noise become 0, since their products would underflow,
// which some processors take a hundred times as long over.
func singleVectors(vectors []complex128) []complex64 {
	const noise = 1e-12
	rounded := func(x float64) float32 {
		if math.Abs(x) < noise {
			return 0
		}
		return float32(x)
	}
	singles := make([]complex64, len(vectors))
	for i, z := range vectors {
		singles[i] = complex(rounded(real(z)), rounded(imag(z)))
	}
	return singles
}

// singleAmplitudes is one thread's workspace for those products.
type singleAmplitudes struct {
	bands     int
	vectors   []complex64 // of all partners
	strip     []complex64 // of Φ
	projected []complex64 // [first partner's band][γ][lane]
	rows      [][2]int32
}

func newSingleAmplitudes(vectors []complex64, bands, lanes int) *singleAmplitudes {
	return &singleAmplitudes{
		bands: bands, vectors: vectors,
		strip: memory.Singles(3 * bands * lanes), projected: memory.Singles(bands * bands * lanes),
	}
}

// find sets |V|² of some processes of a pair, given its Φ, the first partner's point, and those of its bands that
// take part.
func (s *singleAmplitudes) find(
	kernels *simd.Kernels, squares, phi []float64, one int, needed []int32, list []simd.Process,
) {
	n := s.bands
	s.rows = s.rows[:0]
	for i := 0; i < len(needed); i += 2 {
		s.rows = append(s.rows, [2]int32{needed[i], needed[min(i+1, len(needed)-1)]})
	}
	kernels.ProjectSingle(s.projected, s.strip, phi, s.vectors[one*n*n:], s.rows, n, n/3)
	kernels.SquaredSingle(squares, s.projected, s.vectors, list, n)
}
