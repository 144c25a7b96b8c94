package labfile

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/parse/secrets"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/runner/internal/studyfile"
)

var repositorySlug = regexp.MustCompile(`^[A-Za-z0-9][\w-]*/[\w.-]+$`)

func (r *reader) readSubject() {
	s := &r.Subject
	switch {
	case r.route&terminal != 0:
		r.readProduct()
	case r.route&appURL != 0:
		r.lab.App = &study.App{URL: s.AppURL}
		r.checkTarget("subject.appUrl", s.AppURL)
	default:
		r.lab.App = &study.App{URL: s.Serve.URL, Serve: r.readServe()}
		r.task.Env = s.Env
		studyfile.CheckEnv(r.faults.In("subject"), s.Env)
	}
	if r.route&localTree != 0 {
		r.readTree()
	}
	if r.route&clone == 0 {
		return
	}
	if len(s.Repos) != 1 || !repositorySlug.MatchString(s.Repos[0]) {
		r.faults.Add("subject.repos", "must list one repository on GitHub, as OWNER/NAME")
		return
	}
	r.out.CloneURL = "https://github.com/" + strings.TrimSuffix(s.Repos[0], ".git") + ".git"
	if !r.Policies.RedactRepos {
		r.lab.App.Repository = s.Repos[0]
	}
}

// parseWebURL returns nil for what is not an address on the web.
func parseWebURL(address string) *url.URL {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil
	}
	return u
}

func isLoopback(address string) bool {
	u := parseWebURL(address)
	return u != nil && (strings.EqualFold(u.Hostname(), "localhost") || net.ParseIP(u.Hostname()).IsLoopback())
}

// checkTarget checks an address that a lane opens.
func (r *reader) checkTarget(field, address string) {
	switch u := parseWebURL(address); {
	case u == nil:
		r.faults.Add(field, "must be an address such as http://127.0.0.1:3000/")
	case u.User != nil:
		r.faults.Add(field, "must not hold a user or a password, as it is stored")
	case !isLoopback(address) && !r.Policies.AllowPublicTargets:
		r.faults.Add(field, "%s is not on this machine; if it is yours to try, set policies.allowPublicTargets", u.Hostname())
	}
}

func (r *reader) readServe() *study.Serve {
	s := &r.Subject
	if strings.TrimSpace(s.Serve.Start) == "" {
		r.faults.Add("subject.serve.start", "is missing; give the command that serves the app")
	}
	if !isLoopback(s.Serve.URL) {
		r.faults.Add("subject.serve.url", "must be the app's address on this machine, such as http://127.0.0.1:3000/")
	}
	serve := &study.Serve{
		Start: s.Serve.Start, ReadySeconds: r.seconds("subject.serve.readyTimeoutMs", s.Serve.ReadyTimeoutMs, 180),
		Values: s.EnvValues, External: s.State.External,
	}
	command := func(name, text string, timeoutMs *float64) []study.AppCommand {
		if text == "" {
			return nil
		}
		return []study.AppCommand{{Name: name, Command: text, Seconds: r.seconds("subject.serve."+name+"TimeoutMs", timeoutMs, 600)}}
	}
	seeds := r.readSeeds()
	serve.Before = slices.Concat(
		command("install", s.Serve.Install, s.Serve.InstallTimeoutMs), seeds["before-build"],
		command("build", s.Serve.Build, s.Serve.BuildTimeoutMs), seeds["before-start"])
	serve.After = seeds["after-ready"]
	for i, c := range s.State.Checkpoint {
		r.checkCommand(fmt.Sprintf("subject.state.checkpoint[%d]", i), c.Name, c.Command)
		if r.route&shared != 0 {
			serve.Checkpoints = append(serve.Checkpoints, study.AppCommand{Name: c.Name, Command: c.Command, Seconds: 60, Ignore: c.Redact})
		}
	}
	for i, name := range s.State.External {
		if !slices.Contains(s.Env, name) {
			r.faults.Add(fmt.Sprintf("subject.state.external[%d]", i), "must be one of the names in subject.env")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.EnvValues)) {
		field := "subject.envValues." + name
		studyfile.CheckVariable(r.faults, field, name)
		if _, kinds := secrets.Mask(s.EnvValues[name]); len(kinds) > 0 {
			r.faults.Add(field, "looks like a credential, and these values are stored; export it, and name it in subject.env")
		}
	}
	return serve
}

// readSeeds returns the seeding commands by when they run.
func (r *reader) readSeeds() map[string][]study.AppCommand {
	seeds := map[string][]study.AppCommand{}
	for i, seed := range r.Subject.State.Seed {
		field := fmt.Sprintf("subject.state.seed[%d]", i)
		r.checkCommand(field, seed.Name, seed.Command)
		r.oneOf(field+".when", seed.When, "before-build", "before-start", "after-ready")
		when := cmp.Or(seed.When, "before-start")
		seeds[when] = append(seeds[when], study.AppCommand{Name: seed.Name, Command: seed.Command, Seconds: r.seconds(field+".timeoutMs", seed.TimeoutMs, 300), Seeds: true})
	}
	return seeds
}

func (r *reader) checkCommand(field, name, command string) {
	if !study.IsID(name) {
		r.faults.Add(field+".name", "must be a short name, such as migrate")
	}
	if strings.TrimSpace(command) == "" {
		r.faults.Add(field+".command", "is missing")
	}
}

func (r *reader) readProduct() {
	p := &r.Subject.Product
	if !study.IsID(p.Name) {
		r.faults.Add("subject.product.name", "must be the product's name, in letters, digits and . _ + -")
	}
	if len(p.PublicSurfaces) == 0 {
		r.faults.Add("subject.product.publicSurfaces", "must list at least one address, such as that of the product's docs")
	}
	for i, surface := range p.PublicSurfaces {
		if parseWebURL(surface) == nil {
			r.faults.Add(fmt.Sprintf("subject.product.publicSurfaces[%d]", i), "must be an http or https address")
		}
	}
	if p.Install != "" {
		r.task.Setup = []string{p.Install}
	}
	t := r.Execution.Terminal
	if t.Transport != "" && t.Transport != "exec-stream" {
		r.faults.Add("execution.terminal.transport", "must be exec-stream: the agent's output is captured, and it has no terminal")
	}
	if t.Stdin != "" && t.Stdin != "disabled" {
		r.faults.Add("execution.terminal.stdin", "must be disabled: nobody helps the agent")
	}
	r.oneOf("execution.runtimeAuth", r.Execution.RuntimeAuth, "openai-env")
}

// readWorld says how many lanes run at once, and whether they share the app.
func (r *reader) readWorld() {
	lanes, given := len(r.lab.Lanes), r.Execution.Concurrency
	r.lab.Concurrency, r.lab.Shared = min(cmp.Or(given, lanes), lanes), r.route&shared != 0
	const field = "execution.concurrency"
	switch {
	case r.faults.Given(field) && given < 1:
		r.faults.Add(field, "must be at least 1")
	case r.lab.Concurrency < lanes && (given > 1 || !r.lab.Shared):
		r.faults.Warn(field, "only %d of the %d lanes run at once", given, lanes)
	}
	if r.lab.Shared {
		r.checkSharedWorld()
	} else if lanes > 1 && r.route&appURL != 0 && !isLoopback(r.lab.App.URL) && r.lab.Lanes[0].URL == r.lab.App.URL {
		r.faults.Add("subject.appUrl", "several lanes would use one public app; give each a target, or set subject.topology to shared-world")
	}
}

func (r *reader) checkSharedWorld() {
	s := &r.Subject
	switch {
	case len(r.lab.Lanes) < 2:
		r.faults.Add("subject.topology", "a shared world needs at least two lanes")
	case r.route&served != 0 && len(s.State.Checkpoint) == 0:
		r.faults.Add("subject.state.checkpoint", "is missing: a shared world passes only if a checkpoint shows that it has changed")
	case r.route&served != 0 && r.lab.Concurrency > 1 && (len(s.State.Seed) == 0 || len(s.State.External) > 0):
		r.faults.Add("subject.state", "lanes that run at once need a world that the lab has seeded: give seed, and no external")
	case r.route&appURL != 0 && r.lab.Concurrency == 1:
		r.faults.Add("execution.concurrency", "taking turns needs checkpoints, and so the source clone or local-tree")
	case r.route&appURL != 0 && !isLoopback(s.AppURL) && (s.PublicTarget.Owner == "" || !s.PublicTarget.Authorized):
		r.faults.Add("subject.publicTarget", "must name the owner and say authorized: true, to attest that the public app is yours to try")
	}
	r.lab.App.Owner = s.PublicTarget.Owner
}
