package results

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/mutiny/mutiny/checkers"
	"github.com/mutiny/mutiny/checkers/history"
)

// browser is a tab that remembers every console message, exception and request for anything but the page itself.
type browser struct {
	ctx        context.Context
	mu         sync.Mutex
	page       string
	complaints []string
}

func startBrowser(t testing.TB) *browser {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("chromium is not installed")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.NoSandbox,
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"), chromedp.WindowSize(1280, 2600))
	ctx, stopAll := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(stopAll)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stopBrowser)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	b := &browser{ctx: ctx}
	if err := chromedp.Listen(ctx, b.hear); err != nil {
		t.Fatal(err)
	}
	return b
}

func (b *browser) hear(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch event := event.(type) {
	case *runtime.EventConsoleAPICalled:
		b.complaints = append(b.complaints, fmt.Sprintf("console: %s", event.Args[0].Value))
	case *runtime.EventExceptionThrown:
		b.complaints = append(b.complaints, "exception: "+event.ExceptionDetails.Exception.Description)
	case *cdplog.EventEntryAdded:
		b.complaints = append(b.complaints, "log: "+event.Entry.Text)
	case *network.EventRequestWillBeSent:
		if address := event.Request.URL; address != b.page && !strings.HasPrefix(address, "data:") {
			b.complaints = append(b.complaints, "request: "+address)
		}
	}
}

func (b *browser) takeComplaints() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	complaints := b.complaints
	b.complaints = nil
	return complaints
}

// open shows a file, and fails the test at its end if the page has complained.
func (b *browser) open(t testing.TB, parts ...string) {
	t.Helper()
	address := (&url.URL{Scheme: "file", Path: filepath.ToSlash(filepath.Join(parts...))}).String()
	b.mu.Lock()
	b.page = address
	b.mu.Unlock()
	b.do(t, chromedp.Navigate(address))
	t.Cleanup(func() {
		for _, complaint := range b.takeComplaints() {
			t.Error(complaint)
		}
	})
}

func (b *browser) do(t testing.TB, steps ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		t.Fatal(err)
	}
}

func (b *browser) click(t *testing.T, selector string) {
	t.Helper()
	b.do(t, chromedp.Click(chromedp.CSS(selector)))
}

func (b *browser) press(t *testing.T, selector, keys string) {
	t.Helper()
	b.do(t, chromedp.Focus(chromedp.CSS(selector)), chromedp.KeyEvent(keys))
}

const pageHelpers = `const $ = (s) => document.querySelector(s), text = (s) => $(s).textContent, now = parseFloat($(".now")?.textContent),
	cursor = parseFloat($("#cursor")?.style.left), near = (a, b) => Math.abs(a - b) <= Math.abs(b) / 50;`

// expect waits until a condition holds on the page. One about an element that is yet to be drawn does not.
func (b *browser) expect(t testing.TB, condition string) {
	t.Helper()
	poll := chromedp.PollFunction[bool]("() => {"+pageHelpers+"try { return Boolean("+condition+") } catch { return false } }", chromedp.WithPollingTimeout(20*time.Second))
	if _, err := chromedp.Run(b.ctx, poll); err != nil {
		t.Fatalf("%s: %v", condition, err)
	}
}

// point returns a place on the page that lies a share of the way across an element.
func (b *browser) point(t *testing.T, selector string, share float64) (x, y float64) {
	t.Helper()
	place, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]float64](fmt.Sprintf(
		`{ const e = document.querySelector(%q); e.scrollIntoView(); const r = e.getBoundingClientRect(); [r.left + r.width * %v, r.top + Math.min(r.height / 2, 90)] }`, selector, share)))
	if err != nil {
		t.Fatal(err)
	}
	return place[0], place[1]
}

func TestInABrowser(t *testing.T) {
	b := startBrowser(t)
	h, report := staleRead("k")
	stale := saveWithAll(t, h, report, 10*ms, "term=1").Dir

	t.Run("the first screen", func(t *testing.T) {
		b.open(t, stale, ReportFile)
		b.expect(t, `text("h1").includes("invalid") && text(".finding").includes("read an old value") && text(".culprit").includes('read "k" → "k"')`)
		b.expect(t, `text(".proof .fault").includes("cut n1 off") && text(".commands").includes("mutiny shrink") && $(".commands").getBoundingClientRect().bottom < 700`)
		b.expect(t, `now === 0.705 && text("#ring .banner").includes("n1 and n2 both claim to lead") && $("#ring .link.cut") && $("#replicas .committed")`)
		b.expect(t, `$("#moment-ops .proves") && text("#moment-logs").includes("said term=1") && $("#plots canvas")`)
		b.click(t, "#porcupine summary")
		b.expect(t, `$("#porcupine iframe").srcdoc.includes("Porcupine")`)
	})

	t.Run("the timeline by mouse", func(t *testing.T) {
		b.open(t, stale, ReportFile)
		x, y := b.point(t, "#overlay", 0.3)
		b.do(t, chromedp.MouseClickXY(x, y))
		b.expect(t, `near(now, 0.3) && near(cursor, 30) && text("#moment-ops .current").includes("write 8") && text("#ring .banner") === ""`)
		from, _ := b.point(t, "#overlay", 0.2)
		to, _ := b.point(t, "#overlay", 0.4)
		b.do(t, chromedp.DragAndDropXY(from, y, to, y))
		b.expect(t, `near(now, 0.3) && near(cursor, 50)`)
		b.click(t, "#zoom-all")
		b.expect(t, `near(cursor, 30)`)
		b.click(t, "#zoom-finding")
		b.expect(t, `now === 0.705`)
	})

	t.Run("the timeline by keyboard", func(t *testing.T) {
		b.open(t, stale, ReportFile)
		b.press(t, "#tracks", kb.Home+kb.ArrowRight+kb.ArrowRight+kb.ArrowRight+kb.ArrowLeft)
		b.expect(t, `now === 0.02`)
		b.press(t, "#tracks", "+"+kb.ArrowRight)
		b.expect(t, `now === 0.025`)
		b.press(t, "#tracks", "0"+kb.ArrowRight)
		b.expect(t, `now === 0.035 && near(cursor, 3.5)`)
	})

	t.Run("playback", func(t *testing.T) {
		b.open(t, stale, ReportFile)
		x, y := b.point(t, "#scrub", 0.5)
		b.do(t, chromedp.MouseClickXY(x, y))
		b.expect(t, `near(now, 0.5)`)
		b.press(t, "#scrub", kb.Home)
		b.click(t, "#forward")
		b.click(t, "#forward")
		b.expect(t, `now === 0.0125 && text("#ring .message").includes("RequestVote") && text("#events").includes("n1 → n3 RequestVote term=1")`)
		b.press(t, "#playback", kb.ArrowRight+kb.ArrowRight+kb.ArrowLeft)
		b.expect(t, `now === 0.0225 && text("#ring .message").includes("Append")`)
		b.click(t, "#kinds input")
		b.expect(t, `!$("#ring .message")`)
		b.click(t, "#next-election")
		b.expect(t, `now === 0.5`)
		b.press(t, "#playback", " ")
		b.expect(t, `text("#play") === "Pause" && now > 0.501`)
		b.click(t, "#play")
		b.expect(t, `text("#play") === "Play" && now < 1`)
	})

	t.Run("dark", func(t *testing.T) {
		b.open(t, stale, ReportFile)
		b.expect(t, `getComputedStyle(document.body).backgroundColor === "rgb(255, 255, 255)"`)
		dark := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}}}
		if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, dark); err != nil {
			t.Fatal(err)
		}
		b.expect(t, `getComputedStyle(document.body).backgroundColor === "rgb(17, 20, 26)" && $("#plots canvas")`)
	})

	t.Run("values stay text", func(t *testing.T) {
		h, report := staleRead(hostile)
		h.Header.System, h.Header.Nodes[0].Name, h.Header.Workloads[0].Name = hostile, hostile, hostile
		h.Notes[4].Fault.Kind, h.Notes[2].Status.Role = hostile, hostile
		report.Reasons, report.Remarks = []string{hostile}, []string{hostile}
		folder := saveWithAll(t, h, report, 10*ms, hostile)
		b.open(t, folder.Dir, ReportFile)
		b.click(t, "#porcupine summary")
		b.expect(t, `!$("img") && ["h1", ".finding", ".proof", "#moment-logs", "#events", "#ring", "#figures"].every((s) => text(s).includes("<img src=x"))`)

		index, err := Collect(t.Context(), folder.Dir)
		out := t.TempDir()
		if err != nil || index.Save(out) != nil {
			t.Fatal(err)
		}
		b.open(t, out, IndexFile)
		b.expect(t, `!$("img") && text(".groups").includes("<img src=x") && $(".groups a").href.endsWith("`+filepath.ToSlash(folder.path(ReportFile))+`")`)
	})

	t.Run("other kinds of history", func(t *testing.T) {
		imported, importedReport := staleRead("k")
		imported.Header, imported.Notes = history.Header{}, nil
		for _, ops := range [][]history.Op{imported.Ops, importedReport.Findings[0].Ops} {
			for i := range ops {
				ops[i].Start, ops[i].End, ops[i].Node = 0, 0, 0
			}
		}
		long, longReport := longRun(30_000, "")
		for _, c := range []struct {
			h         *history.History
			report    checkers.Report
			condition string
		}{
			{imported, importedReport, `text(".proof .axis").includes("#6") && $("#playback").hidden && $("#moment-ops .proves")`},
			{&history.History{Header: h.Header}, checkers.Report{Reasons: []string{"the run ended before any work was done"}},
				`text("header").includes("cut short") && text(".reason").includes("let it finish") && !$("#timeline").hidden`},
			{long, longReport, `$("#moment-ops .proves") && $("#replicas .committed")`},
		} {
			path := filepath.Join(t.TempDir(), ReportFile)
			if err := WriteReport(path, Summarize(c.h, c.report), Record{History: c.h}); err != nil {
				t.Fatal(err)
			}
			b.open(t, path)
			b.expect(t, c.condition)
		}
		b.press(t, "#tracks", kb.End)
		b.expect(t, `text("#moment-ops").includes("no single operations here")`)
	})

	t.Run("the test itself hears complaints", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "noisy.html")
		if err := os.WriteFile(path, []byte(`<img src="missing.png"><script>console.error("x"); throw Error("y")</script>`), 0o600); err != nil {
			t.Fatal(err)
		}
		b.open(t, path)
		heard := strings.Join(b.takeComplaints(), "\n")
		for _, want := range []string{"console:", "exception:", "request:"} {
			if !strings.Contains(heard, want) {
				t.Errorf("no %s in %q", want, heard)
			}
		}
		b.do(t, chromedp.Navigate("about:blank"))
		b.takeComplaints()
	})
}

func BenchmarkOpeningTheReportOfAMillionOperations(b *testing.B) {
	tab := startBrowser(b)
	h, report := longRun(1_000_000, "")
	dir := saveWithAll(b, h, report, 2*ms, "").Dir
	for b.Loop() {
		tab.open(b, dir, ReportFile)
		tab.expect(b, `$("#moment-ops .proves") && $("#ring .node")`)
	}
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/open")
}
