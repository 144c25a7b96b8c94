package importer

import (
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/internal/logtest"
	"github.com/ebo/ebo/streams"
)

func TestNothingIsAddedToASourceThatIsBeingErased(t *testing.T) {
	f := newFixture(t)
	for _, name := range []string{"erased", "reused"} {
		f.write(name+"/toy.manifest", name+"\n")
		f.write(name+"/records", lines(0, 2))
	}
	im := f.importer()
	f.run(im)
	subject := func(name string) string { return latestTail(im.cachedTails(f.path(name))).Subject }
	id := func(name string) string { return contracts.SourceID(subject(name)) }
	// The messages are still there, as they are until the node has removed them.
	logtest.Check(t, streams.Append(t.Context(), im.Log, contracts.FactDerivedErasure, contracts.GlobalKey, contracts.Erasure{
		Time: 1, Sessions: []string{contracts.SessionID("toy", "erased")}, Sources: []string{id("erased/records"), id("reused/records")},
	}))
	im.erased.expire()
	f.appendTo("erased/records", lines(2, 3))
	f.appendTo("reused/records", lines(2, 3))
	if skipped := f.run(im).Skipped; len(skipped) == 0 {
		t.Error("nothing is reported")
	}
	for name, want := range map[string]string{"erased/records": lines(0, 2), "reused/records": lines(0, 3)} {
		tail, err := im.Log.Tail(t.Context(), subject(name))
		if err != nil || tail.Size != int64(len(want)) {
			t.Errorf("%s has %d bytes, want %d: %v", name, tail.Size, len(want), err)
		}
	}
}
