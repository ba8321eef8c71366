package boundary

import (
	"cmp"
	"math"
	"slices"

	"github.com/pileup-sim/pileup/models/result"
)

// Chance is a search for the size at which runs begin to fail with a probability of Risk.
type Chance struct {
	// Low and High bound the search, and Rungs sizes from one to the other are tried first.
	Low, High float64
	Rungs     int
	Risk      float64
	// Runs is the most trials to spend. The search ends sooner once its interval is
	// narrower than Precision, as a share of the answer.
	Runs      int
	Precision float64
	// Enough, unless 0, is a size beyond which it does not matter where the limit is. Only the survey goes further,
	// and the search ends once its safe end is there.
	Enough float64
	// Thrifty is for dear trials, of which those far past the limit are the dearest. The search then makes few at once,
	// so that each is placed by what the others showed, and does not look for larger sizes that pass again.
	Thrifty bool
	// Sharp is set if chance has next to no part in a trial at High, so that one pass there does for several.
	Sharp bool
	// Try tries one size. Each call has another run number. It is called concurrently.
	Try func(size float64, run int) (Trial, error)
	// SoFar, if set, is told the limit whenever there is a new estimate of it.
	SoFar func(at float64)
}

// Trial is how one run went.
type Trial int

const (
	Passed Trial = iota
	// Unharmed is a pass with no harm done, so that no smaller size can fail.
	Unharmed
	Failed
)

// FailedIf is the Trial of a run that can only pass or fail.
func FailedIf(failed bool) Trial {
	if failed {
		return Failed
	}
	return Passed
}

const (
	// repeats is how many more runs settle whether one surprising outcome was luck.
	repeats = 4
	// plenty is how many runs fix the slope well enough for the rest to go near the risk.
	plenty = 100
)

type chanceSearch struct {
	Chance
	tried []result.Tried
	spent int
	// unharmed is the largest size that did no harm.
	unharmed float64
	// ceiling is below High if larger sizes pass again. The fit leaves those out.
	ceiling float64
}

// Find runs the search.
func (c Chance) Find() (Answer, error) {
	s := &chanceSearch{Chance: c, ceiling: c.High}
	answer, err := s.find()
	answer.Tried, answer.Runs, answer.NotMonotone = s.tried, s.spent, s.ceiling < c.High
	return answer, err
}

func (s *chanceSearch) find() (Answer, error) {
	if err := s.survey(); err != nil {
		return Answer{}, err
	}
	if bottom := s.tried[0]; 2*bottom.Failed > bottom.Runs {
		return atEdge(result.FailingAlready, s.Low), nil
	}
	if !slices.ContainsFunc(s.tried, anyFailed) {
		return atEdge(result.NoneFound, s.High), nil
	}
	const fewest = 32
	for {
		f := s.fit()
		limit := f.crossing(s.Risk)
		if s.SoFar != nil {
			s.SoFar(min(max(limit(0.5), s.Low), s.High))
		}
		isSettled := limit(0.975) < limit(0.025)*(1+s.Precision) || s.Enough > 0 && limit(0.025) >= s.Enough
		// A few runs can look sharp by luck.
		if s.spent >= s.Runs || s.spent >= min(s.Runs*2/5, fewest) && isSettled {
			return s.conclude(f), nil
		}
		if err := s.try(s.informative(f, min(s.batchSize(), s.Runs-s.spent))); err != nil {
			return Answer{}, err
		}
	}
}

func (s *chanceSearch) batchSize() int {
	if s.Thrifty {
		return max(2, s.spent/8)
	}
	return max(6, s.spent/3)
}

// climb tries the rungs. A thrifty search goes down from the middle until no harm is done, and then up until a failure follows a pass.
func (s *chanceSearch) climb(rungs []float64) error {
	if !s.Thrifty {
		return s.try(rungs)
	}
	middle := (len(rungs) - 1) / 2
	for i := middle; i >= 0 && s.unharmed == 0; i-- {
		if err := s.try(rungs[i : i+1]); err != nil {
			return err
		}
	}
	for i := middle + 1; i < len(rungs) && !s.hasBracket(); i++ {
		if err := s.try(rungs[i : i+1]); err != nil {
			return err
		}
	}
	return nil
}

// hasBracket reports a failure at a larger size than some pass.
func (s *chanceSearch) hasBracket() bool {
	pass := slices.IndexFunc(s.tried, func(t result.Tried) bool { return !anyFailed(t) })
	return pass >= 0 && slices.ContainsFunc(s.tried[pass:], anyFailed)
}

func anyFailed(t result.Tried) bool { return t.Failed > 0 }

// survey climbs the range once, and looks again at whatever would end or mislead the search.
func (s *chanceSearch) survey() error {
	rungs := make([]float64, s.Rungs)
	for i := range rungs {
		rungs[i] = between(s.Low, s.High, float64(i)/float64(s.Rungs-1))
	}
	if err := s.climb(rungs); err != nil {
		return err
	}
	failure := slices.IndexFunc(s.tried, anyFailed)
	if failure < 0 && (s.Sharp || s.Thrifty && s.unharmed == Round(s.High)) {
		return nil
	} else if failure < 0 {
		return s.try(slices.Repeat([]float64{s.High}, max(repeats, s.Runs/8)))
	}
	pass := len(s.tried) - 1
	for pass > failure && anyFailed(s.tried[pass]) {
		pass--
	}
	if pass == failure && failure > 0 {
		return nil
	}
	doubted := slices.Compact([]float64{s.tried[failure].Size, s.tried[pass].Size})
	if err := s.try(slices.Repeat(doubted, repeats)); err != nil {
		return err
	}
	if s.tried[failure].Failed-s.tried[pass].Failed >= repeats {
		s.ceiling = s.tried[failure].Size
	}
	return nil
}

// informative places n runs. Most go a little above the risk, where they say
// most about it, and some high on the curve, which fixes its slope. Each goes
// to another quantile of what is known, so the batch spreads as wide as the doubt.
func (s *chanceSearch) informative(f fit, n int) []float64 {
	// The more runs there are, the rarer a failure they can see, and the less the answer leans on the curve's shape.
	visible := min(0.12, 10/float64(s.Runs))
	near := min(max(s.Risk, visible), 1-visible)
	far := 0.85
	if near > 0.5 {
		far = 0.15
	}
	nearRisk, halfway, farSide := f.crossing(near), f.crossing((2*near+far)/3), f.crossing(far)
	pattern := []func(float64) float64{nearRisk, halfway, nearRisk, farSide, nearRisk, halfway}
	if s.spent >= plenty {
		beside := f.crossing(near + min(near, 1-near)/2)
		pattern = []func(float64) float64{nearRisk, beside}
	}
	if s.Thrifty { // a batch is shorter than the pattern
		turn := s.spent % len(pattern)
		pattern = slices.Concat(pattern[turn:], pattern[:turn])
	}
	sizes := make([]float64, n)
	for i := range sizes {
		_, spread := math.Modf(float64(s.spent+i) * math.Phi)
		sizes[i] = min(pattern[i%len(pattern)](0.15+0.7*spread), s.ceiling, cmp.Or(s.Enough, s.High))
	}
	return sizes
}

func (s *chanceSearch) fit() fit {
	return fitCurves(slices.DeleteFunc(slices.Clone(s.tried), func(t result.Tried) bool { return t.Size > Round(s.ceiling) }))
}

func (s *chanceSearch) conclude(f fit) Answer {
	limit := f.crossing(s.Risk)
	switch at := limit(0.5); {
	case at < s.Low:
		return atEdge(result.FailingAlready, s.Low)
	case at > s.High:
		return atEdge(result.NoneFound, s.High)
	}
	return Answer{
		Outcome: result.Found, At: limit(0.5), Low: max(limit(0.025), s.Low), High: min(limit(0.975), s.High),
		Likely: Round(min(f.crossing(0.9)(0.9), s.ceiling)),
	}
}

func (s *chanceSearch) try(sizes []float64) error {
	for i, size := range sizes {
		sizes[i] = Round(min(max(size, s.Low), s.High))
	}
	trials, err := batch(len(sizes), func(i int) (Trial, error) { return s.Try(sizes[i], s.spent+i) })
	if err != nil {
		return err
	}
	s.spent += len(sizes)
	for i, size := range sizes {
		at, known := slices.BinarySearchFunc(s.tried, size, func(t result.Tried, size float64) int { return cmp.Compare(t.Size, size) })
		if !known {
			s.tried = slices.Insert(s.tried, at, result.Tried{Size: size})
		}
		s.tried[at].Runs++
		switch trials[i] {
		case Failed:
			s.tried[at].Failed++
		case Unharmed:
			s.unharmed = max(s.unharmed, size)
		}
	}
	return nil
}
