package scatter

import (
	"math"

	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/phonon"
)

// FieldsAt returns the fields of the t-th temperature at some modes, as [mode][field][axis] and then MaxSides zeros.
// It reuses the memory of old.
func (p *Probe) FieldsAt(t int, at *phonon.Modes, old []float64) []float64 {
	sides, grid := p.Sides(), p.Thermals[t].Grid
	out := Resized(old, len(at.Omega)*sides+MaxSides)
	clear(out)
	for point := range at.Grid.Points() {
		if at.Mesh != nil && at.Mesh.Wanted != nil && !at.Mesh.Wanted[point] {
			continue
		}
		values := out[point*at.Bands*sides:][:at.Bands*sides]
		Interpolate(grid, at.WaveVector(point), func(corner int, weight float64) {
			for field, vectors := range p.Fields[t] {
				for band, f := range vectors[corner*at.Bands:][:at.Bands] {
					to := (*[3]float64)(values[band*sides+3*field:])
					to[0] += weight * f[0]
					to[1] += weight * f[1]
					to[2] += weight * f[2]
				}
			}
		})
	}
	return out
}

// Interpolate visits the corners of the grid's cell around q, in reciprocal lattice vectors, with the weights of a
// trilinear interpolation. It leaves out those with none.
func Interpolate(grid *crystal.Grid, q linalg.Vec3, visit func(point int, weight float64)) {
	const rounding = 1e-9
	var low [3]int
	var weights [3][2]float64
	for axis, n := range grid.Size {
		x := q[axis] * float64(n)
		low[axis] = int(math.Floor(x + rounding))
		if rest := x - float64(low[axis]); rest > rounding {
			weights[axis][1] = rest
		}
		weights[axis][0] = 1 - weights[axis][1]
	}
	for corner := range 8 {
		x, y, z := corner&1, corner>>1&1, corner>>2
		if weight := weights[0][x] * weights[1][y] * weights[2][z]; weight != 0 {
			visit(grid.Index([3]int{low[0] + x, low[1] + y, low[2] + z}), weight)
		}
	}
}
