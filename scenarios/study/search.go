package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pileup-sim/pileup/models"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/scenarios"
)

// DefaultRisk is the chance of not recovering at which a search puts a limit.
const DefaultRisk = 0.05

// searcher runs the trials of several searches at once on one machine.
type searcher struct {
	*machine
	meter   *meter
	risk    float64
	journal *journal
	// tell reports the best answer so far.
	tell      func(answer string)
	shortCuts shortCuts
	slots     chan struct{}
	// failure keeps trials that wait for a slot from starting once one has been stopped.
	failure atomic.Pointer[error]
	// shrinks is set if a trial that needs too much memory only ends the range of its search.
	shrinks bool
}

func newSearcher(o Options, risk float64) (*searcher, error) {
	risk = cmp.Or(risk, DefaultRisk)
	if !(risk >= 0.001 && risk <= 0.9) {
		return nil, fmt.Errorf("a risk of %s is outside 0.1%% to 90%%", result.FormatShare(risk))
	}
	m := newMachine(o)
	s := &searcher{
		machine: m, meter: &meter{report: o.Progress}, risk: risk, slots: make(chan struct{}, m.jobs),
		journal: newJournal(o), tell: o.SoFar, shortCuts: o.shortCuts,
	}
	if s.tell == nil {
		s.tell = func(string) {}
	}
	return s, nil
}

// inSlot does one trial, as soon as a core is free.
func inSlot[T any](ctx context.Context, s *searcher, trial func() (T, error)) (outcome T, err error) {
	s.slots <- struct{}{}
	defer func() { <-s.slots }()
	if err := s.failure.Load(); err != nil {
		return outcome, *err
	}
	outcome, err = trial()
	isForgiven := s.shrinks && isOutOfMemory(err)
	if err != nil && ctx.Err() == nil && !isForgiven {
		s.failure.CompareAndSwap(nil, &err)
	}
	return outcome, cmp.Or(err, ctx.Err())
}

func (s *searcher) simulate(ctx context.Context, scenario *spec.Scenario, o models.Options) (*result.Run, error) {
	return inSlot(ctx, s, func() (*result.Run, error) { return s.run(ctx, scenario, o) })
}

// withoutFaults is the override that disables every fault, if there is one.
func withoutFaults(s *spec.Scenario) []string {
	if len(s.Faults) == 0 {
		return nil
	}
	return []string{"fault.*.enabled=false"}
}

// checkSearchable refuses a variant for which the answer of a search would mean nothing.
func checkSearchable(v *scenarios.Variant, study result.StudyKind) error {
	nodes := v.Scenario.Nodes()
	hasObjective := func(n spec.Node) bool {
		return n.Client != nil && n.Client.SLO != nil || n.Queue != nil && n.Queue.SLO != nil
	}
	if !v.IsSet(spec.Path{"slo"}) && !slices.ContainsFunc(nodes, hasObjective) {
		return fmt.Errorf(`%s needs an explicit slo, since its answer depends on what counts as good: add slo = { latency = "1s", share = "99%%" } to the scenario, or --set slo.latency=1s`, study)
	}
	if !slices.ContainsFunc(nodes, spec.Node.CanSaturate) {
		return fmt.Errorf("nothing in variant %s can saturate, so %s has no limit to find: give a service workers or cores, or a link a pool.size", v.Name, study)
	}
	return nil
}

var errNoVariant = errors.New("no variant was chosen")

func newStudy(kind result.StudyKind, file *scenarios.File) result.Study {
	return result.Study{Format: result.Format, Kind: kind, Title: file.Title}
}

// meter adds up the progress of tasks whose sizes, in runs, are only estimates.
type meter struct {
	report func(share float64)

	mutex       sync.Mutex
	done, total int
}

// task is one part of a meter's total.
type task struct {
	meter *meter
	left  int
}

func (m *meter) task(runs int) *task {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.total += runs
	return &task{m, runs}
}

// step counts one run. A task that outlasts its estimate makes the total grow.
func (t *task) step() {
	t.update(func(m *meter) {
		m.done++
		if t.left > 1 {
			t.left--
		} else {
			m.total++
		}
	})
}

// finish takes what the task did not need off the total.
func (t *task) finish() { t.update(func(m *meter) { m.total, t.left = m.total-t.left, 0 }) }

func (t *task) update(change func(*meter)) {
	m := t.meter
	m.mutex.Lock()
	defer m.mutex.Unlock()
	change(m)
	if m.report != nil && m.total > 0 {
		m.report(float64(m.done) / float64(m.total))
	}
}
