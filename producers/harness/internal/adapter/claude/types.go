package claude

import (
	"slices"
	"strings"
)

// bookkeepingTypes lists the transcript records that are not part of the conversation. Some of them repeat a part of it:
// call-started repeats a call, and api-request-blob repeats a message.
var bookkeepingTypes = strings.Fields(`
	agent-color agent-name agent-setting ai-title api-request api-request-blob api-request-route api-request-shape
	atis-latch attribution-snapshot bridge-session call-started content-replacement cost-state custom-title
	file-history-delta file-history-snapshot last-prompt mode permission-mode pr-link queue-operation summary tools-used
	worktree-state`)

// injectedAttachments lists the attachments that put text into the model's context.
var injectedAttachments = strings.Fields(`
	agent_listing_delta auto_mode auto_mode_exit compact_file_reference companion_intro date date_change
	deferred_tools_delta diagnostics directory edited_text_file environment file hook_additional_context
	hook_blocking_error invoked_skills mcp_instructions_delta model nested_memory opened_file_in_ide output_style
	plan_file_reference plan_mode plan_mode_exit plan_mode_reentry remote_session_change selected_lines_in_ide
	session_context skill_listing task_reminder todo_reminder total_tokens_reminder ultra_effort_enter`)

// nativeTypes lists the most frequent types first, because every record is looked up in the list.
func nativeTypes() []string {
	return slices.Concat(
		strings.Fields(`assistant user system result stream_event subagent-meta auth_status control_cancel_request
			control_request control_response keep_alive prompt_suggestion rate_limit_event tool_progress tool_use_summary`),
		qualifiedTypes("progress", strings.Fields(`agent_progress bash_progress hook_progress mcp_progress query_update
			search_results_received waiting_for_task`)),
		qualifiedTypes("system", strings.Fields(`api_error api_retry away_summary background_tasks_changed bridge_status commands_changed
			compact_boundary files_persisted hook_progress hook_response hook_started informational init local_command
			microcompact_boundary notification permission_denied session_state_changed status stop_hook_summary
			task_notification task_progress task_started task_updated thinking_tokens turn_duration`)),
		bookkeepingTypes,
		qualifiedTypes("attachment", injectedAttachments),
		qualifiedTypes("attachment", strings.Fields(`command_permissions hook_cancelled hook_non_blocking_error hook_success
			hook_system_message prompt_snapshot queued_command`)),
	)
}

func qualifiedTypes(kind string, subtypes []string) []string {
	names := make([]string, len(subtypes))
	for i, subtype := range subtypes {
		names[i] = kind + "/" + subtype
	}
	return names
}
