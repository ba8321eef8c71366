package policy

import (
	"math/bits"

	"github.com/pileup-sim/pileup/sim"
)

// Reason is why a balancer passes an instance over. Reasons add up.
type Reason uint8

// The reasons.
const (
	Absent Reason = 1 << iota
	Ejected
	Unhealthy
	Full
	Tried
	Disconnected
	drawn
)

// None is what a balancer returns when no instance is left.
const None = -1

// Balancer is one caller's choice among the instances of a Layout.
type Balancer struct {
	// whole is the size of the one group, while there is just one, it is no backup, and none of it is passed over. Otherwise it is 0.
	whole    int32
	strategy strategy
	ignored  Reason
	onlyFull int
	// first is the state of a lone group, which is then close at hand.
	first  [1]groupState
	layout *Layout
	// Attempts in progress are counted in loads if the least is looked for, and otherwise in the smaller busy.
	loads  []load
	busy   []int32
	groups []groupState
	// reasons and excluded, a bit for each instance, are nil until one is needed.
	reasons  []Reason
	excluded []uint64
	// held is the instance that a layout that stays has chosen, or None.
	held int
	// unfit counts the primaries and the backups that are out, for a layout that spills early.
	unfit [2]int32
}

type groupState struct {
	cursor int
	levels levels
	// credit and weight are smooth weighted round robin's current and effective weights.
	available, credit, weight int
}

// Init readies a balancer whose rotations begin at an offset, so that callers do not march in step. It must not be copied afterwards.
func (b *Balancer) Init(layout *Layout, offset int) {
	*b = Balancer{layout: layout, strategy: layout.strategy, held: None}
	b.groups = b.first[:]
	if len(layout.groups) > 1 {
		b.groups = make([]groupState, len(layout.groups))
	}
	if layout.strategy == roundRobin && layout.size <= exactUpTo {
		offset = 0 // as nginx does, whether or not the instances are split into groups
	}
	if layout.CountsBusy() && layout.strategy == leastBusy {
		b.loads = make([]load, layout.size)
	} else if layout.CountsBusy() {
		b.busy = make([]int32, layout.size)
	}
	for g, group := range layout.groups {
		b.groups[g] = groupState{available: group.Size, cursor: offset % group.Size, weight: group.Weight}
		for i := 0; b.keepsLevels() && i < group.Size; i++ {
			instance := group.first + (offset+i)%group.Size
			b.loads[instance].instance = int32(instance)
			b.groups[g].levels.insert(&b.loads[instance])
		}
	}
	b.noteWhole()
}

func (b *Balancer) noteWhole() {
	b.whole = 0
	if b.first[0].available == b.layout.size && !b.layout.groups[0].Backup && !b.layout.stays {
		b.whole = int32(b.layout.size)
	}
}

func (b *Balancer) keepsLevels() bool { return b.loads != nil }

func (b *Balancer) busyAt(instance int) int {
	if b.keepsLevels() {
		return int(b.loads[instance].busy)
	}
	return int(b.busy[instance])
}

// Reasons returns why an instance is passed over, or 0.
func (b *Balancer) Reasons(instance int) Reason {
	if b.reasons == nil {
		return 0
	}
	return b.reasons[instance] &^ b.ignored
}

// AnyOnlyFull reports whether some instance could be chosen if it were not full.
func (b *Balancer) AnyOnlyFull() bool { return b.onlyFull > 0 }

// Set adds or lifts a reason.
func (b *Balancer) Set(instance int, reason Reason, applies bool) {
	if b.reasons == nil {
		if !applies {
			return
		}
		b.reasons, b.excluded = make([]Reason, b.layout.size), make([]uint64, b.layout.size/64+1)
	}
	before, allBefore := b.Reasons(instance), b.reasons[instance]
	b.reasons[instance] &^= reason
	if applies {
		b.reasons[instance] |= reason
	}
	if b.layout.overprovisioning > 0 {
		b.countUnfit(instance, allBefore, b.reasons[instance])
	}
	b.update(instance, before)
}

// Ignore makes some reasons count for nothing until it is called again.
func (b *Balancer) Ignore(reasons Reason) {
	previous := b.ignored
	if reasons == previous {
		return
	}
	b.ignored = reasons
	for instance, all := range b.reasons {
		b.update(instance, all&^previous)
	}
}

func (b *Balancer) update(instance int, before Reason) {
	after := b.Reasons(instance)
	if before == Full {
		b.onlyFull--
	}
	if after == Full {
		b.onlyFull++
	}
	if (before == 0) == (after == 0) {
		return
	}
	b.excluded[instance/64] ^= 1 << (instance % 64)
	state := &b.groups[b.layout.groupOf(instance)]
	if after == 0 {
		state.available++
		if b.keepsLevels() {
			state.levels.insert(&b.loads[instance])
		}
	} else {
		state.available--
		if b.keepsLevels() {
			b.loads[instance].unlink()
		}
	}
	b.noteWhole()
}

// AddBusy counts an attempt that begins (1) or ends (-1), where the layout CountsBusy.
func (b *Balancer) AddBusy(instance int, change int32) {
	if !b.keepsLevels() {
		b.busy[instance] += change
		return
	}
	own, levels := &b.loads[instance], &b.first[0].levels
	own.busy += change
	if b.whole == 0 {
		if b.Reasons(instance) != 0 {
			return
		}
		levels = &b.groups[b.layout.groupOf(instance)].levels
	}
	own.unlink()
	levels.insert(own)
}

// Weaken takes a part of an instance's weight away; each choice gives 1 back.
// It acts only where each instance is a group of its own.
func (b *Balancer) Weaken(instance, parts int) {
	if g := b.layout.groupOf(instance); b.layout.groups[g].Size == 1 {
		b.groups[g].weight = max(0, b.groups[g].weight-b.layout.groups[g].Weight/parts)
	}
}

// nextAvailable returns the first instance of a group that is left, from an offset on and round the end.
func (b *Balancer) nextAvailable(g, offset int) int {
	group := &b.layout.groups[g]
	instance := group.first + offset
	if b.groups[g].available == group.Size {
		return instance
	}
	for {
		free := ^b.excluded[instance/64] >> (instance % 64)
		instance += min(bits.TrailingZeros64(free), 64-instance%64)
		switch {
		case instance >= group.first+group.Size:
			instance = group.first
		case free != 0:
			return instance
		}
	}
}

// Pick chooses an instance, or None. Backups come in only when no other is left, unless the layout spills early.
func (b *Balancer) Pick(key uint32, random *sim.Stream) int {
	switch lone, size := &b.first[0], int(b.whole); {
	case size == 1:
		return 0
	case size == 0:
	case b.strategy == leastBusy:
		return lone.levels.least()
	case b.strategy == roundRobin || b.strategy == ordered:
		return lone.pass(lone.cursor, size)
	}
	return b.pickAny(key, random)
}

// Likely returns what Pick would, where that needs neither a key nor a draw, or else None. It chooses nothing.
func (b *Balancer) Likely() int {
	switch lone := &b.first[0]; {
	case b.whole == 0:
	case b.strategy == leastBusy && b.whole > 1:
		return lone.levels.least()
	case b.strategy == roundRobin || b.strategy == ordered || b.whole == 1:
		return lone.cursor
	}
	return None
}

//go:noinline
func (b *Balancer) pickAny(key uint32, random *sim.Stream) int {
	if b.layout.size == 1 {
		return b.groups[0].available - 1
	}
	if b.held != None && b.Reasons(b.held)&^Tried == 0 {
		return b.held
	}
	backups := b.spills(random)
	instance := b.pickAmong(backups, key, random)
	if instance == None {
		instance = b.pickAmong(!backups, key, random)
	}
	b.Hold(instance)
	return instance
}

// Hold makes a balancer that stays with one instance stay with this one.
func (b *Balancer) Hold(instance int) {
	if b.layout.stays {
		b.held = instance
	}
}

// Release lets such a balancer choose afresh, if it stays with this instance.
func (b *Balancer) Release(instance int) {
	if b.held == instance {
		b.held = None
	}
}

// After chooses from the first target after an instance's that has one left, going round, or None.
func (b *Balancer) After(instance int) int {
	from := b.layout.groupOf(instance)
	for step := range b.groups {
		if g := (from + 1 + step) % len(b.groups); b.groups[g].available > 0 {
			return b.rotate(g)
		}
	}
	return None
}
