package source

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"gocloud.dev/blob/memblob"

	"metrofit/internal/problem"
)

func TestObjects(t *testing.T) {
	store := memblob.OpenBucket(nil)
	defer store.Close()
	for key, contents := range map[string]string{"d/k=1/a": "A", "d/k=2/b": "B", "d/k=2/": "", "d/_SUCCESS": "", "d/.a.crc": "?", "d2/c": "C"} {
		if err := store.WriteAll(t.Context(), key, []byte(contents), nil); err != nil {
			t.Fatal(err)
		}
	}
	for key, want := range map[string]string{
		"d2/c": "C[]", "d": "A[1]B[2]", "d/": "A[1]B[2]", "d/*/b": "B[2]", "d/k=[1]": "A[1]", "d/k=?/a": "A[1]", "": "A[1]B[2]C[]", "none": "",
	} {
		files, err := inBucket(t.Context(), store, "s3://b/", key)
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, file := range files {
			contents, err := file.Open(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			data, _ := io.ReadAll(io.NewSectionReader(contents, 0, file.Size))
			got += fmt.Sprintf("%s%v", data, file.Values)
		}
		if got != want {
			t.Errorf("%q gave %s, want %s", key, got, want)
		}
	}
}

func TestOtherURLsAreRefusedUnquoted(t *testing.T) {
	if err := With(t.Context(), "https://me:secret@localhost/d.csv", nil); problem.In(err) == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
}
