package models

import (
	"github.com/pileup-sim/pileup/models/internal/policy"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
)

// Fire is the attempt timeout.
func (limit *attemptLimit) Fire() {
	a := (*attempt)(limit)
	if a.uses.has(callerMayHang | sendsCancels) {
		if a.stalls(&a.limit) || a.awaitsCancel(a.link.onTimeout.attempt) {
			return
		}
	}
	a.fail(answer(spec.AttemptTimeout), a.link.onTimeout.attempt)
}

// Fire is the timeout of a wait in a line, of sending or of reading.
func (stall *attemptStall) Fire() {
	a := (*attempt)(stall)
	if a.stageCause == spec.PoolTimeout && a.waitsAgain() {
		return
	}
	if a.stalls(&a.stageTimer) {
		return
	}
	how := a.link.onTimeout.read
	if a.stageCause == spec.SendTimeout {
		how = a.link.onTimeout.send
	}
	a.fail(answer(a.stageCause), how)
}

// answered takes the reply. A success concludes the attempt and its call.
func (a *attempt) answered() {
	if a.uses.has(callerMayHang|cancelSent) || a.link.w.engine.Tied() {
		if a.divertAnswer() {
			return
		}
	}
	if a.call == nil || a.reply.cause() != spec.OK {
		a.fail(a.reply, hangUp)
		return
	}
	if l := a.link; !a.uses.has(borrowOnly) {
		l.meter.time(a.cohort(), result.Latency, l.w.now()-a.call.began)
	}
	if a.uses.has(observesOutcome) {
		a.inform(spec.OK, false)
	}
	c, reply := a.call, a.reply
	c.running--
	if a == c.lead {
		a.release(spec.OK, hangUp)
	} else {
		a.leaveCall(spec.OK, hangUp)
	}
	c.end(reply)
}

// fail concludes an attempt that has failed or is detached, and lets its call go on. How applies to a timeout.
func (a *attempt) fail(reply answer, how abandon) {
	c, cause := a.call, reply.cause()
	if !a.uses.plain() || c == nil || how == detach {
		a.failSlow(reply, how)
		return
	}
	a.link.meter.fail(a.cohort(), cause)
	a.release(cause, how)
	if pause := c.nextPause(a, cause); pause != 0 {
		c.running--
		c.attemptFailed(reply, pause)
		return
	}
	a.traits = c.countRetry()
	a.sendPlain(c)
}

//go:noinline
func (a *attempt) failSlow(reply answer, how abandon) {
	c, cause := a.call, reply.cause()
	if c == nil || a.uses.has(hasStandIn) {
		a.endDetached(cause, how)
		return
	}
	a.link.meter.fail(a.cohort(), cause)
	pause := c.retryPause(a, cause)
	if a.uses.has(observesOutcome) {
		a.inform(cause, pause != noRetry)
	}
	a.leave(cause, how)
	c.attemptFailed(reply, pause)
}

func (a *attempt) endDetached(cause spec.Cause, how abandon) {
	if a.uses.has(hasStandIn) {
		a.dropStandIn()
	}
	a.release(cause, how)
	a.link.w.attempts.Put(a)
}

// giveUp drops an attempt that has neither failed nor succeeded.
func (a *attempt) giveUp(how abandon) {
	if a.breaker != nil {
		a.breaker.Forget(a.pass)
	}
	if a.span != 0 {
		a.link.w.tracer.attemptEnded(a, abandonedCause)
	}
	a.leave(abandonedCause, how)
}

func (a *attempt) inform(cause spec.Cause, retried bool) {
	if a.uses.has(hasDefences) {
		a.informDefences(cause)
	}
	if a.uses&(ejects|borrowOnly) == ejects && a.route != nil && a.route.eject != nil {
		a.recordForEjection(cause, retried)
	}
	if a.uses.has(delivers) {
		a.link.broker.deliveryEnded(cause)
	}
	if a.span != 0 {
		a.link.w.tracer.attemptEnded(a, cause)
	}
}

// leave ends the attempt's part in its call, and frees all that it holds unless it is detached.
func (a *attempt) leave(cause spec.Cause, how abandon) {
	a.call.running--
	if a.cancelsAside(how) {
		how = a.cancelAside()
	}
	if a == a.call.lead && how != detach {
		a.release(cause, how)
	} else {
		a.leaveCall(cause, how)
	}
}

// leaveCall takes away the record of an attempt that its call does not keep.
func (a *attempt) leaveCall(cause spec.Cause, how abandon) {
	c, w := a.call, a.link.w
	a.call = nil
	if a == c.lead {
		c.lead = w.newAttempt(c)
	} else {
		c.hedges.Remove(&a.inCall)
	}
	if how == detach && a.goesOnUnsent() {
		a.takeStandIn()
		return
	}
	if how != detach || !a.sent {
		a.release(cause, how)
		w.attempts.Put(a)
		return
	}
	if a.link.onTimeout.attempt == detach {
		w.engine.Stop(&a.limit)
	}
	if a.stage == attemptAnswered && !a.next.Pending() {
		w.engine.Soon(&a.next)
	}
	if a.job != nil && a.job.span != 0 {
		w.tracer.callerLeft(a.job.span)
	}
}

// release frees all that the attempt holds. The callee learns first, before the pool place is reused.
func (a *attempt) release(cause spec.Cause, how abandon) {
	engine := &a.link.w.engine
	engine.Stop(&a.limit)
	engine.Stop(&a.stageTimer)
	if a.stage == attemptQueued {
		// Its request stays in the queue, as an orphan or else as a job.
		in := a.instance
		switch marks := in.node.orphanMarks[how%numAbandons]; {
		case marks == 0, !in.queue.Shrink(&a.ticket, in.node.orphan(a.began, a.traits|marks)):
			a.yieldPlaceToJob()
		case in.queuedJobs > 0:
			in.shrinkQueue(a.rank())
		}
	} else {
		engine.Stop(&a.next)
	}
	if a.job != nil {
		a.releaseJob(cause, how)
	} else if !a.uses.plain() {
		a.releaseOptions(cause, how)
	}
	a.stage = attemptFree
}

func (a *attempt) releaseJob(cause spec.Cause, how abandon) {
	a.leaveJob(how)
	if !a.uses.plain() {
		a.releaseOptions(cause, how)
	}
	if a.instance.queuedJobs > 0 {
		a.instance.shrinkQueue(a.rank())
	}
}

func (a *attempt) leaveJob(how abandon) {
	j := a.job
	a.job = nil
	if how == cancel && j.conn != nil && j.conn.unreachable() {
		how = ignore
	}
	if how != hangUp && j.conn != nil && j.conn.peer != nil && !a.link.settings.Pool.InOrder && j.phase.admitted() {
		j.leaveConn()
	}
	j.callerLeft(how)
}

// releaseOptions lets go of the attempt's places in lines and in the bulkhead, its connection and its lease.
func (a *attempt) releaseOptions(cause spec.Cause, how abandon) {
	if a.stage == attemptWaiting {
		a.stopWaiting()
	}
	if a.uses.has(countsBusy) && a.index != policy.None {
		a.caller.balancer.AddBusy(a.index, -1)
	}
	broken := cause != spec.OK && a.settleFailure(cause, how)
	if a.conn != nil {
		a.leaveConn(broken)
	}
	if a.lease != nil {
		a.lease.release()
	}
	if a.uses.has(hasDefences) {
		a.leaveDefences()
	}
	a.attemptExtras = attemptExtras{}
}

func (a *attempt) leaveDefences() {
	if a.inBulkhead {
		a.caller.inside--
		a.caller.admitWaiters()
	}
	a.breaker = nil
}

// settleFailure counts the work that a failure wastes, and reports whether it breaks the connection.
func (a *attempt) settleFailure(cause spec.Cause, how abandon) bool {
	gaveUp := a.sent && !cause.IsStatus()
	if a.served > 0 && gaveUp {
		a.instance.node.counts[a.cohort()][result.WastedTime] += a.served
	}
	pool := a.link.settings.Pool
	if pool != nil && pool.ClearOn.Has(cause) && a.index != policy.None {
		a.caller.clear(a.caller.peer(a.index))
	}
	return cause == spec.Reset || gaveUp && (how == hangUp || pool != nil && pool.DiscardOn.Has(cause))
}

// yieldPlaceToJob gives the attempt's place in the callee's queue to a job.
func (a *attempt) yieldPlaceToJob() {
	in, j := a.instance, a.newJob()
	j.phase, j.arrived = jobQueued, a.began
	in.queue.Replace(&a.ticket, &j.ticket)
	in.queuedJobs++
}

// goesOnUnsent reports whether an attempt that is being detached keeps its place in a line, or its claim to a connection.
func (a *attempt) goesOnUnsent() bool {
	return a.link.settings.DetachUnsent && !a.sent && a.stage != attemptAnswered && a.stage != attemptPaced && !a.uses.has(leased|borrowOnly)
}

// takeStandIn gives a detached attempt a call to go by until it is sent. That call has no timers, no context and no owner.
func (a *attempt) takeStandIn() {
	w := a.link.w
	c := w.newCall(nil)
	w.attempts.Put(c.lead)
	c.ready(a.caller, a.traits)
	c.uses = c.uses&^(hedges|hasDeadline|timesFromSend|sendsDeadline) | hasStandIn
	c.lead, a.call, a.uses = a, c, c.uses
	a.span, a.breaker, a.passedThrottle = 0, nil, false
	w.engine.Stop(&a.limit)
}

func (a *attempt) sendDetached() {
	a.uses &^= hasStandIn
	a.send()
	a.dropStandIn()
}

func (a *attempt) dropStandIn() {
	c, w := a.call, a.link.w
	a.call, a.uses = nil, a.uses&^hasStandIn
	c.lead = w.newAttempt(c)
	w.calls.Put(c)
}
