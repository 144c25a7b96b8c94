package labfile

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Tree says which files of the working directory make up an app.
type Tree struct {
	// Folder, if set, is the part of it to take.
	Folder   string
	MaxBytes int64
	exclude  []string
}

// denied matches the names that never belong to a tree, in lower case.
var denied = strings.Fields(`.git node_modules .humanish .env* *.pem *.key *.p12 *.pfx id_rsa* id_dsa* id_ed25519* id_ecdsa* *.keystore *.jks
	*.ppk *.gpg *.tfstate *.tfstate.backup .npmrc .netrc .dockercfg kubeconfig credentials.json service-account.json service_account.json
	serviceaccount.json secrets.json secrets.yaml secrets.yml auth.json`)

// LeavesOut reports whether a file or folder, named by its slash-separated path, is denied or excluded.
func (t *Tree) LeavesOut(name string) bool {
	base := path.Base(name)
	isDenied := slices.ContainsFunc(denied, func(pattern string) bool {
		matched, _ := path.Match(pattern, strings.ToLower(base))
		return matched
	})
	return isDenied || slices.Contains(t.exclude, name) || slices.Contains(t.exclude, base)
}

func (r *reader) readTree() {
	given := r.Subject.LocalTree
	r.out.Tree = &Tree{Folder: given.Folder, MaxBytes: cmp.Or(given.MaxArchiveBytes, 256<<20)}
	if info, err := os.Stat(given.Folder); given.Folder != "" && (err != nil || !info.IsDir() || !filepath.IsLocal(given.Folder)) {
		r.faults.Add("subject.localTree.folder", "the working directory has no folder %s", given.Folder)
	}
	if r.faults.Given("subject.localTree.maxArchiveBytes") && given.MaxArchiveBytes < 1 {
		r.faults.Add("subject.localTree.maxArchiveBytes", "must be above zero")
	}
	for i, entry := range given.Exclude {
		entry = path.Clean(strings.ReplaceAll(strings.TrimSpace(entry), `\`, "/"))
		if entry == "." || path.IsAbs(entry) || strings.HasPrefix(entry, "../") || strings.ContainsAny(entry, "*?:") {
			r.faults.Add(fmt.Sprintf("subject.localTree.exclude[%d]", i), "must be a name, or a path in the tree, without wildcards")
		}
		r.out.Tree.exclude = append(r.out.Tree.exclude, entry)
	}
}
