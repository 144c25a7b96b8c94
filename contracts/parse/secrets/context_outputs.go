package secrets

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

var (
	// printCommandAnchors are a prefilter: a command that has none of them is not matched against the patterns.
	printCommandAnchors = slices.Concat(nameAnchors, []string{"op ", "bw get", "vault ", "decryption", "openssl rand"})
	// secretCommands match the commands whose purpose is to print a credential.
	secretCommands = lazy(`\b(?:auth (?:\S+ )?(?:token|print-\w+-token)|find-\w+-password|pass show|op (?:read|item get)|bw get|secret-tool lookup|` +
		`vault (?:kv get|read|print token)|get-secret-value|get-login-password|with-decryption|secrets versions access|keyvault secret show|doppler secrets get|` +
		`get secrets? .*(?:jsonpath|template|base64|\.data)|credential fill|openssl rand|pwgen)\b|/run/secrets/`)
	// valueCommands match the commands that print the value of a name: a variable, a setting, a field or a file.
	valueCommands = lazy(`\b(?:printenv|config[: ]get|configure get|config --get|output -raw|jq|yq|cat|type|Get-Content)\b([^|;&\n<>]*)|` +
		`\b(?:grep|rg|awk|sed)\b([^|;&\n]*)\| *(?:cut|awk|sed)\b|` +
		`\b(?:echo|printf|Write-Host|Write-Output)\b([^|;&\n>]*)(?:$|[;&\n]|\|\||\| *(?:base64|tr|head|cut)\b)|^(\$env:\w+)|` +
		`\b(?:print|log|puts|node -p)\b.{0,40}?(?i:env|environ|getenv)(?:\.get\(|[.\[(])\W{0,2}(\w+)`)
	// expansion matches an expansion that gives a variable's value, and not only its length or whether it is set.
	expansion = lazy(`\$(?:env:)?(\w+)|\$\{(\w+)(?:\}|:?-)|%(\w+)%`)
	// nonPrintingParts matches the parts of a command that print nothing: a substitution whose output
	// goes to a variable or an argument, a message, and a here-document.
	nonPrintingParts = lazy(`(?:[=:]"?|Bearer |-\w+ "?)\$\([^)]*\)|-m "[^"]*"|(?s:<<.*)`)
	// otherOutput matches a commit, a version, an address, and git's count of lines.
	otherOutput = lazy(`^\W*(?:[0-9a-f]{7,12}|[0-9a-f]{40})\W*$|^v?\d+\.\d+\.|^[\w.-]+:\d+$|\([+-]\)`)
	errorLine   = lazy(`(?i)error|not (?:found|set|logged)|no such|denied|exit code|usage:|no output|` +
		`^(?:wall time|output:|chunk id|process exited|original token)`)
)

// ByCommand finds the credentials in a command's output, if the command prints
// one without its name, as 'printenv DB_PASSWORD' does.
func ByCommand(command, output string) (all []Match) {
	const maxLength = 4 << 10
	if len(output) > maxLength || len(command) > maxLength {
		return nil
	}
	if !printsSecret(command) {
		return findSingleWord(command, output)
	}
	if strings.Contains(command, ".data") {
		all = findBase64Values(output)
	}
	var lines []literal
	for start, end := range lineChars.Runs(output, 3) {
		start += len(indentation().FindString(output[start:end]))
		text := strings.TrimRight(output[start:end], " \t\r")
		if text != "" && !errorLine().MatchString(text) && !strings.Contains(command, text) {
			lines = append(lines, unquoted(output, start, start+len(text)))
		}
	}
	for _, l := range lines {
		all = append(all, findInterpolated(command, l)...)
		value, alone := valueOfLine(output, l)
		if isPlaceholder(value.text) || pathOrURL().MatchString(value.text) || strings.Contains(command, value.text) {
			continue
		}
		// Among other output, a word must look like a password.
		likePassword := hasMixedChars(value.text) || len(value.text) >= 12 && lower.All(value.text) && !isOrdinaryWord(value.text)
		if len(lines) == 1 && alone || len(lines) <= 12 && likePassword && !otherOutput().MatchString(value.text) {
			all = append(all, Match{value.start, value.end, KindNamed})
		}
	}
	return all
}

// findSingleWord finds an output that is a single word like a password, if its command
// reads a variable or file that is named for a credential.
func findSingleWord(command, output string) []Match {
	word := strings.TrimSpace(output)
	if !wordChars.All(word) || !looksLikePassword(word) {
		return nil
	}
	if strings.Contains(command, word) || otherOutput().MatchString(word) || pathOrURL().MatchString(word) {
		return nil
	}
	command = nonPrintingParts().ReplaceAllString(strings.ReplaceAll(command, "<<<", " "), " ")
	for start, end := range identifier.Runs(command, 5) {
		name := command[start:end]
		isVariable := lower.Count(name) == 0 || strings.Contains(name, "_")
		if isVariable && ascii.At(command, end) != '=' && isSecretName(name) {
			from := strings.Index(output, word)
			return []Match{{from, from + len(word), KindNamed}}
		}
	}
	return nil
}

// findBase64Values finds the values of a Kubernetes Secret's data, however they are laid out.
func findBase64Values(output string) (all []Match) {
	for start, end := range base64Std.Runs(output, 8) {
		if FromBase64(strings.TrimRight(output[start:end], "=")) != "" {
			all = append(all, Match{start, end, KindNamed})
		}
	}
	return all
}

// findInterpolated finds the values that variables have put into a line, after a word that the command spells out.
func findInterpolated(command string, l literal) (all []Match) {
	before := ""
	for start, end := range wordChars.Runs(l.text, 1) {
		word := strings.TrimRight(l.text[start:end], ",.")
		interpolated := before != "" && strings.Contains(command, before+" $") && !strings.Contains(command, word)
		if interpolated && looksLikePassword(word) && !pathOrURL().MatchString(word) {
			all = append(all, Match{l.start + start, l.start + start + len(word), KindNamed})
		}
		before = l.text[start:end]
	}
	return all
}

// lastValue matches the string that ends a line of JSON, the password of a line of .pgpass, or the last word.
var lastValue = lazy(`": ?"([^"]+)"[,}]*$|^(?:[^:\s]+:){4}(\S+)$|([^\s=]+=*)$`)

// valueOfLine returns the last value of a line, and whether the line has nothing else.
func valueOfLine(output string, l literal) (value literal, alone bool) {
	match := lastValue().FindStringSubmatchIndex(l.text)
	if match == nil {
		return literal{}, false
	}
	value = unquoted(output, l.start+max(match[2], match[4], match[6]), l.start+max(match[3], match[5], match[7]))
	return value, value.text == l.text
}

// indentation matches the white space that starts a line, and any line number in it.
var indentation = lazy(`^\s*(?:\d+(?:→|\t)\s*)?`)

func printsSecret(command string) bool {
	folded := ascii.Fold(command)
	if !slices.ContainsFunc(printCommandAnchors, func(anchor string) bool { return strings.Contains(folded, anchor) }) {
		return false
	}
	command = nonPrintingParts().ReplaceAllString(command, " ")
	if secretCommands().MatchString(command) {
		return true
	}
	for _, match := range valueCommands().FindAllStringSubmatch(command, -1) {
		names := strings.Fields(match[1] + match[2] + match[5])
		for _, variable := range expansion().FindAllStringSubmatch(match[3]+match[4], -1) {
			names = append(names, variable[1]+variable[2]+variable[3])
		}
		if slices.ContainsFunc(names, isSecretName) {
			return true
		}
	}
	return false
}

// secretFile matches a plain file in a folder of secrets.
var secretFile = lazy(`(?:^|/)\.?secrets/[\w-]+$`)

// isSecretName reports whether a variable, a setting or a file is named for a credential.
func isSecretName(name string) bool {
	name = strings.TrimSuffix(strings.Trim(name, `"'^=`), ".txt")
	last := name[strings.LastIndexAny(name, `/\.:`)+1:]
	isSystemName := last == "PWD" || last == "OLDPWD" || last == "passwd"
	return secretFile().MatchString(name) || !isSystemName && strengthOf(last) >= keyName
}

// findCommandOutput reads a terminal's text, where the output follows the line of its command.
func (s *search) findCommandOutput() {
	for _, prompt := range []string{"$ ", "% ", "❯ "} {
		for i := range s.Indexes(prompt) {
			command := lineWindow(s.text, i+len(prompt), 200)
			from := i + len(prompt) + len(command) + 1
			if from >= len(s.text) || s.text[from-1] != '\n' {
				continue
			}
			for _, found := range ByCommand(command, lineWindow(s.text, from, 200)) {
				s.add(from+found.Start, from+found.End)
			}
		}
	}
}
