package simd

// singles takes small whole numbers, for which single precision is exact in any order.
func (s *sample) singles(k *Kernels, atoms int, list []Process) {
	bands := 3 * atoms
	whole := func() float64 { return float64(s.IntN(7) - 3) }
	number := func() complex64 { return complex64(complex(whole(), whole())) }
	scalars, projected := fill(bands*bands, number), fill((bands*bands+1)*k.Lanes, number)
	rows := fill(len(list), func() [2]int32 { return [2]int32{s.below(bands), s.below(bands)} })
	room := make([]complex64, 3*bands*k.Lanes)
	k.ProjectSingle(projected, room, fill(2*k.Lanes*bands*bands, whole), scalars, rows, bands, atoms)
	parts := s.output("ProjectSingle", 2*len(projected))
	for i, z := range projected {
		parts[2*i], parts[2*i+1] = float64(real(z)), float64(imag(z))
	}
	k.SquaredSingle(s.output("SquaredSingle", len(list)*k.Lanes), projected, scalars, list, bands)
}
