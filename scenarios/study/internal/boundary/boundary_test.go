package boundary

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/sim"
)

func chanceOf(probability func(size float64) float64, seed uint64, runs int) Chance {
	return Chance{Low: 10, High: 2000, Rungs: 7, Risk: 0.05, Runs: runs, Precision: Precision(runs / 10), Try: func(size float64, run int) (Trial, error) {
		return FailedIf(sim.NewStream(seed, run, "", "").Chance(probability(size))), nil
	}}
}

func must(t *testing.T, find func() (Answer, error)) Answer {
	t.Helper()
	answer, err := find()
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

// overSeeds returns how many of 40 intervals hold the truth, and the mean error and width relative to it.
func overSeeds(t *testing.T, truth float64, search func(seed uint64) (Answer, error)) (held int, bias, width float64) {
	t.Helper()
	var errs, widths []float64
	for seed := range uint64(40) {
		answer := must(t, func() (Answer, error) { return search(seed) })
		if answer.Low <= truth && truth <= answer.High {
			held++
		}
		errs, widths = append(errs, answer.At/truth-1), append(widths, (answer.High-answer.Low)/truth)
	}
	bias, width = stat.Mean(errs, nil), stat.Mean(widths, nil)
	t.Logf("held %d of 40, bias %.4f, width %.4f", held, bias, width)
	return held, bias, width
}

// A true 95% interval holds in fewer than 35 of 40 seeds 1.4% of the time.
const enoughHeld = 35

func TestChanceIntervalsHoldTheTruth(t *testing.T) {
	for name, truth := range map[string]interface {
		CDF(float64) float64
		Quantile(float64) float64
	}{
		"nearly sharp":    distuv.Normal{Mu: 149, Sigma: 1.6},
		"long lower tail": distuv.Weibull{K: 12, Lambda: 300},
	} {
		t.Run(name, func(t *testing.T) {
			held, bias, width := overSeeds(t, truth.Quantile(0.05), func(seed uint64) (Answer, error) {
				return chanceOf(truth.CDF, seed, 100).Find()
			})
			if held < enoughHeld || math.Abs(bias) > 0.03 || width > 0.3 {
				t.Error("the intervals miss, lean or say nothing")
			}
		})
	}
}

func TestAThriftySearchIsAsSureInFewerRunsAndStaysNearTheLimit(t *testing.T) {
	truth := distuv.LogNormal{Mu: math.Log(60), Sigma: 0.1}
	widthOf := func(thrifty bool) (width, largest float64) {
		held, _, width := overSeeds(t, truth.Quantile(0.05), func(seed uint64) (Answer, error) {
			search := chanceOf(truth.CDF, seed, 32)
			if thrifty {
				search.Thrifty, search.Runs = true, 28
			}
			answer, err := search.Find()
			largest = max(largest, answer.Tried[len(answer.Tried)-1].Size)
			return answer, err
		})
		if held < enoughHeld {
			t.Error("the intervals miss")
		}
		return width, largest
	}
	usual, _ := widthOf(false)
	// The rungs are 10, 24, 58, 141, 342, 827 and 2,000.
	if width, largest := widthOf(true); width > usual || largest > 342 {
		t.Errorf("it went up to %v, for a width of %v against %v", largest, width, usual)
	}
}

func TestAThriftySearchSkipsWhatDoesNoHarm(t *testing.T) {
	for _, c := range []struct {
		harmsFrom float64
		sharp     bool
		runs      int
	}{{5000, false, 4}, {500, true, 4}, {500, false, 4 + repeats}, {30, false, 6 + repeats}, {1, false, 7 + repeats}} {
		search := chanceOf(nil, 1, 32)
		search.Thrifty, search.Sharp = true, c.sharp
		search.Try = func(size float64, _ int) (Trial, error) {
			if size < c.harmsFrom {
				return Unharmed, nil
			}
			return Passed, nil
		}
		if got := must(t, search.Find); got.Outcome != result.NoneFound || got.Runs != c.runs {
			t.Errorf("%+v: got %s in %d runs", c, got.Outcome, got.Runs)
		}
	}
}

// Past a steady limit, runs fail for other reasons, and only some do. That looks like a wide curve, unless the sizes below it are tried.
func TestFailuresBeyondWhatMattersDoNotPullTheLimitDown(t *testing.T) {
	var lows []float64
	for seed := range uint64(21) {
		search := chanceOf(func(size float64) float64 { return 0.4 * min(1, max(0, size-1800)) }, seed, 28)
		search.Thrifty, search.Enough = true, 1780
		lows = append(lows, must(t, search.Find).Low)
	}
	slices.Sort(lows)
	if median := lows[len(lows)/2]; median < 1780*2/3 {
		t.Errorf("nothing fails up to 1,800, and the safe end is %v", median)
	}
}

func TestASearchEndsOnceItsSafeEndIsEnough(t *testing.T) {
	search := failsWhere(func(size float64) bool { return size > 1900 })
	search.Runs, search.Enough = 1000, 1800
	// 72 passes in a row show a chance under 5% at 97.5%, whatever the curve. A batch adds a third at most.
	if got := must(t, search.Find); got.Low < 1800 || got.Runs > search.Rungs+72*4/3 {
		t.Errorf("got a safe end of %v in %d runs", got.Low, got.Runs)
	}
}

func TestMoreRunsNarrowAChanceAndDoNotShiftIt(t *testing.T) {
	truth := distuv.Normal{Mu: 650, Sigma: 64}
	few, many := must(t, chanceOf(truth.CDF, 1, 60).Find), must(t, chanceOf(truth.CDF, 1, 1500).Find)
	if many.High-many.Low > (few.High-few.Low)/3 || math.Abs(many.At/truth.Quantile(0.05)-1) > 0.02 {
		t.Errorf("60 runs gave %v to %v, and 1500 gave %v to %v", few.Low, few.High, many.Low, many.High)
	}
}

func failsWhere(fails func(size float64) bool) Chance {
	search := chanceOf(nil, 1, 100)
	search.Precision, search.Try = 0.01, func(size float64, _ int) (Trial, error) { return FailedIf(fails(size)), nil }
	return search
}

func TestASharpBoundaryIsPinnedDown(t *testing.T) {
	for _, truth := range []float64{11.3, 150, 777.7, 1990} {
		got := must(t, failsWhere(func(size float64) bool { return size > truth }).Find)
		if got.Outcome != result.Found || got.Low > truth || got.High < truth*0.999 || got.High/got.Low > 1.01 || got.Likely <= truth {
			t.Errorf("boundary at %v: got %v in %v to %v, likely at %v", truth, got.At, got.Low, got.High, got.Likely)
		}
	}
}

func TestTheEdgesOfTheRangeAreToldApart(t *testing.T) {
	if got := must(t, failsWhere(func(float64) bool { return false }).Find); got.Outcome != result.NoneFound || got.At != 2000 {
		t.Errorf("nothing fails: got %+v", got)
	}
	if got := must(t, failsWhere(func(float64) bool { return true }).Find); got.Outcome != result.FailingAlready {
		t.Errorf("everything fails: got %+v", got)
	}
}

func TestAWindowOfFailureIsNotMonotoneAndGivesItsLowerEdge(t *testing.T) {
	got := must(t, failsWhere(func(size float64) bool { return size > 100 && size < 500 }).Find)
	if !got.NotMonotone || math.Abs(got.At-100) > 2 {
		t.Errorf("got %v, not monotone %v", got.At, got.NotMonotone)
	}
}

func TestAFailedTrialEndsTheSearch(t *testing.T) {
	broken := errors.New("broken")
	search := chanceOf(nil, 1, 60)
	search.Try = func(float64, int) (Trial, error) { return Passed, broken }
	if _, err := search.Find(); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}

func levelOf(loss func(size float64, luck *sim.Stream) float64, seed uint64, runs int) Level {
	return Level{Low: 0.01, Start: 1, High: 100, Runs: runs, Allowed: []float64{0.1, 0.01}, Losses: func(size float64, run int) ([]float64, error) {
		return []float64{0.01, min(1, 0.01*loss(size, sim.NewStream(seed, run, "", "")))}, nil
	}}
}

func TestLevelIntervalsHoldTheTruthAndNarrowWithRuns(t *testing.T) {
	loss := func(size float64, luck *sim.Stream) float64 {
		return math.Pow(size/3.7, 5) * (1 + 0.2*luck.NormFloat64())
	}
	held, bias, width := overSeeds(t, 3.7, func(seed uint64) (Answer, error) { return levelOf(loss, seed, 10).Find() })
	heldMore, biasMore, widthMore := overSeeds(t, 3.7, func(seed uint64) (Answer, error) { return levelOf(loss, seed, 90).Find() })
	if min(held, heldMore) < enoughHeld || max(math.Abs(bias), math.Abs(biasMore)) > 0.006 || widthMore > width/2.5 {
		t.Error("the intervals miss, lean or do not narrow")
	}
}

func TestCheapRunsNarrowALevelThatSaysLittle(t *testing.T) {
	loss := func(size float64, luck *sim.Stream) float64 { return size / 3.7 * 2 * luck.Float64() }
	held, _, width := overSeeds(t, 3.7, func(seed uint64) (Answer, error) {
		search := levelOf(loss, seed, 4)
		search.Affordable = func(float64) int { return 2000 }
		return search.Find()
	})
	// Four runs have a standard error of 29%, which Student's 3.18 makes an interval of 184%.
	if held < enoughHeld || width > 0.5 {
		t.Error("the intervals miss or say little")
	}
}

func TestALevelSetByRareCollapsesIsNotOverstated(t *testing.T) {
	collapse := distuv.Normal{Mu: 2, Sigma: 0.04}
	loss := func(size float64, luck *sim.Stream) float64 {
		if luck.Chance(collapse.CDF(size)) {
			return 100 * luck.Float64() // it strikes at any time in the run
		}
		return 0
	}
	held, bias, _ := overSeeds(t, collapse.Quantile(1.0/50), func(seed uint64) (Answer, error) { return levelOf(loss, seed, 10).Find() })
	if held < enoughHeld || math.Abs(bias) > 0.015 {
		t.Error("the intervals miss or lean")
	}
}

func TestALevelAtTheEdgesOfTheRange(t *testing.T) {
	for loss, want := range map[float64]result.Bound{0.5: result.NoneFound, 2: result.FailingAlready} {
		if got := must(t, levelOf(func(float64, *sim.Stream) float64 { return loss }, 1, 4).Find); got.Outcome != want {
			t.Errorf("a constant loss of %v: got %v", loss, got.Outcome)
		}
	}
}
