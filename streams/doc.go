// Package streams is the client's side of ebo's use of NATS: the log with its hash chains, the roles,
// and the queries that readers send to the views. The embedded server is in the subpackage server.
//
// The log is one JetStream stream. A message is on disk once its append has returned, a position is
// a stream sequence number, and a read of a damaged log fails with [ErrDamaged]. docs/design.md gives
// the format of the messages.
package streams
