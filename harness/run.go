// Package harness runs a system under a workload and faults, and judges what
// happened. Describe the system as a System and the run as a Scenario, and call Run.
package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/mutiny/mutiny/checkers"
	"github.com/mutiny/mutiny/checkers/audit"
	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/results"
)

// Run carries out one scenario and saves it in a folder of its own. An error is
// a failure of the harness or a refusal of the scenario, never a verdict on the
// system. If ctx ends during the run, the history so far is saved and judged.
func Run(ctx context.Context, system System, scenario Scenario, options Options) (results.Result, error) {
	started := time.Now()
	run, err := prepare(ctx, system, scenario)
	if err != nil {
		return results.Result{}, err
	}
	for _, remark := range run.remarks {
		options.say("%s", remark)
	}
	return run.save(ctx, options, started)
}

// Try is Run for callers that make many. It leaves no folder, unless the run was
// live and not valid: a simulated one can be had again from Run.
func Try(ctx context.Context, system System, scenario Scenario, options Options) (results.Result, error) {
	run, err := prepare(ctx, system, scenario)
	if err != nil {
		return results.Result{}, err
	}
	return run.try(ctx, options)
}

func (p *prepared) try(ctx context.Context, options Options) (results.Result, error) {
	if p.Runtime == Sim {
		result, _, err := p.execute(ctx, options, sinks{}, time.Now())
		return result, err
	}
	result, err := p.save(ctx, options, time.Now())
	if err == nil && result.Verdict == checkers.Valid {
		err = discard(&result)
	}
	return result, err
}

// keep makes sure that a run which was tried has a folder.
func (p *prepared) keep(ctx context.Context, options Options, tried results.Result) (results.Result, error) {
	if tried.Dir != "" {
		return tried, nil
	}
	return p.save(context.WithoutCancel(ctx), options, time.Now())
}

func discard(result *results.Result) error {
	dir := result.Dir
	result.Dir, result.Command = "", ""
	return os.RemoveAll(dir)
}

// save carries out the run with a folder.
func (p *prepared) save(ctx context.Context, options Options, started time.Time) (results.Result, error) {
	folder, err := results.Create(options.Out, p.system.Name, p.Seed)
	if err != nil {
		return results.Result{}, err
	}
	if err := folder.SaveScenario(Saved{Version: results.FormatVersion, System: cmp.Or(p.system.File, p.system.Name), Scenario: p.Scenario}); err != nil {
		return results.Result{}, err
	}
	files, err := createFiles(folder, p.nodes)
	if err != nil {
		return results.Result{}, err
	}
	result, h, err := p.execute(ctx, options, files, started)
	if err := errors.Join(err, files.close()); err != nil {
		return results.Result{Dir: folder.Dir}, fmt.Errorf("%w\nwhat there is of the run is in %s", err, folder.Dir)
	}
	record := results.Record{History: h, Checked: p.checkOptions()}
	if p.Runtime == Sim {
		record.Trace = p.trace(ctx, result)
	}
	result.Dir, result.Command = folder.Dir, options.replayCommand(folder)
	result.Seconds.Total = time.Since(started).Seconds()
	if err := folder.Save(result, record); err != nil {
		return result, fmt.Errorf("the run was %s, but saving its result failed: %w\nits history is in %s", result.Verdict, err, folder.Dir)
	}
	return result, nil
}

// execute starts the cluster, drives it, stops it and judges the history.
func (p *prepared) execute(ctx context.Context, options Options, sinks sinks, started time.Time) (results.Result, *history.History, error) {
	record := p.newRecorder()
	if sinks.history != nil {
		record.file = history.NewWriter(sinks.history)
		record.file.Header(record.Header)
		// A run that is killed as it starts then leaves a history that can be read.
		if err := record.flush(); err != nil {
			return results.Result{}, nil, fmt.Errorf("writing the history: %w", err)
		}
	}
	options.say("starting %s of %s on %s, seed %d", results.Plural(len(p.nodes), "node"), p.system.Name, p.Runtime, p.Seed)
	start := options.start
	if start == nil {
		start = p.runtime.start
	}
	c, err := start(ctx, p, sinks)
	if err != nil {
		return results.Result{}, nil, fmt.Errorf("starting the cluster: %w", err)
	}

	ready := time.Now()
	d := newDriver(ctx, p, c, record, options)
	err = func() (err error) {
		// A panic in a user's workload must not leave the cluster behind.
		defer func() { err = d.close() }()
		d.drive()
		return nil
	}()
	if err != nil {
		return results.Result{}, nil, err
	}

	stopped := time.Now()
	report := audit.Check(context.WithoutCancel(ctx), record.History, p.checkOptions())
	if report.Err != nil {
		return results.Result{}, nil, fmt.Errorf("checking the history: %w", report.Err)
	}
	if d.proven && report.Verdict() == checkers.Valid {
		report.Reasons = []string{"the work was ended early, for a finding that did not stand"}
	}
	checked := time.Now()
	result := results.Summarize(record.History, report)
	result.Name, result.Expect, result.Moments = options.Name, options.Expect, d.moments
	result.Runtime, result.Seed, result.Bug = p.Runtime, p.Seed, p.Bug
	result.Seconds = results.Seconds{
		Setup: ready.Sub(started).Seconds(), Run: stopped.Sub(ready).Seconds(),
		Check: checked.Sub(stopped).Seconds(), Total: time.Since(started).Seconds(),
	}
	if p.Runtime == Sim {
		result.Seconds.Simulated = c.Now().Seconds()
	}
	return result, record.History, nil
}

// smallHistory is the most operations for which a simulation leaves the other cores to other runs.
const smallHistory = 100_000

func (p *prepared) checkOptions() checkers.Options {
	var options checkers.Options
	if p.Runtime == Sim && p.Rate != Unlimited && p.Rate*p.Duration.Seconds() < smallHistory {
		options.Workers = 1
	}
	for _, workload := range p.workloads {
		if workload.OwnModel != nil {
			if options.Models == nil {
				options.Models = map[string]porcupine.Model{}
			}
			options.Models[workload.Model] = *workload.OwnModel
		}
	}
	return options
}
