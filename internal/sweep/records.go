package sweep

import (
	"unsafe"

	"github.com/umklapp-bte/umklapp/internal/memory"
)

// record is a structure of float64s.
type record interface{ Cell | Tally | Scattering }

// records returns n > 0 zeroed ones, with room for some more, aligned and paged as memory.Floats does.
func records[T record](n, spare int) []T {
	floats := memory.Floats((n + spare) * int(unsafe.Sizeof(*new(T))) / 8)
	return unsafe.Slice((*T)(unsafe.Pointer(&floats[0])), n+spare)[:n]
}
