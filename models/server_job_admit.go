package models

import (
	"github.com/pileup-sim/pileup/models/internal/policy"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/sim"
)

// arrive brings a request to the server's end of its connection.
func (j *job) arrive() {
	j.flags &^= awaitsResend
	switch c := j.conn; {
	case c == nil || j.flags == 0 && c.server == accepted:
		j.read()
	case c.unreachable():
		j.resend()
	case c.server == closedByServer:
		j.meetClosedEnd()
	case c.server == inBacklog:
		j.track()
		j.phase = jobUnread
		j.w.engine.After(&j.root.timer, j.node.settings.Connections.Wait)
	default:
		j.track()
		j.read()
	}
}

// meetClosedEnd resets a request on a connection that the server has closed. If
// that was for being idle, the news is on its way already, and is ahead of the reset.
func (j *job) meetClosedEnd() {
	a, seen, engine := j.caller, j.conn.closeSeen, &j.w.engine
	j.answer(spec.Reset)
	if a != nil && seen > 0 && a.next.When() > max(seen, engine.Now()) {
		engine.Stop(&a.next)
		engine.At(&a.next, max(seen, engine.Now()))
	}
	j.retire()
}

func (j *job) track() {
	if j.node.tracksJobs && !j.has(tracked) {
		j.flags |= tracked
		j.instance.jobs.Push(&j.onInstance)
	}
}

// read counts the request as an arrival.
func (j *job) read() {
	n, in := j.node, j.instance
	in.countArrival(j.traits)
	j.phase, j.arrived = jobHeading, n.w.now()
	switch {
	case j.flags != 0:
		j.readHeader()
	case in.arrivalsMayFail || n.hasAdmission || j.hangup != finish:
		j.admit()
	case in.busy >= n.workers:
		j.wait()
	default:
		j.takeWorker()
		j.begin()
	}
}

// readHeader admits the request once its header is there.
func (j *job) readHeader() {
	n := j.node
	w := n.w
	if j.conn != nil {
		w.engine.Stop(&j.conn.idleAtServer)
	}
	if j.span != 0 {
		j.span = w.tracer.jobArrived(j)
	}
	if header := j.link.settings.Request.Header; header > 0 {
		w.engine.At(&j.root.timer, min(w.now()+header, n.expiry(n.settings.Timeout.Header)))
	} else {
		j.admit()
	}
}

func (j *job) headerEnded() {
	if header := j.link.settings.Request.Header; j.w.now() < j.arrived+header || header == j.node.settings.Timeout.Header {
		j.end(result.Dropped, spec.Reset)
		return
	}
	j.admit()
}

// stillSending reports whether the caller has yet to send part of the request.
func (j *job) stillSending() bool { return j.w.now() < j.arrived.Plus(j.link.sendingTime) }

// admit passes a request through the faults and limits in front of the queue.
func (j *job) admit() {
	n, in := j.node, j.instance
	if in.hung && in.mustDecide() {
		in.postpone(&j.root.timer)
		return
	}
	if in.arrivalsMayFail && j.meetFaults() {
		return
	}
	if j.hangup != finish {
		j.end(result.Dropped, statusCallerLeft)
		return
	}
	if !n.hasAdmission || j.passAdmission() {
		j.enqueue()
	}
}

// meetFaults lets the instance's faults end the request, and reports whether one did.
func (j *job) meetFaults() bool {
	cause, swallowed := arrivalEffect(j.instance.faults, j.reused)
	switch {
	case swallowed:
		j.node.count(j.cohort(), result.Dropped)
		if j.span != 0 {
			j.w.tracer.jobEnded(j, result.Dropped, statusCallerLeft)
		}
		j.phase = jobSwallowed
		if j.caller == nil {
			j.retire()
		}
	case cause == spec.Reset:
		j.end(result.Dropped, cause)
	case cause != spec.OK:
		j.end(result.Rejected, cause)
	}
	return swallowed || cause != spec.OK
}

// rateLimiter returns the bucket that the request draws from.
func (j *job) rateLimiter() *policy.RateLimiter {
	in := j.instance
	if !j.node.settings.RateLimit.PerCaller || j.caller == nil || j.caller.call == nil {
		return &in.rateLimiter
	}
	from := j.caller.call.caller.instance
	if in.callerLimiters[from] == nil {
		if in.callerLimiters == nil {
			in.callerLimiters = map[*instance]*policy.RateLimiter{}
		}
		reserve[[3]policy.RateLimiter](j.w, j.node, 1) // with its place in the map
		in.callerLimiters[from] = new(policy.RateLimiter)
	}
	if c := from.node.client; c != nil && c.processPerRequest() {
		*in.callerLimiters[from] = policy.RateLimiter{} // the record is reused, but the process is new
	}
	return in.callerLimiters[from]
}

// passAdmission reports whether the request goes on to the queue now.
func (j *job) passAdmission() bool {
	n, in := j.node, j.instance
	w, settings := n.w, &n.settings
	var delay sim.Time
	if settings.RateLimit != nil {
		var admitted bool
		delay, admitted = j.rateLimiter().Admit(settings.RateLimit, w.now())
		if !admitted {
			j.end(result.Rejected, settings.RateLimit.Status)
			return false
		}
	}
	if settings.Adaptive != nil && in.busy+in.waiting() >= in.limiter.Limit(settings.Adaptive) {
		j.end(result.Rejected, statusUnavailable)
		return false
	}
	if j.caller != nil || settings.Timeout.RequestStops {
		j.setLimit(n.expiry(settings.Timeout.Request))
	}
	if delay > 0 {
		j.phase = jobDelayed
		w.engine.After(&j.root.timer, delay)
	}
	return delay == 0
}

// enqueue gives the request a worker, a place in the queue, or the overflow's answer.
func (j *job) enqueue() {
	if !j.findWorker() {
		j.wait()
		return
	}
	if j.node.tracksJobs {
		j.instance.crashIfOverloaded()
	}
	j.takeWorker()
	j.begin()
}

// findWorker reports whether a worker is free for the request, or starts one because the queue is full.
func (j *job) findWorker() bool {
	n, in := j.node, j.instance
	core := int(n.settings.CoreWorkers)
	switch {
	case in.processes != nil:
		return j.joinProcess()
	case in.busy >= n.workers:
		return false
	case core == 0 || in.busy < core+in.addedWorkers:
		return true
	case in.queue.Len() < n.queueSize:
		return false
	}
	in.addedWorkers++
	return true
}

func (j *job) takeWorker() {
	j.phase = jobGranted
	j.instance.busy++
	j.node.gauges[result.Busy].up(j.w.now())
}

// wait puts the request in the queue, unless that is full.
func (j *job) wait() {
	n, in := j.node, j.instance
	now := n.w.now()
	if in.waiting() >= n.queueSize {
		j.end(result.Rejected, n.settings.Queue.Overflow)
		return
	}
	if n.tracksJobs {
		in.crashIfOverloaded()
	}
	if codel := n.settings.Queue.CoDel; codel != nil && j.queue().Standing(now, codel.Interval) {
		n.w.engine.After(&j.root.timer, min(codel.Target, n.settings.Queue.Timeout))
	} else {
		n.queueTimeout.Start(&j.root.timer)
	}
	j.phase = jobQueued
	in.queuedJobs++
	n.gauges[result.Queued].up(now)
	j.queue().Join(&j.ticket, j.rank(), now)
}
