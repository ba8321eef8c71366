package models

import (
	"slices"
	"unsafe"

	"github.com/pileup-sim/pileup/models/internal/policy"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/sim"
)

// courseRecorder fills in the run's result.Course.
type courseRecorder struct {
	// counted is what each node's counters stood at when the last slice ended.
	counted []flow
	// nextLook is when Options.Look is due.
	nextLook sim.Time
}

type flow struct{ arrived, shed int64 }

// sliceEdges cuts the time until end. Slices are even up to the scenario's duration, and then grow with the time since.
func sliceEdges(s *spec.Scenario, end sim.Time) []sim.Time {
	const growth = 200
	fixed := []sim.Time{s.Warmup, s.Duration, end}
	for _, trigger := range s.Triggers() {
		fixed = append(fixed, min(trigger.Start, end), min(trigger.End, end))
	}
	slices.Sort(fixed)
	width := sliceWidth(s.Duration)
	edges := make([]sim.Time, 1, int(s.Duration/width)+len(fixed)+1)
	var at sim.Time
	for _, next := range fixed {
		for at < next {
			at = min(at+width*max(1, (at-s.Duration)/growth/width), next)
			edges = append(edges, at)
		}
	}
	return edges
}

// sliceWidth is a round time that goes some hundreds of times into a duration. A long run has more slices, to keep them to a second.
func sliceWidth(duration sim.Time) sim.Time {
	const least, most = 300, 1 << 13
	widest := max(1, min(duration/least, max(sim.Second, duration/most)))
	power := sim.Time(1)
	for power*10 <= widest {
		power *= 10
	}
	for _, digit := range [...]sim.Time{5, 2} {
		if digit*power <= widest {
			return digit * power
		}
	}
	return power
}

func (w *world) startCourse() {
	w.counted, w.run.Course.Nodes = make([]flow, len(w.nodes)), len(w.nodes)
	w.run.Course.Backlogs = w.options.Workspace.backlogs[:0]
}

// noteProbe is called before a checker takes in a probe's outcome.
func (w *world) noteProbe(checker *policy.Checker, passed bool) {
	if !passed || checker.Down {
		w.run.Course.InDoubt = w.now()
	}
}

func (w *world) sliceEnd() sim.Time { return w.run.Course.Edges[w.run.Course.Slices+1] }

// closeSlice reports whether the run goes on.
func (w *world) closeSlice() bool {
	course := &w.run.Course
	if w.tracer != nil { // nobody judges a trace
		course.Slices++
		return true
	}
	w.claim(&w.nodes[0].meter, int64(len(w.nodes))*int64(unsafe.Sizeof(result.Backlog{})))
	if len(course.Backlogs)+len(w.nodes) > cap(course.Backlogs) {
		// Append's own steps would copy a large system's five times over.
		course.Backlogs = slices.Grow(course.Backlogs, len(w.nodes)*min(3*course.Slices+1, len(course.Edges)-1-course.Slices))
	}
	for i, n := range w.nodes {
		held, waiting, total := n.backlog()
		course.Backlogs = append(course.Backlogs, result.Backlog{
			Held: float32(held), Waiting: float32(waiting),
			Arrived: float32(total.arrived - w.counted[i].arrived), Shed: float32(total.shed - w.counted[i].shed),
		})
		w.counted[i] = total
	}
	course.Slices++
	if w.options.Look == nil || w.now() < w.nextLook {
		return true
	}
	w.updateCourse()
	w.nextLook = w.options.Look(w.run)
	return w.nextLook > 0
}

func (n *node) backlog() (held, waiting int64, total flow) {
	g := &n.gauges
	waiting = g[result.Queued].level + g[result.Depth].level
	held = waiting + g[result.Busy].level + g[result.InProgress].level
	if cores := g[result.CoreLimit].level; cores > 0 && g[result.CoresBusy].level >= cores {
		waiting += max(0, g[result.Busy].level-cores)
	}
	total.arrived = max(n.soFar(result.Arrivals), n.soFar(result.Requests))
	total.shed = n.soFar(result.Rejected) + n.soFar(result.Dropped) + n.soFar(result.Expired)
	for _, l := range n.links {
		if l.settings.Pool != nil || l.settings.Bulkhead != nil {
			waiting += l.meter.gauges[result.PoolWaiting].level
			total.shed += l.meter.refusalsSoFar()
		}
	}
	return held, waiting, total
}

// refusalsSoFar counts the attempts that a pool or a bulkhead turned away, after the warmup.
func (m *meter) refusalsSoFar() (count int64) {
	for i := range m.failures {
		if f := &m.failures[i]; f.cause == spec.PoolTimeout || f.cause == spec.PoolFull {
			count += f.total + f.counts[measured]
		}
	}
	return count
}

// updateCourse brings up to date what is not kept so from event to event.
func (w *world) updateCourse() {
	course := &w.run.Course
	course.Now, w.options.Workspace.backlogs = w.now(), course.Backlogs
	for _, n := range w.nodes {
		if n.client != nil && n.client.users != nil {
			bins := n.record.Outcomes
			bins.Users = n.client.users.bySlice.series(bins.Users, course.Slices)
		}
	}
}
