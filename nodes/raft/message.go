package raft

import "fmt"

// Message is everything that one node says to another. It travels as a *Message.
// Each type's comment names the fields that it uses besides Group and Term.
type Message struct {
	Type MessageType
	// Reject turns a reply into a refusal.
	Reject bool
	// Group says which of a server's Raft groups the message belongs to.
	Group uint32
	Term  uint64
	// Index and LogTerm name a place in a log.
	Index, LogTerm uint64
	Commit         uint64
	// Round ties a reply to what it answers.
	Round uint64
	// Closed is a timestamp at or before which nothing is written after the entry at Commit.
	Closed  uint64
	Entries []Entry
	// Chunk is the part of a snapshot of Size bytes that starts at Offset.
	Offset, Size uint64
	Chunk        []byte
}

// Entry is one place in the log. Its Data never changes.
type Entry struct {
	Term uint64
	Data []byte
}

// MessageType says what a Message asks or answers.
type MessageType uint8

const (
	// msgPreVote asks whether a node would vote in Term for a log that ends at Index and LogTerm.
	msgPreVote MessageType = iota + 1
	// msgPreVoteReply answers it.
	msgPreVoteReply
	// msgVote asks for a vote for a log that ends at Index and LogTerm.
	msgVote
	// msgTransferVote is a msgVote that the leader itself called for.
	msgTransferVote
	// msgVoteReply answers either.
	msgVoteReply
	// msgAppend carries the Entries that follow Index and LogTerm, if any, with Commit, Closed and Round.
	msgAppend
	// msgAppendReply echoes Round and says that the logs match up to Index. A refusal
	// gives in Index and LogTerm the last place where they still might.
	msgAppendReply
	// msgSnapshot carries a Chunk of the snapshot that ends at Index and LogTerm.
	msgSnapshot
	// msgSnapshotReply asks for the chunk at Offset of the snapshot that ends at Index.
	msgSnapshotReply
	// msgReadIndex asks the leader how far a follower must apply to serve its reads up to Round.
	msgReadIndex
	// msgReadIndexReply answers with Index, and echoes Round.
	msgReadIndexReply
	// msgTimeoutNow hands leadership to its receiver.
	msgTimeoutNow
	// msgSleep is an empty msgAppend that lets a follower with the same log stop its election timer.
	msgSleep
	// msgSleepReply says that it did, with its log ending at Index.
	msgSleepReply
	// msgWake asks a sleeping leader to speak again.
	msgWake
)

var messageNames = [...]string{
	"None", "PreVote", "PreVoteReply", "RequestVote", "TransferVote", "VoteReply", "Append", "AppendReply",
	"InstallSnapshot", "SnapshotReply", "ReadIndex", "ReadIndexReply", "TimeoutNow", "Sleep", "SleepReply", "Wake",
}

// String names the type as traces show it.
func (t MessageType) String() string {
	if int(t) >= len(messageNames) {
		return fmt.Sprintf("Type%d", t)
	}
	return messageNames[t]
}

// String describes the message in a line, for traces.
func (m *Message) String() string {
	text := fmt.Sprintf("%v term=%d", m.Type, m.Term)
	if m.Type == msgAppend && len(m.Entries) == 0 {
		text = fmt.Sprintf("Heartbeat term=%d", m.Term)
	}
	switch m.Type {
	case msgPreVote, msgVote, msgTransferVote:
		text += fmt.Sprintf(" last=%d/%d", m.Index, m.LogTerm)
	case msgAppend, msgSleep:
		text += fmt.Sprintf(" prev=%d/%d entries=%d commit=%d", m.Index, m.LogTerm, len(m.Entries), m.Commit)
	case msgAppendReply, msgReadIndexReply, msgSleepReply:
		text += fmt.Sprintf(" index=%d", m.Index)
	case msgSnapshot:
		text += fmt.Sprintf(" last=%d/%d bytes=%d+%d/%d", m.Index, m.LogTerm, m.Offset, len(m.Chunk), m.Size)
	case msgSnapshotReply:
		text += fmt.Sprintf(" last=%d offset=%d", m.Index, m.Offset)
	default:
	}
	if m.Reject {
		text += " refused"
	} else if m.Type == msgPreVoteReply || m.Type == msgVoteReply {
		text += " granted"
	}
	return text
}
