package models

import (
	"github.com/pileup-sim/pileup/models/internal/policy"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/sim"
)

// channel is a caller's effort to get back its connection to one instance, on a link with reconnect.
// An instance without one counts as connected: its connection is open, or is opened by the next attempt.
type channel struct {
	caller *caller
	peer   *peer
	// failures counts the tries that have failed. Until the first, attempts wait for the outcome.
	failures int64
	pause    sim.Time
	timer    sim.Timer
	dial     *conn
	// slot is its place among the lost.
	slot int
}

// channels is what a caller keeps of the instances that it has lost.
type channels struct {
	// lost is in no particular order.
	lost []*channel
	// trying counts those whose first try is under way.
	trying  int
	waiters line
}

func (c *caller) channelTo(p *peer) *channel {
	if p.channel != nil {
		return p.channel
	}
	l := c.link
	reserve[channel](l.w, l.owner, 1)
	ch := &channel{caller: c, peer: p, slot: len(c.channels.lost)}
	ch.timer.Handler, p.channel = ch, ch
	c.channels.lost = append(c.channels.lost, ch)
	c.channels.trying++
	c.balancer.Set(p.index(), policy.Disconnected, l.settings.Reconnect.Skip)
	return ch
}

// connClosed hears of the end of a pooled connection, before its attempts do.
func (c *caller) connClosed(closed *conn) {
	p, rules := closed.peer, c.link.settings.Reconnect
	c.balancer.Release(p.index())
	if p.channel != nil && p.channel.dial == closed {
		p.channel.dial = nil
	}
	switch {
	case closed.failure == spec.OK:
	case closed.phase != connOpen && closed.openedByChannel && p.channel == nil:
		// Another instance was back first.
	case closed.phase != connOpen:
		c.channelTo(p).failed()
	case p.channel != nil || c.link.settings.Balance == spec.PickFirst:
		// The next attempt goes through the instances afresh.
	case rules.Tick > 0:
		c.channelTo(p).failed()
	default:
		c.link.w.engine.Soon(&c.channelTo(p).timer)
	}
}

// failed sets the time of the next try, unless one is set or under way.
func (ch *channel) failed() {
	if ch.timer.Pending() || ch.dial != nil {
		return
	}
	from := ch.caller
	l := from.link
	rules, now := l.settings.Reconnect, l.w.now()
	ch.failures++
	if ch.failures == 1 {
		from.channels.trying--
		l.meter.count(l.w.cohortNow(), result.Ejections)
		l.meter.gauges[result.Ejected].rise(now)
		from.wakeChannelWaiters()
	}
	schedule := spec.Retry{Backoff: rules.Backoff, Multiplier: rules.Multiplier, MaxBackoff: rules.MaxBackoff, Jitter: rules.Jitter}
	ch.pause = policy.Backoff(&schedule, ch.failures, ch.pause, l.jitter)
	// Even full jitter lets time pass between two tries.
	l.w.engine.At(&ch.timer, nextTick(now.Plus(max(ch.pause, 1)), rules.Tick, 0))
}

// Fire tries to connect.
func (ch *channel) Fire() {
	from, p := ch.caller, ch.peer
	switch {
	case from.instance.postpones(&ch.timer):
	case from.instance.serving() && from.pool.HasRoom(&p.Peer):
		ch.dial = from.dial(p.index(), p, nil)
		ch.dial.openedByChannel = true
	default:
		ch.end()
	}
}

// connOpened hears that a pooled connection has opened.
func (c *caller) connOpened(opened *conn) {
	p := opened.peer
	opened.watchSilence(0)
	if p.channel != nil {
		c.balancer.Hold(p.index())
		p.channel.end()
	}
	if c.link.settings.Balance == spec.PickFirst {
		c.forgetChannels()
	}
}

// end counts the instance as connected again.
func (ch *channel) end() {
	from := ch.caller
	l, all := from.link, from.channels
	l.w.engine.Stop(&ch.timer)
	if ch.failures == 0 {
		all.trying--
	} else {
		l.meter.gauges[result.Ejected].down(l.w.now())
	}
	last := all.lost[len(all.lost)-1]
	all.lost[ch.slot], last.slot = last, ch.slot
	all.lost, ch.peer.channel = all.lost[:len(all.lost)-1], nil
	from.balancer.Set(ch.peer.index(), policy.Disconnected, false)
	from.wakeChannelWaiters()
}

func (c *caller) forgetChannels() {
	for c.channels != nil && len(c.channels.lost) > 0 {
		c.channels.lost[0].end()
	}
}

// wakeChannelWaiters lets the attempts that wait for a connection look again.
func (c *caller) wakeChannelWaiters() {
	for waiters := &c.channels.waiters; waiters.Len() > 0; {
		a := waiters.Next(c.link.w.now()).attempt
		a.stopWaiting()
		a.addressSoon()
	}
}

func (a *attempt) addressSoon() {
	a.stage = attemptAdmitted
	a.link.w.engine.Soon(&a.next)
}

// passChannels deals with a choice, perhaps of none, that has no connection. It returns the
// instance for the attempt, and reports whether the attempt goes on now.
func (a *attempt) passChannels(index int) (int, bool) {
	all, rules := a.caller.channels, a.link.settings.Reconnect
	if len(all.lost) == 0 || index != policy.None && a.caller.peer(index).channel == nil {
		return index, true
	}
	switch {
	case rules.Meanwhile == spec.MeanwhileWait || all.trying > 0:
		a.await(&all.waiters)
	case rules.Meanwhile == spec.MeanwhileFail:
		a.refuse(spec.NoInstance)
	case index == policy.None:
		return all.lost[a.link.choices.IntN(len(all.lost))].peer.index(), true
	default:
		return index, true
	}
	return policy.None, false
}

// choosesAgain reports whether an attempt whose connection did not open starts over, at no cost.
func (a *attempt) choosesAgain() bool {
	if !a.uses.has(reconnects) || a.stage != attemptConnecting || a.link.settings.Reconnect.Meanwhile == spec.MeanwhileConnect {
		return false
	}
	if a.uses.has(countsBusy) {
		a.caller.balancer.AddBusy(a.index, -1)
	}
	if a.uses.has(breakerPerInstance) && a.breaker != nil {
		a.breaker.Forget(a.pass)
		a.breaker = nil
	}
	a.index, a.route, a.collateral = policy.None, nil, false
	a.addressSoon()
	return true
}

// dialPatience is how long attempts wait for a connection that is overdue while there are other instances: the delay of Happy Eyeballs.
const dialPatience = 250 * sim.Millisecond

// later calls f after a delay, unless the connection has been closed by then.
func (c *conn) later(delay sim.Time, f func()) {
	from, serial := c.caller, c.serial
	from.link.w.engine.Call(delay, func() {
		if c.caller == from && c.serial == serial && c.phase != connFree && c.phase != connClosed {
			f()
		}
	})
}

// watchDial lets the attempts that wait for an overdue connection go elsewhere, and leaves the trying to a channel.
func (c *conn) watchDial() {
	l := c.caller.link
	if c.peer == nil || c.openedByPool || l.layout.Size() == 1 || !l.settings.Reconnect.Skip || l.settings.Reconnect.Meanwhile == spec.MeanwhileConnect {
		return
	}
	c.later(c.route.rtt.Plus(l.settings.Handshake).Plus(dialPatience), func() {
		if c.phase != connOpen && c.peer.channel == nil {
			l.w.engine.Soon(&c.caller.channelTo(c.peer).timer)
			c.fail(spec.ConnectTimeout)
		}
	})
}

// watchSilence closes an open connection whose other end stays silent for too long, which it has been for so many looks.
func (c *conn) watchSilence(silent int) {
	const looks = 20
	limit := c.caller.link.settings.Reconnect.Silence
	if limit == sim.Forever {
		return
	}
	c.later(limit/looks, func() {
		switch {
		case c.caller.instance.hung || !c.unreachable() && !c.instance.hung:
			c.watchSilence(0)
		case silent < looks:
			c.watchSilence(silent + 1)
		default:
			c.fail(spec.Reset)
		}
	})
}
