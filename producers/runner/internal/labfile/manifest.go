package labfile

// manifest is a lab as its author wrote it. A field of the type any is known, and never read.
type manifest struct {
	Schema      string    `json:"schema"`
	ID          string    `json:"id"`
	Title       string    `json:"title"`
	Description string    `json:"description"`
	Subject     subject   `json:"subject"`
	Actors      []actor   `json:"actors"`
	Execution   execution `json:"execution"`
	Scenario    struct {
		Mode   string `json:"mode"`
		Ref    string `json:"ref"`
		Inline any    `json:"inline"`
		Caps   caps   `json:"caps"`
	} `json:"scenario"`
	Policies policies `json:"policies"`
	Comms    struct {
		Email *email `json:"email"`
		SMS   any    `json:"sms"`
	} `json:"comms"`
	Personas any `json:"personas"`
	Review   any `json:"review"`
	Defaults struct {
		Open bool `json:"open"`
	} `json:"defaults"`
}

type subject struct {
	Source       string `json:"source"`
	Topology     string `json:"topology"`
	Exposure     string `json:"exposure"`
	AppURL       string `json:"appUrl"`
	PublicTarget struct {
		Owner      string `json:"owner"`
		Authorized bool   `json:"authorized"`
	} `json:"publicTarget"`
	Repos []string `json:"repos"`
	Clone struct {
		Depth  int  `json:"depth"`
		Fanout any  `json:"fanout"`
		Keep   bool `json:"keep"`
	} `json:"clone"`
	LocalTree struct {
		Folder          string   `json:"folder"`
		Exclude         []string `json:"exclude"`
		Keep            bool     `json:"keep"`
		MaxArchiveBytes int64    `json:"maxArchiveBytes"`
	} `json:"localTree"`
	Serve struct {
		Install          string   `json:"install"`
		Build            string   `json:"build"`
		Start            string   `json:"start"`
		URL              string   `json:"url"`
		InstallTimeoutMs *float64 `json:"installTimeoutMs"`
		BuildTimeoutMs   *float64 `json:"buildTimeoutMs"`
		ReadyTimeoutMs   *float64 `json:"readyTimeoutMs"`
	} `json:"serve"`
	Env       []string          `json:"env"`
	EnvValues map[string]string `json:"envValues"`
	State     struct {
		Seed []struct {
			Name      string   `json:"name"`
			Command   string   `json:"command"`
			When      string   `json:"when"`
			TimeoutMs *float64 `json:"timeoutMs"`
		} `json:"seed"`
		External   []string `json:"external"`
		Checkpoint []struct {
			Name    string   `json:"name"`
			Command string   `json:"command"`
			Redact  []string `json:"redact"`
		} `json:"checkpoint"`
	} `json:"state"`
	Product struct {
		Name           string   `json:"name"`
		Install        string   `json:"install"`
		Workdir        any      `json:"workdir"`
		PublicSurfaces []string `json:"publicSurfaces"`
	} `json:"product"`
}

type actor struct {
	Type      string  `json:"type"`
	Count     int     `json:"count"`
	Lanes     []lane  `json:"lanes"`
	Roster    []group `json:"roster"`
	Persona   string  `json:"persona"`
	LaneFocus struct {
		ID          any    `json:"id"`
		Label       any    `json:"label"`
		Instruction string `json:"instruction"`
	} `json:"laneFocus"`
	Mission string `json:"mission"`
	Tasks   []struct {
		ID      string    `json:"id"`
		Goal    string    `json:"goal"`
		Success *criteria `json:"success"`
	} `json:"tasks"`
	StopWhen        *criteria `json:"stopWhen"`
	Model           string    `json:"model"`
	ReasoningEffort string    `json:"reasoningEffort"`
	MaxOutputTokens int       `json:"maxOutputTokens"`

	// These are a study condition's, for a terminal product.
	Env        []string `json:"env"`
	Args       []string `json:"args"`
	Executable string   `json:"executable"`
}

type lane struct {
	ID              string    `json:"id"`
	ActorType       string    `json:"actorType"`
	Surface         string    `json:"surface"`
	CaseGroup       string    `json:"caseGroup"`
	Persona         string    `json:"persona"`
	Device          string    `json:"device"`
	Instruction     string    `json:"instruction"`
	StopWhen        *criteria `json:"stopWhen"`
	ReasoningEffort string    `json:"reasoningEffort"`
	Target          string    `json:"target"`
	Entry           string    `json:"entry"`
	Host            bool      `json:"host"`
}

// group is several lanes that are alike.
type group struct {
	lane
	Count int `json:"count"`
}

type criteria struct {
	Any []struct {
		ID                 string `json:"id"`
		URLIncludes        string `json:"urlIncludes"`
		URLPathEquals      string `json:"urlPathEquals"`
		TextIncludes       string `json:"textIncludes"`
		AppStatePathEquals any    `json:"appStatePathEquals"`
	} `json:"any"`
}

type execution struct {
	Target              string   `json:"target"`
	TimeoutMs           *float64 `json:"timeoutMs"`
	CompletionTimeoutMs any      `json:"completionTimeoutMs"`
	Concurrency         int      `json:"concurrency"`
	Caps                caps     `json:"caps"`
	Desktop             struct {
		Device           string `json:"device"`
		Resolution       []int  `json:"resolution"`
		Browser          string `json:"browser"`
		SandboxTimeoutMs any    `json:"sandboxTimeoutMs"`
		Template         any    `json:"template"`
		CodexAppServer   any    `json:"codexAppServer"`
	} `json:"desktop"`
	Terminal struct {
		Transport string `json:"transport"`
		Stdin     string `json:"stdin"`
	} `json:"terminal"`
	RuntimeAuth string `json:"runtimeAuth"`
}

type caps struct {
	MaxUSD      *float64 `json:"maxUsd"`
	MaxTotalUSD *float64 `json:"maxTotalUsd"`
	MaxMinutes  *float64 `json:"maxMinutes"`
	MaxJobs     *float64 `json:"maxJobs"`
}

type policies struct {
	AllowPublicTargets       bool `json:"allowPublicTargets"`
	RedactRepos              bool `json:"redactRepos"`
	RedactScreenshots        bool `json:"redactScreenshots"`
	AllowPrivateRepoAccess   bool `json:"allowPrivateRepoAccess"`
	AllowProviderCredentials bool `json:"allowProviderCredentials"`
	AllowPaymentCredentials  bool `json:"allowPaymentCredentials"`
	AllowGitHubMutation      bool `json:"allowGitHubMutation"`
}

type email struct {
	Kind      string `json:"kind"`
	InjectEnv string `json:"injectEnv"`
	Port      int    `json:"port"`
	SMTP      *struct {
		Port        any    `json:"port"`
		HostEnv     string `json:"hostEnv"`
		PortEnv     string `json:"portEnv"`
		UserEnv     string `json:"userEnv"`
		PasswordEnv string `json:"passwordEnv"`
		User        any    `json:"user"`
		Password    any    `json:"password"`
	} `json:"smtp"`
	LinkOrigin string `json:"linkOrigin"`
	Recipients []struct {
		Lane    string `json:"lane"`
		Address string `json:"address"`
	} `json:"recipients"`
	External   any    `json:"external"`
	Connection string `json:"connection"`
	Provider   string `json:"provider"`
}
