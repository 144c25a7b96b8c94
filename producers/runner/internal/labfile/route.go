package labfile

import (
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/study"
)

// route says what a lab acts on, and with what. As a set, it says where a field can act.
type route uint

const (
	appURL route = 1 << iota
	clone
	localTree
	terminal
	scripted
	computerUse
	shared

	served = clone | localTree
	web    = appURL | served
)

var sources = map[string]route{"app-url": appURL, "clone": clone, "local-tree": localTree, "terminal-product": terminal}

var refusedSources = map[string]string{
	"this-repo":   "makes only a synthetic bundle, and tries no app; to try this folder's app, use local-tree",
	"local-app":   "needs an executor that is written in JavaScript; to try an app that is running, use app-url",
	"desktop-cli": "needs a hosted desktop with a terminal, and ebo has only a browser; for an agent at a terminal, use terminal-product",
}

// chooseRoute reports whether the manifest has a subject and an actor that ebo can run.
func (r *reader) chooseRoute() bool {
	r.route = sources[r.Subject.Source]
	if why := refusedSources[r.Subject.Source]; why != "" {
		r.faults.Add("subject.source", "%s %s", r.Subject.Source, why)
	} else if r.route == 0 {
		r.faults.Add("subject.source", "must be one of %s", strings.Join(slices.Sorted(maps.Keys(sources)), ", "))
	}
	if len(r.Actors) != 1 {
		r.faults.Add("actors", "a lab has one actor, whose lanes are its participants")
		return false
	}
	r.actor = &r.Actors[0]
	r.lab.Actor = study.Actor(r.actor.Type)
	switch {
	case r.route == 0:
		return false
	case r.route == terminal && r.launchers[r.harness()] != nil:
		r.lab.Actor = study.ActorTerminal
	case r.route == terminal:
		r.faults.Add("actors[0].type", "for a terminal product, must be codex-exec or one of %s", strings.Join(slices.Sorted(maps.Keys(r.launchers)), ", "))
		return false
	case r.lab.Actor == study.ActorScripted:
		r.route |= scripted
	case r.lab.Actor == study.ActorComputerUse:
		r.route |= computerUse
	default:
		r.faults.Add("actors[0].type", "ebo has no actor %q for a web app; it has %s and %s", r.actor.Type, study.ActorScripted, study.ActorComputerUse)
		return false
	}
	r.oneOf("subject.topology", r.Subject.Topology, "per-lane-worlds", "shared-world")
	if r.Subject.Topology == "shared-world" && r.route&web != 0 {
		r.route |= shared
	}
	return true
}

// fieldRule names fields that act only on some routes, and says where.
type fieldRule struct {
	fields string
	acts   route
	why    string
}

// refusedFields would leave a lab different from what its author meant, if they were dropped.
var refusedFields = []fieldRule{
	{"subject.appUrl subject.publicTarget", appURL, "is only for the source app-url"},
	{"subject.repos subject.clone", clone, "is only for the source clone"},
	{"subject.localTree", localTree, "is only for the source local-tree"},
	{"subject.serve subject.env subject.envValues subject.state", served, "is only for the sources clone and local-tree, whose app ebo starts"},
	{"subject.product", terminal, "is only for the source terminal-product"},
	{"subject.topology", web, "is only for a web app"},
	{"subject.clone.fanout", 0, "cannot act; give the actor a count or lanes"},
	{"actors[0].tasks actors[0].stopWhen actors[0].maxOutputTokens", computerUse, "is only for the actor openai-computer-use"},
	{"actors[0].env actors[0].args actors[0].executable", terminal, "is only for a terminal product"},
	{"comms.email", served, "needs the source clone or local-tree: ebo points only an app that it starts at its catch"},
	{"comms.email.external", 0, "ebo runs the catch itself, and cannot read one of yours"},
	{"comms.sms", 0, "ebo sends and catches no SMS"},
}

var unusedFields = []fieldRule{
	{"scenario.ref", scripted, "only the actor scripted-browser replays a scenario"},
	{"actors[0].mission actors[0].laneFocus actors[0].model actors[0].reasoningEffort", computerUse | terminal, "a scripted actor asks no model"},
	{"execution.terminal execution.runtimeAuth", terminal, "it is for a terminal product"},
	{"execution.desktop", web, "it is for a web app"},
	{"subject.state.checkpoint subject.publicTarget", shared, "it is for the topology shared-world"},
	{"subject.exposure", 0, "ebo exposes no app beyond this machine"},
	{"subject.clone.keep subject.localTree.keep", 0, "an app's folder is always removed"},
	{"subject.product.workdir", 0, "each lane has an empty folder of its own"},
	{"execution.desktop.template execution.desktop.sandboxTimeoutMs execution.desktop.codexAppServer execution.completionTimeoutMs", 0, "there is no hosted sandbox"},
	{"comms.email.smtp.port", 0, "the catch takes a free port, which the app finds in portEnv"},
	{"comms.email.smtp.user comms.email.smtp.password", 0, "the catch takes any login"},
	{"actors[0].laneFocus.id actors[0].laneFocus.label", 0, "use lanes to name participants"},
	{"scenario.inline", 0, "put the scenario into a file, and name it in scenario.ref"},
	{"personas", 0, "put each persona into humanish/personas/ID.yaml"},
	{"review", 0, "'ebo judge' assesses lanes, as it does any attempts"},
}

// checkRules applies rules to the fields whose names start with a prefix.
func (r *reader) checkRules(prefix string, refused, unused []fieldRule) {
	for _, rule := range refused {
		for _, field := range r.misplaced(prefix, rule) {
			r.faults.Add(field, "%s", rule.why)
		}
	}
	for _, rule := range unused {
		for _, field := range r.misplaced(prefix, rule) {
			r.warn(field, rule.why)
		}
	}
}

func (r *reader) warn(field, why string) { r.faults.Warn(field, "has no effect: %s", why) }

func (r *reader) misplaced(prefix string, rule fieldRule) (fields []string) {
	for name := range strings.FieldsSeq(rule.fields) {
		if r.route&rule.acts == 0 && r.faults.Given(prefix+name) {
			fields = append(fields, prefix+name)
		}
	}
	return fields
}

// checkValues checks the fields that ebo can honour with only some of their values.
func (r *reader) checkValues() {
	p := r.Policies
	if p.RedactScreenshots && r.route&web != 0 {
		r.faults.Add("policies.redactScreenshots", "ebo cannot blur screenshots. They stay in its log, and leave it only in an internal export")
	}
	if p.AllowPublicTargets && r.route&scripted != 0 {
		r.faults.Add("policies.allowPublicTargets", "a scripted actor tries only an app on this machine")
	} else if p.AllowPublicTargets && r.route&appURL == 0 {
		r.warn("policies.allowPublicTargets", "it is for the source app-url")
	}
	for field, allowed := range map[string]bool{
		"allowPrivateRepoAccess": p.AllowPrivateRepoAccess, "allowProviderCredentials": p.AllowProviderCredentials,
		"allowPaymentCredentials": p.AllowPaymentCredentials, "allowGitHubMutation": p.AllowGitHubMutation,
	} {
		if allowed {
			r.warn("policies."+field, "a lane gets only the variables that the manifest names")
		}
	}
	if r.Defaults.Open {
		r.warn("defaults.open", "'ebo atlas' shows the lab")
	}
	if r.Subject.Clone.Depth > 1 {
		r.warn("subject.clone.depth", "the app gets one commit's files")
	}
}
