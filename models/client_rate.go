package models

import (
	"math"

	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/sim"
)

// loadStep multiplies a client's rate from a time on.
type loadStep struct {
	from   sim.Time
	factor float64
}

// intensity turns mass, the integral of a rate, into time. Arrivals one unit of
// mass apart are even, and an exponential mass apart are Poisson, whatever the curve.
type intensity struct {
	curve  spec.Curve
	steps  []loadStep
	factor float64

	// The piece in hand is a straight line. Times are counted from its start, so that rounding does not add up.
	from, until sim.Time
	rate, slope float64 // a second, and a second squared
	gap         float64 // nanoseconds for a unit of mass, where the slope is 0
	mass, used  float64
}

func newIntensity(curve spec.Curve, steps []loadStep) *intensity {
	in := &intensity{curve: curve, steps: steps, factor: 1}
	in.enter(0)
	return in
}

// advance sets the time at which each of the masses has passed in turn, or Forever.
func (in *intensity) advance(masses *[sim.Batch]float64, times *[sim.Batch]sim.Time) {
	used := in.used
	for i := 0; i < sim.Batch; i++ {
		if in.slope == 0 {
			i, used = in.advanceLevel(i, used, masses, times)
		}
		times[i], used = in.reach(used + masses[i])
	}
	in.used = used
}

// advanceLevel sets the times from first on that lie in the piece in hand, which has no slope, all but the batch's last.
func (in *intensity) advanceLevel(first int, used float64, masses *[sim.Batch]float64, times *[sim.Batch]sim.Time) (int, float64) {
	from, gap, mass, i := in.from, in.gap, in.mass, uint(first)
	for set := times[:]; i < sim.Batch-1 && used+masses[i] < mass; i++ {
		used += masses[i]
		set[i] = from + sim.FromNanoseconds(used*gap)
	}
	return int(i), used
}

// reach returns the time at which so much mass has passed from the start of the piece in hand, and how much of that lies in its own piece.
func (in *intensity) reach(used float64) (sim.Time, float64) {
	for ; used >= in.mass; in.enter(in.until) {
		if in.until == sim.Forever {
			return sim.Forever, used
		}
		used -= in.mass
	}
	if in.slope == 0 || used == 0 {
		return in.level(used), used
	}
	root := math.Sqrt(max(0, in.rate*in.rate+2*in.slope*used))
	return in.from + sim.FromSeconds(2*used/(in.rate+root)), used
}

// level is reach within a piece that has no slope.
func (in *intensity) level(used float64) sim.Time { return in.from + sim.FromNanoseconds(used*in.gap) }

func (in *intensity) enter(from sim.Time) {
	for len(in.curve) > 1 && in.curve[1].Time <= from {
		in.curve = in.curve[1:]
	}
	for len(in.steps) > 0 && in.steps[0].from <= from {
		in.factor, in.steps = in.steps[0].factor, in.steps[1:]
	}
	first := in.curve[0]
	in.from, in.until, in.slope = from, sim.Forever, 0
	switch {
	case from < first.Time:
		in.until = first.Time
	case len(in.curve) > 1:
		in.until = in.curve[1].Time
		in.slope = in.factor * float64(in.curve[1].Rate-first.Rate) / (in.until - first.Time).Seconds()
	}
	in.rate = in.factor*float64(first.Rate) + in.slope*(from-first.Time).Seconds()
	if len(in.steps) > 0 {
		in.until = min(in.until, in.steps[0].from)
	}
	length := (in.until - from).Seconds()
	in.mass, in.gap = (in.rate+in.slope*length/2)*length, 0
	if in.rate > 0 {
		in.gap = 1e9 / in.rate
	}
}
