package harness

import (
	"context"
	"errors"
	"io"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/harness/sim"
	"github.com/mutiny/mutiny/results"
)

// sinks take what a run puts out as it goes. The zero value takes nothing.
type sinks struct {
	history io.Writer
	logs    []io.Writer
	tracer  sim.Tracer
	open    []io.Closer
}

func createFiles(folder results.Folder, nodes []history.Node) (sinks, error) {
	file, err := folder.CreateHistory()
	if err != nil {
		return sinks{}, err
	}
	files := sinks{history: file, open: []io.Closer{file}}
	for _, node := range nodes {
		log, err := folder.CreateLog(node.Name)
		if err != nil {
			return sinks{}, errors.Join(err, files.close())
		}
		files.logs, files.open = append(files.logs, log), append(files.open, log)
	}
	return files, nil
}

func (f sinks) close() error {
	var errs []error
	for _, file := range f.open {
		errs = append(errs, file.Close())
	}
	return errors.Join(errs...)
}

// trace replays a simulated run to see its messages, so that runs which are not kept pay nothing for them.
func (p *prepared) trace(ctx context.Context, result results.Result) *results.Trace {
	trace := results.NewTrace(result)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	options := Options{Progress: func(Progress) {
		if trace.Full() {
			stop()
		}
	}}
	c, _ := simulate(ctx, p, sinks{tracer: trace}) // With no files, neither this nor the driver can fail.
	newDriver(ctx, p, c, p.newRecorder(), options).drive()
	return trace
}
