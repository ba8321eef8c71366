// Package slice cuts a large system down to the clients that a question is about.
//
// Two clients affect each other only through what both use. A client is left out if all that it shares with
// those that are kept is services that are no more than workers and cores. That holds for as long as both are
// to spare, which Overflows checks for each run. The clients in a slice then fare as they do in the whole
// system, but for a rare wait for a core.
package slice

import (
	"maps"
	"math"
	"reflect"
	"slices"

	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/scenarios/internal/capacity"
)

// Slice is a scenario with fewer clients.
type Slice struct {
	Scenario *spec.Scenario
	// shared are the services that clients which were left out use too.
	shared []shared
	// used is all that its clients use.
	used map[part]bool
}

type shared struct {
	// node is its place among the slice's nodes.
	node      int
	instances float64
	// workers and cores are those of one instance, and work is the seconds of a core that a request of the slice takes.
	workers, cores resource
	work           float64
}

// resource has a size, of which the clients left out keep so much busy on average.
type resource struct{ size, others float64 }

// isShort reports that so many standard deviations above the mean are too much, with the slice's own use.
func (r resource) isShort(own, sigmas float64) bool {
	busy := own + r.others
	return busy+sigmas*math.Sqrt(busy) > r.size
}

// Around keeps the clients that the scenario's faults, and the settings in focus, can affect. It gives nil if that is all of them.
func Around(s *spec.Scenario, focus ...spec.Path) *Slice {
	if len(s.Clients) < 2 || len(s.Uncertain) > 0 || slices.ContainsFunc(s.Clients, func(c spec.Client) bool { return c.Users > 0 }) {
		return nil
	}
	nodes := nodesByName(s)
	coupled, ok := faultTargets(s)
	if !ok {
		return nil
	}
	for _, path := range focus {
		if len(path) < 2 || string(nodes[path[1]].Kind) != path[0] {
			return nil // not the setting of a node
		}
		coupled[partAt(path)] = true
	}
	uses := make([]map[part]bool, len(s.Clients))
	for i := range s.Clients {
		uses[i] = reach(nodes, s.Clients[i:i+1])
	}
	kept := keep(nodes, uses, coupled)
	if !slices.Contains(kept, false) || !slices.Contains(kept, true) {
		return nil
	}
	return newSlice(s, uses, kept)
}

// faultTargets lists the nodes that the faults strike or change. It fails for one that strikes a whole zone.
func faultTargets(s *spec.Scenario) (parts map[part]bool, ok bool) {
	parts = map[part]bool{}
	for _, fault := range s.Faults {
		if !fault.Enabled {
			continue
		}
		if fault.Targets == nil && fault.Zone != nil {
			return nil, false
		}
		for _, target := range fault.Targets {
			parts[partAt(target)] = true
		}
		for _, change := range fault.Set {
			parts[partAt(change.Path)] = true
		}
	}
	return parts, true
}

func partAt(path spec.Path) part {
	if len(path) >= 4 && path[2] == "to" {
		return part{path[1], path[3]}
	}
	return part{node: path[1]}
}

// keep takes each client that uses something coupled, and then couples all that this client uses, but for plain services.
func keep(nodes map[string]spec.Node, uses []map[part]bool, coupled map[part]bool) []bool {
	kept := make([]bool, len(uses))
	for grew := true; grew; {
		grew = false
		for i, used := range uses {
			if kept[i] || !overlap(used, coupled) {
				continue
			}
			kept[i], grew = true, true
			for p := range used {
				coupled[p] = coupled[p] || p.link != "" || !isPlain(nodes[p.node])
			}
		}
	}
	return kept
}

func overlap(a, b map[part]bool) bool {
	for p := range a {
		if b[p] {
			return true
		}
	}
	return false
}

// harmless are the optional tables that do nothing while a service has room.
var harmless = []string{"overhead", "observed", "liveness", "readiness"}

// isPlain reports a service in which requests meet in nothing but its workers and cores.
func isPlain(node spec.Node) bool {
	s := node.Service
	if s == nil || node.Cache != nil || node.Queue != nil || s.CoreWorkers > 0 || s.Connections.Max < spec.Unlimited || s.TakesLocks() {
		return false
	}
	for _, probe := range s.Probes {
		if probe.Op != "" { // it fails with what it calls
			return false
		}
	}
	for declared, field := range reflect.ValueOf(s).Elem().Fields() {
		if field.Kind() == reflect.Pointer && !field.IsNil() && !slices.Contains(harmless, declared.Tag.Get("key")) {
			return false
		}
	}
	return true
}

func newSlice(s *spec.Scenario, uses []map[part]bool, kept []bool) *Slice {
	inside, outside := *s, *s
	inside.Clients, outside.Clients = nil, nil
	for i, client := range s.Clients {
		if kept[i] {
			inside.Clients = append(inside.Clients, client)
		} else {
			outside.Clients = append(outside.Clients, client)
		}
	}
	rest, cut := capacity.Of(&outside), &Slice{Scenario: &inside, used: map[part]bool{}}
	others := map[part]bool{}
	for i, used := range uses {
		if kept[i] {
			maps.Copy(cut.used, used)
		} else {
			maps.Copy(others, used)
		}
	}
	own := capacity.Of(&inside)
	for at, node := range inside.Nodes() {
		if cut.Has(node.Name) && others[part{node: node.Name}] {
			cut.shared = append(cut.shared, share(at, own.Node(node.Name), rest.Node(node.Name)))
		}
	}
	return cut
}

// share takes a service as the slice loads it, and as the other clients do.
func share(at int, own, others *capacity.Node) shared {
	// The model leaves out queueing further down, which keeps workers busy for longer.
	const allowance = 2
	s, instances := own.Service, float64(own.Instances())
	load := others.Load.Peak / instances
	return shared{
		node: at, instances: instances, work: demand(own, capacity.Cores),
		workers: resource{float64(s.Workers), allowance * load * demand(others, capacity.Workers)},
		cores:   resource{s.UsableCores(), load * demand(others, capacity.Cores)},
	}
}

// demand is the seconds of a resource that a request needs, or 0 if it has no limit.
func demand(n *capacity.Node, resource string) float64 {
	for _, limit := range n.Limits {
		if limit.Resource == resource {
			return limit.Demand
		}
	}
	return 0
}

// Has reports whether a node is one of the slice's clients, or is used by them.
func (s *Slice) Has(name string) bool { return s.used[part{node: name}] }

// Overflows reports whether, in a run of the slice, some shared service would have come near running out of
// workers or cores with the other clients on it too. The run then says nothing of the whole system.
func (s *Slice) Overflows(course *result.Course) bool {
	// A worker is held through calls, and a core only for the work, so a wait for one is short.
	const forWorkers, forCores = 4, 2
	for _, own := range s.shared {
		var arrived, seconds float64
		for i := range course.Slices {
			backlog := course.Backlog(i, own.node)
			if own.workers.isShort(float64(backlog.Held)/own.instances, forWorkers) {
				return true
			}
			arrived, seconds = arrived+float64(backlog.Arrived), seconds+(course.Edges[i+1]-course.Edges[i]).Seconds()
			if seconds < 1 {
				continue
			}
			if own.cores.isShort(arrived/seconds*own.work/own.instances, forCores) {
				return true
			}
			arrived, seconds = 0, 0
		}
	}
	return false
}
