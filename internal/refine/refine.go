// Package refine corrects a grid's sum over the modes that carry heat, which errs near Γ, where lifetimes grow.
//
// Level 0 is the grid. Each further level has half the spacing of the one before, and takes over the part of the sum
// within smooth windows: around Γ, and around any point whose own error matters. Its modes take their partners from
// the grid. The deep levels each have about as many points, so the cost grows as the logarithm of the accuracy.
//
// Beyond the RTA, a refined mode is fed by the grid's solution F₀, interpolated. With b = ωv and the residual
// r = b − Γ F₀ + W F₀, it carries (C/ω²)(b F₀ + F₀ r + r r/Γ). That is the variational form of κ after one more step
// of the iteration, so an error of F₀ enters in the second order.
package refine

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/phonon"
	"github.com/umklapp-bte/umklapp/internal/scatter"
	"github.com/umklapp-bte/umklapp/internal/transport"
)

// Solution is the grid's, at one temperature and with one variant of the scattering.
type Solution struct {
	T, Variant int // as scatter.Probed counts them
	Kappa      linalg.Mat3
	Carriers   []model.Carrier // of each irreducible mode
	Field      []linalg.Vec3   // F₀ on the whole grid; nil in the RTA
	Crossings  Crossings
}

// Settings say how far to go.
type Settings struct {
	Tolerance float64 // relative, of the whole calculation, of which the remainder gets a part
	// Probe has the temperatures and the hardware. The other fields are set for each level.
	Probe scatter.Probe
}

// acousticBands is how many bands the window around Γ refines.
const acousticBands = 3

// refiner is what the refinements of one pass share.
type refiner struct {
	Settings
	collisions *scatter.Collisions
	modes      *phonon.Modes
	metric     *crystal.Metric
	average    func(linalg.Mat3) linalg.Mat3
	step       float64              // rad/ps: the least frequency of the modes next to Γ
	shells     map[shellName]*shell // those that shellOf has found
}

// Refine returns the refinement of each solution. Under MPI all ranks make the same call.
// Solutions share the work on their modes, but none changes a digit of another.
func Refine(
	ctx context.Context, collisions *scatter.Collisions, solutions []Solution, settings Settings,
) ([]model.Refined, error) {
	modes := collisions.Modes
	r := &refiner{
		Settings: settings, collisions: collisions, modes: modes, metric: modes.Grid.Metric(),
		average: transport.Averager(modes.Grid.Rotations), shells: map[shellName]*shell{},
	}
	r.step = r.firstFrequency()
	var all []*refinement
	for _, solution := range solutions {
		all = append(all, r.begin(solution))
	}
	for level, active := 1, slices.Clone(all); len(active) > 0; level++ {
		if err := r.addLevels(ctx, active, level); err != nil {
			return nil, err
		}
		active = slices.DeleteFunc(active, (*refinement).assess)
	}
	var results []model.Refined
	for _, one := range all {
		missed, err := one.missedByVelocities(ctx)
		if err != nil {
			return nil, err
		}
		results = append(results, corrected(one.result(), missed))
	}
	return results, nil
}

// firstFrequency returns the least positive frequency among the acoustic modes next to Γ.
func (r *refiner) firstFrequency() float64 {
	least := slices.Max(r.modes.Omega)
	r.metric.Within(linalg.Vec3{}, neighbourReach, func(k [3]int, _ float64) {
		for _, omega := range r.modes.Omega[r.modes.Grid.Index(k)*r.modes.Bands:][:acousticBands] {
			if omega > 0 {
				least = min(least, omega)
			}
		}
	})
	return least
}

// levelsToResolve is how many halvings bring the first frequency down to so many kT/ħ.
func (r *refiner) levelsToResolve(temperature, multiple float64) int {
	thermal := multiple * phonon.Boltzmann * temperature / phonon.Hbar
	return max(0, int(math.Ceil(math.Log2(r.step/thermal))))
}

// The partners' spacing is halved until their first frequency is at most zoomTo · kT/ħ. That goes in steps of
// zoomStep, so that neighbouring temperatures share their work.
const (
	zoomTo   = 1.5
	zoomStep = 2
	mostZoom = 6
)

func (f *refinement) zoom() int {
	return min(mostZoom, linalg.RoundUp(f.levelsToResolve(f.thermal.Temperature, zoomTo), zoomStep))
}

// addLevels gives each active refinement its next level.
func (r *refiner) addLevels(ctx context.Context, active []*refinement, level int) error {
	for zoom := 0; zoom <= mostZoom; zoom += zoomStep {
		alike := slices.DeleteFunc(slices.Clone(active), func(f *refinement) bool { return f.zoom() != zoom })
		for group := 0; group < groups && len(alike) > 0; group++ {
			if err := r.addLevel(ctx, alike, group, level); err != nil {
				return err
			}
		}
	}
	return nil
}

// addLevel gives one group of bands its next level, in some refinements with the same zoom.
func (r *refiner) addLevel(ctx context.Context, active []*refinement, group, level int) error {
	probe := r.Probe
	probe.Stage = fmt.Sprintf("refining, level %d", level)
	probe.FirstBand, probe.Bands = r.bandsOf(group)
	probe.Zoom = active[0].zoom()
	probe.Thermals = nil
	probe.OwnVelocities = true

	index := map[[3]int]int{} // of each point among the probe's
	type place struct{ t, field int }
	places := make([]place, len(active))
	for i, one := range active {
		missing := one.trees[group].grow()
		if len(missing) == 0 {
			continue
		}
		for _, node := range missing {
			if _, listed := index[node.k]; !listed {
				index[node.k] = len(probe.Points)
				probe.Points = append(probe.Points, r.waveVector(node.k, level))
			}
		}
		places[i].t, places[i].field = one.join(&probe)
	}
	if len(probe.Points) == 0 {
		return nil
	}
	r.padFields(&probe)
	probed, err := r.collisions.At(ctx, probe)
	if err != nil {
		return err
	}
	for i, one := range active {
		var rates []float64
		for _, node := range one.trees[group].missing() {
			if rates == nil {
				rates = probed.Rates(places[i].t, one.Variant)
			}
			for band := range probe.Bands {
				mode := index[node.k]*probe.Bands + band
				m := refinedMode{
					q: r.waveVector(node.k, level), band: probe.FirstBand + band,
					omega: probed.Omega[mode], velocity: probed.Velocity[mode], rate: rates[mode],
				}
				if one.Field != nil {
					m.fed = probed.Products[places[i].t][places[i].field][mode]
				}
				node.carriers = append(node.carriers, one.carrierOf(m))
			}
		}
	}
	return nil
}

// join adds the refinement's temperature and its field to a probe, and returns their places.
func (f *refinement) join(probe *scatter.Probe) (t, field int) {
	t = slices.Index(probe.Thermals, f.thermal)
	if t < 0 {
		t = len(probe.Thermals)
		probe.Thermals = append(probe.Thermals, f.thermal)
		probe.Fields = append(probe.Fields, nil)
	}
	if f.Field != nil {
		probe.Fields[t] = append(probe.Fields[t], f.Field)
	}
	return t, len(probe.Fields[t]) - 1
}

// padFields gives every temperature of a probe as many fields as any has, or leaves it none.
func (r *refiner) padFields(probe *scatter.Probe) {
	longest := slices.MaxFunc(probe.Fields, func(a, b [][]linalg.Vec3) int { return len(a) - len(b) })
	for t, fields := range probe.Fields {
		probe.Fields[t] = append(fields, longest[len(fields):]...)
	}
	if len(longest) == 0 {
		probe.Fields = nil
	}
}

// The groups of bands, which have windows of their own.
const (
	acoustic = iota
	optical
	groups
)

func (r *refiner) bandsOf(group int) (first, count int) {
	if group == acoustic {
		return 0, acousticBands
	}
	return acousticBands, r.modes.Bands - acousticBands
}

// waveVector returns a point of a level in reciprocal lattice vectors.
func (r *refiner) waveVector(k [3]int, level int) (q linalg.Vec3) {
	for axis, n := range r.modes.Grid.Size {
		q[axis] = float64(k[axis]) / float64(n<<level)
	}
	return q
}

// refinedMode is what a probe has found of a mode.
type refinedMode struct {
	q           linalg.Vec3
	band        int
	omega, rate float64
	velocity    linalg.Vec3
	fed         linalg.Vec3 // W F₀
}

// carrierOf gives a mode the weight of one point of the grid.
func (f *refinement) carrierOf(m refinedMode) model.Carrier {
	c := model.Carrier{Omega: m.omega, Velocity: m.velocity, Rate: m.rate}
	if m.omega <= 0 {
		f.found.Unstable = f.found.Unstable || m.omega < 0
		return c
	}
	c.Capacity = f.thermal.Conductance() * phonon.Capacity(m.omega, f.thermal.Temperature)
	lifetime := transport.Lifetime(m.rate)
	if lifetime == 0 {
		return c
	}
	var start linalg.Vec3 // F₀
	if f.Field != nil {
		scatter.Interpolate(f.modes.Grid, m.q, func(point int, weight float64) {
			start = start.Add(f.Field[point*f.modes.Bands+m.band].Scale(weight))
		})
	}
	drive := m.velocity.Scale(m.omega)
	residual := drive.Add(m.fed).Sub(start.Scale(m.rate))
	kappa := drive.Add(residual).Outer(start).Add(residual.Outer(residual).Scale(lifetime))
	c.Kappa = model.VoigtOf(f.average(kappa.Scale(c.Capacity / (m.omega * m.omega))))
	return c
}
