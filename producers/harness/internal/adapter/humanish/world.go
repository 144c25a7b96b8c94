package humanish

import (
	"regexp"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/contracts/study"
)

const (
	schemaWorld   = "humanish.shared-world.v1"
	externalPlane = "external-public"
)

// world is the evidence of a shared world. The entries of its lists stay untyped, since a field too many is a fault.
type world struct {
	Schema     string         `json:"schema"`
	Mode       string         `json:"topologyMode"`
	PlaneClass string         `json:"planeClass"`
	Roles      int            `json:"roleCount"`
	Plane      jsonl.Fields   `json:"plane"`
	Limits     []string       `json:"attributionLimits"`
	Sequence   []string       `json:"sequence"`
	Timeline   []jsonl.Fields `json:"timeline"`
	Windows    []jsonl.Fields `json:"laneWindows"`
	States     []jsonl.Fields `json:"stateSeries"`
	Outcomes   []jsonl.Fields `json:"outcomes"`
}

var (
	shortDigest  = regexp.MustCompile(`^[0-9a-f]{16}$`)
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

func isDigest(raw jsonl.Raw) bool { return shortDigest.MatchString(raw.String()) }

// worldLack says what the evidence of a shared world lacks for a pass. It is empty if nothing, or if the run has no shared world.
func (d *document) worldLack() string {
	isShared := d.AttributionClass == "shared-world"
	switch {
	case !isShared && !d.SharedWorld.IsObject():
		return ""
	case !d.SharedWorld.IsObject():
		return "the evidence of its shared world is missing"
	}
	w := jsonl.As[world](d.SharedWorld)
	isValue := func(name string) bool { return !variableName.MatchString(name) }
	if !isShared || w.Schema != schemaWorld || !isDigest(w.Plane["seedDigest"]) || slices.ContainsFunc(jsonl.As[[]string](w.Plane["envNames"]), isValue) {
		return "the evidence of its shared world does not have the form that it must"
	}
	evidence := study.WorldEvidence{Concurrent: w.Mode == "concurrent", External: w.Mode == "concurrent" && w.PlaneClass == externalPlane}
	var lack string
	switch w.Mode {
	case "sequential":
		lack = w.readTimeline(d, &evidence)
	case "concurrent":
		lack = w.readWindows(d, &evidence)
	default:
		lack = "its shared world is neither sequential nor concurrent"
	}
	if lack == "" {
		lack = w.limitsLack(&evidence)
	}
	if lack == "" {
		_, lack = evidence.Judge()
	}
	return lack
}

func (w *world) limitsLack(e *study.WorldEvidence) string {
	for _, limit := range e.RequiredLimits() {
		if !slices.Contains(w.Limits, limit) {
			return "it does not state the limit " + limit
		}
	}
	for _, limit := range w.Limits {
		claimsTurns := e.Concurrent && (limit == "sequential-only" || limit == "no-concurrent-races")
		if claimsTurns || e.External && (limit == "seeded" || limit == "synthetic") {
			return "it states " + limit + ", which cannot hold of such a world"
		}
	}
	return ""
}

// readTimeline reads checkpoints and turns in alternation. They have no times, so their places stand for those.
func (w *world) readTimeline(d *document, e *study.WorldEvidence) (lack string) {
	if w.Windows != nil || len(w.Timeline)%2 == 0 || w.Timeline[0]["name"].String() != "cp-baseline" {
		return "its timeline does not lead from a baseline to a last checkpoint"
	}
	var turns []jsonl.Fields
	var roles []string
	saysChanged := false
	for i, entry := range w.Timeline {
		switch kind := entry["kind"].String(); {
		case i%2 == 1 && kind == "turn":
			turns, roles = append(turns, entry), append(roles, entry["roleId"].String())
		case i%2 == 1 || kind != "checkpoint":
			return "checkpoints and turns do not alternate in its timeline"
		case !isDigestOnly(entry, "kind", "name", "deltaFromPrev"):
			return notDigestOnly
		default:
			saysChanged = saysChanged || string(entry["deltaFromPrev"]) == "true"
			e.Checkpoints = append(e.Checkpoints, study.Checkpoint{Time: contracts.Time(i + 1), Digest: entry["digest"].String()})
		}
	}
	if !slices.Equal(roles, w.Sequence) {
		return "its turns are not those of its sequence"
	}
	if !saysChanged {
		return "no checkpoint shows that the shared app changed"
	}
	return w.rolesLack(d, turns)
}

func (w *world) readWindows(d *document, e *study.WorldEvidence) (lack string) {
	if w.Timeline != nil || len(w.Outcomes) != w.Roles {
		return "it has a timeline, or not one outcome for each role"
	}
	origin, lack := w.origin(d, e.External)
	if lack != "" {
		return lack
	}
	for _, window := range w.Windows {
		from, to := parseMillis(window["startedAt"]), parseMillis(window["endedAt"])
		if from == 0 || to < from {
			return "a lane's window has no start or no end"
		}
		if window["routeHostDigest"].String() != origin {
			return notOneApp
		}
		e.Windows = append(e.Windows, study.Window{From: from, To: to})
	}
	for _, state := range w.States {
		checkpoint := study.Checkpoint{Time: parseMillis(state["timestamp"]), Digest: state["digest"].String()}
		if checkpoint.Time == 0 || !isDigestOnly(state, "timestamp") {
			return notDigestOnly
		}
		e.Checkpoints = append(e.Checkpoints, checkpoint)
	}
	return w.rolesLack(d, w.Windows)
}

const (
	notDigestOnly = "a checkpoint is not just a digest"
	notOneApp     = "the lanes did not use one instance of the app"
)

// origin returns the digest of the origin that all concurrent lanes must have used.
func (w *world) origin(d *document, external bool) (digest, lack string) {
	provenance := d.Subject.State.Provenance
	host, public, exposure := w.Plane["hostDigest"], w.Plane["publicOriginDigest"], w.Plane["exposure"].String()
	switch {
	case external && (host.String() != "" || exposure != "" || len(w.States) > 0 || provenance != externalPlane):
		return "", "it claims of a public app what only holds of one that the lab has started"
	case external && isDigest(public):
		return public.String(), ""
	case !external && w.PlaneClass != "" && w.PlaneClass != "provisioned-getHost":
		return "", "its shared app is of no known class"
	case !external && (exposure != "synthetic" || provenance != "seeded"):
		return "", "its shared app is not attested as seeded and synthetic"
	case !external && isDigest(host):
		return host.String(), ""
	}
	return "", "it has no digest of the shared app's origin"
}

// rolesLack checks the turns or the windows: one for each role, each of a lane of its own, and all on the same app.
func (w *world) rolesLack(d *document, entries []jsonl.Fields) string {
	roles, streams := map[string]bool{}, map[string]bool{}
	for _, entry := range entries {
		id := entry["streamId"].String()
		hasStream := slices.ContainsFunc(d.Streams, func(s stream) bool { return s.ID == id })
		hasSimulation := slices.ContainsFunc(d.Simulations, func(s simulation) bool { return s.ID == entry["simId"].String() })
		if !hasStream || !hasSimulation {
			return "its evidence names a lane that the run does not have"
		}
		if entry["seedDigest"].String() != w.Plane["seedDigest"].String() || entry["commit"].String() != w.Plane["commit"].String() {
			return notOneApp
		}
		roles[entry["roleId"].String()], streams[id] = true, true
	}
	if len(entries) != w.Roles || len(roles) != w.Roles || len(streams) != w.Roles {
		return "its evidence does not cover each role once"
	}
	return ""
}

// isDigestOnly reports whether a checkpoint has a digest, and no other fields than some.
func isDigestOnly(checkpoint jsonl.Fields, allowed ...string) bool {
	for name := range checkpoint {
		if name != "digest" && !slices.Contains(allowed, name) {
			return false
		}
	}
	return isDigest(checkpoint["digest"])
}

// parseMillis reads milliseconds on the run's own clock, which may start at zero. It returns zero for anything else.
func parseMillis(raw jsonl.Raw) contracts.Time {
	const latest = 1e15
	ms := parseNumber(raw)
	if ms == nil || *ms < 0 || *ms > latest {
		return 0
	}
	return contracts.Time(*ms*1000) + 1
}
