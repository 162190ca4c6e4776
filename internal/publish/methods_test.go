package publish

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/umklapp-bte/umklapp/internal/bulk"
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/plan"
)

func paragraphOf(output *bulk.Output) string {
	return strings.Join(page{output}.methods().sentences, " ")
}

func TestTheMethodsFollowTheSettings(t *testing.T) {
	for _, test := range []struct {
		options    plan.Options
		says, lack string
	}{
		{plan.Options{}, "solved in full", "tetrahedron"},
		{plan.Options{Solver: "rta", Sigma: 0.5}, "standard deviation 0.5 THz", "solved in full"},
		{plan.Options{Integration: plan.Tetrahedron, Isotopes: new(false)}, "tetrahedron", "Tamura"},
		{plan.Options{Integration: plan.Tetrahedron}, "Tamura", "ShengBTE"},
		{plan.Options{Grid: [3]int{4, 4, 1}, Thickness: 0.2}, "a layer 0.2 nm thick", "Four-phonon"},
		{plan.Options{Sizes: []float64{10, 200}}, "10 and 200 nm", "nanowires"},
		{plan.Options{Conventions: plan.FourPhononConventions}, "largest change", "Four-phonon"},
		{plan.Options{Conventions: plan.FourPhononConventions, Sigma: 0.5}, "lifetimes only", "adaptive"},
	} {
		test.options.Grid = cmp.Or(test.options.Grid, [3]int{3, 3, 3})
		paragraph := paragraphOf(solvedSilicon(t, test.options))
		if !strings.Contains(paragraph, test.says) || strings.Contains(paragraph, test.lack) {
			t.Errorf("want %q and not %q in: %s", test.says, test.lack, paragraph)
		}
	}
}

// sample returns a value of a type that is made of the number n, and so differs for each n.
func sample(kind reflect.Type, n int) reflect.Value {
	value := reflect.New(kind).Elem()
	switch kind.Kind() {
	case reflect.Bool:
		value.SetBool(n%2 == 1)
	case reflect.String:
		value.SetString(fmt.Sprint(n))
	case reflect.Pointer:
		value.Set(sample(kind.Elem(), n).Addr())
	case reflect.Slice:
		value.Set(reflect.Append(value, sample(kind.Elem(), n)))
	case reflect.Array:
		for i := range kind.Len() {
			value.Index(i).Set(sample(kind.Elem(), n))
		}
	default:
		value.Set(reflect.ValueOf(n).Convert(kind))
	}
	return value
}

// Every setting that umklapp.json records must have a say in the paragraph, so that a new one cannot be forgotten.
func TestEverySettingReachesTheMethods(t *testing.T) {
	silent := []string{
		"Threads", "Memory", "MaxIter", // they change no digit
		"Nonanalytic", "Espresso", // Polar and the material say what they did
		"Order", "Cutoff", "Bodies", "FitMethod", // the fit's own record says what they did
		"Ticks", "Samples3", "Samples3PhaseSpace", "Samples4PhaseSpace", // they leave κ and the rates alone
	}
	output := solvedSilicon(t, plan.Options{Grid: [3]int{3, 3, 3}})
	output.Temperatures[0].Solution.KappaError = &linalg.Mat3{} // as if the rates were sampled
	var settings []reflect.StructField
	for _, group := range []reflect.Type{reflect.TypeFor[plan.Options](), reflect.TypeFor[plan.FileSettings]()} {
		settings = slices.AppendSeq(settings, group.Fields())
	}
	settings = slices.DeleteFunc(settings, func(field reflect.StructField) bool {
		return field.Tag.Get("json") == "-" || slices.Contains(silent, field.Name)
	})

	// Some settings speak only beside others, so each is tried alone, and with all the rest turned on.
	plain, busy, fixed := *output.Plan, *output.Plan, *output.Plan
	for _, field := range settings {
		if own := reflect.ValueOf(&busy).Elem().FieldByName(field.Name); own.IsZero() {
			own.Set(sample(field.Type, 1))
		}
	}
	busy.OnlyHarmonic = false
	fixed.FourPhonon, fixed.Integration = new(true), plan.Gaussian
	for _, field := range settings {
		values := []reflect.Value{sample(field.Type, 2), sample(field.Type, 3)}
		if choices, listed := field.Tag.Lookup("choices"); listed {
			values = nil
			for choice := range strings.SplitSeq(choices, ",") {
				values = append(values, reflect.ValueOf(choice))
			}
		}
		heard := false
		for _, p := range []plan.Plan{plain, busy, fixed} {
			paragraphs := map[string]bool{}
			for _, value := range values {
				reflect.ValueOf(&p).Elem().FieldByName(field.Name).Set(value)
				output.Plan = &p
				paragraphs[paragraphOf(output)] = true
			}
			heard = heard || len(paragraphs) > 1
		}
		if !heard {
			t.Errorf("the methods paragraph says nothing of %s", field.Name)
		}
	}
}
