package sim_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pileup-sim/pileup/sim"
)

func TestUpcomingFindsWhatIsDueSoon(t *testing.T) {
	engine, timers := newEngine(), make([]sim.Timer, 203)
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(200) {
		engine.At(&timers[i], sim.Time(i+1))
	}
	for i, length := range []sim.Time{5, 15, 25} {
		engine.List(length).Start(&timers[200+i])
	}
	var got []sim.Time
	for _, timer := range engine.Upcoming(make([]*sim.Timer, 100), 20, 10) {
		got = append(got, timer.When())
	}
	slices.Sort(got)
	// The heap's but for its first, and 15 once more for the one list that is both long enough and due.
	if want := []sim.Time{2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 15, 16, 17, 18, 19}; !slices.Equal(got, want) {
		t.Errorf("got %d, want %d", got, want)
	}
	if some := engine.Upcoming(make([]*sim.Timer, 7), sim.Hour, 0); len(some) != 7 {
		t.Errorf("got %d timers, with room for 7", len(some))
	}
}
