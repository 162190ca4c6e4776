package refine

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/transport"
)

// neighbourReach is the distance, in spacings, within which points count as next to each other.
const neighbourReach = 1.6

// tree is the levels of one group of bands.
type tree struct {
	*refiner
	levels []*level
}

// level is some irreducible points of a grid with 2^number times the divisions.
type level struct {
	nodes []*node
	at    map[[3]int]*node // by irreducible position
	// balls are the windows through which the next level takes over. The one around Γ, if any, is the first.
	balls []ball
}

// node is an irreducible point of a level.
type node struct {
	k      [3]int
	points int     // that it stands for
	share  float64 // of the sum there that has come down to this level
	// carriers are its modes, each with the weight of one point of the grid. They are nil until they are known.
	carriers []model.Carrier
}

// kappa is the sum of a node's carriers.
func (n *node) kappa() (sum linalg.Mat3) {
	for i := range n.carriers {
		sum = sum.Add(model.TensorOf(n.carriers[i].Kappa))
	}
	return sum
}

// inRTA is what a node's carriers would give if no others fed them.
func (r *refiner) inRTA(n *node) (sum linalg.Mat3) {
	for i := range n.carriers {
		c := &n.carriers[i]
		sum.AddOuter(c.Capacity*transport.Lifetime(c.Rate), &c.Velocity, &c.Velocity)
	}
	return r.average(sum)
}

// wrap brings a point of a level into the first cell of the reciprocal lattice.
func (r *refiner) wrap(k [3]int, number int) [3]int {
	for axis, n := range r.modes.Grid.Size {
		period := n << number
		k[axis] = (k[axis]%period + period) % period
	}
	return k
}

// images lists the points that are equivalent to one of a level, each once and the irreducible one first.
func (r *refiner) images(k [3]int, number int) (images [][3]int) {
	for rotation := range r.modes.Grid.Rotations {
		turned := r.modes.Grid.Turn(rotation, linalg.Floats(k))
		images = append(images, r.wrap([3]int{int(turned[0]), int(turned[1]), int(turned[2])}, number))
	}
	slices.SortFunc(images, compare)
	return slices.Compact(images)
}

// compare orders points as a grid numbers them.
func compare(a, b [3]int) int { return cmp.Or(a[2]-b[2], a[1]-b[1], a[0]-b[0]) }

// reaching is the part of the sum that passes through the windows of the levels before end, at a point of one level.
func (t *tree) reaching(end int, k [3]int, number int) float64 {
	share := 1.0
	for before, l := range t.levels[:end] {
		share *= t.handedOn(l.balls, before, inGridSteps(k, number-before))
	}
	return share
}

// singularShare is that part if all windows were narrow ones around Γ, so that each level is a copy of the one before.
func (r *refiner) singularShare(end int, k [3]int, number int) float64 {
	return r.withinGamma(gammaWindows{}, end, inGridSteps(k, number))
}

// grow adds the level that the last one's balls ask for, and returns its nodes whose modes are not known.
// The grid's own modes are not used again, since the others have finer partners.
func (t *tree) grow() []*node {
	number := len(t.levels)
	parent, l := t.levels[number-1], &level{at: map[[3]int]*node{}}
	seen := map[[3]int]bool{}
	for _, b := range parent.balls {
		t.metric.Within(linalg.Floats(b.centre).Scale(2), 2*b.window.Reach(), func(k [3]int, _ float64) {
			if seen[t.wrap(k, number)] {
				return
			}
			images := t.images(k, number)
			for _, image := range images {
				seen[image] = true
			}
			n := &node{k: images[0], points: len(images), share: t.reaching(number, images[0], number)}
			if n.share > 0 {
				l.at[n.k] = n
			}
		})
	}
	l.nodes = slices.SortedFunc(maps.Values(l.at), func(a, b *node) int { return compare(a.k, b.k) })
	for _, n := range l.nodes {
		coarse := parent.at[[3]int{n.k[0] / 2, n.k[1] / 2, n.k[2] / 2}]
		if number > 1 && (n.k[0]|n.k[1]|n.k[2])&1 == 0 && coarse != nil {
			n.carriers = coarse.carriers
		}
	}
	t.levels = append(t.levels, l)
	return t.missing()
}

// missing lists the nodes of the last level whose modes are not known.
func (t *tree) missing() (nodes []*node) {
	for _, n := range t.levels[len(t.levels)-1].nodes {
		if n.carriers == nil {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// volume is the weight of a level's point, in points of the grid.
func (r *refiner) volume(number int) float64 { return math.Ldexp(1, -number*r.metric.Dimensions()) }

// sum is the κ that the points of a level give to the part of the sum that reaches another, the end-th.
// The singular part is that of the RTA within narrow windows around Γ. It alone grows without bound there.
func (t *tree) sum(number, end int, singular bool) (kappa linalg.Mat3) {
	value, shareOf := (*node).kappa, t.reaching
	if singular {
		value, shareOf = t.inRTA, t.singularShare
	}
	for _, n := range t.levels[number].nodes {
		if share := shareOf(end, n.k, number); share > 0 {
			kappa = kappa.Add(value(n).Scale(share * float64(n.points) * t.volume(number)))
		}
	}
	return kappa
}

// change is what the last level adds to κ, or to its singular part.
func (t *tree) change(singular bool) linalg.Mat3 {
	last := len(t.levels) - 1
	return t.sum(last, last, singular).Sub(t.sum(last-1, last, singular))
}

// mostPeaks bounds the stars that get windows on one level. Errors that are spread wider call for a finer grid.
const mostPeaks = 2

// markPeaks gives windows to the stars of the last level that stand above their neighbours by more than the fraction
// least of any diagonal element of κ. Such a difference is about the error of their cells.
func (t *tree) markPeaks(least float64, kappa linalg.Mat3) {
	number := len(t.levels) - 1
	l := t.levels[number]
	errors := map[*node]float64{}
	var peaks []*node
	for _, n := range l.nodes {
		weight := n.share * (1 - t.handedOn(l.balls, number, linalg.Floats(n.k))) * float64(n.points) * t.volume(number)
		if own := n.kappa(); weight*model.Relative(own, kappa) > least {
			excess := own.Sub(t.meanAround(n, number))
			for i := range excess {
				excess[i][i] = max(0, excess[i][i])
			}
			errors[n] = weight * model.Relative(excess, kappa)
		}
		if errors[n] > least {
			peaks = append(peaks, n)
		}
	}
	slices.SortStableFunc(peaks, func(a, b *node) int { return cmp.Compare(errors[b], errors[a]) })
	for _, peak := range peaks[:min(len(peaks), mostPeaks)] {
		for _, image := range t.images(peak.k, number) {
			l.balls = append(l.balls, ball{image, aroundPeak()})
		}
	}
}

// meanAround is the mean of κ over a node and those of its neighbours that the level has.
func (t *tree) meanAround(n *node, number int) (sum linalg.Mat3) {
	count := 0.0
	t.metric.Within(linalg.Floats(n.k), neighbourReach, func(k [3]int, _ float64) {
		if other := t.levels[number].at[t.images(k, number)[0]]; other != nil {
			sum = sum.Add(other.kappa())
			count++
		}
	})
	return sum.Scale(1 / count)
}

// eachKept visits the nodes of all levels, each with the weight that its level keeps, in points of the grid.
func (t *tree) eachKept(visit func(number int, n *node, weight float64)) {
	for number, l := range t.levels {
		for _, n := range l.nodes {
			kept := n.share
			if number+1 < len(t.levels) {
				kept -= t.reaching(number+1, n.k, number)
			}
			if kept > 0 {
				visit(number, n, kept*float64(n.points)*t.volume(number))
			}
		}
	}
}

// carriers lists the modes of all levels, with their weights.
func (t *tree) carriers() (all []model.Carrier) {
	t.eachKept(func(_ int, n *node, weight float64) {
		for _, c := range n.carriers {
			all = append(all, scaled(c, weight))
		}
	})
	return all
}

func scaled(c model.Carrier, factor float64) model.Carrier {
	c.Capacity *= factor
	for i := range c.Kappa {
		c.Kappa[i] *= factor
	}
	return c
}
