package crystal

// Parts points into a block of anharmonic constants of either order. Its first atom is in cell 0.
type Parts struct {
	Atoms []int
	Cells [][3]int  // of all atoms but the first, in lattice vectors
	Phi   []float64 // eV/Åⁿ for n atoms; the last atom's axis runs fastest
}

// Block is a pointer to a Triplet or a Quartet, for code that treats both orders alike.
type Block[B any] interface {
	*B
	// Parts points into the block.
	Parts() Parts
}

// Parts points into the block.
func (t *Triplet) Parts() Parts { return Parts{t.Atoms[:], t.Cells[:], t.Phi[:]} }

// Parts points into the block.
func (q *Quartet) Parts() Parts { return Parts{q.Atoms[:], q.Cells[:], q.Phi[:]} }

// BlockKey tells which atoms a block couples: the first one's number, then the number and cell of each other one.
type BlockKey [13]int32

// Key names the block's first so many atoms.
func (p Parts) Key(atoms int) (key BlockKey) {
	key[0] = int32(p.Atoms[0])
	for i, c := range p.Cells[:atoms-1] {
		copy(key[4*i+1:], []int32{int32(p.Atoms[i+1]), int32(c[0]), int32(c[1]), int32(c[2])})
	}
	return key
}

// Permutation reorders the atoms of blocks.
type Permutation struct {
	order    []int
	Elements []int // element x of the image is element Elements[x] of the block
}

// NewPermutation puts a block's atom order[i] in place i.
func NewPermutation(order ...int) Permutation {
	p := Permutation{order: order, Elements: []int{0}}
	for _, from := range order {
		stride := 1
		for range len(order) - 1 - from {
			stride *= 3
		}
		var longer []int
		for _, x := range p.Elements {
			longer = append(longer, x, x+stride, x+2*stride)
		}
		p.Elements = longer
	}
	return p
}

// Apply sets image, which is another block, to what should equal the block with its atoms in the new order.
func (p Permutation) Apply(image, block Parts) {
	var cells [4][3]int
	copy(cells[1:], block.Cells)
	origin := cells[p.order[0]]
	for place, from := range p.order {
		image.Atoms[place] = block.Atoms[from]
		if place > 0 {
			image.Cells[place-1] = [3]int{
				cells[from][0] - origin[0], cells[from][1] - origin[1], cells[from][2] - origin[2],
			}
		}
	}
	for x, from := range p.Elements {
		image.Phi[x] = block.Phi[from]
	}
}

// Move sets the atoms and the cells of image, which is another block, to the moved ones.
func (m *Motion) Move(image, block Parts) {
	for i, atom := range block.Atoms {
		image.Atoms[i] = m.Atoms[atom]
		if i > 0 {
			image.Cells[i-1] = m.cell(atom, block.Atoms[0], block.Cells[i-1])
		}
	}
}

// Apply moves a block, and sets the image to Σ S_αi S_βj … Φ_ij….
func (m *Motion) Apply(image, block Parts) {
	m.Move(image, block)
	var old [81]float64
	s, third := &m.Cartesian, len(block.Phi)/3
	copy(image.Phi, block.Phi)
	for range block.Atoms { // each pass rotates the last index and makes it the first
		copy(old[:], image.Phi)
		for i := range third {
			x, y, z := old[3*i], old[3*i+1], old[3*i+2]
			for alpha := range 3 {
				image.Phi[third*alpha+i] = s[alpha][0]*x + s[alpha][1]*y + s[alpha][2]*z
			}
		}
	}
}
