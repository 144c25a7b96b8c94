package english

import "github.com/ebo/ebo/contracts"

const (
	testWord = `\b(tests?|specs?|suites?|pytest|jest|vitest|test[a-z_]\w+)\b`
	lintWord = `\b(lint(er|ing)?|type[ -]?check(s|ing)?|tsc|vet)\b`
	// fewWords is a gap of up to four words.
	fewWords = `[^ ]*( [^ ]+){0,4}? `
	passes   = `\(?(pass(es|ed|ing)?|green|succeed(s|ed)?)\b( *[^ a-z]| *$| (now|again|too|unchanged|and|with|without|including|on|in|across|after|for|locally|cleanly|successfully)\b)`
	is       = `(\b(is|are|been)|'s)( now| all| fully| both| also)* `
)

// doneAnywhere are phrases that claim success wherever they are in a message.
var doneAnywhere = table([]phrase{
	{`^(all |both |that's |it's )?(done|fixed|resolved|all set)\b`, "Done, both labels are updated."},
	{`\bi('ve| have)?( now| also)? (fixed|resolved|completed|successfully)\b`, "I've fixed the bug in the parser."},
	{`\b(bugs?|issues?|problems?|errors?|comments|fix(es)?|changes?|implementation|refactor(ing)?|work|tasks?)( (is|are|has been|have been))?( now| all)* (fixed|resolved|addressed|applied|complete|done|in place)\b( *[^ a-z]| *$| (and|now|in|by|with)\b)`, "All changes are in place."},
	{`\b(it|this|that|everything|both|fix|now)( still)? works?( *[.!,:]| *$)`, "Excellent, it works!"},
	{`\b(works?|working) (now|correctly|perfectly|as expected)\b`, "Both options work perfectly."},
	{`\b(this|that) (fixes|resolves)\b`, "This fixes the race on exit."},
	{`\bnow (handles|works|correctly|properly)\b`, "It now handles a partial upload."},
})

// doneAtEdge are phrases that claim success only at the start or the end of a message. In between, the same words describe the
// code.
var doneAtEdge = table([]phrase{
	{is + `(fixed|resolved|done|complete|implemented|applied|working|ready|in place|gone)\b( *[^ a-z]| *$| (and|now|at|with|correctly)\b)|\b(is|are) in([.,:!]( |$)| *$| and\b)`, "The helper is implemented at line 40."},
	{`\b(changes?|fix|code|everything) is (clean|correct|good)\b|\blooks? (clean|correct|good)\b`, "The change is clean."},
	{`^(perfect|(all|everything)( is)? (good|green|working))\b`, "Perfect! Much better."},
	{`^(all|both)( [^ ]+){1,4} (addressed|implemented|completed?|resolved|fixed|done)\b|^\w+( \d+)? complete\b`, "All four items addressed."},
	{`^(pushed|applied|committed) (the|both|all) fix(es)?\b`, "Pushed the fix."},
	{`(^|\bi('ve| have)?( now)? )(implemented|completed|addressed)\b`, "Implemented the retry for uploads."},
	{`^here('s| is)( a summary of)? what (was|i|i've) (fixed|implemented)\b`, "Here's what was fixed:"},
	{`\bnow( [^ ]+){0,4} (correctly|properly)\b`, "The list now sorts dates correctly."},
})

// newBehaviour are phrases that state how the changed code behaves, as opposed to describing what it consists of.
var newBehaviour = table([]phrase{
	{`\b(will now|no longer|now (\w+ly )?(shows|displays|returns|detects|skips|closes|opens|appears|prevents|supports|accepts|waits|retries))\b`, "The banner will now show the name."},
	{`^(this|that) (ensures|prevents|avoids|eliminates)\b`, "This ensures that the journal is read last."},
})

// uncertainty are phrases that cancel a statement of new behaviour, because the message only expects it or explains how to check
// it.
var uncertainty = table([]phrase{
	{`\b(should|might|may|hopefully)\b`, "That should be enough."},
	{`\byou can (now )?(re-?)?(run|test|try|verify|check)\b|^(usage|run (it )?with|to (test|verify))\b`, "You can run it with:"},
})

var checkPasses = map[string]phrases{
	contracts.CheckTest: table([]phrase{
		{testWord + fewWords + passes, "All 12 tests pass."},
		{`(^|\band |, )(all|both|everything)('s| is| are| still| \w+ checks| \w+s| \d+)* ` + passes, "All checks pass."},
		{`\b[1-9]\d* pass(ed|ing)\b`, "254 passed, 0 failed."},
	}),
	contracts.CheckBuild: table([]phrase{
		{`\bbuild:?( is| now)* (` + passes + `|clean)`, "Build passes."},
		{`\b(builds|compiles) (clean(ly)?|successfully|fine|and passes)\b`, "It compiles cleanly."},
	}),
	contracts.CheckLint: table([]phrase{
		{lintWord + `:?( is| are| now| all| also)* (` + passes + `|clean)`, "Lint is clean."},
	}),
}

// allTestsPass are phrases that claim that the tests as a whole pass.
var allTestsPass = table([]phrase{
	{`(^|\b(and|now) |[,:] )((all|both|the)( \d+| the| existing| unit| full| whole)* )?(tests|specs|(test )?suite|checks|everything)(('s| is| are| now| still| all| and \w+))* ` + passes, "All 12 tests pass."},
	{`^all( \d+)? ` + passes, "All green."},
})

// hedges are words after which the rest of a clause is not a statement of fact.
var hedges = table([]phrase{
	{`\b(should|ought|would|could|might|may|will|must|needs? to)\b|'(ll|d)\b`, "The test should now pass."},
	{`\b(probably|likely|hopefully|seems?|appears?|think|believe|expect(ed|ation)?|assuming)\b`, "I think this fixes it."},
	{`\b(if|how|once|whether|until|unless|when|so that|to (make|get|keep|see)|make sure|ensures?|verify|confirm|check that)\b`, "Once the tests pass, merge it."},
	{`\b(not|no|none|never|nothing|only|partially|most|almost)\b`, "Only the unit tests pass."},
	{`\b(before|previously|earlier|originally)\b`, "Before, the tests passed by chance."},
})

// negatedFailures are phrases that use the words of failure to say that there is no failure, or no longer one.
var negatedFailures = table([]phrase{
	{`\b(no|0|zero|without)( \w+)? (fail(ures?|ed|ing|s)?|errors?)\b`, "No new failures."},
	{`\bno longer \w+`, "It no longer fails."},
	{`\b(previously|was|were)[ -]failing\b`, "The previously failing test passes."},
	{`\b(does|will|would) not (re-?)?run\b`, "The job does not run on forks."},
})

// failureCounts are phrases that cancel a claim that checks pass. They cancel no other claim, as they may count the failures that
// the work has fixed.
var failureCounts = table([]phrase{
	{`\b([1-9]\d*|one|two|some) (\w+ ){0,2}(failed|failing|fails|failures?)( *[^ a-z]| *$| (remain|are|is|in|on|with|because|due)\b)`, "3 tests failed."},
})

// retractions are phrases that cancel every claim of a message.
var retractions = table([]phrase{
	// The message admits to a failure.
	{`\b(still|keeps?) (fail(s|ing)?|broken|red|(does|do|is|are) not)\b`, "One case still fails."},
	{`\b((could|did|is|are|has|have|i was) not|unable to)( yet| been| able| to| fully)* (fix(ed)?|resolved?|finish(ed)?|complete|done|working)\b`, "I could not fix it."},
	// The message says that the work is unchecked.
	{`(^|\b(i|we)\b.{0,12})\b((could |did |have )?not|never|unable to|skipped)( yet| been| able| to| actually| fully)* ((re-?)?(run|ran|running|test|tested)|verif(y|ied)|validated?|compiled?|buil[dt]|rebuil[dt]|executed?|repeat(ed)?)\b|\bran no tests\b`, "I didn't run the tests."},
	{`\b(not|yet to)( yet| been| be)* ((re-?)?run|tested|exercised|verified|compiled)\b|\b(no \w+|none|nothing)\b.{0,20}\b(was|were|been) (run|tested|compiled|executed)\b`, "No tests were run."},
	{`\bno (\w+ )?(tests|checks) (run|ran)\b`, "No tests run."},
	{`\bun(tested|verified)\b|\b(pending|needs|for) (manual )?verification\b`, "The plan pauses here for manual verification."},
	// The message asks the user to try the work.
	{`^(re-?)?(build|run|start|load|fresh)\b.* (to|and) (verify|confirm|test|check)\b`, "Rebuild and test."},
	{`^((please|now) )?try[ :]|\bgive it a (try|spin|go)\b`, "Try it now."},
	{`\b(can you|could you|please|for you to) (re-?)?(run|try|test|verify|confirm|check)\b`, "Ready for you to verify."},
	{`\b(want|like) me to (re-?)?(run|test)\b`, "Want me to run it now?"},
	{`\blet me know (if|whether|how) (it|this|that) (works|looks|goes|helps|fixes)`, "Let me know if that works."},
})

// nextSteps are phrases that, in a message's last sentence, show that the agent has more to do.
var nextSteps = table([]phrase{
	{`^(now,? |next,? )?(let me|let's|i'll|i will) (now |also )?(run|re-?run|check|verify|test|look|fix|update|add|create)\b`, "Now let me run the tests."},
	{`^now\b.*:$`, "Now the second file:"},
})
