package main

import (
	"bufio"
	"bytes"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/cmd/internal/app/inspect"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness"
	"github.com/ebo/ebo/producers/modeltest"
)

// exportSettings is what 'ebo harnesses --telemetry' prints.
type exportSettings struct {
	Endpoint string `json:"endpoint"`
	Token    string `json:"token"`
	File     string `json:"file"`
	Settings string `json:"settings"`
}

// receive starts a node with a receiver on a free port, and returns a harness's settings for it.
func (m *machine) receive(harness string) exportSettings {
	m.t.Helper()
	serve := m.command("serve", "--otlp-port", "0")
	news, err := serve.StderrPipe()
	check(m.t, err)
	check(m.t, serve.Start())
	m.t.Cleanup(func() { _ = serve.Wait() })
	for lines := bufio.NewScanner(news); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "serving") {
			go func() { _, _ = io.Copy(io.Discard, news) }()
			return jsonRows[exportSettings](m, "harnesses", "--telemetry", harness)[0]
		}
	}
	m.t.Fatal("the node did not start")
	return exportSettings{}
}

func (s exportSettings) post(t *testing.T, signal, token string, export []byte) int {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.Endpoint+"/v1/"+signal, bytes.NewReader(export))
	check(t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	check(t, err)
	check(t, response.Body.Close())
	return response.StatusCode
}

// telemetrySteps is the session that the samples record, and that the real harnesses play.
var telemetrySteps = []modeltest.Step{
	{Say: "I will look.", Calls: []modeltest.Call{{Shell: "echo hello"}}},
	{Calls: []modeltest.Call{{Shell: "ls missing-folder"}}},
	{Say: "The folder is missing."},
}

// expectScripted fails unless the machine has one attempt, with the totals of telemetrySteps.
func (m *machine) expectScripted(when string) contracts.Attempt {
	m.t.Helper()
	rows := jsonRows[contracts.Attempt](m, "attempts")
	if len(rows) != 1 {
		m.t.Fatalf("%s there are %d attempts", when, len(rows))
	}
	n, usage := len(telemetrySteps), modeltest.DefaultUsage
	want := map[string]int{
		contracts.ToolCalls: 2, contracts.ToolFailures: 1, contracts.ModelRequests: n, contracts.Turns: 1,
		contracts.InputTokens: n * usage.Input, contracts.CacheReadTokens: n * usage.CacheRead,
		contracts.CacheWriteTokens: n * usage.CacheWrite, contracts.OutputTokens: n * usage.Output,
	}
	if diff := cmp.Diff(want, counts(rows[0], slices.Collect(maps.Keys(want))...)); diff != "" {
		m.t.Errorf("%s (-want +got):\n%s", when, diff)
	}
	if rows[0].Qualification != contracts.Qualified || rows[0].Records.Unmapped > 0 {
		m.t.Errorf("%s the attempt is %s %q:\n%s", when, rows[0].Qualification, rows[0].Gaps, m.run("harnesses", "--coverage"))
	}
	return rows[0]
}

// counts returns the values of the named observations, where they are known.
func counts(row contracts.Attempt, names ...string) map[string]int {
	known := map[string]int{}
	for _, name := range names {
		if value := row.Observations[name].Value; value != nil {
			known[name] = int(*value)
		}
	}
	return known
}

func (m *machine) expectSignals(attempt string, want ...string) {
	m.t.Helper()
	got := jsonRows[struct {
		Telemetry inspect.Telemetry `json:"telemetry"`
	}](m, "show", attempt)[0].Telemetry
	if got.Arrived != (len(want) > 0) || !slices.Equal(got.Signals, want) {
		m.t.Errorf("show says %+v, want the signals %q", got, want)
	}
}

func TestTelemetryIsAFurtherChannel(t *testing.T) {
	t.Parallel()
	for harness, signals := range map[string][]string{"claude": {"logs", "traces", "metrics"}, "codex": {"logs", "traces"}} {
		t.Run(harness, func(t *testing.T) {
			t.Parallel()
			samples := native(harness + "/telemetry")
			send := func(to exportSettings, token string, status int) {
				for _, signal := range signals {
					exports, err := os.ReadFile(filepath.Join(samples, signal+".jsonl"))
					check(t, err)
					for export := range bytes.Lines(exports) {
						if got := to.post(t, signal, token, export); got != status {
							t.Fatalf("an export of %s got status %d, want %d", signal, got, status)
						}
					}
				}
			}
			early, late := newMachine(t), newMachine(t)

			to := early.receive(harness)
			send(to, to.Token, http.StatusOK)
			early.expectScripted("from telemetry alone")
			early.run("import", filepath.Join(samples, "session.jsonl"))
			first := early.expectScripted("with the session's file too")

			to = late.receive(harness)
			late.run("import", filepath.Join(samples, "session.jsonl"))
			send(to, "wrong", http.StatusUnauthorized)
			late.expectSignals(first.ID)
			send(to, to.Token, http.StatusOK)
			late.expectSignals(first.ID, signals...)
			if diff := cmp.Diff(first, late.expectScripted("with telemetry after the file")); diff != "" {
				t.Errorf("the order changes the attempt:\n%s", diff)
			}

			late.run("stop")
			token := to.Token
			to = late.receive(harness)
			send(to, token, http.StatusOK)
			late.run("import", samples)
			late.expectScripted("with all sent again after a restart, and imported as files")
			late.run("replay", "--check")
			late.run("verify")
		})
	}
}

func TestTelemetryOfRealHarnesses(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, harness, model string
		// change is made to the printed settings.
		change  *strings.Replacer
		signals []string
	}{
		{"claude", "claude", "claude-sonnet-4-5", strings.NewReplacer(), []string{"logs", "metrics"}},
		{"codex", "codex", "gpt-5.2", strings.NewReplacer(), []string{"logs"}},
		{
			"claude in compressed protobuf", "claude", "claude-sonnet-4-5",
			strings.NewReplacer(`"http/json"`, `"http/protobuf", "OTEL_EXPORTER_OTLP_COMPRESSION": "gzip"`), []string{"logs", "metrics"},
		},
		{"codex in protobuf", "codex", "gpt-5.2", strings.NewReplacer(`"json"`, `"binary"`), []string{"logs"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			program, m := modeltest.Program(t, c.harness), newMachine(t)
			to := m.receive(c.harness)
			request := &contracts.LaunchRequest{
				LaunchSettings: contracts.LaunchSettings{Model: c.model}, Prompt: "Is the folder there?", Program: program,
				Workspace: t.TempDir(), Home: filepath.Join(m.dir, "home"), Env: modeltest.Serve(t, telemetrySteps...).Env(c.harness, "scripted"),
			}
			launch, err := harness.All()[slices.Index(harness.Names(), c.harness)].(contracts.Launcher).Launch(request)
			check(t, err)
			files := map[string]string{}
			for _, file := range launch.Files {
				files["~/"+file.Path] = string(file.Content)
			}
			files[to.File] += c.change.Replace(to.Settings)
			for name, content := range files {
				m.write(strings.Replace(name, "~", "home", 1), []byte(content))
			}
			run := m.program(program, launch.Args...)
			run.Dir, run.Stdin, run.Env = request.Workspace, strings.NewReader(launch.Stdin), []string{"HOME=" + request.Home, "PATH=" + modeltest.Path(t)}
			maps.Copy(request.Env, launch.Env)
			for name, value := range request.Env {
				run.Env = append(run.Env, name+"="+value)
			}
			stdout, err := run.Output()
			check(t, err)

			m.expectSignals(m.expectScripted("from telemetry alone").ID, c.signals...)
			m.run("import", m.write("stdout.jsonl", stdout), filepath.Join(request.Home, launch.Sessions[0]))
			m.expectSignals(m.expectScripted("with stdout and the session's file too").ID, c.signals...)
		})
	}
}
