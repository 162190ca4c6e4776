package device

import (
	"math"
	"os"
	"strings"
	"testing"

	"github.com/umklapp-bte/umklapp/internal/device/boltzmann"
	"github.com/umklapp-bte/umklapp/internal/gpu"
	"github.com/umklapp-bte/umklapp/internal/gpu/gputest"
)

const (
	threeMaterials = "material = [" + greyTable + `,
{name = "dull", heat_capacity = 2e6, speed = 900, mean_free_path = 4},
{name = "oxide", heat_capacity = 1e6, kappa = 2}]`
	fewCells = `grid = {finest = 6, coarsest = 12, growth = 1.5}`
)

// posed returns a file's problem, for a card or for the cores.
func posed(t testing.TB, path string, card *boltzmann.Card, options Options) *problem {
	t.Helper()
	settled, err := withOptions(*read(t, path), options)
	if err != nil {
		t.Fatal(err)
	}
	r := &run{Result: &Result{file: settled}, machine: machine(t), card: card, catalogues: map[grouping]*catalogue{}}
	if err := r.loadCrystals(crystalCache{}); err != nil {
		t.Fatal(err)
	}
	p, err := r.pose(t.Context(), resolution{1, 1, grouping{1, 1}}, settled.Solver.Tolerance)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// stateOf solves with free paths that vary from cell to cell: steady, or else at a complex frequency.
func stateOf(t *testing.T, p *problem, s complex128) []float64 {
	t.Helper()
	solid := &p.layout.solid
	for part := range solid.Parts {
		solid.Scale = append(solid.Scale, 1+0.1*float64(part%3))
	}
	err := p.sweeps.Restart(t.Context())
	if err == nil && s == 0 {
		_, err = p.sweeps.Steady(t.Context(), p.layout.wholeLoad(), false)
	} else if err == nil {
		_, err = p.sweeps.Harmonic(t.Context(), p.layout.wholeLoad(), s, false)
	}
	if err != nil {
		t.Fatal(err)
	}
	return p.sweeps.State
}

// compareStates wants the same state from a card and from the cores. A faulty card could reach the solution too, by
// another way, so the files stop long before their own error is as small as the difference that is allowed.
func compareStates(t *testing.T, card *boltzmann.Card, path string, options Options, s complex128) {
	t.Helper()
	p, before := posed(t, path, card, options), card.Sweeps
	got, want := stateOf(t, p, s), stateOf(t, posed(t, path, nil, options), s)
	if card.Sweeps == before {
		t.Fatal("the card has not swept")
	}
	var gap, largest float64
	for i := range want {
		gap, largest = max(gap, math.Abs(got[i]-want[i])), max(largest, math.Abs(want[i]))
	}
	t.Logf("%d parts, at s = %g: off by %.1e", len(p.layout.solid.Parts), s, gap/largest)
	if !(gap <= 1e-9*largest) {
		t.Errorf("at s = %g, the card is off by %g K of %g K", s, gap, largest)
	}
}

func TestCardSweepsAsTheCoresDo(t *testing.T) {
	const loose = `solver = {tolerance = 1e-2, directions = 72}`
	files := map[string][]string{
		"wire": {greyMaterial, `box = [{material = "grey", x = [0, 30], y = [0, 30], z = [0, 30]}]`,
			`wall = [{side = "z", type = "periodic", drop = 1}, {side = "x", type = "reflecting", specularity = 0.5}]`},
		"slab": {greyMaterial, `box = [{material = "grey", x = [0, 100]}]`, bothWalls},
		"film": {greyMaterial, `box = [{material = "grey", y = [0, 50], x = [0, 20]},
{material = "void", x = [0, 10], y = [0, 20]}]`, `wall = [
{side = "x", type = "periodic", drop = 1}, {side = "y", type = "reflecting", specularity = 0.5}]`},
		"layers": {threeMaterials, `box = [{material = "grey", x = [0, 60], y = [0, 40]},
{material = "dull", x = [20, 40], y = [10, 40]}, {material = "oxide", x = [40, 60], y = [0, 20]}]`,
			`source = [{power = 1, x = [0, 20]}]`, `wall = [{side = "y", type = "periodic"}, ` + coldWall + `]`},
		"fin": {greyMaterial, `box = [{material = "grey", x = [0, 40], y = [0, 50], z = [0, 60]},
{material = "void", x = [0, 20], y = [0, 20], z = [0, 40]}]`, `source = [{power = 1e-6, x = [0, 20]}]`,
			`wall = [{side = "y", type = "reflecting", specularity = 1}, {side = "z", type = "periodic"},
{side = "x-", type = "reflecting", specularity = 0.3}, ` + coldWall + `]`},
	}
	gputest.Each(t, func(t *testing.T, info gpu.Info) {
		card := boltzmann.NewCard(&info)
		defer card.Close()
		for name, lines := range files {
			t.Run(name, func(t *testing.T) {
				path := file(t, append(lines, fewCells, loose)...)
				compareStates(t, card, path, Options{}, 0)
				if name == "fin" { // with planes that take several warps
					compareStates(t, card, path, Options{Refine: 2, Directions: 32}, 0)
				}
				if name == "layers" {
					compareStates(t, card, path, Options{}, complex(1e10, 3e10))
				}
			})
		}
		t.Run("crystal", func(t *testing.T) {
			path := example(t, "finfet")
			coarsen(t, path)
			compareStates(t, card, path, Options{Groups: 3, Directions: 32}, 0)
		})
	})
}

// coarsen gives the example of the finfet a few cells, and a loose tolerance.
func coarsen(t *testing.T, path string) {
	t.Helper()
	text := edited(t, "finfet", "tolerance = 1e-5", "tolerance = 1e-2", "finest = 0.8", "finest = 8",
		"coarsest = 10", "coarsest = 40", "[2, 4, 0.8]", "8", "[0.8, 4, 0.8]", "8")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestRecordSaysWhetherTheCardSwept(t *testing.T) {
	gputest.Each(t, func(t *testing.T, info gpu.Info) {
		m := machine(t)
		m.Card = &info
		for shape, backend := range map[string]string{"box": string(info.Kind), "ellipse": "cpu"} {
			path := file(t, greyMaterial, bothWalls, fewCells, `box = [{material = "grey", x = [0, 60], y = [0, 60]},
{material = "void", shape = "`+shape+`", x = [20, 40], y = [20, 40]}]`)
			r, err := Run(t.Context(), read(t, path), m, Options{Directions: 32})
			if err != nil {
				t.Fatal(err)
			}
			near(t, "κ", r.Boltzmann.Kappa, solve(t, path, Options{Directions: 32}).Boltzmann.Kappa, 1e-9)
			warnings := strings.Count(strings.Join(r.Warnings, "\n"), "ran on the cores")
			swept := r.traffic.Launches > 0
			if r.Backend != backend || swept != (backend != "cpu") || swept != (warnings == 0) || warnings > 1 {
				t.Errorf("a %s ran on %s, with %d launches and the warnings %q",
					shape, r.Backend, r.traffic.Launches, r.Warnings)
			}
		}
	})
}

func TestSweepKernelsHaveNoRaces(t *testing.T) {
	gputest.Races(t, func(t *testing.T, info gpu.Info) {
		card := boltzmann.NewCard(&info)
		path := file(t, greyMaterial, `box = [{material = "grey", x = [0, 20], y = [0, 20]}]`, `source = [{power = 1}]`,
			`wall = [{side = "y", type = "periodic"}, {side = "x-", type = "reflecting", specularity = 0.5},
`+coldWall+`]`,
			`grid = {finest = 10, coarsest = 10}`, `solver = {directions = 72, max_sweeps = 3}`)
		p := posed(t, path, card, Options{})
		_, err := p.sweeps.Harmonic(t.Context(), p.layout.wholeLoad(), 1e10i, false)
		if launches := card.Close().Launches; launches != 2 {
			t.Errorf("%d launches in the second of three sweeps: %v", launches, err)
		}
	})
}

// The bytes are the mean over the card's sweeps, with the geometry, which goes up once.
func BenchmarkFinFETOnCard(b *testing.B) {
	path := example(b, "finfet")
	for _, kind := range gpu.Kinds() {
		b.Run(string(kind), func(b *testing.B) {
			info := gputest.First(b, kind)
			for b.Loop() {
				card := boltzmann.NewCard(&info)
				p := posed(b, path, card, Options{})
				s, err := p.sweeps.Steady(b.Context(), p.layout.wholeLoad(), false)
				traffic := card.Close()
				if err != nil {
					b.Fatal(err)
				}
				sweeps := float64(card.Sweeps)
				b.ReportMetric(float64(s.Iterations), "sweeps")
				b.ReportMetric(sweeps, "sweeps-on-card")
				b.ReportMetric(float64(traffic.Launches)/sweeps, "launches/sweep")
				b.ReportMetric(float64(traffic.Uploaded)/sweeps/1e6, "MB-up/sweep")
				b.ReportMetric(float64(traffic.Downloaded)/sweeps/1e6, "MB-down/sweep")
			}
		})
	}
}
