package fact

import (
	"slices"
	"testing"
)

func TestAKindMustSayWhatBecomesOfIt(t *testing.T) {
	Declare("taken", Unowned[int](), Pushed, Exported)
	t.Cleanup(func() { clear(declared) })
	for name, declare := range map[string]func(){
		"no erasure": func() { Declare("a", Erasure[int]{}, Pushed, Exported) },
		"no push":    func() { Declare("b", Unowned[int](), 0, Exported) },
		"no export":  func() { Declare("c", Unowned[int](), Pushed, 0) },
		"twice":      func() { Declare("taken", Unowned[int](), Pushed, Exported) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("it was declared")
				}
			}()
			declare()
		})
	}
}

func TestAnUndeclaredKindBelongsToItsKey(t *testing.T) {
	if got := Lookup("unknown").References("attempt", []byte(`{"a":1}`)); !slices.Equal(got.Owners, []string{"attempt"}) {
		t.Errorf("got %+v", got)
	}
}
