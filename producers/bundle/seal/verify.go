package seal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/bundle/keys"
	"github.com/ebo/ebo/producers/bundle/scrub"
	"github.com/ebo/ebo/streams"
)

// Verification is what the checks of a bundle found.
type Verification struct {
	OK     bool                   `json:"ok"`
	Path   string                 `json:"path"`
	Bundle string                 `json:"bundle,omitzero"`
	Kind   string                 `json:"kind,omitzero"`
	Class  contracts.SharingClass `json:"sharingClass,omitzero"`
	// Checks holds the checks that were made. The contents of a bundle that is not intact are not checked.
	Checks      []Check `json:"checks"`
	Signer      Signer  `json:"signer"`
	ShareSafety Safety  `json:"shareSafety"`
}

// Check is one named check.
type Check struct {
	Name    string `json:"name"`
	OK      bool   `json:"ok"`
	Message string `json:"message"`
}

// Signer says who signed a bundle. Anyone can claim a key's id, so only a trust store establishes the signer.
type Signer struct {
	Established bool   `json:"established"`
	KeyID       string `json:"keyId,omitzero"`
	Fingerprint string `json:"fingerprint,omitzero"`
	Message     string `json:"message"`
}

// Safety says whether a bundle may be handed on.
type Safety struct {
	Status  string   `json:"status"`
	Reasons []string `json:"reasons"`
}

// The statuses of [Safety].
const (
	// ShareSafe is the status of a public bundle that passes. Scanned is that of a
	// bundle with free text in which the scan has found nothing.
	ShareSafe     = "share-safe"
	Scanned       = "scanned"
	NotShareSafe  = "not-share-safe"
	SafetyUnknown = "unknown"
)

// Problems collects what one check finds. It keeps the first few.
type Problems struct {
	first []string
	more  int
}

// Add notes a problem, unless it is nil.
func (p *Problems) Add(problem error) {
	const maxKept = 5
	switch {
	case problem == nil:
	case len(p.first) < maxKept:
		p.first = append(p.first, contracts.Clip(problem.Error(), 400))
	default:
		p.more++
	}
}

// Addf formats a problem.
func (p *Problems) Addf(format string, v ...any) { p.Add(fmt.Errorf(format, v...)) }

// Err returns the problems as one, or nil.
func (p *Problems) Err() error {
	switch text := strings.Join(p.first, "; "); {
	case p.more > 0:
		return fmt.Errorf("%s; and %d more", text, p.more)
	case text != "":
		return errors.New(text)
	}
	return nil
}

// Add records a check. If problem is nil, the check has passed, and passed is its message.
func (v *Verification) Add(name, passed string, problem error) {
	check := Check{name, problem == nil, passed}
	if problem != nil {
		v.OK = false
		check.Message = problem.Error()
	}
	v.Checks = append(v.Checks, check)
}

// Unsafe records a reason not to share the bundle.
func (v *Verification) Unsafe(reason string) {
	v.ShareSafety = Safety{NotShareSafe, append(v.ShareSafety.Reasons, reason)}
}

// Err names the first check that failed.
func (v *Verification) Err() error {
	if i := slices.IndexFunc(v.Checks, func(c Check) bool { return !c.OK }); i >= 0 {
		return fmt.Errorf("the bundle fails the check %q: %s", v.Checks[i].Name, v.Checks[i].Message)
	}
	return nil
}

// Contents adds the checks that are particular to a kind of bundle. It is called only for a bundle that is intact.
type Contents func(context.Context, *Bundle, *Verification)

// Verify makes all checks. The trust store may be nil, and so may contents.
func (b *Bundle) Verify(ctx context.Context, trusted *keys.Store, contents Contents) *Verification {
	v, intact := b.check(ctx, trusted, contents)
	if !intact || b.Class == contracts.ShareInternal {
		return v
	}
	found := b.scan(ctx)
	v.Add("scan", "no pattern for credentials, environment values, e-mail addresses, home paths or images matches", found.Err())
	switch {
	case found.Err() != nil:
		v.Unsafe("the scan found what should have been removed")
	case v.ShareSafety.Status == SafetyUnknown && b.Class == contracts.SharePublic:
		v.ShareSafety.Status = ShareSafe
	case v.ShareSafety.Status == SafetyUnknown:
		v.ShareSafety = Safety{Scanned, []string{"it has free text, in which no scan can find every secret or name"}}
	}
	return v
}

// scan scans the files on all cores.
func (b *Bundle) scan(ctx context.Context) (found Problems) {
	var mu sync.Mutex
	progress := streams.Progress{Task: "scanning", Total: uint64(len(b.Files))}
	problems := make([]error, len(b.Files))
	scrub.New(scrub.Options{}).InParallel(len(b.Files), func(scanner *scrub.Scrubber, i int) {
		if ctx.Err() != nil {
			return
		}
		problems[i] = scanFile(scanner, b, b.Files[i].Path)
		mu.Lock()
		defer mu.Unlock()
		progress.Done++
		streams.Report(ctx, progress)
	})
	for _, problem := range append(problems, ctx.Err()) {
		found.Add(problem)
	}
	return found
}

// Check is [Bundle.Verify] without the scan for secrets. It is for a caller that imports a bundle and does not pass it on.
func (b *Bundle) Check(ctx context.Context, trusted *keys.Store, contents Contents) *Verification {
	v, _ := b.check(ctx, trusted, contents)
	return v
}

func (b *Bundle) check(ctx context.Context, trusted *keys.Store, contents Contents) (v *Verification, intact bool) {
	v = &Verification{OK: true, Path: b.path, Signer: Signer{Message: notEstablished}, ShareSafety: Safety{Status: SafetyUnknown}}
	if errors.Is(b.manifestErr, errUnsafePath) {
		v.Add("paths", "", b.manifestErr)
	} else if b.manifestErr != nil {
		v.Add("manifest", "", b.manifestErr)
	}
	if !v.OK {
		return v, false
	}
	v.Bundle, v.Kind, v.Class = b.ID, b.Kind, b.Class
	if b.Class == contracts.ShareInternal {
		v.Unsafe("an internal bundle is not sanitized")
	}
	s, err := b.readSeal()
	v.Add("manifest", "it has the digest that its seal gives", err)
	b.checkFiles(ctx, v)
	intact = v.OK
	if err == nil {
		v.checkSigner(s, trusted)
	}
	if intact && contents != nil {
		contents(ctx, b, v)
	}
	return v, intact
}

func (b *Bundle) readSeal() (s seal, err error) {
	data, err := readFile(b.files, sealFile, maxSeal)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return s, errors.New(sealFile + " is missing")
	case err != nil:
		return s, err
	case json.Unmarshal(data, &s) != nil || !bytes.Equal(s.encode(), data):
		return s, errors.New(sealFile + " has changed")
	case s.Manifest != b.ID:
		return s, errors.New(ManifestFile + " has changed since it was sealed")
	}
	return s, nil
}

func (b *Bundle) checkFiles(ctx context.Context, v *Verification) {
	var paths, changed, added Problems
	if len(b.index) != len(b.Files) {
		paths.Addf("the manifest lists a path twice")
	}
	for _, f := range b.Files {
		if err := checkPath(f.Path); err != nil {
			paths.Add(err)
			continue
		}
		file, err := b.Open(f.Path)
		if err == nil {
			_, err = io.Copy(io.Discard, file)
			_ = file.Close()
		}
		if errors.Is(err, fs.ErrNotExist) {
			err = errors.New(f.Path + " is missing")
		}
		changed.Add(err)
		if ctx.Err() != nil {
			changed.Add(ctx.Err())
			break
		}
	}
	added.Add(fs.WalkDir(b.files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch _, listed := b.index[name]; {
		case err != nil || entry.IsDir():
		case !entry.Type().IsRegular():
			paths.Addf("the path %.100q %w", name, errUnsafePath)
		case !listed && name != ManifestFile && name != sealFile:
			added.Addf("%.100q was added", name)
		}
		return err
	}))
	v.Add("paths", "every path stays inside the bundle", paths.Err())
	v.Add("files", fmt.Sprintf("all %d are there, and have their digests", len(b.Files)), changed.Err())
	v.Add("no-added-files", "there is no file that the manifest does not list", added.Err())
}

const notEstablished = "the signer is not established"

func (v *Verification) checkSigner(s seal, trusted *keys.Store) {
	if !s.isSigned() {
		v.Signer.Message += ": the bundle has no signature"
		if trusted != nil && !trusted.AcceptUnsigned {
			v.Add("signature", "", errors.New("the bundle has no signature, and a trust store asks for one"))
		}
		return
	}
	key, err := s.key()
	v.Add("signature", "it is that of this manifest", err)
	if err != nil {
		return
	}
	v.Signer.KeyID, v.Signer.Fingerprint = s.KeyID, key.Fingerprint()
	if trusted == nil {
		v.Signer.Message += fmt.Sprintf(": the bundle names the key %.100q, and there is no trust store", s.KeyID)
		return
	}
	err = trusted.CheckTrusted(s.KeyID, key)
	v.Add("trusted-key", "the key is active in the trust store", err)
	if err == nil && v.OK {
		v.Signer.Established = true
		v.Signer.Message = fmt.Sprintf("signed with the trusted key %.100q", s.KeyID)
	}
}
