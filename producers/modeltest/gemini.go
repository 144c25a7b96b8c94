package modeltest

import (
	"net/http"
	"path"
	"strings"

	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// apiOf returns the API that a request's path names. Gemini's has the model and a method as its last part.
func apiOf(r *http.Request) API {
	last := path.Base(r.URL.Path)
	if strings.HasSuffix(last, ":streamGenerateContent") || strings.HasSuffix(last, ":generateContent") {
		return GenerateContent
	}
	return API(last)
}

// readGenerateContent fills in what Gemini's API has in other places than the rest.
func (request *Request) readGenerateContent(r *http.Request) {
	model, method, _ := strings.Cut(path.Base(r.URL.Path), ":")
	request.Model, request.Stream, request.Key = model, method == "streamGenerateContent", r.Header.Get("X-Goog-Api-Key")
	body := jsonl.As[struct {
		Contents []struct {
			Role  string    `json:"role"`
			Parts jsonl.Raw `json:"parts"`
		} `json:"contents"`
		Tools []struct {
			Functions []jsonl.Fields `json:"functionDeclarations"`
		} `json:"tools"`
	}](request.Body)
	request.Tools = nil
	for _, tool := range body.Tools {
		for _, function := range tool.Functions {
			request.Tools = append(request.Tools, function["name"].String())
		}
	}
	for _, content := range body.Contents {
		if text := content.Parts.Text(); content.Role == "user" && text != "" {
			request.Prompts = append(request.Prompts, text)
		}
	}
}

// encodeGenerateContent gives the whole reply as one chunk. Two of the output tokens are thoughts, which this API counts apart.
func encodeGenerateContent(r reply) []object {
	parts := []object{}
	if r.say != "" {
		parts = append(parts, object{"text": r.say})
	}
	for _, c := range r.calls {
		parts = append(parts, object{"functionCall": object{"id": c.id, "name": c.Tool, "args": c.Input}})
	}
	prompt, thoughts := r.usage.Input+r.usage.CacheRead, min(r.usage.Output, 2)
	return []object{{
		"responseId": r.id, "modelVersion": r.model,
		"candidates": []object{{"content": object{"role": "model", "parts": parts}, "finishReason": "STOP"}},
		"usageMetadata": object{
			"promptTokenCount": prompt, "cachedContentTokenCount": r.usage.CacheRead, "totalTokenCount": prompt + r.usage.Output,
			"candidatesTokenCount": r.usage.Output - thoughts, "thoughtsTokenCount": thoughts,
		},
	}}
}
