package modeltest

// Ending is a reason why a model stops before its answer is complete.
type Ending string

// The endings, in the words of the Messages API.
const (
	Truncated Ending = "max_tokens"
	Refused   Ending = "refusal"
	// SchemaFailed exists only in the Messages API.
	SchemaFailed Ending = "schema_enforcement_failed"
)

// apply rewrites the end of a stream.
func (e Ending) apply(api API, events []object) []object {
	last := events[len(events)-1]
	switch {
	case e == "":
	case api == Messages:
		events[len(events)-2]["delta"] = object{"stop_reason": e}
	case api == GenerateContent:
		last["candidates"].([]object)[0]["finishReason"] = map[Ending]string{Truncated: "MAX_TOKENS", Refused: "SAFETY"}[e]
	case api == Completions:
		firstChoice(last)["finish_reason"] = map[Ending]string{Truncated: "length", Refused: "content_filter"}[e]
	default:
		details := object{"reason": map[Ending]string{Truncated: "max_output_tokens", Refused: "content_filter"}[e]}
		last["type"] = "response.incomplete"
		last["response"] = with(with(last["response"].(object), "status", "incomplete"), "incomplete_details", details)
	}
	return events
}

func firstChoice(chunk object) object { return chunk["choices"].([]object)[0] }

// nonStreamingBody joins a stream's events into the body of a response that is not streamed. It leaves out tool calls.
func nonStreamingBody(api API, events []object) object {
	first, last := events[0], events[len(events)-1]
	switch api {
	case Messages:
		end, content := events[len(events)-2], []object{}
		for _, event := range events {
			if delta, _ := event["delta"].(object); delta["type"] == "text_delta" {
				content = append(content, with(delta, "type", "text"))
			}
		}
		message := with(with(first["message"].(object), "content", content), "usage", end["usage"])
		return with(message, "stop_reason", end["delta"].(object)["stop_reason"])
	case GenerateContent:
		return last
	case Completions:
		only := object{"index": 0, "message": firstChoice(first)["delta"], "finish_reason": firstChoice(last)["finish_reason"]}
		return with(with(last, "object", "chat.completion"), "choices", []object{only})
	}
	var output []any
	for _, event := range events {
		if event["type"] == "response.output_item.done" {
			output = append(output, event["item"])
		}
	}
	return with(last["response"].(object), "output", output)
}
