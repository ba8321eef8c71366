package models

import (
	"slices"

	"github.com/pileup-sim/pileup/sim"
)

// arrivals gives the times of a client's open-loop or scripted requests. It works them out in batches.
type arrivals struct {
	// ahead[used:] are still to come.
	used  uint
	ahead [sim.Batch]sim.Time

	until  sim.Time
	rate   *intensity
	gaps   *sim.Stream // nil for even arrivals
	begun  bool
	script []sim.Time
}

func (a *arrivals) init(n *node) {
	w, settings := n.w, n.declared.Client
	*a = arrivals{used: sim.Batch, until: w.scenario.Duration, script: slices.Sorted(slices.Values(settings.At))}
	if settings.Rate != nil {
		if a.rate = newIntensity(settings.Rate, w.loadSteps(n)); settings.Arrivals != "even" {
			a.gaps = w.stream(n.declared.Path(), "arrivals")
		}
	}
}

// next returns the time of the next request, or Forever.
func (a *arrivals) next() sim.Time {
	if a.used == sim.Batch {
		a.lookAhead()
	}
	a.used++
	return a.ahead[(a.used-1)%sim.Batch]
}

//go:noinline
func (a *arrivals) lookAhead() {
	known := sim.Batch
	if a.rate == nil {
		known = copy(a.ahead[:], a.script)
		a.script = a.script[known:]
	} else {
		var masses [sim.Batch]float64
		a.drawMasses(&masses)
		a.rate.advance(&masses, &a.ahead)
	}
	for known > 0 && a.ahead[known-1] >= a.until {
		known--
	}
	for i := known; i < sim.Batch; i++ {
		a.ahead[i] = sim.Forever
	}
	a.used, a.begun = 0, true
}

// drawMasses says how far apart the requests lie. Even ones begin at once.
func (a *arrivals) drawMasses(masses *[sim.Batch]float64) {
	if a.gaps != nil {
		a.gaps.Exponentials(masses)
		return
	}
	for i := range masses {
		masses[i] = 1
	}
	if !a.begun {
		masses[0] = 0
	}
}
