package study

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/scenarios"
	"github.com/pileup-sim/pileup/scenarios/study/internal/boundary"
	"github.com/pileup-sim/pileup/scenarios/study/internal/verdict"
)

// CapacityOptions says how far a search for capacity goes.
type CapacityOptions struct {
	Options
	// Risk is the chance of not recovering at which the limit stands. 0 means DefaultRisk.
	Risk float64
	// UpTo is the largest factor on the load to try. 0 means 1,000, or less if a run
	// would then hold over 3 million requests, but at least 4.
	UpTo float64
}

// Capacity finds, for each of the file's variants, the load at which it meets its objective
// with no fault, the load at which it does so during its faults, and the load from
// which it recovers after them. The scenario's runs set how precisely.
func Capacity(ctx context.Context, file *scenarios.File, o CapacityOptions) (*result.Capacity, error) {
	s, err := newSearcher(o.Options, o.Risk)
	if err != nil {
		return nil, err
	}
	searches := make([]*capacitySearch, len(file.Variants))
	for i, variant := range file.Variants {
		searches[i], err = newCapacitySearch(s, variant, o.UpTo)
		if err != nil {
			return nil, err
		}
	}
	saved := &result.Capacity{Study: newStudy(result.StudyCapacity, file), Risk: s.risk}
	err = inOrder(ctx, 2*s.jobs, len(searches), func(ctx context.Context, i int) (result.VariantCapacity, error) {
		return remember(s.journal, "capacity of "+searches[i].variant.Name, func() (result.VariantCapacity, error) { return searches[i].find(ctx) })
	}, func(_ int, found result.VariantCapacity) error {
		saved.Variants = append(saved.Variants, found)
		return nil
	})
	if err != nil {
		return nil, err
	}
	saved.Answer, saved.Warnings = capacityAnswer(saved)
	return saved, nil
}

// capacitySearch finds the limits of one variant. Loads are factors on the scenario's own.
type capacitySearch struct {
	*searcher
	variant *scenarios.Variant
	task    *task
	// calm has no faults, and faulty has them.
	calm, faulty *spec.Scenario
	// faultSeconds is for how many seconds after the warmup faults are on, and passes reports that a trigger ends.
	faultSeconds float64
	passes       bool
	most         float64
}

func newCapacitySearch(s *searcher, variant *scenarios.Variant, upTo float64) (*capacitySearch, error) {
	const farthest, mostRequests = 1000, 3e6
	if err := checkSearchable(variant, result.StudyCapacity); err != nil {
		return nil, err
	}
	scenario := variant.Scenario
	if openRate(scenario) == 0 && !hasUsers(scenario) {
		return nil, fmt.Errorf("variant %s has no load to scale: capacity needs a client with a rate or users", variant.Name)
	}
	if upTo != 0 && !(upTo >= 1) {
		return nil, fmt.Errorf("the search begins at the scenario's own load, so it cannot end at %v times that", upTo)
	}
	c := &capacitySearch{searcher: s, variant: variant, calm: calmed(scenario, offeredRate(scenario), 1), faulty: scenario}
	for _, trigger := range scenario.Triggers() {
		if trigger.Fault != nil && trigger.Fault.Lasting() {
			c.faultSeconds += max(0, min(trigger.End, scenario.Duration)-max(trigger.Start, scenario.Warmup)).Seconds()
		}
		c.passes = c.passes || trigger.End < scenario.Duration
	}
	affordable := max(4, mostRequests/(openRate(scenario)*scenario.Duration.Seconds()))
	c.most = max(1, min(cmp.Or(upTo, min(farthest, affordable)), mostLoad(scenario)))
	c.task = s.meter.task(runsForChance(scenario) + 7*effort(scenario) + 4*curveLoads)
	return c, nil
}

func (c *capacitySearch) find(ctx context.Context) (result.VariantCapacity, error) {
	defer c.task.finish()
	var steady, during, recovers *boundary.Answer
	var group errgroup.Group
	group.Go(func() (err error) {
		steady, err = c.steady(ctx)
		if err == nil && c.passes {
			recovers, err = c.recovery(ctx, steady)
		}
		return err
	})
	group.Go(func() (err error) {
		if c.faultSeconds > 0 {
			during, err = c.level(ctx, "during the faults", c.faulty, nil, (*verdict.Rule).DuringFaults, boundary.Level{Low: c.least(c.faultSeconds), Start: 1, High: c.most})
		}
		return err
	})
	found := result.VariantCapacity{Name: c.variant.Name, Title: c.variant.Title}
	err := group.Wait()
	if err == nil {
		capAt(during, steady)
		err = c.report(ctx, &found, steady, during, recovers)
	}
	if err != nil {
		return found, fmt.Errorf("variant %s: %w", found.Name, err)
	}
	return found, nil
}

// least is the smallest load to try on requests counted over some time: with fewer, a share means little.
func (c *capacitySearch) least(seconds float64) float64 {
	const fewest, lowest = 50, 0.001
	if hasUsers(c.calm) {
		return lowest
	}
	return boundary.Round(min(max(fewest/(openRate(c.calm)*seconds), lowest), 0.25))
}

// measure is one of the verdict rule's ways to tell what a run loses.
type measure func(*verdict.Rule, verdict.Simulate) ([]verdict.Loss, error)

// level finds where the mean good rate of a client or queue falls to its objective. No mean meets an
// objective of 100%, so there one bad request loses the whole run, and the risk is what is allowed.
func (c *capacitySearch) level(ctx context.Context, name string, s *spec.Scenario, focus []spec.Path, how measure, search boundary.Level) (*boundary.Answer, error) {
	p, places := newPlan(s, nil), map[string]int{}
	for i, party := range p.judged {
		places[p.owners[party].path[1]] = i
		search.Allowed = append(search.Allowed, cmp.Or(1-p.owners[party].share, c.risk))
	}
	search.Runs, search.RunsForChance, search.Thrifty = effort(s), runsForChance(s)*3/4, c.takesShortCut(isDear(c.faulty))
	search.Affordable = func(factor float64) int { return affordableRuns(underLoad(s, factor)) }
	search.Losses = func(factor float64, number int) ([]float64, error) {
		defer c.task.step()
		var losses []verdict.Loss
		_, err := c.reduced(ctx, underLoad(s, factor), focus, number, func(rule *verdict.Rule, simulate verdict.Simulate) (err error) {
			losses, err = how(rule, simulate)
			return err
		})
		shares := make([]float64, len(p.judged))
		for _, loss := range losses {
			const rounding = 1e-12
			i := places[loss.Name]
			shares[i] = loss.Bad
			if p.owners[p.judged[i]].share == 1 {
				shares[i] = math.Ceil(loss.Bad - rounding)
			}
		}
		return shares, err
	}
	answer, err := remember(c.journal, name+" of "+c.variant.Name, search.Find)
	return &answer, err
}

// capAt holds a limit to the steady one. Above that the system misses its objective, if not in a short fault then soon after.
func capAt(limit, steady *boundary.Answer) {
	if limit == nil || limit.Outcome == result.FailingAlready {
		return
	}
	if limit.Outcome == result.NoneFound || steady.Outcome == result.FailingAlready {
		limit.Outcome = steady.Outcome
	}
	limit.At, limit.Low, limit.High = min(limit.At, steady.At), min(limit.Low, steady.Low), min(limit.High, steady.High)
}

// recovery finds where the chance of not ending well crosses the risk. A load that
// misses the objective with no fault has nothing to recover to, so steady caps it.
func (c *capacitySearch) recovery(ctx context.Context, steady *boundary.Answer) (*boundary.Answer, error) {
	const beyond, depth = 1.1, 64
	if steady.Outcome == result.FailingAlready {
		return &boundary.Answer{Outcome: result.FailingAlready}, nil
	}
	q := question{
		name: "recovery of " + c.variant.Name, sliced: true, from: steady.At / depth, upTo: min(steady.At*beyond, c.most), enough: steady.Low, task: c.task,
		at: func(factor float64) (*spec.Scenario, error) { return underLoad(c.faulty, factor), nil },
		soFar: func(factor float64) {
			c.tell(c.variant.Name + " recovers up to about " + result.FormatFactor(factor) + " its load")
		},
	}
	answer, err := c.findLimit(ctx, q)
	if passed := slices.IndexFunc(answer.Tried, func(t result.Tried) bool { return t.Failed == 0 }); err == nil && answer.NotMonotone && answer.Outcome == result.FailingAlready && passed >= 0 {
		// Too little load can fail too, as when it leaves a cache cold. The question is how much is too much.
		q.from = answer.Tried[passed].Size
		if q.from < steady.At {
			answer, err = c.findLimit(ctx, q)
			answer.NotMonotone = true
		}
	}
	if least := c.least((c.faulty.Duration - c.faulty.Warmup).Seconds()); err == nil && answer.Outcome == result.FailingAlready && !answer.NotMonotone && 2*least < q.from {
		// A warm cache or a leak of workers can put the two limits further apart than the first search reaches.
		q.from, q.upTo = least, q.from*beyond
		answer, err = c.findLimit(ctx, q)
		if answer.Outcome == result.NoneFound {
			answer.Outcome = result.Found
		}
	}
	capAt(&answer, steady)
	return &answer, err
}
