package refine

import (
	"math"
	"slices"

	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/phonon"
	"github.com/umklapp-bte/umklapp/internal/transport"
)

// Crossings is the heat that a grid misses where bands cross on its mirror planes.
type Crossings struct {
	Hidden     []linalg.Vec3 // see phonon.Modes.HiddenVelocities
	Rate       []float64     // of each irreducible mode, ps⁻¹
	Boundary   float64       // nm: the length whose |v|/L is part of those rates; 0 for none
	RTA, Kappa linalg.Mat3   // the grid's
}

// doubt returns the part of that heat which stays uncertain. The meshes off the axes find it well in the RTA. But the
// modes that hide it feed no others, which matters as far as the full solution is from the RTA.
func (c Crossings) doubt(hidden linalg.Mat3) linalg.Mat3 {
	const inRTA, perGain = 0.05, 3
	part := inRTA
	if rta := c.RTA.Trace(); rta > 0 {
		part += perGain * math.Abs(c.Kappa.Trace()/rta-1)
	}
	return magnitudes(hidden).Scale(min(part, 1))
}

// each visits the irreducible modes that hide a velocity, with their new rate and what their stars add to κ.
// Their lifetimes are those of the RTA, longer by as much as the grid's κ along that velocity is above its RTA.
func (c Crossings) each(thermal *phonon.Thermal, visit func(mode int, rate float64, kappa linalg.Mat3)) {
	for i, w := range c.Hidden {
		if w == (linalg.Vec3{}) {
			continue
		}
		gain := 1.0
		if inRTA := w.Dot(c.RTA.Apply(w)); inRTA > 1e-6*w.Dot(w)*c.RTA.Trace() {
			gain = w.Dot(c.Kappa.Apply(w)) / inRTA
		}
		mode := thermal.Representative(i)
		v, rate := thermal.Velocity[mode], c.Rate[i]
		if c.Boundary > 0 {
			rate += (v.Add(w).Norm() - v.Norm()) / c.Boundary
		}
		after := v.Add(w).Outer(v.Add(w)).Scale(transport.Lifetime(rate))
		before := v.Outer(v).Scale(transport.Lifetime(c.Rate[i]))
		capacity := thermal.Conductance() * thermal.Capacity(mode) * thermal.Multiplicity(i)
		visit(i, rate, after.Sub(before).Scale(gain*capacity))
	}
}

// trace is that of all the missing κ.
func (c Crossings) trace(thermal *phonon.Thermal) (sum float64) {
	c.each(thermal, func(_ int, _ float64, kappa linalg.Mat3) { sum += kappa.Trace() })
	return sum
}

// addCrossings gives the grid's carriers their hidden velocities, and the κ that goes with those.
func (f *refinement) addCrossings() {
	f.Carriers = slices.Clone(f.Carriers)
	f.Crossings.each(f.thermal, func(mode int, rate float64, kappa linalg.Mat3) {
		c := &f.Carriers[mode]
		kappa = f.average(kappa)
		c.Rate = rate
		c.Velocity = c.Velocity.Add(f.Crossings.Hidden[mode])
		c.Kappa = model.VoigtOf(model.TensorOf(c.Kappa).Add(kappa))
		f.hidden = f.hidden.Add(kappa)
	})
}
