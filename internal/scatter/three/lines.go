package three

import (
	"github.com/umklapp-bte/umklapp/internal/fourier"
	"github.com/umklapp-bte/umklapp/internal/memory"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

// lineSeries gives Φ(q₁) of one mode at a time, with the points q₁ of a bundle in the lanes.
// A cursor sums two axes of the series for all modes of a task at once, and leaves the terms of a line of the grid.
type lineSeries struct {
	*fourier.RealAxis
	kernels *simd.Kernels // with the points in the lanes
	points  int           // of a line

	lines  [][3]int           // a point on each line of the bundle
	groups int                // that those belong to
	lineOf [simd.MaxLanes]int // of each lane
	along  [simd.MaxLanes]int // k₁ of each lane

	sum    simd.LineSeries
	places [maxLines]int
	rows   [simd.MaxLanes]int // of the basis
}

func (in *integrand) newLineSeries(points int) *lineSeries {
	line, kernels := &in.coupling.real.Axes[0], in.Kernels.Widest
	return &lineSeries{
		RealAxis: line,
		kernels:  kernels,
		points:   points,
		sum: simd.LineSeries{
			Basis:  memory.Floats(maxLines * line.Stride * kernels.Lanes),
			Counts: line.Counts, Functions: line.Functions, Stride: line.Stride,
			Sum:       memory.Floats(18 * len(line.Counts) * kernels.Lanes),
			Projected: memory.Floats(2 * in.Modes.Bands * kernels.Lanes),
		},
	}
}

// place puts the point k in a lane, which starts a new bundle if it is 0.
// It reports false if the bundle would then lie on too many lines.
func (s *lineSeries) place(lane int, k [3]int) bool {
	if lane == 0 {
		s.lines, s.groups = s.lines[:0], 0
	}
	if last := len(s.lines) - 1; last < 0 || s.lines[last][1] != k[1] || s.lines[last][2] != k[2] {
		if last < 0 || fourier.GroupOf(s.lines[last]) != fourier.GroupOf(k) {
			s.groups++
		}
		if len(s.lines) == maxLines || s.groups > fourier.HeldGroups {
			return false
		}
		s.lines = append(s.lines, [3]int{0, k[1], k[2]})
	}
	s.lineOf[lane] = len(s.lines) - 1
	s.along[lane] = k[0]
	return true
}

// extend gives the lanes before end the points that follow the one that was placed in the lane first.
func (s *lineSeries) extend(first, end int) {
	for lane := first + 1; lane < end; lane++ {
		s.lineOf[lane], s.along[lane] = s.lineOf[first], s.along[first]+lane-first
	}
}

// findBasis sets the basis at the bundle's first count points.
func (s *lineSeries) findBasis(count int) {
	for line := range s.lines {
		for lane := range s.kernels.Lanes {
			s.rows[lane] = s.points // the row of zeros
			if lane < count && s.lineOf[lane] == line {
				s.rows[lane] = s.along[lane]
			}
		}
		s.kernels.ToLanes(s.sum.Basis[line*s.Stride*s.kernels.Lanes:], s.Basis, s.rows[:], s.Stride, s.Stride, 0)
	}
}

// of returns the series with that basis, and a cursor's terms for the bundle's lines.
func (s *lineSeries) of(cursor *fourier.LineCursor) *simd.LineSeries {
	for line, k := range s.lines {
		s.places[line] = cursor.Line(k)
	}
	s.sum.Terms, s.sum.Pitch, s.sum.Lines = cursor.Lines, cursor.Pitch, s.places[:len(s.lines)]
	return &s.sum
}
