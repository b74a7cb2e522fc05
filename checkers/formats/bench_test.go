package formats

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"olympos.io/encoding/edn"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/checkers/internal/synth"
)

const benchOps = 250_000

func benchHistory() *history.History {
	return synth.Shape{Model: "cas-register", Ops: benchOps, Clients: 50, Keys: 1000, Unknown: 0.02}.History(rand.Uint64())
}

func reportLines(b *testing.B) {
	b.ReportMetric(2*benchOps*float64(b.N)/b.Elapsed().Seconds(), "lines/s")
}

func benchRead(b *testing.B, file []byte) {
	b.SetBytes(int64(len(file)))
	for b.Loop() {
		if h, err := Read(b.Context(), bytes.NewReader(file), math.MaxInt64); err != nil || len(h.Ops) != benchOps {
			b.Fatal(err)
		}
	}
	reportLines(b)
}

func BenchmarkWriteOwn(b *testing.B) {
	for h := benchHistory(); b.Loop(); {
		if _, err := h.WriteTo(io.Discard); err != nil {
			b.Fatal(err)
		}
	}
	reportLines(b)
}

func BenchmarkReadOwn(b *testing.B) {
	var file bytes.Buffer
	if _, err := benchHistory().WriteTo(&file); err != nil {
		b.Fatal(err)
	}
	benchRead(b, file.Bytes())
}

// BenchmarkReadEDN compares with the library doing no more than decode the same file into maps.
func BenchmarkReadEDN(b *testing.B) {
	var file bytes.Buffer
	if err := WriteEDN(&file, benchHistory()); err != nil {
		b.Fatal(err)
	}
	benchRead(b, file.Bytes())
	began := time.Now()
	for decoder := edn.NewDecoder(&file); ; {
		var op any
		if err := decoder.Decode(&op); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(time.Since(began).Seconds()*float64(b.N)/b.Elapsed().Seconds(), "x-faster")
}

func BenchmarkReadJSON(b *testing.B) {
	var file bytes.Buffer
	for i := range 2 * benchOps {
		fmt.Fprintf(&file, `{"index":%d,"process":%d,"type":%q,"f":"write","value":[%d,%d]},`+"\n", i, i/2%5, []string{"invoke", "ok"}[i%2], i/2%1000, i/2)
	}
	benchRead(b, fmt.Appendf(nil, "[%s]", file.Bytes()[:file.Len()-2]))
}

func BenchmarkWriteEDN(b *testing.B) {
	for h := benchHistory(); b.Loop(); {
		if err := WriteEDN(io.Discard, h); err != nil {
			b.Fatal(err)
		}
	}
	reportLines(b)
}

func BenchmarkReadLog(b *testing.B) {
	var file bytes.Buffer
	for i := range benchOps {
		fmt.Fprintf(&file, "INFO  jepsen.util - %[1]d\t:invoke\t:write\t%[2]d\nINFO  jepsen.util - %[1]d\t:ok\t:write\t%[2]d\n", i%5, i)
	}
	benchRead(b, file.Bytes())
}
