package umklapp_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/umklapp-bte/umklapp"
	"github.com/umklapp-bte/umklapp/internal/example"
)

// withFourth adds four-phonon scattering, with more assignments for &parameters and &flags.
func (s *sample) withFourth(t *testing.T, parameters, flags string) *sample {
	t.Helper()
	var err error
	s.fourth, err = example.FourthOrder("silicon")
	if err != nil {
		t.Fatal(err)
	}
	s.parameters += " scalebroad=0.3 " + parameters
	s.flags += " four_phonon=T " + flags
	return s
}

const (
	sampledKeys = "num_sample_process_4ph=1000 num_sample_process_4ph_phase_space=1000"
	iteration   = "four_phonon_iteration=T"
)

func hot() umklapp.Options {
	options := onCPU()
	options.Temperatures = []float64{1000}
	return options
}

func TestErrorBarsAreHonest(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under the race detector")
	}
	exact := solve(t, newSample(t).withFourth(t, "", "").write(t), hot()).Conductivities[0].Kappa[0][0]
	material, err := umklapp.Load(newSample(t).withFourth(t, sampledKeys, "").write(t))
	if err != nil {
		t.Fatal(err)
	}
	within, options := 0, hot()
	for options.Seed = range 100 {
		result, err := material.Solve(t.Context(), options)
		if err != nil {
			t.Fatal(err)
		}
		if c := result.Conductivities[0]; math.Abs(c.Kappa[0][0]-exact) <= 2*c.KappaError[0][0] {
			within++
		}
	}
	t.Log(within)
	if within < 90 || within > 99 {
		t.Errorf("the exact κ lies within two standard errors for %d of 100 seeds", within)
	}
}

func TestATargetErrorIsMet(t *testing.T) {
	dir, options := newSample(t).withFourth(t, "", "").write(t), onCPU()
	options.Grid, options.Temperatures = [3]int{6, 6, 6}, []float64{300, 1000}
	exact, rounds := solve(t, dir, options), map[string]bool{}
	options.TargetError = 0.002
	options.Progress = func(stage string, _, _ int) { rounds[stage] = true }
	for i, c := range solve(t, dir, options).Conductivities {
		kappa, standard, want := c.Kappa[0][0], c.KappaError[0][0], exact.Conductivities[i].Kappa[0][0]
		if !(standard > 0 && standard <= options.TargetError*kappa && math.Abs(kappa-want) < 4*standard) {
			t.Errorf("at %g K: got %g ± %g, want %g", c.Temperature, kappa, standard, want)
		}
	}
	if !rounds["four phonons, sample 2"] {
		t.Errorf("the first sample was enough, so nothing was refined: %v", rounds)
	}
	options.TargetError, options.Grid = 1e-6, [3]int{4, 4, 4}
	got := solve(t, dir, options)
	options.TargetError = 0
	checkSameKappa(t, got, solve(t, dir, options), 0)
}

func TestConsistentConventionsShowTheFourthOrderAlone(t *testing.T) {
	s, options := newSample(t).withFourth(t, "", iteration), onCPU()
	options.Grid = [3]int{4, 4, 4}
	for i := range s.fourth {
		s.fourth[i].Phi = [81]float64{}
	}
	three := newSample(t)
	three.parameters = s.parameters
	for _, conventions := range []string{"consistent", "fourphonon"} {
		options.Conventions = conventions
		checkSameKappa(t, solve(t, s.write(t), options), solve(t, three.write(t), options), 1e-12)
	}
	options.Conventions = ""
	theirs, ours := solve(t, s.write(t), options), solve(t, three.write(t), options)
	if theirs.Conductivities[0].Kappa == ours.Conductivities[0].Kappa ||
		!slices.ContainsFunc(theirs.Notes, func(note string) bool {
			return strings.Contains(note, "FourPhonon's")
		}) {
		t.Errorf("FourPhonon's conventions are not the default, or are not named in %q", theirs.Notes)
	}
	options.Conventions = "consistent"
	checkSameKappa(t, solve(t, s.write(t), options), ours, 1e-12)
}

func TestTheOptionTurnsOffTheFourPhononsOfCONTROL(t *testing.T) {
	four, three, options := newSample(t).withFourth(t, sampledKeys, iteration), newSample(t), hot()
	three.parameters = newSample(t).withFourth(t, "", "").parameters
	want := solve(t, three.write(t), options)
	options.FourPhonon = new(false)
	got := solve(t, four.write(t), options)
	checkSameKappa(t, got, want, 0)
	if strings.Contains(strings.ToLower(fmt.Sprint(got.Notes)), "four") {
		t.Errorf("the notes are %q", got.Notes)
	}
}

func TestThePhaseSpaceFollowsItsOwnKey(t *testing.T) {
	counts := func(parameters, flags string) string {
		return written(t, solve(t, newSample(t).withFourth(t, parameters, flags).write(t), hot()))["BTE.Numprocess_4ph"]
	}
	exact := counts("", "")
	if exact == "" || counts("num_sample_process_4ph=1000", "") != exact || counts("", "onlyharmonic=T") != exact {
		t.Error("the counts are not exact, though their key asks for that")
	}
	if sampled := counts(sampledKeys, ""); sampled == exact || counts(sampledKeys, "onlyharmonic=T") != sampled {
		t.Error("the counts do not come from the seed's sample")
	}
}

func TestFourPhononsResumeOnRanksToTheSameFiles(t *testing.T) {
	for name, c := range map[string]struct {
		flags  string
		memory int64
		target float64
	}{"stored": {iteration, 0, 0}, "recomputed": {iteration, 1, 0}, "sampled": {"", 1, 0.05}} {
		t.Run(name, func(t *testing.T) {
			dir := newSample(t).withWires("rmin=10 rmax=20").withFourth(t, "", c.flags).write(t)
			options := withCheckpoint(t)
			options.Grid, options.TargetError = [3]int{3, 3, 3}, c.target
			want, _ := resume(t, dir, options)
			options.Memory = c.memory
			interrupt(t, dir, options, "four phonons", 1)
			interrupt(t, dir, options, "solving at 150", 2)
			repeated := 0
			got, err := solveOnRanks(t, 3, dir, options, func(rank int, o *umklapp.Options, _ func()) {
				o.Progress = func(stage string, _, total int) {
					if rank == 0 && repeated == 0 && strings.HasPrefix(stage, "four phonons") {
						repeated = total + 1
					}
				}
			})
			if err != nil || repeated != 1 {
				t.Fatalf("%d tasks were done again; error: %v", repeated-1, err)
			}
			checkSameBytes(t, written(t, got), written(t, want), "")
			options.Checkpoint = ""
			got, err = solveOnRanks(t, 2, dir, options, nil)
			if err != nil {
				t.Fatal(err)
			}
			checkSameBytes(t, written(t, got), written(t, want), "")
		})
	}
}

func TestUnfitFourPhononOptionsAreRefused(t *testing.T) {
	for want, c := range map[string]struct {
		*sample
		umklapp.Options
	}{
		"has none":             {newSample(t), umklapp.Options{TargetError: 0.01}},
		"no conventions":       {newSample(t), umklapp.Options{Conventions: "shengbte"}},
		"target error is 100%": {newSample(t).withFourth(t, "", ""), umklapp.Options{TargetError: 1}},
		"target error is NaN":  {newSample(t).withFourth(t, "", ""), umklapp.Options{TargetError: math.NaN()}},
		"harmonic run": {newSample(t).withFourth(t, "", "onlyharmonic=T"),
			umklapp.Options{TargetError: 0.01}},
		"needs every process":    {newSample(t).withFourth(t, "", iteration), umklapp.Options{TargetError: 0.01}},
		"num_sample_process_4ph": {newSample(t).withFourth(t, sampledKeys, iteration), umklapp.Options{}},
	} {
		material, err := umklapp.Load(c.write(t))
		if err == nil {
			_, err = material.Solve(t.Context(), c.Options)
		}
		if _, bad := errors.AsType[*umklapp.InputError](err); !bad || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want bad input with %q", err, want)
		}
	}
}
