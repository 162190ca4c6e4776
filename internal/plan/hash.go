package plan

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/umklapp-bte/umklapp/internal/model"
)

// Hash stands for all that decides a run's rates. It names the checkpoint.
type Hash = [sha256.Size]byte

// Hash covers the material's files and the settings, but not the hardware, which may change between runs.
func (p *Plan) Hash() Hash { return p.hash }

// ReleaseHash is the name that release 4563f30 gave to the checkpoint of the same run.
// There is none if that release could not make the run, or found other rates.
func (p *Plan) ReleaseHash() (hash Hash, exists bool) {
	if p.releaseHash == nil {
		return hash, false
	}
	return *p.releaseHash, true
}

// hashed returns, by name, the fields of a struct that enter the hash. Those that are not set stay out,
// so that a new option leaves the hashes of earlier runs as they were.
func hashed(settings any) map[string]any {
	values := map[string]any{}
	for field, value := range reflect.ValueOf(settings).Fields() {
		if field.Tag.Get("hash") != "-" && field.Tag.Get("json") != "-" && isSet(value) {
			values[field.Name] = reflect.Indirect(value).Interface()
		}
	}
	return values
}

func (p *Plan) findHash(material *model.Material) Hash {
	options := p.Options // less those that only spell out what is meant without them
	if options.Precision != Single {
		options.Precision = ""
	}
	if !p.HasFourPhonons() {
		options.FourPhonon = nil
	}
	// Maps are printed in the order of their keys, and numbers with all their digits.
	text := fmt.Sprintln(hashed(options), hashed(p.FileSettings), p.allHashes(material), p.corrections(material))
	return sha256.Sum256([]byte(text + p.ExtraHash))
}

// corrections names each way in which this run's rates differ from those that release 4563f30 found.
func (p *Plan) corrections(material *model.Material) []string {
	names := slices.Clone(material.Corrections)
	if material.Cell.Vacuum().Flatten(p.Grid) != p.Grid || material.Cell.RigidMotions() > 3 {
		names = append(names, "rigid motions in a vacuum")
	}
	if p.Phono3pyIsotopes(material) {
		names = append(names, "phono3py's isotopes")
	}
	return names
}

// findReleaseHash is part of the stored format, and must not change.
func (p *Plan) findReleaseHash(material *model.Material, defaults Defaults) *Hash {
	released := []string{
		"Grid", "Temperatures", "Solver", "Integration", "Sigma", "Polar", "Isotopes", "Conventions", "TargetError",
		"Seed", "Symprec", "Symmetrize",
	}
	for name := range hashed(p.Asked) {
		if !slices.Contains(released, name) {
			return nil
		}
	}
	// That release left a layer's constants without the invariance under rotations.
	if len(p.corrections(material)) > 0 || p.Symmetrize && material.Cell.Layer() != nil {
		return nil
	}
	text := fmt.Sprintln(p.Grid, p.Temperatures, p.Solver, p.Sigma, p.Symprec, p.Symmetrize)
	if p.Polar != defaults.Polar || *p.Isotopes != *defaults.Isotopes || p.Integration != Adaptive {
		text += fmt.Sprintln(p.Integration, p.Polar, *p.Isotopes)
	}
	if p.Conventions != "" {
		text += fmt.Sprintln(p.Conventions, p.TargetError, p.Seed)
	}
	hashes := material.Source.Hashes
	for _, name := range slices.Sorted(maps.Keys(hashes)) {
		text += fmt.Sprintln(name, hashes[name])
	}
	return new(sha256.Sum256([]byte(text)))
}
