// Package harbor reads the trial folders of Harbor. A folder is one attempt: its
// result.json gives the task, the reward and any exception, and the files that the
// agent left in it are read by the adapters of their own formats.
//
// It follows the models TrialResult and TrialPaths of Harbor's source, with single
// and multi-step trials. It was not checked against a trial that Harbor wrote.
//
// A trial that is still running has no result.json, so it is not recognised yet.
package harbor
