package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/docker/go-units"
	"github.com/spf13/cobra"

	"github.com/mutiny/mutiny/checkers"
	"github.com/mutiny/mutiny/checkers/audit"
	"github.com/mutiny/mutiny/checkers/formats"
	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/results"
)

func checkCommand() *cobra.Command {
	var c checking
	var engine, initial, maxMemory string
	cmd := &cobra.Command{
		Use:   "check FILE...",
		Short: "Judge saved histories, Mutiny's or Jepsen's",
		Long: `Judges each history: a run folder or its history.jsonl; Jepsen's history.edn,
history.txt or log; or elle-cli's JSON. The file - is standard input, and
a folder of runs stands for all of them.
Mutiny's own histories name their models; the others need --model.`,
		Example: `  mutiny check results/runs
  mutiny check store/latest/history.edn --model cas-register
  zcat history.edn.gz | mutiny check - --model set --json`,
		RunE: func(cmd *cobra.Command, files []string) error {
			if len(files) == 0 {
				if info, err := os.Stdin.Stat(); err == nil && info.Mode()&fs.ModeCharDevice != 0 {
					return errors.New("name a history to check, or - for standard input")
				}
				files = []string{"-"}
			}
			if err := c.configure(engine, initial, maxMemory, cmd.Flags().Changed("initial")); err != nil {
				return err
			}
			if files = withRunsBelow(files); c.html != "" && len(files) > 1 {
				return errors.New("--html takes one history at a time")
			}
			if err := c.makeWayForPage(cmd); err != nil {
				return err
			}
			return c.all(cmd, files)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&c.options.Model, "model", "", "judge the operations by this `model`; see 'mutiny list models'")
	flags.StringVar(&initial, "initial", "", "the `value` that each key starts with, as JSON or a bare word (default empty)")
	flags.DurationVar(&c.options.Timeout, "timeout", checkers.DefaultTimeout, "give up on a history after this long")
	flags.StringVar(&maxMemory, "max-memory", "", "give up past this `size`, such as 512MB (default half of the free memory)")
	flags.StringVar(&engine, "engine", string(checkers.Fast), "fast, or porcupine for Porcupine's own search with no help")
	flags.StringVar(&c.html, "html", "", "write the report, a self-contained page, to this `file`")
	flags.BoolVar(&c.json, "json", false, "print one JSON object for each history")
	var models []string
	for _, m := range checkers.Models() {
		models = append(models, cobra.CompletionWithDesc(m.Name, m.Summary))
	}
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("model", cobra.FixedCompletions(models, cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

// checking is what the flags of check ask for.
type checking struct {
	options checkers.Options
	html    string
	json    bool
}

// checked is what check prints for one history.
type checked struct {
	File     string             `json:"file"`
	Verdict  checkers.Verdict   `json:"verdict"`
	Ops      results.Tally      `json:"ops"`
	Findings []checkers.Finding `json:"findings"`
	Reasons  []string           `json:"reasons,omitempty"`
	Remarks  []string           `json:"remarks,omitempty"`
	Seconds  struct {
		Read    float64 `json:"read"`
		Check   float64 `json:"check"`
		Explain float64 `json:"explain"`
	} `json:"seconds"`

	result results.Result
	// unreported says why the page was not written.
	unreported error
}

func (c *checking) configure(engine, initial, maxMemory string, hasInitial bool) (err error) {
	c.options.Engine, c.options.MaxMemory = checkers.Engine(engine), checkers.DefaultMaxMemory()
	if maxMemory != "" {
		if c.options.MaxMemory, err = units.RAMInBytes(maxMemory); err != nil || c.options.MaxMemory < 1<<20 {
			return fmt.Errorf("--max-memory must be a size from 1MB up, such as 512MB or 2GB, not %q", maxMemory)
		}
	}
	if c.options.Timeout <= 0 {
		return errors.New("--timeout must be a positive time, such as 30s")
	}
	if hasInitial && initial != "nil" {
		c.options.Initial = typedValue(initial)
	}
	return c.options.Validate()
}

// makeWayForPage refuses to overwrite what is no page, and keeps the verdict out of one that goes to standard output.
func (c *checking) makeWayForPage(cmd *cobra.Command) error {
	page, err := os.Stat(c.html)
	if err != nil {
		return nil //nolint:nilerr // It is new, or was not asked for.
	}
	if target, _ := filepath.EvalSymlinks(c.html); page.Mode().IsRegular() && page.Size() > 0 && filepath.Ext(target) != ".html" {
		return fmt.Errorf("--html would overwrite %s; name a new file, or one that ends in .html", target)
	}
	if stdout, _ := os.Stdout.Stat(); os.SameFile(page, stdout) {
		cmd.SetOut(cmd.ErrOrStderr())
	}
	return nil
}

// all goes on past a file that cannot be judged, and ends with exitTrouble if there was one.
func (c *checking) all(cmd *cobra.Command, files []string) error {
	var verdicts []checkers.Verdict
	for _, file := range files {
		out, err := c.one(cmd.Context(), cmd.InOrStdin(), file)
		if cmd.Context().Err() != nil {
			return errors.New("interrupted")
		}
		if err != nil {
			fmt.Fprintln(cmd.ErrOrStderr(), "mutiny:", results.OneLine(inFile(file, err).Error()))
			continue
		}
		verdicts = append(verdicts, out.Verdict)
		if c.json {
			err = printJSON(cmd.OutOrStdout(), out)
		} else {
			out.print(cmd.OutOrStdout())
		}
		if err := errors.Join(err, out.unreported); err != nil {
			return err
		}
	}
	if len(verdicts) < len(files) {
		return exitTrouble
	}
	return exitFor(verdicts...)
}

func (c *checking) one(ctx context.Context, stdin io.Reader, file string) (checked, error) {
	out, began := checked{File: file, Findings: []checkers.Finding{}}, time.Now()
	h, err := readHistory(ctx, stdin, file, c.options.MaxMemory)
	out.Seconds.Read, began = time.Since(began).Seconds(), time.Now()
	if errors.Is(err, formats.ErrMemory) {
		out.Verdict = checkers.Unknown
		out.Reasons = []string{fmt.Sprintf("the history does not fit in the memory limit of %d MiB", c.options.MaxMemory>>20)}
		return out, nil
	} else if err != nil {
		return out, err
	}
	check := checkers.Check
	if h.Header.System != "" {
		check = audit.Check
	}
	report := check(ctx, h, c.options)
	out.Seconds.Check, out.Seconds.Explain = (time.Since(began) - report.Explaining).Seconds(), report.Explaining.Seconds()
	if errors.Is(report.Err, checkers.ErrNoModel) {
		return out, fmt.Errorf("%w: give --model, one of those in 'mutiny list models'", report.Err)
	} else if report.Err != nil {
		return out, report.Err
	}
	out.Remarks, report.Remarks = report.Remarks, nil
	if out.result = results.Summarize(h, report); out.result.CutShort {
		out.Remarks = append(out.Remarks, "the run did not reach its end, and was checked as far as it went")
	}
	out.Verdict, out.Ops, out.Findings, out.Reasons = out.result.Verdict, out.result.Ops, out.result.Findings, out.result.Reasons
	if c.html != "" {
		page := out.result
		page.System, page.Remarks = cmp.Or(page.System, file), out.Remarks
		out.unreported = results.WriteReport(c.html, page, results.Record{History: h, Checked: c.options})
	}
	out.result.Findings, out.result.Reasons = byLine(h, out.Findings), nil
	return out, nil
}

// byLine numbers operations by their lines, which is how summaries refer to them where there are no times.
func byLine(h *history.History, findings []checkers.Finding) []checkers.Finding {
	findings = slices.Clone(findings)
	for i := range findings {
		findings[i].Ops = slices.Clone(findings[i].Ops)
		for n := range findings[i].Ops {
			op := &findings[i].Ops[n]
			if op.Call = int32(h.Line(op.Call)); op.Return != history.Never {
				op.Return = int32(h.Line(op.Return))
			}
		}
	}
	return findings
}

func (out *checked) print(w io.Writer) {
	fmt.Fprintf(w, "%s  %s: %d ok, %d failed, %d unknown\n", paint(w, out.Verdict, strings.ToUpper(string(out.Verdict))),
		results.OneLine(out.File), out.Ops.OK, out.Ops.Fail, out.Ops.Info)
	for _, remark := range out.Remarks {
		fmt.Fprintln(w, "Note:", results.OneLine(remark))
	}
	results.Explain(w, out.result)
	// Explain would add advice that is meant for a run, not for a file.
	for _, reason := range out.Reasons {
		fmt.Fprintln(w, "Not judged:", results.OneLine(reason))
	}
	if out.Verdict != checkers.Valid {
		fmt.Fprintln(w)
	}
}
