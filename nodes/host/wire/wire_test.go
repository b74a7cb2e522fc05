package wire

import (
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/nodes"
	"github.com/mutiny/mutiny/proto/nodepb"
)

func TestRepliesSurviveBeingStatuses(t *testing.T) {
	for _, want := range []nodes.Reply{
		{Code: nodes.Refused, Reason: "another value"},
		{Code: nodes.Malformed, Reason: "too long"},
		{Code: nodes.Elsewhere, Reason: "no leader"},
		{Code: nodes.Elsewhere, Leader: 3},
		{Code: nodes.Uncertain, Reason: "deposed"},
	} {
		if got := DecodeReply(AnswerOf(ErrorOf(EncodeReply(&want)))); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestCodesThatGRPCMakesUpAreUncertain(t *testing.T) {
	for _, code := range []codes.Code{
		codes.Canceled, codes.Unknown, codes.DeadlineExceeded, codes.ResourceExhausted,
		codes.Unimplemented, codes.Internal, codes.Unavailable, codes.Unauthenticated,
	} {
		if reply := DecodeReply(AnswerOf(status.Error(code, ""))); reply.Code != nodes.Uncertain {
			t.Errorf("%v was taken as certain: %+v", code, reply)
		}
	}
}

func TestValuesRoundTrip(t *testing.T) {
	for _, want := range []history.Value{
		history.Null, history.Int(0), history.Int(-1 << 63), history.String(""), history.String("7"), history.List(history.Int(1)),
	} {
		if got, err := decodeValue(EncodeValue(want)); got != want || err != nil {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	}
}

func TestBatchesKeepOrderAndFit(t *testing.T) {
	var ops, joined []*nodepb.Operation
	for _, size := range []int{10, maxOperationSize, maxBatchSize - 100, maxOperationSize, maxOperationSize, 1, 2} {
		ops = append(ops, &nodepb.Operation{Key: strings.Repeat("k", size)})
	}
	for batch := range Batches(ops) {
		if size := proto.Size(&nodepb.Operations{Operations: batch}); size > maxMessageSize {
			t.Errorf("a batch has %d bytes", size)
		}
		joined = append(joined, batch...)
	}
	if !slices.Equal(joined, ops) {
		t.Errorf("the batches hold %d of %d operations, or in another order", len(joined), len(ops))
	}
}

func TestFullQueueRefuses(t *testing.T) {
	q := NewQueue[int](2)
	if !q.Put(1) || !q.Put(2, 3) || q.Put(4) {
		t.Error("the queue must take items until it is full, and then none")
	}
	<-q.Ready()
	if got := q.Take(); !slices.Equal(got, []int{1, 2, 3}) || !q.Put(5) {
		t.Errorf("took %v, and there must be room again", got)
	}
}

func TestParseAddresses(t *testing.T) {
	for list, want := range map[string]string{
		"7001, :7002":               "1=127.0.0.1:7001,2=127.0.0.1:7002",
		"9 = [::1]:80,2=a.test:080": "2=a.test:80,9=[::1]:80",
		"":                          "not a port",
		"1=7001,1=7002":             "n1 is already at 127.0.0.1:7001",
		"7001,7001":                 "n1 is already at 127.0.0.1:7001",
		"n1=7001":                   "an id must be a number",
		"70000":                     "not a port",
		"a b:1":                     "not an IP address or host name",
	} {
		addresses, err := ParseAddresses(list)
		got := addresses.String()
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q gave %q, want %q", list, got, want)
		}
	}
}
