package four

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/scatter"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

// lists are the heads and tails of one Q. They serve the cores and the cards alike.
type lists struct {
	*problem
	lanes  int    // tails in a group
	isReal []bool // of each mode, if the tails of two real ones are wanted in a list of their own

	momentum      int                       // Q
	heads         [signs][]simd.LeadingPair // by s₁, in ascending bins of energy
	starts        [signs][]int32            // of each bin among those, and their end
	binsPerEnergy float64
	tails         [signs][]tail // by s₂, in whole groups of like centre and width
	reals         [signs][]tail // the same, for those real ones
	families      []family
	bands         []int32 // what the families' bands point into

	unsorted     [signs][]simd.LeadingPair
	loose, mixed []tail
	bins, counts []int32
}

// tail is the last two partners. The kernels on a card read it too.
type tail struct {
	centre, width float64 // ω₃ − s₂ω₂, and σ
	two, three    int32
}

// family is the heads of one irreducible point. That of a band and a band of the first partner has
// the row rows[s₁] + band·bands + first partner's band among the features.
type family struct {
	point, partner int // q and k₁
	star           int // counts from the first of the list
	bands          []int32
	rows           [signs]int
}

// selfInverse is the most points with q = −q.
const selfInverse = 8

// featureRows is the most rows that the heads of so many stars have.
func (p *problem) featureRows(stars int) int {
	return (stars + min(stars, selfInverse)) * p.modes.Bands * p.modes.Bands
}

// listHeads takes the wanted modes of the stars in [from, to). A mode's slot counts from the first of them.
// Since e(−q) = conj e(q), both signs share their features, unless k₁ = −k₁.
func (l *lists) listHeads(from, to int, wanted func(irreducible int) bool) {
	n, modes := l.modes.Bands, len(l.partners)
	l.binsPerEnergy = energyBins / (2 * l.highest)
	l.families = l.families[:0]
	l.bands = slices.Grow(l.bands[:0], (to-from)*n)
	l.unsorted = [signs][]simd.LeadingPair{l.unsorted[0][:0], l.unsorted[1][:0]}
	row := 0
	for star := from; star < to; star++ {
		f, first := family{point: l.points[star], star: star - from, rows: [signs]int{row, row}}, len(l.bands)
		for band := range n {
			if l.scatters(f.point*n+band) && wanted(star*n+band) {
				l.bands = append(l.bands, int32(band))
			}
		}
		f.bands = l.bands[first:]
		if len(f.bands) == 0 {
			continue
		}
		points := l.firstPartners(star, l.momentum)
		f.partner = points[plus]
		if points[plus] == points[minus] {
			f.rows[minus] += n * n
		}
		row = f.rows[minus] + n*n
		l.families = append(l.families, f)
		for _, band := range f.bands {
			mode := f.point*n + int(band)
			for sign, point := range points {
				for j, one := range l.partners[point*n:][:n] {
					if partner := point*n + j; one.omega > 0 {
						l.unsorted[sign] = append(l.unsorted[sign], simd.LeadingPair{
							Energy: l.partners[mode].omega + float64(1-2*sign)*one.omega, Mode: float64(mode),
							One: float64(partner),
							PairIndex: simd.PairIndex{
								Features: int32(f.rows[sign] + int(band)*n + j), Slot: int32((star-from)*n) + band,
								Factor: int32(sign*modes + partner), Partner: int32(partner),
							},
						})
					}
				}
			}
		}
	}
	for sign, heads := range l.unsorted {
		for i := 0; l.shifted && i < len(heads); i++ {
			heads[i].One = -1 // it comes before any mode of the grid, and is none of them
		}
		l.sortHeads(sign)
	}
}

// The heads of a sign are sorted into equal bins of energy, which span twice the highest ω. Within a bin they keep
// their order, so no head changes the order of the others.
const energyBins = 4096

// bin returns that of an energy, or the nearest.
func (l *lists) bin(sign int, energy float64) int {
	place := energy*l.binsPerEnergy + float64(sign*energyBins/2)
	if place >= energyBins { // it may be too large for an integer
		return energyBins - 1
	}
	return max(int(place), 0)
}

// sortHeads sorts by counting.
func (l *lists) sortHeads(sign int) {
	heads, starts := l.unsorted[sign], scatter.Resized(l.starts[sign], energyBins+1)
	clear(starts)
	for i := range heads {
		starts[l.bin(sign, heads[i].Energy)]++
	}
	end := int32(0)
	for bin, count := range starts {
		end += count
		starts[bin] = end
	}
	sorted := scatter.Resized(l.heads[sign], len(heads))
	for i := len(heads) - 1; i >= 0; i-- {
		start := &starts[l.bin(sign, heads[i].Energy)]
		*start--
		sorted[*start] = heads[i]
	}
	l.heads[sign], l.starts[sign] = sorted, starts
}

// run is the heads, or the blocks of them, in [from, to).
type run struct{ from, to int }

// between returns a run that holds all the heads of a sign between two energies, even if those are rounded.
func (l *lists) between(sign int, low, high float64) run {
	slack, starts := 1e-12*l.highest, l.starts[sign]
	return run{int(starts[l.bin(sign, low-slack)]), int(starts[l.bin(sign, high+slack)+1])}
}

// listTails takes every tail if random is nil. Otherwise it draws one from each of so many equal parts of
// the combinations of q₂ and two bands. The lists do not depend on the heads, so neither does the order of any sum.
func (l *lists) listTails(random *rand.Rand, draws int) {
	n, points, floor := l.modes.Bands, l.modes.Grid.Points(), math.Inf(1)
	for star := range l.stars() {
		floor = min(floor, l.lowest[l.points[star]]+l.lowest[l.firstPartners(star, l.momentum)[plus]])
	}
	for sign := range signs {
		l.loose = l.loose[:0]
		for point := 0; random == nil && point < points; point++ {
			other := l.combine(l.momentum, int32(1-2*sign), point)
			for two := point * n; two < (point+1)*n; two++ {
				l.addTails(sign, two, other*n, (other+1)*n, floor)
			}
		}
		for draw, part := 0, float64(l.combinations())/float64(max(draws, 1)); random != nil && draw < draws; draw++ {
			combination := min(int((float64(draw)+random.Float64())*part), l.combinations()-1)
			two := combination / n
			three := l.combine(l.momentum, int32(1-2*sign), two/n)*n + combination%n
			l.addTails(sign, two, three, three+1, floor)
		}
		if l.isReal != nil {
			l.setMixedAside()
			l.reals[sign] = l.sortTails(l.reals[sign], l.loose)
			l.tails[sign] = l.sortTails(l.tails[sign], l.mixed)
		} else {
			l.tails[sign] = l.sortTails(l.tails[sign], l.loose)
		}
	}
}

// setMixedAside leaves only the tails of two real modes among the loose ones.
func (l *lists) setMixedAside() {
	l.mixed = l.mixed[:0]
	l.loose = slices.DeleteFunc(l.loose, func(t tail) bool {
		if l.isReal[t.two] && l.isReal[t.three] {
			return false
		}
		l.mixed = append(l.mixed, t)
		return true
	})
}

// combinations counts the tails of one Q and sign, before any is ruled out.
func (p *problem) combinations() int { return p.modes.Grid.Points() * p.modes.Bands * p.modes.Bands }

// addTails pairs a second partner with the third ones in [from, to). An absorbed one needs a head, whose energy is
// above floor.
func (l *lists) addTails(sign, two, from, to int, floor float64) {
	second := &l.partners[two]
	if second.omega <= 0 {
		return
	}
	omega, loose, largest := -second.omega, l.loose, l.modes.LargestComponent
	if sign == minus {
		omega, from, floor = second.omega, max(from, two), 0
	}
	for three := from; three < to; three++ {
		third := &l.partners[three]
		centre := third.omega + omega
		if third.omega <= 0 || centre+second.reach+third.reach < floor {
			continue
		}
		x, y, z := second.u[0]-third.u[0], second.u[1]-third.u[1], second.u[2]-third.u[2]
		width := math.Float64frombits(max(magnitude(x), magnitude(y), magnitude(z)))
		if !largest {
			width = math.Sqrt(x*x + y*y + z*z)
		}
		width += l.fixed
		if centre+l.cut*width >= floor {
			loose = append(loose, tail{centre, width, int32(two), int32(three)})
		}
	}
	l.loose = loose
}

// magnitude orders numbers as |x| does, and an integer's max is the faster one.
func magnitude(x float64) uint64 { return math.Float64bits(x) &^ (1 << 63) }

// The tails are cut into classes of width, which span twice the mean, and a class is sorted by centre. Each class
// costs a walk through all the heads, and a wide class wastes lanes; classBalance was measured to weigh the two.
const (
	classSpan    = 2
	classBalance = 2
)

// sortTails sorts by counting, and fills the last group with tails that allow nothing.
func (l *lists) sortTails(sorted, loose []tail) []tail {
	if len(loose) == 0 {
		return sorted[:0]
	}
	low, high, mean := math.Inf(1), math.Inf(-1), 0.0
	for i := range loose {
		t := &loose[i]
		mean += t.width
		if t.centre < low {
			low = t.centre
		}
		if t.centre > high {
			high = t.centre
		}
	}
	mean, span := mean/float64(len(loose))+narrowWidth, high-low+narrowWidth
	groups, classes := linalg.CeilDiv(len(loose), l.lanes), 1
	if l.fixed == 0 {
		classes += int(math.Sqrt(classBalance * float64(groups) * min(mean/span, 1)))
	}
	perClass := linalg.CeilDiv(len(loose), classes)
	byWidth, byCentre := float64(classes)/(classSpan*mean), float64(perClass)/span
	bins, counts := scatter.Resized(l.bins, len(loose)), scatter.Resized(l.counts, classes*perClass+1)
	clear(counts)
	for i := range loose {
		class, bin := min(int(loose[i].width*byWidth), classes-1), int((loose[i].centre-low)*byCentre)
		bin += class & 1 * (perClass - 1 - 2*bin) // every other class runs backward, so that no group jumps
		bins[i] = int32(class*perClass + bin)
		counts[bins[i]+1]++
	}
	start := int32(0)
	for bin, count := range counts {
		start += count
		counts[bin] = start
	}
	sorted = scatter.Resized(sorted, groups*l.lanes)
	for i, bin := range bins {
		sorted[counts[bin]] = loose[i]
		counts[bin]++
	}
	for i := len(loose); i < len(sorted); i++ {
		sorted[i] = tail{centre: math.NaN()}
	}
	l.bins, l.counts = bins, counts
	return sorted
}

// window returns the energies between which lie all the heads that a group of tails allows.
func (l *lists) window(group []tail) (low, high float64) {
	least, most := int64(math.MaxInt64), int64(math.MinInt64)
	for i := 0; i < len(group) && !math.IsNaN(group[i].centre); i++ {
		centre, reach := group[i].centre, l.cut*group[i].width
		least = min(least, inOrder(int64(math.Float64bits(centre-reach))))
		most = max(most, inOrder(int64(math.Float64bits(centre+reach))))
	}
	return math.Float64frombits(uint64(inOrder(least))), math.Float64frombits(uint64(inOrder(most)))
}

// inOrder turns a number's bits into an integer that compares as the number does, and back.
// The least and the most of integers need no branch.
func inOrder(bits int64) int64 { return bits ^ bits>>63&math.MaxInt64 }
