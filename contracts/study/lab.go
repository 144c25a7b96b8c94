package study

import (
	"maps"
	"slices"
)

// BrowserHarness is the harness of a lane that uses a web app.
const BrowserHarness = "browser"

// Lab is what a study that was frozen from a lab's manifest has beside its one task and its conditions, which are its lanes.
// docs/labs.md is the manual. A lab on a terminal product has no App, and its conditions are those of any study.
type Lab struct {
	Title string `json:"title,omitzero"`
	// DryRun says that no lane is to be started.
	DryRun bool  `json:"dryRun,omitzero"`
	Actor  Actor `json:"actor"`
	// Concurrency is how many lanes run at once.
	Concurrency int  `json:"concurrency"`
	App         *App `json:"app,omitzero"`
	// Shared says that all lanes use one instance of the app: in turn if Concurrency is 1, and else at once.
	Shared bool  `json:"shared,omitzero"`
	Mail   *Mail `json:"mail,omitzero"`
	// Lanes has an entry for each condition, with its id.
	Lanes []Lane `json:"lanes"`
	// Steps are what a scripted actor does, and Goals what a model's participant is asked to reach.
	Steps []Step `json:"steps,omitempty"`
	Goals []Goal `json:"goals,omitempty"`
	// MaxOutputTokens, if set, bounds each response of the model.
	MaxOutputTokens int `json:"maxOutputTokens,omitzero"`
}

// Lane returns the lane with an id, or nil.
func (l *Lab) Lane(id string) *Lane {
	if i := slices.IndexFunc(l.Lanes, func(lane Lane) bool { return lane.ID == id }); i >= 0 {
		return &l.Lanes[i]
	}
	return nil
}

// LabelsOf returns the labels that a lane's attempts have beside a study's.
func (l *Lab) LabelsOf(id string) map[string]string {
	labels := map[string]string{"mode": "live"}
	if l.DryRun {
		labels["mode"] = "dry-run"
	}
	if lane := l.Lane(id); lane != nil {
		maps.Copy(labels, lane.Labels)
	}
	return labels
}

// Actor is what drives a lane.
type Actor string

// The actors. That of a terminal product is a harness.
const (
	ActorScripted    Actor = "scripted-browser"
	ActorComputerUse Actor = "openai-computer-use"
	ActorTerminal    Actor = "terminal"
)

// App is the web app that a lab studies.
type App struct {
	// URL is where the manifest says that it is served.
	URL string `json:"url"`
	// Serve is nil for an app that is running already. Otherwise the task's workspace holds its files.
	Serve *Serve `json:"serve,omitzero"`
	// Repository and Commit pin a clone. The workspace's digest pins a local tree, and Dirty says that it had uncommitted changes.
	Repository string `json:"repository,omitzero"`
	Commit     string `json:"commit,omitzero"`
	Dirty      bool   `json:"dirty,omitzero"`
	// Owner is who attests to operating a public deployment that several lanes share.
	Owner string `json:"owner,omitzero"`
}

// Serve is how an app is made to run. The task's Env names the variables that its commands get.
type Serve struct {
	// Before are run in order before Start, and After once the app is ready.
	Before       []AppCommand `json:"before,omitempty"`
	Start        string       `json:"start"`
	ReadySeconds float64      `json:"readySeconds"`
	After        []AppCommand `json:"after,omitempty"`
	// Values are further variables, which the manifest itself spells out.
	Values map[string]string `json:"values,omitempty"`
	// External names the variables that point to state which the lab does not control.
	External []string `json:"external,omitempty"`
	// Checkpoints print the state of a shared app.
	Checkpoints []AppCommand `json:"checkpoints,omitempty"`
}

// AppCommand is a shell command that installs, builds, seeds or probes an app.
type AppCommand struct {
	Name    string  `json:"name"`
	Command string  `json:"command"`
	Seconds float64 `json:"seconds"`
	// Seeds says that it puts data into the app.
	Seeds bool `json:"seeds,omitzero"`
	// Ignore lists texts that are taken out of a checkpoint's output before its digest.
	Ignore []string `json:"ignore,omitempty"`
}

// Mail says how the app is pointed at the catch. Each field but the ports and the origin names a variable that the app gets.
type Mail struct {
	APIEnv      string `json:"apiEnv,omitzero"`
	HostEnv     string `json:"hostEnv,omitzero"`
	PortEnv     string `json:"portEnv,omitzero"`
	UserEnv     string `json:"userEnv,omitzero"`
	PasswordEnv string `json:"passwordEnv,omitzero"`
	// InboxPort is the port on 127.0.0.1 at which each lane's browser finds its own inbox.
	InboxPort int `json:"inboxPort"`
	// LinkOrigin, if set, is what the app calls itself in its links.
	LinkOrigin string `json:"linkOrigin,omitzero"`
}

// Lane is one participant. Its condition has the model and the effort.
type Lane struct {
	ID      string `json:"id"`
	Persona string `json:"persona,omitzero"`
	// Prompt is all that a model's participant is told. It never holds a criterion.
	Prompt string `json:"prompt,omitzero"`
	Device Device `json:"device"`
	// URL is where it starts, as the manifest has it.
	URL string `json:"url"`
	// Address is its mail address, if it has an inbox.
	Address string `json:"address,omitzero"`
	// StopWhen ends the lane, as having reached its goal, once one of these holds.
	StopWhen []Criterion `json:"stopWhen,omitempty"`
	// Labels go to its attempts.
	Labels map[string]string `json:"labels,omitempty"`
}

// Device is a screen, in CSS pixels.
type Device struct {
	Name   string `json:"name"`
	Width  int    `json:"width"`
	Height int    `json:"height"`
	Mobile bool   `json:"mobile,omitzero"`
}

// Step is one step of a scripted journey.
type Step struct {
	ID     string     `json:"id"`
	Label  string     `json:"label"`
	Action StepAction `json:"action"`
	// Path is where a goto leads, from the lane's URL.
	Path     string `json:"path,omitzero"`
	Selector string `json:"selector,omitzero"`
	// Value is what a fill types. [AddressPlaceholder] in it stands for the lane's mail address.
	Value  string      `json:"value,omitzero"`
	Expect Expectation `json:"expect,omitzero"`
}

// AddressPlaceholder stands for a lane's mail address in the value of a step.
const AddressPlaceholder = "${address}"

// StepAction is what a step does.
type StepAction string

// The actions. A wait waits for its selector, if it has one, and else only for its expectation.
const (
	StepGoto  StepAction = "goto"
	StepClick StepAction = "click"
	StepFill  StepAction = "fill"
	StepWait  StepAction = "wait"
)

// Expectation is what must hold after a step: each of its fields that is set.
type Expectation struct {
	Text            string `json:"text,omitzero"`
	SelectorVisible string `json:"selectorVisible,omitzero"`
	URLIncludes     string `json:"urlIncludes,omitzero"`
	// StateChanged asks that the page's address or its text is another than before the step.
	StateChanged bool `json:"stateChanged,omitzero"`
}

// Goal is one of a manifest's tasks. It is reached once any of Success has held, and cannot be observed without any.
type Goal struct {
	ID      string      `json:"id"`
	Text    string      `json:"text"`
	Success []Criterion `json:"success,omitempty"`
}

// Criterion holds on a page of which each of its fields that is set is true.
type Criterion struct {
	URLIncludes   string `json:"urlIncludes,omitzero"`
	URLPathEquals string `json:"urlPathEquals,omitzero"`
	TextIncludes  string `json:"textIncludes,omitzero"`
}
