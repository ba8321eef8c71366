package study

import (
	"context"
	"errors"
	"slices"

	"github.com/pileup-sim/pileup/models"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/scenarios"
	"github.com/pileup-sim/pileup/scenarios/study/internal/slice"
	"github.com/pileup-sim/pileup/scenarios/study/internal/verdict"
)

var errOverflow = errors.New("the slice does not stand for the whole system")

// everything is the focus that leaves no client out: the root of the scenario.
var everything = []spec.Path{{}}

// sliceOf is nil where the whole system is to be run.
func (s *searcher) sliceOf(whole *spec.Scenario, focus []spec.Path) *slice.Slice {
	if !s.takesShortCut(isLarge(whole)) {
		return nil
	}
	return slice.Around(whole, focus...)
}

// reduced makes one trial as cheaply as gives the same answer: with no more calm before the first fault than the system needs
// to settle and, if it is large, with only the clients that the faults or the settings in focus affect.
// It returns the scenario that it used.
func (s *searcher) reduced(ctx context.Context, whole *spec.Scenario, focus []spec.Path, number int, trial func(*verdict.Rule, verdict.Simulate) error) (*spec.Scenario, error) {
	return inSlot(ctx, s, func() (*spec.Scenario, error) {
		if cut := s.sliceOf(whole, focus); cut != nil {
			rule := verdict.Hastened(cut.Scenario)
			err := trial(rule, func(scenario *spec.Scenario, o models.Options) error {
				return s.follow(ctx, scenario, number, o, cut)
			})
			if !errors.Is(err, errOverflow) {
				return rule.Scenario(), err
			}
		}
		rule := verdict.Hastened(whole)
		if s.shortCuts == never {
			rule = verdict.New(whole)
		}
		return rule.Scenario(), trial(rule, s.follower(ctx, number))
	})
}

// forecast is the fate of a reduced run.
type forecast struct {
	verdict.Fate
	scenario *spec.Scenario
}

// forecast makes a run for no longer than it takes to know its fate. It does not tell stuck from failing.
func (s *searcher) forecast(ctx context.Context, scenario *spec.Scenario, focus []spec.Path, number int) (forecast, error) {
	return s.forecastFor(ctx, nil, scenario, focus, number)
}

// forecastFor is forecast for checks that forecasts tell. If they ask for a run that is well by its end, one that is not is followed no further.
func (s *searcher) forecastFor(ctx context.Context, checks []scenarios.Check, scenario *spec.Scenario, focus []spec.Path, number int) (f forecast, err error) {
	f.scenario, err = s.reduced(ctx, scenario, focus, number, func(rule *verdict.Rule, simulate verdict.Simulate) (err error) {
		if slices.ContainsFunc(checks, func(c scenarios.Check) bool { return !c.HoldsVerdict(result.Recovering, "") }) {
			rule = rule.ByTheEnd()
		}
		f.Fate, err = rule.Forecast(simulate)
		return err
	})
	if err == nil && len(f.scenario.Clients) < len(scenario.Clients) {
		f.GoodRate = 1 - (1-f.GoodRate)*openRate(f.scenario)/openRate(scenario)
	}
	return f, err
}

// foresee is the verdict of a forecast that tells failing from stuck, as the verdict rule does: by a fresh start at the same load.
func (s *searcher) foresee(ctx context.Context, scenario *spec.Scenario, focus []spec.Path, number int) (result.Verdict, error) {
	f, err := s.forecast(ctx, shortIfCalm(scenario, 1), focus, number)
	if err != nil || f.Survived() || f.Verdict == result.Failing {
		return f.Verdict, err
	}
	if len(scenario.Triggers()) == 0 || scenario.FaultTimes().StillOn {
		if f.Verdict == result.Stuck {
			return result.Failing, nil
		}
		return f.Verdict, nil
	}
	fresh, err := s.forecast(ctx, shortIfCalm(f.scenario.Afresh(), glance), everything, number)
	if !fresh.Survived() {
		return result.Failing, err
	}
	return f.Verdict, err
}

// shortIfCalm shortens a large scenario in which nothing ever changes, to a share of a steady trial.
func shortIfCalm(s *spec.Scenario, share float64) *spec.Scenario {
	if len(s.Triggers()) > 0 {
		return s
	}
	return calmed(s, offeredRate(s), share)
}

// recovers reports whether a run is well at the end, or gets well within slo.recovery.
func (s *searcher) recovers(ctx context.Context, scenario *spec.Scenario, number int) (bool, error) {
	f, err := s.forecast(ctx, scenario, nil, number)
	return f.Survived(), err
}

// verdictOnly drops the verdicts of single clients, since a slice has other clients than the whole.
func verdictOnly(f verdict.Fate) verdict.Fate {
	f.Verdicts, f.Recoveries = nil, nil
	return f
}
