package spec

import (
	"reflect"
	"strings"

	"gopkg.in/yaml.v3"

	"metrofit/internal/problem"
)

// override sets one dotted key from text, for --set and for a matrix. An empty text or null unsets it.
func (s *Spec) override(dotted, text string, from source, found *findings) {
	d := decoder{findings: found, source: from, places: s.places}
	d.descend(reflect.ValueOf(s).Elem(), strings.Split(dotted, "."), strings.TrimSpace(text), nil)
}

func (d *decoder) descend(section reflect.Value, rest []string, text string, parent path) {
	k, known := keyNamed(section.Type(), rest[0])
	if !known {
		d.unknown(section.Type(), &yaml.Node{Value: rest[0]}, parent)
		return
	}
	v, at := section.FieldByIndex(k.Index), parent.to(k.name)
	if len(rest) == 1 {
		d.replace(section, k, d.read(text, k.Type), parent)
		return
	}
	if v.Kind() == reflect.Pointer {
		v = unshared(v)
	}
	switch {
	case isSection(v.Type()):
		d.descend(v, rest[1:], text, at)
	case isMap(v.Type()):
		d.replaceEntry(v, rest[1:], text, at)
	default:
		d.refuse(d.Place, at, problem.New("there is no key %s under it", rest[1]).Fix("set %s as a whole", at))
	}
}

// read takes text literally where text is expected, so that an expression needs no second pair of quotes.
func (d *decoder) read(text string, t reflect.Type) *yaml.Node {
	if t.Kind() != reflect.String {
		return readYAML([]byte(text), d.source, d.findings)
	}
	if strings.HasPrefix(text, `"`) || strings.HasPrefix(text, "'") {
		if quoted := readYAML([]byte(text), d.source, &findings{}); quoted.Kind == yaml.ScalarNode {
			return quoted
		}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: text}
}

func (d *decoder) replace(section reflect.Value, k key, n *yaml.Node, parent path) {
	t := k.Type
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	// data=other.csv means data.path, and keeps the other keys of data.
	if !isSection(t) || n.Kind != yaml.ScalarNode || isNull(n) {
		section.FieldByIndex(k.Index).SetZero()
		d.places.forget(parent.to(k.name))
	}
	if !isNull(n) {
		d.key(section, k, n.Line, n, parent)
	}
}

// replaceEntry changes a Map by copying it. A name may hold dots, as b_Air.Flow does.
func (d *decoder) replaceEntry(m reflect.Value, rest []string, text string, parent path) {
	t, inner := mapValue(m.Type()), ""
	if last := len(rest) - 1; last > 0 && isSection(t) {
		if _, known := keyNamed(t, rest[last]); known {
			rest, inner = rest[:last], rest[last]
		}
	}
	name, i := strings.Join(rest, "."), 0
	for i < m.Len() && m.Index(i).Field(0).String() != name {
		i++
	}
	copied := reflect.MakeSlice(m.Type(), max(m.Len(), i+1), m.Len()+1)
	reflect.Copy(copied, m)
	m.Set(copied)
	m.Index(i).Field(0).SetString(name)
	v, at := m.Index(i).Field(1), parent.to(name)
	if inner != "" {
		d.descend(v, []string{inner}, text, at)
		return
	}
	v.SetZero()
	d.places.forget(at)
	if n := d.read(text, t); isNull(n) {
		m.Set(reflect.AppendSlice(m.Slice(0, i), m.Slice(i+1, m.Len())))
	} else {
		d.value(v, n, at)
		d.places[at.id()] = d.Place
	}
}
