package memory

import "unsafe"

const (
	cacheLine = 64
	hugePage  = 2 << 20
	// A virtual machine that has handed its free memory back takes 5 ms to get a huge page,
	// which a short run would feel.
	leastForHugePages = 2 * hugePage
)

// Floats returns n zeros that start on a cache line, so that no vector straddles two.
// A large array is put on huge pages where the system has them: it then takes far fewer page faults to fill.
func Floats(n int) []float64 {
	align := cacheLine
	if 8*n >= leastForHugePages {
		align = hugePage
	}
	buffer := make([]float64, n+align/8)
	skip := int(-uintptr(unsafe.Pointer(&buffer[0])) % uintptr(align) / 8)
	floats := buffer[skip : skip+n : skip+n]
	if align == hugePage {
		adviseHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&floats[0])), 8*n))
	}
	return floats
}

// Parts returns the same memory as the real and the imaginary part of each number in turn.
func Parts(numbers []complex128) []float64 { return AsFloats(numbers) }

// AsFloats returns the same memory as numbers. T must consist of float64s alone.
func AsFloats[T any](values []T) []float64 {
	return unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(values))), len(Bytes(values))/8)
}

// Complexes is Floats for n > 0 complex numbers.
func Complexes(n int) []complex128 {
	return unsafe.Slice((*complex128)(unsafe.Pointer(&Floats(2 * n)[0])), n)
}

// Singles is Complexes in single precision.
func Singles(n int) []complex64 {
	return unsafe.Slice((*complex64)(unsafe.Pointer(&Floats(n)[0])), n)
}

// Bytes returns the same memory as bytes.
func Bytes[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(values[0])))
}
