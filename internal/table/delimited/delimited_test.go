package delimited

import "testing"

// FuzzCuts holds the quick search for the ends of records to what reading each field finds.
func FuzzCuts(f *testing.F) {
	for _, seed := range []string{"a,\"b\nc\"\nd", "5\" pipe,x\n\"open\n", "a, \"b\"\"\n\",c\n", "\"a\" b\",\"\n\"\n"} {
		f.Add([]byte(seed), false)
	}
	f.Fuzz(func(t *testing.T, text []byte, spaces bool) {
		d := Dialect{',', '\n'}
		if spaces {
			d.Delimiter = ' '
		}
		// The last byte keeps an unfinished record from ending where a whole one would.
		text = append(text[:len(text):len(text)], 'x')
		want := 0
		for {
			_, next, closed := d.Record(nil, text, want)
			if !closed && next < len(text) {
				return
			}
			if next == len(text) {
				break
			}
			want = next
		}
		if got := d.wholeRecords(text); got != want {
			t.Errorf("%q is cut at %d, want %d", text, got, want)
		}
	})
}
