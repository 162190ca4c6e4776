package scatter

import (
	"cmp"
	"slices"
	"sync"

	"github.com/umklapp-bte/umklapp/internal/compute"
	"github.com/umklapp-bte/umklapp/internal/gpu"
	"github.com/umklapp-bte/umklapp/internal/linalg"
)

// probeCards lends the cards to the threads of a probe. A thread finds the modes of a mesh, and its card sums over
// them. If the cores may work, every other thread does without a card, so a slow card holds up nobody.
type probeCards struct {
	probe *Probe
	cards []*compute.Card

	mutex   sync.Mutex
	threads int // that have asked
	lent    []*cardProber
}

func newProbeCards(probe *Probe) *probeCards {
	return &probeCards{probe: probe, cards: probe.Runtime.Cards(sumProgram)}
}

// lend returns a thread's hold on a card, or nil.
func (p *probeCards) lend() *cardProber {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.threads++
	if len(p.cards) == 0 || p.probe.Runtime.UsesCores() && p.threads%2 == 0 {
		return nil
	}
	c := &cardProber{
		card: p.cards[len(p.lent)%len(p.cards)], sharers: linalg.CeilDiv(max(1, p.probe.Threads), len(p.cards)),
		meshes: map[*meshCore]*cardMesh{},
	}
	p.lent = append(p.lent, c)
	return c
}

// finish frees the cards' memory, and drops those that have failed.
func (p *probeCards) finish() (err error) {
	for _, c := range p.lent {
		for _, mesh := range c.meshes {
			mesh.Free()
		}
		if c.stream != nil {
			_ = c.stream.Close() // every result has been waited for, and its error seen
		}
		if c.err != nil {
			err = cmp.Or(err, p.probe.Runtime.Drop(c.card, c.err))
		}
	}
	return err
}

// cardProber is one thread's hold on a card. After a failure, the thread's core does the sums.
type cardProber struct {
	card    *compute.Card
	sharers int // threads on the card, at most
	stream  *compute.Stream
	meshes  map[*meshCore]*cardMesh
	err     error
}

// cardMesh is the partners of a meshCore on a card, with a workspace for one target.
type cardMesh struct {
	CardTables
	fits        bool
	workspace   *workspace
	steps       []CardStep
	occupations *gpu.Buffer
	fields      []*gpu.Buffer // of each temperature: [band][point][side]
	results     *gpu.Buffer   // the totals
	products    *gpu.Buffer   // as in a Target
}

// addOnCard does the work of add, and reports whether it could. The sweep's first sum over each kind of partners is
// checked against the core's.
func (w *sumProber) addOnCard(c *meshCore, target *Target, onCore func(*Target)) bool {
	card := w.card
	if card == nil || card.err != nil {
		return false
	}
	var got *Target
	got, card.err = card.sum(w, c, target)
	if got == nil {
		return false
	}
	type kind struct {
		card              *compute.Card
		mesh, hasProducts bool
	}
	check, _ := w.probeChecks.LoadOrStore(kind{card.card, c.partners.Mesh != nil, w.probe.Fields != nil},
		sync.OnceValue(func() error {
			want := target.blank()
			c.task.Double = true
			onCore(want)
			c.task.Double = false
			// Symmetry may cancel the products, so they are judged beside the size of their terms.
			size := negligible
			for t := 0; w.probe.Fields != nil && t < len(c.fields); t++ {
				size = max(size, slices.Max(want.rates)*slices.Max(c.fields[t]))
			}
			return cmp.Or(compute.CheckAgainstCPU([][]float64{got.rates}, [][]float64{want.rates}, negligible),
				compute.CheckAgainstCPU([][]float64{got.products}, [][]float64{want.products}, size))
		}))
	card.err = check.(func() error)()
	if card.err != nil {
		return false
	}
	linalg.AddScaled(target.rates, 1, got.rates)
	linalg.AddScaled(target.products, 1, got.products)
	return true
}

// blank returns a copy with results of its own, which are 0.
func (t *Target) blank() *Target {
	blank := *t
	blank.rates, blank.products = make([]float64, len(t.rates)), make([]float64, len(t.products))
	return &blank
}

// sum returns what a core's partners add to a target. It is nil if the card has failed or lacks the memory.
func (p *cardProber) sum(w *sumProber, c *meshCore, target *Target) (*Target, error) {
	m, err := p.meshOf(w, c)
	if err != nil || !m.fits {
		return nil, err
	}
	probe, bands := w.probe, w.Modes.Bands
	rows := make([]cardRow, probe.Bands)
	for i := range rows {
		omega := target.Omega[probe.FirstBand+i]
		if w.Integration.Tetrahedra {
			omega = rounded(omega)
		}
		rows[i] = cardRow{omega: stable(omega), waveVector: target.Q, mode: int32(i), point: int32(c.task.Point)}
	}
	gpu.Upload(p.stream.Stream, m.Rows, 0, rows)
	gpu.Upload(p.stream.Stream, m.OwnVectors, 0, target.Vectors[probe.FirstBand*bands:][:probe.Bands*bands])
	gpu.Upload(p.stream.Stream, m.weights, 0, c.task.Weights)
	b := &Batch{
		Modes: probe.Bands, PerStar: probe.Bands, Temperatures: len(probe.Thermals), Occupations: m.occupations,
		tables: &m.CardTables, workspace: m.workspace, weighted: c.task.Weights != nil,
	}
	for _, step := range m.steps {
		step.Enqueue(p.stream, b)
	}
	b.reduce(p.stream, m.results)
	columns, sides := len(c.partners.Omega), probe.Sides()
	group := groupFor(p.card, "multiply", columns)
	for t, field := range m.fields {
		p.stream.RunGroups("multiply", b.Modes*linalg.CeilDiv(sides, sidesInGroup), group,
			m.products, int64(t*b.Modes*sides), m.workspace.collisions, int64(t*columns), int64(b.Temperatures*columns),
			field, int64(0), columns, sides)
	}

	got, sums := target.blank(), make([]float64, b.Modes*m.workspace.totals)
	gpu.Download(p.stream.Stream, sums, m.results, 0)
	gpu.Download(p.stream.Stream, got.products, m.products, 0)
	if err := p.stream.Wait(); err != nil {
		return nil, err
	}
	totals := newTotals(w.integrands, b.Temperatures, b.Modes)
	for i, row := range rows {
		sums = m.record(totals, i, inverse(row.omega), sums)
	}
	got.addRates(totals)
	return got, nil
}

// meshOf uploads a core's partners, unless the card has them.
func (p *cardProber) meshOf(w *sumProber, c *meshCore) (m *cardMesh, err error) {
	if old := p.meshes[c]; old != nil {
		if old.Partners == c.partners {
			return old, nil
		}
		old.Free()
	}
	if p.stream == nil {
		p.stream, err = p.card.NewStream()
		if err != nil {
			return nil, err
		}
	}
	m = &cardMesh{CardTables: CardTables{Partners: c.partners, sweep: w.sweep}}
	m.Stream = p.stream
	m.Limit = max(1, p.card.Spare()/int64(p.sharers))
	p.meshes[c] = m
	if err := m.uploadPartners(); err != nil {
		return nil, err
	}
	m.allocate(w.probe, c)
	m.fits = m.Err == nil
	if !m.fits {
		m.Free()
	}
	return m, p.stream.Wait()
}

func (m *cardMesh) allocate(probe *Probe, c *meshCore) {
	modes, temperatures, sides := m.Partners.Modes, len(probe.Thermals), probe.Sides()
	m.Rows = compute.Upload(&m.Buffers, make([]cardRow, probe.Bands))
	m.OwnVectors = m.Floats(2 * probe.Bands * modes.Bands)
	m.weights = m.Floats(modes.Grid.Points())
	m.occupations = compute.Upload(&m.Buffers, slices.Concat(c.task.Occupations...))
	for t := 0; sides > 0 && t < temperatures; t++ {
		byPoint := compute.Upload(&m.Buffers, c.fields[t][:len(modes.Omega)*sides])
		m.fields = append(m.fields, m.Transpose(byPoint, modes.Bands, sides, modes.Grid.Points()))
	}
	var parts []ModeBuffer
	m.workspace, parts = m.planWorkspace(temperatures, sides > 0)
	parts = append(parts, ModeBuffer{&m.results, m.workspace.totals}, ModeBuffer{&m.products, temperatures * sides})
	for _, part := range parts {
		*part.Buffer = m.Floats(probe.Bands * part.Floats)
	}
	m.steps = m.termSteps(temperatures)
}
