package models

import (
	"math"

	"github.com/pileup-sim/pileup/models/internal/policy"
	"github.com/pileup-sim/pileup/models/internal/resource"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/sim"
)

// node is a client or a service of any kind. What every request reads comes first.
type node struct {
	w    *world
	jobs *resource.FreeList[job]
	// routine is the first step of the default operation.
	routine            *step
	client             *client
	workers, queueSize int
	nodeFlags
	onHangup reaction
	meter

	routines map[traits]*step
	// specialOps are those with an error rate, error status or hit rate of their own.
	specialOps   map[traits]*spec.Op
	instances    []instance
	cache        *cache
	broker       *broker
	queueTimeout *sim.List
	// orphanMarks are those of a queued request that is given up in each way, or 0 where it is then stopped.
	orphanMarks [numAbandons]traits
	// settings is a copy that a fault's set may change. Only a queue uses all of it.
	settings   spec.Queue
	declared   spec.Node
	discipline resource.Discipline
	links      []*link
	named      map[string]*link
	inbound    []*route
	// consumed are the queues that deliver to this node.
	consumed []*broker
	changes  []*change
	luck     *sim.Stream
	// accepts draws the process of each connection.
	accepts *sim.Stream
	// lives draws the jitter of recycled processes.
	lives *sim.Stream
	moves uint32
	// size is how many instances it wants now, and places how many it may ever want.
	size, places int
	rollout      *rollout
	probeLinks   []*link
	// placed counts the arrivals that stand in the record's Origins.
	placed result.Origins
	// overdue holds the timers that fell due while an instance hung, by its index.
	overdue map[int][]overdue
}

// instance is one process of a node. What every request reads comes first.
type instance struct {
	node *node
	busy int
	// arrivals counts the measured ones.
	arrivals    int64
	connections int
	// queuedJobs counts the waiters in the queue that are jobs.
	queuedJobs int32
	instanceFlags
	condition
	queue line
	// recent holds some of callers, each in the place that its link's slot gives.
	recent [recentCallers]*caller
	lifecycle
	slow float64
	// faults are those now on.
	faults []*fault

	index int
	// callers holds the instance's state for each of its node's links, made on first use.
	callers []*caller
	cores   *cores
	backlog resource.Line[*conn]
	// accepted and jobs are kept only where the node tracksJobs.
	accepted resource.Chain[*conn]
	jobs     resource.Chain[*job]

	// processes is nil unless the workers are split.
	processes []process
	recycler  *recycler
	// addedWorkers counts those started beyond the core.
	addedWorkers int
	// callerLimiters stand in for rateLimiter where each caller has its own.
	callerLimiters map[*instance]*policy.RateLimiter
	rateLimiter    policy.RateLimiter
	limiter        policy.AdaptiveLimiter
	store          *resource.Store
	_              [16]byte // fills its last cache line
}

// orphanMarks are those of a queued request to whose hang-up the server reacts so. One that is stopped leaves no orphan.
var orphanMarks = map[reaction]traits{finish: holdsSlot, skip: holdsSlot | skipped}

var arrivalOrder = resource.Discipline{NewestAfter: sim.Forever}

// Adaptive LIFO turns after this long where no CoDel interval says otherwise.
const standingQueue = 100 * sim.Millisecond

func (w *world) newDiscipline(path spec.Path, order spec.Order, codel *spec.CoDel) resource.Discipline {
	discipline := arrivalOrder
	switch order {
	case spec.LIFO:
		discipline.NewestAfter = 0
	case spec.AdaptiveLIFO:
		discipline.NewestAfter = standingQueue
		if codel != nil {
			discipline.NewestAfter = codel.Interval
		}
	case spec.ByPriority:
		discipline.Ranked = true
	case spec.RandomOrder:
		discipline.Random = w.stream(path, "order")
	}
	return discipline
}

func (w *world) newNode(declared spec.Node) *node {
	n := w.options.Workspace.nodes.take()
	n.w, n.declared, n.named, n.isProxy = w, declared, map[string]*link{}, declared.Kind == spec.KindProxy
	n.jobs = &w.jobs
	if len(declared.Links()) == 0 {
		n.jobs = &w.leafJobs
	}
	n.init(w, declared.Kind, declared.Path())
	if declared.Client != nil {
		n.client = newClient(n)
		return n
	}
	n.settings = n.declaredSettings()
	settings := &n.settings
	n.luck = w.stream(declared.Path(), "errors")
	if settings.Processes != nil {
		n.accepts = w.stream(declared.Path(), "accepts")
	}
	if settings.Recycle != nil {
		n.lives = w.stream(declared.Path(), "lives")
	}
	n.onHangup = reactions[settings.OnHangup]
	for how := range numAbandons {
		n.orphanMarks[how] = orphanMarks[n.reactionTo(how)]
	}
	n.discipline = w.newDiscipline(declared.Path(), settings.Queue.Order, settings.Queue.CoDel)
	n.makeInstances()
	n.gauges[result.Instances].set(0, int64(settings.Instances))
	n.record.Price = settings.Cost
	if settings.Cost > 0 {
		n.gauges[result.Paid].set(0, int64(settings.Instances))
	}
	if declared.Cache != nil {
		n.cache = newCache(n)
	}
	n.derive()
	return n
}

func (n *node) makeInstances() {
	n.size, n.places, n.isDeployed = int(n.settings.Instances), int(n.declared.MostInstances()), n.w.scenario.Deploys(n.declared)
	count := n.places
	if n.isDeployed && n.settings.Rollout.Surge > 0 {
		count *= 2
	}
	if !reserve[instance](n.w, n, count) {
		count = 1
	}
	n.instances = make([]instance, count)
	for i := range n.instances {
		n.instances[i].init(n, i)
	}
}

func (n *node) declaredSettings() spec.Queue {
	if n.declared.Queue != nil {
		return *n.declared.Queue
	}
	return spec.Queue{Service: *n.declared.Service}
}

func (in *instance) init(n *node, index int) {
	in.node, in.index, in.recent = n, index, noCallers
	in.absent = index >= n.size
	in.unlisted, in.willBeUnlisted = in.absent, in.absent
	in.setSlowness(1)
	in.queue = newLine(&n.discipline)
	in.backlog = resource.NewLine[*conn](&arrivalOrder)
	if n.settings.Processes != nil {
		in.makeProcesses()
	}
	if n.settings.Recycle != nil {
		in.recycler = newRecycler(in)
	}
	if n.settings.MetersCPU() {
		in.cores = newCores(in)
	}
}

// derive brings what the hot path reads into line with the settings.
func (n *node) derive() {
	s := &n.settings
	n.workers, n.queueSize = int(s.Workers), int(s.Queue.Size)
	n.queueTimeout = n.w.engine.List(s.Queue.Timeout)
	n.deriveFlags()
	n.recountCapacity()
}

// recountCapacity sets the limits that utilization is measured against.
func (n *node) recountCapacity() {
	instances := n.gauges[result.Instances].level
	n.gauges[result.WorkerLimit].set(n.w.now(), limitOfAll(n.settings.Workers, instances))
	n.gauges[result.CoreLimit].set(n.w.now(), limitOfAll(n.settings.Cores, instances))
	n.gauges[result.CPULimit].set(n.w.now(), int64(math.Round(1000*float64(n.settings.CPULimit)))*instances)
}

// limitOfAll multiplies a limit, and is 0 where there is none to speak of.
func limitOfAll(each spec.Count, instances int64) int64 {
	if instances == 0 || int64(each) >= int64(spec.Unlimited)/instances {
		return 0
	}
	return int64(each) * instances
}

// routineFor returns the first step of an operation.
func (n *node) routineFor(op traits) *step {
	if op != defaultOp {
		if first, known := n.routines[op]; known {
			return first
		}
	}
	return n.routine
}

// expiry returns when a server notices that a timer of this length, started now, has run out.
func (n *node) expiry(length sim.Time) sim.Time {
	return nextTick(n.w.now().Plus(length), n.settings.Timeout.Tick, n.settings.Timeout.TickPhase)
}

// nextTick returns the first tick of a clock from a time on. A tick of 0 is no clock.
func nextTick(at, tick, phase sim.Time) sim.Time {
	if tick == 0 || at >= sim.Forever {
		return at
	}
	shift := tick - phase%tick
	return (at+shift+tick-1)/tick*tick - shift
}

func (in *instance) countArrival(t traits) {
	n := in.node
	counts := n.tally(t.cohort())
	counts[result.Arrivals]++
	counts[result.FirstTries] += t.firstTries()
	if t.cohort() == measured {
		in.arrivals++
		if t&n.w.epochBits != n.w.epoch {
			n.countLate(t)
		}
	}
}

// stretch applies slowness and contention to a time drawn.
func (in *instance) stretch(length sim.Time, what action) sim.Time {
	factor := in.slow
	if usl := in.node.settings.Contention; usl != nil && what != doWait {
		others := float64(max(0, in.busy-1))
		factor *= 1 + usl.Sigma*others + usl.Kappa*others*(others+1)
	}
	return length.Scale(factor)
}

// number is the instance's index, or -1 if it is its node's only one.
func (in *instance) number() int {
	if in.node.places == 1 {
		return -1
	}
	return in.place()
}

// newProcess returns an instance that only makes calls.
func (n *node) newProcess(index int) *instance {
	reserve[instance](n.w, n, 1)
	return &instance{node: n, index: index, recent: noCallers, instanceFlags: instanceFlags{plainWork: true}, slow: 1}
}

func (n *node) reactionTo(how abandon) reaction {
	switch how {
	case hangUp:
		return n.onHangup
	case cancel:
		return stop
	}
	return finish
}
