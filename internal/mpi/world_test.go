package mpi_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/umklapp-bte/umklapp/internal/mpi"
	"github.com/umklapp-bte/umklapp/internal/mpi/mpitest"
)

func expect[T comparable](what string, err error, got, want []T) error {
	if err == nil && !slices.Equal(got, want) {
		return fmt.Errorf("%s: got %.80s, want %.80s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
	return err
}

func ramp(length, from int) []float64 {
	values := make([]float64, length)
	for i := range values {
		values[i] = float64(from + i)
	}
	return values
}

func collectives(ctx context.Context) error {
	w := mpi.From(ctx)
	rank, size := float64(w.Rank()), float64(w.Size())
	first, second, extremes := []float64{1}, []float64{rank, 2}, []float64{rank, -rank}
	errs := []error{w.Barrier(), w.Sum(first, second), w.Max(extremes)}
	least, err := w.Min(9 - w.Rank())
	errs = append(errs,
		expect("sum, max and least", err, slices.Concat(first, second, extremes, []float64{float64(least)}),
			[]float64{size, size * (size - 1) / 2, 2 * size, size - 1, 0, 10 - size}))
	word, err := mpi.Broadcast(w, fmt.Sprint("κ", rank))
	errs = append(errs, expect("broadcast", err, []string{word}, []string{"κ0"}))
	ranks, err := mpi.Gather(w, rank)
	errs = append(errs, expect("gather", err, ranks, ramp(w.Size(), 0)))
	share, err := mpi.ShareNode(w, ramp(2*w.NodeSize(), 0))
	return errors.Join(append(errs, expect("divide", err, share, []float64{rank, rank + size}))...)
}

// ring has every rank send before any receives, and receive in another order. One message is never asked for.
func ring(ctx context.Context, long int) error {
	w := mpi.From(ctx)
	next, previous := (w.Rank()+1)%w.Size(), (w.Rank()+w.Size()-1)%w.Size()
	lengths := []int{3, long, 0, 1}
	for i, length := range lengths {
		w.Send(next, i/2, ramp(length, w.Rank()))
	}
	w.Send(next, 9, ramp(long, 0))
	for _, i := range []int{2, 3, 0, 1} {
		got := make([]float64, lengths[i])
		_, err := w.Receive(ctx, previous, i/2, got)
		if err := expect("ring", err, got, ramp(len(got), previous)); err != nil {
			return err
		}
	}
	return nil
}

// alternate works within the even and the odd ranks, each listed downwards.
func alternate(ctx context.Context) error {
	w := mpi.From(ctx)
	var members []int
	var order []float64
	for rank := w.Rank() % 2; rank < w.Size(); rank += 2 {
		members = slices.Insert(members, 0, rank)
	}
	group := w.Group(ctx, 5, members)
	var errs []error
	for root, rank := range members {
		values := ramp(4, w.Rank())
		errs = append(errs, expect("group broadcast", group.Broadcast(root, values), values, ramp(4, rank)))
		order = append(order, float64(rank))
	}
	ends := []float64{float64(w.Rank()), float64(w.Rank())}
	err := group.Reduce(ends, func(own, next []float64) { own[1] = next[1] })
	return errors.Join(append(errs, expect("reduce", err, ends, []float64{order[0], order[len(order)-1]}))...)
}

func everything(ctx context.Context) error {
	const twoFramesAndABit = 1<<20 + 5
	return errors.Join(collectives(ctx), ring(ctx, twoFramesAndABit), alternate(ctx))
}

func TestAProcessOnItsOwn(t *testing.T) {
	if err := errors.Join(collectives(t.Context()), alternate(t.Context())); err != nil {
		t.Error(err)
	}
}

func TestSimulatedRanks(t *testing.T) {
	for _, size := range []int{1, 2, 3, 4, 7, 13} {
		if err := mpitest.Simulate(t.Context(), size, everything); err != nil {
			t.Errorf("%d ranks: %v", size, err)
		}
	}
}

func TestRealRanks(t *testing.T) { mpitest.OnRanks(t, 4, everything) }

func TestAFailureEndsEveryKindOfWait(t *testing.T) {
	for culprit := range 6 {
		err := mpitest.Simulate(t.Context(), 6, func(ctx context.Context) (err error) {
			switch w := mpi.From(ctx); (w.Rank() + 6 - culprit) % 6 {
			case 0:
				return errors.New("the disk is full")
			case 1:
				_, err = w.Receive(ctx, culprit, 0, nil)
			case 2:
				<-ctx.Done()
				return ctx.Err()
			default:
				return w.Barrier()
			}
			return err
		})
		want := strings.TrimPrefix(fmt.Sprintf("rank %d: the disk is full", culprit), "rank 0: ")
		if err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestRanksThatGoDifferentWaysFail(t *testing.T) {
	for name, stray := range map[string]func(*mpi.World) error{
		"leaves":         func(*mpi.World) error { return nil },
		"another length": func(w *mpi.World) error { return w.Sum(make([]float64, 3)) },
		"another call":   func(w *mpi.World) error { _, err := mpi.Gather(w, 12345678); return err },
	} {
		for culprit := range 4 {
			err := mpitest.Simulate(t.Context(), 4, func(ctx context.Context) error {
				if w := mpi.From(ctx); w.Rank() == culprit {
					return stray(w)
				}
				return mpi.From(ctx).Sum(make([]float64, 1))
			})
			if err == nil || !strings.Contains(err.Error(), "different ways") {
				t.Errorf("rank %d, %s: got %v", culprit, name, err)
			}
		}
	}
}

func TestASilentRankEndsTheJob(t *testing.T) {
	for dead := range 7 {
		synctest.Test(t, func(t *testing.T) {
			err := mpitest.Simulate(t.Context(), 7, func(ctx context.Context) error {
				w := mpi.From(ctx)
				if w.Rank() == dead {
					runtime.Goexit()
				}
				w.Watch(time.Minute)
				return w.Barrier()
			})
			want := fmt.Sprintf("rank %d has been silent for 1m0s", dead)
			if !strings.HasPrefix(fmt.Sprint(err), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		})
	}
}

// stuckLink is that of a rank whose last message nobody takes.
type stuckLink struct {
	mpi.Link
	released chan struct{}
}

func (stuckLink) Open(func(mpi.Message)) mpi.Place { return mpi.Place{Size: 1, Node: []int{0}} }
func (l stuckLink) Close()                         { <-l.released }

func TestALinkThatCannotCloseIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		link := stuckLink{released: make(chan struct{})}
		defer close(link.released)
		w := mpi.From(mpi.Enter(t.Context(), link))
		w.Watch(time.Minute)
		began := time.Now()
		status := w.Leave(2, errors.New("failed"), func(int, string) {})
		if waited := time.Since(began); status != 2 || waited != time.Minute {
			t.Errorf("the status is %d after %v", status, waited)
		}
	})
}

func TestASlowRankIsNotTakenForDead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		err := mpitest.Simulate(t.Context(), 4, func(ctx context.Context) error {
			w := mpi.From(ctx)
			w.Watch(time.Minute)
			time.Sleep(time.Duration(w.Rank()) * time.Hour)
			return nil
		})
		if err != nil {
			t.Error(err)
		}
	})
}
