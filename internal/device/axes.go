package device

import (
	"fmt"
	"math"
	"strings"

	"github.com/umklapp-bte/umklapp/internal/format/devicefile"
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/model"
)

// mostSkew is the largest κ_ab/√(κ_aa κ_bb) that counts as diagonal.
const mostSkew = 0.01

// frame returns the device's axes, as rows in the crystal's Cartesian frame. The solvers need κ to be diagonal among
// the axes in use.
func (r *run) frame(m devicefile.Material, kappa linalg.Mat3) (linalg.Mat3, error) {
	frame := givenFrame(m)
	kappa = kappa.Add(kappa.Transpose()).Scale(0.5)
	skew := skewOf(frame, kappa, r.file.Dimensions)
	if skew <= mostSkew {
		return frame, nil
	}
	principal := principalAxes(frame, kappa, r.file.Dimensions)
	if m.Axes != nil {
		const problem = "the κ of %s is %s off the diagonal in these axes, " +
			"and the grid must follow its principal axes"
		remedy := "use the nearest principal ones, " + axesLine(principal)
		return frame, m.Fault("axes", remedy, problem, m.Name, model.Percent(skew))
	}
	r.warn("the κ of %s is not diagonal, so the crystal is turned to the nearest principal axes; "+
		"to accept that, give it the line %s", m.Name, axesLine(principal))
	return principal, nil
}

// givenFrame is the one that a material's axes ask for.
func givenFrame(m devicefile.Material) linalg.Mat3 {
	frame := linalg.Identity()
	for axis, direction := range m.Axes {
		frame[axis] = direction
	}
	return frame
}

// axesLine is the line of a device file that asks for a frame.
func axesLine(frame linalg.Mat3) string {
	var rows []string
	for _, v := range frame {
		rows = append(rows, fmt.Sprintf("[%.4f, %.4f, %.4f]", v[0], v[1], v[2]))
	}
	return "axes = [" + strings.Join(rows, ", ") + "]"
}

// component is κ_ab in a frame.
func component(frame, kappa linalg.Mat3, a, b int) float64 {
	return frame[a].Dot(kappa.Apply(frame[b]))
}

// skewOf is the largest |κ_ab|/√(κ_aa κ_bb) among the first axes of a frame.
func skewOf(frame, kappa linalg.Mat3, dimensions int) (skew float64) {
	floor := negligible * kappa.Trace() * kappa.Trace() // for an axis that does not conduct
	for b := range dimensions {
		for a := range b {
			diagonals := math.Abs(component(frame, kappa, a, a) * component(frame, kappa, b, b))
			skew = max(skew, math.Abs(component(frame, kappa, a, b))/math.Sqrt(diagonals+floor))
		}
	}
	return skew
}

// principalAxes turns the first axes of a frame among themselves, by Jacobi's rotations, until the symmetric κ is
// diagonal in them.
func principalAxes(frame, kappa linalg.Mat3, dimensions int) linalg.Mat3 {
	for range 10 {
		for b := range dimensions {
			for a := range b {
				offDiagonal := component(frame, kappa, a, b)
				if math.Abs(offDiagonal) <= 1e-6*kappa.Trace() {
					continue
				}
				difference := component(frame, kappa, a, a) - component(frame, kappa, b, b)
				sin, cos := math.Sincos(math.Atan(2*offDiagonal/difference) / 2)
				first, second := frame[a], frame[b]
				frame[a] = first.Scale(cos).Add(second.Scale(sin))
				frame[b] = second.Scale(cos).Sub(first.Scale(sin))
			}
		}
	}
	return frame
}
