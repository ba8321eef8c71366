package verdict

import (
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/sim"
)

// watch is what acts on a node once enough has piled up, which no timer in the settings tells.
type watch struct {
	// onBacklog is set if enough of a backlog has it restarted or taken out of rotation.
	onBacklog bool
	// toDefend is how many attempts must fail there before every breaker, ejection and retry budget above it has acted.
	toDefend float64
	// toRecycle is how many it must serve before each of its processes has been replaced.
	toRecycle float64
}

// watchesOn gives them by a node's name.
func watchesOn(s *spec.Scenario) map[string]*watch {
	nodes, watches := map[string]spec.Node{}, map[string]*watch{}
	for _, n := range s.Nodes() {
		nodes[n.Name], watches[n.Name] = n, ownWatch(n)
	}
	for _, n := range nodes {
		for _, link := range n.Links() {
			for _, name := range link.TargetNames() {
				w, target := watches[name], nodes[name]
				w.onBacklog = w.onBacklog || link.Health != nil && feelsBacklog(target, link.Health.ConnectOnly)
				w.toDefend = max(w.toDefend, float64(n.Instances())*failuresToDefend(&link, float64(target.Instances())))
			}
		}
	}
	return watches
}

func ownWatch(n spec.Node) *watch {
	w, s := &watch{}, n.Service
	if s == nil {
		return w
	}
	w.onBacklog = s.Crash != nil
	for _, probe := range s.Probes {
		w.onBacklog = w.onBacklog || probe.SharesQueue && feelsBacklog(n, probe.ConnectOnly)
	}
	if r := s.Recycle; r != nil {
		processes := r.Processes
		if s.Processes != nil {
			processes = s.Processes.Count
		}
		w.toRecycle = float64(r.Requests+r.Jitter) * float64(processes) * float64(n.Instances())
	}
	return w
}

// feelsBacklog reports whether a probe of a node fails once enough waits there.
func feelsBacklog(n spec.Node, connectOnly bool) bool {
	return !connectOnly || n.Service != nil && n.Service.Connections.Max < spec.Unlimited
}

// failuresToDefend counts the attempts of one instance of the caller.
func failuresToDefend(link *spec.Link, callees float64) (most float64) {
	if b := link.Breaker; b != nil {
		most = float64(max(b.Failures, b.Window.Count, b.MinCalls))
		if b.PerInstance {
			most *= callees
		}
	}
	if link.Eject != nil {
		most = max(most, float64(link.Eject.Failures)*callees)
	}
	if b := link.Retry.Budget; b != nil && b.Cost > 0 {
		// As few as half of the attempts are retries, and the others earn tokens.
		const attemptsToARetry = 3
		most = max(most, attemptsToARetry*b.Burst/b.Cost)
	}
	return most
}

// timeFor is how long the node takes to get so many attempts, or 0 if that is far beyond a limit.
func (b backlog) timeFor(attempts float64, limit sim.Time) sim.Time {
	length := b.length(b.span)
	if times := attempts / b.sums(b.span).arrived; times*float64(length) < 2*float64(limit) {
		return length.Scale(times)
	}
	return 0
}

// counting is how long after a trigger something that counts attempts may first act.
func (v *view) counting(s span) (longest sim.Time) {
	for _, b := range v.backlogs(s) {
		own := v.nodes[b.node]
		longest = max(longest, b.timeFor(own.toDefend, v.until), b.timeFor(own.toRecycle, v.until))
	}
	return longest
}

// awaitsRecycling reports that the run has yet to show what happens when the node's processes are replaced.
func (b backlog) awaitsRecycling() bool {
	const rounds = 3
	return b.course.Edges[b.until] < b.timeFor(b.nodes[b.node].toRecycle, b.horizon).Scale(rounds)
}

// mayBeCutOff reports a backlog that grows towards a crash or a failed probe, which may end the outage.
func (b backlog) mayBeCutOff() bool {
	return b.nodes[b.node].onBacklog && (b.runsAway() || b.trend(4) > 0)
}
