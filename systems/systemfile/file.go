// Package systemfile reads the description of a system from a YAML file, for
// systems whose client is not written in Go. docs/your-system.md lists its keys.
package systemfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/mutiny/mutiny/harness"
)

const (
	version = 1
	maxSize = 1 << 20
)

// file is a system as it is written.
type file struct {
	Version  *int            `yaml:"version"`
	Name     text            `yaml:"name"`
	Nodes    uint            `yaml:"nodes"`
	Settings map[string]text `yaml:"settings"`
	Lists    map[string]list `yaml:"lists"`
	Roles    []role          `yaml:"roles"`
	Client   client          `yaml:"client"`

	Workloads  names            `yaml:"workloads"`
	Faults     names            `yaml:"faults"`
	FaultRoles map[string]names `yaml:"fault-roles"`
	Promises   promises         `yaml:"promises"`

	FailureTimeout duration `yaml:"failure-timeout"`
	OpTimeout      duration `yaml:"op-timeout"`
	StartTimeout   duration `yaml:"start-timeout"`
	MaxDelay       duration `yaml:"max-delay"`
	ClockDrift     float64  `yaml:"clock-drift"`
	Heavy          bool     `yaml:"heavy"`
}

type role struct {
	Name       text            `yaml:"name"`
	Count      uint            `yaml:"count"`
	Command    words           `yaml:"command"`
	Env        map[string]text `yaml:"env"`
	Files      map[string]text `yaml:"files"`
	Image      text            `yaml:"image"`
	Dockerfile text            `yaml:"dockerfile"`
	Paths      words           `yaml:"paths"`
	Ports      []uint16        `yaml:"ports"`
	Contained  bool            `yaml:"contained"`
	Moments    map[string]text `yaml:"moments"`
}

// list is a text made of one piece for each of some nodes, such as a list of peers.
type list struct {
	Each text    `yaml:"each"`
	Join *string `yaml:"join"`
	Role text    `yaml:"role"`
	Of   text    `yaml:"of"`
}

type client struct {
	Role     text             `yaml:"role"`
	Command  words            `yaml:"command"`
	Status   bool             `yaml:"status"`
	Contract *contractService `yaml:"contract"`
}

type contractService struct {
	Port     uint16 `yaml:"port"`
	Pipeline bool   `yaml:"pipeline"`
	Sessions bool   `yaml:"sessions"`
}

type promises struct {
	OnePerTerm     bool     `yaml:"one-per-term"`
	Exclusive      bool     `yaml:"exclusive"`
	Numbered       bool     `yaml:"numbered"`
	Fenced         bool     `yaml:"fenced"`
	Timed          bool     `yaml:"timed"`
	Elects         text     `yaml:"elects"`
	ServesMajority bool     `yaml:"serves-majority"`
	Recovery       duration `yaml:"recovery"`
	MaxStall       duration `yaml:"max-stall"`
}

// Is reports whether name is that of a system file rather than of a built-in system.
func Is(name string) bool {
	extension := strings.ToLower(filepath.Ext(name))
	return extension == ".yaml" || extension == ".yml"
}

// Load reads a system file. Its error lists every mistake that it finds, each with its line.
func Load(path string) (harness.System, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return harness.System{}, err
	}
	if info, err := os.Stat(path); err == nil && info.Size() > maxSize {
		return harness.System{}, fmt.Errorf("%s is past the limit of 1 MiB for a system file", path)
	}
	source, err := os.ReadFile(path)
	if err != nil {
		return harness.System{}, fmt.Errorf("reading the system: %w", err)
	}
	f, problems := parse(source)
	if problems == nil {
		problems = f.check()
	}
	if problems != nil {
		return harness.System{}, errors.New(path + ": " + strings.Join(problems, "\n"+path+": "))
	}
	return f.system(absolute), nil
}

func parse(source []byte) (f *file, problems []string) {
	f = &file{}
	problems = Decode(source, f, "a file describes one system")
	switch {
	case f.Version != nil && *f.Version != version:
		return nil, []string{fmt.Sprintf("it has format version %d, and this Mutiny reads version %d", *f.Version, version)}
	case problems == nil && reflect.ValueOf(*f).IsZero():
		return nil, []string{"it is empty; a system needs roles and a client"}
	}
	return f, problems
}

// Decode reads YAML that people wrote, such as a suite, and says in their words what is
// wrong with it. It refuses unknown keys, and a second document with the given advice.
func Decode(source []byte, into any, oneDocument string) (problems []string) {
	decoder := yaml.NewDecoder(bytes.NewReader(source))
	decoder.KnownFields(true)
	if err := decoder.Decode(into); err != nil && !errors.Is(err, io.EOF) {
		return explain(err, source)
	}
	var second any
	if err := decoder.Decode(&second); second != nil || err != nil && !errors.Is(err, io.EOF) {
		return []string{"it goes on after a line of ---; " + oneDocument}
	}
	return nil
}
