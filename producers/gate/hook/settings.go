package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts/guarded"
	"github.com/ebo/ebo/contracts/parse/config"
	"github.com/ebo/ebo/streams"
)

// Settings returns the Claude Code settings that install the hook, given the command that starts it.
func Settings(command string) map[string]any {
	entry := func(command string) []any {
		return []any{map[string]any{"hooks": []any{map[string]any{"type": "command", "command": command, "timeout": 2 * answerTimeout.Seconds()}}}}
	}
	// A program that is missing, or is killed, would let the call or the change through.
	strict := entry(command + " || exit 2")
	return map[string]any{"hooks": map[string]any{sessionStart: entry(command), preToolUse: strict, configChange: strict, stop: entry(command)}}
}

// atStart pins the policy before the agent can change it, and tells the person who has started the session.
func (h *Hook) atStart(ctx context.Context, in *input) (Output, error) {
	if err := exportSession(in); err != nil {
		return Output{}, err
	}
	log, err := h.Connect(ctx)
	if err != nil {
		return Output{}, err
	}
	p, err := h.syncPolicy(ctx, log, in, true)
	if err != nil {
		return Output{}, err
	}
	// A session that is resumed has read its settings anew.
	_, err = record(ctx, log, in, func(s guarded.Session) (*guarded.Entry, error) {
		now := settingsDigest(in)
		if in.Source != "resume" || s.Settings == now {
			return nil, nil
		}
		s.Settings = now
		return s.Note(guarded.Pinned)
	})
	return Output{Message: cmp.Or(p.notice, p.describeMismatch())}, err
}

// exportSession adds the session's id to the variables that Claude Code sets for the agent's commands.
func exportSession(in *input) error {
	path := os.Getenv("CLAUDE_ENV_FILE")
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "export %s=%s\n", sessionVariable, in.id())
	return errors.Join(err, file.Close())
}

// beforeSettings keeps a running session from loading settings that would remove the hook, or point it at another gate.
func (h *Hook) beforeSettings(ctx context.Context, in *input) (Output, error) {
	log, err := h.Connect(ctx)
	if err != nil {
		return Output{}, err
	}
	last, err := log.LastFact(ctx, guarded.Fact, in.id())
	entry, _ := streams.Fact(last, guarded.Fact)
	if err != nil || entry.Session.Settings == "" || entry.Session.Settings == settingsDigest(in) {
		return Output{}, err
	}
	return Output{Decision: "block", Reason: settingsChanged, Message: settingsChanged}, nil
}

const settingsChanged = "Claude Code's settings have changed ebo's hooks, or the variables that those get. " +
	"This session keeps the earlier ones, and the next one may run without the gate."

// settingsDigest returns a digest of the user's and the project's settings that affect this hook.
func settingsDigest(in *input) string {
	home, _ := os.UserHomeDir()
	user, project := cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude")), filepath.Join(in.project(), ".claude")
	var all []hookSettings
	for _, file := range []string{filepath.Join(user, "settings.json"), filepath.Join(project, "settings.json"), filepath.Join(project, "settings.local.json")} {
		all = append(all, readSettings(file))
	}
	data, _ := streams.Encode(all) // they were read as JSON
	return guarded.Hash(data)
}

type hookSettings struct {
	Hooks    map[string][]any `json:"hooks"`
	Disabled bool             `json:"disableAllHooks"`
	Env      map[string]any   `json:"env"`
}

// readSettings returns the settings in a file that affect this hook. A file that cannot be read has none.
func readSettings(file string) (s hookSettings) {
	text, _ := config.Read(os.Open, file)
	if json.Unmarshal([]byte(strings.TrimPrefix(string(text), "\uFEFF")), &s, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) != nil {
		return hookSettings{Disabled: strings.Contains(string(text), "disableAllHooks")}
	}
	for event, groups := range s.Hooks {
		s.Hooks[event] = slices.DeleteFunc(groups, func(group any) bool { return !strings.Contains(fmt.Sprint(group), "gate hook") })
	}
	maps.DeleteFunc(s.Hooks, func(_ string, groups []any) bool { return len(groups) == 0 })
	return s
}
