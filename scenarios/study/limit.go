package study

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/pileup-sim/pileup/models"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/scenarios"
	"github.com/pileup-sim/pileup/scenarios/study/internal/boundary"
)

// question asks how large something may grow before runs begin to fail.
type question struct {
	// name tells the question from the others of its study, so that an interrupted one need not make its runs again. It may be empty.
	name string
	// Sizes go from one to the other, both above 0. A larger size is the worse.
	from, upTo float64
	// enough, unless 0, is a size beyond which it does not matter where the limit is.
	enough float64
	// at gives the scenario for a size.
	at func(size float64) (*spec.Scenario, error)
	// A run fails if it breaks one of the checks or, with none, if it does not survive. None may be relative to base.
	checks []scenarios.Check
	// risk is the chance of failing at which the limit stands. 0 means the searcher's.
	risk float64
	// fails, if set, makes and judges a run in place of that.
	fails func(scenario *spec.Scenario, size float64, number int) (bool, error)
	// runs is the most to spend. 0 means what the scenario's runs ask for.
	runs int
	// sliced lets a large system be cut down to the clients that its faults reach. The asker then answers for the others.
	sliced bool
	// sharp is set if chance has next to no part in a run at upTo.
	sharp bool
	// task is told of each run, and soFar, if set, of each estimate of the limit.
	task  *task
	soFar func(size float64)
}

// findLimit is the one search for a limit. The Low of its answer is the safe end, which is the value to name.
func (s *searcher) findLimit(ctx context.Context, q question) (boundary.Answer, error) {
	const mostRungs = 8
	middle, err := q.at(boundary.Round(math.Sqrt(q.from * q.upTo)))
	if err != nil {
		return boundary.Answer{}, err
	}
	runs, thrifty := runsForChance(middle), s.takesShortCut(isDear(middle))
	if thrifty { // it is as precise with fewer
		runs = runs * 7 / 8
	}
	runs = cmp.Or(q.runs, runs)
	search := boundary.Chance{
		Low: q.from, High: q.upTo, Enough: q.enough, Rungs: min(mostRungs, runs/3), Risk: cmp.Or(q.risk, s.risk),
		Runs: runs, Precision: boundary.Precision(effort(middle)), Thrifty: thrifty, Sharp: q.sharp, SoFar: q.soFar,
		Try: func(size float64, number int) (boundary.Trial, error) {
			try := func() (boundary.Trial, error) { return s.try(ctx, q, size, number) }
			if q.name == "" {
				return try()
			}
			return remember(s.journal, fmt.Sprint(q.name, " at ", size, " in run ", number), try)
		},
	}
	return search.Find()
}

// try makes one run at a size.
func (s *searcher) try(ctx context.Context, q question, size float64, number int) (boundary.Trial, error) {
	defer q.task.step()
	scenario, err := q.at(size)
	focus := everything
	if q.sliced {
		focus = nil
	}
	switch {
	case err != nil:
		return 0, err
	case q.fails != nil:
		failed, err := q.fails(scenario, size, number)
		return boundary.FailedIf(failed), err
	case len(q.checks) == 0:
		f, err := s.forecast(ctx, scenario, focus, number)
		if f.Verdict == result.Healthy {
			return boundary.Unharmed, err
		}
		return boundary.FailedIf(!f.Survived()), err
	case forecastsTell(q.checks):
		f, err := s.forecastFor(ctx, q.checks, scenario, focus, number)
		return boundary.FailedIf(slices.ContainsFunc(q.checks, func(c scenarios.Check) bool { return !c.HoldsVerdict(f.Verdict, "") })), err
	}
	p := newPlan(scenario, q.checks)
	if !slices.ContainsFunc(q.checks, isOfFate) {
		p.rule = p.rule.Cursory()
	}
	run, err := s.once(ctx, p, number)
	if err != nil {
		return 0, err
	}
	return boundary.FailedIf(len(result.FailedChecks(run.checks("", nil))) > 0), nil
}

// forecastsTell reports whether checks ask only for the verdict of the whole, and allow neither stuck nor failing.
func forecastsTell(checks []scenarios.Check) bool {
	return !slices.ContainsFunc(checks, func(c scenarios.Check) bool {
		return !isOfEachRun(&c) || c.Owner != nil || c.HoldsVerdict(result.Stuck, "") || c.HoldsVerdict(result.Failing, "")
	})
}

// once makes one whole run.
func (s *searcher) once(ctx context.Context, p *plan, number int) (*totals, error) {
	return inSlot(ctx, s, func() (*totals, error) {
		sum := newTotals(p)
		_, err := s.judge(ctx, p, models.Options{Run: number, Detailed: p.detailed}, sum.add)
		return sum, err
	})
}
