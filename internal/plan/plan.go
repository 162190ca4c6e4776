// Package plan merges a folder's defaults and the user's options into one value that says what a run does.
package plan

import (
	"crypto/sha256"
	"maps"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/umklapp-bte/umklapp/internal/alloy"
	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/memory"
	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/mpi"
	"github.com/umklapp-bte/umklapp/internal/phonon"
	"github.com/umklapp-bte/umklapp/internal/scatter"
	"github.com/umklapp-bte/umklapp/internal/simd"
	"github.com/umklapp-bte/umklapp/internal/transport"
)

// Plan is every setting of a run, validated. Nothing changes it once [New] has returned it.
// Its JSON is the settings of umklapp.json, where a released key keeps its name and meaning.
type Plan struct {
	Options // with the defaults filled in
	FileSettings

	// ExtraTable is what the file of ExtraRates holds, or nil, and ExtraHash is its SHA-256.
	ExtraTable *model.RateTable `json:"-"`
	ExtraHash  string           `json:"extra_rates_sha256,omitempty"`
	// Partner is the second material of Mix, or nil, and PartnerName is its folder.
	Partner     *model.Material `json:"-"`
	PartnerName string          `json:"-"`
	// Measurements are the rows of the file of Measured.
	Measurements []model.Measurement `json:"-"`

	// Asked is the options as the user gave them.
	Asked Options `json:"-"`
	// Warnings and Notes are what the settings alone call for. The run passes them on.
	Warnings []string `json:"-"`
	Notes    []string `json:"-"`
	// Trial marks a run that another makes to measure something, and whose input that one has examined.
	Trial bool `json:"-"`
	// Converging marks one of the grids of `converge`, whose coarseness calls for no warning.
	Converging bool `json:"-"`
	// RefineTo is the relative tolerance to which the sum over the modes is refined, or 0 for the grid alone.
	RefineTo float64 `json:"-"`
	// Kernels is nil for the usual choice of vector kernels.
	Kernels *simd.Set `json:"-"`

	recipe      alloy.Recipe
	hash        Hash
	releaseHash *Hash
}

// FileSettings are those that have no option: only a folder's own files can change them. The names are CONTROL's.
type FileSettings struct {
	Eps          float64  `json:"eps"` // the relative change of κ at which the iteration ends
	MaxIter      int      `json:"maxiter"`
	ScaleBroad   float64  `json:"scalebroad"` // the factor on adaptive widths
	OmegaMax     *float64 `json:"omega_max"`  // rad/ps; modes above it get no anharmonic rate; nil for no limit
	Nonanalytic  bool     `json:"nonanalytic"`
	OnlyHarmonic bool     `json:"onlyharmonic"`
	Espresso     bool     `json:"espresso"`
	Ticks        int      `json:"nticks"` // points of the density of states and of the cumulative κ

	Nanowires    bool      `json:"nanowires"`
	Orientations [][3]int  `json:"orientations,omitempty"` // the wires' axes, in lattice vectors
	Radii        []float64 `json:"radii_nm,omitempty"`

	FourPhononIteration bool `json:"four_phonon_iteration,omitempty"` // its terms enter the operator too
	// A sample's size counts processes per mode and channel, and 0 means no sampling.
	Samples3           int `json:"num_sample_process_3ph,omitempty"`
	Samples3PhaseSpace int `json:"num_sample_process_3ph_phase_space,omitempty"`
	Samples4           int `json:"num_sample_process_4ph,omitempty"`
	Samples4PhaseSpace int `json:"num_sample_process_4ph_phase_space,omitempty"`
}

// Single is the value of Options.Precision that is not the default.
const Single = "single"

// The values of Options.Integration.
const (
	Adaptive    = "adaptive"
	Gaussian    = "gaussian"
	Tetrahedron = "tetrahedron"
)

// The values of Options.Polar. The Ewald sums of Quantum ESPRESSO and TDEP are Gonze's.
const (
	Gonze   = "gonze"
	Wang    = "wang"
	Layer   = "layer"
	NoPolar = "none"
)

// The values of Options.Conventions.
const (
	FourPhononConventions = "fourphonon"
	ConsistentConventions = "consistent"
)

// DefaultCheckpointInterval is the most work that a kill costs.
const DefaultCheckpointInterval = 30 * time.Second

// New settles a run of a material on the ranks of a world, which is nil for a process on its own.
// Its errors are *badinput.Error.
func New(material *model.Material, defaults Defaults, asked Options, world *mpi.World) (*Plan, error) {
	p := &Plan{Options: asked, FileSettings: defaults.FileSettings, Asked: asked}
	p.ExtraTable, p.ExtraHash = defaults.ExtraTable, defaults.ExtraHash
	p.Partner, p.Measurements = defaults.Partner, defaults.Measurements
	p.Warnings = slices.Clone(defaults.PartnerWarnings)
	if len(asked.Composition) > 0 {
		p.fill(Options{Isotopes: new(true)})
	}
	if asked.Sigma != 0 {
		p.fill(Options{Integration: Gaussian})
	}
	if asked.RenormalizeGrid != [3]int{} {
		p.Renormalize = true
	}
	defaults.Threads = min(defaults.Threads, world.Cores())
	p.fill(defaults.Options)
	p.Memory = memory.Budget(p.Memory, world.NodeSize())
	if p.HasFourPhonons() {
		p.fill(Options{Conventions: FourPhononConventions})
	} else {
		p.FourPhononIteration, p.Samples4, p.Samples4PhaseSpace = false, 0, 0
	}
	p.fill(Options{Symprec: crystal.Tolerance, Threads: world.Cores(), CheckpointInterval: DefaultCheckpointInterval})
	p.settleOrder(material)
	p.detach()
	if asked.Polar != "" {
		p.Nonanalytic = p.Polar != NoPolar
	}

	material, err := p.Complete(material)
	if err != nil {
		return nil, err
	}
	if err := p.validate(material, defaults); err != nil {
		return nil, err
	}
	if err := p.settleAlloy(material); err != nil {
		return nil, err
	}
	p.hash = p.findHash(material)
	p.releaseHash = p.findReleaseHash(material, defaults)
	return p, nil
}

// fill gives each option that is not yet set its value in defaults.
func (p *Plan) fill(defaults Options) {
	own, others := reflect.ValueOf(&p.Options).Elem(), reflect.ValueOf(defaults)
	for i := range own.NumField() {
		if !isSet(own.Field(i)) {
			own.Field(i).Set(others.Field(i))
		}
	}
}

// detach copies the lists and the switches, so that the caller may go on to change its own.
func (p *Plan) detach() {
	for _, field := range reflect.ValueOf(&p.Options).Elem().Fields() {
		switch {
		case !isSet(field):
		case field.Kind() == reflect.Slice:
			field.Set(reflect.AppendSlice(reflect.Zero(field.Type()), field))
		case field.Kind() == reflect.Pointer:
			field.Set(reflect.ValueOf(new(field.Elem().Bool())))
		}
	}
}

// isSet reports whether a field has neither its zero value nor an empty list.
func isSet(field reflect.Value) bool {
	if field.Kind() == reflect.Slice {
		return field.Len() > 0
	}
	return !field.IsZero()
}

// HasFourPhonons reports whether four-phonon scattering is on.
func (p *Plan) HasFourPhonons() bool { return p.FourPhonon != nil && *p.FourPhonon }

// NeedsFourth reports whether the run uses fourth-order constants.
func (p *Plan) NeedsFourth() bool { return p.Renormalize || p.HasFourPhonons() && !p.OnlyHarmonic }

// Complete returns the material with its fourth order, if the run needs one that is still unread.
// Its errors are *badinput.Error.
func (p *Plan) Complete(material *model.Material) (*model.Material, error) {
	if !p.NeedsFourth() || material.Fourth != nil || material.ReadFourth == nil {
		return material, nil
	}
	fourth, err := material.ReadFourth()
	if err != nil {
		return nil, err
	}
	complete := *material
	complete.Fourth = fourth.Quartets
	complete.Source.FourthFile = fourth.File
	complete.Source.Hashes = maps.Clone(material.Source.Hashes)
	maps.Copy(complete.Source.Hashes, fourth.Hashes)
	return &complete, nil
}

// WithKernels returns the same plan, to be run on these kernels.
func (p Plan) WithKernels(set *simd.Set) *Plan {
	p.Kernels = set
	return &p
}

// InPrimitiveCell returns the same plan for the primitive cell of its material: on a grid of that size, and with the
// wires' axes converted to that cell's vectors. Its rates are not those of the given cell, and nor is its hash.
func (p Plan) InPrimitiveCell(grid [3]int, convert func(vector [3]int) [3]int) *Plan {
	p.Grid = grid
	p.Orientations = slices.Clone(p.Orientations)
	for i, axis := range p.Orientations {
		p.Orientations[i] = convert(axis)
	}
	p.hash = sha256.Sum256(append(p.hash[:], "primitive cell"...))
	p.releaseHash = nil
	return &p
}

// Method is the solver.
func (p *Plan) Method() transport.Method {
	return map[string]transport.Method{
		"gmres": transport.GMRES, "direct": transport.Direct, "iterative": transport.Iterative, "rta": transport.RTA,
	}[p.Solver]
}

// Iterated reports whether the run goes beyond the relaxation-time approximation.
func (p *Plan) Iterated() bool { return p.Method() != transport.RTA }

// CoherenceForm is that of the Wigner term.
func (p *Plan) CoherenceForm() transport.CoherenceForm {
	if p.Coherence == "phono3py" {
		return transport.Phono3pyForm
	}
	return transport.PaperForm
}

// FixedWidth is the σ of exp(−Δ²/σ²), in rad/ps. It is 0 unless the Gaussian is fixed.
func (p *Plan) FixedWidth() float64 { return 2 * math.Pi * math.Sqrt2 * p.Sigma }

// Broadening is how the sums over the grid conserve energy.
func (p *Plan) Broadening() scatter.Integration {
	return scatter.Integration{Tetrahedra: p.Integration == Tetrahedron, Width: p.FixedWidth(), Scale: p.ScaleBroad}
}

// HighestOmega is the frequency, in rad/ps, above which a mode gets no anharmonic rate. It may be +Inf.
func (p *Plan) HighestOmega() float64 {
	if p.OmegaMax == nil {
		return math.Inf(1)
	}
	return *p.OmegaMax
}

// WantsSizes reports whether any option asks for films and grains.
func (p *Plan) WantsSizes() bool {
	return len(p.Sizes) > 0 || p.Specularity != 0 || p.FilmNormal != [3]float64{}
}

// Geometry is the films and grains.
func (p *Plan) Geometry() transport.Geometry {
	g := transport.Geometry{Sizes: p.Sizes, Specularity: p.Specularity}
	if p.FilmNormal != [3]float64{} {
		g.Normal = new(linalg.Vec3(p.FilmNormal))
	}
	return g
}

// Harmonic is what defines a material's phonons under the plan's polar correction.
func (p *Plan) Harmonic(material *model.Material) phonon.Harmonic {
	h := phonon.Harmonic{
		Cell:      material.Cell,
		Constants: material.Second,
		Gonze:     p.Polar == Gonze,
		Layer:     p.Polar == Layer,
		Alat:      material.Split.Alat / model.Bohr,
		Lambda:    material.Split.Lambda * model.Bohr,
	}
	if p.Polar != NoPolar {
		h.Dielectric = material.Dielectric
	}
	return h
}
