package three

import (
	"github.com/umklapp-bte/umklapp/internal/fourier"
	"github.com/umklapp-bte/umklapp/internal/memory"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

// lineSeries gives Φ(q₁) of one mode at a time, with the points q₁ of a bundle in the lanes.
// The cursor sums two axes of the series for all modes at once, and leaves the terms of a line of the grid.
type lineSeries struct {
	*fourier.RealAxis
	cursor  *fourier.LineCursor
	kernels *simd.Kernels // with the points in the lanes
	points  int           // of a line

	lines  [][3]int           // a point on each line of the bundle
	lineOf [simd.MaxLanes]int // of each lane
	along  [simd.MaxLanes]int // k₁ of each lane

	sum    simd.LineSeries // its Terms are [place][term][mode]
	newest int             // the place that was filled last,
	held   [3]int          // and a point on its line
	places [maxLines]int
	rows   [simd.MaxLanes]int // of the basis
}

func (in *integrand) newLineSeries(cursor *fourier.Cursor, points int) *lineSeries {
	line, kernels := &in.coupling.plane.Along, in.Kernels.Widest
	size := len(line.Functions) * fourier.Pitch(in.taskModes(), kernels)
	return &lineSeries{
		RealAxis: line,
		cursor:   in.coupling.plane.NewLineCursor(cursor, in.taskModes(), kernels),
		kernels:  kernels,
		points:   points,
		sum: simd.LineSeries{
			Terms:  memory.Floats(maxLines*size + 18*simd.MaxLanes),
			Basis:  memory.Floats(maxLines * line.Stride * kernels.Lanes),
			Counts: line.Counts, Functions: line.Functions, Stride: line.Stride,
			Sum:       memory.Floats(18 * len(line.Counts) * kernels.Lanes),
			Projected: memory.Floats(2 * in.Modes.Bands * kernels.Lanes),
		},
	}
}

// begin follows the cursor's start, with so many modes in its lanes.
func (s *lineSeries) begin(modes int) {
	s.cursor.Start(modes)
	s.sum.Pitch = s.cursor.Pitch
	s.held = [3]int{-1, -1, -1}
}

// place puts the point k in a lane, which starts a new bundle if it is 0.
// It reports false if the bundle would then lie on too many lines.
func (s *lineSeries) place(lane int, k [3]int) bool {
	if lane == 0 {
		s.lines = s.lines[:0]
	}
	if last := len(s.lines) - 1; last < 0 || s.lines[last][1] != k[1] || s.lines[last][2] != k[2] {
		if len(s.lines) == maxLines {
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

// prepare returns the series with the terms of the bundle's lines, and the basis at its first count points.
func (s *lineSeries) prepare(count int) *simd.LineSeries {
	size := len(s.Functions) * s.cursor.Pitch
	for line, k := range s.lines {
		if k != s.held {
			s.held = k
			s.newest = (s.newest + 1) % maxLines
			s.cursor.Terms(s.sum.Terms[s.newest*size:], k)
		}
		s.places[line] = s.newest * size
		for lane := range s.rows {
			s.rows[lane] = s.points // the row of zeros
			if lane < count && s.lineOf[lane] == line {
				s.rows[lane] = s.along[lane]
			}
		}
		s.kernels.ToLanes(s.sum.Basis[line*s.Stride*s.kernels.Lanes:], s.Basis, s.rows[:], s.Stride, s.Stride, 0)
	}
	s.sum.Lines = s.places[:len(s.lines)]
	return &s.sum
}
