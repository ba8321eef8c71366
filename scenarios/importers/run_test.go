package importers

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pileup-sim/pileup/internal/testfiles"
	"github.com/pileup-sim/pileup/models"
	"github.com/pileup-sim/pileup/scenarios"
	"github.com/pileup-sim/pileup/scenarios/study"
)

const acceptanceFolder = "../../cmd/pileup/testdata/acceptance/profiles/"

var fillBlanks = strings.NewReplacer(`"<rate>"`, "20", `"<time>"`, `"10ms"`, `"<count>"`, "2", `"<value>"`, "60000", `"<link>"`, `"db"`, "# ignore =", "ignore =")

// filledStarter returns a fragment's starter with every blank filled in, and with the fault and the objective that it offers.
func filledStarter(f *Fragment) string {
	return regexp.MustCompile(`(?m)^# (\[fault|target|at|for|slow|slo)\b`).ReplaceAllString(fillBlanks.Replace(f.Starter("start.toml")), "$1")
}

func TestStarterRunsOnceItsBlanksAreFilled(t *testing.T) {
	for _, path := range fixtures(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			f := mustImport(t, "="+path)
			for _, incomplete := range []string{f.TOML(), f.Starter("start.toml")} {
				if _, err := scenarios.Parse("start.toml", []byte(incomplete), scenarios.Options{}); err == nil {
					t.Errorf("this loads, though it has no load:\n%s", incomplete)
				}
			}
			// Each named instance wraps a link of its own.
			filled := strings.Replace(filledStarter(f), `links.stock = "db"`, `links.stock = "redis"`, 1)
			file, err := scenarios.Parse("start.toml", []byte(filled), scenarios.Options{})
			if err != nil {
				t.Fatalf("%v\n%s\n%s", err, filled, f.TOML())
			}
			if _, err := models.Run(t.Context(), file.Base.Scenario, models.Options{}); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func TestStarterSaysHowToJoinAServiceToItsUpstream(t *testing.T) {
	inFolder(t,
		"nginx.conf", "http { upstream backend { server 10.0.0.1:80; } server { location / { proxy_pass http://backend; } } }",
		"application.yml", "spring.application.name: orders\nserver.tomcat.threads.max: 50\n")
	for name, apart := range map[string]bool{"": true, "backend": false} {
		starter := mustImport(t, "=nginx.conf", name+"=application.yml").Starter("imported.toml")
		if strings.Contains(starter, "No file calls orders. If it is the upstream backend, import its file as backend=FILE.") != apart {
			t.Errorf("imported as %q: got\n%s", name, starter)
		}
	}
}

// handWrittenProxy matches what an acceptance scenario says of its proxy, and of the servers behind it.
var handWrittenProxy = regexp.MustCompile(`(?s)\[proxy\.edge\].*?(\[proxy\.edge\.\w+\]\nversion = "[\d.]+"\n).*?\[service\.api\]\ninstances = \d+\n`)

// The files under testdata/recorded are those that the real proxies ran with.
// Each takes the place of the hand-written proxy in the acceptance scenario of
// its experiment, whose checks hold the recorded figures.
func TestImportedFilesPredictTheirRecordings(t *testing.T) {
	paths, _ := filepath.Glob("testdata/recorded/*")
	if len(paths) < 10 {
		t.Fatalf("only %d recorded files", len(paths))
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
		t.Run(name, func(t *testing.T) {
			accepted := testfiles.Read(t, acceptanceFolder+name+".toml")
			load := handWrittenProxy.ReplaceAllString(accepted, "$1\n[service.api]\n")
			if load == accepted {
				t.Fatal("the scenario's own proxy is still in it")
			}
			load = strings.NewReplacer("service.api", "service.be", `"api"`, `"be"`).Replace(load)
			inFolder(t, "imported.toml", mustImport(t, "edge="+path).TOML(), "load.toml", "include = [\"imported.toml\"]\n"+load)
			file, err := scenarios.Load("load.toml", scenarios.Options{})
			if err != nil {
				t.Fatal(err)
			}
			report, err := study.Run(t.Context(), file, study.Options{})
			if err != nil {
				t.Fatal(err)
			}
			if len(report.Checks) < 5 {
				t.Errorf("only %d checks", len(report.Checks))
			}
			for _, check := range report.Checks {
				if !check.Passed {
					t.Errorf("%s: got %v", check.That, check.Value)
				}
			}
		})
	}
}
