package boundary

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/pileup-sim/pileup/internal/stats"

	"gonum.org/v1/gonum/floats"

	"github.com/pileup-sim/pileup/models/result"
)

// Level is a search for the size at which a mean loss first exceeds its allowance.
type Level struct {
	// The search goes out from Start, no further than Low and High.
	Low, Start, High float64
	// Stride is the ratio of its first step, which then grows. 0 means 2.
	Stride float64
	// Exposure is how many times longer than a trial the system is meant to last, where that is more than once.
	// A collapse that is rare in one trial then counts for more.
	Exposure float64
	// Runs is how many trials make one mean. It is at least 2.
	Runs int
	// Affordable, if set, is how many trials of a size cost next to nothing. So many may go on narrowing a wide interval.
	Affordable func(size float64) int
	// RunsForChance is the most to spend on finding how often runs collapse. It is at least six times Runs.
	RunsForChance int
	// Thrifty is Chance's, for the search for how often runs collapse.
	Thrifty bool
	// Allowed has the share that each party may lose, above 0.
	Allowed []float64
	// Losses tries one size, and returns the share that each party lost.
	// Sizes are compared under the same run numbers. It is called concurrently.
	Losses func(size float64, run int) ([]float64, error)
}

const (
	// closeEnough is the ratio to which single runs narrow the bracket.
	closeEnough = 1.03
	// ruin is a loss so far over the allowance that the run has collapsed.
	ruin = 8
	// rarest is the smallest chance of ruin that a few dozen runs can be stretched to.
	rarest = 1e-4
	// firstFreshRun keeps the runs of a collapse apart from those that revealed it.
	firstFreshRun = 1 << 20
)

// level is the loss of the party that fares worst at one size, as a multiple of what it is allowed.
type level struct {
	size, mean, low, high float64
	// least and most are those of single runs.
	least, most float64
}

type levelSearch struct {
	Level
	spent int
	// made has the losses of the runs so far, by size.
	made map[float64][][]float64
}

// Find runs the search.
func (l Level) Find() (Answer, error) {
	s := &levelSearch{Level: l, made: map[float64][][]float64{}}
	answer, err := s.find()
	answer.Runs += s.spent
	return answer, err
}

func (s *levelSearch) find() (Answer, error) {
	under, over, err := s.bracket()
	if err != nil {
		return Answer{}, err
	}
	if under.size < over.size && collapses(under, over) {
		return s.findCollapse(under, over)
	}
	const more = 4
	for wide := 1 + more*Precision(s.Runs); ; s.Runs *= more {
		answer, err := s.findCrossing(under.size, over.size)
		// The runs of a collapse, which the answer counts, have had their own budget.
		if err != nil || answer.High <= wide*answer.Low || answer.Runs > 0 || s.Affordable == nil || more*s.spent > s.Affordable(answer.High) {
			return answer, err
		}
	}
}

// findCrossing goes by the means around two sizes.
func (s *levelSearch) findCrossing(low, high float64) (Answer, error) {
	levels, err := s.surround(low, high)
	if err != nil {
		return Answer{}, err
	}
	first := slices.IndexFunc(levels, func(l level) bool { return l.mean > 1 })
	switch {
	case first < 0:
		return atEdge(result.NoneFound, s.High), nil
	case first == 0 && levels[0].size <= Round(s.Low):
		return atEdge(result.FailingAlready, s.Low), nil
	case first > 0 && collapses(levels[first-1], levels[first]):
		return s.findCollapse(levels[first-1], levels[first])
	}
	return Answer{
		Outcome:     result.Found,
		At:          cross(levels, func(l level) float64 { return l.mean }),
		Low:         cross(levels, func(l level) float64 { return l.high }),
		High:        cross(levels, func(l level) float64 { return l.low }),
		NotMonotone: levels[first].low > 1 && slices.ContainsFunc(levels[first:], func(l level) bool { return l.high < 1 }),
	}, nil
}

// bracket finds two close sizes of which one run passes the first and fails the
// second. They are both the same end of the range if there are none.
func (s *levelSearch) bracket() (under, over level, err error) {
	for next, stride := s.Start, cmp.Or(s.Stride, 2); ; stride = min(stride*stride, 2) {
		l, err := s.measure(next, 1)
		if err != nil {
			return under, over, err
		}
		if l.mean > 1 {
			over = l
		} else {
			under = l
		}
		switch {
		case over.size == 0 && next < s.High:
			next = min(next*stride, s.High)
		case under.size == 0 && next > s.Low:
			next = max(next/stride, s.Low)
		case over.size == 0 || under.size == 0:
			return l, l, nil
		case over.size/under.size > closeEnough:
			next = between(under.size, over.size, 0.5)
		default:
			return under, over, nil
		}
	}
}

// surround takes full means, going outwards until the lowest clearly passes and
// the highest clearly fails, or the range ends.
func (s *levelSearch) surround(low, high float64) ([]level, error) {
	var levels []level
	sizes := slices.Compact([]float64{low, high})
	for stride := closeEnough; len(sizes) > 0; stride *= stride {
		for _, size := range sizes {
			l, err := s.measure(size, s.Runs)
			if err != nil {
				return nil, err
			}
			levels = append(levels, l)
		}
		slices.SortFunc(levels, func(a, b level) int { return cmp.Compare(a.size, b.size) })
		sizes = nil
		if bottom := levels[0]; bottom.high > 1 && bottom.size > Round(s.Low) {
			sizes = append(sizes, max(bottom.size/stride, s.Low))
		}
		if top := levels[len(levels)-1]; top.low <= 1 && top.size < Round(s.High) {
			sizes = append(sizes, min(top.size*stride, s.High))
		}
	}
	return levels, nil
}

// cross returns where a curve through the levels first passes 1. Losses grow
// about as a power of the size, so it joins them by straight lines between logarithms.
func cross(levels []level, of func(level) float64) float64 {
	first := slices.IndexFunc(levels, func(l level) bool { return of(l) > 1 })
	switch first {
	case -1:
		return levels[len(levels)-1].size
	case 0:
		return levels[0].size
	}
	under, over := levels[first-1], levels[first]
	share := (1 - of(under)) / (of(over) - of(under))
	if of(under) > 0.1 {
		share = math.Log(of(under)) / math.Log(of(under)/of(over))
	}
	return between(under.size, over.size, share)
}

// collapses reports that runs near the limit either do well or are ruined.
func collapses(under, over level) bool { return under.least < 1 && over.most > ruin }

// findCollapse handles a mean that is set by how often a run is ruined. A few runs would
// miss the rare ruin that breaks the allowance, so it fits the chance of one, and asks
// where that chance times the loss of a ruined run uses the allowance up.
func (s *levelSearch) findCollapse(under, over level) (Answer, error) {
	var mutex sync.Mutex
	var ruins [][2]float64 // size and loss
	search := &chanceSearch{Chance: Chance{
		Low: max(under.size/1.4, s.Low), High: min(over.size*1.15, s.High), Rungs: 5,
		Risk: max(1/over.most, rarest), Runs: max(s.RunsForChance, 6*s.Runs), Precision: Precision(s.Runs) / 2, Thrifty: s.Thrifty,
		Try: func(size float64, run int) (Trial, error) {
			losses, err := s.Losses(size, firstFreshRun+run)
			if err != nil {
				return Passed, err
			}
			mutex.Lock()
			defer mutex.Unlock()
			loss := slices.Max(floats.DivTo(losses, losses, s.Allowed))
			if loss > 1 {
				ruins = append(ruins, [2]float64{size, loss})
			}
			return FailedIf(loss > 1), nil
		},
	}}
	search.ceiling = search.High
	if _, err := search.find(); err != nil {
		return Answer{}, err
	}
	if len(ruins) == 0 || len(ruins) == search.spent {
		// These runs did not bear out what single runs had shown, so all that is known is their range.
		return Answer{Outcome: result.Found, At: under.size, Low: search.Low, High: search.High, Runs: search.spent}, nil
	}
	loss, doubt := firstRuins(ruins)
	// Only a ruin that takes most of a run would also take the rest of a longer one.
	lasting := min(1, loss*slices.Min(s.Allowed)*2)
	f := search.fit()
	at := func(loss, quantile float64) float64 {
		// A collapse comes on average halfway through the time.
		chance := min(max((1-under.least)/(max(loss, 1)-under.least)/max(1, s.Exposure/2*lasting), rarest), 0.5)
		return min(max(f.crossing(chance)(quantile), s.Low), s.High)
	}
	return Answer{Outcome: result.Found, At: at(loss, 0.5), Low: at(loss+doubt, 0.025), High: at(loss-doubt, 0.975), Runs: search.spent}, nil
}

// firstRuins is the mean loss, and its standard error, of the ruins at the smallest
// sizes. Those are nearest to the limit, and larger sizes are ruined worse.
func firstRuins(ruins [][2]float64) (loss, doubt float64) {
	slices.SortFunc(ruins, func(a, b [2]float64) int { return slices.Compare(a[:], b[:]) })
	losses := make([]float64, min(len(ruins), 2+len(ruins)/4))
	for i := range losses {
		losses[i] = ruins[i][1]
	}
	if len(losses) == 1 {
		return losses[0], losses[0]
	}
	return stats.MeanAndError(losses)
}

func (s *levelSearch) measure(size float64, runs int) (level, error) {
	size = Round(size)
	made := s.made[size]
	more, err := batch(max(0, runs-len(made)), func(i int) ([]float64, error) { return s.Losses(size, len(made)+i) })
	if err != nil {
		return level{}, err
	}
	losses := slices.Concat(made, more)
	s.spent, s.made[size] = s.spent+len(more), losses
	worst := level{size: size, mean: -1}
	column := make([]float64, runs)
	for party := range losses[0] {
		for run := range column {
			column[run] = losses[run][party] / s.Allowed[party]
		}
		mean, standardError := stats.MeanAndError(column)
		if mean <= worst.mean {
			continue
		}
		worst = level{size: size, mean: mean, least: slices.Min(column), most: slices.Max(column)}
		if n := float64(runs); runs > 1 {
			half := stats.Student(n-1, 0.05) * standardError
			worst.low, worst.high = mean-half, mean+half
		}
	}
	return worst, nil
}
