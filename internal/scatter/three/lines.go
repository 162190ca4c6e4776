package three

import (
	"github.com/umklapp-bte/umklapp/internal/fourier"
	"github.com/umklapp-bte/umklapp/internal/memory"
	"github.com/umklapp-bte/umklapp/internal/scatter"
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
	groups int                // that those belong to
	lineOf [simd.MaxLanes]int // of each lane
	along  [simd.MaxLanes]int // k₁ of each lane

	sum    simd.LineSeries
	places [maxLines]int
	rows   [simd.MaxLanes]int // of the basis
}

func (in *integrand) newLineSeries(points int) *lineSeries {
	line, kernels := &in.coupling.real.Axes[0], in.Kernels.Widest
	cursor := in.coupling.real.NewLineCursor(in.taskModes(), kernels)
	return &lineSeries{
		RealAxis: line,
		cursor:   cursor,
		kernels:  kernels,
		points:   points,
		sum: simd.LineSeries{
			Terms:  cursor.Lines,
			Basis:  memory.Floats(maxLines * line.Stride * kernels.Lanes),
			Counts: line.Counts, Functions: line.Functions, Stride: line.Stride,
			Sum:       memory.Floats(18 * len(line.Counts) * kernels.Lanes),
			Projected: memory.Floats(2 * in.Modes.Bands * kernels.Lanes),
		},
	}
}

// begin starts a task, which has the given tiles.
func (s *lineSeries) begin(task *scatter.Task, tiles []float64) {
	s.cursor.Start(task.Kernels, tiles, len(task.Energy))
	s.sum.Pitch = s.cursor.Pitch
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

// prepare returns the series with the terms of the bundle's lines, and the basis at its first count points.
func (s *lineSeries) prepare(count int) *simd.LineSeries {
	for line, k := range s.lines {
		s.places[line] = s.cursor.Line(k)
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
