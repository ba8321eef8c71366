package models

import (
	"github.com/pileup-sim/pileup/models/internal/resource"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/sim"
)

// conn is a connection. It is freed once the caller has closed it and the server has ended the jobs on it.
type conn struct {
	// What every request touches is two cache lines: connUse and the start of pooled.
	connUse
	pooled resource.Pooled[*conn]
	connSetup
	// timer drives connecting, and is then the pool's idle timeout. limit is the connect timeout, and then the lifetime.
	timer, limit sim.Timer
	idleAtServer sim.Timer
	// ticket is its place in the backlog, among the connections of an instance that can die, or among those who wait for a lookup.
	ticket resource.Ticket[*conn]
	_      [32]byte // fills its last cache line
}

// connSetup and connUse are cleared for each new connection.
type connSetup struct {
	serial   int64
	route    *route
	lookup   *lookup
	lease    *lease
	instance *instance
	opened   sim.Time
	// closeSeen is when the caller can tell that the server has closed it for being idle, or 0.
	closeSeen sim.Time
	resends   int32
	address   uint32
	// process is the number, from 1, of the server's process that has accepted it.
	process uint8
	cohort  cohort
	failure spec.Cause
	// openedByPool is set if the pool opened it by itself, and handshakeDone once the server has paid for it.
	openedByPool, handshakeDone bool
	// openedByChannel is set as well if it is a try to reconnect.
	openedByChannel bool
}

type connUse struct {
	phase  connPhase
	server serverEnd
	// announced is set once the server has said that it will close.
	announced bool
	connFlags
	requests int64
	users    resource.Chain[*attempt]
	jobs     resource.Chain[*job]
	caller   *caller
	peer     *peer // nil outside a pool
	lastUsed sim.Time
}

type connPhase uint8

const (
	connFree connPhase = iota
	connNew
	connResolving
	connSyn // a SYN is on its way, or waits to be sent again
	connHandshake
	connFailing // a refusal is on its way back
	connOpen
	connClosed
)

type (
	connLimit conn
	connIdle  conn
)

func prepareConn(c *conn) {
	c.timer.Handler, c.limit.Handler, c.idleAtServer.Handler = c, (*connLimit)(c), (*connIdle)(c)
	c.pooled.Owner, c.ticket.Owner = c, c
}

// dial begins a connection for a call or, without one, for the pool itself.
func (c *caller) dial(index int, p *peer, asker *call) *conn {
	l := c.link
	opened := l.w.conns.Get()
	// Literals would be built on the stack and copied, which stalls until all earlier stores are done.
	opened.connSetup = connSetup{}
	opened.connUse = connUse{}
	opened.phase, opened.caller, opened.peer = connNew, c, p
	opened.cohort, opened.openedByPool = l.w.cohortNow(), asker == nil
	l.origin.dialed++
	opened.serial = l.origin.dialed
	opened.route, opened.instance = l.locate(index)
	opened.connFlags = l.connFlags(opened.route.node)
	if asker != nil {
		opened.cohort = asker.cohort()
	}
	if p != nil {
		c.pool.Add(&opened.pooled, &p.Peer)
		l.meter.gauges[result.PoolInUse].up(l.w.now())
		c.noteFullness(p)
	}
	l.w.engine.Soon(&opened.timer)
	return opened
}

// Fire takes the next step in connecting, or ends an idle connection.
func (c *conn) Fire() {
	switch c.phase {
	case connNew:
		if c.caller.link.settings.DNS != nil {
			c.resolve()
		} else {
			c.connect(c.instance.address)
		}
	case connSyn:
		c.synArrived()
	case connHandshake:
		if c.needsGreeting() && c.instance.postpones(&c.timer) {
			return
		}
		if c.openedByPool && c.server == closedByServer {
			c.fail(spec.Reset)
		} else if !c.limit.DueBy(c.caller.link.w.now()) {
			c.establish()
		}
	case connFailing:
		c.fail(c.failure)
	case connOpen:
		if c.caller.pool.Open() > int(c.caller.link.settings.Pool.Min) {
			c.discard()
		}
	}
}

// needsGreeting reports whether the connection opens only once the server's process, not just its kernel, has answered.
func (c *conn) needsGreeting() bool {
	l := c.caller.link
	return l.settings.Handshake > 0 || l.uses.has(reconnects)
}

// connect sends the first SYN to an address.
func (c *conn) connect(address uint32) {
	l := c.caller.link
	c.phase, c.address, c.opened = connSyn, address, l.w.now()
	l.connectTimeout.Start(&c.limit)
	if l.uses.has(reconnects) {
		c.watchDial()
	}
	c.caller.travel(&c.timer, c.route.there, c.route)
}

func (c *conn) synArrived() {
	l := c.caller.link
	switch c.instance.answerSyn(c) {
	case synAccepted:
		c.phase = connHandshake
		if handshake := l.settings.Handshake; handshake > 0 {
			l.w.engine.After(&c.timer, handshake.Plus(c.caller.oneWay(c.route)))
			return
		}
	case synRefused:
		c.phase, c.failure = connFailing, spec.Refused
	case synDropped:
		c.awaitResend()
		return
	}
	c.caller.travel(&c.timer, c.route.back, c.route)
}

// awaitResend waits for the next SYN. Connecting fails twice the last gap after the last one.
func (c *conn) awaitResend() {
	l := c.caller.link
	resends, engine := l.settings.SynResends, &l.w.engine
	if int(c.resends) < len(resends) {
		engine.At(&c.timer, max(l.w.now(), c.opened+resends[c.resends]+c.route.rtt/2))
		c.resends++
		return
	}
	c.phase, c.failure = connFailing, spec.ConnectTimeout
	var last, beforeLast sim.Time
	for _, at := range resends {
		last, beforeLast = at, last
	}
	if len(resends) > 0 {
		engine.At(&c.timer, max(l.w.now(), c.opened+last+2*(last-beforeLast)))
	}
}

func (c *conn) establish() {
	from := c.caller
	l := from.link
	w := l.w
	c.phase, c.opened = connOpen, w.now()
	w.engine.Stop(&c.limit)
	l.meter.count(c.cohort, result.ConnectionsOpened)
	for a := range c.users.All {
		if a.span != 0 {
			w.tracer.add(a.span, result.SpanConnect, a.since)
		}
		a.stage = attemptConnected
		w.engine.Soon(&a.next)
	}
	if c.peer == nil {
		return
	}
	w.engine.After(&c.limit, l.settings.Pool.Lifetime)
	if l.uses.has(reconnects) {
		from.connOpened(c)
	}
	if p := c.peer; c.openedByPool {
		c.startIdleTimer()
		if !c.openedByChannel {
			from.filler.dialEnded(true)
		}
		c.giveBack()
		from.serveWaiters(p)
	}
}

// Fire is the connect timeout, or the end of an open connection's lifetime.
func (limit *connLimit) Fire() {
	switch c := (*conn)(limit); {
	case c.phase != connOpen:
		c.fail(spec.ConnectTimeout)
	case c.pooled.Users() == 0:
		c.discard()
	default:
		c.caller.pool.Retire(&c.pooled)
		c.caller.noteFullness(c.peer)
	}
}

// fail ends a connection that did not open, and the attempts that waited for it.
func (c *conn) fail(cause spec.Cause) {
	c.failure = cause
	c.discard()
}

// discard closes the connection and lets waiters have its place.
func (c *conn) discard() {
	from, p := c.caller, c.peer
	c.close()
	if p != nil {
		from.serveWaiters(p)
	}
}

// close shuts the caller's end. Attempts still on it fail.
func (c *conn) close() {
	from := c.caller
	w := from.link.w
	w.engine.Stop(&c.timer)
	w.engine.Stop(&c.limit)
	if c.lookup != nil {
		c.lookup.waiters.Remove(&c.ticket.Place)
	}
	if c.openedByPool && !c.openedByChannel && c.phase != connOpen {
		from.filler.dialEnded(false)
	}
	if c.peer != nil {
		if c.pooled.Users() > 0 {
			from.link.meter.gauges[result.PoolInUse].down(w.now())
		}
		from.pool.Remove(&c.pooled)
		from.noteFullness(c.peer)
		if from.link.uses.has(reconnects) {
			from.connClosed(c)
		}
	}
	if c.lease != nil {
		c.lease.conn = nil
	}
	c.failUsers()
	c.phase = connClosed
	if c.jobs.Empty() {
		c.finish()
	}
}

func (c *conn) failUsers() {
	cause, first := c.failure, c.users.First()
	if cause == spec.OK {
		cause = spec.Reset
	}
	for a := range c.users.All {
		c.users.Remove(&a.onConn)
		a.conn, a.collateral = nil, cause == spec.Reset || &a.onConn != first
		if a.span != 0 && c.phase != connOpen {
			c.caller.link.w.tracer.add(a.span, result.SpanConnect, a.since)
		}
		if c.peer != nil && c.failure != spec.OK && a.choosesAgain() {
			continue
		}
		if j := a.job; j != nil {
			a.job = nil
			j.callerLeft(hangUp)
		}
		// An answer that is already on its way is lost with the connection, unless it comes at this instant.
		if a.stage != attemptAnswered || !a.next.DueBy(c.caller.link.w.now()) {
			a.refuse(cause)
		}
	}
}

// finish ends the server's side too, once both ends are done with the connection.
func (c *conn) finish() {
	c.closeAtServer()
	c.free()
}

func (c *conn) free() {
	w := c.caller.link.w
	w.engine.Stop(&c.idleAtServer)
	c.phase = connFree
	w.conns.Put(c)
}

// unreachable reports whether packets on the connection vanish.
func (c *conn) unreachable() bool { return c.mayDropPackets && c.inBlackHole() }

//go:noinline
func (c *conn) inBlackHole() bool {
	in := c.instance
	return in.blackholed || c.address != in.address || c.caller.instance.blackholed ||
		c.caller.link.origin.faults != nil && blackholed(c.caller.faults())
}
