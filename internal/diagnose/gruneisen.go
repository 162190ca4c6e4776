package diagnose

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/phonon"
)

// The mean of the modes' |γ| is about 1 in a stiff crystal, and up to 3 or 4 in a very soft one. A few soft modes, or
// the flexural ones of a layer, can raise it without limit, so a high mean counts only beside a high median.
const (
	leastGruneisen, mostGruneisen = 0.3, 6.0
	mostMedianGruneisen           = 4.0
)

// ExamineGruneisen judges the size of the third order by the Grüneisen parameter γ of each mode of the grid.
// That is proportional to the third order, and κ to its inverse square.
func ExamineGruneisen(material *model.Material, modes *phonon.Modes, gamma []float64) Report {
	var sizes []float64
	for mode, g := range gamma {
		if modes.Omega[mode] > 0 {
			sizes = append(sizes, math.Abs(g))
		}
	}
	var r Report
	mean := floats.Sum(sizes) / float64(len(sizes)) // NaN if no mode is stable
	tooHigh := func() bool {
		slices.Sort(sizes)
		return sizes[len(sizes)/2] > mostMedianGruneisen
	}
	if mean < leastGruneisen || mean > mostGruneisen && tooHigh() {
		const message = "the modes' Grüneisen parameters are %.2g in size on average, where solids have 0.5 to 4, " +
			"so %s is probably in another unit, or was made with a wrong displacement; %s"
		r.warn(message, mean, thirdName(material), unitRemedy(material, thirdUnitRemedy))
	}
	return r
}
