package fields

import "strings"

// Class is how a string may be shared.
type Class int

// The classes.
const (
	// Unlisted is the class of a field that the table does not list. Such a field is left out, and counted.
	Unlisted Class = iota
	// Own is one of ebo's ids, digests or words. Any other value in such a field is treated as a Name.
	Own
	// Name is a name that attempts and events are grouped by. In a public bundle it has no spaces.
	Name
	// Model is a model's Name, which may also be a title such as "Composer 2".
	Model
	// Person is a person's name, and Project a project's path. A public bundle has pseudonyms for them.
	Person
	Project
	// ID is a harness's or a provider's id. It becomes a pseudonym.
	ID
	// Text and Command are free text, which a public bundle lacks.
	Text
	Command
	// Program is a program's path. A partner bundle has only its last part.
	Program
	// Remark is a sentence that ebo wrote and that may quote a name. Gap is such a sentence that may quote anything.
	Remark
	Gap
	// Variable is the value of an environment variable. Never is for a field that no sanitized bundle has.
	Variable
	Never
)

// classes gives the class of each field that holds strings. For a map, that is the class of its
// values. Its keys are Own, unless an entry that ends in [] says otherwise.
var classes = table(map[string]map[Class]string{
	"contracts.Attempt": {
		Own: "ID Harness State Cause Qualification", Model: "Model", Name: "Study Task Condition Version Labels Labels[]",
		ID: "Session", Project: "Project Repository", Text: "Title Branch Remote", Gap: "Gaps",
	},
	"contracts.Provenance":  {Never: "Bundle Class Signer"},
	"contracts.Observation": {Own: "RateDate", Remark: "Reason"},
	"contracts.Tally":       {Remark: "Undecidable"},
	"contracts.Event": {
		Own: "ID Attempt Harness Family Phase Kind Parent Secrets Action Status DeniedBy State Cause", Model: "Model", Name: "Name Tool Server",
		ID: "Agent NativeID NativeParent Call Child", Project: "Project", Text: "Text Path Reason", Command: "Command", Never: "Screenshot",
	},
	"contracts.Change":   {Own: "Op", Text: "Path Removed Added"},
	"contracts.Usage":    {Name: "Tier Region"},
	"contracts.Citation": {Own: "Source"},
	"contracts.Binding":  {Own: "Harness", ID: "Session"},
	"contracts.Assertion": {
		Own: "ID Attempt Harness Kind Rule Category Assessment Citations Review", Name: "Rubric RubricVersion Evaluator Dimension",
		Text: "Rationale Alternative", Remark: "StaleReason",
	},
	"contracts.Evidence": {Own: "Event", Remark: "Role", Command: "Excerpt"},
	"contracts.Judgment": {
		Own: "ID Attempt Request Outcome Failure Assessment", Name: "AnsweredBy", Text: "Problem Rationale Alternative",
		// A raw reply may hold reasoning besides its answer.
		Never: "Reply",
	},
	"contracts.Rubric":    {Own: "Category", Name: "ID Version Dimension", Text: "Question Instructions"},
	"contracts.Evaluator": {Own: "Backend Build", Name: "ID Model Effort Program", Never: "Endpoint"},
	"contracts.Author":    {Own: "Rule", Name: "Rubric RubricVersion Evaluator"},
	"contracts.Decision":  {Own: "Assertion Attempt Decision Assessment Rule", Person: "Reviewer", Text: "Note"},
	"contracts.Sample":    {Own: "ID"},
	"contracts.Filter":    {Own: "Attempt Findings", Name: "Where Where[]", Never: "Zone"},
	"contracts.Stratum":   {Own: "Assessment Harness", Model: "Model"},
	"contracts.Case":      {Own: "Attempt Harness Assertions"},

	"export.Results": {Own: "Capabilities Channels"},
	"export.Place":   {Model: "Model", Name: "Subagent Tool Server Skill"},
	"export.Rate":    {Own: "Date", Name: "Model", Remark: "Source"},
	"export.Event":   {Own: "Counts"},
	"export.Source":  {Never: "Subject Path Framing Labels Labels[]"},
	"export.Study":   {Text: "Prompts ConditionPrompts", Name: "Prompts[] ConditionPrompts[]"},

	"study.Study":          {Own: "Revision Order", Name: "ID"},
	"study.Task":           {Own: "Prompt Workspace", Name: "ID Env", Command: "Setup"},
	"study.Verifier":       {Own: "Digest", Text: "File", Command: "Command"},
	"study.Condition":      {Own: "Harness Prompt", Name: "ID Model Effort Permission Env", Command: "Args", Program: "Executable"},
	"study.Lab":            {Own: "Actor", Text: "Title"},
	"study.App":            {Text: "URL Repository Commit Owner"},
	"study.Serve":          {Command: "Start", Name: "External Values[]", Never: "Values"},
	"study.AppCommand":     {Name: "Name", Command: "Command", Never: "Ignore"},
	"study.Mail":           {Name: "APIEnv HostEnv PortEnv UserEnv PasswordEnv", Text: "LinkOrigin"},
	"study.Lane":           {Name: "ID Persona Labels Labels[]", Text: "Prompt URL", Never: "Address"},
	"study.Device":         {Name: "Name"},
	"study.Step":           {Own: "Action", Name: "ID", Text: "Label Path Selector", Never: "Value"},
	"study.Expectation":    {Text: "Text SelectorVisible URLIncludes"},
	"study.Goal":           {Name: "ID", Text: "Text"},
	"study.Criterion":      {Text: "URLIncludes URLPathEquals TextIncludes"},
	"study.LaneEvidence":   {Own: "Ending World", Name: "Reached"},
	"study.Checkpoint":     {ID: "Digest"},
	"study.MailDigest":     {Never: "From To Subject Links"},
	"study.File":           {Own: "Digest", Text: "Path"},
	"study.FinalWorkspace": {Own: "Setup Agent", Name: "Variables", Gap: "Missing"},
	"study.Run":            {Own: "Revision", Name: "Study Task Condition"},
	"study.Attempt":        {Own: "TaskRevision KeptFrom RetryOf Runner", Name: "Model LaneLabels LaneLabels[]", Gap: "Skipped"},
	"study.Result":         {Own: "ID State Cause Qualification", Model: "Unpriced", Text: "Said"},
	"study.Outcome":        {Own: "State Cause"},
	"study.End":            {Own: "How", Gap: "Reason"},
	"study.Diff":           {Own: "Source"},
	"study.Launch":         {Own: "SHA256", Name: "Version Passed Env[]", Program: "Program", Text: "Files", Command: "Args", Variable: "Env"},
	"study.Verdict":        {Own: "Status Digest", Gap: "Reason"},
	"study.Assertion":      {Own: "Status", Name: "ID"},
})

func table(byType map[string]map[Class]string) map[string]Class {
	all := map[string]Class{}
	for typeName, byClass := range byType {
		for class, names := range byClass {
			for name := range strings.FieldsSeq(names) {
				all[typeName+"."+name] = class
			}
		}
	}
	return all
}
