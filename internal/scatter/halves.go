package scatter

import (
	"slices"

	"github.com/umklapp-bte/umklapp/internal/simd"
)

// Half says that what belongs to a partner point is added, times Sign, to the rows of the lower point of its pair ±q.
type Half struct {
	Point int32
	Sign  float32
}

// rowLayout is how the cores hold the rows of a task before they fold them.
type rowLayout struct {
	points  int           // that have rows
	halves  []Half        // nil if every point has its own
	members []simd.Member // the folding's, for those rows
}

// newRowLayout halves the rows if every term can. A task streams through them, and fewer stay in the caches better.
func (s *sweep) newRowLayout() rowLayout {
	grid := s.Modes.Grid
	whole := slices.ContainsFunc(s.integrands, func(in Integrand) bool {
		halver, is := in.(Halver)
		return !is || !halver.CanHalve()
	})
	if whole {
		return rowLayout{points: grid.Points(), members: s.Folding.pairedMembers}
	}
	l := rowLayout{halves: make([]Half, grid.Points()), members: slices.Clone(s.Folding.pairedMembers)}
	var zeros int32 // a point past all lower ones, whose rows stay 0
	for point := range l.halves {
		l.halves[point] = Half{int32(point), 1}
		if minus := s.partners.Mirror[point]; int(minus) < point {
			l.halves[point] = Half{minus, -1}
		}
		zeros = max(zeros, l.halves[point].Point+1)
	}
	for i := range l.members {
		if m := &l.members[i]; m.Point > m.Opposite {
			m.Point = zeros
		} else if m.Point < m.Opposite {
			m.Opposite = zeros
		}
	}
	l.points = int(zeros) + 1
	return l
}
