package study

import (
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/scenarios/internal/capacity"
)

// largeRun is the requests or calls from which a run takes long enough to be worth short cuts.
const largeRun = 200_000

// isLarge reports a run with so many requests that a slice of them pays.
func isLarge(s *spec.Scenario) bool { return openRate(s)*s.Duration.Seconds() > largeRun }

// isDear reports a run with so many calls that looking minutes past the end of a storm costs seconds.
func isDear(s *spec.Scenario) bool { return callsIn(s) > largeRun }

// callsIn is the most that all nodes are asked for in a run that is well.
func callsIn(s *spec.Scenario) (calls float64) {
	for _, node := range capacity.Of(s).Nodes {
		calls += node.Load.Peak * s.Duration.Seconds()
	}
	return calls
}

// effort is the scenario's runs, but enough to give an interval.
func effort(s *spec.Scenario) int { return max(int(s.Runs), 4) }

// runsForChance is the most that a search for a chance spends: eight for each of the scenario's runs, or more if they are cheap.
func runsForChance(s *spec.Scenario) int {
	const each, most = 8, 160
	return max(each*effort(s), min(affordableRuns(s), most))
}

// affordableRuns is how many take a second or two together.
func affordableRuns(s *spec.Scenario) int {
	const calls, most = 9e6, 2000
	return int(min(calls/callsIn(s), most))
}

// takesShortCut is pays, but in tests.
func (s *searcher) takesShortCut(pays bool) bool {
	return s.shortCuts == always || s.shortCuts == whereTheyPay && pays
}
