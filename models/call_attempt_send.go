package models

import (
	"cmp"

	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/sim"
)

// send brings the request to the callee, once the attempt has a connection or needs none.
func (a *attempt) send() {
	if a.uses.has(hasStandIn | leased | borrowOnly | timesFromSend | slowTransfer | delivers | generalPath) {
		if !a.prepareSend() {
			return
		}
	} else if timeout := a.link.readTimeout; timeout != nil {
		a.stageCause = spec.ReadTimeout
		timeout.Add(&a.stageTimer)
	}
	if !a.uses.has(usesConn) {
		a.deliver(a.link, a.instance, a.traits)
		return
	}
	a.markSent()
	var delay sim.Time
	if a.uses.has(hasFaults) {
		delay = a.meetFaults()
		if delay == neverArrives {
			return
		}
	}
	a.transmit(delay)
}

// prepareSend does what comes before the request beside starting the read timeout, and reports whether one is still to be sent.
func (a *attempt) prepareSend() bool {
	l := a.link
	if a.uses.has(hasStandIn) {
		a.sendDetached()
		return false
	}
	if a.uses.has(leased) && a.lease == nil {
		a.lend(a.call.lease)
	}
	if a.uses.has(borrowOnly) {
		a.refuse(spec.OK)
		return false
	}
	if a.uses.has(timesFromSend) && !a.limit.Pending() {
		l.attemptTimeout.Start(&a.limit)
	}
	if l.sendingTime > 0 {
		a.startSlowSend()
	} else {
		a.startReading()
	}
	if a.uses.has(delivers) {
		l.broker.delivering(a.call)
	}
	return true
}

// sendPlain chooses the instance for a plain attempt, starts its timeouts and delivers it.
func (a *attempt) sendPlain(c *call) {
	t, l := a.traits, c.link
	in := l.first
	if a.uses.has(balances) {
		in = l.instance(c.caller.balancer.Pick(0, l.choices))
	}
	a.link, a.instance, a.began = l, in, l.w.now()
	l.meter.count(t.cohort(), result.Attempts)
	if l.attemptTimeout != nil {
		l.attemptTimeout.Add(&a.limit)
	}
	if l.readTimeout != nil {
		a.startReading()
	}
	a.deliver(l, in, t)
}

// deliver hands the request to the callee, over a connection that needs no record.
func (a *attempt) deliver(l *link, in *instance, t traits) {
	w, n := l.w, in.node
	in.takeSlot()
	l.meter.count(t.cohort(), result.ConnectionsOpened)
	w.enter(t)
	a.sent, a.midAnswer = true, false
	if in.busy < n.workers || a.uses.has(needsJob) || !n.plainQueue || in.arrivalsMayFail || in.queue.Len() >= n.queueSize {
		a.stage = attemptSent
		a.newJob().read()
		return
	}
	a.stage = attemptQueued
	now := w.now()
	n.gauges[result.Queued].up(now)
	in.queue.Join(&a.ticket, t.rank(), now)
	in.countArrival(t)
}

func (a *attempt) startReading() {
	a.stageCause = spec.ReadTimeout
	a.link.readTimeout.Start(&a.stageTimer)
}

// newJob makes the record at the callee of a request whose connection has none.
func (a *attempt) newJob() *job {
	j := a.instance.node.jobs.Get().at(a.instance)
	a.attach(j)
	if a.uses.has(carriesContext) {
		a.propagate(j)
	}
	j.ownsSlot = true
	j.track()
	return j
}

func (a *attempt) attach(j *job) {
	l := a.link
	j.traits = a.traits
	j.caller, j.link, a.job = a, l, j
}

func (a *attempt) propagate(j *job) {
	c := a.call
	j.flags |= hasContext
	j.id, j.ledger, j.span, j.delay = c.id, c.ledger, a.span, c.messageDelay
	j.ledger.hold()
	if a.uses.has(sendsDeadline) {
		j.deadline = min(a.limit.When(), c.total.When(), c.stepDeadline)
		if j.node.settings.Response.Chunks == 0 {
			j.deadline = min(j.deadline, a.stageTimer.When())
		}
	}
}

func (a *attempt) markSent() {
	c := a.conn
	a.stage, a.sent, a.midAnswer = attemptSent, true, false
	a.reused = c.requests > 0 || c.opened < a.began
	c.requests++
}

// transmit sends the request over the attempt's connection.
func (a *attempt) transmit(delay sim.Time) {
	j := a.instance.node.jobs.Get()
	c, in, l := a.conn, a.instance, a.link
	l.w.enter(a.traits)
	j.phase, j.flags, j.reused, j.arrived = jobInFlight, c.jobFlags, a.reused, l.w.now()
	c.jobs.Push(&j.onConn)
	j.conn = c
	a.attach(j.at(in))
	if way := a.route.there; way != nil && !a.uses.has(carriesContext|hasFaults) {
		way.Add(&j.root.timer)
		return
	}
	if a.uses.has(carriesContext) {
		a.propagate(j)
	}
	switch {
	case delay > 0:
		l.w.engine.After(&j.root.timer, delay.Plus(a.caller.oneWay(a.route)))
	case a.route.there == nil:
		j.arrive()
	default:
		a.caller.travel(&j.root.timer, a.route.there, a.route)
	}
}

// neverArrives stands in place of the delay of a request that a fault on its link has ended.
const neverArrives sim.Time = -1

// meetFaults returns how long the faults on the link delay the request.
func (a *attempt) meetFaults() sim.Time {
	faults := a.caller.faults()
	cause, swallowed := arrivalEffect(faults, a.reused)
	switch delay := faultDelay(faults); {
	case swallowed:
	case cause == spec.OK:
		return delay
	default:
		a.stage, a.reply = attemptAnswered, answer(cause)
		a.link.w.engine.After(&a.next, delay.Plus(a.caller.oneWay(a.route).Scale(2)))
	}
	return neverArrives
}

// receive starts a reply on its way back over the attempt's connection.
func (a *attempt) receive(reply answer) {
	a.stage, a.reply = attemptAnswered, reply
	if way := a.route.back; way != nil && !a.uses.has(hasFaults) {
		way.Add(&a.next)
	} else {
		a.caller.travel(&a.next, way, a.route)
	}
}

func (a *attempt) receiveAtOnce(reply answer) {
	a.stage, a.reply = attemptAnswered, reply
	a.link.w.engine.Soon(&a.next)
}

// chunkSent restarts the read timer for a piece of the body that arrives in time.
func (a *attempt) chunkSent() {
	w := a.link.w
	arrives := w.now()
	if a.route != nil {
		arrives += a.route.rtt / 2
	}
	if arrives >= a.stageTimer.When() {
		return
	}
	a.midAnswer, a.stageCause = true, spec.ReadTimeout
	w.engine.Stop(&a.stageTimer)
	timeouts := &a.link.settings.Timeout
	w.engine.At(&a.stageTimer, arrives.Plus(*cmp.Or(timeouts.Body, &timeouts.Read)))
	if timeouts.AttemptUntil == "header" && arrives < a.limit.When() {
		w.engine.Stop(&a.limit)
	}
}

// startSlowSend sets the timer of an attempt that takes time to write its request.
func (a *attempt) startSlowSend() {
	l := a.link
	request, timeouts := &l.settings.Request, &l.settings.Timeout
	at := l.w.now().Plus(l.sendingTime).Plus(timeouts.Read)
	a.stageCause = spec.ReadTimeout
	if request.Chunks > 0 && request.Gap >= timeouts.Send {
		a.stageCause, at = spec.SendTimeout, l.w.now()+request.Header+timeouts.Send
	}
	l.w.engine.At(&a.stageTimer, at)
}
