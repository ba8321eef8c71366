package models

import (
	"github.com/pileup-sim/pileup/models/internal/policy"
	"github.com/pileup-sim/pileup/models/internal/resource"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/sim"
)

// callOwner is told how a call ended, never from within start.
type callOwner interface{ callEnded(answer) }

// call is one use of a link: a loop of attempts, perhaps within another. Its
// owner keeps the record from one call to the next, and the record keeps its lead attempt's.
type call struct {
	uses callFlags
	// running counts the attempts in progress: the lead, if it is not free, and the hedges.
	running int32
	// repeats counts its retries and hedges.
	repeats int32
	link    *link
	caller  *caller
	lead    *attempt
	owner   callOwner
	began   sim.Time
	traits
	// placement says how the next attempt chooses its instance; pinnedTo is the one for pinned.
	placement placement
	pinnedTo  int32
	loops     [2]loop

	// pause is a backoff, or the wait before a hedge.
	pause, total sim.Timer
	requestContext
	callExtras
	tried []int
	// capped counts the failures under each cap of each loop, where there are caps.
	capped [2][]spec.Count
}

// callExtras is what only optional mechanisms use. It is zero between calls.
type callExtras struct {
	hedges    resource.Chain[*attempt]
	hedged    int32
	delivered bool
	// retrying says of each loop whether it holds one of the caller's concurrent retries.
	retrying [2]bool
	made     int32

	lease        *lease
	stepDeadline sim.Time
	messageDelay sim.Time
	paid         float64
	pass         policy.Pass
}

// loop is the state of one retry loop.
type loop struct {
	retries int64
	// attempts is the setting when the call began, which a later change does not touch.
	attempts spec.Count
	paused   sim.Time
	// began is kept where retries are limited.
	began sim.Time
}

type (
	callPause call
	callTotal call
)

func (w *world) prepareCall(c *call) {
	c.pause.Handler, c.total.Handler = (*callPause)(c), (*callTotal)(c)
	c.requestContext, c.lead = noContext, w.newAttempt(c)
}

func (w *world) newCall(owner callOwner) *call {
	c := w.calls.Get()
	c.owner = owner
	return c
}

// ready sets up the next call, which its owner may adjust before start.
func (c *call) ready(from *caller, t traits) {
	l := from.link
	c.uses, c.traits, c.repeats = l.uses, t, 0
	c.link, c.caller = l, from
}

// setContext gives the call a context, if there is one to speak of.
func (c *call) setContext(h *requestContext) {
	if h.span != 0 || h.ledger != nil || h.deadline < sim.Forever {
		c.requestContext = *h
		c.uses |= flagIf(c.span != 0, traced) | flagIf(c.ledger != nil, tracksDuplicates) | flagIf(c.deadline < sim.Forever, hasDeadline)
	}
}

func (c *call) useLease(held *lease) {
	c.lease = held
	if held != nil {
		c.uses, c.deadline = c.uses|leased|hasDeadline, min(c.deadline, held.deadline)
	}
}

func (c *call) start() {
	l, inner := c.link, &c.loops[0]
	c.began, inner.retries, inner.attempts, inner.paused = l.w.now(), 0, l.attempts, 0
	if !c.uses.has(borrowOnly) {
		l.meter.count(c.cohort(), result.Calls)
	}
	if c.uses.plain() {
		c.lead.startPlain(c)
		return
	}
	if c.uses.has(limitsRetries) {
		inner.began = c.began
		if c.uses.has(nested) || !c.caller.loops[0].budget.Full() {
			c.enterLoops()
		}
		c.caller.calls++
	}
	if c.uses.has(traced | hasDeadline | hedges) {
		if !c.startOptions() {
			return
		}
	}
	c.lead.start()
}

// startOptions reports whether there is time for an attempt.
//
//go:noinline
func (c *call) startOptions() bool {
	if c.uses.has(traced) {
		c.link.w.tracer.callStarted(c)
	}
	if c.uses.has(hasDeadline) && !c.startTotal() {
		return false
	}
	c.beginRound()
	return true
}

// startTotal sets the timer that bounds the call, and reports whether any time is left.
func (c *call) startTotal() bool {
	l, now := c.link, c.began
	if c.uses.has(borrowOnly) || c.deadline < sim.Forever && c.deadline-now < l.settings.Timeout.Total {
		l.w.engine.At(&c.total, max(now, c.deadline))
	} else {
		l.totalTimeout.Start(&c.total)
	}
	return c.deadline > now
}

// beginRound comes before each lead attempt, which hedges may join.
func (c *call) beginRound() {
	if c.uses.has(hedges) {
		c.hedged = 1
		c.awaitHedge()
	}
}

func (c *call) awaitHedge() {
	engine := &c.link.w.engine
	engine.Stop(&c.pause)
	if c.mayHedge() {
		engine.After(&c.pause, c.link.settings.Hedge.After)
	}
}

func (c *call) mayHedge() bool {
	settings := &c.link.settings
	return spec.Count(c.hedged) < settings.Hedge.Attempts && !c.uses.has(borrowOnly|pastDeadline) && (c.traits&nonIdempotent == 0 || settings.Retry.NonIdempotent)
}

// admitHedge reports whether the limits on retries, where they cover hedges, have room for one.
func (c *call) admitHedge() bool {
	if s := &c.link.settings; s.Hedge.Throttled && s.Retry.Budget != nil && !c.caller.loops[0].budget.AboveReserve(s.Retry.Budget) {
		c.link.meter.note(c.cohort(), result.RetriesDenied)
		return false
	}
	if !c.link.settings.Hedge.AsRetry || !c.uses.has(limitsRetries) {
		return true
	}
	c.stopRetrying(0)
	if !c.roomForRetry(0) {
		c.link.meter.note(c.cohort(), result.RetriesDenied)
		return false
	}
	c.startRetrying(0)
	return true
}

func (c *call) hedge() {
	c.hedged++
	c.repeat()
	c.placement = preferUntried
	if settings := &c.link.settings; settings.Hedge.AsRetry && settings.Retry.Instance == spec.AnyInstance {
		c.placement = anywhere
	}
	c.link.meter.count(c.cohort(), result.Hedges)
	c.awaitHedge()
	a := c.link.w.newAttempt(c)
	c.hedges.Push(&a.inCall)
	a.start()
}

// anyAttempt returns one of the attempts in progress.
func (c *call) anyAttempt() *attempt {
	if c.lead.stage != attemptFree {
		return c.lead
	}
	return c.hedges.First().Owner
}

// Fire ends a backoff, or sends a hedge.
func (p *callPause) Fire() {
	c := (*call)(p)
	switch {
	case c.stalls(&c.pause) || c.expired():
	case c.running == 0:
		c.retry()
	case c.admitHedge():
		c.hedge()
	}
}

// expired reports whether the call is about to fail at this instant.
func (c *call) expired() bool { return c.uses.has(hasDeadline) && c.total.DueBy(c.link.w.now()) }

func (c *call) retry() {
	c.countRetry()
	c.beginRound()
	c.lead.start()
}

func (c *call) repeat() {
	c.traits |= retried
	c.repeats++
	if c.repeats > c.link.mostRepeats { // seldom, so this is cheaper than max
		c.link.mostRepeats = c.repeats
	}
}

// countRetry returns the traits of the call's attempts from now on.
func (c *call) countRetry() traits {
	c.repeat()
	c.link.meter.note(c.cohort(), result.Retries)
	return c.traits
}

// Fire fails the call at its total timeout or deadline.
func (t *callTotal) Fire() {
	c := (*call)(t)
	if c.stalls(&c.total) || c.awaitsCancel() || c.overruns() {
		return
	}
	for c.running > 0 {
		a := c.anyAttempt()
		c.link.meter.fail(c.cohort(), spec.Deadline)
		a.inform(spec.Deadline, false)
		a.leave(spec.Deadline, c.link.onTimeout.total)
	}
	c.end(answer(spec.Deadline))
}

// attemptFailed goes on with the call after a pause, or ends it if that is noRetry.
func (c *call) attemptFailed(reply answer, pause sim.Time) {
	if c.uses.has(hedges) {
		if c.hedgesGoOn(reply.cause()) {
			return
		}
		c.link.w.engine.Stop(&c.pause)
	}
	switch {
	case pause == noRetry:
		c.end(reply)
	case pause > 0:
		c.link.w.engine.After(&c.pause, pause)
		if c.uses.has(traced) {
			c.link.w.tracer.backoff(c, pause)
		}
	case !c.expired():
		c.retry()
	}
}

// hedgesGoOn reports whether a call outlives a failure, by a hedge that it sends now or by those under way.
func (c *call) hedgesGoOn(cause spec.Cause) bool {
	rules, budget := c.link.settings.Hedge, c.link.settings.Retry.Budget
	if !rules.On.Has(cause) {
		return c.running > 0 && !rules.FailFast
	}
	// The last to fail has paid as any attempt does.
	if rules.Throttled && budget != nil && c.running > 0 {
		c.caller.loops[0].budget.Failed(budget, c.link.w.now(), isTimeout(cause), false)
	}
	if c.mayHedge() && c.admitHedge() {
		c.hedge()
		return true
	}
	return c.running > 0
}

func (c *call) end(reply answer) {
	switch {
	case !c.uses.has(needsCleanup | limitsRetries):
	case c.uses.has(needsCleanup|nested) || !c.caller.loops[0].budget.Full():
		if c.uses.has(overran) {
			reply = c.failLate(reply)
		}
		c.cleanUp(reply.cause(), c.link.onTimeout.attempt)
	default:
		c.caller.calls--
	}
	c.owner.callEnded(reply)
}

// abort ends the call for an owner that no longer wants it.
// An owner that was sent a cancel passes that on, if the link can send one.
func (c *call) abort(ownerCancelled bool) {
	how := c.link.onTimeout.total
	if ownerCancelled && c.uses.has(sendsCancels) {
		how = cancel
	}
	c.cleanUp(abandonedCause, how)
}

// cleanUp gives up the attempts that are left, and clears what optional mechanisms have set.
func (c *call) cleanUp(cause spec.Cause, how abandon) {
	w := c.link.w
	if c.uses.has(traced) {
		w.tracer.close(c.span, outcomeOf(cause))
	}
	c.informBreaker(cause)
	for c.running > 0 {
		c.anyAttempt().giveUp(how)
	}
	if c.uses.has(limitsRetries) {
		c.caller.calls--
		c.leaveLoops(cause == spec.OK)
	}
	w.engine.Stop(&c.pause)
	w.engine.Stop(&c.total)
	c.callExtras, c.requestContext, c.placement, c.tried = callExtras{}, noContext, anywhere, c.tried[:0]
}
