package models

import (
	"slices"

	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/sim"
)

// client is the part of a node that makes load.
type client struct {
	w       *world
	node    *node
	traits  traits
	started uint64
	// marksRequests is set if mark has anything to do, and only if there is one instance.
	marksRequests bool
	only          *instance
	// notifiesEnd is set if there is more to the end of a request than counting it.
	notifiesEnd bool

	timer    sim.Timer
	arrivals *sim.Sampler
	outcomes outcomes
	settings *spec.Client
	thinking *sim.Sampler
	// users is set for a closed loop.
	users *userClock

	// processes are made on first use. With unlimited instances, spare holds those not in use.
	processes, spare []*instance
	shares, keys     *sim.Stream
	zipf             sim.Zipf
	// drawn[taken:] are the processes of the next requests, where those have been drawn ahead.
	drawn []int
	taken int
}

func newClient(n *node) *client {
	w, settings, path := n.w, n.declared.Client, n.declared.Path()
	c := &client{w: w, node: n, settings: settings, shares: w.stream(path, "instances"), keys: w.stream(path, "keys")}
	c.timer.Handler = c
	c.traits = w.op(settings.Op) | w.rank(settings.Priority)
	if !settings.Idempotent {
		c.traits |= nonIdempotent
	}
	if settings.Think != nil {
		c.thinking = sim.NewSampler(settings.Think, w.stream(path, "arrivals"))
	}
	if settings.Zipf > 0 {
		c.zipf = sim.NewZipf(int64(settings.Keys), settings.Zipf)
	}
	if !c.processPerRequest() {
		c.processes = make([]*instance, settings.Instances)
	}
	c.outcomes.init(n, w.scenario.Objective(settings.SLO))
	return c
}

func (c *client) processPerRequest() bool { return c.settings.Instances == spec.Unlimited }

func (c *client) start() {
	w := c.w
	c.marksRequests = w.usesKeys || w.ledgersForAll || !c.settings.Idempotent || w.tracer != nil || c.processPerRequest()
	if len(c.processes) == 1 {
		c.only = c.processAt(0)
	} else if !c.processPerRequest() {
		w.ahead.clients = append(w.ahead.clients, c)
	}
	c.notifiesEnd = w.tracer != nil || c.settings.Users > 0 || c.settings.Mix != nil
	c.node.record.Mix = make([]result.MixTally, len(c.settings.Mix))
	c.arrivals = newArrivals(c.node)
	w.engine.At(&c.timer, c.arrivals.Next())
	if c.settings.Users > 0 {
		c.users = newUserClock(c.node)
	}
	for range c.settings.Users {
		c.users.join(c.think())
	}
}

// Fire starts an open-loop or scripted request.
func (c *client) Fire() {
	engine := &c.w.engine
	engine.AtOften(&c.timer, max(c.arrivals.Next(), engine.Now()))
	c.request()
}

// thinker is a closed-loop user between two requests.
type thinker struct {
	timer  sim.Timer
	client *client
}

// think returns the time of the user's next request.
func (c *client) think() sim.Time {
	w := c.w
	at := w.now()
	if c.thinking != nil {
		at += c.thinking.Next()
	}
	if at < w.scenario.Duration {
		t := w.thinkers.Get()
		t.client = c
		w.engine.At(&t.timer, at)
	}
	return at
}

// Fire starts the user's request.
func (t *thinker) Fire() {
	c := t.client
	c.w.thinkers.Put(t)
	c.request()
}

// request counts a new request, and starts it.
func (c *client) request() {
	in := c.only
	if in == nil {
		in = c.process()
	}
	w, n := c.w, c.node
	j := n.jobs.Get().at(in)
	now, t := w.now(), c.traits|traits(w.period)|w.epoch
	j.phase, j.traits, j.arrived = jobRunning, t, now
	c.started++
	w.enter(t)
	n.count(t.cohort(), result.Requests)
	n.gauges[result.InProgress].up(now)
	j.stamp = c.outcomes.begin(now)
	if c.marksRequests {
		c.mark(j)
	}
	j.root.runFor(j, n.routine)
}

// mark gives a request what only some runs need: a process, a key, a ledger and a span.
func (c *client) mark(j *job) {
	w := c.w
	j.id = c.started
	if c.processPerRequest() {
		j.flags |= ownsProcess
	}
	if w.usesKeys {
		j.traits |= traits(c.drawKey()) << keyShift
	}
	if w.ledgersForAll || !c.settings.Idempotent {
		j.ledger = w.ledgers.Get()
		j.ledger.hold()
	}
	if w.tracer != nil {
		w.tracer.requestStarted(j)
	}
	if j.ledger != nil || j.span != 0 {
		j.flags |= hasContext
	}
}

func (c *client) drawKey() uint32 {
	switch {
	case c.settings.Zipf > 0:
		return uint32(c.zipf.Draw(c.keys))
	case c.settings.Keys != spec.Unlimited:
		return uint32(c.keys.Int64N(int64(c.settings.Keys)))
	}
	return c.keys.Uint32()
}

// process returns the instance that makes the next request.
func (c *client) process() *instance {
	if c.taken < len(c.drawn) {
		c.taken++
		return c.processAt(c.drawn[c.taken-1])
	}
	if !c.processPerRequest() {
		return c.processAt(c.shares.IntN(len(c.processes)))
	}
	if last := len(c.spare) - 1; last >= 0 {
		in := c.spare[last]
		c.spare = c.spare[:last]
		return in
	}
	return c.node.newProcess(0)
}

// drawAhead draws the processes of so many requests, and returns those that it had not drawn before.
func (c *client) drawAhead(requests int) []int {
	c.drawn, c.taken = slices.Delete(c.drawn, 0, c.taken), 0
	known := len(c.drawn)
	for len(c.drawn) < requests {
		c.drawn = append(c.drawn, c.shares.IntN(len(c.processes)))
	}
	return c.drawn[known:]
}

func (c *client) processAt(index int) *instance {
	if c.processes[index] == nil {
		c.processes[index] = c.node.newProcess(index)
	}
	return c.processes[index]
}

// requestEnded accounts for a request and, in a closed loop, sets its user thinking.
func (c *client) requestEnded(j *job, cause spec.Cause) {
	now := j.w.now()
	j.node.gauges[result.InProgress].down(now)
	c.outcomes.end(j.stamp, j.cohort(), now-j.arrived, j.reply|answer(cause))
	if c.notifiesEnd {
		c.notifyEnd(j, cause)
	}
	j.finish()
}

func (c *client) notifyEnd(j *job, cause spec.Cause) {
	if tracer := c.w.tracer; tracer != nil {
		tracer.requestEnded(j, cause.String())
	}
	c.countInMix(j, cause)
	if c.users == nil {
		return
	}
	next := c.think()
	if c.outcomes.isGood(c.w.now()-j.arrived, j.reply|answer(cause)) {
		c.users.served(j.arrived, next)
	}
}

// countInMix counts a request under the operation that it drew. A mix is one choice, whose branch the root task remembers.
func (c *client) countInMix(j *job, cause spec.Cause) {
	if c.settings.Mix == nil || j.cohort() != measured {
		return
	}
	tally, latency := &c.node.record.Mix[j.root.stage], c.w.now()-j.arrived
	tally.Requests++
	if cause == spec.OK {
		tally.Succeeded++
		tally.Seconds += latency.Seconds()
	}
	if c.outcomes.isGood(latency, j.reply|answer(cause)) {
		tally.Good++
	}
}

// recycle makes a request's own process as good as new.
func (c *client) recycle(in *instance) {
	in.forgetCallees()
	c.spare = append(c.spare, in)
}
