package models

import (
	"github.com/pileup-sim/pileup/models/internal/resource"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/sim"
)

// task runs a sequence of steps for a job. A step that holds others runs them in child tasks.
// What every step touches comes first.
type task struct {
	timer sim.Timer
	job   *job
	// step is the one in hand or, while the task is parked, the one to come.
	step    *step
	call    *call
	phase   taskPhase
	outcome spec.Cause
	// stage counts within the step in hand: repeats, chunks, messages, the parts of a try, the successes
	// that a fork still needs, or the commits that a lock had seen.
	stage int32

	// spare is how many more of a fork's branches may fail, or how many repeats were drawn.
	spare int32
	// missedAt is the number of the cache instance whose fill the task was following.
	missedAt int32
	// mark is when traced work or a wait began; while it is paused, what is left of it.
	mark  sim.Time
	lease *lease
	// id tells the job's tasks apart. The root's is 0.
	id       uint64
	parent   *task
	children resource.Chain[*task]
	// sibling is its place among its parent's children or the job's detached tasks.
	sibling resource.Place[*task]
	// places is made on first use.
	places *taskPlaces
	fill   *fill
	lock   *lock
}

// taskPlaces are where a task waits: at a fill or a lock, and on cores.
type taskPlaces struct {
	inLine resource.Place[*task]
	work   resource.Work[*task]
}

type taskPhase uint8

const (
	taskFree     taskPhase = iota
	taskSpending           // on work or a wait, by its timer
	taskSleeping           // in one of the server's own steps
	taskPaused             // was in either when its instance hung
	taskParked             // was about to take a step, or to fail, when its instance hung
	taskComputing
	taskCalling
	taskJoining // waits for its children
	taskGuarding
	taskFollowing // waits for another task to fill a cache
	taskWoken     // by that task
	taskLocking   // waits for a lock
	taskLocked    // has been given it, and goes on at this instant
	taskResuming
	taskDone
)

func prepareTask(t *task) { t.timer.Handler, t.sibling.Owner = t, t }

func (t *task) ownPlaces() *taskPlaces {
	if t.places == nil {
		t.places = new(taskPlaces)
		t.places.inLine.Owner, t.places.work.Owner = t, t
	}
	return t.places
}

// Fire continues the task.
func (t *task) Fire() {
	switch t.phase {
	case taskSpending, taskSleeping:
		if t.job.span != 0 {
			t.traceStep()
		}
		if t.phase == taskSpending || t.serverStepEnded() {
			t.run(t.step.next)
		}
	case taskResuming:
		if t.outcome == spec.OK {
			t.run(t.step)
		} else {
			t.proceed(t.outcome)
		}
	case taskGuarding:
		if !t.job.instance.postpones(&t.timer) {
			t.abort(false)
			t.proceed(spec.Deadline)
		}
	case taskLocking:
		if !t.job.instance.postpones(&t.timer) {
			t.lockTimedOut()
		}
	case taskLocked:
		t.spawn(t.step.body, 0)
	case taskWoken:
		t.fillEnded()
	case taskDone:
		t.report()
	}
}

// run takes a step, and those after it, until one has to wait.
func (t *task) run(s *step) { t.runFor(t.job, s) }

// runFor is run where the task's job is at hand.
func (t *task) runFor(j *job, s *step) {
	for ; ; s = t.step.next {
		if j.flags != 0 {
			if !t.mayRun(s) {
				return
			}
		}
		if s == nil {
			t.end(spec.OK)
			return
		}
		t.step = s
		switch s.action {
		case doCall:
			t.makeCall(j, s)
			return
		case doWork, doWait:
			if t.spend(j, s) {
				return
			}
		default:
			if t.enter(s) {
				return
			}
		}
	}
}

// mayRun reports whether the task gets to a step, or to its end. If not, it is parked or has failed.
func (t *task) mayRun(s *step) bool {
	switch j := t.job; {
	case j.has(tracked) && j.instance.hung:
		t.phase, t.step, t.outcome = taskParked, s, spec.OK
	case s != nil && j.deadline <= j.w.now():
		t.end(spec.Deadline)
	default:
		return true
	}
	return false
}

// spend begins work or a wait, and reports whether it takes any time.
func (t *task) spend(j *job, s *step) bool {
	length := s.time
	if s.lengths != nil {
		length = s.lengths.Next()
	}
	if in := j.instance; !in.plainWork {
		length = in.stretch(length, s.action)
		if length > 0 && in.cores != nil && s.action != doWait {
			in.cores.add(t, length)
			return true
		}
	}
	if length == 0 {
		return false
	}
	engine := &j.w.engine
	t.phase = taskSpending
	if j.flags != 0 {
		t.mark = engine.Now()
	}
	if length == s.time {
		s.list.Start(&t.timer)
	} else {
		engine.At(&t.timer, engine.Now()+length)
	}
	return true
}

func (t *task) sleep(length sim.Time) {
	w := t.job.w
	t.phase, t.mark = taskSleeping, w.now()
	w.engine.After(&t.timer, length)
}

func (t *task) traceStep() {
	kind := result.SpanWait
	if action := t.step.action; action == doWork || action == doHandshake {
		kind = result.SpanWork
	}
	t.job.w.tracer.add(t.job.span, kind, t.mark)
}

// makeCall calls on the step's link or, for a hold, borrows a connection.
func (t *task) makeCall(j *job, s *step) {
	from, c := j.instance.caller(s.link), t.ownCall()
	t.phase = taskCalling
	c.ready(from, j.traits&^s.clear|s.set)
	if j.has(hasContext|hasLease) || c.uses.has(sendsDeadline) {
		t.propagate(s)
	}
	c.start()
}

func (t *task) ownCall() *call {
	if t.call == nil {
		t.call = t.job.w.newCall(t)
	}
	return t.call
}

// propagate gives the call all that it takes from the job and the steps around it.
func (t *task) propagate(s *step) {
	c := t.call
	c.setContext(&t.job.requestContext)
	if t.lease != nil {
		c.useLease(t.lease.on(s.link))
		c.uses |= flagIf(s.action == doHold, borrowOnly)
	}
	if c.uses.has(tracksDuplicates | sendsDeadline) {
		c.ledger = t.job.ownLedger()
		c.id, c.messageDelay, c.stepDeadline = t.stepID(), s.time, t.stepDeadline()
	}
}

// stepDeadline returns when the first step timeout around the task expires, or Forever.
func (t *task) stepDeadline() sim.Time {
	until := sim.Forever
	for above := t.parent; above != nil; above = above.parent {
		if above.phase == taskGuarding {
			until = min(until, above.timer.When())
		}
	}
	return until
}

func (t *task) stepID() uint64 { return sim.Mix(sim.Mix(t.job.id^t.id) + t.step.number) }

// callEnded implements callOwner.
func (t *task) callEnded(reply answer) {
	switch s := t.step; {
	case s.action != doCall || reply&^causeBits != 0:
		t.handleReply(reply)
	case s.next == nil && t.job.flags == 0 && !t.job.instance.hung:
		t.end(reply.cause())
	default:
		t.proceed(reply.cause())
	}
}

// handleReply goes on after a call that brought more than its outcome, or that only began its step.
func (t *task) handleReply(reply answer) {
	j := t.job
	if reply&degraded != 0 {
		t.degrade()
	}
	if reply >= hit && j.node.isProxy {
		j.reply = j.reply&degraded | reply&^degraded
	}
	switch s := t.step; {
	case s.action == doCall:
		t.proceed(reply.cause())
	case s.action == doCache:
		t.lookupEnded(s, reply)
	case reply.cause() == spec.OK:
		t.lease.deadline = j.w.now().Plus(s.link.settings.Timeout.Hold)
		t.spawn(s.body, 0)
	default:
		t.childEnded(reply.cause())
	}
}

// degrade marks the job's answer, unless the task has been left behind and has no part in it.
func (t *task) degrade() {
	for t.parent != nil {
		t = t.parent
	}
	if t == &t.job.root {
		t.job.reply |= degraded
	}
}

// proceed goes on after a step that succeeded, and otherwise skips the rest.
func (t *task) proceed(cause spec.Cause) {
	switch {
	case cause == spec.OK:
		t.run(t.step.next)
	case t.job.instance.hung:
		t.phase, t.outcome = taskParked, cause
	default:
		t.end(cause)
	}
}

func (t *task) end(cause spec.Cause) {
	if j := t.job; t == &j.root {
		j.rootEnded(cause)
		return
	}
	t.phase, t.outcome = taskDone, cause
	t.job.w.engine.Soon(&t.timer)
}

func (j *job) rootEnded(cause spec.Cause) {
	j.root.phase = taskDone
	if c := j.node.client; c != nil {
		c.requestEnded(j, cause)
	} else {
		j.stepsEnded(cause)
	}
}

// report hands a child's outcome to its parent.
func (t *task) report() {
	j, parent, outcome := t.job, t.parent, t.outcome
	t.free()
	if parent != nil {
		parent.childEnded(outcome)
	} else if j.phase == jobLingering {
		j.finish()
	}
}

func (t *task) free() {
	j := t.job
	if t.parent != nil {
		t.parent.children.Remove(&t.sibling)
	} else {
		j.detached.Remove(&t.sibling)
	}
	if t.lease != nil {
		t.lease.release()
	}
	t.phase = taskFree
	j.w.tasks.Put(t)
}

// abort ends the step in hand without an outcome. Unless it is complete, the
// branches of a fork that does not cancel go on by themselves.
func (t *task) abort(complete bool) {
	j := t.job
	j.w.engine.Stop(&t.timer)
	if j.span != 0 && t.takesTime() {
		t.traceStep()
	}
	phase := t.phase
	t.phase = taskDone
	switch phase {
	case taskComputing:
		j.instance.cores.remove(t)
	case taskCalling:
		t.call.abort(j.has(cancelled))
	case taskFollowing:
		t.fill.followers.Remove(&t.places.inLine)
		t.fill = nil
	case taskLocking:
		t.leaveLockLine()
	}
	if phase == taskCalling || phase == taskJoining || phase == taskGuarding || phase == taskLocked {
		t.leaveStep(complete)
	}
}

// takesTime reports whether the task is in work or a wait that is under way.
func (t *task) takesTime() bool {
	return t.phase == taskSpending || t.phase == taskSleeping || t.phase == taskComputing
}

// walkTasks visits every task of the job.
func (j *job) walkTasks(visit func(*task)) {
	if j.phase == jobRunning {
		j.root.walk(visit)
	}
	for t := range j.detached.All {
		t.walk(visit)
	}
}

// walk visits the task and all below it.
func (t *task) walk(visit func(*task)) {
	visit(t)
	for child := range t.children.All {
		child.walk(visit)
	}
}

// pause stops the task's clock while its instance hangs.
func (t *task) pause() {
	if (t.phase == taskSpending || t.phase == taskSleeping) && t.timer.Pending() {
		w := t.job.w
		if t.job.span != 0 {
			t.traceStep()
		}
		t.phase, t.mark = taskPaused, t.timer.When()-w.now()
		w.engine.Stop(&t.timer)
	}
}

func (t *task) resume() {
	switch t.phase {
	case taskPaused:
		t.sleep(t.mark)
	case taskParked:
		t.phase = taskResuming
		t.job.w.engine.After(&t.timer, 0)
	}
}
