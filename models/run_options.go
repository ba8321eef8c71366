package models

import (
	"fmt"

	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/sim"
)

// Options says which replication to run and what to record. Only Run and Until change the outcome.
type Options struct {
	// Run is the number of the replication, from 0.
	Run int
	// Detailed adds gauges and latency quantiles to the series. Counts are always there.
	Detailed bool
	Limits   Limits
	// Workspace, if set, holds the run and its result.
	Workspace *Workspace
	// Watch, if set, is called at the end of each interval with the series so far
	// and the number of requests then in progress anywhere. False ends the run.
	Watch func(run *result.Run, now sim.Time, backlog int64) bool
	// Until, if set, is at least the scenario's duration. The run goes on to then, with the load held level
	// and no new fault. It has no drain and no timings, and its series has one interval: what it tells is in its Course.
	Until sim.Time
	// Look, if set, is called at the end of the first slice of the Course. It returns the time from which it
	// is to be called again, or 0 to end the run.
	Look func(run *result.Run) (again sim.Time)

	// forceGeneral takes every request off the short cuts in flags.go, so that tests can compare the two.
	forceGeneral bool
	// asIfLarge parks waiters however few they are, and looks ahead, also for tests.
	asIfLarge bool
}

// Limits stop a runaway. A zero field means its default.
type Limits struct {
	// StepsAtOnce bounds the steps and attempts at one instant, beyond those in progress.
	StepsAtOnce int64
	// AttemptsPerRequest bounds all attempts over all requests started.
	AttemptsPerRequest int64
	// Memory bounds the bytes in one run's records.
	Memory int64
}

// The default limits.
const (
	DefaultStepsAtOnce        = 10_000_000
	DefaultAttemptsPerRequest = 1_000_000
	DefaultMemory             = 2 << 30
)

// Limit names one of Limits.
type Limit string

// The limits, as a LimitError spells them.
const (
	LimitStepsAtOnce        Limit = "steps and attempts at one instant"
	LimitAttemptsPerRequest Limit = "attempts for each request"
	LimitMemory             Limit = "bytes of memory"
)

// LimitError reports a run that was stopped at a limit. It has no result.
type LimitError struct {
	Limit Limit
	Value int64
	// Node is the path of the node that was busiest or held the most.
	Node string
	// Link is the path of the link whose retries do not end, if that is the cause.
	Link string
	Time sim.Time
}

func (e *LimitError) Error() string {
	subject := e.Node
	if e.Link != "" {
		subject = e.Link + " retries without end, and"
	}
	return fmt.Sprintf("stopped at %s of simulated time: %s passed the limit of %d %s", e.Time, subject, e.Value, e.Limit)
}

// Pick chooses the request that Trace follows.
type Pick struct {
	// Client limits the choice to one client's requests.
	Client string
	// From leaves out requests that started earlier.
	From sim.Time
	// Worst takes the request that fared worst: unfinished, else failed, else any;
	// and among those the slowest. Otherwise it is the first.
	Worst bool
}
