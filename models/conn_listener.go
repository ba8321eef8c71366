package models

import (
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
)

// serverEnd is the state of a connection at the server.
type serverEnd uint8

const (
	unknownToServer serverEnd = iota
	inBacklog
	accepted
	closedByServer
)

type synAnswer uint8

const (
	synAccepted synAnswer = iota
	synRefused
	synDropped
)

// answerSyn accepts a new connection, puts it in the backlog, or turns it away.
// While the instance hangs, the backlog is all that there is, and only the kernel turns anybody away.
func (in *instance) answerSyn(c *conn) synAnswer {
	n := in.node
	limits := &n.settings.Connections
	switch {
	case c.unreachable():
		return synDropped
	case in.down || in.closing || c.caller.link.origin.faults != nil && down(c.caller.faults()):
		return synRefused
	case in.connections < int(limits.Max) && (!in.hung || limits.Overflow != "drop" || limits.Backlog == spec.Unlimited):
		in.accept(c)
		return synAccepted
	}
	n.note(c.cohort, result.ConnectionsHeld)
	switch {
	case in.backlog.Len() < int(limits.Backlog) || in.hung && limits.Overflow != "drop":
		c.server, in.backlogged = inBacklog, true
		in.backlog.Join(&c.ticket, 0, n.w.now())
	case limits.Overflow == "refuse":
		return synRefused
	case limits.Overflow == "reset":
		c.server = closedByServer
	default:
		return synDropped
	}
	return synAccepted
}

func (in *instance) accept(c *conn) {
	c.server = accepted
	in.takeSlot()
	if in.node.tracksJobs {
		in.accepted.Push(&c.ticket.Place)
	}
}

// takeSlot counts one connection more.
func (in *instance) takeSlot() {
	in.node.gauges[result.Connections].tally()
	in.connections++
}

// releaseSlot counts one connection fewer, and accepts the next from the backlog.
func (in *instance) releaseSlot() {
	in.node.gauges[result.Connections].level--
	in.connections--
	if in.backlogged {
		in.acceptBacklog()
	}
}

func (in *instance) acceptBacklog() {
	n := in.node
	for in.backlog.Len() > 0 && in.connections < int(n.settings.Connections.Max) && !in.down && !in.hung {
		c := in.backlog.Next(n.w.now())
		in.backlog.Leave(&c.ticket)
		in.accept(c)
		c.startIdleTimer()
		for j := range c.jobs.All {
			if j.phase == jobUnread {
				n.w.engine.Stop(&j.root.timer)
				n.w.engine.Soon(&j.root.timer)
			}
		}
	}
}

// giveUpSlot parts an accepted connection from its count, which the caller passes on or releases.
func (c *conn) giveUpSlot() {
	c.server = closedByServer
	if c.instance.node.tracksJobs {
		c.instance.accepted.Remove(&c.ticket.Place)
	}
}

func (c *conn) closeAtServer() {
	in := c.instance
	in.node.w.engine.Stop(&c.idleAtServer)
	switch c.server {
	case inBacklog:
		in.backlog.Leave(&c.ticket)
		c.server = closedByServer
	case accepted:
		c.giveUpSlot()
		in.releaseSlot()
	}
}

// reset closes the server's end, and fails every attempt that waits for an answer on it.
func (c *conn) reset() {
	c.closeAtServer()
	for j := range c.jobs.All {
		// What the server has not read meets the closed end as if it had just arrived.
		if j.phase == jobUnread {
			j.phase = jobInFlight
			j.w.engine.Stop(&j.root.timer)
			j.w.engine.Soon(&j.root.timer)
		}
	}
	if c.unreachable() {
		return
	}
	if c.caller.link.uses.has(reconnects) && (c.phase == connOpen || c.phase == connHandshake) {
		c.failure = spec.Reset
		c.caller.travel(&c.idleAtServer, c.route.back, c.route)
	}
	for a := range c.users.All {
		if a.stage != attemptSent {
			continue
		}
		if j := a.job; j != nil {
			a.job = nil
			j.callerLeft(hangUp)
		}
		a.receive(answer(spec.Reset))
	}
}

// answered applies the server's keep-alive limits after an answer, or closes the connection in place of one.
func (c *conn) answered(cause spec.Cause) {
	if cause == spec.Reset {
		c.reset()
		return
	}
	n := c.instance.node
	limits := &n.settings.KeepAlive
	c.announced = c.announced || c.requests >= int64(limits.Requests) || n.w.now()-c.opened >= limits.Lifetime
}

// startIdleTimer starts the server's idle timer on a connection with no request on it.
func (c *conn) startIdleTimer() {
	if n := c.instance.node; c.server == accepted && c.phase == connOpen && c.jobs.Empty() && !c.idleAtServer.Pending() {
		n.w.engine.At(&c.idleAtServer, n.expiry(n.settings.KeepAlive.Idle))
	}
}

// Fire closes an idle connection without telling the caller, or brings a reset to a caller that watches for one.
func (idle *connIdle) Fire() {
	switch c := (*conn)(idle); {
	case c.server == closedByServer:
		if c.phase != connClosed {
			c.discard()
		}
	case !c.instance.postpones(&c.idleAtServer):
		c.closeSeen = c.instance.node.w.now() + c.route.rtt/2
		c.closeAtServer()
	}
}

// holdsBack reports whether a job's answer must wait for those ahead of it.
func (c *conn) holdsBack(j *job) bool {
	return c.jobs.First() != &j.onConn && c.peer != nil && c.caller.link.settings.Pool.InOrder
}
