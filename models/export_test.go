package models

import (
	"cmp"
	"context"
	"fmt"

	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/sim"
)

// RunPoisoned is Run with every freed record wiped and never reused, so that a
// late use crashes and a field that is not reset shows as a different result.
// It also fails if a record is left over once nothing is in progress.
func RunPoisoned(scenario *spec.Scenario, options Options) (*result.Run, error) {
	w := newWorld(scenario, options)
	w.jobs.Poison, w.leafJobs.Poison, w.tasks.Poison, w.calls.Poison, w.attempts.Poison, w.conns.Poison = true, true, true, true, true, true
	w.leases.Poison, w.ledgers.Poison, w.lookups.Poison, w.fills.Poison, w.messages.Poison = true, true, true, true, true
	w.locks.Poison = true
	w.ahead.span = 50 * sim.Millisecond // a small run has too few events to find it
	run, err := w.simulate(context.Background())
	if err != nil || w.open() > 0 {
		return run, err
	}
	return run, w.findLeak()
}

func (c *call) inProgress() bool { return c.running > 0 || c.pause.Pending() || c.total.Pending() }

// findLeak allows only what no request waits for: probes, lookups, detached attempts and pooled connections.
func (w *world) findLeak() error {
	for t := range w.tasks.All {
		if t.phase != taskFree && t.job.cohort() != overhead {
			return fmt.Errorf("a task of %s is left in phase %d", t.job.node.record.Path, t.phase)
		}
	}
	background := false
	for c := range w.calls.All {
		if _, isLookup := c.owner.(*lookup); c.inProgress() && !isLookup && c.cohort() != overhead {
			return fmt.Errorf("a call on %s is left", c.link.path)
		}
		background = background || c.inProgress()
	}
	for a := range w.attempts.All {
		if a.stage != attemptFree && a.call != nil && a.call.running == 0 && !a.uses.has(hasStandIn) {
			return fmt.Errorf("an attempt on %s has outlived its call", a.link.path)
		}
		background = background || a.stage != attemptFree
	}
	for l := range w.ledgers.All {
		if l.holders > 0 {
			return fmt.Errorf("a ledger is left with %d holders", l.holders)
		}
	}
	if background {
		return nil
	}
	for id := range w.locksInUse {
		return fmt.Errorf("the lock %s is left", id.name)
	}
	for l := range w.leases.All {
		if l.holders > 0 {
			return fmt.Errorf("a lease on %s is left", l.link.path)
		}
	}
	for c := range w.conns.All {
		idle := c.phase == connOpen && c.peer != nil && c.pooled.Users() == 0
		filling := c.openedByPool && c.phase < connOpen
		if c.phase != connFree && !idle && !filling && c.jobs.Empty() {
			return fmt.Errorf("a connection on %s is left in phase %d", c.caller.link.path, c.phase)
		}
	}
	for _, l := range w.links {
		for _, c := range l.callers {
			if c.calls != 0 || c.inside != 0 || c.waiting != 0 || c.loops[0].retrying != 0 || c.loops[1].retrying != 0 {
				return fmt.Errorf("a caller on %s still counts something in progress", l.path)
			}
		}
	}
	return nil
}

// FindStall runs a scenario and reports a waiter that is left although what it waits for is free.
func FindStall(scenario *spec.Scenario) error {
	w := newWorld(scenario, Options{})
	if _, err := w.simulate(context.Background()); err != nil {
		return err
	}
	for _, n := range w.nodes {
		for i := range n.instances {
			if in := &n.instances[i]; in.queue.Len() > 0 && in.busy < min(n.workers, cmp.Or(int(n.settings.CoreWorkers), n.workers)) {
				return fmt.Errorf("%s has a queue and a free worker", n.record.Path)
			}
			for index, p := range n.instances[i].processes {
				if p.queue.Len() > 0 && n.instances[i].hasFreeWorker(index) {
					return fmt.Errorf("a process of %s has a queue and a free worker", n.record.Path)
				}
			}
		}
	}
	for _, l := range w.links {
		for _, c := range l.callers {
			if rules := l.settings.Bulkhead; c.outside.Len() > 0 && c.inside < int(min(rules.Size, cmp.Or(rules.Core, rules.Size))) {
				return fmt.Errorf("%s has waiters and a free place in its bulkhead", l.path)
			}
			isLost := c.channels != nil && len(c.channels.lost) > 0
			if c.waiting > 0 && c.out == 0 && !isLost && !l.settings.Pool.Background && l.meter.gauges[result.PoolInUse].level == 0 {
				return fmt.Errorf("%s has waiters and no connection in use", l.path)
			}
		}
	}
	return nil
}

// OnGeneralPath returns the options with every short cut switched off.
func OnGeneralPath(options Options) Options {
	options.forceGeneral = true
	return options
}

// AsIfLarge returns the options with a look ahead, and every waiter parked that can be, at each interval.
func AsIfLarge(options Options) Options {
	options.asIfLarge = true
	return options
}
