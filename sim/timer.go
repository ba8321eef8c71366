package sim

// Handler is what a timer calls.
type Handler interface{ Fire() }

// Func adapts a function to a Handler.
type Func func()

// Fire implements Handler.
func (f Func) Fire() { f() }

// Timer is one pending event. It is embedded in its owner, so setting it
// allocates nothing. It must be idle when it is set, and must not be copied.
type Timer struct {
	// order is 0 while the timer is idle. It is odd in the heap and even elsewhere.
	order   uint64
	key     int64
	Handler Handler
}

// Pending reports whether the timer is set.
func (t *Timer) Pending() bool { return t.order != 0 }

// DueBy reports whether the timer is set to fire at or before a time.
func (t *Timer) DueBy(now Time) bool { return t.order != 0 && timeOf(t.key) <= now }

// When returns the time that the timer is set for, or Forever.
func (t *Timer) When() Time {
	if t.order == 0 {
		return Forever
	}
	return timeOf(t.key)
}

func (t *Timer) inHeap() bool { return t.order%2 != 0 }

func (t *Timer) arm(key int64, order uint64) {
	if t.order != 0 {
		panic("sim: timer set twice")
	}
	t.key, t.order = key, order
}

// turn is a timer as it was set. It is stale once the timer has been stopped.
type turn struct {
	order uint64
	timer *Timer
}

func (t turn) current() bool { return t.timer.order == t.order }

// slot is a turn with its time.
type slot struct {
	key int64
	turn
}
