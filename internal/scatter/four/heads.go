package four

import (
	"math/cmplx"

	"github.com/umklapp-bte/umklapp/internal/memory"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

// headMaker finds the features of heads on a core, with the features in the vector lanes. For each family it sums the
// blocks with their phases, and contracts that with the mode's eigenvector and then with the first partner's.
type headMaker struct {
	*problem
	stride   int        // from one row of features to the next
	features []float64  // [row][strip][3]: complex vectors
	reals    *realHeads // nil without a real form

	phases    []complex128 // of each block
	counting  []int32      // 0, 1, 2…
	places    [][9]int32   // of each link's axes γδ in summed; −1 for none
	summed    []float64    // [strip][second component][first component][3]: complex vectors
	halves    []float64    // [band][strip][second component][3]
	conjugate []complex128
	bundle    [2][simd.PaddedBlock]float64
}

func newHeadMaker(p *problem, stars int) *headMaker {
	c, n, lanes := p.coupling, p.modes.Bands, p.kernels.Lanes
	h := &headMaker{
		problem: p, stride: 6 * lanes * c.strips, places: make([][9]int32, len(c.sites)+len(c.links)),
		conjugate: make([]complex128, n*n),
	}
	h.features = memory.Floats(p.featureRows(stars) * h.stride)
	h.summed = memory.Floats(n * n * h.stride)
	h.halves = memory.Floats(n * n * h.stride)
	h.phases = make([]complex128, len(c.cells))
	for i := range n {
		h.counting = append(h.counting, int32(i))
	}
	for link := range h.places {
		for axes := range 9 {
			k := c.feature(link, axes/3, axes%3)
			h.places[link][axes] = -1
			if k >= 0 {
				h.places[link][axes] = int32(k/(3*lanes)*n*n*6*lanes + k/lanes%3*2*lanes + k%lanes)
			}
		}
	}
	return h
}

func (h *headMaker) make(momentum int, f *family) {
	n, strips := h.modes.Bands, h.coupling.strips
	h.sumBlocks(momentum, f.partner)
	h.kernels.Project(h.halves, h.summed, h.modes.Vectors[f.point*n*n:], f.bands, n, strips*n)
	contract := func(row int, vectors []complex128) {
		for _, band := range f.bands {
			h.kernels.Project(h.features[(row+int(band)*n)*h.stride:], h.halves[int(band)*n*h.stride:], vectors,
				h.counting[:n], n, strips)
			for r := row + int(band)*n; h.reals != nil && r < row+int(band+1)*n; r++ {
				h.reals.take(r)
			}
		}
	}
	vectors := h.modes.Vectors[f.partner*n*n:][:n*n]
	contract(f.rows[plus], vectors)
	if f.rows[minus] != f.rows[plus] {
		for i, e := range vectors {
			h.conjugate[i] = cmplx.Conj(e)
		}
		contract(f.rows[minus], h.conjugate)
	}
}

// sumBlocks fills summed with Σ Φ e^(−ik₁·R′) e^(iQ·R‴).
func (h *headMaker) sumBlocks(momentum, partner int) {
	c, n, lanes := h.coupling, h.modes.Bands, h.kernels.Lanes
	ofPartner, ofMomentum := c.phases[partner*c.columns:], c.phases[momentum*c.columns:]
	for block, cells := range c.cells {
		h.phases[block] = cmplx.Conj(ofPartner[cells[0]]) * ofMomentum[cells[1]]
	}
	sums := &h.bundle
	for _, b := range c.bundles {
		h.kernels.SumBlocks(sums, c.phi[int(b.from)*blockSize:], h.phases[b.from:b.to])
		step := 6 * lanes // from one α to the next
		for beta := range 3 {
			out := h.summed[((int(b.second)+beta)*n+int(b.first))*step:]
			re, im := (*[63]float64)(sums[0][9*beta:]), (*[63]float64)(sums[1][9*beta:])
			for axes, at := range &h.places[b.link] {
				if x, y := int(at), int(at)+lanes; x >= 0 {
					out[x], out[x+step], out[x+2*step] = re[axes], re[27+axes], re[54+axes]
					out[y], out[y+step], out[y+2*step] = im[axes], im[27+axes], im[54+axes]
				}
			}
		}
	}
}
