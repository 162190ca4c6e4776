package mpi

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/umklapp-bte/umklapp/internal/badinput"
)

// MPI does not tell when a rank dies, and some launchers let the others wait for it until the job's time is up.
// So each rank sends beats to its neighbours in the tree, and counts those that it misses.

// TimeoutVariable is the environment variable that says how long a rank may be silent.
const TimeoutVariable = "UMKLAPP_MPI_TIMEOUT"

const (
	defaultPatience = 2 * time.Minute
	// beatsMissed in a row are a silence. Beats are counted, and not time, since a whole job may be suspended.
	beatsMissed = 20
	// longestGrace is how long the others leave one rank to tell of a loss, since their exit may end it.
	longestGrace = 10 * time.Second
)

func readPatience() (time.Duration, error) {
	text := cmp.Or(os.Getenv(TimeoutVariable), defaultPatience.String())
	patience, err := time.ParseDuration(text)
	if err != nil || patience < time.Second {
		return 0, &badinput.Error{
			Problem: fmt.Sprintf("%s is %q, which is no time of a second or more", TimeoutVariable, text),
			Remedy:  "give one such as 90s or 1h",
		}
	}
	return patience, nil
}

type watch struct {
	patience time.Duration // 0 while nothing is watched
	missed   sync.Map      // by rank: the beats that it has missed
	beating  sync.WaitGroup
	losing   sync.Once
}

// silence is the loss of a rank.
type silence struct {
	rank   int
	lasted time.Duration
}

func (s silence) Error() string {
	return fmt.Sprintf("rank %d has been silent for %v, so it or its node has probably died; "+
		"the same command goes on from any checkpoint, on any number of ranks", s.rank, s.lasted)
}

func (s silence) encode() []byte {
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, uint64(s.rank)), uint64(s.lasted))
}

func decodeSilence(data []byte) silence {
	return silence{int(binary.LittleEndian.Uint64(data)), time.Duration(binary.LittleEndian.Uint64(data[8:]))}
}

// Watch ends the job if a rank is silent for so long. Every rank calls it once, as Join does.
func (w *World) Watch(patience time.Duration) {
	w.watch.patience = patience
	w.watch.beating.Go(func() {
		for {
			select {
			case <-w.joined.Done():
				return
			case <-time.After(patience / beatsMissed):
				w.beat()
			}
		}
	})
}

func (w *World) beat() {
	for _, rank := range w.neighbours() {
		missed, _ := w.watch.missed.LoadOrStore(rank, 0)
		if missed == beatsMissed {
			w.lose(silence{rank, w.watch.patience})
			return
		}
		w.watch.missed.CompareAndSwap(rank, missed, missed.(int)+1)
		w.link.Send(rank, beatTag, nil)
	}
}

// lose passes on the news of a silence, and ends every wait of this rank.
func (w *World) lose(lost silence) {
	<-w.opened
	w.watch.losing.Do(func() {
		for _, rank := range w.neighbours() {
			if rank != lost.rank {
				w.link.Send(rank, silenceTag, lost.encode())
			}
		}
		w.cancel(lost)
		w.disband(lost)
	})
}

// closeLink ends the link, and reports whether it could. A rank that dies in its last steps would be awaited for ever.
func (w *World) closeLink() bool {
	closed := make(chan struct{})
	go func() {
		w.link.Close()
		close(closed)
	}()
	if w.watch.patience == 0 {
		<-closed
		return true
	}
	for range beatsMissed {
		select {
		case <-closed:
			return true
		case <-time.After(w.watch.patience / beatsMissed):
		}
	}
	return false
}

// abandon is Leave for a job that has lost a rank. The link stays open, since closing it would wait for that rank.
func (w *World) abandon(lost silence, tell func(status int, message string)) (status int) {
	teller := 0
	if lost.rank == 0 {
		teller = 1
	}
	grace := min(lost.lasted, longestGrace)
	if w.Rank() == teller {
		tell(1, lost.Error())
		grace /= beatsMissed // for the news to leave
	}
	time.Sleep(grace)
	return 1
}
