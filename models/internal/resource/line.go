package resource

import "github.com/pileup-sim/pileup/sim"

// Discipline is the order of service that many lines share.
type Discipline struct {
	// NewestAfter is how long a line must have been occupied before it serves the
	// newest first: Forever for FIFO, 0 for LIFO, and between for adaptive LIFO.
	NewestAfter sim.Time
	// Ranked serves a higher rank first.
	Ranked bool
	// Random, if set, draws the next waiter.
	Random *sim.Stream
}

// Ticket is a waiter's position in a Line.
type Ticket[W any] struct {
	Place[W]
	slot int // the rank, or the index in a random line
}

// Line is a waiting line for workers, connections or anything else. A waiter W
// whose caller has left can shrink to a Remnant, and keeps its turn.
type Line[W any] struct {
	length int
	// plain is set if the line is neither ranked nor random, and so has one lane.
	plain bool
	// fifo is set if it is also always served in order of arrival.
	fifo       bool
	discipline *Discipline
	since      sim.Time
	lowest     lane[W]
	higher     []lane[W]
	drawn      []*Ticket[W]
}

// lane is one rank of a line. Every shrunk waiter is older than every whole one.
type lane[W any] struct {
	whole  Chain[W]
	shrunk remnants
}

// NewLine returns an empty line.
func NewLine[W any](discipline *Discipline) Line[W] {
	plain := !discipline.Ranked && discipline.Random == nil
	return Line[W]{discipline: discipline, plain: plain, fifo: plain && discipline.NewestAfter == sim.Forever}
}

// Len returns the number of waiters.
func (l *Line[W]) Len() int { return l.length }

// Since is when the line last ceased to be empty, or Forever while it is empty.
func (l *Line[W]) Since() sim.Time {
	if l.length == 0 {
		return sim.Forever
	}
	return l.since
}

// Standing reports whether the line has not been empty for so long.
func (l *Line[W]) Standing(now, interval sim.Time) bool {
	return l.length > 0 && now-l.since >= interval
}

func (l *Line[W]) lane(rank int) *lane[W] {
	if rank == 0 {
		return &l.lowest
	}
	return &l.higher[rank-1]
}

// Join adds a waiter. Its rank, from 0, matters only in a ranked line.
func (l *Line[W]) Join(t *Ticket[W], rank int, now sim.Time) {
	if l.length == 0 {
		l.since = now
	}
	l.length++
	switch {
	case l.plain:
		t.slot = 0
		l.lowest.whole.Push(&t.Place)
	case l.discipline.Random != nil:
		t.slot, l.drawn = len(l.drawn), append(l.drawn, t)
	default:
		l.higher = append(l.higher, make([]lane[W], max(0, rank-len(l.higher)))...)
		t.slot = rank
		l.lane(rank).whole.Push(&t.Place)
	}
}

// Replace gives a waiter's turn to another.
func (l *Line[W]) Replace(old, t *Ticket[W]) {
	t.slot = old.slot
	if l.discipline.Random != nil {
		l.drawn[t.slot] = t
	} else {
		l.lane(t.slot).whole.Replace(&old.Place, &t.Place)
	}
}

// Leave removes a whole waiter, served or not.
func (l *Line[W]) Leave(t *Ticket[W]) {
	l.length--
	if l.plain {
		l.lowest.whole.Remove(&t.Place)
		return
	}
	if l.discipline.Random == nil {
		l.lane(t.slot).whole.Remove(&t.Place)
		return
	}
	last := l.drawn[l.length]
	l.drawn[t.slot], last.slot = last, t.slot
	l.drawn = l.drawn[:l.length]
}

// Next returns whose turn it is, in a line that is not empty and has no shrunk waiter. It stays until it leaves.
func (l *Line[W]) Next(now sim.Time) W {
	if l.discipline.Random != nil {
		return l.draw().Owner
	}
	from, newest := l.turn(now)
	if newest {
		return from.whole.Last().Owner
	}
	return from.whole.First().Owner
}

// Take removes the waiter whose turn it is from a line that is not empty. It is whole or else shrunk.
func (l *Line[W]) Take(now sim.Time) (whole *Place[W], shrunk Remnant) {
	from, newest := &l.lowest, false
	if !l.fifo {
		if l.discipline.Random != nil {
			t := l.draw()
			l.Leave(t)
			return &t.Place, shrunk
		}
		from, newest = l.turn(now)
	}
	l.length--
	switch {
	case newest && !from.whole.Empty():
		whole = from.whole.Last()
		from.whole.Remove(whole)
		return whole, shrunk
	case !from.hasShrunk():
		return from.whole.RemoveFirst(), shrunk
	case newest:
		return nil, from.shrunk.popBack()
	}
	return nil, from.shrunk.popFront()
}

func (l *Line[W]) draw() *Ticket[W] { return l.drawn[l.discipline.Random.IntN(l.length)] }

// turn returns the highest lane that is occupied, and which end of it is served.
func (l *Line[W]) turn(now sim.Time) (from *lane[W], newest bool) {
	rank := len(l.higher)
	for rank > 0 && l.lane(rank).whole.Empty() && !l.lane(rank).hasShrunk() {
		rank--
	}
	return l.lane(rank), now-l.since >= l.discipline.NewestAfter
}

func (l *lane[W]) hasShrunk() bool { return l.shrunk.codes.Len() > 0 }

// Oldest returns the whole waiter of a rank that has waited longest, or nil. A random line has none.
func (l *Line[W]) Oldest(rank int) *Place[W] {
	if rank > len(l.higher) {
		rank = 0
	}
	return l.lane(rank).whole.First()
}

// Shrink replaces a waiter with a value, and reports whether it could: only the Oldest keeps its turn that way.
func (l *Line[W]) Shrink(t *Ticket[W], value Remnant) bool {
	from := &l.lowest
	if !l.plain && l.discipline.Random == nil {
		from = l.lane(t.slot)
	}
	if from.whole.first != &t.Place {
		return false
	}
	from.whole.RemoveFirst()
	from.shrunk.push(value)
	return true
}

// CountShrunk adds up the shrunk waiters by their marks.
func (l *Line[W]) CountShrunk(byMarks *[1 << MarkBits]int64) {
	for rank := range len(l.higher) + 1 {
		for codes := range l.lane(rank).shrunk.codes.Chunks {
			for _, code := range codes {
				byMarks[code&markMask]++
			}
		}
	}
}
