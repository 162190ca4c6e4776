package refine

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/memory"
	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/mpi"
	"github.com/umklapp-bte/umklapp/internal/parallel"
	"github.com/umklapp-bte/umklapp/internal/phonon"
	"github.com/umklapp-bte/umklapp/internal/transport"
)

// The points of every level crowd on the axes and mirror planes, where bands touch and modes are slower than just
// beside them. Each level repeats that error around Γ, so it falls only as the spacing does.
//
// It lies in the velocities, which cost little. So the lifetime is modelled as a smooth function of the frequency, and
// C τ(ω) v v is summed twice: over the levels' own points, and over finer meshes that lie on no axis or plane.
// The difference corrects κ. It vanishes on a fine grid, whatever the model.

const (
	// copies is how many shifted meshes make such a finer one.
	copies = 11
	// batches is the most ranks that share their phonons.
	batches = 16
	// binWidth and smoothing are in ln ω: the step of a spectrum, and the standard deviation of the model's kernel.
	binWidth  = 0.05
	smoothing = 0.2
	// A spectrum reaches from e^lowestLog rad/ps over so many bins, which is to 3000 rad/ps.
	lowestLog = -14
	bins      = 440
)

// moments are sums of v v/ω² and v v/|v|ω². The second is how κ follows v where a boundary sets the lifetime.
type moments [2]linalg.Mat3

// spectrum has the moments of some modes by frequency, with weights in points of the grid.
type spectrum [bins]moments

// binsOf returns the lower of the two bins that share a frequency, and the part of each.
func binsOf(omega float64) (bin int, parts [2]float64) {
	x := min(max((math.Log(omega)-lowestLog)/binWidth, 0), bins-2)
	rest := x - math.Floor(x)
	return int(x), [2]float64{1 - rest, rest}
}

func (s *spectrum) addMode(weight, omega float64, v linalg.Vec3) {
	speed := v.Norm()
	if !(weight > 0 && omega > 0 && speed > 0) {
		return
	}
	bin, parts := binsOf(omega)
	for i, part := range parts {
		part *= weight / (omega * omega)
		s[bin+i][0].AddOuter(part, &v, &v)
		s[bin+i][1].AddOuter(part/speed, &v, &v)
	}
}

func (s *spectrum) add(other *spectrum, factor float64) {
	for bin := range s {
		for i := range s[bin] {
			s[bin][i] = s[bin][i].Add(other[bin][i].Scale(factor))
		}
	}
}

// offAxes returns the finer mesh of a level, in planes. It is a lattice of shifted copies of the level before, and
// covers the window around Γ that the level takes over. For level 0 they are copies of the whole grid.
// No two copies share a plane across an axis or a diagonal, so they resolve narrow crossings beside the mirrors.
func (r *refiner) offAxes(windows gammaWindows, number int) (planes []phonon.Mesh) {
	stride := [3]float64{1, 3, 5}                 // from copy to copy, in 1/copies of a step
	generic := [3]float64{0.0745, 0.0610, 0.0455} // in steps: keeps the first copy off the axes
	for i := range copies {
		mesh := phonon.Mesh{Divisions: r.modes.Grid.Size, Size: [3]int{1, 1, 1}, Velocities: true}
		across := 0
		for axis, extent := range r.metric.Extent(windows.at(max(0, number-1)).Reach()) {
			if !r.metric.Sampled[axis] {
				continue
			}
			across = axis
			divisions := mesh.Divisions[axis] << max(0, number-1)
			_, first := math.Modf(float64(i)*stride[axis]/copies + generic[axis])
			mesh.Divisions[axis], mesh.Size[axis] = divisions, divisions
			if half := int(extent) + 1; number > 0 && 2*half < divisions {
				first -= float64(half)
				mesh.Size[axis] = 2 * half
			}
			mesh.Origin[axis] = first / float64(divisions)
		}
		for layer := range mesh.Size[across] {
			plane := mesh
			plane.Size[across] = 1
			plane.Origin[across] += float64(layer) / float64(mesh.Divisions[across])
			planes = append(planes, plane)
		}
	}
	return planes
}

// shell is the part of the sum that a level keeps from the windows around Γ, on the meshes off the axes.
// Level 0 also has all the optical bands.
type shell struct {
	spectrum
	unstable bool // it has imaginary modes, beside which the velocities have no bound
}

// shellName tells the shells apart.
type shellName struct {
	windows gammaWindows
	number  int
}

// shellOf returns that of a level. Refinements with the same windows share it, and the ranks share the work.
func (r *refiner) shellOf(ctx context.Context, name shellName) (*shell, error) {
	if known := r.shells[name]; known != nil {
		return known, nil
	}
	world, planes := mpi.From(ctx), r.offAxes(name.windows, name.number)
	var own []int // the planes form a fixed number of batches, so that the order of the sums is fixed
	for i := range planes {
		if i%batches%world.Size() == world.Rank() {
			own = append(own, i)
		}
	}
	parts, errs := make([]shell, len(own)), make([]error, len(own))
	parallel.For(r.Probe.Threads, len(own), func(_, i int) {
		errs[i] = r.addMesh(ctx, &parts[i], planes[own[i]], name)
	})
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	sum, ofBatches := &shell{}, make([]spectrum, batches)
	for i := range parts {
		ofBatches[own[i]%batches].add(&parts[i].spectrum, 1)
		sum.unstable = sum.unstable || parts[i].unstable
	}
	err := world.Sum(memory.AsFloats(ofBatches))
	if err != nil {
		return nil, err
	}
	for i := range ofBatches {
		sum.add(&ofBatches[i], r.volume(max(0, name.number-1))/copies)
	}
	sum.unstable, err = world.Any(sum.unstable)
	r.shells[name] = sum
	return sum, err
}

// addMesh adds the modes of a mesh, each with the part of the sum that a level keeps there.
func (r *refiner) addMesh(ctx context.Context, to *shell, mesh phonon.Mesh, name shellName) error {
	windows, number := name.windows, name.number
	box := r.modes.Grid.Box(mesh.Size)
	kept := make([]float64, box.Points())
	mesh.Wanted = make([]bool, len(kept))
	for point := range kept {
		position := linalg.Floats(box.Coordinates(point))
		for axis, n := range r.modes.Grid.Size {
			position[axis] = float64(n) * (mesh.Origin[axis] + position[axis]/float64(mesh.Divisions[axis]))
		}
		kept[point] = r.withinGamma(windows, number, position) - r.withinGamma(windows, number+1, position)
		mesh.Wanted[point] = number == 0 || kept[point] > 0
	}
	if !slices.Contains(mesh.Wanted, true) {
		return nil
	}
	modes, err := r.collisions.Meshes().Solve(ctx, mesh)
	if err != nil {
		return err
	}
	for mode, omega := range modes.Omega {
		weight := kept[mode/modes.Bands]
		if mode%modes.Bands >= acousticBands {
			weight = float64(1 - min(1, number))
		}
		to.addMode(weight, omega, modes.Velocity[mode])
		to.unstable = to.unstable || weight > 0 && omega < 0
	}
	return nil
}

// missedByVelocities returns what the levels miss of κ in the RTA, outside the last one's window around Γ.
// It stops short of the first level with imaginary modes.
// The same is missing from the full solution, whose other terms are linear in v, and so smooth over bands that touch.
func (f *refinement) missedByVelocities(ctx context.Context) (missed linalg.Mat3, err error) {
	levels := len(f.trees[acoustic].levels)
	var excess spectrum // of the finer meshes over the levels
	for number := range levels {
		shell, err := f.shellOf(ctx, shellName{f.windows, number})
		if err != nil || shell.unstable && number == 0 {
			return missed, err
		}
		if shell.unstable {
			levels = number
			break
		}
		excess.add(&shell.spectrum, 1)
	}
	var own spectrum
	var lifetimes lifetimeModel
	for group, t := range f.trees {
		t.eachKept(func(number int, n *node, weight float64) {
			outside := 1.0
			if group == acoustic {
				outside -= f.withinGamma(f.windows, levels, inGridSteps(n.k, number))
			}
			for _, c := range n.carriers {
				own.addMode(weight*outside, c.Omega, c.Velocity)
				lifetimes.add(scaled(c, weight), f.Crossings.Boundary)
			}
		})
	}
	excess.add(&own, -1)
	for bin := range excess {
		if excess[bin] == (moments{}) {
			continue
		}
		capacity := phonon.Capacity(math.Exp(lowestLog+binWidth*float64(bin)), f.thermal.Temperature)
		for i, factor := range lifetimes.at(bin) {
			missed = missed.Add(excess[bin][i].Scale(f.thermal.Conductance() * capacity * factor))
		}
	}
	return f.average(missed), nil
}

// lifetimeModel has, by frequency, the trace of each of the moments with the carriers' capacities, and the part of
// κ in the RTA that goes with it.
type lifetimeModel [bins][2]struct{ moment, kappa float64 }

// add takes in a carrier whose rate includes |v|/boundary, unless that length is 0.
func (m *lifetimeModel) add(c model.Carrier, boundary float64) {
	speed := c.Velocity.Norm()
	if !(c.Omega > 0 && speed > 0) {
		return
	}
	lifetime, byBoundary := transport.Lifetime(c.Rate), 0.0
	if boundary > 0 {
		byBoundary = min(1, lifetime*speed/boundary)
	}
	bin, parts := binsOf(c.Omega)
	for i, part := range parts {
		carried, to := part*c.Capacity*speed*speed, &m[bin+i]
		to[0].moment += carried / (c.Omega * c.Omega)
		to[0].kappa += carried * lifetime * (1 - byBoundary)
		to[1].moment += carried / (c.Omega * c.Omega * speed)
		to[1].kappa += carried * lifetime * byBoundary
	}
}

// at returns the factor of each moment in a bin, as a mean over the frequencies around it.
func (m *lifetimeModel) at(bin int) (factors [2]float64) {
	const reach = int(6 * smoothing / binWidth)
	for i := range factors {
		var moment, kappa float64
		for other := max(0, bin-reach); other < min(bins, bin+reach+1); other++ {
			x := float64(other-bin) * binWidth / smoothing
			weight := math.Exp(-x * x / 2)
			moment += weight * m[other][i].moment
			kappa += weight * m[other][i].kappa
		}
		if moment > 0 {
			factors[i] = kappa / moment
		}
	}
	return factors
}

// corrected adds what the velocities missed to a result, and to its carriers in proportion to their shares.
func corrected(found model.Refined, missed linalg.Mat3) model.Refined {
	total, more := found.Kappa.Trace(), model.VoigtOf(missed)
	if !(total > 0) {
		return found
	}
	for i := range found.Carriers {
		c := &found.Carriers[i]
		part := model.TensorOf(c.Kappa).Trace() / total
		c.Capacity *= 1 + missed.Trace()/total
		for j := range c.Kappa {
			c.Kappa[j] += part * more[j]
		}
	}
	found.Kappa = found.Kappa.Add(missed)
	return found
}
