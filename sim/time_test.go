package sim_test

import (
	"math"
	"testing"

	"github.com/pileup-sim/pileup/sim"
)

func TestArithmeticRoundsAndSaturates(t *testing.T) {
	for name, c := range map[string]struct{ got, want sim.Time }{
		"rounds down":       {sim.FromNanoseconds(1.49), 1},
		"rounds up":         {sim.FromNanoseconds(1.5), 2},
		"negative":          {sim.FromSeconds(-1), 0},
		"negative zero":     {sim.FromSeconds(math.Copysign(0, -1)), 0},
		"a decimal":         {sim.FromSeconds(0.3), 300 * sim.Millisecond},
		"too large":         {sim.FromSeconds(1e30), sim.Forever},
		"infinite":          {sim.FromSeconds(math.Inf(1)), sim.Forever},
		"not a number":      {sim.FromSeconds(math.NaN()), sim.Forever},
		"scaled":            {sim.Second.Scale(2.5), 2500 * sim.Millisecond},
		"scaled too far":    {sim.Day.Scale(1e9), sim.Forever},
		"added":             {sim.Minute.Plus(sim.Second), 61 * sim.Second},
		"added to for ever": {sim.Forever.Plus(sim.Forever), sim.Forever},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %d, want %d", name, c.got, c.want)
		}
	}
}

func TestTimesAreSpeltAsInAScenario(t *testing.T) {
	for want, time := range map[string]sim.Time{
		"0s": 0, "250ms": 250 * sim.Millisecond, "10s": 10 * sim.Second, "1m30s": 90 * sim.Second, "10m": 10 * sim.Minute,
		"1h30m": 90 * sim.Minute, "2h": 2 * sim.Hour, "1.000000001s": sim.Second + 1, "unlimited": sim.Forever,
	} {
		if time.String() != want {
			t.Errorf("got %s, want %s", time, want)
		}
	}
}
