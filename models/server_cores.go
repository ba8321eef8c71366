package models

import (
	"github.com/pileup-sim/pileup/models/internal/resource"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/sim"
)

// schedulers holds how each one moves its line. docs/validation.md has the measurements.
var schedulers = map[spec.Scheduler]resource.Turns{
	// The thread that hands requests over is one among the running, and needs so much time for each.
	spec.Threads: {Slice: 400 * sim.Microsecond},
	// Go's monitor takes so long to notice a goroutine that has run for 10 ms.
	spec.Goroutines: {Slice: 20 * sim.Millisecond, Refills: true},
	spec.EventLoop:  {Slice: sim.Forever},
}

// cores runs the work steps of an instance whose use of them is limited or measured.
type cores struct {
	node   *node
	shared *resource.Cores[*task]
	timer  sim.Timer
	busy   int
	hung   bool
	quota  *quota // nil without cpu_limit
	// overhead is the share that is added to work which finds every core in use.
	overhead float64
	// fullSince is when all came into use, or Forever while one is idle.
	fullSince sim.Time
	// continuing is the task whose work has just ended, while it takes its next steps.
	continuing *task
}

func newCores(in *instance) *cores {
	settings := &in.node.settings
	c := &cores{node: in.node, fullSince: sim.Forever, shared: resource.NewCores[*task](int(settings.Cores), schedulers[settings.Scheduler])}
	c.overhead = settings.BusyOverhead()
	c.timer.Handler = c
	if settings.CPULimit > 0 {
		c.quota = newQuota(in)
	}
	return c
}

func (c *cores) add(t *task, length sim.Time) {
	work := &t.ownPlaces().work
	t.phase, t.mark = taskComputing, c.node.w.now()
	if c.shared.Full() {
		length = length.Plus(c.overheadOf(t.step, length))
	}
	if c.standsInLine(t) {
		c.shared.Enqueue(work, length)
	} else {
		c.shared.Add(t.mark, work, length)
	}
	t.job.hasComputed = true
	c.reschedule()
}

// overheadOf goes by the step's mean, since a request that happens to be short is no cheaper to accept and answer.
func (c *cores) overheadOf(s *step, length sim.Time) sim.Time {
	if s.mean == sim.Forever {
		return length.Scale(c.overhead)
	}
	return s.mean.Scale(c.overhead)
}

// standsInLine reports whether the task's work waits for its turn. A new request has to be handed to
// its thread, which the kernel later wakes by itself. A runtime has one line for all that is ready.
func (c *cores) standsInLine(t *task) bool {
	switch scheduler := c.node.settings.Scheduler; {
	case scheduler == spec.Ideal:
		return false
	case !t.job.hasComputed:
		return true
	default:
		return scheduler != spec.Threads && t != c.continuing
	}
}

func (c *cores) remove(t *task) {
	c.shared.Remove(c.node.w.now(), &t.places.work)
	c.reschedule()
}

func (c *cores) pause(hung bool) {
	c.hung = hung
	c.shared.Pause(c.node.w.now(), hung)
	c.reschedule()
}

func (c *cores) reschedule() {
	if c.continuing != nil {
		return
	}
	w := c.node.w
	c.shared.Admit(w.now())
	busy, limitAt := c.shared.Busy(), sim.Forever
	if c.quota != nil {
		busy, limitAt = c.applyQuota()
	}
	all := &c.node.gauges[result.CoresBusy]
	all.set(w.now(), all.level+int64(busy-c.busy))
	c.busy = busy
	c.fullSince = min(c.fullSince, w.now())
	if spec.Count(busy) < c.node.settings.Cores {
		c.fullSince = sim.Forever
	}
	if _, at := c.shared.Next(); min(at, limitAt) != c.timer.When() {
		w.engine.Stop(&c.timer)
		w.engine.At(&c.timer, min(at, limitAt))
	}
}

// applyQuota pauses or resumes the work. It returns the cores in use, and when it has to look again.
func (c *cores) applyQuota() (busy int, again sim.Time) {
	now := c.node.w.now()
	if !c.hung {
		c.shared.Pause(now, false)
		busy = c.shared.Busy()
	}
	// Work that ends with the quota is not held up.
	if _, at := c.shared.Next(); at == now {
		return busy, now
	}
	busy, again = c.quota.spend(now, busy)
	c.shared.Pause(now, c.hung || c.quota.throttled)
	return busy, again
}

// Fire continues the task whose work has ended, and moves the line.
func (c *cores) Fire() {
	if work, at := c.shared.Next(); work != nil && at <= c.node.w.now() {
		c.shared.Remove(c.node.w.now(), work)
		if t := work.Owner; t != nil {
			c.continuing = t
			t.phase = taskSpending
			t.Fire()
			c.continuing = nil
		}
	}
	c.reschedule()
}
