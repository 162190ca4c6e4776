package device

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/umklapp-bte/umklapp/internal/badinput"
)

func TestRefusalsComeBeforeAnyWork(t *testing.T) {
	const (
		bar    = `box = [{material = "grey", x = [0, 100]}]`
		cube   = `box = [{material = "grey", x = [0, 100], y = [0, 100], z = [0, 100]}]`
		broken = `box = [{material = "grey", x = [0, 100]}, {material = "void", x = [40, 60]}]`
		source = `source = [{power = 1, x = [0, 10]}]`
		shiny  = `, {side = "y", type = "reflecting", specularity = 0.5}`
		drop   = `{side = "x", type = "periodic", drop = 1}`
	)
	for _, c := range []struct {
		line  int
		words string
		lines []string
	}{
		{4, "no heat sink", []string{greyMaterial, bar, source}},
		{0, "no heat sink", []string{greyMaterial, bar}},
		{4, "no heat sink", []string{greyMaterial, bar, source, "wall = [" + drop + "]"}},
		{3, "cut off", []string{greyMaterial, broken, source, "wall = [" + coldWall + "]"}},
		{4, "no heat flows", []string{greyMaterial, broken, bothWalls}},
		{4, "no heat flows", []string{greyMaterial, bar, "wall = [" + coldWall + "]"}},
		{4, "no solid carries", []string{greyMaterial, broken, "wall = [" + drop + "]"}},
		{4, "makes x periodic", []string{greyMaterial, bar, "wall = [" + drop + ", " + coldWall + "]"}},
		{4, "cannot repeat", []string{
			greyMaterial, cube, "wall = [" + drop + `, {side = "y", type = "isothermal", temperature = 300}]`,
		}},
		{4, "covers no surface",
			[]string{greyMaterial, bar, `wall = [{x = 50, type = "isothermal", temperature = 300}]`}},
		{4, "holds no solid", []string{greyMaterial, bar, `source = [{power = 1, x = [200, 300]}]`, bothWalls}},
		{3, "nothing solid", []string{
			greyMaterial, `box = [{material = "grey", x = [0, 1]}, {material = "void", x = [0, 1]}]`, bothWalls,
		}},
		{2, "no folder", []string{`material = [{name = "grey", folder = "absent"}]`, bar, bothWalls}},
		{2, "no scattering rates at 300 K", []string{`material = [{name = "grey", folder = "."}]`, bar, bothWalls}},
		{5, "too large for memory", []string{greyMaterial, cube, bothWalls, "grid = {coarsest = 1e-5}"}},
		{5, "too large for memory", []string{greyMaterial, cube, bothWalls, "grid = {coarsest = 0.2}"}},
		{5, "fewer directions",
			[]string{greyMaterial, cube, "wall = [" + hotWall + ", " + coldWall + shiny + "]",
				"grid = {coarsest = 1.5}", "solver = {directions = 8192}"}},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		cancel() // any solver would fail with this
		m := machine(t)
		m.Memory = 1 << 30
		_, err := Run(ctx, read(t, file(t, c.lines...)), m, Options{})
		bad, ok := errors.AsType[*badinput.Error](err)
		if !ok || bad.Line != c.line || !strings.Contains(bad.Error(), c.words) {
			t.Errorf("%q gives %v, want %q at line %d", c.lines, err, c.words, c.line)
		}
	}
}

// No coarser grid can stand in for this one, since its planes are all faces.
func TestManyBoxesAreRefusedWithoutALayout(t *testing.T) {
	boxes := []string{`{material = "grey", x = [0, 200], y = [0, 200], z = [0, 200]}`}
	for i := 1; i < 120; i += 2 {
		span := fmt.Sprintf("[%d, %d]", i, i+1)
		boxes = append(boxes, fmt.Sprintf(`{material = "void", x = %s, y = %[1]s, z = %[1]s}`, span))
	}
	m := machine(t)
	m.Memory = 1 << 30
	// With no wall, a layout would be refused for its lack of a heat sink.
	_, err := Run(t.Context(), read(t, file(t, greyMaterial, "box = ["+strings.Join(boxes, ", ")+"]")), m, Options{})
	if !isRefusal(err) || !strings.Contains(err.Error(), "cells need at least") {
		t.Errorf("got %v", err)
	}
}
