package plan

import (
	"os"
	"strings"
	"testing"

	"github.com/umklapp-bte/umklapp/internal/crystal"
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/model"
)

func cubic() *model.Material {
	return &model.Material{
		Cell:       &crystal.Cell{Lattice: linalg.Identity().Scale(0.3), Atoms: []crystal.Atom{{Mass: 40}}},
		Third:      []crystal.Triplet{},
		Dielectric: &crystal.Dielectric{},
		Source:     model.Source{Hashes: map[string]string{"file": "00"}},
	}
}

func settle(t *testing.T, material *model.Material, options Options) *Plan {
	t.Helper()
	p, err := New(material, Standard(material), options, nil)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestEveryOptionIsDescribed(t *testing.T) {
	page, err := os.ReadFile("../../docs/options.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, o := range Describe() {
		if !strings.HasPrefix(o.Comment, o.Field+" ") || !strings.HasSuffix(o.Comment, ".") {
			t.Errorf("%s needs a comment of whole sentences that begins with its name, and has %q", o.Field, o.Comment)
		} else if !strings.Contains(strings.ReplaceAll(string(page), `\|`, "|"), o.Meaning()[1:]) {
			t.Errorf("docs/options.md is out of date on %s: run go generate ./internal/plan", o.Field)
		}
	}
}

func TestTheHashFollowsWhatDecidesTheRates(t *testing.T) {
	plain := settle(t, cubic(), Options{})
	for _, same := range []Options{
		{Threads: 7}, {Memory: 1 << 30}, {Backends: []string{"cpu"}}, {Strict: true}, {Sizes: []float64{10}},
		{Grid: plain.Grid, Isotopes: new(false)}, {Precision: "double"}, {FourPhonon: new(false)},
	} {
		if settle(t, cubic(), same).Hash() != plain.Hash() {
			t.Errorf("%+v changes the hash", same)
		}
	}
	otherFile, corrected := cubic(), cubic()
	otherFile.Source.Hashes["file"] = "01"
	corrected.Corrections = []string{"charges"}
	seen := map[Hash]bool{plain.Hash(): true}
	for i, p := range []*Plan{
		settle(t, otherFile, Options{}),
		settle(t, corrected, Options{}),
		settle(t, cubic(), Options{Grid: [3]int{4, 4, 4}}),
		settle(t, cubic(), Options{Temperatures: []float64{300.0000001}}),
		settle(t, cubic(), Options{Sigma: 0.1}),
		settle(t, cubic(), Options{Sigma: 0.2}),
		settle(t, cubic(), Options{Isotopes: new(true)}),
		settle(t, cubic(), Options{Symmetrize: true}),
	} {
		if seen[p.Hash()] {
			t.Errorf("plan %d has the hash of an earlier one", i)
		}
		seen[p.Hash()] = true
	}
	if _, exists := plain.ReleaseHash(); !exists {
		t.Error("a plain run has no checkpoint of the release")
	}
	if _, exists := settle(t, corrected, Options{}).ReleaseHash(); exists {
		t.Error("a corrected material would take the release's checkpoint")
	}
}

func TestAPlanSharesNothingWithItsOptions(t *testing.T) {
	options := Options{Temperatures: []float64{100}, Sizes: []float64{10}, Isotopes: new(true)}
	p := settle(t, cubic(), options)
	options.Temperatures[0], options.Sizes[0], *options.Isotopes = 200, 20, false
	if p.Temperatures[0] != 100 || p.Sizes[0] != 10 || !*p.Isotopes {
		t.Errorf("the plan has changed to %+v", p.Options)
	}
}
