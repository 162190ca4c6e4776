package fourier

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/umklapp-bte/umklapp/internal/simd"
)

func TestCursorMatchesTheDirectSum(t *testing.T) {
	const slots = 5 // the last stays empty
	size, random := [3]int{5, 1, 4}, rand.New(rand.NewPCG(1, 2))
	keys, values := make([]Key, 60), make([]float64, 60)
	for i := range keys {
		keys[i] = Key{[3]int{random.IntN(9) - 4, random.IntN(3) - 1, random.IntN(15) - 7}, random.IntN(slots - 1)}
		values[i] = random.Float64()
	}
	series, tileOf := New(size, slots, keys)
	kernels := simd.Available()[0].Widest
	tile := 18 * kernels.Lanes
	tiles := make([]float64, tile*series.Tiles)
	for i, value := range values {
		tiles[tile*int(tileOf[i])] += value
	}
	cursor := series.NewCursor(kernels.Lanes)
	cursor.Start(kernels, tiles)
	for range 50 {
		k := [3]int{random.IntN(size[0]), 0, random.IntN(size[2])}
		var want [slots]complex128
		for i, key := range keys {
			turns := float64(k[0]*key.Cell[0])/5 + float64(k[2]*key.Cell[2])/4
			want[key.Slot] += cmplx.Rect(values[i], -2*math.Pi*turns)
		}
		sums := cursor.At(k)
		for slot := range slots {
			if got := complex(sums[slot*tile], sums[slot*tile+kernels.Lanes]); !(cmplx.Abs(got-want[slot]) <= 1e-12) {
				t.Fatalf("slot %d at %v is %v, want %v", slot, k, got, want[slot])
			}
		}
	}
}

func TestASweepChangesNoDigit(t *testing.T) {
	size, random := [3]int{12, 2, 2}, rand.New(rand.NewPCG(3, 4))
	keys := make([]Key, 200)
	for i := range keys {
		keys[i] = Key{[3]int{random.IntN(9), random.IntN(2), random.IntN(2)}, random.IntN(3)}
	}
	series, _ := New(size, 3, keys)
	if series.Ahead() == 1 {
		t.Fatal("the series is too short to be summed ahead")
	}
	kernels := simd.Available()[0].Widest
	tiles := make([]float64, 18*kernels.Lanes*series.Tiles)
	for i := range tiles {
		tiles[i] = random.Float64()
	}
	plain, sweep := series.NewCursor(kernels.Lanes), series.NewSweep(kernels.Lanes)
	plain.Start(kernels, tiles)
	sweep.Start(kernels, tiles)
	for point := 0; point < 200; point += random.IntN(3) {
		k := [3]int{point % 12, point / 12 % 2, point / 24 % 2}
		got := sweep.At(k)
		if !slices.Equal(got, plain.At(k)) {
			t.Fatalf("the sums at %v differ", k)
		}
		clear(got) // a caller may change them
	}
}

// The terms of a line, times the basis along it, are the cursor's sums: on an even grid, and on a shifted box.
func TestALineCursorMatchesTheCursor(t *testing.T) {
	const slots, used = 3, 3
	size, random := [3]int{6, 4, 5}, rand.New(rand.NewPCG(5, 6))
	keys := make([]Key, 80)
	for i := range keys {
		keys[i] = Key{[3]int{random.IntN(9) - 4, random.IntN(7) - 3, random.IntN(5) - 2}, random.IntN(slots)}
	}
	onGrid, _ := New(size, slots, keys)
	free, _ := NewFree(slots, keys)
	origin, divisions := [3]float64{0.1, -0.23, 0.4}, [3]int{12, 8, 6}
	set := simd.Available()[0]
	kernels := set.Narrowest
	for series, plane := range map[*Series]*RealSeries{
		onGrid:                           onGrid.Real(),
		free.On(origin, divisions, size): free.Real().On(origin, divisions, size),
	} {
		tiles := make([]float64, 18*kernels.Lanes*series.Tiles)
		for i := range tiles {
			tiles[i] = random.Float64()
		}
		plain, lines := series.NewCursor(kernels.Lanes), plane.NewLineCursor(used, set.Widest)
		plain.Start(kernels, tiles)
		lines.Start(kernels, tiles, used)
		along, starts := &plane.Axes[0], Starts(plane.Axes[0].Counts)
		for range 40 {
			k := [3]int{random.IntN(size[0]), random.IntN(size[1]), random.IntN(size[2])}
			slot, lane, element := random.IntN(slots), random.IntN(used), random.IntN(18)
			terms := lines.Lines[lines.Line(k):]
			got := 0.0
			for n := int(starts[slot]); n < int(starts[slot+1]); n++ {
				got += along.Basis[k[0]*along.Stride+int(along.Functions[n])] * terms[n*lines.Pitch+18*lane+element]
			}
			if want := plain.At(k)[(18*slot+element)*kernels.Lanes+lane]; !(math.Abs(got-want) <= 1e-12) {
				t.Fatalf("slot %d at %v has %g, want %g", slot, k, got, want)
			}
		}
	}
}
