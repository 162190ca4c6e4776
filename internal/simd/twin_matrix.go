package simd

// Group is a set of points that FoldStars sums into Dimension columns for each band, which may be none.
type Group struct{ Members, Dimension int32 }

// Member is a pair of points ±q of a group, and which factors it has. Those of the Opposite point are negated.
type Member struct{ Point, Opposite, Factor int32 }

// FoldAhead is how many members must follow those of the groups. They are read to fetch their rows into the cache.
const FoldAhead = 24

// FoldStars goes through the groups, the bands j and c < dimension·Dimension ≤ 9, and writes the vector
// Σ_members factors[Factor][c] × (rows[Point][j] − rows[Opposite][j]) at every height-th element of out.
// With height < Lanes each vector covers the spare lanes of the one before, so out needs room for the last one's.
// It leaves the members' rows at 0. bands is a multiple of 3.
func (t twin) FoldStars(
	out, rows []float64, groups []Group, members []Member, factors [][9]float64, bands, dimension, height int,
) {
	lanes, at := int(t), 0
	for _, group := range groups {
		wanted := dimension * int(group.Dimension)
		for j := range bands {
			var sums [9][MaxLanes]float64
			for _, member := range members[:group.Members] {
				point := rows[(int(member.Point)*bands+j)*lanes:][:lanes]
				opposite := rows[(int(member.Opposite)*bands+j)*lanes:][:lanes]
				for c, factor := range factors[member.Factor][:wanted] {
					for l := range point {
						sums[c][l] += factor * (point[l] - opposite[l])
					}
				}
				clear(point)
				clear(opposite)
			}
			for c := range wanted {
				copy(out[at:][:lanes], sums[c][:])
				at += height
			}
		}
		members = members[group.Members:]
	}
}

// The shapes of the two matrix products.
const (
	MatVecHeight  = 3  // the rows of MatVec, in vectors
	MatMulColumns = 12 // right-hand sides in MatMul
)

// MatVec sets y[r] = Σ_n values[n·height + r] x[columns[n]], for r < MatVecHeight·Lanes. Rows from height on mean
// nothing.
func (t twin) MatVec(y, values, x []float64, columns []int32, height int) {
	y = y[:MatVecHeight*int(t)]
	clear(y)
	for n, column := range columns {
		for r, value := range values[n*height:][:len(y)] {
			y[r] += value * x[column]
		}
	}
}

// MatMul sets y[c][r] = Σ_n values[n·height + r] x[columns[n]·stride + c], for c < MatMulColumns and r < height.
// The height is at most Lanes, and the other lanes of y mean nothing.
func (t twin) MatMul(y, values, x []float64, columns []int32, height, stride int) {
	lanes := int(t)
	clear(y[:MatMulColumns*lanes])
	for n, column := range columns {
		for c, factor := range x[int(column)*stride:][:MatMulColumns] {
			sum := y[c*lanes:][:lanes]
			for r, value := range values[n*height:][:height] {
				sum[r] += value * factor
			}
		}
	}
}
