package models

import (
	"slices"

	"github.com/pileup-sim/pileup/models/internal/policy"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/sim"
)

// noRetry stands in place of the pause before a retry.
const noRetry sim.Time = -1

// placement is how an attempt chooses its instance.
type placement uint8

const (
	anywhere placement = iota
	pinned
	preferUntried
	onlyUntried
	notLast
	nextTarget
)

// enterLoops begins the loops of a call that has two, or a budget to earn for.
func (c *call) enterLoops() {
	for i, rules := range c.link.loops {
		c.loops[i] = loop{attempts: rules.Attempts, began: c.began}
		if rules.Budget != nil && !c.uses.has(borrowOnly) {
			c.caller.loops[i].budget.Called(rules.Budget)
		}
	}
}

func (c *call) leaveLoops(succeeded bool) {
	for i, rules := range c.link.loops {
		c.stopRetrying(i)
		if rules.Budget != nil && succeeded && !c.uses.has(borrowOnly) {
			c.caller.loops[i].budget.Succeeded(rules.Budget, c.paid)
		}
	}
}

// roomForRetry reports whether the caller may have one more retry of a loop in progress.
func (c *call) roomForRetry(level int) bool {
	rules, retrying := c.link.loops[level], c.caller.loops[level].retrying
	return retrying < int64(rules.MaxConcurrent) || float64(retrying+1) <= float64(rules.ConcurrentShare)*float64(c.caller.calls)
}

func (c *call) startRetrying(level int) {
	c.retrying[level] = true
	c.caller.loops[level].retrying++
}

// withinCaps counts a failure under the loop's caps, and reports whether they all allow a retry.
func (c *call) withinCaps(level int, cause spec.Cause) bool {
	caps, within := c.link.loops[level].Caps, true
	if c.loops[level].retries == 0 {
		c.capped[level] = append(c.capped[level][:0], make([]spec.Count, len(caps))...)
	}
	for i := range caps {
		if caps[i].On.Has(cause) {
			c.capped[level][i]++
			within = within && c.capped[level][i] < caps[i].Attempts
		}
	}
	return within
}

func (c *call) stopRetrying(level int) {
	if c.retrying[level] {
		c.retrying[level] = false
		c.caller.loops[level].retrying--
	}
}

// retryPause returns the pause before the failed attempt is retried, by the inner loop or else the outer, or noRetry.
func (c *call) retryPause(a *attempt, cause spec.Cause) sim.Time {
	switch {
	case c.running > 1 || c.uses.has(pastDeadline):
		return noRetry
	case c.uses.has(limitsRetries | borrowOnly):
		return c.retryPauseSlow(a, cause)
	}
	return c.nextPause(a, cause)
}

// nextPause is retryPause where only the number of attempts and the cause decide.
func (c *call) nextPause(a *attempt, cause spec.Cause) sim.Time {
	rules, state := &c.link.settings.Retry, &c.loops[0]
	if !state.hasLeft() || !a.mayRepeat(rules, cause) {
		return noRetry
	}
	state.retries++
	if rules.Backoff == 0 {
		return 0
	}
	return state.backOff(rules, cause, c.link.jitter)
}

func (l *loop) hasLeft() bool { return l.retries+1 < int64(l.attempts) }

// backOff returns the pause before the loop's latest retry.
func (l *loop) backOff(rules *spec.Retry, cause spec.Cause, jitter *sim.Stream) sim.Time {
	if rules.Backoff == 0 || !rules.BackoffOn.Has(cause) {
		return 0
	}
	l.paused = policy.Backoff(rules, l.retries, l.paused, jitter)
	return l.paused
}

// mayRepeat reports whether the rules retry this kind of failure at all.
func (a *attempt) mayRepeat(rules *spec.Retry, cause spec.Cause) bool {
	return rules.On.Has(cause) && (!a.midAnswer || rules.MidAnswer) &&
		(a.traits&nonIdempotent == 0 || !a.sent && !rules.IdempotentOnly || rules.NonIdempotent || rules.NonIdempotentOn.Has(cause))
}

func (c *call) retryPauseSlow(a *attempt, cause spec.Cause) sim.Time {
	for level, rules := range c.link.loops {
		switch {
		case c.uses.has(borrowOnly) || !a.mayRepeat(rules, cause):
			c.stopRetrying(level)
		case rules.FreeIfReused && cause == spec.Reset && a.reused:
			c.noteFailedAttempt(a)
			if c.link.layout.Size() == 1 {
				c.tried = c.tried[:0]
			}
			c.place(level, a)
			return 0
		default:
			if pause := c.permit(level, a, cause); pause != noRetry {
				return pause
			}
		}
	}
	return noRetry
}

// noteFailedAttempt readies the call for a retry after an attempt.
func (c *call) noteFailedAttempt(failed *attempt) {
	c.uses |= hasRetryState
	if c.uses&(tracksTried|hedges) == tracksTried && failed.index != policy.None {
		c.remember(failed.index)
	}
}

// permit applies one loop's limits to a failure that it retries, and readies the retry.
func (c *call) permit(level int, a *attempt, cause spec.Cause) (pause sim.Time) {
	l := c.link
	rules, state, shared, now := l.loops[level], &c.loops[level], &c.caller.loops[level], l.w.now()
	c.stopRetrying(level)
	if !state.hasLeft() && rules.Budget == nil {
		return noRetry
	}
	c.noteFailedAttempt(a)
	wanted := state.hasLeft() && (rules.Instance != spec.UntriedInstance || len(c.tried) < l.layout.Size()) &&
		(len(rules.Caps) == 0 || c.withinCaps(level, cause))
	if wanted {
		state.retries++
		c.place(level, a)
		if !rules.BackoffIfSame || c.placement == pinned || l.layout.Size() == 1 {
			pause = state.backOff(rules, cause, l.jitter)
		}
		start := (now - state.began).Plus(pause)
		wanted = start < rules.Within || start == rules.Within && !rules.WithinStrict
	}
	allowed := wanted && c.roomForRetry(level)
	if rules.Budget != nil {
		c.paid, allowed = shared.budget.Failed(rules.Budget, now, isTimeout(cause), allowed)
	}
	if !allowed {
		if wanted {
			l.meter.note(c.cohort(), result.RetriesDenied)
		}
		return noRetry
	}
	c.startRetrying(level)
	if level > 0 {
		c.informBreaker(cause)
		c.loops[0] = loop{began: now.Plus(pause), attempts: c.loops[0].attempts}
		if c.placement == anywhere || c.placement == pinned {
			c.tried = c.tried[:0]
		}
	}
	return pause
}

// place says where a loop's latest retry goes.
func (c *call) place(level int, failed *attempt) {
	c.placement = anywhere
	switch rules := c.link.loops[level]; rules.Instance {
	case spec.OtherInstance:
		c.placement = preferUntried
	case spec.UntriedInstance:
		c.placement = onlyUntried
	case spec.NextTarget:
		c.placement = nextTarget
	case spec.SameInstance:
		retry, every := c.loops[level].retries, int64(rules.MoveEvery)
		if every > 0 && retry%every == 0 || every < 0 && retry == int64(c.loops[level].attempts)+every {
			c.placement = notLast
		} else if failed.index != policy.None && (every == 0 || c.caller.balancer.Reasons(failed.index)&^policy.Full == 0) {
			c.placement, c.pinnedTo = pinned, int32(failed.index)
		}
	}
}

// remember notes an instance as the last one tried: when the attempt fails or, if hedges may join it, when it begins.
func (c *call) remember(index int) {
	if i := slices.Index(c.tried, index); i >= 0 {
		c.tried = slices.Delete(c.tried, i, i+1)
	}
	c.tried = append(c.tried, index)
}

// firstUntried returns an instance that the call has not tried, and that is at worst full.
func (c *call) firstUntried() int {
	for index := range c.link.layout.Size() {
		if c.caller.balancer.Reasons(index)&^policy.Full == 0 && !slices.Contains(c.tried, index) {
			return index
		}
	}
	return policy.None
}

// choose returns the instance for an attempt, or policy.None. Full reports that one would be left if it were not full.
func (c *call) choose() (index int, full bool) {
	b, key := &c.caller.balancer, c.key()
	switch {
	case !c.uses.has(hashes | slowStarts):
	case c.uses.has(slowStarts) && c.placement == anywhere:
		return c.chooseGently()
	case c.link.first.node.cache != nil:
		key = c.link.first.node.cache.fold(key)
	}
	if c.placement != anywhere {
		return c.chooseByPlacement(key)
	}
	return b.Pick(key, c.link.choices), b.AnyOnlyFull()
}

func (c *call) chooseByPlacement(key uint32) (index int, full bool) {
	b := &c.caller.balancer
	if c.placement == pinned {
		return int(c.pinnedTo), false
	}
	if avoided := c.tried; len(avoided) > 0 {
		last := avoided[len(avoided)-1:]
		switch c.placement {
		case nextTarget:
			return b.After(last[0]), b.AnyOnlyFull()
		case notLast:
			avoided = last
		}
		for _, i := range avoided {
			b.Set(i, policy.Tried, true)
		}
		index, full = b.Pick(key, c.link.choices), b.AnyOnlyFull()
		for _, i := range avoided {
			b.Set(i, policy.Tried, false)
		}
		if index != policy.None || c.placement == onlyUntried {
			return index, full
		}
	}
	return b.Pick(key, c.link.choices), b.AnyOnlyFull()
}
