package phonon

import (
	"math"
	"slices"
	"sort"

	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/parallel"
)

// FrequencyTicks returns ω_min + (1.1 ω_max − ω_min) i/count for i = 1…count, in rad/ps.
func (m *Modes) FrequencyTicks(count int) []float64 {
	low, high := slices.Min(m.Omega), 1.1*slices.Max(m.Omega)
	ticks := make([]float64, count)
	for i := range ticks {
		ticks[i] = low + (high-low)*float64(i+1)/float64(count)
	}
	return ticks
}

// DOS returns the density of states per cell, in ps/rad, at FrequencyTicks, and its share on each atom, [tick][atom].
// Each mode is a Gaussian exp(−Δ²/σ²) of its own width σ. The ticks and the widths are in rad/ps.
func (m *Modes) DOS(ticks, widths []float64, threads int) (total []float64, projected [][]float64) {
	parts := parallel.Ranges(threads, m.Grid.Points(), func(from, to int) [][]float64 {
		total, projected := m.partOfDOS(ticks, widths, from*m.Bands, to*m.Bands)
		return append(projected, total)
	})
	for _, part := range parts[1:] {
		for i, sums := range parts[0] {
			linalg.AddScaled(sums, 1, part[i])
		}
	}
	return parts[0][len(ticks)], parts[0][:len(ticks)]
}

// partOfDOS is DOS for the modes in [from, to).
func (m *Modes) partOfDOS(ticks, widths []float64, from, to int) (total []float64, projected [][]float64) {
	total = make([]float64, len(ticks))
	projected = make([][]float64, len(ticks))
	for i := range projected {
		projected[i] = make([]float64, m.Bands/3)
	}
	shares := make([]float64, m.Bands/3)
	spacing := (ticks[len(ticks)-1] - ticks[0]) / float64(max(1, len(ticks)-1))
	add := func(mode int, count float64) {
		omega, width := m.Omega[mode], widths[mode]
		if width == 0 {
			return
		}
		clear(shares)
		for i, e := range m.Vector(mode) {
			shares[i/3] += real(e)*real(e) + imag(e)*imag(e)
		}
		height := count / (width * math.SqrtPi * float64(m.Grid.Points()))
		first := sort.SearchFloat64s(ticks, omega-WidthCut*width)
		// From one tick to the next, exp(−x²) changes by a ratio that itself falls by a constant factor.
		x, step := (ticks[min(first, len(ticks)-1)]-omega)/width, spacing/width
		density, ratio, fall := height*math.Exp(-x*x), math.Exp(-step*(2*x+step)), math.Exp(-2*step*step)
		for i := first; i < len(ticks) && ticks[i] < omega+WidthCut*width; i++ {
			total[i] += density
			for atom, share := range shares {
				projected[i][atom] += density * share
			}
			density *= ratio
			ratio *= fall
		}
	}
	for mode := from; mode < to; mode++ {
		switch opposite := m.Grid.Negative(mode/m.Bands)*m.Bands + mode%m.Bands; {
		case mode == opposite || m.shifted() || widths[mode] != widths[opposite]:
			add(mode, 1)
		case mode < opposite: // the two have one Gaussian
			add(mode, 2)
		}
	}
	return total, projected
}
