package umklapp_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/umklapp-bte/umklapp"
	"github.com/umklapp-bte/umklapp/internal/example"
	"github.com/umklapp-bte/umklapp/internal/gpu"
	"github.com/umklapp-bte/umklapp/internal/gpu/gputest"
)

// writePolytype returns a new folder with 4H silicon, which has eight atoms.
func writePolytype(t *testing.T) string {
	t.Helper()
	files, err := example.PolytypeFiles(4)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestSinglePrecision(t *testing.T) {
	dir, options := writePolytype(t), onCPU()
	options.Grid, options.Threads = [3]int{3, 3, 2}, 1
	double := solve(t, dir, options)
	options.Precision = "single"
	single := solve(t, dir, options)
	checkSameKappa(t, single, double, 1e-6)
	const rates = "T300K/BTE.w_anharmonic"
	if written(t, single)[rates] == written(t, double)[rates] {
		t.Error("the rates have all the digits of double precision")
	}
	options.Threads = 3
	checkSameBytes(t, written(t, solve(t, dir, options)), written(t, single), "")

	// A card keeps double precision, and must still pass its check against the cores.
	gputest.Each(t, func(t *testing.T, info gpu.Info) {
		options.Backends = []string{string(info.Kind)}
		checkSameKappa(t, solve(t, dir, options), double, 1e-9)
	})
}

func TestASmallCellKeepsDoublePrecision(t *testing.T) {
	dir := newSample(t).write(t)
	asked := umklapp.Options{Precision: "single", Backends: onCPU().Backends}
	checkSameKappa(t, solve(t, dir, asked), solve(t, dir, onCPU()), 0)
}
