package main

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/cmd/internal/atlas"
	"github.com/ebo/ebo/contracts"
)

// documentedFields returns the fields of the object that the manual's table shows for a route, if it shows one.
func documentedFields(t *testing.T, manual, route string) (fields []string) {
	row := regexp.MustCompile("(?m)^\\| `" + regexp.QuoteMeta(route) + "` \\|[^|]*\\| (.*) \\|$").FindStringSubmatch(manual)
	if row == nil {
		t.Errorf("docs/atlas.md lacks %s", route)
		return nil
	}
	object := regexp.MustCompile("^`\\[?\\{((?:\"\\w+\",?)+)").FindStringSubmatch(row[1])
	if object == nil {
		return nil
	}
	return strings.Split(strings.ReplaceAll(object[1], `"`, ""), ",")
}

func TestAtlasRoutesGiveTheirDocumentedShapes(t *testing.T) {
	t.Parallel()
	m := demoMachine(t)
	s := m.atlas()
	finding, manual := jsonRows[contracts.Assertion](m, "findings")[0], string(m.read("../../docs/atlas.md"))
	run, digest := s.gateFile()
	fill := strings.NewReplacer(
		"{attempt}", finding.Attempt, "{event}", finding.Citations[0], "{id}", finding.Citations[0], "{study}", "tests-first",
		"{run}", run, "{sha256}", digest, "{finding}", finding.ID,
	)
	// The routes that need parameters, or that the manual describes in words. An answer has all fields of the command's first row,
	// with the same values if same is set, and the other fields besides.
	type shape struct {
		parameters, command, fields string
		same                        bool
	}
	shapes := map[string]shape{
		"GET /api/attempts/{attempt}": {command: "attempts --where id={attempt}", same: true, fields: "summary assertions sources timeline"},
		"GET /api/studies":            {command: "studies"},
		"GET /api/studies/{study}":    {command: "studies {study}", same: true, fields: "results"},
		"GET /api/compare": {
			parameters: "left=condition=as-is&right=condition=tests-first&match=task&measure=verified", same: true,
			command: "compare --left condition=as-is --right condition=tests-first --match-by task --measure verified",
		},
		"GET /api/compare/pair":       {parameters: "a=made-up-500&b=made-up-501"},
		"GET /api/review":             {parameters: "reviewer=tester"},
		"GET /api/review/calibration": {command: "review calibration"},
		"POST /api/review/decisions":  {parameters: "assertion={finding}&reviewer=tester&decision=confirmed", command: "findings {attempt}"},
		"POST /api/review/samples":    {parameters: "size=40&seed=7", fields: "id seed"},
		"GET /api/gates/{run}":        {fields: "runId state contract history sessions"},
		"GET /api/operations":         {command: "status", fields: "runners unmapped"},
	}
	downloads := map[string]string{
		"GET /api/native/{id}":                      fmt.Sprintf("%x", sha256.Sum256([]byte(m.run("native", finding.Citations[0])))),
		"GET /api/gates/{run}/files/{sha256}/bytes": digest,
	}
	for _, route := range atlas.Routes() {
		want, described := shapes[route]
		fields := append(documentedFields(t, manual, route), strings.Fields(want.fields)...)
		method, path, _ := strings.Cut(fill.Replace(route), " ")
		form := fill.Replace(want.parameters)
		if method == http.MethodGet {
			path, form = path+"?"+form, ""
		}
		status, _, body := s.send(path, form)
		if hash, isBytes := downloads[route]; isBytes {
			if fmt.Sprintf("%x", sha256.Sum256([]byte(body))) != hash {
				t.Errorf("%s gives %s", route, body)
			}
			continue
		}
		var answer any
		check(t, json.Unmarshal([]byte(body), &answer))
		if list, isList := answer.([]any); isList && len(list) > 0 {
			answer = list[0]
		}
		got, isObject := answer.(map[string]any)
		if status != http.StatusOK || !isObject || !described && len(fields) == 0 {
			t.Errorf("%s has no known shape, or gives %d: %.300s", route, status, body)
			continue
		}
		if want.command != "" {
			for name, value := range jsonRows[map[string]any](m, strings.Fields(fill.Replace(want.command))...)[0] {
				fields = append(fields, name)
				if diff := cmp.Diff(value, got[name]); want.same && diff != "" {
					t.Errorf("%s, in %s, -command +Atlas:\n%s", route, name, diff)
				}
			}
		}
		missing := slices.DeleteFunc(fields, func(name string) bool { _, has := got[name]; return has })
		if len(missing) > 0 {
			t.Errorf("%s lacks %v", route, missing)
		}
		// A field without a tag has its name in Go.
		if untagged := regexp.MustCompile(`[{,]"[A-Z][a-z]\w*":`).FindString(body); untagged != "" {
			t.Errorf("%s has the field %s", route, untagged)
		}
	}
}
