package sim

import (
	"math"
	"time"
)

// Time is an instant or a length of simulated time, in whole nanoseconds.
type Time int64

// Units of Time.
const (
	Nanosecond  Time = 1
	Microsecond      = 1000 * Nanosecond
	Millisecond      = 1000 * Microsecond
	Second           = 1000 * Millisecond
	Minute           = 60 * Second
	Hour             = 60 * Minute
	Day              = 24 * Hour
)

// Forever is an unlimited time. It is small enough that adding any instant of a
// run to it does not overflow.
const Forever Time = 1 << 62

// FromNanoseconds rounds to a Time, saturating at 0 and Forever. NaN gives Forever.
func FromNanoseconds(ns float64) Time {
	switch {
	case math.Float64bits(ns) < math.Float64bits(float64(Forever)): // one test, as the bits of a negative number or NaN are greater
		return Time(ns + 0.5)
	case ns <= 0:
		return 0
	}
	return Forever
}

// FromSeconds rounds to a Time, saturating at 0 and Forever.
func FromSeconds(seconds float64) Time { return FromNanoseconds(seconds * 1e9) }

// Seconds returns t in seconds.
func (t Time) Seconds() float64 { return float64(t) / 1e9 }

// Scale multiplies t, saturating at Forever.
func (t Time) Scale(factor float64) Time { return FromNanoseconds(float64(t) * factor) }

// Plus adds two lengths, saturating at Forever.
func (t Time) Plus(other Time) Time {
	if other >= Forever-t {
		return Forever
	}
	return t + other
}

// String spells t exactly, as a scenario would: "250ms", "1m30s", "2h", "unlimited".
func (t Time) String() string {
	if t >= Forever {
		return "unlimited"
	}
	text := time.Duration(t).String()
	switch {
	case t != 0 && t%Hour == 0:
		return text[:len(text)-len("0m0s")]
	case t != 0 && t%Minute == 0:
		return text[:len(text)-len("0s")]
	}
	return text
}
