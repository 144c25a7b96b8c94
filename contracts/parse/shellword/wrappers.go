package shellword

import "strings"

// Wrapper describes a program that runs a command given in its arguments, such as sudo or uv run.
type Wrapper struct {
	// Subcommands are those under which the program runs a command. It is nil if the program needs none.
	Subcommands []string
	// ValueOptions are the options that take the next word as their value.
	ValueOptions []string
	// Operands is the number of operands before the command, such as a duration or a container.
	Operands int
	// UsesShell says that the program joins the command's words, and has a shell run them as a script.
	UsesShell bool
	// AppendsInput says that the program adds the lines of its input to the command's arguments.
	AppendsInput bool
	// Remote says that the command runs in a container or on another machine.
	Remote bool
	// WritesFiles says that the program is meant to write files of its own, such as reports or caches.
	WritesFiles bool
}

// LookupWrapper returns the wrapper that a program is, if it is one. The name has no folder.
func LookupWrapper(program string) (Wrapper, bool) {
	w, ok := wrappers[program]
	return w, ok
}

// IsWrapperSubcommand reports whether any wrapper runs a command under this subcommand.
func IsWrapperSubcommand(word string) bool { return subcommands[word] }

var wrappers, subcommands = indexWrappers(map[string]Wrapper{
	// Shell builtins and system tools.
	"builtin busybox caffeinate chronic command exec nohup setsid stdbuf time unbuffer watchexec xcrun": {},

	"env":              {ValueOptions: fields("-u --unset -C --chdir")},
	"sudo":             {ValueOptions: fields("-u --user -g --group")},
	"doas":             {ValueOptions: fields("-u -a -C")},
	"nice":             {ValueOptions: fields("-n")},
	"ionice":           {ValueOptions: fields("-c --class -n --classdata -p --pid -P --pgid -u --uid")},
	"timeout gtimeout": {ValueOptions: fields("-s --signal -k --kill-after"), Operands: 1},
	"flock":            {ValueOptions: fields("-w --wait --timeout -E --conflict-exit-code -c --command"), Operands: 1},
	"strace":           {ValueOptions: fields("-a -b -e -E -I -o -O -p -P -s -S -u -X")},
	"xvfb-run":         {ValueOptions: fields("-s -n --server-args")},
	"watch":            {ValueOptions: fields("-n --interval -q --equexit"), UsesShell: true},
	"xargs":            {ValueOptions: fields("-n -P -I -L -d"), AppendsInput: true},
	"parallel": {
		ValueOptions: fields("-j --jobs -P -n -N -L -I -a --arg-file -d --colsep --halt --joblog --results --timeout"),
		UsesShell:    true, AppendsInput: true,
	},

	// Tools that measure a program.
	"valgrind c8 nyc": {WritesFiles: true},
	"coverage":        {Subcommands: fields("run"), ValueOptions: fields("--source --rcfile --include --omit"), WritesFiles: true},

	// Tools that set variables or choose a toolchain.
	"corepack cross-env":    {},
	"dotenv":                {ValueOptions: fields("-e -f")},
	"doppler":               {Subcommands: fields("run"), ValueOptions: fields("-p --project -c --config"), WritesFiles: true},
	"direnv":                {Subcommands: fields("exec"), Operands: 1},
	"fvm":                   {WritesFiles: true},
	"asdf opam pyenv rbenv": {Subcommands: fields("exec")},
	"mise":                  {Subcommands: fields("exec x")},
	"rustup":                {Subcommands: fields("run"), Operands: 1},

	// Package managers.
	"npm pnpm yarn bun":      {Subcommands: fields("exec dlx x"), ValueOptions: nodeOptions},
	"npx pnpx bunx":          {ValueOptions: nodeOptions},
	"uv":                     {Subcommands: fields("run"), ValueOptions: uvOptions},
	"uvx":                    {ValueOptions: uvOptions},
	"poetry":                 {Subcommands: fields("run"), ValueOptions: fields("-C --directory -P --project")},
	"pipenv pipx":            {Subcommands: fields("run")},
	"conda mamba micromamba": {Subcommands: fields("run"), ValueOptions: fields("-n --name -p --prefix")},
	"bundle composer":        {Subcommands: fields("exec")},

	// Containers and other machines.
	"docker docker-compose kubectl podman": {Subcommands: fields("exec run"), ValueOptions: containerOptions, Operands: 1, Remote: true},

	"ssh": {ValueOptions: fields("-i -p -o -l -F -J"), Operands: 1, UsesShell: true, Remote: true},
})

var (
	nodeOptions      = fields("-p --package -C --dir --cwd --prefix --filter -F -w --workspace")
	uvOptions        = fields("--with --with-requirements --python -p --project --directory --extra --group --package --env-file --from --index")
	containerOptions = fields(`-e --env --env-file -u --user -w --workdir -v --volume -p --publish --name --network --platform
		--entrypoint --mount -f --file --profile --project-name -m --memory --cpus --gpus -n --namespace -c --container`)
)

func fields(list string) []string { return strings.Fields(list) }

// indexWrappers takes a table whose keys are lists of programs. It returns the wrapper of each program, and the set of all subcommands.
func indexWrappers(table map[string]Wrapper) (map[string]Wrapper, map[string]bool) {
	byProgram, subcommands := map[string]Wrapper{}, map[string]bool{}
	for programs, w := range table {
		for _, program := range fields(programs) {
			if _, listed := byProgram[program]; listed {
				panic("shellword: the wrapper " + program + " is listed twice")
			}
			byProgram[program] = w
		}
		for _, subcommand := range w.Subcommands {
			subcommands[subcommand] = true
		}
	}
	return byProgram, subcommands
}
