package models

import (
	"slices"

	"github.com/pileup-sim/pileup/models/internal/resource"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/sim"
)

// lockMode is how a task holds a lock. Where a name is locked both whole and by key, a step
// by key first takes the whole in one of the two intent modes, as a database does with a row's table.
type lockMode uint8

const (
	lockExclusive lockMode = iota
	lockShared
	lockIntentExclusive
	lockIntentShared
	lockOptimistic
	numLockModes
)

var lockModes = map[spec.LockMode]lockMode{spec.Exclusive: lockExclusive, spec.Shared: lockShared, spec.Optimistic: lockOptimistic}

// excludedBy lists, for each mode, those whose holders keep it waiting.
var excludedBy = [numLockModes][]lockMode{
	lockExclusive:       {lockExclusive, lockShared, lockIntentExclusive, lockIntentShared},
	lockShared:          {lockExclusive, lockIntentExclusive},
	lockIntentExclusive: {lockExclusive, lockShared},
	lockIntentShared:    {lockExclusive},
}

// lockUse is what a step asks of a lock.
type lockUse struct {
	name   string
	mode   lockMode
	perKey bool
	// wait is nil where the node's timeout.lock applies.
	wait *sim.Time
}

type lockID struct {
	at   *instance
	name string
	// key is -1 for the whole.
	key int64
}

// lock exists while some task holds it or waits for it.
type lock struct {
	id      lockID
	holders [numLockModes]int32
	// commits counts the writers that have succeeded, which is how an optimistic one sees a conflict.
	commits int32
	waiters resource.Chain[*task]
}

func (c *compiler) locking(s *spec.Step) []step {
	use := lockUse{name: s.Lock, mode: lockModes[s.Mode], perKey: s.PerKey, wait: s.LockWait}
	steps := []step{{action: doLock, lock: &use, body: chain(c.sequence(s.Steps))}}
	if !s.PerKey || !c.node.w.wholeLocks[s.Lock] {
		return steps
	}
	intent := lockUse{name: s.Lock, mode: lockIntentExclusive, wait: s.LockWait}
	if use.mode == lockShared {
		intent.mode = lockIntentShared
	}
	return []step{{action: doLock, lock: &intent, body: chain(steps)}}
}

func (w *world) lockFor(j *job, use *lockUse) *lock {
	id := lockID{j.instance, use.name, -1}
	if use.perKey {
		id.key = int64(j.key())
	}
	l := w.locksInUse[id]
	if l == nil {
		l = w.locks.Get()
		*l = lock{id: id}
		w.locksInUse[id] = l
	}
	return l
}

func (l *lock) admits(mode lockMode) bool {
	return !slices.ContainsFunc(excludedBy[mode], func(other lockMode) bool { return l.holders[other] > 0 })
}

// serve lets in the waiters at the front that can hold the lock together, and frees a lock that nobody uses.
func (l *lock) serve() {
	w := l.id.at.node.w
	for t := range l.waiters.All {
		mode := t.step.lock.mode
		if !l.admits(mode) {
			return
		}
		t.stopWaitingForLock("")
		l.holders[mode]++
		t.phase = taskLocked
		w.engine.Soon(&t.timer)
	}
	if l.holders == [numLockModes]int32{} {
		delete(w.locksInUse, l.id)
		w.locks.Put(l)
	}
}

// acquireLock runs the step's body once it has the lock. Nobody overtakes a waiter.
func (t *task) acquireLock(s *step) {
	j, use := t.job, s.lock
	n := j.node
	l := n.w.lockFor(j, use)
	t.lock, t.stage, t.mark = l, l.commits, n.w.now()
	if use.mode == lockOptimistic || l.waiters.Empty() && l.admits(use.mode) {
		l.holders[use.mode]++
		n.time(j.cohort(), result.LockWait, 0)
		t.spawn(s.body, 0)
		return
	}
	t.phase = taskLocking
	l.waiters.Push(&t.ownPlaces().inLine)
	n.gauges[result.LockWaiting].rise(t.mark)
	switch {
	case use.wait != nil:
		n.w.engine.After(&t.timer, *use.wait)
	case n.client == nil:
		n.w.engine.After(&t.timer, n.settings.Timeout.Lock)
	}
}

// stopWaitingForLock takes the outcome that a trace shows.
func (t *task) stopWaitingForLock(outcome string) {
	j := t.job
	w := j.w
	w.engine.Stop(&t.timer)
	t.lock.waiters.Remove(&t.places.inLine)
	j.node.gauges[result.LockWaiting].down(w.now())
	j.node.time(j.cohort(), result.LockWait, w.now()-t.mark)
	if j.span != 0 {
		w.tracer.lockEnded(t, result.SpanLockWait, outcome)
	}
	t.mark = w.now()
}

// leaveLockLine takes the task out of the line, which may let in those behind it.
func (t *task) leaveLockLine() {
	l := t.lock
	outcome := abandoned
	if t.phase == taskLocking {
		outcome = spec.LockTimeout.String()
	}
	t.stopWaitingForLock(outcome)
	t.lock = nil
	l.serve()
}

func (t *task) lockTimedOut() {
	t.job.node.note(t.job.cohort(), result.LockTimeouts)
	t.leaveLockLine()
	t.proceed(spec.LockTimeout)
}

// commit returns the outcome of a lock step whose body has succeeded.
func (t *task) commit() spec.Cause {
	switch mode := t.step.lock.mode; {
	case mode == lockOptimistic && t.lock.commits != t.stage:
		t.job.node.note(t.job.cohort(), result.LockConflicts)
		t.traceHold(spec.LockConflict.String())
		return spec.LockConflict
	case mode != lockShared && mode != lockIntentShared:
		t.lock.commits++
	}
	return spec.OK
}

// traceHold records, once, the time for which the lock was held. That of a whole which is only taken for one of its keys is left out.
func (t *task) traceHold(outcome string) {
	if mode := t.step.lock.mode; t.job.span != 0 && mode != lockIntentExclusive && mode != lockIntentShared {
		w := t.job.w
		w.tracer.lockEnded(t, result.SpanLock, outcome)
		t.mark = w.now()
	}
}

func (t *task) releaseLock() {
	t.traceHold("")
	l := t.lock
	t.lock = nil
	l.holders[t.step.lock.mode]--
	l.serve()
}
