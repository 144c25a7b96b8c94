// Package argv builds and checks the arguments that a harness is launched with.
package argv

import (
	"fmt"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// Option returns a flag with its value, or nothing for an empty value.
func Option(flag, value string) []string {
	if value == "" {
		return nil
	}
	return []string{flag, value}
}

// Prompt puts a space before a prompt that starts with a slash, which a harness would take for one of its own commands,
// and answer without asking the model.
func Prompt(text string) string {
	if strings.HasPrefix(text, "/") {
		return " " + text
	}
	return text
}

// Reserved holds the flags that a condition may not add, each with the reason.
type Reserved map[string]string

// The usual reasons for reserving a flag. A model or an effort that is passed as an extra argument would be missing
// from the study's prices and comparisons.
const (
	Recording  = "the recording depends on it"
	Workspace  = "the work has to be done in the attempt's workspace"
	Secret     = "arguments are recorded, so name a variable in env instead"
	Model      = "set the condition's model instead"
	Effort     = "set the condition's effort instead"
	Permission = "set the condition's permission instead"
)

// Check rejects a reserved flag among the extra arguments, and a model name that would be parsed as a flag.
func (r Reserved) Check(s contracts.LaunchSettings) error {
	if strings.HasPrefix(s.Model, "-") {
		return &contracts.SettingError{Setting: contracts.SettingModel, Problem: fmt.Sprintf("%q is no model's name", s.Model)}
	}
	for _, arg := range s.Args {
		flag, _, _ := strings.Cut(arg, "=")
		if reason, reserved := r[flag]; reserved {
			return &contracts.SettingError{Setting: contracts.SettingArgs, Problem: flag + " cannot be added: " + reason}
		}
	}
	return nil
}
