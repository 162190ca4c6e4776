package three

import (
	"github.com/umklapp-bte/umklapp/internal/fourier"
	"github.com/umklapp-bte/umklapp/internal/memory"
	"github.com/umklapp-bte/umklapp/internal/scatter"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

// member is what a bundle holds for each of its tasks. Arrays of float64 hold a vector for each element.
type member struct {
	*scatter.Task
	frequencies [simd.MaxLanes]float64 // of the task's bands; NaN if one does not scatter
	cursor      *fourier.LineCursor    // nil for the phase space alone

	list            []simd.BundleProcess // of the pairs in hand
	deltas, squares []float64
	sums            [][]float64 // [temperature][band of the task][simd.BundleTotals]
}

func (b *bundle) newMember() *member {
	processes := b.bundleSizes(b.partners.RecordSize).processes
	m := &member{
		list:    make([]simd.BundleProcess, processes),
		deltas:  memory.Floats(processes * b.kernels.Lanes),
		squares: memory.Floats(processes * b.kernels.Lanes),
	}
	if b.coupling != nil {
		m.cursor = b.coupling.real.NewLineCursor(b.taskModes(), b.kernels)
	}
	return m
}

// join adds a task, before any pair is pushed. Its modes scatter where their frequencies are not NaN.
// allowed lists those, and is not empty. tiles are those of the Fourier series.
func (b *bundle) join(task *scatter.Task, frequencies *[simd.MaxLanes]float64, allowed, tiles []float64) {
	count := len(b.members)
	if count == 0 {
		b.low, b.high = allowed[0], allowed[0]
	}
	b.low, b.high = min(b.low, allowed[0]), max(b.high, allowed[len(allowed)-1])
	if count == len(b.made) {
		b.made = append(b.made, b.newMember())
	}
	b.members = b.made[:count+1]
	m := b.members[count]
	m.Task, m.frequencies = task, *frequencies
	for len(m.sums) < len(task.Occupations) {
		m.sums = append(m.sums, memory.Floats(b.taskModes()*simd.BundleTotals*b.kernels.Lanes))
	}
	for _, sums := range m.sums {
		clear(sums)
	}
	if m.cursor != nil {
		m.cursor.Start(task.Kernels, tiles, len(task.Energy))
	}
}

// handIn adds the sums, which have so many lanes, to the task's totals.
func (m *member) handIn(lanes int) {
	for t := range m.Occupations {
		for mode := range m.Energy {
			add := func(to, total int) {
				for _, sum := range m.sums[t][(mode*simd.BundleTotals+total)*lanes:][:lanes] {
					m.Totals[to*m.Kernels.Lanes+mode] += sum
				}
			}
			for emits := range 2 {
				if t == 0 {
					add(deltasOfAbsorption+emits, simd.TotalDelta+emits)
				}
				add(t*thermalTotals+weightedAbsorption+emits, simd.TotalWeighted+emits)
				add(t*thermalTotals+rateOfAbsorption+emits, simd.TotalRate+emits)
			}
			add(t*thermalTotals+normalRate, simd.TotalNormal)
		}
	}
}
