package device

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/umklapp-bte/umklapp/internal/bulk"
	"github.com/umklapp-bte/umklapp/internal/device/domain"
	crystals "github.com/umklapp-bte/umklapp/internal/example"
	"github.com/umklapp-bte/umklapp/internal/format/devicefile"
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/load"
	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/plan"
	"github.com/umklapp-bte/umklapp/internal/publish"
)

// layered has random modes, which are slower along z, and some that stand still.
func layered() *model.AtTemperature {
	random := rand.New(rand.NewPCG(1, 2))
	p := &model.Phonons{Bands: 3000, StarOf: []int32{0}}
	var rates []float64
	for i := range p.Bands {
		omega := 1 + 80*random.Float64()
		var v linalg.Vec3
		if i%10 > 0 {
			v = linalg.Vec3{random.NormFloat64(), 0.8 * random.NormFloat64(), 0.2 * random.NormFloat64()}
		}
		p.Omega = append(p.Omega, omega)
		p.VelocityFull = append(p.VelocityFull, v.Scale(5-omega/20))
		rates = append(rates, 1e-4*omega*omega)
	}
	var kappa linalg.Mat3
	solution := &model.Solution{Conductivity: model.Conductivity{Kappa: &kappa}, FinalRate: rates}
	at := &model.AtTemperature{Temperature: 300, Phonons: p, HeatCapacity: 2e6, Solution: solution}
	for _, m := range newSpectrum(at, linalg.Identity()).modes {
		for axis, v := range m.velocity {
			kappa[axis][axis] += m.capacity * v * v * m.lifetime
		}
	}
	return at
}

func TestAModeWhoseHeatFlowsBackwardsKeepsItsOwnLifetime(t *testing.T) {
	s := &model.Solution{Rate: []float64{0.1, 0.2}, FinalRate: []float64{0.05, -7}}
	near(t, "the usual rate", relaxationRate(s, 0), 0.05, 0)
	near(t, "the rate in place of a negative one", relaxationRate(s, 1), 0.2, 0)
}

func TestGroupsKeepCapacityConductanceAndKappa(t *testing.T) {
	s := newSpectrum(layered(), linalg.Identity())
	for _, count := range []int{6, 16, 64} {
		m := s.material("layered", count, newFrequencyScale([]*spectrum{s}, 1), nil)
		near(t, "the number of groups", float64(len(m.Groups)), float64(count), 0)
		var total domain.Group
		for _, g := range m.Groups {
			total.Capacity += g.Capacity
			total.Ballistic = linalg.Vec3(total.Ballistic).Add(g.Ballistic)
			total.Kappa = linalg.Vec3(total.Kappa).Add(g.Kappa)
		}
		near(t, "the heat capacity", total.Capacity, 2e6, 1e-12)
		for axis := range 3 {
			near(t, "the ballistic conductance", total.Ballistic[axis], s.ballistic[axis], 1e-10)
			near(t, "κ", total.Kappa[axis], s.kappa[axis], 1e-10)
		}
	}
}

func TestASkewCrystalIsTurnedOrRefused(t *testing.T) {
	kappa := linalg.Mat3{{10, 3, 0}, {3, 2, 0}, {0, 0, 5}}
	r := &run{Result: &Result{file: &devicefile.File{Dimensions: 3}}}
	frame, err := r.frame(devicefile.Material{}, kappa)
	if err != nil || len(r.Warnings) != 1 {
		t.Fatal(err, r.Warnings)
	}
	for axis, want := range []float64{11, 1, 5} {
		near(t, "a principal κ", frame[axis].Dot(kappa.Apply(frame[axis])), want, 1e-9)
	}
	if _, err := r.frame(devicefile.Material{Axes: [][3]float64{{0, 1, 0}, {0, 0, 1}, {1, 0, 0}}}, kappa); err == nil ||
		!strings.Contains(err.Error(), "axes = [[") {
		t.Errorf("skew axes give %v", err)
	}
}

// bulkExample runs a bulk example.
func bulkExample(t *testing.T, name string) (table string, phonons *model.AtTemperature, kappa float64) {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	must(crystals.Write(name, dir))
	input, err := load.Folder(dir)
	must(err)
	p, err := input.Plan(t.Context(), plan.Options{Backends: []string{"cpu"}})
	must(err)
	output, err := bulk.Run(t.Context(), input.Material, p)
	must(err)
	must(publish.Write(dir, output))
	phonons = output.At(300)
	return fmt.Sprintf("{name = %q, folder = %q}", name, filepath.ToSlash(dir)), phonons, phonons.Solution.Kappa[0][0]
}

func TestCrystalsFromBulkRuns(t *testing.T) {
	silicon, siliconModes, kappa := bulkExample(t, "silicon")
	germanium, germaniumModes, _ := bulkExample(t, "germanium")
	materials := "material = [" + strings.Join([]string{silicon, germanium, greyTable}, ", ") + "]"
	spectra := []*spectrum{
		newSpectrum(siliconModes, linalg.Identity()), newSpectrum(germaniumModes, linalg.Identity()),
	}
	slab := func(nm string) *Measures {
		return solve(t, file(t, materials, `box = [{material = "silicon", x = [0, `+nm+`]}]`, bothWalls),
			Options{}).Boltzmann
	}
	near(t, "a thick slab's κ", slab("1e9").Kappa, kappa, 1e-4)
	near(t, "a thin slab's conductance", slab("1e-4").Heat, spectra[0].ballistic[0], 1e-4)

	t.Run("lengths in metres get a warning", func(t *testing.T) {
		r := solve(t, file(t, materials, `box = [{material = "silicon", x = [0, 1e-4]}]`, bothWalls), Options{})
		if !strings.Contains(strings.Join(r.Warnings, ""), "is 0.0001 nm long") {
			t.Errorf("the warnings are %q", r.Warnings)
		}
	})

	t.Run("the modes give the run's own κ", func(t *testing.T) {
		total := 0.0
		for _, m := range spectra[0].modes {
			total += m.capacity * m.velocity.Dot(m.velocity) * m.lifetime / 3
		}
		near(t, "κ", total, kappa, 0.01)
	})

	// A grey material in the file must not change how the crystals meet.
	t.Run("diffuse mismatch goes by frequency", func(t *testing.T) {
		const width = 4 // rad/ps
		var sides [2][50]float64
		for k, s := range spectra {
			for _, m := range s.modes {
				sides[k][int(m.omega/width)] += m.capacity * math.Abs(m.velocity[0]) / 2
			}
		}
		want := 0.0
		for band, g := range sides[0] {
			want += g * sides[1][band] / max(g+sides[1][band], 1)
		}
		const boxes = `box = [{material = "grey", x = [0, 1e-4]}, {material = "silicon", x = [0, 1e-4]},
			{material = "germanium", x = [1e-4, 2e-4]}]`
		near(t, "the interface's conductance",
			solve(t, file(t, materials, boxes, bothWalls), Options{Groups: 4}).Boltzmann.Heat, want, 0.03)
	})

	t.Run("a large rise is warned of", func(t *testing.T) {
		r := solve(t, file(t, materials, `box = [{material = "silicon", x = [0, 100]}]`,
			strings.Replace(bothWalls, "301", "600", 1)), Options{})
		if len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0], "phonons are those of 300 K") {
			t.Errorf("the warnings are %q", r.Warnings)
		}
	})
}

func TestTwoNamesOfOneCrystalAreShownApart(t *testing.T) {
	dir, err := filepath.Abs("../../testdata/shengbte/reference")
	if err != nil {
		t.Fatal(err)
	}
	materials := fmt.Sprintf(`material = [{name = "a", folder = %q}, {name = "b", folder = %[1]q}, %s]`,
		filepath.ToSlash(dir), greyTable)
	l := solve(t, file(t, materials, bothWalls, `box = [{material = "b", x = [0, 40]}, {material = "a", x = [10, 20]},
		{material = "grey", x = [30, 40]}]`), Options{Equation: "fourier"}).layout
	for cell, at := range l.SolidCells {
		if want := []int16{1, 0, 1, 2}[int(l.position(at)[0]/10)]; l.Material[cell] != want {
			t.Fatalf("at %g nm the material is %d, want %d", l.position(at), l.Material[cell], want)
		}
	}
}
