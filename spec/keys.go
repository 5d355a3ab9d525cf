package spec

import (
	"encoding"
	"reflect"
	"slices"
	"strings"
	"sync"

	"metrofit/mcmc/model/family"
)

// key is a field of a section, with the tags that describe it.
type key struct {
	name string
	reflect.StructField
}

// knownKeys spares a small job the reflection, which every walk of a spec would repeat.
var knownKeys sync.Map

func keysOf(section reflect.Type) []key {
	if known, ok := knownKeys.Load(section); ok {
		return known.([]key)
	}
	var keys []key
	for field := range section.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			keys = append(keys, key{name, field})
		}
	}
	knownKeys.Store(section, keys)
	return keys
}

func findKey(section reflect.Type, match func(key) bool) (key, bool) {
	keys := keysOf(section)
	if i := slices.IndexFunc(keys, match); i >= 0 {
		return keys[i], true
	}
	return key{}, false
}

func keyNamed(section reflect.Type, name string) (key, bool) {
	return findKey(section, func(k key) bool { return k.name == name })
}

func keyNames(section reflect.Type) []string {
	var names []string
	for _, k := range keysOf(section) {
		names = append(names, k.name)
	}
	return names
}

func (k key) isMain() bool { return k.Tag.Get("is") == "main" }
func (k key) isPath() bool { return k.isMain() || k.Tag.Get("is") == "path" }

// choices lists the values that a key may take, if they are fixed.
func (k key) choices() []string {
	switch enum := k.Tag.Get("enum"); enum {
	case "families":
		return family.Names()
	case "links":
		var links []string
		for _, name := range family.Names() {
			f, _ := family.Lookup(name)
			links = append(links, f.Links...)
		}
		slices.Sort(links)
		return slices.Compact(links)
	default:
		return strings.Fields(enum)
	}
}

func isMap(t reflect.Type) bool { return t.Implements(reflect.TypeFor[interface{ ordered() }]()) }

// mapValue is T for a Map[T].
func mapValue(t reflect.Type) reflect.Type { return t.Elem().Field(1).Type }

func readsText(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// isSection tells the structs that hold keys from those that are one value.
func isSection(t reflect.Type) bool { return t.Kind() == reflect.Struct && len(keysOf(t)) > 0 }

// eachKey visits the keys of a section and of the sections present under it.
func eachKey(section reflect.Value, at path, visit func(key, reflect.Value, path)) {
	for _, k := range keysOf(section.Type()) {
		value := section.FieldByIndex(k.Index)
		visit(k, value, at.to(k.name))
		if inner := reflect.Indirect(value); inner.IsValid() && isSection(inner.Type()) {
			eachKey(inner, at.to(k.name), visit)
		}
	}
}

// homeOf finds where a key that stands in the wrong section belongs.
func homeOf(name string) (home path) {
	whole := Spec{Predict: &Predict{Aggregate: &Aggregate{}}}
	eachKey(reflect.ValueOf(whole), nil, func(k key, _ reflect.Value, at path) {
		if k.name == name && (home == nil || len(at) < len(home)) {
			home = at
		}
	})
	return home
}
