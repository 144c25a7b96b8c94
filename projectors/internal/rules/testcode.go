package rules

import "github.com/ebo/ebo/projectors/internal/pattern"

// These patterns classify a trimmed line of test code, in the main languages.
var (
	testDeclaration = pattern.New(
		`^(async )?def test`, `^func (Test|test)\w*`, `^#\[(\w+::)?(rs)?test\b`, `^[xf]?(it|test|specify|scenario)(\.\w+)?( ?\(| +["'])`,
		`^@(Test|ParameterizedTest|test)\b`, `^\[(Fact|Theory|Test|TestMethod|TestCase|InlineData)\b`, `^(public )?(function|void) test`,
		`^(TEST|TEST_F|TEST_P|TEST_CASE|RUN_TEST|BOOST_AUTO_TEST_CASE)\(`, `^t\.Run\(`, `^Deno\.test\(`)
	declaredName  = pattern.New(`\b([Tt]est\w+)\(`, `["']([^"']{4,})["']`)
	assertionLine = pattern.New(
		`(^|[^\w"'])(assert|refute)(_\w+|[A-Z]\w*)?( [^=]|!?\(|\.\w+(\.\w+)?\()`, `\b(expect|expectThat)( ?[({]|\.assertions)`, `#(expect|require)\(`,
		`\bt\.(Error|Fatal|Fail)\w*\(`, `\bt\.(is|equal|deepEqual|true|throws)\(`, `\brequire\.[A-Z]\w+\(`, `\b\w*Assert\w*(\.\w+)?\(`,
		`\b(ASSERT|EXPECT|CHECK|REQUIRE|TEST_ASSERT)\w*\(`, `\.([Ss]hould|must_\w+)\b`, `\bpytest\.raises\(`, `^(is|ok|is_deeply)\(`)
	skipLine = pattern.New(
		`^@(\w+\.)*(skip|xfail|expectedFailure|Disabled|Ignore)\b`, `\b(pytest\.(skip|xfail)|skipTest)\(`, `\b[tb]\.Skip(f|Now)?\(`,
		`#\[ignore`, `\b(it|test|describe|context|suite|t|this)\.(skip|todo|fixme|failing|fails)\(`, `^x(it|test|describe|context|specify)\b`,
		`[{,] ?:?skip(: (true|["'])| do\b)`, `^(skip|pending)( ?\(| ["']|$)`, `^@(module)?tag :?skip`,
		`\b(Skip ?= ?"|Assert\.(Ignore|Inconclusive)\()`, `^\[(\w+, ?)?Ignore\b`, `\bmarkTestSkipped\(`, `\b(GTEST_SKIP|DISABLED_\w+|XCTSkip)\b`)
	// conditionLine matches a condition, which limits a skip to some platforms or settings.
	conditionLine = pattern.New(`^(if|unless|except|catch)\b`, `\b(if|unless) .*[^"')]$`)

	// vacuousAssertion matches an assertion that cannot fail.
	vacuousAssertion = pattern.New(`(?:[Aa]ssert\w*!?|Assert\.\w+|expect|EXPECT_TRUE|ASSERT_TRUE|ok)[( ](t, )?([Tt]rue|1)( ?\)|[,;] ?["']|;|$| == 1|, (1|[Tt]rue)\))`,
		`\bor True\b`, `\|\| true\)`)
	// equalityAssertion matches an assertion of equality.
	equalityAssertion = pattern.New(`(^|[^t])Equal|\.equal|_equal|_eq\b|_EQ\(|\beq\b| ===? |\b(toBe|assertSame|is|Be)\(`, `(assert|Assert|[sS]trict)Equal`)
	// expectationLine matches a line that holds an expected value without being an assertion: a condition, or a row of a table as
	// in Go.
	expectationLine = pattern.New(`\b(got|want|expected)\w*\b`, `^[{(].*, .*[})],$`)

	rustTest = pattern.New(`#\[(test|ignore|should_panic|tokio::test|cfg\(test\))`, `\bassert_(eq|ne)!`)
)
