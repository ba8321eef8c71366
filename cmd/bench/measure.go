package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pileup-sim/pileup/models/result"
)

// A job is one process to time. It runs in the work folder, and its output goes to NAME.out.
type job struct {
	name     string
	program  program
	args     []string
	scenario string // saved as NAME.toml
	cores    int    // the most that a Go program may use; 0 means all
	// files, if set, gives more to save, by name. The jobs that follow may read them too.
	files func() map[string]string
}

func runJob(name, scenario string, flags ...string) job {
	return job{name: name, program: pileup, scenario: scenario, args: append([]string{"run", name + ".toml", "--json"}, flags...)}
}

func (j job) on(cores int) job {
	j.cores = cores
	return j
}

// A cost is what a job took, in seconds and megabytes.
type cost struct{ cpu, wall, memory float64 }

// A workload is what a job did, by its own account.
type workload struct{ requests, attempts, outputMB float64 }

type measurement struct {
	cost
	workload
}

func (m measurement) perRequest() float64 { return m.cpu / m.requests }
func (m measurement) perAttempt() float64 { return m.cpu / m.attempts }

// measurements are by the job's name.
type measurements map[string]measurement

// measure runs every job once in each round, so that a change in the machine's speed falls on all alike.
func (w *workDir) measure(ctx context.Context, g group, rounds int) (measurements, error) {
	costs := map[string][]cost{}
	for round := range rounds {
		fmt.Fprintf(os.Stderr, "%s: round %d of %d\n", g.name, round+1, rounds)
		for _, j := range g.jobs {
			c, err := w.time(ctx, j)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", j.name, err)
			}
			costs[j.name] = append(costs[j.name], c)
		}
	}
	measured := measurements{}
	for _, j := range g.jobs {
		output, err := os.ReadFile(w.file(j, ".out"))
		if err != nil {
			return nil, err
		}
		done, err := workloadOf(j, output)
		if err != nil {
			return nil, fmt.Errorf("the output of %s: %w", j.name, err)
		}
		measured[j.name] = measurement{typical(costs[j.name]), done}
	}
	return measured, nil
}

func (w *workDir) file(j job, extension string) string {
	return filepath.Join(w.dir, j.name+extension)
}

// time starts a job through GNU time: on Linux a direct child would report our peak memory if that is the higher.
func (w *workDir) time(ctx context.Context, j job) (cost, error) {
	files := map[string]string{}
	if j.files != nil {
		files = j.files()
	}
	if j.scenario != "" {
		files[j.name+".toml"] = j.scenario
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(w.dir, name), []byte(text), 0o644); err != nil {
			return cost{}, err
		}
	}
	output, err := os.Create(w.file(j, ".out"))
	if err != nil {
		return cost{}, err
	}
	defer output.Close()
	var complaints bytes.Buffer
	timing := []string{"--format=%M", "--output=" + w.file(j, ".kib")}
	cmd := exec.CommandContext(ctx, w.timer, slices.Concat(timing, w.commands[j.program], j.args)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = w.dir, output, &complaints, time.Second
	if j.cores > 0 {
		cmd.Env = append(cmd.Environ(), "GOMAXPROCS="+strconv.Itoa(j.cores))
	}
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return cost{}, fmt.Errorf("%w\n%s", err, &complaints)
	}
	wall, cpu := time.Since(start), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
	peak, err := os.ReadFile(w.file(j, ".kib"))
	if err != nil {
		return cost{}, err
	}
	kib, err := strconv.ParseFloat(strings.TrimSpace(string(peak)), 64)
	return cost{cpu.Seconds(), wall.Seconds(), kib * 1024 / 1e6}, err
}

// typical takes the median of the times and the highest of the peaks.
func typical(costs []cost) cost {
	var cpu, wall, memory []float64
	for _, c := range costs {
		cpu, wall, memory = append(cpu, c.cpu), append(wall, c.wall), append(memory, c.memory)
	}
	return cost{median(cpu), median(wall), slices.Max(memory)}
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

var requestCount = regexp.MustCompile(`(?:requests|customers)=(\d+)`)

func workloadOf(j job, output []byte) (done workload, err error) {
	switch {
	case j.scenario != "" && j.args[0] == "run":
		done, err = simulated(output)
	case j.program != pileup && j.program != library:
		count := requestCount.FindSubmatch(output)
		if count == nil {
			return done, errors.New("it has no count of requests")
		}
		done.requests, err = strconv.ParseFloat(string(count[1]), 64)
	}
	done.outputMB = float64(len(output)) / 1e6
	return done, err
}

// simulated counts the requests of all clients and the attempts on all links, in every run of a result.
func simulated(saved []byte) (done workload, err error) {
	var report struct {
		Variants []struct{ Runs []result.Tree }
	}
	err = json.Unmarshal(saved, &report)
	for _, variant := range report.Variants {
		for _, leaf := range slices.Concat(variant.Runs...) {
			switch _, figure := leaf.Path.Owner(); figure.String() {
			case "requests":
				done.requests += leaf.Value.Number
			case "attempts":
				done.attempts += leaf.Value.Number
			}
		}
	}
	return done, err
}
