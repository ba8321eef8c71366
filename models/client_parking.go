package models

import (
	"github.com/pileup-sim/pileup/models/internal/resource"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/sim"
)

// A client's request takes a job, a call and an attempt, which are 1.2 KB. Where very many do nothing
// but wait in a line, they are parked: each is cut down to a fifth of that until its turn or its timeout.

// parkFrom is how many requests have to be in progress before any is parked.
const parkFrom = 1 << 14

// parked is a client's request whose first attempt at a call waits for a worker or a pooled connection.
type parked struct {
	ticket            resource.Ticket[waiter]
	limit, stageTimer sim.Timer
	// line is nil in a free record.
	line *line

	// Of the job.
	step    *step
	traits  traits
	reply   answer
	arrived sim.Time
	stamp   stamp
	id      uint64

	// Of the call and its attempt.
	caller     *caller
	uses       callFlags
	callTraits traits
	attempts   spec.Count
	began      sim.Time
	target     *instance
	route      *route
	index      int32
	stageCause spec.Cause
	stage      attemptStage
}

type (
	parkedLimit parked
	parkedStall parked
)

func prepareParked(p *parked) {
	p.ticket.Owner, p.limit.Handler, p.stageTimer.Handler = waiter{parked: p}, (*parkedLimit)(p), (*parkedStall)(p)
}

// Fire is the attempt timeout.
func (p *parkedLimit) Fire() { (*parked)(p).wakeInLine().limit.Handler.Fire() }

// Fire is the timeout of the wait for the pool, or of reading.
func (p *parkedStall) Fire() { (*parked)(p).wakeInLine().stageTimer.Handler.Fire() }

// parkWaiters parks all that it can, whenever the requests that are not parked have doubled. It runs between events.
func (w *world) parkWaiters() {
	if w.jobs.InUse() < w.parkAt && !w.options.asIfLarge {
		return
	}
	for j := range w.jobs.All {
		if j.canPark() {
			j.park()
		}
	}
	w.parkAt = max(parkFrom, 2*w.jobs.InUse())
}

// canPark reports whether parked holds all that there is to know of the job.
func (j *job) canPark() bool {
	t := &j.root
	if j.phase != jobRunning || j.node.client == nil || j.flags != 0 || t.phase != taskCalling || t.step.action != doCall {
		return false
	}
	c, a, now := t.call, t.call.lead, j.w.now()
	return c.uses&^parkable == 0 && c.repeats == 0 && (a.stage == attemptQueued || a.stage == attemptWaiting) &&
		!a.limit.DueBy(now) && !a.stageTimer.DueBy(now)
}

func (j *job) park() {
	w, c := j.w, j.root.call
	a, p := c.lead, w.parked.Get()
	p.step, p.traits, p.reply, p.arrived, p.stamp, p.id = j.root.step, j.traits, j.reply, j.arrived, j.stamp, j.id
	p.caller, p.uses, p.callTraits, p.attempts, p.began = c.caller, c.uses, c.traits, c.loops[0].attempts, c.began
	p.target, p.route, p.index, p.stageCause, p.stage = a.instance, a.route, int32(a.index), a.stageCause, a.stage
	p.line = a.line
	if a.stage == attemptQueued {
		p.line = &a.instance.queue
	}
	p.line.Replace(&a.ticket, &p.ticket)
	w.engine.Move(&a.limit, &p.limit)
	w.engine.Move(&a.stageTimer, &p.stageTimer)
	j.vacate()
}

// vacate frees the records of a request that goes on without them.
func (j *job) vacate() {
	c := j.root.call
	c.lead.stage, c.lead.attemptExtras, c.running = attemptFree, attemptExtras{}, 0
	j.phase, j.root.phase = jobFree, taskDone
	j.node.jobs.Put(j)
}

// wake gives the request its records back. The attempt is in no line.
func (p *parked) wake() *job {
	l := p.caller.link
	j := l.owner.jobs.Get().at(p.caller.instance)
	j.phase, j.traits, j.reply, j.arrived, j.stamp, j.id = jobRunning, p.traits, p.reply, p.arrived, p.stamp, p.id
	t := &j.root
	t.phase, t.step = taskCalling, p.step
	c := t.ownCall()
	c.ready(p.caller, p.callTraits)
	c.uses, c.running, c.began, c.loops[0] = p.uses, 1, p.began, loop{attempts: p.attempts}
	a := c.lead
	a.uses, a.traits, a.link, a.began, a.since, a.line = p.uses, p.callTraits, l, p.began, p.began, p.line
	a.instance, a.route, a.index, a.stageCause, a.stage = p.target, p.route, int(p.index), p.stageCause, p.stage
	a.sent, a.midAnswer = p.stage == attemptQueued, false
	if !p.uses.plain() {
		a.caller = p.caller
	}
	l.w.engine.Move(&p.limit, &a.limit)
	l.w.engine.Move(&p.stageTimer, &a.stageTimer)
	p.line = nil
	l.w.parked.Put(p)
	return j
}

// wakeInLine is wake for a request that keeps its place.
func (p *parked) wakeInLine() *attempt {
	place, in := p.ticket, p.line
	a := p.wake().root.call.lead
	in.Replace(&place, &a.ticket)
	return a
}

// nextAttempt returns whose turn it is in one of the caller's lines.
func (c *caller) nextAttempt(in *line) *attempt {
	next := in.Next(c.link.w.now())
	if next.parked != nil {
		return next.parked.wakeInLine()
	}
	return next.attempt
}
