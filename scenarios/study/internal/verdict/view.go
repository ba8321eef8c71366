package verdict

import (
	"math"
	"slices"

	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/sim"
)

// view is a run as far as it has got.
type view struct {
	*Rule
	run    *result.Run
	course *result.Course
	// phases lie between the starts and ends of the triggers, after the warmup. The last is the one since the last trigger.
	phases []span
	last   span
	// standings has one entry for each client and queue.
	standings []standing
}

// standing is how one client or queue has fared since the last trigger.
type standing struct {
	*requests
	phase phase
	well  bool
}

func (r *Rule) view(run *result.Run) *view {
	v := &view{Rule: r, run: run, course: &run.Course}
	edges := run.Course.Edges
	end := min(run.Course.Slices, sliceAt(edges, r.horizon))
	for i, from := range r.phaseStarts {
		s := span{min(sliceAt(edges, from), end), end}
		if i+1 < len(r.phaseStarts) {
			s.until = min(sliceAt(edges, r.phaseStarts[i+1]), end)
		}
		v.phases, v.last = append(v.phases, s), s
	}
	for i := range r.parties {
		v.standings = append(v.standings, v.standingOf(readRequests(&r.parties[i], run, end)))
	}
	return v
}

func (v *view) standingOf(r *requests) standing {
	p := r.phase(v.last)
	if r.goesOn || r.in(v.last).all > 0 {
		return standing{r, p, r.endsWell(p)}
	}
	// With no new requests to go by, a load that has stopped is in trouble for as long as its old ones are overdue.
	idle := v.last.from
	for r.hasStopped && idle < v.last.until && v.course.Backlog(idle, r.node).Held > 0 {
		idle++
	}
	if overdue := (span{v.last.from, idle}); v.length(overdue) > r.latency {
		p.trouble, p.calm = overdue, span{idle, v.last.until}
	}
	return standing{r, p, !r.leftHanging && (p.trouble.len() == 0 || p.calm.len() > 0)}
}

func (v *view) length(s span) sim.Time { return v.course.Edges[s.until] - v.course.Edges[s.from] }

// knownUntil is the time before which the outcome of every request is known.
func (v *view) knownUntil() sim.Time {
	end := v.last.until
	for _, own := range v.standings {
		end = min(end, len(own.before)-1)
	}
	return v.course.Edges[end]
}

func (v *view) isPast(t sim.Time) bool { return v.knownUntil() >= t }

// isComplete reports that there is no more to see. Past slo.recovery, only a run that was well by then is watched.
func (v *view) isComplete() bool {
	if !v.isPast(v.until) {
		return false
	}
	wasUnwell := func(own standing) bool { return !own.endsWell(v.phaseUntil(own, v.until)) }
	return v.isPast(v.horizon) || slices.ContainsFunc(v.standings, wasUnwell) || !v.mayTurnByChance(v.settled())
}

// phaseUntil is the time since the last trigger, as it looked at some moment.
func (v *view) phaseUntil(own standing, t sim.Time) phase {
	return own.requests.phase(span{v.last.from, min(v.last.until, sliceAt(own.edges, t))})
}

// isClear reports whether going on would tell nothing new.
func (v *view) isClear() bool {
	return v.isComplete() || v.staysWell() || v.staysUnwell() || v.asksByTheEnd && slices.ContainsFunc(v.standings, v.isTooLate)
}

// isTooLate reports harm that has gone on past the duration, so that the verdict can be no better than recovering.
func (v *view) isTooLate(own standing) bool {
	if own.edges[own.phase.trouble.until] <= v.scenario.Duration || own.endsWell(v.phaseUntil(own, v.scenario.Duration)) {
		return false
	}
	verdict, _ := v.wellAgain(own, own.phase)
	return verdict == result.Recovering
}

// settled is the time since all trouble ended, without its first quarter, in which backlogs find their level.
func (v *view) settled() span {
	s := v.last
	for _, own := range v.standings {
		if own.well {
			s.from = max(s.from, own.phase.calm.from)
		}
	}
	return s.last(0.75)
}

// staysWell reports that everyone has been well for long enough, and that nothing is falling behind.
func (v *view) staysWell() bool {
	calm := v.length(v.last)
	for _, own := range v.standings {
		if !v.isShownWell(own) {
			return false
		}
		calm = min(calm, own.length(own.phase.calm))
	}
	return v.last.len() > 0 && v.outlastsAftershocks(calm) && v.keepsUp(v.settled()) && !v.mayTurnByChance(v.settled())
}

// keepsUp gives a large system the benefit of the doubt, where all that is asked is what a trigger did.
func (v *view) keepsUp(s span) bool {
	return !v.mayBeFallingBehind(s, 1) || v.ignoresLuck && v.arrivals(s) > manyArrivals && !v.isBehind(s)
}

// isShownWell reports enough requests that meet the objective. One that was in trouble needs more to show that it is out of it.
func (v *view) isShownWell(own standing) bool {
	const few, some, rounding = 10, 50, 1e-6
	calm, needed := own.in(own.phase.calm), 0.0
	if own.phase.trouble.len() > 0 {
		needed = some
	} else if len(v.triggers) > 0 {
		needed = few
	}
	return own.well && (!own.expectsMore() || calm.all >= needed && calm.bad <= own.allowed*calm.all+rounding)
}

// outlastsAftershocks reports that a calm is too long for the retries, deploys or scaling that a trigger set off to end it.
func (v *view) outlastsAftershocks(calm sim.Time) bool {
	const plenty = 10_000
	if len(v.triggers) == 0 {
		return true
	}
	duration, timers := v.scenario.Duration, v.timers()
	if timers.inRounds && v.course.Now < duration {
		return false
	}
	return calm >= max(v.length(v.last)/10, min(timers.retrying, duration/4)) && (calm >= duration/20 || v.arrivals(v.last) >= plenty)
}

// staysUnwell reports that someone has been no better for longer than any timer runs, and that no backlog is draining.
func (v *view) staysUnwell() bool {
	const plenty = 2000
	return slices.ContainsFunc(v.standings, func(own standing) bool {
		recent := own.known(v.last).last(0.5)
		if own.well || !own.isHopeless(recent) {
			return false
		}
		// A small system whose backlog is bounded may get out of an outage by luck, and costs little to watch for longer.
		if own.in(recent).all < plenty && !v.anyBacklog(recent, backlog.runsAway) {
			return false
		}
		return v.outlastsTimers(own, recent) && !v.mayBeEasing(span{recent.from, v.last.until}, min(own.latency, v.length(recent)/10))
	})
}

// outlastsTimers reports that nothing in the settings is still due to act on an outage. Only a saturated node rules out the slow timers.
func (v *view) outlastsTimers(own standing, recent span) bool {
	timers, since := v.timers(), v.length(own.known(v.last))*2/3
	if timers.inRounds || since < max(v.counting(recent).Plus(timers.reacting), 2*min(timers.retrying, own.patience.Scale(5))) {
		return false
	}
	isProbing := v.course.InDoubt > 0 && v.course.Now-v.course.InDoubt < since
	if isProbing || v.course.Restarted && since < timers.restarting || v.anyBacklog(recent, backlog.mayBeCutOff) {
		return false
	}
	return v.anyBacklog(recent, backlog.isSaturated) || since >= max(timers.upkeep, timers.retrying) && !v.anyBacklog(recent, backlog.fillsCores)
}

// isHopeless reports that many requests in a row have missed the objective, the last no less than the first.
func (r *requests) isHopeless(s span) bool {
	const many, leastSlices, parts = 150, 9, 3
	if s.len() < leastSlices || r.in(s).all < many {
		return false
	}
	for i := range parts {
		if !r.misses(r.in(s.part(i, parts))) {
			return false
		}
	}
	return !r.in(s.part(parts-1, parts)).betterThan(r.in(s.part(0, parts)))
}

// beganWell reports that the time before the first trigger leaves no doubt that the system is well when started afresh.
func (v *view) beganWell() bool {
	// Only the choice between stuck and failing rests on this, so luck has had its say sooner than for a run that is well.
	const many, plenty, strictness = 1000, 50_000, 3
	before := v.phases[0]
	if !v.beginsAsItEnds || len(v.phases) == 1 {
		return false
	}
	var all float64
	for _, own := range v.standings {
		untouched := own.in(span{before.from, sliceAt(own.edges, own.edges[before.until]-min(own.patience, own.length(before)/4))})
		if untouched.bad > own.allowed*untouched.all/strictness || own.expectsMore() && untouched.all == 0 {
			return false
		}
		all += untouched.all
	}
	return all >= many && !v.mayBeFallingBehind(before.last(0.75), strictness) && (all >= plenty || !v.mayTurnByChance(before))
}

// fate judges the run as if nothing more could be seen. Those that stay unwell are stuck, until a fresh start shows otherwise.
func (v *view) fate() Fate {
	f := Fate{Verdict: result.Healthy, GoodRate: v.goodRate(), Seen: v.course.Now}
	growing, isBehind := v.fallingBehind(v.settled())
	draining := v.isDraining(v.last)
	for _, own := range v.standings {
		const few = 10
		atEnd := v.phaseUntil(own, v.scenario.Duration)
		wasWell := own.endsWell(atEnd) && own.in(atEnd.calm).all >= few
		switch {
		case own.well && isBehind && v.sharesIn(growing, own):
			f.add(result.Failing, math.NaN())
			f.fallsBehind(v.nodes[growing.node].path, own.missesAt(growing))
		case own.well && wasWell:
			f.add(v.wellAgain(own, atEnd))
		case own.well:
			f.add(v.wellAgain(own, own.phase))
		case draining && !wasWell:
			f.add(result.Recovering, math.NaN())
		default:
			f.add(result.Stuck, math.NaN())
			v.noteCollapse(&f, own)
		}
	}
	return f
}

// noteCollapse says where and when things go wrong for one whose requests were still in time at the duration.
func (v *view) noteCollapse(f *Fate, own standing) {
	const lately = 0.05
	if late := own.in(span{0, sliceAt(own.edges, v.scenario.Duration)}.last(lately)); late.all == 0 || late.share() > own.allowed {
		return
	}
	collapse := own.edges[own.phase.burst.from]
	growing, isBehind := v.fallingBehind(span{own.phase.burst.from, v.last.until})
	switch {
	case isBehind:
		f.fallsBehind(v.nodes[growing.node].path, max(collapse, v.scenario.Duration).Seconds())
	case collapse >= v.scenario.Duration && own.halved(own.in(own.phase.burst)):
		f.fallsBehind(v.nodes[own.node].path, collapse.Seconds())
	}
}

// wellAgain judges a client or queue that is well in the end.
func (v *view) wellAgain(own standing, last phase) (result.Verdict, float64) {
	h := v.historyOf(own.requests, last)
	switch {
	case !h.harmed:
		return result.Healthy, 0
	case h.until <= v.scenario.Duration:
		return result.Recovered, h.longest.Seconds()
	case h.until > v.settles.Plus(own.recovery):
		return result.Recovering, math.NaN()
	}
	return result.Recovering, h.longest.Seconds()
}

// sharesIn reports whether a backlog that grows is a client's or queue's concern: its own grows too, or nobody else bears it.
func (v *view) sharesIn(growing backlog, own standing) bool {
	grows := func(s standing) bool {
		b := backlog{v, s.node, growing.span}
		held, _, _ := b.rise()
		return held > max(1, b.sums(b.part(0, 4)).held/4)
	}
	return grows(own) || !slices.ContainsFunc(v.standings, func(s standing) bool { return !s.well || grows(s) })
}

// missesAt estimates when a request will wait longer than the objective allows, or gives NaN.
func (p *party) missesAt(b backlog) float64 {
	_, waiting, seconds := b.rise()
	if waiting <= 0 || p.latency >= sim.Forever {
		return math.NaN()
	}
	late := b.part(3, 4)
	rate, now := b.sums(b.span).arrived/b.length(b.span).Seconds(), b.course.Edges[b.until].Seconds()
	return max(now, now-b.length(late).Seconds()/2+(p.latency.Seconds()*rate-b.sums(late).waiting)*seconds/waiting)
}
