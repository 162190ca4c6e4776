package forces

import (
	"fmt"
	"os"
	"runtime"

	"github.com/umklapp-bte/umklapp/internal/linalg"
	"github.com/umklapp-bte/umklapp/internal/memory"
)

const (
	vectorBytes = 24
	// heldVectors is how many vectors of a Spool stay in memory: 6 MiB.
	heldVectors = 1 << 18
)

// Spool is a growing list of vectors. All but the latest go to a temporary file, so that memory does not grow with
// the count of supercells. The zero value is empty. Once it is filled, it may be read concurrently.
type Spool struct {
	file    *os.File
	written int // vectors in the file
	latest  []linalg.Vec3
	err     error // the first failure to write, which Read returns
}

// Len is the number of vectors.
func (s *Spool) Len() int { return s.written + len(s.latest) }

// Append adds vectors, and returns the place of the first.
func (s *Spool) Append(vectors ...linalg.Vec3) int {
	start := s.Len()
	if len(s.latest) >= heldVectors {
		if s.err == nil {
			s.err = s.flush()
		}
		s.written = start
		s.latest = s.latest[:0]
	}
	s.latest = append(s.latest, vectors...)
	return start
}

func (s *Spool) flush() error {
	if s.file == nil {
		file, err := os.CreateTemp("", "umklapp-forces-")
		if err != nil {
			return err
		}
		s.file = file
		if os.Remove(file.Name()) != nil { // Windows removes no open file
			runtime.AddCleanup(s, discard, file)
		}
	}
	_, err := s.file.Write(memory.Bytes(s.latest))
	return err
}

func discard(file *os.File) {
	_ = file.Close() // nothing in it is wanted
	_ = os.Remove(file.Name())
}

// Read fills into with the vectors from a place on, which must exist.
func (s *Spool) Read(start int, into []linalg.Vec3) error {
	err := s.err
	stored := min(len(into), max(0, s.written-start))
	if err == nil && stored > 0 {
		_, err = s.file.ReadAt(memory.Bytes(into[:stored]), int64(start)*vectorBytes)
	}
	if err != nil {
		return fmt.Errorf("keeping the forces in a temporary file: %w", err)
	}
	if stored < len(into) {
		copy(into[stored:], s.latest[start+stored-s.written:])
	}
	return nil
}
