package verdict

import (
	"slices"

	"github.com/pileup-sim/pileup/sim"
)

// Loss is how the requests of one client or queue fared over some time.
type Loss struct {
	Name string
	// Bad is the share of them that were not good, and Started how many there were a second.
	Bad, Started float64
	// Good is the good ones a second.
	Good float64
}

// Sustained makes a run of a scenario without faults, and gives each client's and queue's loss. While a
// backlog may be growing the run goes on past the duration, and one that does grow loses everything.
func (r *Rule) Sustained(simulate Simulate) ([]Loss, error) {
	return r.SustainedUntil(func(string) bool { return false }, simulate)
}

// SustainedUntil is Sustained, but ends once a client or queue that matters has lost what it may lose in the whole duration.
func (r *Rule) SustainedUntil(matters func(name string) bool, simulate Simulate) ([]Loss, error) {
	var losses []Loss
	err := r.follow(r.scenario.Warmup, simulate, func(v *view, last bool) bool {
		last = last || v.isPast(r.until)
		isUnwell, reached := v.staysUnwell(), v.isPast(r.scenario.Duration)
		collapsed := isUnwell && slices.ContainsFunc(v.standings, v.hasCollapsed)
		measured, late := span{v.phases[0].from, v.last.until}, v.last.last(0.75)
		last = last || !reached && slices.ContainsFunc(v.standings, func(own standing) bool {
			seen := own.known(measured)
			return matters(v.nodes[own.node].name) && own.in(seen).share()*float64(own.length(seen)) > own.allowed*float64(r.scenario.Duration)
		})
		if !last && !reached && !collapsed {
			return false
		}
		losses = v.losses(measured)
		keepsUp := !v.mayBeFallingBehind(late, 1)
		growing, isBehind := v.fallingBehind(late)
		for i, own := range v.standings {
			if (collapsed || isBehind && !keepsUp) && (!own.well || isBehind && v.sharesIn(growing, own)) {
				losses[i].Bad = 1
			}
		}
		// One that misses its objective already can only do worse. But a backlog that grows may yet stop at a bound, and ruin nobody.
		const clearly, ruinously = 2, 8
		isDecided := collapsed || v.missesBy(ruinously, measured) || !isBehind && (isUnwell || v.missesBy(clearly, measured))
		return last || keepsUp || isDecided || v.hasShownDrift(measured, late)
	})
	return losses, err
}

// missesBy reports that someone has lost so many times what the objective allows.
func (v *view) missesBy(times float64, s span) bool {
	return slices.ContainsFunc(v.standings, func(own standing) bool { return own.in(s).share() > times*own.allowed })
}

// hasShownDrift reports a large system that has run for long enough to tell a backlog that grows from one that fills up to a bound.
// That takes many arrivals at the very node, which may get few of them all.
func (v *view) hasShownDrift(measured, late span) bool {
	const atTheNode = 100_000
	if v.arrivals(measured) <= manyArrivals || v.isBehind(late) && !v.isBehind(late.last(0.3)) {
		return false
	}
	return !v.anyBacklog(late, func(b backlog) bool { return b.sums(measured).arrived < atTheNode && b.mayBeFallingBehind(1) })
}

// hasCollapsed reports a loss, of late, of more than half of what the objective asks for.
func (v *view) hasCollapsed(own standing) bool {
	return own.halved(own.in(own.known(v.last).last(0.25)))
}

// DuringFaults makes a run until the last fault ends, and gives the losses of the requests that start while one is on.
func (r *Rule) DuringFaults(simulate Simulate) (losses []Loss, err error) {
	end := r.faultsEnd()
	err = r.follow(end, simulate, func(v *view, _ bool) bool {
		losses = v.losses(v.faultyUntil(end)...)
		return v.isPast(end)
	})
	return losses, err
}

// Aftermath is DuringFaults that goes on until the fate is clear or a million calls have followed the last trigger.
// It also gives the losses at the very end.
func (r *Rule) Aftermath(simulate Simulate) (during, after []Loss, err error) {
	const plenty = 1_000_000
	end := r.faultsEnd()
	err = r.follow(max(end, r.settles), simulate, func(v *view, _ bool) bool {
		late := span{v.last.from, max(v.last.from, sliceAt(v.course.Edges, v.knownUntil()))}
		during = v.losses(v.faultyUntil(end)...)
		after = v.losses(span{max(late.from, late.until-max(1, late.len()/10)), late.until})
		return v.isPast(end) && (v.isClear() || late.len() > 0 && v.arrivals(late) > plenty)
	})
	return during, after, err
}

// faultsEnd is when the last lasting fault ends, within the duration.
func (r *Rule) faultsEnd() (end sim.Time) {
	for _, t := range r.triggers {
		if isLastingFault(t) {
			end = max(end, min(t.End, r.scenario.Duration))
		}
	}
	return end
}

func (v *view) faultyUntil(end sim.Time) (faulty []span) {
	for _, s := range v.phases {
		s.until = min(s.until, sliceAt(v.course.Edges, end))
		if s.len() > 0 && v.during(s, isLastingFault) {
			faulty = append(faulty, s)
		}
	}
	return faulty
}

func (v *view) losses(spans ...span) []Loss {
	losses := make([]Loss, len(v.standings))
	for i, own := range v.standings {
		var started, good, seconds float64
		outcomes := v.run.Records[own.record].Outcomes
		for _, s := range spans {
			s = own.known(s)
			seconds += own.length(s).Seconds()
			for slice := s.from; slice < s.until; slice++ {
				started, good = started+float64(outcomes.Started[slice]), good+float64(outcomes.Good[slice])
			}
		}
		losses[i] = Loss{Name: v.nodes[own.node].name, Bad: own.in(spans...).share()}
		if seconds > 0 {
			losses[i].Started, losses[i].Good = started/seconds, good/seconds
		}
	}
	return losses
}
