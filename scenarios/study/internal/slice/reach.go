package slice

import (
	"cmp"
	"slices"

	"github.com/pileup-sim/pileup/models/spec"
)

// part is a node or, if link is set, one of its links.
type part struct{ node, link string }

func nodesByName(s *spec.Scenario) map[string]spec.Node {
	nodes := map[string]spec.Node{}
	for _, node := range s.Nodes() {
		nodes[node.Name] = node
	}
	return nodes
}

// reach finds all that the requests of some clients may use, on the paths for failures too, and all that the probes of those use.
func reach(nodes map[string]spec.Node, clients []spec.Client) map[part]bool {
	type request struct{ node, op string }
	used, seen := map[part]bool{}, map[request]bool{}
	var visit func(name, op string)
	probe := func(name, op string) {
		if op != "" {
			visit(name, op)
		}
	}
	visit = func(name, op string) {
		node, exists := nodes[name]
		if !exists || seen[request{name, op}] {
			return
		}
		seen[request{name, op}], used[part{node: name}] = true, true
		if node.Queue != nil {
			visit(node.Queue.Consumer, op)
		}
		if node.Service != nil {
			for _, own := range node.Service.Probes {
				probe(name, own.Op)
			}
		}
		spec.WalkSteps(node.Steps(op), func(step *spec.Step) {
			at := slices.IndexFunc(node.Links(), func(l spec.Link) bool { return l.Name == step.Link() })
			if at < 0 {
				return
			}
			link := &node.Links()[at]
			used[part{name, link.Name}] = true
			if link.DNS != nil {
				visit(link.DNS.Via, "")
			}
			for _, target := range link.TargetNames() {
				visit(target, cmp.Or(step.Op, op))
				if link.Health != nil {
					probe(target, link.Health.Op)
				}
			}
		})
	}
	for _, client := range clients {
		visit(client.Name, client.Op)
	}
	return used
}

// InUse copies a scenario without the nodes and links that no request reaches. It is for reading settings, and cannot be run.
func InUse(s *spec.Scenario) *spec.Scenario {
	used, own := reach(nodesByName(s), s.Clients), *s
	own.Proxies = usedOf(s.Proxies, used, func(s *spec.Service) *spec.Service { return s })
	own.Services = usedOf(s.Services, used, func(s *spec.Service) *spec.Service { return s })
	own.Caches = usedOf(s.Caches, used, func(c *spec.Cache) *spec.Service { return &c.Service })
	own.Queues = usedOf(s.Queues, used, func(q *spec.Queue) *spec.Service { return &q.Service })
	return &own
}

func usedOf[Node any](nodes []Node, used map[part]bool, serviceOf func(*Node) *spec.Service) (kept []Node) {
	for _, node := range nodes {
		if s := serviceOf(&node); used[part{node: s.Name}] {
			s.Links = slices.DeleteFunc(slices.Clone(s.Links), func(l spec.Link) bool { return !used[part{s.Name, l.Name}] })
			kept = append(kept, node)
		}
	}
	return kept
}
