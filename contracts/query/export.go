package query

import (
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
)

// Export gives the dossiers.
const Export Query[export.Request, export.Piece] = contracts.QuerySubjects + "dossiers"
