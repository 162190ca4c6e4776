package three

import (
	"slices"

	"github.com/umklapp-bte/umklapp/internal/memory"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

// flush adds the processes of the pairs so far, and empties the bundle.
func (b *bundle) flush() {
	if b.count == 0 {
		return
	}
	for lane := b.count; lane < b.kernels.Lanes; lane++ {
		b.points[0][lane], b.points[1][lane] = b.points[0][0], b.points[1][0]
		b.weights[lane] = laneWeight{noPair, 0}
	}
	b.weighChannels()
	b.findSources()
	if b.selectProcesses() {
		b.findDeltas()
		if b.series != nil {
			b.findAmplitudes()
		}
		b.addRates()
	}
	b.count = 0
}

// weighChannels gives the lanes their weights, where those have changed.
func (b *bundle) weighChannels() {
	if b.weights == b.inChannels {
		return
	}
	b.inChannels = b.weights
	reach := b.cut * b.cut
	if b.partners.Tetrahedra {
		reach = 1 + 1e-9 // a weight need not vanish at the very end of its window
	}
	factors := [...][simd.Channels]float64{wholePair: {1, 1, 1}, halfPair: {0.5, 1, 0}}
	for lane, weight := range b.weights[:b.kernels.Lanes] {
		for channel, factor := range factors[weight.share] {
			*b.channel(channel, simd.ChannelWeight, lane) = factor * weight.point
			*b.channel(channel, simd.ChannelReach, lane) = reach * min(2*factor, 1)
		}
	}
}

// findSources takes the second partner's data from −q₂ = q₁ − q, where the grid has that point. It has served as a
// first partner a moment ago, so it is still in the caches, and a task reads only half of the grid.
func (b *bundle) findSources() {
	mirror, lanes := b.partners.Mirror, b.kernels.Lanes
	if mirror == nil {
		b.source = b.points[1]
		return
	}
	signs := b.marks[simd.MarkMirror*lanes:][:lanes]
	for lane, point := range b.points[1][:lanes] {
		b.source[lane], signs[lane] = int(mirror[point]), -1
		if b.source[lane] == point {
			signs[lane] = 1
		}
	}
}

// from returns the points whose data a partner has, and how many points farther on those of its next line lie.
func (b *bundle) from(partner int) (points []int, ahead int) {
	switch {
	case partner == 0:
		return b.points[0][:], b.line
	case b.partners.Mirror == nil:
		return b.source[:], -b.line
	}
	return b.source[:], b.line
}

// coming returns the part of a table, with size numbers for each point, a little after a bundle's first point.
// The kernels fetch it while they compute, which the gathering would otherwise have to wait for.
func (b *bundle) coming(table []float64, point, size int) []float64 {
	return table[min((point+2*b.kernels.Lanes)*size, len(table)-1):]
}

// gather puts the size numbers of each of a partner's points in the lanes.
func (b *bundle) gather(out, table []float64, partner, size int) {
	points, ahead := b.from(partner)
	b.kernels.ToLanes(out, table, points, size, size, ahead*size)
}

// gatherOccupations sets those of both partners.
func (b *bundle) gatherOccupations(table []float64) {
	bands, lanes := b.Modes.Bands, b.kernels.Lanes
	n := max(bands, lanes)
	for partner := range b.points {
		own := b.occupations[partner*bands*lanes:]
		points, ahead := b.from(partner)
		if n == bands || slices.Max(points[:lanes])*bands+n <= len(table) {
			b.kernels.ToLanes(own, table, points, bands, n, ahead*bands)
			continue
		}
		for lane, point := range points[:lanes] {
			for band, value := range table[point*bands:][:bands] {
				own[band*lanes+lane] = value
			}
		}
	}
}

// selectProcesses lists the processes that conserve energy in some lane, mode by mode, and reports whether any do.
func (b *bundle) selectProcesses() (some bool) {
	p := b.partners
	size := p.Bands * p.RecordSize
	one, two := b.records, b.records[size*b.kernels.Lanes:]
	b.gather(one, p.Records, 0, size)
	b.gather(two, p.Records, 1, size)
	coming, mirrored := b.coming(p.Records, b.points[0][0], size), p.Mirror != nil
	var n int
	if p.Tetrahedra {
		n = b.kernels.TetrahedronWindows(b.candidates, b.windows, one, two, b.channels, p.Bands, mirrored,
			b.low, b.high, coming)
	} else {
		n = b.kernels.GaussianWindows(b.candidates, b.windows, one, two, b.channels, p.Bands, mirrored,
			b.low, b.high, b.variance, p.LargestComponent, coming)
	}
	for _, m := range b.members {
		room := m.list[:cap(m.list)]
		m.list = room[:b.kernels.SelectInWindows(room, b.candidates[:n], b.windows, m.frequencies[:len(m.Energy)])]
		some = some || len(m.list) > 0
	}
	return some
}

// findDeltas sets δ of each process.
func (b *bundle) findDeltas() {
	p, lanes := b.partners, b.kernels.Lanes
	for lane := 0; p.Tetrahedra && lane < lanes; lane++ {
		b.starts[lane] = b.points[0][lane] * p.Bands
		b.starts[lanes+lane] = b.source[lane] * p.Bands
	}
	for _, m := range b.members {
		switch {
		case len(m.list) == 0:
		case p.Tetrahedra:
			b.kernels.BundleTetrahedra(m.deltas, b.windows, m.frequencies[:], b.channels, m.list, p.Records,
				b.starts[:], p.Mirror != nil, b.room)
		default:
			b.kernels.BundleGaussians(m.deltas, b.windows, m.frequencies[:], m.list, b.cut)
		}
	}
}

// findAmplitudes sets |V|² of each process.
func (b *bundle) findAmplitudes() {
	bands, vectors := b.Modes.Bands, memory.Parts(b.partners.Vectors)
	for partner := range b.points {
		b.gather(b.vectors[partner], vectors, partner, 2*bands*bands)
	}
	if b.zone != nil {
		b.zone.mark(b.marks, b.members[0].Point, b.points[0][:b.count], b.points[1][:b.count])
	}
	b.series.findBasis(b.count)
	coming := b.coming(vectors, b.points[0][0], 2*bands*bands)
	for _, m := range b.members {
		if len(m.list) > 0 {
			series := b.series.of(m.cursor)
			b.kernels.BundleAmplitudes(m.squares, m.list, series, b.vectors[0], b.vectors[1], b.marks, bands/3, coming)
		}
	}
}

// findTargets returns the points whose rows each partner adds to, and how far on those of its next line lie.
func (b *bundle) findTargets() (points *[2][simd.MaxLanes]int, ahead [2]int) {
	halves, lanes := b.members[0].Halves, b.kernels.Lanes
	if halves == nil {
		return &b.points, [2]int{b.line, -b.line}
	}
	for partner := range b.points {
		signs := b.marks[(simd.MarkSignOne+partner)*lanes:][:lanes]
		for lane, point := range b.points[partner][:lanes] {
			half := halves[point]
			b.targets[partner][lane], signs[lane] = int(half.Point), float64(half.Sign)
		}
		ahead[partner] = (1 - 2*partner) * int(signs[0]) * b.line
	}
	return &b.targets, ahead
}

// addRates adds the processes to the totals and the rows. Only the occupations depend on the temperature.
func (b *bundle) addRates() {
	bands, record, lanes := b.Modes.Bands, b.partners.RecordSize, b.kernels.Lanes
	points, ahead := b.findTargets()
	inverses := b.records[record/2*lanes:]
	for t, occupations := range b.members[0].Occupations {
		b.gatherOccupations(occupations)
		for _, m := range b.members {
			if len(m.list) == 0 {
				continue
			}
			size := bands * m.RowStride
			b.kernels.BundleRates(b.rows, m.sums[t], m.deltas, m.squares, inverses, b.occupations, b.channels, b.marks,
				m.list, bands, m.Kernels.Lanes, record, b.coming(m.Rows[t], points[0][0], size))
			for partner := 0; partner < len(points) && size > 0; partner++ {
				own := b.rows[partner*size*lanes:]
				b.kernels.FromLanes(m.Rows[t], own, points[partner][:], size, size, ahead[partner]*size, true)
			}
		}
	}
}
