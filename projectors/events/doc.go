// Package events is the first projector. It turns the native bytes in the log into normalized events, and
// lets the other projectors and the queries read them one attempt at a time.
//
// One rule shapes the package: ingesting a source never undoes what another source gave. Each source's
// events are stored as they are. Reading an attempt then decides which of them count, from the content
// of the sources alone, so the order in which the sources arrived changes no answer.
//
// # Files
//
//	ingest_*    writes the view, one log message at a time
//	attempt_*   opens one attempt, reconciles its sources, and yields its events
//	search_*    finds text in events, and in what their records have beyond that
//	reread_*    reads records from the log again, for the whole texts that events have cut
//	live_*      gives a tail the events that have newly arrived
//	export_*    says what an export needs of the log, and what an erasure must remove
//	mask_*      hides credentials from an analyst
//	query_*     answers the view's queries
//
// The other files are shared by these jobs. Start with tables.go, which lists all that is stored.
//
// # Terms
//
// A part is what one source holds of one session. It is the unit of storage and of reconciliation. A part has
// a summary ([part]), and for each log message a [block] of events and a [blockIndex] with the hashes
// of the records and of the native keys. A source can have three kinds of part for one session:
//
//   - the ordinary part has the session's own records in the source's newest generation;
//   - the inherited part has the events that the session marks as copied from another session;
//   - a retained part has what all earlier generations had of either, combined.
//
// An attempt is a top-level session with its subagents' sessions (sessions.go). Two sessions are relatives
// if they may share history, as a fork and its parent do. Relatives usually belong to different attempts.
//
// # The way of a record
//
//  1. ingest_parse.go receives a message with a range of a source's bytes, splits them into records, and has the harness's
//     normalizer turn each into events. It writes nothing, and runs for different sources in parallel.
//  2. ingest_apply.go takes the parsed messages in the order of the log, and notes where their bytes lie. If a message starts
//     a new generation, ingest_retain.go first moves the old one into retained parts. ingest_records.go counts the records.
//  3. ingest_parts.go adds the events to the part of the session that the record names, and
//     ingest_relatives.go notes which other sessions may have the same history.
//  4. ingest_apply.go stores the parts, and the splitter's and the normalizer's state for the next message.
//     It marks the parts' attempts, and those of all relatives, as changed.
//  5. A later projector or a query calls [Events.Open] and then [Attempt.Events], which reconcile the parts as below.
//
// # Reconciling an attempt
//
// [Events.Open], in attempt_open.go, loads the parts of the attempt's sessions, sorts them best first, and takes these steps:
//
//  1. Marked history (attempt_history_marked.go): an inherited part is left out if the session that it was copied from is
//     present, or was erased.
//  2. Generations (attempt_generations.go): a file's retained parts are left out if a manifest vouches for its newest bytes.
//  3. Copies (attempt_copies.go): a part whose records are the first records of another part does not count.
//  4. Generations again: a file's retained part and its newest part become one, which has each record once, in its latest version.
//     attempt_align.go pairs the versions of a record, and attempt_combine.go chooses between them.
//  5. Marked history again: each remaining inherited part loses the events that count for another session.
//  6. Channels (attempt_channels.go): each kind of event is given to the best channel that has any.
//  7. attempt_describe.go and attempt_qualify.go fill in the attempt's row from the parts' summaries.
//
// [Attempt.Events], in attempt_sequence.go, goes on with single events:
//
//  8. Unmarked history (attempt_history_unmarked.go): a native key that several relatives have counts for only one of them.
//  9. Repeats (attempt_repeats.go): of a session's events with one native key, the highest revision counts.
//  10. attempt_merge.go merges the remaining events of all parts by time. attempt_sequence.go numbers them, pairs calls with
//     results, and derives file changes, test runs, commits and pull requests. attempt_repository.go lets each of the last two count once.
//     attempt_placeholders.go pairs by their order the calls and results whose ids a publisher has replaced.
//     attempt_summary.go finds the attempt's times, model and state,
//     and attempt_title.go its title.
//
// An attempt that was imported from a bundle has no native records, and skips all of this (attempt_imported.go).
//
// # A fork's history
//
// A fork repeats its parent's history in a file of its own, and that history must count only once.
//
// If the harness marks the copied events, they are stored in the fork's inherited part, and steps 1 and 5 apply. While
// the parent has any work in the log, or if it was imported from a bundle or erased, the whole inherited part is ignored. Otherwise the
// fork is the only evidence of that work, and the part counts, except for events that an earlier ancestor has. If several forks have
// inherited the same events, those count for the fork that has inherited the most, and in a tie for the smallest id.
//
// If the harness does not mark them ([contracts.Channel.CopiesHistory]), they are stored like the fork's own events, and
// step 8 recognises them by their native keys. Of the sessions that have a key, those that declare another of them as their parent
// give way. Of the rest, the key counts for the session that diverges first, and in a tie for the smallest id.
//
// Either way, the parent's arrival marks the fork's attempt as changed, because the two sessions are relatives.
//
// The cases in testdata give examples of each of these rules.
package events
