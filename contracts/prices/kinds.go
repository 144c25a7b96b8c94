package prices

import "github.com/ebo/ebo/contracts/fact"

// FactTable holds the price table. The latest fact applies to every attempt.
var FactTable = fact.Declare("prices", fact.Unowned[Fact](), fact.NotPushed, fact.NotExported)
