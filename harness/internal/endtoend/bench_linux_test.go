package endtoend

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/mutiny/mutiny/checkers"
	"github.com/mutiny/mutiny/checkers/audit"
	"github.com/mutiny/mutiny/checkers/formats"
	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/harness"
	"github.com/mutiny/mutiny/harness/chaostest"
	"github.com/mutiny/mutiny/harness/internal/binary"
	"github.com/mutiny/mutiny/nemesis"
	"github.com/mutiny/mutiny/results"
	"github.com/mutiny/mutiny/systems/raft"
)

// bothWays times one job as a command, which must end with the given code, and as a call.
func bothWays(b *testing.B, name string, code int, args []string, call func() error) {
	mutiny := must(binary.Static(b.Context(), runtime.GOARCH))
	b.Run(name, func(b *testing.B) {
		var command, api time.Duration
		for b.Loop() {
			var complaint bytes.Buffer
			process := exec.CommandContext(b.Context(), mutiny, args...)
			process.Stderr = &complaint
			began := time.Now()
			if _ = process.Run(); process.ProcessState.ExitCode() != code {
				b.Fatalf("%v: %v\n%s", args, process.ProcessState, &complaint)
			}
			command, began = command+time.Since(began), time.Now()
			check(call())
			api += time.Since(began)
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(command.Seconds()*1e3/float64(b.N), "CLI-ms")
		b.ReportMetric(api.Seconds()*1e3/float64(b.N), "API-ms")
	})
}

func BenchmarkCommandStart(b *testing.B) {
	bothWays(b, "version", valid, []string{"--version"}, func() error { return nil })
}

// BenchmarkCommandsOnARun takes simulated runs of fresh seeds through each command that starts from one.
func BenchmarkCommandsOnARun(b *testing.B) {
	ctx, system := b.Context(), raft.System()
	for _, duration := range []time.Duration{10 * time.Second, 10 * time.Minute} {
		size := fmt.Sprint("/ops=", 300*duration.Seconds())
		scenario, options := harness.Scenario{Runtime: harness.Sim, Seed: rand.Uint64N(1e9), Duration: duration}, harness.Options{Out: b.TempDir()}
		run := func() error { _, err := harness.Run(ctx, system, scenario, options); return err }
		good := must(harness.Run(ctx, system, scenario, options))
		bothWays(b, "replay"+size, valid, []string{"replay", good.Dir, "--out", options.Out}, run)
		bothWays(b, "export"+size, valid, []string{"export", good.Dir}, func() error {
			return formats.WriteEDN(io.Discard, must(history.Load(filepath.Join(good.Dir, results.HistoryFile))))
		})

		scenario.Bug = "ack-before-quorum"
		bad := must(harness.Run(ctx, system, scenario, options))
		bothWays(b, "shrink"+size, invalid, []string{"shrink", bad.Dir, "--out", options.Out}, func() error {
			_, err := harness.Shrink(ctx, system, scenario, harness.ShrinkOptions{Options: options})
			return err
		})
	}
}

// BenchmarkCommandCheck reads and judges a run of each workload, and so of each model, in both formats that Mutiny writes.
func BenchmarkCommandCheck(b *testing.B) {
	for _, workload := range raft.System().Workloads {
		for _, duration := range []time.Duration{10 * time.Second, 10 * time.Minute} {
			scenario := harness.Scenario{Runtime: harness.Sim, Seed: rand.Uint64N(1e9), Duration: duration, Workloads: []string{workload}}
			run := must(harness.Run(b.Context(), raft.System(), scenario, harness.Options{Out: b.TempDir()}))
			own, edn := filepath.Join(run.Dir, results.HistoryFile), filepath.Join(run.Dir, "history.edn")
			file := must(os.Create(edn))
			check(formats.WriteEDN(file, must(history.Load(own))))
			check(file.Close())
			for _, path := range []string{own, edn} {
				name := fmt.Sprintf("%s%s/ops=%d", workload, filepath.Ext(path), run.Ops.OK+run.Ops.Fail+run.Ops.Info)
				bothWays(b, name, valid, []string{"check", path}, func() error {
					file := must(os.Open(path))
					defer file.Close()
					return audit.Check(b.Context(), must(formats.Read(b.Context(), file, math.MaxInt64)), checkers.Options{}).Err
				})
			}
		}
	}
}

func BenchmarkCommandHunt(b *testing.B) {
	for _, runs := range []int{10, 1000} {
		scenario, out := harness.Scenario{Runtime: harness.Sim, Seed: rand.Uint64N(1e9)}, b.TempDir()
		args := []string{"hunt", "raft", "--runtime=sim", "--seed", fmt.Sprint(scenario.Seed), "--runs", strconv.Itoa(runs), "--out", out}
		bothWays(b, fmt.Sprint("runs=", runs), valid, args, func() error {
			_, err := harness.Hunt(b.Context(), raft.System(), scenario, harness.HuntOptions{Options: harness.Options{Out: out}, Runs: runs})
			return err
		})
	}
}

func BenchmarkCommandReport(b *testing.B) {
	scenario := harness.Scenario{Runtime: harness.Sim, Seed: rand.Uint64N(1e9), Duration: 10 * time.Second}
	run := must(harness.Run(b.Context(), raft.System(), scenario, harness.Options{Out: b.TempDir()}))
	result := must(os.ReadFile(filepath.Join(run.Dir, results.ResultFile)))
	for _, runs := range []int{10, 10_000} {
		dir := b.TempDir()
		for i := range runs {
			folder := filepath.Join(dir, strconv.Itoa(i))
			check(os.Mkdir(folder, 0o755))
			check(os.WriteFile(filepath.Join(folder, results.ResultFile), result, 0o644))
		}
		bothWays(b, fmt.Sprint("runs=", runs), valid, []string{"report", dir}, func() error {
			return must(results.Collect(b.Context(), dir)).Save(dir)
		})
	}
}

// BenchmarkCommandsLive repeats and shrinks a run of two seconds on each live runtime. What it takes beyond its runs' lengths is ours.
func BenchmarkCommandsLive(b *testing.B) {
	ctx, system := b.Context(), raft.System()
	for _, on := range liveRuntimes {
		b.Run(on, func(b *testing.B) {
			chaostest.Need(b, on)
			scenario, options := harness.Scenario{
				Runtime: on, Seed: rand.Uint64N(1e9), Bug: "ack-before-quorum", Nodes: 3, Workloads: []string{"counter"}, Duration: 2 * time.Second,
				Plan: nemesis.Plan{{Kind: nemesis.Partition, Shape: nemesis.Isolate, Target: nemesis.Leader, Start: time.Second / 2, Length: time.Second}},
			}, harness.Options{Out: b.TempDir()}
			bad := must(harness.Run(ctx, system, scenario, options))
			bothWays(b, "replay", invalid, []string{"replay", bad.Dir, "--out", options.Out}, func() error {
				_, err := harness.Run(ctx, system, scenario, options)
				return err
			})
			bothWays(b, "shrink", invalid, []string{"shrink", bad.Dir, "--out", options.Out}, func() error {
				_, err := harness.Shrink(ctx, system, scenario, harness.ShrinkOptions{Options: options})
				return err
			})
		})
	}
}

// BenchmarkOperatorFault times one of Raft's own faults among five nodes, from its first step to its last.
func BenchmarkOperatorFault(b *testing.B) {
	system := raft.System()
	for _, on := range liveRuntimes {
		for _, procedure := range system.Procedures {
			b.Run(on+"/"+string(procedure.Kind), func(b *testing.B) {
				chaostest.Need(b, on)
				scenario := harness.Scenario{Runtime: on, Duration: 8 * time.Second}
				for start := time.Second / 2; start < scenario.Duration-time.Second; start += 2 * time.Second {
					scenario.Plan = append(scenario.Plan, nemesis.Window{Kind: procedure.Kind, Target: nemesis.One, Start: start, Length: time.Second, Pick: rand.Uint32()})
				}
				var seconds, count float64
				for b.Loop() {
					for _, fault := range chaostest.Run(b, system, scenario).Faults {
						seconds, count = seconds+fault.End-fault.Start, count+1
					}
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(1e3*seconds/count, "ms/fault")
			})
		}
	}
}
