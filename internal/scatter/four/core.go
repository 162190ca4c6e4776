package four

import (
	"math"

	"context"

	"github.com/umklapp-bte/umklapp/internal/compute"
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/memory"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

// engine sums the processes of lists: a core, or a card.
type engine interface {
	// lanes is how many tails make a group.
	lanes() int
	// begin clears the sums, for so many slots.
	begin(slots int)
	// add takes the processes of one Q, unless ctx ends first.
	add(ctx context.Context, l *lists)
	// end returns the sums until the next begin. totals is [slot][channel][totalsFor]. Without a folding rows is empty,
	// and otherwise [temperature][partner][slot], in the units of the totals, perhaps with padding after the slots.
	// In the matrix form it is [temperature][slot][partner].
	end() (totals, rows []float64, err error)
}

// totalsFor counts an engine's totals: the processes and Σδ, and then for each temperature Σ fδ/(ω₁ω₂ω₃) and
// the same with |V|².
func totalsFor(temperatures int) int { return 2 + 2*temperatures }

// core is one thread's workspace. A group of tails lies in the vector lanes.
type core struct {
	*sweep
	heads *headMaker // nil without amplitudes
	reals *realHeads // the same in the real form, if there is one
	lines *lineSum   // takes the place of the groups, in the matrix form
	forms [2]form    // of any tails, and of the real ones

	share   float64 // of the last Q that was done before the context ended
	slots   int
	perBand uint64    // 2⁶⁴/bands, rounded up
	vectors []float64 // [channel][pair of totals][slot][2][lane]
	totals  []float64
	rows    []float64
	pooled  []float64  // simd's FourRows needs it
	sides   [2]float64 // −s₁ and −s₂, since the rows gain Γ (F₃ − s₁F₁ − s₂F₂)

	group, next            group
	trailing               simd.TrailingPairs
	occupied               [2][simd.MaxLanes]float64 // the product of the partners' occupation factors
	collected              [2][]float64              // what simd's PairProducts takes
	features, realFeatures []float64
	hits, complexHits      []simd.PairIndex
	deltas, squares, rates []float64 // [hit][lane]
}

func newCore(s *sweep) *core {
	n, lanes := s.modes.Bands, s.kernels.Lanes
	heads, totals := s.together*n*n, s.together*n*channels*totalsFor(len(s.factors))
	c := &core{
		sweep: s, share: 1, vectors: memory.Floats(totals * lanes), totals: make([]float64, totals),
		perBand: math.MaxUint64/uint64(n) + 1,
		hits:    make([]simd.PairIndex, heads),
		deltas:  memory.Floats(heads * lanes), squares: memory.Floats(heads * lanes),
		rates: memory.Floats(heads * lanes),
	}
	if s.folding != nil {
		stride := s.padded(s.together * n)
		c.rows = memory.Floats(len(s.factors) * len(s.partners) * stride)
		c.pooled = memory.Floats(stride * lanes)
	}
	if s.coupled {
		c.heads = newHeadMaker(s.problem, s.together)
	}
	if s.byLines {
		c.lines = newLineSum(c)
	} else if s.coupled {
		c.features = memory.Floats(2 * lanes * s.coupling.features)
		if s.realForm != nil {
			c.reals = newRealHeads(c.heads, s.featureRows(s.together))
			c.heads.reals = c.reals
			c.complexHits = make([]simd.PairIndex, heads)
			c.forms[1] = c.reals.form
			c.realFeatures = memory.Floats(lanes * c.reals.width())
		}
		c.forms[0] = form{s.modes.Vectors, s.coupling.sites, s.coupling.links, s.coupling.apart}
		for i := range c.collected {
			c.collected[i] = memory.Floats(2 * lanes * (n + len(s.coupling.links)))
		}
	}
	return c
}

// padded rounds up to whole vectors.
func (s *sweep) padded(n int) int { return linalg.CeilDiv(n, s.kernels.Lanes) * s.kernels.Lanes }

func (c *core) lanes() int { return c.kernels.Lanes }

func (c *core) begin(slots int) {
	c.slots = slots
	clear(c.vectors)
	c.rows = c.rows[:compute.Flag(c.folding != nil)*len(c.factors)*len(c.partners)*c.padded(slots)]
	clear(c.rows)
}

// pair returns the vectors of a channel's totals 2i and 2i + 1.
func (c *core) pair(channel, i int) []float64 {
	return c.vectors[(channel*(1+len(c.factors))+i)*c.slots*2*c.lanes():]
}

func (c *core) end() (totals, rows []float64, err error) {
	totals, lanes := c.totals[:0], c.lanes()
	for slot := range c.slots {
		for channel := range channels {
			for total := range totalsFor(len(c.factors)) {
				sum := 0.0
				for _, x := range c.pair(channel, total/2)[(2*slot+total%2)*lanes:][:lanes] {
					sum += x
				}
				totals = append(totals, sum)
			}
		}
	}
	return totals, c.rows, nil
}
