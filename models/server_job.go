package models

import (
	"github.com/pileup-sim/pileup/models/internal/resource"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/sim"
)

// job is a request at one node, from being sent until its answer leaves. What every request touches comes first.
type job struct {
	phase jobPhase
	// process is its number, from 1, once inProcess is set.
	process uint8
	jobMarks
	w        *world
	node     *node
	instance *instance
	// caller is nil once nobody waits.
	caller *attempt
	conn   *conn
	// For a request in flight, arrived is when it was sent.
	arrived, started sim.Time
	traits
	reply  answer
	link   *link // nil for one that has been an orphan
	stamp  stamp
	onConn resource.Place[*job]
	// delay is that of the message which the job publishes.
	delay sim.Time
	// root runs the steps. Before they begin, its timer serves the job.
	root task

	requestContext
	// detached are branches that go on after their step is over.
	detached resource.Chain[*task]
	// limit is the request timeout, or the next look for a hang-up.
	limit      sim.Timer
	ticket     resource.Ticket[waiter]
	onInstance resource.Place[*job]
}

// jobMarks are zero in a free job.
type jobMarks struct {
	flags jobFlags
	// hangup is what the job does about a caller that has closed or cancelled.
	hangup   reaction
	ownsSlot bool // counts as one of the instance's connections, with no conn to do so
	reused   bool // came on a connection that had carried a request before
	// hasComputed is set once it has asked for a core.
	hasComputed bool
}

type jobPhase uint8

const (
	jobFree jobPhase = iota
	jobInFlight
	jobUnread // on a connection in the backlog
	jobHeading
	jobDelayed // by the rate limit
	jobQueued
	jobGranted // has a worker, and starts at this instant
	jobRunning
	jobSwallowed
	jobAnswering // waits for the answers ahead of it on its connection, or to be sent again
	jobLingering // over, but for detached branches
)

// admitted reports whether the job counts as an arrival that has not ended.
func (p jobPhase) admitted() bool { return p >= jobHeading && p <= jobRunning }

func (p jobPhase) hasWorker() bool { return p == jobGranted || p == jobRunning }

type jobLimit job

func (w *world) prepareJob(j *job) {
	j.w = w
	j.root.job, j.root.timer.Handler, j.limit.Handler = j, j, (*jobLimit)(j)
	j.requestContext = noContext
	j.ticket.Owner, j.onConn.Owner, j.onInstance.Owner = waiter{job: j}, j, j
}

// at makes a free record that of a request at an instance.
func (j *job) at(in *instance) *job {
	n := in.node
	j.node, j.instance, j.reply = n, in, 0
	return j
}

// Fire moves the job on from whatever it was waiting for.
func (j *job) Fire() {
	switch t := &j.root; {
	case j.phase == jobInFlight:
		j.arrive()
	case j.phase != jobRunning:
		j.advance()
	case t.phase != taskSpending || j.flags != 0:
		t.Fire()
	case t.step.next == nil:
		j.rootEnded(spec.OK)
	default:
		t.run(t.step.next)
	}
}

// advance moves on a job whose steps are not running.
func (j *job) advance() {
	if j.instance.postpones(&j.root.timer) {
		return
	}
	switch j.phase {
	case jobGranted:
		j.begin()
	case jobUnread:
		if j.conn.server == inBacklog {
			j.conn.reset()
		} else {
			j.read()
		}
	case jobHeading:
		j.headerEnded()
	case jobDelayed:
		j.enqueue()
	case jobQueued:
		j.end(result.Rejected, statusUnavailable)
	case jobAnswering:
		j.respond(j.reply.cause())
	}
}

// begin runs the steps of a job that has a worker, unless nobody wants them any more.
func (j *job) begin() {
	j.started = j.w.now()
	if j.hangup != finish {
		j.end(result.Dropped, statusCallerLeft)
		return
	}
	first := j.node.routineFor(j.op())
	if j.has(hasContext) {
		if j.deadline <= j.started {
			j.end(result.Dropped, statusGatewayTimeout)
			return
		}
		if j.ledger.isBatch() {
			first = batchRoutine
		}
	}
	j.phase = jobRunning
	j.root.runFor(j, first)
}

func (j *job) op() traits { return j.traits & j.w.opBits }
