package acts

import (
	"path"
	"slices"
	"strings"
)

var (
	// readers change no file that their arguments name, and start no program.
	readers = strings.Fields(`[ ag basename bat cat cd cksum cmp column comm cut df diff dirname du echo egrep fgrep file find grep head
		hexdump jq less ls man md5 md5sum mkdir more nl od printf pushd readlink realpath rg sha1sum sha256sum shasum stat strings tac tail test tr tree type wc which`)
	// filters change their files only with one of these options.
	filters = map[string][]string{
		"awk": {"-i"}, "gawk": {"-i"}, "gsed": {"-i", "--in-place"}, "sed": {"-i", "-I", "--in-place"},
		"sort": {"-o", "--output"}, "yq": {"-i", "--inplace"},
	}
	gitReaders = strings.Fields("add blame cat-file check-attr check-ignore commit diff grep hash-object log ls-files ls-tree rev-list rev-parse show status")
)

// onlyReads reports whether a program is known to leave the files that it names as they are.
func (r run) onlyReads() bool {
	if options, filter := filters[r.program]; filter {
		return !slices.ContainsFunc(options, r.has)
	}
	switch {
	case len(r.args) == 0:
	case r.program == "git":
		return slices.Contains(gitReaders, r.args[0]) && !r.has("--output")
	case r.program == "ebo":
		return slices.Contains(r.args, "gate") && !r.has("--out") && !r.has("--record") && !r.has("--junit")
	case strings.HasPrefix(r.program, "python"):
		return slices.Contains(r.args, "json.tool") && len(r.operands()) <= 2
	}
	return slices.Contains(readers, r.program)
}

// written returns the words of an act that may name a file that it changes.
func (a Act) written() (words []string) {
	if a.path != "" && !a.input {
		return []string{a.path}
	}
	if len(a.runs) == 0 {
		return nil
	}
	if a.runs[0].encloses() {
		words = slices.Clone(a.runs[0].written())
	}
	// The words of a wrapper take in those of the command that it runs. What find runs has words of its own.
	runs := a.runs[:1]
	if find := slices.IndexFunc(a.runs, func(r run) bool { return r.program == "find" }); find >= 0 {
		runs = a.runs[find:]
	} else if a.runs[len(a.runs)-1].onlyReads() {
		return words
	}
	for _, r := range runs {
		if !r.onlyReads() {
			words = append(words, r.written()...)
		}
	}
	return words
}

func (r run) written() []string {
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
		name, _, valued := strings.Cut(args[i], "=")
		switch {
		case !slices.Contains(exclusions, name):
			kept = append(kept, args[i])
		case !valued:
			i++
		}
	}
	return kept
}

var exclusions = strings.Fields("--exclude --exclude-dir --extend-exclude --ignore --ignore-dir --ignore-glob --ignore-pattern --skip")
