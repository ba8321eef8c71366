package resource

import (
	"cmp"
	"slices"
)

// PoolLimits is the shape that the pools of one link share.
type PoolLimits struct {
	Size, Min, PerPeer      int
	MaxIdle, MaxIdlePerPeer int
	// Multiplex is how many users share a connection.
	Multiplex int
	// Spread opens every connection allowed, and uses them in turn.
	Spread bool
	// OneEach lets a peer have its first connection even beyond Size.
	OneEach bool
	// Oldest lends the connection that has been idle longest.
	Oldest bool
}

// Pool keeps the books of one caller's connections, C, to its peers.
type Pool[C any] struct {
	Limits          *PoolLimits
	open, idleCount int32
	// returns numbers the times that a connection has fallen idle.
	returns uint64
	// Few pools are ever asked which idle connection is oldest or newest. Until
	// then, byAge holds all the connections; from then on it holds the idle ones in order.
	ordered bool
	byAge   Chain[*Pooled[C]]
}

// Peer is the part of a pool that leads to one instance.
type Peer[C any] struct {
	// Cap, if not 0, stands in place of the limits' PerPeer.
	Cap int32
	// Index is the instance's number, for the pool's owner.
	Index           int32
	open, idleCount int32
	// available holds the connections that can take a user, the best one last.
	available Chain[*Pooled[C]]
}

// Pooled is a connection's entry in its pool.
type Pooled[C any] struct {
	atPeer  Place[*Pooled[C]]
	peer    *Peer[C]
	Owner   C
	rested  uint64 // the number of its last return
	users   int32
	retired bool
	byAge   Place[*Pooled[C]]
}

// Users returns how many hold the connection.
func (c *Pooled[C]) Users() int { return int(c.users) }

// Retired reports whether the connection takes no more users.
func (c *Pooled[C]) Retired() bool { return c.retired }

// Open returns the number of connections, those still connecting included.
func (p *Pool[C]) Open() int { return int(p.open) }

// AtCap reports whether the peer may have no more connections.
func (p *Pool[C]) AtCap(peer *Peer[C]) bool {
	return int(peer.open) >= cmp.Or(int(peer.Cap), p.Limits.PerPeer)
}

// Full reports whether the peer can take no user until one of its own leaves.
func (p *Pool[C]) Full(peer *Peer[C]) bool { return p.AtCap(peer) && peer.available.Empty() }

// HasRoom reports whether a connection to the peer may be added as things stand.
func (p *Pool[C]) HasRoom(peer *Peer[C]) bool {
	return !p.AtCap(peer) && (p.Open() < p.Limits.Size || p.Limits.OneEach && peer.open == 0)
}

// Find returns the connection that the next user of the peer should get, or nil. With no peer, it is the newest idle one.
func (p *Pool[C]) Find(peer *Peer[C]) *Pooled[C] {
	switch {
	case peer == nil && p.Limits.Oldest:
		return p.OldestIdle()
	case peer == nil:
		return p.idleEnd((*Chain[*Pooled[C]]).Last)
	case peer.available.Empty():
		return nil
	case !p.Limits.Spread && !p.Limits.Oldest:
		return peer.available.Last().Owner
	case p.Limits.Spread && p.HasRoom(peer):
		return nil
	}
	return peer.available.First().Owner
}

// Likely guesses, and changes nothing, which connection the next user of the peer gets or has closed. It may be nil.
func (p *Pool[C]) Likely(peer *Peer[C]) *Pooled[C] {
	switch {
	case !peer.available.Empty():
		return peer.available.Last().Owner
	case p.ordered && !p.byAge.Empty():
		return p.byAge.First().Owner
	}
	return nil
}

// OldestIdle returns the connection that has gone unused the longest, or nil.
func (p *Pool[C]) OldestIdle() *Pooled[C] { return p.idleEnd((*Chain[*Pooled[C]]).First) }

func (p *Pool[C]) idleEnd(end func(*Chain[*Pooled[C]]) *Place[*Pooled[C]]) *Pooled[C] {
	if p.idleCount == 0 {
		return nil
	}
	if !p.ordered {
		idle := slices.DeleteFunc(slices.Collect(p.byAge.All), func(c *Pooled[C]) bool { return c.users > 0 })
		slices.SortFunc(idle, func(a, b *Pooled[C]) int { return cmp.Compare(a.rested, b.rested) })
		p.ordered, p.byAge = true, Chain[*Pooled[C]]{}
		for _, c := range idle {
			p.byAge.Push(&c.byAge)
		}
	}
	return end(&p.byAge).Owner
}

// Surplus returns an idle connection that the limits do not allow, now that one to the peer has been returned, or nil.
func (p *Pool[C]) Surplus(peer *Peer[C]) *Pooled[C] {
	switch limits := p.Limits; {
	case p.Open() <= min(limits.Min, limits.Size):
	case int(peer.idleCount) > limits.MaxIdlePerPeer:
		return peer.Idle()
	case p.Open() > limits.Size || int(p.idleCount) > limits.MaxIdle:
		return p.OldestIdle()
	}
	return nil
}

// HasIdle reports whether some connection to the peer has no user.
func (peer *Peer[C]) HasIdle() bool { return peer.idleCount > 0 }

// Idle returns the peer's connection that has gone unused the longest, or nil.
func (peer *Peer[C]) Idle() *Pooled[C] {
	for c := range peer.available.All {
		if c.users == 0 {
			return c
		}
	}
	return nil
}

// Add enters a new connection, with one user.
func (p *Pool[C]) Add(c *Pooled[C], peer *Peer[C]) {
	c.peer, c.users, c.retired = peer, 1, false
	c.atPeer.Owner, c.byAge.Owner = c, c
	p.open++
	peer.open++
	if !p.ordered {
		p.byAge.Push(&c.byAge)
	}
	if p.takesMore(c) {
		peer.available.Push(&c.atPeer)
	}
}

func (p *Pool[C]) takesMore(c *Pooled[C]) bool { return c.Users() < p.Limits.Multiplex }

// Borrow adds a user to the connection that Find gives, and returns that, or nil.
func (p *Pool[C]) Borrow(peer *Peer[C]) *Pooled[C] {
	c := p.Find(peer)
	if c == nil {
		return nil
	}
	c.peer.available.Remove(&c.atPeer)
	c.users++
	if c.users == 1 {
		p.wake(c)
	}
	if p.takesMore(c) {
		c.peer.available.Push(&c.atPeer)
	}
	return c
}

// Reuse is Borrow where connections are neither shared nor spread, and the peer has one that is idle.
func (p *Pool[C]) Reuse(peer *Peer[C]) C {
	last := peer.available.Last()
	c := last.Owner
	peer.available.Remove(last)
	c.users++
	p.wake(c)
	return c.Owner
}

// wake counts a connection as idle no more.
func (p *Pool[C]) wake(c *Pooled[C]) {
	p.idleCount--
	c.peer.idleCount--
	if p.ordered {
		p.byAge.Remove(&c.byAge)
	}
}

// Return takes a user off a connection.
func (p *Pool[C]) Return(c *Pooled[C]) {
	if c.retired {
		c.users--
		return
	}
	if p.takesMore(c) {
		c.peer.available.Remove(&c.atPeer)
	}
	if c.users == 1 {
		p.Rest(c)
		return
	}
	c.users--
	c.peer.available.Push(&c.atPeer)
}

// Rest is Return for a connection that is neither shared nor retired.
func (p *Pool[C]) Rest(c *Pooled[C]) {
	peer := c.peer
	peer.available.Push(&c.atPeer)
	p.idleCount++
	peer.idleCount++
	p.returns++
	c.users, c.rested = 0, p.returns
	if p.ordered {
		p.byAge.Push(&c.byAge)
	}
}

// Retire keeps a connection from taking more users. It counts until it is removed.
func (p *Pool[C]) Retire(c *Pooled[C]) {
	if c.retired {
		return
	}
	c.retired = true
	if p.takesMore(c) {
		c.peer.available.Remove(&c.atPeer)
	}
	if c.users == 0 {
		p.wake(c)
	}
	if !p.ordered {
		p.byAge.Remove(&c.byAge)
	}
}

// Remove strikes a connection from the books.
func (p *Pool[C]) Remove(c *Pooled[C]) {
	p.Retire(c)
	p.open--
	c.peer.open--
}

// Unused yields the peer's idle connections. The one in hand may be removed meanwhile.
func (peer *Peer[C]) Unused(yield func(C) bool) {
	for c := range peer.available.All {
		if c.Users() == 0 && !yield(c.Owner) {
			return
		}
	}
}
