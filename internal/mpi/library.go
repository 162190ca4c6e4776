package mpi

import (
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/umklapp-bte/umklapp/internal/gpu/dynlib"
)

// frameBytes is where a message is split. MPI's counts overflow at 2 GiB, and a network is at full speed long before.
const frameBytes = 4 << 20

// frame heads each piece of a message. The piece is as long as the message and frameBytes allow.
type frame struct{ from, tag, length, offset int }

const headBytes = int(unsafe.Sizeof(frame{}))

// library is the Link through a real MPI. One thread makes all calls, and between them looks for messages.
//
// All data passes through MPI's own memory. A network card remembers the pages that it has sent from,
// and would not hear of it when Go gives them back to the system.
type library struct {
	functions
	constants
	place   Place
	calls   chan func()
	awake   chan struct{}
	waiters atomic.Int32

	// The rest belongs to the thread.
	deliver    func(Message) // nil while no message is looked for
	inbound    transfer
	outbound   []transfer     // oldest first
	unfinished map[int][]byte // by sender: a message whose last frame is yet to come
	lastEvent  time.Time
	done       int32
}

// transfer is a frame on its way.
type transfer struct {
	head    *frame
	request handle
}

func (t *transfer) piece() []byte {
	bytes := min(frameBytes, t.head.length-t.head.offset)
	return unsafe.Slice((*byte)(unsafe.Pointer(t.head)), headBytes+bytes)[headBytes:]
}

func load(name string) (*library, error) {
	l := &library{calls: make(chan func(), 1), awake: make(chan struct{}, 1), unfinished: map[int][]byte{}}
	if err := dynlib.Bind(&l.functions, name); err != nil {
		return nil, err
	}
	var err error
	l.constants, err = constantsOf(name)
	return l, err
}

func (l *library) start() (err error) {
	go l.serve()
	l.do(func() {
		if status := l.InitThread(0, 0, l.threadFunneled, new(int32)); status != 0 {
			err = fmt.Errorf("MPI_Init_thread fails with status %d", status)
			return
		}
		var rank, size, nodeSize int32
		var node handle
		l.Rank(l.world, &rank)
		l.Size(l.world, &size)
		l.SplitType(l.world, l.typeShared, rank, l.infoNull, &node)
		l.Size(node, &nodeSize)
		l.place = Place{Rank: int(rank), Size: int(size), Node: make([]int, nodeSize)}
		width := int32(unsafe.Sizeof(l.place.Rank))
		l.Allgather(&l.place.Rank, width, l.byte, &l.place.Node[0], width, l.byte, node)
	})
	return err
}

func (l *library) do(call func()) {
	done := make(chan struct{})
	l.calls <- func() {
		defer close(done)
		call()
	}
	<-done
}

// MPI's own waits spin, on a core that the work needs. Here a wait sleeps for a share of the time so far,
// and so ends little later than it could.
const (
	sleepShare    = 8
	shortestSleep = 50 * time.Microsecond
	longestSleep  = time.Millisecond
	idleInterval  = 10 * time.Millisecond // between looks, while nobody waits for a message
)

// serve is the thread. It outlives Close, since the library may have handlers on it.
func (l *library) serve() {
	runtime.LockOSThread()
	for {
		if l.deliver != nil {
			l.poll()
		}
		if len(l.calls) == 0 && l.deliver != nil && l.busy() {
			l.pause()
			continue
		}
		select {
		case call := <-l.calls:
			call()
			l.lastEvent = time.Now()
		case <-l.awake:
			l.lastEvent = time.Now()
		case <-time.After(idleInterval):
		}
	}
}

// busy reports whether a goroutine waits for a message, or an urgent one is still on its way out.
func (l *library) busy() bool {
	isUrgent := func(t transfer) bool { return urgent(t.head.tag) }
	return l.waiters.Load() > 0 || slices.ContainsFunc(l.outbound, isUrgent)
}

func (l *library) pause() {
	pause := time.Since(l.lastEvent) / sleepShare
	if pause < shortestSleep && l.waiters.Load() > 0 {
		l.Yield()
	} else {
		l.Sleep(uint32(min(max(pause, shortestSleep), longestSleep).Microseconds()))
	}
}

func (l *library) finished(request *handle) bool {
	l.Test(request, &l.done, l.statusIgnore)
	return l.done != 0
}

// poll frees the frames that have gone, and takes in those that have come.
func (l *library) poll() {
	for len(l.outbound) > 0 && l.finished(&l.outbound[0].request) {
		l.FreeMem(unsafe.Pointer(l.outbound[0].head))
		l.outbound = l.outbound[1:]
		l.lastEvent = time.Now()
	}
	for l.finished(&l.inbound.request) {
		head := *l.inbound.head
		if head.offset == 0 {
			l.unfinished[head.from] = make([]byte, 0, head.length)
		}
		data := append(l.unfinished[head.from], l.inbound.piece()...)
		l.unfinished[head.from] = data
		if len(data) == head.length {
			delete(l.unfinished, head.from)
			l.deliver(Message{head.from, head.tag, data})
		}
		l.expect()
		l.lastEvent = time.Now()
	}
}

func (l *library) allocate(bytes int) transfer {
	var base unsafe.Pointer
	l.AllocMem(headBytes+bytes, l.infoNull, &base)
	return transfer{head: (*frame)(base)}
}

func (l *library) expect() {
	buffer := unsafe.Pointer(l.inbound.head)
	l.Irecv(buffer, int32(headBytes+frameBytes), l.byte, l.anySource, 0, l.world, &l.inbound.request)
}

func (l *library) Open(deliver func(Message)) Place {
	l.do(func() {
		l.deliver, l.inbound = deliver, l.allocate(frameBytes)
		l.expect()
	})
	return l.place
}

func (l *library) Send(to, tag int, data []byte) {
	l.do(func() {
		for offset := 0; offset == 0 || offset < len(data); offset += frameBytes {
			bytes := min(frameBytes, len(data)-offset)
			t := l.allocate(bytes)
			*t.head = frame{l.place.Rank, tag, len(data), offset}
			copy(t.piece(), data[offset:])
			l.Issend(unsafe.Pointer(t.head), int32(headBytes+bytes), l.byte, int32(to), 0, l.world, &t.request)
			l.outbound = append(l.outbound, t)
		}
	})
}

func (l *library) Waiting(waiters int) {
	l.waiters.Add(int32(waiters))
	if waiters > 0 {
		select {
		case l.awake <- struct{}{}:
		default:
		}
	}
}

// quietTime is the least time for which ranks on several nodes leave the library alone before they end it.
//
// Up to MPICH 4.1, MPI_Finalize over UCX needs an answer from each other rank, and stops answering once it has its own.
// So a rank that answers before it has entered that function itself is never answered, and hangs.
const quietTime = 50 * time.Millisecond

// Close goes on receiving until every rank's frames have arrived, wanted or not, as MPI_Finalize demands.
func (l *library) Close() {
	l.do(func() {
		for l.poll(); len(l.outbound) > 0; l.poll() {
			l.pause()
		}
		l.barrier()
		l.Cancel(&l.inbound.request)
		l.Wait(&l.inbound.request, l.statusIgnore)
		l.deliver = nil
		if len(l.place.Node) < l.place.Size {
			began := time.Now()
			l.barrier() // whose time tells how far apart the ranks may leave it
			time.Sleep(quietTime + 4*time.Since(began))
		}
		l.Finalize()
	})
}

func (l *library) barrier() {
	var request handle
	l.Ibarrier(l.world, &request)
	for !l.finished(&request) {
		l.pause()
		if l.deliver != nil {
			l.poll()
		}
	}
}
