package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/runner/internal/credentials"
	"github.com/ebo/ebo/producers/runner/internal/repository"
	"github.com/ebo/ebo/producers/runner/internal/tree"
	"github.com/ebo/ebo/streams"
)

// The most that is stored of what a setup, and an agent, has changed. A setup can run again, so its limit is low.
const (
	maxSetupChanges = 64 << 20
	maxAgentChanges = 1 << 30
)

// The files in an attempt's folder that hold those changes.
const (
	setupArchive = "setup.tar"
	agentArchive = "agent.tar"
)

// folderPlaceholder stands for the attempt's folder, which is another one each time. No variable can have this name.
const folderPlaceholder = "attempt folder"

// workspaceRecord follows a workspace through an attempt, and stores what changes in it. If the setup or the agent leaves an
// unreadable file, it stores nothing, but does not fail the attempt.
type workspaceRecord struct {
	*attempt
	frozen, start *tree.Snapshot
	texts         *os.File
	changes       *tree.Changes
	final         study.FinalWorkspace
	readErr       error
}

func (w *workspaceRecord) close() { _ = w.texts.Close() }

func (w *workspaceRecord) snapshot(ctx context.Context, texts *os.File) (s *tree.Snapshot) {
	if w.readErr == nil {
		s, w.readErr = tree.TakeSnapshot(ctx, w.path(workspaceDir), texts)
	}
	return s
}

func (w *workspaceRecord) beforeSetup(ctx context.Context) {
	if len(w.task.Setup) > 0 {
		w.frozen = w.snapshot(ctx, nil)
	}
}

// afterSetup packs what the setup has changed, unless that is large, may hold credentials, or works only in this attempt's folder.
func (w *workspaceRecord) afterSetup(ctx context.Context) {
	if w.readErr == nil {
		w.texts, w.readErr = os.Create(w.path("texts"))
	}
	w.start = w.snapshot(ctx, w.texts)
	if w.frozen == nil || w.readErr != nil {
		return
	}
	changes := tree.Compare(w.frozen, w.start)
	w.frozen = nil
	mayHoldCredentials := func(name string) bool { return credentials.MayBeIn(w.path(workspaceDir), name, repository.Ignored) }
	if changes.Size() > maxSetupChanges || slices.ContainsFunc(changes.Written(), mayHoldCredentials) {
		w.final.RepeatSetup = true
		return
	}
	digest, used, err := w.pack(ctx, changes, tree.ByName, setupArchive)
	w.final.RepeatSetup = err != nil || len(used) > 0
	if !w.final.RepeatSetup {
		w.final.Setup = digest
	}
}

// pack writes changes to a file in the attempt's folder. The digest is empty if there are none.
func (w *workspaceRecord) pack(ctx context.Context, changes *tree.Changes, order tree.Order, name string) (digest string, used []string, err error) {
	if changes.Empty() {
		return "", nil, nil
	}
	digest, err = writeHashed(w.path(name), func(out io.Writer) (err error) {
		used, err = changes.Pack(ctx, out, order, w.placeholders(w.variables))
		return err
	})
	return digest, used, err
}

// placeholders returns those of the attempt's folder and of some variables.
func (a *attempt) placeholders(variables []string) []tree.Placeholder {
	all := []tree.Placeholder{{Name: folderPlaceholder, Value: a.dir, TextOnly: true}}
	for _, name := range variables {
		all = append(all, tree.Placeholder{Name: name, Value: os.Getenv(name)})
	}
	return all
}

// storeDiff stores what the agent has changed as a patch, for people to read.
func (w *workspaceRecord) storeDiff() (err error) {
	var (
		patch []byte
		diff  study.Diff
	)
	end := w.snapshot(w.graceCtx, nil)
	if w.readErr == nil {
		w.changes = tree.Compare(w.start, end)
		patch, diff.Files, w.readErr = w.changes.Patch(w.graceCtx)
	}
	if w.readErr != nil {
		w.Notice(fmt.Sprintf("%s has no diff: %v", w.fact.ID(), w.readErr))
		return nil
	}
	diff.Source, err = w.storeOutput("workspace.diff", patch)
	w.fact.Diff = &diff
	return err
}

// storeFinal stores all that it takes to make the final workspace again, or else records why it cannot.
func (w *workspaceRecord) storeFinal() error {
	missing := func(reason string) error {
		w.fact.Final = &study.FinalWorkspace{Missing: w.sanitize("its final workspace is not stored: " + reason)}
		w.Notice(fmt.Sprintf("%s cannot be verified again later, as %s.", w.fact.ID(), w.fact.Final.Missing))
		return nil
	}
	if w.readErr != nil {
		return missing(w.readErr.Error())
	}
	if size := w.changes.Size(); size > maxAgentChanges {
		return missing(fmt.Sprintf("the agent changed %s, and the limit is %s", humanize.IBytes(uint64(size)), humanize.IBytes(maxAgentChanges)))
	}
	digest, used, err := w.pack(w.graceCtx, w.changes, tree.ByTime, agentArchive)
	if err != nil {
		return missing(err.Error())
	}
	w.final.Agent = digest
	w.final.Variables = slices.DeleteFunc(used, func(name string) bool { return name == folderPlaceholder })
	w.fact.Final = &w.final
	err = w.storeArchives()
	if errors.Is(err, streams.ErrHoldsErasedText) {
		return missing("it holds a text that was erased")
	}
	w.restorable = err == nil
	return err
}

func (w *workspaceRecord) storeArchives() error {
	if w.final.Setup == "" && w.final.Agent == "" {
		return nil
	}
	// A fact names the blobs first. Otherwise a runner that is killed here would leave blobs that no erasure of the attempt finds.
	end := w.fact.End
	w.fact.End = nil
	err := w.appendFact()
	w.fact.End = end
	if err == nil && w.final.Setup != "" {
		err = w.putBlob(w.graceCtx, w.final.Setup, w.path(setupArchive))
	}
	if err == nil && w.final.Agent != "" {
		err = w.putBlob(w.graceCtx, w.final.Agent, w.path(agentArchive))
	}
	return err
}

// restore makes an ended attempt's final workspace again, in a new folder. A setup that has to run again stores its output
// under a name.
func (a *attempt) restore(ctx context.Context, setupOutput string) error {
	final := a.fact.Final
	for _, name := range final.Variables {
		if os.Getenv(name) == "" {
			return fmt.Errorf("its files held the value of %s, which is not stored; export that variable first", name)
		}
	}
	if err := a.unpack(ctx); err != nil {
		return err
	}
	if final.RepeatSetup {
		if err := a.setUp(ctx, setupOutput); err != nil {
			return err
		}
	}
	for _, digest := range []string{final.Setup, final.Agent} {
		if digest == "" {
			continue
		}
		archive := a.path("changes.tar")
		if err := a.fetchBlob(ctx, digest, archive); err != nil {
			return err
		}
		if err := tree.Apply(ctx, archive, a.path(workspaceDir), a.placeholders(final.Variables)); err != nil {
			return err
		}
	}
	return nil
}
