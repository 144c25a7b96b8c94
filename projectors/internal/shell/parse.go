package shell

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"
	"mvdan.cc/sh/v3/syntax"

	"github.com/ebo/ebo/contracts"
)

// These limits bound the work of parsing any line.
const (
	maxNesting  = 4 // scripts inside scripts
	maxCommands = 1000
)

var parsers = sync.Pool{New: func() any { return syntax.NewParser() }}

// Parse returns a line's simple commands in the order they run. Of a line that
// is not valid bash, it returns those before the error. The caller must not change them.
func Parse(line string) []Command {
	slot := &parsedLines[xxhash.Sum64String(line)%uint64(len(parsedLines))]
	if cached := slot.Load(); cached != nil && cached.text == line {
		return cached.commands
	}
	var w walker
	w.script(strings.ReplaceAll(line, "\r\n", "\n"), enclosing{})
	parsed := &parsedLine{line, slices.Clip(w.commands)}
	slot.Store(parsed)
	return parsed.commands
}

// parsedLines caches the latest lines by their hash, because the rules, the effects and the insights each parse a call's line.
var parsedLines [256]atomic.Pointer[parsedLine]

type parsedLine struct {
	text     string
	commands []Command
}

// walker visits the statements of a line in the order in which a shell would run them.
type walker struct {
	commands  []Command
	variables map[string]string
	shellState
}

// shellState is the state that lasts until the end of the shell or subshell that set it.
type shellState struct {
	dir               string
	errexit, pipefail bool
}

// enclosing is what a command inherits from the constructs around it, such as pipes, conditions and redirections.
type enclosing struct {
	failureHidden, conditional, remote bool
	piped                              bool
	nesting                            int
	input                              string
	// pipeSource is the index of the command that is piped into this one, plus one. It is 0 if there is none.
	pipeSource int
	outputs    []outputFile
}

func (p enclosing) hideFailure(hidden bool) enclosing {
	p.failureHidden = p.failureHidden || hidden
	return p
}

func (w *walker) script(text string, at enclosing) {
	at.nesting++
	if at.nesting > maxNesting {
		return
	}
	parser := parsers.Get().(*syntax.Parser)
	file, err := parser.Parse(strings.NewReader(text), "")
	parsers.Put(parser)
	if file != nil {
		outer := w.shellState
		w.list(file.Stmts, at.hideFailure(err != nil))
		w.shellState = outer
	}
}

func (w *walker) list(statements []*syntax.Stmt, at enclosing) {
	for i, statement := range statements {
		w.statement(statement, at.hideFailure(i < len(statements)-1 && !w.errexit))
	}
}

func (w *walker) statement(s *syntax.Stmt, at enclosing) {
	if s == nil || len(w.commands) >= maxCommands {
		return
	}
	at = w.redirect(s.Redirs, at.hideFailure(s.Negated || s.Background))
	switch c := s.Cmd.(type) {
	case nil:
		w.add([]string{":"}, at)
	case *syntax.CallExpr:
		w.call(c, at)
	case *syntax.DeclClause:
		w.assign(c.Args, at)
	case *syntax.BinaryCmd:
		w.binary(c, at)
	case *syntax.Block:
		w.list(c.Stmts, at)
	case *syntax.Subshell:
		outer := w.shellState
		w.list(c.Stmts, at)
		w.shellState = outer
	case *syntax.TimeClause:
		w.statement(c.Stmt, at)
	case *syntax.IfClause:
		for ; c != nil; c = c.Else {
			w.list(slices.Concat(c.Cond, c.Then), at.hideFailure(true))
		}
	case *syntax.WhileClause:
		w.list(slices.Concat(c.Cond, c.Do), at.hideFailure(true))
	case *syntax.ForClause:
		if loop, ok := c.Loop.(*syntax.WordIter); ok && len(loop.Items) > 0 {
			w.set(loop.Name.Value, w.word(loop.Items[0], at))
		}
		w.list(c.Do, at.hideFailure(true))
	}
}

func (w *walker) binary(c *syntax.BinaryCmd, at enclosing) {
	start := len(w.commands)
	switch c.Op {
	case syntax.AndStmt:
		w.statement(c.X, at)
		at.conditional = at.conditional || slices.ContainsFunc(w.commands[start:], func(c Command) bool { return c.MayFail() })
		middle := len(w.commands)
		w.statement(c.Y, at)
		w.noteEcho(start, middle, contracts.StatusOK)
	case syntax.OrStmt:
		w.statement(c.X, at.hideFailure(!exitsWithFailure(c.Y)))
		middle := len(w.commands)
		w.statement(c.Y, at.hideFailure(true))
		w.noteEcho(start, middle, contracts.StatusFailed)
	default:
		left := at.hideFailure(!w.pipefail)
		left.outputs, left.piped = nil, !w.pipefail
		w.statement(c.X, left)
		if len(w.commands) > start {
			at.pipeSource = len(w.commands)
			at.input = w.commands[at.pipeSource-1].printedText()
		}
		w.statement(c.Y, at)
	}
}

// exitsWithFailure reports whether a statement ends with an exit code other than 0, as the right side of "|| exit 1" does.
func exitsWithFailure(s *syntax.Stmt) bool {
	if s == nil {
		return false
	}
	if block, ok := s.Cmd.(*syntax.Block); ok && len(block.Stmts) > 0 {
		return exitsWithFailure(block.Stmts[len(block.Stmts)-1])
	}
	call, ok := s.Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) == 2 && call.Args[0].Lit() == "exit" && call.Args[1].Lit() != "0"
}

func (w *walker) redirect(redirects []*syntax.Redirect, at enclosing) enclosing {
	for _, r := range redirects {
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			at.input = w.hereDocument(r.Hdoc, at)
		case syntax.WordHdoc:
			at.input = w.word(r.Word, at)
		case syntax.RdrOut, syntax.AppOut, syntax.RdrClob, syntax.RdrAll, syntax.AppAll:
			if name := w.word(r.Word, at); name != "" && !strings.HasPrefix(name, "/dev/") {
				appends := r.Op == syntax.AppOut || r.Op == syntax.AppAll
				at.outputs = append(slices.Clip(at.outputs), outputFile{path: joinPath(w.dir, name), appends: appends})
			}
		}
	}
	return at
}

func (w *walker) call(c *syntax.CallExpr, at enclosing) {
	if len(c.Args) == 0 {
		w.assign(c.Assigns, at)
		return
	}
	words := make([]string, 0, len(c.Args))
	for _, arg := range c.Args {
		word := w.word(arg, at)
		if _, bare := arg.Parts[0].(*syntax.ParamExp); bare && len(arg.Parts) == 1 {
			words = append(words, strings.Fields(word)...)
		} else if arg.Lit() != "" {
			words = appendAlternatives(words, word)
		} else {
			words = append(words, word)
		}
	}
	switch first(words) {
	case "":
	case "cd", "pushd":
		if target := first(operands(words[1:], nil)); target != "" {
			w.dir = joinPath(w.dir, target)
		} else {
			w.dir = ""
		}
	case "popd":
		w.dir = ""
	case "set":
		on := !strings.HasPrefix(first(words[1:]), "+")
		w.errexit = on && (w.errexit || hasOption(words, "e"))
		w.pipefail = on && (w.pipefail || slices.Contains(words, "pipefail"))
	default:
		w.add(words, at)
	}
}

// add records a command, or walks the script that it hands to a shell.
func (w *walker) add(words []string, at enclosing) {
	c := Command{
		Args: words, Dir: w.dir, FailureHidden: at.failureHidden, Conditional: at.conditional, Remote: at.remote,
		words: words, input: at.input, outputs: at.outputs, piped: at.piped,
	}
	var pipeSource *Command
	if at.pipeSource > 0 {
		pipeSource = &w.commands[at.pipeSource-1]
	}
	script := c.removeWrappers(pipeSource)
	if script == "" {
		w.commands = append(w.commands, c)
		return
	}
	outer := w.shellState
	w.shellState = shellState{dir: w.dir, pipefail: slices.Contains(c.Args, "pipefail"), errexit: shells[c.Name] && hasOption(c.Args, "e")}
	at.remote, at.input, at.pipeSource = c.Remote, "", 0
	w.script(script, at)
	w.shellState = outer
}
