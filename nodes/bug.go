package nodes

import (
	"fmt"
	"slices"
)

// Bug is a flaw that can be switched on by its name, to show that the checks catch it.
type Bug struct {
	Name    string
	Summary string
}

// CheckBug returns an error unless name is empty or that of one of the bugs.
func CheckBug(name string, bugs []Bug) error {
	if name != "" && !slices.ContainsFunc(bugs, func(b Bug) bool { return b.Name == name }) {
		return fmt.Errorf("there is no bug named %q", name)
	}
	return nil
}
