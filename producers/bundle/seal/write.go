package seal

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/bundle/keys"
	"github.com/ebo/ebo/producers/bundle/scrub"
	"github.com/ebo/ebo/streams"
)

// Options describe a bundle that is to be written.
type Options struct {
	// Out is a folder, or a file that ends in .tar.gz or .tgz. If it is empty, the bundle is written and checked, and then discarded.
	Out, Kind string
	Policy    Policy
	// Signer is nil for a bundle without a signature.
	Signer *keys.Signer
	// Ebo is the version of the program.
	Ebo string
	// Salt is the secret that pseudonyms are made with. Bundles with the same salt have the same pseudonyms. The default is random.
	Salt string
	// About holds the ids that the bundle is about, such as a commit. They are not
	// removed, even if an environment variable holds them.
	About []string
}

// Writer builds a bundle in a hidden folder in or beside its destination. Its memory does not grow with the files.
type Writer struct {
	Options
	// Scrubber sanitizes by the policy, and counts what the manifest will say was removed.
	Scrubber *scrub.Scrubber
	// Extractors goes into the manifest.
	Extractors map[string]string

	workDir string
	// entries is a temporary file of the manifest's entries so far.
	entries *os.File
	files   int
	bytes   int64
}

// Result is what a writer made.
type Result struct {
	// ID is the SHA-256 of the manifest. Like Out, it is empty if nothing was kept.
	ID    string `json:"bundle,omitzero"`
	Out   string `json:"out,omitzero"`
	Head  `json:",inline"`
	KeyID string `json:"keyId,omitzero"`
	Files int    `json:"files"`
	Bytes int64  `json:"bytes"`
}

// Create starts a bundle. Its destination must not exist, or must be an empty folder.
func Create(o Options) (_ *Writer, err error) {
	parent := os.TempDir()
	if o.Out != "" {
		if o.Out, err = destinationPath(o.Out); err != nil {
			return nil, err
		}
		if parent, err = checkVacant(o.Out, ""); err != nil {
			return nil, err
		}
	}
	o.Salt = cmp.Or(o.Salt, rand.Text())
	w := &Writer{Options: o, Extractors: map[string]string{"secret-rules": scrub.Version}}
	w.Scrubber = o.Policy.Scrubber(o.Salt, o.About...)
	if w.workDir, err = os.MkdirTemp(parent, ".ebo-export-"); err != nil {
		return nil, fmt.Errorf("write in %s: %w", parent, errors.Unwrap(err))
	}
	w.entries, err = os.Create(filepath.Join(w.workDir, "listed"))
	if err == nil {
		err = os.Mkdir(w.path(""), 0o700)
	}
	if err != nil {
		w.Discard()
		return nil, err
	}
	return w, nil
}

func (w *Writer) path(name string) string {
	return filepath.Join(w.workDir, "bundle", filepath.FromSlash(name))
}

// Discard removes the temporary files. It does not touch a finished bundle.
func (w *Writer) Discard() {
	_ = w.entries.Close()
	_ = os.RemoveAll(w.workDir)
}

// Written returns the files so far.
func (w *Writer) Written() fs.FS { return os.DirFS(w.path("")) }

// WriteText adds a text of any length, which it sanitizes unless the bundle is internal.
func (w *Writer) WriteText(name, text string) error {
	if w.Policy.Class != contracts.ShareInternal {
		text = w.Scrubber.Document(text)
	}
	return w.Write(name, func(out io.Writer) error {
		_, err := io.WriteString(out, text)
		return err
	})
}

// WriteJSON adds a value as it is. See [scrub.Scrubber.JSON] for one that is not sanitized yet.
func (w *Writer) WriteJSON(name string, value any) error {
	data, err := streams.Encode(value)
	if err == nil {
		err = (*jsontext.Value)(&data).Indent(jsontext.WithIndent("  "))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return w.Write(name, func(out io.Writer) error {
		_, err := out.Write(append(data, '\n'))
		return err
	})
}

// Write adds a file with the bytes that write produces. Unless the bundle is internal, it then reads the file
// back, and fails if the file holds anything that sanitizing should have removed.
func (w *Writer) Write(name string, write func(io.Writer) error) error {
	if err := checkPath(name); err != nil {
		return err
	}
	entry, err := w.store(name, w.Policy.MaxArtifactBytes, write)
	if err == nil && w.Policy.Class != contracts.ShareInternal {
		err = w.readBack(name)
	}
	if err != nil {
		return err
	}
	line, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	separator := ","
	if w.files == 0 {
		separator = ""
	}
	w.files++
	w.bytes += entry.Bytes
	_, err = fmt.Fprintf(w.entries, "%s\n    %s", separator, line)
	return err
}

func (w *Writer) store(name string, limit int64, write func(io.Writer) error) (File, error) {
	if err := os.MkdirAll(filepath.Dir(w.path(name)), 0o700); err != nil {
		return File{}, err
	}
	file, err := os.OpenFile(w.path(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return File{}, err
	}
	sum := sha256.New()
	counted := &limitedWriter{Writer: io.MultiWriter(file, sum), limit: limit}
	buffered := bufio.NewWriterSize(counted, 32<<10)
	err = cmp.Or(write(buffered), buffered.Flush(), file.Close())
	if counted.n > limit {
		err = fmt.Errorf("%s is larger than the policy's maxArtifactBytes of %d; raise that, or lower maxStringBytes", name, limit)
	}
	return File{name, counted.n, hex.EncodeToString(sum.Sum(nil))}, err
}

// limitedWriter counts bytes, and fails once they exceed a limit.
type limitedWriter struct {
	io.Writer
	n, limit int64
}

func (b *limitedWriter) Write(p []byte) (int, error) {
	b.n += int64(len(p))
	if b.n > b.limit {
		return 0, io.ErrShortWrite
	}
	return b.Writer.Write(p)
}

func (w *Writer) readBack(name string) error {
	if kind := w.Scrubber.Scan(name); kind != "" {
		return fmt.Errorf("the name of the bundle's file number %d would hold %s", w.files+1, kind.Phrase())
	}
	if err := scanFile(w.Scrubber, w.Written(), name); err != nil {
		return fmt.Errorf("the read-back scan refused the bundle: %w", err)
	}
	return nil
}

// Finish writes the manifest and the seal, and moves the bundle to its destination.
func (w *Writer) Finish() (*Result, error) {
	defer w.Discard()
	class := w.Policy.Class
	sealed := &Result{Files: w.files, Bytes: w.bytes, Head: Head{
		Schema: Schema, Kind: w.Kind, Class: class, ShareSafe: class == contracts.SharePublic,
		Created: contracts.TimeOf(time.Now().Truncate(time.Second)),
		Ebo:     w.Ebo, Extractors: w.Extractors, Policy: w.Policy.summary(w.Salt), Removed: w.Scrubber.Removed(),
	}}
	manifest, err := w.store(ManifestFile, maxManifest, func(out io.Writer) error { return w.writeManifest(out, sealed.Head) })
	if err != nil {
		return nil, err
	}
	s := seal{Manifest: manifest.SHA256}
	if w.Signer != nil {
		s.sign(w.Signer)
	}
	sealed.KeyID = s.KeyID
	if class != contracts.ShareInternal {
		if err := w.readBack(ManifestFile); err != nil {
			return nil, err
		}
	}
	err = os.WriteFile(w.path(sealFile), s.encode(), 0o600)
	if err != nil || w.Out == "" {
		return sealed, err
	}
	sealed.ID, sealed.Out = s.Manifest, w.Out
	return sealed, w.publish()
}

func (w *Writer) writeManifest(out io.Writer, head Head) error {
	data, err := json.Marshal(head, json.Deterministic(true), jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	entries := io.NewSectionReader(w.entries, 0, maxManifest)
	_, err = io.Copy(out, io.MultiReader(bytes.NewReader(bytes.TrimSuffix(data, []byte("\n}"))),
		bytes.NewBufferString(",\n  \"files\": ["), entries, bytes.NewBufferString("\n  ]\n}\n")))
	return err
}
