package four

import (
	"cmp"
	"context"
	_ "embed" // for the kernels
	"slices"
	"sync"

	"github.com/umklapp-bte/umklapp/internal/compute"
	"github.com/umklapp-bte/umklapp/internal/gpu"
	"github.com/umklapp-bte/umklapp/internal/scatter"
)

//go:generate go run ../../gpu/ptxgen -source kernels.cl -output kernels.ptx -tensor -D DOWN=2 -D ACROSS=4 -D LANES=32 -D PARTS=32

const (
	cardLanes = 32 // tails that a group of threads takes at once
	cardHeads = 64 // the kernels' HEADS
	cardParts = 32 // threads that share the tails of one head
	// cardShare is how much of a card's memory four phonons take at most.
	// The three-phonon operator may have nearly all the rest.
	cardShare = 0.08
)

var (
	//go:embed kernels.cl
	kernelText string
	//go:embed kernels.ptx
	kernelPTX []byte
)

func kernelSource() (gpu.Source, error) {
	defines := map[string]int{"DOWN": 2, "ACROSS": 4, "LANES": cardLanes, "PARTS": cardParts}
	return gpu.Source{Text: gpu.TensorHeader + kernelText, Defines: defines, PTX: kernelPTX}, nil
}

// cardTables are the problem's tables on one card. They are uploaded when a pass first needs them.
type cardTables struct {
	card   *compute.Card
	upload func() error
	held   compute.Buffers

	// links is the sites and then the links, and featureOf is [link][γδ].
	vectors, phi, cells, bundles, phases, apart, links, featureOf *gpu.Buffer
}

func (p *problem) tablesOn(card *compute.Card) *cardTables {
	if p.cards[card] == nil {
		t := &cardTables{card: card}
		t.upload = sync.OnceValue(func() error { return t.fill(p) })
		p.cards[card] = t
	}
	return p.cards[card]
}

func (t *cardTables) fill(p *problem) (err error) {
	c, held := p.coupling, &t.held
	if c == nil {
		return nil
	}
	held.Stream, err = t.card.NewStream()
	if err != nil {
		return err
	}
	var featureOf []int32
	for i := range 9 * (len(c.sites) + len(c.links)) {
		featureOf = append(featureOf, int32(c.feature(i/9, i/3%3, i%3)))
	}
	t.vectors = compute.Upload(held, p.modes.Vectors)
	t.phi = compute.Upload(held, c.phi)
	t.cells = compute.Upload(held, c.cells)
	t.bundles = compute.Upload(held, c.bundles)
	t.phases = compute.Upload(held, c.phases)
	t.apart = compute.Upload(held, c.apart)
	t.links = compute.Upload(held, slices.Concat(c.sites, c.links))
	t.featureOf = compute.Upload(held, featureOf)
	return cmp.Or(held.Err, held.Stream.Close())
}

// Close is scatter.Scatterer.Close.
func (p *problem) Close() {
	for _, tables := range p.cards {
		tables.held.Free()
	}
	clear(p.cards)
}

// negligible is the size below which a visit's totals are only rounding errors.
const negligible = 1e-20

// check compares one visit of a card's worker with a core's.
func (w *worker) check(ctx context.Context) error {
	got, err := w.probe(ctx)
	if err != nil {
		return err
	}
	want, err := w.singleStar().probe(ctx)
	if err != nil {
		return err
	}
	return compute.CheckAgainstCPU(got, want, negligible)
}

// probe visits one Q for the largest star. It returns each total of all slots and channels, and then the rows.
func (w *worker) probe(ctx context.Context) ([][]float64, error) {
	star := scatter.LargestStar(w.modes)
	w.task = task{from: star, to: star + 1}
	w.engine.begin(w.modes.Bands)
	w.visit(ctx, w.modes.Grid.Points()/3, 0, 0)
	totals, rows, err := w.engine.end()
	if err != nil {
		return nil, err
	}
	width := totalsFor(len(w.factors))
	series := make([][]float64, width+1)
	w.rows = rows
	for i := 0; len(rows) > 0 && i < len(w.factors)*w.modes.Bands; i++ {
		entries, stride := w.row(i/w.modes.Bands, i%w.modes.Bands)
		for partner := range w.partners {
			series[width] = append(series[width], entries[partner*stride])
		}
	}
	for i, total := range totals {
		series[i%width] = append(series[i%width], total)
	}
	return series, ctx.Err()
}
