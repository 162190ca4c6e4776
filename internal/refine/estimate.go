package refine

import (
	"math"

	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/phonon"
)

// estimateWindow bounds the part of the sum that GridError models.
func estimateWindow() crystal.Window { return crystal.Window{Radius: 1.7, Blur: 0.45} }

// GridError estimates (limit − κ)/limit for the mean of a solution's κ over the sampled axes, from what the run has.
//
// Each acoustic mode near Γ stands for its whole ray: its velocity stays, and its frequency and each of its rates
// follow a power of q. The error is the integral of those rays, less their sum over the grid,
// and what the crossings hide.
func GridError(thermal *phonon.Thermal, scattering []model.Scattering, crossings Crossings) float64 {
	grid, metric, window := thermal.Grid, thermal.Grid.Metric(), estimateWindow()
	var shell []float64 // the distances of the points within the window
	var rays []ray
	type place struct {
		star     int
		distance float64
	}
	raysAt := map[place]int{} // the images of a mode share their ray
	points := 0.0
	metric.Within(linalg.Vec3{}, window.Reach(), func(k [3]int, distance float64) {
		point := grid.Index(k)
		if point == 0 {
			return
		}
		shell = append(shell, distance)
		weight := window.At(distance)
		points += weight
		place := place{int(grid.StarOf[point]), math.Round(1e6 * distance)}
		if _, known := raysAt[place]; !known {
			raysAt[place] = len(rays)
			for band := range acousticBands {
				r := ray{distance: distance, omega: thermal.Omega[point*thermal.Bands+band]}
				for _, s := range scattering {
					r.rates[longWavePower(s.Name)] += s.Rate[place.star*thermal.Bands+band]
				}
				rays = append(rays, r)
			}
		}
		for band, v := range thermal.Velocity[point*thermal.Bands:][:acousticBands] {
			rays[raysAt[place]+band].squares += weight * v.Dot(v)
		}
	})
	if points == 0 {
		return 0
	}
	carried := func(distance float64) (sum float64) {
		for i := range rays {
			sum += rays[i].at(distance, thermal.Temperature)
		}
		return window.At(distance) * sum * thermal.Conductance() / points
	}
	missing := integrate(carried, window.Reach(), metric.Dimensions())
	missing *= (1 + points) / integrate(window.At, window.Reach(), metric.Dimensions()) // the density of the points
	known := map[float64]float64{}
	for _, distance := range shell {
		distance = math.Round(1e6*distance) / 1e6
		if _, found := known[distance]; !found {
			known[distance] = carried(distance)
		}
		missing -= known[distance]
	}
	missing = beyondRays*missing + crossings.trace(thermal)
	if limit := crossings.Kappa.Trace() + missing; limit > 0 {
		return missing / limit
	}
	return 0
}

// CanEstimate reports whether [GridError] suits a grid. Steps along very skewed cell vectors make its window so long
// that the estimate would take longer than the run.
func CanEstimate(grid *crystal.Grid) bool {
	const mostSpacings = 16
	extent := grid.Metric().Extent(estimateWindow().Reach())
	return max(extent[0], extent[1], extent[2]) <= mostSpacings
}

// longWavePower is the power of ω with which a mechanism's rate vanishes toward Γ: 0, 2 or 4.
// A rate that the estimate does not know is taken to stay.
func longWavePower(mechanism string) int {
	return map[string]int{model.ThreePhonon: 2, model.FourPhonon: 2, model.Isotope: 4}[mechanism]
}

// anharmonicPower takes the place of the 2, since some transverse waves are damped as ω.
const anharmonicPower = 1.75

// beyondRays makes up for the slow modes on the axes and mirror planes, where a grid's points crowd.
// It was calibrated: see docs/converge.md.
const beyondRays = 1.35

// ray is a mode near Γ.
type ray struct {
	distance, omega float64
	squares         float64    // Σ v² over its images, each with its window
	rates           [5]float64 // by their power
}

// at is the weighted C v² τ on the ray, at a distance from Γ and a temperature in K.
func (r *ray) at(distance, temperature float64) float64 {
	s := distance / r.distance
	rate := r.rates[0] + r.rates[2]*math.Pow(s, anharmonicPower) + r.rates[4]*s*s*s*s
	if !(r.omega > 0 && rate > 0) {
		return 0
	}
	return r.squares * phonon.Capacity(s*r.omega, temperature) / rate
}

// integrate returns ∫ f(r) r^(dimensions − 1) dr, from 1/4096 of reach up to it, in equal steps of ln r.
func integrate(f func(r float64) float64, reach float64, dimensions int) (sum float64) {
	const steps, span = 48, 12 * math.Ln2
	for i := range steps {
		r := reach * math.Exp(-span*(float64(i)+0.5)/steps)
		sum += f(r) * math.Pow(r, float64(dimensions)) * span / steps
	}
	return sum
}
