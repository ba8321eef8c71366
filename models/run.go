package models

import (
	"context"
	"fmt"
	"runtime"

	"github.com/pileup-sim/pileup/models/internal/resource"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/sim"
)

// Run simulates one replication of a validated scenario. It fails with the
// context's error, with a *LimitError, or if a conservation law is broken.
func Run(ctx context.Context, scenario *spec.Scenario, options Options) (*result.Run, error) {
	return newWorld(scenario, options).simulateAndLeave(ctx)
}

func (w *world) simulateAndLeave(ctx context.Context) (*result.Run, error) {
	run, err := w.simulate(ctx)
	isLarge := w.recordBytes() > largeRun
	if ws := w.options.Workspace; ws != nil && err == nil {
		ws.leave()
	} else if ws != nil {
		*ws = Workspace{} // it may hold all the memory that the run was allowed
	}
	if isLarge {
		runtime.GC() // or the next run would grow beside the garbage of this one
	}
	return run, err
}

// largeRun is the bytes in the records of a run that is worth a collection.
const largeRun = 128 << 20

// world is the state of one run.
type world struct {
	engine sim.Engine
	// opened counts the requests, jobs and messages in progress anywhere.
	opened [numCohorts]int64
	// period is the cohort of a request that starts now.
	period cohort

	// A job keeps the records of its last call, so those of nodes that make none are kept apart.
	jobs, leafJobs resource.FreeList[job]
	tasks          resource.FreeList[task]
	calls          resource.FreeList[call]
	attempts       resource.FreeList[attempt]
	conns          resource.FreeList[conn]
	leases         resource.FreeList[lease]
	ledgers        resource.FreeList[ledger]
	lookups        resource.FreeList[lookup]
	fills          resource.FreeList[fill]
	locks          resource.FreeList[lock]
	locksInUse     map[lockID]*lock
	messages       resource.FreeList[message]
	parked         resource.FreeList[parked]
	// parkAt is the number of jobs at which waiters are next parked.
	parkAt   int
	thinkers resource.FreeList[thinker]

	// scenario is the one written, made longer if the options say so.
	scenario, written *spec.Scenario
	options           Options
	nodes             []*node
	links             []*link // the hidden ones too
	meters            []*meter
	outcomes          []*outcomes
	faults            []*fault
	caches            []*instance
	scratchFaults     []*fault // for caller.faults
	nameTable
	recorder
	runLimits
	tracer *tracer
	ahead  lookahead
	// postponed counts the timers that hung instances have put off.
	postponed sim.Time
}

func (w *world) now() sim.Time { return w.engine.Now() }

// allJobs yields every job's record, in use or not.
func (w *world) allJobs(yield func(*job) bool) {
	for _, list := range [...]*resource.FreeList[job]{&w.jobs, &w.leafJobs} {
		for j := range list.All {
			if !yield(j) {
				return
			}
		}
	}
}

// enter and exit count a request or a message that comes into being, and that ceases to be.
func (w *world) enter(t traits) { w.opened[t.cohort()]++ }
func (w *world) exit(t traits)  { w.opened[t.cohort()]-- }

// open is how many are in progress. Probes never keep a run going.
func (w *world) open() int64 { return w.opened[measured] + w.opened[warmingUp] }

func (w *world) stream(path spec.Path, purpose string) *sim.Stream {
	return sim.NewStream(w.scenario.Seed, w.options.Run, path.String(), purpose)
}

func (w *world) simulate(ctx context.Context) (*result.Run, error) {
	if err := w.checkLimits(ctx); err != nil {
		return nil, err
	}
	w.startCourse()
	w.start()
	for w.now() < w.scenario.Duration {
		for next := w.nextCut(); !w.runEvents(next); {
			if err := w.checkProgress(ctx); err != nil {
				return nil, err
			}
		}
		if err := w.checkLimits(ctx); err != nil {
			return nil, err
		}
		if !w.cut() {
			w.run.Interrupted = true
			break
		}
	}
	if err := w.drain(ctx); err != nil {
		return nil, err
	}
	if w.tracer != nil {
		w.tracer.runEnded()
	}
	census := w.countUnfinished()
	if w.tracer != nil { // it has no use for figures
		return w.run, nil
	}
	w.closeRecords()
	if err := w.checkConservation(census); err != nil {
		return nil, fmt.Errorf("a fault in pileup, with seed %d and run %d: %w", w.scenario.Seed, w.options.Run, err)
	}
	return w.run, nil
}

func (w *world) drain(ctx context.Context) error {
	end := w.scenario.Duration + w.scenario.Drain
	for events := 1; w.open() > 0 && !w.run.Interrupted && !w.engine.Run(end, 1); events++ {
		if events%eventsPerCheck == 0 {
			if err := w.checkProgress(ctx); err != nil {
				return err
			}
		}
	}
	return w.checkLimits(ctx)
}
