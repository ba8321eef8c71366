package verdict

import (
	"slices"

	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/sim"
)

// A system near its limit can be well for a quarter of an hour, and then tip into a retry storm on one long
// queue that came by chance. One that may be well by luck is watched for this many times its duration, within its Exposure.
const watchedFor = 20

// Exposure is the time in which a collapse that comes by chance must be rare: far more than a recovery may take, and by default an hour.
func Exposure(s *spec.Scenario) sim.Time {
	const recoveries = 6
	return s.SLO.Recovery.Scale(recoveries)
}

// mayTurnByChance reports that a run which is well may have been so by luck. After plenty of arrivals luck has had its say.
func (v *view) mayTurnByChance(s span) bool {
	const plenty = 500_000
	if v.ignoresLuck || v.arrivals(s) > plenty {
		return false
	}
	return v.hasTooFewRequests(s) || v.anyBacklog(s, func(b backlog) bool {
		// An autoscaler takes away the room that a trigger left.
		own := v.nodes[b.node]
		return own.limited && (own.scales || b.awaitsRecycling() || b.mayOutlastPatience())
	})
}

// hasTooFewRequests reports that someone who misses the objective could well have lost so few. One that has lost
// none is vouched for by the requests of all, or a rare client would leave every run open.
func (v *view) hasTooFewRequests(s span) bool {
	const doubt, mostExpected = 0.01, 30 // with more, only one that is right at its objective is in doubt
	var all float64
	for _, own := range v.standings {
		all += own.in(s).all
	}
	return slices.ContainsFunc(v.standings, func(own standing) bool {
		seen := own.in(s)
		if seen.bad < 0.5 {
			seen = count{all: all}
		}
		return own.expectsMore() && own.allowed > 0 && own.allowed*seen.all < mostExpected && seen.chanceOfAsGood(own.allowed) > doubt
	})
}

// mayOutlastPatience reports that a rare long queue would outlast the patience of the node's callers. The length
// of a queue has an exponential tail, so the longest to expect lies a few usual lengths above the longest seen.
func (b backlog) mayOutlastPatience() bool {
	const lengths = 12
	longest, usual := b.lengths()
	if usual == 0 {
		return false
	}
	sum := b.sums(b.span)
	if sum.shed == 0 {
		// A short run near the limit has seen only queues that are shorter than usual.
		usual = max(usual, 1/max(0, 1-b.utilization()))
	}
	served := max(sum.arrived/b.length(b.span).Seconds(), b.capacity())
	return longest+lengths*usual > served*b.nodes[b.node].patience.Seconds()
}

// lengths gives the most that the node held, and how many waited on average when any did.
func (b backlog) lengths() (longest, usual float64) {
	var waiting, times float64
	for slice := b.from; slice < b.until; slice++ {
		own := b.course.Backlog(slice, b.node)
		longest = max(longest, float64(own.Held))
		if own.Waiting > 0 {
			waiting, times = waiting+float64(own.Waiting), times+1
		}
	}
	return longest, waiting / max(1, times)
}

// patienceAt gives, by a node's name, the shortest stay there after which a caller gives up, adds an attempt or counts a request as bad.
func patienceAt(s *spec.Scenario) map[string]sim.Time {
	named, patience := map[string]spec.Node{}, map[string]sim.Time{}
	for _, n := range s.Nodes() {
		named[n.Name], patience[n.Name] = n, sim.Forever
	}
	var lower func(name string, to sim.Time)
	lower = func(name string, to sim.Time) {
		if to >= patience[name] {
			return
		}
		patience[name] = to
		for _, link := range named[name].Links() {
			for _, target := range link.TargetNames() {
				lower(target, min(to, patienceOn(&link)))
			}
		}
	}
	for _, n := range s.Nodes() {
		if n.Client != nil {
			lower(n.Name, min(s.Objective(n.Client.SLO).Latency, spec.MaxTime))
		} else if n.Queue != nil {
			latency := min(s.Objective(n.Queue.SLO).Latency, spec.MaxTime)
			lower(n.Name, latency)
			lower(n.Queue.Consumer, min(latency, n.Queue.AckTimeout))
		}
	}
	// Those who wait for a node's pools are part of its backlog.
	for name, n := range named {
		for _, link := range n.Links() {
			if link.Pool != nil {
				patience[name] = min(patience[name], patienceOn(&link), link.Pool.Wait)
			}
		}
	}
	return patience
}

func patienceOn(link *spec.Link) sim.Time {
	patience := min(link.Timeout.Attempt, link.Timeout.Read, link.Timeout.Total)
	if link.Hedge != nil {
		return min(patience, link.Hedge.After)
	}
	return patience
}
