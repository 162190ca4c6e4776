package shengbte

// readFourPhonon reads the keys that FourPhonon adds to ShengBTE's.
func (d *decoder) readFourPhonon() {
	d.FourPhonon = scalar(d, "four_phonon", false)
	d.FourPhononIteration = scalar(d, "four_phonon_iteration", false)
	d.TDEP = scalar(d, "tdep", false)
	d.Ewald = max(0, bounded(d, "ewald", 0.0, -1, maxEwald)) // FourPhonon takes −1 for none
	d.Samples3 = d.sampleSize("num_sample_process_3ph")
	d.Samples3PhaseSpace = d.sampleSize("num_sample_process_3ph_phase_space")
	d.Samples4 = d.sampleSize("num_sample_process_4ph")
	d.Samples4PhaseSpace = d.sampleSize("num_sample_process_4ph_phase_space")
	scalar(d, "length", 0.0) // must be a number, though only nanolength would use it

	for _, key := range []struct {
		name, off string
		set       bool
	}{
		{"four_phonon_iteration", ".false.", d.FourPhononIteration},
		{"num_sample_process_4ph", "-1", d.Samples4 > 0},
		{"num_sample_process_4ph_phase_space", "-1", d.Samples4PhaseSpace > 0},
	} {
		if key.set && !d.FourPhonon {
			d.fail(d.lines[key.name], key.name+" is set, but four_phonon is not",
				"set four_phonon=.true. in &flags, or "+key.name+"="+key.off)
		}
	}
	if d.TDEP && d.Espresso {
		d.fail(d.lines["tdep"], "tdep and espresso each name a file of second-order constants",
			"set one of them to .false.")
	}
}

// sampleSize is 0 for no sampling, which the file writes as −1.
func (d *decoder) sampleSize(key string) int {
	return max(0, bounded(d, key, -1, -1, MaxSamples))
}

// CheckSampling refuses to sample an order of scattering whose terms enter the linear system.
// The arguments say whether that system is solved, and has the fourth order. Options may decide both over the file.
func (c *Control) CheckSampling(iterated, withFourth bool) error {
	const problem = " gives rates only, but the full solution needs every process"
	switch {
	case !iterated || c.OnlyHarmonic:
	case c.Samples3 > 0:
		return c.Fault("num_sample_process_3ph",
			"num_sample_process_3ph"+problem, "set it to -1, or set convergence=.false.")
	case c.Samples4 > 0 && withFourth:
		return c.Fault("num_sample_process_4ph",
			"num_sample_process_4ph"+problem, "set it to -1, or set four_phonon_iteration=.false.")
	}
	return nil
}
