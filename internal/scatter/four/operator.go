package four

import (
	"context"

	"github.com/umklapp-bte/umklapp/internal/scatter"
)

// A pass is the scatter.Source of its rows. A block is one star's, whole: [row][column].

func (s *sweep) pieces() []scatter.Piece {
	pieces := make([]scatter.Piece, s.stars())
	for star := range pieces {
		pieces[star] = s.piece(star)
	}
	return pieces
}

func (s *sweep) piece(star int) scatter.Piece {
	first, perBand := s.folding.Span(star)
	return scatter.Piece{Row: first, Rows: perBand * s.modes.Bands, First: int32(star)}
}

// row returns a slot's entries at the t-th temperature, and the distance from one partner's to the next.
func (w *worker) row(t, slot int) (entries []float64, stride int) {
	partners := len(w.partners)
	slots := len(w.rows) / (len(w.factors) * partners)
	if w.onLines {
		return w.rows[(t*slots+slot)*partners:], 1
	}
	return w.rows[t*partners*slots+slot:], slots
}

// fold returns a star's block from the task in hand, at the t-th temperature. It lasts until the next call.
func (w *worker) fold(t, star int) scatter.Block {
	bands := w.modes.Bands
	w.folded = scatter.Resized(w.folded, w.piece(star).Rows*w.folding.Columns)
	for band := range bands {
		entries, stride := w.row(t, (star-w.task.from)*bands+band)
		out := w.folded[band*len(w.folded)/bands:]
		w.folding.FoldRow(out, star, bands, entries, stride, w.rateScale(star*bands+band))
	}
	return scatter.Block{Values: w.folded}
}

func (s *sweep) Multiply(star int, block scatter.Block, o scatter.Operand) {
	piece, columns := s.piece(star), s.folding.Columns
	for row := range piece.Rows {
		for side := range o.Sides {
			sum := 0.0
			for column, entry := range block.Values[row*columns:][:columns] {
				sum += entry * o.X[column*o.Sides+side]
			}
			o.Y[(piece.Row+row)*o.Sides+side] = sum
		}
	}
}

func (s *sweep) Expand(star int, block scatter.Block, put scatter.RowFunc) {
	piece := s.piece(star)
	entries := make([]float64, s.folding.Columns)
	for row := range piece.Rows {
		copy(entries, block.Values[row*len(entries):])
		put(piece.Row+row, entries)
	}
}

// Recompute keeps the rows of the later temperatures too, where they fit, since they have been paid for.
func (p *pass) Recompute(ctx context.Context, stars []int, demand *scatter.Demand) error {
	return p.share(ctx, "", stars, func(w *worker) {
		for star := w.task.from; star < w.task.to; star++ {
			demand.Meet(star, w.fold(demand.T, star))
			for later := demand.T + 1; later < len(p.thermals); later++ {
				p.store.Keep(later, star, w.fold(later, star))
			}
		}
	})
}

func (p *pass) RecomputeHere(ctx context.Context, t, star int) scatter.Block {
	w := p.singleStar()
	_ = w.do(ctx, task{from: star, to: star + 1}) // a core fails only when ctx ends, which the store sees too
	return w.fold(t, star)
}

// singleStar returns a worker on a core, for tasks of one star.
func (s sweep) singleStar() *worker {
	s.together = 1
	return s.newWorker(newCore(&s))
}
