package models

import (
	"github.com/pileup-sim/pileup/models/internal/policy"
	"github.com/pileup-sim/pileup/models/internal/resource"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/sim"
)

// caller is one instance's state for one link. What every call touches comes first.
type caller struct {
	link *link
	// waiting counts the attempts in line, and those at the peers too.
	waiting int32
	calls   int32 // in progress, where retries are limited
	filler  *filler
	// pages holds the peers, made on first use; most links have only firstPage.
	firstPage []peer
	pages     [][]peer
	pool      resource.Pool[*conn]
	balancer  policy.Balancer
	loops     [2]struct {
		budget   policy.Budget
		retrying int64
	}
	breaker  policy.Breaker
	throttle policy.Throttle
	quota    policy.Quota

	instance *instance
	// line is for attempts that wait for the pool as a whole.
	line line
	// inside are the attempts past the bulkhead, and outside those in front of it.
	inside  int
	outside line
	// added counts the places kept beyond the bulkhead's core.
	added int
	// watches are those of the peers that have one; out counts the instances that they keep out, and ejected those out by ejection.
	watches      []*watch
	out, ejected int
	// sweep is the next comparison of the instances, if any has had an attempt since the last.
	sweep     sim.Timer
	addresses []address
	channels  *channels
	pacer     *pacer
}

// peer is a caller's state for one instance of the callee.
type peer struct {
	resource.Peer[*conn]
	line    *line
	watch   *watch
	breaker *policy.Breaker
	// channel is set while the connection is lost.
	channel *channel
}

func (p *peer) index() int { return int(p.Index) }

// peersPerPage leaves room in 4 KiB for the word that Go puts before a block of that size.
const peersPerPage = 63

// caller returns the instance's state for a link.
func (in *instance) caller(l *link) *caller {
	if c := in.recent[l.slot%recentCallers]; c.link == l {
		return c
	}
	return in.findCaller(l)
}

const recentCallers = 4

// noCallers are the recent callers of an instance that has made no call.
var noCallers = [recentCallers]*caller{{}, {}, {}, {}}

//go:noinline
func (in *instance) findCaller(l *link) *caller {
	if in.callers == nil || in.callers[l.slot] == nil {
		in.addCaller(l)
	}
	in.recent[l.slot%recentCallers] = in.callers[l.slot]
	return in.callers[l.slot]
}

func (in *instance) addCaller(l *link) {
	reserve[caller](l.w, in.node, 1)
	if l.layout.CountsBusy() {
		reserve[[3]int64](l.w, in.node, l.layout.Size())
	}
	c := l.w.options.Workspace.callers.take()
	c.link, c.instance = l, in
	c.balancer.Init(l.layout, in.index*l.stride)
	c.pool.Limits = &l.poolLimits
	c.line = newLine(&l.discipline)
	c.outside = newLine(&arrivalOrder)
	if in.callers == nil {
		in.callers = make([]*caller, len(in.node.links))
	}
	in.callers[l.slot], l.callers = c, append(l.callers, c)
	for _, r := range l.routes {
		for i := 0; r.node.rotates && i < len(r.node.instances); i++ {
			c.balancer.Set(r.first+i, policy.Absent, r.node.instances[i].unlisted)
		}
	}
	if l.settings.Reconnect != nil {
		c.channels = &channels{waiters: newLine(&arrivalOrder)}
	}
	if l.settings.DNS != nil {
		c.initAddresses()
	}
	if pool := l.settings.Pool; pool != nil && (pool.Min > 0 || pool.Background) {
		c.startFiller()
	}
	if pool := l.settings.Pool; pool != nil && pool.Ping < sim.Forever {
		c.pingLater()
	}
	if l.probes != nil {
		c.startProbes()
	}
}

// peer returns the caller's state for an instance of the callee.
func (c *caller) peer(index int) *peer {
	if uint(index) < uint(len(c.firstPage)) {
		return &c.firstPage[index]
	}
	return c.findPeer(index)
}

// knownPeer is nil for a peer that has not been made.
func (c *caller) knownPeer(index int) *peer {
	if page := index / peersPerPage; page < len(c.pages) && c.pages[page] != nil {
		return &c.pages[page][index%peersPerPage]
	}
	return nil
}

//go:noinline
func (c *caller) findPeer(index int) *peer {
	if p := c.knownPeer(index); p != nil {
		return p
	}
	l := c.link
	if c.pages == nil {
		c.pages = make([][]peer, (l.layout.Size()+peersPerPage-1)/peersPerPage)
		reserve[[]peer](l.w, l.owner, len(c.pages))
	}
	first := index / peersPerPage * peersPerPage
	page := make([]peer, min(peersPerPage, l.layout.Size()-first))
	reserve[peer](l.w, l.owner, len(page))
	for i := range page {
		r, _ := l.locate(first + i)
		page[i].Index, page[i].Cap = int32(first+i), r.perInstance
	}
	c.pages[index/peersPerPage] = page
	c.firstPage = c.pages[0]
	return &page[index-first]
}

// peers yields the peers made so far.
func (c *caller) peers(yield func(*peer) bool) {
	for _, page := range c.pages {
		for i := range page {
			if !yield(&page[i]) {
				return
			}
		}
	}
}

// forgetCallees drops what a process has learnt and closes its idle connections, as a restart does.
func (in *instance) forgetCallees() {
	for _, c := range in.callers {
		if c != nil {
			c.forget()
		}
	}
}

func (c *caller) forget() {
	for idle := c.pool.OldestIdle(); idle != nil; idle = c.pool.OldestIdle() {
		idle.Owner.close()
	}
	c.loops[0].budget, c.loops[1].budget = policy.Budget{}, policy.Budget{}
	c.throttle.Reset()
	c.forgetChannels()
	c.quota, c.added = policy.Quota{}, 0
	if c.pacer != nil {
		c.pacer.Pacer = policy.Pacer{}
	}
	c.resetBreaker(&c.breaker)
	if rules := c.link.settings.Breaker; rules != nil && rules.PerInstance {
		for p := range c.peers {
			c.resetBreaker(p.breaker)
		}
	}
	for _, w := range c.watches {
		w.ejector = policy.Ejector{}
		w.refresh()
	}
	for i := range c.addresses {
		c.addresses[i].expires = 0
	}
}

func (c *caller) resetBreaker(b *policy.Breaker) {
	if b == nil {
		return
	}
	if b.IsOpen() {
		c.link.meter.gauges[result.BreakersOpen].down(c.link.w.now())
	}
	b.Reset()
}

// travel sets a timer for one way along a route.
func (c *caller) travel(t *sim.Timer, way *sim.List, r *route) {
	engine := &c.link.w.engine
	switch {
	case way == nil:
		engine.Soon(t)
	case c.link.uses.has(hasFaults) && c.link.origin.faults != nil:
		engine.After(t, c.oneWay(r))
	default:
		way.Start(t)
	}
}

func (c *caller) oneWay(r *route) sim.Time { return (r.rtt / 2).Scale(slowdown(c.faults())) }

// faults returns those now on the link that strike this caller. The slice is good until the next call.
func (c *caller) faults() []*fault {
	w := c.link.w
	w.scratchFaults = w.scratchFaults[:0]
	for _, f := range c.link.origin.faults {
		if f.covers(c.instance) {
			w.scratchFaults = append(w.scratchFaults, f)
		}
	}
	return w.scratchFaults
}
