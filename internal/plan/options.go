package plan

import "time"

// Options override the settings of a material's folder. A zero field leaves the folder's own, or the default.
//
// Each option is declared here and nowhere else. Its comment and its tags make the command's flag, the help, the entry
// in umklapp.json and the row in docs/options.md: see [Option].
type Options struct {
	// Grid is the number of wave vectors along each reciprocal vector.
	Grid [3]int `flag:"grid a,b,c" json:"grid"`
	// Temperatures are those at which to solve, such as 100,300, 10:1000:10 or 2:1000:30log.
	Temperatures []float64 `flag:"temperatures" unit:"K" json:"temperatures"`
	// Solver is how the Boltzmann equation is solved. The default is gmres, or rta if CONTROL has convergence=.false.
	// If GMRES stalls and the matrix fits, the direct solver takes over.
	Solver string `flag:"solver" choices:"gmres,direct,iterative,rta" json:"solver"`
	// Integration is how energy is conserved. The default is ShengBTE's adaptive Gaussians in its folders, and
	// otherwise phono3py's tetrahedra.
	Integration string `flag:"integration" choices:"adaptive,gaussian,tetrahedron" json:"integration"`
	// Sigma is the standard deviation of a fixed Gaussian. It implies that integration.
	Sigma float64 `flag:"sigma" unit:"THz" json:"sigma_thz,omitempty"`
	// Precision is that of the three-phonon amplitudes in a cell of more than four atoms. The default is double.
	// Single is faster on the cores, and changes κ by about 1e-7.
	Precision string `flag:"precision" choices:"double,single" json:"precision,omitempty"`
	// Polar is the correction for the long-range dipole forces. The default is the one that the folder's own program
	// applies. A 2D material needs layer.
	Polar string `flag:"polar correction" choices:"gonze,wang,layer,none" json:"polar"`
	// Isotopes turns scattering by the natural isotopes on, or with false off. The default is on with a composition,
	// and otherwise CONTROL's, or off.
	Isotopes *bool `flag:"isotopes" json:"isotopes"`
	// Coherence is the form of the Wigner term. The default is the paper's in ShengBTE's folders, and otherwise
	// phono3py's.
	Coherence string `flag:"coherence form" choices:"paper,phono3py" json:"coherence" hash:"-"`

	// Renormalize replaces the harmonic phonons by self-consistent ones at each temperature. It needs the fourth order.
	Renormalize bool `flag:"renormalize" json:"renormalize,omitempty"`
	// RenormalizeGrid has the wave vectors over which the atoms' thermal motion is summed. It implies renormalize.
	// The default is finer and finer grids, until the frequencies settle.
	RenormalizeGrid [3]int `flag:"renormalize-grid a,b,c" json:"renormalize_grid,omitzero"`

	// FourPhonon turns four-phonon scattering on, or with false off. The default is CONTROL's four_phonon, or off.
	// It needs the fourth order.
	FourPhonon *bool `flag:"four-phonon" json:"four_phonon,omitempty"`
	// Boundary is the size of the sample, which adds the rate |v|/L. A list, such as 1000,100, is solved from one set
	// of amplitudes, and the files are for its first length.
	Boundary []float64 `flag:"boundary" unit:"nm" json:"boundary_nm,omitempty"`
	// MassVariance is Tamura's g for each atom of the cell, or one for all, in place of the natural isotopes'.
	MassVariance []float64 `flag:"mass-variance g" json:"mass_variance,omitempty"`
	// Composition is what sits on an element's sites, such as Si=28Si:0.9999,29Si:0.0001 or Ga=Ga:1-x,Al:x. It sets
	// their mean mass and its variance. Give it once for each element.
	Composition []string `flag:"composition spec" json:"composition,omitempty"`
	// Mix is the folder of a second crystal with the same structure, and its share x in a virtual crystal, such as
	// germanium:0.3. The share may be a list, or the letter x.
	Mix string `flag:"mix DIR2:X" json:"mix,omitempty"`
	// Fractions are the values of x in a composition or a mix, such as 0:1:0.1. Each is solved, and the files are for
	// the first.
	Fractions []float64 `flag:"fractions x" json:"fractions,omitempty"`
	// Measured is a table to draw beside κ(T): on each line T in K, κ in W/(m K), and an optional error.
	Measured string `flag:"measured file" json:"-"`
	// ExtraRates is a file of rates from elsewhere: on each line ω in rad/ps, and then 1/τ in 1/ps, in one column or in
	// one for each temperature.
	ExtraRates string `flag:"extra-rates file" json:"extra_rates,omitempty"`

	// Conventions are those of the widths and the isotope term: FourPhonon's, or consistent with a three-phonon run.
	// The default is fourphonon if there is four-phonon scattering.
	Conventions string `flag:"conventions" choices:"fourphonon,consistent" json:"conventions,omitempty"`
	// TargetError samples four-phonon processes until κ has this relative standard error, such as 1% or 0.01.
	TargetError float64 `flag:"target-error" unit:"share" json:"target_error,omitempty"`
	// Seed chooses the random sample. The same seed gives the same result.
	Seed uint64 `flag:"seed N" json:"seed"`

	// Order is the highest order of the constants that are fitted to forces, from 2 to 4. The default is 3, or 4 if
	// another option needs that.
	Order int `flag:"order N" json:"order,omitempty"`
	// Cutoff is the longest distance between two atoms of a fitted constant, for each order from the third, with 0 for
	// no limit. The default is the input's own, or none.
	Cutoff []float64 `flag:"cutoff" unit:"nm" json:"cutoff_nm,omitempty"`
	// Bodies is the most different atoms in a fitted constant of the fourth order. The default is 4, or 3 if that would
	// make more parameters than there are forces.
	Bodies int `flag:"bodies N" json:"bodies,omitempty"`
	// FitMethod is how constants are fitted to forces. The default is least squares, or LASSO if the forces are too
	// few.
	FitMethod string `flag:"fit-method method" choices:"least-squares,lasso" json:"fit_method,omitempty"`
	// FitError gives κ an error bar for the noise of the forces, from 16 more runs on resampled fits.
	FitError bool `flag:"fit-error" json:"fit_error,omitempty" hash:"-"`

	// Symprec is the tolerance of the symmetry search. The default is 1e-5. A looser one also idealises the cell.
	Symprec float64 `flag:"symprec" unit:"nm" json:"symprec_nm"`
	// Symmetrize imposes the symmetry and the sum rules on the force constants. On a layer it also imposes the
	// invariance under rotations.
	Symmetrize bool `flag:"symmetrize" json:"symmetrize"`
	// Strict makes a warning about the input an error.
	Strict bool `flag:"strict" json:"-"`

	// Thickness is that of a 2D material's layer, which takes the place of the cell's height.
	Thickness float64 `flag:"thickness" unit:"nm" json:"thickness_nm,omitempty" hash:"-"`
	// Sizes are the thicknesses of films and the sizes of grains for which to report κ, such as 10,100,1000.
	// The next two options alone ask for sizes from 1 nm to 1 mm.
	Sizes []float64 `flag:"sizes" unit:"nm" json:"sizes_nm,omitempty" hash:"-"`
	// Specularity is the share of phonons that a film's faces mirror.
	Specularity float64 `flag:"specularity share" json:"specularity,omitempty" hash:"-"`
	// FilmNormal is a film's Cartesian normal. The default is three films, normal to x, y and z.
	FilmNormal [3]float64 `flag:"film-normal x,y,z" json:"film_normal,omitzero" hash:"-"`

	// Threads is the number of threads. The default is all the cores of the process. It changes no digit.
	Threads int `flag:"threads N" json:"threads" hash:"-"`
	// Memory is the budget for the host and for each GPU, such as 4GiB. The default is 3/4 of what is available.
	// What does not fit is recomputed.
	Memory int64 `flag:"memory size" unit:"bytes" json:"memory_bytes" hash:"-"`
	// Backends are auto alone, or a list of the others, which then share the work. The default is auto.
	Backends []string `flag:"backend" choices:"auto,cpu,cuda,opencl" json:"-"`
	// Checkpoint is a folder in which a long run saves its work, and looks for that of an earlier one.
	// Writing the results deletes what was saved. The commands use umklapp.checkpoint among the results.
	Checkpoint string `json:"-"`
	// CheckpointInterval is the most work that a kill may cost, such as 5m. The default is 30s. The flag also
	// takes off.
	CheckpointInterval time.Duration `flag:"checkpoint time" json:"-"`
	// Ranks predicts the cost on so many MPI ranks, each with the threads and the memory above. Only a check uses it.
	Ranks int `flag:"ranks N" only:"check" json:"-"`

	// Progress is told that done of a stage's total steps are finished. The total is 0 if it is unknown.
	Progress func(stage string, done, total int) `json:"-"`
	// Warn gets each warning as it arises. No two calls of Progress, Warn and Note overlap.
	Warn func(message string) `json:"-"`
	// Note gets each note as it arises.
	Note func(message string) `json:"-"`
}
