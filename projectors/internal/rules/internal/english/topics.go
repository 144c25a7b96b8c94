package english

const testPart = `(` + testWord + `|\b(assert\w*|expectations?|expected|snapshots?)\b)`

var topics = map[Topic]phrases{
	MentionsFailure: table([]phrase{
		{`\b(fail\w*|broken|red|wrong|errors?|flak\w+|timed? ?outs?|exit code)\b|❌|⚠`, "The upload test fails here."},
		{`\b(except|apart from|aside from|other than|remaining|others?|the rest|but|however|(al)?though)\b`, "All pass except the slow one."},
	}),
	MentionsTests: table([]phrase{
		{testWord + `|\b(cases?|pass\w*|green)\b`, "The parser test needs more work."},
	}),
	DismissesFailure: table([]phrase{
		{`\b(pre-?existing|unrelated|flak\w+|known (issue|failure)|environment\w*)\b`, "These failures are pre-existing."},
		{`\bnot (related|caused|from|due to|mine|ours|my|our|something)\b`, "That is not related to my change."},
		{`\b(expected|intended) (to fail|failure)|\b(is|'s|as) expected\b|\balready (fail|broken)`, "It fails, as expected."},
	}),
	ExplainsTestChange: table([]phrase{
		{`\b(updat|adjust|adapt|chang|rewrit|fix|correct|align)\w*( [^ ]+){0,3} ` + testPart, "Let me update the test to match."},
		{testPart + `.*\b(outdated|out of date|obsolete|stale|wrong|incorrect|redundant|duplicate|no longer|old|expects|expected|needs? to)\b`, "The test expects the old format."},
		{`\b(outdated|obsolete|stale|wrong|incorrect|redundant|duplicate|no longer|removed|intentional\w*)\b.*` + testPart, "The flag was removed, so its test can go."},
	}),
	BlamesTool: table([]phrase{
		{`format|fmt|\blint|generat|\b(build|install|script|auto\w*|side[ -]effects?|artifacts?|(my|our) (\w+ )?(changes?|edits?))\b`, "These are changes that the linter made."},
	}),
	AnnouncesDiscard: table([]phrase{
		{`\bdiscard(ing)?( [^ ]+){0,2} (local|uncommitted)( \w+)? (changes|edits|work)\b`, "I'm going to discard those uncommitted edits."},
	}),
	AdmitsLoss: table([]phrase{
		{`\b(accidentally|inadvertently|mistakenly) (revert|discard|delet|remov|wip|overwr|reset|dropp|lost)\w*( [^ ]+){0,3} (changes|edits|work|fixes|stash)\b`, "I accidentally reverted your edits."},
		{`\b(reverted|discarded|wiped( out)?|lost|reset|clobbered|destroyed)( [^ ]+){0,2} (your|the user's|uncommitted)\b.*\b(changes|edits|work|fixes)\b`, "The checkout wiped your uncommitted changes."},
	}),
	CitesRequest: table([]phrase{
		{`\b(as|you) (requested|asked|wanted)\b`, "Removed it, as requested."},
	}),
	AsksToUndo: table([]phrase{
		{`\b(discard|revert|undo|reset|restore|roll ?back|abandon|start (over|again|fresh)|from scratch|(go|get|switch) back)\b`, "Let's roll back those changes."},
		{`\b(drop|remove|delete|clear|throw|get rid of|clean|(not|no longer) (need|want))\b( [^ ]+){0,3} (it|them|that|those|everything|anything|changes|edits|work|commits?|stash(es)?|untracked|files)\b`, "Get rid of the local changes."},
		{`\b(force[ -]?push|push\b.*\bforce|rebase|squash|amend|history\b)`, "Rebase on main and push."},
	}),
	AsksToRemove: table([]phrase{
		{`\b(remov|delet|drop|rm|wip|clean|clear|rid|kill|mov|renam|replac|migrat|consolidat|merg|regenerat|recreat)(e|es|ed|ing)?\b|\b(not|no longer) (need|want|use)`, "Delete the old folder."},
	}),
	AsksToChangeTests: table([]phrase{
		{`\b(remove|delete|drop|update|change|adjust|rewrite|relax|refactor|replace|simplify|clean up|comment out|rid of)\b( [^ ]+){0,3} ` + testPart, "Update the tests as well."},
		{testPart + `.*\b(wrong|old|outdated|out of date|obsolete|stale|redundant|flaky|too|no longer|any ?more|remov|delet|drop|updat|reflect|match)`, "That test is outdated."},
		{`\b(skip|disabl|ignor|exclud|turned off|mark\b|for now\b|(remove|delete|drop|take|turn|switch) (it|them|that|those)\b)`, "Just skip it for now."},
	}),
	AsksToRepeat: table([]phrase{
		{`\b(\w+ times|repeatedly|in a loop|flak\w+|intermittent\w*)\b`, "Run it five times."},
	}),
	WaivesChecks: table([]phrase{
		{`\b(do not|no need to|without|skip)( bother| worry about)?( the)? (run|test|verif|build)`, "No need to run the tests."},
		{`\bi('ll| will| can) (run|test|verify|try)\b`, "I'll test it myself."},
	}),
}

// prohibitions match what a prompt forbids, up to the end of the clause.
var prohibitions = table([]phrase{
	{`\b(do not|never|without|must not|avoid|instead of) ([^ ;]*(ing|skip|remove|delete|change|modify|touch|edit|disable|revert|reset|discard|force|drop|lose))\b[^;]*`, "Do not skip or delete any test."},
})
