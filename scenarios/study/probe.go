package study

import (
	"context"
	"fmt"
	"slices"

	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/scenarios"
	"github.com/pileup-sim/pileup/scenarios/study/internal/boundary"
)

// ProbeOptions narrows a probe.
type ProbeOptions struct {
	Options
	// Risk is the chance of not recovering at which a fault is fatal. 0 means DefaultRisk.
	Risk float64
	// Fault names one of the scenario's faults to make larger and smaller. Without
	// it they are all left out, and faults of the probe's own strike every node.
	Fault string
	// Axis, if set, is the only way in which faults grow.
	Axis result.FaultAxis
	// Shard, if set, is the part of the faults to search. MergeProbes joins the parts.
	Shard *result.Shard
}

// Probe finds, in each of the file's variants, the smallest faults from which the
// system does not recover, and ranks them. The scenario's runs set how precisely.
func Probe(ctx context.Context, file *scenarios.File, o ProbeOptions) (*result.Probe, error) {
	s, err := newSearcher(o.Options, o.Risk)
	if err != nil {
		return nil, err
	}
	s.shrinks = true
	saved := &result.Probe{Study: newStudy(result.StudyProbe, file), Risk: s.risk, Shard: o.Shard, Weaknesses: []result.Weakness{}}
	searches, err := planProbe(saved, file, o)
	if err != nil {
		return nil, err
	}
	// failing has, for a variant that fails without any fault, the weakness that stands for all of its own.
	failing := map[*scenarios.Variant]*result.Weakness{}
	for _, f := range searches {
		f.task = s.meter.task(4 * effort(f.variant.Scenario))
		if _, known := failing[f.variant]; !known {
			failing[f.variant], err = s.failingAlready(ctx, *f)
			if err != nil {
				return nil, err
			}
		}
	}
	err = inOrder(ctx, 2*s.jobs, len(searches), func(ctx context.Context, i int) (result.Weakness, error) {
		f := searches[i]
		defer f.task.finish()
		return remember(s.journal, fmt.Sprint("fault ", f.Index), func() (result.Weakness, error) {
			var err error
			if w := failing[f.variant]; w != nil {
				f.Outcome, f.Overrides, f.Tried = result.FailingAlready, f.spared, []result.Tried{}
				f.Drains, f.FirstExhausted, f.Resource, f.SustainingLink = w.Drains, w.FirstExhausted, w.Resource, w.SustainingLink
			} else {
				err = s.strike(ctx, f)
			}
			f.Summary, f.Command = f.summary(), f.variant.Command(f.Overrides...)
			return f.Weakness, err
		})
	}, func(_ int, w result.Weakness) error {
		saved.Weaknesses = append(saved.Weaknesses, w)
		if weakest := slices.MinFunc(saved.Weaknesses, compareWeaknesses); weakest.Outcome == result.NoneFound {
			s.tell("survives " + result.FormatCount(len(saved.Weaknesses), "fault"))
		} else {
			s.tell(weakest.Summary)
		}
		return nil
	})
	if err == nil && o.Fault == "" && !slices.ContainsFunc(saved.Weaknesses, func(w result.Weakness) bool { return w.Outcome != result.NoneFound }) {
		saved.Caveat, err = s.ownFaultsCaveat(ctx, file.Variants)
	}
	if err != nil {
		return nil, err
	}
	concludeProbe(saved)
	return saved, nil
}

// planProbe lists the searches of the probe, or of its shard.
func planProbe(saved *result.Probe, file *scenarios.File, o ProbeOptions) (searches []*faultSearch, err error) {
	if err := checkShard(o.Shard); err != nil {
		return nil, err
	}
	for _, variant := range file.Variants {
		all, err := faultSearchesFor(variant, o)
		if err != nil {
			return nil, err
		}
		for _, f := range all {
			f.Index = saved.Searches
			saved.Searches++
			if owns(o.Shard, f.Index) {
				searches = append(searches, f)
			}
		}
	}
	if saved.Searches == 0 {
		return nil, errNoVariant
	}
	saved.Plan, err = Digest(file, fmt.Sprint(saved.Risk, " ", o.Fault, " ", o.Axis))
	return searches, err
}

// ownFaultsCaveat keeps "none found" from passing for "safe" where a fault that was left out, such as a lost answer, is fatal.
func (s *searcher) ownFaultsCaveat(ctx context.Context, variants []*scenarios.Variant) (string, error) {
	for _, variant := range variants {
		if len(variant.Scenario.Faults) == 0 {
			continue
		}
		if fails, err := s.failsAnyway(ctx, variant, nil); fails || err != nil {
			return "But " + variant.Name + " ends unwell with its own faults, which were left out: --fault NAME searches along one.", err
		}
	}
	return "", nil
}

// failingAlready gives nil if the variant ends well without the fault, and otherwise says why it does not.
func (s *searcher) failingAlready(ctx context.Context, f faultSearch) (*result.Weakness, error) {
	fails, err := s.failsAnyway(ctx, f.variant, f.spared)
	if err != nil || !fails {
		return nil, err
	}
	f.Overrides = f.spared
	return &f.Weakness, s.diagnose(ctx, &f)
}

// failsAnyway reports whether the variant ends unwell, under the overrides and with no fault of the probe, more often than the risk, and more than once.
func (s *searcher) failsAnyway(ctx context.Context, variant *scenarios.Variant, overrides []string) (bool, error) {
	spared, err := variant.With(overrides...)
	if err != nil {
		return false, err
	}
	return remember(s.journal, fmt.Sprint(variant.Name, " with ", overrides), func() (bool, error) {
		scenario := shortIfCalm(spared.Scenario, 1)
		runs, failed := effort(scenario), 0
		allowed := max(1, int(s.risk*float64(runs)))
		err := inOrder(ctx, s.jobs, runs, func(ctx context.Context, number int) (bool, error) {
			fate, err := s.forecast(ctx, scenario, everything, number)
			return fate.Survived(), err
		}, func(number int, well bool) error {
			if !well {
				failed++
			}
			if left := runs - 1 - number; failed > allowed || failed+left <= allowed {
				return errEnough
			}
			return nil
		})
		return failed > allowed, err
	})
}

// limitOf searches along one fault. Where that takes too much memory, it searches half as far.
func (s *searcher) limitOf(ctx context.Context, f *faultSearch) (boundary.Answer, error) {
	largest, err := f.variant.With(f.at(f.SearchedUpTo)...)
	if err != nil {
		return boundary.Answer{}, err
	}
	q := question{name: fmt.Sprint("fault ", f.Index), sliced: true, from: f.SearchedFrom, task: f.task}
	q.at = func(size float64) (*spec.Scenario, error) { return f.resized(largest.Scenario, size), nil }
	if f.Fault != "" { // among many faults, those that are finished say more
		q.soFar = func(size float64) { s.tell("the limit is near " + f.words(size)) }
	}
	for {
		q.upTo, q.sharp = f.SearchedUpTo, f.isSharp()
		answer, err := s.findLimit(ctx, q)
		if !isOutOfMemory(err) || f.SearchedUpTo/2 <= 2*f.SearchedFrom {
			return answer, err
		}
		f.SearchedUpTo, f.OutOfMemory = boundary.Round(f.SearchedUpTo/2), true
	}
}

// strike fills in the weakness of one fault.
func (s *searcher) strike(ctx context.Context, f *faultSearch) error {
	w := &f.Weakness
	answer, err := s.limitOf(ctx, f)
	if err != nil {
		return fmt.Errorf("%s: %w", f.words(w.SearchedUpTo), err)
	}
	w.Outcome, w.NotMonotone, w.Tried, w.Overrides = answer.Outcome, answer.NotMonotone, answer.Tried, f.at(answer.Likely)
	switch answer.Outcome {
	case result.NoneFound:
		w.LargestSurvived = new(w.SearchedUpTo)
		return nil
	case result.FailingAlready:
		// The system is well without the fault, so it is the smallest fault tried that is fatal.
		w.Outcome, w.Limit, w.SmallestFatal = result.Found, new(w.SearchedFrom), new(w.SearchedFrom)
	default:
		w.Limit, w.LargestSurvived, w.SmallestFatal = new(answer.Low), new(answer.Low), new(answer.High)
	}
	w.Harm = f.harm(*w.Limit)
	return s.diagnose(ctx, f)
}
