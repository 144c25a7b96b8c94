package codex

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

var _ contracts.Asker = adapter{}

// noToolsConfig turns off all tools and extra context, so that a judge sees only the question. Codex has no single switch
// for that.
const noToolsConfig = `web_search = "disabled"
project_doc_max_bytes = 0
include_environment_context = false
include_permissions_instructions = false
skills.include_instructions = false
skills.bundled.enabled = false
tools.update_plan.enabled = false
tools.experimental_request_user_input.enabled = false
agents.enabled = false
features.apps = false
features.goals = false
features.hooks = false
features.image_generation = false
features.multi_agent = false
features.shell_snapshot = false
features.shell_tool = false
features.sleep_tool = false
features.tool_suggest = false
features.unbounded_connection_retries = false
features.view_image = false
`

func (adapter) Backend() contracts.ProgramBackend {
	return contracts.ProgramBackend{Name: "codex-app-server", BaseURL: "OPENAI_BASE_URL", Logins: []string{"OPENAI_API_KEY", "CODEX_HOME"}, Unbounded: true}
}

func (adapter) Ask(r *contracts.LaunchRequest, q *contracts.Question, answer *contracts.Answer) (*contracts.Launch, error) {
	files, err := homeFiles(r.Env)
	if err != nil {
		return nil, err
	}
	models, err := modelCatalogue(q)
	if err != nil {
		return nil, err
	}
	// Only the login of a user's CODEX_HOME is used, because its settings may name tool servers.
	config := fmt.Appendf(nil, "model_catalog_json = %s\n%s", quote(filepath.Join(r.Home, models.Path)), noToolsConfig)
	files[0].Link = ""
	files[0].Content = append(config, files[0].Content...)
	return &contracts.Launch{
		Args: []string{"app-server"}, Env: map[string]string{"CODEX_HOME": filepath.Join(r.Home, ".codex")}, Files: append(files, models),
		Converse: func(_ context.Context, peer contracts.Peer) error {
			return askThroughAppServer(peer, r.Workspace, q, answer)
		},
	}, nil
}

type object = map[string]any

// modelCatalogue returns a model catalogue that has only the fields that Codex requires. Codex's own catalogue would give
// the model apply_patch or JavaScript, and no setting removes those.
func modelCatalogue(q *contracts.Question) (contracts.HomeFile, error) {
	efforts := []object{}
	if q.Effort != "" {
		efforts = append(efforts, object{"effort": q.Effort, "description": ""})
	}
	content, err := json.Marshal(object{"models": []object{{
		"slug": q.Model, "display_name": q.Model, "base_instructions": q.Instructions, "supported_reasoning_levels": efforts,
		"shell_type": "disabled", "experimental_supported_tools": []string{}, "truncation_policy": object{"mode": "tokens", "limit": 10000},
		"visibility": "list", "supported_in_api": true, "priority": 0, "support_verbosity": false, "default_reasoning_summary": "none",
	}}})
	return contracts.HomeFile{Path: ".codex/models.json", Content: content}, err
}

// askThroughAppServer initializes the server, starts a thread and starts a turn. It sends each request once the
// previous one has been answered, and uses the method as the request's id.
func askThroughAppServer(peer contracts.Peer, dir string, q *contracts.Question, answer *contracts.Answer) error {
	send := func(method string, params object) {
		message := object{"id": method, "method": method, "params": params}
		if params == nil {
			message = object{"method": method}
		}
		line, _ := json.Marshal(message)
		_, _ = peer.Stdin.Write(append(line, '\n')) // if the process has exited, reading its output fails too
	}
	send("initialize", object{"clientInfo": object{"name": "ebo", "version": "1"}})
	out := bufio.NewReader(peer.Stdout)
	for answer.Failure == "" {
		line, err := out.ReadBytes('\n')
		if err != nil {
			return err
		}
		r := jsonl.As[record](line)
		p := cmp.Or(r.Params, r.Result, &params{})
		switch {
		case r.Method != "" && r.ID != nil:
			answer.Fail(contracts.FailureToolUse, "the model made Codex ask for %s, though it has no tools", r.Method)
		case r.Method != "":
			if handleNotification(r.Method, p, answer) {
				return nil
			}
		case r.Error != nil:
			answer.Fail(contracts.FailureSetup, "Codex refused %s: %s", r.ID.String(), parseError(r.Error).Message)
		case r.ID.String() == "initialize":
			send("initialized", nil)
			send("thread/start", object{
				"model": q.Model, "baseInstructions": q.Instructions, "cwd": dir,
				"ephemeral": true, "sandbox": "read-only", "approvalPolicy": "never",
			})
		case r.ID.String() == "thread/start":
			answer.Model, answer.Build = p.Model, p.Thread.CLIVersion
			turn := object{"threadId": p.Thread.ID, "input": []object{{"type": "text", "text": q.Evidence}}}
			if q.Schema != nil {
				turn["outputSchema"] = q.Schema
			}
			if q.Effort != "" {
				turn["effort"] = q.Effort
			}
			send("turn/start", turn)
		}
	}
	return nil
}

// Only an error's message says why a response was truncated, and with which HTTP status a request failed.
var (
	stopReason = regexp.MustCompile(`Incomplete response.*?reason: (\w+)`)
	httpStatus = regexp.MustCompile(`status:? (\d{3})\b`)
)

// handleNotification updates the answer from a notification, and reports whether the turn has ended.
func handleNotification(method string, p *params, answer *contracts.Answer) (ended bool) {
	switch method {
	case "item/completed":
		if p.Item != nil && p.Item.Type == "agentMessage" {
			answer.Text = p.Item.Text.String()
		}
	case "thread/tokenUsage/updated":
		answer.Usage = p.TokenUsage.Total.usage()
	case "model/rerouted":
		answer.Fail(contracts.FailureProvider, "the provider gave the question to %s instead", p.ToModel)
	case "error":
		// Codex treats a truncated response as a broken stream, and would pay for a retry.
		if found := stopReason.FindStringSubmatch(string(p.Error)); found != nil {
			answer.Stopped(found[1])
		}
	case "turn/completed":
		if f := parseError(p.Turn.Error); f.cause() == contracts.CausePolicy {
			answer.Fail(contracts.FailureRefusal, "%s", f.Message)
		} else if p.Turn.Status != "completed" {
			status := 0
			if found := httpStatus.FindStringSubmatch(f.Message); found != nil {
				status = jsonl.As[int](jsonl.Raw(found[1]))
			}
			answer.FailWithStatus(status, cmp.Or(f.Message, "the turn ended as "+p.Turn.Status))
		}
		return true
	}
	return false
}
