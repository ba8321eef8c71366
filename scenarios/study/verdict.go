package study

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/sim"
)

const (
	// significance is the chance below which bad requests are more than bad luck.
	significance = 0.001
	// burstiness is how many times the allowed bad share a single window must hold.
	burstiness = 20
	// windowRequests is the least number of requests in a window.
	windowRequests = 50
)

// window is the requests that started from one time until another.
type window struct {
	from, until   sim.Time
	started, good int64
}

func (w *window) pool(other window) { w.started, w.good = w.started+other.started, w.good+other.good }

func pooled(windows []window) (all window) {
	for _, w := range windows {
		all.pool(w)
	}
	return all
}

func (w window) unwell(share float64) bool { return unwell(w.started, w.good, share) }

// unwellAlone is the stricter test for one of so many windows.
func (w window) unwellAlone(share float64, windows int) bool {
	burst := float64(w.started-w.good) >= burstiness*(1-share)*float64(w.started)*(1-1e-9)
	return collapsed(w.started, w.good, share) || burst && chanceOfAsBad(w.started, w.good, share) < significance/float64(windows)
}

// unwell reports whether requests, pooled, missed the objective by more than chance.
func unwell(started, good int64, share float64) bool {
	return collapsed(started, good, share) || chanceOfAsBad(started, good, share) < significance
}

func collapsed(started, good int64, share float64) bool {
	return float64(good) < float64(started)*share/2
}

// chanceOfAsBad is the binomial chance that a client which just meets the share has so few good requests.
func chanceOfAsBad(started, good int64, share float64) float64 {
	if float64(good) >= float64(started)*share {
		return 1 // at least a half, and its exact value does not matter
	}
	return mathext.RegIncBeta(float64(started-good), float64(good+1), 1-share)
}

// course is what a verdict needs to know of a run, beside the requests themselves.
type course struct {
	warmup, duration sim.Time
	faults           spec.FaultTimes
	backlog          [2]float64
}

// bins lists the outcomes that end after the warmup, latest first.
func (c course) bins(outcomes *result.Outcomes) []window {
	bins := make([]window, 0, len(outcomes.Started))
	for i, started := range outcomes.Started {
		until := c.duration - sim.Time(i)*outcomes.Width
		if until <= c.warmup {
			break
		}
		bins = append(bins, window{max(0, until-outcomes.Width), until, started, outcomes.Good[i]})
	}
	return bins
}

// windowsOf groups bins, latest first, in their own memory. Too few requests at the start of the run join the window after them.
func windowsOf(bins []window) []window {
	windows := bins[:0]
	for _, bin := range bins {
		if n := len(windows); n == 0 || windows[n-1].started >= windowRequests {
			windows = append(windows, bin)
		} else {
			windows[n-1].pool(bin)
			windows[n-1].from = bin.from
		}
	}
	if n := len(windows); n > 1 && windows[n-1].started < windowRequests {
		windows[n-2].pool(windows[n-1])
		windows[n-2].from, windows = windows[n-1].from, windows[:n-1]
	}
	return windows
}

// verdict judges one client or queue. The recovery time is NaN unless it ends well.
func (c course) verdict(outcomes *result.Outcomes, share float64) (result.Verdict, float64) {
	windows := windowsOf(c.bins(outcomes))
	lastTenth := c.duration - (c.duration-c.faults.Settled)/10
	end := min(1, len(windows))
	for end < len(windows) && windows[end].from >= lastTenth {
		end++
	}
	if pooled(windows[:end]).unwell(share) {
		return c.unwellVerdict(c.bins(outcomes), share), math.NaN()
	}
	last := slices.IndexFunc(windows, func(w window) bool { return w.unwellAlone(share, len(windows)) })
	switch {
	case last < 0 && !pooled(windows).unwell(share):
		return result.Healthy, 0
	case last >= 0 && !pooled(windows[:last]).unwell(share):
		return result.Recovered, max(0, windows[last].until-c.faults.Settled).Seconds()
	case c.wellOutsideFaults(c.bins(outcomes), share):
		return result.Recovered, 0
	}
	return result.Failing, math.NaN()
}

// wellOutsideFaults reports whether faults that are over explain a harm too mild to show in any one window.
func (c course) wellOutsideFaults(bins []window, share float64) bool {
	var before, after window
	for _, bin := range bins {
		if bin.until <= c.faults.First {
			before.pool(bin)
		} else if bin.from >= c.faults.Settled {
			after.pool(bin)
		}
	}
	return !c.faults.StillOn && after.started >= windowRequests && !before.unwell(share) && !after.unwell(share) &&
		!pooled([]window{before, after}).unwell(share)
}

// unwellVerdict tells why a client is unwell at the end.
func (c course) unwellVerdict(bins []window, share float64) result.Verdict {
	before := slices.DeleteFunc(bins, func(bin window) bool { return bin.until > c.faults.First })
	switch {
	case c.faults.StillOn:
		return result.Failing
	case c.backlog[0]-c.backlog[1] > 3*math.Sqrt(c.backlog[0]):
		return result.Recovering
	case c.faults.First < sim.Forever && !pooled(before).unwell(share):
		return result.Stuck
	}
	return result.Failing
}

func worse(a, b result.Verdict) result.Verdict {
	if slices.Index(result.Verdicts, b) > slices.Index(result.Verdicts, a) {
		return b
	}
	return a
}

// tallyOfVerdicts counts runs by their verdict.
type tallyOfVerdicts map[result.Verdict]int

// commonest breaks a tie towards the worse.
func (t tallyOfVerdicts) commonest() (commonest result.Verdict) {
	for _, verdict := range result.Verdicts {
		if t[verdict] > 0 && t[verdict] >= t[commonest] {
			commonest = verdict
		}
	}
	return commonest
}
