package opencode

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

const (
	channelDatabase = "database"
	channelExport   = "export"
	channelRun      = "run"
)

var runTypes = []string{"step_start", "step_finish", "text", "reasoning", "tool_use", "error"}

var harness = contracts.Harness{
	Name: "opencode", Title: "OpenCode", Version: 2,
	Channels: []contracts.Channel{
		{Name: channelDatabase, Capabilities: contracts.Supporting(nil)},
		{Name: channelExport, Capabilities: contracts.Supporting(nil)},
		{Name: channelRun, Capabilities: contracts.Supporting(contracts.Capabilities{
			contracts.ShowsPrompts:       contracts.Unsupported,
			contracts.ShowsInterruptions: contracts.Unsupported,
			contracts.ShowsCompactions:   contracts.Partial,
			contracts.ShowsSubagents:     contracts.Partial,
		})},
	},
	Types: slices.Concat(runTypes, []string{"session"},
		prefixed("message/", "user assistant synthetic system skill shell compaction idle agent-switched model-switched location-switched"),
		prefixed("part/", "text reasoning tool step-start step-finish file agent subtask compaction retry patch snapshot"),
	),
	Folders: folders, Ignores: ignores, ProjectFiles: []string{".opencode"}, Aliases: []string{"opencode"},
}

func prefixed(prefix, names string) (types []string) {
	for name := range strings.FieldsSeq(names) {
		types = append(types, prefix+name)
	}
	return types
}

type adapter struct{}

// New returns the adapter for OpenCode.
func New() contracts.Adapter { return adapter{} }

func (adapter) Harness() *contracts.Harness { return &harness }

func (adapter) Recognise(_ string, record jsonl.Fields) bool {
	switch {
	case record.Has("table", "row"):
		return slices.Contains(recordTables, record["table"].String()) && jsonl.As[jsonl.Fields](record["row"]).Has("id", "time_created")
	case record.Has("info", "messages"):
		info := jsonl.As[jsonl.Fields](record["info"])
		return info.Has("id", "time") && (info.Has("projectID") || strings.HasPrefix(info["id"].String(), "ses_"))
	}
	return record.Has("sessionID") && slices.Contains(runTypes, record["type"].String()) && (record.Has("part") || record.Has("error"))
}

func (adapter) NewNormalizer(string) contracts.Normalizer { return &normalizer{} }

// dataFolder is where OpenCode keeps its files if XDG_DATA_HOME is not set, on every system.
const dataFolder = ".local/share/opencode"

func folders(home string, getenv func(string) string) []string {
	dir := filepath.Join(cmp.Or(getenv("XDG_DATA_HOME"), filepath.Join(home, path.Dir(dataFolder))), path.Base(dataFolder))
	if database := getenv("OPENCODE_DB"); filepath.IsAbs(database) && filepath.Dir(database) != dir {
		return []string{dir, database}
	}
	return []string{dir}
}

// workingFolders lie beside the database. Some hold whole repositories, and none holds a record that is read.
var workingFolders = []string{"bin", "log", "plans", "repos", "shell", "snapshot", "storage", "tool-output", "worktree"}

// ignores keeps an import from the credentials, wherever the folder was copied to. The database's
// write-ahead log has pages of every table, and so is never stored as a file.
func ignores(file string) bool {
	name := path.Base(file)
	isLog, _ := path.Match("opencode*.db-*", name)
	inDataFolder := path.Base(path.Dir(file)) == path.Base(dataFolder)
	return name == "auth.json" || name == "mcp-auth.json" || isLog || inDataFolder && (name == "account.json" || slices.Contains(workingFolders, name))
}
