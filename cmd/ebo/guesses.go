package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// guesses lists the words that people try in place of a command, with what they are probably after.
var guesses = []struct{ words, purpose, command string }{
	{"sessions session list ls history runs conversations transcripts chats logs recent", "list sessions", "attempts"},
	{"cost costs usage spend spending billing stats statistics summary totals metrics", "see totals and cost", "report"},
	{"tokens", "see tokens, with every other figure", "report --full"},
	{"daily today", "see each day's totals and cost", "report --by day"},
	{"weekly", "see each week's totals and cost", "report --by week"},
	{"monthly", "see each month's totals and cost", "report --by month"},
	{"models", "see each model's totals and cost", "report --by model"},
	{"repos repositories projects", "see each repository's totals and cost", "report --by repository"},
	{"tools", "see each tool's calls and failures", "report --by tool"},
	{"errors failures problems issues advice analyze analyse", "see what keeps going wrong", "insights"},
	{"rules", "see what the rules look for", "findings --rules"},
	{"view cat get inspect describe", "read one session", "show ID"},
	{"find grep query", "find text in sessions", "search TEXT"},
	{"ui web dashboard browse open", "explore in your browser", "atlas"},
	{"add load ingest sync scan", "add your sessions", "import"},
	{"watch follow", "add sessions as they grow", "import --follow"},
	{"diff", "see how two sets of sessions differ", "compare"},
	{"delete remove rm forget erase", "erase sessions for good", "log forget"},
	{"backup", "back up the log", "log backup"},
	{"doctor health info", "see whether all is well", "status"},
	{"version", "see the version", "--version"},
}

// explainGuess replaces cobra's error about an unknown command, if the word is one that people try. Cobra's own suggestions can name
// neither flags nor subcommands, and would come mixed with commands that are only spelt alike.
func explainGuess(err error) error {
	var word string
	if _, mismatch := fmt.Sscanf(err.Error(), `unknown command %q for "ebo"`, &word); mismatch != nil {
		return err
	}
	for _, guess := range guesses {
		if slices.Contains(strings.Fields(guess.words), strings.ToLower(word)) {
			return contracts.Usagef("there is no command %q. To %s: ebo %s", word, guess.purpose, guess.command)
		}
	}
	return err
}
