package acts

import (
	"path"
	"slices"
	"strings"
)

var (
	// readOnlyPrograms change no file that their arguments name, and start no program.
	readOnlyPrograms = strings.Fields(`[ ag basename bat cat cd cksum cmp column comm cut df diff dirname du echo egrep fgrep file find grep head
		hexdump jq less ls man md5 md5sum mkdir more nl od printf pushd readlink realpath rg sha1sum sha256sum shasum
		stat strings tac tail test tr tree type wc which`)
	// inPlaceOptions has the programs that change their files only with one of these options.
	inPlaceOptions = map[string][]string{
		"awk": {"-i"}, "gawk": {"-i"}, "gsed": {"-i", "--in-place"}, "sed": {"-i", "-I", "--in-place"},
		"sort": {"-o", "--output"}, "yq": {"-i", "--inplace"},
	}
	readOnlyGitVerbs = strings.Fields("add blame cat-file check-attr check-ignore commit diff grep hash-object log ls-files ls-tree rev-list rev-parse show status")
)

// onlyReads reports whether a program is known to leave the files that it names as they are.
func (r invocation) onlyReads() bool {
	if options, filter := inPlaceOptions[r.program]; filter {
		return !slices.ContainsFunc(options, r.has)
	}
	switch {
	case len(r.args) == 0:
	case r.program == "git":
		return slices.Contains(readOnlyGitVerbs, r.args[0]) && !r.has("--output")
	case r.program == "ebo":
		return slices.Contains(r.args, "gate") && !r.has("--out") && !r.has("--record") && !r.has("--junit")
	case strings.HasPrefix(r.program, "python"):
		return slices.Contains(r.args, "json.tool") && len(r.operands()) <= 2
	}
	return slices.Contains(readOnlyPrograms, r.program)
}

// written returns the words of an act that may name a file that it changes.
func (a Act) written() (words []string) {
	if a.path != "" && !a.readOnly {
		return []string{a.path}
	}
	if len(a.invocations) == 0 {
		return nil
	}
	if a.invocations[0].encloses() {
		words = slices.Clone(a.invocations[0].written())
	}
	// A wrapper's arguments include those of the command that it runs. The commands that find runs have arguments of their own.
	runs := a.invocations[:1]
	if find := slices.IndexFunc(a.invocations, func(r invocation) bool { return r.program == "find" }); find >= 0 {
		runs = a.invocations[find:]
	} else if a.invocations[len(a.invocations)-1].onlyReads() {
		return words
	}
	for _, r := range runs {
		if !r.onlyReads() {
			words = append(words, r.written()...)
		}
	}
	return words
}

func (r invocation) written() []string {
	if excluded := slices.Index(r.args, "-x"); r.program == "zip" && excluded >= 0 {
		return r.args[:excluded]
	}
	operands := r.operands()
	if r.program != "cp" || len(operands) < 2 || slices.ContainsFunc([]string{"-t", "--target-directory", "-l", "--link"}, r.has) {
		return withoutExcluded(r.args)
	}
	target := operands[len(operands)-1]
	var words []string
	for _, source := range operands[:len(operands)-1] {
		words = append(words, target+"/"+path.Base(source))
	}
	return append(words, target)
}

// withoutExcluded drops the names that a command is told to leave alone.
func withoutExcluded(args []string) (kept []string) {
	for i := 0; i < len(args); i++ {
		name, _, valueOptions := strings.Cut(args[i], "=")
		switch {
		case !slices.Contains(exclusions, name):
			kept = append(kept, args[i])
		case !valueOptions:
			i++
		}
	}
	return kept
}

var exclusions = strings.Fields("--exclude --exclude-dir --extend-exclude --ignore --ignore-dir --ignore-glob --ignore-pattern --skip")
