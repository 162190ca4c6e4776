package refine

import (
	"math"

	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/linalg"
)

// ball is a window around a point of its level. Its radius is in spacings of that level.
type ball struct {
	centre [3]int
	window crystal.Window
}

func aroundPeak() crystal.Window { return crystal.Window{Radius: 1.0, Blur: 0.4} }

// gammaWindows are the windows around Γ of all levels. The zero value has only narrow ones.
//
// A level's points crowd on the mirror planes, where selection rules may let a transverse mode live a hundred times
// longer than beside them. A wide window leaves the level only its outer points, of which fewer lie on the planes.
// It gives the next level up to five times the points, so only the first two are ever wide.
type gammaWindows struct{ startWide bool }

// at returns the window of a level.
func (w gammaWindows) at(number int) crystal.Window {
	radii := [...]float64{4.4, 3.3, 2.2}
	if !w.startWide || number >= len(radii) {
		number = len(radii) - 1
	}
	return crystal.Window{Radius: radii[number], Blur: 0.45}
}

// inGridSteps returns the position of a level's point in steps of the grid.
func inGridSteps(k [3]int, number int) linalg.Vec3 {
	return linalg.Floats(k).Scale(math.Ldexp(1, -number))
}

// withinGamma is the part of the acoustic sum that passes through the windows of the levels before end,
// at a position in the grid's steps.
func (r *refiner) withinGamma(windows gammaWindows, end int, position linalg.Vec3) float64 {
	share := 1.0
	for number := 0; number < end && share > 0; number++ {
		share *= r.handedOn([]ball{{window: windows.at(number)}}, number, position.Scale(math.Ldexp(1, number)))
	}
	return share
}

// handedOn is the part of the sum that some balls of a level take, at a position in that level's steps.
func (r *refiner) handedOn(balls []ball, number int, position linalg.Vec3) float64 {
	left := 1.0
	for _, b := range balls {
		apart, extent := position.Sub(linalg.Floats(b.centre)), r.metric.Extent(b.window.Reach())
		var period linalg.Vec3
		var low, high [3]int // the periodic images within reach
		for axis, n := range r.modes.Grid.Size {
			period[axis] = float64(n << number)
			low[axis] = int(math.Ceil((apart[axis] - extent[axis]) / period[axis]))
			high[axis] = int(math.Floor((apart[axis] + extent[axis]) / period[axis]))
		}
		for z := low[2]; z <= high[2]; z++ {
			for y := low[1]; y <= high[1]; y++ {
				for x := low[0]; x <= high[0]; x++ {
					image := linalg.Vec3{float64(x) * period[0], float64(y) * period[1], float64(z) * period[2]}
					left *= 1 - b.window.At(r.metric.Distance(apart.Sub(image)))
				}
			}
		}
	}
	return 1 - left
}
