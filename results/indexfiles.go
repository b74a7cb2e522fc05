package results

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The files of an index, beside a JUnitFile.
const (
	IndexFile   = "index.html"
	SummaryFile = "summary.md"
)

// shownGroups keeps a summary far below the 1 MiB that GitHub takes from a step.
const shownGroups = 50

// Save writes the index's page, JUnit file and Markdown summary into the folder out.
func (x *Index) Save(out string) error {
	if (Folder{Dir: out}).IsRun() {
		return fmt.Errorf("%s is a run's own folder; name another for the index", out)
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	view := indexView{Index: x, Tests: x.tests, out: out}
	return cmp.Or(
		writeFile(filepath.Join(out, IndexFile), func(w io.Writer) error { return templates().ExecuteTemplate(w, IndexFile, view) }),
		writeFile(filepath.Join(out, JUnitFile), func(w io.Writer) error { return writeJUnit(w, x.tests...) }),
		writeFile(filepath.Join(out, SummaryFile), view.writeMarkdown),
	)
}

// indexView is an index as seen from the folder that it is saved in.
type indexView struct {
	*Index
	Tests []test
	out   string
}

type groupSection struct {
	Title  string
	Groups []*Group
}

// Sections are the lists of groups that are not empty.
func (v indexView) Sections() []groupSection {
	sections := []groupSection{{"Failures", v.Failures}, {"Unknown", v.Unknown}, {"Found as expected", v.Expected}}
	return slices.DeleteFunc(sections, func(s groupSection) bool { return len(s.Groups) == 0 })
}

// Kinds are the faults that any system met.
func (v indexView) Kinds() []string {
	var kinds []string
	for _, byKind := range v.Faults {
		kinds = slices.AppendSeq(kinds, maps.Keys(byKind))
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

// Path leads from the index to a run's folder, so that the two can be moved together.
func (v indexView) Path(dir string) string {
	from, _ := filepath.Abs(v.out)
	to, _ := filepath.Abs(dir)
	if path, err := filepath.Rel(from, to); err == nil {
		to = path
	}
	return filepath.ToSlash(to)
}

// Link is the address of a run's report, or empty if it has none.
func (v indexView) Link(dir string) string {
	if dir == "" || !(Folder{Dir: dir}).has(ReportFile) {
		return ""
	}
	return (&url.URL{Path: v.Path(dir) + "/" + ReportFile}).String()
}

func (v indexView) writeMarkdown(w io.Writer) error {
	var md strings.Builder
	fmt.Fprintf(&md, "## Mutiny: %s\n\n%s.\n", v.Verdict, v.Headline())
	for _, missing := range v.MissingShards {
		fmt.Fprintf(&md, "\n**Incomplete:** %s\n", literal(missing))
	}
	for _, section := range v.Sections() {
		fmt.Fprintf(&md, "\n### %s\n\n", section.Title)
		for _, g := range section.Groups[:min(len(section.Groups), shownGroups)] {
			fmt.Fprintf(&md, "- %s, %s: %s\n", literal(g.System), Plural(g.Count, "run"), literal(g.Summary))
			if len(g.Dirs) > 0 {
				fmt.Fprintf(&md, "  - in %s\n", literal(v.Path(g.Dirs[0])))
			}
		}
		if more := len(section.Groups) - shownGroups; more > 0 {
			fmt.Fprintf(&md, "- and %d more, in %s\n", more, IndexFile)
		}
	}
	if kinds := v.Kinds(); len(kinds) > 0 {
		md.WriteString("\n### Verified faults\n\n| System |")
		for _, kind := range kinds {
			fmt.Fprintf(&md, " %s |", literal(fileName(kind)))
		}
		md.WriteString("\n|---|" + strings.Repeat("--:|", len(kinds)))
		for _, system := range slices.Sorted(maps.Keys(v.Faults)) {
			fmt.Fprintf(&md, "\n| %s |", literal(fileName(system)))
			for _, kind := range kinds {
				fmt.Fprintf(&md, " %d |", v.Faults[system][kind])
			}
		}
		md.WriteString("\n")
	}
	_, err := io.WriteString(w, md.String())
	return err
}

// literal makes text a code span, the one place where Markdown finds no markup,
// link or mention. In a table a | would still end the cell.
func literal(text string) string {
	text = OneLine(clip(text, 500))
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if fence != "`" || text == "" {
		text = " " + text + " "
	}
	return fence + text + fence
}
