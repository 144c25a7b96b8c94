// Package study holds what runners and views share of a study: its frozen
// form, the facts that its runners append, and its status. docs/studies.md is the manual.
package study

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/contracts"
)

// Study is a frozen study. It names every input by digest, and no path but a
// condition's executable, so it means the same on any machine.
type Study struct {
	ID string `json:"id"`
	// Revision is a digest of all the other fields.
	Revision   string      `json:"revision,omitzero"`
	Trials     int         `json:"trials"`
	Order      Order       `json:"order"`
	Seed       int64       `json:"seed,omitzero"`
	Caps       Caps        `json:"caps"`
	Tasks      []Task      `json:"tasks"`
	Conditions []Condition `json:"conditions"`
	// Lab is set for a study that a lab's manifest describes.
	Lab *Lab `json:"lab,omitzero"`
}

// Task is a frozen task. Prompt and Workspace are the digests of blobs.
type Task struct {
	ID        string `json:"id"`
	Prompt    string `json:"prompt"`
	Workspace string `json:"workspace"`
	// Repository is set if the workspace came from git, and so is to be a repository again.
	Repository bool     `json:"repository,omitzero"`
	Setup      []string `json:"setup,omitempty"`
	Env        []string `json:"env,omitempty"`
	// Verifier is nil for an observational task.
	Verifier *Verifier `json:"verifier,omitzero"`
}

// Verifier is a frozen verifier: a shell command, or else the digest of a folder's blob and the file in it to run.
type Verifier struct {
	// Digest is that of the command's text, if there is a command. No blob has it then.
	Digest  string  `json:"digest"`
	File    string  `json:"file"`
	Command string  `json:"command,omitzero"`
	Seconds float64 `json:"seconds"`
}

// Condition is one way of trying the tasks.
type Condition struct {
	ID         string   `json:"id"`
	Harness    string   `json:"harness"`
	Model      string   `json:"model,omitzero"`
	Effort     string   `json:"effort,omitzero"`
	Permission string   `json:"permission,omitzero"`
	Args       []string `json:"args,omitempty"`
	// Env names the variables that the harness gets.
	Env        []string `json:"env,omitempty"`
	Executable string   `json:"executable,omitzero"`
	// Prompt is the digest of the text that goes before each task's prompt, if there is one.
	Prompt string `json:"prompt,omitzero"`
	// Files are put into each task's workspace. They are in the order of their paths.
	Files []File `json:"files,omitempty"`
}

// File is a file that a condition puts into the workspace.
type File struct {
	Path       string `json:"path"`
	Digest     string `json:"digest"`
	Executable bool   `json:"executable,omitzero"`
}

// Settings returns what the condition says of its harness.
func (c *Condition) Settings() contracts.LaunchSettings {
	return contracts.LaunchSettings{Model: c.Model, Effort: c.Effort, Permission: c.Permission, Args: c.Args}
}

// Caps bound each attempt, and with Total all attempts of a revision together. Nil is no cap.
type Caps struct {
	Seconds      float64  `json:"seconds"`
	USD          *float64 `json:"usd,omitzero"`
	TotalSeconds *float64 `json:"totalSeconds,omitzero"`
	TotalUSD     *float64 `json:"totalUsd,omitzero"`
	SetupSeconds float64  `json:"setupSeconds"`
	// OutputBytes bounds stdout and stderr, each.
	OutputBytes int64 `json:"outputBytes"`
}

// OutputLines bounds the lines of stdout.
func (c Caps) OutputLines() int64 { return max(10_000_000, c.OutputBytes/128) }

// OnSpend reports whether any cap needs prices.
func (c Caps) OnSpend() bool { return c.USD != nil || c.TotalUSD != nil }

// Crossed says which of the study's caps its usage is past, if any.
func (c Caps) Crossed(u Usage) string {
	switch {
	case c.TotalUSD != nil && u.USD > *c.TotalUSD:
		return fmt.Sprintf("the study's estimated spend of $%.4f crossed its cap of $%v", u.USD, *c.TotalUSD)
	case c.TotalSeconds != nil && u.Seconds > *c.TotalSeconds:
		return fmt.Sprintf("the study's attempts crossed its cap of %v in all", Duration(*c.TotalSeconds))
	}
	return ""
}

// Duration converts the seconds of a cap.
func Duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

// Digest returns what the study's revision must be.
func (s Study) Digest() string {
	s.Revision = ""
	return digest(s)
}

// Revision is the same for two tasks that ask and check the same, whatever their ids and studies.
func (t Task) Revision() string {
	t.ID = ""
	return digest(t)
}

// TaskRevisions gives the revision of each task, by its id.
func (s *Study) TaskRevisions() map[string]string {
	revisions := make(map[string]string, len(s.Tasks))
	for _, task := range s.Tasks {
		revisions[task.ID] = task.Revision()
	}
	return revisions
}

// Name is how a command names this revision.
func (s *Study) Name() string { return Run{Study: s.ID, Revision: s.Revision}.StudyName() }

// digest is short enough to type in a filter.
func digest(value any) string {
	data, _ := json.Marshal(value, json.Deterministic(true)) // reading the study file has refused what JSON cannot hold
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:6])
}
