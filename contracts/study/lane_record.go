package study

import (
	"strings"

	"github.com/ebo/ebo/contracts"
)

// LaneSchema is in the first of a lane's records.
const LaneSchema = "ebo.browser/v1"

// LaneRecord is a native record of the browser harness. It holds no typed text, and no address's query.
type LaneRecord struct {
	Schema string         `json:"schema,omitzero"`
	Type   LaneRecordType `json:"type"`
	Time   contracts.Time `json:"time"`
	Text   string         `json:"text,omitzero"`

	Version string           `json:"version,omitzero"`
	Model   string           `json:"model,omitzero"`
	Usage   *contracts.Usage `json:"usage,omitzero"`

	// Action counts from 1.
	Action     int        `json:"action,omitzero"`
	Name       string     `json:"name,omitzero"`
	Affordance Affordance `json:"affordance,omitzero"`
	Failed     bool       `json:"failed,omitzero"`
	URL        string     `json:"url,omitzero"`
	// Screenshot is the end of the path of one of the attempt's sources.
	Screenshot string `json:"screenshot,omitzero"`

	Ending Ending `json:"ending,omitzero"`
}

// LaneRecordType says which fields a record has.
type LaneRecordType string

// The types.
const (
	LaneStart    LaneRecordType = "start"    // Schema, the browser's Version, and a Usage of nothing if no model will be asked
	LanePrompt   LaneRecordType = "prompt"   // Text
	LaneOpened   LaneRecordType = "opened"   // the URL and the Screenshot of the page that a model's participant starts on
	LaneResponse LaneRecordType = "response" // Model, Usage, and the Text that the participant said
	LaneAction   LaneRecordType = "action"   // Action, Name, Affordance, and a Text that describes it
	LaneResult   LaneRecordType = "result"   // Action, URL, Screenshot, and if it Failed a Text
	LaneBlocked  LaneRecordType = "blocked"  // the URL that the browser was kept from
	LaneDialog   LaneRecordType = "dialog"   // the Name of the kind of dialog that was accepted
	LaneReached  LaneRecordType = "reached"  // the Name of a goal
	LaneEnd      LaneRecordType = "end"      // Ending, Text
)

// Affordance is the kind of route that an action takes.
type Affordance string

// The affordances. The last three are shortcuts that a person would not take.
const (
	AffordancePointer     Affordance = "pointer"
	AffordanceKeyboard    Affordance = "keyboard"
	AffordanceNavigation  Affordance = "url-navigation"
	AffordanceObservation Affordance = "observation"
	AffordanceScript      Affordance = "script-execution"
	AffordanceDevTools    Affordance = "devtools"
	AffordanceInternal    Affordance = "browser-internal"
)

// Affordances lists them all.
func Affordances() []Affordance {
	return []Affordance{
		AffordancePointer, AffordanceKeyboard, AffordanceNavigation, AffordanceObservation, AffordanceScript, AffordanceDevTools, AffordanceInternal,
	}
}

// Measure is the name of the observation that counts a lane's actions of this kind.
func (a Affordance) Measure() string { return "affordance_" + strings.ReplaceAll(string(a), "-", "_") }

// BlockedAddresses is the name of the observation that counts the addresses that a lane was kept from.
const BlockedAddresses = "blocked_addresses"

// Shortcut reports whether a person would not take the route.
func (a Affordance) Shortcut() bool {
	return a == AffordanceScript || a == AffordanceDevTools || a == AffordanceInternal
}

// Ending is why a lane ended by itself.
type Ending string

// The endings. The first four are results of the study.
const (
	// EndingDone is the end of the steps, a criterion that stops the lane, or the participant's word that it has finished.
	EndingDone       Ending = "done"
	EndingStepFailed Ending = "step-failed"
	EndingGaveUp     Ending = "gave-up"
	// EndingIdle says that the participant ended without having acted.
	EndingIdle Ending = "did-nothing"
	// EndingSafetyCheck says that the provider raised a safety check, which only a person may acknowledge.
	EndingSafetyCheck Ending = "safety-check"
	// EndingLimit says that a response reached its limit of tokens, or the lane its limit of actions.
	EndingLimit Ending = "limit"
	// EndingError is a failure of the browser, the provider or the script.
	EndingError Ending = "error"
)

// Outcome returns the state of an attempt that ends so.
func (e Ending) Outcome() Outcome {
	switch e {
	case EndingDone, EndingStepFailed, EndingGaveUp, EndingIdle:
		return Outcome{State: contracts.StateCompleted}
	case EndingSafetyCheck:
		return Outcome{contracts.StateStopped, contracts.CausePolicy}
	case EndingLimit:
		return Outcome{contracts.StateStopped, contracts.CauseBudget}
	default:
		return Outcome{contracts.StateFailed, contracts.CauseInfrastructure}
	}
}
