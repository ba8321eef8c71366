package models

import (
	"github.com/pileup-sim/pileup/models/internal/policy"
	"github.com/pileup-sim/pileup/models/internal/resource"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/sim"
)

// attempt is one try of a call: defences, choice of instance, pool, connection, request, answer.
// What every attempt touches comes first, and what a timeout reads first shares a cache line with its timer.
type attempt struct {
	// limit is the attempt timeout.
	limit sim.Timer
	stage attemptStage
	sent  bool
	// midAnswer is set once part of the body has arrived.
	midAnswer bool
	uses      callFlags
	// call is nil once the attempt is detached.
	call *call
	link *link
	traits
	instance *instance
	job      *job
	// began is when it started and, where it needs no conn, when it reached the callee.
	began sim.Time
	// next continues the attempt.
	next sim.Timer
	// stageTimer bounds the wait in hand, and fails with stageCause.
	stageTimer sim.Timer
	reply      answer
	attemptExtras
	onConn resource.Place[*attempt]

	ticket resource.Ticket[waiter]
	// line is where it waits, and since when it has waited there or for its connection.
	line    *line
	since   sim.Time
	inCall  resource.Place[*attempt]
	breaker *policy.Breaker
	pass    policy.Pass
	_       [24]byte // fills its last cache line
}

// attemptExtras is what only optional mechanisms use. It is zero between attempts.
type attemptExtras struct {
	stageCause spec.Cause
	reused     bool
	// woken is set if another record is serving the attempt, which must then go on from a timer.
	woken bool
	// collateral is set if the attempt failed because another one on its connection did.
	collateral bool
	// The next two, and the breaker, are set while a defence waits to hear how the attempt ended.
	passedThrottle, inBulkhead bool
	span                       span

	index int
	// served is the callee's worker time, which is wasted if the answer is not waited for.
	served int64
	caller *caller
	route  *route
	conn   *conn
	// lease is set if conn is a transaction's.
	lease *lease
}

type attemptStage uint8

const (
	attemptFree attemptStage = iota
	attemptStarting
	attemptWaiting  // in a line of its caller's
	attemptPaced    // waits for its turn in the quota
	attemptAdmitted // through the bulkhead, and goes on at this instant
	attemptConnecting
	attemptChecking  // holds a pooled connection whose check gets no answer
	attemptConnected // and goes on at this instant
	attemptSent
	attemptQueued   // sent, and waits in the callee's queue with no job yet
	attemptAnswered // the reply is on its way
)

type (
	attemptLimit attempt
	attemptStall attempt
)

func prepareAttempt(a *attempt) {
	a.next.Handler, a.limit.Handler, a.stageTimer.Handler = a, (*attemptLimit)(a), (*attemptStall)(a)
	a.inCall.Owner, a.onConn.Owner, a.ticket.Owner = a, a, waiter{attempt: a}
}

func (w *world) newAttempt(c *call) *attempt {
	a := w.attempts.Get()
	a.call = c
	return a
}

func (a *attempt) joinCall(c *call) {
	c.running++
	a.traits, a.uses = c.traits, c.uses
}

// startPlain is start for an attempt that has nothing to pass but a free choice of instance.
func (a *attempt) startPlain(c *call) {
	a.joinCall(c)
	a.sendPlain(c)
}

// start takes the attempt through all that comes before its request, as far as it can at once.
func (a *attempt) start() {
	if a.call.uses.plain() {
		a.startPlain(a.call)
		return
	}
	a.joinCall(a.call)
	l := a.call.link
	a.stage, a.sent, a.midAnswer, a.began, a.index = attemptStarting, false, false, l.w.now(), policy.None
	a.link, a.caller = l, a.call.caller
	if !a.uses.has(borrowOnly) {
		l.meter.count(a.cohort(), result.Attempts)
	}
	if a.uses.has(traced) {
		l.w.tracer.attemptStarted(a)
	}
	// The borrow for a transaction is no attempt, so only the pool's and the connection's timers bound it.
	if !a.uses.has(timesFromSend) && a.uses&(borrowOnly|leased) != borrowOnly|leased {
		l.attemptTimeout.Start(&a.limit)
	}
	if a.uses&(hasDefences|borrowOnly) == hasDefences {
		a.meetDefences()
	} else {
		a.address()
	}
}

// refuse ends an attempt at the caller's own end.
func (a *attempt) refuse(cause spec.Cause) {
	a.link.w.engine.Stop(&a.next)
	a.receiveAtOnce(answer(cause))
}

// Fire continues the attempt.
func (a *attempt) Fire() {
	if a.stage == attemptAnswered {
		a.answered()
		return
	}
	switch a.stage {
	case attemptChecking:
		if !a.stalls(&a.next) {
			a.checkTimedOut()
		}
	case attemptPaced:
		if !a.stalls(&a.next) {
			a.turnCame()
		}
	case attemptAdmitted:
		if !a.stalls(&a.next) {
			a.address()
		}
	case attemptConnected:
		if !a.stalls(&a.next) {
			a.send()
		}
	}
}

// divertAnswer reports whether the answer comes too late, is put off, or is taken as that to a cancel.
func (a *attempt) divertAnswer() bool {
	switch {
	case a.link.w.engine.Tied() && a.late():
	case a.stalls(&a.next):
		// The answer lies in the socket, where a read finds it however late.
		a.link.w.engine.Stop(&a.stageTimer)
	case a.uses.has(cancelSent) && a.reply.cause() == statusCallerLeft:
		a.failCancelled()
	default:
		return false
	}
	return true
}

// late reports whether a timeout falls at this instant. An answer that comes with it is too late.
func (a *attempt) late() bool {
	now := a.link.w.now()
	return a.limit.DueBy(now) || a.stageTimer.DueBy(now) || a.call != nil && a.call.expired()
}

// address chooses the instance and sets about getting a connection to it.
func (a *attempt) address() {
	c := a.call
	if a.uses.has(leased|background) && a.takeGivenConn() {
		return
	}
	index, full := c.choose()
	if index == policy.None && full && c.placement == onlyUntried {
		index = c.firstUntried() // the common line would hand it whichever instance frees
	}
	if a.uses.has(reconnects) && (index != policy.None || !full) {
		var goesOn bool
		index, goesOn = a.passChannels(index)
		if !goesOn {
			return
		}
	}
	switch {
	case index == policy.None:
		a.findNone(full)
	case !a.assignTo(index):
	case a.uses.has(pooled) && (c.placement != pinned || !a.link.settings.Retry.SkipPool || a.uses.has(leased)):
		a.borrow(a.caller.peer(index))
	default:
		a.connectAlone()
	}
}

// takeGivenConn reports whether the connection decides the instance: that of a transaction, or whichever a background pool has.
func (a *attempt) takeGivenConn() bool {
	switch held := a.call.lease; {
	case a.uses.has(leased) && held.conn != nil:
		a.lease = held
		held.holders++
		if a.assignTo(held.conn.peer.index()) {
			a.join(held.conn)
		}
	case a.uses.has(background):
		a.borrowSlow(nil)
	default:
		return false
	}
	return true
}

// findNone waits if some instance is only full, and otherwise fails.
func (a *attempt) findNone(full bool) {
	if full {
		a.await(&a.caller.line)
	} else {
		a.refuse(spec.NoInstance)
	}
}

// connectAlone sends the request on a connection of its own.
func (a *attempt) connectAlone() {
	if a.uses.has(usesConn) {
		a.join(a.caller.dial(a.index, nil, a.call))
	} else {
		a.send()
	}
}

// assignTo commits the attempt to an instance, and reports whether that instance's breaker lets it through.
func (a *attempt) assignTo(index int) bool {
	a.index = index
	a.route, a.instance = a.link.locate(index)
	if a.uses.has(countsBusy) {
		a.caller.balancer.AddBusy(index, 1)
	}
	if !a.uses.has(hedges | ejects | breakerPerInstance) {
		return true
	}
	if a.uses.has(hedges) {
		a.call.remember(index)
	}
	if a.uses.has(ejects) && a.route.eject != nil {
		a.caller.peer(index).chosen()
	}
	return a.uses&(breakerPerInstance|borrowOnly) != breakerPerInstance || a.passInstanceBreaker()
}
