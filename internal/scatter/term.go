package scatter

import (
	"context"
	"math"

	"github.com/umklapp-bte/umklapp/internal/compute"
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

// Term is a mechanism that sums over the partners of a few modes at a time: a Task. See Sum.
type Term interface {
	// Outlook is Mechanism.Outlook, with the term's part of the program.
	Outlook(size Size) (Outlook, compute.Module)
	// Prepare makes the tables that serve any partners.
	Prepare(problem *Problem) Integrand
}

// Integrand is a Term at work on one set of modes. For each mode it makes some totals that are the same at any
// temperature, and then some for each temperature. An elastic term has none of those, and its rows are the same at all.
type Integrand interface {
	// Totals counts the two kinds.
	Totals() (fixed, thermal int)
	// Scale is the factor that normalises a total of a mode whose frequency is 1/inverse.
	// The totals count the fixed ones, and then those of one temperature.
	Scale(total int, inverse float64) float64
	// Scattering names the normalised totals of one temperature, [total][mode]. It is nil if there is nothing to tell.
	Scattering(totals [][]float64) []model.Scattering
	// ThreadBytes is what an Adder holds.
	ThreadBytes() int64
	// Over makes the tables for some partners, and returns a function that gives each thread its own Adder.
	Over(partners *Partners) func() Adder
	// OnCard uploads the tables for the grid's partners. It returns nil if a card would have nothing to do.
	OnCard(tables *CardTables) (CardAdder, error)
}

// GridAdjuster is an Integrand whose rates at the grid's own points take a last step, whatever hardware summed them.
type GridAdjuster interface {
	// AdjustOnGrid replaces its own entry among the rates of all terms. It does not write to that entry's slices.
	AdjustOnGrid(partners *Partners, all []model.Scattering)
}

// Halver is an Integrand that may be able to follow a Task's Halves. If all are, the rows take half the room.
type Halver interface {
	// CanHalve reports whether it is able to, for the grid's partners.
	CanHalve() bool
}

// Joiner is an Integrand that may save work by taking several tasks of one wave vector together.
type Joiner interface {
	// Joins reports whether it does, for the grid's partners.
	Joins() bool
}

// Adder adds a term's processes to the totals and the rows of some tasks, which differ only in their bands.
// A task's digits do not depend on the others. It returns the share of the processes that it did before ctx ended.
type Adder func(ctx context.Context, tasks []*Task) (share float64)

// ListLength is how many processes a term gathers before it adds up their rates: few enough for the first cache.
const ListLength = 64

// Task is as many bands of one wave vector as fill a vector, one in each lane.
type Task struct {
	Kernels *simd.Kernels
	// Point is the sum of two partners' points, for those that conserve momentum. On the grid it is the task's own.
	Point      int
	WaveVector linalg.Vec3 // in reciprocal lattice vectors; only for partners with a Mesh
	// Weights are factors on the δ of each partner point, the same for both of a pair. Nil stands for ones.
	Weights []float64
	// Symmetric says that Point is on the grid, and that the rows are folded by stars if they are wanted at all.
	// A partner may then stand for its images under the rotations that fix Point.
	Symmetric bool
	// Odd says that the partners are the grid's, and that the rows will only meet fields with F(−q) = −F(q).
	// What belongs to a partner at −q may then be subtracted from the one at q.
	Odd bool
	// Halves, unless it is nil, obliges the terms to do so. It says where each point's rows are.
	Halves []Half
	// Double asks for double precision, whatever a term was told: a card is checked against the task.
	Double bool

	Energy  []float64    // of each band: ω as energy conservation sees it
	Vectors []complex128 // [band][3·atom + α]

	Occupations [][]float64 // [temperature][partner]
	Totals      []float64   // [total][lane]: the fixed ones, and then those of each temperature
	// Rows is the operator, [temperature][partner][lane]. An elastic term adds to the first temperature alone.
	Rows [][]float64
	// RowStride is the number of lanes. It is 0 if no operator is wanted, so that every partner lands on one vector.
	RowStride int
}

// Weight is the factor on the δ of a partner point.
func (t *Task) Weight(point int) float64 {
	if t.Weights == nil {
		return 1
	}
	return t.Weights[point]
}

// Frequencies puts in the lanes the task's frequencies that are positive and at most highest, and NaN in the others.
// It appends the same to allowed, without gaps.
func (t *Task) Frequencies(lanes *[simd.MaxLanes]float64, highest float64, allowed []float64) []float64 {
	for lane := range lanes {
		lanes[lane] = math.NaN()
	}
	for lane, omega := range t.Energy {
		if omega > 0 && omega <= highest {
			lanes[lane] = omega
			allowed = append(allowed, omega)
		}
	}
	return allowed
}

// Spread writes the task's eigenvectors, times scale(ω, component), as a complex vector for each component.
func (t *Task) Spread(out []float64, scale func(omega float64, component int) float64) {
	lanes, components := t.Kernels.Lanes, len(t.Vectors)/len(t.Energy)
	clear(out[:2*lanes*components])
	for lane, omega := range t.Energy {
		for i, e := range t.Vectors[lane*components:][:components] {
			factor := scale(omega, i)
			out[2*i*lanes+lane] = factor * real(e)
			out[(2*i+1)*lanes+lane] = factor * imag(e)
		}
	}
}
