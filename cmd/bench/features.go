package main

import (
	"fmt"
	"strings"
)

// features has, for each piece of work, the arguments of the command, of the library and of the page, or "" where it has no such thing.
var features = []struct {
	work string
	ways [3]string
}{
	{"`review --against`", [...]string{"review new.toml --against old.toml", "review new.toml old.toml", ""}},
	{"`run`, with its page", [...]string{"run new.toml", "run new.toml", "page edit.new run.new"}},
	{"`run --against`", [...]string{"run new.toml --against old.toml", "run new.toml old.toml", ""}},
	{"`import` of an nginx.conf", [...]string{"import nginx.conf", "import nginx.conf", "page open.nginx"}},
	{"`import` of Kubernetes and Istio manifests", [...]string{"import cluster.yaml", "import cluster.yaml", "page open.cluster"}},
	{"`run` with those as a source", [...]string{"run deployed.toml", "run deployed.toml", "page edit.deployed run.deployed"}},
	{"`fit` on 1,000 lines of log for each service", [...]string{"fit access.jsonl", "log access.jsonl", ""}},
	{"`fit` on 190 spans for each service", [...]string{"fit zipkin.json", "traces zipkin.json", ""}},
}

// featuresGroup times the work that reads much and simulates little.
func featuresGroup() group {
	const small, large = 10, 1000
	name := func(row, way, size int) string { return fmt.Sprintf("feature-%d-%d-%d", row, way, size) }
	var jobs []job
	for _, size := range []int{small, large} {
		files := func() map[string]string { return featureFiles(size) }
		for row, feature := range features {
			for way, p := range []program{pileup, library, library} {
				if args := feature.ways[way]; args != "" {
					jobs, files = append(jobs, job{name: name(row, way, size), program: p, args: strings.Fields(args), files: files}), nil
				}
			}
		}
	}
	return group{"features", 3, jobs, func(m measurements) string {
		t := newTable("work", "command, 10 services", "1,000", "library, 10", "1,000", "page, 10", "1,000", "most memory")
		for row, feature := range features {
			cells, memory := []string{feature.work}, 0.0
			for way, args := range feature.ways {
				if args == "" {
					cells = append(cells, "-", "-")
					continue
				}
				cells = append(cells, seconds(m[name(row, way, small)].cpu), seconds(m[name(row, way, large)].cpu))
				memory = max(memory, m[name(row, way, large)].memory)
			}
			t.row(append(cells, megabytes(memory))...)
		}
		return t.String()
	}}
}
