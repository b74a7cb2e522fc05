package results

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/mutiny/mutiny/checkers"
	"github.com/mutiny/mutiny/checkers/history"
)

//go:embed web
var web embed.FS

// How many findings a page draws, and how many reasons for skipping a fault it lists.
const (
	pageFindings = 5
	pageSkips    = 20
)

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"style":    func(names ...string) template.CSS { return template.CSS(assets(names)) },
		"script":   func(names ...string) template.JS { return template.JS(assets(names)) },
		"text":     OneLine,
		"base":     filepath.Base,
		"brief":    brief,
		"count":    Plural,
		"advice":   adviceFor,
		"percent":  func(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) },
		"position": func(percent float64) string { return fmt.Sprintf("%.2f%%", percent) },
	}).ParseFS(web, "web/*.html"))
})

// assets joins embedded files. Any that is not code goes into a comment.
func assets(names []string) string {
	var all strings.Builder
	for _, name := range names {
		text, err := web.ReadFile("web/" + name)
		if err != nil {
			panic(err)
		}
		if !strings.Contains(name, ".") {
			text = fmt.Appendf(nil, "/*\n%s*/\n", text)
		}
		all.Write(text)
	}
	return all.String()
}

// page is what web/report.html shows.
type page struct {
	Result
	Title  string
	Proofs []proof
	// MoreFindings counts those that are not drawn.
	MoreFindings int
	Shrink       string
	Promises     []string
	Skips        []string
	Porcupine    string
	Workloads    []workloadFigures
	Recoveries   []*faultFigures
	Timeline     timeline
}

// Record is what a report draws beside the result.
type Record struct {
	History *history.History
	// Checked are the options that the history was checked with, which Porcupine's picture needs.
	Checked checkers.Options
	// Trace, if set, has the messages in flight.
	Trace *Trace
}

// WriteReport writes the page of a history that has no run folder, such as one imported from Jepsen.
func WriteReport(path string, result Result, record Record) error {
	write := writeFile
	// Renaming would replace a link or a device, such as /dev/stdout.
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		write = writeInPlace
	}
	return write(path, func(w io.Writer) error { return Folder{}.writePage(w, result, record) })
}

func (f Folder) writeReport(result Result, record Record) error {
	return writeFile(f.path(ReportFile), func(w io.Writer) error { return f.writePage(w, result, record) })
}

func (f Folder) writePage(w io.Writer, result Result, record Record) error {
	h := record.History
	if first, last := firstTime(h), lastTime(h); last > first && last-first < 0 {
		return errors.New("the history's times span over 292 years, which no report can draw")
	}
	findings := result.someFindings(pageFindings)
	p := page{Result: result, Promises: promisesOf(h.Header, record.Checked, result.CutShort), Title: result.title(), MoreFindings: len(result.Findings) - len(findings)}
	p.Reasons = slices.Clone(p.Reasons[:min(len(p.Reasons), shownReasons)])
	for i, reason := range p.Reasons {
		p.Reasons[i] = clip(reason, 1000)
	}
	for _, skip := range result.Skipped {
		if line := clip(skip.Kind+": "+skip.Reason, 300); len(p.Skips) < pageSkips && !slices.Contains(p.Skips, line) {
			p.Skips = append(p.Skips, line)
		}
	}
	for _, finding := range findings {
		p.Proofs = append(p.Proofs, drawProof(result, finding, eventNumbers(h)))
	}
	if folder, ok := strings.CutPrefix(result.Command, replayCommand); ok && len(findings) > 0 {
		p.Shrink = "mutiny shrink " + folder
	}
	var parts sync.WaitGroup
	parts.Go(func() {
		p.Porcupine = porcupinePage(h, findings, record.Checked)
		if !untimed(h.Ops) {
			p.Workloads, p.Recoveries = measureWorkloads(h), measureFaults(h)
		}
	})
	p.Timeline = f.timeline(findings, h, record.Trace)
	parts.Wait()
	return templates().ExecuteTemplate(w, "report.html", p)
}

// promisesOf says in words what a history was held to.
func promisesOf(header history.Header, checked checkers.Options, cutShort bool) []string {
	var model string
	if checked.Overrides(header) {
		model = checked.Model
	}
	var all []string
	var asked bool
	for _, w := range header.Workloads {
		if judge := cmp.Or(model, w.Model); judge == "leader" {
			asked = true
		} else {
			all = append(all, fmt.Sprintf("The answers to the %s workload fit the %s model.", shortText(w.Name), shortText(judge)))
		}
	}
	p := header.Promises
	add := func(made bool, promise string) {
		if made {
			all = append(all, promise)
		}
	}
	add(p.OnePerTerm && asked, "No two nodes act as leader in the same term.")
	add(p.Exclusive && asked, "No leader acts again once another has taken over.")
	add(p.Fenced && asked, "Fencing tokens only rise.")
	add(p.Elects != "" && !cutShort, "The nodes agree on one leader within "+brief(p.Recovery)+" of healing.")
	return all
}

// porcupinePage returns Porcupine's own picture of the first finding, or nothing where it has no small one.
func porcupinePage(h *history.History, findings []checkers.Finding, checked checkers.Options) string {
	var finding *checkers.Finding
	if len(findings) > 0 {
		finding = &findings[0]
	}
	var picture strings.Builder
	if checkers.Visualize(&picture, h, finding, checked) != nil || len(template.HTMLEscapeString(picture.String())) > porcupineBudget {
		return ""
	}
	return picture.String()
}
