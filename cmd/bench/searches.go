package main

import (
	_ "embed"
	"fmt"
	"regexp"
	"strings"
)

var (
	//go:embed testdata/production.toml
	productionScenario string
	//go:embed testdata/shop30.toml
	shopScenario string
	//go:embed testdata/front.toml
	frontScenario string
	//go:embed testdata/cached.toml
	cachedScenario string
	//go:embed testdata/users.toml
	usersScenario string
)

func searchJob(name, scenario, verb string, flags ...string) job {
	j := runJob(name, scenario, flags...)
	j.args[0] = verb
	return j
}

// asOneClient joins the clients of production into one with a mix, which no slice splits.
func asOneClient(production string) string {
	client := regexp.MustCompile(`\[client\..*\nrate = (\d+)\nop = (.*)\n.*\n`)
	var mix []string
	for _, own := range client.FindAllStringSubmatch(production, -1) {
		mix = append(mix, fmt.Sprintf("{ op = %s, weight = %s }", own[2], own[1]))
	}
	return client.ReplaceAllString(production, "") + `
[client.web]
rate = 20000
to.edge = { timeout.attempt = "2s", retry.attempts = 2, pool.size = 280000 }
mix = [` + strings.Join(mix, ", ") + "]\n"
}

// searchesGroup times the planning commands on large systems, in runs of the same scenario.
func searchesGroup() group {
	production := strings.Replace(productionScenario, `duration = "3m"`, `duration = "5m"`, 1)
	mixed := asOneClient(production)
	four := []string{
		"--vary", "service.catalog-db.workers=8..48:11", "--vary", "service.catalog.to.catalog-db.pool.size=1..8",
		"--vary", "service.catalog.to.catalog-db.retry.attempts=1..3", "--vary", "service.edge.to.catalog.timeout.attempt=200ms..2s:7:log",
	}
	rows := []struct {
		job
		label, run string
		// goal is the most that it may cost, in runs.
		goal float64
	}{
		{searchJob("capacity", production, "capacity"), "`capacity` on `production`", "production", 20},
		{searchJob("probe", production, "probe"), "`probe` on `production`", "production", 80},
		{searchJob("tune", production, "tune", four...), "`tune` over four settings on `production`", "production", 30},
		{searchJob("capacity-mixed", mixed, "capacity"), "`capacity` on it with one client and a `mix`", "mixed", 0},
		{searchJob("probe-mixed", mixed, "probe"), "`probe` on that", "mixed", 0},
		{searchJob("tune-mixed", mixed, "tune", four...), "`tune` on that", "mixed", 0},
		{searchJob("probe-shop30", shopScenario, "probe"), "`probe` on `shop30`", "shop30", 0},
	}
	jobs := []job{runJob("production", production), runJob("mixed", mixed), runJob("shop30", shopScenario, "--variant", "base", "--runs", "1")}
	for _, row := range rows {
		jobs = append(jobs, row.job)
	}
	return group{"searches", 1, jobs, func(m measurements) string {
		const shopGoal = 42
		t := newTable("search", "CPU time", "of one run", "in runs", "peak memory")
		var goals []goal
		for _, row := range rows {
			own := m[row.name]
			runs := own.cpu / m[row.run].cpu
			t.row(row.label, seconds(own.cpu), seconds(m[row.run].cpu), fmt.Sprintf("%.0f", runs), megabytes(own.memory))
			if row.goal > 0 {
				goals = append(goals, goal{fmt.Sprintf("%s in %.0f runs", row.label, row.goal), fmt.Sprintf("%.0f", runs), runs <= row.goal})
			} else if row.run == "shop30" {
				goals = append(goals, goal{fmt.Sprintf("%s in %d CPU seconds", row.label, shopGoal), seconds(own.cpu), own.cpu <= shopGoal})
			}
		}
		return t.withGoals(goals...)
	}}
}

// shapesGroup times each search on systems that no slice makes smaller.
func shapesGroup() group {
	shapes := []struct{ name, label, scenario string }{
		{"front", "one client in front of everything, and a slow one", frontScenario},
		{"cached", "a cache that fills, and a queue", cachedScenario},
		{"users", "20,000 users in a closed loop", usersScenario},
	}
	searches := [][]string{{"capacity"}, {"probe"}, {"sensitivity"}, {"tune", "--vary", "service.db.workers=8..48:11", "--minimize", "service.db.workers"}}
	var jobs []job
	for _, shape := range shapes {
		jobs = append(jobs, runJob(shape.name, shape.scenario, "--set", "fault.*.enabled=false"))
		for _, search := range searches {
			jobs = append(jobs, searchJob(shape.name+"-"+search[0], shape.scenario, search[0], search[1:]...))
		}
	}
	return group{"shapes", 1, jobs, func(m measurements) string {
		t := newTable("system", "a run with no fault", "`capacity`", "`probe`", "`sensitivity`", "`tune` over one setting")
		for _, shape := range shapes {
			cells := []string{shape.label, seconds(m[shape.name].cpu)}
			for _, search := range searches {
				cells = append(cells, seconds(m[shape.name+"-"+search[0]].cpu))
			}
			t.row(cells...)
		}
		return t.String()
	}}
}
