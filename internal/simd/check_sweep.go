package simd

import "unsafe"

// asRecords returns the memory of some numbers as structures of them.
func asRecords[T Cell | Tally](numbers []float64) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(&numbers[0])), 8*len(numbers)/int(unsafe.Sizeof(*new(T))))
}

// sweep exercises SweepRows on rows of so many cells, in each octant, with and without fixups.
func (s *sample) sweep(k *Kernels, cells, directions int) {
	const cellNumbers, tallyNumbers = int(unsafe.Sizeof(Cell{}) / 8), int(unsafe.Sizeof(Tally{}) / 8)
	lanes, faces := k.Lanes, cells*directions
	for variant := range 16 {
		rows := Rows{
			Cells:   asRecords[Cell](s.floats(cells * lanes * cellNumbers)),
			Tallies: asRecords[Tally](s.output("SweepRows", cells*lanes*tallyNumbers)),
			X:       s.output("SweepRows", directions*lanes), Y: s.output("SweepRows", faces*lanes),
			Z: s.output("SweepRows", faces*lanes), Entering: s.floats(faces), Leaving: s.output("SweepRows", faces),
			Last: s.IntN(lanes), Length: cells, Fresh: variant%3 == 0, Fixups: variant / 8 * (1<<lanes - 1),
		}
		for i := range rows.Cells {
			rows.Cells[i].Total += 2
		}
		for l, row := range s.Perm(lanes) {
			rows.Starts[l] = row * cells
		}
		for d := range rows.Signs {
			rows.Signs[d] = variant>>d&1*2 - 1
			rows.Widths[d] = 1 + s.Float64()
		}
		for range directions {
			c := [3]float64(s.floats(3))
			rows.Beams = append(rows.Beams, Beam{c, c[0] + c[1] + c[2], s.Float64()})
		}
		k.SweepRows(&rows)
	}
}
