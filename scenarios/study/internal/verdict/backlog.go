package verdict

import (
	"math"
	"slices"

	"github.com/pileup-sim/pileup/sim"
)

// A queue that gets exactly what it can serve wanders freely: over n arrivals it strays about √n from where
// it was. One that strays on average by less than this share of that is held in place by something.
const pinned = 0.15

// A system that gets so many arrivals has so many queues that some one of them always strays.
const manyArrivals = 1_500_000

// backlog is one node's, over some slices.
type backlog struct {
	*view
	node int
	span
}

// backlogs has one for each node, or none if there are no slices.
func (v *view) backlogs(s span) []backlog {
	if s.len() <= 0 {
		return nil
	}
	backlogs := make([]backlog, len(v.nodes))
	for node := range backlogs {
		backlogs[node] = backlog{v, node, s}
	}
	return backlogs
}

// anyBacklog reports whether some node's passes a test.
func (v *view) anyBacklog(s span, test func(backlog) bool) bool {
	return slices.ContainsFunc(v.backlogs(s), test)
}

// lately is the same node's over the last share of the slices.
func (b backlog) lately(share float64) backlog { return backlog{b.view, b.node, b.span.last(share)} }

// sums has the mean of the levels, and the total of the flows.
type sums struct{ held, waiting, arrived, shed float64 }

func (b backlog) sums(s span) (sum sums) {
	for slice := s.from; slice < s.until; slice++ {
		own := b.course.Backlog(slice, b.node)
		sum.held += float64(own.Held) / float64(s.len())
		sum.waiting += float64(own.Waiting) / float64(s.len())
		sum.arrived += float64(own.Arrived)
		sum.shed += float64(own.Shed)
	}
	return sum
}

// strays reports whether the waiting requests stand, on average, far above their lowest level so far
// (direction 1) or far below their highest (-1). Then the queue may be going that way, however slowly.
func (b backlog) strays(direction, strictness float64) bool {
	extreme, distance := math.Inf(1), 0.0
	for slice := b.from; slice < b.until; slice++ {
		level := direction * float64(b.course.Backlog(slice, b.node).Waiting)
		extreme = min(extreme, level)
		distance += (level - extreme) / float64(b.len())
	}
	return distance > 1+pinned/strictness*math.Sqrt(b.sums(b.span).arrived)
}

// stands reports whether some request was waiting all the time.
func (b backlog) stands() bool {
	for slice := b.from; slice < b.until; slice++ {
		if b.course.Backlog(slice, b.node).Waiting == 0 {
			return false
		}
	}
	return true
}

// trend is 1 if what the node holds rises from each of some parts of the time to the next and is not
// levelling off, -1 if it falls so, and else 0.
func (b backlog) trend(parts int) float64 {
	if b.len() < parts {
		return 0
	}
	first, last := b.sums(b.part(0, parts)).held, b.sums(b.part(parts-1, parts)).held
	if math.Abs(last-first) <= 2*math.Sqrt(min(first, last)+1) {
		return 0
	}
	direction, previous, step := math.Copysign(1, last-first), first, 0.0
	for i := 1; i < parts; i++ {
		level := b.sums(b.part(i, parts)).held
		step, previous = direction*(level-previous), level
		if step <= 0 {
			return 0
		}
	}
	if 5*step*float64(parts-1) < math.Abs(last-first) {
		return 0
	}
	return direction
}

// rise is by how much the node holds more in the last quarter than in the first, and how many seconds lie between them.
func (b backlog) rise() (held, waiting, seconds float64) {
	first, last := b.part(0, 4), b.part(3, 4)
	middle := func(s span) float64 { return (b.course.Edges[s.from] + b.course.Edges[s.until]).Seconds() / 2 }
	from, to := b.sums(first), b.sums(last)
	return to.held - from.held, to.waiting - from.waiting, middle(last) - middle(first)
}

// mayBeFallingBehind reports whether a node with a limit is not known to keep up.
func (v *view) mayBeFallingBehind(s span, strictness float64) bool {
	return v.anyBacklog(s, func(b backlog) bool { return b.mayBeFallingBehind(strictness) })
}

func (b backlog) mayBeFallingBehind(strictness float64) bool {
	return b.nodes[b.node].limited && (b.strays(1, strictness) || b.trend(4) > 0)
}

// fallingBehind finds the node with a limit whose backlog grows most, among those where it grows steadily or beyond chance.
func (v *view) fallingBehind(s span) (worst backlog, found bool) {
	most := 0.0
	for _, b := range v.backlogs(s) {
		if !v.nodes[b.node].limited || b.len() < 4 {
			continue
		}
		held, waiting, _ := b.rise()
		stillUp := b.lately(0.25).stands()
		// Requests that each stay for long come and go in waves, which can look like a trend.
		isSteady := b.trend(6) > 0 && held > 4*math.Sqrt(b.sums(s).held+1)
		grows := isSteady || stillUp && (waiting > math.Sqrt(b.sums(s).arrived) || b.strays(1, 1) && v.isOverloaded(s))
		// Callers hold what waits further down, so a node's own waiting requests count for more.
		if size := 1 + max(held, 0) + 2*max(waiting, 0); grows && size > most {
			worst, most = b, size
		}
	}
	return worst, most > 0
}

func (v *view) isBehind(s span) bool {
	_, found := v.fallingBehind(s)
	return found
}

// isOverloaded reports that the settings give some node at least as much as it can serve, and that none of it is shed.
// No run of any length can tell a queue that is just past its limit from one that is just short of it.
func (v *view) isOverloaded(s span) (overloaded bool) {
	const rounding = 1e-6
	for _, b := range v.backlogs(s) {
		if b.sums(s).shed > 0 {
			return false
		}
		overloaded = overloaded || b.utilization() >= 1-rounding
	}
	return overloaded
}

// utilization is the share of the node's capacity that the final load takes, by the settings. It is 0 where they do not say.
func (b backlog) utilization() float64 {
	if b.afresh().scenario.Faults != nil || len(b.scenario.Uncertain) > 0 {
		return 0
	}
	node := b.model().Node(b.nodes[b.node].name)
	return node.Load.Mean / node.MostCapacity()
}

func (b backlog) capacity() float64 { return b.model().Node(b.nodes[b.node].name).Capacity() }

// isDraining reports whether some backlog keeps falling, and none keeps rising.
func (v *view) isDraining(s span) (draining bool) {
	for _, b := range v.backlogs(s) {
		late := b.lately(0.5)
		if late.trend(4) > 0 && b.trend(4) >= 0 {
			return false
		}
		falls := b.trend(4) < 0 || late.trend(4) < 0
		draining = draining || falls && b.sums(s.last(0.1)).held > 0 && !b.refills()
	}
	return draining
}

// refills reports a backlog that lost half of its height and then gained it back, as in a loop of restarts.
func (b backlog) refills() bool {
	const parts = 32
	var peak, trough float64
	for i := range min(parts, b.len()) {
		level := b.sums(b.part(i, min(parts, b.len()))).held
		if trough < peak/2 && level > trough+peak/2 {
			return true
		}
		if trough = min(trough, level); level > peak {
			peak, trough = level, level
		}
	}
	return false
}

// mayBeEasing reports whether a backlog may be draining, or the load on a node is falling while a cache warms.
func (v *view) mayBeEasing(s span, latency sim.Time) bool {
	const shedding, sigmas, strictness = 0.02, 4, 2
	growth, outrun := v.growth(s), v.anyBacklog(s, backlog.runsAway)
	for _, b := range v.backlogs(s) {
		early, late := s.part(0, 2), s.part(1, 2)
		first, last := b.sums(early), b.sums(late)
		expected := first.arrived * float64(v.length(late)) / float64(max(1, v.length(early)))
		if len(v.scenario.Caches) > 0 && expected-last.arrived > sigmas*math.Sqrt(2*expected) && b.stands() {
			return true
		}
		// A backlog does not matter if it is too short to make a request late, or if the others grow by more than it holds.
		isShallow := first.held < max(first.arrived*float64(latency/4)/float64(max(1, v.length(early))), growth)
		atItsBound := first.shed > shedding*first.arrived && last.shed > shedding*last.arrived
		// One that barely moves takes all that it can already, so it cannot make room for another that grows.
		mayCreep := !outrun && !atItsBound && b.stands() && b.strays(-1, strictness)
		// Once it is gone, the probe or the breaker that gave it time has yet to let requests through.
		hasGone := b.sums(s.last(0.1)).held < first.held/2
		if !isShallow && (b.trend(4) < 0 || mayCreep || hasGone) {
			return true
		}
	}
	return v.isDraining(v.last)
}

// runsAway reports a backlog that grows far beyond chance.
func (b backlog) runsAway() bool {
	const sigmas = 6
	held, _, _ := b.rise()
	return held > sigmas*math.Sqrt(b.sums(b.span).arrived+1)
}

// isSaturated reports a node that gets all that it can carry.
func (b backlog) isSaturated() bool {
	const nearly = 0.95
	return b.sums(b.span).arrived >= nearly*b.capacity()*b.length(b.span).Seconds()
}

// fillsCores reports a backlog that stands on shared cores. Short of overload, it does so only until
// the work that a trigger piled onto them is done, which can take minutes.
func (b backlog) fillsCores() bool { return b.nodes[b.node].sharesCores && b.stands() }

// growth is by how much all that is in progress anywhere grew over some slices.
func (v *view) growth(s span) (growth float64) {
	for _, b := range v.backlogs(s) {
		growth += b.sums(span{s.until - 1, s.until}).held - b.sums(span{max(0, s.from-1), s.from}).held
	}
	return growth
}

func (v *view) arrivals(s span) (arrived float64) {
	for _, b := range v.backlogs(s) {
		arrived += b.sums(s).arrived
	}
	return arrived
}
