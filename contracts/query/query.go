// Package query declares every question that a node answers: its subject, the type of its request,
// and the type of its rows. Clients send one with streams.Ask, and the projectors answer it.
package query

// Query is the subject of a request, with the types of the request and of the
// rows that answer it.
//
// The answer is a stream of JSON lines, one for each row, which is split over as many messages as it needs.
// So a row may have any size, and a query with one large result simply has one row.
type Query[Request, Row any] string
