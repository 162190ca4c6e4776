package bte

import (
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestAStreamOfInputsReplacesOnlyItsLike(t *testing.T) {
	dir := t.TempDir()
	write := func(text string) error {
		return PublishInputs(dir, map[string][]byte{"small": nil}, "the test", Stream{"large", func(w io.Writer) error {
			_, err := io.WriteString(w, text)
			return err
		}})
	}
	for i, text := range []string{"first", "first", "firs", "first and more"} {
		if err := write(text); (err == nil) != (i < 2) {
			t.Errorf("writing %q gives %v", text, err)
		}
	}
	if kept, err := os.ReadFile(filepath.Join(dir, "large")); string(kept) != "first" {
		t.Errorf("the file holds %q, %v", kept, err)
	}
}
