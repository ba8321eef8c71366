package study

import (
	"fmt"
	"testing"

	"github.com/pileup-sim/pileup/models"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/scenarios/study/internal/verdict"
	"github.com/pileup-sim/pileup/sim"
)

func TestAClearFateTakesNoFurtherRun(t *testing.T) {
	const shop = `
duration = "200s"
# Nothing restarts, so the five minutes of the longest back-off are not waited for.
service.api = { workers = 10, work = "exp(10ms)", restart.backoff = "10s" }
fault.slow = { target = "api", at = "100s", for = "10s", slow = 5 }
`
	for want, client := range map[result.Verdict]string{
		// At 90% load, three attempts for each request keep the queue growing.
		result.Stuck: `client.web = { rate = 900, to.api = { timeout.attempt = "200ms", retry.attempts = 3 } }`,
		// At 30% load, the backlog of 1,000 is gone in under two seconds.
		result.Recovered: `client.web = { rate = 300, to.api = { timeout.attempt = "1s" } }`,
	} {
		scenario := parseText(t, shop+client, setting()).Base.Scenario
		run, err := models.Run(t.Context(), scenario, models.Options{})
		if err != nil {
			t.Fatal(err)
		}
		fate, err := verdict.New(scenario).Judge(run, func(*spec.Scenario, models.Options) error {
			t.Fatalf("%s: the rule makes another run", want)
			return nil
		})
		if err != nil || fate.Verdict != want {
			t.Errorf("got %s, %v; want %s", fate.Verdict, err, want)
		}
	}
}

// From 20 s on, 900 attempts a second meet a capacity of 400, so the backlog is about 500 times the seconds since 17 s.
func TestAStormThatWillBeCuredIsNotStuck(t *testing.T) {
	const storm = `
duration = "45s"
slo.latency = "1s"
fault.slow = { target = "api", at = "20s", for = "5s", slow = 5 }
[client.web]
rate = 300
[client.web.to.api]
timeout.attempt = "200ms"
retry.attempts = 3
%s
[service.api]
workers = 4
work = "exp(10ms)"
%s
`
	for name, c := range map[string]struct {
		link, service string
		// The recovery time, from 25 s, lies between these.
		least, most float64
	}{
		// The sixth probe after 20 s is sent between 70 s and 80 s, and fails a second later.
		"a patient liveness probe":      {"", `liveness = { interval = "10s", fall = 6 }`, 45, 60},
		"the same, and a bounded queue": {"", "liveness = { interval = \"10s\", fall = 6, timeout = \"500ms\" }\nqueue.size = 30000", 45, 60},
		// The backlog reaches 40,000 at 97 s.
		"a crash":                          {"", `crash = { backlog = 40000, restart = "1s" }`, 68, 78},
		"a probe that can connect no more": {"", "liveness = { interval = \"1s\", fall = 1, connect_only = true }\nconnections = { max = 40000, backlog = 0 }", 68, 78},
		// Out of rotation between 71 s and 81 s, it takes 67 s to 80 s for its backlog, and up to 20 s more to pass two probes.
		"a patient readiness probe": {"", `readiness = { interval = "10s", fall = 6 }`, 110, 160},
		"a patient health check":    {`health = { interval = "10s", timeout = "1s", fall = 6 }`, "", 110, 160},
	} {
		got := reportOf(t, fmt.Sprintf(storm, c.link, c.service), setting()).Variants[0]
		if recovery := got.Mean.Number("recovery_time"); got.Verdict != result.Recovering || !(recovery >= c.least && recovery <= c.most) {
			t.Errorf("%s: %s after %.0f s, want recovering after %.0f s to %.0f s", name, got.Verdict, recovery, c.least, c.most)
		}
	}
}

func TestStoppingAtTheEndChangesNoAnswerToWhetherARunIsWellByThen(t *testing.T) {
	var seen, seenByTheEnd sim.Time
	for seed := range 20 * uint64(*auditScale) {
		for _, s := range []system{randomSystem(seed), variedSystem(seed), guardedStorm(seed)} {
			rule := verdict.New(parseText(t, s.text, setting()).Base.Scenario)
			isWell := func(rule *verdict.Rule, seen *sim.Time) bool {
				fate, err := rule.Forecast(newMachine(Options{}).follower(t.Context(), 0))
				if err != nil {
					t.Fatal(err)
				}
				*seen += fate.Seen
				return fate.Verdict == result.Healthy || fate.Verdict == result.Recovered
			}
			if want := isWell(rule, &seen); isWell(rule.ByTheEnd(), &seenByTheEnd) != want {
				t.Errorf("well by the end is %v when followed further:\n%s", want, s.text)
			}
		}
	}
	if seenByTheEnd >= seen {
		t.Errorf("it simulated %s in place of %s", seenByTheEnd, seen)
	}
}
