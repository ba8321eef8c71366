package study

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/scenarios"
	"github.com/pileup-sim/pileup/scenarios/internal/capacity"
	"github.com/pileup-sim/pileup/scenarios/study/internal/lattice"
)

// marginOf finds how much more load settings take, which are known to pass with the tuner's headroom.
func (t *tuner) marginOf(ctx context.Context, point lattice.Point) (result.Advice, error) {
	return remember(t.journal, "margin"+point.Key(), func() (result.Advice, error) {
		variant, err := t.resolve(point)
		if err != nil {
			return result.Advice{}, err
		}
		advice, err := t.findMargin(ctx, underLoad(variant.Scenario, t.saved.Load))
		if err != nil {
			return advice, fmt.Errorf("the margin of %s: %w", t.choices(point), err)
		}
		return advice, nil
	})
}

func (t *tuner) findMargin(ctx context.Context, s *spec.Scenario) (result.Advice, error) {
	const farthest, pastCeiling = 4, 1.2
	if math.IsInf(mostLoad(s), 1) {
		return result.Advice{}, nil
	}
	known := 1 + t.headroom
	ceiling, _ := capacity.Of(s).Ceiling()
	if hasUsers(s) { // they wait in line, and overload nothing
		ceiling = math.Inf(1)
	}
	most := max(known, min(farthest*known, pastCeiling*max(ceiling, known), mostLoad(s)))
	safe, err := t.carriedBeyondFaults(ctx, s, known, most)
	if err == nil {
		safe, err = t.passingLoad(ctx, s, known, safe)
	}
	if err == nil && t.mayBeLucky(s) {
		safe, err = t.calmLoad(ctx, s.Afresh(), known, safe)
	}
	return result.Advice{Margin: new(result.Round(safe-1, 3)), MarginIsAtLeast: safe == most}, err
}

// passingLoad lowers a load until every check passes.
func (t *tuner) passingLoad(ctx context.Context, s *spec.Scenario, least, load float64) (float64, error) {
	for _, q := range t.marginQuestions() {
		if load <= least {
			break
		}
		q.from, q.upTo, q.task, q.sliced = least, load, t.task, true
		q.at = func(factor float64) (*spec.Scenario, error) { return underLoad(s, factor), nil }
		answer, err := t.findLimit(ctx, q)
		if err != nil {
			return 0, err
		}
		if answer.Outcome != result.NoneFound {
			load = answer.Low
		}
	}
	return load, nil
}

// calmLoad is passingLoad for a system without triggers. It saves the search where one run leaves no doubt.
func (t *tuner) calmLoad(ctx context.Context, calm *spec.Scenario, least, load float64) (float64, error) {
	f, err := t.forecast(ctx, underLoad(calm, load), everything, 0)
	if err != nil || isClearlyWell(&f.Fate, calm) {
		return load, err
	}
	return t.passingLoad(ctx, calm, least, load)
}

// carriedBeyondFaults lowers a load until it strains none of the clients that a search on the slice around the faults leaves out.
func (t *tuner) carriedBeyondFaults(ctx context.Context, s *spec.Scenario, least, load float64) (float64, error) {
	const step = 0.94
	cut := t.sliceOf(underLoad(s, load), nil)
	for ; cut != nil && load > least; load *= step {
		strained, err := t.strainedIn(ctx, underLoad(calmed(s, openRate(s), 1), load), cut)
		if err != nil || len(strained) == 0 {
			return load, err
		}
	}
	return max(load, least), nil
}

// marginQuestions holds verdicts to the risk. A check of a figure is about its mean, and so fails once half of the runs do.
func (t *tuner) marginQuestions() (questions []question) {
	const enough, fewest = 50, 4 // runs, and for a dear system so many times the scenario's
	runs := max(enough, fewest*effort(t.variant.Scenario))
	if isDear(t.variant.Scenario) {
		runs = fewest * effort(t.variant.Scenario)
	}
	var verdicts, figures []scenarios.Check
	for i, c := range t.checks {
		switch {
		case t.isSurvival(&t.checks[i]):
			questions = append(questions, question{runs: runs})
		case c.Relative:
		case c.Subject == scenarios.SubjectVerdict || c.Subject == scenarios.SubjectVerdictShare:
			verdicts = append(verdicts, c)
		default:
			figures = append(figures, c)
		}
	}
	if verdicts != nil {
		questions = append(questions, question{checks: verdicts, runs: runs})
	}
	if figures != nil {
		questions = append(questions, question{checks: figures, risk: 0.5, runs: runs})
	}
	return questions
}

// advise gives a trial its margin.
func (t *tuner) advise(ctx context.Context, trial *result.Trial, point lattice.Point) (err error) {
	advice, known := t.margins[point.Key()]
	if !known {
		advice, err = t.marginOf(ctx, point)
		t.margins[point.Key()] = advice
	}
	trial.Margin, trial.MarginIsAtLeast = advice.Margin, advice.MarginIsAtLeast
	return err
}

// addTolls says what the clients pay under a trial's settings: with the faults, and with none.
func (t *tuner) addTolls(ctx context.Context, trial *result.Trial, point lattice.Point) error {
	const calmRuns = 2
	trial.Toll = tollOf(trial.Mean)
	variant, err := t.resolve(point)
	if err != nil || !slices.ContainsFunc(variant.Scenario.Faults, func(f spec.Fault) bool { return f.Enabled }) {
		return err
	}
	trial.CalmToll, err = remember(t.journal, "calm"+point.Key(), func() (*result.Toll, error) {
		calm, err := variant.With(withoutFaults(variant.Scenario)...)
		if err != nil {
			return nil, err
		}
		sum, err := t.replicate(ctx, calm, true, t.jobs, t.confirming.first, min(calmRuns, t.confirming.runs), allRuns)
		if err != nil {
			return nil, err
		}
		return tollOf(sum.mean()), nil
	})
	return err
}

func tollOf(mean result.Tree) *result.Toll {
	var requests, failed, p99 float64
	for _, leaf := range mean {
		if leaf.Path[0] != string(spec.KindClient) || math.IsNaN(leaf.Value.Number) {
			continue
		}
		switch leaf.Path[2:].String() {
		case "requests":
			requests += leaf.Value.Number
		case "failed", "unfinished":
			failed += leaf.Value.Number
		case "latency.p99":
			p99 = max(p99, leaf.Value.Number)
		}
	}
	toll := &result.Toll{Refused: failed / max(requests, 1)}
	if failed < requests {
		toll.P99 = &p99
	}
	return toll
}

// marginSentence is "" where there is no margin to state.
func marginSentence(advice *result.Advice) string {
	switch {
	case advice.Margin == nil:
		return ""
	case advice.MarginIsAtLeast:
		return fmt.Sprintf(" It still passes with %s more load, which is as far as was tried.", result.FormatPercent(*advice.Margin))
	case *advice.Margin < 0.01:
		return " It has no margin: any more load may fail a check, and --headroom 20% would ask for some."
	}
	return fmt.Sprintf(" It takes %s more load before a check may fail.", result.FormatPercent(*advice.Margin))
}
