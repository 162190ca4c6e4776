package scatter

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/umklapp-bte/umklapp/internal/checkpoint"
	"github.com/umklapp-bte/umklapp/internal/compute"
	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/memory"
	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/parallel"
	"github.com/umklapp-bte/umklapp/internal/phonon"
)

// Probe asks for the scattering at any wave vectors. Their partners come from the grid, or from a copy of it that is
// shifted to conserve momentum. At a point of the grid the rates are those of a pass, unless there is a Zoom.
type Probe struct {
	Points []linalg.Vec3 // in reciprocal lattice vectors
	// Direction, unless it is zero, says that every point is Γ as it is approached along this Cartesian direction.
	Direction linalg.Vec3
	// FirstBand and Bands choose the bands. If Bands is 0 they are all taken.
	FirstBand, Bands int
	// Zoom is the most times that the partners' spacing is halved around a point near Γ.
	// It resolves the partners that matter when kT is below the grid's lowest frequencies.
	Zoom int
	// OwnVelocities keeps the grid's symmetry from being imposed on the velocities at its points, as elsewhere.
	OwnVelocities bool
	// Fields are vectors F on the whole grid with F(Sq) = S F(q), as [temperature][field][point·bands + band].
	// The operator's rows are applied to them, interpolated between the grid's points. They may be nil.
	Fields [][][]linalg.Vec3

	Thermals []*phonon.Thermal // at least one
	Runtime  *compute.Runtime  // its cores and cards do the work, on all ranks
	Threads  int
	Memory   int64  // bytes, which bound the threads; 0 for no bound
	Stage    string // names the work in the progress
}

// Places are a Probe's Points and its Direction.
type Places struct {
	Points    []linalg.Vec3
	Direction linalg.Vec3
}

// Probed is the answer to a Probe. Its arrays over the modes are at point·Bands + band − FirstBand.
type Probed struct {
	Bands    int
	Omega    []float64
	Velocity []linalg.Vec3
	Products [][][]linalg.Vec3 // W F, [temperature][field][mode]

	outputs []Output
	rates   [][][]float64 // [output][temperature][mode]
}

// Output is one array over the modes and the temperatures that a Prober fills.
type Output struct {
	Name    string // of the model.Scattering
	Variant int    // counts the values of a Local's parameter
	Error   bool   // it is the standard error of the output before
}

// Prober is a mechanism at work on a Probe.
type Prober struct {
	Outputs     []Output
	ThreadBytes int64
	// NewWorker returns one thread's function, which adds to the rates and the products of targets with one Shift.
	NewWorker func() func(ctx context.Context, targets []Target) error
	// Finish, unless it is nil, is called once no worker is running.
	Finish func() error
}

// Target is one wave vector of a probe, or an image of it under the grid's symmetry.
type Target struct {
	Q     linalg.Vec3 // in reciprocal lattice vectors, in the Brillouin zone
	Point int         // the nearest of the grid
	Shift linalg.Vec3 // from there to Q, in steps of the grid: each within ±½
	Star  int         // that of Point if there is no shift, and otherwise −1

	// These are of all the bands.
	Omega    []float64
	Velocity []linalg.Vec3
	Vectors  []complex128 // [band][3·atom + α]

	probe    *Probe
	index    int         // among the probe's points
	rotation linalg.Mat3 // takes the probe's point to Q
	rates    []float64   // [output][temperature][band], from the first output of the prober in hand
	products []float64   // [temperature][band][field][axis]
}

// Rates returns an output at the t-th temperature, for the probe's bands.
func (t *Target) Rates(output, temperature int) []float64 {
	p := t.probe
	return t.rates[(output*len(p.Thermals)+temperature)*p.Bands:][:p.Bands]
}

// Products returns W F as [field][axis], at the t-th temperature and for a band that counts from the probe's first.
func (t *Target) Products(temperature, band int) []float64 {
	p := t.probe
	return t.products[(temperature*p.Bands+band)*p.Sides():][:p.Sides()]
}

// Sides counts the components of the fields at one temperature.
func (p *Probe) Sides() int {
	if p.Fields == nil {
		return 0
	}
	return 3 * len(p.Fields[0])
}

// probeRecord is the kind of record that holds a target's results. The number is part of the checkpoint's format.
const probeRecord = 8

// targetsInTask is the most targets that a thread takes at once. More share their shifted copy better, and fewer share
// the threads better.
const targetsInTask = 8

// At finds the scattering at a probe's wave vectors. All ranks make the same call, and each gets the whole answer.
func (c *Collisions) At(ctx context.Context, probe Probe) (*Probed, error) {
	probe.Bands = cmp.Or(probe.Bands, c.Modes.Bands-probe.FirstBand)
	targets, err := c.newTargets(ctx, &probe)
	if err != nil {
		return nil, err
	}
	var probers []Prober
	var outputs []Output
	for _, scatterer := range c.scatterers {
		prober := scatterer.Prober(&probe)
		probers = append(probers, prober)
		outputs = append(outputs, prober.Outputs...)
	}
	modes := len(probe.Thermals) * probe.Bands
	size := modes * (len(outputs) + probe.Sides())
	results := make([]float64, len(targets)*size)
	for i := range targets {
		own := results[i*size:][:size]
		targets[i].rates, targets[i].products = own[:modes*len(outputs)], own[modes*len(outputs):]
	}

	step, stamp := probe.digest()
	ledger := probe.Runtime.NewLedger(ctx, len(targets), func(i int) []checkpoint.Entry {
		key := checkpoint.Key{
			Kind: probeRecord, Temperature: probe.Thermals[0].Temperature, Step: step, First: int32(i),
		}
		return []checkpoint.Entry{{Key: key, Stamp: stamp, Arrays: [][]float64{results[i*size:][:size]}}}
	})
	err = probe.run(ctx, probers, targets, ledger)
	for _, prober := range probers {
		if prober.Finish != nil {
			err = cmp.Or(err, prober.Finish())
		}
	}
	if err != nil {
		return nil, err
	}
	if err := ledger.Gather(results); err != nil {
		return nil, err
	}
	return probe.collect(targets, outputs), nil
}

// digest names the probe in a checkpoint.
func (p *Probe) digest() (step int32, stamp []float64) {
	arrays := [][]float64{
		{float64(p.FirstBand), float64(p.Bands), float64(p.Zoom)}, memory.AsFloats(p.Points), p.Direction[:],
	}
	for _, thermal := range p.Thermals {
		arrays[0] = append(arrays[0], thermal.Temperature)
	}
	for _, field := range slices.Concat(p.Fields...) {
		arrays = append(arrays, memory.AsFloats(field))
	}
	return digest(arrays)
}

// run does the targets that the checkpoint lacks.
func (p *Probe) run(ctx context.Context, probers []Prober, targets []Target, ledger *compute.Ledger) error {
	left, err := ledger.Resume()
	if err != nil {
		return err
	}
	var tasks [][]int
	for len(left) > 0 {
		n := 1
		for n < min(len(left), targetsInTask) && targets[left[n]].Shift == targets[left[0]].Shift {
			n++
		}
		tasks = append(tasks, left[:n])
		left = left[n:]
	}
	workers := make([][]func(context.Context, []Target) error, p.threadsFor(probers))
	job := compute.Job{Stage: p.Stage, Tasks: len(tasks), Threads: len(workers), CoresOnly: true}
	job.OnCore = func(thread, task int) error {
		var batch []Target
		for _, i := range tasks[task] {
			batch = append(batch, targets[i])
		}
		for i, prober := range probers {
			if len(workers[thread]) == i {
				workers[thread] = append(workers[thread], prober.NewWorker())
			}
			if err := cmp.Or(workers[thread][i](ctx, batch), ctx.Err()); err != nil {
				return err
			}
			for j := range batch {
				batch[j].rates = batch[j].rates[len(prober.Outputs)*len(p.Thermals)*p.Bands:]
			}
		}
		for _, i := range tasks[task] {
			ledger.Finish(i)
		}
		return nil
	}
	return p.Runtime.Run(ctx, job)
}

func (p *Probe) threadsFor(probers []Prober) int {
	bytes := int64(1)
	for _, prober := range probers {
		bytes += prober.ThreadBytes
	}
	return int(max(1, min(int64(p.Threads), cmp.Or(p.Memory, math.MaxInt64)/bytes)))
}

// newTargets finds the modes at each point's image, and sorts them so that those with one shift follow one another.
func (c *Collisions) newTargets(ctx context.Context, probe *Probe) ([]Target, error) {
	targets := make([]Target, len(probe.Points))
	errs := make([]error, len(targets))
	reciprocal := c.Modes.Cell.Reciprocal()
	zone := crystal.NewImageFinder(reciprocal)
	parallel.For(probe.Threads, len(targets), func(_, i int) {
		t := imageOf(c.Modes.Grid, probe.Points[i])
		t.probe, t.index = probe, i
		t.Q = t.Q.Add(linalg.Floats(zone.Shortest(reciprocal.Combine(t.Q), crystal.Tolerance, nil)[0]))
		errs[i] = c.findModes(ctx, &t)
		targets[i] = t
	})
	slices.SortStableFunc(targets, func(a, b Target) int { return slices.Compare(a.Shift[:], b.Shift[:]) })
	return targets, cmp.Or(errs...)
}

// shiftQuantum is what shifts are rounded to, so that equal ones compare as equal.
const shiftQuantum = 1.0 / (1 << 32)

// imageOf chooses, among the images of a wave vector, the one with the greatest shift and then the lowest point.
// So equivalent shifts become the same, and a point of the grid becomes its star's representative.
func imageOf(grid *crystal.Grid, q linalg.Vec3) (best Target) {
	var k linalg.Vec3
	for axis, n := range grid.Size {
		k[axis] = shiftQuantum * math.Round(q[axis]*float64(n)/shiftQuantum)
	}
	for rotation := range grid.Rotations {
		t := Target{rotation: grid.Rotations[rotation], Star: -1}
		var nearest [3]int
		for axis, x := range grid.Turn(rotation, k) {
			nearest[axis] = int(math.Ceil(x - 0.5))
			t.Shift[axis] = x - float64(nearest[axis])
			t.Q[axis] = x / float64(grid.Size[axis])
		}
		t.Point = grid.Index(nearest)
		if rotation == 0 || cmp.Or(slices.Compare(t.Shift[:], best.Shift[:]), best.Point-t.Point) > 0 {
			best = t
		}
	}
	if best.Shift == (linalg.Vec3{}) {
		best.Star = int(grid.StarOf[best.Point])
	}
	return best
}

func (c *Collisions) findModes(ctx context.Context, t *Target) (err error) {
	modes, point := c.Modes, t.Point
	one := [3]int{1, 1, 1}
	alone := phonon.Mesh{Origin: t.Q, Divisions: one, Size: one, Velocities: true}
	switch direction := t.probe.Direction; {
	case direction != linalg.Vec3{}:
		t.Star = -1 // these modes are not the grid's
		modes, err = c.Modes.SolveBesideGamma(ctx, direction, c.Kernels)
	case t.Star < 0:
		point = 0
		modes, err = c.Meshes().Solve(ctx, alone)
	}
	if err != nil {
		return err
	}
	n := modes.Bands
	t.Omega = modes.Omega[point*n:][:n]
	t.Velocity = modes.Velocity[point*n:][:n]
	t.Vectors = modes.Vectors[point*n*n:][:n*n]
	if t.Star >= 0 && t.probe.OwnVelocities {
		modes, err = c.Meshes().Solve(ctx, alone)
		if err != nil {
			return err
		}
		t.Velocity = modes.Velocity
	}
	return nil
}

// collect puts the results in the order of the probe's points, and turns the vectors back from the images.
func (p *Probe) collect(targets []Target, outputs []Output) *Probed {
	modes, temperatures := len(targets)*p.Bands, len(p.Thermals)
	answer := &Probed{
		Bands: p.Bands, Omega: make([]float64, modes), Velocity: make([]linalg.Vec3, modes), outputs: outputs,
		rates:    arraysOf[float64](len(outputs), temperatures, modes),
		Products: arraysOf[linalg.Vec3](temperatures, p.Sides()/3, modes),
	}
	for _, target := range targets {
		back := target.rotation.Transpose()
		for band := range p.Bands {
			mode := target.index*p.Bands + band
			answer.Omega[mode] = target.Omega[p.FirstBand+band]
			answer.Velocity[mode] = back.Apply(target.Velocity[p.FirstBand+band])
			for t := range temperatures {
				for output := range outputs {
					answer.rates[output][t][mode] = target.Rates(output, t)[band]
				}
				for field, products := range answer.Products[t] {
					products[mode] = back.Apply(linalg.Vec3(target.Products(t, band)[3*field:]))
				}
			}
		}
	}
	return answer
}

func arraysOf[T any](outer, inner, length int) [][][]T {
	arrays := make([][][]T, outer)
	for i := range outer * inner {
		arrays[i/inner] = append(arrays[i/inner], make([]T, length))
	}
	return arrays
}

// Scattering returns each mechanism's Rate at the t-th temperature, and its Error if that was sampled.
// The variant counts the values of the mechanism that has a parameter, and is 0 for the usual rates.
func (p *Probed) Scattering(t, variant int) (all []model.Scattering) {
	for i, output := range p.outputs {
		switch rates := p.rates[i][t]; {
		case output.Error:
			all[len(all)-1].Error = rates
		case output.Variant == 0:
			all = append(all, model.Scattering{Name: output.Name, Rate: rates})
		case output.Variant == variant:
			all[len(all)-1].Rate = rates
		}
	}
	return all
}

// Rates returns Γ of each mode from all mechanisms. See Scattering.
func (p *Probed) Rates(t, variant int) []float64 {
	return total(p.Scattering(t, variant), len(p.Omega))
}
