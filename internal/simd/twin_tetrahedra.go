package simd

import (
	"math"
	"slices"
)

// The 24 tetrahedra that meet at a grid point reach 14 neighbours.
const (
	// Neighbours counts e₀…e₃, then e₀ + e₁, e₀ + e₂ and e₀ + e₃, then their opposites. The four eᵢ add up to 0.
	Neighbours = 14
	// TetrahedraAtPoint counts the tetrahedra.
	TetrahedraAtPoint = 24
	// FlatTetrahedron is the range of frequencies, in rad/ps, up to which a tetrahedron has no weight.
	// Its corners are then equal by symmetry, and its δ is a spike whose height follows rounding errors.
	FlatTetrahedron = 1e-5
)

// SelectTetrahedra is SelectGaussians for tetrahedra. The tables are [1 + Neighbours][stride]: ω, then its rise to each
// neighbour. As one partner steps to a neighbour the other steps back, and σ is the most that this moves the centre.
// A process is allowed if Δ² < σ².
func (t twin) SelectTetrahedra(masks []uint32, variances, first, one, two []float64, bands, stride int) {
	lanes := int(t)
	vectors := (bands + lanes - 1) / lanes
	clear(masks[:bands*vectors])
	for j := range bands {
		for k := range vectors * lanes {
			var sum, difference float64
			for n := range Neighbours {
				forth := one[(1+n)*stride+j]
				back := two[(1+(n+Neighbours/2)%Neighbours)*stride+k]
				sum = max(sum, (forth+back)*(forth+back))
				difference = max(difference, (forth-back)*(forth-back))
			}
			centres := [Channels]float64{one[j] + two[k], two[k] - one[j], one[j] - two[k]}
			for channel, variance := range [Channels]float64{sum, difference, difference} {
				word := j*vectors + k/lanes
				bit := channel*lanes + k%lanes
				variances[Channels*lanes*word+bit] = variance
				for _, omega := range first {
					if delta := omega - centres[channel]; delta*delta < variance {
						masks[word] |= 1 << bit
					}
				}
			}
		}
	}
}

// TetrahedronRoom is how many numbers of room Tetrahedra and BundleTetrahedra need for a list of that length.
func TetrahedronRoom(processes, lanes int) int {
	return (4*(processes+1)+TetrahedronRecord+2)*lanes + 16
}

// Tetrahedra is Gaussians with δ = Height/Inverse · Σ CornerWeight over the 24 tetrahedra, in the lanes with |x| < 1.
// As the first partner steps to a neighbour, the centre gains its rise for emission, and loses it for absorption.
// It also gains second times the rise of the second partner, which steps back. records has those of all modes.
func (t twin) Tetrahedra(out, totals, first []float64, list []Process, records []float64, second float64, _ []float64) {
	lanes := int(t)
	for p := range list {
		process := &list[p]
		one := records[int(process.First)*TetrahedronRecord:]
		two := records[int(process.Second)*TetrahedronRecord:]
		for l, omega := range first[:lanes] {
			delta, own := 0.0, process.Centre-omega
			if x := own * process.Inverse; x*x < 1 {
				delta = sumTetrahedra(own, process.Emit-process.Absorb, one, second, two, false)
				delta *= process.Height / process.Inverse
			}
			out[p*lanes+l] = process.Scale * delta
			totals[l] += process.Absorb * delta
			totals[lanes+l] += process.Emit * delta
		}
	}
}

// sumTetrahedra is Σ CornerWeight over the 24 tetrahedra at a point, where f is own. At a neighbour f is higher by
// signOne times the rise of the record one, plus signTwo times that of two in the opposite direction.
// If mirrored, two is the record at −q₂.
func sumTetrahedra(own, signOne float64, one []float64, signTwo float64, two []float64, mirrored bool) (sum float64) {
	var values [Neighbours]float64
	for n := range values {
		back := (n + Neighbours/2) % Neighbours
		if mirrored {
			back = n
		}
		values[n] = signOne*one[RisePlace(n)] + signTwo*two[RisePlace(back)] + own
	}
	for n := range TetrahedraAtPoint {
		corners := Corners(n)
		sum += CornerWeight(own, [3]float64{values[corners[0]], values[corners[1]], values[corners[2]]})
	}
	return sum
}

// Corners returns the neighbours that are the other corners of the n-th tetrahedron at a point.
// They are eᵢ, eᵢ + eⱼ and −eₗ, for unequal i, j and l.
func Corners(n int) [3]int {
	const back = Neighbours / 2
	i, step := n%4, n/8
	j := (i + 1 + step) % 4
	l := (i + 1 + (step+1+n/4%2)%3) % 4
	if i == 0 || j == 0 {
		return [3]int{i, 3 + i + j, back + l}
	}
	return [3]int{i, back + 3 + (6 - i - j), back + l} // eᵢ + eⱼ is opposite to the sum of the other two
}

// CornerWeight is the mean of λ δ(f) over a tetrahedron, where f is linear with the given values at the corners,
// and λ is linear, 1 at the own corner and 0 at the others. That is the divided difference of max(f, 0)³ on the
// corners' values with the own one taken twice, here in forms that subtract nothing.
func CornerWeight(own float64, others [3]float64) float64 {
	if !math.Signbit(own) {
		others = [3]float64{-others[0], -others[1], -others[2]}
	}
	slices.Sort(others[:])
	p := math.Abs(own)
	a := others[0]
	b := others[1]
	c := others[2]
	ap := a + p
	bp := b + p
	cp := c + p
	switch {
	case c <= 0 || max(cp, c-a) <= FlatTetrahedron:
		return 0
	case b <= 0:
		return c * c * c / (cp * cp * (c - a) * (c - b))
	case a <= 0:
		return ((b*cp+c*bp)*p*c*(b-a) - a*b*b*cp*cp) / (bp * bp * cp * cp * (c - a) * (b - a))
	}
	return p * p * (a*bp*cp + ap*(b*cp+c*bp)) / (ap * ap * bp * bp * cp * cp)
}
