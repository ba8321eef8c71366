package models

import (
	"github.com/pileup-sim/pileup/models/internal/policy"
	"github.com/pileup-sim/pileup/sim"
)

// filler opens a pool's connections by itself, one at a time: up to its
// minimum and, in a background pool, for as long as attempts wait.
type filler struct {
	caller  *caller
	timer   sim.Timer
	dialing bool
	pause   sim.Time
	// reserveDue is when the first waiter may have a connection of the reserve.
	reserveDue sim.Timer
}

// startFiller opens the minimum at once, since the system was running before the scenario began.
func (c *caller) startFiller() {
	c.filler = &filler{caller: c}
	c.filler.timer.Handler, c.filler.reserveDue.Handler = c.filler, sim.Func(c.refill)
	for range min(c.link.settings.Pool.Min, c.link.settings.Pool.Size) {
		p := c.filler.choose()
		if p == nil || c.link.w.stopped != nil || !c.link.w.hasMemoryFor(c.link.owner, 1) {
			break
		}
		if _, in := c.link.locate(p.index()); in.connections >= int(in.node.settings.Connections.Max) {
			break
		}
		opened := c.dial(p.index(), p, nil)
		c.link.w.engine.Stop(&opened.timer)
		opened.handshakeDone, opened.address = true, opened.instance.address
		opened.instance.accept(opened)
		opened.establish()
	}
	c.refill()
}

func (c *caller) refill() {
	if f := c.filler; f != nil && !f.dialing && !f.timer.Pending() && f.wanted() {
		c.link.w.engine.Soon(&f.timer)
	}
}

func (f *filler) wanted() bool {
	c := f.caller
	rules := c.link.settings.Pool
	return c.instance.serving() && c.pool.Open() < int(rules.Size) && (c.pool.Open() < int(rules.Min) || rules.Background && c.waiting > 0 && f.mayGrow() || f.isFailing())
}

// mayGrow reports whether a waiter may have a new connection. If only the reserve is left, it looks again when that is due.
func (f *filler) mayGrow() bool {
	c := f.caller
	w, rules := c.link.w, c.link.settings.Pool
	if c.pool.Open() < int(rules.Size-rules.Reserve) || c.line.Len() == 0 {
		return true
	}
	due := c.nextAttempt(&c.line).since.Plus(rules.ReserveAfter)
	if due > w.now() && !f.reserveDue.Pending() {
		w.engine.At(&f.reserveDue, due)
	}
	return due <= w.now()
}

// isFailing reports whether attempts are turned away until the pool has connected again.
func (f *filler) isFailing() bool {
	return f.pause > 0 && f.caller.link.settings.Pool.Refill.FailFast && f.caller.established() == 0
}

// established counts the pool's connections, without the one that it is opening by itself.
func (c *caller) established() int {
	if c.filler != nil && c.filler.dialing {
		return c.pool.Open() - 1
	}
	return c.pool.Open()
}

// choose returns a peer that has room for a connection, or nil.
func (f *filler) choose() *peer {
	c := f.caller
	for range c.link.layout.Size() {
		index := c.balancer.Pick(c.link.choices.Uint32(), c.link.choices)
		if index == policy.None {
			break
		}
		if p := c.peer(index); c.pool.HasRoom(&p.Peer) {
			return p
		}
	}
	return nil
}

// Fire opens one connection.
func (f *filler) Fire() {
	if !f.wanted() {
		return
	}
	if p := f.choose(); p != nil {
		f.dialing = true
		f.caller.dial(p.index(), p, nil)
	}
}

// dialEnded hears whether the filler's connection opened.
func (f *filler) dialEnded(opened bool) {
	f.dialing = false
	if opened {
		f.pause = 0
		return
	}
	rules := &f.caller.link.settings.Pool.Refill
	f.pause = min(max(f.pause.Scale(rules.Multiplier), rules.Backoff), rules.MaxBackoff)
	f.caller.link.w.engine.After(&f.timer, f.pause)
}
