package study

import (
	"errors"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pileup-sim/pileup/models"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/scenarios/study/internal/verdict"
)

// gatewayOf has three clients behind one gateway. The shapes below say what lies behind it.
const gatewayOf = `
duration = "60s"
runs = 4
slo = { latency = "1s", share = "99%", recovery = "1m" }
client.a = { rate = 40, op = "a", to.gw = { timeout.attempt = "500ms", retry.attempts = 3 } }
client.b = { rate = 20, op = "b", to.gw = { timeout.attempt = "500ms", retry.attempts = 3 } }
client.c = { rate = 10, op = "c", to.gw = {} }
service.db = { workers = 2, work = "gamma(mean=25ms, cv=0.3)" }
service.other = { workers = 2, work = "10ms" }
fault.stall = { target = "db", at = "30s", for = "2s", hang = true }
service.gw.op.c.steps = [{ work = "1ms" }]
service.gw.steps = []
service.gw.to.other = {}
`

var shapes = map[string]struct {
	system string
	// kept is how many clients the slice around the fault has.
	kept int
}{
	"a backend for each client": {`
service.gw.op.a.steps = [{ call = "db" }]
service.gw.op.b.steps = [{ call = "other" }]
service.gw.to.db = {}`, 1},
	"a database that two share": {`
service.gw.op.a.steps = [{ call = "db" }]
service.gw.op.b.steps = [{ call = "other" }, { call = "mid", chance = "50%" }]
service.gw.to.db = {}
service.gw.to.mid = {}
service.mid = { work = "1ms", to.db.pool.size = 4 }`, 2},
	"a fan-out through a pool": {`
service.gw.op.a.steps = [{ parallel = [{ call = "mid" }, { wait = "5ms" }] }]
service.gw.op.b.steps = [{ call = "other" }]
service.gw.to.mid = {}
service.mid = { instances = 3, workers = 50, work = "exp(2ms)", to.db.pool.size = 1 }`, 1},
	"a cache and a queue": {`
service.gw.op.a.steps = [{ cache = "memo", miss = [{ call = "db" }] }]
service.gw.op.b.steps = [{ publish = "jobs" }]
service.gw.to.db = {}
service.gw.to.memo = {}
service.gw.to.jobs = {}
cache.memo.hit_rate = "10%"
queue.jobs = { consumer = "other", concurrency = 2 }`, 1},
	"a gateway with cores to spare": {`
service.gw.cores = 4
service.gw.readiness = {}
service.gw.op.a.steps = [{ work = "exp(5ms)" }, { call = "db" }]
service.gw.op.b.steps = [{ work = "exp(20ms)" }, { call = "other" }]
service.gw.to.db = {}`, 1},
	"a gateway whose core the retries fill": {`
service.gw.cores = 1
service.gw.op.a.steps = [{ work = "exp(5ms)" }, { call = "db" }]
service.gw.op.b.steps = [{ work = "exp(8ms)" }, { call = "other" }]
service.gw.to.db = {}`, 1},
	"a gateway that fills up": {`
service.gw.workers = 30
service.gw.op.a.steps = [{ call = "db" }]
service.gw.op.b.steps = [{ call = "other" }, { wait = "300ms" }]
service.gw.to.db = {}`, 1},
}

func TestASlicedSearchAgreesWithTheFullOne(t *testing.T) {
	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text := gatewayOf + shape.system
			s, _ := newSearcher(Options{shortCuts: always}, 0)
			if cut := s.sliceOf(parseText(t, text, setting()).Base.Scenario, nil); cut == nil || len(cut.Scenario.Clients) != shape.kept {
				t.Fatalf("the slice is %+v", cut)
			}
			sliced, full := Options{shortCuts: always}, Options{shortCuts: never}
			probe := func(o Options) [2]float64 {
				w := probeOf(t, text, setting(), ProbeOptions{Options: o, Fault: "stall", Risk: 0.5}).Weaknesses[0]
				if w.Outcome != result.Found {
					t.Fatal(w.Summary)
				}
				return [2]float64{*w.LargestSurvived, *w.SmallestFatal}
			}
			requireOverlap(t, "probe", probe(sliced), probe(full))
			if *auditScale > 1 {
				part, whole := capacityOf(t, text, setting(), CapacityOptions{Options: sliced}), capacityOf(t, text, setting(), CapacityOptions{Options: full})
				requireOverlap(t, "steady", [2]float64{part.Steady.Low, part.Steady.High}, [2]float64{whole.Steady.Low, whole.Steady.High})
				requireOverlap(t, "recovers", [2]float64{part.Recovers.Low, part.Recovers.High}, [2]float64{whole.Recovers.Low, whole.Recovers.High})
			}
		})
	}
}

func TestAGatewayWithMoreThanWorkersAndCoresIsNotSliced(t *testing.T) {
	s, _ := newSearcher(Options{shortCuts: always}, 0)
	for _, more := range []string{"core_workers=10", "connections.max=1000", "rate_limit.rate=1000", "liveness.op=a"} {
		file := parseText(t, gatewayOf+shapes["a backend for each client"].system, setting("service.gw."+more))
		if s.sliceOf(file.Base.Scenario, nil) != nil {
			t.Errorf("with %s, clients were left out", more)
		}
	}
}

// Each hung request takes memory, so the longest hang passes a limit that a quarter of it does not.
func TestAFaultTooLargeForTheMemoryEndsOnlyItsOwnSearch(t *testing.T) {
	const patient = `
duration = "60s"
runs = 1
slo.latency = "1s"
client.web = { rate = 2000, to.api.rtt = "1ms" }
service.api = { workers = 1000, work = "1ms" }
`
	saved := probeOf(t, patient, setting(), ProbeOptions{Axis: result.AxisFor, Options: Options{Limits: models.Limits{Memory: 10 << 20}}})
	for _, w := range saved.Weaknesses {
		if isHang := w.Effect == "hang"; w.Outcome != result.NoneFound || w.OutOfMemory != isHang || (w.SearchedUpTo < 16) != isHang {
			t.Errorf("got %+v", w)
		}
	}
	if len(saved.Warnings) != 1 {
		t.Errorf("the warnings are %q", saved.Warnings)
	}
}

func TestASliceIsHastenedWhateverTheOtherClientsUse(t *testing.T) {
	s, _ := newSearcher(Options{shortCuts: always}, 0)
	whole := parseText(t, gatewayOf+shapes["a backend for each client"].system, setting("service.other.autoscale.max=4")).Base.Scenario
	if at := verdict.Hastened(whole).Scenario().Faults[0].At; at != whole.Faults[0].At {
		t.Errorf("with an autoscaler in use, the fault moved to %s", at)
	}
	if at := verdict.Hastened(s.sliceOf(whole, nil).Scenario).Scenario().Faults[0].At; at >= whole.Faults[0].At {
		t.Errorf("in the slice, the fault is still at %s", at)
	}
}

func TestASliceKeepsAClientWhoseServiceProbesWhatTheFaultStrikes(t *testing.T) {
	s, _ := newSearcher(Options{shortCuts: always}, 0)
	whole := parseText(t, gatewayOf+shapes["a backend for each client"].system, setting(
		"service.other.readiness.op=deep", "service.other.to.db={}", `service.other.op.deep.steps=[{call="db"}]`, `service.other.op.b.steps=[{work="10ms"}]`,
	)).Base.Scenario
	if cut := s.sliceOf(whole, nil); cut == nil || !cut.Has("b") || cut.Has("c") {
		t.Errorf("the slice is %+v", cut)
	}
}

func requireOverlap(t *testing.T, what string, sliced, full [2]float64) {
	t.Helper()
	t.Logf("%s: %.3g on the slice, and %.3g on the whole", what, sliced, full)
	if sliced[0] > full[1] || full[0] > sliced[1] {
		t.Fail()
	}
}

// The fault reaches only client a, whose database could take twice the load. Client b's service is full at 1.25 times it.
func TestAMarginCountsTheClientsBeyondTheFault(t *testing.T) {
	saved := tuneOf(t, gatewayOf+shapes["a backend for each client"].system,
		setting("fault.stall.for=100ms", "service.other.work=80ms", "client.b.to.gw.timeout.attempt=2s", "runs=2"),
		TuneOptions{Options: Options{shortCuts: always}, Risk: 0.3, Vary: []string{"service.db.workers=4,5"}})
	if !saved.Feasible || *saved.Best.Margin > 0.25 {
		t.Error(saved.Answer)
	}
}

func TestAnInterruptedSearchResumesToTheSameResult(t *testing.T) {
	file := parseText(t, metastable, setting("client.app.rate=110", "runs=2"))
	for name, search := range map[string]func(Options) (string, error){
		"probe": func(o Options) (string, error) {
			saved, err := Probe(t.Context(), file, ProbeOptions{Options: o, Axis: result.AxisFor})
			return jsonOf(t, saved), err
		},
		"capacity": func(o Options) (string, error) {
			saved, err := Capacity(t.Context(), file, CapacityOptions{Options: o})
			return jsonOf(t, saved), err
		},
		"sensitivity": func(o Options) (string, error) {
			saved, err := Sensitivity(t.Context(), file, SensitivityOptions{Options: o, Inputs: []string{"client.app.rate", "fault.stall.for", "client.app.to.db.timeout.attempt"}})
			return jsonOf(t, saved), err
		},
		"tune": func(o Options) (string, error) {
			saved, err := Tune(t.Context(), file, TuneOptions{Options: o, Risk: 0.3, Vary: []string{"client.app.to.db.retry.attempts=1..4"}})
			return jsonOf(t, saved), err
		},
	} {
		var steps []Step
		var soFar atomic.Value
		whole, err := search(Options{Jobs: 1, SoFar: func(answer string) { soFar.Store(answer) }, Save: func(step *Step) error {
			steps = append(steps, *step)
			return nil
		}})
		if err != nil || len(steps) < 3 || soFar.Load() == nil {
			t.Fatalf("%s: %d steps, %q so far, %v", name, len(steps), soFar.Load(), err)
		}
		if resumed, err := search(Options{Finished: steps[:len(steps)/2]}); resumed != whole || err != nil {
			t.Errorf("%s resumes to another result: %v", name, err)
		}
		if _, err := search(Options{Finished: steps, Save: func(step *Step) error { return errors.New("it did " + step.Key + " again") }}); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestMergedShardsEqualTheWholeProbe(t *testing.T) {
	of := func(shard *result.Shard) *result.Probe {
		return probeOf(t, brittle, setting(), ProbeOptions{Axis: result.AxisFor, Shard: shard})
	}
	var parts []Part
	for index := 3; index > 0; index-- {
		parts = append(parts, Part{Name: "part", Probe: of(&result.Shard{Index: index, Count: 3})})
	}
	if merged, err := MergeProbes(parts...); err != nil || !reflect.DeepEqual(merged, of(nil)) {
		t.Errorf("got %+v, %v", merged, err)
	}
	if _, err := MergeProbes(parts[1:]...); err == nil || err.Error() != "shard 3/3 is missing" {
		t.Errorf("got %v", err)
	}
}

func jsonOf[T any](t *testing.T, saved *T) string {
	t.Helper()
	var text strings.Builder
	if err := result.WriteJSON(&text, saved); err != nil {
		t.Fatal(err)
	}
	return text.String()
}
