package mpi

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/umklapp-bte/umklapp/internal/memory"
)

// A tag keeps one kind of message from another. Those from 0 up are the callers'.
const (
	alarmTag = -1 - iota
	endingTag
	everyoneTag
	nodeTag
	beatTag
	silenceTag
	requestTag
	answerTag
	teamTag
	// SchedulerTag is reserved for compute.Distribute.
	SchedulerTag
)

// urgent is false for messages that pass while the ranks compute.
// Looking out for them closely would take a fifth of a core.
func urgent(tag int) bool { return tag != SchedulerTag && tag != beatTag && tag != requestTag }

// AnySource stands for the sender in a Receive from any rank.
const AnySource = -1

var errMismatch = errors.New("the ranks have gone different ways; give them all the same program, flags and files")

// Send passes a copy of the values to a rank, and returns without waiting for it. Messages with the same sender,
// receiver and tag keep their order. Any goroutine may send or receive at any time.
func (w *World) Send(to, tag int, values []float64) { w.link.Send(to, tag, memory.Bytes(values)) }

// Receive waits for a message of exactly the length of values, and returns its sender. ctx derives from the world's.
func (w *World) Receive(ctx context.Context, from, tag int, values []float64) (sender int, err error) {
	m, err := w.receive(ctx, from, tag)
	if err == nil && len(m.Data) != 8*len(values) {
		err = errMismatch
	}
	copy(memory.Bytes(values), m.Data)
	return m.From, err
}

func (w *World) receive(ctx context.Context, from, tag int) (Message, error) {
	for announced := !urgent(tag); ctx.Err() == nil; announced = true {
		m, arrival := w.inbox.take(from, tag)
		if arrival == nil {
			return m, nil
		}
		if !announced {
			w.link.Waiting(1)
			defer w.link.Waiting(-1)
		}
		select {
		case <-arrival:
		case <-ctx.Done():
		}
	}
	return Message{}, context.Cause(ctx)
}

// inbox holds the messages that have arrived and are not yet asked for.
type inbox struct {
	mutex    sync.Mutex
	messages []Message
	arrival  chan struct{} // closed by the next message; nil while nobody waits
}

func (b *inbox) put(m Message) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.messages = append(b.messages, m)
	if b.arrival != nil {
		close(b.arrival)
		b.arrival = nil
	}
}

// take removes the oldest message that matches. If there is none, it returns a channel to wait on.
func (b *inbox) take(from, tag int) (m Message, arrival <-chan struct{}) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	matches := func(m Message) bool { return m.Tag == tag && (from == AnySource || m.From == from) }
	if i := slices.IndexFunc(b.messages, matches); i >= 0 {
		m = b.messages[i]
		b.messages = slices.Delete(b.messages, i, i+1)
		return m, nil
	}
	if b.arrival == nil {
		b.arrival = make(chan struct{})
	}
	return m, b.arrival
}
