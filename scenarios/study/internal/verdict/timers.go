package verdict

import (
	"reflect"
	"slices"
	"sync"

	"github.com/pileup-sim/pileup/models/spec"
	"github.com/pileup-sim/pileup/sim"
)

// timers say how long after a trigger something in the settings may still turn a run round.
type timers struct {
	// retrying is how long the retries of a trigger's victims keep arriving.
	retrying sim.Time
	// reacting is the longest of all that reacts to load or failure, and upkeep of what merely ages or replaces connections.
	reacting, upkeep sim.Time
	// restarting is the longest wait for a restart.
	restarting sim.Time
	// inRounds reports a deploy, an autoscaler or a throttle, which may take any number of steps.
	inRounds bool
}

var (
	upkeepKeys = []string{"idle", "lifetime", "validate_after", "refill"}
	// These run out only in trouble, as does a wait for a pool, a lock or a token.
	troubleKeys = []string{"timeout", "within", "ack_timeout", "refill"}
	// These say when load comes or how it is judged.
	otherKeys = []string{"rate", "at", "slo", "syn_resends"}
)

// timersOf reads every time in the settings, so that a new one needs no line here. Those that outlast the limit never fire.
func timersOf(s *spec.Scenario, limit sim.Time) timers {
	return (&timerWalk{limit: limit, slow: 1}).read(s)
}

// timersWhileWell leaves out those that only trouble sets off, and exponential think times, under which users are spread out from the start.
func timersWhileWell(s spec.Scenario) timers {
	s.Clients = slices.Clone(s.Clients)
	for i, client := range s.Clients {
		if _, isExponential := client.Think.(sim.Exponential); isExponential {
			s.Clients[i].Think = nil
		}
	}
	return (&timerWalk{limit: s.Duration, slow: 1, whileWell: true}).read(&s)
}

func (w *timerWalk) read(s *spec.Scenario) timers {
	for i := range s.Faults {
		if f := &s.Faults[i]; f.Enabled {
			w.slow, w.inRounds = max(w.slow, f.Slow), w.inRounds || f.Deploy
			w.walk(reflect.ValueOf(&f.Delay).Elem(), &w.reacting)
		}
	}
	for _, nodes := range [...]reflect.Value{
		reflect.ValueOf(s.Clients), reflect.ValueOf(s.Proxies), reflect.ValueOf(s.Services), reflect.ValueOf(s.Caches), reflect.ValueOf(s.Queues),
	} {
		w.walk(nodes, &w.reacting)
	}
	for _, node := range s.Nodes() {
		for _, link := range node.Links() {
			w.retrying = max(w.retrying, retrying(&link))
			w.inRounds = w.inRounds || link.Throttle != nil
		}
		if service := node.Service; service != nil {
			w.inRounds = w.inRounds || service.Autoscale != nil
			if service.Restart.Backoff > 0 {
				w.restarting = max(w.restarting, service.Restart.MaxBackoff)
			}
		}
	}
	return w.timers
}

type timerWalk struct {
	timers
	limit     sim.Time
	slow      float64
	whileWell bool
	// switchedOn is set inside a table that is there only if it was asked for. Elsewhere a default may belong to something unused.
	switchedOn bool
}

func (w *timerWalk) walk(v reflect.Value, longest *sim.Time) {
	switch v.Kind() {
	case reflect.Int64:
		if t := sim.Time(v.Int()); v.Type() == reflect.TypeFor[sim.Time]() && t < w.limit {
			*longest = max(*longest, t)
		}
	case reflect.Interface:
		if d, is := reflect.TypeAssert[sim.Distribution](v); is {
			const tail = 2
			*longest = max(*longest, min(d.Expected().Scale(tail*w.slow), w.limit))
		}
	case reflect.Pointer:
		outer := w.switchedOn
		w.switchedOn = true
		w.walk(v.Elem(), longest)
		w.switchedOn = outer
	case reflect.Slice:
		for i := range v.Len() {
			w.walk(v.Index(i), longest)
		}
	case reflect.Struct:
		for _, field := range timerFieldsOf(v.Type()) {
			switch value := v.Field(field.index); {
			case w.whileWell && field.isForTrouble:
			case !w.switchedOn && field.usual > 0 && field.usual == sim.Time(value.Int()):
			case field.isUpkeep:
				w.walk(value, &w.upkeep)
			case field.isRestart:
				w.walk(value, &w.restarting)
			default:
				w.walk(value, longest)
			}
		}
	}
}

// timerField is a field of the settings that may hold timers.
type timerField struct {
	index                             int
	isUpkeep, isForTrouble, isRestart bool
	// usual is the default of a time, and else 0.
	usual sim.Time
}

// timerFields keeps the []timerField of each struct, since reading tags anew for each run would be a twentieth of a search.
var timerFields sync.Map

func timerFieldsOf(t reflect.Type) (fields []timerField) {
	known, isKnown := timerFields.Load(t)
	if isKnown {
		return known.([]timerField)
	}
	for field := range t.Fields() {
		key := field.Tag.Get("key")
		if !field.IsExported() || slices.Contains(otherKeys, key) {
			continue
		}
		own := timerField{index: field.Index[0], isUpkeep: slices.Contains(upkeepKeys, key), isForTrouble: slices.Contains(troubleKeys, key)}
		own.isRestart = key == "restart"
		if field.Type == reflect.TypeFor[sim.Time]() {
			own.usual, _ = spec.ParseTime(field.Tag.Get("default")) // 0 where it has none
			own.isForTrouble = own.isForTrouble || key == "wait"
		}
		fields = append(fields, own)
	}
	timerFields.Store(t, fields)
	return fields
}

func retrying(link *spec.Link) (all sim.Time) {
	const mostAttempts = 20
	wait, pause := min(link.Timeout.Attempt, link.Timeout.Read)%sim.Forever, link.Retry.Backoff
	for range min(link.Retry.Attempts, mostAttempts) - 1 {
		all, pause = all.Plus(wait).Plus(min(pause, link.Retry.MaxBackoff)), pause.Scale(link.Retry.Multiplier)
	}
	return min(all, link.Timeout.Total, link.Retry.Within)
}
