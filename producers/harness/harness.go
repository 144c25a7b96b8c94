// Package harness is the one list of the formats that ebo reads. Their adapters are in internal/adapter.
package harness

import (
	"os"
	"slices"
	"sync"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness/internal/adapter/agentskit"
	"github.com/ebo/ebo/producers/harness/internal/adapter/atif"
	"github.com/ebo/ebo/producers/harness/internal/adapter/browser"
	"github.com/ebo/ebo/producers/harness/internal/adapter/claude"
	"github.com/ebo/ebo/producers/harness/internal/adapter/codex"
	"github.com/ebo/ebo/producers/harness/internal/adapter/copilot"
	"github.com/ebo/ebo/producers/harness/internal/adapter/cursor"
	"github.com/ebo/ebo/producers/harness/internal/adapter/deepseek"
	"github.com/ebo/ebo/producers/harness/internal/adapter/gemini"
	"github.com/ebo/ebo/producers/harness/internal/adapter/harbor"
	"github.com/ebo/ebo/producers/harness/internal/adapter/humanish"
	"github.com/ebo/ebo/producers/harness/internal/adapter/minisweagent"
	"github.com/ebo/ebo/producers/harness/internal/adapter/observatory"
	"github.com/ebo/ebo/producers/harness/internal/adapter/opencode"
	"github.com/ebo/ebo/producers/harness/internal/adapter/openhands"
	"github.com/ebo/ebo/producers/harness/internal/adapter/pi"
	"github.com/ebo/ebo/producers/harness/internal/adapter/sweagent"
)

// All lists the adapters in order of precedence. A harness's own records come before conversions of them, and bundle
// formats come last.
func All() []contracts.Adapter { return all() }

var all = sync.OnceValue(func() []contracts.Adapter {
	return []contracts.Adapter{
		claude.New(),
		codex.New(),
		gemini.New(),
		pi.New(),
		deepseek.New(),
		cursor.New(),
		copilot.New(),
		opencode.New(),
		openhands.New(),
		sweagent.New(),
		minisweagent.New(),
		atif.New(),
		agentskit.New(),
		browser.New(),
		humanish.New(),
		observatory.New(),
		harbor.New(),
	}
})

// Named returns the adapter of the format with this name, or nil.
func Named(name string) contracts.Adapter {
	for _, adapter := range All() {
		if adapter.Harness().Name == name {
			return adapter
		}
	}
	return nil
}

// Names lists the formats' names.
func Names() (names []string) {
	for _, adapter := range All() {
		names = append(names, adapter.Harness().Name)
	}
	return names
}

// Aliases lists the names by which transcripts give any of the harnesses away.
func Aliases() (aliases []string) {
	for _, adapter := range All() {
		aliases = append(aliases, adapter.Harness().Aliases...)
	}
	slices.Sort(aliases)
	return slices.Compact(aliases)
}

// Launchable lists the names of the harnesses that a study can run.
func Launchable() (names []string) {
	for _, adapter := range All() {
		if _, ok := adapter.(contracts.Launcher); ok {
			names = append(names, adapter.Harness().Name)
		}
	}
	return names
}

// Folders returns where a harness keeps this user's files, whether or not they exist.
func Folders(h *contracts.Harness) []string {
	home, err := os.UserHomeDir()
	if h.Folders == nil || err != nil {
		return nil
	}
	return h.Folders(home, os.Getenv)
}

// UsualFolders returns the folders of every harness.
func UsualFolders() (folders []string) {
	for _, adapter := range All() {
		folders = append(folders, Folders(adapter.Harness())...)
	}
	return folders
}

// Askers lists the harnesses whose programs can serve as judges.
func Askers() (askers []contracts.Asker) {
	for _, adapter := range All() {
		if asker, ok := adapter.(contracts.Asker); ok {
			askers = append(askers, asker)
		}
	}
	return askers
}
