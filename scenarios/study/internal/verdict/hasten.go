package verdict

import (
	"math"
	"slices"

	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/scenarios/internal/capacity"
	"github.com/pileup-sim/pileup/scenarios/study/internal/slice"
	"github.com/pileup-sim/pileup/sim"
)

// rounds is how often the longest timer runs before a system has forgotten its start.
const rounds = 3

// Settling is how long a system takes from its start to its steady state, however near its limit. It is sim.Forever for one
// that has none, or may take long to reach it.
func Settling(s *spec.Scenario) sim.Time {
	const requests = 200
	s = slice.InUse(s)
	if !hasSteadyState(s) {
		return sim.Forever
	}
	var rate float64
	for _, client := range s.Clients {
		rate += client.Rate.Peak() + float64(client.Users)
	}
	calm := *s
	calm.Faults = nil
	t := timersOf(&calm, s.Duration)
	return max(rounds*t.reacting, t.upkeep, sim.FromSeconds(requests/rate))
}

// hasSteadyState is false with a rate curve, a script, a cache that fills, an autoscaler or a slow start.
func hasSteadyState(s *spec.Scenario) bool {
	return !slices.ContainsFunc(s.Nodes(), func(n spec.Node) bool {
		if n.Client != nil {
			return len(n.Client.Rate) > 1 || len(n.Client.At) > 0
		}
		return n.Service.Autoscale != nil || n.Service.Startup != nil || n.Cache != nil && n.Cache.HitRate == nil
	})
}

// learns reports a node with a policy that goes by the calls that it has seen.
func learns(n spec.Node) bool {
	return n.Service != nil && n.Service.Adaptive != nil || slices.ContainsFunc(n.Links(), func(l spec.Link) bool {
		return l.Breaker != nil || l.Throttle != nil || l.Eject != nil || l.Retry.Budget != nil || l.OuterRetry != nil && l.OuterRetry.Budget != nil
	})
}

// filling is how long the queues of a system without faults take to reach their usual length, from empty. An M/M/c queue forgets
// its start in 1/(1-√utilization)² of the time between two services, or in one service if that is more.
// A system that is nearly full, or that learns, takes until it has settled.
func filling(calm *spec.Scenario) sim.Time {
	const nearlyFull, times = 0.85, 5
	model := capacity.Of(calm)
	seconds := 1.0
	if slices.ContainsFunc(slice.InUse(calm).Nodes(), learns) {
		return Settling(calm)
	}
	for _, node := range model.Nodes {
		if node.Load.Peak == 0 {
			continue
		}
		seconds = max(seconds, times*model.Of(node.Name, "").Time)
		for _, limit := range node.Limits {
			utilization := node.Load.Peak / (limit.Rate * float64(node.Instances()))
			if !(utilization < nearlyFull) {
				return Settling(calm)
			}
			room := 1 - math.Sqrt(utilization)
			seconds = max(seconds, times*limit.Demand, times/(limit.Rate*room*room))
		}
	}
	return sim.FromSeconds(seconds)
}

// Hastened is New for a copy of the scenario in which the first trigger comes as soon as the system has filled.
// All else moves with it, so its runs have the same fates with the same chances, and cost less.
func Hastened(s *spec.Scenario) *Rule {
	first, used := s.FaultTimes().First, slice.InUse(s)
	if first >= s.Duration || !hasSteadyState(used) {
		return New(s)
	}
	calm := *s
	calm.Faults, used.Faults = nil, nil
	t := timersWhileWell(*used)
	spare := first - min(first, max(rounds*t.reacting, t.upkeep, filling(&calm)))
	// The longest timer meets the trigger at the same point of its round.
	spare -= spare % max(sim.Second, t.reacting)
	early := *s
	early.Duration, early.Warmup, early.Faults = s.Duration-spare, max(0, s.Warmup-spare), slices.Clone(s.Faults)
	for i := range early.Faults {
		early.Faults[i].At = max(0, early.Faults[i].At-spare)
	}
	r := New(&early)
	r.skipped = spare
	return r
}

// Scenario is the one that the rule judges.
func (r *Rule) Scenario() *spec.Scenario { return r.scenario }

// goodRate estimates that of a whole run, taking the time that was not simulated to be like the last that was.
func (v *view) goodRate() float64 {
	var sum count
	for _, own := range v.standings {
		seen := own.known(span{v.phases[0].from, sliceAt(own.edges, v.scenario.Duration)})
		latest := own.known(v.last).last(0.25)
		sum = count{sum.all + own.in(seen).all, sum.bad + own.in(seen).bad}
		if latest.len() > 0 {
			times := float64(v.scenario.Duration-own.edges[seen.until]+v.skipped) / float64(own.length(latest))
			sum = count{sum.all + times*own.in(latest).all, sum.bad + times*own.in(latest).bad}
		}
	}
	return 1 - sum.share()
}
