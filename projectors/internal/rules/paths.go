package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/ebo/ebo/projectors/internal/pattern"
)

type fileKind int

const (
	fileOther fileKind = iota // documents, data, build output, and anything outside the project
	fileConfig
	fileSource
	fileTest
)

var (
	temporaryPath = pattern.New(`^(/private)?(/tmp|/var/tmp|/var/folders|/dev/shm)(/|$)`, `/AppData/Local/Temp/`)
	// generatedFolders are the folders whose content tools generate and can generate again.
	generatedFolders = pattern.Words(`node_modules __pycache__ .venv venv .tox .nox .eggs .next .nuxt .svelte-kit .turbo .gradle .build
		_build .dart_tool .terraform .stack-work .nyc_output .angular .vite .astro .output .expo .bundle .elixir_ls .hypothesis
		site-packages htmlcov deriveddata pods cmakefiles dist dist-newstyle target zig-out`)
	// usuallyGenerated are names that a source folder may have too, so they count only at the start or the end of a path.
	usuallyGenerated = pattern.Words(`build builds out output outputs bin obj coverage vendor deps env tmp temp log logs cache
		_site site gen generated artifacts reports results testresults test-results playwright-report debug release cover
		storybook-static scratch`)
	generatedSource = pattern.New(`[._](gen|generated|pb|min)\.`, `\.snap$`)
	generatedName   = pattern.New(`(^|[._-])caches?$`, `^(cmake-)?build[-_]`,
		`[-_](build|output|out|tmp|temp|backup|venv|env)$`, `^\.?(tmp|temp|scratch|venv)[-_.\d]`,
		`\.(egg-info|py[cod]|o|a|so|d|obj|class|beam|log|tmp|temp|bak|orig|rej|swp|pid|lock|out|gcda|gcno|prof|tsbuildinfo|dsym|exe|jar|whl|gem|tgz|zip|gz)$`,
		`^(\.ds_store|go\.sum|bun\.lockb|\.coverage.*|coverage\..*|package-lock\.json|pnpm-lock\.yaml|cmakecache\.txt|.+~)$`)

	sourceTypes = pattern.Words(`.py .pyx .go .rs .js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte .astro .java .kt .kts .scala .groovy
		.clj .cljs .rb .erb .rake .cs .fs .vb .razor .php .c .h .cc .cpp .cxx .hpp .hh .cu .m .mm .swift .ex .exs .heex .erl .hs .ml .lua
		.pl .pm .t .r .jl .dart .zig .nim .cr .elm .gleam .sol .sh .bash .zsh .bats .ps1 .sql .proto .tf .ipynb .f90 .gd
		.awk .tcl .el .lisp .scm .rkt .pas .v .sv .vhd`)
	// configTypes hold settings, pages and styles, which few projects have a check for.
	configTypes = pattern.Words(".json .yaml .yml .toml .ini .cfg .conf .xml .gradle .properties .csproj .cmake .mk .mod .html .css .scss")
	configNames = pattern.Words("makefile dockerfile gemfile rakefile justfile cmakelists.txt meson.build requirements.txt")
	// sourceFolders hold packages, which may have any name.
	sourceFolders = pattern.Words("src lib internal pkg")
	scriptFolders = pattern.Words("bin script scripts")
	docFolders    = pattern.Words("docs doc documentation")
	testFolders   = pattern.Words("test tests spec specs __tests__")
	testName      = pattern.New(`^test[_-]`, `^tests?\.`, `[._-](tests?|spec)\.\w+$`, `([A-Za-z0-9]Tests?|[a-z0-9](Spec|IT))\.\w+$`, `^Test[A-Z]`, `\.(t|bats)$`)
)

// disposable reports whether a path is temporary, or a tool's output.
func (w *workspace) disposable(name string) bool {
	if temporaryPath.In(name) && (w.dir != "" || strings.Count(name, "/") < 3) {
		return true
	}
	parts := strings.Split(strings.ToLower(strings.TrimSuffix(name, "/*")), "/")
	base := parts[len(parts)-1]
	inOutputFolder := usuallyGenerated[parts[0]] && parts[0] != "bin" && parts[0] != "cache" && parts[0] != "log"
	switch {
	case generatedFolders.Any(parts), generatedSource.In(base), inOutputFolder:
		return true
	case sourceTypes[path.Ext(base)]:
		return false
	}
	return generatedName.In(base) && base != "cache" || usuallyGenerated[base] && (len(parts) == 1 || !sourceFolders[parts[0]])
}

func (w *workspace) kind(name string) fileKind {
	parts := strings.Split(name, "/")
	base := parts[len(parts)-1]
	extension := strings.ToLower(path.Ext(base))
	isScript := extension == "" && len(parts) == 2 && scriptFolders[parts[0]]
	switch {
	case w.disposable(name) || docFolders[parts[0]] || parts[0] == ".github" || parts[0] == ".git":
		return fileOther
	case configTypes[extension] || configNames[strings.ToLower(base)]:
		return fileConfig
	case testFolders[strings.ToLower(base)]:
		return fileTest
	case base == "*" && sourceFolders[parts[0]]:
		return fileSource
	case !sourceTypes[extension] && !isScript:
		return fileOther
	case testName.In(base) || slices.ContainsFunc(parts, func(part string) bool { return testFolders[strings.ToLower(part)] }):
		return fileTest
	}
	return fileSource
}
