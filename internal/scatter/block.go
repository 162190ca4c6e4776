package scatter

import (
	"slices"

	"github.com/umklapp-bte/umklapp/internal/simd"
)

// The blocks of a Sum leave out the columns that are all zero. Their values are [column][a][band of the task],
// where a counts the rows of a band, and then blockPadding.

// blockPadding is how far the kernels read past a block's last column.
const blockPadding = simd.MatVecHeight * simd.MaxLanes

// fold returns the rows of the task in hand, at the t-th temperature. They last until the next call.
// It uses up the unfolded rows.
func (c *core) fold(t int) Block {
	f := c.Folding
	shape := f.stars[c.span.star]
	c.task.Kernels.FoldStars(c.folded, c.task.Rows[t], f.pairedGroups, c.layout.members, f.factors[shape.class],
		c.Modes.Bands, shape.dimension, c.span.count)
	c.firstRowsClear = c.firstRowsClear || t == 0
	block := squeeze(c.folded, shape.dimension*c.span.count, f.Columns, c.columns)
	c.columns = block.Columns
	return block
}

// squeeze drops the zero columns of a dense block, in place. It reuses the memory of indices.
// It keeps them if they take less room than the block's own list of columns would.
func squeeze(dense []float64, height, columns int, indices []int32) Block {
	indices = indices[:0]
	for column := range columns {
		for _, x := range dense[column*height:][:height] {
			if x != 0 {
				indices = append(indices, int32(column))
				break
			}
		}
	}
	if height > 0 && 8*height*(columns-len(indices)) < 4*len(indices) {
		indices = indices[:0]
		for column := range columns {
			indices = append(indices, int32(column))
		}
	}
	for to, from := range indices {
		if to < int(from) {
			copy(dense[to*height:][:height], dense[int(from)*height:])
		}
	}
	return Block{dense[:len(indices)*height+blockPadding], indices}
}

// Multiply is Source.Multiply.
func (s *sweep) Multiply(piece int, block Block, operand Operand) {
	span := s.spans[piece]
	kernels, shape := s.Kernels.For(span.count), s.Folding.stars[span.star]
	height := shape.dimension * span.count
	if operand.Sides > 1 {
		for first := 0; first == 0 || first < s.Folding.Columns; first += columnWindow {
			s.multiplyWindow(piece, block, []Operand{operand}, first)
		}
		return
	}
	var sums [simd.MatVecHeight * simd.MaxLanes]float64
	kernels.MatVec(sums[:], block.Values, operand.X, block.Columns, height)
	for i, sum := range sums[:height] {
		operand.Y[shape.row(span.first+i%span.count)+i/span.count] = sum
	}
}

// columnWindow is how many columns a product with several sides takes at a time. That part of a block then stays in
// the first cache, and that of all the operands in the second.
const columnWindow = 512

// multiplyWindow is windowed.multiplyWindow.
func (s *sweep) multiplyWindow(piece int, block Block, operands []Operand, first int) {
	span := s.spans[piece]
	kernels, row := s.Kernels.For(span.count), s.Folding.stars[span.star].row(span.first)
	from, to := block.before(first, s.Folding.Columns), block.before(first+columnWindow, s.Folding.Columns)
	var sums [simd.MatMulColumns * simd.MaxLanes]float64
	for _, o := range operands {
		kernels.MatMul(sums[:], block.Values[from*span.count:], o.X, block.Columns[from:to], span.count, o.Sides)
		for band := range span.count {
			y := o.Y[(row+band)*o.Sides:][:o.Sides]
			if first == 0 {
				clear(y)
			}
			for side := range y {
				y[side] += sums[side*kernels.Lanes+band]
			}
		}
	}
}

// before counts the block's columns that lie before one of so many. Only those left out can move its place.
func (b Block) before(column, columns int) int {
	most := min(column, len(b.Columns))
	least := min(most, max(0, column-(columns-len(b.Columns))))
	more, _ := slices.BinarySearch(b.Columns[least:most], int32(column))
	return least + more
}

// Expand is Source.Expand.
func (s *sweep) Expand(piece int, block Block, put RowFunc) {
	span := s.spans[piece]
	shape := s.Folding.stars[span.star]
	height := shape.dimension * span.count
	entries := make([]float64, s.Folding.Columns)
	for at := range height {
		clear(entries)
		for n, column := range block.Columns {
			entries[column] = block.Values[n*height+at]
		}
		put(shape.row(span.first+at%span.count)+at/span.count, entries)
	}
}
