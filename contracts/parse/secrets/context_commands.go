package secrets

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// A passwordUsage says where some programs take a password, when no option's name shows it. Its lists are separated by spaces.
type passwordUsage struct {
	programs string
	// requires, unless empty, lists words of which the command must have one.
	requires string
	// options take the password as the next word, or attached to them. Those in joined take it only attached.
	options, joined string
	// after lists words that the password follows. distance is the number of other words in between.
	after    string
	distance int
	// last, unless empty, is the letter of a switch that makes the last operand the password.
	last string
	// separator, unless empty, stands between a user's name and the password.
	separator string
}

var passwordUsages = []passwordUsage{
	{programs: "mysql mysqldump mysqladmin mysqlimport mysqlsh mysqlcheck mysqlpump mysqlbinlog mysqlshow mysqlslap", joined: "-p"},
	{programs: "mariadb mariadb-dump mariadb-admin mycli 7z 7za 7zz rar unrar", joined: "-p"},
	{programs: "sqlcmd bcp osql isql tsql zip unzip ipmitool mosquitto_pub mosquitto_sub mqttx", options: "-P"},
	{programs: "sshpass mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh cypher-shell beeline couchbase-cli rabbitmqadmin", options: "-p"},
	{programs: "useradd usermod rdesktop twine ncftp ncftpput jmeter crackmapexec nxc evil-winrm psexec PsExec certutil mydumper myloader", options: "-p"},
	{programs: "docker podman buildah skopeo nerdctl oras crane helm az oc cf fly argocd", requires: "login", options: "-p"},
	{programs: "redis-cli valkey-cli", options: "-a --pass", after: "AUTH auth"},
	{programs: "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd", options: "-w"},
	{programs: "ldappasswd slappasswd", options: "-s"},
	{programs: "curl", options: "-u -U --user --proxy-user", separator: ":"},
	{programs: "http https xh ab", options: "-a -A --auth", separator: ":"},
	{programs: "etcdctl", options: "--user", separator: ":"},
	{programs: "smbclient rpcclient smbget", options: "-U --user", separator: "%"},
	{programs: "lftp", options: "-u", separator: ","},
	{programs: "sqlplus expdp impdp rman sqlldr", after: "sqlplus expdp impdp sqlldr target -s -S", separator: "/"},
	{programs: "openssl", options: "-k -K"},
	{programs: "openssl", options: "-pass -passin -passout -password", separator: "pass:"},
	{programs: "ssh-keygen", options: "-N -P"},
	{programs: "plink pscp psftp putty", options: "-pw"},
	{programs: "snmpwalk snmpget snmpset", options: "-c -A -X"},
	{programs: "xfreerdp", joined: "/p:"},
	{programs: "signtool", options: "/p"},
	{programs: "security", requires: "add-generic-password add-internet-password", options: "-w"},
	{programs: "security", requires: "create-keychain unlock-keychain import", options: "-p -P"},
	{programs: "gh glab", requires: "secret", options: "-b --body"},
	{programs: "aws az", requires: "secretsmanager secret put-parameter", options: "--secret-string --value"},
	{programs: "kubectl oc", requires: "secret", options: "--from-literal", separator: "="},
	{programs: "vault", after: "login unseal"},
	{programs: "mysqladmin nmcli", after: "password"},
	{programs: "openssl", after: "-1 -5 -6 -apr1"},
	{programs: "ConvertTo-SecureString", after: "ConvertTo-SecureString -String"},
	{programs: "rabbitmqctl", after: "add_user change_password authenticate_user", distance: 1},
	{programs: "wpa_passphrase", after: "wpa_passphrase", distance: 1},
	{programs: "net", after: "user", distance: 1},
	{programs: "htpasswd mosquitto_passwd", last: "b"},
	{programs: "rclone", after: "obscure"},
	{programs: "db2", after: "using USING"},
	{programs: "mc", requires: "alias", after: "set", distance: 3},
}

var usagesByProgram, programFilter = func() (byProgram map[string][]passwordUsage, filter ascii.WordFilter) {
	byProgram = map[string][]passwordUsage{}
	for _, u := range passwordUsages {
		for program := range strings.FieldsSeq(u.programs) {
			byProgram[program] = append(byProgram[program], u)
			filter.Add(program)
		}
	}
	return byProgram, filter
}()

// maxCommand is how many bytes of a command are read.
const maxCommand = 600

// findArguments finds the passwords among the arguments of commands.
func (s *search) findArguments() {
	for start, end := range urlSafe.Runs(s.text, 2) {
		if ascii.At(s.text, start-1) == '\\' && s.text[start] == 'n' && usagesByProgram[s.text[start:end]] == nil {
			start++ // an escaped line break
		}
		if !programFilter.MayHave(s.text[start:end]) {
			continue
		}
		known := usagesByProgram[s.text[start:end]]
		if known == nil {
			continue
		}
		var args []literal
		switch text := ascii.Window(s.text, 0, start+maxCommand); {
		case blank[ascii.At(text, end)] || strings.HasPrefix(text[end:], ".exe "):
			args = argumentsAt(text, start)
		case quote[ascii.At(text, end)] && ascii.At(text, end+1) == ',':
			args = argumentListAt(text, start, end)
		}
		for _, u := range known {
			s.readArguments(u, args)
		}
	}
}

func (s *search) readArguments(u passwordUsage, args []literal) {
	isIn := func(list string, arg literal) bool { return slices.Contains(strings.Fields(list), arg.text) }
	if u.requires != "" && !slices.ContainsFunc(args, func(arg literal) bool { return isIn(u.requires, arg) }) {
		return
	}
	if u.last != "" && slices.ContainsFunc(args, func(arg literal) bool { return isSwitches(arg.text) && strings.Contains(arg.text, u.last) }) {
		// A number is a cost, or the start of a redirection.
		operands := slices.DeleteFunc(slices.Clone(args), func(arg literal) bool { return isSwitches(arg.text) || len(arg.text) < 3 })
		if len(operands) > 2 {
			s.addArgument(operands[len(operands)-1], "")
		}
	}
	for i, arg := range args {
		if u.separator != "" && isSwitches(arg.text) {
			arg.text = "-" + arg.text[len(arg.text)-1:] // the last of several, as in curl -sSu
			if isIn(u.options, arg) && i+1 < len(args) {
				s.addArgument(args[i+1], u.separator)
			}
			arg = args[i]
		}
		if arg.text == "ssh" || arg.text == "scp" {
			return // the rest is the command that sshpass runs
		}
		if i+1 < len(args) && isIn(u.options, arg) {
			s.addArgument(args[i+1], u.separator)
		}
		at := i + 1 + u.distance
		if at < len(args) && isIn(u.after, arg) && !isProse(args[at].text) && ascii.At(args[at].text, 0) != '/' {
			s.addArgument(args[at], u.separator)
		}
		for option := range strings.FieldsSeq(u.options + " " + u.joined) {
			rest, ok := strings.CutPrefix(arg.text, option)
			if !ok || rest == "" {
				continue
			}
			attachedToShortOption := len(option) == 2 && len(rest) >= 6
			if rest[0] == '=' || attachedToShortOption || option == u.joined {
				s.addArgument(unquoted(s.text, arg.end-len(strings.TrimPrefix(rest, "=")), arg.end), u.separator)
			}
		}
	}
}

// isSwitches reports whether a word is one or more single-letter options, such as -sS.
func isSwitches(word string) bool {
	return len(word) > 1 && len(word) <= 7 && word[0] == '-' && letter.All(word[1:])
}

func (s *search) addArgument(arg literal, separator string) {
	user, password, ok := strings.Cut(arg.text, separator)
	if !ok {
		return
	}
	if password == "" && len(user) >= 10 {
		s.add(arg.start, arg.start+len(user)) // some services take a key as the user
		return
	}
	start := arg.end - len(password)
	if host := strings.LastIndexByte(password, '@'); separator == "/" && host > 0 {
		password = password[:host]
	}
	arg = unquoted(s.text, start, start+len(password))
	if !isPlaceholder(arg.text) && arg.text[0] != '-' && !pathOrURL().MatchString(arg.text) {
		s.add(arg.start, arg.end)
	}
}

// argumentsAt splits the command that starts at i into words. It uses no shell
// parser, as the text around the command may be anything.
func argumentsAt(text string, i int) (args []literal) {
	for {
		i = blank.End(text, i)
		if continued := strings.TrimLeft(text[i:], "\\\r"); ascii.At(text, i) == '\\' && strings.HasPrefix(continued, "\n") {
			i = len(text) - len(continued) + 1
			continue
		}
		end := argumentEnd(text, i)
		if end == i {
			return args
		}
		args = append(args, unquoted(text, i, end))
		i = end
	}
}

// argumentListAt reads a command that is written as a list of strings. The first string ends with text[start:end].
func argumentListAt(text string, start, end int) []literal {
	args := []literal{unquoted(text, start, end)}
	for ascii.At(text, end+1) == ',' {
		i := space.End(text, end+2)
		if !quote[ascii.At(text, i)] {
			break
		}
		end = stringEnd(text, i+1, text[i])
		args = append(args, unquoted(text, i+1, end))
	}
	return args
}

var argumentEnds = ascii.SetOf(" \t\r\n|;&`<>")

func argumentEnd(text string, i int) int {
	for ; i < len(text) && !argumentEnds[text[i]]; i++ {
		switch c := text[i]; {
		case c == '\\' && strings.IndexByte("n\"\r\n", ascii.At(text, i+1)) >= 0:
			return i
		case c == '\\' && i+1 < len(text):
			i++
		case c == '"' || c == '\'':
			closed := stringEnd(text, i+1, c)
			if ascii.At(text, closed) != c || strings.IndexByte(",}]", ascii.At(text, i+1)) >= 0 {
				return i // the command is itself in a string
			}
			i = closed
		}
	}
	return i
}

func unquoted(text string, start, end int) literal {
	quoted := end-start >= 2 && quote[text[start]] && text[end-1] == text[start]
	if quoted {
		start, end = start+1, end-1
	}
	return literal{text: text[start:end], start: start, end: end, quoted: quoted}
}

// secretReader matches a command that takes a password on its standard input.
var secretReader = lazy(`(?i:-(?:pass\w*|token|secret|key)-(?:stdin|fd))|--with-(?:token|api-key)|\bsudo(?: -\w+)* (?:-\w*S|--stdin)|` +
	`\b(?:chpasswd|passwd|smbpasswd|htpasswd|vncpasswd|kinit|cryptsetup|su)\b|\bsecrets? (?:set|put|create|versions add)\b|` +
	`\benv add\b|\bpass insert\b|\blogin\b|-pass(?:in)? stdin`)

// findInput finds what is piped or redirected to a command that reads a password.
func (s *search) findInput() {
	for _, printer := range []string{"echo ", "printf ", "yes ", "Write-Output "} {
		for i := range s.Indexes(printer) {
			text := ascii.Window(s.text, 0, i+maxCommand)
			args := argumentsAt(text, i)
			last := args[len(args)-1]
			before := text[lineChars.Start(text, i, 200):i]
			if strings.HasSuffix(before, "<(") && secretReader().MatchString(before) {
				word, _, _ := strings.Cut(text[last.start:], ")")
				s.addInput(unquoted(text, last.start, min(last.end, last.start+len(word))))
			} else if len(args) > 1 && goesToSecret(text[last.end:]) {
				s.addInput(last)
			}
		}
	}
	// PowerShell pipes a string as it is.
	for _, end := range []string{`" |`, `' |`} {
		for i := range s.Indexes(end) {
			start := wordChars.Start(s.text, i, maxLiteral)
			if start > 0 && s.text[start-1] == end[0] && startsLine(s.text, start-1) && goesToSecret(ascii.Window(s.text, i, 200)) {
				s.addInput(unquoted(s.text, start, i))
			}
		}
	}
	for i := range s.Indexes("<<") {
		text := ascii.Window(s.text, 0, i+maxCommand)
		start := lineChars.Start(text, i, 200)
		if !secretReader().MatchString(text[start:i]) && !pipesSecret(lineWindow(text, i, 200)) {
			continue
		}
		if ascii.At(text, i+2) == '<' {
			from := blank.End(text, i+3)
			s.addInput(unquoted(text, from, argumentEnd(text, from)))
		} else if from := lineChars.End(text, i) + 1; from < len(text) {
			s.addInput(unquoted(text, from, lineEnd(text, from, maxCommand)))
		}
	}
}

// goesToSecret reports whether what follows a printed word sends it to a command that reads a password, or to a password's file.
func goesToSecret(rest string) bool {
	rest = strings.TrimLeft(rest, "\"' \t\\\r\n")
	if file, redirected := strings.CutPrefix(rest, ">"); redirected {
		file = strings.TrimLeft(file, "> ")
		return isSecretName(file[:argumentEnd(file, 0)])
	}
	reader, piped := strings.CutPrefix(rest, "|")
	return piped && !strings.HasPrefix(reader, "|") && secretReader().MatchString(firstCommand(reader))
}

func pipesSecret(command string) bool {
	_, reader, _ := strings.Cut(command, "|")
	return secretReader().MatchString(reader)
}

func firstCommand(text string) string {
	text = strings.ReplaceAll(strings.TrimLeft(text, " \\\r\n"), "\\\n", " ")
	if end := strings.IndexAny(text, "\n;&"); end >= 0 {
		return text[:end]
	}
	return text
}

// addInput treats each line of a command's input as a password, or as user:password.
func (s *search) addInput(input literal) {
	if variable, ok := strings.CutPrefix(input.text, "$"); ok {
		s.addVariable(strings.Trim(variable, "{}"), input.start)
	}
	start := input.start
	for part := range strings.SplitSeq(input.text, `\n`) {
		if !isPlaceholder(part) {
			s.add(start, start+len(part))
		}
		if _, password, ok := strings.Cut(part, ":"); ok && !isPlaceholder(password) {
			s.add(start+len(part)-len(password), start+len(part))
		}
		start += len(part) + len(`\n`)
	}
}

// addVariable treats as a password the value that a variable was last set to before text[i].
func (s *search) addVariable(name string, i int) {
	from := max(i-maxCommand, 0)
	at := from + strings.LastIndex(s.text[from:i], name+"=")
	if name == "" || at < from || identifier[ascii.At(s.text, at-1)] {
		return
	}
	start := at + len(name+"=")
	if value := unquoted(s.text, start, argumentEnd(s.text[:i], start)); !isPlaceholder(value.text) {
		s.add(value.start, value.end)
	}
}
