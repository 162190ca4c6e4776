package three

import (
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/memory"
	"github.com/umklapp-bte/umklapp/internal/scatter"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

// A small cell has too few bands to fill the lanes, and too little work in one pair of points to keep a core busy.
// Its pairs are therefore gathered into bundles, with one pair in each lane: see simd's BundleKernels.
const (
	// maxBundledBands is where the eigenvectors of a bundle outgrow the caches.
	maxBundledBands = 12
	// maxLines is how many lines of the grid a bundle may lie on. Each costs a Fourier sum.
	maxLines = 3
)

// bundled reports whether the pairs are taken in bundles. Lines of one or two points would leave those nearly empty.
func (in *integrand) bundled() bool {
	return in.Modes.Bands <= maxBundledBands && in.Modes.Grid.Size[0] >= maxLines
}

// CanHalve makes it a scatter.Halver.
func (in *integrand) CanHalve() bool { return in.bundled() }

// Joins makes it a scatter.Joiner. The tasks of a point share the gathering of a bundle, and its windows.
func (in *integrand) Joins() bool { return in.bundled() }

// bundle is one thread's workspace for bundles. Arrays of float64 hold a vector for each element.
type bundle struct {
	*integrand
	kernels  *simd.Kernels
	partners *scatter.Partners
	line     int         // points in the fewest lines of the grid that fill a bundle
	series   *lineSeries // nil for the phase space alone

	made      []*member // so far
	members   []*member // the first of those, with the tasks in hand
	low, high float64   // the range of their frequencies

	count   int                   // of the pairs so far
	points  [2][simd.MaxLanes]int // of each partner
	weights [simd.MaxLanes]laneWeight
	source  [simd.MaxLanes]int     // whose data stand for the second partner's: see findSources
	targets [2][simd.MaxLanes]int  // whose rows they add to
	marks   []float64              // [simd.MarkVectors]
	starts  [2 * simd.MaxLanes]int // the first record of each partner, by lane

	records     []float64    // [partner][band][place]
	vectors     [2][]float64 // of each partner
	occupations []float64    // [partner][band]
	channels    []float64    // [channel][simd.ChannelVectors]
	inChannels  [simd.MaxLanes]laneWeight

	windows    []float64
	candidates []simd.BundleProcess
	room       []float64 // for tetrahedra
	rows       []float64 // [partner][band][lane of a task]
}

// pairWeight says how much of a pair's processes a lane counts.
type pairWeight int8

const (
	noPair    pairWeight = iota
	wholePair            // the partners come in this order alone
	halfPair             // they come in the other order too, with the other absorption and half of the emission
)

// laneWeight adds the task's own weight on a pair: see scatter.Task.Weights.
type laneWeight struct {
	share pairWeight
	point float64
}

// bundleSizes is the lengths of a bundle's larger arrays, in vectors.
type bundleSizes struct{ records, vectors, windows, processes, rows int }

func (in *integrand) bundleSizes(record int) bundleSizes {
	bands := in.Modes.Bands
	modes, windows := in.Kernels.For(bands).Lanes, simd.Channels*bands*bands
	return bundleSizes{
		records: 2 * bands * record, vectors: 2 * bands * bands, windows: simd.WindowVectors * windows,
		processes: modes * windows, rows: 2 * bands * modes,
	}
}

// taskModes is the most modes in a task.
func (in *integrand) taskModes() int { return min(in.Modes.Bands, in.Kernels.Widest.Lanes) }

// bundleBytes is about what a bundle holds.
func (in *integrand) bundleBytes() int64 {
	s := in.bundleSizes(simd.TetrahedronRecord)
	members := linalg.CeilDiv(in.Modes.Bands, in.taskModes())
	vectors := s.records + 3*s.vectors + s.windows + (4+3*members)*s.processes + s.rows
	bytes := 8 * int64(vectors*in.Kernels.Widest.Lanes)
	if in.coupling != nil {
		bytes += int64(members) * in.coupling.real.CursorBytes(in.taskModes(), in.Kernels.Widest)
	}
	return bytes
}

func (in *integrand) newBundle(partners *scatter.Partners) *bundle {
	kernels, bands := in.Kernels.Widest, partners.Bands
	vectors := func(n int) []float64 { return memory.Floats(n * kernels.Lanes) }
	size := in.bundleSizes(partners.RecordSize)
	b := &bundle{
		integrand:   in,
		kernels:     kernels,
		partners:    partners,
		line:        linalg.RoundUp(kernels.Lanes, partners.Grid.Size[0]),
		marks:       vectors(simd.MarkVectors),
		records:     vectors(size.records),
		vectors:     [2][]float64{vectors(size.vectors), vectors(size.vectors)},
		occupations: vectors(2*bands + simd.MaxLanes),
		channels:    vectors(simd.Channels * simd.ChannelVectors),
		windows:     vectors(size.windows),
		candidates:  make([]simd.BundleProcess, size.windows/simd.WindowVectors),
		rows:        vectors(size.rows),
	}
	for lane := range kernels.Lanes {
		*b.channel(simd.Emission, simd.ChannelEmits, lane) = 1
		*b.channel(simd.AbsorbOne, simd.ChannelAbsorbs, lane) = 1
		*b.channel(simd.AbsorbTwo, simd.ChannelAbsorbs, lane) = 1
		b.marks[simd.MarkMirror*kernels.Lanes+lane] = 1
		b.marks[simd.MarkSignOne*kernels.Lanes+lane], b.marks[simd.MarkSignTwo*kernels.Lanes+lane] = 1, 1
		for channel, signs := range [simd.Channels][2]float64{{1, 1}, {-1, 1}, {1, -1}} {
			*b.channel(channel, simd.ChannelSignOne, lane) = signs[0]
			*b.channel(channel, simd.ChannelSignTwo, lane) = signs[1]
		}
	}
	if partners.Tetrahedra {
		b.room = memory.Floats(simd.TetrahedronRoom(size.processes, kernels.Lanes))
	}
	if in.coupling != nil {
		b.series = in.newLineSeries(partners.Grid.Size[0])
	}
	return b
}

func (b *bundle) channel(channel, vector, lane int) *float64 {
	return &b.channels[(channel*simd.ChannelVectors+vector)*b.kernels.Lanes+lane]
}

// foresee fetches the small tables for the pairs of two lines that start at the points one and two.
// The large ones drive them out of the caches between two tasks.
func (b *bundle) foresee(one, two int) {
	length, halves := b.partners.Grid.Size[0], b.members[0].Halves
	for _, start := range [2]int{one, two} {
		if b.zone != nil {
			b.kernels.PrefetchLines(memory.Bytes(b.zone.ends[start:][:length]))
		}
		if halves != nil {
			b.kernels.PrefetchLines(memory.Bytes(halves[start:][:length]))
		}
	}
	if b.partners.Mirror != nil {
		b.kernels.PrefetchLines(memory.Bytes(b.partners.Mirror[two:][:length]))
	}
}

// push adds a pair of points. The first has the coordinates k.
func (b *bundle) push(k [3]int, one, two int, weight laneWeight) {
	if b.series != nil && !b.series.place(b.count, k) {
		b.flush()
		b.series.place(0, k)
	}
	b.points[0][b.count] = one
	b.points[1][b.count] = two
	b.weights[b.count] = weight
	b.count++
	if b.count == b.kernels.Lanes {
		b.flush()
	}
}

// pushLine adds the pairs of two lines that start at the points one and two, whose k₁ add up to sum.
// The first has the coordinates k. No point is its own partner, unless the pairs are ordered.
func (b *bundle) pushLine(k [3]int, one, two, sum int) {
	weight, length := laneWeight{wholePair, 1}, b.partners.Grid.Size[0]
	if b.ordered() {
		weight.share = halfPair
	}
	for k[0] = 0; k[0] < length; {
		if b.series != nil && !b.series.place(b.count, k) {
			b.flush()
			b.series.place(0, k)
		}
		first, end := b.count, min(b.kernels.Lanes, b.count+length-k[0])
		for lane := first; lane < end; lane++ {
			other := sum - k[0]
			if other < 0 {
				other += length
			}
			b.points[0][lane], b.points[1][lane], b.weights[lane] = one+k[0], two+other, weight
			k[0]++
		}
		if b.series != nil {
			b.series.extend(first, end)
		}
		b.count = end
		if end == b.kernels.Lanes {
			b.flush()
		}
	}
}

// end adds the last pairs, and hands in the tasks' totals.
func (b *bundle) end() {
	b.flush()
	for _, m := range b.members {
		m.handIn(b.kernels.Lanes)
	}
	b.members = b.members[:0]
}
