package sim

import (
	"cmp"
	"slices"
)

// Orders below firstOrdinary belong to AtFirst.
const firstOrdinary = 1 << 40

// Engine is a clock and its pending events. Events of one instant fire in the
// order in which they were set, except as Soon and AtFirst say.
type Engine struct {
	now   Time
	order uint64
	// Run goes on until the key end, for so many more events.
	end  int64
	left int
	// soon[continued:] continue the current event. The other timers of this instant are in tied, the next one last.
	soon, tied []turn
	continued  uint
	// A stopped timer stays in timers until it surfaces or too many are stale.
	timers heap[*Timer]
	stale  int
	// spent marks the top of timers as already fired. Most events set another
	// timer, which then takes that place in one pass over the heap.
	spent bool
	// lone is the timer of AtOften. Its key is never while it is not set.
	lone slot
	// An entry of lists has the key of its list's first slot, which may be stale.
	lists heap[*List]
	// nextList is the runner-up of lists, or end. A list stays on top, at no cost, while it is ahead of that.
	nextList   int64
	byLength   map[Time]*List
	firstOrder uint64
}

// Init readies an engine at time 0. It must not be copied afterwards.
func (e *Engine) Init() {
	*e = Engine{order: firstOrdinary, nextList: never, byLength: map[Time]*List{}}
	e.lone.key = never
	e.timers.init()
	e.lists.init()
}

// Now returns the simulated time.
func (e *Engine) Now() Time { return e.now }

// List returns the timer list of one length, or nil for one that never ends.
func (e *Engine) List(length Time) *List {
	if length >= horizon/2 {
		return nil
	}
	l := e.byLength[length]
	if l == nil {
		l = &List{engine: e, length: length}
		e.byLength[length] = l
	}
	return l
}

func (e *Engine) nextOrder() uint64 {
	e.order += 2
	return e.order
}

// After sets a timer for a delay from now.
func (e *Engine) After(t *Timer, delay Time) { e.At(t, e.now+delay) }

// At sets a timer for a time that is not in the past. Forever sets nothing.
func (e *Engine) At(t *Timer, at Time) {
	if at >= horizon {
		return
	}
	key := keyOf(at)
	t.arm(key, e.nextOrder()+1)
	switch {
	case !e.spent:
		e.timers.push(key, t)
		if e.stale > 64 && e.stale > e.timers.size/2 {
			e.dropStale()
		}
	case len(e.timers.groups) == 0:
		e.spent, e.timers.top = false, entry[*Timer]{key, t}
	default:
		e.spent = false
		e.timers.replaceTop(key, t)
	}
}

// AtOften is At for a timer that is set again and again, such as a source of load. The first such timer is kept out of the heap.
func (e *Engine) AtOften(t *Timer, at Time) {
	if e.lone.timer != t || at >= horizon {
		e.lone.timer = cmp.Or(e.lone.timer, t)
		e.At(t, at)
		return
	}
	key, order := keyOf(at), e.nextOrder()
	t.arm(key, order)
	e.lone.key, e.lone.order = key, order
}

// AtFirst is At for a timer that fires before the ordinary ones of its instant.
func (e *Engine) AtFirst(t *Timer, at Time) {
	e.At(t, at)
	if t.Pending() {
		e.firstOrder += 2
		t.order = e.firstOrder + 1
	}
}

// Call runs a function after a delay. It allocates, so it is for rare events.
func (e *Engine) Call(delay Time, f func()) { e.After(&Timer{Handler: Func(f)}, delay) }

// Soon fires a timer as the continuation of the current event: after its handler
// returns, and before any other. It keeps callbacks from re-entering each other.
func (e *Engine) Soon(t *Timer) {
	order := e.nextOrder()
	t.arm(keyOf(e.now), order)
	e.soon = append(e.soon, turn{order, t})
}

// Continuing reports whether Soon has set a timer that is yet to fire. If
// not, a handler may as well end by calling what it would have set one for.
func (e *Engine) Continuing() bool { return len(e.soon) > 0 }

// Tied is true if a timer that was set before this instant is yet to fire in it, and seldom otherwise.
// That holds in any handler but one that Soon was given from outside Run.
func (e *Engine) Tied() bool { return len(e.tied) > 0 || e.lists.top.key == keyOf(e.now) }

// Stop makes a timer idle, if it is not.
func (e *Engine) Stop(t *Timer) {
	if t.Pending() {
		e.stale += int(t.order % 2)
		t.order = 0
	}
}

// Move sets an idle timer in place of another, if that is set. It takes its time and its turn within that instant.
func (e *Engine) Move(from, to *Timer) {
	if !from.Pending() {
		return
	}
	at, order := from.When(), from.order
	e.Stop(from)
	e.At(to, at)
	to.order = order | 1
}

func (e *Engine) dropStale() {
	e.timers.keep(current)
	e.stale = 0
}

// current reports whether an entry of the heap still stands for its timer.
func current(e entry[*Timer]) bool { return e.of.inHeap() && e.of.key == e.key }

// Run fires the events before a time, at most so many. It reports whether it
// fired them all, and the clock then stands at that time.
//
//go:noinline
func (e *Engine) Run(until Time, most int) (finished bool) {
	if e.continued > uint(len(e.soon))/2 {
		e.soon, e.continued = slices.Delete(e.soon, 0, int(e.continued)), 0
	}
	e.end, e.left = keyOf(min(until, horizon)), most
	e.findNextList()
	for e.left > 0 {
		single, lone, listed := e.timers.top.key, e.lone.key, e.lists.top.key
		// Which kind is next is random. The rarer kinds are tested first, so that at most one test is mispredicted.
		switch {
		case len(e.soon) != 0 || len(e.tied) != 0:
			e.fire(keyOf(e.now), e.takeOfThisInstant())
		case lone < min(listed, single) && lone < e.end:
			e.lone.key = never
			e.fire(lone, e.lone.turn)
		case e.spent:
			e.spent = false
			e.timers.removeTop()
		case single < listed && single < e.end && single != lone && single != e.timers.runnerUp():
			e.spent = true
			if top := e.timers.top; current(top) {
				e.fire(single, turn{top.of.order, top.of})
			} else {
				e.stale--
			}
		case listed < single && listed < lone && listed < e.nextList:
			e.fire(listed, e.takeListed())
		case min(single, lone, listed) < e.end:
			e.gather(min(single, lone, listed))
		default:
			e.now = until
			return true
		}
	}
	return false
}

// fire moves the clock to a key and fires a timer, unless that has been stopped.
func (e *Engine) fire(key int64, next turn) {
	if next.current() {
		e.now, next.timer.order = timeOf(key), 0
		e.left--
		next.timer.Handler.Fire()
	}
}

// takeOfThisInstant removes the next timer that continues the event in hand, or else the next that is tied with it.
func (e *Engine) takeOfThisInstant() (next turn) {
	if !e.Continuing() {
		next, e.tied = e.tied[len(e.tied)-1], e.tied[:len(e.tied)-1]
		return next
	}
	next = e.soon[e.continued]
	e.continued++
	if e.continued == uint(len(e.soon)) {
		e.soon, e.continued = e.soon[:0], 0
	}
	return next
}

// takeListed removes the first slot of the list on top.
func (e *Engine) takeListed() turn {
	l := e.lists.top.of
	slots, head := l.slots, l.head
	first := slots[head].turn
	l.head = head + 1
	// Looking at the next timer also brings it into the cache before it fires.
	if head+1 < l.tail && slots[head+1].current() && slots[head+1].key < e.nextList {
		e.lists.top.key = slots[head+1].key
	} else {
		e.relist(l)
	}
	return first
}

// relist brings the top entry of lists, that of l, up to date with its first current timer.
//
//go:noinline
func (e *Engine) relist(l *List) {
	key := l.firstKey()
	if key != never {
		e.lists.replaceTop(key, l)
	} else {
		l.open = nil
		e.lists.removeTop()
	}
	e.findNextList()
}

func (e *Engine) findNextList() { e.nextList = min(e.lists.runnerUp(), e.end) }

// gather puts all the timers of one instant in order. The heaps go by time alone, since ties are rare.
func (e *Engine) gather(key int64) {
	if e.lone.key == key {
		e.lone.key, e.tied = never, append(e.tied, e.lone.turn)
	}
	for top := &e.timers.top; top.key == key; e.timers.removeTop() {
		if current(*top) {
			top.of.order-- // out of the heap, which also makes a second entry for it stale
			e.tied = append(e.tied, turn{top.of.order, top.of})
		} else {
			e.stale--
		}
	}
	for top := &e.lists.top; top.key == key; e.relist(top.of) {
		for l := top.of; l.firstKey() == key; l.head++ {
			e.tied = append(e.tied, l.slots[l.head].turn)
		}
	}
	e.tied = slices.DeleteFunc(e.tied, func(t turn) bool { return !t.current() })
	if len(e.tied) > 0 {
		slices.SortFunc(e.tied, func(a, b turn) int { return cmp.Compare(b.order, a.order) })
		e.now = timeOf(key)
	}
}
