package harness

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/mutiny/mutiny/results"
)

// Saved is a run's scenario.json: all that a replay needs.
type Saved struct {
	Version int    `json:"version"`
	System  string `json:"system"`
	Scenario
}

// Load reads a saved scenario, from its file or from a run's folder.
func Load(path string) (Saved, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, results.ScenarioFile)
	}
	var saved Saved
	if err := results.LoadScenario(path, &saved); err != nil {
		return Saved{}, fmt.Errorf("reading the scenario: %w", err)
	}
	if saved.System == "" {
		return Saved{}, fmt.Errorf("%s is damaged: it names no system", path)
	}
	return saved, nil
}
