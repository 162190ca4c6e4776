package scatter

import (
	"cmp"
	"context"
	"hash/crc32"

	"github.com/umklapp-bte/umklapp/internal/checkpoint"
	"github.com/umklapp-bte/umklapp/internal/memory"
	"github.com/umklapp-bte/umklapp/internal/parallel"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

// Operand is a product y = W x with Sides right-hand sides: X is [column][side] and Y is [row][side].
type Operand struct {
	Sides int
	X, Y  []float64
}

// MaxSides is the most right-hand sides in an Operand. A folding by stars takes only one.
const MaxSides = simd.MatMulColumns

// NewOperand allocates a product's vectors.
func (f *Folding) NewOperand(sides int) Operand {
	return Operand{sides, make([]float64, f.Columns*sides+MaxSides), make([]float64, f.Rows*sides)}
}

// product is one call of Store.Multiply.
type product struct {
	*Store
	t        int
	operands []Operand
	// A digest of the operands names the product in a checkpoint, so that no other solver's can pass for it.
	step  int32
	stamp []float64
}

// Multiply sets Y = W X for each operand, on every rank, where W is the store's part of the operator.
// Each row comes from wherever it is kept, a rank's host or card, or else is computed again.
func (s *Store) Multiply(ctx context.Context, t int, operands []Operand) error {
	p := &product{Store: s, t: t, operands: operands}
	s.release.steps[t]++
	if s.request.Runtime.Checkpoint != nil {
		p.digest()
	}
	found, err := p.restoreWhole(ctx)
	if found || err != nil {
		return cmp.Or(err, ctx.Err())
	}
	if err := p.compute(ctx); err != nil {
		return err
	}
	if s.world.Rank() == 0 {
		s.request.Runtime.Checkpoint.Save(p.whole())
	}
	return ctx.Err()
}

func (p *product) digest() {
	var arrays [][]float64
	for _, operand := range p.operands {
		arrays = append(arrays, []float64{float64(operand.Sides)}, operand.X[:p.folding.Columns*operand.Sides])
	}
	p.step, p.stamp = digest(arrays)
}

// digest returns a Step for a checkpoint's key, and a Stamp, that stand for some arrays.
// Two checksums with different polynomials tell arrays apart well enough, and cost far less than a product.
func digest(arrays [][]float64) (step int32, stamp []float64) {
	var first, second uint32
	castagnoli := crc32.MakeTable(crc32.Castagnoli)
	for _, x := range arrays {
		bytes := memory.Bytes(x)
		first = crc32.Update(first, castagnoli, bytes)
		second = crc32.Update(second, crc32.IEEETable, bytes)
	}
	return int32(first), []float64{float64(second)}
}

// ys returns some rows of each operand's Y.
func (p *product) ys(rows Piece) (parts [][]float64) {
	for _, operand := range p.operands {
		parts = append(parts, operand.Y[rows.Row*operand.Sides:][:rows.Rows*operand.Sides])
	}
	return parts
}

func (p *product) whole() checkpoint.Entry {
	key := checkpoint.Key{Kind: p.records.Product, Temperature: p.request.Thermals[p.t].Temperature, Step: p.step}
	return checkpoint.Entry{Key: key, Stamp: p.stamp, Arrays: p.ys(Piece{Rows: p.folding.Rows})}
}

func (p *product) part(piece int) []checkpoint.Entry {
	key := p.key(p.records.Part, p.t, piece)
	key.Step = p.step
	return []checkpoint.Entry{{Key: key, Stamp: p.stamp, Arrays: p.ys(p.pieces[piece])}}
}

// restoreWhole fills the Y of each operand on every rank, if any has the product from an earlier run.
func (p *product) restoreWhole(ctx context.Context) (found bool, err error) {
	if !p.resumed {
		return false, nil
	}
	ledger := p.request.Runtime.NewLedger(ctx, 1, func(int) []checkpoint.Entry { return []checkpoint.Entry{p.whole()} })
	ledger.Own[0] = p.restoreReleaseWhole(ctx)
	missing, err := ledger.Resume()
	if err != nil || len(missing) > 0 {
		return false, err
	}
	return true, ledger.Gather(p.whole().Arrays...)
}

// compute applies the stored rows, and finds the rest in the checkpoint or computes them again.
func (p *product) compute(ctx context.Context) error {
	ledger := p.request.Runtime.NewLedger(ctx, len(p.pieces), p.part)
	if err := p.multiplyStored(ledger.Own); err != nil {
		return err
	}
	p.restoreReleaseParts(ctx, ledger.Own)
	missing, err := ledger.Resume()
	if err == nil && len(missing) > 0 {
		demand := &Demand{T: p.t, store: p.Store, operands: p.operands, finished: ledger.Finish}
		err = p.source.Recompute(ctx, missing, demand)
	}
	if err != nil {
		return err
	}
	return ledger.Gather(p.whole().Arrays...)
}

// multiplyStored applies the rows that this rank's host and cards hold, and marks their pieces.
func (p *product) multiplyStored(own []bool) error {
	for _, session := range p.holders() {
		session.startProduct(p.t, p.operands)
	}
	blocks := p.blocks[p.t]
	p.multiplyOnHost()
	for _, session := range p.holders() {
		if err := p.survive(session, session.finishProduct(p.operands, own)); err != nil {
			return err
		}
	}
	for piece, block := range blocks {
		if p.empty(piece) {
			for _, y := range p.ys(p.pieces[piece]) {
				clear(y)
			}
		}
		own[piece] = own[piece] || block != nil || p.empty(piece)
	}
	return nil
}

// windowed is a Source that takes a product with several sides in windows of columns.
type windowed interface {
	// multiplyWindow adds those from first on, and starts afresh at 0. In their order, the windows make Multiply.
	multiplyWindow(piece int, block Block, operands []Operand, first int)
}

// multiplyOnHost reads each block once for all the operands.
func (p *product) multiplyOnHost() {
	blocks := p.blocks[p.t]
	each := func(multiply func(piece int, block Block)) {
		parallel.For(p.request.Threads, len(blocks), func(_, piece int) {
			if blocks[piece] != nil {
				multiply(piece, *blocks[piece])
			}
		})
	}
	if source, is := p.source.(windowed); is && len(p.operands) > 1 && p.operands[0].Sides > 1 {
		for first := 0; first < p.folding.Columns; first += columnWindow {
			each(func(piece int, block Block) { source.multiplyWindow(piece, block, p.operands, first) })
		}
		return
	}
	each(func(piece int, block Block) {
		for _, operand := range p.operands {
			p.source.Multiply(piece, block, operand)
		}
	})
}
