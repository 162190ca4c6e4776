package device

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestASeriesReadsACrystalOnce(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "silicon")
	if err := os.CopyFS(dir, os.DirFS("../../testdata/shengbte/reference")); err != nil {
		t.Fatal(err)
	}
	heat := func(ctx context.Context, temperature, length int, axes string) (float64, error) {
		path := file(t, fmt.Sprint("temperature = ", temperature), bothWalls,
			fmt.Sprintf(`material = [{name = "a", folder = %q, axes = %s}]`, filepath.ToSlash(dir), axes),
			fmt.Sprintf(`box = [{material = "a", x = [0, %d]}]`, length))
		r, err := Run(ctx, read(t, path), machine(t), Options{Directions: 32, Groups: 4})
		if err != nil {
			return 0, err
		}
		return r.Boltzmann.Heat, nil
	}
	const straight, turned = "[[1, 0, 0], [0, 1, 0], [0, 0, 1]]", "[[1, 1, 0], [-1, 1, 0], [0, 0, 1]]"
	want := map[string]float64{}
	for _, axes := range []string{straight, turned} {
		want[axes], _ = heat(t.Context(), 300, 10, axes)
	}
	series := WithCache(t.Context())
	if _, err := heat(series, 300, 1000, straight); err != nil || want[straight] == want[turned] {
		t.Fatal(want, err)
	}
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	for _, axes := range []string{straight, turned, straight} {
		if got, err := heat(series, 300, 10, axes); err != nil || got != want[axes] {
			t.Errorf("along %s the heat flow is %g, %v; want %g", axes, got, err, want[axes])
		}
	}
	if _, err := heat(series, 310, 10, straight); err == nil {
		t.Error("another temperature takes the phonons of 300 K")
	}
}
