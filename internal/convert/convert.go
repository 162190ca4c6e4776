// Package convert turns ShengBTE's inputs into phono3py's and back. It keeps the phonons and their couplings.
package convert

import (
	"maps"
	"slices"

	"github.com/umklapp-bte/umklapp/internal/format/bte"
	"github.com/umklapp-bte/umklapp/internal/load"
	"github.com/umklapp-bte/umklapp/internal/phonon"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

// source is a crystal as a run sees it.
type source struct {
	*load.Input
	harmonic phonon.Harmonic
	kernels  *simd.Set
}

// Output is a folder's files, by name, and what their user should know.
type Output struct {
	Files map[string][]byte
	Large []bte.Stream // further files, whose text would take several times the memory of their constants
	Notes []string
}

// Write puts the files in a folder, where it replaces none, and returns their names. A refusal names the writer.
func (o *Output) Write(dir, writer string) (names []string, err error) {
	names = slices.Collect(maps.Keys(o.Files))
	for _, s := range o.Large {
		names = append(names, s.Path)
	}
	slices.Sort(names)
	return names, bte.PublishInputs(dir, o.Files, writer, o.Large...)
}
