package models

import "github.com/pileup-sim/pileup/models/spec"

// cutOff is the stage of a server step that ends in closing a slow connection.
const cutOff = -1

// enterServerStep begins one of the steps that a server puts around its own, and reports whether it takes time.
func (t *task) enterServerStep(s *step) bool {
	j := t.job
	switch s.action {
	case doHandshake:
		if j.conn == nil || j.conn.handshakeDone {
			return false
		}
		j.conn.handshakeDone = true
		return t.spend(t.job, s)
	case doReadBody:
		return t.readBody()
	case doFaultDelay:
		delay := faultDelay(j.instance.faults)
		if delay > 0 {
			t.sleep(delay)
		}
		return delay > 0
	}
	return t.writeChunk()
}

// serverStepEnded reports whether the task goes on to its next step.
func (t *task) serverStepEnded() bool {
	switch j := t.job; {
	case t.step.action < doReadBody:
	case t.stage == cutOff:
		t.phase = taskDone
		j.drop(spec.Reset)
		return false
	case t.step.action == doRespond:
		t.stage++
		if a := j.caller; a != nil && !j.node.settings.Response.Header && (j.conn == nil || !j.conn.unreachable()) {
			a.chunkSent()
		}
		return !t.writeChunk()
	}
	return true
}

// readBody waits for the pieces of the body that did not arrive while the request was queued.
func (t *task) readBody() bool {
	j := t.job
	if j.link == nil || j.link.settings.Request.Chunks == 0 || !j.stillSending() {
		return false
	}
	n, gap := j.node, j.link.settings.Request.Gap
	now, complete := n.w.now(), j.arrived.Plus(j.link.sendingTime)
	firstWait := (complete-now-1)%gap + 1
	switch limit := n.settings.Timeout.Body; {
	case firstWait >= limit:
		t.stage, complete = cutOff, n.expiry(limit)
	case gap >= limit && now+firstWait < complete:
		t.stage, complete = cutOff, n.expiry(firstWait+limit)
	}
	t.sleep(complete - now)
	return true
}

// writeChunk waits out the gap before the next piece of the answer, and reports whether there is one.
func (t *task) writeChunk() bool {
	j := t.job
	chunks, gap := j.node.settings.Response.Chunks, j.node.settings.Response.Gap
	if j.link != nil && j.link.settings.ReadGap > 0 {
		chunks, gap = max(chunks, 1), max(gap, j.link.settings.ReadGap)
	}
	if spec.Count(t.stage) >= chunks {
		return false
	}
	if limit := j.node.settings.Timeout.Send; gap >= limit {
		t.stage, gap = cutOff, limit
	}
	t.sleep(gap)
	return true
}
