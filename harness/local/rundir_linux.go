package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// runDirPrefix begins the name of each run's temporary folder. Its harness
// holds a lock on the folder, which the kernel drops however that ends.
func runDirPrefix() string { return fmt.Sprintf("mutiny-local-%d-", os.Geteuid()) }

// newRunDir returns a new folder, open and locked.
func newRunDir() (*os.File, error) {
	temp, err := filepath.Abs(os.TempDir())
	if err == nil {
		temp, err = filepath.EvalSymlinks(temp)
	}
	if err != nil {
		return nil, fmt.Errorf("find the temporary folder: %w", err)
	}
	for {
		path, err := os.MkdirTemp(temp, runDirPrefix())
		if err != nil {
			return nil, err
		}
		// Another run may sweep the folder before it is locked.
		dir, err := lockRunDir(path)
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, unix.EWOULDBLOCK) {
			return dir, err
		}
	}
}

func lockRunDir(path string) (*os.File, error) {
	dir, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	if err = unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB); err == nil {
		_, err = os.Lstat(path)
	}
	if err != nil {
		dir.Close()
		return nil, err
	}
	return dir, nil
}

func removeRunDir(dir *os.File) error {
	defer dir.Close()
	// Nodes are root in their namespace, so they can fill folders that their owner may not write to.
	_ = filepath.WalkDir(dir.Name(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir.Name())
}

// Sweep removes the folders of this user's dead runs, and names them. Their
// processes, networks and mounts went with their sandboxes.
func Sweep(context.Context) (removed []string, err error) {
	entries, err := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), runDirPrefix()) {
			continue
		}
		dir, lockErr := lockRunDir(filepath.Join(os.TempDir(), entry.Name()))
		if lockErr != nil {
			continue
		}
		if removeErr := removeRunDir(dir); removeErr != nil {
			err = errors.Join(err, removeErr)
			continue
		}
		removed = append(removed, "folder "+dir.Name())
	}
	return removed, err
}
