package simd

// A record is what energy conservation needs to know of one partner mode, in whole lines of the cache.
// Its first half is ω and some numbers that belong to q. Its second half is 1/ω and the same numbers at −q.
// A mode that takes part in no process has NaN for ω, and 0 for 1/ω.
const (
	// GaussianRecord is the size of one whose numbers are the three components of the adaptive width.
	GaussianRecord = 8
	// TetrahedronRecord is the size of one whose numbers are the rises of ω to the first seven neighbours.
	// At −q, those are its rises to the other seven.
	TetrahedronRecord = 2 + Neighbours
)

// RisePlace is where a record has the rise to a neighbour.
func RisePlace(neighbour int) int { return 1 + neighbour + neighbour/(Neighbours/2) }
