package scatter

import (
	"embed"
	"fmt"
	"io/fs"
	"math"
	"slices"

	"github.com/umklapp-bte/umklapp/internal/compute"
	"github.com/umklapp-bte/umklapp/internal/gpu"
	"github.com/umklapp-bte/umklapp/internal/linalg"
)

//go:generate go run ../gpu/ptxgen -output kernels/kernels.ptx -source headers/*.cl -source kernels/*.cl

var (
	//go:embed kernels
	kernelFiles embed.FS
	//go:embed headers
	headerFiles embed.FS
)

// CardModule describes a term's kernels. Their source is this package's headers/*.cl and then the term's
// kernels/*.cl, each in the order of their names, and kernels/kernels.ptx is generated from the same.
func CardModule(files fs.FS, kernels ...string) compute.Module {
	load := func() (source gpu.Source, err error) {
		headers, err := gpu.Join(headerFiles, "headers/*.cl")
		if err != nil {
			return source, err
		}
		own, err := gpu.Join(files, "kernels/*.cl")
		if err != nil {
			return source, err
		}
		source.Text = headers + own
		source.PTX, err = fs.ReadFile(files, "kernels/kernels.ptx")
		return source, err
	}
	return compute.Module{Source: load, Kernels: kernels}
}

// UsualGroup is the most threads in a group of the kernels that are not tuned. Their sums need a power of two.
const UsualGroup = 256

// CardTables are the tables of a Sum on one card, which last from pass to pass. A term adds its own buffers to them.
type CardTables struct {
	compute.Buffers // on the stream where all kernels run
	Partners        *Partners

	Vectors       *gpu.Buffer // Modes.Vectors
	PartnerTables *gpu.Buffer // Partners.Tables, as [row][band][point]
	// Rows has the kernels' Row of each first mode, and OwnVectors their eigenvectors. They are set after OnCard.
	Rows, OwnVectors *gpu.Buffer

	sweep     *sweep
	downloads *compute.Stream // brings back earlier results while kernels run
	adders    []CardAdder     // of each term; nil for one with nothing to do
	checked   bool            // the card has been tuned, and checked against the CPU

	weights                  *gpu.Buffer // Task.Weights
	groups, members, factors *gpu.Buffer // of the folding
}

// upload fills the tables.
func (t *CardTables) upload(card *compute.Card) (err error) {
	t.Stream, err = card.NewStream()
	if err != nil {
		return err
	}
	t.downloads, err = card.NewStream()
	if err != nil {
		return err
	}
	if err := t.uploadPartners(); err != nil {
		return err
	}
	t.uploadRows()
	t.OwnVectors = t.Vectors
	t.weights = t.Floats(0)
	if f := t.sweep.Folding; f != nil {
		t.uploadFolding(f)
	}
	return doesNotFit(t.Err)
}

// uploadPartners fills the tables that serve any first modes. A lack of memory stays in Err.
func (t *CardTables) uploadPartners() error {
	p := t.Partners
	t.Vectors = compute.Upload(&t.Buffers, p.Vectors)
	t.PartnerTables = t.Transpose(compute.Upload(&t.Buffers, p.Tables()), p.TableRows*p.Stride, 1, p.Grid.Points())
	for _, integrand := range t.sweep.integrands {
		adder, err := integrand.OnCard(t)
		if err != nil {
			return err
		}
		t.adders = append(t.adders, adder)
	}
	return nil
}

func doesNotFit(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the tables and one task do not fit on it (%w); use a coarser grid, or --backend cpu", err)
}

// Transpose returns a copy of [point][inner][width] floats as [point / block][inner][point % block][width],
// so that neighbouring threads read neighbouring points.
func (t *CardTables) Transpose(in *gpu.Buffer, inner, width, block int) *gpu.Buffer {
	points := t.Partners.Grid.Points()
	floats := linalg.RoundUp(points, block) * inner * width
	out := t.Floats(floats)
	if t.Err == nil {
		group := t.Stream.Card.Group("transpose", UsualGroup)
		t.Stream.Run("transpose", floats, group, out, in, points, inner, width, block)
	}
	return out
}

// cardRow is the kernels' Row.
type cardRow struct {
	omega                     float64
	waveVector                linalg.Vec3
	mode, point, star         int32
	factors, dimension, start int32
}

// stable is a frequency as the kernels take it.
func stable(omega float64) float64 {
	if omega > 0 {
		return omega
	}
	return math.NaN()
}

// uploadRows makes the irreducible modes the first modes.
func (t *CardTables) uploadRows() {
	p, f := t.Partners, t.sweep.Folding
	rows := make([]cardRow, p.Irreducible())
	for i := range rows {
		mode, star := p.Representative(i), i/p.Bands
		rows[i] = cardRow{
			omega: stable(p.Energy[mode]), waveVector: p.WaveVector(mode / p.Bands),
			mode: int32(mode), point: int32(mode / p.Bands), star: int32(star),
		}
		if f != nil {
			shape := f.stars[star]
			rows[i].factors = int32(shape.class * len(f.factors[0]))
			rows[i].dimension = int32(shape.dimension)
			rows[i].start = int32(shape.row(i % p.Bands))
		}
	}
	t.Rows = compute.Upload(&t.Buffers, rows)
}

// record hands in the totals of one mode, which lead some sums of the kernel reduce, and returns the rest.
func (t *CardTables) record(into *totals, mode int, inverse float64, sums []float64) []float64 {
	for term, adder := range t.adders {
		if adder != nil {
			into.record(term, mode, inverse, sums, 1)
			sums = sums[len(into.arrays[term]):]
		}
	}
	return sums
}

func (t *CardTables) uploadFolding(f *Folding) {
	var groups [][4]int32
	var member, column int32
	for _, group := range f.groups {
		groups = append(groups, [4]int32{member, member + group.Members, column, group.Dimension})
		member += group.Members
		column += int32(t.Partners.Bands) * group.Dimension
	}
	t.groups = compute.Upload(&t.Buffers, groups)
	t.members = compute.Upload(&t.Buffers, f.members)
	t.factors = compute.Upload(&t.Buffers, slices.Concat(f.factors...))
}
