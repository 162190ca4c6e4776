package refine

import (
	"math"
	"slices"

	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/phonon"
	"github.com/umklapp-bte/umklapp/internal/transport"
)

// refinement is that of one solution.
type refinement struct {
	*refiner
	Solution
	thermal *phonon.Thermal
	windows gammaWindows
	trees   [groups]*tree

	found   model.Refined
	best    model.Refined // as it was at the level with the least uncertainty
	hidden  linalg.Mat3   // what the bands' crossings add to the grid's κ
	changes []linalg.Mat3 // of each level from 1 on: what it adds to the singular part; see tree.sum
	inner   []linalg.Mat3 // of each level from 1 on: the singular part within its own window
	growing int           // for how many levels those have not fallen
}

// begin makes the grid level 0.
func (r *refiner) begin(solution Solution) *refinement {
	f := &refinement{refiner: r, Solution: solution, thermal: r.Probe.Thermals[solution.T]}
	f.windows.startWide = r.levelsToResolve(f.thermal.Temperature, resolvedAt) == 0 // or the grid holds little heat
	f.found.Levels = []linalg.Mat3{solution.Kappa}
	f.addCrossings()
	for group := range groups {
		first, count := r.bandsOf(group)
		l := &level{at: map[[3]int]*node{}}
		for s, star := range r.modes.Grid.Stars {
			n := &node{k: r.modes.Grid.Coordinates(int(star.Points[0])), points: len(star.Points), share: 1}
			n.carriers = []model.Carrier{}
			for _, carrier := range f.Carriers[s*r.modes.Bands+first:][:count] {
				n.carriers = append(n.carriers, scaled(carrier, 1/float64(n.points)))
			}
			l.nodes = append(l.nodes, n)
			l.at[n.k] = n
		}
		f.trees[group] = &tree{r, []*level{l}}
	}
	f.openWindows()
	return f
}

// peakError is the fraction of κ from which the error of one star earns it windows, unless the tolerance is less.
// It does not grow with the tolerance, since the uncertainty does not count the stars that stay below it.
const peakError = 0.01

// openWindows chooses where the next level goes.
func (f *refinement) openWindows() {
	last := len(f.found.Levels) - 1
	f.trees[acoustic].levels[last].balls = []ball{{window: f.windows.at(last)}}
	if last < f.levelsToResolve(f.thermal.Temperature, resolvedAt) {
		return // κ is not even roughly known
	}
	for _, t := range f.trees {
		t.markPeaks(min(peakError, f.Tolerance), f.found.Levels[last])
	}
}

const (
	// resolvedAt, in kT/ħ, is the first frequency from which a level sees all the modes that hold the heat.
	resolvedAt = 2
	// remainderShare is the part of the tolerance that the remainder's uncertainty may take.
	remainderShare = 0.25
	// regularShare is how much of the last change outside the singular part may be yet to come.
	regularShare = 0.25
	// A sum whose inner parts fall by less than steadyRatio at steadyLevels levels in a row has no limit. By then the
	// wavelengths have grown to micrometres, so a boundary would have shown. See mostLevels.
	steadyRatio  = 0.85
	steadyLevels = 3
	// mostLevels, beyond those that resolve the temperature, reach the limits of the frequencies' digits.
	mostLevels = 9
	// A sum that has once been known within the fraction settledWithin has stalled, if it then fails to converge.
	settledWithin = 0.03
)

// assess takes the level that has just been added, and reports whether it is the last.
func (f *refinement) assess() (done bool) {
	t, number := f.trees[acoustic], len(f.found.Levels)
	change, singular := t.change(false).Add(f.trees[optical].change(false)), t.change(true)
	kappa := f.found.Levels[number-1].Add(change)
	if number == 1 {
		kappa = kappa.Add(f.hidden)
	}
	f.found.Levels = append(f.found.Levels, kappa)
	f.openWindows()
	f.changes = append(f.changes, singular)
	f.inner = append(f.inner, t.sum(number, number+1, true))
	beyond := number - f.levelsToResolve(f.thermal.Temperature, resolvedAt)
	if beyond < 2 {
		return false
	}

	ratio := f.inner[number-1].Trace() / f.inner[number-2].Trace()
	f.growing++
	if !(ratio > steadyRatio) {
		f.growing = 0
	}
	remainder, uncertainty := f.remainder()
	f.found.Kappa = kappa.Add(remainder)
	f.found.Uncertainty = uncertainty.Add(magnitudes(change.Sub(singular)).Scale(regularShare))
	if f.growing == 0 && doubtOf(f.found) < doubtOf(f.best) {
		f.best = f.found
	}
	switch {
	case doubtOf(f.best) <= remainderShare*f.Tolerance:
	case beyond < mostLevels:
		return false
	case doubtOf(f.best) <= settledWithin:
		f.returnToBest()
	case f.growing >= steadyLevels:
		f.found.Diverges, f.found.Kappa, f.found.Uncertainty = true, kappa, magnitudes(kappa)
	}
	return true
}

// doubtOf is the relative uncertainty of a result. That of none is infinite.
func doubtOf(found model.Refined) float64 {
	if found.Levels == nil {
		return math.Inf(1)
	}
	return model.Relative(found.Uncertainty, found.Levels[len(found.Levels)-1])
}

// returnToBest drops the levels after the best one. Far below the grid's frequencies, a longitudinal wave needs two
// partners whose bands nearly touch. The grid may have none, and the wave's rate then falls far too quickly.
func (f *refinement) returnToBest() {
	last := len(f.best.Levels) - 1
	f.found = f.best
	if f.growing > 0 || f.inner[len(f.inner)-1].Trace() > f.inner[last-1].Trace() {
		f.found.StalledAt = math.Ldexp(f.step, -last)
	}
	f.changes, f.inner = f.changes[:last], f.inner[:last]
	for _, t := range f.trees {
		t.levels = t.levels[:last+1]
	}
}

// remainder estimates what all further levels would add, as a geometric series.
//
// Where the modes carry κ as 1/q^p, in d dimensions, each level gives 2^(p − d) of what the one before did.
// The sums within the windows show that ratio smoothly, but the changes weigh the steepest branch more, and tell
// where the ratio is heading.
func (f *refinement) remainder() (remainder, uncertainty linalg.Mat3) {
	last := len(f.changes) - 1
	series := func(ratio float64) float64 { return ratio / (1 - ratio) }
	within := func(ratio, least float64) float64 {
		if math.IsNaN(ratio) {
			return least
		}
		return min(max(ratio, least), steadyRatio)
	}
	ofSums := within(f.inner[last].Trace()/f.inner[last-1].Trace(), f.volume(1))
	ofChanges := within(f.changes[last].Trace()/f.changes[last-1].Trace(), f.volume(1))
	factor := series((ofSums + ofChanges) / 2)
	remainder = f.changes[last].Scale(factor)
	// A change that is small by chance must not end the series, so the one before has a say.
	size := magnitudes(f.changes[last]).Add(magnitudes(f.changes[last-1]).Scale(ofSums)).Scale(0.5)
	return remainder, size.Scale(0.3*factor + math.Abs(series(ofChanges)-series(ofSums))/2)
}

func magnitudes(m linalg.Mat3) linalg.Mat3 {
	for i := range 9 {
		m[i/3][i%3] = math.Abs(m[i/3][i%3])
	}
	return m
}

// result gives the remainder to the modes that are nearest to Γ, in proportion to their shares in the RTA.
func (f *refinement) result() model.Refined {
	t := f.trees[acoustic]
	last := len(t.levels) - 1
	found := f.found
	found.Uncertainty = found.Uncertainty.Add(f.Crossings.doubt(f.hidden))
	found.LongWaves = found.Kappa.Sub(found.Levels[last])
	for _, change := range f.changes[min(last, f.levelsToResolve(f.thermal.Temperature, resolvedAt)+2):] {
		found.LongWaves = found.LongWaves.Add(change)
	}
	found.Rotations = f.modes.Grid.Rotations
	found.Carriers = slices.Concat(t.carriers(), f.trees[optical].carriers())
	remainder := model.VoigtOf(found.Kappa.Sub(found.Levels[last]))
	inner := f.inner[last-1].Trace()
	for _, n := range t.levels[last].nodes {
		share := t.singularShare(last+1, n.k, last) * float64(n.points) * f.volume(last)
		for i := 0; i < len(n.carriers) && share > 0 && inner > 0; i++ {
			c := n.carriers[i]
			part := share * c.Capacity * c.Velocity.Dot(c.Velocity) * transport.Lifetime(c.Rate) / inner
			c.Capacity *= share * model.TensorOf(remainder).Trace() / inner
			for j := range c.Kappa {
				c.Kappa[j] = part * remainder[j]
			}
			found.Carriers = append(found.Carriers, c)
		}
	}
	return found
}
