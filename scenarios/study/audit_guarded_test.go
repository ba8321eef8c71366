package study

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestAuditOfStormsWithSlowDefences(t *testing.T) {
	systems := 100 * *auditScale
	if misses := auditVerdicts(t, systems, guardedStorm); misses*100 > systems*5 {
		t.Fail()
	}
}

// guardedStorm is a retry storm with a defence that is slow to act, and mostly does so after the duration.
func guardedStorm(seed uint64) system {
	d := &draft{luck: rand.New(rand.NewPCG(seed, 15))}
	d.capacity, d.duration = pick(d.luck, 50.0, 100), pick(d.luck, 50, 60)
	rate := d.capacity * pick(d.luck, 0.5, 0.6, 0.7)
	// A count that the storm takes a minute or a few to reach.
	many := int(rate) * pick(d.luck, 60, 120, 240)
	probe := fmt.Sprintf(`{ interval = "%s", timeout = "%s", fall = %d }`, pick(d.luck, "10s", "20s"), pick(d.luck, "1s", "5s"), pick(d.luck, 3, 6))
	const link, server = "client.web.to.back.", "service.back."
	d.add("duration = \"%ds\"\nruns = 1\nseed = %d\nslo.latency = \"3s\"", d.duration, seed)
	d.add(`fault.slow = { target = "back", at = "20s", for = "10s", slow = 5 }`)
	d.add("client.web.rate = %g", rate)
	d.add(link + `timeout.attempt = "1s"`)
	d.add(link+"retry.attempts = %d", pick(d.luck, 3, 4))
	d.add(server+"instances = 2\n"+server+"workers = 2\n"+server+`work = "exp(%gms)"`, 4000/d.capacity)
	d.add("%s", pick(d.luck,
		server+"liveness = "+probe,
		server+"liveness = "+probe+"\n"+server+`restart.backoff = "10s"`+"\n"+server+`startup.boot = "5s"`,
		server+"readiness = "+probe,
		link+"health = "+probe,
		fmt.Sprintf(server+`crash = { backlog = %d, restart = "2s" }`, many/2),
		fmt.Sprintf(server+`liveness = { connect_only = true }`+"\n"+server+"connections = { max = %d, backlog = 0 }", many/2),
		fmt.Sprintf(server+`recycle = { requests = %d, boot = "1s" }`, many),
		fmt.Sprintf(server+`queue = { size = %d, order = "%s" }`, many/2, pick(d.luck, "fifo", "adaptive-lifo")),
		fmt.Sprintf(link+`breaker = { failures = %d, open_for = "%s" }`, many, pick(d.luck, "30s", "2m")),
		fmt.Sprintf(link+`breaker = { failure_rate = "50%%", window = %d, min_calls = %[1]d, open_for = "%s" }`, many, pick(d.luck, "30s", "2m")),
		fmt.Sprintf(link+`eject = { failures = %d, for = "%s" }`, many/2, pick(d.luck, "30s", "2m")),
		fmt.Sprintf(link+"retry.budget = { ratio = 0.1, burst = %d }", many),
		fmt.Sprintf(link+`throttle = { k = %g, window = "%s" }`, pick(d.luck, 1.1, 2), pick(d.luck, "30s", "2m")),
		fmt.Sprintf(server+`adaptive_limit = { max = %d, latency = "500ms" }`, many),
	))
	return system{text: strings.Join(d.lines, "\n") + "\n", without: []string{"fault.slow.enabled=false"}}
}
