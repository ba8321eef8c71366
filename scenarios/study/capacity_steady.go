package study

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/scenarios/internal/capacity"
	"github.com/pileup-sim/pileup/scenarios/study/internal/boundary"
	"github.com/pileup-sim/pileup/scenarios/study/internal/slice"
	"github.com/pileup-sim/pileup/scenarios/study/internal/verdict"
	"github.com/pileup-sim/pileup/sim"
)

// calmed copies a scenario without its faults, for a trial of the steady state at a rate, or for a share of one.
// A large system that settles quickly shows in part of its duration what it would in all.
func calmed(s *spec.Scenario, rate, share float64) *spec.Scenario {
	const requests, rounds = 200_000, 3
	calm := *s
	calm.Faults = nil
	if settling := verdict.Settling(s); settling < s.Duration {
		enough := max(sim.FromSeconds(requests/rate), rounds*settling).Scale(share)
		if enough < s.Duration-s.Warmup {
			calm.Warmup = min(s.Warmup, settling)
			calm.Duration = calm.Warmup + enough
		}
	}
	return &calm
}

// offeredRate is the requests a second of all clients, with users as long as they are served at once.
func offeredRate(s *spec.Scenario) (rate float64) {
	model := capacity.Of(s)
	for _, client := range s.Clients {
		rate += model.Node(client.Name).Load.Mean
	}
	return rate
}

// steady finds the load that the system sustains. A large one is searched a slice at a time: first around the client that
// fares worst near the ceiling of the capacity model, and then around any other that is near its limit at the load found.
func (c *capacitySearch) steady(ctx context.Context) (*boundary.Answer, error) {
	const nearly, stride = 0.9, 1.1
	search := boundary.Level{Start: 1, High: c.most}
	ceiling, full := capacity.Of(c.calm).Ceiling()
	if ceiling*nearly >= c.most {
		return c.steadyAround(ctx, nil, search)
	}
	search.Start, search.Stride = ceiling*nearly, stride
	if c.sliceOf(c.calm, []spec.Path{full.Path()}) == nil {
		return c.steadyAround(ctx, nil, search)
	}
	strained, err := c.strainedIn(ctx, underLoad(c.calm, search.Start))
	strained = append(strained, full.Path())
	var lowest *boundary.Answer
	var searched []*slice.Slice
	for err == nil && len(strained) > 0 {
		focus := strained[:1]
		var answer *boundary.Answer
		answer, err = c.steadyAround(ctx, focus, search)
		cut := c.sliceOf(c.calm, focus)
		if err != nil {
			break
		}
		if lowest != nil {
			capAt(answer, lowest)
			answer.Runs += lowest.Runs
		}
		if cut == nil || answer.Outcome == result.FailingAlready {
			return answer, nil
		}
		searched = append(searched, cut)
		strained = slices.DeleteFunc(strained, func(path spec.Path) bool { return isInAny(searched, path[1]) })
		// The last look may have stopped before it saw all.
		if lowest == nil || answer.Low < lowest.Low || len(strained) == 0 {
			strained, err = c.strainedIn(ctx, underLoad(c.calm, answer.Low), searched...)
		}
		lowest, search.Start, search.High = answer, answer.At, answer.High
	}
	return lowest, err
}

func isInAny(cuts []*slice.Slice, node string) bool {
	return slices.ContainsFunc(cuts, func(cut *slice.Slice) bool { return cut.Has(node) })
}

// steadyAround searches on the slice around some nodes or, with none, on the whole system.
func (c *capacitySearch) steadyAround(ctx context.Context, focus []spec.Path, search boundary.Level) (*boundary.Answer, error) {
	searched := c.calm
	if cut := c.sliceOf(c.calm, focus); cut != nil {
		searched = cut.Scenario
	}
	own := *c.faulty
	own.Clients = searched.Clients
	trial := calmed(&own, offeredRate(searched)*search.Start, 1)
	trial.Clients = c.faulty.Clients // for a run that overflows the slice
	measured := trial.Duration - trial.Warmup
	search.Low, search.Exposure = c.least(measured.Seconds()), float64(max(c.faulty.Duration, verdict.Exposure(c.faulty)))/float64(measured)
	search.Start = max(search.Start, search.Low)
	answer, err := c.level(ctx, fmt.Sprint("steady around ", focus), trial, focus, (*verdict.Rule).Sustained, search)
	if err == nil && answer.Outcome == result.Found {
		c.tell(c.variant.Name + " carries " + result.FormatFactor(answer.Low) + " its load")
	}
	return answer, err
}

// strainedIn lists, worst first, the clients and queues that use over half of their allowance in a run of a system without faults.
// It leaves out those of some slices, and stops early for one that misses its objective.
func (s *searcher) strainedIn(ctx context.Context, whole *spec.Scenario, known ...*slice.Slice) (strained []spec.Path, err error) {
	matters := func(name string) bool { return !isInAny(known, name) }
	losses, err := inSlot(ctx, s, func() ([]verdict.Loss, error) { return verdict.New(whole).SustainedUntil(matters, s.follower(ctx, 0)) })
	p, excess := newPlan(whole, nil), map[string]float64{}
	for i, loss := range losses {
		party := p.owners[p.judged[i]]
		excess[loss.Name] = loss.Bad - (1-party.share)/2
		if excess[loss.Name] > 0 && matters(loss.Name) {
			strained = append(strained, party.path)
		}
	}
	slices.SortStableFunc(strained, func(a, b spec.Path) int { return cmp.Compare(excess[b[1]], excess[a[1]]) })
	return strained, err
}
