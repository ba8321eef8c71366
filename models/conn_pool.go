package models

import (
	"github.com/pileup-sim/pileup/models/internal/policy"
	"github.com/pileup-sim/pileup/models/internal/resource"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
)

// borrow gets a pooled connection to a peer, or waits for one.
func (a *attempt) borrow(p *peer) {
	if a.uses.has(managedPool) || !p.HasIdle() {
		a.borrowSlow(p)
		return
	}
	l := a.link
	l.meter.count(a.cohort(), result.ServedAtOnce)
	l.meter.gauges[result.PoolInUse].up(l.w.now())
	a.attachConn(a.caller.pool.Reuse(&p.Peer))
	a.send()
}

// borrowSlow is borrow where a connection may have to be tested, opened or waited for. A background pool has no peer in mind.
func (a *attempt) borrowSlow(p *peer) {
	c := a.caller.take(p, a.call)
	switch from := a.caller; {
	case c != nil:
		a.link.meter.count(a.cohort(), result.ServedAtOnce)
		a.accept(c)
	case p != nil && (from.pool.AtCap(&p.Peer) || from.pool.Limits.OneEach):
		a.await(from.lineOf(p))
	case from.filler != nil && from.filler.isFailing():
		a.refuse(spec.NoInstance)
	default:
		a.await(&from.line)
		from.refill()
	}
}

// accept takes on a connection that has been borrowed for the attempt.
func (a *attempt) accept(c *conn) {
	switch {
	case a.index == policy.None && !a.assignTo(c.peer.index()):
		c.giveBack()
	case c.mayDropPackets && c.checkIsLost():
		a.attachConn(c)
		a.stage = attemptChecking
		a.link.w.engine.After(&a.next, a.link.settings.Pool.ValidateTimeout)
	default:
		a.join(c)
	}
}

// checkIsLost reports whether the pool checks a connection that it has just lent, and will hear nothing.
func (c *conn) checkIsLost() bool {
	l := c.caller.link
	rules := l.settings.Pool
	return rules.Validate && rules.ValidateTimeout > 0 && c.phase == connOpen && c.pooled.Users() == 1 &&
		l.w.now()-c.lastUsed >= rules.ValidateAfter && c.unreachable()
}

// checkTimedOut closes the connection that was being checked, and borrows another if there is time.
func (a *attempt) checkTimedOut() {
	w := a.link.w
	a.stage, a.woken = attemptStarting, false
	a.leaveConn(true)
	giveUpAt := a.began.Plus(a.link.settings.Pool.Wait)
	if w.now() >= giveUpAt {
		a.refuse(spec.PoolTimeout)
		return
	}
	if a.uses.has(countsBusy) {
		a.caller.balancer.AddBusy(a.index, -1)
	}
	a.index = policy.None
	a.address()
	if a.stage == attemptWaiting {
		w.engine.Stop(&a.stageTimer)
		w.engine.At(&a.stageTimer, giveUpAt)
	}
}

func (c *caller) lineOf(p *peer) *line {
	if p.line == nil {
		p.line = new(newLine(&c.link.discipline))
	}
	return p.line
}

// take borrows a connection to a peer, opening one if it may, or returns nil.
func (c *caller) take(p *peer, asker *call) *conn {
	if c.link.settings.Pool.Validate {
		c.closeDead(p)
	}
	found := c.pool.Borrow(p.poolState())
	if found == nil {
		return c.dialIfRoom(p, asker)
	}
	l, existing := c.link, found.Owner
	if found.Users() == 1 {
		l.meter.gauges[result.PoolInUse].up(l.w.now())
		if existing.mayExpire {
			l.w.engine.Stop(&existing.timer)
		}
	}
	c.noteFullness(existing.peer)
	return existing
}

// poolState returns the pool's part of a peer, which may be nil.
func (p *peer) poolState() *resource.Peer[*conn] {
	if p == nil {
		return nil
	}
	return &p.Peer
}

// closeDead closes the connections that would be borrowed next, for as long as a test shows that the server has closed them.
func (c *caller) closeDead(p *peer) {
	for found := c.pool.Find(p.poolState()); found != nil; found = c.pool.Find(p.poolState()) {
		next := found.Owner
		if next.server != closedByServer || next.closeSeen > c.link.w.now() || found.Users() > 0 || c.link.w.now()-next.lastUsed < c.link.settings.Pool.ValidateAfter {
			return
		}
		next.close()
	}
}

func (c *caller) dialIfRoom(p *peer, asker *call) *conn {
	if p == nil || c.pool.AtCap(&p.Peer) {
		return nil
	}
	if !c.pool.HasRoom(&p.Peer) {
		// An idle connection to another instance makes way.
		if idle := c.pool.OldestIdle(); idle != nil && !c.pool.Limits.OneEach {
			idle.Owner.close()
		}
		if !c.pool.HasRoom(&p.Peer) {
			return nil
		}
	}
	return c.dial(p.index(), p, asker)
}

// giveBack takes one user off a pooled connection.
func (c *conn) giveBack() {
	from := c.caller
	l := from.link
	if c.mayExpire && (c.requests >= int64(l.settings.Pool.Requests) || c.announced) || l.uses.has(mayExclude) && c.instance.unlisted {
		from.pool.Retire(&c.pooled)
	}
	if c.pooled.Users() == 1 && (c.pooled.Retired() || c.phase != connOpen) {
		c.close()
		return
	}
	from.pool.Return(&c.pooled)
	if c.pooled.Users() == 0 {
		c.lastUsed = l.w.now()
		l.meter.gauges[result.PoolInUse].down(c.lastUsed)
		l.poolIdle.Start(&c.timer)
	}
	from.noteFullness(c.peer)
}

func (c *caller) noteFullness(p *peer) {
	if c.link.settings.Pool.PreferFree {
		c.balancer.Set(p.index(), policy.Full, c.pool.Full(&p.Peer))
	}
}

// serveWaiters hands out what has come free at a peer: first to those who wait
// for that peer, then to the rest. It then closes idle connections beyond the limits.
func (c *caller) serveWaiters(freed *peer) {
	if c.waiting > 0 {
		c.serveLines(freed)
	}
	for surplus := c.pool.Surplus(&freed.Peer); surplus != nil; surplus = c.pool.Surplus(&freed.Peer) {
		surplus.Owner.close()
	}
	if c.filler != nil {
		c.refill()
	}
}

func (c *caller) serveLines(freed *peer) {
	for freed.line != nil && freed.line.Len() > 0 {
		if !c.serve(c.nextAttempt(freed.line), freed) {
			break
		}
	}
	for c.line.Len() > 0 && c.serveLine(freed) {
	}
}

// serveLine moves the first in the common line on, and reports whether it could.
func (c *caller) serveLine(freed *peer) bool {
	now := c.link.w.now()
	a := c.nextAttempt(&c.line)
	switch {
	case c.link.settings.Pool.Background:
		return c.serve(a, nil)
	case a.index != policy.None:
		p := c.peer(a.index)
		if c.pool.Full(&p.Peer) {
			c.line.Leave(&a.ticket)
			a.line = c.lineOf(p)
			a.line.Join(&a.ticket, a.rank(), now)
			return true
		}
		return c.serve(a, p)
	case c.balancer.Reasons(freed.index()) == 0:
		return c.serve(a, freed)
	}
	index := c.balancer.Pick(a.key(), c.link.choices)
	return index != policy.None && c.serve(a, c.peer(index))
}

func (c *caller) serve(a *attempt, p *peer) bool {
	borrowed := c.take(p, a.call)
	if borrowed == nil {
		return false
	}
	a.stopWaiting()
	a.woken = true
	a.accept(borrowed)
	return true
}

// join puts the attempt on a connection, and sends as soon as that is open.
func (a *attempt) join(c *conn) {
	a.attachConn(c)
	switch {
	case c.phase != connOpen:
		a.stage = attemptConnecting
		if a.uses.has(traced) {
			a.since = a.link.w.now()
		}
	case a.woken:
		a.stage = attemptConnected
		a.link.w.engine.Soon(&a.next)
	default:
		a.send()
	}
}

func (a *attempt) attachConn(c *conn) {
	c.users.Push(&a.onConn)
	a.conn = c
}

// lend makes the attempt's connection that of a transaction which has none.
func (a *attempt) lend(held *lease) {
	if held.conn == nil && a.conn.lease == nil {
		held.conn, a.conn.lease, a.lease = a.conn, held, held
		held.holders++
	}
}

// leaveConn takes the attempt off its connection, which is closed if broken.
func (a *attempt) leaveConn(broken bool) {
	c, from := a.conn, a.caller
	p := c.peer
	c.users.Remove(&a.onConn)
	a.conn = nil
	switch {
	case p == nil:
		c.close()
	case broken:
		c.discard()
	case a.lease != nil:
	case a.uses.has(managedPool) || c.phase != connOpen || from.waiting > 0:
		c.giveBack()
		from.serveWaiters(p)
	default:
		a.link.meter.gauges[result.PoolInUse].down(a.link.w.now())
		from.pool.Rest(&c.pooled)
	}
}

// rotationChanged closes the idle connections to an instance that is gone, or lets waiters have one that is new.
func (c *caller) rotationChanged(p *peer, gone bool) {
	for gone {
		idle := p.Idle()
		if idle == nil {
			break
		}
		idle.Owner.close()
	}
	c.serveWaiters(p)
}

func (c *caller) pingLater() { c.link.w.engine.Call(c.link.settings.Pool.Ping, c.ping) }

// ping uses each idle connection, which keeps it alive or shows that the server has closed it.
func (c *caller) ping() {
	for p := range c.peers {
		for idle := range p.Unused {
			switch {
			case idle.server == closedByServer || idle.unreachable():
				idle.close()
			case idle.idleAtServer.Pending():
				c.link.w.engine.Stop(&idle.idleAtServer)
				idle.startIdleTimer()
			}
		}
	}
	c.refill()
	c.pingLater()
}

// waitsAgain begins anew the wait for a pool that is not full, if the attempt has such a wait left.
func (a *attempt) waitsAgain() bool {
	l, from := a.link, a.caller
	if a.stage != attemptWaiting || a.line == &from.outside {
		return false
	}
	rules := l.settings.Pool
	if from.established() >= int(rules.Size) || l.w.now()-a.since > rules.Wait.Scale(float64(rules.ExtraWaits)) {
		return false
	}
	l.poolWait.Start(&a.stageTimer)
	return true
}

// clear closes the idle connections to a peer.
func (c *caller) clear(p *peer) {
	for idle := range p.Unused {
		idle.close()
	}
	c.refill()
}
