package local

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestLockedFoldersAreRemovedToo(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	dir, err := newRunDir()
	if err != nil {
		t.Fatal(err)
	}
	outer := filepath.Join(dir.Name(), "outer")
	inner := filepath.Join(outer, "inner")
	err = errors.Join(os.MkdirAll(filepath.Join(inner, "last"), 0o700), os.Chmod(inner, 0o555), os.Chmod(outer, 0), removeRunDir(dir))
	if _, left := os.Stat(dir.Name()); err != nil || left == nil {
		t.Errorf("the folder is left: %v", err)
	}
}
