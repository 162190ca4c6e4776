package simd

// SingleKernels find the amplitudes of a large cell in single precision. Their vectors are Lanes complex64s, which take
// half the room and half the instructions of a complex vector. The twin states each contract.
type SingleKernels struct {
	ProjectSingle func(out, room []complex64, in []float64, scalars []complex64, rows [][2]int32, n, strips int)
	SquaredSingle func(out []float64, in, scalars []complex64, list []Process, n int)
}

func conjugate(z complex64) complex64 { return complex(real(z), -imag(z)) }

// ProjectSingle is Project for the rows of some pairs, which may name one row twice. room takes one strip of in.
func (t twin) ProjectSingle(out, room []complex64, in []float64, scalars []complex64, rows [][2]int32, n, strips int) {
	lanes := int(t)
	size := 3 * lanes
	for s := range strips {
		for x := range n * size {
			vector := in[(s*3*n+x/lanes)*2*lanes:]
			room[x] = complex(float32(vector[x%lanes]), float32(vector[lanes+x%lanes]))
		}
		for _, pair := range rows {
			for _, j := range pair {
				sum := out[(int(j)*strips+s)*size:][:size]
				clear(sum)
				for beta, z := range scalars[int(j)*n:][:n] {
					for x, phi := range room[beta*size:][:size] {
						sum[x] += phi * conjugate(z)
					}
				}
			}
		}
	}
}

// SquaredSingle is SquaredAmplitudes with one run.
func (t twin) SquaredSingle(out []float64, in, scalars []complex64, list []Process, n int) {
	lanes := int(t)
	for p := range list {
		row := in[int(list[p].Row)*n*lanes:]
		for l := range lanes {
			var sum complex64
			for gamma, z := range scalars[int(list[p].Column)*n:][:n] {
				sum += row[gamma*lanes+l] * conjugate(z)
			}
			re, im := float64(real(sum)), float64(imag(sum))
			out[p*lanes+l] = re*re + im*im
		}
	}
}
