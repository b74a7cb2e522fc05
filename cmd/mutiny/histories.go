package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/mutiny/mutiny/checkers/formats"
	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/results"
)

// readHistory reads a file, a run folder's history, or standard input for "-".
func readHistory(ctx context.Context, stdin io.Reader, path string, maxMemory int64) (*history.History, error) {
	if path == "-" {
		return formats.Read(ctx, stdin, maxMemory)
	}
	file, err := os.Open(historyFile(path))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return formats.Read(ctx, file, maxMemory)
}

// historyFile finds the history in a folder of Mutiny's or of Jepsen's.
func historyFile(path string) string {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return path
	}
	if _, err := os.Stat(filepath.Join(path, "history.edn")); err == nil {
		if _, err := os.Stat(filepath.Join(path, results.HistoryFile)); err != nil {
			return filepath.Join(path, "history.edn")
		}
	}
	return filepath.Join(path, results.HistoryFile)
}

// withRunsBelow replaces each folder that is not a run by the runs at any depth in it, if it has some.
func withRunsBelow(paths []string) (expanded []string) {
	for _, path := range paths {
		var runs []string
		// What cannot be looked into is kept, as is a run that has lost its history, so that reading it gives the error.
		err := results.Walk([]string{path}, func(dir string, unlisted error) error {
			_, err := os.Stat(historyFile(dir))
			if unlisted == nil && errors.Is(err, fs.ErrNotExist) && !(results.Folder{Dir: dir}).IsRun() {
				return nil
			}
			runs = append(runs, dir)
			return fs.SkipDir
		})
		if err != nil || len(runs) == 0 || path == "-" {
			runs = []string{path}
		}
		expanded = append(expanded, runs...)
	}
	return expanded
}

// inFile names the file in an error that does not already.
func inFile(path string, err error) error {
	if _, named := errors.AsType[*fs.PathError](err); named {
		return err
	}
	if path == "-" {
		return fmt.Errorf("standard input: %w", err)
	}
	return fmt.Errorf("%s: %w", historyFile(path), err)
}
