// Package wire is what the host and its clients share: the translation between
// the node contract and gRPC's, connection settings, and the queue that batches.
package wire

import (
	"cmp"
	"errors"
	"fmt"
	"unicode/utf8"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/nodes"
	"github.com/mutiny/mutiny/nodes/raft"
	"github.com/mutiny/mutiny/proto/nodepb"
)

// EncodeValue returns v as a message. Null is nil.
func EncodeValue(v history.Value) *nodepb.Value {
	if v.IsNull() {
		return nil
	}
	if n, ok := v.Int(); ok {
		return &nodepb.Value{Kind: &nodepb.Value_Int{Int: n}}
	}
	if text, ok := v.Text(); ok {
		return &nodepb.Value{Kind: &nodepb.Value_Text{Text: text}}
	}
	return &nodepb.Value{Kind: &nodepb.Value_Json{Json: v.String()}}
}

// decodeValue reverses EncodeValue.
func decodeValue(v *nodepb.Value) (history.Value, error) {
	switch kind := v.GetKind().(type) {
	case *nodepb.Value_Int:
		return history.Int(kind.Int), nil
	case *nodepb.Value_Text:
		return history.String(kind.Text), nil
	case *nodepb.Value_Json:
		return history.Parse(kind.Json)
	}
	return history.Null, nil
}

// EncodeRequest returns a request as a message, with no ticket.
func EncodeRequest(r *nodes.Request) *nodepb.Operation {
	return &nodepb.Operation{
		F: r.F, Key: r.Key, Value: EncodeValue(r.Value), Old: EncodeValue(r.Old), Session: r.Session, Seq: r.Seq,
	}
}

// CheckOperation refuses an operation that would break the stream that it shares with others.
func CheckOperation(op *nodepb.Operation) error {
	size := 0
	for _, text := range [...]string{op.F, op.Key, op.Value.GetText(), op.Value.GetJson(), op.Old.GetText(), op.Old.GetJson()} {
		if !utf8.ValidString(text) {
			return errors.New("keys and values must be UTF-8")
		}
		size += len(text)
	}
	if size > maxOperationSize {
		return fmt.Errorf("the operation has %d bytes, and at most %d can be sent", size, maxOperationSize)
	}
	return nil
}

// DecodeRequest reverses EncodeRequest.
func DecodeRequest(op *nodepb.Operation) (nodes.Request, error) {
	value, valueErr := decodeValue(op.Value)
	old, oldErr := decodeValue(op.Old)
	input := history.Input{F: op.F, Key: op.Key, Value: value, Old: old}
	return nodes.Request{Session: op.Session, Seq: op.Seq, Input: input}, cmp.Or(valueErr, oldErr)
}

// EncodeReply returns a reply as a message, with the low half of its ticket.
func EncodeReply(r *nodes.Reply) *nodepb.Answer {
	answer := &nodepb.Answer{Ticket: uint32(r.Ticket), Message: r.Reason}
	switch r.Code {
	case nodes.Done:
		answer.Value = EncodeValue(r.Result)
	case nodes.Refused:
		if answer.Code = uint32(codes.FailedPrecondition); r.Reason == raft.Compacted {
			answer.Code = uint32(codes.OutOfRange)
		}
	case nodes.Malformed:
		answer.Code = uint32(codes.InvalidArgument)
	case nodes.Elsewhere:
		answer.Code, answer.Redirect = uint32(codes.Unavailable), &nodepb.Redirect{Leader: uint32(r.Leader)}
	default:
		answer.Code = uint32(codes.Unknown)
	}
	return answer
}

// DecodeReply reverses EncodeReply. It takes as certain only the codes that
// gRPC never makes up once a call has reached its handler, and a node's own Redirect.
func DecodeReply(answer *nodepb.Answer) nodes.Reply {
	reply := nodes.Reply{Ticket: uint64(answer.Ticket), Code: nodes.Uncertain, Reason: answer.Message}
	switch codes.Code(answer.Code) {
	case codes.OK:
		result, err := decodeValue(answer.Value)
		if err != nil {
			reply.Reason = "the result is not JSON: " + err.Error()
			break
		}
		reply.Code, reply.Result = nodes.Done, result
	case codes.FailedPrecondition, codes.OutOfRange:
		reply.Code = nodes.Refused
	case codes.InvalidArgument:
		reply.Code = nodes.Malformed
	case codes.Unavailable:
		if answer.Redirect != nil {
			reply.Code, reply.Leader = nodes.Elsewhere, int(answer.Redirect.Leader)
		}
	default:
	}
	return reply
}

// ErrorOf returns the status with which a unary call gives the same answer, or nil for OK.
func ErrorOf(answer *nodepb.Answer) error {
	s := status.New(codes.Code(answer.Code), answer.Message)
	if answer.Redirect != nil {
		detailed, err := s.WithDetails(answer.Redirect)
		if err != nil {
			return err
		}
		s = detailed
	}
	return s.Err()
}

// AnswerOf reverses ErrorOf.
func AnswerOf(err error) *nodepb.Answer {
	s := status.Convert(err)
	answer := &nodepb.Answer{Code: uint32(s.Code()), Message: s.Message()}
	for _, detail := range s.Details() {
		if redirect, ok := detail.(*nodepb.Redirect); ok {
			answer.Redirect = redirect
		}
	}
	return answer
}

// EncodeStatus returns the status of the node with the given id as a message.
func EncodeStatus(id int, s history.Status) *nodepb.NodeStatus {
	return &nodepb.NodeStatus{
		Id: uint32(id), Role: s.Role, Term: s.Term, Leader: uint32(s.Leader), Commit: s.Commit, Last: s.Last,
	}
}

// DecodeStatus reverses EncodeStatus.
func DecodeStatus(s *nodepb.NodeStatus) history.Status {
	return history.Status{Role: s.Role, Term: s.Term, Leader: int(s.Leader), Commit: s.Commit, Last: s.Last}
}
