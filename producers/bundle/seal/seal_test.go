package seal

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/config"
	"github.com/ebo/ebo/producers/bundle/keys"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func signer(id string, seed byte) *keys.Signer {
	return &keys.Signer{ID: id, Key: ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize))}
}

func sample(t testing.TB, name string, by *keys.Signer) string {
	w, err := Create(Options{Out: filepath.Join(t.TempDir(), name), Kind: "sample", Policy: DefaultPolicy(), Signer: by})
	check(t, err)
	check(t, w.WriteText("logs/test.txt", "FAIL in /home/ana/shop\n"))
	check(t, w.WriteJSON("run.json", map[string]int{"checks": 2}))
	sealed, err := w.Finish()
	check(t, err)
	return sealed.Out
}

func load(t testing.TB, dir string) fstest.MapFS {
	files := fstest.MapFS{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = &fstest.MapFile{}
			files[name].Data, err = os.ReadFile(filepath.Join(dir, name))
		}
		return err
	}))
	return files
}

func failed(v *Verification) (names []string) {
	for _, c := range v.Checks {
		if !c.OK {
			names = append(names, c.Name)
		}
	}
	return names
}

func TestAnyChangedByteFailsVerification(t *testing.T) {
	files := load(t, sample(t, "b", signer("lab", 1)))
	if v := Read(files).Verify(t.Context(), nil, nil); !v.OK || v.Signer.Established || v.ShareSafety.Status != ShareSafe {
		t.Fatalf("%+v", v)
	}
	for name, file := range files {
		for i, was := range slices.Clone(file.Data) {
			for _, other := range []byte{was ^ 1, was ^ 0x20, '\t'} {
				file.Data[i] = other
				if Read(files).Verify(t.Context(), nil, nil).OK {
					t.Fatalf("%s passes with %q for %q at byte %d", name, other, was, i)
				}
			}
			file.Data[i] = was
		}
	}
}

// reseal does what anyone can do to a bundle: it makes the seal fit the manifest, without a signature.
func reseal(files fstest.MapFS, from, to string) {
	manifest := bytes.Replace(files[ManifestFile].Data, []byte(from), []byte(to), 1)
	sum := sha256.Sum256(manifest)
	files[ManifestFile] = &fstest.MapFile{Data: manifest}
	files[sealFile] = &fstest.MapFile{Data: (&seal{Manifest: hex.EncodeToString(sum[:])}).encode()}
}

func TestEachFaultFailsItsCheck(t *testing.T) {
	whole := load(t, sample(t, "b", nil))
	for want, spoil := range map[string]func(fstest.MapFS){
		"":                     func(files fstest.MapFS) { reseal(files, "", "") },
		"files":                func(files fstest.MapFS) { delete(files, "run.json") },
		"manifest":             func(files fstest.MapFS) { delete(files, sealFile) },
		"no-added-files":       func(files fstest.MapFS) { files["logs/.more"] = &fstest.MapFile{} },
		"paths":                func(files fstest.MapFS) { files["link"] = &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte("..")} },
		"paths no-added-files": func(files fstest.MapFS) { reseal(files, `"run.json"`, `"../run.json"`) },
		"scan": func(files fstest.MapFS) {
			before := sha256.Sum256(files["run.json"].Data)
			files["run.json"] = &fstest.MapFile{Data: []byte(`["ana@example.io"]`)}
			after := sha256.Sum256(files["run.json"].Data)
			reseal(files, hex.EncodeToString(before[:]), hex.EncodeToString(after[:]))
		},
	} {
		files := maps.Clone(whole)
		spoil(files)
		v := Read(files).Verify(t.Context(), nil, nil)
		if got := strings.Join(failed(v), " "); got != want || v.OK != (want == "") || (v.ShareSafety.Status == ShareSafe) != v.OK {
			t.Errorf("want the failure of %q, got %+v", want, v)
		}
	}
}

func TestATrustStoreDecidesWhoHasSigned(t *testing.T) {
	trusted := &keys.Store{}
	check(t, trusted.Trust("lab", signer("", 1).Public()))
	check(t, trusted.Trust("old", signer("", 2).Public()))
	check(t, trusted.Trust("old-again", signer("", 2).Public()))
	check(t, trusted.Revoke("old"))
	for by, want := range map[*keys.Signer]string{
		signer("lab", 1): "", nil: "no signature", signer("lab", 3): "unknown", signer("other", 1): "unknown",
		signer("old", 2): "revoked", signer("old-again", 2): "revoked",
	} {
		v := Read(os.DirFS(sample(t, "b", by))).Verify(t.Context(), trusted, nil)
		if v.OK != (want == "") || v.Signer.Established != v.OK || !v.OK && !strings.Contains(v.Err().Error(), want) {
			t.Errorf("want %q, got %+v", want, v)
		}
	}
}

func TestARefusedFileLeavesNothingAndIsNamedWithoutItsValue(t *testing.T) {
	for name, c := range map[string]struct{ content, want string }{
		"a.jsonl": {"{}\n" + `{"x":[{"text":"the Heron Lake"}]}`, `a.jsonl:2 holds one of the policy's sensitiveValues at "/x/0/text"`},
		"a.json":  {`{"labels":{"heron@example.org":1}}`, `a.json holds an e-mail address at "/labels"`},
		"a.txt":   {"\n\nsee /home/heron", "a.txt:3 holds a home path"},
		"a.html":  {"<p>heron&#32;lake</p>", "a.html:1 holds one of"},
		"big.txt": {strings.Repeat("heron ", 20), "big.txt is larger than the policy's maxArtifactBytes of 100"},
		"../out":  {"", "leaves the bundle"},
	} {
		dir, policy := t.TempDir(), Policy{Class: contracts.SharePartner, MaxArtifactBytes: 100, SensitiveValues: []string{"heron lake"}}
		w, err := Create(Options{Out: filepath.Join(dir, "new", "b"), Policy: policy})
		check(t, err)
		err = w.Write(name, func(out io.Writer) error { _, err := io.WriteString(out, c.content); return err })
		w.Discard()
		if left, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(strings.ToLower(err.Error()), "heron") || len(left) > 0 {
			t.Errorf("%s: %v, which left %v", name, err, left)
		}
	}
}

func archiveOf(t testing.TB, headers ...*tar.Header) []byte {
	var data bytes.Buffer
	zipped := gzip.NewWriter(&data)
	archive := tar.NewWriter(zipped)
	for _, header := range headers {
		check(t, archive.WriteHeader(header))
	}
	check(t, archive.Close())
	check(t, zipped.Close())
	return data.Bytes()
}

func verifyArchive(t testing.TB, data []byte) *Verification {
	path := filepath.Join(t.TempDir(), "b.tar.gz")
	check(t, os.WriteFile(path, data, 0o600))
	b, err := Open(path)
	check(t, err)
	defer b.Close()
	return b.Verify(t.Context(), nil, nil)
}

func TestAnArchiveIsCheckedToItsEndAndUnpacksNothingElsewhere(t *testing.T) {
	path := sample(t, "b.tar.gz", signer("lab", 1))
	good, err := os.ReadFile(path)
	check(t, err)
	if v := verifyArchive(t, good); !v.OK || !Recognise(path, false) {
		t.Errorf("%+v", v)
	}
	for want, data := range map[string][]byte{
		"leaves the bundle": archiveOf(t, &tar.Header{Name: "../escaped"}),
		"no ordinary file":  archiveOf(t, &tar.Header{Name: "b/link", Typeflag: tar.TypeSymlink, Linkname: "."}),
		"exists":            archiveOf(t, &tar.Header{Name: "b/twice"}, &tar.Header{Name: "b/./twice"}),
		"damaged":           good[:len(good)-2],
		"changed":           append(slices.Clone(good), archiveOf(t)...),
		"neither":           []byte("text"),
	} {
		if v := verifyArchive(t, data); v.OK || !strings.Contains(v.Err().Error(), want) {
			t.Errorf("want %q, got %+v", want, v)
		}
	}
}

func TestAnyChangedByteOfAnArchiveFailsVerification(t *testing.T) {
	path := sample(t, "b.tar.gz", signer("lab", 1))
	data, err := os.ReadFile(path)
	check(t, err)
	for i, was := range slices.Clone(data) {
		for bit := range 8 {
			data[i] = was ^ 1<<bit
			if checkHeader(bytes.NewReader(data)) == nil {
				t.Fatalf("it passes with bit %d of byte %d changed", bit, i)
			}
		}
		if i < headerSize && verifyArchive(t, data).OK {
			t.Fatalf("it is verified with byte %d changed", i)
		}
		data[i] = was
	}
}

func TestARenamedRepackedOrDamagedBundleIsRecognised(t *testing.T) {
	dir := sample(t, "b", signer("lab", 1))
	var data bytes.Buffer
	zipped := gzip.NewWriter(&data)
	archive := tar.NewWriter(zipped)
	check(t, cmp.Or(archive.AddFS(os.DirFS(dir)), archive.Close(), zipped.Close()))
	if v := verifyArchive(t, data.Bytes()); !v.OK || !Recognise(v.Path, true) {
		t.Errorf("packed again: %+v", v)
	}
	renamed := filepath.Join(t.TempDir(), "b.tar(1).gz")
	check(t, cmp.Or(os.Rename(sample(t, "b.tar.gz", nil), renamed), os.Truncate(renamed, 200), os.Remove(filepath.Join(dir, ManifestFile))))
	if !Recognise(renamed, false) || !Recognise(dir, false) || Recognise(filepath.Join(dir, "logs"), true) {
		t.Error("a damaged bundle is not told from other files")
	}
}

func TestAnEmptyFolderIsFilledAndNotReplaced(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for _, out := range []string{"-", "b.zip", "b.TAR"} {
		if _, err := Create(Options{Out: out}); err == nil || !strings.Contains(err.Error(), ".tar.gz") {
			t.Errorf("%s: %v", out, err)
		}
	}
	w, err := Create(Options{Out: ".", Policy: DefaultPolicy()})
	check(t, err)
	check(t, w.WriteText("logs/test.txt", "ok"))
	_, err = w.Finish()
	check(t, err)
	if v := Read(os.DirFS(".")).Verify(t.Context(), nil, nil); !v.OK {
		t.Errorf("%+v", v)
	}
}

// Whatever a policy's file has, it is refused or within its limits, and what it names is then removed.
func FuzzPolicy(f *testing.F) {
	f.Add(`{"sharingClass":"Partner","maxArtifactBytes":1000,"maxStringBytes":64,"sensitiveValues":["heron lake","a\nb\\c"]}`)
	f.Add("\ufeffsharingClass: public\r\nsensitiveValues:\r\n  - 12345\r\n")
	f.Add(`{"maxStringBytes":-1,"sensitiveValues":[""," "]}`)
	f.Fuzz(func(t *testing.T, file string) {
		p := DefaultPolicy()
		if config.Parse("policy.json", []byte(file), &p, p.check) != nil {
			return
		}
		if !slices.Contains(contracts.SharingClasses(), p.Class) || p.MaxArtifactBytes < 1 || p.MaxStringBytes < 1 {
			t.Fatalf("accepted %+v", p)
		}
		s := p.Scrubber("salt")
		for _, value := range p.SensitiveValues {
			text := "( " + value + " )"
			if clean := s.Text(text); clean == text || len(clean) > p.MaxStringBytes || s.Scan(clean) != "" {
				t.Fatalf("%q became %q", text, clean)
			}
		}
	})
}
