package models

import (
	"cmp"
	"slices"

	"github.com/pileup-sim/pileup/models/internal/resource"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/sim"
)

// cache is the part of a node that remembers answers.
type cache struct {
	node     *node
	settings *spec.Cache
	luck     *sim.Stream
	// first is the number of its first instance among those of all caches, from 1.
	first int
	// filling holds the misses being worked on, where they coalesce.
	filling map[fillKey]*fill
}

type fillKey struct {
	at  *instance
	key uint32
}

func newCache(n *node) *cache {
	w := n.w
	c := &cache{node: n, settings: n.declared.Cache, luck: w.stream(n.declared.Path(), "hits"), first: len(w.caches) + 1, filling: map[fillKey]*fill{}}
	for i := range n.instances {
		w.caches = append(w.caches, &n.instances[i])
	}
	return c
}

func (c *cache) numberOf(in *instance) int32 { return int32(c.first + in.index) }

// fold maps a request's key to the cache's.
func (c *cache) fold(key uint32) uint32 { return uint32(int64(key) % int64(c.settings.Keys)) }

// storeOf returns an instance's store, made on first use as it stood at time 0.
func (c *cache) storeOf(in *instance) *resource.Store {
	if in.store != nil {
		return in.store
	}
	shape := resource.StoreShape{TTL: c.settings.TTL, Shards: 1}
	shape.Seed = c.node.w.stream(c.node.declared.Path(), "lifetimes").Uint64() + uint64(in.index)<<32
	sharded := func(r *route) bool { return r.link.settings.Balance.ByKey() && len(r.link.routes) == 1 }
	if slices.ContainsFunc(c.node.inbound, sharded) {
		shape.Shard, shape.Shards = int64(in.index), int64(len(c.node.instances))
	}
	if c.settings.Capacity != spec.Unlimited {
		shape.Capacity = int64(c.settings.Capacity)
	}
	if c.settings.Warm {
		keys := min(int64(c.settings.Keys), 1<<32)
		shape.Warm = min((keys-shape.Shard+shape.Shards-1)/shape.Shards, int64(c.settings.Capacity))
	}
	in.store = resource.NewStore(shape)
	return in.store
}

func (c *cache) lookUp(j *job) {
	var found bool
	if rate := c.settings.HitRate; rate != nil {
		if op := c.node.specialOps[j.op()]; op != nil {
			rate = cmp.Or(op.HitRate, rate)
		}
		found = c.luck.Chance(float64(*rate))
	} else {
		found = c.storeOf(j.instance).Has(c.node.w.now(), c.fold(j.key()))
	}
	j.reply |= answer(c.numberOf(j.instance)) << cacheShift
	c.node.count(j.cohort(), result.Lookups)
	if found {
		j.reply |= hit
		c.node.count(j.cohort(), result.Hits)
	}
}

// fill is a miss being worked on, with the tasks that wait for it.
type fill struct {
	fillKey
	followers resource.Chain[*task]
}

func (t *task) lookupEnded(s *step, reply answer) {
	switch {
	case reply.cause() != spec.OK && !s.failIsMiss:
		t.proceed(reply.cause())
	case reply.cause() != spec.OK || reply>>cacheShift == 0:
		t.spawn(s.body, 0)
	case reply&hit != 0:
		t.run(s.next)
	default:
		t.miss(int32(reply >> cacheShift))
	}
}

// miss runs the miss steps, or waits for another task that is running them.
func (t *task) miss(number int32) {
	at := t.job.w.caches[number-1]
	c := at.node.cache
	key := fillKey{at, c.fold(t.job.key())}
	if c.settings.Coalesce {
		t.fill = c.filling[key]
		if t.fill != nil {
			t.phase = taskFollowing
			t.fill.followers.Push(&t.ownPlaces().inLine)
			return
		}
	}
	t.fill = c.node.w.fills.Get()
	*t.fill = fill{fillKey: key}
	if c.settings.Coalesce {
		c.filling[key] = t.fill
	}
	t.spawn(t.step.body, 0)
}

func (t *task) missEnded(cause spec.Cause) {
	f := t.fill
	if f == nil {
		return
	}
	if c := f.at.node.cache; cause == spec.OK && c.settings.HitRate == nil && !f.at.down && !f.at.blackholed {
		c.storeOf(f.at).Put(c.node.w.now(), f.key)
	}
	t.fill = nil
	f.end(cause)
}

func (f *fill) end(outcome spec.Cause) {
	c := f.at.node.cache
	for t := range f.followers.All {
		t.phase, t.outcome, t.fill, t.missedAt = taskWoken, outcome, nil, c.numberOf(f.at)
		c.node.w.engine.Soon(&t.timer)
	}
	if c.settings.Coalesce {
		delete(c.filling, f.fillKey)
	}
	c.node.w.fills.Put(f)
}

// fillEnded shares the outcome of the miss that the task followed, or takes over one that was abandoned.
func (t *task) fillEnded() {
	if t.outcome == abandonedCause {
		t.miss(t.missedAt)
	} else {
		t.proceed(t.outcome)
	}
}
