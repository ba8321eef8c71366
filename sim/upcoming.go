package sim

// Upcoming fills a slice, up to its capacity and in no order, with timers that are due within a time from now, or were
// until they were stopped. It leaves out the very next, and those of lists that are shorter than a length.
func (e *Engine) Upcoming(timers []*Timer, within, shortest Time) []*Timer {
	end := keyOf(min(e.now+within, horizon))
	timers = e.timers.fillFrom(0, end, timers[:0])
	if e.lists.top.key >= end {
		return timers
	}
	for _, l := range e.lists.fillFrom(0, end, append(make([]*List, 0, 32), e.lists.top.of)) {
		for next := l.head; l.length >= shortest && next < l.tail && l.slots[next].key < end && len(timers) < cap(timers); next++ {
			timers = append(timers, l.slots[next].timer)
		}
	}
	return timers
}
