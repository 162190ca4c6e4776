package bte

import (
	"io"
	"maps"
	"path/filepath"
	"slices"
)

// Stream is a file that is made as it is written, beside the others.
type Stream struct {
	Path  string
	Write func(io.Writer) error
}

// Writing is what [Write] needs besides the tables.
type Writing struct {
	Streams []Stream // the last of them appears last, and so marks the results as whole
	Threads int
	// Continues reports whether what the folder holds at other temperatures belongs with these results.
	// No other run writes there while it is called. With nil, it all belongs.
	Continues func() bool
}

// Write puts the BTE.* files of r and the streams in dir, which it creates if need be. Each file appears whole, and
// runs that write at one time take turns. After an error, such as a full disk or a value that is not finite, dir is
// as it was. Files of an earlier run that this one has no counterpart for are removed from dir and from the folders
// of r's temperatures. It returns the folders of other temperatures that it has moved into [EarlierFolder].
func Write(dir string, r *Results, w Writing) (aside []string, err error) {
	files, err := filesOf(r)
	if err != nil {
		return nil, err
	}
	for i, s := range w.Streams {
		place := i // the long ones start first
		if i == len(w.Streams)-1 {
			place = len(files)
		}
		files = slices.Insert(files, place, file{path: s.Path, stream: s.Write})
	}
	return publish(dir, files, optional, w)
}

// Publish writes files, keyed by their paths relative to dir, as Write does: all of them whole, or none.
func Publish(dir string, files map[string][]byte) error {
	_, err := publish(dir, verbatim(files), func(string) bool { return false }, Writing{})
	return err
}

func verbatim(contents map[string][]byte) []file {
	var files []file
	for _, path := range slices.Sorted(maps.Keys(contents)) {
		files = append(files, file{path: filepath.Clean(path), stream: func(w io.Writer) error {
			_, err := w.Write(contents[path])
			return err
		}})
	}
	return files
}
