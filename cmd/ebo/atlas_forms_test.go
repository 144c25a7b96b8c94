package main

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/ebo/ebo/cmd/internal/atlas"
	"github.com/ebo/ebo/contracts"
)

func TestBrowserKeepsAFormsInputBesideItsFault(t *testing.T) {
	t.Parallel()
	requireTool(t, chromiumVariable, "Chromium")
	m := newMachine(t)
	m.run("import", m.write("s.jsonl", transcript("s", 2, 10)))
	s := m.atlas()
	s.restarts = true // the browser logs the refused request
	b := s.browse()
	b.open("/attempts")
	const field = "#menu-more input[name=where]"
	b.click("#menu-more > summary")
	b.click(field)
	b.press("tool_calls>many" + kb.Enter)
	b.expect("#menu-more form [role=alert]", `takes a number, not "many".`)
	// A live update leaves both in place.
	m.run("import", m.write("t.jsonl", transcript("t", 1, 10)))
	b.expect("#total", "2")
	b.await(element("#menu-more [role=alert]") + ".checkVisibility()")
	b.press(strings.Repeat(kb.Backspace, len("many")) + "1" + kb.Enter)
	b.expect("#total", "1")

	search := element("input[name=q]")
	for _, text := range []string{"part", "0"} {
		b.click("input[name=q]")
		b.press(kb.End + text + kb.Enter)
		b.await(`location.search.includes("` + text + `") && ` + search + `.defaultValue.endsWith("` + text + `")`)
	}
	for _, text := range []string{"part", ""} {
		b.value("history.back()")
		b.await(search + `.defaultValue === "` + text + `" && performance.getEntriesByType("navigation")[0].loadEventEnd > 0`)
		b.await(search + `.value === "` + text + `"`)
	}

	b.open("/review?reviewer=tester")
	b.await(element("input[name=size]"))
	b.value(`((size) => (size.value = 1, size.form.requestSubmit()))(` + element("input[name=size]") + `)`)
	b.expect("form [role=alert]", "A sample needs a case for each")
}

func TestAtlasAnswersABadParameterInItsOwnWords(t *testing.T) {
	t.Parallel()
	m := demoMachine(t)
	s := m.atlas()
	finding, manual := jsonRows[contracts.Assertion](m, "findings")[0], string(m.read("../../docs/atlas.md"))
	run, digest := s.gateFile()
	good := strings.NewReplacer(
		"{attempt}", finding.Attempt, "{event}", finding.Citations[0], "{id}", finding.Citations[0], "{study}", "tests-first", "{run}", run, "{sha256}", digest,
	)
	needed := map[string]string{"/api/compare": "left=condition=as-is&right=condition=tests-first", "/api/compare/pair": "a=made-up-500&b=made-up-501"}
	// "0" is the start of several ids, and "made" of several sessions.
	bad := []string{"ZZZ", "0", "made", "-1", "\xff\x00*=<", "9223372036854775807"}
	commandLine := regexp.MustCompile(`id="problem">[^<]*(&#39;ebo | --[a-z])`)
	try := func(path string) {
		status, _, body := s.send(path, "")
		if status >= http.StatusInternalServerError || commandLine.MatchString(body) {
			t.Errorf("%s gives %d: %.300s", path, status, body[max(strings.Index(body, `id="problem"`), 0):])
		}
	}
	for _, route := range atlas.Routes() {
		path, isGet := strings.CutPrefix(route, "GET ")
		if !isGet {
			continue
		}
		base := needed[path]
		_, row, _ := strings.Cut(manual, "| `"+route+"` |")
		takes, _, _ := strings.Cut(row, "|")
		if path == "/api/attempts" {
			takes += "`where` `finding` `since` `day` `commit` `started` `lacking` `adverse` `review`"
		}
		// A page runs the same handler as its JSON route, and a template besides.
		line, _, _ := strings.Cut(row, "\n")
		if !strings.Contains(line, "no JSON") {
			path = strings.TrimSuffix(strings.TrimPrefix(path, "/api"), "overview")
		}
		for _, value := range bad {
			for _, name := range regexp.MustCompile(`\{\w+\}`).FindAllString(path, -1) {
				try(good.Replace(strings.Replace(path, name, url.PathEscape(value), 1)))
			}
			for _, name := range regexp.MustCompile("`(\\w+)`").FindAllStringSubmatch(takes, -1) {
				params, err := url.ParseQuery(base)
				check(t, err)
				params.Set(name[1], value)
				try(good.Replace(path) + "?" + params.Encode())
			}
		}
	}
}
