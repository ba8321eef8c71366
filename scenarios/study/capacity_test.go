package study

import (
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/pileup-sim/pileup/models"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/scenarios"
)

// tenWorkers refuses what finds them all busy. Each serves 10 a second.
const tenWorkers = `
duration = "5m"
warmup = "2s"
slo = { latency = "unlimited", share = "99%" }
client.web = { rate = 30, to.api = {} }
service.api = { workers = 10, work = "exp(100ms)", queue.size = 0 }
`

// metastable is after Bronson et al.: 300 a second of capacity, and one retry.
const metastable = `
duration = "3m"
runs = 4
slo = { latency = "1s", share = "99%" }
client.app = { rate = 280, to.db = { timeout.attempt = "1s", retry.attempts = 2 } }
service.db = { workers = 1, work = "3.333333ms" }
fault.stall = { target = "db", at = "10s", for = "10s", hang = true }
`

// brittle dies for good if 20 requests arrive during its hang, and that count is Poisson.
const brittle = `
duration = "24s"
runs = 4
slo = { latency = "5s", share = "99%" }
client.web = { rate = 10, to.api = {} }
service.api = { workers = 1, work = "1us", crash.backlog = 20 }
fault.pause = { target = "api", at = "2s", for = "1s", hang = true }
`

// solve finds where a rising function crosses a level.
func solve(f func(float64) float64, level, low, high float64) float64 {
	for range 60 {
		if middle := (low + high) / 2; f(middle) < level {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

func erlangB(servers int, load float64) float64 {
	blocked := 1.0
	for n := 1; n <= servers; n++ {
		blocked = load * blocked / (float64(n) + load*blocked)
	}
	return blocked
}

func erlangBLimit(servers int) float64 {
	return solve(func(rate float64) float64 { return erlangB(servers, rate/10) }, 0.01, 1, 1000)
}

// fatalArrivals is the mean count at which 20 or more arrive with a chance.
func fatalArrivals(chance float64) float64 {
	return solve(func(mean float64) float64 { return distuv.Poisson{Lambda: mean}.Survival(19) }, chance, 1, 100)
}

func capacityOf(t *testing.T, text string, load scenarios.Options, o CapacityOptions) result.VariantCapacity {
	t.Helper()
	saved, err := Capacity(t.Context(), parseText(t, text, load), o)
	if err != nil {
		t.Fatal(err)
	}
	return saved.Variants[0]
}

func setting(overrides ...string) scenarios.Options { return scenarios.Options{Set: overrides} }

func requireWithin(t *testing.T, what string, got, want, share float64) {
	t.Helper()
	if !(math.Abs(got/want-1) <= share) {
		t.Errorf("%s: got %.4g, want %.4g within %v%%", what, got, want, 100*share)
	}
}

// requireSafeEnd wants a limit that is not above the true one, and within a share of it.
func requireSafeEnd(t *testing.T, what string, got, truth, share float64) {
	t.Helper()
	if !(got <= truth && got >= truth*(1-share)) {
		t.Errorf("%s: got %.4g, want at most %v%% under %.4g", what, got, 100*share, truth)
	}
}

func TestSteadyCapacityAgreesWithErlangB(t *testing.T) {
	got := capacityOf(t, tenWorkers, setting(), CapacityOptions{})
	requireWithin(t, "steady", got.Steady.Rate, erlangBLimit(10), 0.03)
	if got.Bottleneck != "service.api" || got.Resource != "workers" || got.DuringFault != nil || got.Recovers != nil {
		t.Errorf("got %+v", got)
	}
}

func TestSteadyCapacityAgreesWithErlangC(t *testing.T) {
	const servers, serves, objective = 10, 10.0, 0.6
	late := func(rate float64) float64 {
		b := erlangB(servers, rate/serves)
		waits, drain := b/(1-rate/serves/servers*(1-b)), servers*serves-rate
		both := (drain*math.Exp(-serves*objective) - serves*math.Exp(-drain*objective)) / (drain - serves)
		return (1-waits)*math.Exp(-serves*objective) + waits*both
	}
	got := capacityOf(t, tenWorkers, setting("service.api.queue.size=unlimited", "slo.latency=600ms"), CapacityOptions{})
	requireWithin(t, "steady", got.Steady.Rate, solve(late, 0.01, 1, 89), 0.03)
}

func TestCapacityDuringAFaultIsThatOfWhatIsLeft(t *testing.T) {
	got := capacityOf(t, tenWorkers, setting(`fault.slow={target="api", at="20s", slow=2}`, "duration=10m"), CapacityOptions{})
	requireWithin(t, "during the fault", got.DuringFault.Rate, erlangBLimit(10)/2, 0.03)
	if got.Recovers != nil {
		t.Errorf("a fault that never ends has no after, but got %+v", got.Recovers)
	}
}

func TestOneRetryHalvesTheLoadThatRecovers(t *testing.T) {
	got := capacityOf(t, metastable, setting(), CapacityOptions{})
	requireSafeEnd(t, "recovers", got.Recovers.Rate, 150, 0.08)
	requireSafeEnd(t, "steady", got.Steady.Rate, 300, 0.08)
	if got.DuringFault.Outcome != result.FailingAlready {
		t.Errorf("no load meets the objective during a hang, but got %+v", got.DuringFault)
	}
	for _, point := range got.Curve {
		if point.Rate > 170 && point.Rate < 270 && (*point.GoodputAfter > 0 || point.Goodput < 0.95*point.Rate) {
			t.Errorf("%v a second should look healthy and not recover: got %v, and %v after", point.Rate, point.Goodput, *point.GoodputAfter)
		}
	}
}

func TestUsersAreScaledAndTheirRateIsMeasured(t *testing.T) {
	// One server of 10 ms and no think time: n users each wait 10n ms, at 100 a second.
	got := capacityOf(t, `
duration = "10s"
warmup = "1s"
slo.latency = "205ms"
client.web = { users = 10, to.api = {} }
service.api = { workers = 1, work = "10ms" }`, setting(), CapacityOptions{})
	requireWithin(t, "factor", got.Steady.Factor, 2.05, 0.04)
	requireWithin(t, "rate", got.Steady.Rate, 100, 0.01)
}

func TestIntervalsHoldTheTrueLimitsOverFortySeeds(t *testing.T) {
	var steady, recovers int
	holds := func(limit *result.Limit, truth float64) int {
		if limit.Low <= truth && truth <= limit.High {
			return 1
		}
		return 0
	}
	for seed := range uint64(40) {
		load := scenarios.Options{Seed: &seed, Set: []string{"duration=1m", "runs=5"}}
		steady += holds(capacityOf(t, tenWorkers, load, CapacityOptions{}).Steady, erlangBLimit(10))
		recovers += holds(capacityOf(t, brittle, scenarios.Options{Seed: &seed}, CapacityOptions{UpTo: 4}).Recovers, fatalArrivals(DefaultRisk))
	}
	// A true 95% interval holds in fewer than 35 of 40 seeds 1.4% of the time.
	t.Logf("steady held %d times, recovers %d", steady, recovers)
	if min(steady, recovers) < 35 {
		t.Fail()
	}
}

func TestMoreRunsNarrowALimitAndDoNotShiftIt(t *testing.T) {
	few := capacityOf(t, brittle, setting(), CapacityOptions{UpTo: 4}).Recovers
	many := capacityOf(t, brittle, setting("runs=100"), CapacityOptions{UpTo: 4}).Recovers
	requireSafeEnd(t, "with many runs", many.Rate, fatalArrivals(DefaultRisk), 0.1)
	if many.High-many.Low > (few.High-few.Low)/2 {
		t.Errorf("4 runs gave %+v, and 100 gave %+v", few, many)
	}
	even := capacityOf(t, brittle, setting("runs=30"), CapacityOptions{UpTo: 4, Risk: 0.5}).Recovers
	requireSafeEnd(t, "at a risk of a half", even.Rate, fatalArrivals(0.5), 0.1)
}

func TestCapacityDoesNotDependOnJobs(t *testing.T) {
	with := func(jobs int) result.VariantCapacity {
		return capacityOf(t, brittle, setting(), CapacityOptions{Options: Options{Jobs: jobs}, UpTo: 4})
	}
	if one, many := with(1), with(8); !reflect.DeepEqual(one, many) {
		t.Errorf("one job gave %+v, and eight %+v", one, many)
	} else if one.Steady.Outcome != result.NoneFound || one.Steady.Factor != 4 {
		t.Errorf("the steady limit is past the edge of the range, but got %+v", one.Steady)
	}
}

func TestSearchesRefuseWhatHasNoAnswer(t *testing.T) {
	for want, text := range map[string]string{
		"explicit slo": strings.Replace(tenWorkers, "slo =", "# slo =", 1),
		"can saturate": strings.Replace(tenWorkers, `workers = 10, work = "exp(100ms)", queue.size = 0`, `work = "1ms"`, 1),
	} {
		file := parseText(t, text, setting())
		_, capacity := Capacity(t.Context(), file, CapacityOptions{})
		_, probe := Probe(t.Context(), file, ProbeOptions{})
		_, tune := Tune(t.Context(), file, TuneOptions{Vary: []string{"service.api.instances=1..3"}})
		for _, err := range []error{capacity, probe, tune} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}

func TestARunawayStopsASearch(t *testing.T) {
	_, err := Capacity(t.Context(), parseText(t, metastable, setting()), CapacityOptions{Options: Options{Limits: models.Limits{Memory: 1 << 10}}})
	if _, stopped := errors.AsType[*models.LimitError](err); !stopped {
		t.Errorf("got %v", err)
	}
}

// Each request that starts in the five seconds of the fault keeps one of 40 workers for good. A Poisson
// count reaches 40 with a chance of 5% at a mean of 30.2, or 6.04 a second: a hundredth of the steady limit.
func TestCapacityFindsARecoveryLimitFarBelowTheSteadyOne(t *testing.T) {
	saved, err := Capacity(t.Context(), parseText(t, `
duration = "30s"
runs = 6
slo.latency = "1s"
client.web = { rate = 20, to.api.timeout.attempt = "1s" }
service.api = { workers = 40, work = "50ms", to.db = {} }
service.db.work = "1ms"
fault.lost = { target = "db", at = "2s", for = "5s", swallow = "100%" }`, setting()), CapacityOptions{})
	if err != nil {
		t.Fatal(err)
	}
	requireSafeEnd(t, "recovers", saved.Variants[0].Recovers.Rate, 6.04, 0.3)
}

// A full queue keeps its one worker busy, so it serves 200 a second, and 1% are refused at 202.
func TestAQueueThatFillsSlowlyIsNoCollapse(t *testing.T) {
	const wide = `
duration = "5m"
runs = 4
slo = { latency = "4s", share = "99%" }
client.many = { rate = 3000, op = "own", to.edge = {} }
client.few = { rate = 150, op = "db", to.edge = {} }
service.edge = { connections.max = 100000, op.own.steps = [{ wait = "1ms" }], op.db.steps = [{ call = "db" }], to.db = {} }
service.db = { workers = 1, work = "exp(5ms)", queue.size = 300 }
`
	requireSafeEnd(t, "steady", capacityOf(t, wide, setting(), CapacityOptions{}).Steady.Factor, 202.0/150, 0.05)
}
