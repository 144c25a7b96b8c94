package shell

import (
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/pattern"
)

// kinds maps the words of three lists to the kind of check that each names.
func kinds(test, build, lint string) map[string]string {
	all := map[string]string{}
	for kind, list := range map[string]string{contracts.CheckTest: test, contracts.CheckBuild: build, contracts.CheckLint: lint} {
		for word := range pattern.Words(list) {
			all[word] = kind
		}
	}
	return all
}

// programs are checks whatever their arguments.
var programs = kinds(
	`pytest py.test unittest doctest nose2 nosetests trial behave tox nox jest vitest mocha ava tap tape jasmine karma uvu
	 qunit wdio rspec minitest cucumber cucumber-js phpunit pest paratest behat codecept ctest gotestsum ginkgo prove bats
	 busted shellspec vstest.console nunit3-console invoke-pester`,
	`tsc tsgo gcc g++ cc c++ clang clang++ rustc javac kotlinc swiftc scalac ghc elixirc csc msbuild gfortran webpack rollup
	 esbuild tsup py_compile compileall`,
	`mypy pyright basedpyright pylint flake8 pyflakes pycodestyle bandit eslint oxlint tslint stylelint vue-tsc svelte-check
	 golangci-lint staticcheck golint revive rubocop standardrb phpstan psalm phpcs shellcheck hadolint yamllint actionlint
	 tflint swiftlint ktlint detekt checkstyle clang-tidy cppcheck luacheck hlint`)

// tools are checks under some of their subcommands; * stands for any other, and for none.
var tools = map[string]map[string]string{
	"go":         kinds("test", "build install", "vet"),
	"cargo":      kinds("test t nextest tarpaulin llvm-cov", "build b check c", "clippy"),
	"cross":      kinds("test", "build check", "clippy"),
	"wasm-pack":  kinds("test", "build", ""),
	"clojure":    {},
	"clj":        {},
	"dotnet":     kinds("test vstest", "build publish msbuild", ""),
	"swift":      kinds("test", "build", ""),
	"xcodebuild": kinds("", "*", ""),
	"mix":        kinds("test coveralls", "compile", "credo dialyzer"),
	"rebar3":     kinds("eunit ct", "compile", "dialyzer"),
	"gleam":      kinds("test", "build check", ""),
	"deno":       kinds("test", "check compile", "lint"),
	"dart":       kinds("test", "compile", "analyze"),
	"flutter":    kinds("test", "build", "analyze"),
	"zig":        kinds("test", "build build-exe", ""),
	"cabal":      kinds("test", "build", ""),
	"stack":      kinds("test", "build", ""),
	"dune":       kinds("test runtest", "build", ""),
	"bazel":      kinds("test coverage", "build", ""),
	"bazelisk":   kinds("test coverage", "build", ""),
	"meson":      kinds("test", "compile", ""),
	"cmake":      {},
	"crystal":    kinds("spec", "build", ""),
	"nimble":     kinds("test", "build", ""),
	"forge":      kinds("test", "build", ""),
	"hardhat":    kinds("test", "compile", ""),
	"rails":      kinds("test t test:system test:all spec", "", ""),
	"artisan":    kinds("test", "", ""),
	"django":     kinds("test", "", "check"),
	"playwright": kinds("test", "", ""),
	"cypress":    kinds("run", "", ""),
	"ng":         kinds("test e2e", "build", "lint"),
	"vite":       kinds("", "build", ""),
	"next":       kinds("", "build", "lint"),
	"astro":      kinds("", "build", "check"),
	"biome":      kinds("", "", "check lint ci"),
	"ruff":       kinds("", "", "check"),
	"ty":         kinds("", "", "check"),
	"pre-commit": kinds("", "", "run"),
	"terraform":  kinds("test", "", "validate"),
	"docker":     kinds("", "build", ""),

	"django-admin":  kinds("test", "", "check"),
	"react-scripts": kinds("test", "build", ""),
}

var (
	toolOptions = strings.Fields("-C --manifest-path --config --color")
	// formatters change files, and are checks only when told to report instead.
	formatters = pattern.Words("gofmt goimports gofumpt black isort prettier rustfmt clang-format shfmt autopep8 yapf pint php-cs-fixer")

	taskRunners = pattern.Words(`npm pnpm yarn bun make gmake ninja just task mise rake mvn mvnw gradle gradlew sbt ant lein
		composer turbo nx lerna hatch pdm rye pixi poe invoke mage grunt gulp mill devbox`)
	manyTasks   = pattern.Words("make gmake ninja just task rake mvn mvnw gradle gradlew sbt ant turbo")
	taskVerbs   = pattern.Words("run run-script run-many affected")
	taskOptions = strings.Fields(`-C -f --file --directory --prefix --cwd --dir --filter -F --workspace -pl --projects -P -p
		--tests -x --exclude-task`)
	defaultTasks = kinds("rake", "make gmake ninja ant", "")

	maven  = kinds("verify integration-test", "package install", "validate")
	gradle = kinds("check", "assemble jar classes", "")
	node   = kinds("t coverage", "", "")
	// ownTasks are names that mean something else to one runner than to the rest.
	ownTasks = map[string]map[string]string{
		"mvn": maven, "mvnw": maven, "gradle": gradle, "gradlew": gradle, "npm": node, "pnpm": node, "yarn": node,
		"make": kinds("check", "all", ""), "gmake": kinds("check", "all", ""),
	}

	testWords  = pattern.Words("test tests runtests runtest unittest unittests spec specs e2e unit pytest jest vitest rspec phpunit junit junitcore")
	buildWords = pattern.Words("build compile tsc")
	lintWords  = pattern.Words("lint linter eslint typecheck types type mypy clippy vet rubocop checkstyle phpstan")
	choreWords = pattern.Words("clean install setup gen generate create make seed add new update fix data server serve db list helper helpers")

	interpreters = pattern.Words(`python pypy py node tsx ts-node ruby php perl lua luajit elixir java julia rscript`)
	scriptTypes  = pattern.Words(".sh .py .js .mjs .cjs .ts .rb .php .pl .t .lua .exs .java .jl .r .ps1")
	// interpreterOptions take the next word, and inlineOptions take a program.
	interpreterOptions = strings.Fields("-W -X -I -r --require --import --loader -cp -classpath --class-path -d --test-reporter --test-name-pattern")
	inlineOptions      = pattern.Words("-c -e -E -p --eval --print")
	syntaxOptions      = map[string]string{"node": "--check", "ruby": "-c", "perl": "-c", "php": "-l", "bash": "-n", "sh": "-n"}

	informing = pattern.Words(`--help --version -version --collect-only --co --list --listTests --list-tests -list
		--showConfig --show-config --fixtures --markers --init`)
	skipping = pattern.Words("--no-run -DskipTests -DskipTests=true -Dmaven.test.skip=true")
)

// families groups the runners that can run the same tests. One that is in none, such as make, can run any.
var families = map[string]pattern.Set{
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
