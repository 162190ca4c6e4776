package four

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/umklapp-bte/umklapp/internal/compute"
	"github.com/umklapp-bte/umklapp/internal/gpu"
	"github.com/umklapp-bte/umklapp/internal/gpu/gputest"
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/phonon"
	"github.com/umklapp-bte/umklapp/internal/scatter"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

// trial is a made-up crystal at two temperatures, with the direct sums at the second.
type trial struct {
	modes    *phonon.Modes
	settings settings
	request  sum
	want     func() *direct
}

func newTrial(s shape) trial {
	modes, settings := invent(s)
	folding := scatter.NewFolding(modes.Grid, modes.Bands, scatter.NewSymmetric(modes.Grid, modes.Bands), s.pairs)
	request := sum{thermals: []*phonon.Thermal{modes.At(40), modes.At(300)}, folding: folding}
	return trial{
		modes, settings, request, sync.OnceValue(func() *direct {
			return evaluateDirectly(request.thermals[1], settings)
		}),
	}
}

func trials() map[string]trial {
	return map[string]trial{
		"one atom":         newTrial(shape{atoms: 1, grid: [3]int{3, 3, 3}}),
		"two atoms":        newTrial(shape{atoms: 2, grid: [3]int{4, 2, 1}, pairs: true}),
		"three atoms":      newTrial(shape{atoms: 3, grid: [3]int{1, 1, 3}, consistent: true}),
		"a long line":      newTrial(shape{atoms: 2, grid: [3]int{5, 1, 1}}),
		"a centre":         newTrial(shape{atoms: 2, grid: [3]int{3, 2, 1}, centred: true}),
		"no exchange":      newTrial(shape{atoms: 2, grid: [3]int{2, 3, 1}, unexchangeable: true}),
		"a fixed Gaussian": newTrial(shape{atoms: 1, grid: [3]int{2, 2, 4}, fixed: true, pairs: true}),
	}
}

func (tr trial) problem() *problem { return tr.problemOn(simd.Available()[0]) }

func (tr trial) problemOn(set *simd.Set) *problem {
	s := tr.settings
	return newProblem(Mechanism{Quartets: s.Quartets, OmegaMax: s.OmegaMax}, &scatter.Problem{
		Modes: tr.modes, Kernels: set, Integration: scatter.Integration{Width: s.FixedWidth, Scale: s.ScaleBroad},
	})
}

// inEachForm returns a problem with groups of tails, and then in the matrix form if it can have that.
func inEachForm(p *problem) []*problem {
	forms := []*problem{p.inGroups()}
	if m := p.newMatrixForm(); m != nil {
		p.useMatrixForm(m)
		forms = append(forms, p)
	}
	return forms
}

func cores(threads int, memory int64) scatter.Request {
	return scatter.Request{Threads: threads, Memory: memory, Runtime: &compute.Runtime{}}
}

const ample = 1 << 28

func runPass(t *testing.T, p *problem, what sum, hardware scatter.Request) *pass {
	t.Helper()
	hardware.Thermals = what.thermals
	pass, err := p.run(t.Context(), "test", hardware, what)
	if err != nil {
		t.Fatal(err)
	}
	return pass
}

// product applies the operator at the second temperature to a fixed vector.
func product(t *testing.T, pass *pass) scatter.Operand {
	t.Helper()
	operand := pass.folding.NewOperand(1)
	for i := range operand.X {
		operand.X[i] = math.Sin(float64(i + 1))
	}
	if err := pass.store.Multiply(t.Context(), 1, []scatter.Operand{operand}); err != nil {
		t.Fatal(err)
	}
	return operand
}

func (tr trial) check(t *testing.T, pass *pass) {
	t.Helper()
	want := tr.want()
	for channel := range channels {
		checkClose(t, "the count", pass.rates.processes[channel], want.processes[channel], 0)
		checkClose(t, "the phase space", pass.rates.phaseSpace[channel], want.phaseSpace[channel], 1e-11)
		checkClose(t, "the weighted phase space",
			pass.rates.thermal[1].weighted[channel], want.weighted[channel], 1e-11)
		checkClose(t, "the rate", pass.rates.thermal[1].rate[channel], want.rate[channel], 1e-11)
	}
	if f, n := pass.folding, tr.modes.Bands; f != nil {
		got, y, rows := product(t, pass), make([]float64, f.Rows), make([]float64, 3*f.Columns)
		for i, entries := range want.operator {
			first, perBand := f.Span(i / n)
			f.FoldRow(rows, i/n, n, entries, 1, 1)
			for j, entry := range rows[:perBand*f.Columns] {
				y[first+i%n*perBand+j/f.Columns] += entry * got.X[j%f.Columns]
			}
		}
		checkClose(t, "the product", got.Y, y, 1e-11)
	}
}

func TestCoresAgainstTheEquations(t *testing.T) {
	for name, tr := range trials() {
		for _, set := range simd.Available() {
			t.Run(name+"/"+set.Name, func(t *testing.T) {
				for _, p := range inEachForm(tr.problemOn(set)) {
					tr.check(t, runPass(t, p, tr.request, cores(2, ample)))
					tr.check(t, runPass(t, p, sum{thermals: tr.request.thermals}, cores(2, ample)))
				}
			})
		}
	}
}

func TestTheMatrixFormIsTakenWhereManyProcessesAreAllowed(t *testing.T) {
	tr := newTrial(shape{atoms: 1, grid: [3]int{6, 2, 2}})
	for scale, want := range map[float64]bool{0.01: false, 20: true} {
		tr.settings.ScaleBroad = scale
		p := tr.problem()
		exact, sampled := p.newSweep(tr.request), p.newSweep(sum{design: p.pilot(1)})
		if exact.byLines != want || sampled.byLines {
			t.Errorf("at the scale %g an exact sum takes it: %t; a sample: %t", scale, exact.byLines, sampled.byLines)
		}
	}
}

func TestAGaussianWiderThanAnyBinReachesAllHeads(t *testing.T) {
	tr := newTrial(shape{atoms: 1, grid: [3]int{3, 2, 1}})
	tr.settings.FixedWidth = 1e30
	want := evaluateDirectly(tr.request.thermals[1], tr.settings)
	for _, p := range inEachForm(tr.problem()) {
		got := runPass(t, p, tr.request, cores(1, ample))
		checkClose(t, "the count", got.rates.processes[plusMinus], want.processes[plusMinus], 0)
	}
}

func TestACentreMakesAmplitudesReal(t *testing.T) {
	for _, s := range []shape{
		{atoms: 1, grid: [3]int{4, 3, 1}, centred: true},
		{atoms: 2, grid: [3]int{5, 1, 1}, centred: true, unexchangeable: true},
		{atoms: 3, grid: [3]int{4, 1, 1}, centred: true},
	} {
		tr := newTrial(s)
		pass := runPass(t, tr.problem().inGroups(), tr.request, cores(1, ample))
		tr.check(t, pass)
		if pass.realForm == nil {
			t.Fatalf("%+v has no real form", s)
		}
		reals, count := pass.cores[0].engine.(*core).reals, 0
		for _, isReal := range reals.isReal {
			count += compute.Flag(!isReal)
		}
		// Each of the two modes that are not real is in the heads of two families at most.
		if count != 2 || reals.complexes > 2*count*tr.modes.Bands || reals.width() > pass.coupling.features+1 {
			t.Errorf("%+v: %d modes and %d heads are not real, and %d features became %d",
				s, count, reals.complexes, pass.coupling.features, reals.width())
		}
	}
}

func TestThreadsAndMemoryChangeNoDigit(t *testing.T) {
	tr := newTrial(shape{atoms: 2, grid: [3]int{4, 3, 2}, centred: true})
	forms := inEachForm(tr.problem())
	for i, request := range []sum{tr.request, tr.request, {thermals: tr.request.thermals, design: forms[0].pilot(7)}} {
		p := forms[i%2]
		want := runPass(t, p, request, cores(1, ample))
		for _, hardware := range []scatter.Request{cores(3, ample), cores(2, 0), cores(1, tr.request.folding.Bytes())} {
			got := runPass(t, p, request, hardware)
			if !reflect.DeepEqual(got.rates, want.rates) ||
				got.folding != nil && !slices.Equal(product(t, got).Y, product(t, want).Y) {
				t.Errorf("%d threads in %d bytes give other digits", hardware.Threads, hardware.Memory)
			}
		}
	}
}

// A sample must be unbiased, know its own variance, and do no worse than the uniform draws that it replaces.
func TestSamplesAgainstUniformDraws(t *testing.T) {
	const seeds, draws = 200, 5000
	tr := newTrial(shape{atoms: 1, grid: [3]int{5, 3, 3}})
	p, want := tr.problem(), tr.want()
	var passes []*thermalRates
	for seed := range uint64(seeds) {
		design := p.sampled(draws, seed)
		if design.exact() {
			t.Fatal("the grid is too small to sample")
		}
		passes = append(passes,
			&runPass(t, p, sum{thermals: tr.request.thermals[1:], design: design}, cores(1, ample)).rates.thermal[0])
	}
	combinations, ratios := float64(p.combinations()*len(p.partners)), []float64{}
	for channel, rates := range want.rate {
		for mode, rate := range rates {
			var bias, variance, claimed float64
			for _, pass := range passes {
				off, standard := pass.rate[channel][mode]-rate, pass.rateError[channel][mode]
				bias, variance, claimed = bias+off/seeds, variance+off*off/seeds, claimed+standard*standard/seeds
			}
			uniform := (combinations*want.squares[channel][mode] - rate*rate) / draws
			if want.processes[channel][mode] < 100 || rate == 0 {
				continue // too few for a variance from so many seeds
			}
			ratios = append(ratios, claimed/variance)
			if !(math.Abs(bias) <= 4.5*math.Sqrt(variance/seeds)) || variance > uniform {
				t.Errorf("channel %d of mode %d: a rate of %.3g has a bias of %.3g and a variance of %.3g; "+
					"uniform draws have %.3g", channel, mode, rate, bias, variance, uniform)
			}
		}
	}
	slices.Sort(ratios)
	if len(ratios) < 30 || !(math.Abs(ratios[len(ratios)/2]-1) <= 0.1) {
		t.Errorf("the claimed variances over the true ones: %.2f", ratios)
	}
}

func TestPTXIsCurrent(t *testing.T) {
	source, _ := kernelSource()
	if err := source.CheckPTX(); err != nil {
		t.Error(err)
	}
}

func onCard(t *testing.T, info gpu.Info, withCores bool) scatter.Request {
	hardware := cores(2, ample)
	programs := []*compute.Program{program()}
	hardware.Runtime.UseCards([]gpu.Info{info}, withCores, compute.Hardware{CardMemory: ample, Programs: programs})
	t.Cleanup(hardware.Runtime.Close)
	return hardware
}

func TestCardAgainstTheEquations(t *testing.T) {
	all := trials()
	gputest.Each(t, func(t *testing.T, info gpu.Info) {
		for name, tr := range all {
			t.Run(name, func(t *testing.T) {
				forms := inEachForm(tr.problem()) // the last is that of the core which checks the card
				p := forms[len(forms)-1]
				hardware := onCard(t, info, false)
				tr.check(t, runPass(t, p, tr.request, hardware))
				hardware.Memory = 0
				tr.check(t, runPass(t, p, tr.request, hardware))
			})
		}
	})
}

func TestKernelsHaveNoRaces(t *testing.T) {
	gputest.Races(t, func(t *testing.T, info gpu.Info) {
		tr := newTrial(shape{atoms: 1, grid: [3]int{3, 1, 1}})
		hardware := onCard(t, info, false)
		hardware.Threads = 1
		tr.check(t, runPass(t, tr.problem(), tr.request, hardware))
	})
}

// The grid is large enough for several batches of tails.
func TestCardAgainstTheCores(t *testing.T) {
	tr := newTrial(shape{atoms: 4, grid: [3]int{4, 4, 4}})
	tr.settings.OmegaMax, tr.settings.ScaleBroad = 6, 0.05
	p := tr.problem()
	gputest.Each(t, func(t *testing.T, info gpu.Info) {
		hardware := onCard(t, info, false)
		for _, request := range []sum{tr.request, {design: p.pilot(3)}, {design: p.pilot(3), countOnly: true}} {
			request.thermals = tr.request.thermals
			got, want := runPass(t, p, request, hardware), runPass(t, p, request, cores(2, ample))
			checkClose(t, "the phase space",
				slices.Concat(got.rates.phaseSpace[:]...), slices.Concat(want.rates.phaseSpace[:]...), 1e-11)
			if !request.countOnly {
				checkClose(t, "the rate", got.rates.thermal[0].total, want.rates.thermal[0].total, 1e-11)
			}
			if request.folding != nil {
				checkClose(t, "the product", product(t, got).Y, product(t, want).Y, 1e-11)
			}
		}
	})
}

func TestCardWithWrongSumsIsDropped(t *testing.T) {
	tr := newTrial(shape{atoms: 1, grid: [3]int{3, 3, 3}})
	gputest.Each(t, func(t *testing.T, info gpu.Info) {
		spoilt := tr
		spoilt.settings.Quartets = slices.Clone(tr.settings.Quartets)
		spoilt.settings.Quartets[0].Phi[0] *= 1.01
		// The card gets the tables of the other constants.
		mislead := func(hardware scatter.Request) *problem {
			p, card := tr.problem(), hardware.Runtime.Cards(program().Name)[0]
			p.cards[card] = spoilt.problem().tablesOn(card)
			return p
		}
		hardware := onCard(t, info, false)
		hardware.Thermals = tr.request.thermals
		_, err := mislead(hardware).run(t.Context(), "test", hardware, tr.request)
		if !strings.Contains(fmt.Sprint(err), "differs from the CPU's") {
			t.Errorf("alone: got %v", err)
		}
		var warnings []string
		hardware = onCard(t, info, true)
		hardware.Threads = 4
		hardware.Runtime.Warn = func(message string) { warnings = append(warnings, message) }
		tr.check(t, runPass(t, mislead(hardware), tr.request, hardware))
		if len(warnings) != 1 {
			t.Errorf("beside the cores: got the warnings %q", warnings)
		}
	})
}

func TestStrataHoldEachQOnceAndTheResonantOnesAlone(t *testing.T) {
	for _, size := range [][3]int{{1, 1, 1}, {2, 2, 2}, {5, 3, 3}, {6, 6, 6}, {8, 3, 1}} {
		modes, _ := invent(shape{atoms: 1, grid: size})
		strata := stratify(modes.Grid)
		for i, q := range slices.Sorted(slices.Values(slices.Concat(strata...))) {
			alone := slices.ContainsFunc(strata, func(s []int32) bool { return slices.Equal(s, []int32{q}) })
			if int(q) != i || modes.Grid.Negative(i) == i && !alone {
				t.Fatalf("on %v, Q number %d is wrong in %v", size, i, strata)
			}
		}
		if n := len(slices.Concat(strata...)); n != modes.Grid.Points() {
			t.Errorf("on %v the strata hold %d points", size, n)
		}
	}
}

// A faster rank can only take more if there are more tasks than ranks, and a kill loses the tasks in hand.
func TestTasksAreShortEnoughToShareAndToLose(t *testing.T) {
	count := func(side, ranks int) int {
		tr := newTrial(shape{atoms: 2, grid: [3]int{side, side, side}})
		s := tr.problem().newSweep(tr.request)
		s.fit(1, ranks, math.MaxInt64/2)
		return linalg.CeilDiv(s.stars(), s.together)
	}
	if alone, shared, long := count(6, 1), count(10, 2), count(16, 1); alone != 1 || shared < 4 || long < 8 {
		t.Errorf("a short run has %d tasks, one on two ranks %d, and a long one %d", alone, shared, long)
	}
}

func TestTheMemoryThatAPassAsksForHoldsItsOperator(t *testing.T) {
	tr := newTrial(shape{atoms: 2, grid: [3]int{6, 6, 6}})
	tr.settings.ScaleBroad = 0.01
	for temperature := range 6 {
		tr.request.thermals = append(tr.request.thermals, tr.modes.At(400+100*float64(temperature)))
	}
	p := tr.problem()
	needs := p.needs(tr.request, len(tr.request.thermals), 2, 1)
	for memory, want := range map[int64]bool{needs.Useful: true, needs.Operator / 2: false} {
		kept := 0
		pass := runPass(t, p, tr.request, cores(2, memory))
		for i := range len(pass.thermals) * p.stars() {
			if pass.store.Holds(i/p.stars(), i%p.stars()) {
				kept += 8 * pass.piece(i%p.stars()).Rows * pass.folding.Columns
			}
		}
		if (int64(kept) == needs.Operator) != want || int64(kept) > memory {
			t.Errorf("in %d bytes, %d of the operator's %d are kept", memory, kept, needs.Operator)
		}
	}
}
