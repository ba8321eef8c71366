package study

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
)

// underLoad copies a scenario with every client's rate or users multiplied. Scripted requests stay as they are.
func underLoad(s *spec.Scenario, factor float64) *spec.Scenario {
	scaled := *s
	scaled.Clients = slices.Clone(s.Clients)
	for i := range scaled.Clients {
		client := &scaled.Clients[i]
		client.Rate = slices.Clone(client.Rate)
		for p, point := range client.Rate {
			// Twelve digits drop the stray last bits of a product, which a command line would show.
			client.Rate[p].Rate = spec.Rate(result.Round(float64(point.Rate)*factor, 12))
		}
		if client.Users > 0 {
			client.Users = max(1, spec.Count(math.Round(float64(client.Users)*factor)))
		}
	}
	return &scaled
}

// loadOverrides spells underLoad as PATH=VALUE.
func loadOverrides(s *spec.Scenario, factor float64) (overrides []string) {
	spell := func(rate spec.Rate) string { return strconv.FormatFloat(float64(rate), 'f', -1, 64) }
	for _, client := range underLoad(s, factor).Clients {
		path := spec.Path{string(spec.KindClient), client.Name}
		switch {
		case client.Users > 0:
			overrides = append(overrides, fmt.Sprintf("%s=%d", path.With("users"), client.Users))
		case len(client.Rate) == 1:
			overrides = append(overrides, fmt.Sprintf("%s=%s", path.With("rate"), spell(client.Rate[0].Rate)))
		case len(client.Rate) > 1:
			points := make([]string, len(client.Rate))
			for i, point := range client.Rate {
				points[i] = fmt.Sprintf(`["%s", %s]`, point.Time, spell(point.Rate))
			}
			overrides = append(overrides, fmt.Sprintf("%s=[%s]", path.With("rate"), strings.Join(points, ", ")))
		}
	}
	return overrides
}

// openRate is the mean requests a second of the open-loop clients, after the warmup.
func openRate(s *spec.Scenario) (rate float64) {
	for _, client := range s.Clients {
		rate += client.Rate.Mean(s.Warmup, s.Duration)
	}
	return rate
}

// withOwnNodes copies a scenario so that its nodes can be changed. Their links and steps stay shared.
func withOwnNodes(s *spec.Scenario) *spec.Scenario {
	own := *s
	own.Clients, own.Proxies, own.Services = slices.Clone(s.Clients), slices.Clone(s.Proxies), slices.Clone(s.Services)
	own.Caches, own.Queues = slices.Clone(s.Caches), slices.Clone(s.Queues)
	return &own
}

func hasUsers(s *spec.Scenario) bool {
	return slices.ContainsFunc(s.Clients, func(c spec.Client) bool { return c.Users > 0 })
}

// mostLoad is the largest factor that keeps a scenario within the limits of the format.
func mostLoad(s *spec.Scenario) float64 {
	most := spec.MaxRequests / (openRate(s) * s.Duration.Seconds())
	for _, client := range s.Clients {
		most = min(most, spec.MaxUsers/float64(client.Users), spec.MaxRate/client.Rate.Peak())
	}
	return most
}
