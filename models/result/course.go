package result

import "github.com/pileup-sim/pileup/sim"

// Course is how a run went, in slices of time, for the verdict. No slice reaches across
// the end of the warmup, the duration, or the start or end of a trigger.
type Course struct {
	// Slice i lasts from Edges[i] until Edges[i+1]. The first Slices of them have been recorded.
	Edges  []sim.Time
	Slices int
	// Now is how far the run has got, its drain included.
	Now sim.Time
	// Backlogs holds, for the end of each slice in turn, one entry for each of Nodes nodes.
	Backlogs []Backlog
	Nodes    int
	// Restarted is set once an instance has been told to end, to be started again.
	Restarted bool
	// InDoubt is when a probe last failed, or passed an instance that was still out.
	InDoubt sim.Time
}

// Backlog is what one node holds at the end of a slice.
type Backlog struct {
	// Held are the requests or messages in progress, those whose caller has left included.
	// Waiting are those of them that wait for a worker, a core, a pool or a consumer.
	Held, Waiting float32
	// Arrived came during the slice. Shed were turned away or dropped, by the node or by its pools.
	Arrived, Shed float32
}

// Backlog returns that of a node, by its place in spec.Scenario.Nodes.
func (c *Course) Backlog(slice, node int) *Backlog { return &c.Backlogs[slice*c.Nodes+node] }

// Outcomes counts a client's requests or a queue's messages by the slice of the Course in which they started.
type Outcomes struct {
	Started, Ended, Good []int64
	// Users is set for a closed loop.
	Users UserSeries
}

// UserTime is how long closed-loop users were about, in nanoseconds. A request weighs
// the time until its user's next one, and Good is the weight of the good requests.
type UserTime struct{ All, Good float64 }

// UserSeries holds one UserTime for each slice or interval.
type UserSeries []UserTime

// Sum adds up those from first up to, but not including, end.
func (u UserSeries) Sum(first, end int) (sum UserTime) {
	for i := first; i < min(end, len(u)); i++ {
		sum.All += u[i].All
		sum.Good += u[i].Good
	}
	return sum
}

// Weighed gives the requests and the good ones as they count towards good_rate. Those of a closed loop
// count by their time, as the requests that its users would have made if all had fared like the good ones.
func (t *Tally) Weighed() (requests, good float64) {
	requests, good = float64(t.Counts[Requests]), float64(t.Counts[Good])
	if t.Users.All == 0 {
		return requests, good
	}
	share := t.goodRate()
	if share > 0 {
		requests = max(requests, good/share)
	}
	requests = max(requests, 1)
	return requests, requests * share
}

func (t *Tally) goodRate() float64 {
	if t.Users.All > 0 {
		return min(max(t.Users.Good/t.Users.All, 0), 1)
	}
	return divide(float64(t.Counts[Good]), float64(t.Counts[Requests]))
}
