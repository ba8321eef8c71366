package sim

import (
	"math"
	"slices"
)

// source is what an entry stands for.
type source interface{ *Timer | *List }

// An entry's key is its time with room below for the number of a child, so that
// the least of four keys also says which child it is.
type entry[T source] struct {
	key int64
	of  T
}

const (
	arity   = 4
	keyBits = 2
	never   = math.MaxInt64 &^ (arity - 1)
	// horizon is the first time that has no key: 73 years, which no run reaches.
	horizon = Time(never >> keyBits)
)

func keyOf(t Time) int64    { return int64(t) << keyBits }
func timeOf(key int64) Time { return Time(key >> keyBits) }

// least is min without a branch. Which event is next is random, so a branch would often be mispredicted.
func least(a, b int64) int64 {
	difference := a - b
	ifNegative := difference >> 63 // all ones, or 0
	return b + difference&ifNegative
}

// heap is a 4-ary heap by time alone. Entry 0 is top, and groups[i] holds the children
// of entry i. Entries that never come fill up the last group, and those beyond it.
type heap[T source] struct {
	top    entry[T]
	groups [][arity]entry[T]
	size   int
}

func (h *heap[T]) init() { h.top.key = never }

// makeRoom makes spare groups.
func (h *heap[T]) makeRoom() {
	h.groups = slices.Grow(h.groups, 1)
	for i, spare := 0, h.groups[len(h.groups):cap(h.groups)]; i < len(spare); i++ {
		spare[i] = [arity]entry[T]{{key: never}, {key: never}, {key: never}, {key: never}}
	}
}

func (h *heap[T]) trim() { h.groups = h.groups[:uint(h.size+arity-2)/arity] }

func (h *heap[T]) at(i uint) *entry[T] {
	if i == 0 {
		return &h.top
	}
	return &h.groups[(i-1)/arity][(i-1)%arity]
}

// runnerUp returns the least key apart from the top one's.
func (h *heap[T]) runnerUp() int64 {
	if len(h.groups) == 0 {
		return never
	}
	next := &h.groups[0]
	return min(next[0].key, next[1].key, next[2].key, next[3].key)
}

func (h *heap[T]) push(key int64, of T) {
	i := uint(h.size)
	h.size++
	if used := len(h.groups); i > uint(used)*arity {
		if used == cap(h.groups) {
			h.makeRoom()
		}
		h.groups = h.groups[:used+1]
	}
	hole := h.at(i)
	for i > 0 {
		i = (i - 1) / arity
		parent := h.at(i)
		if parent.key <= key {
			break
		}
		*hole, hole = *parent, parent
	}
	*hole = entry[T]{key, of}
}

func (h *heap[T]) removeTop() {
	h.size--
	last := h.at(uint(h.size))
	key := last.key
	last.key = never
	if h.size > 0 {
		h.trim()
		h.replaceTop(key, last.of)
	}
}

func (h *heap[T]) replaceTop(key int64, of T) {
	hole, groups := &h.top, h.groups
	for i := uint(0); i < uint(len(groups)); {
		children := &groups[i]
		earliest := least(least(children[0].key, children[1].key+1), least(children[2].key+2, children[3].key+3))
		if earliest >= key {
			break
		}
		child := uint(earliest) % arity
		*hole, hole = children[child], &children[child]
		i = arity*i + child + 1
	}
	*hole = entry[T]{key, of}
}

// keep drops the entries that fail a test.
func (h *heap[T]) keep(test func(entry[T]) bool) {
	size := uint(h.size)
	h.size = 0
	for i := range size {
		e := *h.at(i)
		h.at(i).key = never
		if test(e) {
			h.push(e.key, e.of)
		}
	}
	h.trim()
}

// fillFrom appends, up to the slice's capacity, what lies below an entry and has a key before end.
func (h *heap[T]) fillFrom(parent uint, end int64, found []T) []T {
	if parent < uint(len(h.groups)) {
		for child, e := range &h.groups[parent] {
			if e.key < end && len(found) < cap(found) {
				found = h.fillFrom(arity*parent+uint(child)+1, end, append(found, e.of))
			}
		}
	}
	return found
}
