package four

import (
	"context"
	"math/bits"

	"github.com/umklapp-bte/umklapp/internal/compute"
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/memory"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

// form is what the features of tails are made from. See coupling.
type form struct {
	vectors      []complex128 // [mode][band]
	sites, links []simd.AtomPair
	apart        []complex128
}

// group is the tails that lie in a core's lanes.
type group struct {
	tails           []tail
	sign            int // s₂
	isReal          bool
	members, points [2][simd.MaxLanes]int32 // of the second partners, and of the third
}

// groupsBetweenLooks is how many groups of tails are done between two looks at the context.
const groupsBetweenLooks = 256

func (c *core) add(ctx context.Context, l *lists) {
	if c.reals != nil {
		c.reals.begin(c.modes.Grid, l.momentum)
	}
	for i := 0; c.coupled && i < len(l.families); i++ {
		c.heads.make(l.momentum, &l.families[i])
	}
	if c.lines != nil {
		c.share = c.lines.add(ctx, l)
		return
	}
	if c.reals != nil {
		c.reals.flush()
	}
	all, lanes := [...][]tail{l.tails[plus], l.tails[minus], l.reals[plus], l.reals[minus]}, c.lanes()
	groups, done := (len(all[0])+len(all[1])+len(all[2])+len(all[3]))/lanes, 0
	for i, tails := range all {
		c.next.sign, c.next.isReal = i%signs, i >= signs
		for first := 0; first < len(tails); first += lanes {
			if first == 0 {
				c.foresee(tails[:lanes])
			}
			c.group = c.next
			if rest := tails[first+lanes:]; len(rest) > 0 {
				c.foresee(rest[:lanes])
			}
			c.addGroup(l)
			done++
			if done%groupsBetweenLooks == 0 && ctx.Err() != nil {
				c.share = float64(done) / float64(groups)
				return
			}
		}
	}
	c.share = 1
}

// cachedNumbers is how many components of eigenvectors stay in the cache without help.
const cachedNumbers = 1 << 15

// foresee makes some tails the next group, and has what it needs of its partners fetched meanwhile.
func (c *core) foresee(tails []tail) {
	g, n, lanes := &c.next, c.modes.Bands, len(tails)
	g.tails = tails
	for i := range tails {
		t, lane := &tails[i], i&(simd.MaxLanes-1)
		g.members[0][lane], g.points[0][lane] = t.two, c.pointOf(t.two)
		g.members[1][lane], g.points[1][lane] = t.three, c.pointOf(t.three)
	}
	if len(c.modes.Vectors) <= cachedNumbers {
		return
	}
	f := &c.forms[compute.Flag(g.isReal)]
	for i, sign := range [2]int{g.sign, minus} {
		members := g.members[i][:lanes]
		c.kernels.PrefetchRows(c.factors[0][sign*len(c.partners)][:], members, 2, 2)
		if c.coupled {
			c.kernels.PrefetchRows(memory.Parts(f.vectors), members, 2*n, 2*n)
			c.kernels.PrefetchRows(memory.Parts(f.apart), g.points[i][:lanes], 2*len(f.links), 2*len(f.links))
		}
	}
}

// pointOf is mode/bands, without the time of a division.
func (c *core) pointOf(mode int32) int32 {
	point, _ := bits.Mul64(uint64(mode), c.perBand)
	return int32(point)
}

// addGroup takes the group through the channels of its sign.
func (c *core) addGroup(l *lists) {
	low, high := l.window(c.group.tails)
	spread, coupled := false, false
	for channel := range channels {
		one, two := signsOf(channel)
		if two != c.group.sign {
			continue
		}
		r := l.between(one, low, high)
		if r.from >= r.to {
			continue
		}
		if !spread {
			c.spread()
			spread = true
		}
		heads, ordered := l.heads[one][r.from:r.to], channel != plusMinus
		hits := c.hits[:c.kernels.FourGaussians(c.hits, c.deltas, c.pair(channel, 0), heads, &c.trailing, ordered)]
		if len(hits) == 0 {
			continue
		}
		if c.coupled {
			if !coupled {
				c.couple()
				coupled = true
			}
			c.squareAll(hits)
		}
		c.addRates(channel, hits)
	}
}

// spread puts the group in the lanes.
func (c *core) spread() {
	g := &c.trailing
	for i := range c.group.tails {
		t, lane := &c.group.tails[i], i&(simd.MaxLanes-1)
		g.Inverse[lane] = c.inverse(t.width)
		g.Centre[lane] = t.centre
		g.Reach[lane] = c.cut * t.width
		g.Two[lane] = float64(t.two)
		g.Three[lane] = float64(t.three)
	}
}

// couple finds the features of the group.
func (c *core) couple() {
	g, n := &c.group, c.modes.Bands
	f := &c.forms[compute.Flag(g.isReal)]
	for i, imaginary := range [2]float64{float64(2*g.sign - 1), 1} {
		c.kernels.Gather(c.collected[i], f.vectors, &g.members[i], n, imaginary)
		if i == 0 || c.coupling.exchangeable { // otherwise the third partner's phases stay 0
			c.kernels.Gather(c.collected[i][2*c.lanes()*n:], f.apart, &g.points[i], len(f.links), imaginary)
		}
	}
	c.kernels.PairProducts(c.features, c.collected[0], c.collected[1], f.sites, f.links, n)
	if g.isReal {
		c.kernels.RealFeatures(c.realFeatures, c.features, c.reals.places, c.reals.turns)
	}
}

// hitsTogether is how many hits the kernels for amplitudes take at once.
const hitsTogether = 6

// squareAll finds |V|² of the hits. The partners' rows of the operator are too many for any cache,
// so they are fetched meanwhile, a few columns at a time.
func (c *core) squareAll(hits []simd.PairIndex) {
	lanes, stride := c.lanes(), c.padded(c.slots)
	step := len(hits)
	if c.folding != nil {
		step = hitsTogether
	}
	columns := linalg.RoundUp(linalg.CeilDiv(stride, linalg.CeilDiv(len(hits), step)), simd.MaxLanes)
	for first, column := 0, 0; first < len(hits); first, column = first+step, column+columns {
		for i := 0; c.folding != nil && column < stride && i < len(c.group.members); i++ {
			c.kernels.PrefetchRows(c.rows[column:], c.group.members[i][:lanes], stride, min(columns, stride-column))
		}
		out, some := c.squares[first*lanes:], hits[first:min(first+step, len(hits))]
		if c.group.isReal {
			c.kernels.RealAmplitudes(out, c.reals.parts[0], c.realFeatures, some, c.reals.width(), false)
		} else {
			c.kernels.FourAmplitudes(out, c.heads.features, c.features, some, c.coupling.features, c.heads.stride)
		}
	}
	if c.group.isReal && c.reals.complexes > 0 {
		c.addImaginaryParts(hits)
	}
}

// addImaginaryParts completes |V|² of the hits whose heads are not real.
func (c *core) addImaginaryParts(hits []simd.PairIndex) {
	list, isComplex, count := c.complexHits, c.reals.isComplex, 0
	for i := range hits {
		row, next := hits[i].Features, &list[count]
		next.Features, next.Slot = row, int32(i)
		count += int(isComplex[row])
	}
	c.kernels.RealAmplitudes(c.squares, c.reals.parts[1], c.realFeatures, list[:count], c.reals.width(), true)
}

// addRates adds up the hits. Only the occupations depend on the temperature.
func (c *core) addRates(channel int, hits []simd.PairIndex) {
	one, sign := signsOf(channel)
	modes, stride, members := len(c.partners), c.padded(c.slots), &c.group.members
	c.sides = [2]float64{float64(2*one - 1), float64(2*sign - 1)}
	for t, factors := range c.factors {
		for lane := range c.lanes() {
			two, three := &factors[sign*modes+int(members[0][lane])], &factors[minus*modes+int(members[1][lane])]
			c.occupied[0][lane], c.occupied[1][lane] = two[0]*three[0], two[1]*three[1]
		}
		for lane := 0; c.shifted && lane < c.lanes(); lane++ {
			c.occupied[0][lane] *= shiftedShares()[channel]
			c.occupied[1][lane] *= shiftedShares()[channel]
		}
		c.kernels.FourRates(c.rates, c.pair(channel, 1+t), c.deltas, c.squares, hits, factors, &c.occupied)
		if c.folding != nil {
			c.kernels.FourRows(c.rows[t*modes*stride:], c.pooled, c.rates, hits, members, &c.sides, stride)
		}
	}
}
