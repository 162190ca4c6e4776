package device

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"

	"github.com/umklapp-bte/umklapp/internal/badinput"
	"github.com/umklapp-bte/umklapp/internal/device/domain"
	"github.com/umklapp-bte/umklapp/internal/format/devicefile"
	"github.com/umklapp-bte/umklapp/internal/load/results"
	"github.com/umklapp-bte/umklapp/internal/model"
)

// isCrystal reports whether a material has the phonons of a bulk calculation. If not, it is grey.
func (r *run) isCrystal(m devicefile.Material) bool {
	return m.Folder != "" || r.options.Crystals[m.Name] != nil
}

// catalogue is a file's materials, as the solvers take them.
type catalogue struct {
	materials   []domain.Material // by the file's numbers; one that no box uses has only its name
	twin        []int             // [material]: an earlier one from which nothing tells it apart, or itself
	resistances map[[2]int16]float64
	scale       frequencyScale
}

// standsFor returns the material that the solvers see in place of one of the file's, which may be void.
func (c *catalogue) standsFor(material int) int {
	if material < 0 {
		return material
	}
	return c.twin[material]
}

// hasTwin reports whether the solvers see one of the file's materials, which may be void, as the same as another.
func (c *catalogue) hasTwin(material int) bool {
	for other, standIn := range c.twin {
		if other != material && standIn == c.standsFor(material) {
			return true
		}
	}
	return false
}

func (r *run) isUsed(material int) bool {
	return slices.ContainsFunc(r.file.Boxes, func(b devicefile.Box) bool { return b.Material == material })
}

// loadCrystals reads the phonons of each crystal that some box uses. Those with the same results and axes share them.
func (r *run) loadCrystals(cache crystalCache) error {
	if err := r.checkCrystalNames(); err != nil {
		return err
	}
	r.crystals = make([]*crystal, len(r.file.Materials))
	for i, given := range r.file.Materials {
		if !r.isUsed(i) || !r.isCrystal(given) {
			continue
		}
		for earlier, c := range r.crystals[:i] {
			if c != nil && r.sameCrystal(r.file.Materials[earlier], given) {
				r.crystals[i] = c
			}
		}
		if r.crystals[i] != nil {
			continue
		}
		bulk, err := r.cached(cache, given)
		if err != nil {
			return err
		}
		s, err := r.spectrumOf(given, bulk)
		if err != nil {
			return err
		}
		r.crystals[i] = &crystal{s, bulk.kappa}
	}
	return nil
}

// crystal is what a bulk calculation gives a material.
type crystal struct {
	*spectrum
	*kappaTable
}

// sameCrystal reports whether two materials have the same bulk results, and the same axes.
func (r *run) sameCrystal(a, b devicefile.Material) bool {
	frameA, frameB := givenFrame(a), givenFrame(b)
	for axis := range frameA {
		if frameA[axis].Sub(frameB[axis]).Norm() > 1e-9 {
			return false
		}
	}
	if given := r.options.Crystals; given[a.Name] != nil || given[b.Name] != nil {
		return given[a.Name] == given[b.Name]
	}
	folderA, errA := os.Stat(a.Folder)
	folderB, errB := os.Stat(b.Folder)
	return errA == nil && errB == nil && os.SameFile(folderA, folderB)
}

// distinctSpectra lists those of the crystals, once each.
func (r *run) distinctSpectra() (spectra []*spectrum) {
	for _, c := range r.crystals {
		if c != nil && !slices.Contains(spectra, c.spectrum) {
			spectra = append(spectra, c.spectrum)
		}
	}
	return spectra
}

// groupsAt is the most groups that a crystal gets, with a fineness.
func (r *run) groupsAt(fineness float64) int {
	const count = 16
	return max(1, int(math.Round(float64(cmp.Or(r.file.Solver.Groups, count))*fineness)))
}

// catalogueAt merges the crystals' modes into groups.
func (r *run) catalogueAt(at grouping) *catalogue {
	spectra := r.distinctSpectra()
	c := &catalogue{scale: newFrequencyScale(spectra, at.smoothing), resistances: map[[2]int16]float64{}}
	for _, given := range r.file.Interfaces {
		c.resistances[pairOf(given.Between[0], given.Between[1])] = given.Resistance
	}
	for i, given := range r.file.Materials {
		material := domain.Material{Name: given.Name}
		switch first := slices.Index(r.crystals, r.crystals[i]); {
		case !r.isUsed(i):
		case r.crystals[i] == nil:
			material = plainMaterial(given)
		case first < i:
			material = c.materials[first]
			material.Name = given.Name
		default:
			own := r.crystals[i].spectrum
			others := slices.DeleteFunc(slices.Clone(spectra), func(s *spectrum) bool { return s == own })
			material = own.material(given.Name, r.groupsAt(at.groups), c.scale, others)
		}
		c.materials = append(c.materials, material)
	}
	c.findTwins(r.crystals)
	return c
}

func pairOf(a, b int) [2]int16 { return [2]int16{int16(min(a, b)), int16(max(a, b))} }

// findTwins joins the materials that are one crystal, unless an interface is given between them. If their interfaces
// with a third differ, they must stay apart, and meet with no resistance.
func (c *catalogue) findTwins(crystals []*crystal) {
	given := maps.Clone(c.resistances)
	meetAlike := func(a, b int) bool {
		for other := range crystals {
			withA, hasA := given[pairOf(a, other)]
			withB, hasB := given[pairOf(b, other)]
			if hasA != hasB || withA != withB {
				return false
			}
		}
		return true
	}
	for i, own := range crystals {
		c.twin = append(c.twin, i)
		for earlier, other := range crystals[:i] {
			_, parted := given[pairOf(earlier, i)]
			switch {
			case own == nil || own != other || parted:
			case meetAlike(earlier, i):
				c.twin[i] = c.twin[earlier]
			default:
				c.resistances[pairOf(earlier, i)] = 0
			}
		}
	}
}

// checkCrystalNames refuses a crystal in the options that would be ignored.
func (r *run) checkCrystalNames() error {
	var names []string
	for _, m := range r.file.Materials {
		names = append(names, m.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(r.options.Crystals)) {
		if !slices.Contains(names, name) {
			return &badinput.Error{
				Problem: fmt.Sprintf("the device has no material %q", name),
				Remedy:  fmt.Sprintf("give the crystal one of the names %q", names),
			}
		}
	}
	return nil
}

// plainMaterial returns a grey material, with κ = C v² τ/3, or one without phonons. If a grey one's κ differs by axis,
// so does its speed, and the given one is their geometric mean.
func plainMaterial(m devicefile.Material) domain.Material {
	if m.Speed == 0 {
		return domain.Material{Name: m.Name, Capacity: m.HeatCapacity, Kappa: m.Kappa}
	}
	speeds := [3]float64{m.Speed, m.Speed, m.Speed}
	if m.MeanFreePath != 0 {
		return domain.Grey(m.Name, m.HeatCapacity, speeds, m.MeanFreePath*nanometre/m.Speed)
	}
	meanKappa := math.Cbrt(m.Kappa[0] * m.Kappa[1] * m.Kappa[2])
	for axis, kappa := range m.Kappa {
		speeds[axis] *= math.Sqrt(kappa / meanKappa)
	}
	return domain.Grey(m.Name, m.HeatCapacity, speeds, 3*meanKappa/(m.HeatCapacity*m.Speed*m.Speed))
}

// spectrumOf returns a crystal's modes at the file's temperature, in the device's axes.
func (r *run) spectrumOf(m devicefile.Material, bulk *cachedCrystal) (*spectrum, error) {
	frame, err := r.frame(m, *bulk.phonons.Solution.Kappa)
	if err != nil {
		return nil, err
	}
	s := bulk.spectrumIn(frame)
	for axis := range r.file.Dimensions {
		flies := func(m mode) bool { return m.lifetime*m.velocity[axis] != 0 }
		if !s.conducts(axis) || !slices.ContainsFunc(s.modes, flies) {
			const remedy = "turn the crystal with axes, or sample that direction in the bulk run"
			return nil, m.Fault("folder", remedy, "%s conducts no heat along %c", m.Name, devicefile.Axes[axis])
		}
	}
	return s, nil
}

// phononsOf returns a crystal's solution at the file's temperature: from the options, or else from its folder.
func (r *run) phononsOf(m devicefile.Material) (*model.AtTemperature, error) {
	temperature := r.file.Temperature
	result := r.options.Crystals[m.Name]
	if result == nil {
		var err error
		result, err = readFolder(m, temperature)
		if err != nil {
			return nil, err
		}
	}
	at := result.At(temperature)
	if at == nil || at.Solution == nil {
		const remedy = "solve the crystal at that temperature, or change this file's temperature"
		const problem = "the result given for %s has no scattering rates at %g K"
		return nil, m.Fault("name", remedy, problem, m.Name, temperature)
	}
	return at, nil
}

// readFolder reads a material's bulk results. If there are none, the fault is put at the line that names the folder.
func readFolder(m devicefile.Material, temperature float64) (*model.Result, error) {
	if _, err := os.Stat(m.Folder); err != nil {
		const remedy = "name the folder of a bulk run's results, relative to this file"
		return nil, m.Fault("folder", remedy, "there is no folder %s", m.Folder)
	}
	result, err := results.Read(m.Folder, temperature)
	const problem = "%s has no scattering rates at %g K"
	switch {
	case errors.Is(err, results.ErrSubfolder):
		return nil, m.Fault("folder", "name the folder above it", problem, m.Folder, temperature)
	case errors.Is(err, results.ErrNoRates):
		command := fmt.Sprintf("umklapp run %s --temperatures %g", m.Folder, temperature)
		remedy := "compute them with `" + command + "`, or change this file's temperature"
		return nil, m.Fault("folder", remedy, problem, m.Folder, temperature)
	}
	return result, err
}
