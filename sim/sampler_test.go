package sim_test

import (
	"testing"

	"github.com/pileup-sim/pileup/sim"
)

func TestBatchesOfExponentialsAreThoseOfTheStandardLibrary(t *testing.T) {
	ours, theirs := sim.NewStream(1, 0, "", ""), sim.NewStream(1, 0, "", "")
	var batch [sim.Batch]float64
	for round := range 100_000 {
		ours.Exponentials(&batch)
		for i, got := range batch {
			if want := theirs.ExpFloat64(); got != want {
				t.Fatalf("draw %d of batch %d is %v, want %v", i, round, got, want)
			}
		}
	}
}

func TestASamplerGivesWhatDrawWould(t *testing.T) {
	for _, d := range []sim.Distribution{
		sim.Exponential{Mean: sim.Second},
		sim.Exponential{Mean: sim.Forever / 2},
		sim.LogNormal{Median: sim.Millisecond, Sigma: 1.5},
		sim.LogNormal{Median: sim.Hour, Sigma: 40},
		sim.Mixture{{Share: 0.5, Of: sim.Constant(7)}, {Share: 0.5, Of: sim.Exponential{Mean: sim.Second}}},
	} {
		sampler, stream := sim.NewSampler(d, sim.NewStream(1, 0, "", "")), sim.NewStream(1, 0, "", "")
		for i := range 1000 {
			if got, want := sampler.Next(), d.Draw(stream); got != want {
				t.Fatalf("draw %d of %v is %v, want %v", i, d, got, want)
			}
		}
	}
}
