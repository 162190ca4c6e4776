package scatter

import (
	"context"
	"math"
	"slices"

	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/memory"
	"github.com/umklapp-bte/umklapp/internal/phonon"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

// Off the grid, a Sum takes its partners from a copy of the grid that is shifted by half of the target's shift.
// Then q₁ and q − q₁ lie on the same copy, and each pair is computed once, as on the grid itself.
//
// A zoom splits the sum by windows around q/2. Each level has half the spacing of the one before,
// and takes over the ball within that one's window.

func zoomWindow() crystal.Window { return crystal.Window{Radius: 1.8, Blur: 0.45} }

const (
	// zoomWithin is how near to Γ, in a level's spacings, a target must be for the next level to help it.
	zoomWithin = 3
	// stencilReach is about how far, in spacings, the neighbours of a tetrahedron's corner lie.
	stencilReach = 1.8
	// meshBytes is what a thread holds for each mode of a mesh, besides the eigenvectors and the temperatures.
	meshBytes = 150 + 2*tetrahedronBytes
)

// Prober is Scatterer.Prober.
func (s *sweep) Prober(probe *Probe) Prober {
	var outputs []Output
	for _, scattering := range newTotals(s.integrands, 1, 0).scattering(0) {
		outputs = append(outputs, Output{Name: scattering.Name})
	}
	perTemperature := 1
	if probe.Fields != nil {
		perTemperature += s.lanes() + probe.Sides()
	}
	perMode := meshBytes + 16*s.Modes.Bands + 8*len(probe.Thermals)*perTemperature
	metric := s.Modes.Grid.Metric()
	cards := newProbeCards(probe)
	return Prober{
		Outputs: outputs, ThreadBytes: s.Needs(0, 1, 1).PerThread + int64(perMode*len(s.Modes.Omega)),
		NewWorker: func() func(context.Context, []Target) error {
			return (&sumProber{sweep: s, probe: probe, metric: metric, card: cards.lend()}).do
		},
		Finish: cards.finish,
	}
}

// sumProber is one thread's workspace.
type sumProber struct {
	*sweep
	probe  *Probe
	metric *crystal.Metric
	card   *cardProber // nil if the core sums

	shift      linalg.Vec3 // of the targets before
	copy, zoom meshCore    // for the whole grid, and for the box in hand
	weights    []float64
}

// meshCore is a core for the partners on one mesh. It keeps its largest arrays for the next.
type meshCore struct {
	*core
	partners *Partners
	fields   [][]float64 // of each temperature: see Probe.FieldsAt
	columns  []int32     // 0, 1, 2…
}

func (w *sumProber) do(ctx context.Context, targets []Target) error {
	if shift := targets[0].Shift; w.copy.core == nil || shift != w.shift {
		if err := w.moveCopy(ctx, shift); err != nil {
			return err
		}
	}
	for i := range targets {
		target := &targets[i]
		centre := w.position(target.Q).Scale(0.5)
		levels := 0
		for levels < w.probe.Zoom && math.Ldexp(2*w.metric.Distance(centre), levels) < zoomWithin {
			levels++
		}
		w.copy.task.Point = target.Point
		w.copy.task.Weights = nil
		if levels > 0 {
			w.copy.task.Weights = w.outsideWindow(centre.Sub(target.Shift.Scale(0.5)))
		}
		w.add(ctx, &w.copy, target)
		for level := 1; level <= levels; level++ {
			if err := w.moveZoom(ctx, target.Q.Scale(0.5), level, level == levels); err != nil {
				return err
			}
			w.add(ctx, &w.zoom, target)
		}
	}
	return nil
}

// position returns a wave vector in steps of the grid.
func (w *sumProber) position(q linalg.Vec3) linalg.Vec3 {
	for axis, n := range w.Modes.Grid.Size {
		q[axis] *= float64(n)
	}
	return q
}

// moveCopy finds the partners for the targets with a shift.
func (w *sumProber) moveCopy(ctx context.Context, shift linalg.Vec3) error {
	w.shift = shift
	if shift == (linalg.Vec3{}) {
		w.use(&w.copy, w.partners, w.adders)
		return nil
	}
	mesh := phonon.Mesh{Divisions: w.Modes.Grid.Size, Size: w.Modes.Grid.Size}
	for axis, n := range mesh.Size {
		mesh.Origin[axis] = shift[axis] / float64(2*n)
	}
	return w.solve(ctx, &w.copy, mesh)
}

// outsideWindow returns the weight that the first zoom leaves to each point of the copy, around a position on that.
func (w *sumProber) outsideWindow(centre linalg.Vec3) []float64 {
	grid, window := w.Modes.Grid, zoomWindow()
	w.weights = Resized(w.weights, grid.Points())
	for point := range w.weights {
		w.weights[point] = 1
	}
	w.metric.Within(centre, window.Reach(), func(k [3]int, distance float64) {
		w.weights[grid.Index(k)] -= window.At(distance)
	})
	return w.weights
}

// moveZoom finds the partners and the weights of a level, in a box around a centre in reciprocal lattice vectors.
func (w *sumProber) moveZoom(ctx context.Context, centre linalg.Vec3, level int, last bool) error {
	window := zoomWindow()
	reach := 2*window.Reach() + stencilReach
	mesh := phonon.Mesh{Divisions: w.Modes.Grid.Size}
	var middle [3]int
	for axis, extent := range w.metric.Extent(reach) {
		if w.metric.Sampled[axis] {
			mesh.Divisions[axis] <<= level
		}
		middle[axis] = int(extent)
		mesh.Size[axis] = 2*middle[axis] + 1
		mesh.Origin[axis] = centre[axis] - float64(middle[axis])/float64(mesh.Divisions[axis])
	}
	box := w.Modes.Grid.Box(mesh.Size)
	volume := math.Ldexp(1, -level*w.metric.Dimensions())
	weights := make([]float64, box.Points())
	mesh.Wanted = make([]bool, box.Points())
	steps := neighbourSteps(w.Modes)
	w.metric.Within(linalg.Floats(middle), 2*window.Reach(), func(k [3]int, distance float64) {
		weight := window.At(distance / 2)
		if !last {
			weight -= window.At(distance)
		}
		point := box.Index(k)
		weights[point] = volume * weight
		mesh.Wanted[point] = true
		for i := 0; w.Integration.Tetrahedra && i < len(steps); i++ {
			mesh.Wanted[box.Neighbour(point, steps[i])] = true
		}
	})
	if err := w.solve(ctx, &w.zoom, mesh); err != nil {
		return err
	}
	w.zoom.task.Point = box.Points() - 1 // twice the middle
	w.zoom.task.Weights = weights
	return nil
}

// solve finds the modes of a mesh, and readies a core for them.
func (w *sumProber) solve(ctx context.Context, c *meshCore, mesh phonon.Mesh) error {
	mesh.Velocities = !w.Integration.Tetrahedra && w.Integration.Width == 0
	modes, err := w.Meshes().Solve(ctx, mesh)
	if err != nil {
		return err
	}
	var widths []float64
	if !w.Integration.Tetrahedra {
		widths = w.Integration.Widths(modes)
	}
	var spent *Partners // whose memory may be used again
	if c.partners != w.partners {
		spent = c.partners
	}
	partners := newPartners(modes, w.Integration, widths, w.Kernels, 1, spent)
	var adders []func() Adder
	for _, integrand := range w.integrands {
		adders = append(adders, integrand.Over(partners))
	}
	w.use(c, partners, adders)
	return nil
}

// use gives a core some partners.
func (w *sumProber) use(c *meshCore, partners *Partners, adders []func() Adder) {
	temperatures, length := len(w.probe.Thermals), w.lanes()
	if w.probe.Fields != nil {
		length *= len(partners.Omega)
	}
	if c.core == nil {
		own := w.newSlot(temperatures)
		c.core = &core{sweep: w.sweep, slot: own, slots: []*slot{own}, tasks: []*Task{&own.task}}
		c.fields = make([][]float64, temperatures)
	}
	c.partners = partners
	c.add, c.task.Occupations = nil, nil
	for _, adder := range adders {
		c.add = append(c.add, adder())
	}
	for t, thermal := range w.probe.Thermals {
		c.task.Occupations = append(c.task.Occupations, partners.At(thermal.Temperature).Occupation)
		c.task.Rows[t] = resizedFloats(c.task.Rows[t], length)
		if w.probe.Fields != nil {
			c.fields[t] = w.probe.FieldsAt(t, partners.Modes, c.fields[t])
		}
	}
	for len(c.columns) < len(partners.Omega) {
		c.columns = append(c.columns, int32(len(c.columns)))
	}
}

// resizedFloats is Resized, for floats that the kernels want aligned.
func resizedFloats(old []float64, n int) []float64 {
	if cap(old) < n {
		return memory.Floats(n)
	}
	return old[:n]
}

// add sums over a core's partners, for the probe's bands of a target.
func (w *sumProber) add(ctx context.Context, c *meshCore, target *Target) {
	onCore := func(target *Target) { w.addOnCore(ctx, c, target) }
	if !w.addOnCard(c, target, onCore) {
		onCore(target)
	}
}

func (w *sumProber) addOnCore(ctx context.Context, c *meshCore, target *Target) {
	probe, bands := w.probe, w.Modes.Bands
	energy := slices.Clone(target.Omega)
	for band := 0; w.Integration.Tetrahedra && band < bands; band++ {
		energy[band] = rounded(energy[band])
	}
	sums := newTotals(w.integrands, len(probe.Thermals), probe.Bands)
	c.task.WaveVector = target.Q
	for done := 0; done < probe.Bands; done += len(c.task.Energy) {
		first, count := probe.FirstBand+done, min(w.Kernels.Widest.Lanes, probe.Bands-done)
		c.task.Kernels = w.Kernels.For(count)
		c.task.Energy = energy[first:][:count]
		c.task.Vectors = target.Vectors[first*bands:][:count*bands]
		if probe.Fields != nil {
			c.task.RowStride = c.task.Kernels.Lanes
		}
		c.addElastic(ctx)
		c.addInelastic(ctx)
		c.record(sums, done)
		for t := 0; probe.Fields != nil && t < len(probe.Thermals); t++ {
			c.apply(t, probe.Sides(), func(lane int) []float64 { return target.Products(t, done+lane) })
		}
	}
	target.addRates(sums)
}

// addRates adds the rates that some totals give.
func (t *Target) addRates(sums *totals) {
	for temperature := range t.probe.Thermals {
		for output, scattering := range sums.scattering(temperature) {
			linalg.AddScaled(t.Rates(output, temperature), 1, scattering.Rate)
		}
	}
}

// apply adds the rows of the task in hand, times the fields, to the products of each lane.
func (c *meshCore) apply(t, sides int, products func(lane int) []float64) {
	kernels, columns := c.task.Kernels, c.columns[:len(c.partners.Omega)]
	var sums [simd.MatMulColumns * simd.MaxLanes]float64
	for first := 0; first < sides; first += simd.MatMulColumns {
		kernels.MatMul(sums[:], c.task.Rows[t], c.fields[t][first:], columns, kernels.Lanes, sides)
		for lane := range c.task.Energy {
			for side := range min(simd.MatMulColumns, sides-first) {
				products(lane)[first+side] += sums[side*kernels.Lanes+lane]
			}
		}
	}
}
