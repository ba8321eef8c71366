package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
)

const baselines = "cmd/bench/baselines"

// A program is pileup, a program that imports it, or a baseline. The others are the Go programs in baselines, by their folder's name.
type program string

const (
	pileup     program = "pileup"
	library    program = "library"
	ns3        program = "ns3"
	stormSimPy program = "storm_simpy.py"
	queueSimPy program = "queue_simpy.py"
)

// A workDir is the temporary folder that holds the programs, their inputs and their outputs.
type workDir struct {
	dir      string
	timer    string
	commands map[program][]string
}

// prepare builds all that the groups need, so that what is missing shows before anything is timed.
func (w *workDir) prepare(ctx context.Context, groups []group) (err error) {
	w.timer, err = firstThatRuns(ctx, []string{"time", "gtime"}, "--format=%M", "true")
	if err != nil {
		return errors.New("peak memory is read by GNU time, which was not found: install Debian's time")
	}
	for _, g := range groups {
		for _, j := range g.jobs {
			if w.commands[j.program] != nil {
				continue
			}
			w.commands[j.program], err = w.build(ctx, j.program)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// build returns the command that starts a program.
func (w *workDir) build(ctx context.Context, p program) ([]string, error) {
	binary := filepath.Join(w.dir, string(p))
	source := "./" + baselines + "/" + string(p)
	switch p {
	case stormSimPy, queueSimPy:
		// Debian's package is for Debian's Python, which need not be the first on the PATH.
		python, err := firstThatRuns(ctx, []string{"python3", "/usr/bin/python3"}, "-c", "import simpy")
		if err != nil {
			return nil, errors.New("the SimPy baseline is missing: install Debian's python3-simpy3, or conda-forge's simpy with its python3 on the PATH")
		}
		script, err := filepath.Abs(source)
		return []string{python, script}, err
	case ns3:
		if out, err := exec.CommandContext(ctx, "g++", "-O3", "-std=c++17", source+".cc", "-lns3-core", "-o", binary).CombinedOutput(); err != nil {
			return nil, fmt.Errorf("the ns-3 baseline does not build: install Debian's g++, libns3-dev and libgsl-dev\n%w\n%s", err, out)
		}
		return []string{binary}, nil
	case pileup:
		source = "./cmd/pileup"
	case library:
		source = "./cmd/bench/library"
	}
	build := exec.CommandContext(ctx, "go", "build", "-o", binary, source)
	build.Env = append(build.Environ(), "CGO_ENABLED=0") // as in a release
	if out, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building %s: %w\n%s", source, err, out)
	}
	return []string{binary}, nil
}

func firstThatRuns(ctx context.Context, programs []string, args ...string) (name string, err error) {
	for _, name = range programs {
		err = exec.CommandContext(ctx, name, args...).Run()
		if err == nil {
			break
		}
	}
	return name, err
}
