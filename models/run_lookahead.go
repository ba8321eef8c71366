package models

import (
	"unsafe"

	"github.com/pileup-sim/pileup/models/internal/policy"
	"github.com/pileup-sim/pileup/models/internal/resource"
	"github.com/pileup-sim/pileup/sim"
)

const (
	// lookAheadFrom is how many jobs in progress no longer fit the processor's cache.
	lookAheadFrom = 1 << 12
	eventsPerLook = 256
	// tiersAhead is how many callers up an answer is followed.
	tiersAhead = 3
)

// lookahead reads the records that the next events are likely to need. An event would wait for each in turn,
// as it follows their pointers. Here a whole level of them is read in one loop, and the processor waits for all at once.
// It changes nothing, so a wrong guess or a freed record only wastes time.
type lookahead struct {
	// span is about how long eventsPerLook events take.
	span sim.Time
	// clients are those that share their requests among processes.
	clients []*client
	// sum keeps the compiler from dropping the reads.
	sum byte

	timers    []*sim.Timer
	tasks     wanted[task]
	attempts  wanted[attempt]
	calls     wanted[call]
	conns     wanted[conn]
	pooled    wanted[resource.Pooled[*conn]]
	peers     wanted[peer]
	instances wanted[instance]
	// callers are about to make a call, and places hold such callers.
	callers wanted[caller]
	places  wanted[*caller]
}

// wanted are records that are yet to be read.
type wanted[T any] []*T

func (w *wanted[T]) add(record *T) {
	if record != nil {
		*w = append(*w, record)
	}
}

func (w *wanted[T]) take() (all []*T) {
	all, *w = *w, (*w)[:0]
	return all
}

// touch reads the first cache lines of a record.
func touch[T any](record *T, lines uintptr) (sum byte) {
	for at := uintptr(0); at < min(64*lines, unsafe.Sizeof(*record)); at += 64 {
		sum += *(*byte)(unsafe.Add(unsafe.Pointer(record), at))
	}
	return sum
}

// runEvents is Engine.Run for eventsPerCheck events.
func (w *world) runEvents(until sim.Time) (finished bool) {
	if w.jobs.InUse()+w.leafJobs.InUse() < lookAheadFrom && !w.options.asIfLarge {
		return w.engine.Run(until, eventsPerCheck)
	}
	for range eventsPerCheck / eventsPerLook {
		began := w.now()
		w.ahead.look(&w.engine)
		if w.engine.Run(until, eventsPerLook) {
			return true
		}
		w.ahead.span += (w.now() - began - w.ahead.span) / 4
	}
	return false
}

func (l *lookahead) look(engine *sim.Engine) {
	if l.timers == nil {
		l.timers = make([]*sim.Timer, eventsPerLook)
	}
	// What was set only a few looks ago is still in the cache.
	for _, due := range engine.Upcoming(l.timers, l.span+l.span/8, 16*l.span) {
		switch owner := due.Handler.(type) {
		case *job:
			l.tasks.add(&owner.root)
		case *task:
			l.tasks.add(owner)
		}
	}
	for range tiersAhead {
		l.followSteps()
		l.followAnswers()
	}
	l.tasks.take()
	for _, c := range l.clients {
		for _, index := range c.drawAhead(eventsPerLook / 4) {
			l.addCall(c.processes[index], c.node.routine)
		}
	}
	l.followCalls()
	for _, p := range l.peers.take() {
		l.sum += touch(p, 1)
	}
	for _, in := range l.instances.take() {
		l.sum += touch(in, 1)
	}
}

func (l *lookahead) addCall(from *instance, s *step) {
	if from != nil && s != nil && s.action == doCall {
		l.instances.add(from)
		l.places.add(&from.recent[s.link.slot%recentCallers])
	}
}

// followSteps finds what the tasks do after the step in hand: call, or answer.
func (l *lookahead) followSteps() {
	for _, t := range l.tasks.take() {
		j, s := t.job, t.step
		if s == nil {
			continue
		}
		l.sum += touch(j, 2)
		if s.next != nil {
			l.addCall(j.instance, s.next)
			continue
		}
		l.attempts.add(j.caller)
		l.conns.add(j.conn)
		l.instances.add(j.instance)
	}
}

// followAnswers goes up to the tasks that wait for them.
func (l *lookahead) followAnswers() {
	for _, c := range l.conns.take() {
		l.sum += touch(c, 3)
		l.peers.add(c.peer)
	}
	for _, a := range l.attempts.take() {
		l.sum += touch(a, 4)
		l.calls.add(a.call)
	}
	for _, c := range l.calls.take() {
		l.sum += touch(c, 2)
		if t, is := c.owner.(*task); is {
			l.sum += touch(c.caller, 2)
			l.tasks.add(t)
		}
	}
}

// followCalls goes down to the connections that they borrow, or close to make room.
func (l *lookahead) followCalls() {
	for _, place := range l.places.take() {
		l.callers.add(*place)
	}
	callers := l.callers.take()
	for _, c := range callers {
		l.sum += touch(c, 3)
	}
	for _, c := range callers {
		index := c.balancer.Likely()
		if index == policy.None {
			continue
		}
		l.instances.add(c.link.instance(index))
		if p := c.knownPeer(index); p != nil {
			l.pooled.add(c.pool.Likely(&p.Peer))
		}
	}
	for _, p := range l.pooled.take() {
		l.conns.add(p.Owner)
	}
	for _, c := range l.conns.take() {
		l.sum += touch(c, 5)
		l.peers.add(c.peer)
		l.instances.add(c.instance)
	}
}
