package models

import (
	"cmp"

	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
)

// A batch is one delivery, and one job at the consumer, which runs its steps once for each message. The messages
// are kept in a ledger of the batch's own, so that they last for as long as any job still works through them.

// takeBatch moves the oldest stored messages into a batch, and returns the envelope of its delivery.
func (b *broker) takeBatch() envelope {
	l := b.node.w.ledgers.Get()
	l.hold()
	for b.stored.Len() > 0 && len(l.batch) < int(b.node.settings.Batch) {
		e := b.stored.PopFront()
		e.ledger.hold()
		l.batch = append(l.batch, e)
	}
	// The delivery is given up only once its newest message has expired.
	whole := l.batch[len(l.batch)-1]
	whole.ledger = l
	for i := range l.batch {
		whole.span = cmp.Or(l.batch[i].span, whole.span)
	}
	return whole
}

// envelopes yields each message of a delivery.
func (m *message) envelopes(yield func(*envelope) bool) {
	if !m.ledger.isBatch() {
		yield(&m.envelope)
		return
	}
	for i := range m.ledger.batch {
		if !yield(&m.ledger.batch[i]) {
			return
		}
	}
}

func (l *ledger) isBatch() bool { return l != nil && len(l.batch) > 0 }

// batchRoutine is the only step of a job that handles a batch. The root task's stage counts the messages.
var batchRoutine = &step{action: doBatch}

// ownLedger returns the ledger of the request, or of the message in hand.
func (j *job) ownLedger() *ledger {
	if j.ledger.isBatch() {
		return j.ledger.batch[j.root.stage].ledger
	}
	return j.ledger
}

// handleMessage runs the steps of the message in hand.
func (t *task) handleMessage() {
	j := t.job
	e := &j.ledger.batch[t.stage]
	own := j.w.opBits | rankBits | keyBits | nonIdempotent
	j.traits, j.id = j.traits&^own|e.traits&own, e.id
	if j.span != 0 {
		j.w.tracer.messageBegan(j, e.span != 0)
	}
	t.spawn(j.node.routineFor(j.op()), 0)
}

// messageHandled concludes a message that is not the batch's last, and counts the next as an arrival.
func (t *task) messageHandled() spec.Cause {
	j := t.job
	cause := j.conclude(spec.OK)
	if cause == spec.OK {
		j.node.count(j.cohort(), result.Completed)
		j.instance.countArrival(j.traits)
		t.stage++
	}
	return cause
}
