package bte

import (
	"bytes"
	"crypto/sha256"
	"io"
	"os"
	"path/filepath"

	"github.com/umklapp-bte/umklapp/internal/badinput"
)

// PublishInputs is Publish for the inputs of a run: it never replaces a file that differs. The writer is named in the
// refusal. A stream, for a file that is too large to hold in memory, may be written twice.
func PublishInputs(dir string, files map[string][]byte, writer string, streams ...Stream) error {
	all := verbatim(files)
	for _, s := range streams {
		all = append(all, file{path: s.Path, stream: s.Write})
	}
	for _, f := range all {
		if path := filepath.Join(dir, f.path); differs(path, f.stream) {
			return &badinput.Error{
				File:    path,
				Problem: writer + " would replace this file",
				Remedy:  "name another folder",
			}
		}
	}
	if err := Writable(dir); err != nil {
		return err
	}
	_, err := publish(dir, all, func(string) bool { return false }, Writing{})
	return err
}

// differs reports whether there is a file at the path that can be read, and holds something else than write makes.
func differs(path string, write func(io.Writer) error) bool {
	there, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = there.Close() }()
	before, after := sha256.New(), sha256.New()
	if _, err := io.Copy(before, there); err != nil {
		return false
	}
	return write(after) != nil || !bytes.Equal(before.Sum(nil), after.Sum(nil))
}
