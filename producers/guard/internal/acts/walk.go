package acts

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	maxScript  = 1 << 20
	maxNesting = 4
	// maxBrackets bounds the opening brackets of a script, and so how deeply the parser can recurse.
	maxBrackets = 20_000
)

// walker collects the acts of a script, in the order in which the shell would run them.
type walker struct {
	acts []Act
	state
	// dirsAfterCd holds the possible working directories if the last statement was a cd and succeeded. Otherwise it is nil.
	dirsAfterCd    []string
	nesting, words int
	// listed counts the folders and files that wildcards have been tried on.
	listed int
}

func newWalker(dir string) *walker {
	return &walker{state: state{dirs: []string{dir}, variables: inheritedVariables()}}
}

func (w *walker) add(act Act) {
	act.dirs = w.dirs
	w.acts = append(w.acts, act)
}

func (w *walker) opaque() { w.add(Act{Opaque: true}) }

func (w *walker) script(text string) {
	if w.nesting > maxNesting || len(text) > maxScript || strings.Count(text, "(")+strings.Count(text, "{") > maxBrackets {
		w.opaque()
		return
	}
	if w.nesting > 0 {
		text = strings.ReplaceAll(text, unknown, "${_}")
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		w.opaque()
		return
	}
	w.nesting++
	w.walk(file)
	w.nesting--
}

func (w *walker) walk(root syntax.Node) {
	syntax.Walk(root, func(node syntax.Node) bool {
		if len(w.acts) > maxActs {
			return false
		}
		switch node := node.(type) {
		case *syntax.Stmt:
			w.statement(node)
		case *syntax.BinaryCmd:
			w.binary(node)
		case *syntax.IfClause:
			w.optional(slices.Concat(node.Cond, node.Then)...)
			if node.Else != nil {
				w.walk(node.Else)
			}
		case *syntax.WhileClause:
			w.optional(slices.Concat(node.Cond, node.Do)...)
		case *syntax.ForClause:
			if loop, ok := node.Loop.(*syntax.WordIter); ok {
				delete(w.variables, loop.Name.Value)
			}
			w.walk(node.Loop)
			w.optional(node.Do...)
		case *syntax.CaseItem:
			for _, pattern := range node.Patterns {
				w.walk(pattern)
			}
			w.optional(node.Stmts...)
		case *syntax.FuncDecl:
			w.optional(node.Body)
		case *syntax.Subshell:
			w.subshell(node.Stmts...)
		case *syntax.CmdSubst:
			w.subshell(node.Stmts...)
		case *syntax.ProcSubst:
			w.subshell(node.Stmts...)
		default:
			return true
		}
		return false
	})
}

// optional walks statements that the shell may skip.
func (w *walker) optional(statements ...*syntax.Stmt) {
	before := w.clone()
	for _, s := range statements {
		w.walk(s)
	}
	w.merge(before)
	w.dirsAfterCd = nil
}

func (w *walker) subshell(statements ...*syntax.Stmt) {
	before := w.clone()
	for _, s := range statements {
		w.walk(s)
	}
	w.state, w.dirsAfterCd = before, nil
}

func (w *walker) binary(b *syntax.BinaryCmd) {
	switch b.Op {
	case syntax.AndStmt:
		w.andList(andOperands(b))
	case syntax.OrStmt:
		w.walk(b.X)
		w.optional(b.Y)
	default:
		w.subshell(b.X)
		w.optional(b.Y) // zsh runs the end of a pipe in the shell itself
	}
}

// andOperands returns the statements that && joins.
func andOperands(b *syntax.BinaryCmd) []*syntax.Stmt {
	left, ok := b.X.Cmd.(*syntax.BinaryCmd)
	if ok && left.Op == syntax.AndStmt && len(b.X.Redirs) == 0 {
		return append(andOperands(left), b.Y)
	}
	return []*syntax.Stmt{b.X, b.Y}
}

// andList walks statements that each run only if the previous one has succeeded.
func (w *walker) andList(statements []*syntax.Stmt) {
	w.walk(statements[0])
	stopped := w.clone()
	for _, s := range statements[1:] {
		if w.dirsAfterCd != nil {
			w.dirs = w.dirsAfterCd
		}
		w.walk(s)
		stopped.merge(w.state)
	}
	w.state, w.dirsAfterCd = stopped, nil
}

func (w *walker) statement(s *syntax.Stmt) {
	var (
		input *syntax.Redirect
		files []Act
	)
	for _, r := range s.Redirs {
		w.walk(r)
		files = append(files, w.redirected(r)...)
		readsInput := slices.Contains([]syntax.RedirOperator{syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc, syntax.RdrIn}, r.Op)
		if readsInput && (r.N == nil || r.N.Value == "0") {
			input = r
		}
	}
	w.dirsAfterCd = nil
	if s.Cmd != nil {
		w.walk(s.Cmd)
	}
	switch command := s.Cmd.(type) {
	case *syntax.CallExpr:
		w.call(command, input)
	case *syntax.DeclClause:
		w.add(Act{words: []string{command.Variant.Value}, invocations: []invocation{{program: command.Variant.Value}}})
		w.assign(command.Args)
	}
	if s.Negated {
		w.dirsAfterCd = nil
	}
	w.acts = append(w.acts, files...)
}

func (w *walker) call(c *syntax.CallExpr, input *syntax.Redirect) {
	if len(c.Args) == 0 {
		w.assign(c.Assigns)
	}
	act := w.expand(c.Args)
	act.setsVariables = len(c.Assigns) > 0
	if len(act.words) > 0 && act.words[0] == unknown {
		name, quoted := variableName(c.Args[0])
		if len(act.words) == 1 && (name == "" || !quoted) {
			w.opaque() // the expansion may give several words
			return
		}
		if name != "" {
			// $GIT is likely to be git, and $PYTHON is not.
			act.words[0] = unknown + "/" + strings.ToLower(name)
		}
	}
	w.command(act, input)
}

// redirected returns an act for each file that a redirection opens.
func (w *walker) redirected(r *syntax.Redirect) (files []Act) {
	if r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc || r.Op == syntax.WordHdoc {
		return nil
	}
	targets := w.expand([]*syntax.Word{r.Word})
	for _, target := range targets.words {
		descriptor := (r.Op == syntax.DplIn || r.Op == syntax.DplOut) && strings.Trim(target, "0123456789-") == ""
		if descriptor || slices.Contains([]string{"/dev/null", "/dev/stdout", "/dev/stderr"}, target) {
			continue
		}
		files = append(files, Act{path: target, readOnly: r.Op == syntax.RdrIn, dirs: w.dirs, globMatches: targets.globMatches})
	}
	return files
}

// command adds an act, and those of the scripts that it hands to a shell.
func (w *walker) command(act Act, input *syntax.Redirect) {
	w.words += len(act.words)
	if len(act.words) > maxWords || w.words > maxAllWords || slices.Equal(act.words, []string{unknown}) {
		w.opaque()
		return
	}
	act.invocations = invocationsOf(act.words, w.dirs)
	w.add(act)
	for i, r := range act.invocations {
		if len(w.acts) > maxActs {
			return
		}
		dirs := w.dirs
		if r.enclosed {
			before := w.clone()
			w.applyEffects(r, input)
			w.state, w.dirsAfterCd = before, nil
		} else {
			w.applyEffects(r, input)
		}
		// Behind a wrapper such as env, a cd runs in another process, and the shell may stay where it was.
		if i > 0 && w.dirsAfterCd != nil {
			w.dirs, w.dirsAfterCd = union(dirs, w.dirs), nil
		}
	}
}

// applyEffects applies an invocation's changes to the shell's state, and walks any script that it hands to a shell.
func (w *walker) applyEffects(r invocation, input *syntax.Redirect) {
	switch r.program {
	case "cd", "pushd", "popd":
		w.changeDir(r)
	case "read", "unset", "mapfile", "readarray", "getopts", "printf":
		for _, name := range r.args {
			delete(w.variables, name)
		}
	case "eval":
		w.script(strings.Join(r.args, " "))
	default:
		text, from := scriptOf(r)
		// A shell without a script, as in "docker run -dit image bash", mostly just keeps a container alive.
		if from == fromInput && r.enclosed && input == nil {
			return
		}
		if from == fromInput {
			text = w.inputText(input)
		}
		if from == noScript || text == "" {
			return
		}
		outer := w.state
		w.variables = inheritedVariables()
		w.script(text)
		w.state, w.dirsAfterCd = outer, nil
	}
}
