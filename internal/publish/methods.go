package publish

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/plan"
	"github.com/umklapp-bte/umklapp/internal/report"
)

// methods is a paragraph for a paper, which numbers its sources as it cites them.
type methods struct {
	page
	sentences []string
	cited     []report.Reference
}

func (m *methods) say(format string, values ...any) {
	m.sentences = append(m.sentences, fmt.Sprintf(format, values...))
}

func (m *methods) cite(key string) string {
	work := source(key)
	if !slices.Contains(m.cited, work) {
		m.cited = append(m.cited, work)
	}
	return fmt.Sprintf("[%d]", 1+slices.Index(m.cited, work))
}

func (o page) methodSections(standard crystal.Standard) []report.Section {
	m := o.methods()
	return []report.Section{
		{Title: "Methods", Paragraphs: []string{strings.Join(m.sentences, " ")}, References: m.cited},
		{Title: "Settings", Tables: []report.Table{o.settingsTable(standard)}},
	}
}

// methods states all that the run did, and nothing else. A test changes each setting, and expects another paragraph.
func (o page) methods() *methods {
	m := &methods{page: o}
	m.phonons()
	m.fit()
	m.sample()
	if !o.Plan.OnlyHarmonic {
		m.scattering()
		m.transport()
		m.convergence()
		m.sizes()
	}
	m.layer()
	m.say("The dispersion follows the path of Hinuma et al. %s.", m.cite("path"))
	return m
}

// listOf words some values, or the range of many, with their unit.
func listOf(values []float64, unit string) string {
	const few = 4
	if len(values) > few {
		return fmt.Sprintf("%d values from %.6g to %.6g %s", len(values), slices.Min(values), slices.Max(values), unit)
	}
	var words []string
	for _, value := range values {
		words = append(words, fmt.Sprintf("%.6g", value))
	}
	return joined(words) + " " + unit
}

// joined lists words as in "a, b and c".
func joined(words []string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " and " + words[last]
}

func (m *methods) phonons() {
	s, subject := m.Plan, "The lattice thermal conductivity of %s was"
	if s.OnlyHarmonic {
		subject = "The phonons of %s were"
	}
	// A program's method is followed only with its own way to conserve energy.
	origin := map[string]string{plan.Adaptive: "ShengBTE", plan.Tetrahedron: "phono3py"}[s.Integration]
	following := ""
	if origin == m.Material.Source.Program {
		following = fmt.Sprintf(", following the method of %s %s", origin, m.cite(strings.ToLower(origin)))
	}
	m.say(subject+" computed with umklapp %s%s, on a Γ-centred %s grid of wave vectors, at %s.",
		m.subject(), Version(), following, model.GridName(s.Grid), listOf(s.Temperatures, "K"))
	if s.Symprec > crystal.Tolerance {
		m.say("The cell was idealised to the symmetry that it has within %g nm.", s.Symprec)
	}
	if s.Symmetrize {
		m.say("The crystal's symmetry and the acoustic sum rules were imposed on the force constants.")
	} else if m.Material.Split.Alat != 0 {
		m.say("The acoustic sum rule was imposed on the second-order constants.")
	}
	if s.Symmetrize && m.Material.Cell.Layer() != nil {
		m.say("So were the conditions of Born and Huang, and of Huang, for the invariance under rotations.")
	}
	switch s.Polar {
	case plan.Layer:
		m.say("Long-range dipole forces were included by the Ewald sum of an isolated layer %s.", m.cite(plan.Layer))
	case plan.Gonze:
		m.say("Long-range dipole forces were included by the Ewald sum of Gonze and Lee %s.", m.cite(plan.Gonze))
	case plan.Wang:
		m.say("Long-range dipole forces were included by the mixed-space method of Wang et al. %s.", m.cite(plan.Wang))
	}
	if s.Renormalize {
		grid := "grids that were refined until the frequencies settled"
		if s.RenormalizeGrid != [3]int{} {
			grid = "a " + model.GridName(s.RenormalizeGrid) + " grid"
		}
		m.say("At each temperature the phonons were the self-consistent ones %s of the fourth-order constants, "+
			"with the thermal displacements summed on %s.", m.cite("renormalize"), grid)
	}
}

func (m *methods) scattering() {
	s := m.Plan
	switch s.Integration {
	case plan.Tetrahedron:
		m.say("Three-phonon rates were integrated by the linear tetrahedron method %s.", m.cite(plan.Tetrahedron))
	case plan.Gaussian:
		m.say("Three-phonon rates were integrated with a Gaussian of standard deviation %g THz.", s.Sigma)
	default:
		m.say("Three-phonon rates were integrated with adaptive Gaussians %s, at a scalebroad of %g.",
			m.cite("shengbte"), s.ScaleBroad)
	}
	if s.Precision == plan.Single {
		m.say("Single precision was allowed for their amplitudes.")
	}
	if s.OmegaMax != nil {
		m.say("They were computed for modes up to %g rad/ps.", *s.OmegaMax)
	}
	if imaginary := m.shown().Phonons.Imaginary; imaginary > 0 {
		m.say("Imaginary modes, %d on the grid, were left out.", imaginary)
	}
	switch {
	case !m.hasIsotopes():
		m.say("Isotope scattering was left out.")
	case s.Phono3pyIsotopes(m.Material):
		m.say("Isotope scattering followed Tamura %s. As in phono3py, it entered the lifetimes only, "+
			"and without the tetrahedra that have a corner at the mode's own frequency.", m.cite("isotopes"))
	case s.Conventions == plan.FourPhononConventions && s.Iterated():
		m.say("Isotope scattering followed Tamura %s, and entered the lifetimes only.", m.cite("isotopes"))
	default:
		m.say("Isotope scattering followed Tamura %s.", m.cite("isotopes"))
	}
	if s.HasFourPhonons() {
		m.fourPhonons()
		m.sampling()
	}
	if len(s.Boundary) > 0 {
		m.say("Boundaries added the rate |v|/L, with L = %s.", listOf(s.Boundary, "nm"))
	}
	if s.ExtraRates != "" {
		m.say("Further rates were taken from the table %s.", filepath.Base(s.ExtraRates))
	}
	adaptive := s.Integration == plan.Adaptive || s.HasFourPhonons() && s.Integration == plan.Tetrahedron
	if adaptive && s.Conventions == plan.FourPhononConventions {
		m.say("As in FourPhonon %s, every adaptive width came from the largest change of frequency along one step of "+
			"the grid.", m.cite("fourphonon"))
	}
}

// hasIsotopes reports whether any mass variance scattered.
func (m *methods) hasIsotopes() bool {
	mixed := func(atom crystal.Atom) bool { return atom.MassVariance != 0 }
	return m.Plan.MassDisorder() && slices.ContainsFunc(m.Material.Cell.Atoms, mixed)
}

func (m *methods) fourPhonons() {
	s, role := m.Plan, "entered the lifetimes only"
	if s.FourPhononIteration && s.Iterated() {
		role = "also entered the collision operator"
	}
	m.say("Four-phonon scattering %s, in the three channels of FourPhonon %s, %s.",
		m.cite("four-phonon"), m.cite("fourphonon"), role)
	if s.Integration == plan.Tetrahedron {
		m.say("It was integrated with adaptive Gaussians, at a scalebroad of %g.", s.ScaleBroad)
	}
	if s.Conventions == plan.ConsistentConventions {
		m.say("Widths and isotope scattering were treated as in a three-phonon run, which FourPhonon does not do.")
	}
}

func (m *methods) sampling() {
	if m.shown().Solution.KappaError == nil {
		return
	}
	s := m.Plan
	size := fmt.Sprintf("stratified to do at least as well as %d uniform draws per mode and channel", s.Samples4)
	if s.TargetError != 0 {
		size = fmt.Sprintf("with a target of %.3g%% for the standard error of κ", 100*s.TargetError)
	}
	m.say("The four-phonon rates were estimated from random processes %s with the seed %d, %s.",
		m.cite("sampling"), s.Seed, size)
}

func (m *methods) transport() {
	s := m.Plan
	if s.Iterated() {
		m.say("The linearised Boltzmann equation was solved in full, beyond the relaxation-time approximation, %s.",
			m.solver())
		if slices.ContainsFunc(m.Temperatures, func(at model.AtTemperature) bool { return at.Solution.OnlyRTA }) {
			m.say("At temperatures where it had no positive solution, that approximation was used.")
		}
	} else {
		m.say("The Boltzmann equation was solved in the relaxation-time approximation.")
	}
	form := ""
	if s.Coherence == "phono3py" {
		form = ", with the velocity operator in phono3py's form"
	}
	m.say("The coherence term of the Wigner equation %s is given separately%s.", m.cite("coherence"), form)
}

func (m *methods) solver() string {
	s := m.Plan
	if s.Solver == "direct" {
		return "by a direct factorisation"
	}
	name := map[string]string{"gmres": "GMRES", "iterative": "iteration"}[s.Solver]
	how := fmt.Sprintf("by %s to a relative tolerance of %g", name, s.Eps)
	if slices.ContainsFunc(m.Temperatures, func(at model.AtTemperature) bool { return at.Solution.Residual != nil }) {
		how += ", or by a direct factorisation where that stalled"
	}
	return how
}

func (m *methods) sizes() {
	s := m.Plan
	if s.WantsSizes() {
		sizes, normals := "1 nm to 1 mm", "each Cartesian axis"
		if len(s.Sizes) > 0 {
			sizes = listOf(s.Sizes, "nm")
		}
		if s.FilmNormal != [3]float64{} {
			normals = fmt.Sprintf("the Cartesian direction %g", s.FilmNormal)
		}
		m.say("Grains and films were treated at sizes of %s. The boundary rate |v|/d of grains of size d was added "+
			"before solving. The films were normal to %s, and their faces had a specularity of %g. "+
			"Their faces shortened each lifetime before solving: in the plane by the factor of Fuchs and Sondheimer, "+
			"and across a thickness L by the rate 2|v⊥|/L.",
			sizes, normals, s.Specularity)
	}
	if s.Nanowires {
		var axes []string
		for _, axis := range s.Orientations {
			axes = append(axes, fmt.Sprint(axis))
		}
		m.say("Cylindrical nanowires with diffuse walls were solved as in ShengBTE %s, "+
			"along the lattice directions %s, "+
			"for radii of %s.", m.cite("shengbte"), joined(axes), listOf(s.Radii, "nm"))
	}
}

func (m *methods) layer() {
	if m.Plan.Thickness != 0 {
		m.say("Quantities per volume refer to a layer %g nm thick.", m.Plan.Thickness)
	} else if shape := m.shape(); shape != "" {
		m.say("Quantities per volume refer to the whole cell, with the vacuum around the %s.", shape)
	}
}
