package models

import (
	"math/bits"
	"slices"

	"github.com/pileup-sim/pileup/models/spec"
)

// nameTable resolves names before the run, and notes what the scenario needs.
type nameTable struct {
	byName     map[string]*node
	ops        map[string]traits
	priorities []int
	usesKeys   bool
	// wholeLocks are the names that some step locks without a key.
	wholeLocks map[string]bool
	// Duplicates are looked for below every request if any step may cause one.
	ledgersForAll bool
}

const (
	defaultOp    traits = 0
	probeOp      traits = 1 << (rankShift - 1)
	firstNamedOp        = 2
)

// opNumbered spells a number from the highest bit of its field downwards, which leaves the low ones to the epoch.
func opNumbered(number int) traits { return traits(bits.Reverse32(uint32(number))) >> (32 - rankShift) }

func (v *nameTable) op(name string) traits { return v.ops[name] }

func (v *nameTable) rank(priority int) traits {
	return traits(slices.Index(v.priorities, priority)) << rankShift
}

func newWorld(scenario *spec.Scenario, options Options) *world {
	if options.Workspace == nil {
		options.Workspace = new(Workspace)
	}
	scenario = scenario.Drawn(options.Run)
	w := &world{scenario: scenario, written: scenario, options: options, locksInUse: map[lockID]*lock{}}
	if options.Until > 0 {
		w.scenario = scenario.Held()
		w.scenario.Duration, w.scenario.Interval, w.scenario.Drain = options.Until, options.Until, 0
	}
	w.engine.Init()
	w.prepareRecords()
	w.initRecorder()
	w.initLimits()
	declared := w.scenario.Nodes()
	w.learnNames(declared)
	w.initEpochs()
	for _, d := range declared {
		n := w.newNode(d)
		w.nodes, w.byName[d.Name] = append(w.nodes, n), n
	}
	for _, n := range w.nodes {
		w.list(&n.meter)
		n.initOrigins()
		n.connect()
	}
	delayed := w.resolveFaults()
	for _, n := range w.nodes {
		n.compileRoutines(delayed[n])
	}
	return w
}

func (w *world) prepareRecords() {
	w.jobs.Prepare, w.leafJobs.Prepare, w.tasks.Prepare, w.calls.Prepare = w.prepareJob, w.prepareJob, prepareTask, w.prepareCall
	w.attempts.Prepare, w.conns.Prepare, w.parked.Prepare = prepareAttempt, prepareConn, prepareParked
	w.parkAt = parkFrom
	w.lookups.Prepare = func(q *lookup) { q.query = w.newCall(q) }
	w.ledgers.Prepare = func(l *ledger) { l.completions = map[completion]int{} }
	w.messages.Prepare = func(m *message) { m.due.Handler, m.delivery = m, w.newCall(m) }
	w.thinkers.Prepare = func(t *thinker) { t.timer.Handler = t }
}

func (w *world) learnNames(declared []spec.Node) {
	w.nameTable = nameTable{byName: map[string]*node{}, ops: map[string]traits{}, priorities: []int{0}, wholeLocks: map[string]bool{}}
	learnSteps := func(steps []spec.Step) {
		spec.WalkSteps(steps, func(step *spec.Step) {
			if step.Priority != nil {
				w.priorities = append(w.priorities, *step.Priority)
			}
			if step.PerKey {
				w.usesKeys = true
			} else {
				w.wholeLocks[step.Lock] = true
			}
			w.ledgersForAll = w.ledgersForAll || step.Idempotent != nil && !*step.Idempotent
		})
	}
	for _, d := range declared {
		learnSteps(d.Steps(""))
		w.ledgersForAll = w.ledgersForAll || d.Queue != nil
		w.usesKeys = w.usesKeys || d.Cache != nil || slices.ContainsFunc(d.Links(), func(l spec.Link) bool { return l.Balance.ByKey() })
		if d.Client != nil {
			w.priorities = append(w.priorities, d.Client.Priority)
			continue
		}
		for _, op := range d.Service.Ops {
			learnSteps(op.Steps)
			if _, known := w.ops[op.Name]; !known {
				w.ops[op.Name] = opNumbered(firstNamedOp + len(w.ops))
			}
		}
	}
	slices.Sort(w.priorities)
	w.priorities = slices.Compact(w.priorities)
}

// connect makes the node's links, once every node exists.
func (n *node) connect() {
	for i := range n.declared.Links() {
		settings := &n.declared.Links()[i]
		path := n.declared.LinkPath(settings.Name)
		l := n.addLink(settings, path)
		n.w.list(&l.meter)
		n.named[settings.Name] = l
		l.addHelpers()
	}
	n.addProbers()
	if n.declared.Queue != nil {
		n.broker = newBroker(n)
	}
}

// start sets the first timers, once everything is wired.
func (w *world) start() {
	for _, f := range w.faults {
		f.schedule()
	}
	for _, l := range w.links {
		l.start()
	}
	for _, n := range w.nodes {
		if n.client != nil {
			n.client.start()
		}
		if n.settings.Autoscale != nil {
			n.startAutoscaler()
		}
		n.startProbers()
		if n.broker != nil {
			n.broker.start()
		}
	}
}

// list makes a meter's record part of the result.
func (w *world) list(m *meter) {
	w.meters = append(w.meters, m)
	w.run.Records = append(w.run.Records, m.record)
}
