package four

import (
	"context"
	"math"
	"slices"
	"time"
	"unsafe"

	"github.com/umklapp-bte/umklapp/internal/compute"
	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/scatter"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

// Needs is scatter.Scatterer.Needs. A target sizes one sample for all the temperatures of a pass.
func (s *scatterer) Needs(temperatures, threads, ranks int) scatter.Needs {
	needs := s.needs(s.first, temperatures, threads, ranks)
	if s.counting != nil {
		counting := s.needs(sum{design: *s.counting, countOnly: true}, 1, threads, ranks)
		needs.PerThread = max(needs.PerThread, counting.PerThread)
	}
	needs.Threads = compute.MaxThreads
	needs.Phonons = 4
	needs.Undivided = s.TargetError != 0
	return needs
}

func (p *problem) needs(what sum, temperatures, threads, ranks int) scatter.Needs {
	s := p.newSweep(what)
	s.factors = make([][][2]float64, temperatures)
	modes := len(p.partners)
	needs := scatter.Needs{
		// The sums, their copy in the checkpoint, a quarter as much for the deviations and the rates, the occupations,
		// and the problem's tables.
		Shared:    int64(18*s.sumsFor(len(s.chunks)*p.stars()) + modes*(32*temperatures+int(unsafe.Sizeof(partner{})))),
		PerThread: s.starBytes(),
	}
	if tails := p.combinations(); s.byLines {
		fixed, _ := s.lineBytes()
		needs.PerThread += fixed
	} else if s.design.exact() {
		needs.PerThread += int64(tailBytes * tails)
	} else {
		needs.PerThread += int64(tailBytes * min(tails, leastThinning*max(s.design.draws, targetDraws)))
	}
	needs.Shared += p.tableBytes()
	needs.PerThread += 4 * signs * energyBins
	needs.PerThread += 3 * s.featureBytes()
	if folding := s.folding; folding != nil {
		needs.Operator = int64(temperatures) * folding.Bytes() / int64(ranks)
		needs.PerThread += int64(8 * (3*p.modes.Bands*folding.Columns + temperatures*modes*p.kernels.Lanes))
	}
	needs.Useful = needs.Operator + int64(threads*(s.mostTogether(threads*ranks)-1))*s.starBytes()
	return needs
}

// tableBytes is the size of the constants and their phases.
func (p *problem) tableBytes() int64 {
	if p.coupling == nil {
		return 0
	}
	bytes := 8*len(p.coupling.phi) + 16*(len(p.coupling.phases)+len(p.coupling.apart))
	if r := p.realForm; r != nil {
		bytes += 16*(len(r.vectors)+len(r.apart)) + len(r.isReal)
	}
	if m := p.matrixForm; m != nil {
		bytes += 16 * len(m.vectors)
	}
	return int64(bytes)
}

// tailBytes covers a combination's tails in every list, with their bins.
const tailBytes = 3*int(unsafe.Sizeof(tail{})) + 8

// featureBytes is the size of the features of one star's heads.
func (s *sweep) featureBytes() int64 {
	if !s.coupled {
		return 0
	}
	floats := s.coupling.strips * 6 * s.kernels.Lanes
	if s.realForm != nil && !s.byLines {
		floats += 2 * s.realForm.width()
	}
	return int64(8 * s.modes.Bands * s.modes.Bands * floats)
}

// starBytes is what a worker needs for each star of a task.
func (s *sweep) starBytes() int64 {
	n, temperatures := s.modes.Bands, len(s.factors)
	floats := 3*n*n*s.kernels.Lanes + n*channels*totalsFor(temperatures)*(s.kernels.Lanes+1) + s.sumsFor(1)
	if s.folding != nil {
		floats += temperatures * len(s.partners) * n
	}
	_, inLines := s.lineBytes()
	return s.featureBytes() + inLines + int64(8*floats+5*n*n*int(unsafe.Sizeof(simd.LeadingPair{})))
}

const (
	// taskBytes is the memory past which longer tasks gain nothing: the tails then cost little beside the heads.
	taskBytes = 64 << 20
	// A task with fewer heads than leastHeads spends over a seventh of its time on listing the tails once more. Down to
	// that, tasks are cut so that each worker gets tasksPerWorker, which lets a faster one take more, and so that a
	// kill loses little: taskWork, in heads × tails × features, takes a core some ten seconds.
	leastHeads     = 512
	tasksPerWorker = 4
	taskWork       = 2e12
)

// mostTogether is the best number of stars in a task. The more, the fewer times each tail is listed.
func (s *sweep) mostTogether(workers int) int {
	heads, chunks := s.modes.Bands*s.modes.Bands, len(s.chunks)
	tails := float64(len(s.chunks[0])) * float64(s.combinations())
	if d := s.design; !d.exact() {
		tails = 2 * float64(slices.Max(d.visits)) * float64(d.draws)
	}
	most := int(min(float64(s.stars()), taskWork/(float64(heads*max(1, s.features()))*tails)))
	if workers > 1 {
		most = min(most, linalg.CeilDiv(chunks*s.stars(), tasksPerWorker*workers))
	}
	most = min(max(most, linalg.CeilDiv(leastHeads, heads)), int(max(1, taskBytes/s.starBytes())))
	runs := linalg.CeilDiv(s.stars(), most)
	if chunks < tasksPerWorker*workers { // equal workers should get as many tasks
		runs = linalg.CeilDiv(linalg.CeilDiv(chunks*runs, workers)*workers, chunks)
	}
	return linalg.CeilDiv(s.stars(), runs)
}

// fit sets the length of the tasks, and returns the bytes that are left for the operator.
// The tasks get what the operator does not need, and at least a quarter.
func (s *sweep) fit(threads, ranks int, bytes int64) int64 {
	forTasks, perStar := bytes, int64(threads)*s.starBytes()
	if s.folding != nil {
		forTasks = max(bytes/4, bytes-int64(len(s.factors))*s.folding.Bytes()/int64(ranks))
	}
	s.together = int(min(int64(s.mostTogether(threads*ranks)), 1+forTasks/perStar))
	return bytes - int64(s.together-1)*perStar
}

// Timing goes on for so long, or for so many visits.
const (
	timingTime   = 400 * time.Millisecond
	timingVisits = 32
)

// keptShare is the part of its memory that a pass leaves for the rows, at least. See fit.
const keptShare = 0.75

// Predict is scatter.Scatterer.Predict.
func (s *scatterer) Predict(ctx context.Context, request scatter.Request, cores, ranks int) scatter.Prediction {
	p := scatter.Prediction{PassSeconds: s.time(ctx, request, s.first, cores, ranks), Working: request.Memory}
	if rows := s.Needs(len(request.Thermals), request.Threads, ranks).Operator; rows > request.Memory {
		p.Recomputed = 1 - keptShare*float64(request.Memory)/float64(rows)
	}
	if s.counting != nil {
		request.Thermals = request.Thermals[:1]
		p.OnceSeconds = s.time(ctx, request, sum{design: *s.counting, countOnly: true}, cores, ranks)
	}
	if s.TargetError != 0 {
		s.note("the time is that of the first sample, whose error tells how many more --target-error needs")
	}
	return p
}

// time measures how many seconds a pass takes on ranks with so many cores like this machine's.
// It times a few visits, from all over the grid.
func (p *problem) time(ctx context.Context, request scatter.Request, what sum, cores, ranks int) float64 {
	what.thermals = request.Thermals
	s := p.newSweep(what)
	s.fit(request.Threads, ranks, request.Memory)
	pieces := make([]int, len(s.chunks)*p.stars())
	for i := range pieces {
		pieces[i] = i
	}
	tasks, c := s.tasks(pieces), newCore(s)
	w, points := s.newWorker(c), p.modes.Grid.Points()
	visits := 0.0 // in the mean task
	for _, chunk := range s.chunks {
		switch d := s.design; {
		case d.exact():
			visits += float64(len(chunk))
		case p.within(chunk, d).exact():
			visits += float64(p.combinations()) / float64(sampledCost*d.draws)
		default:
			visits += 2 * float64(d.visits[0])
		}
	}
	visits /= float64(len(s.chunks))
	c.begin(s.together * p.modes.Bands)
	limited, cancel := context.WithTimeout(ctx, 4*timingTime)
	defer cancel()
	var took time.Duration
	done := 0.0
	for i := 0; i <= timingVisits && took < timingTime && limited.Err() == nil; i++ {
		_, place := math.Modf(float64(i+1) * math.Phi)
		began := time.Now()
		w.task = tasks[i%len(tasks)]
		// The first visit only warms the memory, unless it is long.
		w.visit(limited, int(place*float64(points)), 0, 0)
		if i > 0 || time.Since(began) > timingTime {
			took += time.Since(began)
			done += c.share
		}
	}
	return took.Seconds() / max(done,
		math.SmallestNonzeroFloat32) * visits * float64(linalg.CeilDiv(len(tasks), cores*ranks))
}
