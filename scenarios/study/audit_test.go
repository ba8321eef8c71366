package study

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/pileup-sim/pileup/models"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/scenarios"
	"github.com/pileup-sim/pileup/sim"
)

// The audit holds verdicts and advice to brute force, which knows nothing of the verdict rule: it
// makes plain runs twenty times as long, and counts requests. docs/validation.md has the figures of
//
//	go test ./scenarios/study -run Audit -v -audit 10
var (
	auditScale = flag.Int("audit", 1, "how many times more systems the audit tries")
	auditSeed  = flag.Uint64("audit-seed", 0, "the seed of the first system whose verdict is audited")
	auditLuck  = flag.Bool("audit-luck", false, "also compare each verdict with long runs that have other random numbers")
)

const longer = 20

// longRun is a plain run of a scenario that is twenty times as long.
type longRun struct {
	*result.Run
	scenario *spec.Scenario
}

func runLong(t *testing.T, v *scenarios.Variant, number int, overrides ...string) longRun {
	t.Helper()
	changed, err := v.With(overrides...)
	if err != nil {
		t.Fatal(err)
	}
	s := *changed.Scenario
	s.Duration, s.Interval, s.Drain = longer*s.Duration, sim.Second, s.SLO.Latency+sim.Second
	run, err := models.Run(t.Context(), &s, models.Options{Run: number, Detailed: true})
	if err != nil {
		t.Fatal(err)
	}
	return longRun{run, &s}
}

// overspent is the most that a client loses between two seconds, as a multiple of what it may lose. It forgives an open loop one request.
func (r longRun) overspent(from, until int) (most float64) {
	for _, record := range r.Records {
		if record.Kind != spec.KindClient && record.Kind != spec.KindQueue {
			continue
		}
		tally := record.Window(from, until, r.Step, r.scenario.Duration)
		requests, good := tally.Weighed()
		if tally.Users.All == 0 {
			good++
		}
		if requests > 0 {
			most = max(most, (requests-good)/requests/(1-float64(r.scenario.SLO.Share)))
		}
	}
	return most
}

// lateLoss is overspent in the second half of the run.
func (r longRun) lateLoss() float64 { return r.overspent(r.Intervals/2, r.Intervals) }

// bearsOut reports whether the run is unwell just before a recovery time has passed and mostly well after or, for none, still unwell as slo.recovery ends.
func (r longRun) bearsOut(recovery float64, s *spec.Scenario) bool {
	const margin = 30
	if math.IsNaN(recovery) {
		end := lastTriggerEnd(s) + int(s.SLO.Recovery/sim.Second)
		return r.overspent(end-2*margin, end+2*margin) > 1
	}
	end := lastTriggerEnd(s) + int(recovery)
	return r.overspent(max(0, end-margin), end) > 1 && r.overspent(end+1, end+margin) < 2
}

func lastTriggerEnd(s *spec.Scenario) (second int) {
	for _, trigger := range s.Triggers() {
		second = max(second, int(trigger.End/sim.Second))
	}
	return second
}

// drains reports that what is in progress falls by a tenth or more from the third quarter of the run to the fourth, or is gone,
// and does not fill up again as it does in a loop of restarts.
func (r longRun) drains() bool {
	const parts, backlog = 20, 200
	var third, fourth float64
	lowest := math.Inf(1)
	for part := parts / 2; part < parts; part++ {
		held := 0.0
		for _, record := range r.Records {
			means := record.Window(r.Intervals*part/parts, r.Intervals*(part+1)/parts, r.Step, r.scenario.Duration).Means
			held += means[result.Queued] + means[result.PoolWaiting] + means[result.Depth]
		}
		if lowest = min(lowest, held); held > 1.5*lowest+backlog {
			return false
		}
		if part < parts*3/4 {
			third += held / (parts / 4)
		} else {
			fourth += held / (parts / 4)
		}
	}
	return third > backlog && fourth < 0.9*third
}

// bruteForce is the long runs of one system, with and without its trigger.
type bruteForce struct {
	scenario  *spec.Scenario
	triggered longRun
	// calm is nil if there is no trigger.
	calm func() longRun
}

func newBruteForce(t *testing.T, s system, number int) bruteForce {
	t.Helper()
	base := parseText(t, s.text, setting()).Base
	b := bruteForce{scenario: base.Scenario, triggered: runLong(t, base, number)}
	if s.without != nil {
		b.calm = sync.OnceValue(func() longRun { return runLong(t, base, number, s.without...) })
	}
	return b
}

// A loss within this factor of what the objective allows is on the border, since another seed would tip it.
const strict, lenient = 1, 2

// verdicts lists those that the long runs bear out. It gives more than one only on a border.
func (b bruteForce) verdicts(border float64) (verdicts []result.Verdict) {
	end := int(b.scenario.Duration / sim.Second)
	either := func(loss float64, well, unwell func()) {
		if loss <= border {
			well()
		}
		if loss > 1/border {
			unwell()
		}
	}
	add := func(verdict result.Verdict) func() { return func() { verdicts = append(verdicts, verdict) } }
	getsWell := func() {
		harm := b.triggered.overspent(0, end)
		for _, trigger := range b.scenario.Triggers() {
			harm = max(harm, b.triggered.overspent(int(trigger.Start/sim.Second), int(trigger.End/sim.Second)))
		}
		either(harm, add(result.Healthy), func() {
			either(b.triggered.overspent(end-2, end+2), add(result.Recovered), add(result.Recovering))
		})
	}
	staysUnwell := func() {
		switch {
		case b.calm == nil:
			add(result.Failing)()
		case b.triggered.drains():
			either(b.calm().lateLoss(), add(result.Recovering), add(result.Failing))
		default:
			either(b.calm().lateLoss(), add(result.Stuck), add(result.Failing))
		}
	}
	either(b.triggered.lateLoss(), getsWell, staysUnwell)
	slices.Sort(verdicts)
	return slices.Compact(verdicts)
}

func (b bruteForce) agrees(verdict result.Verdict, recovery, border float64) bool {
	return slices.Contains(b.verdicts(border), verdict) && (verdict != result.Recovering || b.triggered.bearsOut(recovery, b.scenario))
}

func TestAuditOfVerdicts(t *testing.T) {
	systems := 60 * *auditScale
	if misses := auditVerdicts(t, systems, randomSystem); misses*100 > systems*2 {
		t.Fail()
	}
}

// Brute force knows one trigger and one outage. These systems have several of each, so it errs more often itself.
func TestAuditOfVariedSystems(t *testing.T) {
	systems := 25 * *auditScale
	if misses := auditVerdicts(t, systems, variedSystem); misses*100 > systems*4 {
		t.Fail()
	}
}

func auditVerdicts(t *testing.T, systems int, draw func(seed uint64) system) (misses int) {
	t.Helper()
	counts := map[string]int{}
	count := func(what string, holds bool) {
		if holds {
			counts[what]++
		}
	}
	for seed := range uint64(systems) {
		s := draw(*auditSeed + seed)
		judged, brute := reportOf(t, s.text, setting()).Variants[0], newBruteForce(t, s, 0)
		got, recovery := judged.Verdict, judged.Mean.Number("recovery_time")
		agrees := brute.agrees(got, recovery, lenient)
		if !agrees {
			t.Logf("%s after %.0f s, and the long runs say %v:\n%s", got, recovery, brute.verdicts(lenient), s.text)
		}
		count(string(got), true)
		count("agree", agrees)
		count("agree strictly", brute.agrees(got, recovery, strict))
		count("on a border", len(brute.verdicts(lenient)) > 1)
		if *auditLuck {
			other := newBruteForce(t, s, 1).verdicts(lenient)
			count("other luck: the verdict agrees", slices.Contains(other, got))
			count("other luck: brute force agrees", slices.Contains(other, brute.verdicts(strict)[0]))
		}
	}
	for _, what := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%s: %d of %d", what, counts[what], systems)
	}
	return systems - counts["agree"]
}

// outcomesOfAdvice counts how often what a search named held in long runs.
type outcomesOfAdvice struct{ named, held int }

func (o *outcomesOfAdvice) note(t *testing.T, held bool, what string, s system) {
	t.Helper()
	o.named++
	if held {
		o.held++
	} else {
		t.Logf("%s does not hold:\n%s", what, s.text)
	}
}

// Each answer has a confidence of 95%, so one may miss in a small audit, and one in ten in a large one.
func (o *outcomesOfAdvice) require(t *testing.T, what string) {
	t.Helper()
	t.Logf("%s: %d of %d hold", what, o.held, o.named)
	if o.named == 0 || o.named-o.held > max(1, o.named/10) {
		t.Fail()
	}
}

const auditRuns = 20

// failuresIn counts the long runs in which some client is unwell in the two minutes after slo.recovery has passed.
// Of 20 runs with a risk of 5%, more than 3 fail with a chance of 1.6%.
func failuresIn(t *testing.T, v *scenarios.Variant, overrides []string) (failures int) {
	t.Helper()
	changed, err := v.With(overrides...)
	if err != nil {
		t.Fatal(err)
	}
	from := lastTriggerEnd(changed.Scenario)
	first := from + int(changed.Scenario.SLO.Recovery/sim.Second)
	// Fifteen minutes hold that time, whatever the duration.
	enough := append(slices.Clone(overrides), "duration=45s")
	if from >= 45 {
		enough = overrides
	}
	for number := range auditRuns {
		if runLong(t, v, 1000+number, enough...).overspent(first, first+120) > 5 {
			failures++
		}
	}
	return failures
}

// eachSearchable visits systems with a trigger and an open loop.
func eachSearchable(t *testing.T, systems int, visit func(system, *scenarios.File)) {
	t.Helper()
	for seed := uint64(0); systems > 0; seed++ {
		s := randomSystem(seed)
		if file := parseText(t, s.text, setting()); s.without != nil && !hasUsers(file.Base.Scenario) {
			visit(s, file)
			systems--
		}
	}
}

func TestAuditOfCapacity(t *testing.T) {
	var steady, recovers outcomesOfAdvice
	eachSearchable(t, 2**auditScale, func(s system, file *scenarios.File) {
		saved, err := Capacity(t.Context(), file, CapacityOptions{})
		if err != nil {
			t.Fatal(err)
		}
		if limit := saved.Variants[0].Steady; limit.Outcome == result.Found && len(file.Base.Scenario.Faults) > 0 {
			var loss moments
			for number := range auditRuns / 2 {
				long := runLong(t, file.Base, 1000+number, limit.Overrides...)
				loss.add(long.overspent(0, long.Intervals))
			}
			steady.note(t, loss.mean() <= 1, fmt.Sprint("steady at ", limit.Rate, " with a loss of ", loss.mean()), s)
		}
		if limit := saved.Variants[0].Recovers; limit.Outcome == result.Found {
			recovers.note(t, failuresIn(t, file.Base, limit.Overrides) <= 3, fmt.Sprint("recovers at ", limit.Rate), s)
		}
	})
	steady.require(t, "steady")
	recovers.require(t, "recovers")
}

func TestAuditOfProbe(t *testing.T) {
	var survived, fatal outcomesOfAdvice
	eachSearchable(t, 3**auditScale, func(s system, file *scenarios.File) {
		if len(file.Base.Scenario.Faults) == 0 {
			return
		}
		saved, err := Probe(t.Context(), file, ProbeOptions{Fault: "trouble", Axis: result.AxisFor})
		if err != nil {
			t.Fatal(err)
		}
		w := saved.Weaknesses[0]
		if w.LargestSurvived != nil {
			size := "fault.trouble.for=" + sim.FromSeconds(*w.LargestSurvived).String()
			survived.note(t, failuresIn(t, file.Base, []string{size}) <= 3, size, s)
		}
		if w.Outcome != result.NoneFound {
			fatal.note(t, failuresIn(t, file.Base, w.Overrides) > 0, fmt.Sprint(w.Outcome, " with ", w.Overrides), s)
		}
	})
	survived.require(t, "survived")
	fatal.require(t, "fatal")
}

func TestAuditOfTune(t *testing.T) {
	var best outcomesOfAdvice
	eachSearchable(t, 2**auditScale, func(s system, file *scenarios.File) {
		full := file.Base.Scenario.Services[0].Name
		path := "service." + full + ".workers"
		saved, err := Tune(t.Context(), file, fewest(path, "1.."+strconv.Itoa(4*s.workers)))
		if err != nil {
			t.Fatal(err)
		}
		if saved.Feasible {
			best.note(t, failuresIn(t, file.Base, saved.Overrides) <= 3, saved.Answer, s)
		}
	})
	best.require(t, "best")
}
