// Package mpi joins the processes that mpirun or srun started, through an MPI library that it opens at run time.
//
// The library only carries messages. Sums and broadcasts are made of those, so that their order is fixed
// and every wait can end: when one rank fails, the context of every other ends too.
package mpi

import (
	"context"
	"runtime"
	"sync"
)

// Message is what one rank has sent to another.
type Message struct {
	From, Tag int
	Data      []byte
}

// Place is where a rank stands in its job.
type Place struct {
	Rank, Size int
	Node       []int // the ranks that share its memory, itself included, ascending
}

// Link carries messages between ranks. A broken link ends the job.
type Link interface {
	// Open starts calling deliver, which must not block, in the order in which each rank has sent.
	Open(deliver func(Message)) Place
	// Send copies the data, and does not wait for the receiver.
	Send(to, tag int, data []byte)
	// Waiting tells that so many more, or fewer, goroutines wait for a message.
	Waiting(waiters int)
	// Close waits until every rank has received all that was sent, and ends the link.
	Close()
}

// World is one rank's view of a job. A nil World is a process on its own, whose collective calls do nothing.
type World struct {
	link    Link
	place   Place
	cores   int
	ctx     context.Context
	cancel  context.CancelCauseFunc
	inbox   inbox
	opened  chan struct{} // closed once place is set
	alarmed sync.Once
	closed  bool // Leave has ended the link

	// joined outlives ctx. It ends when all ranks have left, or with a silence when one has been lost.
	joined  context.Context
	disband context.CancelCauseFunc
	watch   watch
	serving sync.Once
	asking  sync.Mutex
}

type worldKey struct{}

// Enter returns a context that holds the world of a link, and ends when another rank fails. The caller ends with Leave.
func Enter(ctx context.Context, link Link) context.Context {
	w := &World{link: link, cores: runtime.GOMAXPROCS(0), opened: make(chan struct{})}
	w.ctx, w.cancel = context.WithCancelCause(context.WithValue(ctx, worldKey{}, w))
	w.joined, w.disband = context.WithCancelCause(context.WithoutCancel(ctx))
	w.place = link.Open(func(m Message) {
		switch m.Tag {
		case alarmTag:
			go w.alarm()
		case beatTag:
			w.watch.missed.Store(m.From, 0)
		case silenceTag:
			go w.lose(decodeSilence(m.Data))
		default:
			w.inbox.put(m)
		}
	})
	close(w.opened)
	return w.ctx
}

// From returns the context's world, or nil.
func From(ctx context.Context) *World {
	w, _ := ctx.Value(worldKey{}).(*World)
	return w
}

// Alone hides the context's world, for work that one rank does without the others.
func Alone(ctx context.Context) context.Context { return context.WithValue(ctx, worldKey{}, nil) }

// Rank is this process's number, from 0.
func (w *World) Rank() int {
	if w == nil {
		return 0
	}
	return w.place.Rank
}

// Size is the number of ranks.
func (w *World) Size() int {
	if w == nil {
		return 1
	}
	return w.place.Size
}

// NodeSize is the number of ranks on this rank's node.
func (w *World) NodeSize() int {
	if w == nil {
		return 1
	}
	return len(w.place.Node)
}

// Cores is how many threads this rank should compute on.
func (w *World) Cores() int {
	if w == nil {
		return runtime.GOMAXPROCS(0)
	}
	return w.cores
}
