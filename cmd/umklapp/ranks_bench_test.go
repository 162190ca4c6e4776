package main

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/umklapp-bte/umklapp/internal/mpi/mpitest"
)

// BenchmarkTwoRanks times whole jobs on GaAs at 24³, with one rank and with two in turn, and sets the medians side by
// side. Each rank has one thread. It needs two idle cores. Jobs that only print the version tell what the launcher and
// the library cost, and so the speedup at best, if all else were shared evenly.
func BenchmarkTwoRanks(b *testing.B) {
	if os.Getenv("UMKLAPP_CASES") == "" {
		b.Skip("UMKLAPP_CASES is not set")
	}
	dir := filepath.Join(os.Getenv("UMKLAPP_CASES"), "gaas")
	for _, launcher := range mpitest.Launchers() {
		b.Run(string(launcher), func(b *testing.B) {
			timed := func(ranks int, args ...string) float64 {
				job := launch(b, launcher, ranks, args...)
				began := time.Now()
				if got := job.finish(b); got.status != 0 {
					b.Fatalf("got %+v", got)
				}
				return time.Since(began).Seconds()
			}
			var whole, empty [2][]float64
			for b.Loop() {
				for i := range whole {
					empty[i] = append(empty[i], timed(1+i, "--version"))
					whole[i] = append(whole[i],
						timed(1+i, "run", dir, "--grid", "24,24,24", "--threads", "1", "--out", b.TempDir()))
				}
			}
			median := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
			one, two := median(whole[0]), median(whole[1])
			b.ReportMetric(one, "s/one")
			b.ReportMetric(two, "s/two")
			b.ReportMetric(median(empty[0]), "s/empty-one")
			b.ReportMetric(median(empty[1]), "s/empty-two")
			b.ReportMetric(one/two, "speedup")
			b.ReportMetric(one/((one-median(empty[0]))/2+median(empty[1])), "at-best")
		})
	}
}
