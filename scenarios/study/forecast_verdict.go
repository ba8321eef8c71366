package study

import (
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/sim"
)

// judgedAtTheEnd copies a scenario so that the verdict rule looks no further than its duration.
func judgedAtTheEnd(s *spec.Scenario) *spec.Scenario {
	var settled sim.Time
	for _, trigger := range s.Triggers() {
		settled = max(settled, trigger.Start, trigger.End%sim.Forever)
	}
	own := withOwnNodes(s)
	shortened := func(slo spec.SLO) *spec.SLO {
		slo.Recovery = min(slo.Recovery, max(sim.Second, (s.Duration-settled).Scale(0.9)))
		return &slo
	}
	own.SLO = *shortened(s.SLO)
	for i := range own.Clients {
		own.Clients[i].SLO = shortened(s.Objective(own.Clients[i].SLO))
	}
	for i := range own.Queues {
		own.Queues[i].SLO = shortened(s.Objective(own.Queues[i].SLO))
	}
	return own
}
