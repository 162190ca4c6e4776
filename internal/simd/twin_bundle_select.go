package simd

import "math"

// The kernels of this file find the processes of a bundle that conserve energy, and their δ.

// listWindows goes through the bands j of one, the bands k of two and the channels, and lists those whose window
// meets [low, high] in some lane. The n-th listed has the n-th window. What follows the listed ones means nothing.
// window gives a lane's middle and its reach² before the channel's factor, from the two records.
func (t twin) listWindows(
	list []BundleProcess, windows, one, two, channels []float64, bands, record int, low, high float64,
	window func(one, two []float64, channel int) (shift, reach float64),
) (n int) {
	lanes := int(t)
	signOne, signTwo := [Channels]float64{1, -1, 1}, [Channels]float64{1, 1, -1}
	for j := range bands {
		for k := range bands {
			for channel := range Channels {
				found := 0
				for l := range lanes {
					first, second := one[j*record*lanes+l:], two[k*record*lanes+l:]
					centre := signOne[channel]*first[0] + signTwo[channel]*second[0]
					shift, reach := window(first, second, channel)
					reach *= channels[(channel*ChannelVectors+ChannelReach)*lanes+l]
					middle := centre + shift
					out := windows[n*WindowVectors*lanes+l:]
					out[WindowMiddle*lanes] = middle
					out[WindowReach*lanes] = reach
					out[WindowCentre*lanes] = centre
					if gap := max(low-middle, middle-high, 0); gap*gap < reach {
						found = 1
					}
				}
				list[n] = BundleProcess{One: uint8(j), Two: uint8(k), Channel: uint8(channel), Window: uint16(n)}
				n += found
			}
		}
	}
	return n
}

// GaussianWindows lists the pairs of bands and the channels that may conserve energy with some ω in [low, high], and
// returns how many. The n-th has the n-th window, whose middle is s₁ω₁ + s₂ω₂ and whose reach² is the channel's factor
// times the σ² of SelectGaussians. one and two hold a GaussianRecord for each band, with a vector for each number.
// If mirrored, two holds those at −q₂. list and windows need room for every pair and channel.
func (t twin) GaussianWindows(
	list []BundleProcess, windows, one, two, channels []float64, bands int, mirrored bool,
	low, high, fixed float64, largest bool, _ []float64,
) int {
	const forth, back = 1, 1 + GaussianRecord/2
	lanes := int(t)
	rowOne, rowTwo := [Channels]int{forth, back, forth}, [Channels]int{forth, forth, back}
	if mirrored {
		rowTwo = [Channels]int{back, back, forth}
	}
	window := func(one, two []float64, channel int) (shift, variance float64) {
		variance = fixed
		for axis := range 3 {
			apart := one[(rowOne[channel]+axis)*lanes] - two[(rowTwo[channel]+axis)*lanes]
			if largest {
				variance = max(variance, apart*apart)
			} else {
				variance += apart * apart
			}
		}
		return 0, variance
	}
	return t.listWindows(list, windows, one, two, channels, bands, GaussianRecord, low, high, window)
}

// TetrahedronWindows is GaussianWindows with a TetrahedronRecord for each band. A window's middle and its reach before
// the channel's factor span the values of s₁ω₁ + s₂ω₂ at the point and its neighbours.
func (t twin) TetrahedronWindows(
	list []BundleProcess, windows, one, two, channels []float64, bands int, mirrored bool,
	low, high float64, _ []float64,
) int {
	lanes := int(t)
	signOne, signTwo := [Channels]float64{1, -1, 1}, [Channels]float64{1, 1, -1}
	window := func(one, two []float64, channel int) (shift, reach float64) {
		var least, most float64
		for n := range Neighbours {
			back := (n + Neighbours/2) % Neighbours
			if mirrored {
				back = n
			}
			rise := signOne[channel]*one[RisePlace(n)*lanes] + signTwo[channel]*two[RisePlace(back)*lanes]
			least, most = min(least, rise), max(most, rise)
		}
		half := (most - least) / 2
		return (most + least) / 2, half * half
	}
	return t.listWindows(list, windows, one, two, channels, bands, TetrahedronRecord, low, high, window)
}

// SelectInWindows lists, for each of omegas in turn, the candidates whose window holds it in some lane, and returns how
// many. The n-th candidate has the n-th window. A NaN selects none. list needs room for them all.
func (t twin) SelectInWindows(list, candidates []BundleProcess, windows, omegas []float64) (n int) {
	lanes := int(t)
	for mode, omega := range omegas {
		for w, process := range candidates {
			window := windows[w*WindowVectors*lanes:]
			for l := range lanes {
				if apart := omega - window[WindowMiddle*lanes+l]; apart*apart < window[WindowReach*lanes+l] {
					process.Lanes |= 1 << l
				}
			}
			process.Mode = uint8(mode)
			list[n] = process
			if process.Lanes != 0 {
				n++
			}
		}
	}
	return n
}

// BundleGaussians sets vector p of deltas to δ = exp(−Δ²/σ²)/(σ√π) inside the window of process p, and to 0 outside.
// Δ is omegas[Mode] minus the window's middle, and σ its reach over cut ≤ MaxCut.
func (t twin) BundleGaussians(deltas, windows, omegas []float64, list []BundleProcess, cut float64) {
	lanes := int(t)
	for p, process := range list {
		window := windows[int(process.Window)*WindowVectors*lanes:]
		for l := range lanes {
			mismatch, reach := omegas[process.Mode]-window[WindowMiddle*lanes+l], window[WindowReach*lanes+l]
			delta := 0.0
			if mismatch*mismatch < reach {
				inverse := cut / math.Sqrt(reach)
				x := mismatch * inverse
				delta = math.Exp(-x*x) * inverse / math.SqrtPi
			}
			deltas[p*lanes+l] = delta
		}
	}
}

// BundleTetrahedra sets vector p of deltas to δ = Σ CornerWeight/6 over the 24 tetrahedra in the Lanes of process p,
// and to 0 in the others. At the point, f is the window's centre minus omegas[Mode]. Its rises in lane l come from the
// records starts[l] + One and starts[Lanes + l] + Two, times s₁ and s₂. If mirrored, the second is that at −q₂.
func (t twin) BundleTetrahedra(
	deltas, windows, omegas, channels []float64, list []BundleProcess, records []float64, starts []int,
	mirrored bool, _ []float64,
) {
	lanes := int(t)
	for p, process := range list {
		channel := channels[int(process.Channel)*ChannelVectors*lanes:]
		for l := range lanes {
			deltas[p*lanes+l] = 0
			if process.Lanes>>l&1 == 0 {
				continue
			}
			own := windows[(int(process.Window)*WindowVectors+WindowCentre)*lanes+l] - omegas[process.Mode]
			one := records[(starts[l]+int(process.One))*TetrahedronRecord:]
			two := records[(starts[lanes+l]+int(process.Two))*TetrahedronRecord:]
			signOne, signTwo := channel[ChannelSignOne*lanes], channel[ChannelSignTwo*lanes]
			deltas[p*lanes+l] = sumTetrahedra(own, signOne, one, signTwo, two, mirrored) / 6
		}
	}
}
