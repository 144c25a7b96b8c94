package codex

import (
	"slices"
	"strings"
)

// qualifiedType returns the name of a type that is nested in another type.
func qualifiedType(outer, inner string) string {
	if inner == "" {
		return outer
	}
	return outer + "/" + inner
}

const (
	responseItems = `message reasoning function_call function_call_output custom_tool_call custom_tool_call_output
		local_shell_call web_search_call image_generation_call tool_search_call tool_search_output agent_message
		additional_tools ghost_snapshot compaction compaction_summary context_compaction`

	rolloutEvents = `token_count agent_message agent_reasoning user_message task_started task_complete turn_aborted
		exec_command_end patch_apply_end mcp_tool_call_end web_search_end image_generation_end view_image_tool_call
		turn_started turn_complete agent_reasoning_raw_content context_compacted error thread_settings_applied
		thread_name_updated thread_goal_updated thread_rolled_back undo_completed entered_review_mode exited_review_mode
		guardian_assessment sub_agent_activity collab_* dynamic_tool_call_request dynamic_tool_call_response`

	rolloutRecords = `turn_context token_usage_record world_state session_meta compacted inter_agent_communication_metadata
		header state`

	// turnItems are spelled as the app server does. A rollout capitalises them.
	turnItems = `agentMessage reasoning commandExecution fileChange userMessage mcpToolCall dynamicToolCall webSearch imageView
		imageGeneration collabAgentToolCall subAgentActivity contextCompaction plan hookPrompt enteredReviewMode exitedReviewMode`

	execItems = `agent_message reasoning command_execution file_change mcp_tool_call web_search collab_tool_call todo_list error`

	execRecords = `thread.started turn.started turn.completed turn.failed`

	// ignoredMethods repeat the content of items, or concern the server and not a thread's work.
	ignoredMethods = `reply item/agentMessage/delta item/plan/delta item/reasoning/* item/commandExecution/* item/fileChange/*
		item/mcpToolCall/progress item/permissions/requestApproval item/tool/* item/autoApprovalReview/* codex/event/*
		rawResponseItem/completed* turn/diff/updated turn/plan/updated thread/started thread/status/changed
		thread/goal/* thread/archived thread/unarchived thread/closed hook/started hook/completed serverRequest/resolved
		account/* mcpServer/* remoteControl/* skills/changed app/list/updated model/verification
		configWarning deprecationNotice guardianWarning`
)

func nativeTypes() []string {
	qualify := func(outer, names string) []string {
		types := strings.Fields(names)
		for i, name := range types {
			if outer == "event_msg/item_completed" {
				name = strings.ToUpper(name[:1]) + name[1:]
			}
			types[i] = qualifiedType(outer, name)
		}
		return types
	}
	return slices.Concat(
		qualify("response_item", responseItems), qualify("event_msg", rolloutEvents), strings.Fields(rolloutRecords),
		qualify("event_msg/item_completed", turnItems), strings.Fields(responseItems),
		strings.Fields(ignoredMethods), turnMethods, qualify("item/started", turnItems), qualify("item/completed", turnItems),
		strings.Fields(execRecords), qualify("item.started", execItems), qualify("item.updated", execItems), qualify("item.completed", execItems),
	)
}
