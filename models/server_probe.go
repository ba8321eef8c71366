package models

import (
	"github.com/pileup-sim/pileup/models/internal/policy"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/sim"
)

// prober makes one kind of the platform's probes of one instance. It runs only while the instance does.
type prober struct {
	instance *instance
	rules    *spec.Probe
	// rise is 0 for liveness.
	rise    spec.Count
	from    *caller
	checker policy.Checker
	// failed is set while readiness probes keep out an instance that had been in.
	failed bool

	timer sim.Timer
	began sim.Time
	// call is the probe in progress. One outside the queue has none, and is stuck until its timer fires.
	call  *call
	stuck bool
	// dying is set while liveness has failed, and a hung process has its grace.
	dying bool
	// notBefore keeps a probe that kills at once from meeting the new process at the same instant, for ever.
	notBefore sim.Time
}

// addProbers gives each instance its probes, which go over a hidden link from a process of the platform's.
func (n *node) addProbers() {
	for key, rules := range n.settings.Probes {
		if !reserve[prober](n.w, n, len(n.instances)) {
			return
		}
		settings := hiddenLink(n.declared.Name)
		settings.Timeout.Attempt = rules.Timeout
		n.probeLinks = append(n.probeLinks, n.addLink(settings, n.declared.Path().With(key)))
	}
}

func (n *node) startProbers() {
	if len(n.probeLinks) == 0 {
		return
	}
	platform, kind := n.newProcess(0), 0
	for _, rules := range n.settings.Probes {
		for i := range n.instances {
			in := &n.instances[i]
			p := &prober{instance: in, rules: rules, from: platform.caller(n.probeLinks[kind])}
			p.timer.Handler = p
			if rules != n.settings.Liveness {
				p.rise = n.settings.Readiness.Rise
			}
			in.probers = append(in.probers, p)
			if !in.absent {
				n.w.engine.After(&p.timer, rules.Interval.Scale(float64(i)/float64(n.size)))
			}
		}
		kind++
	}
}

func (p *prober) isLiveness() bool { return p.rise == 0 }

// stop forgets all that the probes have found.
func (p *prober) stop() {
	w := p.instance.node.w
	w.engine.Stop(&p.timer)
	if p.call != nil {
		p.call.abort(false)
		w.calls.Put(p.call)
	}
	p.instance.node.countAs(result.Unready, &p.failed, false)
	p.call, p.stuck, p.dying, p.checker = nil, false, false, policy.Checker{Down: !p.isLiveness()}
}

// Fire makes a probe, ends one that is stuck, or ends a grace.
func (p *prober) Fire() {
	in := p.instance
	w := in.node.w
	responds := !in.hung && !in.blackholed && !in.down
	if p.dying {
		p.kill()
		return
	}
	if p.stuck {
		p.stuck = false
		p.record(responds)
		return
	}
	if w.now() < p.notBefore {
		w.engine.At(&p.timer, p.notBefore)
		return
	}
	p.began = w.now()
	switch {
	case in.down && p.isLiveness(): // a fault has taken the process away, so there is none to restart
		w.engine.After(&p.timer, p.rules.Interval)
	case p.rules.SharesQueue:
		p.call = p.from.newProbe(p, in.index, p.rules.Op, p.rules.ConnectOnly)
		p.call.start()
	case responds || in.down:
		p.record(responds)
	default:
		p.stuck = true
		w.engine.After(&p.timer, p.rules.Timeout)
	}
}

// callEnded implements callOwner.
func (p *prober) callEnded(reply answer) {
	p.instance.node.w.calls.Put(p.call)
	p.call = nil
	p.record(reply.cause() == spec.OK)
}

func (p *prober) record(passed bool) {
	in := p.instance
	w := in.node.w
	w.engine.At(&p.timer, max(w.now(), p.began+p.rules.Interval))
	w.noteProbe(&p.checker, passed)
	switch {
	case in.down && p.isLiveness():
	case !p.checker.Record(p.rules.Fall, p.rise, passed):
	case p.isLiveness() && in.hung && in.node.settings.Restart.Grace > 0:
		p.dying, w.run.Course.Restarted = true, true
		w.engine.Stop(&p.timer)
		w.engine.After(&p.timer, in.node.settings.Restart.Grace)
	case p.isLiveness():
		p.kill()
	default:
		in.node.countAs(result.Unready, &p.failed, p.checker.Down)
		in.setUnready(p.checker.Down)
	}
}

func (p *prober) kill() {
	in := p.instance
	in.node.w.event(in.node.declared.Path(), result.InstanceKilled)
	in.node.w.tracer.instanceDying(in, "killed by liveness")
	in.kill(0, nil)
	if p.began == in.node.w.now() {
		p.notBefore = p.began + p.rules.Interval
	}
}

// hangChanged lets a process that was asked to exit do so, now that it runs again.
func (p *prober) hangChanged() {
	if engine := &p.instance.node.w.engine; p.dying {
		engine.Stop(&p.timer)
		engine.Soon(&p.timer)
	}
}
