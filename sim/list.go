package sim

// List holds timers of one length. They expire in the order in which they were
// set, so setting and stopping one takes constant time. Stopping one only makes
// its slot stale, which touches nothing but the timer.
type List struct {
	// slots[head:tail] are in use.
	slots      []slot
	head, tail uint
	// open is slots while the list has an entry in the engine's heap of lists, and otherwise nil.
	open   []slot
	engine *Engine
	length Time
}

// Start sets a timer for the list's length from now. A nil list is an unlimited
// length, and sets nothing.
func (l *List) Start(t *Timer) {
	if l != nil {
		l.start(t)
	}
}

// start keeps Start small enough to be inlined everywhere.
//
//go:noinline
func (l *List) start(t *Timer) { l.Add(t) }

// Add is Start for a list that is not nil.
func (l *List) Add(t *Timer) {
	e, open, tail := l.engine, l.open, l.tail
	if tail >= uint(len(open)) {
		l.addAnew(t)
		return
	}
	key, order := keyOf(e.now+l.length), e.nextOrder()
	t.arm(key, order)
	l.tail, open[tail] = tail+1, slot{key, turn{order, t}}
}

// addAnew is Add for a list that is empty or full.
//
//go:noinline
func (l *List) addAnew(t *Timer) {
	if e := l.engine; l.open == nil {
		l.head, l.tail = 0, 0
		e.lists.push(keyOf(e.now+l.length), l)
		e.findNextList()
	}
	if l.tail == uint(len(l.slots)) {
		l.makeRoom()
	}
	l.open = l.slots
	l.Add(t)
}

// makeRoom moves the current slots to the start, of a larger array if they fill a quarter of this one.
// The first stays even if it is stale, since the engine's heap of lists stands for it.
func (l *List) makeRoom() {
	first := min(1, int(l.tail-l.head))
	count := copy(l.slots[:first], l.slots[l.head:])
	rest := l.slots[int(l.head)+first : l.tail]
	stale := 0
	for stale < len(rest) && !rest[stale].current() {
		stale++
	}
	for _, s := range rest[stale:] {
		// With no branch on it, the processor waits for many timers at once.
		l.slots[count], count = s, count+oneIf(s.current())
	}
	kept := l.slots[:count]
	if 4*(len(kept)+8) > cap(kept) {
		kept = append(make([]slot, 0, 5*(len(kept)+16)), kept...)
	}
	l.slots, l.head, l.tail = kept[:cap(kept)], 0, uint(len(kept))
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// firstKey drops the stale slots at the front, and returns the key of the next, or never.
func (l *List) firstKey() int64 {
	for ; l.head < l.tail; l.head++ {
		if first := &l.slots[l.head]; first.current() {
			return first.key
		}
	}
	return never
}
