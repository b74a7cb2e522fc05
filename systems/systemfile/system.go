package systemfile

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/harness"
	"github.com/mutiny/mutiny/harness/cluster"
	"github.com/mutiny/mutiny/nemesis"
	"github.com/mutiny/mutiny/nodes"
	"github.com/mutiny/mutiny/systems/contract"
	"github.com/mutiny/mutiny/systems/internal/lineclient"
)

// system turns a checked file, read from the absolute path, into the description that the harness takes.
func (f *file) system(path string) harness.System {
	p := f.Promises
	system := harness.System{
		Name: cmp.Or(f.Name.value, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))), File: path,
		Nodes: int(f.Nodes), ClientRole: f.Roles[f.clientRole()].name(),
		Workloads: values[string](f.Workloads), DefaultWorkloads: values[string](f.Workloads),
		Faults: values[nemesis.Kind](f.Faults), FaultRoles: map[nemesis.Kind][]string{},
		Promises: history.Promises{
			OnePerTerm: p.OnePerTerm, Exclusive: p.Exclusive, Numbered: p.Numbered, Fenced: p.Fenced, Timed: p.Timed,
			Elects: history.Election(p.Elects.value), ServesMajority: p.ServesMajority,
			Recovery: time.Duration(p.Recovery), MaxStall: time.Duration(p.MaxStall),
		},
		FailureTimeout: time.Duration(f.FailureTimeout), OpTimeout: time.Duration(f.OpTimeout),
		StartTimeout: time.Duration(f.StartTimeout), MaxDelay: time.Duration(f.MaxDelay), ClockDrift: f.ClockDrift, Heavy: f.Heavy,
		Configure: func(system *harness.System, choice harness.Choice) error {
			return scope{file: f, folder: filepath.Dir(path), settings: choice.Settings}.configure(system)
		},
	}
	if len(f.Workloads) == 0 {
		system.Workloads, system.DefaultWorkloads = nil, nil
	}
	for kind, roles := range f.FaultRoles {
		system.FaultRoles[nemesis.Kind(kind)] = values[string](roles)
	}
	for _, name := range sortedKeys(f.Settings) {
		system.Settings = append(system.Settings, harness.Setting{Name: name, Default: f.Settings[name].value})
	}
	return system
}

// values keeps a list that was left out apart from an empty one.
func values[T ~string](texts []text) []T {
	if texts == nil {
		return nil
	}
	all := make([]T, len(texts))
	for i, t := range texts {
		all[i] = T(t.value)
	}
	return all
}

// configure adds the roles and the client, which depend on the settings.
func (s scope) configure(system *harness.System) error {
	system.Roles = nil
	for _, r := range s.file.Roles {
		system.Roles = append(system.Roles, s.role(r))
	}
	c, asked := s.file.Client, &system.Roles[s.file.clientRole()]
	if c.Contract != nil {
		service := contract.Service{Port: cmp.Or(int(c.Contract.Port), asked.Ports[0]), Pipeline: c.Contract.Pipeline, Sessions: c.Contract.Sessions}
		system.Connect, asked.Ready, asked.Observe = service.Connect, service.Ready, service.Observe
		return nil
	}
	program := &lineclient.Program{Dir: s.folder, Command: func(node cluster.Endpoint) []string { return s.at(node).words(c.Command) }}
	system.Connect, asked.Ready = program.Connect, program.Ready
	if c.Status {
		asked.Observe = program.Observe
	}
	// A program that depends on the node can be tried only once there is one.
	if name := c.Command[0]; !placeholder.MatchString(name.value) {
		if _, err := exec.LookPath(s.program(name.value)); err != nil {
			return fmt.Errorf("line %d: the client cannot be run: %w", name.line, err)
		}
	}
	return nil
}

func (s scope) role(r role) cluster.Role {
	made := cluster.Role{
		Name: r.name(), Count: int(r.Count), Image: s.text(r.Image), Dockerfile: s.path(s.text(r.Dockerfile)),
		Contained: r.Contained, Moments: map[nodes.Moment]string{},
		Env: func(self cluster.Member, all []cluster.Member) map[string]string {
			return s.asMember(self, all).texts(r.Env)
		},
		Files: func(self cluster.Member, all []cluster.Member) map[string]string {
			return s.asMember(self, all).texts(r.Files)
		},
	}
	for moment, logged := range r.Moments {
		made.Moments[nodes.Moment(moment)] = s.text(logged)
	}
	made.Command = func(self cluster.Member, all []cluster.Member) []string {
		command := s.asMember(self, all).words(r.Command)
		if made.Image == "" && made.Dockerfile == "" {
			command[0] = s.program(command[0])
		}
		return command
	}
	for _, path := range s.words(r.Paths) {
		// A bare name is a program on the PATH, unless the folder has such a file.
		if _, err := os.Stat(s.path(path)); err == nil {
			path = s.path(path)
		}
		made.Paths = append(made.Paths, s.program(path))
	}
	for _, port := range r.Ports {
		made.Ports = append(made.Ports, int(port))
	}
	return made
}

// path takes a relative path from the file's folder, wherever Mutiny was started.
func (s scope) path(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.folder, path)
}

// program is path, but leaves a bare name to be looked up on the PATH.
func (s scope) program(name string) string {
	if filepath.Base(name) == name {
		return name
	}
	return s.path(name)
}

func (r role) name() string { return cmp.Or(r.Name.value, "server") }

// line is one of the role's lines, or 0 if it has none of the keys that keep theirs.
func (r role) line() int {
	if len(r.Command) > 0 {
		return cmp.Or(r.Name.line, r.Command[0].line)
	}
	return cmp.Or(r.Name.line, r.Image.line, r.Dockerfile.line)
}

// roleNamed returns the index of a role, or else of the first.
func (f *file) roleNamed(name string) int {
	return max(0, slices.IndexFunc(f.Roles, func(r role) bool { return r.name() == name }))
}

func (f *file) clientRole() int { return f.roleNamed(f.Client.Role.value) }
