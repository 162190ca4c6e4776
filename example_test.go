package umklapp_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/umklapp-bte/umklapp"
)

func Example() {
	dir, err := os.MkdirTemp("", "silicon")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := umklapp.WriteExample("silicon", dir); err != nil {
		log.Fatal(err)
	}

	material, err := umklapp.Load(dir) // any folder with ShengBTE's or phono3py's inputs
	if err != nil {
		log.Fatal(err)
	}
	result, err := material.Solve(context.Background(), umklapp.Options{Temperatures: []float64{300, 600}})
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range result.Conductivities {
		fmt.Printf("%g K: κ = %.0f W/(m K), %.0f in the RTA\n", c.Temperature, c.Kappa[0][0], c.RTA[0][0])
	}
	if err := result.Write(filepath.Join(dir, "results")); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 300 K: κ = 257 W/(m K), 238 in the RTA
	// 600 K: κ = 129 W/(m K), 117 in the RTA
}

// must ends the program on an error.
func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// silicon loads the example. A material does not need its folder afterwards.
func silicon() *umklapp.Material {
	dir := must(os.MkdirTemp("", "silicon"))
	defer func() { _ = os.RemoveAll(dir) }()
	return must(umklapp.Load(must(dir, umklapp.WriteExample("silicon", dir))))
}

func ExampleMaterial_Solve_films() {
	options := umklapp.Options{Sizes: []float64{100, 1000}, FilmNormal: [3]float64{0, 0, 1}}
	sizes := must(silicon().Solve(context.Background(), options)).Conductivities[0].Sizes
	for i, size := range sizes.Sizes {
		film := sizes.Films[0]
		fmt.Printf("%g nm: %.0f W/(m K) in the plane, %.0f across, %.0f in grains\n",
			size, film.InPlane[i][0][0], film.Across[i], sizes.Grains[i][0][0])
	}
	// Output:
	// 100 nm: 135 W/(m K) in the plane, 58 across, 74 in grains
	// 1000 nm: 220 W/(m K) in the plane, 167 across, 186 in grains
}

func ExampleResult_Modes() {
	result := must(silicon().Solve(context.Background(), umklapp.Options{}))
	var all, acoustic, far float64
	for _, mode := range result.Modes(300) {
		all += mode.Kappa[0][0]
		if mode.Band < 3 {
			acoustic += mode.Kappa[0][0]
		}
		if mode.FreePath > 1000 {
			far += mode.Kappa[0][0]
		}
	}
	fmt.Printf("Of %.0f W/(m K), acoustic modes carry %.0f%%, and those that fly over 1 µm %.0f%%.\n",
		all, 100*acoustic/all, 100*far/all)
	// Output:
	// Of 257 W/(m K), acoustic modes carry 96%, and those that fly over 1 µm 16%.
}

func ExampleMaterial_Check() {
	diagnosis := must(silicon().Check(context.Background(), umklapp.Options{}))
	fmt.Println("space group", diagnosis.SpaceGroup, "with", len(diagnosis.Warnings), "warnings")
	// Output: space group 227 with 0 warnings
}

func ExampleMaterial_Converge() {
	options := umklapp.Options{Grid: [3]int{4, 4, 4}, Temperatures: []float64{600}}
	found := must(silicon().Converge(context.Background(), options, umklapp.Refinement{Tolerance: 0.2}))
	for _, limit := range found.Limits {
		fmt.Printf("κ = %.0f ± %.0f W/(m K); settled: %v\n",
			limit.Kappa[0][0], limit.Uncertainty[0][0], found.Converged)
	}
	// Output:
	// κ = 153 ± 10 W/(m K); settled: true
}

func ExampleInputError() {
	_, err := silicon().Solve(context.Background(), umklapp.Options{Integration: "simpson"})
	if fault, ok := errors.AsType[*umklapp.InputError](err); ok {
		fmt.Println(fault.Problem)
		fmt.Println(fault.Remedy)
	}
	// Output:
	// there is no integration "simpson"
	// use adaptive, gaussian or tetrahedron
}
