package umklapp_test

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/umklapp-bte/umklapp"
	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/example"
)

// siliconWithFourth is the example with a fourth order that its CONTROL does not ask for.
func siliconWithFourth(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	files, err := example.FourPhononFiles("silicon")
	if err != nil {
		t.Fatal(err)
	}
	const name = "FORCE_CONSTANTS_4TH"
	err = errors.Join(umklapp.WriteExample("silicon", dir), os.WriteFile(filepath.Join(dir, name), files[name], 0o666))
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func renormalizedOptions(temperatures ...float64) umklapp.Options {
	options := onCPU()
	options.Grid, options.RenormalizeGrid = [3]int{3, 3, 3}, [3]int{4, 4, 4}
	options.Temperatures = temperatures
	return options
}

func TestEachTemperatureHasItsOwnModes(t *testing.T) {
	dir := siliconWithFourth(t)
	options := renormalizedOptions(300, 1200)
	both := solve(t, dir, options)
	options.RenormalizeGrid = [3]int{}
	harmonic := solve(t, dir, options)
	top := func(r *umklapp.Result, temperature float64) float64 { return r.Modes(temperature)[5].Frequency }
	warm, hot := top(both, 300)-top(harmonic, 300), top(both, 1200)-top(harmonic, 1200)
	if min(math.Abs(warm), math.Abs(hot), math.Abs(hot-warm)) < 0.01 {
		t.Errorf("the optical mode moves by %g THz at 300 K, and by %g at 1200 K", warm, hot)
	}
	alone := solve(t, dir, renormalizedOptions(1200))
	if both.Conductivities[1] != alone.Conductivities[0] || both.Conductivities[1] == harmonic.Conductivities[1] {
		t.Errorf("κ at 1200 K is %v beside another temperature, %v alone, and %v with harmonic phonons",
			both.Conductivities[1].Kappa, alone.Conductivities[0].Kappa, harmonic.Conductivities[1].Kappa)
	}

	// Either kind of run replaces the other's files of the modes, so that none is left to mislead.
	out := t.TempDir()
	for _, result := range []*umklapp.Result{harmonic, both, harmonic} {
		if err := result.Write(out); err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{"BTE.omega", "BTE.v", "BTE.gruneisen", "BTE.dos", "BTE.P3", "BTE.w_isotopic"} {
			_, shared := os.Stat(filepath.Join(out, name))
			warm, own := os.ReadFile(filepath.Join(out, "T300K", name))
			hot, _ := os.ReadFile(filepath.Join(out, "T1200K", name))
			if (shared == nil) != (result == harmonic) || (own == nil) != (result == both) ||
				own == nil && slices.Equal(warm, hot) {
				t.Errorf("%s: for the run %v, and for a temperature %v", name, shared, own)
			}
		}
	}
}

func TestFourPhononsScatterSelfConsistentOnes(t *testing.T) {
	dir, options := siliconWithFourth(t), renormalizedOptions(1200)
	options.Conventions = "consistent"
	three := solve(t, dir, options)
	options.FourPhonon = new(true)
	four := solve(t, dir, options)
	for i, mode := range four.Modes(1200)[3:] {
		if without := three.Modes(1200)[3+i]; mode.Frequency != without.Frequency || mode.Rate <= without.Rate {
			t.Errorf("with four-phonon scattering %v, and without %v", mode, without)
		}
	}
}

func TestRenormalizingNeedsAFourthOrder(t *testing.T) {
	dir := t.TempDir()
	if err := umklapp.WriteExample("silicon", dir); err != nil {
		t.Fatal(err)
	}
	material, err := umklapp.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	_, err = material.Solve(t.Context(), umklapp.Options{Renormalize: true})
	if fault, ok := errors.AsType[*umklapp.InputError](err); !ok || !strings.HasSuffix(fault.File, "CONSTANTS_4TH") {
		t.Errorf("the error is %v", err)
	}
}

// The values on 2³ points are ALAMODE 1.4.2's. Those on 4³ come from the equations, summed directly with NumPy.
func TestBariumTitanateStiffens(t *testing.T) {
	material, err := umklapp.Load(softFolder(t, "batio3"))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		points      int
		temperature float64
		want        []float64 // the four optical triplets at Γ, and the lowest mode at R
	}{
		{2, 300, []float64{145.58, 183.81, 293.77, 476.25, 137.09}},
		{2, 900, []float64{189.90, 225.68, 299.58, 480.76, 139.50}},
		{4, 300, []float64{118.45, 183.33, 292.97, 473.61}},
	} {
		options := renormalizedOptions(c.temperature)
		options.RenormalizeGrid = [3]int{c.points, c.points, c.points}
		request := umklapp.SpectrumRequest{Q: [][3]float64{{}, {0.5, 0.5, 0.5}}, Harmonic: true}
		spectrum, err := material.Spectrum(t.Context(), options, request)
		if err != nil {
			t.Fatal(err)
		}
		var got []float64
		gamma, corner := spectrum.Temperatures[0].Points[0].Lines, spectrum.Temperatures[0].Points[1].Lines
		for band := 3; band < len(gamma); band += 3 {
			got = append(got, wavenumber*gamma[band].Frequency)
		}
		got = append(got, wavenumber*corner[0].Frequency)
		checkWavenumbers(t, c, got[:len(c.want)], c.want, 0.03)
	}
}

// doubledSilicon is the example in a cell that is twice as long along its third vector.
func doubledSilicon(t *testing.T) *umklapp.Material {
	t.Helper()
	cell, second, _, _ := example.Crystal("silicon")
	c := umklapp.Crystal{Lattice: cell.Lattice.Array(), Supercell: [3]int{5, 5, 3}}
	c.Lattice[2] = cell.Lattice[2].Scale(2)
	// place gives an atom of a small cell, counted from one half of the large cell, its number and its large cell.
	place := func(half, atom int, small [3]int) (int, [3]int) {
		along := small[2] + half
		return atom + 2*(along&1), [3]int{small[0], small[1], along >> 1}
	}
	for half := range 2 {
		for _, atom := range cell.Atoms {
			atom.Position[2] = (atom.Position[2] + float64(half)) / 2
			c.Atoms = append(c.Atoms, umklapp.Atom{Element: "Si", Position: atom.Position})
		}
		second.EachImage(cell, func(index int, bond crystal.Bond, share float64) {
			pair := umklapp.Pair{
				Atoms: [2]int{bond.B + 2*half},
				Phi:   second.Blocks[index].Transpose().Scale(share).Array(),
			}
			pair.Atoms[1], pair.Cell = place(half, bond.A, bond.Cell)
			c.Second = append(c.Second, pair)
		})
		for _, quartet := range must(example.FourthOrder("silicon")) {
			quartet.Atoms[0] += 2 * half
			for i, small := range quartet.Cells {
				quartet.Atoms[i+1], quartet.Cells[i] = place(half, quartet.Atoms[i+1], small)
			}
			c.Fourth = append(c.Fourth, umklapp.Quartet(quartet))
		}
	}
	return must(umklapp.NewMaterial(c))
}

func TestTheGridOfTheSumIsCountedInTheGivenCell(t *testing.T) {
	options := renormalizedOptions(1200)
	want := solve(t, siliconWithFourth(t), options).Modes(1200)[5].Frequency
	options.RenormalizeGrid[2] /= 2
	got := must(doubledSilicon(t).Solve(t.Context(), options)).Modes(1200)[11].Frequency
	if !(math.Abs(got-want) < 1e-6) {
		t.Errorf("the optical mode has %.8f THz in the doubled cell, and %.8f in the primitive one", got, want)
	}
}
