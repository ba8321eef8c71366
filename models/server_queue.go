package models

import (
	"github.com/pileup-sim/pileup/models/internal/resource"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/sim"
)

// line is a waiting line for workers, pooled connections or a bulkhead.
type line = resource.Line[waiter]

var newLine = resource.NewLine[waiter]

// waiter is who stands in a line. In a queue, a request gets no job until it needs
// one, since in a storm most never do: its attempt stands in for it, and later an orphan.
type waiter struct {
	attempt *attempt
	job     *job
	parked  *parked
}

// orphan cuts a queued request whose caller has left down to what it needs to run.
func (n *node) orphan(arrived sim.Time, t traits) resource.Remnant {
	return resource.Remnant{Since: arrived, Word: uint64(n.relativeEpoch(t, arrived))}
}

// leaveQueue takes a job out of the queue before its turn.
func (j *job) leaveQueue() {
	j.queue().Leave(&j.ticket)
	j.node.gauges[result.Queued].down(j.w.now())
	j.waitEnded()
}

func (j *job) waitEnded() {
	w := j.w
	j.instance.queuedJobs--
	w.engine.Stop(&j.root.timer)
	if j.span != 0 {
		w.tracer.add(j.span, result.SpanQueue, j.arrived)
	}
}

// releaseWorker frees a worker and reserves it for the next in the queue, so
// that a request arriving at the same instant cannot take it.
func (j *job) releaseWorker() {
	switch in := j.instance; {
	case j.has(inProcess):
		j.releaseInProcess()
	case in.hasNext():
		in.grant()
	default:
		in.idleWorker()
	}
}

func (in *instance) idleWorker() {
	in.busy--
	in.node.gauges[result.Busy].down(in.node.w.now())
}

// hasNext reports whether a worker that comes free has a request to go to.
func (in *instance) hasNext() bool { return in.queue.Len() > 0 && in.busy <= in.node.workers }

// serveQueues gives the workers that are free to those who wait.
func (in *instance) serveQueues() {
	n := in.node
	for in.busy < n.workers && in.queue.Len() > 0 {
		in.busy++
		n.gauges[result.Busy].up(n.w.now())
		in.grant()
	}
	for index := range in.processes {
		in.serveProcess(index)
	}
}

func (in *instance) grant() {
	j := in.dequeue(nil)
	j.phase = jobGranted
	in.node.w.engine.Soon(&j.root.timer)
}

// dequeue takes the next request out of a queue that is not empty. If that has no job yet, it gets the blank one, or a new one.
func (in *instance) dequeue(blank *job) *job {
	now := in.node.w.now()
	in.node.gauges[result.Queued].down(now)
	whole, small := in.queue.Take(now)
	if whole != nil && whole.Owner.job != nil {
		whole.Owner.job.waitEnded()
		return whole.Owner.job
	}
	j := blank
	if j == nil {
		j = in.node.jobs.Get().at(in)
	}
	if whole != nil {
		a := whole.Owner.attempt
		if a == nil {
			a = whole.Owner.parked.wake().root.call.lead
		}
		a.stage, j.arrived, j.ownsSlot = attemptSent, a.began, true
		a.attach(j)
	} else {
		j.adopt(small)
	}
	j.track()
	return j
}

// adopt makes an orphan whole again.
func (j *job) adopt(orphan resource.Remnant) {
	kept := j.node.relativeEpoch(traits(orphan.Word), orphan.Since)
	j.traits, j.arrived = kept&^(holdsSlot|skipped), orphan.Since
	j.link, j.ownsSlot = nil, kept&holdsSlot != 0
	if kept&skipped != 0 {
		j.hangup = skip
	}
}

// shrinkQueue turns the abandoned jobs at the front of a rank's queue into orphans.
func (in *instance) shrinkQueue(rank int) {
	n := in.node
	for place := in.queue.Oldest(rank); place != nil; place = in.queue.Oldest(rank) {
		j := place.Owner.job
		if j == nil || j.caller != nil || !j.canShrink() {
			return
		}
		kept := j.traits
		if j.hangup != finish || j.deadline < sim.Forever {
			kept |= skipped
		}
		if j.ownsSlot || j.conn != nil {
			kept |= holdsSlot
		}
		if c := j.conn; c != nil {
			c.jobs.Remove(&j.onConn)
			c.giveUpSlot()
			c.free()
		}
		in.queue.Shrink(&j.ticket, n.orphan(j.arrived, kept))
		in.queuedJobs--
		n.w.enter(j.traits)
		j.conn = nil
		j.finish()
	}
}

// canShrink reports whether an orphan would behave just as the job does.
func (j *job) canShrink() bool {
	c := j.conn
	return j.ledger == nil && j.span == 0 && !j.root.timer.Pending() && !j.limit.Pending() && !j.link.uses.has(slowTransfer) &&
		(j.deadline == sim.Forever || j.deadline <= j.w.now()) &&
		(c == nil || c.phase == connClosed && c.server == accepted && c.jobs.Single() && j.node.settings.Connections.Work == nil)
}
