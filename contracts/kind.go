package contracts

// Family is one of the ten groups that events fall into.
type Family string

// The families.
const (
	FamilyMessage      Family = "message"
	FamilyModelRequest Family = "model-request"
	FamilyTool         Family = "tool"
	FamilyContext      Family = "context"
	FamilyPermission   Family = "permission"
	FamilyDelegation   Family = "delegation"
	FamilyArtifact     Family = "artifact"
	FamilyValidation   Family = "validation"
	FamilyRuntime      Family = "runtime"
	FamilyOutcome      Family = "outcome"
)

// Families lists every family.
func Families() []Family {
	return []Family{
		FamilyMessage, FamilyModelRequest, FamilyTool, FamilyContext, FamilyPermission,
		FamilyDelegation, FamilyArtifact, FamilyValidation, FamilyRuntime, FamilyOutcome,
	}
}

// Phase says where an event lies in the thing it describes.
type Phase string

// The phases.
const (
	PhaseBefore  Phase = "before"
	PhaseDuring  Phase = "during"
	PhaseAfter   Phase = "after"
	PhaseInstant Phase = "instant"
)

// Kind says what happened, and fixes an event's family and phase.
type Kind string

// The kinds, each with the fields of [Event] that belong to it.
const (
	// KindPrompt is what the user, or a delegating agent, asked: Text.
	KindPrompt Kind = "prompt"
	// KindReply is what the agent said: Text.
	KindReply Kind = "reply"
	// KindReasoning marks hidden reasoning, whose text stays in the log.
	KindReasoning Kind = "reasoning"

	// KindResponse is one model response: Model, Usage.
	KindResponse Kind = "response"
	// KindUsage is a total that stands in for the tokens of the responses before
	// it in its source, or with Cumulative in its attempt: Model, Usage.
	KindUsage Kind = "usage"
	// KindTotal is the harness's own total for the event's agent, or with Cumulative for
	// the whole attempt: Usage, and Model unless it is over all models. It stands in for
	// nothing. Totals add up, and only what they exceed the responses and usage by counts.
	KindTotal Kind = "total"
	// KindCost is a cost that the harness itself reported: Value, in US dollars.
	KindCost Kind = "cost"
	// KindProviderError is a request that the provider failed: Text.
	KindProviderError Kind = "provider-error"

	// KindCall starts a tool call: Call, Tool, Action, Input, and where they
	// apply Command, Path, Changes, Server, and Name for a skill.
	KindCall Kind = "call"
	// KindProgress says that a call goes on: Call.
	KindProgress Kind = "progress"
	// KindResult ends a call: Call, Status, Exit, Text, and Changes where the
	// result shows them better than the call did. A denied one has DeniedBy and Reason, and a browser's a Screenshot.
	// Where Call is a placeholder, the results of one call in the background share a Child.
	KindResult Kind = "result"

	// KindCompaction is one summarising of the context.
	KindCompaction Kind = "compaction"
	// KindInjection is text that the harness put into the context: Name, Text.
	KindInjection Kind = "injection"

	// KindPermissionRequest asks whether a call may run: Call, Tool, and where they are known Command and Reason.
	KindPermissionRequest Kind = "permission-request"
	// KindDenial follows each result whose Status is denied: Call, Tool, Command, Path, and the result's DeniedBy and Reason.
	KindDenial Kind = "denial"

	// KindSpawn starts a subagent: Child, Name (its type), Call.
	KindSpawn Kind = "spawn"
	// KindReturn ends a subagent's work: Child, Status, and what the parent says of that
	// work: Model, Usage, and Value for its number of calls. These are lower bounds, which
	// count only if the subagent's own records are absent.
	KindReturn Kind = "return"

	// KindFileChange follows a call that changed a file: Call, Changes.
	KindFileChange Kind = "file-change"

	// KindCommit follows a call that made a commit: Call, Name (its hash, as long as the output has it), Text (its subject,
	// or else the command that made it).
	KindCommit Kind = "commit"
	// KindPullRequest says that the session opened, or was linked to, a pull request: Text (its URL), and Call if one opened it.
	KindPullRequest Kind = "pull-request"
	// KindCheck follows a call that ran a test, build or lint command: Call,
	// Name, Command, Status. A harness's own verdict is one too.
	KindCheck Kind = "check"

	// KindStart is the start of a session or of a harness process.
	KindStart Kind = "start"
	// KindNotice is anything else that the harness said of itself: Name, Text.
	KindNotice Kind = "notice"
	// KindMeasure is a figure particular to a format. Those of one Name add up
	// to an observation of that name: Name, Value, and Text for why it is null.
	KindMeasure Kind = "measure"

	// KindOutcome ends a turn: State, Cause, Text. One that is interrupted without a Cause says that a person stopped the agent.
	KindOutcome Kind = "outcome"
	// KindProcess is what ebo saw of the harness's process from outside: State, Cause,
	// Exit, Text. Unless the exit was clean, the latest gives the attempt's state.
	KindProcess Kind = "process"
)

// Kinds lists every kind.
func Kinds() []Kind {
	return []Kind{
		KindPrompt, KindReply, KindReasoning, KindResponse, KindUsage, KindTotal, KindCost, KindProviderError, KindCall,
		KindProgress, KindResult, KindCompaction, KindInjection, KindPermissionRequest, KindDenial, KindSpawn, KindReturn,
		KindFileChange, KindCommit, KindPullRequest, KindCheck, KindStart, KindNotice, KindMeasure, KindOutcome, KindProcess,
	}
}

// Class returns the family and phase of events of this kind.
func (k Kind) Class() (Family, Phase) {
	switch k {
	case KindPrompt, KindReply, KindReasoning:
		return FamilyMessage, PhaseInstant
	case KindResponse, KindUsage, KindTotal, KindCost, KindProviderError:
		return FamilyModelRequest, PhaseAfter
	case KindCall:
		return FamilyTool, PhaseBefore
	case KindProgress:
		return FamilyTool, PhaseDuring
	case KindResult:
		return FamilyTool, PhaseAfter
	case KindCompaction, KindInjection:
		return FamilyContext, PhaseInstant
	case KindPermissionRequest:
		return FamilyPermission, PhaseBefore
	case KindDenial:
		return FamilyPermission, PhaseAfter
	case KindSpawn:
		return FamilyDelegation, PhaseBefore
	case KindReturn:
		return FamilyDelegation, PhaseAfter
	case KindFileChange, KindCommit, KindPullRequest:
		return FamilyArtifact, PhaseAfter
	case KindCheck:
		return FamilyValidation, PhaseAfter
	case KindOutcome:
		return FamilyOutcome, PhaseAfter
	default:
		return FamilyRuntime, PhaseInstant
	}
}

// Action is what a tool does, whatever its harness calls it.
type Action string

// The actions.
const (
	ActionShell    Action = "shell"
	ActionRead     Action = "read"
	ActionEdit     Action = "edit"
	ActionSearch   Action = "search"
	ActionWeb      Action = "web"
	ActionDelegate Action = "delegate"
	ActionPlan     Action = "plan"
	ActionPoll     Action = "poll"   // waits for, or writes to, work that an earlier call started
	ActionScreen   Action = "screen" // acts on what a screen shows, so the same arguments need not do the same
	ActionMCP      Action = "mcp"
	ActionSkill    Action = "skill"
	ActionOther    Action = "other"
)

// Status is how a call or a check ended. It is empty where the source does not say.
type Status string

// The statuses.
const (
	StatusOK      Status = "ok"
	StatusFailed  Status = "failed"  // marked as an error, or a non-zero exit
	StatusDenied  Status = "denied"  // refused by a person or a policy, so it never ran
	StatusAborted Status = "aborted" // cut short by an interruption
)

// Failure reports whether the status counts as a tool failure.
func (s Status) Failure() bool { return s != "" && s != StatusOK }

// Denier is who refused a call.
type Denier string

// The deniers.
const (
	DeniedByPerson Denier = "person"
	DeniedByHook   Denier = "hook"   // a program of the user's that the harness asks before a call
	DeniedByPolicy Denier = "policy" // the harness's rules, its sandbox or its automatic reviewer
)

// The names of check events that come from shell commands.
const (
	CheckTest  = "test"
	CheckBuild = "build"
	CheckLint  = "lint"
)

// NoticeCheckHook names the notice that the harness ran a hook whose command, in Text, is named like a check.
const NoticeCheckHook = "check-hook"
