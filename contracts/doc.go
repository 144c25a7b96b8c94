// Package contracts holds what crosses a boundary in ebo: the uniform events,
// attempt rows and assertions that users read, the subjects and facts of the
// log, and the interface that a harness's adapter implements.
//
// It imports no other folder of the project, and reads no files. JSON field names here are a
// promise to users' scripts: fields are added, never renamed or removed.
package contracts
