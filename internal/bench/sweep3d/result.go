package sweep3d

import (
	"fmt"
	"math"
	"strings"

	"github.com/umklapp-bte/umklapp/internal/mpi"
)

// Result is what the benchmark reports. The balance is that of the last iteration.
type Result struct {
	Format     int    `json:"format"`
	Cells      [3]int `json:"cells"`
	Directions int    `json:"directions"`
	Backend    string `json:"backend"`
	Hardware   string `json:"hardware"` // the instruction set, or the card
	Ranks      int    `json:"ranks"`
	Columns    [2]int `json:"columns"` // the ranks along x and y
	Threads    int    `json:"threads"` // of each rank

	Errors     []float64     `json:"errors"`
	Fixups     []int         `json:"fixups"`
	Source     float64       `json:"source"`
	Absorption float64       `json:"absorption"`
	Leakages   [3][2]float64 `json:"leakages"`            // [axis][low, high], along the axis
	FaceSums   []float64     `json:"face_sums,omitempty"` // [axis]: Σ|net current| over all faces
	Moments    [][4]float64  `json:"moments,omitempty"`   // [i + nx·j]: φ and J on the printed plane

	Seconds float64 `json:"seconds"`  // elapsed, in the iterations alone
	Grind   float64 `json:"grind_ns"` // for each cell, direction and iteration
}

// balance sums the column's last tallies, and adds the other ranks'.
func (c *column) balance(world *mpi.World, r *Result) error {
	e := c.engine
	volume := c.Widths[0] * c.Widths[1] * c.Widths[2]
	var totals [2]float64
	var leakages [6]float64
	var faceSums [3]float64
	var moments []float64
	if c.Print {
		moments = make([]float64, 4*c.Cells[0]*c.Cells[1])
	}
	for cell, at := range c.positions {
		tally := &e.Tallies[cell]
		totals[0] += e.Cells[cell].Fixed
		totals[1] += (sigmaTotal - sigmaZeroth) * tally.Flux
		for axis, current := range tally.Face {
			faceSums[axis] += math.Abs(current)
			if at[axis] == 0 {
				leakages[2*axis] += current * volume / c.Widths[axis]
			}
		}
		if c.Print && at[2] == printedPlane-1 {
			copy(moments[4*(at[0]+c.Cells[0]*at[1]):], append([]float64{tally.Flux}, tally.Current[:]...))
		}
	}
	for axis, width := range c.Widths {
		if high := 2*axis + 1; c.columns.Neighbour(high) < 0 {
			for _, current := range e.Outflows(axis) {
				faceSums[axis] += math.Abs(current)
				leakages[high] += current * volume / width
			}
		}
	}
	if err := world.Sum(totals[:], leakages[:], faceSums[:], moments); err != nil {
		return err
	}
	r.Source, r.Absorption = totals[0]*volume, totals[1]*volume
	for axis := range r.Leakages {
		r.Leakages[axis] = [2]float64(leakages[2*axis:])
	}
	if c.Currents {
		r.FaceSums = faceSums[:]
	}
	for ; len(moments) > 0; moments = moments[4:] {
		r.Moments = append(r.Moments, [4]float64(moments))
	}
	return nil
}

// String is the result as a table.
func (r *Result) String() string {
	var out strings.Builder
	line := func(format string, values ...any) { fmt.Fprintf(&out, format+"\n", values...) }
	line("Sweep3D: %d × %d × %d cells, %d directions", r.Cells[0], r.Cells[1], r.Cells[2], r.Directions)
	columns := ""
	if r.Ranks > 1 {
		columns = fmt.Sprintf(", columns: %d × %d", r.Columns[0], r.Columns[1])
	}
	line("%s (%s), ranks: %d, threads: %d%s\n", r.Backend, r.Hardware, r.Ranks, r.Threads, columns)
	line("iteration %22s %10s", "error", "fixups")
	for i, change := range r.Errors {
		line("%9d %22.14e %10d", i+1, change, r.Fixups[i])
	}
	if r.Moments != nil {
		line("\nplane %d\n%5s %5s %22s %22s %22s %22s", printedPlane, "i", "j", "flux", "current x", "current y",
			"current z")
	}
	for cell, m := range r.Moments {
		line("%5d %5d %22.14e %22.14e %22.14e %22.14e", cell%r.Cells[0]+1, cell/r.Cells[0]+1, m[0], m[1], m[2], m[3])
	}
	line("\nsource               %22.14e\nabsorption           %22.14e", r.Source, r.Absorption)
	for axis, leakage := range r.Leakages {
		line("%s leakage, low, high %22.14e %22.14e", axisName(axis), leakage[0], leakage[1])
	}
	for axis, sum := range r.FaceSums {
		line("%s face sum           %22.14e", axisName(axis), sum)
	}
	line("\n%.3g s; grind time %.3g ns", r.Seconds, r.Grind)
	return out.String()
}
