package models

import (
	"context"
	"errors"

	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/sim"
)

// ErrNoRequest reports that no request fits a Pick.
var ErrNoRequest = errors.New("no request starts at or after that time")

// Trace follows one request through a replication. The request meets exactly
// what it meets in Run. Finding the worst takes a run of its own.
func Trace(ctx context.Context, scenario *spec.Scenario, options Options, pick Pick) (*result.Trace, error) {
	options.Detailed, options.Workspace = false, new(Workspace)
	t := &tracer{pick: pick}
	if pick.Worst {
		if _, err := t.attach(newWorld(scenario, options)).simulateAndLeave(ctx); err != nil {
			return nil, err
		}
		t = &tracer{pick: pick, wanted: t.worst.request}
	}
	if _, err := t.attach(newWorld(scenario, options)).simulate(ctx); err != nil {
		return nil, err
	}
	if len(t.trace.Spans) == 0 {
		return nil, ErrNoRequest
	}
	for i := range t.trace.Spans {
		if t.trace.Spans[i].End < 0 {
			t.close(span(i+1), unfinished)
		}
	}
	return &t.trace, nil
}

// span is a position in the trace, from 1. A record that is not traced has 0.
type span int32

const mostSpans = 5000

// Outcomes that are not causes.
const (
	abandoned  = "abandoned"
	dropped    = "dropped"
	unfinished = "unfinished"
)

func outcomeOf(cause spec.Cause) string {
	if cause == abandonedCause {
		return abandoned
	}
	return cause.String()
}

// requestID names a request the same way in every run of one replication.
type requestID struct {
	client string
	number uint64
}

type tracer struct {
	w      *world
	pick   Pick
	wanted requestID
	worst  struct {
		request requestID
		badness int
		latency sim.Time
	}
	// origins has the request of each ledger in use, for its messages.
	origins map[*ledger]origin
	trace   result.Trace
	visits  []visit
	stalls  map[*instance][]stall
	// others has, for a batch that is handling the messages of other requests, since when.
	others map[span]sim.Time
}

// origin is a request and when it started.
type origin struct {
	requestID
	started sim.Time
}

func originOf(j *job) origin { return origin{requestID{j.node.declared.Name, j.id}, j.arrived} }

func (t *tracer) attach(w *world) *world {
	t.w, w.tracer = w, t
	t.origins, t.stalls, t.others = map[*ledger]origin{}, map[*instance][]stall{}, map[span]sim.Time{}
	return w
}

func (t *tracer) fits(request origin) bool {
	return request.started >= t.pick.From && (t.pick.Client == "" || t.pick.Client == request.client)
}

func (t *tracer) requestStarted(j *job) {
	request := originOf(j)
	if j.ledger != nil {
		t.origins[j.ledger] = request
	}
	if t.wanted == request.requestID || !t.pick.Worst && len(t.trace.Spans) == 0 && t.fits(request) {
		t.trace.Client = request.client
		j.span = t.open(0, result.SpanRequest, &j.node.meter, -1)
	}
}

func (t *tracer) requestEnded(j *job, outcome string) {
	t.close(j.span, outcome)
	badness := requestFailed
	switch outcome {
	case spec.OK.String():
		badness = requestSucceeded
	case unfinished:
		badness = requestUnfinished
	}
	t.consider(originOf(j), badness, t.w.now()-j.arrived)
}

// How badly a request has fared. What its client saw weighs more than what became of its messages.
const (
	requestSucceeded = iota + 1
	messageLate
	messageFailed
	requestFailed
	requestUnfinished
)

// consider makes a request the worst if it has fared worse than all before.
func (t *tracer) consider(request origin, badness int, latency sim.Time) {
	if worst := &t.worst; t.fits(request) && (badness > worst.badness || badness == worst.badness && latency > worst.latency) {
		worst.request, worst.badness, worst.latency = request.requestID, badness, latency
	}
}

// open begins a span now. Past the limit it returns 0, and what lies below is left out.
func (t *tracer) open(parent span, kind result.SpanKind, m *meter, instance int) span {
	return t.append(result.Span{
		Parent: int(parent) - 1, Kind: kind, Path: m.record.Path.String(), Instance: instance, Start: t.w.now().Seconds(), End: -1,
	})
}

func (t *tracer) append(s result.Span) span {
	if _, muted := t.others[span(s.Parent+1)]; muted {
		return 0
	}
	if len(t.trace.Spans) == mostSpans {
		t.trace.Truncated = true
		return 0
	}
	t.trace.Spans = append(t.trace.Spans, s)
	return span(len(t.trace.Spans))
}

func (t *tracer) at(s span) *result.Span { return &t.trace.Spans[s-1] }

func (t *tracer) close(s span, outcome string) {
	if s != 0 {
		t.at(s).End, t.at(s).Outcome = t.w.now().Seconds(), outcome
	}
}

// add records a stretch that ends now, unless it took no time.
func (t *tracer) add(parent span, kind result.SpanKind, start sim.Time) {
	t.stretch(parent, kind, start, t.w.now())
}

func (t *tracer) stretch(parent span, kind result.SpanKind, start, end sim.Time) {
	if above := t.at(parent); end > start {
		t.append(result.Span{
			Parent: int(parent) - 1, Kind: kind, Path: above.Path, Instance: above.Instance, Start: start.Seconds(), End: end.Seconds(),
		})
	}
}

func (t *tracer) backoff(c *call, pause sim.Time) {
	end := t.w.scenario.Duration + t.w.scenario.Drain
	t.stretch(c.span, result.SpanBackoff, t.w.now(), min(t.w.now()+pause, c.total.When(), end))
}

func (t *tracer) callStarted(c *call) {
	kind := result.SpanCall
	if c.uses.has(borrowOnly) {
		kind = result.SpanBorrow
	}
	c.span = t.open(c.span, kind, &c.link.meter, -1)
	if c.span == 0 {
		c.uses &^= traced
	}
}

func (t *tracer) attemptStarted(a *attempt) {
	kind := result.SpanAttempt
	if a != a.call.lead {
		kind = result.SpanHedge
	}
	a.call.made++
	a.span = a.call.span
	if a.uses.has(borrowOnly) {
		return
	}
	a.span = t.open(a.call.span, kind, &a.link.meter, -1)
	if a.span != 0 {
		t.at(a.span).Number = int(a.call.made)
	}
}

func (t *tracer) attemptEnded(a *attempt, cause spec.Cause) {
	if a.stage == attemptConnecting {
		kind := result.SpanConnect
		if a.conn.phase == connResolving {
			kind = result.SpanDNS
		}
		t.add(a.span, kind, a.since)
	}
	if a.route != nil {
		t.at(a.span).Instance = a.instance.number()
	}
	t.at(a.span).Note = whyRefused(a, cause)
	t.close(a.span, outcomeOf(cause))
}

func (t *tracer) jobEnded(j *job, how result.Counter, cause spec.Cause) {
	t.leave(j.span)
	if how == result.Dropped {
		t.close(j.span, dropped)
	} else {
		t.close(j.span, cause.String())
	}
}

// lockEnded records the wait for a lock, or the time for which it was held.
func (t *tracer) lockEnded(step *task, kind result.SpanKind, outcome string) {
	recorded := len(t.trace.Spans)
	t.add(step.job.span, kind, step.mark)
	if len(t.trace.Spans) > recorded {
		t.trace.Spans[recorded].Name, t.trace.Spans[recorded].Outcome = step.step.lock.name, outcome
	}
}

// runEnded adds the stretches that are still going on, since those say where a request is stuck.
func (t *tracer) runEnded() {
	for j := range t.w.allJobs {
		switch {
		case j.span == 0:
		case j.phase == jobQueued:
			t.add(j.span, result.SpanQueue, j.arrived)
		default:
			j.walkTasks(func(step *task) {
				if step.takesTime() {
					step.traceStep()
				} else if step.phase == taskLocking {
					t.lockEnded(step, result.SpanLockWait, "")
				} else if step.lock != nil {
					t.lockEnded(step, result.SpanLock, unfinished)
				}
			})
		}
	}
	t.messagesLeft()
	for len(t.visits) > 0 {
		t.leave(t.visits[0].span)
	}
	for a := range t.w.attempts.All {
		if a.span != 0 && a.stage == attemptWaiting {
			t.add(a.span, result.SpanPoolWait, a.since)
		} else if a.span != 0 {
			t.attemptEnded(a, abandonedCause)
			t.close(a.span, unfinished)
		}
	}
}

// callerLeft marks a job that nobody waits for any more. One that has not arrived has no span yet.
func (t *tracer) callerLeft(s span) {
	if served := t.at(s); served.Kind == result.SpanServe && served.CallerLeft == nil && served.End < 0 {
		now := t.w.now().Seconds()
		served.CallerLeft = &now
	}
}
