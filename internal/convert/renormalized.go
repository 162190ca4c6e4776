package convert

import (
	"context"
	"fmt"

	"github.com/umklapp-bte/umklapp/internal/badinput"
	"github.com/umklapp-bte/umklapp/internal/bulk"
	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/load"
	"github.com/umklapp-bte/umklapp/internal/phonon"
	"github.com/umklapp-bte/umklapp/internal/plan"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

// Renormalized is [Folder] with Φ(T) for the second order: the self-consistent constants.
// The options have one temperature.
func Renormalized(ctx context.Context, in *load.Input, options plan.Options) (*Output, error) {
	if len(options.Temperatures) != 1 {
		return nil, &badinput.Error{
			Problem: "a folder holds the self-consistent constants of one temperature",
			Remedy:  "give one, as in --temperatures 300",
		}
	}
	options.Renormalize = true
	options.Solver = "rta"
	p, err := planOf(in, options)
	if err != nil {
		return nil, err
	}
	var out *Output
	log, err := bulk.EachSet(ctx, in.Material, p, func(set *bulk.Set) error {
		h, exact := onPlainSupercell(set.Harmonic, set.Material.Second, set.Kernels)
		material := *set.Material
		material.Fourth = nil // another program might take it for a second renormalisation
		hot := load.Input{Material: &material, Defaults: in.Defaults}
		hot.Defaults.Temperatures = p.Temperatures
		hot.Defaults.FourPhonon = nil
		out, err = translate(source{&hot, h, set.Kernels})
		if err == nil && !exact {
			out.Notes = append(out.Notes,
				"Wang's correction ties the constants to their supercell, so they are exact only "+
					"at its wave vectors; with --polar gonze they are exact at all")
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	const holds = "the second order is the self-consistent one of %g K, and holds at no other temperature; " +
		"the fourth order is left out"
	out.Notes = append(out.Notes, fmt.Sprintf(holds, p.Temperatures[0]))
	out.Notes = append(out.Notes, log.Warnings...)
	return out, nil
}

// onPlainSupercell makes self-consistent constants, which may have outgrown the supercell of the harmonic ones,
// look as if they had been computed on the one that stores them. It reports whether all the phonons stay as they are.
func onPlainSupercell(h phonon.Harmonic, harmonic *crystal.SecondOrder, set *simd.Set) (_ phonon.Harmonic, exact bool) {
	if h.Constants.Supercell == harmonic.Supercell {
		return h, true
	}
	holdsDipoles := h.Dielectric != nil && h.Alat == 0 && h.Lambda == 0
	switch {
	case !holdsDipoles:
		plain := *h.Constants
		plain.Origin = nil
		h.Constants = &plain
	case h.Gonze: // the larger supercell holds more of the dipole forces
		short := phonon.Harmonic{Cell: h.Cell, Dielectric: h.Dielectric.Transposed()}
		short.Constants, short.Alat = phonon.WithoutDipoles(h, set)
		h.Constants = phonon.WithDipoles(short, set)
	default:
		if size, isDiagonal := diagonalOf(harmonic.ComputedOn()); isDiagonal {
			h.Constants = inSupercell(h.Cell, h.Constants, size)
		}
		return h, false
	}
	return h, true
}
