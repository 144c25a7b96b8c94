package gate

import (
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/ebo/ebo/producers/guard"
	"github.com/ebo/ebo/producers/internal/logtest"
)

func draftedPolicy(t *testing.T, root string) func(tool, field, value string) string {
	if runtime.GOOS == "windows" {
		t.Skip("the cases have POSIX paths")
	}
	rules, err := guard.ParseRules(root, PolicyFile, draftPolicy)
	logtest.Check(t, err)
	return func(tool, field, value string) string {
		arguments, err := json.Marshal(map[string]string{field: value})
		logtest.Check(t, err)
		return rules.Judge(guard.Call{Tool: tool, Arguments: arguments}).Rule
	}
}

func TestTheDraftedPolicyJudgesCommands(t *testing.T) {
	t.Setenv("HOME", "/home/nobody")
	judge := draftedPolicy(t, "/home/nobody/project")
	cases, err := txtar.ParseFile("testdata/commands.txtar")
	logtest.Check(t, err)
	for _, rule := range cases.Files {
		for line := range strings.Lines(string(rule.Data)) {
			command := strings.ReplaceAll(strings.TrimSpace(line), "⏎", "\n")
			for _, tool := range []string{"Bash", "Monitor"} {
				if got := judge(tool, "command", command); got != rule.Name {
					t.Errorf("%s %s: got %s, want %s", tool, strconv.Quote(command), got, rule.Name)
				}
			}
		}
	}
}

func TestTheDraftedPolicyLooksAtTheFiles(t *testing.T) {
	root := t.TempDir()
	judge := draftedPolicy(t, root)
	logtest.Check(t, os.Mkdir(filepath.Join(root, gateFolder), 0o700))
	logtest.Check(t, os.WriteFile(filepath.Join(root, PolicyFile), nil, 0o600))
	logtest.Check(t, os.Mkdir(filepath.Join(root, "src"), 0o700))
	logtest.Check(t, os.WriteFile(filepath.Join(root, "Makefile"), nil, 0o600))
	for command, want := range map[string]string{
		"git checkout Makefile":        "hard-to-undo",
		"git checkout --ours Makefile": "everyday",
		"git checkout --ours src":      "hard-to-undo",
		"git checkout Makefile --":     "everyday",
		"sed -i s/a/b/ .cod*/tool-p*":  "the-gate-itself",
		"sed -i s/a/b/ *":              "everyday",
		// The project itself is in the temporary folder.
		"rm -rf src":      "whole-folders",
		"rm -rf ../other": "whole-folders",
	} {
		if got := judge("Bash", "command", command); got != want {
			t.Errorf("%s: got %s, want %s", command, got, want)
		}
	}
}

func TestAnyRuleOfTheDraftCanBeMadeToAllow(t *testing.T) {
	open := strings.NewReplacer(`"block"`, `"allow"`, `"approve"`, `"allow"`).Replace(string(draftPolicy))
	rules, err := guard.ParseRules(t.TempDir(), PolicyFile, []byte(open))
	logtest.Check(t, err)
	if v := rules.Judge(guard.Call{Tool: "Bash", Arguments: []byte(`{"command":"git push"}`)}); v.Effect != guard.Allow {
		t.Errorf("got %+v", v)
	}
}

func TestTheDraftedPolicyKnowsClaudeCodesTools(t *testing.T) {
	judge := draftedPolicy(t, t.TempDir())
	for want, tools := range map[string]string{
		"everyday":        "Read Grep StructuredOutput SendMessage ListAgents Monitor ScheduleWakeup ReportFindings EnterWorktree CronCreate Workflow TaskStop WebFetch",
		"the-gate-itself": "Edit Write",
		"other-tools":     "mcp__tracker__close Artifact RemoteTrigger PowerShell",
		guard.DefaultDeny: "Teleport",
	} {
		for tool := range strings.FieldsSeq(tools) {
			file := ContractFile
			if tool == "Monitor" {
				file = ""
			}
			if got := judge(tool, "file_path", file); got != want {
				t.Errorf("%s: got %s, want %s", tool, got, want)
			}
		}
	}
}
