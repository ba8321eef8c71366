package models

import (
	"math"
	"sort"

	"github.com/pileup-sim/pileup/models/internal/policy"
	"github.com/pileup-sim/pileup/models/internal/resource"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/sim"
)

// link is what all the instances of a node share about one dependency. Health
// probes, DNS lookups and a queue's deliveries go over hidden links.
type link struct {
	w    *world
	uses callFlags
	slot uint32 // in each instance's callers
	// mostRepeats is the most retries and hedges that one call has made.
	mostRepeats int32
	// attempts is the inner loop's setting.
	attempts spec.Count
	// first is the instance numbered 0, and firstRoute its target.
	first                       *instance
	firstRoute                  *route
	attemptTimeout, readTimeout *sim.List
	choices                     *sim.Stream
	poolIdle                    *sim.List
	poolLimits                  resource.PoolLimits
	meter                       meter

	routes []*route
	layout *policy.Layout
	// stride is how far apart the callers begin their rounds.
	stride       int
	totalTimeout *sim.List
	linkFlags
	// faults are those now on.
	faults []*fault
	// origin is the link itself or, for probes, the one whose instances they watch.
	origin *link
	broker *broker
	dialed int64 // numbers its connections

	// settings is a copy that a fault's set may change.
	settings    spec.Link
	declared    *spec.Link
	owner       *node
	path        spec.Path
	onTimeout   struct{ send, read, attempt, total abandon }
	sendingTime sim.Time
	loops       []*spec.Retry // the inner loop, then any outer one
	discipline  resource.Discipline

	connectTimeout, poolWait, bulkheadWait *sim.List

	jitter, throttling *sim.Stream
	probes, resolver   *link
	callers            []*caller
	changes            []*change
}

// route is one target of a link. Its instances are numbered from first.
type route struct {
	instances []instance
	// there and back are nil where they take no time.
	there, back *sim.List
	link        *link
	node        *node
	first       int
	rtt         sim.Time
	eject       *spec.Eject
	perInstance int32
}

type abandon uint8

const (
	hangUp abandon = iota
	cancel
	ignore
	detach
	numAbandons
)

var abandons = map[spec.Abandon]abandon{spec.Close: hangUp, spec.Cancel: cancel, spec.Ignore: ignore, spec.Detach: detach}

func (n *node) addLink(declared *spec.Link, path spec.Path) *link {
	w := n.w
	l := w.options.Workspace.links.take()
	l.w, l.slot, l.declared, l.settings, l.owner, l.path = w, uint32(len(n.links)), declared, *declared, n, path
	l.meter.init(w, spec.KindLink, path)
	l.origin = l
	l.choices, l.jitter, l.throttling = w.stream(path, "balance"), w.stream(path, "jitter"), w.stream(path, "throttle")
	on := declared.OnTimeout
	l.onTimeout.send, l.onTimeout.read = abandons[on.Send], abandons[on.Read]
	l.onTimeout.attempt, l.onTimeout.total = abandons[on.Attempt], abandons[on.Total]
	l.sendingTime = sendingTime(declared.Request)
	if declared.Pool != nil {
		l.discipline = w.newDiscipline(path, declared.Pool.Order, nil)
	}
	l.derive()
	l.layOut()
	n.links, w.links = append(n.links, l), append(w.links, l)
	return l
}

func (l *link) layOut() {
	var groups []policy.Group
	first, fewest := 0, spec.Unlimited
	for _, target := range l.declared.Destinations() {
		r := l.newRoute(target, first)
		l.routes, r.node.inbound = append(l.routes, r), append(r.node.inbound, r)
		groups = append(groups, policy.Group{Size: len(r.node.instances), Weight: int(target.Weight), Backup: target.Backup})
		first, fewest = first+len(r.node.instances), min(fewest, r.node.declared.Instances())
	}
	// Callers that began side by side would go round as a herd, and swamp one stretch of instances after another.
	l.stride = int(max(1, fewest/l.owner.declared.Instances()))
	balance, byTarget := l.declared.Balance, false
	if balance == spec.Local {
		l.stride = 1
	}
	if c := l.owner.client; c != nil && c.processPerRequest() {
		// A process with no history can only begin at a random instance.
		switch balance {
		case spec.RoundRobin:
			balance = spec.Random
		case spec.LeastBusy:
			balance = spec.TwoChoices
		}
	}
	for _, loop := range l.loops {
		byTarget = byTarget || loop.Instance == spec.NextTarget
	}
	// One target whose instances are never passed over takes plain turns, and need not be split.
	byTarget = byTarget || len(groups) == 1 && balance == spec.RoundRobin && !l.maySkipInstances()
	l.firstRoute = l.routes[0]
	l.first = l.instance(0)
	l.layout = policy.NewLayout(balance, groups, byTarget)
	l.layout.FirstBackup = l.declared.Backups == "first"
	l.layout.SpillEarly(l.declared.Overprovisioning)
}

func (l *link) newRoute(target spec.Target, first int) *route {
	r := &route{link: l, node: l.w.byName[target.Name], first: first, rtt: l.declared.RTT}
	r.instances = r.node.instances
	if target.RTT != nil {
		r.rtt = *target.RTT
	}
	if r.rtt > 0 {
		r.there, r.back = l.w.engine.List(r.rtt-r.rtt/2), l.w.engine.List(r.rtt/2)
	}
	if target.PerInstance != nil {
		r.perInstance = int32(min(*target.PerInstance, math.MaxInt32))
	}
	if l.declared.Eject != nil {
		rules := *l.declared.Eject
		if target.EjectFailures != nil {
			rules.Failures = *target.EjectFailures
		}
		if target.EjectFor != nil {
			rules.For = *target.EjectFor
		}
		lone := len(l.declared.Destinations()) == 1 && r.node.places == 1
		if rules.Failures > 0 && (!lone || !policy.Accumulates(&rules)) {
			r.eject = &rules
		}
	}
	return r
}

// derive brings what the hot path reads into line with the settings.
func (l *link) derive() {
	s, list := &l.settings, l.w.engine.List
	l.attempts = s.Retry.Attempts
	l.attemptTimeout, l.readTimeout = list(s.Timeout.Attempt), list(s.Timeout.Read)
	l.totalTimeout, l.connectTimeout = list(s.Timeout.Total), list(s.Timeout.Connect)
	l.loops = []*spec.Retry{&s.Retry}
	if s.OuterRetry != nil {
		l.loops = append(l.loops, s.OuterRetry)
	}
	if s.Bulkhead != nil {
		l.bulkheadWait = list(s.Bulkhead.Wait)
	}
	if pool := s.Pool; pool != nil {
		l.poolWait, l.poolIdle = list(pool.Wait), list(pool.Idle)
		l.mayExpire = l.mayExpire || pool.Idle < sim.Forever || pool.Requests != spec.Unlimited
		l.poolLimits = resource.PoolLimits{
			Size: int(pool.Size), Min: int(pool.Min), PerPeer: int(pool.PerInstance), MaxIdle: int(pool.MaxIdle),
			MaxIdlePerPeer: int(pool.MaxIdlePerInstance), Multiplex: int(pool.Multiplex), Spread: pool.Spread,
			OneEach: pool.OneEach, Oldest: pool.Reuse == "oldest",
		}
	}
}

// recountCapacity sets the limit that the pool's utilization is measured against.
func (l *link) recountCapacity() {
	pool := l.settings.Pool
	if pool == nil || pool.Multiplex > 1 { // a shared connection in use is not full
		return
	}
	each := pool.Size
	if toAll := limitOfAll(pool.PerInstance, int64(l.places())); toAll > 0 {
		each = min(each, spec.Count(toAll))
	}
	callers := l.owner.gauges[result.Instances].level
	if c := l.owner.client; c != nil {
		callers = int64(len(c.processes))
	}
	l.meter.gauges[result.PoolLimit].set(l.w.now(), limitOfAll(each, callers))
}

// hiddenLink returns the settings of a link with nothing set.
func hiddenLink(target string) *spec.Link {
	return &spec.Link{
		Name: target, Balance: spec.RoundRobin,
		Retry: spec.Retry{
			Attempts: 1, On: spec.AnyCause, NonIdempotent: true, MidAnswer: true, Within: sim.Forever,
			Instance: spec.AnyInstance, MaxConcurrent: spec.Unlimited,
		},
		Timeout: spec.LinkTimeouts{
			Connect: sim.Forever, Send: sim.Forever, Read: sim.Forever, Attempt: sim.Forever, Total: sim.Forever, Hold: sim.Forever,
		},
	}
}

// addHelpers makes the hidden links that serve this one.
func (l *link) addHelpers() {
	if l.declared.Health != nil {
		l.probes = l.owner.addLink(probeLink(l.declared), l.path.With("health"))
		l.probes.origin = l
	}
	if dns := l.declared.DNS; dns != nil && dns.Via != "" {
		l.resolver = l.owner.addLink(resolverLink(dns), l.path.With("dns"))
	}
}

// start makes the callers that act before their first call.
func (l *link) start() {
	l.uses = l.callFlags()
	l.recountCapacity()
	if pool := l.settings.Pool; l.probes == nil && (pool == nil || pool.Min == 0) {
		return
	}
	n := l.owner
	for i := 0; i < len(n.instances) && l.w.stopped == nil; i++ {
		n.instances[i].caller(l)
	}
	for i := 0; n.client != nil && i < len(n.client.processes) && l.w.stopped == nil; i++ {
		n.client.processAt(i).caller(l)
	}
}

func (l *link) instance(index int) *instance {
	_, in := l.locate(index)
	return in
}

// locate returns the target and the instance with a number.
func (l *link) locate(index int) (*route, *instance) {
	if r := l.firstRoute; uint(index) < uint(len(r.instances)) {
		return r, &r.instances[index]
	}
	return l.search(index)
}

//go:noinline
func (l *link) search(index int) (*route, *instance) {
	r := l.routes[sort.Search(len(l.routes), func(i int) bool { return l.routes[i].first > index })-1]
	return r, &r.instances[index-r.first]
}

func sendingTime(request spec.SlowRequest) sim.Time {
	return request.Header.Plus(request.Gap.Scale(float64(request.Chunks)))
}

// wanted is how many instances the link's targets want now.
func (l *link) wanted() (count int) {
	for _, r := range l.routes {
		count += r.node.size
	}
	return count
}

// places is how many instances they may ever want.
func (l *link) places() (count int) {
	for _, r := range l.routes {
		count += r.node.places
	}
	return count
}
