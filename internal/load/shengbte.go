package load

import (
	"io"
	"math"
	"os"
	"path/filepath"
	"sync"

	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/format/espresso"
	"github.com/umklapp-bte/umklapp/internal/format/phono3py"
	"github.com/umklapp-bte/umklapp/internal/format/shengbte"
	"github.com/umklapp-bte/umklapp/internal/load/folder"
	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/plan"
)

// The files of ShengBTE and FourPhonon.
const (
	ControlFile  = "CONTROL"
	phonopyFile  = "FORCE_CONSTANTS_2ND"
	espressoFile = "espresso.ifc2"
	thirdFile    = "FORCE_CONSTANTS_3RD"
	FourthFile   = "FORCE_CONSTANTS_4TH"
)

func holdsShengBTE(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ControlFile))
	return err == nil
}

// shengBTEFolder is a folder with a CONTROL, while it is being read.
type shengBTEFolder struct {
	*folder.Folder
	control  *shengbte.Control
	material *model.Material
	// reviewSecond holds a plan to the rules of the second order's file. It may be nil.
	reviewSecond    func(p *plan.Plan) error
	warnings, notes []string // for every plan
	// polarWarnings and polarNotes are for a plan with a polar term.
	polarWarnings, polarNotes []string
	hasEpsilon                bool // some file gives it
	// missing is the error for a file of anharmonic constants that is not there. Only a check can do without it.
	missing error
}

func readShengBTE(dir string) (*Input, error) {
	files := folder.New(dir)
	control, err := readFile(files, ControlFile, "write one, as docs/inputs.md describes", shengbte.ReadControl)
	if err != nil {
		return nil, err
	}
	f := &shengBTEFolder{
		Folder: files, control: control, warnings: control.Ignored, hasEpsilon: control.Given("epsilon"),
	}
	f.material = &model.Material{
		Cell:       &control.Cell,
		Elements:   control.Elements,
		Dielectric: &control.Dielectric,
		Source:     model.Source{Program: "ShengBTE", Hashes: files.Hashes},
	}
	steps := []func() error{f.readPhonopy}
	if control.TDEP {
		steps[0] = f.readTDEP
	} else if control.Espresso {
		steps[0] = f.readEspresso
	}
	if !control.OnlyHarmonic {
		steps = append(steps, f.readThirdOrder)
	}
	if !control.OnlyHarmonic && control.FourPhonon {
		steps = append(steps, f.readFourthOrder)
	} else {
		f.material.ReadFourth = sync.OnceValues(f.readFourthLate)
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
	}
	f.noteUnread()
	return &Input{Material: f.material, Defaults: f.defaults(), Missing: f.missing}, nil
}

func (f *shengBTEFolder) readPhonopy() (err error) {
	const ifMissing = "copy phonopy's FORCE_CONSTANTS there, or set espresso=.true. to read " + espressoFile
	parse := func(r io.Reader, path string) (*crystal.SecondOrder, error) {
		return shengbte.ReadSecondOrder(r, path, len(f.control.Cell.Atoms), f.control.Supercell)
	}
	f.material.Source.SecondFile = phonopyFile
	f.material.Second, err = readFile(f.Folder, phonopyFile, ifMissing, parse)
	return err
}

func (f *shengBTEFolder) readEspresso() error {
	const ifMissing = "copy the output of q2r.x there, or set espresso=.false. to read " + phonopyFile
	file, err := readFile(f.Folder, espressoFile, ifMissing, func(r io.Reader, path string) (*espresso.File, error) {
		return espresso.Read(r, path, len(f.control.Cell.Atoms), f.control.Supercell)
	})
	if err != nil {
		return err
	}
	m := f.material
	m.Second = file.Constants
	m.Split.Alat = file.Alat / math.Sqrt(file.Ewald) * model.Bohr
	m.Source.SecondFile = espressoFile
	m.Source.Restated = &model.Restated{Sites: file.Sites, Lattice: nearest(file.Lattices, m.Cell), Polar: file.Polar}
	f.adoptElements(file.Species)
	f.adoptDielectric(file.Dielectric)
	if file.Ewald != 1 && m.Charged() {
		f.correct("ewald-parameter")
	}
	return nil
}

func (f *shengBTEFolder) readThirdOrder() (err error) {
	const ifMissing = "put the third-order constants there, or set onlyharmonic=.true."
	parse := func(r io.Reader, path string) ([]crystal.Triplet, error) {
		triplets, strain, err := shengbte.ReadThirdOrderAndStrain(r, path, f.material.Cell, f.control.LFactor)
		f.compareLattice(strain)
		return triplets, err
	}
	f.material.Source.ThirdFile = thirdFile
	f.material.Third, err = readFile(f.Folder, thirdFile, ifMissing, parse)
	if f.Find(thirdFile) == "" {
		f.missing = err
		return nil //nolint:nilerr // Input.Plan returns it
	}
	return err
}

func (f *shengBTEFolder) parseFourth(r io.Reader, path string) ([]crystal.Quartet, error) {
	return shengbte.ReadFourthOrder(r, path, f.material.Cell, f.control.LFactor)
}

func (f *shengBTEFolder) readFourthOrder() (err error) {
	if f.material.Third == nil { // a run will stop for that
		return nil
	}
	const ifMissing = "put the fourth-order constants there, or set four_phonon=.false."
	f.material.Source.FourthFile = FourthFile
	f.material.Fourth, err = readFile(f.Folder, FourthFile, ifMissing, f.parseFourth)
	return err
}

// readFourthLate reads the fourth order for an option, where CONTROL does not ask for it.
func (f *shengBTEFolder) readFourthLate() (model.FourthOrder, error) {
	const ifMissing = "put the fourth-order constants there, or go without --renormalize and --four-phonon"
	late := folder.New(f.Dir)
	quartets, err := readFile(late, FourthFile, ifMissing, f.parseFourth)
	return model.FourthOrder{Quartets: quartets, Hashes: late.Hashes, File: FourthFile}, err
}

// noteUnread names the files in the folder that a user may expect to count, and that do not.
func (f *shengBTEFolder) noteUnread() {
	if f.control.Nonanalytic && !f.material.Charged() && f.Find(phono3py.BornFile) != "" {
		f.warnings = append(f.warnings, phono3py.BornFile+" is ignored in a folder with a CONTROL; "+
			"copy its values to epsilon and born, with a charge for every atom")
	}
}

// defaults are CONTROL's settings, and the choices that ShengBTE has built in.
func (f *shengBTEFolder) defaults() plan.Defaults {
	c := f.control
	d := plan.Defaults{
		Options: plan.Options{
			Grid:         c.Grid,
			Temperatures: c.Temperatures,
			Solver:       "rta",
			Integration:  plan.Adaptive,
			Polar:        f.polar(),
			Isotopes:     &c.Isotopes,
			Coherence:    "paper",
			Threads:      c.Threads,
		},
		FileSettings: plan.FileSettings{
			Eps: c.Eps, MaxIter: c.MaxIter, ScaleBroad: c.ScaleBroad, Ticks: c.Ticks,
			Nonanalytic: c.Nonanalytic, OnlyHarmonic: c.OnlyHarmonic, Espresso: c.Espresso,
			Nanowires: c.Nanowires, Orientations: c.Orientations, Radii: c.Radii,
			FourPhononIteration: c.FourPhononIteration,
			Samples3:            c.Samples3, Samples3PhaseSpace: c.Samples3PhaseSpace,
			Samples4: c.Samples4, Samples4PhaseSpace: c.Samples4PhaseSpace,
		},
		ChargesRemedy: "set born and epsilon in CONTROL",
		Review:        f.review,
		NeedsThird: func(problem string) error {
			return c.Fault("onlyharmonic", problem, "supply "+thirdFile+", and set onlyharmonic=.false.")
		},
	}
	if c.FourPhonon {
		d.FourPhonon = new(true)
	}
	if c.Convergence {
		d.Solver = "gmres"
	}
	if !math.IsInf(c.OmegaMax, 1) {
		d.OmegaMax = &c.OmegaMax
	}
	return d
}

// polar is the correction that ShengBTE or FourPhonon applies.
func (f *shengBTEFolder) polar() string {
	switch {
	case !f.control.Nonanalytic || !f.material.Charged():
		return plan.NoPolar
	case f.control.Espresso || f.control.TDEP:
		return plan.Gonze
	}
	return plan.Wang
}

// review refuses options that CONTROL contradicts, at the line that does so.
func (f *shengBTEFolder) review(p *plan.Plan) error {
	c := f.control
	p.Warnings = append(p.Warnings, f.warnings...)
	p.Notes = append(p.Notes, f.notes...)
	if !p.NeedsFourth() && p.Asked.FourPhonon == nil && !c.OnlyHarmonic && f.Find(FourthFile) != "" {
		p.Notes = append(p.Notes, FourthFile+" is not read; for four-phonon scattering, set four_phonon=.true.")
	}
	if p.Polar != plan.NoPolar {
		if !f.hasEpsilon && f.material.Dielectric.LargestCharge() > leastCharge {
			return c.Fault("born", "born is set, but epsilon is not, and the polar term is their ratio",
				"set epsilon to the high-frequency dielectric tensor, or set nonanalytic=.false.")
		}
		p.Warnings = append(p.Warnings, f.polarWarnings...)
		p.Notes = append(p.Notes, f.polarNotes...)
	}
	if f.reviewSecond != nil {
		if err := f.reviewSecond(p); err != nil {
			return err
		}
	}
	switch {
	case len(p.Temperatures) == 0:
		return c.Fault("t", "there is no temperature", "set T in &parameters, or pass --temperatures")
	case p.TargetError == 0, p.Asked.FourPhonon != nil && !p.HasFourPhonons(): // the plan names that option
	case !p.HasFourPhonons():
		return c.Fault("four_phonon", "--target-error samples four-phonon processes, and this run has none",
			"set four_phonon=.true. in &flags, or drop the option")
	case c.OnlyHarmonic:
		return c.Fault("onlyharmonic", "a harmonic run has no κ for --target-error",
			"set onlyharmonic=.false., or drop the option")
	case c.FourPhononIteration && p.Iterated():
		return c.Fault("four_phonon_iteration",
			"--target-error gives rates only, but four_phonon_iteration needs every process",
			"set it to .false., or drop the option")
	}
	return c.CheckSampling(p.Iterated(), p.FourPhononIteration)
}
