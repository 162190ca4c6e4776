package suite

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/umklapp-bte/umklapp/internal/badinput"
	"github.com/umklapp-bte/umklapp/internal/compute"
	"github.com/umklapp-bte/umklapp/internal/gpu"
	"github.com/umklapp-bte/umklapp/internal/gpu/gputest"
	"github.com/umklapp-bte/umklapp/internal/report/browsertest"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// quick leaves out the measurement of bandwidth, whose fields do not fit.
func quick(names ...string) Options {
	return Options{
		Size: "test", Backends: []string{"cpu"}, Workloads: names, Memory: 512 << 20,
		Progress: func(string, int, int) {}, Warn: func(string) {}, Note: func(string) {},
	}
}

func scale(values []float64, factor float64) {
	for i := range values {
		values[i] *= factor
	}
}

// damages spoil one kernel of each workload, a little.
func damages() map[string]func(k *simd.Kernels, sound simd.Kernels) {
	amplitudes := func(factor float64) func(*simd.Kernels, simd.Kernels) {
		return func(k *simd.Kernels, sound simd.Kernels) {
			k.SquaredAmplitudes = func(out, in []float64, scalars []complex128, list []simd.Process, n, run int) {
				sound.SquaredAmplitudes(out, in, scalars, list, n, run)
				scale(out[:len(list)*k.Lanes], factor)
			}
			k.BundleAmplitudes = func(
				out []float64, list []simd.BundleProcess, series *simd.LineSeries, one, two, marks []float64, atoms int,
				coming []float64,
			) {
				sound.BundleAmplitudes(out, list, series, one, two, marks, atoms, coming)
				scale(out[:len(list)*k.Lanes], factor)
			}
		}
	}
	update := func(k *simd.Kernels, sound simd.Kernels) {
		k.Update = func(c, a, b []float64, depth, stride int) {
			sound.Update(c, a, b, depth, stride)
			scale(c[:1], 1+1e-7)
		}
	}
	sweeps := func(k *simd.Kernels, sound simd.Kernels) {
		k.SweepRows = func(r *simd.Rows) {
			rows := *r
			rows.Beams = slices.Clone(r.Beams)
			rows.Beams[0].Losses *= 1.01
			sound.SweepRows(&rows)
		}
	}
	return map[string]func(*simd.Kernels, simd.Kernels){
		"rates-small": amplitudes(1.01), "rates-large": amplitudes(1.01), "full-solution": amplitudes(1.01),
		"sweep3d": sweeps,
		"finfet": func(k *simd.Kernels, sound simd.Kernels) {
			k.Fly, k.FlyWithFluxes = overheated(sound.Fly), overheated(sound.FlyWithFluxes)
		},
		"four-phonon": func(k *simd.Kernels, sound simd.Kernels) {
			k.RealAmplitudes = func(out, heads, tails []float64, hits []simd.PairIndex, n int, add bool) {
				sound.RealAmplitudes(out, heads, tails, hits, n, add)
				if !add {
					scale(out[:len(hits)*k.Lanes], 1.03)
				}
			}
		},
		"fit": update, "linpack": update,
		"converged": amplitudes(1.5), // its result is known to some per cent
		"jacobi":    func(k *simd.Kernels, _ simd.Kernels) { k.Average = func(*simd.Stack) {} },
	}
}

// overheated returns a flight that finds each cell's heating a tenth too large.
func overheated(sound simd.FlightKernel) simd.FlightKernel {
	return func(order []uint32, passages []simd.Passage, levels []simd.Levels, fluxes [][6]float64,
		lines, ordinates []float64, vectors, x, y, z int,
	) {
		for _, cell := range order {
			levels[cell].Rate *= 1.1
		}
		sound(order, passages, levels, fluxes, lines, ordinates, vectors, x, y, z)
	}
}

func TestDamagedKernelIsCaught(t *testing.T) {
	for _, name := range Workloads() {
		t.Run(name, func(t *testing.T) {
			options, sound := quick(name), simd.Available()[0]
			if err := must(Run(t.Context(), options)).Err(); err != nil {
				t.Fatal(err)
			}
			widest, four := *sound.Widest, *sound.Narrowest
			damages()[name](&widest, widest)
			damages()[name](&four, four)
			options.Kernels, options.Peak = &simd.Set{Name: sound.Name, Widest: &widest, Narrowest: &four}, true
			report := must(Run(t.Context(), options))
			result := report.Backends[0].Results[0]
			if result.Base.Valid || result.Base.Seconds != 0 || result.Peak != nil || report.Err() == nil {
				t.Errorf("the damage goes unseen: %+v", result.Base)
			}
			t.Log(report.Err())
			if !strings.Contains(report.String(), "INVALID") {
				t.Errorf("the text does not tell:\n%s", report)
			}
		})
	}
}

func TestEveryRunIsValidatedAndTheMedianCounts(t *testing.T) {
	s, calls := setup{Machine: must(compute.MachineOptions{}.Choose())}, 0
	p := &problem{solve: func(context.Context, setup) (outcome, error) {
		calls++
		return outcome{checks: []Check{near("x", []float64{1, 1, 1, 1, 1, math.NaN()}[calls-1], 1, 0.1, "")}}, nil
	}}
	timing := timer{}.measure(t.Context(), p, s)
	runs := timing.Runs
	if !timing.Valid || len(runs) != 3 ||
		timing.Seconds != max(min(runs[0], runs[1]), min(max(runs[0], runs[1]), runs[2])) {
		t.Errorf("three sound runs give %+v", timing)
	}
	timing = (timer{}).measure(t.Context(), p, s)
	if timing.Valid {
		t.Error("a third run that gives NaN is valid")
	}
}

func TestScoreIsThatOfTheFirstEightWorkloads(t *testing.T) {
	var results []Result
	for i, w := range workloads() {
		results = append(results, Result{Base: &Timing{Valid: true, Seconds: w.reference/[]float64{8, 2}[i%2] + 1e-15}})
		results[i].Base.rate(w.reference, 0)
	}
	for _, some := range [][]Result{results, results[:8]} {
		if got := score(some, Result.base); got == nil || !(math.Abs(*got-4) <= 1e-12) {
			t.Errorf("%d ratios of 8 and 2 score %v", len(some), got)
		}
	}
	if score(results[1:], Result.base) != nil {
		t.Error("there is a score without one workload")
	}
	for _, i := range []int{3, 9} {
		spoilt := slices.Clone(results)
		spoilt[i].Base = &Timing{}
		if score(spoilt, Result.base) != nil {
			t.Errorf("there is a score with an invalid run of workload %d", i)
		}
	}
}

func TestNewWorkloadsLeaveComparisonsAsTheyWere(t *testing.T) {
	const stored = "testdata/format1.json"
	var dirs [2]string
	for i := range dirs {
		report := must(Read(stored))
		b := report.Backends[0]
		b.Results = append(b.Results, Result{Name: "fit", Base: &Timing{Valid: true, Seconds: float64(1 + i)}})
		dirs[i] = t.TempDir()
		if err := report.Write(dirs[i]); err != nil {
			t.Fatal(err)
		}
	}
	for pair, rows := range map[[2]string]int{{stored, dirs[1]}: 8, {dirs[1], stored}: 8, dirs: 9} {
		m := must(Compare(pair[0], pair[1])).Pairs[0]
		if len(m.Results) != rows || *m.Speedup != 1 || rows == 9 && m.Results[8].Speedup != 0.5 {
			t.Errorf("%q gives %+v", pair, m)
		}
	}
}

func TestReportIsStoredAndShown(t *testing.T) {
	options, dir := quick("rates-small", "linpack"), t.TempDir()
	options.Peak = true
	report := must(Run(t.Context(), options))
	report.System.Processor = `<script>alert("x")</script>`
	if err := errors.Join(report.Err(), report.Write(dir)); err != nil {
		t.Fatal(err)
	}
	stored := must(Read(dir))
	if !reflect.DeepEqual(stored.Backends, report.Backends) || stored.String() != report.String() {
		t.Errorf("it is read back as\n%s", stored)
	}
	seen := browsertest.Open(t, must(os.ReadFile(filepath.Join(dir, "bench.html"))))
	for _, want := range []string{
		report.System.Processor, "No base score", "No peak score", "ShengBTE 1.5.1", "scaled residual",
	} {
		if !strings.Contains(seen.Text, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

// testdata/format1.json is as the first release wrote it, and must never be edited.
func TestCompare(t *testing.T) {
	const stored = "testdata/format1.json"
	text, changed := string(must(os.ReadFile(stored))), filepath.Join(t.TempDir(), "changed.json")
	compare := func(content string) (*Comparison, error) {
		if err := os.WriteFile(changed, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return Compare(stored, changed)
	}
	asPowerShellSaves := must(
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n")))
	pairs := must(compare(asPowerShellSaves)).Pairs
	if len(pairs) != 2 || len(pairs[0].Results) != 8 || *pairs[0].Speedup != 1 {
		t.Errorf("against itself: %+v", pairs)
	}
	faster, dir := must(Read(stored)), t.TempDir()
	faster.Backends[0].Name = "cuda"
	faster.Backends[0].Results[0].Base.Seconds /= 256
	faster.Backends[0].Results[1].Peak = &Timing{Fault: "wrong"}
	if err := faster.Write(dir); err != nil {
		t.Fatal(err)
	}
	c := must(Compare(stored, dir))
	if !(math.Abs(*c.Pairs[0].Speedup-2) <= 1e-14) || c.Pairs[1].Speedup != nil ||
		!strings.Contains(c.String(), "cpu against cuda, base") {
		t.Errorf("against a faster card:\n%s", c)
	}
	for want, content := range map[string]string{
		"reads up to 1":  strings.Replace(text, `"format": 1`, `"format": 2`, 1),
		`size "huge"`:    strings.Replace(text, `"size": "`, `"size": "huge", "was": "`, 1),
		"unexpected EOF": text[:len(text)/2], "is no report": `{"format": 1, "edition": 1, "backends": [null]}`,
	} {
		var refusal *badinput.Error
		if _, err := compare(content); !errors.As(err, &refusal) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCardPeak(t *testing.T) {
	if err := spinSource().CheckPTX(); err != nil {
		t.Error(err)
	}
	for _, kind := range gpu.Kinds() {
		t.Run(string(kind), func(t *testing.T) {
			if flops, err := cardPeak(gputest.First(t, kind)); err != nil || flops <= 0 {
				t.Error(flops, err)
			}
		})
	}
}
