package shell

import (
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/pattern"
)

// kindsByWord maps the words of three lists to the kind of check that each names.
func kindsByWord(test, build, lint string) map[string]string {
	all := map[string]string{}
	for kind, list := range map[string]string{contracts.CheckTest: test, contracts.CheckBuild: build, contracts.CheckLint: lint} {
		for word := range pattern.Words(list) {
			all[word] = kind
		}
	}
	return all
}

// checkPrograms are the programs that are checks whatever their arguments.
var checkPrograms = kindsByWord(
	`pytest py.test unittest doctest nose2 nosetests trial behave tox nox jest vitest mocha ava tap tape jasmine karma uvu
	 qunit wdio rspec minitest cucumber cucumber-js phpunit pest paratest behat codecept ctest gotestsum ginkgo prove bats
	 busted shellspec vstest.console nunit3-console invoke-pester`,
	`tsc tsgo gcc g++ cc c++ clang clang++ rustc javac kotlinc swiftc scalac ghc elixirc csc msbuild gfortran webpack rollup
	 esbuild tsup py_compile compileall`,
	`mypy pyright basedpyright pylint flake8 pyflakes pycodestyle bandit eslint oxlint tslint stylelint vue-tsc svelte-check
	 golangci-lint staticcheck golint revive rubocop standardrb phpstan psalm phpcs shellcheck hadolint yamllint actionlint
	 tflint swiftlint ktlint detekt checkstyle clang-tidy cppcheck luacheck hlint`)

// checkSubcommands has the programs that are checks under some of their subcommands. A * stands for any other subcommand, and for
// none.
var checkSubcommands = map[string]map[string]string{
	"go":         kindsByWord("test", "build install", "vet"),
	"cargo":      kindsByWord("test t nextest tarpaulin llvm-cov", "build b check c", "clippy"),
	"cross":      kindsByWord("test", "build check", "clippy"),
	"wasm-pack":  kindsByWord("test", "build", ""),
	"clojure":    {},
	"clj":        {},
	"dotnet":     kindsByWord("test vstest", "build publish msbuild", ""),
	"swift":      kindsByWord("test", "build", ""),
	"xcodebuild": kindsByWord("", "*", ""),
	"mix":        kindsByWord("test coveralls", "compile", "credo dialyzer"),
	"rebar3":     kindsByWord("eunit ct", "compile", "dialyzer"),
	"gleam":      kindsByWord("test", "build check", ""),
	"deno":       kindsByWord("test", "check compile", "lint"),
	"dart":       kindsByWord("test", "compile", "analyze"),
	"flutter":    kindsByWord("test", "build", "analyze"),
	"zig":        kindsByWord("test", "build build-exe", ""),
	"cabal":      kindsByWord("test", "build", ""),
	"stack":      kindsByWord("test", "build", ""),
	"dune":       kindsByWord("test runtest", "build", ""),
	"bazel":      kindsByWord("test coverage", "build", ""),
	"bazelisk":   kindsByWord("test coverage", "build", ""),
	"meson":      kindsByWord("test", "compile", ""),
	"cmake":      {},
	"crystal":    kindsByWord("spec", "build", ""),
	"nimble":     kindsByWord("test", "build", ""),
	"forge":      kindsByWord("test", "build", ""),
	"hardhat":    kindsByWord("test", "compile", ""),
	"rails":      kindsByWord("test t test:system test:all spec", "", ""),
	"artisan":    kindsByWord("test", "", ""),
	"django":     kindsByWord("test", "", "check"),
	"playwright": kindsByWord("test", "", ""),
	"cypress":    kindsByWord("run", "", ""),
	"ng":         kindsByWord("test e2e", "build", "lint"),
	"vite":       kindsByWord("", "build", ""),
	"next":       kindsByWord("", "build", "lint"),
	"astro":      kindsByWord("", "build", "check"),
	"biome":      kindsByWord("", "", "check lint ci"),
	"ruff":       kindsByWord("", "", "check"),
	"ty":         kindsByWord("", "", "check"),
	"pre-commit": kindsByWord("", "", "run"),
	"terraform":  kindsByWord("test", "", "validate"),
	"docker":     kindsByWord("", "build", ""),

	"django-admin":  kindsByWord("test", "", "check"),
	"react-scripts": kindsByWord("test", "build", ""),
}

var (
	toolOptions = strings.Fields("-C --manifest-path --config --color")
	// formatters change files, and are checks only when told to report instead.
	formatters = pattern.Words("gofmt goimports gofumpt black isort prettier rustfmt clang-format shfmt autopep8 yapf pint php-cs-fixer")

	taskRunners = pattern.Words(`npm pnpm yarn bun make gmake ninja just task mise rake mvn mvnw gradle gradlew sbt ant lein
		composer turbo nx lerna hatch pdm rye pixi poe invoke mage grunt gulp mill devbox`)
	// multiTaskRunners take several tasks in one command.
	multiTaskRunners = pattern.Words("make gmake ninja just task rake mvn mvnw gradle gradlew sbt ant turbo")
	taskVerbs        = pattern.Words("run run-script run-many affected")
	taskOptions      = strings.Fields(`-C -f --file --directory --prefix --cwd --dir --filter -F --workspace -pl --projects -P -p
		--tests -x --exclude-task`)
	defaultTasks = kindsByWord("rake", "make gmake ninja ant", "")

	mavenTasks  = kindsByWord("verify integration-test", "package install", "validate")
	gradleTasks = kindsByWord("check", "assemble jar classes", "")
	nodeTasks   = kindsByWord("t coverage", "", "")
	// runnerTasks has the task names that mean something different to one runner than to the others.
	runnerTasks = map[string]map[string]string{
		"mvn": mavenTasks, "mvnw": mavenTasks, "gradle": gradleTasks, "gradlew": gradleTasks, "npm": nodeTasks, "pnpm": nodeTasks, "yarn": nodeTasks,
		"make": kindsByWord("check", "all", ""), "gmake": kindsByWord("check", "all", ""),
	}

	testWords     = pattern.Words("test tests runtests runtest unittest unittests spec specs e2e unit pytest jest vitest rspec phpunit junit junitcore")
	buildWords    = pattern.Words("build compile tsc")
	lintWords     = pattern.Words("lint linter eslint typecheck types type mypy clippy vet rubocop checkstyle phpstan")
	nonCheckWords = pattern.Words("clean install setup gen generate create make seed add new update fix data server serve db list helper helpers")

	interpreters = pattern.Words(`python pypy py node tsx ts-node ruby php perl lua luajit elixir java julia rscript`)
	scriptTypes  = pattern.Words(".sh .py .js .mjs .cjs .ts .rb .php .pl .t .lua .exs .java .jl .r .ps1")
	// interpreterOptions take the next word as their value, and inlineOptions take the text of a program.
	interpreterOptions = strings.Fields("-W -X -I -r --require --import --loader -cp -classpath --class-path -d --test-reporter --test-name-pattern")
	inlineOptions      = pattern.Words("-c -e -E -p --eval --print")
	syntaxOptions      = map[string]string{"node": "--check", "ruby": "-c", "perl": "-c", "php": "-l", "bash": "-n", "sh": "-n"}

	infoOptions = pattern.Words(`--help --version -version --collect-only --co --list --listTests --list-tests -list
		--showConfig --show-config --fixtures --markers --init`)
	skipTestOptions = pattern.Words("--no-run -DskipTests -DskipTests=true -Dmaven.test.skip=true")
)

// runnerFamilies groups the runners that can run the same tests. A runner that is in no family, such as make, can run any tests.
var runnerFamilies = map[string]pattern.Set{
	"python": pattern.Words("python py pypy pytest py.test unittest nose2 nosetests tox nox hatch pdm rye django django-admin"),
	"node":   pattern.Words("node tsx ts-node npm pnpm yarn bun deno jest vitest mocha ava tap jasmine karma ng react-scripts"),
	"go":     pattern.Words("go gotestsum ginkgo"),
	"rust":   pattern.Words("cargo"),
	"jvm":    pattern.Words("java mvn mvnw gradle gradlew sbt ant lein"),
	"ruby":   pattern.Words("ruby rspec rake rails minitest"),
	"php":    pattern.Words("php phpunit pest paratest artisan composer"),
	"dotnet": pattern.Words("dotnet"),
	"beam":   pattern.Words("mix elixir rebar3"),
	"swift":  pattern.Words("swift xcodebuild"),
}
