package models_test

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/pileup-sim/pileup/models"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/scenarios"
)

var (
	firstSeed     = flag.Uint64("first-seed", 0, "the first random scenario")
	scenarioCount = flag.Uint64("scenarios", 400, "how many random scenarios to try")
)

func TestRandomScenariosEndConserveAndRepeat(t *testing.T) {
	accepted, failures := uint64(0), 0
	for seed := *firstSeed; seed < *firstSeed+*scenarioCount && failures < 5; seed++ {
		text := randomScenario(seed)
		file, err := scenarios.Parse("random.toml", []byte(text), scenarios.Options{})
		if err != nil {
			t.Logf("seed %d is refused: %v", seed, err)
			continue
		}
		accepted++
		if err := checkProperties(file.Base.Scenario); err != nil {
			failures++
			t.Errorf("-first-seed=%d -scenarios=1: %v", seed, err)
		}
		if *scenarioCount == 1 {
			t.Log(text)
		}
	}
	if failures == 0 && accepted < *scenarioCount/2 {
		t.Errorf("only %d of %d random scenarios were accepted", accepted, *scenarioCount)
	}
}

// These seeds once left a cache fill in a record that was then reused.
func TestRandomScenariosThatFailedOnce(t *testing.T) {
	for _, seed := range []uint64{1422, 4097} {
		file, err := scenarios.Parse("random.toml", []byte(randomScenario(seed)), scenarios.Options{})
		if err == nil {
			err = checkProperties(file.Base.Scenario)
		}
		if err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}

var usedBefore = new(models.Workspace)

// checkProperties relies on Run to check the conservation laws.
func checkProperties(scenario *spec.Scenario) (err error) {
	defer func() {
		if crash := recover(); crash != nil {
			err = fmt.Errorf("%v\n%s", crash, debug.Stack())
		}
	}()
	poisoned, err := models.RunPoisoned(scenario, models.AsIfLarge(models.Options{}))
	if err != nil {
		return err
	}
	detailed, err := models.Run(context.Background(), scenario, models.Options{Detailed: true, Workspace: usedBefore})
	if err != nil {
		return err
	}
	if summary(poisoned) != summary(detailed) {
		return errors.New("a detailed run on reused records, in the workspace of other scenarios, differs from a plain one on fresh records that parks and looks ahead")
	}
	return cmp.Or(models.FindStall(scenario), checkTrace(scenario, detailed))
}

// checkTrace finds the traced request in the untraced run: the worst one lasts as long as its client's slowest of that outcome,
// unless it is the worst for its messages.
func checkTrace(scenario *spec.Scenario, run *result.Run) error {
	trace, err := models.Trace(context.Background(), scenario, models.Options{}, models.Pick{Worst: true, From: scenario.Warmup, Client: "web"})
	if err != nil {
		return err
	}
	for i, span := range trace.Spans {
		if span.Parent >= i || span.End < span.Start {
			return fmt.Errorf("span %d is out of order: %+v", i, span)
		}
	}
	request, web := trace.Spans[0], run.Records[0]
	took, slowest := request.End-request.Start, web.Timings[result.LatencyAll].Quantile(1)
	published := slices.ContainsFunc(trace.Spans, func(s result.Span) bool { return s.Kind == result.SpanMessage })
	if took > slowest+1e-9 || request.Outcome == "ok" && !published && took < slowest-1e-9 {
		return fmt.Errorf("the worst request took %v s and ended %s when traced, but the slowest took %v s", took, request.Outcome, slowest)
	}
	return nil
}

func summary(run *result.Run) string {
	text := fmt.Sprint(run.Course, run.Timeline)
	for _, r := range run.Records {
		text += fmt.Sprint(r.Path, r.Total, r.Series.Counts, r.Series.Failures, r.InstanceArrivals)
		for i := range r.Timings {
			text += fmt.Sprint(r.Timings[i].Mean(), r.Timings[i].Quantile(0.9))
		}
	}
	return text
}
