package copilot

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/homedir"
)

const (
	channelSession = "session"
	channelStream  = "stream"

	// sessionsFolder is where the sessions lie in the program's own folder.
	sessionsFolder = "session-state"
)

var harness = contracts.Harness{
	Name: "copilot", Title: "GitHub Copilot CLI", Version: 1,
	Aliases: []string{"copilot"},
	Channels: []contracts.Channel{
		// A fork copies events with their ids, and names its origin only after them.
		{Name: channelSession, CopiesHistory: true, Capabilities: contracts.Supporting(contracts.Capabilities{
			contracts.ShowsProviderErrors: contracts.Partial,
		})},
		{Name: channelStream, Capabilities: contracts.Supporting(contracts.Capabilities{contracts.ShowsTokens: contracts.Partial})},
	},
	Types: types, Folders: folders, Ignores: ignores,
}

type adapter struct{}

// New returns the adapter for GitHub Copilot CLI.
func New() contracts.Adapter { return adapter{} }

func (adapter) Harness() *contracts.Harness { return &harness }

// Recognise accepts any event in Copilot's envelope. The envelope follows the data, and so may be cut off. A header,
// and the list of skills with which the output often starts, therefore need none.
func (adapter) Recognise(_ string, record jsonl.Fields) bool {
	switch kind := record["type"].String(); kind {
	case "session.start":
		return jsonl.As[jsonl.Fields](record["data"]).Has("sessionId", "copilotVersion")
	case "session.skills_loaded":
		return record.Has("data")
	default:
		return strings.Contains(kind, ".") && harness.Understands(kind) && record.Has("data", "id", "timestamp")
	}
}

func (adapter) NewNormalizer(path string) contracts.Normalizer {
	return &normalizer{IDFromPath: sessionInPath(path)}
}

var sessionFile = regexp.MustCompile(`(?:^|/)` + sessionsFolder + `/([0-9a-f-]{36})(?:/events)?\.jsonl`)

// sessionInPath returns the id in the path of a session's file.
func sessionInPath(path string) string {
	found := sessionFile.FindStringSubmatch(path)
	if found == nil {
		return ""
	}
	return found[1]
}

// besideEvents matches the sessions' locks, and all that lies directly in a session's folder.
var besideEvents = regexp.MustCompile(`/` + sessionsFolder + `/(\.session-operation-locks|[0-9a-f-]{36}/[^/]+)$`)

// ignores names the file with Copilot's login, and what a session keeps beside its events. Its copies of a project's files may
// look like sessions themselves.
func ignores(file string) bool {
	return strings.HasSuffix(file, "/.copilot/config.json") || strings.HasSuffix(file, "/rewind-file-snapshots") ||
		!strings.Contains(path.Base(file), ".jsonl") && besideEvents.MatchString(file)
}

func folders(home string, getenv func(string) string) []string {
	own := homedir.Expand(home, cmp.Or(getenv("COPILOT_HOME"), "~/.copilot"))
	return []string{filepath.Join(own, sessionsFolder)}
}
