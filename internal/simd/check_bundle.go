package simd

import "math"

// bundles runs the kernels on bundles on a random problem of so many atoms and processes.
func (s *sample) bundles(k *Kernels, atoms, count int) {
	const modes = 3
	lanes, bands := k.Lanes, 3*atoms
	s.transposes(k, lanes+count)

	channels := s.floats(Channels * ChannelVectors * lanes)
	for lane := range Channels * lanes {
		channel, emits := channels[lane/lanes*ChannelVectors*lanes+lane%lanes:], float64(s.below(2))
		channel[ChannelEmits*lanes], channel[ChannelAbsorbs*lanes] = emits, 1-emits
	}
	mirrored := s.below(2) == 1
	windows, candidates := s.windows(k, min(bands, 2+count%3), channels, mirrored, count%2 == 1)
	list := make([]BundleProcess, 3*len(candidates))
	n := k.SelectInWindows(list, candidates, windows, []float64{1 + s.Float64(), math.NaN(), 1 + s.Float64()})
	s.processes("SelectInWindows", list[:n])

	windows, omegas := s.floats(2*WindowVectors*lanes), s.floats(modes)
	windows[1] = math.NaN()
	windows[WindowReach*lanes] = 0
	small := func(n int) uint8 { return uint8(s.below(n)) }
	list = fill(count+3, func() BundleProcess {
		return BundleProcess{
			Lanes: small(1 << lanes), Mode: small(modes), One: small(2) * small(bands), Two: small(bands),
			Channel: small(Channels), Window: uint16(s.below(2)),
		}
	})
	size := len(list) * lanes
	k.BundleGaussians(s.output("BundleGaussians", size), windows, omegas, list, MaxCut)
	starts := fill(2*lanes, func() int { return s.IntN(2) })
	k.BundleTetrahedra(s.output("BundleTetrahedra", size), windows, omegas, channels, list,
		s.rises((bands+1)*TetrahedronRecord), starts, mirrored, make([]float64, TetrahedronRoom(len(list), lanes)))

	counts, functions := []int32{int32(count), 0, 1}, fill(count+1, func() int32 { return s.below(2) })
	pitch := (1 + count%2) * AxisVectors * lanes
	k.AxisSums(s.output("AxisSums", AxisPoints*3*pitch), s.floats((count+1)*pitch), s.floats(2*AxisPoints), counts,
		functions, 2, pitch)

	const termsPitch, record = 18*modes + 1, 2
	tiles, marks := atoms*atoms, s.floats(MarkVectors*lanes)
	series := &LineSeries{
		Terms: s.floats(2*tiles*termsPitch + 1), Basis: s.floats(5 * lanes), Lines: []int{1, 0}[:1+count%2],
		Counts: fill(tiles, func() int32 { return s.below(3) }), Stride: 3, Pitch: termsPitch,
		Functions: fill(2*tiles, func() int32 { return s.below(2) }),
		Sum:       s.output("BundleAmplitudes", 18*tiles*lanes), Projected: make([]float64, 2*bands*lanes),
	}
	matrix := s.floats(2*lanes*bands*bands + 1)
	k.BundleAmplitudes(s.output("BundleAmplitudes", size), list, series, matrix, matrix[1:], marks, atoms, omegas)
	rows := s.output("BundleRates", 2*bands*modes*lanes)
	totals := s.output("BundleRates", modes*BundleTotals*lanes)
	k.BundleRates(rows, totals, s.floats(size), s.floats(size), s.floats(2*bands*record*lanes),
		s.floats(2*bands*lanes), channels, marks, list, bands, modes, record, omegas)
}

// transposes exercises ToLanes and FromLanes on runs of n values.
func (s *sample) transposes(k *Kernels, n int) {
	points, size := s.Perm(k.Lanes), n*k.Lanes
	k.ToLanes(s.output("ToLanes", size), s.floats(size+k.Lanes), points, n+1, n, -n)
	k.FromLanes(s.output("FromLanes", size+k.Lanes), s.floats(size), points, n+1, n, n, false)
	points[1] = points[0]
	k.FromLanes(s.output("FromLanes", size), s.output("FromLanes", size), points, n, n, n, true)
}

// windows exercises both kinds of window, and returns the Gaussian ones.
func (s *sample) windows(
	k *Kernels, bands int, channels []float64, mirrored, largest bool,
) ([]float64, []BundleProcess) {
	const low, high = 1, 2
	most := Channels * bands * bands
	records := func(size int) []float64 {
		rows := s.rises(bands * size * k.Lanes)
		for i := range bands * k.Lanes {
			rows[i/k.Lanes*size*k.Lanes+i%k.Lanes] = 8 * s.Float64()
		}
		rows[s.IntN(k.Lanes)] = math.NaN()
		return rows
	}
	list, windows := make([]BundleProcess, most), make([]float64, most*WindowVectors*k.Lanes)
	record := func(kernel string, n, vectors int) {
		s.processes(kernel, list[:n])
		out := s.output(kernel, most*vectors*k.Lanes)
		for w := range n {
			for i, x := range windows[w*WindowVectors*k.Lanes:][:vectors*k.Lanes] {
				if !math.IsNaN(x) {
					out[w*vectors*k.Lanes+i] = x
				}
			}
		}
	}
	one, two := records(TetrahedronRecord), records(TetrahedronRecord)
	n := k.TetrahedronWindows(list, windows, one, two, channels, bands, mirrored, low, high, one)
	record("TetrahedronWindows", n, WindowVectors)
	one, two = records(GaussianRecord), records(GaussianRecord)
	n = k.GaussianWindows(list, windows, one, two, channels, bands, mirrored, low, high, 0.125, largest, one)
	record("GaussianWindows", n, WindowCentre)
	return windows, list[:n]
}

// processes records a list, as a checksum that any wrong field changes.
func (s *sample) processes(kernel string, list []BundleProcess) {
	sum := uint32(len(list))
	for _, p := range list {
		for _, field := range [...]uint8{p.Lanes, p.Mode, p.One, p.Two, p.Channel, uint8(p.Window)} {
			sum = 257*sum + uint32(field)
		}
	}
	s.words(kernel, []uint32{sum})
}

// rises returns numbers of either sign.
func (s *sample) rises(n int) []float64 { return fill(n, func() float64 { return s.Float64() - 0.5 }) }
