// Package credentials finds the files of a folder that may hold a person's own credentials, so that a study neither stores them
// nor hands them to an agent unasked. docs/studies.md has the rules.
package credentials

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/parse/secrets"
	"github.com/ebo/ebo/producers/runner/internal/repository"
)

// These are in lower case.
var (
	namePatterns = []string{
		".env", ".env.*", ".env-*", "*.env", ".envrc", ".dev.vars", "[._]netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials", ".htpasswd",
		"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.kdbx",
		"*.tfstate", "*.tfstate.*", "*.tfvars", "kubeconfig", "pip.conf", "auth.json", "*service?account*.json", "*.local.json", "local.settings.json",
		"*credential*", "*secret*", "*password*", "*api?key*", "*apikey*", "token", "token.*", "*[._-]token",
	}
	credentialFolders = []string{".aws", ".azure", ".gnupg", ".kube", ".ssh", ".secrets", "secrets"}
	// dependencyFolders hold other people's code, with their examples of keys.
	dependencyFolders = []string{"node_modules", "bower_components", ".pnpm-store", ".yarn", "site-packages", "vendor", "pods"}
	exampleExtensions = []string{".example", ".sample", ".template", ".dist"}
	codeExtensions    = []string{".js", ".mjs", ".cjs", ".ts", ".map", ".css", ".html", ".pyc", ".class", ".o", ".d"}
)

// Find returns the slash-separated names of the files below root that may hold credentials. It needs a temporary folder in scratch.
func Find(ctx context.Context, root, scratch string, skip func(path string) bool) (names []string, err error) {
	statuses := map[string]repository.Status{}
	// unlisted is the status of a file that git does not list.
	unlisted := repository.Untracked
	err = filepath.WalkDir(root, func(file string, d fs.DirEntry, err error) error {
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		skipped := file != root && skip(file)
		switch {
		case skipped && d.IsDir():
			return fs.SkipDir
		case skipped:
		case d.IsDir() && (file == root || isRepository(file)):
			listed, err := repository.Statuses(ctx, file, scratch)
			if err != nil {
				unlisted = repository.Ignored // without git's word, any file may be
			}
			maps.Copy(statuses, listed)
		case !d.IsDir():
			name, _ := filepath.Rel(root, file)
			status, listed := statuses[file]
			if !listed {
				status = unlisted
			}
			if MayBeIn(root, filepath.ToSlash(name), status) {
				names = append(names, filepath.ToSlash(name))
			}
		}
		return nil
	})
	return names, err
}

func isRepository(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

// MayBeIn reports whether the file with a slash-separated name below root may hold credentials. What git tracks is shared
// already. What it ignores is suspect for its name or its content, and any other file only for both.
func MayBeIn(root, name string, status repository.Status) bool {
	if status == repository.Tracked {
		return false
	}
	folder, base := path.Split(strings.ToLower(name))
	isIn := func(folders []string) bool {
		return slices.ContainsFunc(folders, func(f string) bool { return strings.Contains("/"+folder, "/"+f+"/") })
	}
	isCode, isExample := slices.Contains(codeExtensions, path.Ext(base)), slices.Contains(exampleExtensions, path.Ext(base))
	named := !isCode && !isExample && (isIn(credentialFolders) || matchesAny(namePatterns, base))
	file := filepath.Join(root, name)
	switch {
	case isIn(dependencyFolders):
		// A package may need any of its files. Only a person's own settings, which are hidden files, are suspect.
		return named && base[0] == '.' && showsCredential(file, false)
	case status == repository.Ignored:
		return named || showsCredential(file, isCode)
	}
	// A visible file with such a name may well be the task's own code or data.
	return named && showsCredential(file, base[0] != '.')
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

// showsCredential searches the start of a text file. Code and long files often only mention a password, so there a value must
// look real.
func showsCredential(file string, mustLookReal bool) bool {
	const maxSearched, maxSettings = 1 << 20, 16 << 10
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return false
	}
	f, err := os.Open(file)
	if err != nil {
		return false // nor can it be stored
	}
	defer func() { _ = f.Close() }()
	text, _ := io.ReadAll(io.LimitReader(f, maxSearched))
	switch {
	case bytes.IndexByte(text, 0) >= 0:
		return false
	case mustLookReal || len(text) > maxSettings:
		return len(secrets.Exposures(string(text))) > 0
	}
	_, kinds := secrets.Mask(string(text))
	return len(kinds) > 0
}
