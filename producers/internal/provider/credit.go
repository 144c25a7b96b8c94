package provider

import (
	"errors"
	"net/http"
	"slices"
	"strings"
)

// ErrNoCredit stops a throttle until somebody pays or raises a limit.
var ErrNoCredit = errors.New("the account has no credit or quota left")

// noCreditCodes are the error types and codes for an empty balance or a spending limit. Most come with status 429, like a rate limit.
var noCreditCodes = []string{
	// Anthropic
	"billing_error", "enforced_spend_limit_reached", "contract_spend_limit_reached",
	// OpenAI
	"insufficient_quota", "credit_balance_exhausted", "billing_hard_limit_reached", "billing_not_active",
	"organization_usage_limit_exceeded", "organization_spend_limit_exceeded", "project_spend_limit_exceeded", "api_key_spend_limit_exceeded",
}

// noCreditPhrases are for errors that have no such code. "You exceeded your current quota" is not
// among them, because some servers that imitate OpenAI's API say that of a limit per minute.
var noCreditPhrases = []string{
	// Anthropic sends these with status 400, and Claude Code passes them on.
	"credit balance is too low", "reached your specified api usage limits", "reached your specified workspace api usage limits",
	// This is Codex's wording for insufficient_quota.
	"quota exceeded. check your plan",
}

// isOutOfCredit reports whether an error lasts until somebody pays or raises a limit.
func isOutOfCredit(status int, e apiError) bool {
	hasCode := slices.ContainsFunc(e.codes, func(code string) bool { return slices.Contains(noCreditCodes, code) })
	return status == http.StatusPaymentRequired || hasCode || SaysOutOfCredit(e.message)
}

// SaysOutOfCredit reports whether an error message is about an empty balance or a spending limit.
func SaysOutOfCredit(message string) bool {
	message = strings.ToLower(message)
	return slices.ContainsFunc(noCreditPhrases, func(phrase string) bool { return strings.Contains(message, phrase) })
}
