package scrub

import (
	"net/netip"
	"slices"
	"strings"
	"unicode"

	"github.com/ebo/ebo/contracts/parse/ascii"
	"github.com/ebo/ebo/contracts/parse/secrets"
)

var (
	domain = lazy(`^(?:[\pL\pN](?:[\pL\pN-]*[\pL\pN])?\.)+\pL{2,}`)
	// shellPrompt matches what follows the user and the at sign in a shell's prompt.
	shellPrompt = lazy(`^([A-Za-z][\w-]*)(?:[: ]~|[: ]/[^\s"']* ?[$#%](?:\s|$)| MINGW\d| [\w.-]+(?:\][$#]| % )|:? ?[$#%] )`)
	// packageSource matches what follows the at sign in a package's specification.
	packageSource = lazy(`^(?:file|link|npm|workspace|latest|next|beta|canary|main|master|HEAD|[0-9a-f]{20,}|v?\d+(?:\.[\dx]+){0,2})$`)
	// notEmail matches a high-resolution image's name, a version, and the account that everyone shares on a git server.
	notEmail = lazy(`^git@(?:github\.com|gitlab\.com|bitbucket\.org)$|@\dx\.(?:png|jpe?g|webp)$|@v?\d+\.\d+\.`)
)

// userBefore returns where the name before an at sign starts. If there is no name, it returns the sign's index.
func userBefore(text string, sign int) int {
	inName := func(r rune) bool { return unicode.In(r, unicode.L, unicode.N, unicode.M) }
	before := text[max(sign-64, 0):sign]
	start := sign - len(before) + len(strings.TrimRightFunc(before, func(r rune) bool { return inName(r) || strings.ContainsRune("._+-%", r) }))
	if ascii.At(text, start-1) == '\\' && start < sign {
		start++ // the letter of an escape
	}
	// A diff's mark is no part of it.
	return sign - len(strings.TrimLeftFunc(text[start:sign], func(r rune) bool { return !inName(r) }))
}

func findEmails(spans []span, text string) []span {
	for i := range ascii.Indexes(text, "@") {
		if start := userBefore(text, i); start < i {
			if found := domain().FindString(ascii.Window(text, i+1, 255)); found != "" && !notEmail().MatchString(text[start:i+1]+found) {
				spans = append(spans, span{start: start, end: i + 1 + len(found), kind: Email})
			}
		}
	}
	return spans
}

// privateDomains end the names that only mean something inside one network.
var privateDomains = []string{".local", ".lan", ".internal", ".corp", ".localdomain", ".intranet"}

func followsRemoteCommand(before string) bool {
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return slices.ContainsFunc([]string{"ssh ", "scp ", "sftp ", "rsync "}, func(command string) bool { return strings.Contains(line, command) })
}

// findHosts finds user@host, and the host names of a private network.
func findHosts(spans []span, t *ascii.Text) []span {
	text := t.Plain
	for i := range ascii.Indexes(text, "@") {
		start := userBefore(text, i)
		rest := ascii.Window(text, i+1, 128)
		host := rest[:dottedChars.End(rest, 0)]
		if match := shellPrompt().FindStringSubmatch(rest); match != nil {
			host = match[1]
		} else if !followsRemoteCommand(text[max(start-80, 0):start]) {
			continue
		}
		if start < i && host != "" && text[start:i] != "git" && !packageSource().MatchString(host) {
			spans = append(spans, span{start: start, end: i, kind: User}, span{start: i + 1, end: i + 1 + len(host), kind: Host})
		}
	}
	for _, ending := range privateDomains {
		for i := range t.Indexes(ending) {
			start, end := dottedChars.Start(text, i, 128), i+len(ending)
			// In code the same endings are fields and files, such as settings.local.json.
			name, next := text[start:i], ascii.At(text, end)
			likeHost := strings.ContainsAny(name, "-"+ascii.Digits) || strings.HasSuffix(text[:start], "//") || ascii.At(text, start-1) == '@'
			continues := wordChars[next] || next == '(' || next == '.' && alnum[ascii.At(text, end+1)]
			if likeHost && name != "" && !continues {
				spans = append(spans, span{start: start, end: end, kind: Host})
			}
		}
	}
	return spans
}

var (
	addressChars = ascii.SetOf(ascii.Digits + ".")
	// genericFirstOctets start the addresses that are the same on every machine, and netmasks.
	genericFirstOctets = []byte{0, 127, 255}
)

// findAddresses finds IPv4 addresses. A version may have four numbers too, but they are small, or follow a name.
func findAddresses(spans []span, text string) []span {
	for start, end := range addressChars.Runs(text, len("1.1.1.1")) {
		end = start + len(strings.TrimRight(text[start:end], "."))
		address, err := netip.ParseAddr(text[start:end])
		inWord := wordChars[ascii.At(text, start-1)] || alnum[ascii.At(text, end)]
		followsProductName := ascii.At(text, start-1) == '/' && alnum[ascii.At(text, start-2)]
		if err != nil || inWord || followsProductName {
			continue
		}
		if parts := address.AsSlice(); !slices.Contains(genericFirstOctets, parts[0]) && (address.IsPrivate() || slices.Max(parts) > 31) {
			spans = append(spans, span{start: start, end: end, kind: Host})
		}
	}
	return spans
}

var (
	homeFolder = lazy(`^(?:home|Users)(?:\\{1,4}([^\\/\s"'<>|*?:\[][^\\/\n"'<>|*?:\[]{0,40})\\|(?:/|\\{1,4})([\pL\pN_][\pL\pN_.@-]*))`)
	// homeInName is how harnesses spell a home in the name of a project's folder.
	homeInName = lazy(`^(?:home|Users)(?:-([\pL\pN_.]+)|__([\pL\pN.]+))`)
	// mounts are the folders that a home may lie under.
	mounts = lazy(`(?:^|[^\w.-])(?:-?\w|var|usr|export|Data|private|nfs|net|mnt|host|tmp)?$`)
)

func (s *Scrubber) findHomes(spans []span, t *ascii.Text) []span {
	text := t.Plain
	for _, anchor := range []string{"home", "Users"} {
		for i := range t.Indexes(anchor) {
			pattern, separator := homeFolder, ascii.At(text, i-1)
			if separator == '-' || separator == '_' {
				pattern = homeInName
			} else if separator != '/' && separator != '\\' {
				continue
			}
			match := pattern().FindStringSubmatch(ascii.Window(text, i, 128))
			before := strings.TrimRight(text[max(i-16, 0):i-1], `-_\`)
			if match == nil || !mounts().MatchString(before) {
				continue
			}
			name := strings.TrimRight(strings.Join(match[1:], ""), ".")
			spans = append(spans, span{i - 1, i + strings.LastIndex(match[0], name) + len(name), Home, name})
		}
	}
	for _, home := range append(s.homes[:len(s.homes):len(s.homes)], "/root") {
		for i := range t.Indexes(home) {
			end := i + len(home)
			before := ascii.At(text, i-1)
			startsPath := !dottedChars[before] && before != '<' && before != '*'
			if startsPath && !wordChars[ascii.At(text, end)] {
				spans = append(spans, span{i, end, Home, home[strings.LastIndexAny(home, `/\`)+1:]})
			}
		}
	}
	return spans
}

var (
	variableChars = ascii.SetOf(ascii.Upper + ascii.Digits + "_")
	// harmlessValue matches the values that reveal nothing about a machine.
	harmlessValue = lazy(`^(?i:\d{1,4}|true|false|yes|no|on|off|none|null|\$\{?\w+\}?|\$\{?\w+\}?[/:].*|\$\(.*|=.*|%[a-z](?:\\n)?|<.*>|\W*)$`)
	// lineStart is what may precede a variable on its line: a number, a diff's mark, or a shell's keyword.
	lineStart = lazy(`(?:^|\n)[\s\d+:|→-]*$`)
	valueEnd  = ascii.SetOf(" \t\r\n;&|)`\"'")
)

// findVariables finds the values of environment variables: NAME=value, and "SOME_NAME": "value".
func findVariables(spans []span, text string, m mode) []span {
	add := func(start, end int) {
		if !harmlessValue().MatchString(text[start:end]) {
			spans = append(spans, span{start: start, end: end, kind: Environment})
		}
	}
	done := 0
	for i := range ascii.Indexes(text, "=") {
		name := variableChars.Start(text, i, 128)
		word := text[name:i]
		isVariable := len(word) >= 2 && word[0] > '9' && !alnum[ascii.At(text, name-1)]
		if i < done || !isVariable || spaces[ascii.At(text, i+1)] || isPadding(text, name, i) {
			continue
		}
		start, end := valueAt(text, i+1)
		if m&wholeLines != 0 && start == i+1 && lineStart().MatchString(text[max(name-24, 0):name]) && !harmlessValue().MatchString(text[start:end]) {
			line, _, _ := strings.Cut(text[start:], "\n")
			end = start + len(strings.TrimRight(line, "\r"))
		}
		add(start, end)
		done = end
	}
	for _, quote := range []string{`"`, `'`} {
		for i := range ascii.Indexes(text, quote+":") {
			name, value := variableChars.Start(text, i, 128), blanks.End(text, i+2)
			if strings.Contains(text[name:i], "_") && ascii.At(text, name-1) == quote[0] && quotes[ascii.At(text, value)] {
				add(valueAt(text, value))
			}
		}
	}
	return spans
}

// isPadding reports whether an equals sign is the padding of base64, and not an assignment.
func isPadding(text string, name, sign int) bool {
	return ascii.At(text, sign+1) == '=' || (ascii.At(text, name-1) == '/' || ascii.At(text, name-1) == '+') && name > 1 && alnum[text[name-2]]
}

// valueAt returns the range of the word or the string that starts at i, without any quotes.
func valueAt(text string, i int) (start, end int) {
	if ascii.At(text, i) == '\\' && quotes[ascii.At(text, i+1)] {
		return i, i // The string is found later, in the unescaped text.
	}
	if quote := ascii.At(text, i); quote == '"' || quote == '\'' {
		for end = i + 1; end < len(text) && text[end] != quote && text[end] != '\n'; end++ {
			if text[end] == '\\' && end+1 < len(text) {
				end++
			}
		}
		return i + 1, end
	}
	for end = i; end < len(text) && !valueEnd[text[end]] && !strings.HasPrefix(text[end:], `\n`); {
		end++
	}
	return i, end
}

var (
	dataURL = lazy(`^data:([\w.+/-]*)(?:;[\w=.-]+)*,`)
	// imageStarts are how PNG, JPEG, GIF and WebP start in base64.
	imageStarts = lazy(`^(?:iVBORw0KGg|/9j/4|R0lGOD|UklGR)`)
	dataChars   = ascii.SetOf(ascii.Alphanumerics + "+/=%_.-")
)

// maxSVGLength bounds an SVG that a data URL holds without encoding.
const maxSVGLength = 64 << 10

// findEncodedData finds images and other encoded data.
func findEncodedData(spans []span, t *ascii.Text) []span {
	text := t.Plain
	for i := range t.Indexes("data:") {
		if match := dataURL().FindStringSubmatch(ascii.Window(text, i, 128)); match != nil && strings.Contains(match[1], "/") {
			sp := span{start: i, end: dataChars.End(text, i+len(match[0])), kind: Encoded}
			if strings.HasPrefix(match[1], "image/") {
				sp.kind = Image
			}
			if svg, _, closed := strings.Cut(ascii.Window(text, sp.end, maxSVGLength), "</svg>"); closed && strings.HasPrefix(svg, "<") {
				sp.end += len(svg) + len("</svg>")
			}
			if sp.end > i+len(match[0]) {
				spans = append(spans, sp)
			}
		}
	}
	for start, end := range base64Chars.Runs(text, 24) {
		run := text[start:end]
		for ascii.At(text, end) == '=' {
			end++
		}
		if imageStarts().MatchString(run) {
			spans = append(spans, span{start: start, end: end, kind: Image})
		} else if len(run) > secrets.MaxBase64Length && strings.ContainsAny(run, ascii.Digits) && strings.ContainsAny(run, ascii.Lower+ascii.Upper) {
			spans = append(spans, span{start: start, end: end, kind: Encoded})
		}
	}
	return spans
}

var uuid = lazy(`[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}`)

// findIDs finds the ids that were given pseudonyms, and every UUID.
func (s *Scrubber) findIDs(spans []span, text string, m mode) []span {
	for start, end := range wordChars.Runs(text, minDistinctiveLength) {
		word := text[start:end]
		// A file is often named for an id, as agent-ID is.
		_, rest, _ := strings.Cut(word, "-")
		if m&freeText != 0 && (s.ids[word] != "" || len(rest) >= minDistinctiveLength && s.ids[rest] != "") {
			if s.ids[word] == "" {
				start = end - len(rest)
			}
			// Some formats use a word or a task's name for an id.
			if strings.ContainsAny(word, ascii.Digits) {
				spans = append(spans, span{start: start, end: end, kind: Correlation})
			}
		} else if len(word) >= 36 && strings.Count(word, "-") >= 4 {
			for _, match := range uuid().FindAllStringIndex(word, -1) {
				spans = append(spans, span{start: start + match[0], end: start + match[1], kind: Correlation})
			}
		}
	}
	return spans
}
