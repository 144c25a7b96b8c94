package lane

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/internal/provider"
)

// responseTimeout is that of OpenAI's own SDKs.
const responseTimeout = 10 * time.Minute

type object = map[string]any

// conversation is one with OpenAI's Responses API and its computer tool. The provider keeps the history.
type conversation struct {
	api      *provider.Client
	throttle *provider.Throttle
	// request has the fields that every request repeats.
	request object
	// preview is set for the first computer-use model, which has a tool of its own.
	preview bool
}

func newConversation(plan *Plan, instructions string) (*conversation, error) {
	c := &conversation{throttle: provider.NewThrottle(), preview: strings.HasPrefix(plan.Model.Name, "computer-use-preview")}
	tool := object{"type": "computer"}
	if c.preview {
		device := plan.Lane.Device
		tool = object{"type": "computer_use_preview", "environment": "browser", "display_width": device.Width, "display_height": device.Height}
	}
	c.request = object{"model": plan.Model.Name, "instructions": instructions, "tools": []object{tool}, "truncation": "auto"}
	if plan.Model.Effort != "" {
		c.request["reasoning"] = object{"effort": plan.Model.Effort}
	}
	if plan.Lab.MaxOutputTokens > 0 {
		c.request["max_output_tokens"] = plan.Lab.MaxOutputTokens
	}
	var err error
	c.api, err = provider.NewOpenAIClient(plan.Model.BaseURL, "responses", c.throttle)
	return c, err
}

// image returns an item of a type that holds a screenshot.
func (c *conversation) image(itemType string, png []byte) object {
	item := object{"type": itemType, "image_url": "data:image/png;base64," + base64.StdEncoding.EncodeToString(png)}
	if !c.preview {
		item["detail"] = "original" // a smaller copy would shift the coordinates
	}
	return item
}

func (c *conversation) callOutput(callID string, png []byte) object {
	return object{"type": "computer_call_output", "call_id": callID, "output": c.image("computer_screenshot", png)}
}

func userMessage(text string, more ...object) object {
	return object{"role": "user", "content": append([]object{{"type": "input_text", "text": text}}, more...)}
}

// response is what is read of the provider's answer.
type response struct {
	ID     string `json:"id"`
	Model  string `json:"model"`
	Status string `json:"status"`
	Error  struct {
		Message string `json:"message"`
	} `json:"error"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Output []outputItem `json:"output"`
	Usage  struct {
		Input   contracts.Count `json:"input_tokens"`
		Output  contracts.Count `json:"output_tokens"`
		Details struct {
			Read    contracts.Count `json:"cached_tokens"`
			Written contracts.Count `json:"cache_write_tokens"`
		} `json:"input_tokens_details"`
	} `json:"usage"`
}

type outputItem struct {
	Type    string `json:"type"`
	Content []struct {
		Text    string `json:"text"`
		Refusal string `json:"refusal"`
	} `json:"content"`
	CallID string `json:"call_id"`
	// The preview model sends one Action, and later ones a list.
	Action       *action  `json:"action"`
	Actions      []action `json:"actions"`
	SafetyChecks []struct {
		Code    string `json:"code"`
		Message string `json:"message"`
	} `json:"pending_safety_checks"`
}

func (c *conversation) send(ctx context.Context, input []object) (*response, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timeout := provider.NewTimeout(responseTimeout, func() { cancel(fmt.Errorf("it did not answer for %v", responseTimeout)) })
	defer timeout.Stop()
	c.request["input"] = input
	var r response
	body, err := c.api.Post(ctx, timeout, c.request, &r)
	if err == nil && r.ID == "" {
		err = errors.New("its answer is no response: " + provider.ErrorMessage(body))
	}
	if err != nil {
		return nil, fmt.Errorf("the model's provider failed: %s", contracts.Clip(cmp.Or(c.throttle.Err(), context.Cause(ctx), err).Error(), 1000))
	}
	c.request["previous_response_id"] = r.ID
	return &r, nil
}

func (r *response) usage() *contracts.Usage {
	u := r.Usage
	return &contracts.Usage{
		Input: u.Input.Minus(u.Details.Read).Minus(u.Details.Written), CacheRead: u.Details.Read, CacheWrite: u.Details.Written, Output: u.Output,
	}
}

// said returns the text of the response's messages.
func (r *response) said() string {
	var texts []string
	for _, item := range r.Output {
		for _, part := range item.Content {
			if item.Type == "message" {
				texts = append(texts, part.Text+part.Refusal)
			}
		}
	}
	return strings.Join(texts, "\n")
}

// calls returns the response's computer calls, each with its list of actions.
func (r *response) calls() (calls []outputItem) {
	for _, item := range r.Output {
		if item.Type != "computer_call" {
			continue
		}
		if len(item.Actions) == 0 && item.Action != nil {
			item.Actions = []action{*item.Action}
		}
		calls = append(calls, item)
	}
	return calls
}
