package systemfile

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/nemesis"
	"github.com/mutiny/mutiny/workloads"
)

// plainName is safe as part of a file's or container's name.
var plainName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,39}$`)

// checker collects the mistakes in a file that is well formed.
type checker struct {
	*file
	roleNames []string
	problems  []string
}

func (f *file) check() []string {
	c := &checker{file: f}
	if len(f.Roles) == 0 {
		return []string{"it has no roles; list one for each kind of node, with its command and ports"}
	}
	for _, r := range f.Roles {
		if slices.Contains(c.roleNames, r.name()) {
			c.complain(r.line(), "two roles are named %q", r.name())
		}
		c.roleNames = append(c.roleNames, r.name())
	}
	c.checkDefinitions()
	for _, r := range f.Roles {
		c.checkRole(r)
	}
	c.checkClient()
	c.checkChoices()
	c.checkPromises()
	return c.problems
}

func (c *checker) complain(line int, format string, args ...any) {
	if line > 0 {
		format = fmt.Sprintf("line %d: %s", line, format)
	}
	c.problems = append(c.problems, fmt.Sprintf(format, args...))
}

func (c *checker) name(t text) {
	if !plainName.MatchString(t.value) {
		c.complain(t.line, "%.60q cannot be a name: it takes a letter, then up to 39 letters, digits, - and _", t.value)
	}
}

// oneOf checks a text that may have been left out.
func (c *checker) oneOf(what string, t text, choices ...string) {
	if t.line > 0 && !slices.Contains(choices, t.value) {
		c.complain(t.line, "%s", unknown(what, t.value, choices))
	}
}

// placeholders checks that texts use no others than these, the settings and the file's folder.
func (c *checker) placeholders(allowed []string, texts ...text) {
	allowed = slices.Concat(allowed, sortedKeys(c.Settings), []string{folderVariable})
	for _, t := range texts {
		expand(t.value, func(name string) string {
			c.oneOf("placeholder", text{name, t.line}, allowed...)
			return ""
		})
	}
}

// ofNodes lists the placeholders of a node. Only a client can use the addresses.
func (c *checker) ofNodes(forClient bool) []string {
	allowed := slices.Clone(nodeVariables)
	for _, name := range sortedKeys(c.Lists) {
		if forClient || !usesAddress(c.Lists[name].Each.value) {
			allowed = append(allowed, name)
		}
	}
	return allowed
}

func (c *checker) checkDefinitions() {
	taken := slices.Concat(nodeVariables, []string{addressVariable, folderVariable})
	define := func(name string, line int) {
		c.name(text{name, line})
		if slices.Contains(taken, name) {
			c.complain(line, "${%s} already means something else", name)
		}
		taken = append(taken, name)
	}
	for _, name := range sortedKeys(c.Settings) {
		define(name, c.Settings[name].line)
	}
	for _, name := range sortedKeys(c.Lists) {
		l := c.Lists[name]
		define(name, l.Each.line)
		if l.Each.line == 0 {
			c.complain(max(l.Role.line, l.Of.line), "the list %s needs each, its text for one node", name)
		}
		c.oneOf("role", l.Role, c.roleNames...)
		c.oneOf("value of of", l.Of, ofAll, ofOthers, ofFirst)
		listed := slices.DeleteFunc(slices.Clone(c.Roles), func(r role) bool { return l.Role.value != "" && r.name() != l.Role.value })
		c.placeholders(slices.Concat(nodeVariables, addressVariables(listed...)), l.Each)
	}
}

func (c *checker) checkRole(r role) {
	c.name(text{r.name(), r.Name.line})
	if len(r.Command) == 0 {
		c.complain(r.line(), "the role %s has no command", r.name())
	}
	c.placeholders(c.ofNodes(false), r.Command...)
	c.placeholders(nil, append(slices.Clone(r.Paths), r.Image, r.Dockerfile)...)
	for _, name := range sortedKeys(r.Moments) {
		c.placeholders(nil, r.Moments[name])
	}
	for _, name := range sortedKeys(r.Env) {
		c.placeholders(c.ofNodes(false), r.Env[name])
	}
	for _, name := range sortedKeys(r.Files) {
		if c.placeholders(c.ofNodes(false), r.Files[name]); !filepath.IsLocal(name) {
			c.complain(r.Files[name].line, "the file %q must lie inside ${config}", name)
		}
	}
}

func (c *checker) checkClient() {
	c.oneOf("role", c.Client.Role, c.roleNames...)
	asked := c.Roles[c.clientRole()]
	switch contract := c.Client.Contract; {
	case (contract == nil) == (len(c.Client.Command) == 0):
		c.complain(0, "client needs either command, a program that talks to the system, or contract, if it serves Mutiny's gRPC contracts")
	case len(asked.Ports) == 0:
		c.complain(asked.line(), "the role %s needs ports, through which its clients reach it", asked.name())
	case contract != nil && contract.Port != 0 && !slices.Contains(asked.Ports, contract.Port):
		c.complain(asked.line(), "the contract's port, %d, is not among the ports of the role %s", contract.Port, asked.name())
	default:
		c.placeholders(append(c.ofNodes(true), addressVariables(asked)...), c.Client.Command...)
	}
}

func (c *checker) checkChoices() {
	var workloadNames, faultNames []string
	for _, workload := range workloads.All() {
		workloadNames = append(workloadNames, workload.Name)
	}
	for _, definition := range nemesis.Kinds() {
		faultNames = append(faultNames, string(definition.Kind))
	}
	for _, name := range c.Workloads {
		c.oneOf("workload", name, workloadNames...)
	}
	for _, name := range c.Faults {
		c.oneOf("fault", name, faultNames...)
	}
	for _, kind := range sortedKeys(c.FaultRoles) {
		for _, name := range c.FaultRoles[kind] {
			c.oneOf("fault", text{kind, name.line}, faultNames...)
			c.oneOf("role", name, c.roleNames...)
		}
	}
}

// checkPromises refuses a check that could not fail, and one that a client could fail by itself.
func (c *checker) checkPromises() {
	p := c.Promises
	c.oneOf("value of elects", p.Elects, string(history.ByMajority), string(history.ByHighestID))
	if p.Elects.line > 0 && c.Client.Contract == nil {
		c.complain(p.Elects.line, "elects needs a client with contract: a program that fails to answer would look like a node that has no leader")
	}
	for _, name := range c.Workloads {
		if name.value == "leader" && !p.OnePerTerm && !p.Exclusive && !p.Fenced {
			c.complain(name.line, "the leader workload has nothing to check until promises has one-per-term, exclusive or fenced")
		}
	}
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
