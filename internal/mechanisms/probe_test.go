package mechanisms_test

import (
	"context"
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/umklapp-bte/umklapp/internal/compute"
	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/example"
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/load"
	"github.com/umklapp-bte/umklapp/internal/mechanisms"
	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/phonon"
	"github.com/umklapp-bte/umklapp/internal/plan"
	"github.com/umklapp-bte/umklapp/internal/scatter"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// silicon is the example with its mechanisms, and a probe that applies the rows to a smooth field.
func silicon(t *testing.T, options plan.Options) (*scatter.Collisions, scatter.Probe) {
	dir := t.TempDir()
	write := example.Write
	if options.FourPhonon != nil {
		write = example.WriteFourPhonon
		options.Conventions = plan.ConsistentConventions
	}
	if err := write("silicon", dir); err != nil {
		t.Fatal(err)
	}
	input, set := must(load.Folder(dir)), simd.Available()[0]
	p := must(input.Plan(t.Context(), options))
	p.FourPhononIteration = true
	material := must(p.Complete(input.Material))
	grid := crystal.NewGrid(crystal.FindSymmetry(material.Cell, crystal.Tolerance), p.Grid)
	modes := must(phonon.Solve(t.Context(), p.Harmonic(material), grid, set, 1))
	widths := p.Broadening().Widths(modes)
	modes.SymmetriseVelocities()
	field := make([]linalg.Vec3, len(modes.Omega))
	for mode := range field {
		q := modes.Cell.Reciprocal().Combine(modes.WaveVector(mode / modes.Bands))
		for _, rotation := range grid.Rotations {
			r := rotation.Apply(modes.Cell.Lattice[0])
			field[mode] = field[mode].Add(r.Scale(math.Sin(q.Dot(r)) / float64(1+mode%modes.Bands)))
		}
	}
	collisions := must(mechanisms.Of(material, p).Prepare(&scatter.Problem{
		Modes: modes, Integration: p.Broadening(), Widths: widths, Kernels: set, Note: func(string) {},
		Folding: scatter.NewFolding(grid, modes.Bands, scatter.NewSymmetric(grid, modes.Bands), true),
	}))
	return collisions, scatter.Probe{
		Thermals: modes.AtEach([]float64{300}, 1), Runtime: &compute.Runtime{}, Threads: 2,
		Fields: [][][]linalg.Vec3{{field}},
	}
}

func check(t *testing.T, name string, got, want []float64, tolerance float64) {
	t.Helper()
	if off := compute.Difference(got, want, 0); !(off <= tolerance) {
		t.Errorf("%s is off by %.2g", name, off)
	}
}

func components(vectors []linalg.Vec3) (all []float64) {
	for _, v := range vectors {
		all = append(all, v[:]...)
	}
	return all
}

func TestAProbeOnTheGridGivesTheRatesAndRowsOfAPass(t *testing.T) {
	for name, options := range map[string]plan.Options{
		"adaptive, four phonons": {Grid: [3]int{3, 3, 3}, FourPhonon: new(true), Boundary: []float64{50, 10}},
		"tetrahedra":             {Grid: [3]int{5, 5, 5}, Integration: plan.Tetrahedron},
	} {
		c, probe := silicon(t, options)
		allotment := c.Allot(scatter.Budget{Bytes: 1 << 30, Threads: 1, Ranks: 1, Together: 1})
		operator := must(c.Scatter(t.Context(),
			scatter.Order{Thermals: probe.Thermals, Runtime: probe.Runtime, Allotment: allotment}))
		operand, bands := c.Folding.NewOperand(3), c.Modes.Bands
		for i, point := range c.Folding.Half {
			copy(operand.X[3*i*bands:], components(probe.Fields[0][0][int(point)*bands:][:bands]))
		}
		if err := operator.Multiply(t.Context(), 0, []scatter.Operand{operand}); err != nil {
			t.Fatal(err)
		}
		for _, star := range c.Modes.Grid.Stars {
			probe.Points = append(probe.Points, c.Modes.WaveVector(int(star.Points[0])))
		}
		probed := must(c.At(t.Context(), probe))
		for i, want := range operator.Scattering(0) {
			check(t, name+": "+want.Name, probed.Scattering(0, 0)[i].Rate, want.Rate, 1e-12)
		}
		for i, variant := range operator.Variants(0) {
			check(t, name+": a variant", probed.Rates(0, i), variant.Rates, 1e-12)
		}
		check(t, name+": the product", components(probed.Products[0][0]), operand.Y, 1e-11)
	}
}

// A point between those of one grid lies on a finer one. Wide Gaussians make the two sums nearly the same.
func TestAProbeOffTheGridAgreesWithAFinerGrid(t *testing.T) {
	for _, test := range []struct {
		options      plan.Options
		coarse, fine int
		zoom         int
		tolerance    float64
	}{
		{plan.Options{Sigma: 1}, 7, 8, 0, 0.04},
		{plan.Options{Sigma: 1}, 7, 8, 2, 0.04},
		{plan.Options{Integration: plan.Tetrahedron}, 15, 16, 0, 0.05},
		{plan.Options{Integration: plan.Adaptive}, 15, 16, 0, 0.05},
		{plan.Options{Sigma: 1, FourPhonon: new(true)}, 4, 5, 0, 0.1},
	} {
		step := math.Round(float64(test.fine)/8) / float64(test.fine)
		points := []linalg.Vec3{{step, 3 * step, 2 * step}, {-2 * step, step, 0}}
		var answers []*scatter.Probed
		for i, n := range []int{test.coarse, test.fine} {
			test.options.Grid = [3]int{n, n, n}
			c, probe := silicon(t, test.options)
			probe.Fields = nil
			probe.Points, probe.Bands, probe.Zoom = points, 3, test.zoom*(1-i)
			answers = append(answers, must(c.At(t.Context(), probe)))
		}
		got, want := answers[0], answers[1]
		check(t, "ω", got.Omega, want.Omega, 1e-10)
		check(t, "v", components(got.Velocity), components(want.Velocity), 1e-8)
		for i, mechanism := range want.Scattering(0, 0) {
			check(t, mechanism.Name, got.Scattering(0, 0)[i].Rate, mechanism.Rate, test.tolerance)
		}
	}
}

// Beside a point of the grid W F − Γ F is nearly its own. The rates alone gain the forward scattering by
// the partners beside Γ, which the grid leaves out.
func TestTheRowsOffTheGridJoinThoseOnIt(t *testing.T) {
	for name, options := range map[string]plan.Options{
		"Gaussians":    {Grid: [3]int{10, 10, 10}, Sigma: 0.5},
		"adaptive":     {Grid: [3]int{10, 10, 10}},
		"tetrahedra":   {Grid: [3]int{10, 10, 10}, Integration: plan.Tetrahedron},
		"four phonons": {Grid: [3]int{5, 5, 5}, Sigma: 1, FourPhonon: new(true)},
	} {
		c, probe := silicon(t, options)
		q := linalg.Vec3{0.2, 0.4, 0}
		if options.FourPhonon != nil {
			probe.Thermals = c.Modes.AtEach([]float64{1e5}, 1) // so that they outweigh the rest
		} else {
			q[2] = 0.1
		}
		probe.Points, probe.Bands = []linalg.Vec3{q, q.Add(linalg.Vec3{1e-4, -2e-4, 4e-4})}, 3
		probed := must(c.At(t.Context(), probe))
		var point int
		scatter.Interpolate(c.Modes.Grid, q, func(corner int, _ float64) { point = corner })
		net := probed.Products[0][0]
		for mode, rate := range probed.Rates(0, 0) {
			net[mode] = net[mode].Sub(probe.Fields[0][0][point*c.Modes.Bands+mode%3].Scale(rate))
		}
		check(t, name, components(net[3:]), components(net[:3]), 0.03)
	}
}

// A long wave decays into longer ones, which a coarse grid does not have.
func TestAZoomResolvesThePartnersOfALongWave(t *testing.T) {
	rates := func(n, zoom int) []model.Scattering {
		c, probe := silicon(t, plan.Options{Grid: [3]int{n, n, n}, Integration: plan.Tetrahedron})
		probe.Thermals, probe.Fields = c.Modes.AtEach([]float64{2}, 1), nil
		probe.Points, probe.FirstBand, probe.Bands, probe.Zoom = []linalg.Vec3{{0.011, 0.035, 0.02}}, 2, 1, zoom
		return must(c.At(t.Context(), probe)).Scattering(0, 0)
	}
	plain, zoomed, other := rates(8, 0), rates(8, 6), rates(11, 6)
	for i, want := range other {
		check(t, want.Name, zoomed[i].Rate, want.Rate, 0.15)
		if off := math.Abs(plain[i].Rate[0]/want.Rate[0] - 1); off < 0.3 {
			t.Errorf("%s needs no zoom here: it is off by only %.2g", want.Name, off)
		}
	}
}

func TestAProbeResumesAndThreadsChangeNoDigit(t *testing.T) {
	c, probe := silicon(t, plan.Options{Grid: [3]int{4, 4, 4}})
	for i := range 12 {
		probe.Points = append(probe.Points, linalg.Vec3{float64(i) / 16, 0.125, 0})
	}
	want := must(c.At(t.Context(), probe))
	dir := t.TempDir()
	var totals []int
	for _, stop := range []bool{true, false} {
		ctx, cancel := context.WithCancel(t.Context())
		probe.Threads, probe.Stage = 1, "probing"
		probe.Runtime = &compute.Runtime{Progress: func(_ string, done, total int) {
			totals = append(totals, total)
			if stop && done == 1 {
				cancel()
			}
		}}
		must(probe.Runtime.OpenCheckpoint(ctx, dir, time.Hour, [][32]byte{{1}}))
		got, err := c.At(ctx, probe)
		probe.Runtime.CloseCheckpoint(stop)
		cancel()
		if (err != nil) != stop || !stop && !reflect.DeepEqual(got, want) {
			t.Errorf("stopped %t: the error is %v, or the digits differ", stop, err)
		}
	}
	if slices.Min(totals) != totals[0]-1 {
		t.Errorf("the tasks were counted as %v; the second run should have one fewer", totals)
	}
}
