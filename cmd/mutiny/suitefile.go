package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/mutiny/mutiny/systems/systemfile"
)

// suiteFile is a suite as it is written. The keys of a row are name, system and the flags of run.
type suiteFile struct {
	Defaults  suiteRow   `yaml:"defaults"`
	Scenarios []suiteRow `yaml:"scenarios"`
}

type suiteRow map[string]yaml.Node

// parseSuite returns a suite's trials. Overrides are flags that replace what the file says.
func parseSuite(path string, text []byte, overrides map[string]string) ([]trial, error) {
	var file suiteFile
	if problems := systemfile.Decode(text, &file, "put all scenarios in one list"); problems != nil {
		return nil, fmt.Errorf("%s is not a suite, which has a list of scenarios and perhaps defaults: %s", path, strings.Join(problems, "; "))
	}
	if len(file.Scenarios) == 0 {
		return nil, fmt.Errorf("%s lists no scenarios", path)
	}
	var trials []trial
	var problems []error
	for i, own := range file.Scenarios {
		row := suiteRow{}
		maps.Copy(row, file.Defaults)
		maps.Copy(row, own)
		for flag, value := range overrides {
			row[flag] = yaml.Node{Kind: yaml.ScalarNode, Value: value}
		}
		t, err := row.trial(filepath.Dir(path))
		if err != nil {
			problems = append(problems, fmt.Errorf("%s, scenario %d: %w", path, i+1, err))
		}
		trials = append(trials, t)
	}
	return trials, errors.Join(problems...)
}

func (row suiteRow) trial(dir string) (trial, error) {
	flags := newScenarioFlags()
	name, system := flags.set.String("name", "", ""), flags.set.String("system", "", "")
	for _, key := range sortedKeys(row) {
		node := row[key]
		if err := setFlag(flags.set, key, &node); err != nil {
			return trial{}, fmt.Errorf("line %d: %w", node.Line, err)
		}
	}
	if *system == "" {
		return trial{}, errors.New("it names no system")
	}
	if systemfile.Is(*system) && !filepath.IsAbs(*system) {
		*system = filepath.Join(dir, *system)
	}
	t, err := newTrial(*system, flags)
	t.name = cmp.Or(*name, strings.TrimSpace(t.system.Name+" "+t.scenario.Bug))
	return t, err
}

// setFlag gives a flag a YAML value, as if it had been typed: once for each item of a list, and KEY=VALUE for a map.
func setFlag(set *pflag.FlagSet, key string, node *yaml.Node) error {
	flag := set.Lookup(key)
	if flag == nil {
		var keys []string
		set.VisitAll(func(f *pflag.Flag) { keys = append(keys, f.Name) })
		return fmt.Errorf("unknown key %q; the keys are %s", key, strings.Join(keys, ", "))
	}
	_, repeatable := flag.Value.(pflag.SliceValue)
	var one string
	var values []string
	var pairs map[string]string
	switch {
	case node.ShortTag() == "!!null":
	case node.Decode(&one) == nil:
		values = []string{one}
	case repeatable && node.Decode(&values) == nil && len(values) > 0:
	case key == "set" && node.Decode(&pairs) == nil:
		for _, setting := range sortedKeys(pairs) {
			values = append(values, setting+"="+pairs[setting])
		}
	case repeatable:
		return fmt.Errorf("%s takes one or more plain values", key)
	default:
		return fmt.Errorf("%s takes one plain value", key)
	}
	for _, value := range values {
		if err := set.Set(key, value); err != nil {
			return err
		}
	}
	return nil
}
