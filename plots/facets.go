package plots

import (
	"github.com/pileup-sim/pileup/models/result"
)

const (
	mostVariants = 16
	// mostClients is how many clients get a column each.
	mostClients = 3
)

// facet is what one chart of latency or goodput shows: one variant, and one client or several together.
type facet struct {
	variant
	clients []nodeID
	heading heading
}

// facetsOf gives each variant a chart, or with a few clients a row of charts.
func facetsOf(variants []variant, clients []nodeID) ([]facet, grid) {
	var facets []facet
	if len(clients) < 2 || len(clients) > mostClients {
		for _, v := range variants {
			facets = append(facets, facet{v, clients, heading{v.Name, outcome(v.Variant), lookOf(v.Verdict).ink}})
		}
		return facets, gridOf(len(facets))
	}
	for _, v := range variants {
		figures := v.typical()
		for i, client := range clients {
			verdict := result.Verdict(figures.Word(client.path().With("verdict")...))
			name := client.name
			if len(variants) > 1 {
				name = brief(v.Name) + ": " + name
			}
			facets = append(facets, facet{v, clients[i : i+1], heading{name, string(verdict), lookOf(verdict).ink}})
		}
	}
	return facets, grid{len(facets), len(clients), max(96, 230-30*float64(len(variants))), 30}
}

// typical unpacks the figures of the run whose series were kept.
func (v variant) typical() result.Tree {
	if v.TypicalRun >= 0 && v.TypicalRun < len(v.Runs) {
		return v.Runs[v.TypicalRun].Tree()
	}
	return v.Mean
}
