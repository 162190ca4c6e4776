package four

import (
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/memory"
	"github.com/umklapp-bte/umklapp/internal/scatter"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

// headBlocks is the heads of one Q and one sign s₁, in their order, with a block of them in the vector lanes.
// A spare lane repeats the last head, and nothing reads its sums.
type headBlocks struct {
	heads    []simd.LeadingPair
	leading  []simd.LeadingPairs         // of each block
	occupied [][2][simd.MaxLanes]float64 // [block][temperature]: the first partners' occupation factors
	tiles    []float64                   // [block]: a complex tile of each site and link, and a real one of zeros
	totals   []float64                   // [block][pair of totals][channel][2][lane]

	tileSize, totalSize int    // of a block
	filled              []bool // of each block: its tiles
	moves               []move
}

// move takes a number from a headMaker's row to a vector of the tiles.
type move struct{ from, to int32 }

// newHeadBlocks has room for so many heads.
func newHeadBlocks(c *core, heads int) *headBlocks {
	lanes := c.lanes()
	b := &headBlocks{
		tileSize: (18*len(c.coupling.keys) + 9) * lanes, totalSize: channels * totalsFor(len(c.factors)) * lanes,
	}
	blocks := linalg.CeilDiv(heads, lanes)
	b.tiles, b.totals = memory.Floats(blocks*b.tileSize), memory.Floats(blocks*b.totalSize)
	b.filled = make([]bool, blocks)
	for i := range 18 * len(c.coupling.keys) {
		if k := c.coupling.feature(i/18, i/3%3, i%3); k >= 0 {
			b.moves = append(b.moves, move{int32(k + k&-lanes + i/9%2*lanes), int32(i * lanes)})
		}
	}
	return b
}

// take puts some heads in the lanes, once their features are made. There is at least one.
func (b *headBlocks) take(c *core, heads []simd.LeadingPair) {
	lanes, temperatures := c.lanes(), len(c.factors)
	b.heads = heads
	b.leading = scatter.Resized(b.leading, linalg.CeilDiv(len(heads), lanes))
	b.occupied = scatter.Resized(b.occupied, len(b.leading)*temperatures)
	clear(b.totals)
	clear(b.filled)
	for block := range b.leading {
		leading := &b.leading[block]
		for l := range lanes {
			h := b.head(block*lanes + l)
			leading.Energy[l], leading.Mode[l], leading.One[l] = h.Energy, h.Mode, h.One
			for t, factors := range c.factors {
				occupied := &b.occupied[block*temperatures+t]
				occupied[0][l], occupied[1][l] = factors[h.Factor][0], factors[h.Factor][1]
			}
		}
	}
}

// tilesOf returns the tiles of a block, and what follows them. They are filled when first wanted.
func (b *headBlocks) tilesOf(c *core, block int) []float64 {
	tiles, lanes := b.tiles[block*b.tileSize:], c.lanes()
	for l := 0; !b.filled[block] && l < lanes; l += 2 {
		first := c.heads.features[int(b.head(block*lanes+l).Features)*c.heads.stride:]
		second := c.heads.features[int(b.head(block*lanes+l+1).Features)*c.heads.stride:]
		for _, move := range b.moves {
			*(*[2]float64)(tiles[int(move.to)+l:]) = [2]float64{first[move.from], second[move.from]}
		}
	}
	b.filled[block] = true
	return tiles
}

func (b *headBlocks) head(i int) *simd.LeadingPair { return &b.heads[min(i, len(b.heads)-1)] }

// pair returns a block's vectors of the totals 2i and 2i + 1, for each channel.
func (b *headBlocks) pair(block, i, lanes int) []float64 {
	return b.totals[block*b.totalSize+i*channels*2*lanes:]
}
