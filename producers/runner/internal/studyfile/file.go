// Package studyfile reads and checks a study as its author wrote it. docs/studies.md describes the format.
package studyfile

import (
	_ "embed" // for the schema
	"os"
	"path/filepath"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/config"
	"github.com/ebo/ebo/contracts/study"
)

// Schema names the format of a study file.
const Schema = "ebo.study/v1"

//go:embed schema.json
var jsonSchema string

// JSONSchema describes a study file to editors, which then offer the names of these harnesses.
func JSONSchema(harnesses []string) []byte {
	return []byte(strings.Replace(jsonSchema, "HARNESSES", strings.Join(harnesses, `", "`), 1))
}

// File is a study as its author wrote it.
type File struct {
	// EditorSchema is the JSON Schema that a JSON file may name for editors. It is ignored.
	EditorSchema string      `json:"$schema"`
	Schema       string      `json:"schema"`
	ID           string      `json:"id"`
	Trials       int         `json:"trials"`
	Order        study.Order `json:"order"`
	Seed         int64       `json:"seed"`
	Caps         study.Caps  `json:"caps"`
	Tasks        []Task      `json:"tasks"`
	Conditions   []Condition `json:"conditions"`

	// Path is the absolute path of the study file.
	Path string `json:"-"`
}

// Task is a task as its author wrote it.
type Task struct {
	ID         string    `json:"id"`
	Prompt     string    `json:"prompt"`
	PromptFile string    `json:"promptFile"`
	Persona    string    `json:"persona"`
	Scenario   string    `json:"scenario"`
	Workspace  Workspace `json:"workspace"`
	// Include and Exclude name files and folders of the workspace: those to freeze although they would be left out, and those to leave out.
	Include  []string  `json:"include"`
	Exclude  []string  `json:"exclude"`
	Setup    []string  `json:"setup"`
	Env      []string  `json:"env"`
	Verifier *Verifier `json:"verifier"`
}

// Text returns the full prompt: the persona, the scenario and the prompt itself.
func (t *Task) Text() string {
	var parts []string
	for _, part := range []string{t.Persona, t.Scenario} {
		if part := strings.TrimSpace(part); part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(append(parts, t.Prompt), "\n\n")
}

// Condition is a condition as its author wrote it. Its own fields hide those of the frozen condition, which hold digests.
type Condition struct {
	study.Condition
	Prompt string `json:"prompt"`
	// Files maps a path in the workspace to the file to put there.
	Files map[string]string `json:"files"`
}

// Workspace is a folder, a revision of a repository, or else empty.
type Workspace struct {
	Folder string `json:"-"`
	Git    string `json:"git"`
	Rev    string `json:"rev"`
}

// SetShorthand implements [config.Shorthand].
func (w *Workspace) SetShorthand(folder string) error {
	w.Folder = folder
	return nil
}

// Verifier is a verifier as its author wrote it.
type Verifier struct {
	// Command is a shell command whose exit code decides. A verifier has either that or a File.
	Command string `json:"command"`
	File    string `json:"file"`
	// Folder, if set, holds File and all that it needs, such as hidden tests.
	Folder  string   `json:"folder"`
	Seconds *float64 `json:"seconds"`
}

// SetShorthand implements [config.Shorthand].
func (v *Verifier) SetShorthand(file string) error {
	v.File = file
	return nil
}

// VerifierSeconds is how long a verifier may run, unless its task says otherwise.
const VerifierSeconds = 300

// NeedsNode reports whether a verifier of this name is run by Node.js.
func NeedsNode(file string) bool {
	ext := strings.ToLower(filepath.Ext(file))
	return ext == ".mjs" || ext == ".cjs" || ext == ".js"
}

// Launchers holds the harnesses that can be run, by name.
type Launchers map[string]contracts.Launcher

// DefaultCaps returns the caps of a study that gives none.
func DefaultCaps() study.Caps {
	return study.Caps{Seconds: 3600, SetupSeconds: 600, OutputBytes: 1 << 30}
}

// Load reads and checks a study file, and the prompts that it names. The error for a file
// that could be opened is a [*config.Error].
func Load(path string, launchers Launchers) (*File, error) {
	f := &File{Trials: 1, Order: study.Balanced, Caps: DefaultCaps()}
	var err error
	if f.Path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	return f, config.Load(os.Open, path, f, func(faults config.Faults) { f.check(faults, launchers) })
}

// Resolve makes a path from the study file absolute. A relative path starts from the study file's folder.
func (f *File) Resolve(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(filepath.Dir(f.Path), path)
}
