package secrets

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// A syntax is a notation that has a password in a fixed position.
type syntax struct {
	// anchors are in lower case.
	anchors []string
	// fromLine makes the pattern match from the start of the anchor's line, and not from the anchor.
	fromLine bool
	// pattern captures the password. Only one of its groups takes part in any match.
	pattern func() *regexp.Regexp
}

const (
	quotedString = `(?:"([^"\n]+)"|'([^'\n]+)')`
	argument     = `(?:"[^"\n]*"|'[^'\n]*'|[\w.]+)\s*,\s*`
	// pgpassHost is a host, or a socket's folder, after what a tool or a command puts before it.
	pgpassHost = `(?:^|[\s"'→+:])(?:\*|[A-Za-z/][\w./-]*|\d+\.[\d.]+)`
)

func anyOf(anchors string) []string { return strings.Split(anchors, "|") }

var syntaxes = []syntax{
	// Connection strings: a URL, Go's MySQL driver, ODBC and Oracle.
	{anyOf("://"), false, lazy(`^://[^\s:/"'<>]*:(?:([^\s/"'<>]+)|([^\s\d/"'<>@][^\s"'<>@]*|\d+[^\s\d/"'<>@?#,)][^\s"'<>@]*))@[\w\[$<{]`)},
	{anyOf("://"), false, lazy(`^://([0-9a-f]{32,}|\w{36,})@`)},
	{anyOf("@tcp(|@unix("), true, lazy(`\w:([^\s"']+)@(?:tcp|unix)\(`)},
	{anyOf("pwd={|password={"), false, lazy(`^\w+=\{([^{}\s]{8,})\};`)},
	{anyOf("jdbc:oracle:"), false, lazy(`^jdbc:oracle:\w+:\w+/([^\s"']+)@`)},
	{anyOf("webhook.office.com/"), false, lazy(`^webhook\.office\.com/([\w@/-]{40,})`)},
	// SQL, and the settings of servers and routers.
	{anyOf("identified "), false, lazy(`^(?i:identified (?:with \w+ )?(?:by|as) (?:password )?)(?:` + quotedString + `|(\S*\d[^\s;]*|[^\s;]+);)`)},
	{anyOf("password '|password e'|secret '"), false, lazy(`^(?i:password|secret) E?'([^'\n]+)'`)},
	{anyOf("crypt("), false, lazy(`^crypt\('([^'\n]+)'`)},
	{anyOf("password 0 |password 7 |secret 0 |secret 5 |secret 9 "), false, lazy(`^\w+ \d (\S{6,})`)},
	// .netrc, .pgpass, and the hashes of shadow and htpasswd.
	{anyOf("login "), false, lazy(`^login +\S+\s+(?:[\d→+]+\s*)?(?:account \S+\s+)?password +(?:"([^"\n]+)"|([^\s"'\\]+))`)},
	{anyOf("machine "), false, lazy(`^machine +\S+\s+password +(?:"([^"\n]+)"|([^\s"'\\]+))`)},
	{anyOf(":543|:6432:|:*:"), true, lazy(pgpassHost + `:(?:\d{4,5}|\*):(?:[A-Za-z][\w-]*|\*):(?:[A-Za-z][\w.@-]*|\*):([^\s"']+)`)},
	{anyOf("$1$|$2a$|$2b$|$2y$|$5$|$6$|$y$|$apr1$|$argon2"), false, lazy(`^(\$\w+\$[\w./$=,+]{20,})`)},
	// A user and a password as arguments.
	{anyOf("auth|login(|credential|signin"), false,
		lazy(`^(?i:auth(?:enticat\w+)?|login|credentials?|signin\w*)(?: ?[=:] ?)?\(\s*` + argument + quotedString + `\s*[,)]`)},
	{anyOf("getconnection(|mysqli|new pdo(|mysql_connect(|sequelize(|plainauth("), false, lazy(`^[\w ]+\(\s*` + argument + argument + quotedString)},
	{anyOf("basic("), false, lazy(`^\w+\(` + argument + quotedString + `\s*\)`)},
	{anyOf("${"), false, lazy(`^\$\{\w*(?:PASS|SECRET|TOKEN|_KEY)\w*-([^}\s]+)\}`)},
	{anyOf("secretstr("), false, lazy(`^\w+\(` + quotedString)},
	{anyOf("net use "), false, lazy(`^(?i:net use) (?:\S+ )?\\{2,}\S+ (?:/\S+ )*(?:` + quotedString + `|([^/\s"'][^\s"']*))`)},
	{anyOf("userpassword("), false, lazy(`^\w+\(` + argument + quotedString)},
	{anyOf(`type="password"`), false, lazy(`^type="password"[^<>]*? value="([^"\n]+)"`)},
	{anyOf("credentials|login:|creds"), false, lazy(`^(?i:credentials|login|creds)\W{1,5}[\w.@*-]+\W? / \W?([^\s"'` + "`" + `]{6,})`)},
	// Headers.
	{anyOf("authorization"), false, lazy(`^(?i:authorization\W{1,6}(?:bearer|basic|token|apikey|api-key|bot|digest)) +([\w.~+/=!@#-]{8,})`)},
	{anyOf("cookie"), false, lazy(`^(?i:cookie)["']?:? ["']?[\w.-]+=([^\s"';][^\n"']{7,})`)},
	{anyOf("cookie"), false, lazy(`^(?i:cookie["']?:? [^\n]*?(?:sid|sess\w*|token|auth))=([^\s"';]{6,})`)},
	{anyOf("private-lines: "), false, lazy(`^Private-Lines: \d+\s+([\w+/=\r\n]{16,})\n`)},
}

func (s *search) findInSyntax() {
	const window = 400
	for _, x := range syntaxes {
		for _, anchor := range x.anchors {
			for i := range s.FoldedIndexes(anchor) {
				nearby := ascii.Window(s.text, i, window)
				if x.fromLine {
					end := i + len(lineWindow(s.text, i, window/2))
					i = lineChars.Start(s.text, i, window/2)
					nearby = s.text[i:end]
				}
				for _, match := range x.pattern().FindAllStringSubmatchIndex(nearby, -1) {
					group := 2 + slices.IndexFunc(match[2:], func(index int) bool { return index >= 0 })
					start, end := i+match[group], i+match[group+1]
					value := s.text[start:end]
					if anchor[0] == '$' || !isPlaceholder(value) && !isProse(value) {
						s.add(start, end)
					}
				}
			}
		}
	}
}

var (
	userInfoChars = ascii.AllBut(" \t\r\n\"'`<>=(/@")
	// serverAddress matches what follows the at sign of a connection string: a host and its port, or a database.
	serverAddress = lazy(`^(?:[A-Za-z\d][\w.-]*:\d{2,5}\b|(?:[A-Za-z][\w.-]*|\d+(?:\.\d+){3})?/[A-Za-z])`)
)

// findWithoutScheme finds the password of user:password@host/database, as the drivers of MySQL and Snowflake take it.
func (s *search) findWithoutScheme() {
	for i := range s.Indexes("@") {
		user, password, _ := strings.Cut(s.text[userInfoChars.Start(s.text, i, 128):i], ":")
		rest := ascii.Window(s.text, i+1, 128)
		if user != "" && looksLikePassword(password) && serverAddress().MatchString(rest) && !strings.HasPrefix(rest, "sha256:") {
			s.add(i-len(password), i)
		}
	}
}

// pgpassLine matches a line of .pgpass with any port, on its own or in a string.
var pgpassLine = lazy(`(?:^(?:\s*\d+(?:→|\t)|\+)?|["'])[\w.-]+:\d{4,5}:[A-Za-z][\w-]*:[A-Za-z][\w.@-]*:([^\s"']+)(?:["']|\s*$)`)

// findPgpass finds the lines of .pgpass that have an unusual port. The password must
// look like one, as grep prints many lines of the same shape.
func (s *search) findPgpass() {
	end := 0
	for port, after := range digit.Runs(s.text, 4) {
		if port < end || ascii.At(s.text, port-1) != ':' || ascii.At(s.text, after) != ':' || !letter[ascii.At(s.text, after+1)] {
			continue
		}
		start := lineChars.Start(s.text, port, maxLiteral)
		end = lineChars.End(s.text, port)
		if end-start < 16 || end-start > maxLiteral {
			continue
		}
		match := pgpassLine().FindStringSubmatchIndex(s.text[start:end])
		if match != nil && looksLikePassword(s.text[start+match[2]:start+match[3]]) {
			s.add(start+match[2], start+match[3])
		}
	}
}

// looksLikePassword reports whether a word looks like a password, and unlike the other words of a text.
func looksLikePassword(word string) bool {
	return !isPlaceholder(word) && (hasMixedChars(word) || len(word) >= 12 && lower.All(word) && !isOrdinaryWord(word))
}

var (
	secretKind = lazy(`^kind["']?: *["']?[Ss]ecret["']?(?:[\s,}]|$)`)
	dataField  = lazy(`\b(?:data|stringData)["']?:[ \t]*(\{|\r?\n)`)
	// dataEntry is a line of a mapping or of a block, after its indentation.
	dataEntry = lazy(`^(?:["']?[\w.-]+["']?:(?:[ \t]+|$))?(.*?),?\s*$`)
	flowEntry = lazy(`:\s*(?:` + quotedString + `|([^\s,"']+))`)
	// lineIndent captures the indentation that follows any line number or diff mark.
	lineIndent = lazy(`^(?:\s*\d+(?:→|\t|:)|[+-])?([ \t]*)`)
)

// findSecretData finds the values of a Kubernetes Secret, whatever their keys. The kind may come before them or after.
func (s *search) findSecretData() {
	const window = 16 << 10
	done := 0
	for i := range s.Indexes("kind") {
		if !secretKind().MatchString(ascii.Window(s.text, i, 24)) {
			continue
		}
		start, end := max(i-window, done), min(i+window, len(s.text))
		start = min(start, i)
		start += strings.LastIndex(s.text[start:i], "---\n") + 1
		if n := strings.Index(s.text[i:end], "---\n"); n >= 0 {
			end = i + n
		}
		from := max(start, done)
		for _, field := range dataField().FindAllStringSubmatchIndex(s.text[from:max(from, end)], -1) {
			if s.text[from+field[2]] == '{' {
				s.addFlowData(from + field[1])
			} else {
				s.addBlockData(from+field[0], from+field[1])
			}
		}
		done = max(done, end)
	}
}

func (s *search) addFlowData(start int) {
	entries, _, _ := strings.Cut(ascii.Window(s.text, start, 16<<10), "}")
	for _, match := range flowEntry().FindAllStringSubmatchIndex(entries, -1) {
		s.addData(start+max(match[2], match[4], match[6]), start+max(match[3], match[5], match[7]))
	}
}

// addBlockData reads the lines from start on that are indented further than the field.
func (s *search) addBlockData(field, start int) {
	depth := len(lineIndent().FindStringSubmatch(s.text[lineChars.Start(s.text, field, 200):field])[1])
	for l := range strings.Lines(s.text[start:]) {
		margins := lineIndent().FindStringSubmatch(l)
		rest := strings.TrimRight(l[len(margins[0]):], "\r\n")
		if rest != "" && len(margins[1]) <= depth {
			return
		}
		if match := dataEntry().FindStringSubmatchIndex(rest); match != nil && !strings.HasPrefix(rest, "#") {
			s.addData(start+len(margins[0])+match[2], start+len(margins[0])+match[3])
		}
		start += len(l)
	}
}

func (s *search) addData(start, end int) {
	if value := unquoted(s.text, start, end); !isPlaceholder(value.text) {
		s.add(value.start, value.end)
	}
}
