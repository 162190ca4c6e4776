package three

import (
	"context"
	"math"
	"math/bits"

	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/fourier"
	"github.com/umklapp-bte/umklapp/internal/memory"
	"github.com/umklapp-bte/umklapp/internal/scatter"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

// adder is one thread's workspace. The task's bands lie in the vector lanes.
type adder struct {
	*integrand
	partners *scatter.Partners
	task     *scatter.Task
	group    [][]int32 // the images of the points, by the rotations under which one pair stands for its own
	bundle   *bundle   // takes the pairs of a small cell; nil for a large one

	frequencies [simd.MaxLanes]float64 // NaN in the lanes that do not scatter
	allowed     []float64              // the others
	list        []simd.Process
	squares     []float64 // |V|², [process][lane]
	deltas      []float64 // [process][lane]

	room []float64 // for tetrahedra

	tables    []float64 // the partners'
	masks     []uint32
	variances []float64
	needed    []int32 // bands of the first partner that take part
	cursor    *fourier.Cursor
	phases    fourier.Phases
	sources   []float64 // [source][α]: complex vectors
	tiles     []float64
	projected []float64         // Φ with two of its three eigenvectors, [first partner's band][γ]: complex vectors
	singles   *singleAmplitudes // nil in double precision
}

func (in *integrand) Over(partners *scatter.Partners) func() scatter.Adder {
	if partners.Mesh != nil {
		in = in.onMesh(partners.Mesh)
	} else if in.coupling != nil {
		in.symmetry = in.newSymmetry(partners)
	}
	var singles []complex64
	if in.single {
		singles = singleVectors(partners.Vectors)
	}
	return func() scatter.Adder { return in.newAdder(partners, singles).add }
}

// newAdder takes the eigenvectors in single precision too, if those are wanted.
func (in *integrand) newAdder(partners *scatter.Partners, singles []complex64) *adder {
	bands := partners.Bands
	lanes := in.Kernels.For(bands).Lanes
	a := &adder{integrand: in, partners: partners, projected: memory.Floats(2 * lanes * bands * bands)}
	if in.coupling != nil {
		a.sources = memory.Floats(6 * lanes * len(in.coupling.sources))
		a.tiles = memory.Floats(18 * lanes * in.coupling.series.Tiles)
	}
	if in.bundled() && partners.Grid.Size[0] >= maxLines {
		a.bundle = in.newBundle(partners)
		return a
	}
	if in.coupling != nil {
		a.cursor = in.coupling.series.NewSweep(lanes)
	}
	if singles != nil {
		a.singles = newSingleAmplitudes(singles, bands, lanes)
	}
	longest := scatter.ListLength + simd.Channels*bands*bands
	a.list = make([]simd.Process, 0, longest)
	a.squares, a.deltas = memory.Floats(longest*lanes), memory.Floats(longest*lanes)
	a.tables = partners.Tables()
	a.masks = make([]uint32, bands*partners.Stride/4)
	a.variances = memory.Floats(simd.Channels * bands * partners.Stride)
	a.needed = make([]int32, 0, bands)
	if partners.Tetrahedra {
		a.room = memory.Floats(simd.TetrahedronRoom(longest, lanes))
	}
	return a
}

// add is a scatter.Adder. Only a bundle takes several tasks together.
func (a *adder) add(ctx context.Context, tasks []*scatter.Task) (share float64) {
	share = 1
	for _, task := range tasks {
		a.task = task
		a.allowed = task.Frequencies(&a.frequencies, a.omegaMax, a.allowed[:0])
		if len(a.allowed) == 0 {
			continue
		}
		if a.coupling != nil {
			a.contract()
		}
		if a.bundle != nil {
			a.bundle.join(task, &a.frequencies, a.allowed, a.tiles)
			continue
		}
		if a.coupling != nil {
			a.cursor.Start(task.Kernels, a.tiles)
		}
		share = min(share, a.addPairs(ctx))
		a.addListed()
	}
	if a.bundle != nil && len(a.bundle.members) > 0 {
		share = a.addPairs(ctx)
		a.bundle.end()
	}
	return share
}

// addPairs goes through the pairs q₁ + q₂ = q, each once with the lower index first, or else in both orders.
// It returns the share of them that it did before ctx ended.
func (a *adder) addPairs(ctx context.Context) (share float64) {
	task, grid, ordered := a.task, a.partners.Grid, a.ordered()
	q := grid.Coordinates(task.Point)
	a.group = nil
	if task.Symmetric && a.symmetry != nil {
		a.group = a.symmetry.imagesUnder(task.Point)
	}
	pairs := 0
	for line := range grid.Size[1] * grid.Size[2] {
		if pairs > 0 && ctx.Err() != nil {
			return float64(pairs) / a.pairs()
		}
		k := [3]int{0, line % grid.Size[1], line / grid.Size[1]}
		start, otherStart := line*grid.Size[0], otherLine(grid, q, line)
		if a.bundle != nil && (ordered || start <= otherStart) {
			a.bundle.foresee(start, otherStart)
		}
		if a.bundle != nil && len(a.group) <= 1 && task.Weights == nil && (ordered || start < otherStart) {
			a.bundle.pushLine(k, start, otherStart, q[0])
			pairs += grid.Size[0]
			continue
		}
		for ; k[0] < grid.Size[0] && (ordered || start <= otherStart); k[0]++ {
			other := q[0] - k[0]
			if other < 0 {
				other += grid.Size[0]
			}
			if one, two := start+k[0], otherStart+other; ordered || one <= two {
				a.addPair(k, one, two)
				pairs++
			}
		}
	}
	return 1
}

// pairs is about how many pairs of points a task goes through.
func (a *adder) pairs() float64 {
	if a.ordered() {
		return float64(a.partners.Grid.Points())
	}
	return float64(a.partners.Grid.Points()) / 2
}

// otherLine returns the first point of the line that holds q − q₁, for q₁ on the given line.
func otherLine(grid *crystal.Grid, q [3]int, line int) int {
	return grid.Index([3]int{0, q[1] - line%grid.Size[1], q[2] - line/grid.Size[1]})
}

// contract gives the Fourier series its tiles, Σ Φ_αβγ e_α e^(−iq·R″).
func (a *adder) contract() {
	kernels, q := a.task.Kernels, a.partners.Grid.Coordinates(a.task.Point)
	lanes := kernels.Lanes
	a.task.Spread(a.projected, func(omega float64, _ int) float64 { return a.amplitudeScale(omega) })
	waveVector := a.task.WaveVector
	for axis := 0; a.partners.Mesh == nil && axis < 3; axis++ {
		waveVector[axis] = float64(q[axis]) / float64(a.partners.Grid.Size[axis])
	}
	a.phases.Start(waveVector)
	for s, from := range a.coupling.sources {
		phase := a.phases.Of(from.cell)
		for alpha := range 3 {
			in := a.projected[(3*from.atom+alpha)*2*lanes:][:2*lanes]
			out := a.sources[(3*s+alpha)*2*lanes:][:2*lanes]
			for lane := range lanes {
				z := phase * complex(in[lane], in[lanes+lane])
				out[lane], out[lanes+lane] = real(z), imag(z)
			}
		}
	}
	kernels.Contract(a.tiles, a.sources, a.coupling.ownCounts, a.coupling.ownTerms, a.coupling.blocks)
	a.coupling.fillMirrored(kernels, a.tiles, a.projected, &a.phases)
}

// addPair lists the processes that two points allow, and computes the amplitudes of those alone.
// k is the coordinates of the first.
func (a *adder) addPair(k [3]int, one, two int) {
	weight := a.task.Weight(one)
	if len(a.group) > 1 {
		weight *= a.symmetry.multiplicity(a.group, one, two, a.ordered())
	}
	if weight == 0 {
		return
	}
	if a.bundle != nil {
		share := wholePair
		if one == two || a.ordered() {
			share = halfPair
		}
		a.bundle.push(k, one, two, laneWeight{share, weight})
		return
	}
	p, kernels := a.partners, a.task.Kernels
	bands, before := p.Bands, len(a.list)
	tableOne, tableTwo := a.tables[one*p.TableRows*p.Stride:], a.tables[two*p.TableRows*p.Stride:]
	if p.Tetrahedra {
		kernels.SelectTetrahedra(a.masks, a.variances, a.allowed, tableOne, tableTwo, bands, p.Stride)
	} else {
		kernels.SelectGaussians(a.masks, a.variances, a.allowed, tableOne, tableTwo, bands, p.Stride,
			a.variance*a.widening()*a.widening(), p.LargestComponent)
	}
	a.listPair(one, two, weight)
	if len(a.list) == before {
		return
	}
	if a.coupling != nil {
		a.findAmplitudes(k, one, two, before)
	}
	if len(a.list) >= scatter.ListLength {
		a.addListed()
	}
}

// findAmplitudes sets |V|² of a pair's processes, which are listed from first on, and tells the normal ones.
func (a *adder) findAmplitudes(k [3]int, one, two, first int) {
	kernels, bands, vectors := a.task.Kernels, a.partners.Bands, a.partners.Vectors
	added, squares := a.list[first:], a.squares[first*kernels.Lanes:]
	if a.zone != nil {
		normal := a.zone.normal(a.task.Point, one, two)
		for i := range added {
			added[i].Normal = normal
		}
	}
	if a.singles != nil && !a.task.Double {
		a.singles.find(kernels, squares, a.cursor.At(k), one, a.needed, added)
		return
	}
	kernels.Project(a.projected, a.cursor.At(k), vectors[one*bands*bands:], a.needed, bands, bands/3)
	kernels.SquaredAmplitudes(squares, a.projected, vectors, added, bands, bands)
}

// widening is the factor on a width that makes the two widths of SelectGaussians reach as far as the cut.
func (in *integrand) widening() float64 { return in.cut / adaptiveCut }

// listPair turns the selected masks into processes. It does not branch on the channel, which is as good as random.
func (a *adder) listPair(one, two int, weight float64) {
	bands, lanes := a.partners.Bands, a.task.Kernels.Lanes
	shift := uint(bits.TrailingZeros(uint(lanes))) & 7
	vectors := (bands + lanes - 1) >> shift
	peak, widening := weight*a.partners.Peak(), a.widening()
	wanted, heights := ^uint32(0), [4]float64{peak, peak, peak}
	if one == two || a.ordered() {
		// The partners come in the other order too, with the other absorption and half of the emission.
		wanted = 1<<(simd.AbsorbTwo*lanes) - 1
		heights[simd.Emission] = peak / 2
	}
	signOne := [4]float64{simd.Emission: 1, simd.AbsorbOne: -1, simd.AbsorbTwo: 1}
	signTwo := [4]float64{simd.Emission: 1, simd.AbsorbOne: 1, simd.AbsorbTwo: -1}
	emit := [4]float64{simd.Emission: 1}
	omega, inverses := a.partners.Energy, a.partners.Inverse
	list, n, needed := a.list[:cap(a.list)], len(a.list), a.needed[:0]
	for j := range bands {
		before, mode := n, one*bands+j
		for v, mask := range a.masks[j*vectors:][:vectors] {
			variances := a.variances[(j*vectors+v)*simd.Channels*lanes:]
			for mask &= wanted; mask != 0; mask &= mask - 1 {
				bit := bits.TrailingZeros32(mask)
				channel, other := bit>>shift&3, two*bands+v<<shift+bit&(lanes-1)
				inverse := widening / math.Sqrt(variances[bit])
				swap := channel >> 1 * (other - mode) // the absorbed partner comes first
				p := &list[n]
				p.Centre = signOne[channel]*omega[mode] + signTwo[channel]*omega[other]
				p.Inverse = inverse
				p.Height = heights[channel] * inverse
				p.Scale = inverses[mode] * inverses[other]
				p.Emit, p.Absorb = emit[channel], 1-emit[channel]
				p.First, p.Second = int32(mode+swap), int32(other-swap)
				p.Row, p.Column = int32(j), int32(other)
				n++
			}
		}
		if n > before {
			needed = append(needed, int32(j))
		}
	}
	a.list, a.needed = list[:n], needed
}

// addListed adds up the listed processes. Only the occupations depend on the temperature.
func (a *adder) addListed() {
	task, p := a.task, a.partners
	if len(a.list) == 0 {
		return
	}
	if p.Tetrahedra {
		task.Kernels.Tetrahedra(a.deltas, task.Totals, a.frequencies[:], a.list, p.Records, 1, a.room)
	} else {
		task.Kernels.Gaussians(a.deltas, task.Totals, a.frequencies[:], a.list, a.cut)
	}
	for t, occupations := range task.Occupations {
		totals := task.Totals[(fixedTotals+t*thermalTotals)*task.Kernels.Lanes:]
		task.Kernels.AddRates(task.Rows[t], totals, a.deltas, a.squares, occupations, a.list, task.RowStride)
	}
	a.list = a.list[:0]
}
