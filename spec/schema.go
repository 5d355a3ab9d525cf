package spec

import (
	"encoding/json"
	"reflect"
)

type object = map[string]any

// Schema returns the JSON Schema of a spec, for editors.
func Schema() ([]byte, error) {
	schema := sectionSchema(reflect.TypeFor[Spec]())
	schema["$schema"] = "http://json-schema.org/draft-07/schema#"
	schema["title"] = "metrofit spec"
	// A matrix may supply the required keys.
	schema["anyOf"] = []object{{"required": []string{"data", "model"}}, {"required": []string{"matrix"}}}
	return json.MarshalIndent(schema, "", "  ")
}

func anyOf(schemas ...object) object { return object{"anyOf": schemas} }

func typeSchema(t reflect.Type) object {
	switch {
	case t.Kind() == reflect.Pointer:
		return typeSchema(t.Elem())
	case t == reflect.TypeFor[Selection]():
		return anyOf(object{"enum": []any{"all", true, false}}, typeSchema(reflect.TypeFor[[]string]()))
	case t == reflect.TypeFor[Choices]():
		return object{"not": object{"type": "object"}}
	case t == reflect.TypeFor[Map[Levels]]():
		levels := anyOf(typeSchema(mapValue(t)), object{"type": "null"})
		factor := anyOf(object{"type": "object", "additionalProperties": levels}, typeSchema(reflect.TypeFor[string]()))
		return anyOf(factor, object{"type": "array", "items": factor})
	case isSection(t):
		if _, short := findKey(t, key.isMain); short {
			return anyOf(object{"type": "string"}, sectionSchema(t))
		}
		return sectionSchema(t)
	case isMap(t):
		return object{"type": "object", "additionalProperties": typeSchema(mapValue(t))}
	case t.Kind() == reflect.Slice:
		return anyOf(object{"type": "array", "items": typeSchema(t.Elem())}, typeSchema(t.Elem()))
	case t.Kind() == reflect.String || readsText(t):
		// An editor reads a level such as 1 or no by YAML's rules.
		return object{"type": []string{"string", "number", "boolean"}}
	case t.Kind() == reflect.Bool:
		return object{"enum": []any{true, false, "yes", "no"}}
	case t.Kind() == reflect.Float64:
		return anyOf(object{"type": "number"}, object{"type": "string", "pattern": "[0-9]"})
	}
	return object{"type": "integer"}
}

func sectionSchema(t reflect.Type) object {
	properties := object{}
	for _, k := range keysOf(t) {
		schema := typeSchema(k.Type)
		if choices := k.choices(); len(choices) > 0 {
			schema = object{"enum": choices}
		}
		schema["description"] = k.Tag.Get("doc")
		for tag, keyword := range map[string]string{"default": "default", "min": "minimum"} {
			if text := k.Tag.Get(tag); json.Valid([]byte(text)) {
				schema[keyword] = json.RawMessage(text)
			} else if text != "" {
				schema[keyword] = text
			}
		}
		properties[k.name] = schema
	}
	return object{"type": "object", "properties": properties, "additionalProperties": false}
}
