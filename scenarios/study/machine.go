package study

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/pileup-sim/pileup/models"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/scenarios/study/internal/slice"
	"github.com/pileup-sim/pileup/scenarios/study/internal/verdict"
	"github.com/pileup-sim/pileup/sim"
)

// machine shares cores and memory among the runs of a study. A run first gets an
// equal part of the memory. If that is too little it is made again alone, with
// all of it, so whether it is stopped does not depend on the number of jobs.
type machine struct {
	jobs   int
	limits models.Limits
	part   int64

	alone sync.RWMutex
	large atomic.Pointer[spec.Scenario] // the last to need more than a part
	// spare holds the workspaces not in use. A core mostly gets back the one that is in its cache.
	spare chan *models.Workspace
}

func newMachine(o Options) *machine {
	cores := runtime.GOMAXPROCS(0)
	m := &machine{jobs: max(1, min(cmp.Or(o.Jobs, cores), cores)), limits: o.Limits}
	m.limits.Memory = min(cmp.Or(m.limits.Memory, models.DefaultMemory), MemoryForRuns())
	m.spare = make(chan *models.Workspace, m.jobs)
	m.leaveRoom(1)
	return m
}

// leaveRoom lowers the jobs for a system so large that its nodes and links fill the
// memory while idle, with their meters, histograms and totals.
func (m *machine) leaveRoom(nodesAndLinks int) {
	const bytesEach = 40 << 10
	m.jobs = max(1, min(m.jobs, int(MemoryForRuns()/bytesEach)/max(1, nodesAndLinks)))
	m.part = min(m.limits.Memory, MemoryForRuns()/int64(m.jobs))
}

// share calls simulate with the limits for one run, a second time if the first had too little memory.
func (m *machine) share(ctx context.Context, s *spec.Scenario, simulate func(models.Limits) error) error {
	err := m.fit(s, simulate)
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		return &RunError{err}
	}
	return nil
}

func (m *machine) fit(s *spec.Scenario, simulate func(models.Limits) error) error {
	if m.large.Load() != s {
		limits := m.limits
		limits.Memory = m.part
		m.alone.RLock()
		err := simulate(limits)
		m.alone.RUnlock()
		if !isOutOfMemory(err) || m.part == m.limits.Memory {
			return err
		}
		m.large.Store(s)
	}
	m.alone.Lock()
	defer m.alone.Unlock()
	runtime.GC() // so that this run reuses the address space of those that were given up
	return simulate(m.limits)
}

func isOutOfMemory(err error) bool {
	stop, ok := errors.AsType[*models.LimitError](err)
	return ok && stop.Limit == models.LimitMemory
}

func (m *machine) run(ctx context.Context, s *spec.Scenario, o models.Options) (run *result.Run, err error) {
	err = m.share(ctx, s, func(limits models.Limits) (err error) {
		o.Limits = limits
		run, err = models.Run(ctx, s, o)
		return err
	})
	return run, err
}

// borrow lends a workspace until the function that it returns is called.
func (m *machine) borrow() (ws *models.Workspace, giveBack func()) {
	select {
	case ws = <-m.spare:
	default:
		ws = new(models.Workspace)
	}
	return ws, func() {
		select {
		case m.spare <- ws:
		default:
		}
	}
}

// judge makes a run of which nothing but the outcome is kept. Its timings are good only during secure.
func (m *machine) judge(ctx context.Context, p *plan, o models.Options, secure func(*outcome)) (*outcome, error) {
	ws, giveBack := m.borrow()
	defer giveBack()
	o.Workspace = ws
	_, judged, err := m.runAndJudge(ctx, p, o)
	if err != nil {
		return nil, err
	}
	secure(judged)
	return judged, nil
}

func (m *machine) runAndJudge(ctx context.Context, p *plan, o models.Options) (*result.Run, *outcome, error) {
	run, err := m.run(ctx, p.scenario, o)
	if err != nil {
		return nil, nil, err
	}
	rule := p.rule
	if len(p.scenario.Uncertain) > 0 { // the rule goes by capacities, which differ from run to run
		rule = verdict.New(p.scenario.Drawn(o.Run))
	}
	fate, err := rule.Judge(run, m.follower(ctx, o.Run))
	if err != nil {
		return nil, nil, err
	}
	return run, p.judge(run, fate), nil
}

// follower makes the runs that the verdict rule asks for, with one run's random streams.
func (m *machine) follower(ctx context.Context, number int) verdict.Simulate {
	return func(s *spec.Scenario, o models.Options) error { return m.follow(ctx, s, number, o, nil) }
}

// follow gives errOverflow for the run of a slice, if there is one, that does not stand for the whole.
func (m *machine) follow(ctx context.Context, s *spec.Scenario, number int, o models.Options, cut *slice.Slice) error {
	ws, giveBack := m.borrow()
	defer giveBack()
	o.Run, o.Workspace = number, ws
	overflows := false
	if look := o.Look; cut != nil {
		o.Look = func(run *result.Run) sim.Time {
			overflows = cut.Overflows(&run.Course)
			if overflows {
				return 0
			}
			return look(run)
		}
	}
	_, err := m.run(ctx, s, o)
	if overflows {
		return errOverflow
	}
	return err
}

func (m *machine) trace(ctx context.Context, s *spec.Scenario, run int, pick models.Pick) (trace *result.Trace, err error) {
	err = m.share(ctx, s, func(limits models.Limits) (err error) {
		trace, err = models.Trace(ctx, s, models.Options{Run: run, Limits: limits}, pick)
		return err
	})
	return trace, err
}
