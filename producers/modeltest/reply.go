package modeltest

import (
	"cmp"
	"fmt"
	"maps"
)

// reply is a step made ready for one request.
type reply struct {
	id, model, say string
	calls          []callWithID
	usage          Usage
}

type callWithID struct {
	id string
	Call
}

func newReply(r *Request, step Step, serial int) reply {
	out := reply{id: fmt.Sprintf("scripted%06d", serial), model: r.Model, say: step.Say, usage: cmp.Or(step.Usage, DefaultUsage)}
	for i, call := range step.Calls {
		out.calls = append(out.calls, callWithID{fmt.Sprintf("call_step%d_%d_%d", r.Step, serial, i), r.resolveShellCall(call)})
	}
	return out
}

// encoders give the events of a reply's stream.
var encoders = map[API]func(reply) []object{
	Messages: encodeMessages, Responses: encodeResponses, Completions: encodeCompletions, GenerateContent: encodeGenerateContent,
}

func encodeMessages(r reply) []object {
	usage := object{
		"input_tokens": r.usage.Input, "cache_read_input_tokens": r.usage.CacheRead,
		"cache_creation_input_tokens": r.usage.CacheWrite, "output_tokens": 1,
	}
	events := []object{{"type": "message_start", "message": object{
		"id": "msg_" + r.id, "type": "message", "role": "assistant", "model": r.model, "content": []any{}, "usage": usage,
	}}}
	index := 0
	stop := "end_turn"
	block := func(start, delta object) {
		events = append(events,
			object{"type": "content_block_start", "index": index, "content_block": start},
			object{"type": "content_block_delta", "index": index, "delta": delta},
			object{"type": "content_block_stop", "index": index})
		index++
	}
	if r.say != "" {
		block(object{"type": "text", "text": ""}, object{"type": "text_delta", "text": r.say})
	}
	for _, c := range r.calls {
		block(object{"type": "tool_use", "id": c.id, "name": c.Tool, "input": object{}},
			object{"type": "input_json_delta", "partial_json": marshal(c.Input)})
		stop = "tool_use"
	}
	return append(events,
		object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": with(usage, "output_tokens", r.usage.Output)},
		object{"type": "message_stop"})
}

func encodeResponses(r reply) []object {
	var items []object
	if r.say != "" {
		phase := "final_answer"
		if len(r.calls) > 0 {
			phase = "commentary"
		}
		items = append(items, object{
			"type": "message", "id": "msg_" + r.id, "role": "assistant", "phase": phase,
			"content": []object{{"type": "output_text", "text": r.say}},
		})
	}
	for _, c := range r.calls {
		item := object{"call_id": c.id, "name": c.Tool, "status": "completed"}
		if text, freeform := c.Input.(string); freeform {
			item["type"], item["id"], item["input"] = "custom_tool_call", "ctc_"+c.id, text
		} else {
			item["type"], item["id"], item["arguments"] = "function_call", "fc_"+c.id, marshal(c.Input)
		}
		items = append(items, item)
	}
	response := object{"id": "resp_" + r.id, "model": r.model}
	events := []object{{"type": "response.created", "response": response}}
	for i, item := range items {
		events = append(events,
			object{"type": "response.output_item.added", "output_index": i, "item": item},
			object{"type": "response.output_item.done", "output_index": i, "item": item})
	}
	prompt := r.usage.Input + r.usage.CacheRead + r.usage.CacheWrite
	return append(events, object{"type": "response.completed", "response": with(with(response, "status", "completed"), "usage", object{
		"input_tokens": prompt, "output_tokens": r.usage.Output, "total_tokens": prompt + r.usage.Output,
		"input_tokens_details":  object{"cached_tokens": r.usage.CacheRead, "cache_write_tokens": r.usage.CacheWrite},
		"output_tokens_details": object{"reasoning_tokens": 0},
	})})
}

func encodeCompletions(r reply) []object {
	chunk := func(delta object, finish any) object {
		return object{
			"id": "chatcmpl_" + r.id, "object": "chat.completion.chunk", "model": r.model,
			"choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}},
		}
	}
	events := []object{chunk(object{"role": "assistant", "content": r.say}, nil)}
	finish := "stop"
	for i, c := range r.calls {
		events = append(events, chunk(object{"tool_calls": []object{{
			"index": i, "id": c.id, "type": "function", "function": object{"name": c.Tool, "arguments": marshal(c.Input)},
		}}}, nil))
		finish = "tool_calls"
	}
	prompt := r.usage.Input + r.usage.CacheRead
	return append(events, with(chunk(object{}, finish), "usage", object{
		"prompt_tokens": prompt, "completion_tokens": r.usage.Output, "total_tokens": prompt + r.usage.Output,
		"prompt_tokens_details": object{"cached_tokens": r.usage.CacheRead},
		// These two are DeepSeek's.
		"prompt_cache_hit_tokens": r.usage.CacheRead, "prompt_cache_miss_tokens": r.usage.Input,
	}))
}

func with(o object, key string, value any) object {
	o = maps.Clone(o)
	o[key] = value
	return o
}
