package shengbte

import (
	"strings"
	"testing"
)

// withKeys returns the sample CONTROL with other parameters and flags.
func withKeys(parameters, flags string) (*Control, error) {
	return ReadControl(
		strings.NewReader(strings.NewReplacer("T=300", parameters, "nanowires=T", flags).Replace(sample)), "CONTROL")
}

func TestFourPhononKeys(t *testing.T) {
	c, err := withKeys("Ewald=0.675 Length=1 num_sample_process_3ph=-1 num_sample_process_4ph=100000 "+
		"num_sample_process_4ph_phase_space=7",
		"four_phonon=T tdep=.TRUE. nanolength=F")
	if err != nil {
		t.Fatal(err)
	}
	if !c.FourPhonon || c.FourPhononIteration || !c.TDEP || c.Ewald != 0.675 ||
		[4]int{c.Samples3, c.Samples3PhaseSpace, c.Samples4, c.Samples4PhaseSpace} != [4]int{0, 0, 100000, 7} {
		t.Errorf("got %+v", c)
	}
}

func TestFourPhononKeysThatContradict(t *testing.T) {
	for _, c := range []struct{ parameters, flags, want string }{
		{"", "four_phonon_iteration=T", "CONTROL:20: four_phonon_iteration is set, but four_phonon is not"},
		{"num_sample_process_4ph=10", "", "CONTROL:17: num_sample_process_4ph is set"},
		{"num_sample_process_4ph_phase_space=10", "", "CONTROL:17: num_sample_process_4ph_phase_space is set"},
		{"num_sample_process_3ph=-100", "", "out of range"},
		{"Ewald=-2", "", "out of range"},
		{"", "tdep=T espresso=T", "set one of them"},
	} {
		_, err := withKeys(c.parameters, c.flags)
		expectFault(t, err, c.want)
	}
}

func TestSamplingStaysOutOfTheIteration(t *testing.T) {
	const iteration = "four_phonon=T four_phonon_iteration=T"
	for _, c := range []struct{ parameters, flags, want string }{
		{"num_sample_process_3ph=10", "", "set convergence=.false."},
		{"num_sample_process_4ph=10", iteration, "set four_phonon_iteration=.false."},
		{"num_sample_process_4ph=10", "four_phonon=T", ""},
		{"num_sample_process_3ph=10", "onlyharmonic=T", ""},
		{"num_sample_process_3ph_phase_space=10 num_sample_process_4ph_phase_space=10", iteration, ""},
	} {
		control, err := withKeys(c.parameters, c.flags)
		if err != nil {
			t.Fatal(err)
		}
		if err := control.CheckSampling(false, control.FourPhononIteration); err != nil {
			t.Errorf("%s in the RTA: %v", c.parameters, err)
		}
		if err := control.CheckSampling(true, control.FourPhononIteration); c.want != "" {
			expectFault(t, err, c.want)
		} else if err != nil {
			t.Errorf("%s with %s: %v", c.parameters, c.flags, err)
		}
	}
}
