package resource_test

import (
	"cmp"
	"slices"
	"testing"

	"github.com/pileup-sim/pileup/models/internal/resource"
)

// connection is what the test knows of a connection, beside the pool's entry for it.
type connection struct {
	entry       resource.Pooled[*connection]
	peer, users int
	retired     bool
}

// books answers a pool's questions by searching every connection.
type books struct {
	limits resource.PoolLimits
	all    []*connection // the one that changed last is last
}

func (b *books) where(test func(*connection) bool) []*connection {
	return slices.DeleteFunc(slices.Clone(b.all), func(c *connection) bool { return !test(c) })
}

func (b *books) forget(c *connection) { b.all = b.where(func(o *connection) bool { return o != c }) }

func (b *books) change(c *connection, users int) {
	b.forget(c)
	c.users, b.all = c.users+users, append(b.all, c)
}

func ends(list []*connection) (oldest, newest *resource.Pooled[*connection]) {
	if len(list) == 0 {
		return nil, nil
	}
	return &list[0].entry, &list[len(list)-1].entry
}

func (b *books) compare(t *testing.T, pool *resource.Pool[*connection], peer *resource.Peer[*connection], index int, byAge bool) {
	t.Helper()
	own := b.where(func(c *connection) bool { return c.peer == index })
	available := b.where(func(c *connection) bool { return c.peer == index && !c.retired && c.users < b.limits.Multiplex })
	idle := b.where(func(c *connection) bool { return !c.retired && c.users == 0 })
	ownIdle := b.where(func(c *connection) bool { return c.peer == index && slices.Contains(idle, c) })
	atCap := len(own) >= cmp.Or(int(peer.Cap), b.limits.PerPeer)
	room := !atCap && len(b.all) < b.limits.Size
	inTurn, best := ends(available)
	if b.limits.Spread {
		best = inTurn
		if room {
			best = nil
		}
	}
	oldest, newest := ends(idle)
	var surplus *resource.Pooled[*connection]
	switch {
	case len(b.all) <= b.limits.Min:
	case len(ownIdle) > b.limits.MaxIdlePerPeer:
		surplus, _ = ends(ownIdle)
	case len(idle) > b.limits.MaxIdle:
		surplus = oldest
	}
	for question, agrees := range map[string]bool{
		"Open": pool.Open() == len(b.all), "AtCap": pool.AtCap(peer) == atCap, "HasRoom": pool.HasRoom(peer) == room,
		"Full": pool.Full(peer) == (atCap && len(available) == 0), "Find": pool.Find(peer) == best,
		"OldestIdle": !byAge || pool.OldestIdle() == oldest, "Find with no peer": !byAge || pool.Find(nil) == newest,
		"Surplus": !byAge || pool.Surplus(peer) == surplus, "HasIdle": peer.HasIdle() == (len(ownIdle) > 0),
	} {
		if !agrees {
			t.Fatalf("%+v: %s is wrong for peer %d", b.limits, question, index)
		}
	}
}

func TestAPoolAnswersAsASearchOfAllConnectionsWould(t *testing.T) {
	for _, limits := range []resource.PoolLimits{
		{Size: 1, PerPeer: 99, MaxIdle: 99, MaxIdlePerPeer: 99, Multiplex: 1},
		{Size: 8, Min: 4, PerPeer: 4, MaxIdle: 2, MaxIdlePerPeer: 1, Multiplex: 1},
		{Size: 6, PerPeer: 3, MaxIdle: 1, MaxIdlePerPeer: 99, Multiplex: 3},
		{Size: 6, PerPeer: 3, MaxIdle: 99, MaxIdlePerPeer: 0, Multiplex: 2, Spread: true},
	} {
		for seed := range uint64(50) {
			exercisePool(t, limits, seed)
		}
	}
}

// exercisePool begins to ask by age at another step for each seed, since the pool only then sorts its connections.
func exercisePool(t *testing.T, limits resource.PoolLimits, seed uint64) {
	pool, want, random := resource.Pool[*connection]{Limits: &limits}, books{limits: limits}, seeded(seed)
	peers := []resource.Peer[*connection]{{}, {}, {Cap: 1}}
	for step := range uint64(200) {
		index := random.IntN(len(peers))
		peer := &peers[index]
		want.compare(t, &pool, peer, index, step >= 2*seed)
		if found := pool.Find(peer); len(want.all) > 0 && random.IntN(5) < 3 {
			letGo(&pool, &want, want.all[random.IntN(len(want.all))], random.IntN(12))
		} else if peer.HasIdle() && limits.Multiplex == 1 && step%2 == 0 {
			if pool.Reuse(peer) != found.Owner {
				t.Fatalf("%+v: another connection was reused than was found", limits)
			}
			want.change(found.Owner, 1)
		} else if pool.Borrow(peer) != found {
			t.Fatalf("%+v: another connection was borrowed than was found", limits)
		} else if found != nil {
			want.change(found.Owner, 1)
		} else if pool.HasRoom(peer) {
			c := &connection{peer: index}
			c.entry.Owner = c
			pool.Add(&c.entry, peer)
			want.change(c, 1)
		}
	}
}

func letGo(pool *resource.Pool[*connection], want *books, c *connection, how int) {
	switch {
	case how == 0:
		pool.Remove(&c.entry)
		want.forget(c)
	case how == 1:
		pool.Retire(&c.entry)
		c.retired = true
	case c.users > 0:
		pool.Return(&c.entry)
		want.change(c, -1)
	}
}
