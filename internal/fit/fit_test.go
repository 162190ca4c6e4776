package fit

import (
	"errors"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/umklapp-bte/umklapp/internal/badinput"
	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/gpu"
	"github.com/umklapp-bte/umklapp/internal/gpu/gputest"
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/linalg/dense"
	"github.com/umklapp-bte/umklapp/internal/model/forces"
)

func mustFit(t *testing.T, data *forces.Data, o Options) (*Result, *Constants) {
	t.Helper()
	r, err := Fit(t.Context(), data, o)
	if err != nil {
		t.Fatal(err)
	}
	c, err := r.Constants(o.Order)
	if err != nil {
		t.Fatal(err)
	}
	return r, c
}

func mustRefuse(t *testing.T, data *forces.Data, o Options, want string) string {
	t.Helper()
	_, err := Fit(t.Context(), data, o)
	if _, bad := errors.AsType[*badinput.Error](err); !bad || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want bad input with %q", err, want)
	}
	return err.Error()
}

func mustWarn(t *testing.T, r *Result, want ...string) {
	t.Helper()
	if len(r.Warnings) != 1 || slices.ContainsFunc(want, func(w string) bool {
		return !strings.Contains(r.Warnings[0], w)
	}) {
		t.Fatalf("got the warnings %q, want one with %q", r.Warnings, want)
	}
}

// The counts are symfc's.
func TestFreeParameters(t *testing.T) {
	for _, c := range []struct {
		cell crystal.Cell
		want []int
	}{{diamond(), []int{25, 777}}, {turned(diamond()), []int{25, 777}}, {rockSalt(), []int{31, 758}}} {
		s := newSprings(c.cell, cubes(2), 3, 1)
		r, constants := mustFit(t, s.data(s.samples(8, 0, 0)), s.options())
		if !slices.Equal(r.Quality.FreeParameters, c.want) || !(s.errorOf(constants) <= 1e-9) {
			t.Errorf("%v parameters, want %v; the error is %g", r.Quality.FreeParameters, c.want, s.errorOf(constants))
		}
	}
}

// A polynomial is found exactly, in any space group and supercell, from sparse displacements, dense ones or both.
func TestPolynomialsAreFoundExactly(t *testing.T) {
	twice := cellOf(faceCentred(0.543), []int{0, 0, 0, 0}, linalg.Vec3{}, linalg.Vec3{0.125, 0.25, 0.25},
		linalg.Vec3{0.5, 0, 0}, linalg.Vec3{0.625, 0.25, 0.25})
	twice.Lattice[0] = twice.Lattice[0].Scale(2)
	for name, c := range map[string]struct {
		s             *springs
		dense, sparse int
		cutoffs       []float64
	}{
		"diamond, sparse":     {newSprings(diamond(), diagonal(2, 2, 2), 3, 1), 0, 60, nil},
		"diamond, low":        {newSprings(diamond(), [3][3]int{{2, 1, 0}, {0, -2, 1}, {1, 0, 1}}, 3, 1), 30, 9, nil},
		"not primitive":       {newSprings(twice, diagonal(1, 2, 2), 3, 1), 6, 0, nil},
		"wurtzite":            {newSprings(turned(wurtzite()), diagonal(2, 2, 1), 3, 1), 20, 5, nil},
		"triclinic":           {newSprings(triclinic(), [3][3]int{{1, 1, 0}, {-1, 1, 0}, {0, 1, 2}}, 3, 1), 40, 0, nil},
		"one cell":            {newSprings(wurtzite(), diagonal(1, 1, 1), 3, 1), 12, 0, nil},
		"fourth, four bodies": {newSprings(diamond(), cubes(2), 4, 1), 6, 3, []float64{0.4, 0.4}},
		"fourth, wurtzite":    {newSprings(wurtzite(), diagonal(3, 3, 2), 4, 0), 5, 0, []float64{0.3, 0.3}},
		"fourth, shared":      {newSprings(diamond(), cubes(1), 4, 0), 40, 0, nil},
	} {
		samples := append(c.s.samples(c.dense, 0, 0), c.s.samples(c.sparse, 2, 0)...)
		r, constants := mustFit(t, c.s.data(samples), c.s.options(c.cutoffs...))
		q, missed := r.Quality, c.s.errorOf(constants)
		if q.Method != forces.LeastSquares || !(q.Residual <= 1e-9) || !(*q.ValidationResidual <= 1e-6) ||
			!(missed <= 1e-9) ||
			len(r.Warnings) > 0 {
			t.Errorf("%s: %s, residuals %g and %g, error %g, warnings %q",
				name, q.Method, q.Residual, *q.ValidationResidual, missed, r.Warnings)
		}
	}
}

// Constants that end at a short cutoff are those of the infinite crystal, and so hold in another supercell. They have
// the whole space group, even if the supercell has not.
func TestConstantsHoldInAnotherSupercell(t *testing.T) {
	var counts [][]int
	for _, matrix := range [][3][3]int{cubes(2), {{4, 0, 0}, {0, 4, 0}, {1, 0, 5}}} {
		s := newSprings(diamond(), matrix, 4, 1)
		data := s.data(s.samples(4, 0, 0))
		data.Cutoffs = []float64{0.4, 0.4, 0.4}
		r, constants := mustFit(t, data, s.options())
		if missed := newSprings(diamond(), diagonal(3, 2, 5), 4, 1).errorOf(constants); !(missed <= 1e-9) {
			t.Errorf("%v: the error is %g", matrix, missed)
		}
		counts = append(counts, r.Quality.FreeParameters)
	}
	if !slices.Equal(counts[0], counts[1]) {
		t.Errorf("the free parameters are %v", counts)
	}
}

// Noise cannot break the fourth order's sum rule in the infinite crystal, where blocks are shared among images.
func TestFourthOrderSumRule(t *testing.T) {
	s := newSprings(rockSalt(), diagonal(2, 2, 2), 4, 0)
	_, c := mustFit(t, s.data(s.samples(40, 0, 0.01)), s.options())
	sums := map[crystal.BlockKey][81]float64{}
	for i := range c.Fourth {
		key := c.Fourth[i].Parts().Key(3)
		sum := sums[key]
		linalg.AddScaled(sum[:], 1, c.Fourth[i].Phi[:])
		sums[key] = sum
	}
	for key, sum := range sums {
		if norm := math.Sqrt(linalg.Dot(sum[:], sum[:])); !(norm <= 1e-8) {
			t.Fatalf("the sum for %v is %g", key, norm)
		}
	}
}

func TestThreadsChangeNoDigit(t *testing.T) {
	s := newSprings(wurtzite(), diagonal(2, 2, 1), 3, 1)
	data := s.data(append(s.samples(30, 0, 1e-3), s.samples(5, 2, 1e-3)...))
	o := s.options()
	o.Refits = 1
	one, _ := mustFit(t, data, o)
	o.Threads = 3
	three, _ := mustFit(t, data, o)
	if !slices.Equal(one.main.solution, three.main.solution) ||
		!reflect.DeepEqual(one.main.refits, three.main.refits) ||
		!reflect.DeepEqual(one.Quality, three.Quality) {
		t.Error("the results differ")
	}
}

func TestCardFindsThePolynomialToo(t *testing.T) {
	gputest.Each(t, func(t *testing.T, info gpu.Info) {
		card, err := dense.OpenGramCard(info, 0)
		if err != nil {
			t.Fatal(err)
		}
		defer card.Close()
		s := newSprings(diamond(), diagonal(2, 2, 2), 3, 1)
		data, o := s.data(append(s.samples(20, 0, 0), s.samples(5, 2, 0)...)), s.options()
		o.Card = func(float64) (*dense.GramCard, error) { return card, nil }
		before := card.Traffic()
		if _, c := mustFit(t, data, o); !(s.errorOf(c) <= 1e-9) || card.Traffic() == before {
			t.Errorf("the error is %g, and the card's traffic %+v", s.errorOf(c), card.Traffic())
		}
		o.Card = func(float64) (*dense.GramCard, error) { return nil, dense.ErrCard }
		if _, err := Fit(t.Context(), data, o); !errors.Is(err, dense.ErrCard) {
			t.Errorf("got %v from a card that fails", err)
		}
	})
}

func TestSecondOrderFromItsOwnSet(t *testing.T) {
	for order, matrix := range map[int][3][3]int{3: cubes(2), 4: {{2, 2, 0}, {0, 2, 0}, {0, 0, -2}}} {
		s := newSprings(diamond(), diagonal(2, 2, 2), order, 0)
		harmonic := newSprings(diamond(), matrix, 2, 0)
		data := s.data(append(s.samples(20, 0, 1e-4), s.samples(3, 1, 0)...))
		data.Harmonic = new(harmonic.set(harmonic.samples(1, 1, 0)))
		r, c := mustFit(t, data, s.options(0.3, 0.3))
		if missed := harmonic.errorOf(&Constants{Second: c.Second}); !(missed <= 1e-12) || !(s.errorOf(c) <= 1e-3) {
			t.Errorf("order %d: the errors are %g and %g", order, missed, s.errorOf(c))
		}
		if held := r.main.held != nil; held != (order == 4) || r.Quality.Harmonic.ValidationResidual != nil {
			t.Errorf("order %d: held is %v, and the quality %+v", order, held, r.Quality.Harmonic)
		}
	}
}

func TestPerfectForces(t *testing.T) {
	s := newSprings(diamond(), diagonal(2, 2, 2), 3, 1)
	samples, perfect := s.samples(20, 0, 0), s.samples(1, 0, 0)[0].Forces
	for _, sample := range samples {
		for i, f := range perfect {
			sample.Forces[i] = sample.Forces[i].Add(f.Scale(0.1))
		}
	}
	data := s.data(samples)
	r, _ := mustFit(t, data, s.options())
	mustWarn(t, r, "the same in every supercell")
	for _, f := range perfect {
		data.Main.Perfect = append(data.Main.Perfect, f.Scale(0.1))
	}
	if _, c := mustFit(t, data, s.options()); !(s.errorOf(c) <= 1e-9) {
		t.Errorf("the error is %g", s.errorOf(c))
	}
}

// Too few forces get LASSO and a warning, whose two remedies both work.
func TestUndetermined(t *testing.T) {
	s := newSprings(wurtzite(), diagonal(2, 2, 1), 3, 0)
	data := s.data(s.samples(4, 0, 0))
	r, c := mustFit(t, data, s.options())
	mustWarn(t, r, "undetermined", "LASSO")
	if r.Quality.Method != forces.Lasso || s.errorOf(c) > 0.01 {
		t.Errorf("%s has an error of %g", r.Quality.Method, s.errorOf(c))
	}
	o := s.options()
	o.Method = forces.LeastSquares
	advice := regexp.MustCompile(`at least (\d+) .*--cutoff ([\d.]+)`).FindStringSubmatch(
		mustRefuse(t, data, o, "undetermined"))
	more, _ := strconv.Atoi(advice[1])
	mustFit(t, s.data(s.samples(4+more, 0, 0)), o)
	cutoff, _ := strconv.ParseFloat(advice[2], 64)
	o.Cutoffs = []float64{cutoff}
	mustFit(t, data, o)

	data = s.data(s.samples(2, 0, 0))
	data.Missing = []string{"supercell 3"}
	mustRefuse(t, data, s.options(), "none for supercell 3")
}

// With few forces to spare, LASSO finds sparse constants better than least squares does.
func TestLassoBeatsLeastSquaresOnSparseConstants(t *testing.T) {
	s := newSprings(rockSalt(), diagonal(2, 2, 2), 4, 0)
	data := s.data(s.samples(14, 0, 2e-3))
	o := s.options()
	o.Method = forces.LeastSquares
	_, plain := mustFit(t, data, o)
	o.Method = forces.Lasso
	r, sparse := mustFit(t, data, o)
	if q := r.Quality; s.errorOf(sparse) > 0.7*s.errorOf(plain) || q.Nonzero[2] > q.FreeParameters[2]/2 {
		t.Errorf("errors %g and %g, with %v of %v parameters", s.errorOf(sparse), s.errorOf(plain), q.Nonzero,
			q.FreeParameters)
	}
}

func TestFaultsAreNamed(t *testing.T) {
	scale := func(sample forces.Sample, factor float64) {
		for i, f := range sample.Forces {
			sample.Forces[i] = f.Scale(factor)
		}
	}
	s := newSprings(diamond(), cubes(2), 3, 1)
	for _, moved := range []int{0, 2} {
		for cause, spoil := range map[string]func(samples []forces.Sample){
			"check their unit": func(samples []forces.Sample) { scale(samples[6], 1/25.711) },
			"belong to this":   func(samples []forces.Sample) { copy(samples[6].Forces, samples[2].Forces) },
			"has converged": func(samples []forces.Sample) {
				for i, f := range samples[6].Forces {
					samples[6].Forces[i] = f.Add(s.gaussian(0.005))
				}
			},
		} {
			samples := s.samples(12+50*moved, moved, 1e-4)
			spoil(samples)
			r, _ := mustFit(t, s.data(samples), s.options(0.4))
			mustWarn(t, r, "supercell 7 stand out", cause)
			if !r.Quality.Supercells[6].StandsOut {
				t.Error("the supercell is not marked")
			}
		}
	}

	samples := s.samples(10, 0, 1e-4)
	for _, sample := range samples {
		sample.Forces[3], sample.Forces[8] = sample.Forces[8], sample.Forces[3]
	}
	r, _ := mustFit(t, s.data(samples), s.options(0.4))
	mustWarn(t, r, "atoms 4, 9 do not follow")
	for _, sample := range samples {
		slices.Reverse(sample.Forces)
	}
	mustRefuse(t, s.data(samples), s.options(0.4), "do not follow the displacements")

	samples = s.samples(4, 0, 0)
	data := s.data(s.samples(4, 0, 0))
	for _, sample := range samples {
		scale(sample, 25.711)
	}
	data.Harmonic = new(s.set(samples))
	r, _ = mustFit(t, data, s.options(0.4))
	mustWarn(t, r, "same unit")
	for _, sample := range samples {
		scale(sample, -1)
	}
	mustRefuse(t, s.data(samples), s.options(0.4), "sign")
	samples[1].Forces[5][0] = math.NaN()
	mustRefuse(t, s.data(samples), s.options(0.4), "supercell 2")
}

// A learned potential may have a kink at the perfect crystal. Its third order then grows as the displacements shrink.
func TestAKinkInTheForcesIsAFault(t *testing.T) {
	s := newSprings(diamond(), cubes(2), 3, 1)
	for _, kink := range []float64{0, 0.2} {
		samples := s.samples(12, 0, 0)
		for _, sample := range samples {
			for i, u := range sample.Displacements {
				sample.Displacements[i] = u.Scale(0.02 / u.Norm())
			}
			for i, f := range s.forces(sample.Displacements) {
				sample.Forces[i] = f.Add(linalg.Vec3{math.Abs(f[1]) - math.Abs(f[2]), 0, 0}.Scale(kink))
			}
		}
		r, _ := mustFit(t, s.data(samples), s.options(0.4))
		if kink > 0 {
			mustWarn(t, r, "up to 0.02 Å", "not smooth")
		} else if len(r.Warnings) > 0 {
			t.Error(r.Warnings)
		}
	}
}

// A pair of displacements that stretches a bond has far more of the fourth order than the others, and is sound.
func TestHigherOrdersAreNoFault(t *testing.T) {
	s := newSprings(diamond(), cubes(2), 4, 1)
	samples := s.samples(120, 2, 0)
	u, b := make([]linalg.Vec3, len(s.bonds)), s.bonds[0][0]
	u[0], u[b.to] = b.direction.Scale(-0.05), b.direction.Scale(0.05)
	samples[0].Displacements, samples[0].Forces = u, s.forces(u)
	o := s.options(0.4)
	o.Order = 3
	r, _ := mustFit(t, s.data(samples), o)
	usual := median(r.Quality.Supercells, func(s forces.SampleFit) float64 { return s.Residual })
	if own := r.Quality.Supercells[0].Residual; len(r.Warnings) > 0 || !(own > leastOutlier) {
		t.Errorf("the residual is %g against %g, with the warnings %q", own, usual, r.Warnings)
	}
}

func TestLimits(t *testing.T) {
	s := newSprings(diamond(), cubes(2), 3, 0)
	data := s.data(s.samples(8, 0, 0))
	mustRefuse(t, data, s.options(0.1), "0.235 nm apart")
	o := s.options()
	o.Memory = 24 << 20
	cutoff := regexp.MustCompile(`--cutoff ([\d.]+)`).FindStringSubmatch(mustRefuse(t, data, o, "--cutoff"))
	value, _ := strconv.ParseFloat(cutoff[1], 64)
	o.Cutoffs = []float64{value}
	mustFit(t, data, o)
}

// A layer's constants cost no energy under a rotation, and have no stress, whatever the noise.
func TestLayersObeyTheRotationalConditions(t *testing.T) {
	buckled := cellOf(hexagonal(0.38, 2), []int{0, 1}, linalg.Vec3{0.333333, 0.666667, 0.5},
		linalg.Vec3{0.666667, 0.333333, 0.53})
	s := newSprings(buckled, diagonal(4, 4, 1), 2, 0)
	r, c := mustFit(t, s.data(s.samples(3, 0, 0.01)), s.options())
	var torques [2][3][3][3]float64
	var moments [3][3][3][3]float64
	for block, pair := range c.CompactSecond.Blocks {
		a := int(pair[0])
		images := s.super.Images(&s.cell, s.super.Sites[c.CompactSecond.Origins[a]], crystal.Tolerance)[pair[1]]
		for _, image := range images {
			x := s.cell.Separation(a, s.super.Sites[pair[1]].Atom, image)
			for k := range 81 {
				phi := c.CompactSecond.Phi(block)[k/9] / float64(len(images))
				torques[a][k/27][k/9%3][k/3%3] += phi * x[k/3%3] / 3
				moments[k/27][k/9%3][k/3%3][k%3] += phi * x[k/3%3] * x[k%3]
			}
		}
	}
	for k := range 81 {
		i, j, l, m := k/27, k/9%3, k/3%3, k%3
		torque, stress := torques[m%2][i][j][l]-torques[m%2][i][l][j], moments[i][j][l][m]-moments[l][m][i][j]
		if !(math.Abs(torque) <= 1e-4) || !(math.Abs(stress) <= 1e-4) {
			t.Fatalf("element %d has a torque of %g and a stress of %g", k, torque, stress)
		}
	}
	if !r.Quality.Rotational || r.Quality.Residual > 0.1 {
		t.Errorf("the quality is %+v", r.Quality.SetQuality)
	}
}

// The scatter of the refits is that of fits to new noise, for random displacements and for sparse ones.
func TestRefitsScatterAsTheNoiseDoes(t *testing.T) {
	for _, moved := range []int{0, 2} {
		s := newSprings(diamond(), diagonal(2, 2, 2), 3, 1)
		o := s.options()
		truth, _ := mustFit(t, s.data(s.samples(12, 0, 0)), o)
		o.Refits = 8
		var actual, claimed float64
		for range 25 {
			r, _ := mustFit(t, s.data(s.samples(6+30*moved, moved, 1e-3)), o)
			for i, x := range r.main.solution {
				off := x - truth.main.solution[i]
				actual += off * off
				for _, refit := range r.main.refits {
					claimed += (refit[i] - x) * (refit[i] - x) / float64(o.Refits)
				}
			}
		}
		if ratio := math.Sqrt(claimed / actual); ratio < 0.85 || ratio > 1.18 {
			t.Errorf("with %d atoms moved, the refits scatter %.2f times as much as the fits", moved, ratio)
		}
	}
}
