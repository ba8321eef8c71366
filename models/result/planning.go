package result

import "fmt"

// Sweep is the saved result of running every combination of some settings.
type Sweep struct {
	Study
	// Plan is a digest of all that decides the points. Shards of one sweep share it.
	Plan string `json:"plan"`
	// Shard is nil for a whole sweep.
	Shard    *Shard    `json:"shard,omitempty"`
	Variants []string  `json:"variant_names"`
	Axes     []Axis    `json:"axes"`
	Runs     int       `json:"runs"`
	Measures []Measure `json:"measures"`
	// Points go through the variants, and within each through the axes, the last fastest.
	Points []SweepPoint `json:"points"`
}

// Shard is one of Count parts of a study, counted from 1.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

// SweepPoint is one variant under one value of each axis.
type SweepPoint struct {
	// Index is the point's place in the whole sweep, and At that of its value on each axis.
	Index   int    `json:"index"`
	At      []int  `json:"at"`
	Variant string `json:"variant"`
	Trial
}

// EndsWell says how a variant fares over its points: "ends well in every run at 3 of 6 points".
func EndsWell(points []SweepPoint) string {
	well, stuck := 0, 0
	for _, p := range points {
		if p.Unwell() == 0 {
			well++
		} else if p.Verdict == Stuck {
			stuck++
		}
	}
	words := fmt.Sprintf("ends well in every run at %d of %d points", well, len(points))
	if stuck > 0 {
		words += fmt.Sprintf(", and stays stuck at %d", stuck)
	}
	return words
}

// Capacity is the saved result of searching for the load that a system carries.
type Capacity struct {
	Study
	// Risk is the chance of not recovering at which Recovers stands.
	Risk     float64           `json:"risk"`
	Variants []VariantCapacity `json:"variants"`
}

// VariantCapacity is the load that one variant carries, all clients scaled together.
type VariantCapacity struct {
	Name  string `json:"name"`
	Title string `json:"title,omitempty"`
	// Rate is the requests a second of the scenario as written, at a factor of 1.
	Rate float64 `json:"rate"`
	// Steady is where good_rate meets the objective with no fault, DuringFault where it
	// does so while the faults are on, and Recovers the load from which the system
	// is well again after them. The last two are nil where no fault allows the question.
	Steady      *Limit `json:"steady"`
	DuringFault *Limit `json:"during_fault"`
	Recovers    *Limit `json:"recovers"`
	// Bottleneck is the path of the node or link that is fullest at the steady
	// limit, and Resource what it is short of, such as "workers" or "pool".
	Bottleneck string `json:"bottleneck"`
	Resource   string `json:"resource"`
	// Curve is in order of load.
	Curve []LoadPoint `json:"curve"`
}

// Bound says what a search could establish.
type Bound string

// The outcomes of a search.
const (
	// Found is a limit inside the range searched.
	Found Bound = "found"
	// NoneFound means that the top of the range still passes.
	NoneFound Bound = "none_found"
	// FailingAlready means that the bottom of the range fails.
	FailingAlready Bound = "failing_already"
)

// Limit is a load at which a system stops coping.
type Limit struct {
	// Factor multiplies the scenario's load, and Rate is that in requests a second: the safe end of the interval.
	// They are the top of the range for NoneFound, and 0 for FailingAlready.
	Factor float64 `json:"factor"`
	Rate   float64 `json:"rate"`
	// Low and High are the 95% interval of the limit.
	Low     float64 `json:"low"`
	High    float64 `json:"high"`
	Outcome Bound   `json:"outcome"`
	// NotMonotone reports that a higher load was seen to fare better than a lower one.
	NotMonotone bool `json:"not_monotone,omitempty"`
	Runs        int  `json:"runs"`
	// Overrides, each PATH=VALUE, put the scenario at this load, and Command runs it so.
	Overrides []string `json:"overrides,omitempty"`
	Command   string   `json:"command,omitempty"`
}

// LoadPoint is the goodput, in good requests a second, at one load.
type LoadPoint struct {
	Factor float64 `json:"factor"`
	Rate   float64 `json:"rate"`
	// Goodput is with no fault, GoodputDuring while the faults are on, and GoodputAfter
	// at the end of a run with the faults, made longer if it was still recovering.
	// The last two are nil where their limits are.
	Goodput       float64  `json:"goodput"`
	GoodputDuring *float64 `json:"goodput_during"`
	GoodputAfter  *float64 `json:"goodput_after"`
}

// Probe is the saved result of searching for the smallest fatal faults.
type Probe struct {
	Study
	Risk float64 `json:"risk"`
	// Plan is a digest of all that decides the weaknesses, and Searches their number. Shards of one probe share both.
	Plan     string `json:"plan,omitempty"`
	Searches int    `json:"searches,omitempty"`
	// Shard is nil for a whole probe.
	Shard *Shard `json:"shard,omitempty"`
	// Caveat says, if nothing fatal was found, that the scenario's own faults are.
	Caveat string `json:"caveat,omitempty"`
	// Weaknesses are weakest first: FailingAlready, Found, then NoneFound.
	Weaknesses []Weakness `json:"weaknesses"`
}

// FaultAxis is the way in which a probe makes a fault larger.
type FaultAxis string

// The axes: a fault's length in seconds, and its factors slow and load.
const (
	AxisFor  FaultAxis = "for"
	AxisSlow FaultAxis = "slow"
	AxisLoad FaultAxis = "load"
)

// Weakness is how large one fault must be for the system not to recover. Sizes are along Axis.
type Weakness struct {
	// Index is its place among the probe's searches.
	Index   int    `json:"index"`
	Variant string `json:"variant"`
	// Target is a node's name or a link's path, and Fault the scenario's own fault, if it is one.
	Target string `json:"target"`
	Fault  string `json:"fault,omitempty"`
	// Effect is the key of the fault's effect, such as "hang", and Summary the answer in words.
	Effect  string    `json:"effect"`
	Summary string    `json:"summary"`
	Axis    FaultAxis `json:"axis"`
	Outcome Bound     `json:"outcome"`
	// The size at which the chance of not recovering crosses the risk lies between LargestSurvived and SmallestFatal,
	// with 95% confidence. Limit is the safe end, or the least searched if that is too much. Each is nil where there is none.
	Limit           *float64 `json:"limit"`
	LargestSurvived *float64 `json:"largest_survived"`
	SmallestFatal   *float64 `json:"smallest_fatal"`
	SearchedFrom    float64  `json:"searched_from"`
	SearchedUpTo    float64  `json:"searched_up_to"`
	NotMonotone     bool     `json:"not_monotone,omitempty"`
	// Harm is the seconds of work that the fault holds up or adds at Limit, by which weaknesses are ranked.
	Harm float64 `json:"harm,omitempty"`
	// OutOfMemory reports that larger faults than SearchedUpTo were to be tried, and passed the limit of memory.
	OutOfMemory bool `json:"out_of_memory,omitempty"`
	// Drains reports that the system would recover from a larger fault too, but not within slo.recovery.
	Drains bool `json:"drains,omitempty"`
	// FirstExhausted is the node or link that ran out first in a fatal run, and Resource of what.
	// SustainingLink is the link with the most retries at its end. Each is nil if there was none.
	FirstExhausted *string `json:"first_exhausted"`
	Resource       string  `json:"resource,omitempty"`
	SustainingLink *string `json:"sustaining_link"`
	// Tried is in order of size.
	Tried []Tried `json:"tried"`
	// Overrides, each PATH=VALUE, make the fault large enough to be fatal in nine runs
	// of ten, or as large as was tried. Command runs the scenario so.
	Overrides []string `json:"overrides,omitempty"`
	Command   string   `json:"command,omitempty"`
}

// Tried counts the runs of a search at one size, and those that did not recover.
type Tried struct {
	Size   float64 `json:"size"`
	Runs   int     `json:"runs"`
	Failed int     `json:"failed"`
}

// Tune is the saved result of searching for the best settings that pass the checks.
type Tune struct {
	Study
	Variant string  `json:"variant"`
	Load    float64 `json:"load"`
	// Risk is the chance of failing a check that the settings named may have. It is 0 in older results.
	Risk float64 `json:"risk,omitempty"`
	// Headroom is the share of more load with which the settings named still pass, and Margin that of Best.
	Headroom float64  `json:"headroom,omitempty"`
	Margin   *float64 `json:"margin,omitempty"`
	// Aims are in order of importance: a later one only breaks ties.
	Aims     []Aim     `json:"aims"`
	Axes     []Axis    `json:"axes"`
	Measures []Measure `json:"measures"`
	Feasible bool      `json:"feasible"`
	// Best is nil if nothing is feasible, and Closest is then what missed by least.
	// Their figures, and those of Current and Alternatives, come from fresh seeds.
	Best    *Trial `json:"best"`
	Closest *Trial `json:"closest,omitempty"`
	Current Trial  `json:"current"`
	// Native is Best's settings under the names of the software that a profile models,
	// and Paste is that as a variant in TOML.
	Native     Choices     `json:"native,omitempty"`
	Paste      string      `json:"paste,omitempty"`
	SafeRanges []SafeRange `json:"safe_ranges"`
	// BindingCheck is the check that stops Best from being better, or the one that
	// Closest misses by most. It is nil if none does.
	BindingCheck *string `json:"binding_check"`
	Alternatives []Trial `json:"alternatives"`
	// Frontier is the cheapest settings for ever more margin, Best first. It is there if cost was minimized.
	Frontier []FrontierPoint `json:"frontier,omitempty"`
	// Patch is Best as a diff of the user's files, and PatchNotes says what that leaves to be done. They are there if asked for.
	Patch      string   `json:"patch,omitempty"`
	PatchNotes []string `json:"patch_notes,omitempty"`
	// Tried is how many combinations were run.
	Tried int `json:"tried"`
	// Overrides, each PATH=VALUE, give the scenario Best's settings and the load, and BestCommand runs it so.
	Overrides   []string `json:"overrides,omitempty"`
	BestCommand string   `json:"best_command,omitempty"`
}

// Named lists the settings that Tune names: the best, if there are any, and then the alternatives.
func (t *Tune) Named() (trials []*Trial) {
	if t.Best != nil {
		trials = append(trials, t.Best)
	}
	for i := range t.Alternatives {
		trials = append(trials, &t.Alternatives[i])
	}
	return trials
}

// Aim is a figure or a varied setting to make as small or as large as possible.
type Aim struct {
	Path     string `json:"path"`
	Maximize bool   `json:"maximize"`
}

// SafeRange is how far one setting can move from its best value, the others
// staying at theirs, with every check still passing.
type SafeRange struct {
	Path string  `json:"path"`
	Best Literal `json:"best"`
	Low  Literal `json:"low"`
	High Literal `json:"high"`
	// Except are the values between them that were run and failed.
	Except []Literal `json:"except,omitempty"`
	// Below and Above name the check that fails one step further. They are empty at an end of the axis.
	Below string `json:"fails_below,omitempty"`
	Above string `json:"fails_above,omitempty"`
	// Slice holds the values that were run, in the order of the axis.
	Slice []SlicePoint `json:"slice"`
}

// Values says which are safe: "6 to 15, not 7".
func (r SafeRange) Values() string {
	if r.Low == r.High {
		return "only " + string(r.Low)
	}
	text := string(r.Low + " to " + r.High)
	for _, value := range r.Except {
		text += ", not " + string(value)
	}
	return text
}

// SlicePoint is one value of one setting, the others at their best.
type SlicePoint struct {
	// At is the value's place on its axis.
	At       int     `json:"at"`
	Value    Literal `json:"value"`
	Feasible bool    `json:"feasible"`
	// Figures has one entry for each of the study's Measures.
	Figures []Estimate `json:"figures"`
}
