package models

import (
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/sim"
)

// cohort says where a request and all that it causes are counted.
type cohort uint8

const (
	measured   cohort = iota // in totals and series
	warmingUp                // in series only
	overhead                 // nowhere: probes, and what a pool does by itself
	numCohorts = 4           // a power of two, so that a mask replaces the bounds check
)

// traits travel down the chain with a request: from the lowest bits, its cohort,
// four marks, its epoch, its operation, its rank and its key. They are one word, so that they copy at once.
type traits uint64

const (
	// retried marks what has a retry or a hedge somewhere above it.
	retried traits = numCohorts << iota
	nonIdempotent
	// The last two are used by orphans only.
	holdsSlot
	skipped

	epochShift, rankShift, keyShift = 6, 24, 32
	rankBits                        = traits(0xff) << rankShift
	keyBits                         = traits(0xffffffff) << keyShift
	// The epoch and the operation share these, as epochs lays down.
	sharedWidth = rankShift - epochShift
	sharedBits  = traits(1<<sharedWidth-1) << epochShift
)

func (t traits) cohort() cohort { return cohort(t % numCohorts) }
func (t traits) rank() int      { return int(uint8(t >> rankShift)) }
func (t traits) key() uint32    { return uint32(t >> keyShift) }

// requestContext is what a job hands to its calls, and a call to its jobs, beside the traits. Most have none.
type requestContext struct {
	deadline sim.Time
	// id tells apart the steps below one request; a retry keeps it.
	id     uint64
	ledger *ledger
	span   span
}

var noContext = requestContext{deadline: sim.Forever}

// abandonedCause is the outcome of something that its owner has given up. No figure counts it.
const abandonedCause = spec.NamedCauses

// answer is how a job, an attempt or a call ended: from the lowest bits, its cause, two
// marks, and the number of the cache instance that looked the key up, if one did.
type answer uint64

const (
	degraded answer = 1 << (16 + iota)
	hit

	causeBits, cacheShift = degraded - 1, 32
)

func (a answer) cause() spec.Cause { return spec.Cause(a) }

func (a answer) with(cause spec.Cause) answer { return a&^causeBits | answer(cause) }

// ledger counts the completions below one request, to find duplicates.
type ledger struct {
	holders     int
	completions map[completion]int
	// batch is set in the ledger of a delivery of several messages, and holds theirs.
	batch []envelope
}

type completion struct {
	at *node
	id uint64
}

func (l *ledger) hold() {
	if l != nil {
		l.holders++
	}
}

func (w *world) releaseLedger(l *ledger) {
	l.holders--
	if l.holders == 0 {
		for i := range l.batch {
			w.releaseLedger(l.batch[i].ledger)
		}
		l.batch = l.batch[:0]
		clear(l.completions)
		w.ledgers.Put(l)
	}
}

// firstTries is 1 for a request with no retry or hedge above it, and otherwise 0.
func (t traits) firstTries() int64 {
	if t&retried != 0 {
		return 0
	}
	return 1
}
