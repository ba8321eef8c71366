package study

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pileup-sim/pileup/models/result"
)

// compareWeaknesses puts the weakest first.
func compareWeaknesses(a, b result.Weakness) int {
	order := []result.Bound{result.FailingAlready, result.Found, result.NoneFound}
	return cmp.Or(slices.Index(order, a.Outcome)-slices.Index(order, b.Outcome), cmp.Compare(a.Harm, b.Harm), a.Index-b.Index)
}

// concludeProbe ranks the weaknesses, and says what was found.
func concludeProbe(p *result.Probe) {
	slices.SortFunc(p.Weaknesses, compareWeaknesses)
	if p.Shard != nil {
		p.Answer = fmt.Sprintf("Shard %d/%d holds %d of the probe's %d faults.", p.Shard.Index, p.Shard.Count, len(p.Weaknesses), p.Searches)
		return
	}
	for _, w := range p.Weaknesses {
		if w.OutOfMemory && w.Outcome == result.NoneFound {
			p.Warnings = append(p.Warnings, fmt.Sprintf("%s %s: the search ended early, since larger faults need a higher --max-memory.", w.Target, w.Effect))
		}
		if w.NotMonotone {
			p.Warnings = append(p.Warnings, fmt.Sprintf("%s %s: not monotone. It survives some larger faults than one that is fatal; the limit is the lowest one found.", w.Target, w.Effect))
		}
	}
	switch weakest := p.Weaknesses[0]; weakest.Outcome {
	case result.FailingAlready:
		p.Answer, p.Caveat = weakest.Variant+" is failing already: it ends unwell even without the fault, so there is no smallest fatal one."+causesOf(weakest), ""
	case result.NoneFound:
		p.Answer = strings.TrimSpace("None found: the system recovers from every fault tried, up to the largest searched. " + p.Caveat)
	default:
		p.Answer, p.Caveat = "The weakest point of "+weakest.Variant+": "+weakest.Summary+"."+causesOf(weakest), ""
	}
}

func (f *faultSearch) summary() string {
	outcome := "can be fatal"
	if f.Drains {
		outcome = "can leave a backlog that takes longer to drain than slo.recovery"
	}
	switch {
	case f.Outcome == result.FailingAlready:
		return "failing already, without this fault"
	case f.Outcome == result.NoneFound:
		return "none found: it recovers from " + f.words(f.SearchedUpTo) + ", the most searched"
	case f.LargestSurvived == nil:
		return f.words(f.SearchedFrom) + ", the least searched, " + outcome
	}
	return f.words(*f.Limit) + " is survived, and more " + outcome
}

func causesOf(w result.Weakness) string {
	var sentences []string
	if w.FirstExhausted != nil {
		sentences = append(sentences, fmt.Sprintf(" The first to run out: %s %s.", result.Subject(*w.FirstExhausted), w.Resource))
	}
	if w.SustainingLink != nil {
		sentences = append(sentences, fmt.Sprintf(" Retries from %s keep the outage going.", result.Subject(*w.SustainingLink)))
	}
	return strings.Join(sentences, "")
}
