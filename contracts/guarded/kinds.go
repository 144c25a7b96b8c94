package guarded

import "github.com/ebo/ebo/contracts/fact"

// Fact has the session's id as its key.
var Fact = fact.Declare("guard", fact.OwnedByKey[Entry](), fact.Pushed, fact.NotExported)
