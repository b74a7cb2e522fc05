package checkers

import (
	"cmp"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/checkers/internal/model"
)

// Options adjust a check. The zero Options are sound.
type Options struct {
	// Model judges all operations by one model. If the history's header names it
	// among others, each workload keeps its own.
	Model string
	// Models are the caller's own, by name; they come before built-in ones.
	// Step gets a history.Input and a history.Completion. It never sees an
	// operation that failed, and one of unknown outcome is also tried as not
	// having happened. Set Partition to ByKey if keys are independent.
	Models map[string]porcupine.Model
	// Initial is the value with which every key starts.
	Initial history.Value
	Engine  Engine
	// Timeout is DefaultTimeout if 0.
	Timeout time.Duration
	// MaxMemory bounds the heap of the whole process, in bytes. It is DefaultMaxMemory if 0.
	MaxMemory int64
	// Workers is how many keys are judged at once, by default one for each
	// processor. With 1, a history that breaks nothing starts no goroutine.
	Workers int
}

// Engine says how verdicts are reached.
type Engine string

const (
	// Fast finds evidence by the quickest way that applies, and has Porcupine confirm it. It is the default.
	Fast Engine = "fast"
	// Porcupine leaves each key to Porcupine's own search.
	Porcupine Engine = "porcupine"
)

// DefaultTimeout is far more than any history that can be judged has been seen to need.
const DefaultTimeout = time.Minute

// DefaultMaxMemory returns half of the memory that was free for this process
// when first asked, or 4 GiB where the system does not say.
func DefaultMaxMemory() int64 { return defaultMaxMemory() }

var defaultMaxMemory = sync.OnceValue(func() int64 { return cmp.Or(usableMemory()/2, 4<<30) })

func (o *Options) maxMemory() int64 {
	if o.MaxMemory > 0 {
		return o.MaxMemory
	}
	return DefaultMaxMemory()
}

func (o *Options) timeout() time.Duration { return cmp.Or(o.Timeout, DefaultTimeout) }

func (o *Options) workers() int {
	if o.Workers > 0 {
		return o.Workers
	}
	return runtime.GOMAXPROCS(0)
}

// ModelInfo describes a built-in model.
type ModelInfo struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	// Check is the name of its main check.
	Check string `json:"check"`
}

// Models lists the built-in models.
func Models() []ModelInfo {
	infos := make([]ModelInfo, len(model.All))
	for i, m := range model.All {
		infos[i] = ModelInfo{m.Name, m.Summary, m.Check}
	}
	return infos
}

// Overrides reports whether o.Model takes the place of the models in a header. It does unless it is one of them.
func (o *Options) Overrides(header history.Header) bool {
	return o.Model != "" && !slices.ContainsFunc(header.Workloads, func(w history.Workload) bool { return w.Model == o.Model })
}
