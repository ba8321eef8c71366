package spec

import "reflect"

// CanSaturate reports whether the node or one of its links has a limit that load can reach: a setting with the tag caps.
func (n Node) CanSaturate() bool {
	switch {
	case n.Client != nil:
		return hasCap(reflect.ValueOf(n.Client))
	case n.Queue != nil:
		return hasCap(reflect.ValueOf(n.Queue))
	}
	return hasCap(reflect.ValueOf(n.Service))
}

func hasCap(value reflect.Value) bool {
	switch value.Kind() {
	case reflect.Pointer:
		return hasCap(value.Elem())
	case reflect.Slice:
		for i := range value.Len() {
			if hasCap(value.Index(i)) {
				return true
			}
		}
	case reflect.Struct:
		for i := range value.NumField() {
			inner := value.Field(i)
			if !inner.IsZero() && (hasCap(inner) || !isUnlimited(inner) && value.Type().Field(i).Tag.Get("caps") != "") {
				return true
			}
		}
	}
	return false
}

func isUnlimited(value reflect.Value) bool {
	value = reflect.Indirect(value)
	return value.CanInt() && Count(value.Int()) >= Unlimited
}
