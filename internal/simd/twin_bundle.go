package simd

// A bundle is a pair of partner points q₁ + q₂ = q in each lane. The kernels on bundles find the three-phonon rates
// of a few modes at q from one bundle. Since the lanes hold points and not bands, they are full in a cell of any size,
// and one pass through the band indices serves them all. Frequencies are in rad/ps, and δ is in ps.
//
// A kernel with an argument named coming fetches the values from its start on into the cache, while it computes.
// They need not exist.

// BundleKernels are the kernels on bundles. The method of the same name on twin states each contract.
type BundleKernels struct {
	PrefetchLines func(bytes []byte)
	ToLanes       func(out, table []float64, points []int, stride, n, ahead int)
	FromLanes     func(table, in []float64, points []int, stride, n, ahead int, add bool)

	GaussianWindows func(
		list []BundleProcess, windows, one, two, channels []float64, bands int, mirrored bool,
		low, high, fixed float64, largest bool, coming []float64,
	) int
	TetrahedronWindows func(
		list []BundleProcess, windows, one, two, channels []float64, bands int, mirrored bool,
		low, high float64, coming []float64,
	) int
	SelectInWindows func(list, candidates []BundleProcess, windows, omegas []float64) int

	BundleGaussians  func(deltas, windows, omegas []float64, list []BundleProcess, cut float64)
	BundleTetrahedra func(
		deltas, windows, omegas, channels []float64, list []BundleProcess, records []float64, starts []int,
		mirrored bool, room []float64,
	)
	AxisSums         func(out, terms, basis []float64, counts, functions []int32, stride, pitch int)
	BundleAmplitudes func(
		out []float64, list []BundleProcess, series *LineSeries, one, two, marks []float64, atoms int, coming []float64,
	)
	BundleRates func(
		rows, totals, deltas, squares, inverses, occupations, channels, marks []float64, list []BundleProcess,
		bands, stride, record int, coming []float64,
	)
}

// LineSeries is a Fourier series along one axis for each of a few modes, and a bundle on a few lines of the grid.
// Tile g of a mode's sum is
//
//	Σ_lines s Σ_terms n Basis[s·Stride + Functions[n]] × Terms[Lines[s] + n·Pitch + 18·mode …]
//
// over the next Counts[g] terms. A term is the 18 numbers of a tile, the same in all lanes.
type LineSeries struct {
	Terms             []float64
	Basis             []float64 // real vectors, which are 0 in the lanes of other lines
	Lines             []int
	Counts, Functions []int32
	Stride, Pitch     int

	Sum       []float64 // room for the tiles of one mode
	Projected []float64 // and for a complex vector for each of their rows
}

// BundleProcess is three bands and a channel, at every pair of a bundle.
type BundleProcess struct {
	Lanes    uint8 // a bit for each lane that conserves energy
	Mode     uint8 // which of the modes at q
	One, Two uint8 // the partners' bands
	Channel  uint8 // Emission, AbsorbOne or AbsorbTwo
	_        uint8
	Window   uint16
}

// The vectors of a window, which holds the frequencies ω with (ω − middle)² < reach².
const (
	WindowMiddle  = iota
	WindowReach   // reach²
	WindowCentre  // s₁ω₁ + s₂ω₂, for tetrahedra; a Gaussian's is the middle
	WindowVectors // how many there are
)

// The vectors that describe each channel.
const (
	ChannelReach   = iota // the factor on reach²; 0 shuts the channel in that lane
	ChannelWeight         // the factor on δ
	ChannelSignOne        // s₁
	ChannelSignTwo        // s₂
	ChannelEmits          // 1 or 0
	ChannelAbsorbs        // 0 or 1
	ChannelVectors        // how many there are
)

// The vectors that mark each pair.
const (
	MarkNormal  = iota // 1 for a normal process, and 0 for an umklapp
	MarkSignOne        // the factor on the first partner's rows
	MarkSignTwo        // and on the second's
	MarkMirror         // −1 if the second partner's eigenvectors are those at −q₂, and else 1
	MarkVectors        // how many there are
)

// The vectors that BundleRates sums for each mode. The first three are pairs: over the absorptions, then the emissions.
const (
	TotalDelta    = 0 // Σδ
	TotalWeighted = 2 // Σ f δ/(ω₁ω₂)
	TotalRate     = 4 // ΣΓ
	TotalNormal   = 6 // ΣΓ over the normal processes
	BundleTotals  = 7 // how many there are
)

// PrefetchLines is a hint, which changes no result: some bytes will soon be wanted.
func (twin) PrefetchLines([]byte) {}

// ToLanes puts a run of a table in each lane: out[x][l] = table[points[l]·stride + x], for x < n, with n ≥ Lanes.
// The values that lie ahead places farther on are fetched into the cache meanwhile. They need not exist.
func (t twin) ToLanes(out, table []float64, points []int, stride, n, _ int) {
	lanes := int(t)
	for l, point := range points[:lanes] {
		for x, value := range table[point*stride:][:n] {
			out[x*lanes+l] = value
		}
	}
}

// FromLanes is the reverse of ToLanes: table[points[l]·stride + x] = in[x][l].
// With add, it adds instead, and clears in. Two runs are either the same or apart, and the same only with add.
func (t twin) FromLanes(table, in []float64, points []int, stride, n, _ int, add bool) {
	lanes := int(t)
	for l, point := range points[:lanes] {
		run := table[point*stride:][:n]
		if !add {
			clear(run)
		}
		for x := range run {
			run[x] += in[x*lanes+l]
		}
	}
	if add {
		clear(in[:n*lanes])
	}
}
