package four

import (
	"cmp"
	"maps"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"github.com/umklapp-bte/umklapp/internal/fourier"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

// matrixForm finds an amplitude as conj V = e(k₂)ᵀ M(k₂) e(q₃), where a head's matrix M is the sum of its features with
// the phases of their links. See coupling. M serves every tail of the two points, and then has bands² numbers in place
// of all the features. That pays in an exact sum, if a pair of points has enough processes.
//
// The k₂ go by lines along the first axis. The links are first summed into coefficients, one for each two atoms and
// each distance along that axis, and a point's M is a short Fourier series of those.
// All are pairs of simd's real tiles: the real parts, and then the imaginary ones.
type matrixForm struct {
	vectors      []complex128    // [mode][band], and then their conjugates
	coefficients [][]linkTerm    // by their atoms, in the order of simd's LineAmplitudes, and then by distance
	sums         []simd.TileSum  // M from the coefficients
	series       []simd.TileTerm // [point of a line][term of those]
}

// linkTerm is a site or a link in a coefficient. A transposed one has the partners exchanged, and so the phase of q₃.
type linkTerm struct {
	link       int
	transposed bool
}

// tileTerm is one part of a complex tile times a phase: 0 for the real one, and 1 for the imaginary.
func tileTerm(tile int, phase complex128, part int) simd.TileTerm {
	weights := [2][2]float64{{real(phase), -imag(phase)}, {imag(phase), real(phase)}}
	return simd.TileTerm{Source: int64(2 * tile), Weights: weights[part]}
}

// newMatrixForm returns nil unless the coupling is exchangeable, so that a pair of points has one M for both orders.
func (p *problem) newMatrixForm() *matrixForm {
	if !p.coupling.exchangeable {
		return nil
	}
	m, atoms := &matrixForm{}, p.modes.Bands/3
	byDistance := make([]map[int][]linkTerm, atoms*atoms)
	for i := range byDistance {
		byDistance[i] = map[int][]linkTerm{0: nil}
	}
	for link, key := range p.coupling.keys {
		terms := byDistance[key[1]*atoms+key[0]]
		terms[key[2]] = append(terms[key[2]], linkTerm{link, false})
	}
	for link, key := range p.coupling.keys {
		terms := byDistance[key[0]*atoms+key[1]]
		terms[-key[2]] = append(terms[-key[2]], linkTerm{link, true})
	}
	var distances []int // of each coefficient
	for _, terms := range byDistance {
		for part := range 2 {
			sum := simd.TileSum{First: int32(2*len(distances) + part), Straight: int32(len(terms) - 1)}
			m.sums = append(m.sums, sum)
		}
		for _, distance := range slices.SortedFunc(maps.Keys(terms), nearestFirst) {
			distances, m.coefficients = append(distances, distance), append(m.coefficients, terms[distance])
		}
	}
	for k := range p.modes.Grid.Size[0] {
		for _, sum := range m.sums {
			for i := range int(sum.Straight) {
				coefficient := int(sum.First)/2 + 1 + i
				phase := fourier.CellPhase([3]int{-k}, [3]int{distances[coefficient]}, p.modes.Grid.Size)
				m.series = append(m.series, tileTerm(coefficient, phase, int(sum.First)%2))
			}
		}
	}
	return m
}

func nearestFirst(a, b int) int { return cmp.Or(a*a-b*b, a-b) }

// The costs of the two ways, in multiply-adds of vectors. They were fitted to the times of silicon, sodium chloride and
// a zincblende.
const (
	complexFeatureCost = 4.3
	realFeatureCost    = 1.6
	groupCost          = 140 // what else a process costs more in a group of tails
	seriesCost         = 2.7 // of each operation that makes M
)

// pays compares the two ways, for one head and one pair of points.
func (m *matrixForm) pays(p *problem) bool {
	entries, perFeature := float64(p.modes.Bands*p.modes.Bands), complexFeatureCost
	if p.realForm != nil {
		perFeature = realFeatureCost
	}
	series := 4*entries + 18*float64(len(m.series)+4*len(p.coupling.keys))/float64(p.modes.Grid.Size[0])
	saving := perFeature*float64(p.coupling.features) + groupCost - 4*entries
	return seriesCost*series < entries*p.allowedShare()*saving
}

// useMatrixForm makes exact sums take it.
func (p *problem) useMatrixForm(m *matrixForm) {
	p.matrixForm, m.vectors = m, slices.Concat(p.modes.Vectors, p.modes.Vectors)
	for i, e := range p.modes.Vectors {
		m.vectors[len(p.modes.Vectors)+i] = cmplx.Conj(e)
	}
}

// allowedShare estimates how many combinations of partners conserve energy in the channel + −, which has the most.
// Its sample is the same in every run.
func (p *problem) allowedShare() float64 {
	const draws = 4096
	n, l, random := p.modes.Bands, lists{problem: p}, rand.New(rand.NewPCG(0, 0))
	allowed := 0
	for range draws {
		mode := p.modeOf(random.IntN(p.stars() * n))
		one, two := random.IntN(len(p.partners)), random.IntN(len(p.partners))
		three := p.combine(p.combine(mode/n, 1, one/n), -1, two/n)*n + random.IntN(n)
		l.loose = l.loose[:0]
		l.addTails(minus, min(two, three), max(two, three), max(two, three)+1, 0)
		for _, t := range l.loose {
			if math.Abs(p.partners[mode].omega+p.partners[one].omega-t.centre) <= p.cut*t.width {
				allowed++
			}
		}
	}
	return float64(allowed) / draws
}
