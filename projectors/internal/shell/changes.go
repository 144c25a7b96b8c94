package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/pattern"
)

// Changes returns the command's changes to the files that it names. A path may hold wildcards. A file whose name is known only
// when the line runs is left out.
func (c *Command) Changes() []contracts.Change {
	changes := c.programChanges()
	for i := range changes {
		changes[i].Path = c.resolve(changes[i].Path)
	}
	for _, out := range c.outputs {
		changes = append(changes, writeChange(out.path, c.printedText(), out.appends))
	}
	return slices.DeleteFunc(changes, func(change contracts.Change) bool {
		return change.Path == "." || strings.Contains(change.Path, "$") || strings.HasPrefix(change.Path, "/dev/")
	})
}

// ChangesInOutput returns the changes that only the command's output names, which are those of a patch that is read from a file.
func (c *Command) ChangesInOutput(output string) (changes []contracts.Change) {
	if c.Name == "patch" && c.input == "" {
		for _, match := range patchingFileLine.All(output) {
			changes = append(changes, contracts.Change{Path: c.resolve(match[1]), Op: contracts.OpUpdate})
		}
	}
	return changes
}

var patchingFileLine = pattern.New(`(?m)^patching file '?([^'\n]+)`)

func writeChange(name, text string, appends bool) contracts.Change {
	change := contracts.Change{Path: name, Op: contracts.OpWrite, Added: strings.TrimSuffix(text, "\n")}
	if appends {
		change.Op = contracts.OpUpdate
	}
	return change
}

// programChanges returns the changes that the program itself makes, without those of its redirections.
func (c *Command) programChanges() (changes []contracts.Change) {
	name, rest := c.Name, c.Args[1:]
	verb, args := c.git()
	gitDeletes := verb == "rm" && !hasOption(args, "n", "--cached", "--dry-run")
	if gitDeletes || verb == "mv" || verb == "apply" {
		name, rest = verb, args
	}
	switch name {
	case "tee":
		for _, file := range operands(rest, nil) {
			changes = append(changes, writeChange(file, c.input, hasOption(rest, "a", "--append")))
		}
	case "rm", "unlink":
		for _, file := range operands(rest, nil) {
			changes = append(changes, contracts.Change{Path: file, Op: contracts.OpDelete})
		}
	case "ed", "ex", "truncate":
		if files := operands(rest, nil); len(files) > 0 {
			changes = append(changes, contracts.Change{Path: files[len(files)-1], Op: contracts.OpUpdate})
		}
	case "mv", "cp":
		return copyChanges(operands(rest, nil), name == "mv")
	case "patch", "apply":
		if !hasOption(rest, "", "--check", "--dry-run", "--stat") {
			return diffChanges(c.input)
		}
	case "apply_patch", "applypatch":
		return contracts.PatchEnvelope(c.input + first(rest))
	default:
		if c.editsInPlace() {
			return c.inPlaceChanges()
		}
		return c.inlineProgramChanges()
	}
	return changes
}

// copyChanges returns the changes of cp, or of mv if removes is set. The last file is the target.
func copyChanges(files []string, removes bool) (changes []contracts.Change) {
	if len(files) < 2 {
		return nil
	}
	target, sources := files[len(files)-1], files[:len(files)-1]
	for _, source := range sources {
		to := target
		losesExtension := path.Ext(source) != "" && len(path.Ext(target)) < 2
		targetIsFolder := len(sources) > 1 || strings.HasSuffix(target, "/") || losesExtension
		if targetIsFolder {
			to = path.Join(target, path.Base(source))
		}
		if removes {
			changes = append(changes, contracts.Change{Path: source, Op: contracts.OpDelete})
		}
		changes = append(changes, contracts.Change{Path: to, Op: contracts.OpWrite})
	}
	return changes
}

// diffChanges returns one change for each file of a unified diff.
func diffChanges(diff string) (changes []contracts.Change) {
	lines := strings.Split(diff, "\n")
	var starts []int
	for i := 0; i+1 < len(lines); i++ {
		if strings.HasPrefix(lines[i], "--- ") && strings.HasPrefix(lines[i+1], "+++ ") {
			starts = append(starts, i)
		}
	}
	starts = append(starts, len(lines))
	for i, start := range starts[:len(starts)-1] {
		from, to := diffPath(lines[start], "a/"), diffPath(lines[start+1], "b/")
		change := contracts.Patched(to, strings.Join(lines[start:starts[i+1]], "\n"))
		if from == "/dev/null" {
			change.Op = contracts.OpAdd
		} else if to == "/dev/null" {
			change.Path, change.Op = from, contracts.OpDelete
		}
		changes = append(changes, change)
	}
	return changes
}

func diffPath(header, prefix string) string {
	name, _, _ := strings.Cut(header[len("--- "):], "\t")
	return strings.TrimPrefix(strings.TrimSpace(name), prefix)
}
