package models_test

import (
	"slices"
	"testing"

	"github.com/pileup-sim/pileup/models"
	"github.com/pileup-sim/pileup/scenarios"
)

func TestParkingChangesNothing(t *testing.T) {
	for seed := range uint64(10) {
		file, err := scenarios.Parse("tiers.toml", []byte(overloadedTiers(seed)), scenarios.Options{})
		if err != nil {
			t.Fatal(err)
		}
		for _, settings := range [][]string{
			{},
			{`client.*.to.api.balance="least-busy"`, `service.api.queue.order="random"`},
			{`client.*.to.api.pool={size=3, wait="97ms"}`},
			{`client.*.to.api.pool={per_instance=2, order="priority"}`, `client.*.to.api.timeout=false`, `drain="0s"`},
			{`client.web.arrivals="even"`, `service.*.work="10ms"`, `client.web.to.api.timeout={attempt="50ms", read="50ms"}`},
		} {
			variant, err := file.Base.With(slices.Concat(settings, []string{`interval="7ms"`})...)
			if err != nil {
				t.Fatal(err)
			}
			want := summary(mustRun(t, variant.Scenario, models.Options{}))
			if got := summary(mustRun(t, variant.Scenario, models.AsIfLarge(models.Options{}))); got != want {
				t.Errorf("seed %d with %s differs", seed, settings)
			}
		}
	}
}

// Whole, they would take 240 MB.
func TestTwoHundredThousandWaitersFitInHalfOfThat(t *testing.T) {
	scenario := parseScenario(t, `duration = "10s"
drain = 0
client.web = { rate = 20000, to.api.timeout.attempt = "1m" }
service.api = { workers = 1, work = "1s" }`)
	mustRun(t, scenario, models.Options{Limits: models.Limits{Memory: 120 << 20}})
}
