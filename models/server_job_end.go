package models

import (
	"cmp"

	"github.com/pileup-sim/pileup/models/internal/resource"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/sim"
)

// stepsEnded answers for a server's job whose steps are over.
func (j *job) stepsEnded(cause spec.Cause) {
	if cause != spec.OK || !j.node.plainEnd || j.has(hasContext) {
		cause = j.conclude(cause)
	}
	n, cohort := j.node, j.cohort()
	j.countWorkerTime(cause)
	n.count(cohort, result.Completed)
	n.time(cohort, result.Latency, j.w.now()-j.arrived)
	if j.ownsSlot && j.flags == 0 && j.instance.queuedJobs == 0 {
		j.handOver(cause)
		return
	}
	j.releaseWorker()
	j.depart(result.Completed, cause)
}

// handOver answers for a job that holds nothing but its worker and a connection with no
// record. If anybody is in the queue, the job's record then goes to the next with the worker.
func (j *job) handOver(cause spec.Cause) {
	w, in, a := j.w, j.instance, j.caller
	// A job that took time ends at the tail of an event, which can then go on without timers.
	atTail := j.started < w.now() && !w.engine.Continuing()
	if a != nil {
		a.stage, a.reply = attemptAnswered, j.reply.with(cause)
		j.caller, a.job = nil, nil
	}
	if !atTail {
		j.continueSoon(a)
	}
	in.releaseSlot()
	if in.hasNext() {
		w.exit(j.traits)
		j.jobMarks = jobMarks{}
		j.phase, j.reply = jobGranted, 0
		in.dequeue(j)
		if atTail {
			j.begin()
		}
	} else {
		in.idleWorker()
		j.free()
	}
	if atTail && a != nil && a.stage == attemptAnswered && !a.next.Pending() {
		a.answered()
	}
}

func (j *job) continueSoon(answered *attempt) {
	engine := &j.w.engine
	if j.instance.hasNext() {
		engine.Soon(&j.root.timer)
	}
	if answered != nil {
		engine.Soon(&answered.next)
	}
}

// conclude turns the outcome of the steps into what the caller gets.
func (j *job) conclude(cause spec.Cause) spec.Cause {
	reply := j.answerFor(cause)
	if r := j.instance.recycler; r != nil {
		r.served(j)
	}
	if j.w.now()-j.arrived >= j.node.settings.Timeout.Answer {
		return spec.Reset
	}
	return reply
}

// answerFor turns the outcome of the steps into the node's answer.
func (j *job) answerFor(cause spec.Cause) spec.Cause {
	n := j.node
	if n.settings.Adaptive != nil {
		j.instance.limiter.Record(n.settings.Adaptive, n.w.now()-j.arrived)
	}
	if cause != spec.OK {
		return n.statusFor(cause)
	}
	// The steps are done, whatever the answer says.
	if j.ledger != nil && j.traits&nonIdempotent != 0 && n.broker == nil {
		j.noteCompletion(n)
	}
	rate, status := &n.settings.ErrorRate, &n.settings.ErrorStatus
	if op := n.specialOps[j.op()]; op != nil {
		rate, status = cmp.Or(op.ErrorRate, rate), cmp.Or(op.ErrorStatus, status)
	}
	switch {
	case n.luck.Chance(float64(*rate)):
		return *status
	case j.cohort() != overhead:
		j.takeEffect()
	}
	return spec.OK
}

// takeEffect does what a request that has succeeded came for.
func (j *job) takeEffect() {
	n := j.node
	if n.cache != nil {
		n.cache.lookUp(j)
	}
	if j.ledger == nil {
		return
	}
	if j.link.broker != nil {
		j.noteCompletion(j.link.broker.node)
	}
	if n.broker != nil {
		n.broker.publish(j)
	}
}

// end counts an admitted job as rejected or dropped, frees what it holds, and answers.
func (j *job) end(outcome result.Counter, cause spec.Cause) {
	j.node.note(j.cohort(), outcome)
	j.w.engine.Stop(&j.root.timer)
	switch j.phase {
	case jobQueued:
		j.leaveQueue()
	case jobRunning:
		j.countWorkerTime(cause)
		fallthrough
	case jobGranted:
		j.releaseWorker()
	}
	j.depart(outcome, cause)
}

// depart answers for a job that has given up its worker or its place.
func (j *job) depart(outcome result.Counter, cause spec.Cause) {
	c, a := j.conn, j.caller
	if j.flags != 0 || c == nil || a == nil || cause == spec.Reset || !c.jobs.Single() || c.phase != connOpen {
		j.departSlow(outcome, cause)
		return
	}
	c.jobs = resource.Chain[*job]{}
	j.conn, j.caller, a.job = nil, nil, nil
	reply := j.reply.with(cause)
	j.free()
	a.receive(reply)
}

// departSlow is depart for a job that is not simply alone on a sound connection.
func (j *job) departSlow(outcome result.Counter, cause spec.Cause) {
	j.phase = jobAnswering
	if j.flags != 0 {
		j.w.engine.Stop(&j.limit)
		if j.span != 0 {
			j.w.tracer.jobEnded(j, outcome, cause)
		}
	}
	if j.conn != nil && j.conn.holdsBack(j) && cause != spec.Reset {
		j.flags, j.reply = j.flags|heldBack, j.reply.with(cause)
		return
	}
	j.respond(cause)
}

// Worker time is counted in units of about a microsecond, so that its sum cannot overflow.
const workerTimeUnit = 1024

// countWorkerTime counts it as wasted if no answer will reach a caller. Where that is still open, the attempt does.
func (j *job) countWorkerTime(cause spec.Cause) {
	counts := j.node.tally(j.cohort())
	used := int64(uint64(j.w.now()-j.started+workerTimeUnit-1) / workerTimeUnit)
	counts[result.WorkerTime] += used
	if j.caller == nil || j.caller.call == nil || cause == spec.Reset {
		counts[result.WastedTime] += used
	} else if j.conn != nil || j.caller.uses.has(callerMayHang) {
		j.caller.served = used
	}
}

// answer sends the reply to the caller, if one waits. Reset closes the connection instead.
func (j *job) answer(cause spec.Cause) {
	c := j.conn
	if a := j.caller; a != nil {
		j.caller, a.job = nil, nil
		if c == nil {
			a.receiveAtOnce(j.reply.with(cause))
		} else if !c.unreachable() {
			a.receive(j.reply.with(cause))
		}
	}
	if c != nil && (c.mayExpire || cause == spec.Reset) {
		c.answered(cause)
	}
}

// retire frees a job that has nothing more to say.
func (j *job) retire() {
	if j.conn != nil {
		j.leaveConn()
	} else if j.ownsSlot {
		j.ownsSlot = false
		j.instance.releaseSlot()
	}
	j.finish()
}

// finish frees the job, unless it has branches that go on.
func (j *job) finish() {
	if j.flags != 0 {
		if !j.releaseExtras() {
			return
		}
	}
	j.free()
}

func (j *job) free() {
	j.w.exit(j.traits)
	j.phase = jobFree
	j.jobMarks = jobMarks{}
	j.node.jobs.Put(j)
}

// releaseExtras reports whether the job can be freed, and if so lets go of all that it holds.
func (j *job) releaseExtras() bool {
	j.phase = jobLingering
	if !j.detached.Empty() {
		return false
	}
	if j.has(tracked) {
		in := j.instance
		in.jobs.Remove(&j.onInstance)
		if in.closing && in.jobs.Empty() {
			in.after(0, in.exit)
		}
	}
	if j.ledger != nil {
		j.w.releaseLedger(j.ledger)
	}
	if j.has(ownsProcess) {
		j.node.client.recycle(j.instance)
	}
	j.requestContext = noContext
	return true
}

// lose ends a job that has reached its server, in whatever phase, with a reset.
func (j *job) lose() {
	if j.phase.admitted() {
		j.drop(spec.Reset)
		return
	}
	j.w.engine.Stop(&j.root.timer)
	j.abortSteps()
	j.phase = jobAnswering
	j.answer(spec.Reset)
	j.retire()
}

// leaveConn takes a job off its connection, and lets out the answer behind it.
func (j *job) leaveConn() {
	c := j.conn
	c.jobs.Remove(&j.onConn)
	j.conn = nil
	switch first := c.jobs.First(); {
	case first != nil:
		if next := first.Owner; next.phase == jobAnswering && next.has(heldBack) {
			next.flags &^= heldBack
			j.w.engine.Soon(&next.root.timer)
		}
	case c.phase == connClosed:
		c.finish()
	case c.mayExpire:
		c.startIdleTimer()
	}
}

// noteCompletion counts a duplicate at a node the second time that the same request completes.
func (j *job) noteCompletion(at *node) {
	key, completions := completion{at, j.id}, j.ownLedger().completions
	completions[key]++
	if completions[key] == 2 {
		at.count(j.cohort(), result.Duplicates)
	}
}

// reaction is what a server does with a request whose caller has left.
type reaction uint8

const (
	finish reaction = iota
	skip
	stop
)

var reactions = map[spec.Hangup]reaction{spec.HangupFinish: finish, spec.HangupSkip: skip, spec.HangupStop: stop}

// drop ends an admitted job at once, with everything that it has started.
func (j *job) drop(cause spec.Cause) {
	j.abortSteps()
	j.end(result.Dropped, cause)
}

func (j *job) abortSteps() {
	if j.phase == jobRunning {
		j.root.abort(true)
	}
	for t := range j.detached.All {
		t.abort(true)
		t.free()
	}
}

// callerLeft tells the job that nobody waits for it any more, and how it was given up.
func (j *job) callerLeft(how abandon) {
	n := j.node
	j.caller = nil
	if j.span != 0 {
		n.w.tracer.callerLeft(j.span)
	}
	if j.flags&(hasLimit|cancelled) == hasLimit && !n.settings.Timeout.RequestStops {
		n.w.engine.Stop(&j.limit)
	}
	if j.phase == jobSwallowed || j.has(awaitsResend) {
		n.w.engine.Stop(&j.root.timer)
		j.retire()
		return
	}
	if how == ignore || j.conn != nil && j.conn.unreachable() {
		return
	}
	j.hangup = n.reactionTo(how)
	if j.link.sendingTime > 0 && j.stillSending() {
		j.hangup = stop
	}
	switch every := n.settings.HangupCheck; {
	case j.hangup != stop || !j.phase.admitted():
	case j.instance.hung:
		j.setLimit(n.w.now())
	case how == cancel || every == 0 || j.phase != jobRunning:
		j.drop(statusCallerLeft)
	default:
		if look := j.started + ((n.w.now()-j.started)/every+1)*every; look < j.limit.When() {
			j.setLimit(look)
		}
	}
}

func (j *job) setLimit(at sim.Time) {
	engine := &j.w.engine
	engine.Stop(&j.limit)
	engine.At(&j.limit, at)
	if j.limit.Pending() {
		j.flags |= hasLimit
	}
}

// Fire is the request timeout, or the look that finds a hang-up.
func (l *jobLimit) Fire() {
	j := (*job)(l)
	timeouts := &j.node.settings.Timeout
	switch {
	case j.instance.postpones(&j.limit):
	case j.hangup == stop || j.has(cancelled):
		j.drop(statusCallerLeft)
	case timeouts.RequestStops && timeouts.RequestRestart > 0 && j.phase == jobRunning:
		j.restartWorker()
	case timeouts.RequestStops:
		j.drop(timeouts.RequestStatus)
	default:
		if j.span != 0 {
			j.w.tracer.callerLeft(j.span)
		}
		j.answer(timeouts.RequestStatus)
	}
}

// restartWorker stops the steps and answers, and keeps the worker from others while it boots.
func (j *job) restartWorker() {
	timeouts := &j.node.settings.Timeout
	j.abortSteps()
	j.countWorkerTime(timeouts.RequestStatus)
	j.phase = jobGranted
	j.answer(timeouts.RequestStatus)
	j.hangup = stop
	j.setLimit(j.w.now().Plus(timeouts.RequestRestart))
}
