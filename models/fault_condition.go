package models

import (
	"slices"

	"github.com/pileup-sim/pileup/models/internal/policy"
	"github.com/pileup-sim/pileup/models/result"
)

// condition is what faults and its lifecycle have made of an instance.
type condition struct {
	hung, down, blackholed bool
	// closing is set once a deploy has it refuse connections.
	closing bool
	address uint32
}

func (in *instance) serving() bool { return !in.down && !in.absent }

// updateCondition derives the instance's condition, and acts on what has changed.
func (in *instance) updateCondition() {
	n := in.node
	wasHung, wasDown := in.hung, in.down
	in.arrivalsMayFail = slices.ContainsFunc(in.faults, (*fault).endsArrivals)
	in.blackholed = blackholed(in.faults)
	if in.killed || down(in.faults) {
		in.stopped = true
	} else if in.stopped {
		in.start()
	}
	// A hang stops the process that is there when it strikes, so a restart cures it.
	in.hung = !in.stopped && slices.ContainsFunc(in.faults, func(f *fault) bool { return f.Hang && f.lastStart >= in.startedAt })
	in.down = in.stopped || n.w.now() < in.bootedAt
	if in.down != wasDown {
		if !in.absent {
			in.countServing()
		}
		if in.down {
			in.die()
		}
	}
	if in.starting && !in.down {
		in.booted()
	}
	slow := slowdown(in.faults)
	if n.w.now() < in.warmAt {
		slow *= n.settings.Startup.Slow
	}
	in.setSlowness(slow)
	if in.hung != wasHung {
		in.pauseOrResume()
		n.w.tracer.hangChanged(in)
		for _, p := range in.probers {
			p.hangChanged()
		}
	}
	in.changed()
}

// countServing counts an instance that has just begun or ceased to serve.
func (in *instance) countServing() {
	n := in.node
	if in.serving() {
		n.gauges[result.Instances].up(n.w.now())
	} else {
		n.gauges[result.Instances].down(n.w.now())
	}
	n.recountCapacity()
	for _, l := range n.links {
		l.recountCapacity()
	}
}

// die loses everything in progress.
func (in *instance) die() {
	for in.queue.Len() > 0 {
		j := in.dequeue(nil)
		j.phase = jobDelayed // out of the queue, and with no worker
		j.lose()
	}
	// Losing one job can end others on its connection, so the list is read afresh each time.
	for !in.jobs.Empty() {
		in.jobs.First().Owner.lose()
	}
	for !in.accepted.Empty() {
		in.accepted.First().Owner.reset()
	}
	for in.backlog.Len() > 0 {
		in.backlog.Next(in.node.w.now()).reset()
	}
	in.addedWorkers, in.callerLimiters = 0, nil
	in.rateLimiter, in.limiter = policy.RateLimiter{}, policy.AdaptiveLimiter{}
	in.flush()
	in.forgetCallees()
}

func (in *instance) flush() {
	if c := in.node.cache; c != nil && c.settings.HitRate == nil {
		c.storeOf(in).Flush()
	}
}
