package phonon

import (
	"github.com/umklapp-bte/umklapp/internal/memory"
	"github.com/umklapp-bte/umklapp/internal/mpi"
	"github.com/umklapp-bte/umklapp/internal/parallel"
)

// The grid is cut into chunks of consecutive points. The members of a team take them in turn, and each member's threads
// take its own as they come.

// alone is the team of a rank that does all the work itself.
func alone() mpi.Group { return mpi.Group{Size: 1} }

// WorthSharing reports whether ranks of so many threads get another rank's modes sooner than they would find them.
// A point's data grows as bands², and its work as bands³.
func WorthSharing(bands, threads int) bool { return threads <= 2*bands }

func (m *Modes) chunkPoints() int { return max(1, 4096/(m.Bands*m.Bands)) }

// chunksOfEach is how many chunks a member has. Its last may be empty.
func (m *Modes) chunksOfEach(team mpi.Group) int {
	turn := m.chunkPoints() * team.Size
	return (m.Grid.Points() + turn - 1) / turn
}

// inChunk visits the lower point of each pair ±q in a member's i-th chunk, or every point of a shifted grid.
func (m *Modes) inChunk(team mpi.Group, member, i int, visit func(p int)) {
	first := (i*team.Size + member) * m.chunkPoints()
	for p := first; p < min(m.Grid.Points(), first+m.chunkPoints()); p++ {
		if m.shifted() || p <= m.Grid.Negative(p) {
			visit(p)
		}
	}
}

// eachPair visits the points of this member's chunks. Each thread makes its own visitor.
func (m *Modes) eachPair(team mpi.Group, threads int, newVisitor func() func(p int)) {
	visitors := make([]func(p int), threads)
	parallel.For(threads, m.chunksOfEach(team), func(worker, i int) {
		if visitors[worker] == nil {
			visitors[worker] = newVisitor()
		}
		m.inChunk(team, team.Rank, i, visitors[worker])
	})
}

// chunksInMessage keeps a message to a few MiB.
const chunksInMessage = 32

// share gives every member what the others have found in eachPair. parts lists the arrays that belong to a point,
// and arrived is called once another member's are in place.
func (m *Modes) share(team mpi.Group, parts func(p int, part func([]float64)), arrived func(p int)) error {
	var own []float64
	for first := 0; team.Size > 1 && first < m.chunksOfEach(team); first += chunksInMessage {
		inMessage := func(member int, part func([]float64), after func(p int)) {
			for i := first; i < first+chunksInMessage; i++ {
				m.inChunk(team, member, i, func(p int) {
					parts(p, part)
					after(p)
				})
			}
		}
		length := func(member int) (floats int) {
			inMessage(member, func(part []float64) { floats += len(part) }, func(int) {})
			return floats
		}
		take := func(member int, values []float64) {
			inMessage(member, func(part []float64) { values = values[copy(part, values):] }, arrived)
		}
		own = own[:0]
		inMessage(team.Rank, func(part []float64) { own = append(own, part...) }, func(int) {})
		if err := team.Circulate(own, length, take); err != nil {
			return err
		}
	}
	return nil
}

// shareModes completes the frequencies, the velocities and the eigenvectors.
func (m *Modes) shareModes(team mpi.Group) error {
	n := m.Bands
	parts := func(p int, part func([]float64)) {
		part(m.Omega[p*n:][:n])
		part(memory.AsFloats(m.Velocity[p*n:][:n]))
		part(memory.AsFloats(m.Velocity[m.Grid.Negative(p)*n:][:n]))
		part(memory.AsFloats(m.Vectors[p*n*n:][:n*n]))
	}
	return m.share(team, parts, func(p int) {
		if m.Grid.Negative(p) != p {
			m.mirror(p)
		}
	})
}
