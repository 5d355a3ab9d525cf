package spec

import (
	"cmp"
	"path/filepath"
	"reflect"
	"strings"

	"gopkg.in/yaml.v3"

	"metrofit/mcmc/model/family"
)

// ApplyDefaults fills in each field that is zero, unless the file wrote that zero. Load has done so already.
func (s *Spec) ApplyDefaults() {
	d := decoder{findings: &findings{}}
	eachKey(reflect.ValueOf(s).Elem(), nil, func(k key, v reflect.Value, at path) {
		if text := k.Tag.Get("default"); text != "" && v.IsZero() && !s.places.written(at) {
			d.value(v, &yaml.Node{Kind: yaml.ScalarNode, Value: text}, at)
		}
	})
	if s.Name == "" {
		_, file := filepath.Split(s.File)
		s.Name = cmp.Or(strings.TrimSuffix(file, filepath.Ext(file)), "model")
	}
	if s.Output.Dir == "" && isFolderName(s.Name) {
		s.Output.Dir = filepath.Join(filepath.Dir(s.File), "results", s.Name)
	}
	if strings.EqualFold(s.Data.Delimiter, "tab") || s.Data.Delimiter == `\t` {
		s.Data.Delimiter = "\t"
	}
	if f, known := family.Lookup(s.Model.Family); known && s.Model.Link == "" && s.Model.Mean == "" {
		s.Model.Link = f.Links[0]
		s.implied.link = s.Model.Link
	}
	if s.Fit.MinESS == 0 && !s.places.written(path{"fit", "min_ess"}) {
		s.Fit.MinESS = max(1, s.Fit.Chains*s.Fit.Draws/4)
		s.implied.minESS = s.Fit.MinESS
	}
}

// clearImplied takes back the defaults that follow other keys, before those keys change.
func (s *Spec) clearImplied() {
	if s.Model.Link == s.implied.link {
		s.Model.Link = ""
	}
	if s.Fit.MinESS == s.implied.minESS {
		s.Fit.MinESS = 0
	}
}
