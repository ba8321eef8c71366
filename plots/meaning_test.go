package plots

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
)

var (
	null = math.NaN()
	web  = nodeID{spec.KindClient, "web"}
)

// recorded is a variant with the given series, in intervals of 2 s.
func recorded(duration float64, columns map[string][]float64, nodes ...result.Node) variant {
	v := &result.Variant{Scenario: result.Scenario{Duration: duration, Interval: 2, Nodes: nodes}}
	for at := 0.0; at < duration; at += 2 {
		v.Series.Time = append(v.Series.Time, at)
	}
	for path, values := range columns {
		v.Series.Columns = append(v.Series.Columns, result.Leaf{Path: strings.Split(path, "."), Value: result.Value{List: values}})
	}
	return index(v)
}

func expect[T any](t *testing.T, what string, got T, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("%s = %v, want %s", what, got, want)
	}
}

func TestFailuresAreNeverAndIdleTimeIsAGap(t *testing.T) {
	v := recorded(8, map[string][]float64{
		"client.web.requests":            {10, 10, 0, 10},
		"client.web.time_to_success.p50": {0.1, 0.2, null, null},
		"client.web.time_to_success.p99": {0.3, null, null, null},
	})
	w := waitsOf(facet{variant: v, clients: []nodeID{web}}, bucketsOf(v, 0, 8, 900))
	expect(t, "p50", w.p50, "[0.1 0.2 NaN +Inf]")
	expect(t, "p99", w.p99, "[0.3 +Inf NaN +Inf]")
}

func TestThinningKeepsOneBadInterval(t *testing.T) {
	const points = 100_000
	seconds := slices.Repeat([]float64{0.1}, points)
	seconds[54_321] = null
	v := recorded(2*points, map[string][]float64{"client.web.requests": slices.Repeat([]float64{1}, points), "client.web.time_to_success.p99": seconds})
	w := waitsOf(facet{variant: v, clients: []nodeID{web}}, bucketsOf(v, 0, 2*points, 900))
	at := slices.Index(w.p99, never)
	if len(w.p99) > 900 || at < 0 || w.Edges[at] > 2*54_321 || w.Edges[at+1] <= 2*54_321 {
		t.Errorf("%d points, never at %d", len(w.p99), at)
	}
}

func TestThinningDoesNotTurnAMedianIntoAMaximum(t *testing.T) {
	v := recorded(10, map[string][]float64{"client.web.requests": {1, 1, 1, 1, 1}, "client.web.time_to_success.p50": {9, 1, null, 2, 3}})
	expect(t, "p50", waitsOf(facet{variant: v, clients: []nodeID{web}}, bucketsOf(v, 0, 10, 2)).p50, "[3]")
}

func TestTailRisesToNeverAtTheSuccessRate(t *testing.T) {
	shares, seconds := tailLine(result.Tail{Requests: 1000, Shares: []float64{0.01, 0.5, 0.8}, Seconds: []float64{1, 2, 3}}, percentiles(1000))
	expect(t, "shares", shares, "[0.01 0.5 0.8 0.8 0.999]")
	expect(t, "seconds", seconds, "[1 2 3 +Inf +Inf]")
	_, seconds = tailLine(result.Tail{Requests: 1000}, percentiles(1000))
	expect(t, "seconds with no success", seconds, "[+Inf +Inf +Inf]")
}

func TestGoodputIsASecondAndByStart(t *testing.T) {
	// The last interval is cut to 1 s.
	v := recorded(5, map[string][]float64{
		"client.web.requests":     {20, 0, 10},
		"client.web.success_rate": {0.5, null, 1},
		"client.web.good":         {4, 0, 10},
	})
	f := flowOf(facet{variant: v, clients: []nodeID{web}}, bucketsOf(v, 0, 5, 900))
	expect(t, "offered, succeeded, good", [][]float64{f.offered, f.succeeded, f.good}, "[[10 0 10] [5 0 10] [2 0 10]]")
}

func TestCascadeHasARowForEachThingThatCanRunOut(t *testing.T) {
	level := []float64{0, 1}
	columns := map[string][]float64{"service.api.to.db.ejected": {0, 0}, "service.db.core_utilization": {null, null}, "service.db.instances.mean": {2, 2}}
	for _, path := range strings.Fields(`client.web.good_rate service.api.utilization service.api.core_utilization service.api.instances.mean
		service.api.to.db.pool.utilization service.api.to.db.breaker.open service.api.to.memo.ejected cache.memo.hit_rate queue.jobs.depth.mean service.db.busy.mean`) {
		columns[path] = level
	}
	v := recorded(4, columns, result.Node{Kind: spec.KindClient, Name: "web"},
		result.Node{Kind: spec.KindService, Name: "api", Workers: 4, Links: []result.Link{{Name: "db", Pooled: true}, {Name: "memo"}, {Name: "jobs"}}},
		result.Node{Kind: spec.KindCache, Name: "memo"}, result.Node{Kind: spec.KindQueue, Name: "jobs"}, result.Node{Kind: spec.KindService, Name: "db"})
	rows := rowsOf(v)
	var names []string
	for _, r := range rows {
		names = append(names, r.name(labelText, 200)+": "+r.what)
	}
	expect(t, "rows", strings.Join(names, "; "), "web: requests not good; api: workers; api: cores; api: instances up; api → db: pool; "+
		"api → db: breakers open; api → memo: instances ejected; memo: misses (1 − hit rate); jobs: depth, in messages; db: in progress, no limit")

	v.Scenario.Faults = []result.Fault{{Name: "slow", Targets: []string{"service.db"}}}
	v.Timeline = []result.Event{
		{Path: "fault.slow", Event: result.FaultStarted}, {Path: "service.api.to.db", Event: result.BreakerOpened},
		{Path: "service.api.to.db", Event: result.TimingOut}, {Path: "service.api", Event: result.CoresExhausted},
		{Path: "service.api.to.jobs", Event: result.TimingOut},
	}
	s := storyOf(v)
	var places []int
	for i := range s.events {
		places = append(places, s.rowOf(i, rows))
	}
	expect(t, "rows of the events", places, "[9 5 4 2 1]")
}

func TestLargeReportsKeepWhatMatters(t *testing.T) {
	r := storm{variants: 100, services: 1, points: 600}.report()
	r.Variants[77].Mean = result.Tree{{Path: spec.Path{"good_rate"}, Value: result.Value{Number: 0.01}}}
	r.Variants[99].Mean = result.Tree{{Path: spec.Path{"good_rate"}, Value: result.Value{Number: 1}}}
	chosen, note := chooseVariants(r, 4)
	var names []string
	for _, v := range chosen {
		names = append(names, v.Name)
	}
	expect(t, "variants", names, "[base fix-1 fix-77 fix-99]")
	if !strings.Contains(note, "Of 100 variants") {
		t.Errorf("note = %q", note)
	}
}

func TestCascadeTellsTheWorstVariantWhenBaseIsHealthy(t *testing.T) {
	r := storm{variants: 4, services: 1, points: 60}.report()
	r.Variants[0].Verdict = result.Healthy
	if got, own := cascadeFigure(r).Title, cascade(r, index(&r.Variants[1]), nil, "").Title; !strings.Contains(got, "in fix-3") || !strings.Contains(own, "in fix-1") {
		t.Errorf("titles = %q and %q", got, own)
	}
}

func TestWorkIsOrphanedWhenAnyCallerAboveHasLeft(t *testing.T) {
	var got []string
	for _, b := range abandonedTrace().Rows() {
		got = append(got, fmt.Sprint(b.Depth, " ", b.Kind, " ", orNull(b.CallerLeft)))
	}
	expect(t, "bars", strings.Join(got[:7], ", "), "0 request NaN, 1 call NaN, 2 attempt NaN, 3 serve 36, 4 queue 36, 4 work 36, 2 backoff NaN")
}

func TestMapShowsTheWorstOverFurtherSettings(t *testing.T) {
	cells := worstCells(sampleSweep(3, 4).Points)
	if len(cells) != 16 || slices.ContainsFunc(cells, func(p result.SweepPoint) bool { return p.At[2] != 3 }) {
		t.Errorf("cells = %v", cells)
	}
}

func TestCapacityShadesOnlyLoadsShownNotToRecover(t *testing.T) {
	// The sample carries 290 a second.
	for title, c := range map[string]struct {
		recovers result.Limit
		shaded   bool
	}{
		"only up to 150/s":     {result.Limit{Outcome: result.Found, Rate: 150, Low: 150, High: 160}, true},
		"up to at least 150/s": {result.Limit{Outcome: result.Found, Rate: 150, Low: 150, High: 295}, false},
		"at about any load":    {result.Limit{Outcome: result.Found, Rate: 290, Low: 290, High: 295}, false},
		"at no load tried":     {result.Limit{Outcome: result.FailingAlready}, true},
	} {
		found := sampleCapacity()
		found.Variants[0].Recovers = &c.recovers
		f := Capacity(found)
		if shaded := slices.Contains(f.texts(), "looks healthy, and one blip ends it"); shaded != c.shaded || !strings.Contains(f.Title, title) {
			t.Errorf("%s: shaded is %v under %q", title, shaded, f.Title)
		}
	}
}

func TestTitlesSayWhatToSee(t *testing.T) {
	// base fails from 30 s to 180 s, and fix-1 from 30 s to 46 s.
	figures := append(Figures(storm{variants: 3, services: 2, points: 180}.report()),
		Waterfall(abandonedTrace()), Sweep(sampleSweep(2, 4)), Capacity(sampleCapacity()), Probe(sampleProbe()))
	for i, want := range []string{
		"in base, 83.3% of requests never succeed; in fix-1, 8.9% never succeed",
		"on tier-0 up to 3.0x in base",
		"base stays down after the fault has ended; fix-1 and fix-2 recover",
		"tier-1 out of workers at 30.5 s",
		"failed with attempt_timeout after 2.5 s. What it had set going went on for another 10 s",
		"at 10 of 16 points, and stays stuck at 3",
		"carries 290/s, but recovers from its faults only up to 150/s",
		"db (hang), survives up to 1.2 s",
	} {
		if !strings.Contains(figures[i].Title, want) {
			t.Errorf("%q lacks %q", figures[i].Title, want)
		}
	}
}

func TestTicksAreRoundAndCarryUnits(t *testing.T) {
	labels := func(s scale) (all []string) {
		for _, tick := range s.ticks {
			all = append(all, tick.Label)
		}
		return all
	}
	expect(t, "three minutes", labels(clock(0, 180, 400)), "[0 30 s 60 s 90 s 120 s 150 s 180 s]")
	expect(t, "a day", labels(clock(0, 86400, 400)), "[0 5 h 10 h 15 h 20 h]")
	expect(t, "rates", labels(amounts(42_000, 3, "/s")), "[0 20k/s 40k/s]")
	expect(t, "latencies", labels(latencies(extent{0.004, 3, 0.004, true}, 4)), "[10 ms 100 ms 1 s]")
}

// A saved result may have been edited, so no number in it may crash or hang a drawing.
func TestAnyNumbersCanBeDrawn(t *testing.T) {
	odd := []float64{0, -1, 1e-300, 1e-9, 0.5, 1, 1 + 1e-15, 600, 1e18, 1e99, 1e300, math.Inf(1), null}
	random := rand.New(rand.NewPCG(1, 2))
	next := func() float64 { return odd[random.IntN(len(odd))] }
	for seed := range 100 {
		r := storm{variants: 2, services: 2, points: 6}.report()
		v := &r.Variants[0]
		for i, column := range v.Series.Columns {
			v.Series.Columns[i].Value.List = transform(column.Value.List[:(seed+i)%7], func(float64) float64 { return next() })
		}
		v.Scenario.Duration, v.Scenario.Interval, v.Series.Time[seed%6], v.Timeline[seed%4].Time = next(), next(), next(), next()
		v.Scenario.Nodes[0].SLOLatency, v.Scenario.Nodes[1].Capacity, v.Scenario.Faults[0].Spans[0] = next(), next(), [2]float64{next(), next()}
		v.Tails[0].Shares, v.Tails[0].Seconds = []float64{next(), next()}, []float64{next()}
		trace, sweep, capacity, probe, tune, fit := abandonedTrace(), sampleSweep(1, 3), sampleCapacity(), sampleProbe(), sampleTune(), sampleFit()
		trace.Spans[0].End, trace.Spans[3].Start, trace.Spans[3].End, trace.Spans[2].Parent = next(), next(), next(), seed%9-3
		sweep.Axes[0].Numbers, sweep.Points[0].Figures = []float64{next(), next(), next()}, []result.Estimate{around(next()), around(next())}
		capacity.Variants[0].Rate, capacity.Variants[0].Curve[0].Goodput = next(), next()
		probe.Weaknesses[0].SearchedFrom, probe.Weaknesses[0].SearchedUpTo = next(), next()
		tune.Axes[0].Numbers[0], fit.Rate.Duration, fit.Latency.Count, fit.Nodes[0].Mean = next(), next(), next(), next()
		for _, f := range append(Figures(r), Waterfall(trace), Sweep(sweep), Capacity(capacity), Probe(probe), Tune(tune), Fit(fit)) {
			for line := range strings.Lines(string(svgOf(t, f))) {
				if tag, _, _ := strings.Cut(line, ">"); strings.Contains(tag, "NaN") || strings.Contains(tag, "Inf") {
					t.Fatalf("seed %d, %s: %.200s", seed, f.Name, line)
				}
			}
		}
	}
}
