package query

import (
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
)

// Export streams all that is known of some attempts, for a bundle.
const Export Query[export.Request, export.Piece] = contracts.QuerySubjects + "dossiers"
