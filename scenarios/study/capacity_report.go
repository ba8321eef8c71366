package study

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pileup-sim/pileup/models"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/scenarios/study/internal/boundary"
	"github.com/pileup-sim/pileup/scenarios/study/internal/verdict"
)

// curveLoads is how many evenly spaced loads the curve has, beside those at its limits.
const curveLoads = 10

// glance is the share of a steady trial that does for a point of the curve.
const glance = 0.2

// report turns the answers into rates, and adds the bottleneck and the curve.
func (c *capacitySearch) report(ctx context.Context, found *result.VariantCapacity, steady, during, recovers *boundary.Answer) (err error) {
	found.Rate, err = c.rate(ctx, 1)
	if err != nil {
		return err
	}
	found.Steady, err = c.limit(ctx, steady, withoutFaults(c.faulty))
	if err != nil {
		return err
	}
	found.DuringFault, err = c.limit(ctx, during, nil)
	if err != nil {
		return err
	}
	found.Recovers, err = c.limit(ctx, recovers, nil)
	if err != nil {
		return err
	}
	atLimit := underLoad(c.calm, steady.At)
	if steady.Outcome == result.FailingAlready {
		atLimit = c.calm
	}
	atLimit = calmed(atLimit, offeredRate(atLimit), 2*glance)
	run, err := c.simulate(ctx, atLimit, models.Options{Detailed: true})
	if err != nil {
		return err
	}
	found.Bottleneck, found.Resource = bottleneck(atLimit, run)
	factors := c.curveFactors(steady, during, recovers)
	return inOrder(ctx, c.jobs, len(factors), func(ctx context.Context, i int) (result.LoadPoint, error) {
		return c.loadPoint(ctx, factors[i])
	}, func(_ int, point result.LoadPoint) error {
		found.Curve = append(found.Curve, point)
		return nil
	})
}

// rate is the requests a second at a load. That of users depends on how they are served, so it takes a run.
func (c *capacitySearch) rate(ctx context.Context, factor float64) (float64, error) {
	s := underLoad(c.calm, factor)
	if !hasUsers(s) {
		return openRate(s), nil
	}
	started, _, err := c.sustainedRates(ctx, s, 0)
	return started, err
}

// sustainedRates makes one run without faults, and gives its clientRates.
func (c *capacitySearch) sustainedRates(ctx context.Context, s *spec.Scenario, number int) (started, good float64, err error) {
	defer c.task.step()
	losses, err := inSlot(ctx, c.searcher, func() ([]verdict.Loss, error) { return verdict.Hastened(s).Sustained(c.follower(ctx, number)) })
	started, good = clientRates(s, losses)
	return started, good, err
}

// faultyGoodputs makes one run with the faults, and gives the good requests a second while they are on and, if one ends, at its end.
func (c *capacitySearch) faultyGoodputs(ctx context.Context, s *spec.Scenario, number int) (during, after float64, err error) {
	defer c.task.step()
	var atTheEnd []verdict.Loss
	whileOn, err := inSlot(ctx, c.searcher, func() (whileOn []verdict.Loss, err error) {
		rule, simulate := verdict.Hastened(s), c.follower(ctx, number)
		if !c.passes {
			return rule.DuringFaults(simulate)
		}
		whileOn, atTheEnd, err = rule.Aftermath(simulate)
		return whileOn, err
	})
	_, during = clientRates(s, whileOn)
	_, after = clientRates(s, atTheEnd)
	return during, after, err
}

// clientRates gives the requests, and the good ones, that all clients start a second.
func clientRates(s *spec.Scenario, losses []verdict.Loss) (started, good float64) {
	for _, loss := range losses[:min(len(losses), len(s.Clients))] {
		started, good = started+loss.Started, good+loss.Good
	}
	return started, good
}

func (c *capacitySearch) limit(ctx context.Context, answer *boundary.Answer, overrides []string) (*result.Limit, error) {
	if answer == nil {
		return nil, nil
	}
	limit := &result.Limit{Outcome: answer.Outcome, NotMonotone: answer.NotMonotone, Runs: answer.Runs}
	if answer.Outcome == result.FailingAlready {
		return limit, nil
	}
	limit.Factor = boundary.Round(answer.Low)
	limit.Overrides = append(loadOverrides(c.calm, limit.Factor), overrides...)
	limit.Command = c.variant.Command(limit.Overrides...)
	var rates [2]float64
	for i, factor := range []float64{limit.Factor, answer.High} {
		var err error
		rates[i], err = c.rate(ctx, factor)
		if err != nil {
			return nil, err
		}
	}
	limit.Rate, limit.Low, limit.High = rates[0], rates[0], slices.Max(rates[:])
	return limit, nil
}

// bottleneck finds what is fullest. A worker or a connection is held while the callee
// works, so callers of a full node look full too: of those near the top, it takes the last in call order.
func bottleneck(s *spec.Scenario, run *result.Run) (path, resource string) {
	const nearly = 0.9
	type use struct {
		path, resource string
		share          float64
	}
	totals := map[string]*result.Tally{}
	for _, record := range run.Records {
		totals[record.Path.String()] = &record.Total
	}
	var uses []use
	fullest := 0.0
	add := func(path spec.Path, resource string, used, limit float64) {
		if limit > 0 && limit < float64(spec.Unlimited) {
			uses, fullest = append(uses, use{path.String(), resource, used / limit}), max(fullest, used/limit)
		}
	}
	for _, node := range spec.CallOrder(s.Nodes()) {
		if service, t := node.Service, totals[node.Path().String()]; service != nil {
			instances := max(t.Means[result.Instances], 1)
			if service.RateLimit != nil {
				add(node.Path(), "rate limit", float64(t.Counts[result.Arrivals])/t.Seconds, float64(service.RateLimit.Rate)*instances)
			}
			if service.Adaptive != nil {
				add(node.Path(), "adaptive limit", t.Means[result.Busy], float64(service.Adaptive.Max)*instances)
			}
			if node.Queue != nil {
				add(node.Path(), "concurrency", min(t.Means[result.Depth], float64(node.Queue.Concurrency)), float64(node.Queue.Concurrency))
			}
			add(node.Path(), "connections", t.Means[result.Connections], float64(service.Connections.Max)*instances)
			add(node.Path(), "workers", t.Means[result.Busy], t.Means[result.WorkerLimit])
			add(node.Path(), "cores", t.Means[result.CoresBusy], t.Means[result.CoreLimit])
		}
		for _, link := range node.Links() {
			t := totals[node.LinkPath(link.Name).String()]
			add(node.LinkPath(link.Name), "pool", t.Means[result.PoolInUse], t.Means[result.PoolLimit])
		}
	}
	for _, u := range slices.Backward(uses) {
		if u.share >= nearly*fullest {
			return u.path, u.resource
		}
	}
	return "", ""
}

// curveFactors goes from little load to past the steady limit, with a load on each side of each limit.
func (c *capacitySearch) curveFactors(limits ...*boundary.Answer) []float64 {
	const beyond, aside = 1.3, 1.04
	top := min(max(limits[0].At*beyond, 1.1), c.most)
	var factors []float64
	loads := curveLoads
	if affordableRuns(calmed(c.faulty, offeredRate(c.faulty), glance)) < 2 {
		loads /= 3 // each takes seconds
	}
	for i := range loads {
		factors = append(factors, boundary.Round(top*float64(i+1)/float64(loads)))
	}
	for _, limit := range limits {
		if limit != nil && limit.Outcome == result.Found {
			factors = append(factors, boundary.Round(limit.Low), boundary.Round(min(max(limit.High, limit.At*aside), top)))
		}
	}
	slices.Sort(factors)
	return slices.Compact(factors)
}

func (c *capacitySearch) loadPoint(ctx context.Context, factor float64) (result.LoadPoint, error) {
	calm, faulty := underLoad(calmed(c.faulty, offeredRate(c.faulty), glance), factor), underLoad(c.faulty, factor)
	var offered, goodput, during, after moments
	for number := range max(1, effort(calm)/8) {
		var goodDuring, goodAfter float64
		started, good, err := c.sustainedRates(ctx, calm, number)
		if err == nil && (c.faultSeconds > 0 || c.passes) {
			goodDuring, goodAfter, err = c.faultyGoodputs(ctx, faulty, number)
		}
		if err != nil {
			return result.LoadPoint{}, err
		}
		offered.add(started)
		goodput.add(good)
		during.add(goodDuring)
		after.add(goodAfter)
	}
	point := result.LoadPoint{Factor: factor, Rate: openRate(calm), Goodput: goodput.mean()}
	if c.faultSeconds > 0 {
		point.GoodputDuring = optional(during.mean())
	}
	if c.passes {
		point.GoodputAfter = optional(after.mean())
	}
	if hasUsers(calm) {
		point.Rate = offered.mean()
	}
	return point, nil
}

func capacityAnswer(c *result.Capacity) (answer string, warnings []string) {
	const mostTold = 6
	var sentences []string
	for i, v := range c.Variants {
		if i < mostTold {
			sentences = append(sentences, capacitySentence(v))
		}
		for j, limit := range []*result.Limit{v.Steady, v.DuringFault, v.Recovers} {
			name := []string{"steady", "during_fault", "recovers"}[j]
			if limit != nil && limit.NotMonotone {
				warnings = append(warnings, fmt.Sprintf("%s, %s: not monotone. Some loads fare worse than higher ones: look at the curve.", v.Name, name))
			}
			if limit != nil && limit.Outcome == result.NoneFound {
				warnings = append(warnings, fmt.Sprintf("%s, %s: at the edge of the range. It still copes at %s times its load; --up-to searches further.", v.Name, name, result.FormatNumber(limit.Factor)))
			}
		}
	}
	return strings.Join(sentences, " "), warnings
}

func capacitySentence(v result.VariantCapacity) string {
	rate := func(l *result.Limit) string {
		if l.Outcome == result.NoneFound {
			return "at least " + result.FormatNumber(l.Rate)
		}
		return result.FormatNumber(l.Rate)
	}
	if v.Steady.Outcome == result.FailingAlready {
		return v.Name + " misses its objective at every load tried, even with no fault."
	}
	sentence := fmt.Sprintf("%s carries %s requests a second", v.Name, rate(v.Steady))
	switch r := v.Recovers; {
	case r == nil && v.DuringFault == nil:
	case r == nil && v.DuringFault.Outcome == result.FailingAlready:
		sentence += ", and no load while its faults are on"
	case r == nil:
		sentence += ", and " + rate(v.DuringFault) + " while its faults are on"
	case r.Outcome == result.FailingAlready:
		sentence += ", but recovers from its faults at no load tried"
	case math.Abs(r.Rate-v.Steady.Rate) < 0.01*r.Rate:
		sentence += ", and recovers from its faults at that load too"
	case r.High >= v.Steady.Rate:
		sentence += ", and recovers from its faults up to at least " + rate(r) + ": more --runs would tell how far beyond"
	default:
		sentence += ", but recovers from its faults only up to " + rate(r)
	}
	return sentence + "."
}
