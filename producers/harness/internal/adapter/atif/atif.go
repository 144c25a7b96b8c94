package atif

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

var harness = &contracts.Harness{
	Name: "atif", Title: "ATIF trajectory", Version: 3,
	Channels: []contracts.Channel{{Name: "trajectory", Capabilities: contracts.Supporting(contracts.Capabilities{
		contracts.ShowsFailures: contracts.Partial, contracts.ShowsDiffs: contracts.Partial, contracts.ShowsTokens: contracts.Partial,
		contracts.ShowsCompactions: contracts.Partial, contracts.ShowsSubagents: contracts.Partial, contracts.ShowsTimes: contracts.Partial,
		contracts.ShowsDenials: contracts.Unsupported, contracts.ShowsProviderErrors: contracts.Unsupported,
		contracts.ShowsOutcome: contracts.Unsupported, contracts.ShowsInterruptions: contracts.Unsupported,
	})}},
	Types: []string{"agent", "step/agent", "step/system", "step/user", "final_metrics"},
}

const schemaPrefix = "ATIF-v1."

type adapter struct{}

// New returns the adapter for ATIF.
func New() contracts.Adapter { return adapter{} }

func (adapter) Harness() *contracts.Harness { return harness }

func (adapter) Recognise(_ string, r jsonl.Fields) bool {
	return strings.HasPrefix(r["schema_version"].String(), schemaPrefix)
}

func (adapter) NewNormalizer(path string) contracts.Normalizer { return &normalizer{Path: path} }

type normalizer struct{ Path string }

type trajectory struct {
	Schema    string       `json:"schema_version"`
	Session   string       `json:"session_id"`
	ID        string       `json:"trajectory_id"`
	Agent     jsonl.Raw    `json:"agent"`
	Steps     []jsonl.Raw  `json:"steps"`
	Final     jsonl.Raw    `json:"final_metrics"`
	Continued string       `json:"continued_trajectory_ref"`
	Subagents []trajectory `json:"subagent_trajectories"`
}

type agent struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Model   string `json:"model_name"`
}

func (n *normalizer) Normalize(value []byte, out *contracts.Output) error {
	var t trajectory
	if err := jsonl.Decode(value, &t); err != nil {
		return err
	}
	if !strings.HasPrefix(t.Schema, schemaPrefix) {
		out.Type(t.Schema)
		return nil
	}
	a := jsonl.As[agent](t.Agent)
	session := n.session(&t, out)
	// Some agents record the whole output of --version.
	session.Version, _, _ = strings.Cut(a.Version, "\n")
	session.Model = a.Model
	out.Session(session)
	if t.Agent != nil {
		out.Element(t.Agent)
		out.Type("agent")
		out.Label("agent", a.Name)
	}
	t.read("", out)
	return nil
}

var (
	// When a run continues in further files, Terminus derives their ids and names from those of the first file.
	continuation  = regexp.MustCompile(`[-.]cont-\d+`)
	summarization = regexp.MustCompile(`-summarization-\d+-\w+$`)
)

func (n *normalizer) session(t *trajectory, out *contracts.Output) contracts.Session {
	id := continuation.ReplaceAllString(t.Session, "")
	name := path.Base(n.Path)
	parent := summarization.ReplaceAllString(id, "")
	// Converters that know no id also leave a word in capitals.
	hasID := contracts.KnownSessionID(parent) != "" && strings.Trim(parent, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") != ""
	switch {
	case hasID && parent != id:
		return contracts.Session{ID: id, Parent: parent}
	case hasID:
		return contracts.Session{ID: id}
	case n.Path != "" && (t.Continued != "" || continuation.MatchString(name)):
		// If a run has no id, only the path shows which files belong to it.
		first := path.Join(path.Dir(n.Path), continuation.ReplaceAllString(name, ""))
		return contracts.Session{ID: fmt.Sprintf("path-%x", xxhash.Sum64String(first))}
	default:
		// A trajectory_id need only be unique within its document.
		return contracts.Session{ID: out.ContentKey()}
	}
}

// read emits a trajectory's steps as the work of the named subagent, or of the main agent.
func (t *trajectory) read(subagent string, out *contracts.Output) {
	a := jsonl.As[agent](t.Agent)
	steps := make([]step, len(t.Steps))
	for i, element := range t.Steps {
		steps[i] = jsonl.As[step](element)
	}
	r := reader{out: out, agent: subagent, model: a.Model, unreadSubagents: map[string]*trajectory{}, stepTotals: sumSteps(a.Name, steps)}
	r.stepsComplete = t.Continued == "" && !continuation.MatchString(t.Session) && len(t.Subagents) == 0
	names := make([]string, len(t.Subagents))
	for i := range t.Subagents {
		names[i] = t.Subagents[i].ID
		if names[i] == "" || r.unreadSubagents[names[i]] != nil {
			names[i] = cmp.Or(subagent, "subagent") + "-" + strconv.Itoa(i+1)
		}
		r.unreadSubagents[names[i]] = &t.Subagents[i]
	}
	for i, element := range t.Steps {
		if element != nil {
			r.readStep(element, &steps[i])
		}
	}
	for _, name := range names {
		r.readSubagent(name)
	}
	if t.Final != nil {
		r.readTotals(t.Final)
	}
}
