package resource

// Place is a record's position in a Chain or a Line. It is in at most one at a time.
type Place[T any] struct {
	prev, next *Place[T]
	Owner      T
}

// Chain is a doubly linked list of places. The zero value is empty.
type Chain[T any] struct {
	first, last *Place[T]
}

// Empty reports whether the chain holds nothing.
func (c *Chain[T]) Empty() bool { return c.first == nil }

// Single reports whether the chain holds exactly one place.
func (c *Chain[T]) Single() bool { return c.first != nil && c.first == c.last }

// First returns the oldest place, or nil.
func (c *Chain[T]) First() *Place[T] { return c.first }

// Last returns the newest place, or nil.
func (c *Chain[T]) Last() *Place[T] { return c.last }

// Push adds a place at the end.
func (c *Chain[T]) Push(p *Place[T]) {
	last := c.last
	forward := c.after(last)
	p.prev, p.next, *forward, c.last = last, nil, p, p
}

// Remove takes out a place that is in the chain.
func (c *Chain[T]) Remove(p *Place[T]) {
	prev, next := p.prev, p.next
	forward, backward := c.after(prev), c.before(next)
	*forward, *backward = next, prev
}

// RemoveFirst takes out the oldest place, which must exist, and returns it.
func (c *Chain[T]) RemoveFirst() *Place[T] {
	first := c.first
	next := first.next
	c.first, *c.before(next) = next, nil
	return first
}

// after returns the link to the place after p, which is the first if p is nil.
func (c *Chain[T]) after(p *Place[T]) **Place[T] {
	link := &c.first
	if p != nil {
		link = &p.next
	}
	return link
}

// before returns the link to the place before p, which is the last if p is nil.
func (c *Chain[T]) before(p *Place[T]) **Place[T] {
	link := &c.last
	if p != nil {
		link = &p.prev
	}
	return link
}

// Replace puts one place in the position of another.
func (c *Chain[T]) Replace(old, p *Place[T]) {
	p.prev, p.next = old.prev, old.next
	*c.after(p.prev), *c.before(p.next) = p, p
}

// All yields every owner, oldest first. The loop may remove the one in hand.
func (c *Chain[T]) All(yield func(T) bool) {
	for p := c.first; p != nil; {
		next := p.next
		if !yield(p.Owner) {
			return
		}
		p = next
	}
}
