package models

import (
	"slices"

	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/sim"
)

// mechanisms is the set of optional things that a call and its attempts use.
// One test skips any number of them that are off.
type mechanisms uint32

const (
	// balances is set if there are several instances, and excludes if some may be out of rotation.
	balances mechanisms = 1 << iota
	excludes
	// defended attempts pass a breaker, a throttle or a bulkhead.
	defended
	// breaksEach is set if each instance has a breaker of its own.
	breaksEach
	pooled
	// tended is set if the pool does more than lend whole connections and keep them. Background is one such thing.
	tended
	background
	// faulted is set if some fault strikes the link, or the one that it probes.
	faulted
	// connects is set if a connection needs a record. Without one it opens at once and is never shared.
	connects
	ejects
	countsBusy
	// aims is set if a call knows which instances it has tried, and may choose the next by that.
	aims
	hashes
	hedges
	// limitsRetries is set if more than their number and the cause decides on retries.
	limitsRetries
	// nested is set if there is an outer loop.
	nested
	timesFromSend
	// paced is set if the request is written, or the answer read, slowly.
	paced
	propagates
	delivers
	// bounded is set if the link has a total timeout, or the call a deadline.
	bounded

	// The rest belong to one call.
	// steered is set once its placing, the instances tried or the price of a retry may have been written down.
	steered
	traced
	ledgered
	leased
	// borrows is set if the call only gets a connection, for a lease or as a probe.
	borrows
)

func (m mechanisms) has(some mechanisms) bool { return m&some != 0 }

// plain reports whether there is nothing but, perhaps, a choice among several instances.
func (m mechanisms) plain() bool { return m&^balances == 0 }

func when(condition bool, m mechanisms) mechanisms {
	if condition {
		return m
	}
	return 0
}

// mechanisms returns what the link's settings, its targets and the scenario's faults turn on.
func (l *link) mechanisms() mechanisms {
	s := &l.settings
	uses := when(s.Breaker != nil || s.Throttle != nil || s.Bulkhead != nil, defended) |
		when(s.Breaker != nil && s.Breaker.PerInstance, breaksEach) |
		when(l.origin.faulty, faulted|connects) |
		when(s.Handshake > 0 || s.DNS != nil, connects) |
		when(l.layout.Size() > 1, balances) |
		when(l.layout.CountsBusy(), countsBusy) |
		when(s.Balance == spec.Hash, hashes) |
		when(s.Hedge != nil, hedges|aims) |
		when(s.OuterRetry != nil, nested|limitsRetries) |
		when(s.Timeout.AttemptFrom == "send", timesFromSend) |
		when(s.Timeout.Total < sim.Forever, bounded) |
		when(l.sendingTime > 0 || s.ReadGap > 0, paced) |
		when(s.Propagate, propagates) |
		when(l.broker != nil, delivers)
	if pool := s.Pool; pool != nil {
		uses |= pooled | connects | when(pool.Background, background) | when(l.tendsPool(), tended)
	}
	for _, r := range l.routes {
		uses |= when(r.node.guarded || r.rtt > 0, connects) | when(r.eject != nil, ejects) |
			when(r.node.settings.Autoscale != nil || s.Health != nil, excludes)
	}
	for _, loop := range l.loops {
		uses |= when(loop.Instance != spec.AnyInstance, aims|limitsRetries) |
			when(loop.Budget != nil || loop.MaxConcurrent != spec.Unlimited || loop.Within < sim.Forever, limitsRetries) |
			when(loop.FreeIfReused || loop.BackoffIfSame, limitsRetries)
	}
	return uses
}

func (l *link) tendsPool() bool {
	pool := l.settings.Pool
	ages := l.ages || pool.Lifetime < sim.Forever || slices.ContainsFunc(l.routes, func(r *route) bool {
		return r.node.ages || r.node.settings.Autoscale != nil
	})
	return ages || pool.Background || pool.Validate || pool.PreferFree || pool.Spread || pool.Multiplex > 1 ||
		pool.Min > 0 || pool.MaxIdle != spec.Unlimited || pool.MaxIdlePerInstance != spec.Unlimited
}
