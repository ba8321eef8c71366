package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pileup-sim/pileup/internal/tool"
)

type options struct {
	groups, scenario, page string
	rounds                 int
	fleet                  time.Duration
}

func main() {
	var o options
	flag.StringVar(&o.groups, "groups", "", "measure only these `groups`, and keep the other tables: "+strings.Join(groupNames(allGroups(fleetDuration)), ","))
	flag.IntVar(&o.rounds, "rounds", 0, "times that each process runs (default: 1 to 9, by group)")
	flag.DurationVar(&o.fleet, "fleet", fleetDuration, "simulated time of the fleet group")
	flag.StringVar(&o.scenario, "scenario", "", "print the scenario of this `name` and measure nothing; \"list\" prints the names")
	flag.StringVar(&o.page, "page", defaultPages, "the `files`, with commas between, whose tables are rewritten; with \"\" they are only printed")
	flag.Parse()
	tool.Main("bench", func(ctx context.Context) error { return run(ctx, o, flag.Args()) })
}

func run(ctx context.Context, o options, args []string) error {
	switch {
	case len(args) > 0:
		return fmt.Errorf("unexpected argument %q: groups are chosen with -groups", args[0])
	case o.rounds < 0:
		return errors.New("-rounds must be 1 or more")
	case o.fleet < time.Second:
		return errors.New("-fleet must be 1s or more")
	}
	groups, err := choose(allGroups(o.fleet), o.groups)
	if err != nil {
		return err
	}
	if o.scenario != "" {
		return printScenario(os.Stdout, groups, o.scenario)
	}
	if _, err := os.Stat(baselines); err != nil {
		return errors.New("run this from the top of the repository")
	}
	pages, err := findPages(o.page, groups)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "pileup-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	w := &workDir{dir: dir, commands: map[program][]string{}}
	if err := w.prepare(ctx, groups); err != nil {
		return err
	}
	for _, g := range groups {
		if err := publish(ctx, w, g, cmp.Or(o.rounds, g.rounds), pages[g.name]); err != nil {
			return cmp.Or(ctx.Err(), err)
		}
	}
	return nil
}

// publish measures one group and saves its tables at once, so that an interruption loses only the group in progress.
func publish(ctx context.Context, w *workDir, g group, rounds int, page string) error {
	measured, err := w.measure(ctx, g, rounds)
	if err != nil {
		return err
	}
	text := g.tables(measured) + "\n" + conditions(g.name, rounds)
	fmt.Printf("## %s\n\n%s\n", g.name, text)
	if page == "" {
		return nil
	}
	return rewrite(page, g.name, text)
}

func groupNames(groups []group) []string {
	var names []string
	for _, g := range groups {
		names = append(names, g.name)
	}
	return names
}

// choose returns the groups in a comma-separated list, or all for an empty one.
func choose(groups []group, list string) ([]group, error) {
	if list == "" {
		return groups, nil
	}
	names := groupNames(groups)
	var chosen []group
	for name := range strings.SplitSeq(list, ",") {
		i := slices.Index(names, strings.TrimSpace(name))
		if i < 0 {
			return nil, fmt.Errorf("no group is called %q; there are %s", name, strings.Join(names, ", "))
		}
		chosen = append(chosen, groups[i])
	}
	return chosen, nil
}

func printScenario(w io.Writer, groups []group, name string) error {
	var names []string
	for _, g := range groups {
		for _, j := range g.jobs {
			if j.scenario == "" || slices.Contains(names, j.name) {
				continue
			}
			if j.name == name {
				_, err := io.WriteString(w, j.scenario)
				return err
			}
			names = append(names, j.name)
		}
	}
	if name != "list" {
		return fmt.Errorf("no scenario is called %q; -scenario list prints the names", name)
	}
	_, err := fmt.Fprintln(w, strings.Join(names, "\n"))
	return err
}
