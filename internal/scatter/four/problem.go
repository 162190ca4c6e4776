// Package four is four-phonon scattering: the rates, exact or sampled, and their part of the collision operator.
//
// A process joins a leading pair (λ, λ₁), its head, to a trailing pair (λ₂, λ₃), its tail. Both have the momentum
// Q = q + s₁q₁ = q₃ − s₂q₂. The amplitude is a short dot product of features of the head with features of the tail,
// and the width depends on the tail alone. So for each Q the heads are sorted by energy, and a vector of like tails
// meets one run of them. Where many processes are allowed, a vector of heads meets the tails of a line of points
// instead: see matrixForm. Nothing is kept between two Q.
package four

import (
	"math"

	"github.com/umklapp-bte/umklapp/internal/compute"
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/phonon"
	"github.com/umklapp-bte/umklapp/internal/scatter"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

// The constants are FourPhonon's.
const (
	// rateUnit gives Γ = rateUnit · f δ |V|²/(N² ω ω₁ ω₂ ω₃) in ps⁻¹, for Φ in eV/Å⁴.
	rateUnit = 1.05457172647 * 1.05457172647 * math.Pi / 8 * 3.37617087e9
	// narrowWidth, in rad/ps, is the adaptive σ up to which a Gaussian gets the height 1.
	narrowWidth = 0.001
	// softFrequency, in rad/ps, is the ω up to which a partner makes f = 0.
	softFrequency = 1.25
)

// The channels, named after the signs s₁ and s₂.
const (
	plusPlus = iota
	plusMinus
	minusMinus
	channels
)

// The sign of a partner: it is absorbed, or emitted.
const (
	plus = iota
	minus
	signs
)

// signsOf returns s₁ and s₂.
func signsOf(channel int) (one, two int) { return channel / minusMinus, min(channel, minus) }

// problem is what all temperatures and all workers share. Nothing changes it.
type problem struct {
	modes      *phonon.Modes
	kernels    *simd.Kernels
	coupling   *coupling   // nil for the phase space alone
	realForm   *realForm   // nil without a centre of inversion
	matrixForm *matrixForm // nil unless it makes an exact sum faster

	omegaMax float64
	fixed    float64 // σ
	cut      float64 // how many σ a Gaussian reaches: one, unless it is fixed
	narrow   float64 // see narrowWidth
	highest  float64 // ω

	partners    []partner // of each mode
	lowest      []float64 // of each point: the least positive ω, or +Inf
	coordinates [][3]int32
	strata      [][]int32 // the Q of each

	// The modes that get rates: the bands in [firstBand, endBand) of some points, which are called stars.
	points, nearest    []int // of each star: its point, and the nearest of the grid
	firstBand, endBand int
	shifted            bool // the points lie off the grid: see probe.go

	cards map[*compute.Card]*cardTables
}

// partner is what energy conservation needs of a mode.
type partner struct {
	omega float64     // it takes part in no process unless this is positive
	u     linalg.Vec3 // σ is the norm of u₂ − u₃
	reach float64     // the sum of two modes' bounds cut·σ
}

func newProblem(m Mechanism, shared *scatter.Problem) *problem {
	modes, integration := shared.Modes, shared.Integration
	p := &problem{
		modes: modes, kernels: shared.Kernels.Widest, omegaMax: m.OmegaMax, fixed: integration.Width, cut: 1,
		narrow: narrowWidth, strata: stratify(modes.Grid), cards: map[*compute.Card]*cardTables{},
	}
	for _, star := range modes.Grid.Stars {
		p.points = append(p.points, int(star.Points[0]))
	}
	p.nearest, p.endBand = p.points, modes.Bands
	if p.fixed != 0 {
		integration.Scale = 0
		p.cut = simd.MaxCut
		p.narrow = 0
	}
	points, spread := modes.Grid.Points(), modes.Spread().Scale(integration.Scale)
	p.partners = make([]partner, len(modes.Omega))
	p.lowest = make([]float64, points)
	p.coordinates = make([][3]int32, points)
	for point := range points {
		k := modes.Grid.Coordinates(point)
		p.lowest[point] = math.Inf(1)
		p.coordinates[point] = [3]int32{int32(k[0]), int32(k[1]), int32(k[2])}
		for mode := point * modes.Bands; mode < (point+1)*modes.Bands; mode++ {
			if omega := modes.Omega[mode]; omega > 0 {
				u := spread.Apply(modes.Velocity[mode])
				p.partners[mode] = partner{omega, u, p.cut * (p.fixed/2 + modes.Width(u))}
				p.lowest[point] = min(p.lowest[point], omega)
				p.highest = max(p.highest, omega)
			}
		}
	}
	if m.Quartets != nil {
		p.coupling = newCoupling(modes, m.Quartets, p.kernels.Lanes)
	}
	if p.coupling != nil {
		p.realForm = newRealForm(modes, p.coupling)
		if m := p.newMatrixForm(); m != nil && m.pays(p) {
			p.useMatrixForm(m)
		}
	}
	return p
}

// inverse is the 1/σ of a Gaussian, or √π for one that gets the height 1.
func (p *problem) inverse(width float64) float64 {
	if width <= p.narrow {
		return math.SqrtPi
	}
	return 1 / width
}

// combine returns the point a + sign·b, for a sign of 1 or −1.
func (p *problem) combine(a int, sign int32, b int) (point int) {
	for axis := 2; axis >= 0; axis-- {
		n := int32(p.modes.Grid.Size[axis])
		k := p.coordinates[a][axis] + sign*p.coordinates[b][axis]
		if k < 0 {
			k += n
		} else if k >= n {
			k -= n
		}
		point = point*int(n) + int(k)
	}
	return point
}

func (p *problem) stars() int { return len(p.points) }

// modeOf returns the mode at star·bands + band.
func (p *problem) modeOf(slot int) int {
	return p.points[slot/p.modes.Bands]*p.modes.Bands + slot%p.modes.Bands
}

// firstPartners returns, for each sign s₁, the point q₁ with q + s₁q₁ = Q.
func (p *problem) firstPartners(star, momentum int) [signs]int {
	absorbed := p.combine(momentum, -1, p.nearest[star])
	if points := p.modes.Grid.Points(); p.shifted {
		return [signs]int{points + absorbed, 2*points + p.stars() + absorbed}
	}
	return [signs]int{absorbed, p.combine(p.nearest[star], -1, momentum)}
}

// scatters reports whether a mode gets a rate.
func (p *problem) scatters(mode int) bool {
	band := mode % p.modes.Bands
	return band >= p.firstBand && band < p.endBand && p.modes.Omega[mode] > 0 && p.modes.Omega[mode] <= p.omegaMax
}

// rateScale turns an irreducible mode's Σ f δ |V|²/(ω₁ ω₂ ω₃) into its rate.
func (p *problem) rateScale(irreducible int) float64 {
	mode, points := p.modeOf(irreducible), float64(p.modes.Grid.Points())
	if !p.scatters(mode) {
		return 0
	}
	return rateUnit / (points * points * p.modes.Omega[mode])
}

// occupationFactors returns a pair for each sign and mode, such that over the partners
// f/(ω₁ ω₂ ω₃) = Π pair[0] − Π pair[1].
func occupationFactors(thermal *phonon.Thermal) [][2]float64 {
	modes := len(thermal.Omega)
	factors := make([][2]float64, signs*modes)
	for mode, omega := range thermal.Omega {
		if n := thermal.Occupation[mode]; omega > softFrequency {
			factors[plus*modes+mode] = [2]float64{n / omega, (1 + n) / omega}
			factors[minus*modes+mode] = [2]float64{(1 + n) / omega, n / omega}
		}
	}
	return factors
}
