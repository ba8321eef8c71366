package models

import (
	"slices"

	"github.com/pileup-sim/pileup/models/internal/policy"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/sim"
)

// lifecycle is where an instance stands between being added and being gone. doc.go has the transitions.
type lifecycle struct {
	// absent is set for an instance that has not been added, or has been taken away.
	absent bool
	// killed is set while it has no process: until a restart or, after a deploy, until it is added again.
	killed bool
	// stopped is set while it has no process for that or a fault, and starting from when it has one again until that has booted.
	stopped, starting bool
	// restarting is set while it is killed and will be started again. booting and cold are what the gauges of those names count it as.
	restarting, booting, cold bool
	// crashing is set if it is about to be killed for its backlog.
	crashing bool
	// unready is set until a new instance has booted, and whenever its readiness probe says so.
	unready bool
	// unlisted is set while callers leave it out, and willBeUnlisted once they are being told to.
	unlisted, willBeUnlisted bool
	// outdated is set if a deploy is to replace it, and draining from when it is taken away until it exits.
	outdated, draining bool
	// epoch counts the times that it was added or taken away, which cancel what was planned for it.
	epoch uint32

	startedAt, bootedAt, warmAt, readyAt sim.Time
	// backoff is the wait before its next restart.
	backoff sim.Time
	probers []*prober
}

// after calls a function later, unless the instance has been added or taken away meanwhile.
func (in *instance) after(delay sim.Time, f func()) {
	epoch := in.epoch
	in.node.w.engine.Call(delay, func() {
		if in.epoch == epoch {
			f()
		}
	})
}

// add starts a new instance in a place that is free.
func (in *instance) add() {
	if in.draining {
		in.exit()
	}
	in.setAbsent(false)
	in.flush()
	in.forgetEjections()
	in.killed, in.restarting, in.outdated, in.backoff, in.unready = false, false, false, 0, true
	in.start()
	in.updateCondition()
	if in.node.listsAtOnce() {
		in.setUnready(false)
	}
}

// listsAtOnce reports whether a new instance is taken for ready before it has booted.
func (n *node) listsAtOnce() bool {
	return n.settings.Startup != nil && n.settings.Startup.InRotation && n.settings.Readiness == nil
}

// remove takes the instance out of rotation for good. It finishes what it holds.
func (in *instance) remove() {
	in.setAbsent(true)
	in.stopProbers()
	in.announce()
	in.changed()
}

// changed tells all that follows the instance's state: the gauges, a deploy, and the queues that depend on it.
func (in *instance) changed() {
	n := in.node
	n.countAs(result.Booting, &in.booting, !in.absent && in.down && (in.restarting || !in.stopped))
	n.countAs(result.Cold, &in.cold, in.serving() && n.w.now() < in.warmAt && n.settings.Startup.Slow > 1)
	n.rollout.update(in)
	if n.broker != nil {
		n.broker.checkReach()
	}
	for _, b := range n.consumed {
		b.consumerChanged(in)
	}
}

// countAs moves an instance into a gauge or out of it. Counted remembers which it is.
func (n *node) countAs(g result.Gauge, counted *bool, counts bool) {
	switch {
	case counts == *counted:
	case counts:
		n.gauges[g].rise(n.w.now())
	default:
		n.gauges[g].down(n.w.now())
	}
	*counted = counts
}

func (in *instance) setAbsent(absent bool) {
	switch n := in.node; {
	case n.record.Price == 0 || absent == in.absent:
	case absent:
		n.gauges[result.Paid].down(n.w.now())
	default:
		n.gauges[result.Paid].up(n.w.now())
	}
	in.absent = absent
	in.epoch++
	if !in.down {
		in.countServing()
	}
}

// start begins a process, which boots and is then slow for a while.
func (in *instance) start() {
	n := in.node
	now := n.w.now()
	in.stopped, in.starting, in.startedAt, in.bootedAt = false, true, now, now
	in.stopProbers()
	if startup := n.settings.Startup; startup != nil {
		in.bootedAt = now + startup.Boot
		in.warmAt = in.bootedAt + startup.For
		for _, at := range slices.Compact([]sim.Time{now, in.bootedAt, in.warmAt})[1:] {
			n.w.engine.AtFirst(&sim.Timer{Handler: sim.Func(in.updateCondition)}, at)
		}
	}
}

// booted fills the pools of an instance that has come up, and lets it be probed.
func (in *instance) booted() {
	in.starting = false
	if in.absent {
		return
	}
	for _, c := range in.callers {
		if c != nil {
			c.refill()
		}
	}
	w := in.node.w
	for _, p := range in.probers {
		w.engine.At(&p.timer, max(w.now(), in.startedAt+p.rules.InitialDelay))
	}
	if in.node.settings.Readiness == nil {
		in.setUnready(false)
	}
}

func (in *instance) stopProbers() {
	for _, p := range in.probers {
		p.stop()
	}
	if in.node.settings.Readiness != nil {
		in.setUnready(true)
	}
}

// kill ends the process, and restarts it after a delay and its back-off. It then calls restarted, unless that is nil.
func (in *instance) kill(delay sim.Time, restarted func()) {
	n := in.node
	rules := &n.settings.Restart
	in.killed, in.restarting = true, !in.draining && delay < sim.Forever
	in.stopProbers()
	in.updateCondition()
	if !in.restarting {
		return
	}
	n.count(n.w.cohortNow(), result.Restarts)
	n.w.run.Course.Restarted = true
	if n.w.now()-in.startedAt >= rules.ForgetAfter {
		in.backoff = 0
	}
	in.after(delay.Plus(in.backoff), func() {
		in.killed, in.restarting = false, false
		if restarted != nil {
			restarted()
		}
		in.updateCondition()
	})
	in.backoff = min(max(in.backoff.Scale(2), rules.Backoff), rules.MaxBackoff)
}

// crashIfOverloaded kills an instance that one more request fills, as soon as the event in hand is over.
func (in *instance) crashIfOverloaded() {
	n := in.node
	crash := n.settings.Crash
	if crash == nil || in.crashing || in.busy+in.waiting()+1 < int(crash.Backlog) {
		return
	}
	in.crashing = true
	n.w.engine.Soon(&sim.Timer{Handler: sim.Func(func() {
		in.crashing = false
		n.count(n.w.cohortNow(), result.Crashes)
		n.w.event(n.declared.Path(), result.InstanceCrashed)
		n.w.tracer.instanceDying(in, "crashed")
		in.kill(crash.Restart, func() { n.w.event(n.declared.Path(), result.InstanceRestarted) })
	})})
}

func (in *instance) setUnready(unready bool) {
	n := in.node
	if in.unready && !unready {
		in.readyAt = n.w.now()
	}
	in.unready = unready
	in.announce()
	n.rollout.update(in)
}

// announce tells the callers whether the instance is in rotation.
func (in *instance) announce() {
	n, unlisted := in.node, in.absent || in.unready
	if unlisted == in.willBeUnlisted {
		return
	}
	in.willBeUnlisted = unlisted
	if rules := n.settings.Readiness; rules != nil && rules.Delay > 0 {
		n.w.engine.Call(rules.Delay, func() { in.setUnlisted(unlisted) })
	} else {
		in.setUnlisted(unlisted)
	}
}

func (in *instance) setUnlisted(unlisted bool) {
	in.unlisted = unlisted
	for _, r := range in.node.inbound {
		if r.link.broker != nil {
			continue // a consumer pulls its messages, in rotation or not
		}
		for _, c := range r.link.callers {
			c.balancer.Set(r.first+in.index, policy.Absent, unlisted)
			if r.link.settings.Pool != nil {
				c.rotationChanged(c.peer(r.first+in.index), unlisted)
			}
		}
	}
}
