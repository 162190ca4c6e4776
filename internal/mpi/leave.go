package mpi

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
)

var errElsewhere = errors.New("another rank has failed")

// neighbours are this rank's parent and children in the tree of all ranks.
func (w *World) neighbours() []int { return slices.Concat(w.everyone().tree(0)) }

// alarm ends this rank's context, and passes the news along the tree.
func (w *World) alarm() {
	<-w.opened
	w.alarmed.Do(func() {
		w.cancel(errElsewhere)
		for _, rank := range w.neighbours() {
			w.link.Send(rank, alarmTag, nil)
		}
	})
}

// Leave ends this rank's part in the job, with an exit status and an error, or 0 and nil. It waits for all ranks, and
// returns the status of the lowest one that failed of its own accord. Rank 0's tell gets that one's status and message
// first, while the launcher still lets every rank live. If rank 0 has been lost, rank 1's does.
func (w *World) Leave(status int, failure error, tell func(status int, message string)) int {
	if w == nil {
		if failure != nil {
			tell(status, failure.Error())
		}
		return status
	}
	if failure == nil {
		status = 1
		_, failure = w.everyone().exchange(leaving, nil, keepOwn)
	}
	var ending []byte // the status, then the message
	if failure != nil {
		stopped := errors.Is(context.Cause(w.ctx), errElsewhere) &&
			(errors.Is(failure, errElsewhere) || errors.Is(failure, context.Canceled))
		if !stopped && w.Rank() > 0 {
			failure = fmt.Errorf("rank %d: %w", w.Rank(), failure)
		}
		if !stopped {
			ending = append([]byte{byte(status)}, failure.Error()...)
		}
		w.alarm()
	}
	ending, err := w.agreeOnEnding(ending, tell)
	if lost, isLost := errors.AsType[silence](err); isLost {
		return w.abandon(lost, tell)
	}
	w.watch.losing.Do(func() {}) // late news must not be passed on
	w.disband(nil)
	w.watch.beating.Wait()
	w.alarmed.Do(func() {}) // a late alarm must send nothing
	w.closed = w.closeLink()
	if len(ending) == 0 {
		return 0
	}
	return int(ending[0])
}

// Exit ends the process, after Leave. If it has used a library, it ends as a C program would: MPICH 5 takes leave of
// its launcher in an exit handler. os.Exit skips that, and the launcher would then kill the other ranks.
func (w *World) Exit(status int) {
	if w != nil {
		if l, isLibrary := w.link.(*library); isLibrary && w.closed {
			l.do(func() { l.Exit(int32(status)) })
		}
	}
	os.Exit(status)
}

// agreeOnEnding agrees on the first ending that is not empty. Only the loss of a rank makes it fail.
func (w *World) agreeOnEnding(ending []byte, tell func(status int, message string)) ([]byte, error) {
	all := w.everyone()
	all.ctx = w.joined
	all.tag = endingTag
	ending, err := all.reduceToRoot(leaving, ending, func(own, next []byte) ([]byte, error) {
		if len(own) == 0 {
			return next, nil
		}
		return own, nil
	})
	if err != nil {
		return nil, err
	}
	if w.Rank() == 0 && len(ending) > 0 {
		tell(int(ending[0]), string(ending[1:]))
	}
	return all.broadcastFrom(0, ending)
}
