package codex

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts"
)

func TestAJudgeBorrowsALoginButNoSettings(t *testing.T) {
	own := t.TempDir()
	request := &contracts.LaunchRequest{Home: t.TempDir(), Env: map[string]string{"CODEX_HOME": own}}
	plan, err := adapter{}.Ask(request, &contracts.Question{Model: "m"}, &contracts.Answer{})
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]contracts.HomeFile{}
	for _, file := range plan.Files {
		files[filepath.Base(file.Path)] = file
	}
	if config := files["config.toml"]; config.Link != "" || !strings.Contains(string(config.Content), noToolsConfig) {
		t.Errorf("the settings are %+v", config)
	}
	if files["auth.json"].Link != filepath.Join(own, "auth.json") || plan.Env["CODEX_HOME"] == own {
		t.Errorf("the launch is %+v", plan)
	}
}
