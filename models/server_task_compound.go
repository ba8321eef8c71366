package models

import "github.com/pileup-sim/pileup/models/spec"

// enter begins a step that is not plain work or a call, and reports whether the task has to wait.
func (t *task) enter(s *step) bool {
	t.stage = 0
	switch s.action {
	case doChance:
		if !s.luck.Chance(s.chance) {
			for range s.count {
				t.step = t.step.next
			}
		}
		return false
	case doChoose:
		branch := s.drawn.draw()
		t.stage = int32(branch)
		t.spawn(s.branches[branch], branch)
	case doRepeat:
		t.spare = int32(s.nextCount())
		if t.spare == 0 {
			return false
		}
		t.spawn(s.body, 0)
	case doFork:
		return t.fork(s)
	case doGuard:
		s.list.Start(&t.timer)
		t.spawn(s.body, 0)
	case doTry:
		t.spawn(s.body, 0)
	case doHold:
		t.lease = t.job.w.newLease(s.link, t.lease)
		t.job.flags |= hasLease
		t.makeCall(t.job, s)
	case doLock:
		t.acquireLock(s)
	case doBatch:
		t.handleMessage()
	case doCache:
		t.makeCall(t.job, s)
	default:
		return t.enterServerStep(s)
	}
	return true
}

// spawn runs steps in a child. The number tells it apart from the step's other children.
func (t *task) spawn(first *step, number int) {
	t.phase = taskJoining
	if t.step.action == doGuard {
		t.phase = taskGuarding
	}
	child := t.job.w.tasks.Get()
	child.job = t.job
	child.id, child.parent, child.lease = t.stepID()+uint64(number), t, t.lease
	if t.lease != nil {
		t.lease.holders++
	}
	t.children.Push(&child.sibling)
	child.run(first)
}

func (t *task) fork(s *step) bool {
	total := s.nextCount() * len(s.branches)
	need := min(s.need, total)
	if !t.job.w.hasMemoryFor(t.job.node, total) {
		t.phase = taskJoining
		return true
	}
	t.stage, t.spare = int32(need), int32(total-need)
	for number := range total {
		t.spawn(s.branches[number%len(s.branches)], number)
	}
	if need == 0 {
		t.leaveStep(false)
	}
	return need > 0
}

// childEnded continues a compound step.
func (t *task) childEnded(cause spec.Cause) {
	s := t.step
	switch s.action {
	case doRepeat:
		t.stage++
		if cause == spec.OK && t.stage < t.spare {
			t.spawn(s.body, int(t.stage))
			return
		}
	case doFork:
		if cause == spec.OK {
			t.stage--
		} else {
			t.spare--
		}
		if t.stage > 0 && t.spare >= 0 {
			return
		}
	case doGuard:
		if t.timer.DueBy(t.job.w.now()) {
			return
		}
		t.job.w.engine.Stop(&t.timer)
	case doTry:
		t.stage++
		if cause != spec.OK && t.stage == 1 && (s.link == nil || s.link.declared.FallbackOn.Has(cause)) {
			t.degrade()
			t.spawn(s.other, 1)
			return
		}
	case doLock:
		if cause == spec.OK {
			cause = t.commit()
		}
	case doBatch:
		if cause == spec.OK && int(t.stage) < len(t.job.ledger.batch)-1 {
			cause = t.messageHandled()
			if cause == spec.OK {
				t.handleMessage()
				return
			}
		}
	case doCache:
		t.missEnded(cause)
	}
	t.leaveStep(false)
	t.proceed(cause)
}

// leaveStep lets go of all that the step in hand still holds.
func (t *task) leaveStep(complete bool) {
	s, j := t.step, t.job
	for child := range t.children.All {
		if s.action == doFork && !s.cancel && !complete {
			t.children.Remove(&child.sibling)
			child.parent = nil
			j.detached.Push(&child.sibling)
			j.flags |= hasDetached
			continue
		}
		child.abort(complete || s.cancel)
		child.free()
	}
	switch {
	case s.action == doHold:
		held := t.lease
		t.lease = held.outer
		held.release()
	case s.action == doLock:
		t.releaseLock()
	case s.action == doCache && t.fill != nil:
		t.fill.end(abandonedCause)
		t.fill = nil
	}
}
