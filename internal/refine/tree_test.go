package refine

import (
	"testing"

	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/phonon"
)

// In a layered crystal, a few long-lived modes can spoil κzz and hardly show in the trace.
func TestAPeakInASmallElementGetsAWindow(t *testing.T) {
	cell := &crystal.Cell{Lattice: linalg.Mat3{{1, 0, 0}, {0, 1, 0}, {0, 0, 2}}, Atoms: []crystal.Atom{{Mass: 1}}}
	grid := crystal.NewGrid(crystal.FindSymmetry(cell, crystal.Tolerance), [3]int{6, 6, 6})
	peak := [3]int{3, 3, 3}
	l := &level{at: map[[3]int]*node{}}
	var kappa linalg.Mat3
	for _, star := range grid.Stars {
		n := &node{k: grid.Coordinates(int(star.Points[0])), points: len(star.Points), share: 1}
		own := linalg.Mat3{{100, 0, 0}, {0, 100, 0}, {0, 0, 1}}
		if n.k == peak {
			own[2][2] = 10
		}
		n.carriers = []model.Carrier{{Kappa: model.VoigtOf(own)}}
		kappa = kappa.Add(own.Scale(float64(n.points)))
		l.nodes = append(l.nodes, n)
		l.at[n.k] = n
	}
	bands := &tree{&refiner{modes: &phonon.Modes{Grid: grid}, metric: grid.Metric()}, []*level{l}}
	bands.markPeaks(peakError, kappa)
	if len(l.balls) != 1 || l.balls[0].centre != peak {
		t.Errorf("the windows are %v, want one at %v", l.balls, peak)
	}
}
