package history

import (
	"encoding/json"
	"fmt"
	"time"
)

// MarshalText implements encoding.TextMarshaler.
func (o Outcome) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (o *Outcome) UnmarshalText(text []byte) error {
	switch string(text) {
	case "ok":
		*o = OK
	case "fail":
		*o = Fail
	case "info":
		*o = Info
	default:
		return fmt.Errorf("%.40q is not ok, fail or info", string(text))
	}
	return nil
}

// opJSON is an operation as findings show it.
type opJSON struct {
	Process  int32         `json:"process"`
	Node     int16         `json:"node,omitempty"`
	F        string        `json:"f"`
	Key      string        `json:"key,omitempty"`
	Value    Value         `json:"value"`
	Old      Value         `json:"old,omitzero"`
	Outcome  Outcome       `json:"outcome"`
	Result   Value         `json:"result"`
	Error    string        `json:"error,omitempty"`
	Start    time.Duration `json:"start_ns"`
	End      time.Duration `json:"end_ns"`
	Call     int32         `json:"call"`
	Return   *int32        `json:"return,omitempty"`
	Workload uint8         `json:"workload,omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (op Op) MarshalJSON() ([]byte, error) {
	j := opJSON{
		Process: op.Process, Node: op.Node, F: op.F, Key: op.Key, Value: op.Value, Old: op.Old,
		Outcome: op.Outcome, Result: op.Result, Error: op.Error,
		Start: op.Start, End: op.End, Call: op.Call, Workload: op.Workload,
	}
	if op.Return != Never {
		j.Return = &op.Return
	}
	return json.Marshal(j)
}

// UnmarshalJSON implements json.Unmarshaler.
func (op *Op) UnmarshalJSON(data []byte) error {
	var j opJSON
	if err := json.Unmarshal(data, &j); err != nil {
		return fmt.Errorf("reading an operation: %w", err)
	}
	*op = Op{
		Input:   Input{F: j.F, Key: j.Key, Value: j.Value, Old: j.Old},
		Process: j.Process, Node: j.Node, Outcome: j.Outcome, Result: j.Result, Error: j.Error,
		Start: j.Start, End: j.End, Call: j.Call, Return: Never, Workload: j.Workload,
	}
	if j.Return != nil {
		op.Return = *j.Return
	}
	return nil
}
