// Package transient finds a linear system's response in time from few samples of its transfer function.
//
// The samples lie on a line s = σ + iω, and are added wherever a rational fit to the earlier ones mispredicts them.
// The fit is a sum of decaying exponentials in time, so its response to a step or a pulse is exact.
package transient

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/umklapp-bte/umklapp/internal/model"
)

const (
	// noise is the relative error that a sample may have.
	noise = 1e-5
	// reach is the highest ω that is sampled, times the shortest time.
	reach = 60
	// widestRange is the largest ratio of times that one fit serves.
	widestRange = 1e9
	// The first samples are so many to a decade of ω, and at least so many in all.
	firstPerDecade, leastFirst = 2, 10
	// mostSamples ends the search.
	mostSamples = 160
)

// Unsettled is the error of a response that missed its tolerance. It comes with the best values that were found.
type Unsettled struct {
	Samples  int
	Estimate float64 // of the error, over the largest response
}

func (u *Unsettled) Error() string {
	return fmt.Sprintf("the response in time is still uncertain by %s of its peak after %d frequencies",
		model.Percent(u.Estimate), u.Samples)
}

// Respond returns values[time][observable], the response to a unit drive that starts at time 0 and lasts for the pulse,
// or for ever if that is 0. The times are positive and rising. The transfer function gives each observable's Laplace
// transform over that of the drive. It is called only where Re s > 0 and Im s ≥ 0, in runs of rising or falling Im s.
//
// The error is within the tolerance times the largest value of all. If a pulse has died away before the first time,
// the samples' noise sets a floor to it. If the tolerance is missed, the values come with an [*Unsettled].
func Respond(ctx context.Context, transfer func(s complex128) ([]complex128, error), times []float64,
	pulse, tolerance float64,
) (values [][]float64, err error) {
	var unsettled error
	for len(times) > 0 {
		count, _ := slices.BinarySearch(times, times[0]*widestRange)
		search := newSearch(transfer, times[:max(count, 1)], pulse, tolerance)
		part, err := search.run(ctx)
		if part == nil {
			return nil, err
		}
		unsettled = cmp.Or(unsettled, err)
		values = append(values, part...)
		times = times[len(part):]
	}
	return values, unsettled
}

// sample is the transfer function at one s.
type sample struct {
	s      complex128
	values []complex128 // [observable]
	weight float64      // makes an error here a share of the response in time
	missed float64      // the weighted error with which it was predicted, or 0 once a neighbour has been added
}

// search is the state of the sampling.
type search struct {
	transfer         func(complex128) ([]complex128, error)
	times            []float64
	pulse, tolerance float64
	shortest         float64 // time since the drive last switched
	sigma            float64
	scale            float64  // a rough size of the response, from the samples alone
	samples          []sample // by rising ω
}

func newSearch(transfer func(complex128) ([]complex128, error), times []float64, pulse, tolerance float64) *search {
	s := &search{transfer: transfer, times: times, pulse: pulse, tolerance: tolerance}
	s.sigma = 1 / times[len(times)-1]
	s.shortest = times[0]
	for _, t := range times {
		if since := sinceEnd(t, pulse); since > 0 {
			s.shortest = min(s.shortest, max(since, 1e-6*t))
		}
	}
	return s
}

// sinceEnd is the time since a pulse ended, or 0. Times that differ by rounding alone count as one.
func sinceEnd(t, pulse float64) float64 {
	if pulse == 0 || t-pulse < 1e-12*pulse {
		return 0
	}
	return t - pulse
}

func (s *search) run(ctx context.Context) ([][]float64, error) {
	if err := s.add(ctx, s.firstFrequencies()); err != nil {
		return nil, err
	}
	if s.scale == 0 {
		return (&rational{terms: make([][]float64, len(s.samples[0].values))}).respond(s.times, s.pulse), nil
	}
	target := max(s.tolerance/50, 2*noise)
	model := fit(s.samples, target, nil)
	threshold := 0.0 // so that every gap is halved once
	for round := 0; ; round++ {
		frequencies := s.besideMisses(threshold)
		if round%2 == 0 {
			slices.Reverse(frequencies)
		}
		if err := s.add(ctx, frequencies); err != nil {
			return nil, err
		}
		worst := s.judge(model, frequencies)
		before := model.respond(s.times, s.pulse)
		model = fit(s.samples, target, model)
		values := model.respond(s.times, s.pulse)
		change, largest := compare(values, before)
		allowed := max(s.tolerance*largest/2, 10*noise*s.scale)
		// Samples that are noisier than they should be cannot be predicted better than they are fitted.
		allowed = max(allowed, min(5*model.worstMiss(s.samples), s.tolerance)*s.scale)
		uncertainty := max(change, worst*s.scale)
		if uncertainty <= allowed {
			return values, nil
		}
		if len(s.samples) >= mostSamples {
			return values, &Unsettled{len(s.samples), uncertainty / largest}
		}
		threshold = min(worst/2, max(worst/10, allowed/s.scale))
	}
}

// firstFrequencies are 0, and then evenly spaced in ln ω.
func (s *search) firstFrequencies() []float64 {
	ratio := reach / s.shortest / s.sigma
	steps := max(math.Ceil(firstPerDecade*math.Log10(ratio)), leastFirst)
	frequencies := []float64{0}
	for k := 0.0; k <= steps; k++ {
		frequencies = append(frequencies, s.sigma*math.Pow(ratio, k/steps))
	}
	return frequencies
}

// besideMisses returns the middles of the gaps beside each sample that was missed by the threshold or more.
func (s *search) besideMisses(threshold float64) (frequencies []float64) {
	for i := 1; i < len(s.samples); i++ {
		low, high := s.samples[i-1], s.samples[i]
		if max(low.missed, high.missed) >= threshold {
			middle := math.Sqrt(imag(low.s) * imag(high.s))
			frequencies = append(frequencies, cmp.Or(middle, imag(high.s)/2))
		}
	}
	for i := range s.samples {
		if s.samples[i].missed >= threshold {
			s.samples[i].missed = 0
		}
	}
	return frequencies
}

// add samples the transfer function at each ω in turn, and weighs all samples anew.
func (s *search) add(ctx context.Context, frequencies []float64) error {
	for _, omega := range frequencies {
		if err := ctx.Err(); err != nil {
			return err
		}
		at := complex(s.sigma, omega)
		values, err := s.transfer(at)
		if err != nil {
			return err
		}
		for _, value := range values {
			if cmplx.IsNaN(value) || cmplx.IsInf(value) {
				return fmt.Errorf("the transfer function is %v at s = %.4g/s", value, at)
			}
			s.scale = max(s.scale, cmplx.Abs(value)*s.influence(at))
		}
		s.samples = append(s.samples, sample{s: at, values: slices.Clone(values)})
	}
	slices.SortFunc(s.samples, func(a, b sample) int { return cmp.Compare(imag(a.s), imag(b.s)) })
	for i := range s.samples {
		s.samples[i].weight = s.influence(s.samples[i].s) / s.scale
	}
	return nil
}

// influence is about the most that a unit change of the transfer function, over an octave, changes the response.
func (s *search) influence(at complex128) float64 {
	size := cmplx.Abs(at)
	influence := min(1, 4/(size*s.shortest))
	if s.pulse > 0 {
		influence *= min(1, min(size, 4/s.shortest)*s.pulse)
	}
	return influence
}

// judge notes how far a model misses the newest samples, and returns the worst miss that is not yet followed up.
func (s *search) judge(model *rational, newest []float64) (worst float64) {
	for i := range s.samples {
		if at := &s.samples[i]; slices.Contains(newest, imag(at.s)) {
			at.missed = model.miss(at)
		}
		worst = max(worst, s.samples[i].missed)
	}
	return worst
}

// compare returns the largest difference between two responses, and the largest value of the first.
func compare(a, b [][]float64) (difference, largest float64) {
	for i := range a {
		for k, value := range a[i] {
			difference = max(difference, math.Abs(value-b[i][k]))
			largest = max(largest, math.Abs(value))
		}
	}
	return difference, largest
}
