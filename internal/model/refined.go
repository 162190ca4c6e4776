package model

import "github.com/umklapp-bte/umklapp/internal/linalg"

// Refined is κ with the sum over the modes refined, level by level, where a grid errs. The partners of each mode still
// come from that grid, which is level 0. Conductivities are in W/(m K).
type Refined struct {
	Levels []linalg.Mat3 // κ with the levels up to each
	// Kappa adds the estimate of all further levels, and what the levels miss by the slow modes on axes and mirror
	// planes. Uncertainty is that of these additions.
	Kappa, Uncertainty linalg.Mat3
	// LongWaves is the part of Kappa that was found more than two levels below the grid and the thermal waves.
	// Those modes scatter in shells of partners that are far thinner than the grid's spacing.
	LongWaves linalg.Mat3
	// Diverges says that the levels' contributions do not fall, so that Kappa has no further levels.
	Diverges bool
	// StalledAt, unless it is 0, is the frequency in rad/ps below which the contributions stopped falling, after they
	// had become small. Kappa continues the levels above it.
	StalledAt float64
	// Unstable says that some refined modes are imaginary, and so are left out.
	Unstable bool

	Carriers  []Carrier     // of all levels; their shares add up to Kappa
	Rotations []linalg.Mat3 // the grid's group: a carrier stands for its images under them, in equal parts
}

// Carrier is an irreducible mode of some level, with its weight.
type Carrier struct {
	Omega    float64     // rad/ps
	Velocity linalg.Vec3 // km/s
	// Capacity is the heat capacity of all that it stands for, scaled so that Capacity · v² · τ is in W/(m K).
	Capacity float64
	Rate     float64 // 1/τ from all mechanisms, ps⁻¹
	Kappa    Voigt   // its share, averaged over the grid's group
}

// Lifetime is the τ, in ps, that would give the carrier's share in the RTA. It may be negative.
func (c *Carrier) Lifetime() float64 {
	if weight := c.Capacity * c.Velocity.Dot(c.Velocity); weight > 0 {
		return (c.Kappa[0] + c.Kappa[1] + c.Kappa[2]) / weight
	}
	return 0
}

// FreePath is the mean free path along the velocity, in nm.
func (c *Carrier) FreePath() float64 { return c.Lifetime() * c.Velocity.Norm() }

// Limit is κ on an infinitely fine grid, in W/(m K): each element is Kappa ± Uncertainty.
// The uncertainty is a calibrated bound, not a standard deviation. The JSON names are released.
type Limit struct {
	Kappa       linalg.Mat3 `json:"kappa"`
	Uncertainty linalg.Mat3 `json:"uncertainty"`
	// Diverges says that κ has no limit. Kappa is then a lower bound, and Uncertainty is as large.
	Diverges bool `json:"diverges,omitempty"`
}

// significant is the share of the largest diagonal element of κ below which another need not settle.
const significant = 1e-3

// Relative returns the largest ratio of a diagonal element of a difference to that of κ, among the significant ones.
func Relative(difference, kappa linalg.Mat3) (largest float64) {
	size := func(m *linalg.Mat3, i int) float64 { return max(m[i][i], -m[i][i]) }
	floor := significant * max(size(&kappa, 0), size(&kappa, 1), size(&kappa, 2))
	for i := range 3 {
		if size(&kappa, i) > floor {
			largest = max(largest, size(&difference, i)/size(&kappa, i))
		}
	}
	return largest
}

// Relative returns the largest uncertainty of a significant diagonal element, relative to the element.
func (l *Limit) Relative() float64 { return Relative(l.Uncertainty, l.Kappa) }
