package raft

import "github.com/mutiny/mutiny/nodes"

// Each flaw is planted where its constant is used.
const (
	ackBeforeQuorum             = "ack-before-quorum"
	minorityElects              = "minority-elects"
	evenQuorumOffByOne          = "even-quorum-off-by-one"
	voteForgottenOnStepdown     = "vote-forgotten-on-stepdown"
	upToDateIndexOnly           = "uptodate-index-only"
	commitPriorTerm             = "commit-prior-term"
	followerCommitsUnverified   = "follower-commits-unverified"
	truncateMatchingSuffix      = "truncate-matching-suffix"
	ackBeforeFsync              = "ack-before-fsync"
	voteNotPersisted            = "vote-not-persisted"
	unknownReportedAsFailed     = "unknown-reported-as-failed"
	sessionsNotInSnapshot       = "sessions-not-in-snapshot"
	leaderLocalRead             = "leader-local-read"
	readIndexBeforeNoop         = "readindex-before-noop"
	followerReadSkipsApplyWait  = "follower-read-skips-apply-wait"
	leaseCheckedByTimer         = "lease-checked-by-timer"
	closedtsPassesInflightWrite = "closedts-passes-inflight-write"
	closedtsIgnoresAppliedIndex = "closedts-ignores-applied-index"
	hardstateBeforeSnapshot     = "hardstate-before-snapshot"
	snapshotDropsJointConfig    = "snapshot-drops-joint-config"
	overlappingConfChanges      = "overlapping-conf-changes"
	jointQuorumIsUnion          = "joint-quorum-is-union"
	transferFlagStuck           = "transfer-flag-stuck"
	disruptiveCandidate         = "disruptive-candidate"
	noCheckQuorum               = "no-check-quorum"
	sleeperIgnoresVote          = "sleeper-ignores-vote"
)

// Bugs are the flaws that Config.Bug may name.
var Bugs = []nodes.Bug{
	{Name: ackBeforeQuorum, Summary: "a write is answered as soon as the leader alone has logged it"},
	{Name: minorityElects, Summary: "an election is won one vote short of a majority"},
	{Name: evenQuorumOffByOne, Summary: "exactly half of the voters pass for a majority"},
	{Name: voteForgottenOnStepdown, Summary: "a node that turns follower is free to vote again in the same term"},
	{Name: upToDateIndexOnly, Summary: "voters prefer the longer log, whatever its last term"},
	{Name: commitPriorTerm, Summary: "an entry of an earlier term commits once a majority stores it"},
	{Name: followerCommitsUnverified, Summary: "a follower commits entries that it has not matched against the leader's"},
	{Name: truncateMatchingSuffix, Summary: "an append that arrives late wipes out the entries after it"},
	{Name: ackBeforeFsync, Summary: "a node's latest write to its log waits for the next to be synced"},
	{Name: voteNotPersisted, Summary: "a restart forgets whom the node voted for"},
	{Name: unknownReportedAsFailed, Summary: "a deposed leader says that its uncommitted writes failed"},
	{Name: sessionsNotInSnapshot, Summary: "a snapshot forgets which writes each client has had applied"},
	{Name: leaderLocalRead, Summary: "the leader serves reads without confirming that it still leads"},
	{Name: readIndexBeforeNoop, Summary: "a new leader serves reads before it knows what is committed"},
	{Name: followerReadSkipsApplyWait, Summary: "a follower serves a read without catching up to the leader's commit index"},
	{Name: leaseCheckedByTimer, Summary: "a lease counts as held until a periodic check finds that it ran out"},
	{Name: closedtsPassesInflightWrite, Summary: "the leader closes the timestamp of a write that has yet to commit"},
	{Name: closedtsIgnoresAppliedIndex, Summary: "a follower serves a closed timestamp without having applied its writes"},
	{Name: hardstateBeforeSnapshot, Summary: "a follower saves a snapshot's commit index first, and the snapshot second"},
	{Name: snapshotDropsJointConfig, Summary: "a node restored in the middle of a change of members forgets the old voters"},
	{Name: overlappingConfChanges, Summary: "a change of members may start before the last one has committed"},
	{Name: jointQuorumIsUnion, Summary: "old and new voters are counted as one body during a change of members"},
	{Name: transferFlagStuck, Summary: "after a failed transfer the leader never takes writes again"},
	{Name: disruptiveCandidate, Summary: "a node that misses the leader raises its term without a pre-vote"},
	{Name: noCheckQuorum, Summary: "a leader keeps its post however long it hears from no one"},
}

// HibernationBugs are more flaws that it may name, which show only under Config.Hibernate.
var HibernationBugs = []nodes.Bug{
	{Name: sleeperIgnoresVote, Summary: "a call for votes does not wake a hibernating follower"},
}
