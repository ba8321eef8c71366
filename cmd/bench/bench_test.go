package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/scenarios"
	"github.com/pileup-sim/pileup/scenarios/study"
)

func TestEveryScenarioLoads(t *testing.T) {
	for _, g := range allGroups(fleetDuration) {
		for _, j := range g.jobs {
			if j.scenario == "" {
				continue
			}
			if _, err := scenarios.Parse(j.name, []byte(j.scenario), scenarios.Options{}); err != nil {
				t.Errorf("%s: %v", j.name, err)
			}
		}
	}
}

func TestARequestToASystemMakesTenCalls(t *testing.T) {
	text := system{trees: 2, instances: 2, rate: 100, duration: time.Second, runs: 3}.scenario()
	file, err := scenarios.Parse("system", []byte(text), scenarios.Options{})
	if err != nil {
		t.Fatal(err)
	}
	report, err := study.Run(t.Context(), file, study.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var saved strings.Builder
	if err := result.WriteJSON(&saved, report); err != nil {
		t.Fatal(err)
	}
	// 600 requests are expected, and a Poisson count of that mean has a deviation of 25.
	done, err := simulated([]byte(saved.String()))
	if err != nil || done.requests < 500 || done.requests > 700 || done.attempts != 10*done.requests {
		t.Errorf("got %+v, %v", done, err)
	}
}

func TestGoalsAreJudgedByTheCostOfARequestOrAttempt(t *testing.T) {
	tables := stormGroup().tables(measurements{
		"storm": {cost{cpu: 1, memory: 65}, workload{requests: 2e6, attempts: 4e6}},
		"ns3":   {cost{cpu: 2}, workload{requests: 1e6}},
		"tiers": {cost{cpu: 6}, workload{attempts: 8e6}},
	})
	for _, want := range []string{
		"| pileup | 1.00 s | 2.00 | 65.0 MB |",
		"| 4.00× | yes |",
		"| at most 64 MB | 65.0 MB | **no** |",
		"| 3.00×: 750 ns against 250 ns | **no** |",
	} {
		if !strings.Contains(tables, want) {
			t.Errorf("no %q in\n%s", want, tables)
		}
	}
}

func TestAShortenedFleetSaysSo(t *testing.T) {
	tables := fleetGroup(30 * time.Second).tables(measurements{"fleet": {cost{cpu: 15}, workload{attempts: 3e7}}})
	if want := "| 2.00× real time, over 30 simulated seconds in place of 600 | yes |"; !strings.Contains(tables, want) {
		t.Errorf("no %q in\n%s", want, tables)
	}
}

func TestTypicalCostHasMedianTimesAndTheHighestPeak(t *testing.T) {
	if got := typical([]cost{{9, 1, 5}, {1, 2, 7}, {2, 90, 6}, {4, 4, 5}}); got != (cost{3, 3, 7}) {
		t.Errorf("got %v", got)
	}
}

func TestRewritingAGroupKeepsTheRestOfThePage(t *testing.T) {
	page := func(a string) string {
		return "prose\n<!-- bench: a -->\n\n" + a + "\n<!-- end of a -->\n<!-- bench: b -->\nkept\n<!-- end of b -->\n"
	}
	path := filepath.Join(t.TempDir(), "page.md")
	if err := os.WriteFile(path, []byte(page("old\n")), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := rewrite(path, "a", "new\n"); err != nil {
		t.Fatal(err)
	}
	if rewrite(path, "c", "lost\n") == nil {
		t.Error("a group without marks was accepted")
	}
	if got, _ := os.ReadFile(path); string(got) != page("new\n") {
		t.Errorf("got\n%s", got)
	}
}

func TestThePageHasAPlaceForEveryGroup(t *testing.T) {
	t.Chdir("../..")
	if _, err := findPages(defaultPages, allGroups(fleetDuration)); err != nil {
		t.Error(err)
	}
	if _, err := findPages(defaultPages, []group{{name: "unlisted"}}); err == nil {
		t.Error("a group without marks was accepted")
	}
}

func TestAMissingBaselineNamesItsPackage(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	w := &workDir{dir: t.TempDir()}
	if _, err := w.build(t.Context(), ns3); err == nil || !strings.Contains(err.Error(), "libns3-dev") {
		t.Errorf("got %v", err)
	}
}
