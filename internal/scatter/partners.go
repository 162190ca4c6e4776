package scatter

import (
	"math"
	"slices"
	"sync"

	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/memory"
	"github.com/umklapp-bte/umklapp/internal/parallel"
	"github.com/umklapp-bte/umklapp/internal/phonon"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

// Integration is how a sum over a grid stands for the δ that conserves energy.
// With neither Tetrahedra nor a Width, each process has a Gaussian that adapts to its partners' velocities.
type Integration struct {
	Tetrahedra bool    // the linear tetrahedron method, for the mechanisms that have it
	Width      float64 // the σ of a fixed Gaussian exp(−Δ²/σ²), rad/ps; 0 for none
	Scale      float64 // the factor on the adaptive widths of anharmonic processes
}

// Widths returns each mode's own σ, in rad/ps, for elastic scattering and the density of states.
func (i Integration) Widths(modes *phonon.Modes) []float64 {
	if i.Width != 0 {
		return slices.Repeat([]float64{i.Width}, len(modes.Omega))
	}
	return modes.Widths()
}

// Partners are the modes that a Term sums over, with the tables that energy conservation needs.
// They are those of the grid, or of a Mesh.
// Their arrays cover all points, at point·Bands + band. Nothing changes them.
type Partners struct {
	*phonon.Modes
	Energy  []float64 // ω as energy conservation sees it
	Inverse []float64 // 1/Energy; 0 for a mode that takes part in no process
	Widths  []float64 // each mode's own σ

	Tetrahedra bool
	// Records holds RecordSize numbers for each mode: simd's TetrahedronRecord, or else its GaussianRecord.
	Records    []float64
	RecordSize int
	// Mirror is the point at −q of each. It is nil on a Mesh, which lacks those.
	Mirror []int32

	// Tables returns the records as [point][TableRows][Stride], for simd's SelectGaussians or SelectTetrahedra.
	// They are made when first asked for.
	Tables            func() []float64
	TableRows, Stride int

	threads int // that fill the tables
}

// newPartners reuses the memory of spent, unless that is nil.
func newPartners(
	modes *phonon.Modes, integration Integration, widths []float64, set *simd.Set, threads int, spent *Partners,
) *Partners {
	p := &Partners{
		Modes: modes, Energy: modes.Omega, Widths: widths, Tetrahedra: integration.Tetrahedra,
		Stride: linalg.RoundUp(modes.Bands, set.For(modes.Bands).Lanes), threads: threads,
	}
	p.Tables = sync.OnceValue(p.newTables)
	if spent != nil {
		p.Records = spent.Records
	}
	if modes.Mesh == nil {
		p.Mirror = make([]int32, modes.Grid.Points())
		for point := range p.Mirror {
			p.Mirror[point] = int32(modes.Grid.Negative(point))
		}
	}
	switch {
	case integration.Tetrahedra:
		p.tabulateTetrahedra()
	case integration.Width != 0:
		p.tabulateWidths(0)
	default:
		p.tabulateWidths(integration.Scale)
	}
	return p
}

// record returns that of one mode.
func (p *Partners) record(mode int) []float64 { return p.Records[mode*p.RecordSize:][:p.RecordSize] }

// eachPoint visits the points on all threads.
func (p *Partners) eachPoint(visit func(point int)) {
	const run = 1024
	points := p.Grid.Points()
	parallel.For(p.threads, linalg.CeilDiv(points, run), func(_, i int) {
		for point := i * run; point < min(points, (i+1)*run); point++ {
			visit(point)
		}
	})
}

// newRecords makes records of that size, and fills in ω and 1/ω.
func (p *Partners) newRecords(size int) {
	p.RecordSize, p.TableRows = size, size-1
	p.Records = resizedFloats(p.Records, len(p.Energy)*size)
	p.Inverse = make([]float64, len(p.Energy))
	for mode, omega := range p.Energy {
		record := p.record(mode)
		p.Inverse[mode] = inverse(omega)
		record[0], record[size/2] = omega, p.Inverse[mode]
		if omega <= 0 {
			record[0] = math.NaN()
		}
	}
}

// newTables puts the bands in the lanes, and leaves 1/ω out.
func (p *Partners) newTables() []float64 {
	size, half := p.TableRows*p.Stride, p.RecordSize/2
	tables := memory.Floats(p.Grid.Points() * size)
	p.eachPoint(func(point int) {
		table := tables[point*size:][:size]
		for band := range p.Bands {
			record := p.record(point*p.Bands + band)
			for row := range p.TableRows {
				table[row*p.Stride+band] = record[row+row/half]
			}
		}
		for band := p.Bands; band < p.Stride; band++ {
			table[band] = math.NaN()
		}
	})
	return tables
}

// tabulateWidths fills the records with the components of each mode's adaptive width, times a factor.
func (p *Partners) tabulateWidths(factor float64) {
	const forth, back = 1, 1 + simd.GaussianRecord/2
	p.newRecords(simd.GaussianRecord)
	if factor == 0 {
		return
	}
	spread := p.Spread().Scale(factor)
	p.eachPoint(func(point int) {
		minus, sign := point, -1.0 // a mesh lacks −q, where the velocity is the opposite
		if p.Mirror != nil {
			minus, sign = int(p.Mirror[point]), 1
		}
		for band, velocity := range p.Velocity[point*p.Bands:][:p.Bands] {
			own, reversed := p.record(point*p.Bands+band), p.record(minus*p.Bands+band)
			for axis := range 3 {
				u := spread[axis].Dot(velocity)
				own[forth+axis], reversed[back+axis] = u, sign*u
			}
		}
	})
}

// Peak is the height of a process's δ over its inverse width.
func (p *Partners) Peak() float64 {
	if p.Tetrahedra {
		return tetrahedronShare
	}
	return 1 / math.SqrtPi
}
