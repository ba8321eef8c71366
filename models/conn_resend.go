package models

import (
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/sim"
)

// Linux sends lost data again after a round trip and leastResendGap, and then each time that its age has doubled.
// It gives up after tcp_retries2 tries, which take resendLimit.
const (
	leastResendGap = 200 * sim.Millisecond
	mostResendGap  = 120 * sim.Second
	resendLimit    = 924 * sim.Second
)

// resend has the request, or its answer, sent again after a black hole has taken it. It was first sent at j.arrived.
func (j *job) resend() {
	w := j.w
	age := w.now() - j.arrived
	j.flags |= awaitsResend
	switch {
	case j.caller != nil && age < resendLimit:
		w.engine.After(&j.root.timer, min(max(age, leastResendGap+j.conn.route.rtt), mostResendGap))
	case j.caller != nil && j.phase == jobInFlight:
		// The caller's kernel gives up, and tells it. Nobody tells it when the server's does.
		j.conn.fail(spec.Reset)
	default:
		j.vanish()
	}
}

// vanish loses a request or its answer for good. A caller goes on waiting.
func (j *job) vanish() {
	if j.caller != nil {
		j.caller.job, j.caller = nil, nil
	}
	j.retire()
}

// respond sends the answer and frees the job, unless the answer has to be sent again.
func (j *job) respond(cause spec.Cause) {
	if j.caller == nil || j.conn == nil || !j.conn.unreachable() {
		j.answer(cause)
		j.retire()
		return
	}
	if !j.has(awaitsResend) {
		j.arrived, j.reply = j.w.now(), j.reply.with(cause)
	}
	j.resend()
}
