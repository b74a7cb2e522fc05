package results

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Walk visits each folder in or below the given ones once, through links too. As in
// fs.WalkDir, visit is told of a folder that cannot be read, and may return fs.SkipDir.
func Walk(dirs []string, visit func(dir string, err error) error) error {
	seen := map[string]bool{}
	// Links join the queue, so that a folder is met under its own name first.
	for queue := slices.Clone(dirs); len(queue) > 0; queue = queue[1:] {
		root := queue[0]
		target, err := resolveFolder(root)
		if err != nil {
			return err
		}
		err = filepath.WalkDir(target, func(full string, entry fs.DirEntry, err error) error {
			dir := filepath.Join(root, strings.TrimPrefix(full, target))
			switch {
			case err != nil:
				return visit(dir, err)
			case !entry.IsDir():
				if info, _ := os.Stat(dir); info != nil && info.IsDir() {
					queue = append(queue, dir)
				}
				return nil
			case seen[full]:
				return fs.SkipDir
			}
			seen[full] = true
			return visit(dir, nil)
		})
		if err != nil {
			return fmt.Errorf("reading %s: %w", root, err)
		}
	}
	return nil
}

// resolveFolder returns the one name that a folder has with no link in it.
func resolveFolder(dir string) (string, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", cmp.Or(err, fmt.Errorf("%s is not a folder", dir))
	}
	if !filepath.IsAbs(dir) {
		// Abs and Join would take ".." for the folder in which a link lies.
		here, err := os.Getwd()
		if err != nil {
			return "", err
		}
		dir = here + string(filepath.Separator) + dir
	}
	return filepath.EvalSymlinks(dir)
}
