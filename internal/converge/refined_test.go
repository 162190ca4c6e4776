package converge

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/umklapp-bte/umklapp/internal/bulk"
	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/example"
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/load"
	"github.com/umklapp-bte/umklapp/internal/load/results"
	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/phonon"
	"github.com/umklapp-bte/umklapp/internal/plan"
	"github.com/umklapp-bte/umklapp/internal/publish"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func exampleSilicon(t *testing.T) *load.Input {
	dir := t.TempDir()
	if err := example.Write("silicon", dir); err != nil {
		t.Fatal(err)
	}
	return must(load.Folder(dir))
}

func sharedCase(t *testing.T, path string) *load.Input {
	cases := os.Getenv("UMKLAPP_CASES")
	if cases == "" {
		t.Skip("UMKLAPP_CASES is not set")
	}
	return must(load.Folder(filepath.Join(cases, path)))
}

// refineOn refines one cubic grid, with tetrahedra.
func refineOn(t *testing.T, in *load.Input, n int, tolerance float64, options plan.Options) *bulk.Output {
	options.Grid, options.Integration, options.Backends = [3]int{n, n, n}, plan.Tetrahedron, []string{"cpu"}
	p := must(in.Plan(t.Context(), options))
	return must(bulk.Run(t.Context(), in.Material,
		p.Refining(tolerance, slices.Repeat([]bool{true}, len(p.Temperatures)))))
}

func checkWithin(t *testing.T, name string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got/want-1) <= tolerance) {
		t.Errorf("%s is %.6g, want %.6g within %g", name, got, want, tolerance)
	}
}

// casimir is κ = (2π²/45) k (kT/ħ)³ L Σ ⟨|v_g|/v_p³⟩ of a crystal with two atoms, in W/(m K).
func casimir(dispersion model.Dispersion, temperature, length float64) float64 {
	const directions, q, step = 2000, 0.01, 1e-6 // nm⁻¹
	sum := 0.0
	for i := range directions {
		z, angle := (2*float64(i)+1)/directions-1, 2*math.Pi*math.Phi*float64(i)
		at := linalg.Vec3{math.Sqrt(1-z*z) * math.Cos(angle), math.Sqrt(1-z*z) * math.Sin(angle), z}.Scale(q)
		points := []linalg.Vec3{at}
		for _, axis := range linalg.Identity() {
			points = append(points, at.Add(axis.Scale(step)))
		}
		omega := must(dispersion.At(points, 1))
		for band, own := range omega[:3] {
			velocity := linalg.Vec3{omega[6+band] - own, omega[12+band] - own, omega[18+band] - own}.Scale(1 / step)
			phase := own / q
			sum += velocity.Norm() / (phase * phase * phase) / directions
		}
	}
	thermal := phonon.Boltzmann * temperature / phonon.Hbar
	return 2 * math.Pi * math.Pi / 45 * 1e21 * phonon.Boltzmann * thermal * thermal * thermal * length * sum
}

func TestAColdCrystalReachesCasimirsLimit(t *testing.T) {
	const temperature = 12
	lengths := []float64{100, 10}
	at := refineOn(t, exampleSilicon(t), 6, 0.04, plan.Options{
		Temperatures: []float64{temperature}, Boundary: lengths, Isotopes: new(false),
	}).Temperatures[0]
	for i, refined := range at.Solution.Refined {
		want := casimir(at.Phonons.Dispersion, temperature, lengths[i])
		checkWithin(t, "the refined κ", refined.Kappa.Trace()/3, want, 0.02)
		if grid := refined.Levels[0].Trace() / 3; grid > want/2 {
			t.Errorf("the grid alone has %g of %g, so the test shows nothing", grid, want)
		}
	}
}

func TestTheDistributionsComeFromTheRefinedModes(t *testing.T) {
	output := refineOn(t, exampleSilicon(t), 6, 0.3, plan.Options{Sizes: []float64{1, 1e9}})
	s := output.Temperatures[0].Solution
	want := s.Refined[0].Kappa[0][0]
	if !(want > 1.2*s.Kappa[0][0]) {
		t.Fatalf("the refinement takes κ from %g to only %g", s.Kappa[0][0], want)
	}
	checkWithin(t, "the cumulative κ", s.ByFrequency[len(s.ByFrequency)-1][0][0], want, 1e-9)
	checkWithin(t, "κ of large grains", s.Sizes.Grains[1][0][0], want, 2e-3)
	checkWithin(t, "κ in a thick film", s.Sizes.Films[2].InPlane[1][0][0], want, 2e-3)
	checkWithin(t, "κ across a thick film", s.Sizes.Films[2].Across[1], want, 2e-3)
	checkWithin(t, "κ of small grains", s.Sizes.Grains[0][0][0], output.Temperatures[0].SmallGrain[0][0], 0.2)

	dir := t.TempDir()
	if err := publish.Write(dir, output); err != nil {
		t.Fatal(err)
	}
	sum := 0.0
	for _, c := range must(results.Read(dir, 300)).Temperatures[0].Solution.Refined[0].Carriers {
		sum += model.TensorOf(c.Kappa).Trace() / 3
	}
	checkWithin(t, "κ of the modes in the files", sum, want, 1e-6)
}

// Isotopes alone scatter as ω⁴, and leave the long waves an unbounded κ.
func TestADivergentKappaIsNamed(t *testing.T) {
	in := exampleSilicon(t)
	for i := range in.Material.Third {
		for j := range in.Material.Third[i].Phi {
			in.Material.Third[i].Phi[j] *= 1e-6
		}
	}
	options := plan.Options{Grid: [3]int{2, 2, 2}, Temperatures: []float64{1000}, Solver: "rta"}
	found := must(Material(t.Context(), in, options, Goal{Tolerance: 0.05}))
	if found.Converged || !found.Estimates[0].Diverges || !strings.Contains(found.Stopped, "--boundary") {
		t.Errorf("got %s", found.Summary())
	}
}

// On this grid the longest longitudinal waves find too few partners, so that the deepest levels stop falling.
// Grids of 20³ and 26³ points, whose levels fall throughout, give 716 and 724.
func TestWavesThatTheGridCannotScatterAreNoDivergence(t *testing.T) {
	in := sharedCase(t, "../forces/si-alamode")
	options := plan.Options{Temperatures: []float64{120}, Solver: "rta"}
	in.Material = must(bulk.Fitted(t.Context(), in.Material, must(in.Plan(t.Context(), options))))
	refined := refineOn(t, in, 8, 0.01, options).Temperatures[0].Solution.Refined[0]
	if refined.Diverges || !(refined.StalledAt > 0) {
		t.Errorf("it diverges: %t, and has stalled at %g rad/ps", refined.Diverges, refined.StalledAt)
	}
	checkWithin(t, "κ", refined.Kappa[0][0], 724, 0.03)
}

func TestARefinementResumesToTheSameDigits(t *testing.T) {
	in, goal := exampleSilicon(t), Goal{Tolerance: 0.9}
	options := plan.Options{
		Grid: [3]int{2, 2, 2}, Temperatures: []float64{500, 900}, Boundary: []float64{50}, Threads: 2,
	}
	want := must(Material(t.Context(), in, options, goal))

	options.Checkpoint, options.Threads = filepath.Join(t.TempDir(), "checkpoint"), 1
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	const stage = "refining, level 1 (6×6×6)"
	var tasks []int
	options.Progress = func(current string, done, total int) {
		if current == stage && done == 0 {
			tasks = append(tasks, total)
		}
		if current == stage && done == 2 {
			cancel()
		}
	}
	if _, err := Material(ctx, in, options, goal); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	got := must(Material(t.Context(), in, options, goal))
	if !reflect.DeepEqual(got.Estimates, want.Estimates) || tasks[1] != tasks[0]-2 {
		t.Errorf("got %v after the tasks %v, want %v", got.Estimates, tasks, want.Estimates)
	}
	if _, err := os.Stat(options.Checkpoint); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the checkpoint outlives the run: %v", err)
	}
}

// The limit of 135.0 ± 0.5 is from uniform grids of up to 32³ points, and from three levels around Γ on one of 16³.
func TestPhono3pysSiliconReachesItsLimit(t *testing.T) {
	in := sharedCase(t, "../phono3py/si")
	options := plan.Options{Grid: [3]int{10, 10, 10}, Temperatures: []float64{300}, Solver: "rta"}
	found := must(Material(t.Context(), in, options, Goal{Tolerance: 0.05}))
	limit := found.Estimates[0]
	checkWithin(t, "the limit", limit.Kappa[0][0], 135, min(0.02, limit.Relative()))

	s := found.Finest.Temperatures[0].Solution
	if ratio := *s.GridError / (1 - s.Kappa[0][0]/135); !(ratio > 0.5 && ratio < 2) {
		t.Errorf("the grid's κ is %g, and its error is estimated as %g", s.Kappa[0][0], *s.GridError)
	}
}

// The screw axis of 4H silicon folds its bands, so that no mode on a grid of two planes moves along it.
func TestTheCrossingsOfFoldedBandsAreCounted(t *testing.T) {
	dir := t.TempDir()
	if err := example.WriteFiles(dir, must(example.PolytypeFiles(4))); err != nil {
		t.Fatal(err)
	}
	in := must(load.Folder(dir))
	solve := func(planes int) (alongAxis, limit float64) {
		options := plan.Options{
			Grid: [3]int{3, 3, planes}, Temperatures: []float64{600}, Boundary: []float64{50}, Solver: "rta",
			Integration: plan.Tetrahedron,
		}
		s := must(bulk.Run(t.Context(), in.Material, must(in.Plan(t.Context(), options)))).Temperatures[0].Solution
		return s.Kappa[2][2], s.Kappa.Trace() / (1 - *s.GridError)
	}
	coarse, got := solve(2)
	fine, want := solve(15)
	if coarse > 0.01*fine {
		t.Fatalf("the coarse grid has %g of %g along the axis, so the test shows nothing", coarse, fine)
	}
	checkWithin(t, "the trace of κ with the grid's error", got, want, 0.04)
}

// One of the four planes of this grid hides its heat, which leaves κzz at 201.
func TestAlNReachesItsLimitAlongItsScrewAxis(t *testing.T) {
	in := sharedCase(t, "../phono3py/aln")
	p := must(in.Plan(t.Context(), plan.Options{Grid: [3]int{7, 7, 4}, Temperatures: []float64{300}, Solver: "rta"}))
	output := must(bulk.Run(t.Context(), in.Material, p.Refining(0.1, []bool{true})))
	checkWithin(t, "κzz", output.Temperatures[0].Solution.Refined[0].Kappa[2][2], 244, 0.015)
}

// Windows of 8.8 spacings, whose points hardly crowd on the axes, give 283 to 284 with these partners.
// The levels alone come to 279.5.
func TestTheSlowModesOnTheAxesAreMadeUpFor(t *testing.T) {
	output := refineOn(t, exampleSilicon(t), 8, 0.01, plan.Options{Solver: "rta"})
	checkWithin(t, "κ", output.Temperatures[0].Solution.Refined[0].Kappa[0][0], 284, 0.0125)
}

// Some transverse modes of NaCl live a hundred times longer on a mirror plane than beside it.
// With wide windows at every level, 20³ and 26³ points give 26.6 and 26.7. Narrow ones give 28.2 on this grid.
func TestLongLivedModesOnMirrorPlanesGetNoUndueWeight(t *testing.T) {
	options := plan.Options{Temperatures: []float64{120}, Solver: "gmres", FourPhonon: new(false)}
	output := refineOn(t, sharedCase(t, "nacl-4ph"), 10, 0.05, options)
	checkWithin(t, "κ", output.Temperatures[0].Solution.Refined[0].Kappa[0][0], 26.7, 0.015)
}

func TestTheGridsAvoidTheFaceOfAScrewAxis(t *testing.T) {
	dir := t.TempDir()
	if err := example.WriteFiles(dir, must(example.PolytypeFiles(4))); err != nil {
		t.Fatal(err)
	}
	hexagonal, cubic := must(load.Folder(dir)), exampleSilicon(t)
	for _, c := range []struct {
		in          *load.Input
		start, want [3]int
		largest     int
	}{
		{hexagonal, [3]int{8, 8, 4}, [3]int{8, 8, 5}, 0},
		{hexagonal, [3]int{8, 8, 3}, [3]int{8, 8, 3}, 0},
		{hexagonal, [3]int{8, 8, 1}, [3]int{8, 8, 1}, 0},
		{hexagonal, [3]int{8, 8, 8}, [3]int{8, 8, 7}, 8},
		{cubic, [3]int{8, 8, 8}, [3]int{8, 8, 8}, 0},
	} {
		p := Plan{Start: c.start, Operations: crystal.FindSymmetry(c.in.Material.Cell, 1e-5), Largest: c.largest}
		if got := offSticking(p); got != c.want {
			t.Errorf("%v became %v, want %v", c.start, got, c.want)
		}
	}
}

func TestATrendIsFollowedOnlyWhereTheGridsBearItOut(t *testing.T) {
	limitOf := func(values ...float64) (kappa, uncertainty float64) {
		var s series
		for i, value := range values {
			s.add(1/float64(8+2*i), model.Refined{Kappa: linalg.Identity().Scale(value)}, &model.Solution{})
		}
		limit := s.limit()
		return limit.Kappa[0][0], limit.Uncertainty[0][0]
	}
	kappa, _ := limitOf(100+1000.0/64, 100+1000.0/100, 100+1000.0/144)
	checkWithin(t, "the limit of a square law", kappa, 100+(1-followedShare)*1000/144, 1e-9)
	kappa, uncertainty := limitOf(103, 97, 100)
	if !(math.Abs(kappa-100) < 0.5 && uncertainty > 3) {
		t.Errorf("scattered grids give %g ± %g", kappa, uncertainty)
	}
}

func TestStepsAlongOneAxisDoNotMakeUpForAnother(t *testing.T) {
	cell := exampleSilicon(t).Material.Cell
	checkWithin(t, "an even grid's spacing", spacingOf([3]int{12, 12, 12}, cell), 1.0/12, 1e-12)
	checkWithin(t, "a layer's spacing", spacingOf([3]int{12, 12, 1}, cell), 1.0/12, 1e-12)
	if got := spacingOf([3]int{6, 6, 48}, cell); !(got > 1.0/8) {
		t.Errorf("6×6×48 points count as %g divisions", 1/got)
	}
}

func TestWhatTheLongWavesCarryIsInDoubt(t *testing.T) {
	refined := refineOn(t, exampleSilicon(t), 6, 0.05, plan.Options{Solver: "rta"}).Temperatures[0].Solution.Refined[0]
	last := len(refined.Levels) - 1
	if found := refined.Levels[last].Sub(refined.Levels[2]).Trace(); !(refined.LongWaves.Trace() > found && found > 0) {
		t.Errorf("the levels after the second add %g, and the long waves have %g", found, refined.LongWaves.Trace())
	}
	refined.LongWaves = refined.Kappa.Scale(0.2)
	var s series
	for _, divisions := range []float64{20, 26, 32} {
		s.add(1/divisions, refined, &model.Solution{})
	}
	if limit := s.limit(); !(limit.Relative() > 0.08) {
		t.Errorf("with a fifth of κ in the long waves, grids that agree leave only %g", limit.Relative())
	}
}

// Graphene without a boundary gives such values, on ever finer grids.
func TestUnscatteredWavesEndTheSequence(t *testing.T) {
	for kappa, stops := range map[float64]bool{1e5: false, 1e17: true} {
		var s series
		for range leastGrids {
			s.add(0.1, model.Refined{Kappa: linalg.Identity().Scale(kappa)}, &model.Solution{})
		}
		if reason := s.hopeless(300, DefaultTolerance); strings.Contains(reason, "--boundary") != stops {
			t.Errorf("with κ = %g the reason is %q", kappa, reason)
		}
	}
}
