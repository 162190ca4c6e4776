package isotope

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/memory"
	"github.com/umklapp-bte/umklapp/internal/phonon"
	"github.com/umklapp-bte/umklapp/internal/scatter"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

// frequencyBins is how many bins the spectrum is cut into, to pass quickly over the partners that are too far away.
// The bins hold about equal numbers of modes, so they are narrow where the bands are flat.
const frequencyBins = 128

// table is what the sum needs of each partner.
type table struct {
	*scatter.Partners
	cut     float64      // how many widths a δ reaches
	widths  [][2]float64 // ω and 1/σ; the latter is 0 if it takes part in no process
	edges   []float64    // between the bins, ascending
	touches []uint64     // [bin][word of 64 modes]: a bit for each mode whose δ touches the bin
	words   int          // of each bin
	// paired has a bit for each mode that has the δ of the one at −q, and upper for each at the higher point of ±q.
	paired, upper []uint64
}

// reaches returns the width of each partner's δ, and how many widths that reaches.
func reaches(partners *scatter.Partners) (widths []float64, cut float64) {
	if partners.Tetrahedra {
		return partners.Reaches(), 1
	}
	return partners.Widths, phonon.WidthCut
}

func newTable(partners *scatter.Partners) *table {
	count := len(partners.Energy)
	widths, cut := reaches(partners)
	t := &table{
		Partners: partners,
		cut:      cut,
		widths:   make([][2]float64, count),
		edges:    binEdges(partners.Energy),
		words:    linalg.CeilDiv(count, 64),
	}
	t.touches = make([]uint64, frequencyBins*t.words)
	for mode, width := range widths {
		omega := partners.Energy[mode]
		if !(omega > 0 && width > 0) {
			continue
		}
		t.widths[mode] = [2]float64{omega, 1 / width}
		// A bit goes where the δ begins and past where it ends. The running sum below fills in the bins between.
		word, bit := mode/64, uint64(1)<<(mode%64)
		t.touches[t.bin(omega-t.cut*width)*t.words+word] ^= bit
		if past := t.bin(omega+t.cut*width) + 1; past < frequencyBins {
			t.touches[past*t.words+word] ^= bit
		}
	}
	for i := t.words; i < len(t.touches); i++ {
		t.touches[i] ^= t.touches[i-t.words]
	}
	t.findPairs()
	return t
}

// findPairs leaves out the modes whose widths differ, as those of degenerate ones may. A mesh has no pairs.
func (t *table) findPairs() {
	t.paired, t.upper = make([]uint64, t.words), make([]uint64, t.words)
	for point := 0; t.Mesh == nil && point < t.Grid.Points(); point++ {
		minus := int(t.Mirror[point])
		for band := 0; point < minus && band < t.Bands; band++ {
			own, other := point*t.Bands+band, minus*t.Bands+band
			t.upper[other/64] |= 1 << (other % 64)
			if math.Abs(t.widths[own][1]-t.widths[other][1]) <= 1e-13*t.widths[own][1] {
				t.paired[own/64] |= 1 << (own % 64)
				t.paired[other/64] |= 1 << (other % 64)
			}
		}
	}
}

// binEdges takes the quantiles of a sample of the frequencies.
func binEdges(omegas []float64) []float64 {
	const perBin, step = 4, 7919 // a prime, so that the sample meets every band
	sample := make([]float64, perBin*frequencyBins)
	for i := range sample {
		sample[i] = omegas[i*step%len(omegas)]
	}
	slices.Sort(sample)
	edges := make([]float64, frequencyBins-1)
	for i := range edges {
		edges[i] = sample[(i+1)*perBin]
	}
	return edges
}

// bin counts the edges below a frequency, by bisection without a branch.
func (t *table) bin(omega float64) (bin int) {
	for step := frequencyBins / 2; step > 0; step /= 2 {
		bin += step * int(math.Float64bits(t.edges[bin+step-1]-omega)>>63)
	}
	return bin
}

// listLength is about how many partners are taken at a time.
const listLength = 4 * scatter.ListLength

// adder is one thread's workspace.
type adder struct {
	*integrand
	table *table

	frequencies [simd.MaxLanes]float64
	list        []int32        // of partners
	processes   []simd.Process // the same, for tetrahedra
	room        []float64      // for those
	vectors     []float64      // the task's, scaled: a complex vector for each component
	deltas      []float64      // [partner][lane]
	discarded   []float64      // takes the sums and the rows that are not wanted
}

func (in *integrand) Over(partners *scatter.Partners) func() scatter.Adder {
	if !in.mixed {
		return func() scatter.Adder { return func(context.Context, []*scatter.Task) float64 { return 1 } }
	}
	table := newTable(partners)
	return func() scatter.Adder {
		const longest = listLength + 64
		vectors := func(n int) []float64 { return memory.Floats(n * simd.MaxLanes) }
		a := &adder{
			integrand: in,
			table:     table,
			list:      make([]int32, 0, longest+simd.ListAhead),
			vectors:   vectors(2 * partners.Bands),
			deltas:    vectors(longest),
			discarded: vectors(2),
		}
		if partners.Tetrahedra {
			a.room = memory.Floats(simd.TetrahedronRoom(longest, simd.MaxLanes))
		}
		return func(_ context.Context, tasks []*scatter.Task) float64 {
			for _, task := range tasks {
				a.add(task)
			}
			return 1
		}
	}
}

// add sums over the partners whose δ touches the bin of one of the task's modes.
func (a *adder) add(task *scatter.Task) {
	t := a.table
	var starts []int // of those bins' words
	for _, omega := range task.Frequencies(&a.frequencies, math.Inf(1), nil) {
		starts = append(starts, t.bin(omega)*t.words)
	}
	// The kernels leave the height of δ out, so its root goes into the eigenvectors.
	root := math.Sqrt(t.Peak())
	task.Spread(a.vectors, func(omega float64, component int) float64 { return root * a.vectorScale(omega, component) })
	if !task.Odd {
		a.addChosen(task, starts, alone, func(int) uint64 { return math.MaxUint64 })
		return
	}
	a.addChosen(task, starts, withOpposite, func(word int) uint64 { return t.paired[word] &^ t.upper[word] })
	a.addChosen(task, starts, alone, func(word int) uint64 { return ^t.paired[word] &^ t.upper[word] })
	last := alone
	if task.Halves != nil {
		last = throughOpposite
		lanes := task.Kernels.Lanes
		for component := range t.Bands {
			floats.Scale(-1, a.vectors[(2*component+1)*lanes:][:lanes])
		}
	}
	a.addChosen(task, starts, last, func(word int) uint64 { return t.upper[word] &^ t.paired[word] })
}

// role is what a listed partner stands for.
type role int

const (
	alone           role = iota
	withOpposite         // itself and the one at −q
	throughOpposite      // itself, in the rows of the one at −q; the task's vectors must have been conjugated
)

// addChosen adds the partners that touch some bins and are chosen.
func (a *adder) addChosen(task *scatter.Task, starts []int, as role, chosen func(word int) uint64) {
	list := a.list[:0]
	for word := range a.table.words {
		var near uint64
		for _, start := range starts {
			near |= a.table.touches[start+word]
		}
		for near &= chosen(word); near != 0; near &= near - 1 {
			list = append(list, int32(64*word+bits.TrailingZeros64(near)))
		}
		if len(list) >= listLength {
			a.addPartners(task, list, as)
			list = list[:0]
		}
	}
	a.addPartners(task, list, as)
}

func (a *adder) addPartners(task *scatter.Task, list []int32, as role) {
	t, kernels := a.table, task.Kernels
	if !t.Tetrahedra {
		kernels.ModeGaussians(a.deltas, a.frequencies[:], list, t.widths, t.cut)
	} else {
		a.processes = a.processes[:0]
		for _, other := range list {
			centre, inverse := t.widths[other][0], t.widths[other][1]
			a.processes = append(a.processes, simd.Process{
				Centre: centre, Inverse: inverse, Height: inverse, Scale: 1, Emit: 1, First: other, Second: other,
			})
		}
		kernels.Tetrahedra(a.deltas, a.discarded, a.frequencies[:], a.processes, t.Records, 0, a.room)
	}
	for i := 0; task.Weights != nil && i < len(list); i++ {
		for lane := range kernels.Lanes {
			a.deltas[i*kernels.Lanes+lane] *= task.Weights[int(list[i])/t.Bands]
		}
	}
	rows, stride := task.Rows[0], task.RowStride
	if a.RateOnly {
		rows, stride = a.discarded, 0
	}
	totals := task.Totals[:kernels.Lanes]
	if as == throughOpposite {
		for i, mode := range list {
			list[i] = task.Halves[int(mode)/t.Bands].Point*int32(t.Bands) + mode%int32(t.Bands)
		}
		floats.Scale(-1, a.deltas[:len(list)*kernels.Lanes])
		floats.Scale(-1, totals) // so that it gains what the rows lose
		defer floats.Scale(-1, totals)
	}
	kernels.AddOverlaps(rows, totals, a.deltas, a.vectors, t.Vectors, list, t.Bands/3, stride, as == withOpposite)
}
