package device

import (
	"context"

	"github.com/umklapp-bte/umklapp/internal/format/devicefile"
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/model"
)

// crystalCache keeps each crystal from one run of a series to the next, by the name of its material. It holds only the
// last temperature and frame of each, so a series over those takes no more memory than one run.
type crystalCache map[string]*cachedCrystal

// cachedCrystal is what a material's bulk results gave at one temperature.
type cachedCrystal struct {
	phonons  *model.AtTemperature
	frame    linalg.Mat3
	spectrum *spectrum // in that frame; nil until it is asked for
	kappa    *kappaTable
}

type cacheKey struct{}

// WithCache returns a context in which runs read each crystal once. They must follow one another, and their devices
// may differ only in numbers.
func WithCache(ctx context.Context) context.Context {
	return context.WithValue(ctx, cacheKey{}, crystalCache{})
}

// cacheOf returns that of a series, or else an empty one.
func cacheOf(ctx context.Context) crystalCache {
	if cache, found := ctx.Value(cacheKey{}).(crystalCache); found {
		return cache
	}
	return crystalCache{}
}

// cached returns a material's bulk results at the file's temperature, and reads them if the cache lacks them.
func (r *run) cached(cache crystalCache, m devicefile.Material) (*cachedCrystal, error) {
	if c := cache[m.Name]; c != nil && c.phonons.Temperature == r.file.Temperature {
		return c, nil
	}
	phonons, err := r.phononsOf(m)
	if err != nil {
		return nil, err
	}
	cache[m.Name] = &cachedCrystal{phonons: phonons, kappa: r.kappaTableOf(m)}
	return cache[m.Name], nil
}

// spectrumIn returns the modes in a frame, whose rows are the device's axes in the crystal's.
func (c *cachedCrystal) spectrumIn(frame linalg.Mat3) *spectrum {
	if c.spectrum == nil || c.frame != frame {
		c.frame, c.spectrum = frame, newSpectrum(c.phonons, frame)
	}
	return c.spectrum
}
