package binary

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

func TestPruneKeepsTheLatestAndTheRecent(t *testing.T) {
	for spacing, want := range map[time.Duration]int{time.Second: 2 * keptFiles, time.Hour: keptFiles} {
		dir := t.TempDir()
		for age := range 2 * keptFiles {
			path, used := filepath.Join(dir, strconv.Itoa(age)), time.Now().Add(-time.Duration(age)*spacing)
			if err := os.WriteFile(path, nil, 0o600); err != nil {
				t.Fatal(err)
			}
			if err := os.Chtimes(path, used, used); err != nil {
				t.Fatal(err)
			}
		}
		prune(dir)
		if left, _ := os.ReadDir(dir); len(left) != want || left[0].Name() != "0" {
			t.Errorf("of files used every %v, %v are left", spacing, left)
		}
	}
}
