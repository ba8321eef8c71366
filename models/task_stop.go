package models

// abort ends the step in hand without an outcome. Unless it is complete, the
// branches of a fork that does not cancel go on by themselves.
func (t *task) abort(complete bool) {
	j := t.job
	j.node.w.engine.Stop(&t.timer)
	if j.span != 0 && t.takesTime() {
		t.traceStep()
	}
	phase := t.phase
	t.phase = taskDone
	switch phase {
	case taskComputing:
		j.instance.cores.remove(t)
	case taskCalling:
		t.call.abort()
	case taskFollowing:
		t.fill.followers.Remove(&t.following)
		t.fill = nil
	}
	if phase == taskCalling || phase == taskJoining || phase == taskGuarding {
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
		w := t.job.node.w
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
		t.job.node.w.engine.After(&t.timer, 0)
	}
}
