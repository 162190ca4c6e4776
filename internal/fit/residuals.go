package fit

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/umklapp-bte/umklapp/internal/fit/basis"
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/model/forces"
)

// MaxRefits is the most fits to resampled forces.
const MaxRefits = 64

// higherOrders is the share of the force on an atom that may be due to orders beyond the fit. Among supercells with one
// or two displaced atoms, those that stretch a bond most have far more of that than the others, and are not at fault.
const higherOrders = 0.03

// plotPoints is about how many forces are kept for the plot.
const plotPoints = 1500

// sums are over some components of the given forces g, the fitted ones f, and those of a harmonic fit h, in eV²/Å².
type sums struct {
	given, fitted, misfit    float64 // Σ g², Σ f², Σ (g − f)²
	harmonic, harmonicMisfit float64 // Σ h², Σ (g − h)²
}

func (s *sums) add(given, fitted, harmonic float64) {
	s.given += given * given
	s.fitted += fitted * fitted
	s.misfit += (given - fitted) * (given - fitted)
	s.harmonic += harmonic * harmonic
	s.harmonicMisfit += (given - harmonic) * (given - harmonic)
}

// sampleSums are those of one supercell.
type sampleSums struct {
	sums
	name         string
	displacement float64 // Σ u², Å²
	// unexplained is the misfit, less what the orders beyond the fit may cause where only a few atoms move.
	unexplained float64
	strongest   forces.ForcePoint // the largest given force
}

// residuals compares the fitted forces with the given ones.
type residuals struct {
	total   sums
	samples []sampleSums
	atoms   []sums        // in the order of the files
	offsets []linalg.Vec3 // of each atom: Σ (g − f) over the supercells
	points  []forces.ForcePoint
	// farthest is the largest displacement of any atom, in Å.
	farthest float64
	// changes has Aᵀ(±r) of the fitted columns for each refit, where r is the residual, with a random sign on each
	// atom.
	changes [][]float64

	random *rand.Rand
	share  float64 // of the forces that are plotted
}

// measure makes one more pass over the supercells.
func (p *problem) measure(ctx context.Context, s *solution) (*residuals, error) {
	atoms := len(p.set.Supercell.Sites)
	r := &residuals{
		atoms:   make([]sums, atoms),
		offsets: make([]linalg.Vec3, atoms),
		random:  rand.New(rand.NewPCG(1, 1)),
		share:   plotPoints / float64(p.equations()),
	}
	for range p.Refits {
		r.changes = append(r.changes, make([]float64, p.columns))
	}
	fitted, harmonic := p.allColumns(s.unknowns), p.allColumns(s.harmonic)
	err := p.visit(ctx, "residuals", func(int) bool { return true }, visitor{
		sample: r.addSample,
		row: func(e *row) {
			residual := r.add(&e.subject, e.axis, e.times(fitted), e.times(harmonic), higherOrders)
			for refit, change := range r.changes {
				signed := p.sign(&e.subject, refit) * residual
				for _, term := range e.terms {
					change[term.Index] += signed * term.Value
				}
			}
		},
		blocks: func(blocks []*block) {
			for _, b := range blocks {
				p.addBlockResiduals(r, b, b.times(p.Kernels, 0, fitted), b.times(p.Kernels, 0, harmonic))
			}
		},
	})
	return r, err
}

func (r *residuals) addSample(sample forces.Sample) {
	own := sampleSums{name: sample.Name}
	for _, u := range sample.Displacements {
		own.displacement += u.Dot(u)
		r.farthest = max(r.farthest, u.Norm())
	}
	r.samples = append(r.samples, own)
}

// add counts one component of a force, and returns its residual. That may be a share of the atom's force, and still
// count as explained.
func (r *residuals) add(of *subject, axis int, fitted, harmonic, share float64) float64 {
	given, sample := of.force[axis], &r.samples[of.sample]
	r.total.add(given, fitted, harmonic)
	r.atoms[of.atom].add(given, fitted, harmonic)
	sample.add(given, fitted, harmonic)
	excess := max(0, math.Abs(given-fitted)-share*of.force.Norm())
	sample.unexplained += excess * excess
	r.offsets[of.atom][axis] += given - fitted
	point := forces.ForcePoint{Given: given, Fitted: fitted}
	if math.Abs(given) > math.Abs(sample.strongest.Given) {
		sample.strongest = point
	}
	if r.random.Float64() < r.share {
		r.points = append(r.points, point)
	}
	return given - fitted
}

func (p *problem) addBlockResiduals(r *residuals, b *block, fitted, harmonic [blockWidth]float64) {
	var residual, signed [blockWidth]float64
	for equation := range residual {
		if of := &b.subjects[equation%lanes]; of.sample >= 0 {
			residual[equation] = r.add(of, equation/lanes, fitted[equation], harmonic[equation], 0)
		}
	}
	for refit, change := range r.changes {
		for equation := range signed {
			signed[equation] = p.sign(&b.subjects[equation%lanes], refit) * residual[equation]
		}
		p.inRanges(p.fitted, func(column int) { change[column] += linalg.UnrolledDot(b.terms.Row(column), signed[:]) })
	}
}

// sign is the random sign of an atom's residual in one refit. The two sets of a crystal get different ones.
func (p *problem) sign(of *subject, refit int) float64 {
	var stream rand.PCG
	stream.Seed(uint64(of.sample)<<8|uint64(p.Order), uint64(of.atom))
	stream.Uint64()
	return float64(stream.Uint64()>>refit&1)*2 - 1
}

// resample repeats the fit with the residual of each atom of each supercell added once more, with a random sign.
// This is the wild bootstrap. Unlike drawing whole supercells again, it never loses one that alone determines a
// constant, as those of systematic displacements do.
func (p *problem) resample(ctx context.Context, s *solution, r *residuals) error {
	if p.Refits == 0 {
		return nil
	}
	// A fit of k parameters to n forces leaves residuals that are smaller than the noise by √(1 − k/n).
	spare := p.equations() - nonzero(s.unknowns)
	scale := math.Sqrt(float64(p.equations()) / float64(max(spare, 1)))
	for refit, change := range r.changes {
		p.Progress("refits", refit, p.Refits)
		scaled := make([]float64, p.unknowns)
		linalg.AddScaled(scaled, scale, p.onUnknowns(change))
		unknowns, err := s.resolve(ctx, scaled)
		if err != nil {
			return err
		}
		p.refits = append(p.refits, unknowns)
	}
	p.Progress("refits", p.Refits, p.Refits)
	return nil
}

func nonzero(values []float64) (count int) {
	for _, value := range values {
		if value != 0 {
			count++
		}
	}
	return count
}

// relative returns √(misfit/squares), or 0 if both are zero.
func relative(misfit, squares float64) float64 {
	if misfit <= 0 || squares <= 0 {
		return 0
	}
	return math.Sqrt(misfit / squares)
}

// describe fills in the quality.
func (p *problem) describe(s *solution, r *residuals) {
	q := &p.quality
	q.Method, q.Atoms, q.Undetermined = s.method, len(r.atoms), len(s.undetermined)
	q.Rotational = p.basis(2).Rotational()
	for _, o := range p.orders {
		q.FreeParameters = append(q.FreeParameters, len(o.Free))
		q.Cutoffs = append(q.Cutoffs, o.Cutoff)
		if s.method == forces.Lasso {
			kept := len(o.Free)
			if !o.isHeld {
				kept = nonzero(s.unknowns[o.first:][:kept])
			}
			q.Nonzero = append(q.Nonzero, kept)
		}
		if o.Order == basis.MaxOrder {
			for _, orbit := range o.Orbits {
				q.Bodies = max(q.Bodies, orbit.Bodies)
			}
		}
	}
	q.Residual, q.Points = relative(r.total.misfit, r.total.given), r.points
	validated := 0.0
	for number, sample := range r.samples {
		residual := relative(sample.misfit, max(sample.given, sample.fitted))
		q.Supercells = append(q.Supercells, forces.SampleFit{Name: sample.name, Residual: residual})
		if number%linalg.CeilDiv(p.samples, plotPoints) == 0 {
			q.Points = append(q.Points, sample.strongest)
		}
		if s.validated != nil && s.validated(number) {
			validated += sample.given
		}
	}
	if validated > 0 {
		q.ValidationResidual = new(relative(s.validationMisfit, validated))
	}
}
