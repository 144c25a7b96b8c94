package studyfile

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/config"
)

const maxPrompt = 1 << 20

func (f *File) checkTask(faults config.Faults, t *Task) {
	CheckEnv(faults, t.Env)
	switch {
	case t.PromptFile != "" && t.Prompt != "":
		faults.Add("promptFile", "give either prompt or promptFile")
	case t.PromptFile != "":
		t.Prompt = f.readPrompt(faults.In("promptFile"), t.PromptFile)
	case strings.TrimSpace(t.Prompt) == "":
		faults.Add("prompt", "is missing")
	case len(t.Text()) > maxPrompt:
		faults.Add("prompt", "is larger than the limit of %d MiB", maxPrompt>>20)
	}
	f.checkWorkspace(faults.In("workspace"), t.Workspace)
	for field, names := range map[string][]string{"include": t.Include, "exclude": t.Exclude} {
		for i, name := range names {
			if !filepath.IsLocal(name) {
				faults.In("%s[%d]", field, i).Add("", "must be the path of a file or a folder inside the workspace")
			}
		}
	}
	if t.Verifier != nil {
		f.checkVerifier(faults.In("verifier"), t.Verifier)
	}
}

// readPrompt reads a prompt file. It normalizes the encoding and the line ends, so that the text does not depend on the editor.
func (f *File) readPrompt(faults config.Faults, path string) string {
	info := f.stat(faults, path, false)
	if info == nil {
		return ""
	}
	if info.Size() > maxPrompt {
		faults.Add("", "is larger than the limit of %d MiB", maxPrompt>>20)
		return ""
	}
	data, err := os.ReadFile(f.Resolve(path))
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	text := strings.TrimSpace(strings.ReplaceAll(string(data), "\r\n", "\n"))
	switch {
	case err != nil:
		faults.Add("", "%v", err)
	case !utf8.ValidString(text):
		faults.Add("", "%s is not UTF-8; save it as that", path)
	case text == "":
		faults.Add("", "%s is empty", path)
	}
	return text
}

func (f *File) checkWorkspace(faults config.Faults, w Workspace) {
	address, _ := url.Parse(w.Git)
	switch {
	case w.Folder != "":
		f.stat(faults, w.Folder, true)
	case w.Git == "" && faults.Given(""):
		faults.Add("", "must be a folder or {git: URL, rev: REV}; leave it out for an empty workspace")
	case strings.HasPrefix(w.Git, "-"):
		faults.Add("git", "must be the URL or the path of a repository")
	case strings.HasPrefix(w.Rev, "-"):
		faults.Add("rev", "must be a commit, a tag or a branch")
	case address != nil && address.User != nil && strings.HasPrefix(address.Scheme, "http"):
		faults.Add("git", "holds credentials; leave them to git's credential helper")
	}
}

func (f *File) checkVerifier(faults config.Faults, v *Verifier) {
	CheckSeconds(faults, "seconds", v.Seconds)
	hasCommand := strings.TrimSpace(v.Command) != ""
	switch {
	case faults.Given("command") && (v.File != "" || v.Folder != ""):
		faults.Add("command", "runs in a copy of the workspace, and takes neither a file nor a folder")
		return
	case hasCommand:
		return
	case v.File == "":
		faults.Add("", "needs a command or a file")
		return
	}
	file := faults
	if faults.Given("file") {
		file = faults.In("file")
	} else if _, err := os.Stat(f.Resolve(v.File)); err != nil && strings.Contains(v.File, " ") {
		faults.Add("", "%s is no file; if it is a command, write {command: …}", v.File)
		return
	}
	if info := f.stat(file, v.File, false); info != nil && !NeedsNode(v.File) && info.Mode()&0o111 == 0 && runtime.GOOS != "windows" {
		file.Add("", "%s is neither JavaScript (.mjs, .cjs, .js) nor executable; run chmod +x on it", v.File)
	}
	if v.Folder != "" && f.stat(faults.In("folder"), v.Folder, true) != nil {
		if !contracts.Inside(f.Resolve(v.Folder), f.Resolve(v.File)) {
			file.Add("", "%s must lie in the verifier's folder, %s", v.File, v.Folder)
		}
	}
}

// stat returns a path's info. It adds a fault and returns nil if the path is missing, or is not of the wanted kind.
func (f *File) stat(faults config.Faults, path string, wantFolder bool) fs.FileInfo {
	info, err := os.Stat(f.Resolve(path))
	switch {
	case errors.Is(err, fs.ErrNotExist) && strings.Contains(path, `\`):
		faults.Add("", "%s does not exist; write paths with /", path)
	case errors.Is(err, fs.ErrNotExist):
		faults.Add("", "%s does not exist; paths start from the study file's folder", path)
	case err != nil:
		faults.Add("", "%v", err)
	case wantFolder && !info.IsDir():
		faults.Add("", "%s is not a folder", path)
	case !wantFolder && !info.Mode().IsRegular():
		faults.Add("", "%s is not a file", path)
	default:
		return info
	}
	return nil
}
