package verdict

import (
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/pileup-sim/pileup/models"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/scenarios/internal/capacity"
	"github.com/pileup-sim/pileup/scenarios/study/internal/slice"
	"github.com/pileup-sim/pileup/sim"
)

// Fate is where a run is heading.
type Fate struct {
	// Verdict is the worst of any client or queue, and Recovery the longest time, or NaN if one has none.
	Verdict  result.Verdict
	Recovery float64
	// Verdicts and Recoveries are those of each client and queue, in the order of spec.Scenario.Nodes.
	Verdicts   []result.Verdict
	Recoveries []float64
	// Behind is set if the requests are still in time at the duration, and will not stay so.
	Behind *result.Behind
	// GoodRate is an estimate from the time that was simulated, and Seen where that ended.
	GoodRate float64
	Seen     sim.Time
}

// Survived reports whether everyone is well, or gets well before slo.recovery has passed.
func (f *Fate) Survived() bool { return !math.IsNaN(f.Recovery) }

func (f *Fate) add(verdict result.Verdict, recovery float64) {
	f.Verdicts, f.Recoveries = append(f.Verdicts, verdict), append(f.Recoveries, recovery)
	f.Verdict, f.Recovery = f.Verdict.Worst(verdict), max(f.Recovery, recovery)
}

func (f *Fate) fallsBehind(where spec.Path, missesAt float64) {
	if f.Behind == nil {
		f.Behind = &result.Behind{Path: where.String()}
	}
	if !math.IsNaN(missesAt) && (f.Behind.MissesAt == nil || missesAt < *f.Behind.MissesAt) {
		f.Behind.MissesAt = &missesAt
	}
}

// Rule judges the runs of one scenario. It is safe for concurrent use.
type Rule struct {
	scenario *spec.Scenario
	triggers []spec.Trigger
	parties  []party
	nodes    []node
	// phaseStarts are the end of the warmup and each start or end of a trigger after it. settles is the last of them.
	phaseStarts []sim.Time
	settles     sim.Time
	// until is how long the rule waits for a recovery, and horizon how long it watches a run that may be well by luck.
	until, horizon sim.Time
	// stillOn reports a fault that lasts until the duration or beyond.
	stillOn bool
	// beginsAsItEnds reports that the time before the first trigger has the final load and settings.
	beginsAsItEnds bool
	// skipped is the calm time that Hastened took off the start.
	skipped sim.Time
	// ignoresLuck takes a run that is well for one that stays so, and isCursory any run for all that there is to see.
	ignoresLuck, isCursory bool
	// asksByTheEnd ends a run that is not well by the duration, whatever may become of it.
	asksByTheEnd bool

	timers func() timers
	model  func() *capacity.Model
	afresh func() *Rule
}

// party is a client or a queue.
type party struct {
	// node and record are its places among a run's nodes and records.
	node, record int
	// allowed is the share of requests that may be bad.
	allowed           float64
	latency, recovery sim.Time
	// patience is the age at which a request in progress counts as bad.
	patience sim.Time
	// goesOn reports that it has requests past the duration, if a queue has any at all.
	goesOn, isQueue bool
	// hasStopped reports a rate curve that ends at 0.
	hasStopped bool
}

type node struct {
	name                         string
	path                         spec.Path
	limited, sharesCores, scales bool
	patience                     sim.Time
	*watch
}

// New prepares the rule for a scenario.
func New(s *spec.Scenario) *Rule {
	r := &Rule{scenario: s, triggers: s.Triggers()}
	r.listNodes()
	r.findPhases()
	fresh := sync.OnceValue(s.Afresh)
	r.timers = sync.OnceValue(func() timers { return timersOf(slice.InUse(s), r.until) })
	r.model = sync.OnceValue(func() *capacity.Model { return capacity.Of(fresh()) })
	r.afresh = sync.OnceValue(func() *Rule { return New(fresh()) })
	return r
}

func (r *Rule) listNodes() {
	s, record := r.scenario, 0
	goesOn := func(c spec.Client) bool { return c.Users > 0 || c.Rate.Final(s.Duration) > 0 }
	patience, watches := patienceAt(s), watchesOn(s)
	for i, n := range s.Nodes() {
		own := node{name: n.Name, path: n.Path(), limited: n.CanSaturate() || n.Queue != nil, patience: patience[n.Name], watch: watches[n.Name]}
		client := n.Client
		switch {
		case client != nil:
			own.limited = own.limited || client.Users > 0
			r.addParty(party{node: i, record: record, goesOn: goesOn(*client), hasStopped: !goesOn(*client) && client.Rate.Peak() > 0}, client.SLO)
		case n.Queue != nil:
			r.addParty(party{node: i, record: record, goesOn: slices.ContainsFunc(s.Clients, goesOn), isQueue: true}, n.Queue.SLO)
		default:
			own.sharesCores = n.Service.Cores < spec.Unlimited || n.Service.CPULimit > 0
			own.scales = n.Service.Autoscale != nil
		}
		r.nodes = append(r.nodes, own)
		record += 1 + len(n.Links())
	}
}

func (r *Rule) addParty(p party, own *spec.SLO) {
	slo := r.scenario.Objective(own)
	p.allowed, p.latency, p.recovery = 1-float64(slo.Share), slo.Latency, slo.Recovery
	p.patience = min(slo.Latency, max(slo.Recovery, min(r.scenario.Drain, spec.MaxTime)))
	r.parties = append(r.parties, p)
}

func (r *Rule) findPhases() {
	s := r.scenario
	r.phaseStarts = []sim.Time{s.Warmup}
	lifted := sim.Forever
	r.beginsAsItEnds = len(r.triggers) > 0 && r.triggers[0].Start > s.Warmup
	for _, t := range r.triggers {
		r.phaseStarts = append(r.phaseStarts, max(t.Start, s.Warmup), max(r.overAt(t), s.Warmup))
		if r.outlasts(t) {
			r.stillOn, lifted = true, min(lifted, t.End)
		}
		r.beginsAsItEnds = r.beginsAsItEnds && (t.Fault == nil || t.Fault.Set == nil || t.Fault.For < sim.Forever)
	}
	for _, client := range s.Clients {
		r.beginsAsItEnds = r.beginsAsItEnds && client.Rate.Final(s.Warmup+1) >= client.Rate.Final(s.Duration)
	}
	slices.Sort(r.phaseStarts)
	r.phaseStarts = slices.Compact(r.phaseStarts)
	r.settles, r.until = slices.Max(r.phaseStarts), s.Duration
	for _, p := range r.parties {
		// One that gets well at the last moment needs a little longer to show it.
		r.until = max(r.until, min(r.settles.Plus(p.recovery+p.recovery/10), lifted))
	}
	r.horizon = max(r.until, min(s.Duration.Scale(watchedFor), Exposure(s), lifted))
}

// Cursory is a copy that judges a run as it stands and never simulates, for a search that asks only about figures.
func (r *Rule) Cursory() *Rule {
	cursory := *r
	cursory.isCursory = true
	return &cursory
}

// ByTheEnd is a copy for a search that asks only for healthy or recovered. It may give any other verdict for a run that is neither.
func (r *Rule) ByTheEnd() *Rule {
	strict := *r
	strict.asksByTheEnd = true
	return &strict
}

// Simulate makes a run with the same number as the one being judged. Of the options, only Until and Look are set.
type Simulate func(*spec.Scenario, models.Options) error

// Judge gives the fate of a run that has been made. It simulates only if that run leaves the fate open,
// or does not show whether the system is well when started afresh.
func (r *Rule) Judge(run *result.Run, simulate Simulate) (f Fate, err error) {
	v := r.view(run)
	if r.isCursory {
		return v.fate(), nil
	}
	if r.horizon <= r.scenario.Duration || v.isClear() {
		f = v.fate()
	} else {
		f, err = r.settle(r.scenario.Duration, simulate)
	}
	if err == nil && !f.Survived() {
		err = r.findFailing(&f, v, simulate)
	}
	return f, err
}

// findFailing calls those that do not get well failing, unless a trigger that is over is to blame.
func (r *Rule) findFailing(f *Fate, v *view, simulate Simulate) (err error) {
	var fresh Fate
	hasExcuse := len(r.triggers) > 0 && !r.stillOn
	needsFresh := slices.Contains(f.Verdicts, result.Stuck) || slices.Contains(f.Verdicts, result.Recovering)
	if hasExcuse && needsFresh && !v.beganWell() {
		fresh, err = r.afresh().settle(r.scenario.Duration, simulate)
	}
	for i, verdict := range f.Verdicts {
		unwellAfresh := fresh.Recoveries != nil && math.IsNaN(fresh.Recoveries[i])
		if math.IsNaN(f.Recoveries[i]) && (unwellAfresh || verdict == result.Stuck && !hasExcuse) {
			f.Verdicts[i], f.Verdict = result.Failing, result.Failing
		}
	}
	return err
}

// Forecast makes a run for no longer than it takes to know its fate. It makes no fresh start, so it may say stuck for failing.
// If there is a trigger it asks only what that did: whether the system is well by luck shows in a forecast without one.
func (r *Rule) Forecast(simulate Simulate) (Fate, error) {
	if r.settles == r.scenario.Warmup {
		return r.settle(r.scenario.Duration, simulate)
	}
	hasty := *r
	hasty.ignoresLuck = true
	return hasty.settle(r.settles, simulate)
}

// settle makes a run that goes on until its fate is clear, and first asks that at a time.
func (r *Rule) settle(first sim.Time, simulate Simulate) (f Fate, err error) {
	var open *view
	err = r.follow(first, simulate, func(v *view, last bool) bool {
		open = v
		if last || v.isClear() {
			f, open = v.fate(), nil
		}
		return open == nil
	})
	if err == nil && open != nil { // a limit ended the run
		f = open.fate()
	}
	return f, err
}

// follow makes a run, and shows it to enough now and then from a time on, until that is satisfied or sees the last of it.
// A limit that is passed beyond the duration only ends the run, since all that was asked for was within the limits.
func (r *Rule) follow(first sim.Time, simulate Simulate, enough func(v *view, last bool) bool) error {
	const steps = 6
	duration, end := r.scenario.Duration, r.horizon
	for _, p := range r.parties {
		end = max(end, r.horizon.Plus(p.patience))
	}
	var seen sim.Time
	look := func(run *result.Run) sim.Time {
		now := run.Course.Now
		if now < first {
			return first
		}
		seen = now
		if enough(r.view(run), now >= end) {
			return 0
		}
		if now < duration {
			return min(now+1+max((now-max(first, r.settles))/steps, duration/200), duration)
		}
		return min(now+1+max((now-duration)/steps, duration/200), end)
	}
	err := simulate(r.scenario, models.Options{Until: end, Look: look})
	if _, stopped := errors.AsType[*models.LimitError](err); stopped && seen >= duration {
		return nil
	}
	return err
}
