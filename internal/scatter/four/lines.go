package four

import (
	"context"
	"math/bits"

	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/memory"
	"github.com/umklapp-bte/umklapp/internal/scatter"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

// lineSum adds up a Q on a core in the matrix form. The tails of a line of points meet each block of heads in turn.
// A head's sums keep to its own lane until the end, so the other heads change no digit of them.
type lineSum struct {
	*core
	blocks *headBlocks

	// The line in hand. Its tails are numbered with gaps, so that those of a point fill whole words of bits.
	sums     []simd.TileSum // its coefficients from the links
	terms    []simd.TileTerm
	ends     []int // of each point: the word after its tails
	trailing []simd.TrailingPair
	indices  []simd.PairIndex
	members  [][2]int32     // the second partner, and the third
	runs     []run          // of blocks, which the tail may meet
	occupied [][][2]float64 // [temperature][tail]: the product of the partners' occupation factors
	changes  []uint64       // [block][word]: the tails whose run starts or ends here
	reaching []uint64       // the tails whose run holds the block in hand

	counts                 []int32 // of each point: its hits
	coefficients, room     []float64
	hits                   []simd.PairIndex
	deltas, squares, rates []float64 // [hit][lane]
}

const wordBits = 64

// lineTails bounds the numbers of a line's tails. A pair of points has one matrix of them emitted, and two absorbed.
func (p *problem) lineTails() int {
	return p.modes.Grid.Size[0] * linalg.RoundUp(3*p.modes.Bands*p.modes.Bands, wordBits)
}

// lineBytes is what a lineSum needs for the tails, and for each star.
func (s *sweep) lineBytes() (fixed, perStar int64) {
	if !s.byLines {
		return 0, 0
	}
	const tailNumbers, headNumbers = 13, 16 // in their lists
	n, lanes, temperatures := s.modes.Bands, s.kernels.Lanes, len(s.factors)
	perHead := 18*len(s.coupling.keys) + 9 + channels*totalsFor(temperatures) + 4*temperatures + headNumbers +
		s.lineTails()/(wordBits*lanes)
	numbers := s.lineTails()*(tailNumbers+2*temperatures+3*lanes) +
		lanes*(perHead+18*len(s.matrixForm.coefficients)+2*n*(n+1))
	return int64(8 * numbers), int64(8 * n * n * perHead)
}

func newLineSum(c *core) *lineSum {
	n, lanes, tails := c.modes.Bands, c.lanes(), c.lineTails()
	s := &lineSum{
		core: c, blocks: newHeadBlocks(c, c.together*n*n),
		trailing: make([]simd.TrailingPair, tails), indices: make([]simd.PairIndex, tails),
		members: make([][2]int32, tails), runs: make([]run, tails), hits: make([]simd.PairIndex, tails),
		coefficients: memory.Floats(18 * lanes * len(c.matrixForm.coefficients)),
		room:         memory.Floats(2 * lanes * n * (n + 1)), counts: make([]int32, c.modes.Grid.Size[0]),
		deltas: memory.Floats(tails * lanes), squares: memory.Floats(tails * lanes),
		rates: memory.Floats(tails * lanes),
	}
	for range c.factors {
		s.occupied = append(s.occupied, make([][2]float64, tails))
	}
	return s
}

// add takes the processes of one Q, and returns the share that was done before ctx ended.
func (s *lineSum) add(ctx context.Context, l *lists) float64 {
	points, length := s.modes.Grid.Points(), s.modes.Grid.Size[0]
	for sign, heads := range l.heads {
		if len(heads) == 0 {
			continue
		}
		s.blocks.take(s.core, heads)
		for start := 0; start < points; start += length {
			if s.combine(l.momentum, -1, start) < start {
				continue // the line of the third partners has been done
			}
			s.listTails(l, sign, start)
			s.phaseLinks(l.momentum, start)
			s.meetBlocks()
			if ctx.Err() != nil {
				return min(1, float64(sign*points+start+length)/float64(points)) // the second sign takes little
			}
		}
		s.collect(sign)
	}
	return 1
}

// listTails takes those of each pair of points, k and Q − k, whose lower one lies in the line from start.
func (s *lineSum) listTails(l *lists, one, start int) {
	n, grid, count := s.modes.Bands, s.modes.Grid, 0
	floor := s.blocks.heads[0].Energy - 2/l.binsPerEnergy
	// list adds the tails with a second partner at one point, and a third at another.
	list := func(sign, second, third int, exchanged bool) {
		l.loose = l.loose[:0]
		for two := second * n; two < (second+1)*n; two++ {
			l.addTails(sign, two, third*n, (third+1)*n, floor)
		}
		for i := range l.loose {
			if s.put(l, count, &l.loose[i], one+sign, exchanged) { // the signs add up to the channel
				count++
			}
		}
	}
	s.ends = s.ends[:0]
	for k := start; k < start+grid.Size[0]; k++ {
		other := s.combine(l.momentum, -1, k)
		if k <= other {
			list(minus, k, other, false)
		}
		if k <= other && one == plus {
			list(plus, grid.Negative(k), other, false)
		}
		if k < other && one == plus {
			list(plus, grid.Negative(other), k, true)
		}
		for ; count%wordBits != 0; count++ {
			s.runs[count] = run{}
		}
		s.ends = append(s.ends, count/wordBits)
	}
	words := count / wordBits
	s.reaching = scatter.Resized(s.reaching, words)
	s.changes = scatter.Resized(s.changes, (len(s.blocks.leading)+1)*words)
	clear(s.reaching)
	clear(s.changes)
	for i, r := range s.runs[:count] {
		s.changes[r.from*words+i/wordBits] ^= 1 << (i % wordBits)
		s.changes[r.to*words+i/wordBits] ^= 1 << (i % wordBits)
	}
}

// put makes a tail the i-th, unless no head is near it. If exchanged, its third partner takes the matrix's first index.
func (s *lineSum) put(l *lists, i int, t *tail, channel int, exchanged bool) bool {
	one, sign := signsOf(channel)
	reach, shift := s.cut*t.width, bits.TrailingZeros(uint(s.lanes()))
	heads := l.between(one, t.centre-reach, t.centre+reach)
	if heads.from >= heads.to {
		return false
	}
	s.runs[i] = run{heads.from >> shift, (heads.to-1)>>shift + 1}
	two, three, modes := float64(t.two), float64(t.three), len(s.partners)
	pair, index := &s.trailing[i], &s.indices[i]
	pair.Centre, pair.Reach, pair.Inverse = t.centre, reach, s.inverse(t.width)
	pair.Limit, pair.Sum, pair.Product = two+1, -2, 1 // the order holds, and only the number −1 is excluded
	if channel == plusMinus {
		pair.Limit, pair.Sum, pair.Product = float64(modes), two+three, two*three
	}
	index.Features, index.Partner, index.Slot, index.Factor = t.two, t.three, int32(channel), int32(i)
	if channel == plusPlus {
		index.Features += int32(modes) // the conjugate
	}
	if exchanged {
		index.Features, index.Partner = index.Partner, index.Features
	}
	s.members[i][0], s.members[i][1] = t.two, t.three
	for temperature, factors := range s.factors {
		second, third := &factors[sign*modes+int(t.two)], &factors[minus*modes+int(t.three)]
		s.occupied[temperature][i] = [2]float64{second[0] * third[0], second[1] * third[1]}
	}
	return true
}

// phaseLinks prepares the sums for the coefficients, with the phases at the line's start.
func (s *lineSum) phaseLinks(momentum, start int) {
	c := s.coupling
	ofSecond, ofThird := c.apart[start*len(c.links):], c.apart[s.combine(momentum, -1, start)*len(c.links):]
	s.sums, s.terms = s.sums[:0], s.terms[:0]
	for _, terms := range s.matrixForm.coefficients {
		for part := range 2 {
			sum := simd.TileSum{First: int32(2 * len(c.keys))}
			for _, term := range terms {
				phase, phases := complex(1, 0), ofSecond
				if term.transposed {
					phases = ofThird
					sum.Transposed++
				} else {
					sum.Straight++
				}
				if term.link >= len(c.sites) {
					phase = phases[term.link-len(c.sites)]
				}
				s.terms = append(s.terms, tileTerm(term.link, phase, part))
			}
			s.sums = append(s.sums, sum)
		}
	}
}

// meetBlocks adds the line's processes.
func (s *lineSum) meetBlocks() {
	words := len(s.reaching)
	for block := range s.blocks.leading {
		var some uint64
		for word, change := range s.changes[block*words:][:words] {
			s.reaching[word] ^= change
			some |= s.reaching[word]
		}
		if some != 0 {
			s.addRates(block, s.square(block))
		}
	}
}

// listHits returns the tails that reach the block in hand, and counts those of each point.
func (s *lineSum) listHits() []simd.PairIndex {
	hits, count, word := s.hits, 0, 0
	for point, end := range s.ends {
		before := count
		for ; word < end; word++ {
			indices := (*[wordBits]simd.PairIndex)(s.indices[word*wordBits:])
			for set := s.reaching[word]; set != 0; set &= set - 1 {
				hits[count] = indices[bits.TrailingZeros64(set)%wordBits]
				count++
			}
		}
		s.counts[point] = int32(count - before)
	}
	return hits[:count]
}

// square finds |V|² of the tails that reach a block, and returns them.
func (s *lineSum) square(block int) []simd.PairIndex {
	hits := s.listHits()
	m, tiles := s.matrixForm, s.blocks.tilesOf(s.core, block)
	s.kernels.SumTiles(s.coefficients, tiles, s.sums, s.terms)
	s.kernels.LineAmplitudes(s.squares, s.room, s.coefficients, tiles[s.blocks.tileSize:], m.sums, m.series, m.vectors,
		s.counts, hits, s.modes.Bands/3, len(m.series)/len(s.counts))
	return hits
}

// addRates adds up a block's hits. Only the occupations depend on the temperature.
func (s *lineSum) addRates(block int, hits []simd.PairIndex) {
	b, lanes := s.blocks, s.lanes()
	s.kernels.LineGaussians(s.deltas, b.pair(block, 0, lanes), &b.leading[block], s.trailing, hits)
	for t, occupied := range s.occupied {
		s.kernels.FourRates(s.rates, b.pair(block, 1+t, lanes), s.deltas, s.squares, hits, occupied,
			&b.occupied[block*len(s.occupied)+t])
		if s.folding != nil {
			s.addRows(t, b.heads[block*lanes:min((block+1)*lanes, len(b.heads))], hits)
		}
	}
}

// row returns a head's row of the operator at the t-th temperature.
func (s *lineSum) row(t int, h *simd.LeadingPair) []float64 {
	return s.rows[(t*s.padded(s.slots)+int(h.Slot))*len(s.partners):][:len(s.partners)]
}

// addRows gives the rates to the last two partners. It goes head by head, so that the blocks change no digit.
func (s *lineSum) addRows(t int, heads []simd.LeadingPair, hits []simd.PairIndex) {
	lanes, members := s.lanes(), s.members
	sides := [...]float64{plusPlus: -1, plusMinus: 1, minusMinus: 1}
	for l := range heads {
		row, rates := s.row(t, &heads[l]), s.rates[l:]
		for i := range hits {
			rate, partners := rates[i*lanes], &members[hits[i].Factor]
			row[partners[0]] += sides[hits[i].Slot] * rate
			row[partners[1]] += rate
		}
	}
}

// collect adds each head's totals to its slot's, and its rates to its first partner in the row.
func (s *lineSum) collect(one int) {
	lanes := s.lanes()
	for i := range s.blocks.heads {
		h := &s.blocks.heads[i]
		for channel := range channels {
			for pair := range 1 + len(s.factors) {
				from := s.blocks.pair(i/lanes, pair, lanes)[2*channel*lanes+i%lanes:]
				to := s.pair(channel, pair)[2*int(h.Slot)*lanes:]
				to[0] += from[0]
				to[lanes] += from[lanes]
				if pair > 0 && s.folding != nil {
					s.row(pair-1, h)[h.Partner] += float64(2*one-1) * from[lanes]
				}
			}
		}
	}
}
