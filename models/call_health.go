package models

import (
	"cmp"

	"github.com/pileup-sim/pileup/models/internal/policy"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/sim"
)

// watch is one caller's view of one instance's health, passive and active.
type watch struct {
	caller           *caller
	peer             *peer
	route            *route
	isOut, isEjected bool

	ejector policy.Ejector
	back    sim.Timer
	// attempts and failures are those since the last sweep, where outliers are ejected.
	attempts, failures int64

	checker policy.Checker
	next    sim.Timer
	probed  sim.Time
	probe   *call
}

type watchProbe watch

func (c *caller) watchOf(p *peer) *watch {
	if p.watch == nil {
		reserve[watch](c.link.w, c.link.owner, 1)
		p.watch = &watch{caller: c, peer: p}
		p.watch.route, _ = c.link.locate(p.index())
		p.watch.back.Handler, p.watch.next.Handler = p.watch, (*watchProbe)(p.watch)
		c.watches = append(c.watches, p.watch)
	}
	return p.watch
}

// chosen tells the ejector, if there is one yet, that an attempt goes to the peer.
func (p *peer) chosen() {
	if w := p.watch; w != nil {
		until := w.ejector.Until()
		w.ejector.Chosen(w.route.eject, w.caller.link.w.now())
		if w.ejector.Until() != until {
			w.refresh()
		}
	}
}

// recordForEjection counts the attempt's outcome for or against its instance.
func (a *attempt) recordForEjection(cause spec.Cause, retried bool) {
	l, from, rules := a.link, a.caller, a.route.eject
	local := cause >= spec.PoolTimeout && cause <= spec.NoInstance || a.stage == attemptWaiting
	if local || a.collateral {
		return
	}
	counts := rules.On.Has(cause) && (l.settings.Retry.MidAnswer || !a.midAnswer) &&
		(retried || !cause.IsStatus() || !policy.Accumulates(rules))
	p := from.peer(a.index)
	if !counts && p.watch == nil && rules.Also == nil && rules.Outliers == nil {
		return
	}
	w := from.watchOf(p)
	until := w.ejector.Until()
	if !counts {
		w.ejector.Succeeded(rules)
	} else {
		if w.ejector.Failed(rules, l.w.now(), w.mayEject()) {
			l.meter.count(l.w.cohortNow(), result.Ejections)
		}
		if policy.Accumulates(rules) {
			from.balancer.Weaken(p.index(), int(rules.Failures))
		}
	}
	if rules.Also != nil && w.ejector.CountAlso(rules.Also, l.w.now(), cause) {
		w.eject()
	}
	if rules.Outliers != nil {
		w.tally(counts)
	}
	if w.ejector.Until() != until {
		w.refresh()
	}
}

func (w *watch) mayEject() bool {
	return policy.MayEject(w.route.eject, w.caller.ejected, w.caller.link.wanted())
}

// eject takes the instance out, if the cap on ejections allows.
func (w *watch) eject() {
	if l := w.caller.link; w.mayEject() {
		w.ejector.Eject(w.route.eject, l.w.now())
		l.meter.count(l.w.cohortNow(), result.Ejections)
		w.refresh()
	}
}

// forgetEjections gives a new instance a clean record with callers that had known another in its place.
func (in *instance) forgetEjections() {
	for _, r := range in.node.inbound {
		if r.eject == nil {
			continue
		}
		for _, c := range r.link.callers {
			if w := c.peer(r.first + in.index).watch; w != nil {
				w.ejector, w.attempts, w.failures = policy.Ejector{}, 0, 0
				w.refresh()
			}
		}
	}
}

// Fire ends an ejection.
func (w *watch) Fire() { w.refresh() }

// refresh tells the balancer whether the instance is out.
func (w *watch) refresh() {
	from := w.caller
	l := from.link
	now, engine := l.w.now(), &l.w.engine
	ejected := w.ejector.Until() > now
	engine.Stop(&w.back)
	if ejected {
		engine.AtFirst(&w.back, w.ejector.Until())
	}
	from.balancer.Set(w.peer.index(), policy.Ejected, ejected)
	from.balancer.Set(w.peer.index(), policy.Unhealthy, w.checker.Down)
	if ejected && !w.isEjected {
		from.ejected++
	} else if !ejected && w.isEjected {
		from.ejected--
	}
	w.isEjected = ejected
	if w.isOut == (ejected || w.checker.Down) {
		return
	}
	w.isOut = !w.isOut
	if w.isOut {
		from.out++
		l.meter.gauges[result.Ejected].rise(now)
	} else {
		from.out--
		l.meter.gauges[result.Ejected].down(now)
	}
	from.checkPanic()
	if !w.isOut && l.settings.Pool != nil {
		from.serveWaiters(w.peer)
	}
}

// checkPanic makes the balancer use every instance while too few are healthy.
func (c *caller) checkPanic() {
	var least spec.Share
	if rules := c.link.settings.Eject; rules != nil {
		least = rules.Panic
	}
	if rules := c.link.settings.Health; rules != nil {
		least = max(least, rules.Panic)
	}
	var ignored policy.Reason
	if size := c.link.wanted(); least > 0 && float64(size-c.out) < float64(least)*float64(size) {
		ignored = policy.Ejected | policy.Unhealthy
	}
	c.balancer.Ignore(ignored)
}

func probeLink(watched *spec.Link) *spec.Link {
	settings := hiddenLink(watched.Name)
	settings.Targets, settings.SynResends = watched.Targets, watched.SynResends
	settings.RTT, settings.Handshake = watched.RTT, watched.Handshake
	settings.Timeout.Attempt = cmp.Or(watched.Health.Timeout, watched.Health.Interval)
	return settings
}

func (c *caller) startProbes() {
	l := c.link
	rules, size := l.settings.Health, l.layout.Size()
	for index := 0; index < size && l.w.stopped == nil; index++ {
		var first sim.Time
		if rules.Stagger {
			first = rules.Interval.Scale(float64(index) / float64(size))
		}
		l.w.engine.After(&c.watchOf(c.peer(index)).next, first)
	}
}

// Fire sends a probe, unless either end is not there.
func (probe *watchProbe) Fire() {
	w := (*watch)(probe)
	from := w.caller
	l := from.link
	if from.instance.postpones(&w.next) {
		return
	}
	rules := l.settings.Health
	w.probed = l.w.now()
	if _, target := l.locate(w.peer.index()); target.unlisted || !from.instance.serving() {
		l.w.engine.After(&w.next, rules.Interval)
		return
	}
	w.probe = from.instance.caller(l.probes).newProbe(w, w.peer.index(), rules.Op, rules.ConnectOnly)
	w.probe.start()
}

// callEnded implements callOwner.
func (w *watch) callEnded(reply answer) {
	l := w.caller.link
	rules, now := l.settings.Health, l.w.now()
	l.w.calls.Put(w.probe)
	passed := reply.cause() == spec.OK
	l.w.noteProbe(&w.checker, passed)
	changed := w.checker.Record(rules.Fall, rules.Rise, passed) || rules.FallOn.Has(reply.cause()) && w.checker.Fall()
	if changed && w.checker.Down {
		l.meter.count(l.w.cohortNow(), result.Ejections)
	}
	if rules.EndsEjection && passed && w.isEjected && !w.checker.Down {
		w.ejector.Readmit(now)
		changed = true
	}
	if changed {
		w.refresh()
	}
	interval := rules.Interval
	if w.checker.Down {
		interval = cmp.Or(rules.DownInterval, interval)
	}
	if rules.FromEnd {
		w.probed = now
	}
	l.w.engine.At(&w.next, max(now, w.probed+interval))
}

// newProbe readies a call to one instance that no figure counts.
func (c *caller) newProbe(owner callOwner, index int, opName string, connectOnly bool) *call {
	w, op := c.link.w, probeOp
	if opName != "" {
		op = w.op(opName)
	}
	probe := w.newCall(owner)
	probe.ready(c, op|w.rank(0)|traits(overhead))
	probe.uses |= tracksTried | hasRetryState | flagIf(connectOnly, borrowOnly)
	probe.pinnedTo, probe.placement = int32(index), pinned
	return probe
}
