package prices

import "strings"

// Find returns the model that a harness means by name, or nil. It only takes
// off what names a route or a snapshot, and tries the name at each step, so a
// table can price either apart. It never matches by likeness: gpt-5-pro costs
// twelve times as much as gpt-5.
func (t *Table) Find(name string) *Model {
	model, _ := t.find(name)
	return model
}

func (t *Table) find(name string) (model *Model, region string) {
	t.indexOnce.Do(func() {
		t.index = index{}
		for i := range t.Models {
			t.index.add(&t.Models[i])
		}
	})
	return t.index.find(name)
}

// index holds models by each of their names, as written and folded.
type index map[string]*Model

func (x index) add(model *Model) {
	for _, name := range model.names() {
		x[name], x[fold(name)] = model, model
	}
}

// find also returns the Bedrock region that it took off the name, if any.
func (x index) find(name string) (model *Model, region string) {
	if model := x[name]; model != nil {
		return model, ""
	}
	for name = fold(name); ; {
		if model := x.findSnapshot(name); model != nil {
			return model, ""
		}
		route, rest, ok := strings.Cut(name, "/")
		if !ok {
			return x.findBedrock(name)
		}
		if localRoutes[route] {
			return nil, ""
		}
		name = rest
	}
}

func (m *Model) names() []string { return append([]string{m.Name}, m.Aliases...) }

// fold makes one of the spellings of a name: gateways write claude-opus-4.5
// for claude-opus-4-5.
func fold(name string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), ".", "-")
}

// localRoutes serve open weights from the user's own machine, where the
// maker's price does not apply.
var localRoutes = map[string]bool{
	"ollama": true, "ollama_chat": true, "lmstudio": true, "lm_studio": true,
	"vllm": true, "hosted_vllm": true, "llamafile": true, "llama-cpp": true, "local": true,
}

// suffixes are the endings that leave the model the same, in the order in
// which they come off. A # stands for a digit.
var suffixes = []string{
	"[1m]",         // Claude Code's request for the large window
	"-v#:#", "-v#", // Bedrock's revision
	"-v#@########", "@########", "@default", // Vertex AI
	"-########", "-####-##-##", // snapshots
}

func (x index) findSnapshot(name string) *Model {
	for _, suffix := range suffixes {
		if model := x[name]; model != nil {
			return model
		}
		// A bare -v2 is a revision only in Anthropic's ids. Elsewhere it is another model.
		if endsWith(name, suffix) && (suffix != "-v#" || strings.HasPrefix(name, "claude-")) {
			name = name[:len(name)-len(suffix)]
		}
	}
	return x[name]
}

func endsWith(name, pattern string) bool {
	if len(name) <= len(pattern) {
		return false
	}
	name = name[len(name)-len(pattern):]
	for i := range len(pattern) {
		if pattern[i] == '#' && '0' <= name[i] && name[i] <= '9' {
			continue
		}
		if pattern[i] != name[i] {
			return false
		}
	}
	return true
}

// govCloud is the one Bedrock region whose premium is not that of the others.
const govCloud = "us-gov"

var bedrockRegions = []string{govCloud, "us", "eu", "apac", "au", "jp", "ca", "in"}

// findBedrock takes the region and vendor off a folded Bedrock id, such as
// us.anthropic.claude-opus-4-6-v1.
func (x index) findBedrock(name string) (model *Model, region string) {
	name = strings.TrimPrefix(name, "global-")
	for _, prefix := range bedrockRegions {
		if rest, ok := strings.CutPrefix(name, prefix+"-"); ok {
			name, region = rest, prefix
			break
		}
	}
	for _, vendor := range []string{"anthropic-", "openai-"} {
		if rest, ok := strings.CutPrefix(name, vendor); ok {
			return x.findSnapshot(rest), region
		}
	}
	return nil, ""
}
